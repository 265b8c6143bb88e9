#include "model/cases.h"
#include "model/compare/sweep.h"
#include "model/stats/figures.h"
#include "model/stats/summary.h"

#include <math.h>

enum { MOST = CASE_MOST_ROWS };

static Summary *analyse(const Timeline *timeline, Scope scope) {
    Summary *summary = summary_new(timeline, &scope, true, &(Task){0}, &(Error){0});
    assert_non_null(summary);
    return summary;
}

/* Counts */

typedef struct {
    Usage cores[MOST];
    ThreadUsage threads[MOST];
    uint64_t migrations[MOST][MOST], calls;
    bool ran_on[MOST][MOST];
    Time futex_blocked;
} Plain;

static void count_events_plainly(const Thread *thread, uint64_t from, uint64_t to, bool from_start,
                                 Usage *core, Plain *plain) {
    uint64_t entered = 0;
    ARRAY_EACH (event, &thread->history.events) {
        if (event->kind == EVENT_KERNEL_ENTER)
            entered = event->instrs;
        if (event->kind == EVENT_KERNEL_LEAVE)
            core->kernel_instrs +=
                range_overlap((Range){(Time)entered, (Time)event->instrs}, (Range){(Time)from, (Time)to});
        if ((event->instrs <= from && !from_start) || event->instrs > to)
            continue;
        plain->calls += event->kind == EVENT_CALL;
        core->syscalls += (event->flags & CALL_COUNTED) != 0;
        core->maybe_blocking += (event->flags & CALL_MAY_BLOCK) != 0;
        core->direct_requests += event->kind == EVENT_HAND_OFF;
    }
}

static void count_slice_plainly(const Schedule *schedule, const Slice *slice, Range range, Plain *plain) {
    const Slice *previous = slice_neighbour(schedule, slice, -1), *next = slice_neighbour(schedule, slice, 1);
    Usage *core = &plain->cores[slice->lane];
    ThreadUsage *thread = &plain->threads[slice->thread];
    const Time queued =
        range_overlap((Range){slice_ready(schedule, slice, previous), slice->time.start}, range);
    const Time blocked =
        next ? range_overlap((Range){slice->time.end, slice_ready(schedule, next, slice)}, range) : 0;
    const Event *call = slice_call(schedule, slice);
    thread->queued += queued;
    core->queued += (double)queued;
    thread->blocked += blocked;
    plain->futex_blocked +=
        call && call->flags & CALL_FUTEX_WAIT && slice->reason != END_UNSEEN ? blocked : 0;

    const bool starts = starts_in(schedule, slice, range), ends = ends_in(schedule, slice, range);
    if (!starts && range_overlap(slice->time, range) == 0)
        return;
    const uint64_t from = position_at_edge(schedule, slice, range.start),
                   to = position_at_edge(schedule, slice, range.end);
    *(slice->stall ? &core->stall : &core->run) += (double)range_overlap(slice->time, range);
    *(slice->stall ? &thread->stall : &thread->run) += range_overlap(slice->time, range);
    core->instrs += to - from;
    thread->instrs += to - from;
    core->switches += ends && slice->switches;
    thread->switches += ends && slice->switches;
    core->voluntary_switches += ends && slice->voluntary;
    core->direct_switches += ends && slice->direct;
    core->migrations += starts && slice->migrated;
    if (starts && slice->migrated)
        plain->migrations[previous->lane][slice->lane]++;
    core->threads += !plain->ran_on[slice->thread][slice->lane];
    thread->cores_used += !plain->ran_on[slice->thread][slice->lane];
    plain->ran_on[slice->thread][slice->lane] = true;
    count_events_plainly(slice_thread(schedule, slice), from, to, !previous && starts, core, plain);
}

static void assert_same_core(const Usage *ours, const Usage *plain) {
    static const FigureId COUNTED[] = {FIGURE_INSTRS,         FIGURE_KERNEL_INSTRS,  FIGURE_THREADS,
                                       FIGURE_QUEUE_WAIT,     FIGURE_SWITCHES,       FIGURE_VOLUNTARY,
                                       FIGURE_DIRECT,         FIGURE_MIGRATIONS,     FIGURE_SYSCALLS,
                                       FIGURE_MAYBE_BLOCKING, FIGURE_DIRECT_REQUESTS};
    assert_true(ours->run == plain->run && ours->stall == plain->stall);
    for (size_t i = 0; i < COUNT_OF(COUNTED); i++)
        if (figure_value(COUNTED[i], ours) != figure_value(COUNTED[i], plain))
            fail_msg("%s is %g, not %g", FIGURES[COUNTED[i]].name, figure_value(COUNTED[i], ours),
                     figure_value(COUNTED[i], plain));
}

