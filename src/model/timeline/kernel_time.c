#include "model/timeline/kernel_time.h"

#include "sched/visits.h"

bool is_mostly_in_call(const Schedule *schedule, ThreadId id, Range time) {
    const Thread *thread = &schedule->trace->threads.at[id];
    if (thread->history.facts.kernel_instrs) {
        const uint64_t from = schedule_position_at(schedule, id, time.start),
                       to = schedule_position_at(schedule, id, time.end);
        return to > from &&
               2 * (thread_kernel_instrs_before(thread, to) - thread_kernel_instrs_before(thread, from)) >
                   to - from;
    }
    if (schedule->clock.ticks || schedule->times_estimated || range_length(time) > 2 * (Time)OFF_CPU_NS)
        return false; /* a call that stays on its CPU is shorter than half of such a range */
    const size_t sighting = span_at_time(thread, (time.start + range_length(time) / 2) / NS_PER_US);
    if (!(thread->history.place.at[sighting] & PLACE_CALL) || sighting + 1 == thread_sightings(thread))
        return false;
    const Range call = {thread_seen_us(thread, sighting) * NS_PER_US,
                        thread_seen_us(thread, sighting + 1) * NS_PER_US};
    return range_length(call) < OFF_CPU_NS && 2 * range_overlap(call, time) >= range_length(time);
}
