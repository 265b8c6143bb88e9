/* The recorded schedule. With the kernel's log, stays.c makes it. Otherwise it is inferred, by the rule in
 * docs/recorded.md.
 *
 * Each thread's visits (visits.h) say where it would be if it had the machine to itself. On one CPU they may
 * overlap, so they are settled in order of their first sightings. A visit in which another thread is seen is
 * split there, and its rest comes back when its own thread is next seen. What is left can only overlap
 * between two sightings, where each side gets half. Threads are gathered in parallel, and then CPUs settled.
 */
#include "sched/builder.h"

#include "base/limits.h"
#include "base/tournament.h"
#include "sched/stays.h"
#include "sched/visits.h"

typedef struct {
    Visits *by_cpu;
    Tournament interrupted; /* by thread: when its interrupted visit is next seen */
    Visit **resumes;        /* by thread: that visit */
} Worker;

typedef struct {
    Schedule *schedule;
    Pace pace;
    Worker *workers;
    uint32_t worker_count;
    Task *task;
} Inference;

static void gather_thread(void *context, size_t item, uint32_t worker_index) {
    Inference *inference = context;
    Worker *worker = &inference->workers[worker_index];
    const Trace *trace = inference->schedule->trace;
    if (!worker->by_cpu)
        worker->by_cpu = NEW(Visits, LIMIT_CPUS);
    if (trace->threads.at[item].history.facts.has_cpu)
        visits_of_thread(trace, (ThreadId)item, &inference->pace, worker->by_cpu);
    task_advance(inference->task, thread_sightings(&trace->threads.at[item]));
}

static int by_first_sighting(const void *left, const void *right) {
    const Visit *a = *(Visit *const *)left, *b = *(Visit *const *)right;
    if (a->seen.start != b->seen.start)
        return COMPARE(a->seen.start, b->seen.start);
    if (a->seen.end != b->seen.end)
        return COMPARE(a->seen.end, b->seen.end);
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    return a->first_point != b->first_point ? COMPARE(a->first_point, b->first_point) : COMPARE(a, b);
}

#define EACH_VISIT(visit, inference, cpu)                                                                    \
    for (const Worker *owner = (inference)->workers;                                                         \
         owner < (inference)->workers + (inference)->worker_count; owner++)                                  \
        if (owner->by_cpu)                                                                                   \
            ARRAY_EACH (visit, &owner->by_cpu[cpu])

/* Deals the visits into buckets of time first, which leaves little for the comparison sort. */
static Visit **sorted_visits(const Inference *inference, uint32_t cpu, size_t *count) {
    Time latest = 0;
    *count = 0;
    EACH_VISIT (visit, inference, cpu) {
        latest = MAX(latest, visit->seen.start);
        ++*count;
    }
    int shift = 0;
    while ((size_t)(latest >> shift) > 2 * *count)
        shift++;
    const size_t buckets = (size_t)(latest >> shift) + 1;
    size_t *ends = NEW(size_t, buckets + 1);
    EACH_VISIT (visit, inference, cpu)
        ends[(visit->seen.start >> shift) + 1]++;
    for (size_t i = 1; i <= buckets; i++)
        ends[i] += ends[i - 1];
    Visit **sorted = NEW(Visit *, *count);
    EACH_VISIT (visit, inference, cpu)
        sorted[ends[visit->seen.start >> shift]++] = visit;
    for (size_t i = 0, first = 0; i < buckets; first = ends[i++])
        array_sort(sorted + first, ends[i] - first, sizeof(Visit *), by_first_sighting);
    free(ends);
    return sorted;
}

/* The earlier thread reaches forward and the later one back; where they overlap, each gets half. */
static void grant(Lane *lane, uint16_t lane_index, const Visit *visit, Time *last_sighting) {
    Range time = visit->reach;
    if (lane->slices.count) {
        Time *earlier_end = &ARRAY_LAST(&lane->slices)->time.end;
        *earlier_end = MIN(*earlier_end, visit->seen.start);
        time.start = MAX(time.start, *last_sighting);
        if (*earlier_end > time.start)
            *earlier_end = time.start = time.start + (*earlier_end - time.start) / 2;
    }
    ARRAY_PUSH(&lane->slices, (Slice){.time = time,
                                      .first_instr = visit->first_instr,
                                      .instrs = visit->end_instr - visit->first_instr,
                                      .thread = visit->thread,
                                      .lane = lane_index,
                                      .reason = visit->reason,
                                      .stall = visit->stall});
    *last_sighting = visit->seen.end;
}

