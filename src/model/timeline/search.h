/* Finding places on a timeline: by position, by name, and by cause. */
#pragma once

#include "code/code.h"
#include "model/timeline/timeline.h"

/* A place that the cursor can go to. */
typedef struct {
    const Slice *slice; /* NULL: there is no such place */
    Time time;
    const Event *event; /* what was found there, or NULL */
} Spot;

/* Where the thread runs the instruction after `position`. */
Spot spot_of_position(const Schedule *schedule, ThreadId thread, uint64_t position);
/* A call is at the instruction that makes it, and a signal at the first of its handler. */
Spot spot_of_event(const Schedule *schedule, ThreadId id, const Event *event);

typedef enum { QUERY_NONE, QUERY_THREAD, QUERY_SYSCALL, QUERY_FUTEX, QUERY_SIGNAL, QUERY_FUNCTION } QueryKind;

typedef struct {
    QueryKind kind;
    uint64_t number; /* a ThreadId, a futex's address, a FunctionId or a signal; NO_NUMBER is any signal, or
                        any futex */
    Word name;
    uint32_t call_numbers[ARCH_COUNT]; /* plus 1; 0 where the architecture makes no such call */
} Query;

/* A tid or label, a system call, a futex's address or name, a function, "SIGALRM", "alrm" or "signal". Whole
 * names come before parts of names. Labels are capitals, so a word in lower case is one only as a last
 * resort. `code` may be NULL. */
bool query_parse(const Trace *trace, const Code *code, const char *text, Query *query, Error *error);
/* The nearest hit after (1) or before (-1) a spot. A thread's hits are its slices. Not for a function. */
Spot search_next(const Timeline *timeline, const Query *query, Spot from, int direction);

/* The nearest slice after (1) or before (-1) a spot that starts with a migration, on the chosen lanes. */
const Slice *next_migration(const Timeline *timeline, const Scope *scope, Spot from, int direction);