static void assert_same_tables(const Stats *stats, const Plain *plain) {
    uint64_t calls = 0, switches = 0;
    Time futex_blocked = 0;
    ARRAY_EACH (call, &stats->calls)
        calls += call->switched.count + call->stayed.count;
    for (size_t i = 0; i < SWITCH_BUCKETS; i++)
        switches += stats->instrs_per_switch[i];
    ARRAY_EACH (futex, &stats->futexes) {
        assert_true(futex == stats->futexes.at || futex[-1].blocked >= futex->blocked);
        futex_blocked += futex->blocked;
    }
    assert_int_equal(calls, plain->calls);
    assert_int_equal(switches, stats->total.switches);
    assert_int_equal(futex_blocked, plain->futex_blocked);
    for (uint32_t pair = 0; pair < MOST * MOST; pair++)
        assert_int_equal(map_get(&stats->migrations, migration_key(pair / MOST, pair % MOST)),
                         plain->migrations[pair / MOST][pair % MOST]);
}

static uint64_t instrs_within(const Schedule *schedule, const Scope *scope, Time length) {
    uint64_t instrs = 0;
    EACH_SLICE (slice, schedule)
        if (scope_has_slice(scope, schedule, slice))
            instrs += position_at_edge(schedule, slice, scope->range.start + length) -
                      position_at_edge(schedule, slice, scope->range.start);
    return instrs;
}

static void check_scope(const Case *test, const Scope *scope) {
    const Schedule *schedule = test->schedule;
    Plain plain = {0};
    EACH_SLICE (slice, schedule)
        if (scope_has_slice(scope, schedule, slice))
            count_slice_plainly(schedule, slice, scope->range, &plain);
    Stats *stats = stats_new(test->timeline, scope, &(Task){0}, &(Error){0});
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++)
        assert_same_core(&stats->cores[lane], &plain.cores[lane]);
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        const ThreadUsage *ours = &stats->threads[id], *wanted = &plain.threads[id];
        assert_true(ours->run == wanted->run && ours->stall == wanted->stall &&
                    ours->instrs == wanted->instrs);
        assert_true(ours->switches == wanted->switches && ours->cores_used == wanted->cores_used);
        assert_int_equal(ours->queued, wanted->queued);
        assert_int_equal(ours->blocked, wanted->blocked);
    }
    assert_same_tables(stats, &plain);
    const Time to_90 = (Time)stats->total.time_to_90_percent;
    assert_true(10 * instrs_within(schedule, scope, to_90) >= 9 * stats->total.instrs);
    assert_true(to_90 == 0 || 10 * instrs_within(schedule, scope, to_90 - 1) < 9 * stats->total.instrs);
    stats_free(stats);
}

static void check_stats(const Case *test) {
    for (int round = 0; round < 12; round++) {
        const Choice choice = random_choice(test);
        check_scope(test, &(Scope){random_range(test), round % 2 ? choice.cpus : NULL,
                                   round % 3 ? NULL : choice.threads});
    }
}

static void statistics_match_a_plain_loop(void **state) {
    (void)state;
    for_each_case(check_stats);
}

/* Occupancy */

typedef struct {
    uint32_t running, stalled, runnable, blocked, idle_lanes;
} Census;

static Census census_at(const Timeline *timeline, Time time) {
    const Schedule *schedule = timeline->schedule;
    const Range moment = {time, time + 1};
    Census census = {0};
    for (const SliceList *list = timeline->threads; list < timeline->threads + schedule->trace->threads.count;
         list++) {
        size_t i = 0;
        while (i < list->count && slices_at(list, i)->time.end <= time)
            i++;
        if (i == list->count)
            continue;
        const Slice *slice = slices_at(list, i);
        if (slice->time.start <= time)
            ++*(slice->stall ? &census.stalled : &census.running);
        else if (slice_ready(schedule, slice, i ? slices_at(list, i - 1) : NULL) <= time)
            census.runnable++;
        else
            census.blocked += i > 0 || schedule->source == &SYNTHETIC_SOURCE;
    }
    for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++)
        census.idle_lanes += time < lane->end && !ranges_covered(&lane->waits, moment);
    EACH_SLICE (slice, schedule)
        census.idle_lanes -= range_overlap(slice->time, moment) > 0;
    return census;
}

