#include "model/compare/sweep.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/causes/order.h"
#include "model/stats/figures.h"
#include "sched/causal.h"

const Axis *sweep_axis(const Sweep *sweep, KnobId knob) {
    ARRAY_EACH (axis, &sweep->axes)
        if (axis->knob == knob)
            return axis;
    return NULL;
}

/* Here a comma always parts two values, so 100,200 is not one number. */
bool sweep_add_axis(Sweep *sweep, const char *text, Error *error) {
    char *copy = memory_format("%s", text), *rest = copy;
    const char *name = text_trim(strsep(&rest, "="));
    Axis axis = {knob_named(name)};
    bool ok = rest || FAIL_USAGE(error, "write a knob and its values, as in quantum=100K,1M,10M");
    for (char *value; ok && (value = strsep(&rest, ","));) {
        Knobs knobs = knobs_standard();
        ok = knobs_set(&knobs, name, text_trim(value), error);
        if (ok)
            ARRAY_PUSH(&axis.values, knobs.value[axis.knob]);
    }
    ok = ok && (!sweep_axis(sweep, axis.knob) || FAIL_USAGE(error, "%s is varied twice", name));
    if (ok)
        ARRAY_PUSH(&sweep->axes, axis);
    else
        ARRAY_FREE(&axis.values);
    free(copy);
    return ok;
}

void sweep_add_cores(Sweep *sweep, const uint32_t *counts, size_t count) {
    enum { MOST_BY_DEFAULT = 256 };
    Axis axis = {KNOB_CORES};
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&axis.values, (KnobValue){.count = counts[i]});
    for (uint64_t cores = 1, wanted = count == 0; wanted; cores *= 2) {
        ARRAY_PUSH(&axis.values, (KnobValue){.count = cores});
        wanted = cores < MIN(sweep->trace->threads.count, MOST_BY_DEFAULT);
    }
    ARRAY_PUSH(&sweep->axes, axis);
}

bool sweep_plan(Sweep *sweep, const Knobs *base, Error *error) {
    size_t count = 1;
    ARRAY_EACH (axis, &sweep->axes)
        if ((count *= axis->values.count) > SWEEP_MOST_POINTS)
            return FAIL_USAGE(error, "that is more than %s schedules, which is the limit",
                              format_count(SWEEP_MOST_POINTS).text);
    for (size_t nth = 0; nth < count; nth++) {
        SweepPoint point = {*base};
        if (point_cores(&point) == 0)
            point.knobs.value[KNOB_CORES].count = default_core_count(sweep->trace);
        for (size_t i = sweep->axes.count, rest = nth; i-- > 0; rest /= sweep->axes.at[i].values.count)
            point.knobs.value[sweep->axes.at[i].knob] =
                sweep->axes.at[i].values.at[rest % sweep->axes.at[i].values.count];
        ARRAY_PUSH(&sweep->points, point);
    }
    return true;
}

typedef struct {
    Sweep *sweep;
    Task *task;
    FirstError failure;
} Runner;

static bool measure_schedule(const Sweep *sweep, SweepPoint *point, Task *task, Error *error) {
    const ScheduleSpec spec = {&SYNTHETIC_SOURCE, point->knobs,
                               .sync = sweep->causes ? sweep->causes->sync : NULL};
    Timeline *timeline = timeline_build(sweep->trace, &spec, task, error);
    Stats *stats = timeline && (!spec.sync || check_order(timeline->schedule, spec.sync, task, error))
                       ? stats_new(timeline, &(Scope){.range = timeline_whole(timeline)}, task, error)
                       : NULL;
    Misses *misses =
        stats && sweep->machine
            ? misses_of_scope(&(MissRequest){timeline, sweep->machine, .exact = &(InstrRanges){0}},
                              &(Scope){timeline_whole(timeline)}, task, error)
            : NULL;
    const bool ok = stats && (misses || !sweep->machine);
    if (ok) {
        const double blocked =
            stats->last_thread == NO_THREAD ? 0 : (double)stats->threads[stats->last_thread].blocked;
        *point = (SweepPoint){point->knobs,
                              timeline->schedule->clock,
                              stats->total,
                              stats->last_thread,
                              percent_of(blocked, stats->total.length),
                              NAN,
                              NAN,
                              NAN,
                              schedule_is_partial(timeline->schedule),
                              timeline->schedule->order >= ORDER_IN_DOUBT && !timeline->schedule->sync,
                              .memory_end = NAN};
        if (misses)
            point->misses = misses->total;
    }
    stats_free(stats);
    misses_free(misses);
    timeline_free(timeline);
    return ok;
}

static bool measure_cycles(const Sweep *sweep, SweepPoint *point, Task *task, Error *error) {
    const Timing *timing = timing_of(sweep->causes);
    if (!timing)
        return true;
    WhatIf timed = timed_what_if(timing, sweep->what_if, point_cores(point));
    Playout playout;
    const bool ok = causal_playout(timing->causes.sync, &point->knobs, &timed, false, &playout, task, error);
    point->memory_end = (double)playout.length;
    what_if_free(&timed);
    return ok;
}

