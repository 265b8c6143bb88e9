#include "base/limits.h"
#include "model/cases.h"

#include <math.h>

static Sums plain_sums(const SliceList *list, Range range) {
    const Schedule *schedule = list->schedule;
    Sums sums = {0};
    for (size_t i = 0; i < list->count; i++) {
        const Slice *slice = slices_at(list, i);
        *(slice->stall ? &sums.stall : &sums.run) += range_overlap(slice->time, range);
        sums.instrs +=
            position_at_edge(schedule, slice, range.end) - position_at_edge(schedule, slice, range.start);
        sums.switches += slice->switches && ends_in(schedule, slice, range);
        sums.departures += slice->departs && ends_in(schedule, slice, range);
        sums.arrivals += slice->migrated && starts_in(schedule, slice, range);
        if (list->thread_slices)
            sums.queued += range_overlap(
                (Range){slice_ready(schedule, slice, i ? slices_at(list, i - 1) : NULL), slice->time.start},
                range);
    }
    return sums;
}

static void assert_same_but_for_instrs(Sums ours, Sums plain) {
    assert_int_equal(ours.run, plain.run);
    assert_int_equal(ours.stall, plain.stall);
    assert_int_equal(ours.queued, plain.queued);
    assert_int_equal(ours.switches, plain.switches);
    assert_int_equal(ours.arrivals, plain.arrivals);
    assert_int_equal(ours.departures, plain.departures);
}

static const SliceList *random_row(const Case *test) {
    return random_percent(test->random, 50)
               ? &test->timeline->lanes[random_below(test->random, test->schedule->lane_count)]
               : &test->timeline->threads[random_below(test->random, test->schedule->trace->threads.count)];
}

static void check_sums(const Case *test) {
    for (int i = 0; i < 100; i++) {
        const SliceList *list = random_row(test);
        const Range range = random_range(test);
        assert_same_but_for_instrs(slices_sums(list, range), plain_sums(list, range));
        assert_int_equal(slices_sums(list, range).instrs, plain_sums(list, range).instrs);
    }
}

static void row_sums_match_a_plain_loop(void **state) {
    (void)state;
    for_each_case(check_sums);
}

static void assert_column(const SliceList *list, Range range, const ColumnSummary *column) {
    Time by_key[16] = {0}, most = 0, busy = 0;
    size_t slices = 0;
    for (size_t i = 0; i < list->count; i++) {
        const Slice *slice = slices_at(list, i);
        by_key[slices_key(list, slice)] += range_overlap(slice->time, range);
        most = MAX(most, by_key[slices_key(list, slice)]);
        busy += range_overlap(slice->time, range);
        slices += range_overlap(slice->time, range) > 0 || starts_in(list->schedule, slice, range);
    }
    assert_same_but_for_instrs(column->sums, plain_sums(list, range));
    assert_int_equal(column->slices, slices);
    if (slices <= COLUMN_EXACT_SLICES || 2 * most > busy)
        assert_int_equal(by_key[column->main], most);
    if (slices <= COLUMN_EXACT_SLICES || 4 * most >= 3 * busy)
        assert_int_equal(column->mixed, 4 * most < 3 * busy);
}

static void check_columns(const Case *test) {
    enum { MOST_COLUMNS = 40 };
    for (int i = 0; i < 40; i++) {
        const SliceList *list = random_row(test);
        const Range range = random_range(test);
        const size_t count = random_magnitude(test->random, MIN(MOST_COLUMNS, (uint64_t)range_length(range)));
        Time edges[MOST_COLUMNS + 1];
        ColumnSummary columns[MOST_COLUMNS];
        for (size_t edge = 0; edge <= count; edge++)
            edges[edge] = range.start + range_length(range) * (Time)edge / (Time)count;
        slices_columns(list, edges, count, columns);
        for (size_t column = 0; column < count; column++)
            assert_column(list, (Range){edges[column], edges[column + 1]}, &columns[column]);
    }
}

static void columns_match_a_plain_loop(void **state) {
    (void)state;
    for_each_case(check_columns);
}

