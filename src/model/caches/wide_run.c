#include "model/caches/wide_run.h"

enum {

    MOST_INSTRS = 400000000, /* beyond that it samples */
    SAMPLES = 16,
    WARMING_PART = 4,
};

static Time time_after_instrs(const Timeline *timeline, uint64_t instrs) {
    size_t time;
    BISECT(time, tried, 0, (size_t)timeline->schedule->length,
           scope_use(timeline, &(Scope){{0, (Time)tried}}).sums.instrs < instrs);
    return (Time)time;
}

static Roi choose_instrs(const Timeline *timeline) {
    const uint64_t instrs = timeline->schedule->instrs, length = MOST_INSTRS / SAMPLES / 2;
    const Scope whole = {timeline_whole(timeline)};
    WarmedRange ranges[SAMPLES] = {{0, whole.range}};
    for (size_t i = 0; instrs > MOST_INSTRS && i < SAMPLES; i++) {
        const uint64_t start = instrs / SAMPLES * i + (instrs / SAMPLES - length) / 2;
        ranges[i] = (WarmedRange){time_after_instrs(timeline, start),
                                  {time_after_instrs(timeline, start + length / WARMING_PART),
                                   time_after_instrs(timeline, start + length)}};
    }
    return roi_of_stretches(timeline, &whole, ranges, instrs > MOST_INSTRS ? SAMPLES : 1);
}

/* From a sample, a thread stalls at an even rate: its own, or that of all if it was not seen. */
static StallCycles *stalls_of(const Misses *misses, const Sync *sync, ThreadId id,
                              const MissCounts *sampled) {
    StallCycles *stalls = NEW(StallCycles, sync->threads[id].gates.count + 1);
    for (size_t i = 0; i <= sync->threads[id].gates.count; i++) {
        const InstrRange before = {id, 0, position_of_gate(sync, id, i)};
        const MissCounts counts = sampled ? *sampled : misses_between(misses, before);
        const uint64_t instrs = sampled ? before.to - instrs_spinning(sync, before) : counts.instrs;
        stalls[i] = (StallCycles){scale_by(counts.stall_cycles, instrs, MAX(counts.instrs, 1)),
                                  scale_by(counts.shared_cycles, instrs, MAX(counts.instrs, 1))};
    }
    return stalls;
}

static bool simulate(WideRun *run, const Machine *machine, Task *task, Error *error) {
    const Sync *sync = run->sync;
    const size_t threads = sync->trace->threads.count;
    ScheduleSpec spec;
    if (!spec_parse(format_word("cores=%u,causal=1", wide_run_cores(sync->trace)).text, &spec, error))
        return false;
    spec.sync = sync;
    Timeline *timeline = timeline_build(sync->trace, &spec, task, error);
    if (!timeline)
        return false;
    Roi roi = choose_instrs(timeline);
    const bool samples = roi.warmup_instrs > 0;
    InstrRanges gates = {0};
    for (ThreadId id = 0; !samples && id < threads; id++)
        for (size_t i = 0; i < sync->threads[id].gates.count; i += 2)
            ARRAY_PUSH(&gates,
                       (InstrRange){id, position_of_gate(sync, id, i), position_of_gate(sync, id, i + 1)});
    const Misses *misses = run->misses =
        misses_of_roi(&(MissRequest){timeline, machine, sync->code, true, &gates,
                                     samples ? (double)timeline->schedule->instrs / (double)roi.instrs : 0},
                      &roi, task, error);
    run->stalls = NEW(StallCycles *, threads);
    for (size_t id = 0, row = 0; misses && id < threads; id++) {
        const MissRows *rows = &misses->lists[BY_THREAD];
        const MissCounts *own =
            row < rows->count && rows->at[row].id == id ? &rows->at[row++].counts : &misses->total;
        run->stalls[id] = stalls_of(misses, sync, (ThreadId)id, samples ? own : NULL);
    }
    ARRAY_FREE(&gates);
    roi_free(&roi);
    timeline_free(timeline);
    return misses != NULL;
}

WideRun *wide_run_new(const Sync *sync, const Machine *machine, Task *task, Error *error) {
    WideRun *run = NEW(WideRun, 1);
    run->sync = sync;
    if (sync->no_forecast || why_no_references(sync->trace) || sync->trace->bundle_of ||
        simulate(run, machine, task, error))
        return run;
    wide_run_free(run);
    return NULL;
}

void wide_run_free(WideRun *run) {
    for (ThreadId id = 0; run->stalls && id < run->sync->trace->threads.count; id++)
        free(run->stalls[id]);
    free((void *)run->stalls);
    misses_free(run->misses);
    free(run);
}
