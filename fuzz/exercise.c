#include "exercise.h"

#include "code/profile/profile.h"
#include "model/stats/intervals.h"
#include "model/stats/summary.h"
#include "model/timeline/explain.h"
#include "support/check.h"
#include "support/fake_trace.h"
#include "trace/listing.h"
#include "trace/reader.h"

enum { COLUMNS = 7, SLICES_EXPLAINED = 16, LINES_LISTED = 200, THREADS_READ = 8 };

const char *fuzz_path(size_t nth) {
    static char *paths[FUZZ_FILES];
    if (!paths[nth]) /* a folder each, as split windows have */
        paths[nth] = memory_format("%s/drmemtrace.fuzz.1.1.trace", scratch_folder());
    return paths[nth];
}

const Trace *fuzz_trace(void) {
    static const Trace *trace;
    if (!trace)
        trace = fake_random_trace((FakeShape){1, 4, 2, 6, 20, .hand_offs = true, .kernel_code = true});
    return trace;
}

static void exercise_row(const SliceList *list) {
    const Schedule *schedule = list->schedule;
    Time edges[COLUMNS + 1];
    for (size_t i = 0; i <= COLUMNS; i++)
        edges[i] = (Time)scale_by((uint64_t)schedule->length, i, COLUMNS);
    ColumnSummary columns[COLUMNS];
    slices_columns(list, edges, COLUMNS, columns);

    Text text = {0};
    for (size_t i = 0; i < MIN(list->count, SLICES_EXPLAINED); i++) {
        explain_arrival(schedule, slices_at(list, i), &text);
        explain_end(schedule, NULL, slices_at(list, i), &text);
    }
    ARRAY_FREE(&text);
}

static void check_lane(const Lane *lane, Time length) {
    Time free_from = 0;
    ARRAY_EACH (slice, &lane->slices) {
        REQUIRE(free_from <= slice->time.start && slice->time.start <= slice->time.end);
        free_from = slice->time.end;
    }
    REQUIRE(free_from <= length);
}

static bool take_interval(void *context, const Interval *interval) {
    (void)context;
    return interval->number < COLUMNS;
}

void exercise_schedule(Schedule *schedule) {
    Error error;
    Task task = {.workers = 1};
    Timeline *timeline = timeline_new(schedule, &task, &error);
    if (!timeline)
        return;
    REQUIRE(schedule->instrs <= schedule->trace->total.instrs);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        check_lane(&schedule->lanes[lane], schedule->length);
        exercise_row(&timeline->lanes[lane]);
    }
    exercise_row(&timeline->threads[0]);

    const Scope whole = {timeline_whole(timeline)}, middle = {{schedule->length / 3, schedule->length / 2}};
    summary_free(summary_new(timeline, &whole, true, &task, &error));
    summary_free(summary_new(timeline, &middle, false, &task, &error));
    const IntervalRequest request = {INTERVALS_BY_TIME, 100, .by_timestamps = !schedule->clock.ticks, whole};
    intervals_stream(timeline, &request, take_interval, NULL, &task, &error);
    timeline_free(timeline);
}

void exercise_trace(const Trace *trace) {
    Error error;
    Task task = {.workers = 1};
    ScheduleSpec spec = spec_of(&RECORDED_SOURCE);
    exercise_schedule(schedule_build(trace, &spec, &task, &error));

    /* An index may claim any number of instructions, and each quantum is a slice. */
    spec = spec_of(&SYNTHETIC_SOURCE);
    spec.knobs.value[KNOB_CORES].count = 2;
    const uint64_t quantum = trace->total.instrs / 16 + 1;
    spec.knobs.value[KNOB_QUANTUM].count = MIN(quantum, (uint64_t)KNOBS[KNOB_QUANTUM].bounds.most);
    exercise_schedule(schedule_build(trace, &spec, &task, &error));
}

static bool take_line(void *context, const ListingLine *line) {
    (void)line;
    return ++*(size_t *)context < LINES_LISTED;
}

static void check_reading(const Trace *trace, ThreadId id, uint64_t from) {
    Error error;
    Task task = {.workers = 1};
    Reader *reader = reader_new(trace, id, &task);
    bool read = reader_seek(reader, from, &error);
    REQUIRE(trace->damaged || (read && reader_counts(reader).instrs == from));
    for (Batch batch = {.count = 1}; read && batch.count;)
        read = reader_next(reader, &batch, &error);
    const Counts missing = counts_subtract(trace->threads.at[id].history.facts.total, reader_counts(reader));
    REQUIRE(trace->damaged || (read && !missing.instrs && !missing.loads && !missing.stores));
    reader_free(reader);
}

static void check_code(const Trace *trace) {
    Error error;
    Task task = {.workers = 1};
    Code *code = code_load(trace, &(CodeSource){0}, &task, &error);
    for (ThreadId id = 0; code && id < MIN(trace->threads.count, THREADS_READ); id++) {
        const uint64_t total = thread_instrs(&trace->threads.at[id]);
        Profile *profile = profile_exact(code, &(InstrRange){id, total / 3, total}, 1, &task, &error);
        REQUIRE(thread_code_is_sound(code_of_thread(code, id), &trace->threads.at[id],
                                     program_module_count(program_of(code->programs, id))));
        REQUIRE(!profile || profile->instrs == total - total / 3);
        profile_free(profile);
    }
    code_free(code);
}

void exercise_files(size_t count) {
    TracePath paths[FUZZ_FILES];
    for (size_t i = 0; i < count; i++)
        paths[i] = (TracePath){fuzz_path(i), 0};
    exercise_paths(paths, count);
}

void exercise_paths(const TracePath *paths, size_t count) {
    Error error;
    Task task = {.workers = 1};
    Trace *trace = trace_load(&(TraceSource){paths, count, NULL}, &task, &error);
    if (!trace)
        return;
    ARRAY_EACH (file, &trace->files)
        REQUIRE(file_index_is_sound(&file->index)); /* or the cache would never serve it */
    exercise_trace(trace);
    for (ThreadId id = 0; id < MIN(trace->threads.count, THREADS_READ); id++)
        check_reading(trace, id, id % 2 ? 0 : thread_instrs(&trace->threads.at[id]) / 2);
    check_code(trace);
    size_t lines = 0;
    list_records(trace, 0, 0, UINT64_MAX, take_line, &lines, &task, &error);
    trace_free(trace);
}
