#include "model/cases.h"
#include "model/stats/intervals.h"
#include "model/stats/stats.h"

typedef ARRAY(Interval) Intervals;

static bool collect(void *context, const Interval *interval) {
    ARRAY_PUSH((Intervals *)context, *interval);
    return true;
}

static Intervals stream(const Timeline *timeline, IntervalRequest request) {
    Intervals rows = {0};
    Error error;
    if (!intervals_stream(timeline, &request, collect, &rows, &(Task){0}, &error))
        fail_msg("%s", error.message);
    return rows;
}

/* One instruction of the records, with what follows it. */
typedef struct {
    ThreadId thread;
    uint64_t position, loads, stores, syscalls;
    uint64_t timestamp_us; /* the latest before it */
    Time order;
} Instr;

typedef ARRAY(Instr) Instrs;

static void read_instrs(const FakeFile *file, ThreadId id, Instrs *instrs) {
    uint64_t position = 0, timestamp_us = 0, early_calls = 0;
    ARRAY_EACH (record, &file->records) {
        if (record_is_marker(record, MARKER_TIMESTAMP))
            timestamp_us = MAX(timestamp_us, record_value(record));
        if (record_is_instruction(record)) {
            ARRAY_PUSH(instrs, (Instr){id, position, 0, 0, position ? 0 : early_calls, timestamp_us});
            position++;
        } else if (position) {
            ARRAY_LAST(instrs)->loads += record->type == RECORD_LOAD;
            ARRAY_LAST(instrs)->stores += record->type == RECORD_STORE;
            ARRAY_LAST(instrs)->syscalls += record_is_marker(record, MARKER_SYSCALL);
        } else {
            early_calls += record_is_marker(record, MARKER_SYSCALL);
        }
    }
}

static Time tick_of(const Schedule *schedule, ThreadId id, uint64_t position) {
    const Slice *slice = schedule_slice_at_position(schedule, id, position);
    return slice->time.start + (Time)(position - slice->first_instr);
}

/* When the span that holds the instruction starts; in ticks, a switch starts one too. */
static Time span_start(const Schedule *schedule, const Instr *instr) {
    if (!schedule->clock.ticks)
        return (Time)instr->timestamp_us;
    const Thread *thread = &schedule->trace->threads.at[instr->thread];
    const uint64_t first = span_position(thread, span_at_position(thread, instr->position));
    return tick_of(
        schedule, instr->thread,
        MAX(first, schedule_slice_at_position(schedule, instr->thread, instr->position)->first_instr));
}

static int in_merged_order(const void *left, const void *right) {
    const Instr *a = left, *b = right;
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->position, b->position);
}

static Instrs all_instrs(const Case *test, const IntervalRequest *request) {
    Instrs instrs = {0};
    for (ThreadId id = 0; id < test->fake->files.count; id++)
        if (scope_has_thread(&request->scope, id))
            read_instrs(test->fake->files.at[id], id, &instrs);
    ARRAY_EACH (instr, &instrs)
        instr->order = request->per_thread ? 0 : span_start(test->schedule, instr);
    ARRAY_SORT(&instrs, in_merged_order);
    return instrs;
}

static uint64_t number_of(const Case *test, const IntervalRequest *request, const Instr *instr,
                          size_t place) {
    if (request->kind == INTERVALS_BY_INSTRS)
        return (request->per_thread ? instr->position : place) / request->size + 1;
    if (test->schedule->clock.ticks && !request->by_timestamps)
        return (uint64_t)tick_of(test->schedule, instr->thread, instr->position) / request->size + 1;
    return instr->timestamp_us / request->size - test->schedule->trace->first_timestamp_us / request->size +
           1;
}

