#include "base/limits.h"
#include "exporting.h"

#include <string.h>

enum { PERFETTO_CPUS = 1024, RUNNABLE = 0, BLOCKED = 1, EXITED = 16 };

/* What an importer makes of a file. */
typedef struct {
    int64_t pid, run_ns, runnable_ns;
    int64_t state, since_ns;
    bool running;
    int64_t stays;
} ThreadState;

typedef struct {
    int64_t ns, cpu, pid;
    int64_t prev_pid, prev_state, next_pid;
    size_t order;
    bool waking; /* of `next_pid` */
} Ftrace;

typedef struct {
    Text decoded;
    ARRAY(Ftrace) events;
    ARRAY(ThreadState) threads;   /* in the order of the process trees */
    Map thread_by_tid, processes; /* to an index plus 1 */
    int64_t busy_ns[PERFETTO_CPUS];
} Imported;

/* Reads the number of the next field with this name, which has to be in the same message. */
static int64_t take_field(const char **text, const char *name) {
    const Word key = format_word(" %s: ", name);
    const char *found = memmem(*text, strnlen(*text, 400), key.text, strlen(key.text));
    assert_non_null(found);
    char *end;
    const int64_t value = strtoll(found + strlen(key.text), &end, 10);
    *text = end;
    return value;
}

static void take_event(Imported *imported, const char **at, int64_t cpu) {
    Ftrace event = {.cpu = cpu, .order = imported->events.count};
    event.ns = take_field(at, "timestamp");
    event.pid = take_field(at, "pid");
    event.waking = text_starts_with(*at + strspn(*at, " \n"), "sched_waking");
    if (event.waking) {
        event.next_pid = take_field(at, "pid");
        assert_int_equal(take_field(at, "target_cpu"), cpu);
    } else {
        event.prev_pid = take_field(at, "prev_pid");
        event.prev_state = take_field(at, "prev_state");
        event.next_pid = take_field(at, "next_pid");
    }
    ARRAY_PUSH(&imported->events, event);
}

static void take_thread(Imported *imported, const char **at) {
    const int64_t tid = take_field(at, "tid"), pid = take_field(at, "tgid");
    assert_in_range(tid, 1, INT32_MAX);
    assert_true(map_get(&imported->processes, (uint64_t)pid));
    assert_true(tid == pid || !map_get(&imported->processes, (uint64_t)tid));
    assert_false(map_get(&imported->thread_by_tid, (uint64_t)tid));
    ARRAY_PUSH(&imported->threads, (ThreadState){.pid = pid, .state = BLOCKED});
    *map_at(&imported->thread_by_tid, (uint64_t)tid) = imported->threads.count;
}

static void parse(Imported *imported) {
    int64_t cpu = -1;
    for (const char *at = imported->decoded.at; *at; at = strchrnul(at, '\n')) {
        at += strspn(at, " \n");
        assert_false(*at >= '0' && *at <= '9'); /* an unknown field */
        if (strncmp(at, "ftrace_events {", 15) == 0)
            cpu = take_field(&at, "cpu");
        else if (strncmp(at, "event {", 7) == 0)
            take_event(imported, &at, cpu);
        else if (strncmp(at, "processes {", 11) == 0)
            assert_int_equal((*map_at(&imported->processes, (uint64_t)take_field(&at, "pid")))++, 0);
        else if (strncmp(at, "threads {", 9) == 0)
            take_thread(imported, &at);
    }
}

static void check_cpus(Imported *imported) {
    int64_t current[PERFETTO_CPUS] = {0}, last_ns[PERFETTO_CPUS] = {0};
    ARRAY_EACH (event, &imported->events) {
        assert_in_range(event->cpu, 0, PERFETTO_CPUS - 1);
        assert_true(event->ns >= last_ns[event->cpu]);
        imported->busy_ns[event->cpu] += current[event->cpu] ? event->ns - last_ns[event->cpu] : 0;
        last_ns[event->cpu] = event->ns;
        if (event->waking)
            continue;
        assert_int_equal(event->prev_pid, current[event->cpu]);
        assert_int_equal(event->pid, event->prev_pid);
        assert_int_not_equal(event->next_pid, event->prev_pid);
        current[event->cpu] = event->next_pid;
    }
    for (size_t cpu = 0; cpu < PERFETTO_CPUS; cpu++)
        assert_int_equal(current[cpu], 0);
}

static int by_time(const void *a, const void *b) {
    const Ftrace *one = a, *other = b;
    return one->ns != other->ns ? COMPARE(one->ns, other->ns) : COMPARE(one->order, other->order);
}

static ThreadState *advance_thread(Imported *imported, int64_t tid, int64_t ns) {
    const uint64_t number = map_get(&imported->thread_by_tid, (uint64_t)tid);
    assert_true(number > 0);
    ThreadState *thread = &imported->threads.at[number - 1];
    thread->run_ns += thread->running ? ns - thread->since_ns : 0;
    thread->runnable_ns += !thread->running && thread->state == RUNNABLE ? ns - thread->since_ns : 0;
    thread->since_ns = ns;
    return thread;
}

