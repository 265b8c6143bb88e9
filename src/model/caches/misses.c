#include "model/caches/misses.h"

#include "model/caches/tally.h"

#include <math.h>

static void plan_series(const MissRequest *request, Misses *misses) {
    enum { LEAST_STEP_INSTRS = 64, MOST_STEPS = 1 << 18 };
    const Trace *trace = misses->trace;
    const uint64_t step = MAX(trace->total.instrs / MOST_STEPS, LEAST_STEP_INSTRS);
    misses->series = NEW(MissSeries, trace->threads.count);
    for (size_t i = 0; request->exact && i < request->exact->count; i++) {
        const InstrRange range = request->exact->at[i];
        ARRAY_PUSH(&misses->series[range.thread].edges, range.from);
        ARRAY_PUSH(&misses->series[range.thread].edges, range.to);
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        MissSeries *series = &misses->series[id];
        const uint64_t end = MAX(thread_instrs(&trace->threads.at[id]), 1);
        for (uint64_t position = 0; position < end; position += request->exact ? end : step)
            ARRAY_PUSH(&series->edges, position);
        ARRAY_PUSH(&series->edges, end);
        ARRAY_SORT_BY_KEY(&series->edges);
        size_t kept = 0;
        ARRAY_EACH (edge, &series->edges)
            if (!kept || *edge != series->edges.at[kept - 1])
                series->edges.at[kept++] = *edge;
        series->edges.count = kept;
        series->before.at =
            NEW(uint64_t, series->before.count = series->before.capacity = kept * BINNED_COUNTS);
    }
}

static void scale(uint64_t *counts, size_t count, double factor) {
    for (size_t i = 0; i < count; i++)
        counts[i] = (uint64_t)round((double)counts[i] * factor);
}

static void scale_up(Misses *misses, double factor) {
    misses->sampled_share = 1 / factor;
    scale(misses->total.at, MISS_COUNTS, factor);
    scale(misses->curve.at, misses->curve.count, factor);
    for (MissList list = 0; list < MISS_LIST_COUNT; list++) {
        ARRAY_EACH (row, &misses->lists[list]) {
            scale(row->counts.at, MISS_COUNTS, factor);
            ARRAY_EACH (stall, &row->stalls)
                scale(&stall->value, 1, factor);
            ARRAY_EACH (stall, &row->false_stalls)
                scale(&stall->value, 1, factor);
        }
    }
    ARRAY_EACH (line, &misses->sharing) {
        scale(&line->transfers, 1, factor);
        scale(&line->false_transfers, 1, factor);
        scale(&line->cycles, 1, factor);
        ARRAY_EACH (user, &line->users)
            scale(&user->transfers, 1, factor);
    }
}

static void sum_up(Tally *tally, const Roi *roi) {
    Misses *misses = tally->misses;
    ARRAY_EACH (piece, &roi->pieces) {
        const uint64_t instrs = piece->warms ? 0 : piece->instrs.to - piece->instrs.from;
        tally->cores[piece->lane].counts.instrs += instrs;
        tally->threads[piece->instrs.thread].counts.instrs += instrs;
    }
    for (ThreadId id = 0; id < misses->trace->threads.count; id++) {
        miss_counts_add(&misses->total, &tally->threads[id].counts);
        for (size_t i = BINNED_COUNTS; i < misses->series[id].before.count; i++)
            misses->series[id].before.at[i] += misses->series[id].before.at[i - BINNED_COUNTS];
    }
    ARRAY_EACH (line, &tally->lines)
        misses->footprint_lines += line->is_counted;
    if (tally->request->in_full)
        name_misses(tally);
    if (tally->request->scale > 0)
        scale_up(misses, tally->request->scale);
}

