#include "model/compare/fit.h"

#include <math.h>
#include <string.h>

const FigureId FIT_FIGURES[FIT_FIGURE_COUNT] = {FIGURE_SWITCHES, FIGURE_IDLE_PERCENT, FIGURE_MIGRATIONS};

static const char *const CHOICES[] = {
    "block-scale=0.01,0.03,0.1,0.2,0.3,0.5,1",     "block-max-us=250,1000,2500,10000,50000,250000",
    "blocking-switch-us=20,100,300,600,1500,5000", "quantum=10K,30K,100K,300K,1M,3M,20M",
    "migration-threshold-us=0,50,500,5000,50000",  "steal-attempt-period=100,10000,1M,0",
    "rebalance-period-us=50,500,5000,50000",
};

/* In units of what still counts as a match. */
static double miss(FigureId id, const Usage *recorded, const Usage *usage) {
    const double wanted = figure_value(id, recorded), got = figure_value(id, usage), slack = 2;
    return FIGURES[id].type == COLUMN_PERCENT ? (got - wanted) / 5
                                              : log((got + slack) / (wanted + slack)) / log(1.15);
}

static double distance(const Fit *fit, const SweepPoint *point) {
    double sum = 0;
    for (size_t i = 0; i < FIT_FIGURE_COUNT; i++)
        sum += pow(miss(FIT_FIGURES[i], &fit->recorded, &point->total), 2);
    return sum;
}

bool fit_matches(const Fit *fit, FigureId id) {
    return fabs(miss(id, &fit->recorded, &fit->best.total)) <= 1;
}

static bool measure_recorded(Fit *fit, const Trace *trace, Task *task, Error *error) {
    const ScheduleSpec spec = spec_of(&RECORDED_SOURCE);
    if (why_not_recorded(trace))
        return FAIL(error, "%s: there is nothing to fit to: %s", trace->name, why_not_recorded(trace));
    Timeline *timeline = timeline_build(trace, &spec, task, error);
    Stats *stats = timeline ? stats_new(timeline, &(Scope){timeline_whole(timeline)}, task, error) : NULL;
    if (stats)
        fit->recorded = stats->total;
    stats_free(stats);
    timeline_free(timeline);
    return stats != NULL;
}

/* A setting that the trace cannot have, such as a quantum that makes too many slices, is only no candidate.
 */
static bool try_knob(Fit *fit, const ScheduleSpec *base, const char *choices, Task *task, Error *error) {
    const ScheduleSource *source =
        fit->best.knobs.value[KNOB_CAUSAL].flag ? &CAUSAL_SOURCE : &SYNTHETIC_SOURCE;
    Sweep sweep = {fit->trace, fit->causes, .skips_forecast = true};
    if (sweep_add_axis(&sweep, choices, error) &&
        (source->knobs & ~base->named_knobs & BIT(sweep.axes.at[0].knob)) &&
        sweep_plan(&sweep, &fit->best.knobs, error) && sweep_run(&sweep, task, error)) {
        fit->tried += sweep.points.count;
        ARRAY_EACH (point, &sweep.points)
            if (distance(fit, point) < 0.99 * distance(fit, &fit->best))
                fit->best = *point;
    }
    sweep_free(&sweep);
    return task_check(task, error);
}

static bool search_from(Fit *fit, const ScheduleSpec *base, const Knobs *knobs, Task *task, Error *error) {
    enum { MOST_ROUNDS = 4 };
    Sweep first = {fit->trace, fit->causes, .skips_forecast = true};
    bool ok = sweep_plan(&first, knobs, error) && sweep_run(&first, task, error);
    if (ok)
        fit->start = fit->best = first.points.at[0];
    fit->tried++;
    sweep_free(&first);
    double before = INFINITY;
    for (int round = 0; ok && round < MOST_ROUNDS && distance(fit, &fit->best) < before; round++) {
        before = distance(fit, &fit->best);
        for (size_t i = 0; ok && i < COUNT_OF(CHOICES); i++)
            ok = try_knob(fit, base, CHOICES[i], task, error);
    }
    return ok;
}

bool fit_knobs(Fit *fit, const Trace *trace, const Causes *causes, const ScheduleSpec *base, Task *task,
               Error *error) {
    *fit = (Fit){.trace = trace, .causes = causes};
    if (!measure_recorded(fit, trace, task, error) || !search_from(fit, base, &base->knobs, task, error))
        return false;
    if (causes->sync->no_forecast || base->named_knobs & (BIT(KNOB_CAUSAL) | ~CAUSAL_SOURCE.knobs))
        return true;
    Fit causal = *fit;
    Knobs knobs = base->knobs;
    knobs.value[KNOB_CAUSAL].flag = true;
    if (!search_from(&causal, base, &knobs, task, error))
        return false;
    fit->tried = causal.tried;
    if (fit_count(&causal) != fit_count(fit) ? fit_count(&causal) > fit_count(fit)
                                             : distance(fit, &causal.best) <= distance(fit, &fit->best))
        fit->best = causal.best;
    return true;
}

size_t fit_count(const Fit *fit) {
    size_t count = 0;
    for (size_t i = 0; i < FIT_FIGURE_COUNT; i++)
        count += fit_matches(fit, FIT_FIGURES[i]);
    return count;
}
