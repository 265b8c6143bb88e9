/* Exact stacks for chosen instructions: reads their chunks again, from the restarts that the pass left. */
#pragma once

#include "code/code.h"

/* Consecutive instructions with one stack. It may have none, if its function starts with inlined code or is
 * interrupted at once. */
typedef struct {
    uint64_t from, to;
    NodeId node; /* of the whole tree */
    bool called; /* it starts with a call of that node */
} Stint;

typedef ARRAY(Stint) Stints;

/* The chosen instructions within a batch of records. */
typedef struct {
    const PassPlace *place;
    const Record *records;
    size_t record_count;
    const Stint *stints;
    size_t stint_count;
    const RecordGroups *groups; /* of the records */
} Replayed;

/* Never called twice at once. Within a chunk the calls are in order. */
typedef void ReplaySink(void *context, const Replayed *batch);

/* The ranges of a thread are together, in order and apart. */
bool code_replay(const Code *code, const InstrRange *ranges, size_t count, ReplaySink *sink, void *context,
                 Task *task, Error *error);

/* The same for a sink that looks at nothing but the stints and their thread. It reads only where the pass has
 * not kept them, so the calls are in no order. */
bool code_replay_stints(const Code *code, const InstrRange *ranges, size_t count, ReplaySink *sink,
                        void *context, Task *task, Error *error);

/* The same for ranges that each lie between one restart and the next, with a context for each, so the sink is
 * called for several at once. It gets every access of the ranges. */
bool code_replay_apart(const Code *code, const InstrRange *ranges, void *const *contexts, size_t count,
                       ReplaySink *sink, Task *task, Error *error);

/* The stints of some ranges, kept for a view that is zoomed in. */
typedef struct {
    Stints *threads; /* by ThreadId; each in order */
    size_t thread_count;
} Detail;

/* A bundle's is empty. */
Detail *detail_new(const Code *code, const InstrRange *ranges, size_t count, Task *task, Error *error);
void detail_free(Detail *detail);

/* The stack that stands for a range of instructions: see heaviest_stack(). ROOT_NODE for an empty range.
 * `detail` may be NULL. Sets `*estimated` if neither it nor the blocks are fine enough to tell. */
NodeId main_stack(const Code *code, const Detail *detail, InstrRange range, bool *estimated);
