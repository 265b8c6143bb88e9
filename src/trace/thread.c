#include "trace/thread.h"

#include <inttypes.h>

Counts span_counts_before(const Thread *thread, size_t sighting) {
    if (sighting == thread_sightings(thread))
        return thread->history.facts.total;
    return sighting ? history_counts(&thread->history, sighting) : (Counts){0};
}

size_t span_at_position(const Thread *thread, uint64_t position) {
    size_t after;
    BISECT(after, sighting, 1, thread_sightings(thread), span_position(thread, sighting) <= position);
    return after - 1;
}

size_t span_near(const Thread *thread, uint64_t position, size_t guess) {
    if (guess >= thread_sightings(thread) || span_position(thread, guess) > position)
        return span_at_position(thread, position);
    size_t after;
    GALLOP(after, sighting, guess + 1, thread_sightings(thread), span_position(thread, sighting) <= position);
    return after - 1;
}

size_t span_at_time(const Thread *thread, int64_t time_us) {
    size_t after;
    BISECT(after, sighting, 1, thread_sightings(thread), thread_seen_us(thread, sighting) <= time_us);
    return after - 1;
}

#define SHARE_OF_SPAN(name, types, sizeless, unused) scale_by(span.name, into, span.instrs),

Counts thread_estimate_counts(const Thread *thread, uint64_t position, bool *estimated) {
    if (position == 0 || position >= thread_instrs(thread))
        return position ? thread->history.facts.total : (Counts){0};
    const size_t sighting = span_at_position(thread, position);
    const Counts before = span_counts_before(thread, sighting);
    const Counts span = counts_subtract(span_counts_before(thread, sighting + 1), before);
    const uint64_t into = position - before.instrs;
    *estimated |= into > 0;
    return counts_add(before, (Counts){COUNTERS(SHARE_OF_SPAN, )});
}

size_t thread_first_event_from(const Thread *thread, uint64_t position) {
    size_t first;
    BISECT(first, i, 0, thread->history.events.count, thread->history.events.at[i].instrs < position);
    return first;
}

uint64_t thread_kernel_instrs_before(const Thread *thread, uint64_t position) {
    if (thread->history.facts.kernel_instrs == 0)
        return 0;
    for (size_t i = thread_first_event_from(thread, position); i-- > 0;) {
        const Event *event = &thread->history.events.at[i];
        if (event->kind == EVENT_KERNEL_ENTER || event->kind == EVENT_KERNEL_LEAVE)
            return event->value + (event->flags & KERNEL_FOLLOWS ? position - event->instrs : 0);
    }
    return thread->history.facts.starts_in_kernel ? position : 0;
}

const Event *thread_call_at(const Thread *thread, uint64_t position) {
    bool in_kernel = false;
    for (size_t i = thread_first_event_from(thread, position + 1); i-- > 0;) {
        const Event *event = &thread->history.events.at[i];
        if (event->instrs < position && !in_kernel)
            break;
        if (event->kind == EVENT_CALL)
            return event;
        in_kernel |= event->kind == EVENT_KERNEL_LEAVE && event->flags & KERNEL_FOR_CALL;
    }
    return NULL;
}

int64_t call_latency_us(const Thread *thread, const Event *call) {
    if (!thread->times_real || thread->version < VERSION_BOTH_TIMESTAMPS || call->sightings == 0 ||
        call->sightings == thread_sightings(thread))
        return -1;
    const int64_t latency_us =
        thread_time_us(thread, call->sightings) - thread_time_us(thread, call->sightings - 1);
    return MAX(latency_us, 0);
}

bool call_is(const Thread *thread, const Event *event, const char *names) {
    if (event->kind != EVENT_CALL || event_is_futex(event) || event->number == NO_NUMBER)
        return false;
    const char *name = syscall_known_name(thread->architecture, event->number),
               *found = name ? strstr(names, name) : NULL;
    while (found && (found[-1] != ' ' || found[strlen(name)] != ' '))
        found = strstr(found + 1, name);
    return found != NULL;
}

Word call_name(const Thread *thread, const Event *call) {
    /* A futex is known by its arguments even where the architecture, and so the names, are not. */
    return thread->architecture == ARCH_UNKNOWN && call->value
               ? format_word("futex")
               : syscall_name(thread->architecture, call->number);
}

Word thread_tid_text(const Thread *thread) {
    const uint64_t tid = thread->history.facts.tid;
    return thread->workload ? format_word("W%" PRIu32 ".T%" PRIu64, thread->workload, tid)
                            : format_word("%" PRIu64, tid);
}

Word thread_name(const Thread *thread) {
    return format_word("%s %s", thread->label, thread_tid_text(thread).text);
}

Bounds position_bounds(const Thread *thread, uint64_t position, size_t *span) {
    *span = span_near(thread, position - (position > 0), *span);
    return span_bounds(thread, *span);
}

uint64_t position_time_ns(const Thread *thread, uint64_t position, size_t *span) {
    const Bounds bounds = position_bounds(thread, position, span);
    const uint64_t first = span_position(thread, *span), instrs = span_position(thread, *span + 1) - first;
    return (uint64_t)bounds.start_us * NS_PER_US +
           scale_by((uint64_t)(bounds.end_us - bounds.start_us) * NS_PER_US, position - first,
                    MAX(instrs, 1));
}
