#include "model/cases.h"
#include "model/timeline/search.h"

static Query parsed(const Trace *trace, const char *text) {
    Query query;
    Error error;
    if (!query_parse(trace, NULL, text, &query, &error))
        fail_msg("%s", error.message);
    return query;
}

static void queries_name_threads_calls_and_signals(void **state) {
    (void)state;
    Trace *trace = fake_random_trace((FakeShape){.threads = 3, .cpus = 2});
    static const struct {
        const char *text, *name;
        QueryKind kind;
    } EXAMPLES[] = {{"102", "B 102", QUERY_THREAD},    {"c", "C 103", QUERY_THREAD},
                    {"futex", "futex", QUERY_SYSCALL}, {"getp", "getpid", QUERY_SYSCALL},
                    {"alrm", "SIGALRM", QUERY_SIGNAL}, {"signal", "signal", QUERY_SIGNAL}};
    for (size_t i = 0; i < COUNT_OF(EXAMPLES); i++) {
        assert_int_equal(parsed(trace, EXAMPLES[i].text).kind, EXAMPLES[i].kind);
        assert_string_equal(parsed(trace, EXAMPLES[i].text).name.text, EXAMPLES[i].name);
    }
    Error error;
    assert_false(query_parse(trace, NULL, "mmap", &(Query){0}, &error));
    assert_contains(error.message, "no thread, system call, futex or signal 'mmap'");
    trace_free(trace);
}

static void a_call_in_lower_case_comes_before_a_label_and_a_futex_is_found_by_address(void **state) {
    (void)state;
    FakeTrace fake = {0};
    for (uint64_t tid = 1; tid <= 1900; tid++) {
        FakeFile *file = fake_thread(&fake, tid);
        fake_sighting(file, 0, 0);
        fake_instrs(file, 1);
        fake_call(file, 12, false);
        fake_futex(file, 0x4040a0, true);
    }
    Trace *trace = fake_trace_build(&fake);
    assert_int_equal(parsed(trace, "brk").kind, QUERY_SYSCALL);
    assert_int_equal(parsed(trace, "BRK").kind, QUERY_THREAD);
    assert_string_equal(parsed(trace, "0x4040a0").name.text, "futex 0x4040a0");
    assert_false(query_parse(trace, NULL, "0x4040a4", &(Query){0}, &(Error){0}));
    trace_free(trace);
    fake_trace_free(&fake);
}

static Spot step(const Case *test, const Query *query, Spot from, int direction) {
    if (query)
        return search_next(test->timeline, query, from, direction);
    const Slice *slice = next_migration(test->timeline, &(Scope){0}, from, direction);
    return (Spot){slice, slice ? slice->time.start : 0, NULL};
}

/* Without a query, the hits are the migrations. */
static void assert_visits_all(const Case *test, const Query *query, size_t hits) {
    for (int direction = -1; direction <= 1; direction += 2) {
        Map seen = {0};
        Spot from = {.time = direction > 0 ? -1 : test->schedule->length + 1};
        for (Spot spot; (spot = step(test, query, from, direction)).slice; from = spot) {
            assert_true((spot.time - from.time) * direction >= 0);
            assert_in_range(spot.time, spot.slice->time.start, spot.slice->time.end);
            assert_int_equal((*map_at(&seen, spot.event ? (uintptr_t)spot.event : (uintptr_t)spot.slice))++,
                             0);
        }
        assert_int_equal(seen.count, hits);
        map_free(&seen);
    }
}

static void check_steps(const Case *test) {
    const Schedule *schedule = test->schedule;
    size_t futexes = 0, reads = 0, signals = 0, migrations = 0;
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        assert_visits_all(test, &(Query){QUERY_THREAD, id}, schedule->threads[id].count);
        ARRAY_EACH (event, &schedule->trace->threads.at[id].history.events) {
            const bool call = schedule->threads[id].count && event->kind == EVENT_CALL;
            futexes += call && event->number == FAKE_FUTEX;
            reads += call && event->number == FAKE_READ;
            signals += event->kind == EVENT_SIGNAL;
        }
    }
    EACH_SLICE (slice, schedule)
        migrations += slice->migrated;
    assert_visits_all(test, &(Query){QUERY_SYSCALL, .call_numbers[ARCH_X86_64] = FAKE_FUTEX + 1}, futexes);
    assert_visits_all(test, &(Query){QUERY_SIGNAL, NO_NUMBER}, signals);
    assert_visits_all(test, &(Query){QUERY_SYSCALL, .call_numbers[ARCH_X86_64] = FAKE_READ + 1}, reads);
    assert_visits_all(test, NULL, migrations);
}

static void stepping_visits_every_hit_once_in_time_order(void **state) {
    (void)state;
    for_each_case(check_steps);
}

static void a_signal_is_found_at_the_end_of_the_call_that_it_interrupts(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 1);
    fake_sighting(file, 0, 0);
    fake_instrs(file, 10);
    fake_sighting(file, 100, 0);
    fake_futex(file, 0x1000, true);
    fake_sighting(file, 3100, 0);
    fake_marker(file, MARKER_SIGNAL, 0);
    fake_instrs(file, 10);
    fake_sighting(file, 3200, 0);
    Trace *trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    Timeline *timeline = build_timeline(trace, "recorded");
    const Query query = parsed(trace, "signal");
    assert_int_equal(search_next(timeline, &query, (Spot){0}, 1).time, 3100 * NS_PER_US);
    timeline_free(timeline);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_in_lower_case_comes_before_a_label_and_a_futex_is_found_by_address),
        cmocka_unit_test(queries_name_threads_calls_and_signals),
        cmocka_unit_test(stepping_visits_every_hit_once_in_time_order),
        cmocka_unit_test(a_signal_is_found_at_the_end_of_the_call_that_it_interrupts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