static void settle_lane(void *context, size_t item, uint32_t worker_index) {
    Inference *inference = context;
    Worker *worker = &inference->workers[worker_index];
    const Trace *trace = inference->schedule->trace;
    Lane *lane = &inference->schedule->lanes[item];
    if (!worker->resumes) {
        worker->resumes = NEW(Visit *, trace->threads.count);
        worker->interrupted = tournament_new(trace->threads.count);
    }
    size_t count, next = 0;
    Visit **fresh = sorted_visits(inference, lane->cpu, &count);
    ARRAY_RESERVE(&lane->slices, count);
    Time last_sighting = 0;
    while (!task_cancelled(inference->task)) {
        const Entrant resume = tournament_winner(&worker->interrupted);
        const bool resuming = resume.key <= (next < count ? fresh[next]->seen.start : NEVER - 1);
        if (!resuming && next == count)
            break;
        Visit *visit = resuming ? worker->resumes[resume.player] : fresh[next++];
        if (resuming)
            tournament_set(&worker->interrupted, resume.player, NEVER);
        const Time rival =
            MIN(tournament_winner(&worker->interrupted).key, next < count ? fresh[next]->seen.start : NEVER);
        if (visit->seen.end <= rival) {
            grant(lane, (uint16_t)item, visit, &last_sighting);
            continue;
        }
        const Visit head = visit_split(trace, &inference->pace, visit, rival);
        grant(lane, (uint16_t)item, &head, &last_sighting);
        worker->resumes[visit->thread] = visit;
        tournament_set(&worker->interrupted, visit->thread, visit->seen.start);
    }
    free(fresh);
    for (uint32_t i = 0; i < inference->worker_count; i++)
        if (inference->workers[i].by_cpu)
            ARRAY_FREE(&inference->workers[i].by_cpu[lane->cpu]);
    task_advance(inference->task, trace->timestamps / inference->schedule->lane_count);
}

typedef struct {
    uint64_t number;
    Time start;
} WindowStart;

static int by_window(const void *left, const void *right) {
    const WindowStart *a = left, *b = right;
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->start, b->start);
}

static Time last_activity_before(const Schedule *schedule, Time time) {
    Time latest = 0;
    for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        size_t after;
        BISECT(after, i, 0, lane->slices.count, lane->slices.at[i].time.start < time);
        if (after > 0)
            latest = MAX(latest, lane->slices.at[after - 1].time.end);
    }
    return latest;
}

typedef ARRAY(Time) Times;

static int by_time(const void *a, const void *b) {
    return COMPARE(*(const Time *)a, *(const Time *)b);
}

/* When tracing goes on: at the first sighting of each later window, and at each after a hole. */
static Times list_resumptions(const Trace *trace) {
    Times times = {0};
    ARRAY(WindowStart) starts = {0};
    ARRAY_EACH (thread, &trace->threads) {
        const bool has_holes =
            thread->extents.count && trace->files.at[thread->extents.at[0].file].index.facts.holes;
        if (!thread->history.facts.last_window && !has_holes)
            continue;
        ARRAY_EACH (event, &thread->history.events) {
            const Time time = thread_seen_us(thread, event_span(event)) * NS_PER_US;
            if (event->kind == EVENT_WINDOW)
                ARRAY_PUSH(&starts, (WindowStart){event->value, time});
            if (event->kind == EVENT_HOLE)
                ARRAY_PUSH(&times, time);
        }
    }
    ARRAY_SORT(&starts, by_window);
    for (size_t i = 1; i < starts.count; i++)
        if (starts.at[i].number != starts.at[i - 1].number)
            ARRAY_PUSH(&times, starts.at[i].start);
    ARRAY_FREE(&starts);
    ARRAY_SORT(&times, by_time);
    return times;
}

/* Untraced time runs from the last slice before tracing goes on. */
static void mark_untraced(Schedule *schedule) {
    Times times = list_resumptions(schedule->trace);
    ARRAY_EACH (time, &times)
        ranges_append(&schedule->untraced, (Range){last_activity_before(schedule, *time), *time});
    ARRAY_FREE(&times);
}

static void infer_lanes(Schedule *schedule, Task *task) {
    const Trace *trace = schedule->trace;
    const uint32_t worker_count = task_worker_count(task);
    Inference inference = {schedule, measure_pace(trace), NEW(Worker, worker_count), worker_count, task};
    task_for_each(task, trace->threads.count, gather_thread, &inference);
    task_for_each(task, schedule->lane_count, settle_lane, &inference);
    for (Worker *worker = inference.workers; worker < inference.workers + worker_count; worker++) {
        for (size_t cpu = 0; worker->by_cpu && cpu < LIMIT_CPUS; cpu++)
            ARRAY_FREE(&worker->by_cpu[cpu]);
        free(worker->by_cpu);
        free(worker->resumes);
        tournament_free(&worker->interrupted);
    }
    free(inference.workers);
}

static Schedule *build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    Schedule *schedule = schedule_new(trace, spec, (uint32_t)trace->cpus.count);
    schedule->from_kernel = trace->has_stays;
    schedule->times_estimated = trace_times_estimated(trace);
    for (size_t i = 0; i < trace->cpus.count; i++)
        schedule->lanes[i] = (Lane){.cpu = trace->cpus.at[i].cpu, .node = trace->cpus.at[i].node};
    task_begin(task, "Laying out the lanes", 2 * trace->timestamps, false);
    (schedule->from_kernel ? lay_out_stays : infer_lanes)(schedule, task);
    mark_untraced(schedule);
    return schedule_finish(schedule, task, error);
}

static const char *obstacle(const Trace *trace) {
    if (ARRAY_LAST(&trace->files)->workload > 0)
        return "separate workloads have no recorded schedule in common";
    if (trace->core_sharded)
        return "a core-sharded trace has only made-up timestamps";
    return trace->cpus_known ? NULL : "the trace does not say which CPUs its threads ran on";
}

const ScheduleSource RECORDED_SOURCE = {
    .name = "recorded",
    .word = "recorded",
    .obstacle = obstacle,
    .build = build,
    .measured = true,
    .in_trace = true,
};
