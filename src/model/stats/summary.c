#include "model/stats/summary.h"

#include <math.h>

#include "model/timeline/instr_ranges.h"

Summary *summary_new(const Timeline *timeline, const Scope *scope, bool in_depth, Task *task, Error *error) {
    Summary *summary = NEW(Summary, 1);
    *summary = (Summary){timeline, *scope, stats_new(timeline, scope, task, error), .in_depth = in_depth};
    if (!summary->stats || (in_depth && !occupancy_measure(timeline, scope->range, &summary->occupancy,
                                                           &summary->stats->shortlist, task, error))) {
        summary_free(summary);
        return NULL;
    }
    if (in_depth)
        summary->findings = findings_rank(&summary->stats->shortlist, timeline, scope);
    return summary;
}

bool summary_name(Summary *summary, const Code *code, Task *task, Error *error) {
    summary->code = code;
    if (!summary->in_depth)
        return true;
    InstrRanges ranges = scope_all_instr_ranges(summary->timeline, &summary->scope);
    summary->profile = profile_good_enough(code, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return summary->profile &&
           findings_name(&summary->findings, summary->timeline, &summary->scope, code, task, error);
}

Summary *summary_in_full(const Timeline *timeline, const Scope *scope, const Causes *causes, Task *task,
                         Error *error) {
    Summary *summary = summary_new(timeline, scope, true, task, error);
    if (!summary)
        return NULL;
    summary->causes = causes;
    if (can_check_order(timeline->schedule, causes->sync))
        summary->violations = count_violations(timeline->schedule, causes->sync, scope);
    findings_explain(&summary->findings, timeline, scope, causes, &summary->violations);
    const Code *code = causes->sync->code;
    if ((!code || summary_name(summary, code, task, error)) &&
        (summary->workloads = workload_usages(timeline, scope, summary->stats, task, error)))
        return summary;
    summary_free(summary);
    return NULL;
}

void summary_free(Summary *summary) {
    if (!summary)
        return;
    misses_free(summary->misses);
    free(summary->workloads);
    profile_free(summary->profile);
    stats_free(summary->stats);
    occupancy_free(&summary->occupancy);
    free(summary);
}

static double change(double a, double b, double scale) {
    return scale > 0 ? fabs(a - b) / scale : 0;
}

static double share_of_length(const Summary *summary, Time time) {
    return percent_of((double)time, summary->stats->total.length) / 100;
}

static double difference(const Summary *a, const Summary *b, ThreadId id) {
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

DifferingThreads threads_that_differ(const Summary *a, const Summary *b) {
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
