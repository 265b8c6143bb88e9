#include "sched/schedule.h"

const char *slice_end_name(SliceEnd end) {
    static const char *const NAMES[] = {[END_CONTINUES] = "continues",
                                        [END_QUANTUM] = "quantum",
                                        [END_PREEMPTED] = "preempted",
                                        [END_BLOCKED] = "blocked",
                                        [END_HAND_OFF] = "hand-off",
                                        [END_PARKED] = "parked",
                                        [END_MIGRATED] = "migrated",
                                        [END_UNTRACED] = "untraced",
                                        [END_UNSEEN] = "unseen",
                                        [END_EXIT] = "exit",
                                        [END_CUT] = "cut"};
    return NAMES[end];
}

const char *arrival_name(Arrival arrival) {
    static const char *const NAMES[] = {[ARRIVAL_UNKNOWN] = "",
                                        [ARRIVAL_OWN_QUEUE] = "own queue",
                                        [ARRIVAL_STOLEN] = "stolen",
                                        [ARRIVAL_REBALANCED] = "rebalanced",
                                        [ARRIVAL_HAND_OFF] = "hand-off"};
    return NAMES[arrival];
}

void schedule_free(Schedule *schedule) {
    if (!schedule)
        return;
    for (Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        ARRAY_FREE(&lane->slices);
        ARRAY_FREE(&lane->waits);
    }
    for (size_t i = 0; i < schedule->trace->threads.count; i++) {
        free(schedule->threads[i].at);
        if (schedule->codes)
            ARRAY_FREE(&schedule->codes[i]);
    }
    free(schedule->codes);
    ARRAY_EACH (warning, &schedule->warnings)
        free(*warning);
    ARRAY_FREE(&schedule->warnings);
    ARRAY_FREE(&schedule->untraced);
    free(schedule->threads);
    free(schedule->lanes);
    free(schedule->name);
    free(schedule);
}

const Event *slice_call(const Schedule *schedule, const Slice *slice) {
    const Thread *thread = slice_thread(schedule, slice);
    if (!schedule->source->measured || slice->reason != END_BLOCKED)
        return thread_call_at(thread, slice_end_instr(slice));
    /* The span that blocked may hold instructions after its call. */
    for (size_t i = thread_first_event_from(thread, slice_end_instr(slice) + 1); i-- > 0;) {
        const Event *event = &thread->history.events.at[i];
        if (event->kind != EVENT_CALL)
            continue;
        if (!schedule->from_kernel)
            return event;
        /* The kernel also blocks a thread outside any call: for a page, or for the tracer. */
        const size_t span = span_at_time(thread, slice->time.end / NS_PER_US);
        if (event_span(event) <= span)
            return event_span(event) == span ? event : NULL;
    }
    return NULL;
}

size_t slice_place_in_thread(const Schedule *schedule, const Slice *slice) {
    const ThreadSlices *slices = &schedule->threads[slice->thread];
    size_t place;
    BISECT(place, i, 0, slices->count,
           slices->at[i]->first_instr < slice->first_instr ||
               (slices->at[i]->first_instr == slice->first_instr &&
                slices->at[i]->time.start < slice->time.start));
    while (slices->at[place] != slice)
        place++;
    return place;
}

const Slice *slice_neighbour(const Schedule *schedule, const Slice *slice, int direction) {
    const ThreadSlices *slices = &schedule->threads[slice->thread];
    const size_t place = slice_place_in_thread(schedule, slice) + (size_t)direction;
    return place < slices->count ? slices->at[place] : NULL;
}

/* Times and positions that go together, with an even pace assumed in between. */
typedef struct {
    Range time;
    uint64_t first_instr, end_instr;
} Interpolation;

static bool follows_spans(const Schedule *schedule, const Thread *thread) {
    return schedule->source->measured && thread->version >= VERSION_BOTH_TIMESTAMPS;
}

static Interpolation span_within(const Thread *thread, size_t sighting, const Slice *slice) {
    const Time start = thread_seen_us(thread, sighting) * NS_PER_US;
    const Time end =
        sighting + 1 < thread_sightings(thread) ? thread_seen_us(thread, sighting + 1) * NS_PER_US : start;
    const uint64_t first_instr = span_position(thread, sighting),
                   end_instr = span_position(thread, sighting + 1);
    const uint64_t limit = slice_end_instr(slice);
    return (Interpolation){{CLAMP(start, slice->time.start, slice->time.end),
                            CLAMP(MAX(start, end), slice->time.start, slice->time.end)},
                           CLAMP(first_instr, slice->first_instr, limit),
                           CLAMP(end_instr, slice->first_instr, limit)};
}

uint64_t slice_position_at(const Schedule *schedule, const Slice *slice, Time time) {
    if (time <= slice->time.start)
        return slice->first_instr;
    if (time >= slice->time.end)
        return slice_end_instr(slice);
    if (schedule->clock.ticks)
        return slice->first_instr + (uint64_t)(time - slice->time.start);
    const Thread *thread = slice_thread(schedule, slice);
    const Interpolation between =
        follows_spans(schedule, thread)
            ? span_within(thread, span_at_time(thread, time / NS_PER_US), slice)
            : (Interpolation){slice->time, slice->first_instr, slice_end_instr(slice)};
    if (time >= between.time.end)
        return between.end_instr;
    if (time <= between.time.start)
        return between.first_instr;
    return between.first_instr + scale_by(between.end_instr - between.first_instr,
                                          (uint64_t)(time - between.time.start),
                                          (uint64_t)range_length(between.time));
}

Time slice_time_of(const Schedule *schedule, const Slice *slice, uint64_t position) {
    if (position < slice->first_instr)
        return slice->time.start;
    if (position >= slice_end_instr(slice))
        return slice->time.end;
    const Thread *thread = slice_thread(schedule, slice);
    const Interpolation between =
        follows_spans(schedule, thread)
            ? span_within(thread, span_at_position(thread, position), slice)
            : (Interpolation){slice->time, slice->first_instr, slice_end_instr(slice)};
    return between.time.start + (Time)scale_by((uint64_t)range_length(between.time),
                                               position - between.first_instr,
                                               between.end_instr - between.first_instr);
}

const Slice *schedule_slice_at_position(const Schedule *schedule, ThreadId thread, uint64_t position) {
    const ThreadSlices *slices = &schedule->threads[thread];
    if (slices->count == 0)
        return NULL;
    size_t place;
    BISECT(place, i, 0, slices->count - 1, slice_end_instr(slices->at[i]) <= position);
    return slices->at[place];
}

uint64_t schedule_position_at(const Schedule *schedule, ThreadId thread, Time time) {
    const ThreadSlices *slices = &schedule->threads[thread];
    size_t after;
    BISECT(after, i, 0, slices->count, slices->at[i]->time.start < time || time >= schedule->length);
    if (after == 0)
        return slices->count ? slices->at[0]->first_instr : 0;
    const Slice *slice = slices->at[after - 1];
    return time >= slice->time.end ? slice_end_instr(slice) : slice_position_at(schedule, slice, time);
}