static void check_use(const Case *test) {
    const Range range = random_range(test);
    bool cpus[LIMIT_CPUS] = {0};
    LaneUse plain = {0};
    for (const Lane *lane = test->schedule->lanes; lane < test->schedule->lanes + test->schedule->lane_count;
         lane++) {
        cpus[lane->cpu] = random_percent(test->random, 70);
        if (!cpus[lane->cpu])
            continue;
        plain.span += range_overlap(range, (Range){0, lane->end});
        ARRAY_EACH (wait, &lane->waits)
            plain.wait += range_overlap(wait->range, range);
        ARRAY_EACH (slice, &lane->slices)
            plain.idle -= range_overlap(slice->time, range);
    }
    const LaneUse use = scope_use(test->timeline, &(Scope){range, cpus, NULL});
    assert_int_equal(use.span, plain.span);
    assert_int_equal(use.wait, plain.wait);
    assert_int_equal(use.idle, plain.span - plain.wait + plain.idle);
}

static void lane_time_splits_into_busy_wait_and_idle(void **state) {
    (void)state;
    for_each_case(check_use);
}

static void check_chosen_use(const Case *test) {
    for (int round = 0; round < 40; round++) {
        const Choice choice = random_choice(test);
        const Scope scope = {random_range(test), round % 2 ? choice.cpus : NULL, choice.threads};
        Sums plain = {0};
        EACH_SLICE (slice, test->schedule)
            if (scope_has_slice(&scope, test->schedule, slice))
                plain =
                    sums_add(plain, plain_sums(&(SliceList){test->schedule, slice, .count = 1}, scope.range));
        const LaneUse use = scope_use(test->timeline, &scope);
        plain.queued = use.sums.queued;
        assert_same_but_for_instrs(use.sums, plain);
        assert_int_equal(use.sums.instrs, plain.instrs);
        assert_int_equal(use.idle, scope_use(test->timeline, &(Scope){scope.range, scope.cpus, NULL}).idle);
    }
}

static void choosing_threads_narrows_the_sums_but_not_the_idle_time(void **state) {
    (void)state;
    for_each_case(check_chosen_use);
}

static Time run_time(const Case *test, Range range) {
    Time run = 0;
    EACH_SLICE (slice, test->schedule)
        run += slice->stall ? 0 : range_overlap(slice->time, range);
    return run;
}

static void check_activity(const Case *test) {
    const Range whole = timeline_whole(test->timeline);
    assert_true(fabs(timeline_activity(test->timeline, whole) * (double)whole.end -
                     (double)run_time(test, whole)) < 1);
    ARRAY_EACH (gap, &test->timeline->gaps) {
        assert_int_equal(run_time(test, gap->range), 0);
        assert_true(gap->range.start == 0 || run_time(test, (Range){gap->range.start - 1, gap->range.start}));
        assert_true(gap->range.end == whole.end ||
                    run_time(test, (Range){gap->range.end, gap->range.end + 1}));
    }
    const Time width = whole.end / 64 + 2;
    for (Time start = 0; start + width <= whole.end; start += width) {
        const Range stretch = {start, start + width};
        if (run_time(test, stretch) == 0)
            assert_int_equal(ranges_covered(&test->timeline->gaps, stretch), width);
    }
}

static void gaps_are_the_long_stretches_where_nothing_runs(void **state) {
    (void)state;
    for_each_case(check_activity);
}

static void check_positions(const Case *test) {
    EACH_SLICE (slice, test->schedule) {
        uint64_t reached = slice->first_instr;
        for (Time step = 0; step <= 16; step++) {
            const Time time = slice->time.start + range_length(slice->time) * step / 16;
            const uint64_t position = slice_position_at(test->schedule, slice, time);
            assert_in_range(position, reached, slice_end_instr(slice));
            reached = position;
            if (test->schedule->clock.ticks)
                assert_int_equal(slice_time_of(test->schedule, slice, position), time);
        }
    }
}

static void positions_never_go_back_as_time_goes_on(void **state) {
    (void)state;
    for_each_case(check_positions);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(row_sums_match_a_plain_loop),
        cmocka_unit_test(columns_match_a_plain_loop),
        cmocka_unit_test(lane_time_splits_into_busy_wait_and_idle),
        cmocka_unit_test(choosing_threads_narrows_the_sums_but_not_the_idle_time),
        cmocka_unit_test(gaps_are_the_long_stretches_where_nothing_runs),
        cmocka_unit_test(positions_never_go_back_as_time_goes_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
