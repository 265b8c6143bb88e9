#include "model/analysis.h"

#include <math.h>

#include "model/instr_ranges.h"

Analysis *analysis_new(const Timeline *timeline, const Scope *scope, bool in_depth, Task *task,
                       Error *error) {
    Analysis *analysis = NEW(Analysis, 1);
    *analysis = (Analysis){timeline, *scope, stats_new(timeline, scope, task, error), .in_depth = in_depth};
    if (!analysis->stats || (in_depth && !occupancy_measure(timeline, scope->range, &analysis->occupancy,
                                                            &analysis->stats->shortlist, task, error))) {
        analysis_free(analysis);
        return NULL;
    }
    if (in_depth)
        analysis->findings = findings_rank(&analysis->stats->shortlist, timeline, scope);
    return analysis;
}

bool analysis_name(Analysis *analysis, const Code *code, Task *task, Error *error) {
    analysis->code = code;
    if (!analysis->in_depth)
        return true;
    InstrRanges ranges = scope_all_instr_ranges(analysis->timeline, &analysis->scope);
    analysis->profile = profile_good_enough(code, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return analysis->profile &&
           findings_name(&analysis->findings, analysis->timeline, &analysis->scope, code, task, error);
}

Analysis *analysis_in_full(const Timeline *timeline, const Scope *scope, const Causes *causes, Task *task,
                           Error *error) {
    enum { LEAST_INSTRS_TO_CUT = 100000 };
    Analysis *analysis = analysis_new(timeline, scope, true, task, error);
    if (!analysis)
        return NULL;
    analysis->causes = causes;
    if (can_check_order(timeline->schedule, causes->sync))
        analysis->violations = count_violations(timeline->schedule, causes->sync, scope);
    findings_explain(&analysis->findings, timeline, scope, causes, &analysis->violations);
    const Code *code = causes->sync->code;
    const bool is_whole = scope_is_whole(timeline, scope),
               finds_regions = is_whole && regions_are_cheap(timeline);
    if ((!code || analysis_name(analysis, code, task, error)) &&
        (analysis->workloads = workload_usages(timeline, scope, analysis->stats, task, error)) &&
        (!finds_regions ||
         (analysis->regions = regions_find(timeline, scope, code, USUAL_REGIONS,
                                           usual_region_size(timeline->schedule->instrs), task, error)))) {
        if (is_whole && timeline->schedule->instrs >= LEAST_INSTRS_TO_CUT)
            findings_recommend(&analysis->findings, scope, analysis->regions);
        return analysis;
    }
    analysis_free(analysis);
    return NULL;
}

void analysis_free(Analysis *analysis) {
    if (!analysis)
        return;
    regions_free(analysis->regions);
    free(analysis->workloads);
    profile_free(analysis->profile);
    stats_free(analysis->stats);
    occupancy_free(&analysis->occupancy);
    free(analysis);
}

static double change(double a, double b, double scale) {
    return scale > 0 ? fabs(a - b) / scale : 0;
}

static double share_of_length(const Analysis *analysis, Time time) {
    return percent_of((double)time, analysis->stats->total.length) / 100;
}

static double difference(const Analysis *a, const Analysis *b, ThreadId id) {
    const ThreadUsage *x = &a->stats->threads[id], *y = &b->stats->threads[id];
    const Usage *x_total = &a->stats->total, *y_total = &b->stats->total;
    const double threads = (double)MAX(x_total->threads, y_total->threads);
    return threads * change((double)x->switches, (double)y->switches,
                            (double)(x_total->switches + y_total->switches)) +
           threads * change((double)x->migrations, (double)y->migrations,
                            (double)(x_total->migrations + y_total->migrations)) +
           change(share_of_length(a, x->queued), share_of_length(b, y->queued), 1) +
           change(share_of_length(a, x->end - a->scope.range.start),
                  share_of_length(b, y->end - b->scope.range.start), x->present && y->present);
}

DifferingThreads threads_that_differ(const Analysis *a, const Analysis *b) {
    DifferingThreads most = {0};
    double scores[DIFFERING_THREADS_MAX + 1];
    for (ThreadId id = 0; id < a->timeline->schedule->trace->threads.count; id++) {
        const double score = difference(a, b, id);
        if (score <= 0 || (most.count == DIFFERING_THREADS_MAX && score <= scores[most.count - 1]))
            continue;
        size_t place = most.count < DIFFERING_THREADS_MAX ? most.count++ : most.count - 1;
        for (; place > 0 && scores[place - 1] < score; place--) {
            scores[place] = scores[place - 1];
            most.at[place] = most.at[place - 1];
        }
        scores[place] = score;
        most.at[place] = id;
    }
    return most;
}