/* Takes each instruction out of its row, which must leave nothing. */
static void assert_rows_hold(const Case *test, const IntervalRequest *request, Intervals *rows) {
    Map places = {0};
    ARRAY_EACH (row, rows)
        *map_at(&places, row->number << 32 | row->thread) = (uint64_t)(row - rows->at) + 1;
    assert_int_equal(places.count, rows->count);
    Instrs instrs = all_instrs(test, request);
    ARRAY_EACH (instr, &instrs) {
        const uint64_t number = number_of(test, request, instr, (size_t)(instr - instrs.at));
        const uint64_t place =
            map_get(&places, number << 32 | (request->per_thread ? instr->thread : NO_THREAD));
        assert_true(place > 0);
        Interval *row = &rows->at[place - 1];
        row->counts = counts_subtract(row->counts, (Counts){1, instr->loads, instr->stores});
        row->syscalls -= instr->syscalls;
    }
    /* By timestamps, a call belongs to the timestamp before it and not to the instruction. */
    const bool calls_follow_instrs =
        request->kind == INTERVALS_BY_INSTRS || (test->schedule->clock.ticks && !request->by_timestamps);
    ARRAY_EACH (row, rows) {
        assert_int_equal(row->counts.instrs, 0);
        assert_true(row->estimated || (row->counts.loads == 0 && row->counts.stores == 0));
        assert_true(!calls_follow_instrs || row->syscalls == 0);
        assert_true(!row->estimated || (request->kind == INTERVALS_BY_TIME && calls_follow_instrs));
    }
    ARRAY_FREE(&instrs);
    map_free(&places);
}

static IntervalRequest random_request(const Case *test, IntervalKind kind, bool per_thread) {
    const bool by_timestamps =
        kind == INTERVALS_BY_TIME && (!test->schedule->clock.ticks || random_percent(test->random, 30));
    const uint64_t size =
        by_timestamps ? 50 + random_magnitude(test->random, 20000) : random_magnitude(test->random, 500);
    const Time end = by_timestamps && test->schedule->clock.ticks ? INT64_MAX : test->schedule->length;
    return (IntervalRequest){kind, size, per_thread, by_timestamps, {.range = {0, end}}};
}

static void check_whole(const Case *test) {
    for (int round = 0; round < 8 && test->schedule->source != &CORE_SHARDED_SOURCE; round++) {
        IntervalRequest request = random_request(test, round % 2, round / 2 % 2);
        const Choice choice = random_choice(test);
        request.scope.threads = round < 4 ? NULL : choice.threads;
        Intervals rows = stream(test->timeline, request);
        assert_rows_hold(test, &request, &rows);
        ARRAY_FREE(&rows);
    }
}

static void every_kind_matches_the_records(void **state) {
    (void)state;
    for_each_case(check_whole);
}

static void check_range(const Case *test) {
    for (int round = 0; round < 8; round++) {
        IntervalRequest request = random_request(test, round % 2, round / 2 % 2);
        request.by_timestamps = false;
        request.scope.range = timeline_whole(test->timeline);
        Intervals all = stream(test->timeline, request);
        request.scope.range = random_range(test);
        Intervals some = stream(test->timeline, request);
        size_t matched = 0;
        ARRAY_EACH (row, &all) {
            const Interval *next = matched < some.count ? &some.at[matched] : NULL;
            if (next && next->thread == row->thread && next->number == row->number) {
                assert_memory_equal(&next->counts, &row->counts, sizeof(Counts));
                assert_int_equal(next->syscalls, row->syscalls);
                matched++;
            } else if (!request.per_thread || request.kind == INTERVALS_BY_INSTRS) {
                assert_int_equal(range_overlap(row->time, request.scope.range), 0);
            }
        }
        assert_int_equal(matched, some.count);
        ARRAY_FREE(&all);
        ARRAY_FREE(&some);
    }
}

static void a_range_gives_the_whole_intervals_that_overlap_it(void **state) {
    (void)state;
    for_each_case(check_range);
}

static void check_use(const Case *test) {
    IntervalRequest request = random_request(test, INTERVALS_BY_TIME, false);
    request.by_timestamps = false;
    request.scope.range = timeline_whole(test->timeline);
    Intervals rows = stream(test->timeline, request);
    LaneUse sum = {0};
    uint64_t instrs = 0, syscalls = 0, wanted_syscalls = 0;
    ARRAY_EACH (row, &rows) {
        assert_true(row->has_use);
        sum = lane_use_add(sum, row->use);
        instrs += row->counts.instrs;
        syscalls += row->syscalls;
    }
    ARRAY_EACH (thread, &test->schedule->trace->threads)
        wanted_syscalls +=
            thread_instrs(thread) || !test->schedule->clock.ticks ? thread->history.facts.syscalls : 0;
    const LaneUse whole = scope_use(test->timeline, &request.scope);
    assert_true(sum.idle == whole.idle && sum.wait == whole.wait && sum.span == whole.span);
    assert_true(sum.sums.switches == whole.sums.switches && sum.sums.arrivals == whole.sums.arrivals);
    assert_int_equal(instrs, test->schedule->instrs);
    assert_int_equal(syscalls, wanted_syscalls);
    ARRAY_FREE(&rows);
}

