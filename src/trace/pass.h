/* The one way to go over records again once the trace is indexed.
 *
 * A pass follows routes, in parallel. A route is a list of instruction ranges that is read in order: one
 * thread's, say, or the slices of one core. Each range gives its instructions, calls and returns among them,
 * with the accesses and markers that follow each. The pass seeks, reports progress, stops when cancelled and
 * keeps the first failure, so a visitor only has to look at records. */
#pragma once

#include "trace/encodings.h"
#include "trace/trace.h"

/* The instructions of a thread between two positions. */
typedef struct {
    ThreadId thread;
    uint64_t from, to;
} InstrRange;

typedef ARRAY(InstrRange) InstrRanges;

typedef struct {
    const InstrRange *ranges;
    size_t count;
    void *context; /* the visitor's, for this route */
} Route;

/* Where a route has come to. */
typedef struct {
    const InstrRange *range;
    const Thread *thread;
    Counts before;              /* of the thread, before the records at hand */
    uint64_t timestamp_us;      /* the latest, as thread_timestamp_us() has it */
    const Encodings *encodings; /* if they were asked for */
} PassPlace;

/* Each may be NULL. All are called for one route on one worker, and for several routes at once. */
typedef struct {
    bool (*begin)(void *context, Error *error);
    void (*enter)(void *context, const PassPlace *place); /* at the start of each range */
    /* A timestamp comes alone, and is already in `place`. Returns false if it has had enough of the route. */
    bool (*take)(void *context, const PassPlace *place, const Record *records, size_t count);
    bool (*end)(void *context, Error *error); /* whenever `begin` succeeded */
    bool wants_encodings;
    bool in_any_order; /* the longest routes start first, so that no core is left alone with one at the end */
} Visitor;

/* `label` is for the task's progress. */
bool pass_run(const Trace *trace, const Route *routes, size_t count, const Visitor *visitor,
              const char *label, Task *task, Error *error);
/* Roughly the file bytes that a route reads. */
uint64_t route_cost_bytes(const Trace *trace, const Route *route);
/* Whether two positions lie in one chunk, so that one route reaches both for the price of one. */
bool positions_share_chunk(const Trace *trace, ThreadId thread, uint64_t one, uint64_t other);