static bool measure_forecast(const Sweep *sweep, SweepPoint *point, Task *task, Error *error) {
    if (!sweep->causes || sweep->skips_forecast || sweep->causes->sync->no_forecast)
        return true;
    const Sync *sync = sweep->causes->sync;
    Playout unchanged, changed, longest = {0};
    bool ok = causal_playout(sync, &point->knobs, NULL, false, &unchanged, task, error);
    changed = unchanged;
    ok = ok && (!sweep->what_if ||
                causal_playout(sync, &point->knobs, sweep->what_if, false, &changed, task, error));
    ok = ok && (!sync->doubts.count ||
                causal_playout(sync, &point->knobs, sweep->what_if, true, &longest, task, error));
    point->causal_end_at_most = (double)MAX(changed.length, longest.length);
    point->unchanged_end = (double)unchanged.length;
    point->causal_end = (double)changed.length;
    point->deadlocked = playout_deadlocked(&unchanged) || playout_deadlocked(&changed);
    return ok && measure_cycles(sweep, point, task, error);
}

static void measure_point(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Runner *runner = context;
    SweepPoint *point = &runner->sweep->points.at[item];
    Task task = {.workers = 1, .parent = runner->task};
    Error error;
    if (!runner->failure.failed && !(measure_schedule(runner->sweep, point, &task, &error) &&
                                     measure_forecast(runner->sweep, point, &task, &error))) {
        Text knobs = {0};
        knobs_describe(&point->knobs, &knobs);
        if (error.kind == ERROR_USAGE)
            error_prefix(&error, knobs.at);
        ARRAY_FREE(&knobs);
        first_error_offer(&runner->failure, &error);
    }
    task_advance(runner->task, 1);
}

static bool have_same_outcome(const SweepPoint *a, const SweepPoint *b) {
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        if (islessgreater(figure_value(id, &a->total), figure_value(id, &b->total)))
            return false;
    return !islessgreater(a->causal_end, b->causal_end);
}

/* `stride` is how far apart the points are that differ only by a step along the axis. */
static bool makes_a_difference(const Sweep *sweep, const Axis *axis, size_t stride) {
    for (size_t i = 0; i < sweep->points.count; i++)
        if (i / stride % axis->values.count &&
            !have_same_outcome(&sweep->points.at[i], &sweep->points.at[i - stride]))
            return true;
    return false;
}

static void add_warnings(Sweep *sweep) {
    size_t partial = 0, deadlocked = 0, backwards = 0, stride = sweep->points.count;
    ARRAY_EACH (point, &sweep->points) {
        partial += point->is_partial;
        deadlocked += point->deadlocked;
        backwards += point->runs_backwards;
    }
    if (backwards)
        ARRAY_PUSH(
            &sweep->warnings,
            memory_format(
                "%zu of DynamoRIO's %s run%s links backwards; only the forecast keeps the program's order",
                backwards, format_plural(sweep->points.count, "schedule").text, backwards == 1 ? "s" : ""));
    if (deadlocked)
        ARRAY_PUSH(
            &sweep->warnings,
            memory_format(
                "%zu of these forecasts would deadlock, and keep the recorded order of some locks or drop links",
                deadlocked));
    if (partial)
        ARRAY_PUSH(
            &sweep->warnings,
            memory_format(
                "%zu of these schedules are partial: they stop before every thread has ended, so a shorter one is no faster",
                partial));
    ARRAY_EACH (axis, &sweep->axes) {
        stride /= axis->values.count;
        if (axis->knob != KNOB_CORES && axis->values.count > 1 && !makes_a_difference(sweep, axis, stride))
            ARRAY_PUSH(
                &sweep->warnings,
                memory_format(
                    "%s makes no difference here: another knob overrides it, or these values never come into play",
                    KNOBS[axis->knob].name));
    }
}

bool sweep_run(Sweep *sweep, Task *task, Error *error) {
    Runner runner = {sweep, task};
    task_begin(task, "Scheduling", sweep->points.count, false);
    task_for_each(task, sweep->points.count, measure_point, &runner);
    add_warnings(sweep);
    return first_error_check(&runner.failure, task, error);
}

bool sweep_is_in_doubt(const Sweep *sweep) {
    ARRAY_EACH (point, &sweep->points)
        if (range_is_wide(point->causal_end, point->causal_end_at_most))
            return true;
    return false;
}

void sweep_free(Sweep *sweep) {
    ARRAY_EACH (axis, &sweep->axes)
        ARRAY_FREE(&axis->values);
    ARRAY_FREE(&sweep->axes);
    ARRAY_FREE(&sweep->points);
    messages_free(&sweep->warnings);
}