static void follow_threads(Imported *imported) {
    ARRAY_SORT(&imported->events, by_time);
    ARRAY_EACH (event, &imported->events) {
        if (event->prev_pid) {
            ThreadState *thread = advance_thread(imported, event->prev_pid, event->ns);
            assert_true(event->prev_state == RUNNABLE || event->prev_state == BLOCKED ||
                        event->prev_state == EXITED);
            thread->running = false;
            thread->state = event->prev_state;
        }
        if (event->next_pid) {
            ThreadState *thread = advance_thread(imported, event->next_pid, event->ns);
            assert_false(thread->running);
            assert_int_not_equal(thread->state, EXITED);
            thread->running = !event->waking;
            thread->stays += !event->waking;
            thread->state = RUNNABLE;
        }
    }
}

/* Exports, decodes and checks the rules that hold for each CPU. */
static Imported *import_cpus(Exporting *exporting) {
    static const char FOLDER[] = SOURCE_DIR "/tests/export";
    Imported *imported = NEW(Imported, 1);
    imported->decoded =
        output_of((const char *[]){"protoc", "--decode=Trace", "-I", FOLDER, "perfetto.proto", NULL},
                  export_to(exporting, "out.pftrace"));
    parse(imported);
    check_cpus(imported);
    return imported;
}

static Imported *import(Exporting *exporting) {
    Imported *imported = import_cpus(exporting);
    follow_threads(imported);
    return imported;
}

static void finish(Imported *imported, Exporting *exporting) {
    ARRAY_FREE(&imported->decoded);
    ARRAY_FREE(&imported->events);
    ARRAY_FREE(&imported->threads);
    map_free(&imported->thread_by_tid);
    map_free(&imported->processes);
    free(imported);
    exporting_free(exporting);
}

static void assert_near(int64_t value, int64_t expected, int64_t tolerance) {
    assert_in_range(value - expected + tolerance, 0, 2 * tolerance);
}

/* Each stay may be off by the nanosecond that orders it after the one before. */
static void assert_threads_match(const ThreadState *threads, const Excerpt *excerpt) {
    const Schedule *schedule = excerpt->timeline->schedule;
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        const Sums sums = slices_sums(&excerpt->timeline->threads[id], excerpt->scope.range);
        const int64_t run_ns = (int64_t)clock_ns(schedule->clock, (double)(sums.run + sums.stall));
        assert_near(threads[id].run_ns, run_ns, sums.arrivals);
        if (!schedule->clock.ticks || range_length(excerpt->scope.range) < schedule->length)
            continue;
        assert_near(threads[id].runnable_ns, (int64_t)clock_ns(schedule->clock, (double)sums.queued),
                    threads[id].stays);
        assert_int_equal(threads[id].state, EXITED);
    }
}

static void threads_run_and_wait_as_long_as_in_the_schedule(void **state) {
    (void)state;
    static const char *const SCHEDULES[] = {"recorded", "cores=3,quantum=60,migration_threshold_us=0",
                                            "cores=2,time-units-per-us=250"};
    for (uint64_t seed = 0; seed < 12; seed++) {
        Trace *trace =
            fake_random_trace((FakeShape){.seed = seed, .threads = 8, .cpus = 4, .hand_offs = true});
        Exporting exporting = exporting_new(trace, SCHEDULES[seed % 3], NULL);
        if (seed % 2)
            exporting_narrow(&exporting, 5, 40);
        Imported *imported = import(&exporting);
        assert_int_equal(imported->threads.count, 8);
        assert_true(map_get(&imported->thread_by_tid, FAKE_FIRST_TID));
        assert_threads_match(imported->threads.at, &exporting.request.excerpts[0]);
        assert_int_equal(exporting.note.count, 0);
        finish(imported, &exporting);
    }
}

static void a_thread_on_two_cores_at_once_keeps_both_busy(void **state) {
    (void)state;
    FakeTrace fake = {0};
    for (uint64_t core = 0; core < 2; core++) {
        FakeFile *file = fake_core(&fake);
        fake_ticks(file, MARKER_IDLE, 10 * core);
        fake_switch(file, 7);
        fake_sighting(file, core, core);
        fake_instrs(file, core ? 20 : 100);
    }
    Exporting exporting = exporting_new(fake_trace_build(&fake), "recorded", NULL);
    fake_trace_free(&fake);
    Imported *imported = import_cpus(&exporting);
    assert_int_equal(imported->busy_ns[0], 100);
    assert_int_equal(imported->busy_ns[1], 20);
    finish(imported, &exporting);
}

