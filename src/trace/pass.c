#include "trace/pass.h"

#include "base/sort.h"
#include "trace/reader.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_READERS_PER_ROUTE = 64 };

typedef struct {
    const Trace *trace;
    const Route *routes;
    const Visitor *visitor;
    size_t readers_per_route;
    Task *task;
    KeyedList order; /* of the routes, whose places are the values */
    FirstError failure;
} Pass;

/* A thread that comes back to a route goes on where it was, without inflating its chunk again. */
typedef struct {
    ThreadId thread;
    Reader *reader;
} OpenReader;

typedef struct {
    OpenReader at[MOST_READERS_PER_ROUTE]; /* the latest used first */
    size_t count;
} OpenReaders;

static Reader *reader_for(const Pass *pass, OpenReaders *open, ThreadId thread) {
    size_t place = 0;
    while (place < open->count && open->at[place].thread != thread)
        place++;
    if (place == open->count) {
        if (open->count == pass->readers_per_route)
            reader_free(open->at[--open->count].reader);
        place = open->count++;
        open->at[place] = (OpenReader){thread, reader_new(pass->trace, thread, pass->task)};
    }
    const OpenReader wanted = open->at[place];
    memmove(open->at + 1, open->at, place * sizeof wanted);
    open->at[0] = wanted;
    return wanted.reader;
}

typedef enum { READ_ON, READ_ENOUGH, READ_FAILED } Reading;

static Reading read_range(const Pass *pass, Reader *reader, const InstrRange *range, void *context,
                          Error *error) {
    const Visitor *visitor = pass->visitor;
    const Thread *thread = &pass->trace->threads.at[range->thread];
    PassPlace place = {range, thread,
                       .encodings = visitor->wants_encodings ? reader_keep_encodings(reader) : NULL};
    if (!reader_seek(reader, range->from, error))
        return READ_FAILED;
    reader_stop_at(reader, range->to);
    place.before = reader_counts(reader);
    place.timestamp_us = thread_timestamp_us(thread, range->from ? span_at_position(thread, range->from) : 0);
    if (visitor->enter)
        visitor->enter(context, &place);
    for (Batch batch; visitor->take; place.before = reader_counts(reader)) {
        if (!reader_next(reader, &batch, error))
            return READ_FAILED;
        if (batch.count == 0)
            break;
        if (record_is_marker(batch.at, MARKER_TIMESTAMP))
            place.timestamp_us =
                timestamp_unwrapped(record_value(batch.at), place.timestamp_us, thread->narrow);
        if (!visitor->take(context, &place, batch.at, batch.count))
            return READ_ENOUGH;
    }
    return READ_ON;
}

static void follow_route(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Pass *pass = context;
    const Route *route = &pass->routes[pass->order.at[item].value];
    const Visitor *visitor = pass->visitor;
    Error error;
    if (pass->failure.failed)
        return;
    if (visitor->begin && !visitor->begin(route->context, &error)) {
        first_error_offer(&pass->failure, &error);
        return;
    }
    OpenReaders open = {0};
    Reading reading = READ_ON;
    for (size_t i = 0; i < route->count && reading == READ_ON && !pass->failure.failed; i++)
        reading = read_range(pass, reader_for(pass, &open, route->ranges[i].thread), &route->ranges[i],
                             route->context, &error);
    if (reading == READ_FAILED)
        first_error_offer(&pass->failure, &error);
    while (open.count)
        reader_free(open.at[--open.count].reader);
    if (visitor->end && !visitor->end(route->context, &error))
        first_error_offer(&pass->failure, &error);
}

uint64_t route_cost_bytes(const Trace *trace, const Route *route) {
    uint64_t bytes = 0;
    for (size_t first = 0, last; first < route->count; first = last + 1) {
        const ThreadId thread = route->ranges[first].thread;
        for (last = first; last + 1 < route->count && route->ranges[last + 1].thread == thread;)
            last++;
        const uint64_t from = route->ranges[first].from, total = thread_instrs(&trace->threads.at[thread]);
        bytes +=
            reader_cost_bytes(trace, thread, from, CLAMP(route->ranges[last].to, from, MAX(from, total)));
    }
    return bytes;
}

bool positions_share_chunk(const Trace *trace, ThreadId thread, uint64_t one, uint64_t other) {
    return reader_chunk_id(trace, thread, one) == reader_chunk_id(trace, thread, other);
}

bool pass_run(const Trace *trace, const Route *routes, size_t count, const Visitor *visitor,
              const char *label, Task *task, Error *error) {
    if (count && !trace_has_records(trace, error))
        return false;
    Pass pass = {trace, routes, visitor, MIN(task_files_per_worker(task), MOST_READERS_PER_ROUTE), task};
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t cost_bytes = route_cost_bytes(trace, &routes[i]);
        ARRAY_PUSH(&pass.order, (Keyed){visitor->in_any_order ? ~cost_bytes : 0, i});
        bytes += cost_bytes;
    }
    ARRAY_SORT_BY_KEY(&pass.order);
    task_begin(task, label, bytes, true);
    task_for_each(task, count, follow_route, &pass);
    ARRAY_FREE(&pass.order);
    return first_error_check(&pass.failure, task, error);
}