Misses *misses_of_roi(const MissRequest *request, const Roi *roi, Task *task, Error *error) {
    const Schedule *schedule = request->timeline->schedule;
    if (why_no_references(schedule->trace)) {
        error_set(error, ERROR_FAILED, "%s: caches cannot be simulated: %s", schedule->trace->name,
                  why_no_references(schedule->trace));
        return NULL;
    }
    Misses *misses = NEW(Misses, 1);
    *misses = (Misses){schedule->trace, *request->machine, memory_format("%s", schedule->name),
                       .order_is_estimated = order_is_estimated(schedule), .map.time = roi->time};
    plan_series(request, misses);
    Tally tally;
    tally_begin(&tally, request, misses);
    const bool ok = references_run(
        &(ReferencePass){request->timeline,
                         roi,
                         request->machine,
                         request->in_full,
                         {{tally_misses, &tally}, {request->in_full ? tally_depths : NULL, &tally}}},
        task, error);
    if (ok)
        sum_up(&tally, roi);
    tally_free(&tally);
    if (ok)
        return misses;
    misses_free(misses);
    return NULL;
}

Misses *misses_of_scope(const MissRequest *request, const Scope *scope, Task *task, Error *error) {
    Roi roi = roi_of_stretches(request->timeline, scope, &(WarmedRange){0, scope->range}, 1);
    Misses *misses = misses_of_roi(request, &roi, task, error);
    roi_free(&roi);
    return misses;
}

static void row_free(MissRow *row) {
    free(row->name);
    free(row->label);
    free(row->within);
    free(row->data);
    ARRAY_FREE(&row->stalls);
    ARRAY_FREE(&row->false_stalls);
}

void misses_free(Misses *misses) {
    if (!misses)
        return;
    for (ThreadId id = 0; misses->series && id < misses->trace->threads.count; id++) {
        ARRAY_FREE(&misses->series[id].edges);
        ARRAY_FREE(&misses->series[id].before);
    }
    for (MissList list = 0; list < MISS_LIST_COUNT; list++) {
        ARRAY_EACH (row, &misses->lists[list])
            row_free(row);
        ARRAY_FREE(&misses->lists[list]);
    }
    ARRAY_EACH (line, &misses->sharing) {
        free(line->name);
        messages_free(&line->functions);
        ARRAY_FREE(&line->users);
    }
    ARRAY_EACH (row, &misses->map.rows)
        free(row->name);
    ARRAY_FREE(&misses->map.rows);
    ARRAY_FREE(&misses->sharing);
    ARRAY_FREE(&misses->curve);
    map_free(&misses->sites);
    free(misses->series);
    free(misses->schedule);
    free(misses);
}

static MissCounts misses_before(const MissSeries *series, uint64_t position) {
    size_t next;
    BISECT(next, i, 1, series->edges.count - 1, series->edges.at[i] < position);
    const uint64_t from = series->edges.at[next - 1], length = series->edges.at[next] - from,
                   *after = &series->before.at[next * BINNED_COUNTS], *before = after - BINNED_COUNTS;
    MissCounts counts = {0};
    for (size_t i = 0; i < BINNED_COUNTS; i++)
        counts.at[i] = before[i] + scale_by(after[i] - before[i], MIN(position - from, length), length);
    return counts;
}

MissCounts misses_between(const Misses *misses, InstrRange range) {
    MissCounts counts = misses_before(&misses->series[range.thread], range.to);
    const MissCounts before = misses_before(&misses->series[range.thread], range.from);
    for (size_t i = 0; i < BINNED_COUNTS; i++)
        counts.at[i] -= before.at[i];
    counts.instrs = range.to - range.from;
    return counts;
}

void misses_caveats(const Misses *misses, Messages *caveats) {
    if (misses->order_is_estimated)
        messages_add(
            caveats,
            memory_format(
                "%s",
                "a recording does not give the exact order across cores, so its transfers and last-level misses are estimates; causal=1 shows what many cores would fight over"));
    if (misses->sampled_share > 0)
        messages_add(
            caveats,
            memory_format(
                "the cache misses are scaled up from a sample of %s of the instructions; corelanes memory counts them all",
                format_percent(100 * misses->sampled_share).text));
}

bool names_include(const char *names, const char *variable) {
    char *all = memory_format(", %s, ", names), *one = memory_format(", %s, ", variable);
    const bool includes = strstr(all, one) != NULL;
    free(all);
    free(one);
    return includes;
}