/* Censuses are taken in every tick, so the recorded schedules and their nanoseconds get only the sums. */
static void check_occupancy(const Case *test) {
    const Range range = random_range(test);
    Summary *summary = analyse(test->timeline, (Scope){.range = range});
    const Occupancy *ours = &summary->occupancy;
    assert_true(ours->idle_waiting_elsewhere + ours->idle_blocked + ours->idle_too_few ==
                summary->stats->total.idle);

    Time by_runnable[MOST] = {0}, waiting = 0, blocked = 0, gap = 0, longest_gap = 0;
    for (Time time = range.start; test->schedule->clock.ticks && time < range.end; time++) {
        const Census census = census_at(test->timeline, time);
        by_runnable[census.running + census.runnable]++;
        waiting += MIN(census.runnable, census.idle_lanes);
        blocked += MIN(census.blocked, census.idle_lanes - MIN(census.runnable, census.idle_lanes));
        gap = census.running ? 0 : gap + 1;
        longest_gap = MAX(longest_gap, gap);
    }
    if (test->schedule->clock.ticks) {
        assert_true(ours->idle_waiting_elsewhere == (double)waiting && ours->idle_blocked == (double)blocked);
        assert_memory_equal(ours->time_by_runnable.at, by_runnable,
                            ours->time_by_runnable.count * sizeof(Time));
        assert_int_equal(summary->stats->shortlist.best[FINDING_IDLE_GAP][0].size, longest_gap);
    }
    summary_free(summary);
}

static void occupancy_matches_a_census_in_every_tick(void **state) {
    (void)state;
    for_each_case(check_occupancy);
}

/* Findings */

static void check_findings(const Case *test) {
    const Schedule *schedule = test->schedule;
    const Range range = random_range(test);
    Time longest[FINDING_KIND_COUNT] = {0}, migrations[MOST] = {0};
    EACH_SLICE (slice, schedule) {
        const Slice *previous = slice_neighbour(schedule, slice, -1);
        const Time ready = slice_ready(schedule, slice, previous);
        const Time away_since = previous && previous->reason != END_UNSEEN ? previous->time.end : ready;
        migrations[slice->thread] += slice->migrated && starts_in(schedule, slice, range);
        const Time sizes[FINDING_KIND_COUNT] = {
            [FINDING_STALL] = slice->stall ? range_overlap(slice->time, range) : 0,
            [FINDING_QUEUE_WAIT] = range_overlap((Range){ready, slice->time.start}, range),
            [FINDING_BLOCK] = range_overlap((Range){away_since, ready}, range),
            [FINDING_MIGRATOR] = migrations[slice->thread]};
        for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
            longest[kind] = MAX(longest[kind], sizes[kind]);
    }
    Summary *summary = analyse(test->timeline, (Scope){.range = range});
    for (size_t kind = FINDING_BLOCK; kind <= FINDING_MIGRATOR; kind++)
        assert_int_equal(summary->stats->shortlist.best[kind][0].size, longest[kind]);
    for (const Finding *finding = summary->findings.at;
         finding < summary->findings.at + summary->findings.count; finding++) {
        assert_true(finding->time.start >= range.start && finding->time.end <= range.end);
        if (finding->kind == FINDING_SERIAL) {
            const Time own = slices_sums(&test->timeline->threads[finding->thread], finding->time).run;
            assert_true(10 * (scope_use(test->timeline, &(Scope){.range = finding->time}).sums.run - own) <=
                        own);
        }
        Text text = {0};
        finding_describe(finding, test->timeline, NULL, &text);
        assert_true(text.count > 0);
        ARRAY_FREE(&text);
    }
    summary_free(summary);
}

static void findings_are_the_largest_of_their_kind(void **state) {
    (void)state;
    for_each_case(check_findings);
}

