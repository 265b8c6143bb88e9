/* The code of a trace, placed on a schedule's time. Positions are the link between the two. */
#pragma once

#include "code/profile/main_function.h"
#include "model/timeline/search.h"

/* Exact. NULL on failure. */
Profile *scope_profile(const Code *code, const Timeline *timeline, const Scope *scope, Task *task,
                       Error *error);

/* Up to this many instructions, their exact stacks are worth keeping. */
enum { DETAIL_MOST_INSTRS = 8000000 };

static inline bool detail_suits(const Trace *trace, uint64_t instrs) {
    return instrs <= DETAIL_MOST_INSTRS && !trace->bundle_of;
}

/* What the thread runs during a time. While it stalls on one instruction, that one. */
InstrRange thread_instrs_during(const Schedule *schedule, ThreadId thread, Range time, bool is_on_cpu);

/* Where a thread stands after `position` instructions: in a system call, or else at the last of them. */
NodeId stack_at_rest(const Code *code, const Detail *detail, ThreadId thread, uint64_t position,
                     bool *estimated);

typedef struct {
    Spot spot;
    uint64_t position; /* before the call's first instruction */
} CallSpot;

/* The nearest call of the function after (1) or before (-1) another, among the chosen threads. To start from
 * a time alone, leave the slice NULL. `found` has no slice if there is none. */
bool next_function_call(const Code *code, const Timeline *timeline, const Scope *scope, FunctionId function,
                        CallSpot from, int direction, CallSpot *found, Task *task, Error *error);

/* A function's stay on a thread's stack, or several short ones as one. */
typedef struct {
    Time time;
    FunctionId function; /* that begins; NO_FUNCTION ends the innermost */
    ThreadId thread;
    bool is_inlined;
} FunctionEdge;

typedef struct {
    ARRAY(FunctionEdge) edges;  /* thread by thread, in order */
    uint64_t resolution_instrs; /* 0 if every call is there */
} FunctionSlices;

/* At most `most` of them; the more instructions, the coarser. */
bool function_slices(const Code *code, const Timeline *timeline, const Scope *scope, size_t most,
                     FunctionSlices *slices, Task *task, Error *error);
