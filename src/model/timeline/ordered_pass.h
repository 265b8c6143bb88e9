/* A pass over the records in the order in which a schedule runs them, across its cores.
 *
 * Whatever the cores share, such as a cache, has to see their accesses in that order. Each core has a cursor
 * on its lane. The earliest reads on until another is due, so a core that runs alone is read in long batches,
 * and cores that run together an instruction at a time. Within a tick, lower cores go first. On a recorded
 * schedule the instructions of a span are spread evenly over it. */
#pragma once

#include "model/timeline/timeline.h"
#include "trace/pass.h"

typedef struct {
    const Slice *slice; /* it has the core and the thread */
    uint64_t position;  /* of the thread, before the records */
    Time time;          /* of that position */
} OrderedPlace;

/* Gets instructions, each with the accesses and markers that follow it. The last one's may go on in the next
 * call. Returns false if it has had enough. */
typedef bool OrderedVisitor(void *context, const OrderedPlace *place, const Record *records, size_t count);

/* Reads what runs within the scope, on the caller's thread. `label` is for the task's progress. */
bool pass_in_order(const Timeline *timeline, const Scope *scope, OrderedVisitor *visit, void *context,
                   const char *label, Task *task, Error *error);