static void assert_top_finding(const Trace *trace, const char *spec, FindingKind kind, const char *words) {
    Timeline *timeline = build_timeline(trace, spec);
    Summary *summary = analyse(timeline, (Scope){.range = timeline_whole(timeline)});
    Text text = {0};
    finding_describe(&summary->findings.at[0], timeline, NULL, &text);
    assert_int_equal(summary->findings.at[0].kind, kind);
    assert_contains(text.at, words);
    ARRAY_FREE(&text);
    summary_free(summary);
    timeline_free(timeline);
}

static void demo_shows_its_serial_phase_and_its_sleepy_thread(void **state) {
    (void)state;
    Trace *trace = load_trace(DEMO_PATH);
    assert_top_finding(trace, "recorded", FINDING_SERIAL, "A 140 runs alone");
    assert_top_finding(trace, "cores=8", FINDING_LAST_THREAD, "B 141 ends");
    trace_free(trace);
}

/* Several schedules */

static void sweep_gives_what_each_schedule_gives_alone(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 9, .cpus = 2});
    Sweep sweep = {trace};
    const Knobs knobs = knobs_standard();
    assert_true(sweep_add_axis(&sweep, "quantum=40,1M", &(Error){0}));
    sweep_add_cores(&sweep, (const uint32_t[]){1, 3, 12}, 3);
    assert_true(sweep_plan(&sweep, &knobs, &(Error){0}) &&
                sweep_run(&sweep, &(Task){.workers = 3}, &(Error){0}));
    assert_int_equal(sweep.points.count, 6);
    ARRAY_EACH (point, &sweep.points) {
        Timeline *timeline = build_timeline(trace, format_word("cores=%u,quantum=%s", point_cores(point),
                                                               point - sweep.points.at < 3 ? "40" : "1M")
                                                       .text);
        Summary *summary = analyse(timeline, (Scope){.range = timeline_whole(timeline)});
        assert_same_core(&point->total, &summary->stats->total);
        assert_true(point->total.length == (double)timeline->schedule->length);
        const SliceList *last = &timeline->threads[point->last_thread];
        assert_int_equal(slices_at(last, last->count - 1)->time.end, timeline->schedule->length);
        summary_free(summary);
        timeline_free(timeline);
    }
    sweep_free(&sweep);
    trace_free(trace);
}

static void threads_differ_only_between_different_schedules(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 12, .cpus = 3});
    Timeline *recorded = build_timeline(trace, "recorded"), *synthetic = build_timeline(trace, "cores=1");
    Summary *a = analyse(recorded, (Scope){.range = timeline_whole(recorded)});
    Summary *b = analyse(synthetic, (Scope){.range = timeline_whole(synthetic)});
    assert_int_equal(threads_that_differ(a, a).count, 0);
    assert_int_equal(threads_that_differ(a, b).count, DIFFERING_THREADS_MAX);
    assert_int_equal(threads_that_differ(a, b).at[0], threads_that_differ(b, a).at[0]);
    summary_free(a);
    summary_free(b);
    timeline_free(recorded);
    timeline_free(synthetic);
    trace_free(trace);
}

static void figures_mark_estimates_and_missing_ratios(void **state) {
    (void)state;
    const Clock clock = {true, 1000};
    assert_string_equal(figure_text(FIGURE_INSTRS, 1234, clock, true).text, "≈1,234");
    assert_string_equal(figure_text(FIGURE_SWITCHES, 1234, clock, true).text, "1,234");
    assert_string_equal(figure_text(FIGURE_IDLE_PERCENT, 12.34, clock, false).text, "12.3%");
    assert_true(isnan(figure_value(FIGURE_INSTRS_PER_SWITCH, &(Usage){.instrs = 5})));
    assert_string_equal(figure_text(FIGURE_IMBALANCE, NAN, clock, false).text, "–");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statistics_match_a_plain_loop),
        cmocka_unit_test(occupancy_matches_a_census_in_every_tick),
        cmocka_unit_test(findings_are_the_largest_of_their_kind),
        cmocka_unit_test(demo_shows_its_serial_phase_and_its_sleepy_thread),
        cmocka_unit_test(sweep_gives_what_each_schedule_gives_alone),
        cmocka_unit_test(threads_differ_only_between_different_schedules),
        cmocka_unit_test(figures_mark_estimates_and_missing_ratios),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