static void two_schedules_get_cpus_and_pids_of_their_own(void **state) {
    (void)state;
    Exporting exporting =
        exporting_new(load_trace(DEMO_PATH), "recorded", "cores=2,quantum=20K,order_time=0");
    exporting_rename_trace(&exporting, HOSTILE_NAME);
    Imported *imported = import(&exporting);
    const Excerpt *excerpts = exporting.request.excerpts;
    assert_int_equal(imported->threads.count, 24);
    assert_int_equal(imported->threads.at[0].pid, 140);
    assert_int_equal(imported->threads.at[12].pid, 1140);
    assert_threads_match(imported->threads.at, &excerpts[0]);
    assert_threads_match(imported->threads.at + 12, &excerpts[1]);
    const Sums sums = scope_use(excerpts[1].timeline, &excerpts[1].scope).sums;
    assert_near(imported->busy_ns[100] + imported->busy_ns[101], sums.run, sums.arrivals);
    assert_contains(exporting.note.at, "starts at CPU 100");
    assert_contains(imported->decoded.at, "?[2J?\\303\\251 recorded\"");
    finish(imported, &exporting);
}

static void chosen_cpus_and_threads_leave_the_others_out(void **state) {
    (void)state;
    static const bool CPUS[LIMIT_CPUS] = {[5] = true, [6] = true},
                      THREADS[12] = {[1] = true, [4] = true, [6] = true};
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    exporting.request.excerpts[0].scope.cpus = CPUS;
    exporting.request.excerpts[0].scope.threads = THREADS;
    Imported *imported = import(&exporting);
    assert_int_equal(imported->threads.count, 3);
    for (size_t cpu = 0; cpu < PERFETTO_CPUS; cpu++)
        assert_int_equal(imported->busy_ns[cpu] > 0, CPUS[cpu]);
    finish(imported, &exporting);
}

static void add_thread(FakeTrace *fake, uint64_t tid, uint64_t cpu) {
    FakeFile *file = fake_thread(fake, tid);
    fake_sighting(file, 0, cpu);
    fake_instrs(file, 1000);
    fake_sighting(file, 2, cpu);
    fake_exit(file);
}

static void tids_that_recur_or_do_not_fit_are_replaced(void **state) {
    (void)state;
    static const uint64_t TIDS[] = {FAKE_PID, 0, 7, UINT64_C(1) << 40, INT32_MAX};
    FakeTrace fake = {0};
    for (fake.workload = 0; fake.workload < 2; fake.workload++)
        for (size_t i = 0; i < COUNT_OF(TIDS); i++)
            add_thread(&fake, TIDS[i], 0);
    Exporting exporting = exporting_new(fake_trace_build(&fake), "cores=2", "cores=3");
    Imported *imported = import(&exporting);
    assert_int_equal(imported->threads.count, 4 * COUNT_OF(TIDS));
    assert_int_equal(imported->processes.count, 4);
    assert_int_equal(map_get(&imported->thread_by_tid, 7), 3);
    ARRAY_EACH (thread, &imported->threads)
        assert_near(thread->run_ns, 1000, 1);
    assert_contains(imported->decoded.at, "W1.T1099511627776");
    assert_contains(exporting.note.at, "8 ids had to be replaced");
    finish(imported, &exporting);
    fake_trace_free(&fake);
}

static void high_cpu_numbers_are_closed_up(void **state) {
    (void)state;
    FakeTrace fake = {0};
    add_thread(&fake, 1, 3);
    add_thread(&fake, 2, 2000);
    Exporting exporting = exporting_new(fake_trace_build(&fake), "recorded", NULL);
    Imported *imported = import(&exporting);
    assert_int_equal(imported->busy_ns[0], 2000);
    assert_int_equal(imported->busy_ns[1], 2000);
    assert_contains(exporting.note.at, "renumbered");
    finish(imported, &exporting);
    fake_trace_free(&fake);
}

static void more_cpus_than_perfetto_shows_are_refused(void **state) {
    (void)state;
    Exporting exporting = exporting_new(fake_random_trace((FakeShape){.threads = 2}), "cores=1025", NULL);
    assert_false(try_export(&exporting, "out.pftrace"));
    assert_contains(exporting.error.message, "at most 1024 CPUs");
    assert_int_equal(count_entries(exporting.folder), 0);
    exporting_free(&exporting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_run_and_wait_as_long_as_in_the_schedule),
        cmocka_unit_test(a_thread_on_two_cores_at_once_keeps_both_busy),
        cmocka_unit_test(two_schedules_get_cpus_and_pids_of_their_own),
        cmocka_unit_test(chosen_cpus_and_threads_leave_the_others_out),
        cmocka_unit_test(tids_that_recur_or_do_not_fit_are_replaced),
        cmocka_unit_test(high_cpu_numbers_are_closed_up),
        cmocka_unit_test(more_cpus_than_perfetto_shows_are_refused),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
