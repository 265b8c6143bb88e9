/* The causal schedule: a playout of the program's own order, as lanes. sync/play/playout.h has the rules. */
#include "sched/causal.h"
#include "sched/builder.h"
#include "sched/placing.h"
#include "sync/what_if.h"

typedef struct {
    Schedule *schedule;
    const Sync *sync;
    uint64_t done_instrs;
} Laying;

static void forget_slices(void *context) {
    Laying *laying = context;
    schedule_restart(laying->schedule);
    laying->done_instrs = 0;
}

/* As many as there will be if it goes on as it began, but no more than its quanta and gates can make. */
static bool check_slice_limit(const Laying *laying, Error *error) {
    const Schedule *schedule = laying->schedule;
    const uint64_t instrs = schedule->trace->total.instrs;
    uint64_t most = instrs / knobs_quantum(&schedule->knobs);
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++)
        most += laying->sync->threads[id].gates.count + 1;
    const double expected = MIN(
        (double)schedule->slice_count * (double)instrs / (double)MAX(laying->done_instrs, 1), (double)most);
    return expected <= (double)slice_limit() ||
           FAIL(error, "%s: the schedule would have about %s slices, and the limit is %s; raise quantum",
                schedule->name, format_compact(expected).text, format_count(slice_limit()).text);
}

static bool add_slice(void *context, const CoreTurn *turn, Error *error) {
    enum { SLICES_PER_CHECK = 1 << 20 };
    static const SliceEnd REASONS[] = {[LEFT_BLOCKED] = END_BLOCKED,
                                       [LEFT_PREEMPTED] = END_QUANTUM,
                                       [LEFT_ENDED] = END_EXIT,
                                       [LEFT_SPIN_OUT] = END_CONTINUES};
    Laying *laying = context;
    Schedule *schedule = laying->schedule;
    const uint64_t instrs = turn->end - turn->start;
    laying->done_instrs += instrs;
    Slice *slice = lane_run(schedule, turn->core, turn->thread, (Time)turn->start, turn->from, instrs);
    slice->ready = slice->instrs == instrs ? (Time)turn->ready : slice->ready;
    slice->reason = REASONS[turn->why];
    return schedule->slice_count % SLICES_PER_CHECK || check_slice_limit(laying, error);
}

static void warn(Schedule *schedule, const Sync *sync, const Playout *playout, uint64_t dealt_length) {
    enum { DIFFERS_FROM_PART = 50 };
    const uint64_t difference = MAX(dealt_length, playout->length) - MIN(dealt_length, playout->length);
    if (dealt_length && difference > playout->length / DIFFERS_FROM_PART)
        schedule_warn(
            schedule,
            "%s keeps each job of a pool on the thread that took it, and lasts %s ticks; the forecast deals the jobs afresh, and gives %s",
            schedule->name, format_compact((double)playout->length).text,
            format_compact((double)dealt_length).text);
    if (sync->no_forecast)
        schedule_warn(schedule, "%s is no forecast: %s", schedule->name, sync->no_forecast);
    if (playout->ordered_locks)
        schedule_warn(schedule, "%s had to keep the recorded order of %s, so " KEPT_ORDER_MEANS,
                      schedule->name, format_plural(playout->ordered_locks, "lock").text);
    if (playout->dropped_gates)
        schedule_warn(schedule, "%s had to drop %s to finish", schedule->name,
                      format_plural(playout->dropped_gates, "link").text);
    schedule->sync = sync;
    schedule->dropped_links = playout->dropped_gates;
}

static bool play(const ScheduleSpec *spec, const WhatIf *what_if, bool keeps_doubts, const Observer *observer,
                 Playout *playout, Task *task, Error *error) {
    PlayRules rules =
        rules_for((uint32_t)spec->knobs.value[KNOB_CORES].count, knobs_quantum(&spec->knobs), what_if);
    rules.deals_jobs = !observer->turn;
    rules.kept = keeps_doubts ? KEEP_ALL_DOUBTS : KEEP_NO_DOUBTS;
    const bool ok = placement_of(spec->sync->trace, spec, &rules.placement, error) &&
                    play_out(spec->sync, &rules, observer, playout, task, error);
    placement_free(&rules.placement);
    return ok;
}

bool causal_playout(const Sync *sync, const Knobs *knobs, const WhatIf *what_if, bool keeps_doubts,
                    Playout *playout, Task *task, Error *error) {
    *playout = (Playout){0};
    return play(&(ScheduleSpec){.knobs = *knobs, .sync = sync}, what_if, keeps_doubts, &(Observer){0},
                playout, task, error);
}

/* About half of all gates can end a slice. Room that is never written costs no memory. */
static void reserve_slices(Schedule *schedule, const Sync *sync) {
    size_t slices = 0;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        ARRAY_RESERVE(&schedule->codes[id], sync->threads[id].gates.count / 2 + 1);
        slices += schedule->codes[id].capacity;
    }
    for (uint32_t core = 0; core < schedule->lane_count; core++)
        ARRAY_RESERVE(&schedule->lanes[core].slices, slices / schedule->lane_count);
}

static Schedule *build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    const uint32_t cores = (uint32_t)spec->knobs.value[KNOB_CORES].count;

    Schedule *schedule = schedule_new(trace, spec, cores);
    reserve_slices(schedule, spec->sync);
    Playout playout, dealt = {0};
    task_begin(task, "Scheduling", 0, false);
    if (!play(spec, NULL, false, &(Observer){&(Laying){schedule, spec->sync}, forget_slices, add_slice},
              &playout, task, error) ||
        (spec->sync->pools.count && !play(spec, NULL, false, &(Observer){0}, &dealt, task, error))) {
        schedule_free(schedule);
        return NULL;
    }
    warn(schedule, spec->sync, &playout, dealt.length);
    return schedule_finish(schedule, task, error);
}

static void describe(const Schedule *schedule, Text *text) {
    Knobs others = schedule->knobs;
    others.value[KNOB_CAUSAL].flag = false;
    text_append(text, "causal ");
    knobs_describe(&others, text);
}

const ScheduleSource CAUSAL_SOURCE = {
    .name = "causal",
    .word = "synthetic",
    .chosen_by = BIT(KNOB_CAUSAL),
    .knobs = BIT(KNOB_CORES) | BIT(KNOB_QUANTUM) | BIT(KNOB_TICKS_PER_US) | BITS(KNOB_BIND, KNOB_MAX_CORES) |
             BIT(KNOB_CAUSAL),
    .build = build,
    .describe = describe,
    .counts_ticks = true,
    .from_knobs = true,
    .knows_queues = true,
    .keeps_order = true,
};
