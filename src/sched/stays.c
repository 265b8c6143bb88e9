#include "sched/stays.h"

#include "base/limits.h"

static Time seen_ns(const Thread *thread, size_t sighting) {
    return thread_seen_us(thread, MIN(sighting, thread_sightings(thread) - 1)) * NS_PER_US;
}

/* Goes through a thread's spans and stays together. */
typedef struct {
    const Thread *thread;
    size_t span;
    Time on_cpu_ns, passed_ns; /* of that span: all, and so far */
} Walk;

/* How long the thread was on a CPU in the walk's span, from that stay on. */
static void enter_span(Walk *walk, const CpuStay *stay) {
    const Time start = seen_ns(walk->thread, walk->span), end = seen_ns(walk->thread, walk->span + 1);
    walk->on_cpu_ns = walk->passed_ns = 0;
    for (; stay <= ARRAY_LAST(&walk->thread->kernel.stays) && stay->start_ns < end; stay++)
        walk->on_cpu_ns += MAX(MIN(stay->end_ns, end) - MAX(stay->start_ns, start), 0);
}

/* A span's instructions are spread over its time on a CPU. One with a system call has run them before it. */
static uint64_t position_after(Walk *walk, const CpuStay *stay) {
    const Thread *thread = walk->thread;
    size_t span;
    GALLOP(span, i, walk->span + 1, thread_sightings(thread), seen_ns(thread, i) <= stay->end_ns);
    if (span - 1 != walk->span || stay == thread->kernel.stays.at) {
        walk->span = span - 1;
        enter_span(walk, stay);
    }
    walk->passed_ns += MAX(stay->end_ns - MAX(stay->start_ns, seen_ns(thread, walk->span)), 0);
    const uint64_t first = span_position(thread, walk->span),
                   instrs = span_position(thread, walk->span + 1) - first;
    const bool is_over =
        thread->history.place.at[walk->span] & PLACE_CALL || walk->passed_ns >= walk->on_cpu_ns;
    return first +
           (is_over ? instrs : scale_by(instrs, (uint64_t)walk->passed_ns, (uint64_t)walk->on_cpu_ns));
}

/* The sighting after the next untraced time, or one past the last. */
static size_t end_of_stretch(const Thread *thread, size_t first) {
    size_t end = thread->history.facts.last_window ? first + 1 : thread_sightings(thread);
    while (end < thread_sightings(thread) && !(thread->history.place.at[end] & PLACE_AFTER_UNTRACED))
        end++;
    return end;
}

/* Stays are cut to the stretches in which the thread was traced. Each stretch gets a slice, and its last
 * slice all the instructions that are left. */
static void lay_out_thread(Schedule *schedule, ThreadId id, const uint16_t *lane_of_cpu) {
    const Thread *thread = &schedule->trace->threads.at[id];
    const CpuStay *stay = thread->kernel.stays.at, *last = ARRAY_LAST(&thread->kernel.stays);
    Walk walk = {thread};
    uint64_t position = 0;
    Time now = 0;
    for (size_t first = 0, end; first < thread_sightings(thread); first = end) {
        end = end_of_stretch(thread, first);
        const Time start = MAX(seen_ns(thread, first), now), stop = MAX(seen_ns(thread, end - 1), start);
        const uint64_t end_position = span_position(thread, end);
        while (stay < last && stay->end_ns < start)
            stay++;
        for (bool is_last = false; !is_last; stay += !is_last) {
            is_last = stay == last || stay->end_ns >= stop || stay[1].start_ns > stop + NS_PER_US;
            const uint64_t reached = is_last ? end_position : position_after(&walk, stay);
            const Range time = {MAX(stay->start_ns, start),
                                MAX(MAX(stay->start_ns, start), MIN(stay->end_ns, stop))};
            const uint16_t lane = lane_of_cpu[stay->cpu];
            const uint64_t instrs = CLAMP(reached, position, end_position) - position;
            ARRAY_PUSH(&schedule->lanes[lane].slices, (Slice){time, 0, position, instrs, id, lane,
                                                              is_last              ? END_UNTRACED
                                                              : stay->is_preempted ? END_PREEMPTED
                                                                                   : END_BLOCKED});
            position += instrs;
            now = time.end;
        }
    }
}

static int by_start(const void *left, const void *right) {
    const Slice *a = left, *b = right;
    if (a->time.start != b->time.start)
        return COMPARE(a->time.start, b->time.start);
    return a->time.end != b->time.end ? COMPARE(a->time.end, b->time.end)
                                      : COMPARE(a->first_instr, b->first_instr);
}

/* Slices can only overlap if the clock was set back. */
static void order_lane(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Lane *lane = &((Schedule *)context)->lanes[item];
    ARRAY_SORT(&lane->slices, by_start);
    for (size_t i = 1; i < lane->slices.count; i++)
        lane->slices.at[i - 1].time.end = MIN(lane->slices.at[i - 1].time.end, lane->slices.at[i].time.start);
}

void lay_out_stays(Schedule *schedule, Task *task) {
    uint16_t *lane_of_cpu = NEW(uint16_t, LIMIT_CPUS);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++)
        lane_of_cpu[schedule->lanes[lane].cpu] = (uint16_t)lane;
    for (ThreadId id = 0; id < schedule->trace->threads.count && !task_cancelled(task); id++) {
        lay_out_thread(schedule, id, lane_of_cpu);
        task_advance(task, 2 * thread_sightings(&schedule->trace->threads.at[id]));
    }
    task_for_each(task, schedule->lane_count, order_lane, schedule);
    free(lane_of_cpu);
}