static void time_intervals_add_up_to_the_whole(void **state) {
    (void)state;
    for_each_case(check_use);
}

static void check_chosen(const Case *test) {
    for (int round = 0; round < 8; round++) {
        const Choice choice = random_choice(test);
        IntervalRequest request = random_request(test, INTERVALS_BY_TIME, round % 2);
        request.by_timestamps = false;
        request.scope = (Scope){timeline_whole(test->timeline), round & 2 ? choice.cpus : NULL,
                                round & 4 ? choice.threads : NULL};
        Intervals rows = stream(test->timeline, request);
        Stats *stats = stats_new(test->timeline, &request.scope, &(Task){0}, &(Error){0});
        Usage left = stats->total;
        ARRAY_EACH (row, &rows) {
            left.instrs -= row->counts.instrs;
            left.syscalls -= row->syscalls;
            left.switches -= row->use.sums.switches;
            left.migrations -= row->use.sums.arrivals;
        }
        assert_int_equal(left.instrs, 0);
        assert_int_equal(left.syscalls, 0);
        assert_int_equal(left.switches, 0);
        assert_int_equal(left.migrations, 0);
        stats_free(stats);
        ARRAY_FREE(&rows);
    }
}

static void time_intervals_add_up_to_the_statistics_of_the_chosen_cpus_and_threads(void **state) {
    (void)state;
    for_each_case(check_chosen);
}

static void check_instrs(const Case *test) {
    for (int round = 0; round < 4; round++) {
        const Choice choice = random_choice(test);
        IntervalRequest request = random_request(test, INTERVALS_BY_INSTRS, round % 2);
        request.scope.cpus = round & 2 ? choice.cpus : NULL;
        Intervals rows = stream(test->timeline, request);
        uint64_t instrs = 0;
        ARRAY_EACH (row, &rows) {
            assert_int_equal(row->thread != NO_THREAD, request.per_thread);
            instrs += row->counts.instrs;
        }
        assert_int_equal(instrs, scope_use(test->timeline, &request.scope).sums.instrs);
        ARRAY_FREE(&rows);
    }
}

static void instruction_intervals_hold_all_that_ran_on_the_chosen_cpus(void **state) {
    (void)state;
    for_each_case(check_instrs);
}

static bool take_three(void *context, const Interval *interval) {
    (void)interval;
    return ++*(int *)context < 3;
}

static void the_sink_can_stop_the_stream(void **state) {
    (void)state;
    FakeTrace fake = {0};
    fake_random_threads(&fake, (FakeShape){.threads = 2, .cpus = 2});
    Trace *trace = fake_trace_load(&fake);
    fake_trace_free(&fake);
    Timeline *timeline = build_timeline(trace, "recorded");
    for (int round = 0; round < 4; round++) {
        const IntervalRequest request = {round % 2, 1, round / 2, .scope.range = timeline_whole(timeline)};
        int rows = 0;
        assert_true(intervals_stream(timeline, &request, take_three, &rows, &(Task){0}, &(Error){0}));
        assert_int_equal(rows, 3);
    }
    timeline_free(timeline);
    trace_free(trace);
}

static void a_missing_file_fails_by_name_and_gives_no_rows(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 1, .cpus = 1});
    Timeline *timeline = build_timeline(trace, "recorded");
    const IntervalRequest request = {INTERVALS_BY_INSTRS, 7, .scope.range = timeline_whole(timeline)};
    Error error;
    int rows = 0;
    assert_false(intervals_stream(timeline, &request, take_three, &rows, &(Task){0}, &error));
    assert_contains(error.message, trace->files.at[0].path);
    assert_int_equal(rows, 0);
    timeline_free(timeline);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_matches_the_records),
        cmocka_unit_test(a_range_gives_the_whole_intervals_that_overlap_it),
        cmocka_unit_test(time_intervals_add_up_to_the_whole),
        cmocka_unit_test(time_intervals_add_up_to_the_statistics_of_the_chosen_cpus_and_threads),
        cmocka_unit_test(instruction_intervals_hold_all_that_ran_on_the_chosen_cpus),
        cmocka_unit_test(the_sink_can_stop_the_stream),
        cmocka_unit_test(a_missing_file_fails_by_name_and_gives_no_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
