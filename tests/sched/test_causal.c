/* The causal schedule of random programs, checked in every tick against what it promises. */
#include "schedules.h"

#include "causal_by_tick.h"
#include "support/random.h"
#include "sync/path.h"

enum { MOST_THREADS = 8, LOCKS = 3, COUNTERS = 3, PROGRAMS = 300 };

/* Programs */

typedef struct {
    ThreadSync threads[MOST_THREADS];
    uint64_t lengths[MOST_THREADS];
    uint32_t thread_count;
} Script;

/* Each gate has a position of its own. */
static uint64_t add_gate(Script *script, ThreadId id, uint64_t work, GateKind kind, Gate gate) {
    script->lengths[id] += 1 + work;
    gate.order = gate_order(script->lengths[id], kind);
    ARRAY_PUSH(&script->threads[id].gates, gate);
    return script->lengths[id];
}

static uint32_t take(Script *script, ThreadId id, uint64_t work, LockId lock, bool shared) {
    const uint32_t use = (uint32_t)script->threads[id].uses.count;
    const uint64_t position = add_gate(script, id, work, GATE_ACQUIRE, (Gate){0, use, 0, lock, CAUSE_LOCK});
    ARRAY_PUSH(&script->threads[id].uses, (Use){position, position, .lock = lock, .shared = shared});
    return use;
}

static void release(Script *script, ThreadId id, uint64_t work, uint32_t use) {
    const LockId lock = script->threads[id].uses.at[use].lock;
    script->threads[id].uses.at[use].released =
        add_gate(script, id, work, GATE_RELEASE, (Gate){0, use, 0, lock, CAUSE_LOCK});
}

/* Its steps are made in an order in which they could run, and nested locks in one order. */
static Script random_script(Random *random) {
    Script script = {.thread_count = (uint32_t)random_between(random, 2, MOST_THREADS)};
    uint32_t signals[COUNTERS] = {0};
    for (uint64_t steps = random_between(random, 5, 60); steps; steps--) {
        const ThreadId id = (ThreadId)random_below(random, script.thread_count);
        const uint32_t counter = (uint32_t)random_below(random, COUNTERS),
                       lock = (uint32_t)random_below(random, LOCKS);
        const uint64_t work = random_below(random, 12);
        if (random_percent(random, 50)) {
            const uint32_t outer = take(&script, id, work, lock, lock == 0 && random_percent(random, 60));
            if (lock + 1 < LOCKS && random_percent(random, 30))
                release(&script, id, work, take(&script, id, 0, lock + 1, false));
            release(&script, id, random_below(random, 20), outer);
        } else if (signals[counter] && random_percent(random, 50)) {
            add_gate(&script, id, work, GATE_AWAIT,
                     (Gate){0, counter, signals[counter], NO_LOCK, CAUSE_COUNT});
        } else {
            add_gate(&script, id, work, GATE_SIGNAL, (Gate){0, counter, 0, NO_LOCK, CAUSE_COUNT});
            signals[counter]++;
        }
    }
    return script;
}

/* Takes the script. */
static Sync *sync_of(const Script *script) {
    FakeTrace fake = {0};
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){.threads = NEW(ThreadSync, script->thread_count), .counter_count = COUNTERS};
    for (ThreadId id = 0; id < script->thread_count; id++) {
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + id);
        fake_sighting(file, id, 0);
        fake_instrs(file, script->lengths[id] + 3);
        fake_exit(file);
        sync->threads[id] = script->threads[id];
    }
    for (uint64_t lock = 0; lock < LOCKS; lock++)
        ARRAY_PUSH(&sync->locks, (Lock){0x1000 + lock, 0, lock ? LOCK_MUTEX : LOCK_READ_WRITE});
    sync->trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return sync;
}

static void free_with_trace(Sync *sync) {
    Trace *trace = (Trace *)sync->trace;
    sync_free(sync);
    trace_free(trace);
}

static Schedule *play(const Sync *sync, uint64_t cores, uint64_t quantum) {
    ScheduleSpec spec;
    Error error;
    assert_true(spec_parse(format_word("causal=1,cores=%d,quantum=%d", (int)cores, (int)quantum).text, &spec,
                           &error));
    spec.sync = sync;
    Schedule *schedule = schedule_build(sync->trace, &spec, &(Task){0}, &error);
    assert_non_null(schedule);
    assert_int_equal(schedule->instrs, sync->trace->total.instrs);
    return schedule;
}

/* One tick */

typedef struct {
    const Sync *sync;
    uint64_t positions[MOST_THREADS]; /* before it */
    bool runs[MOST_THREADS];
} Tick;

static uint32_t signals_of(const Tick *tick, uint32_t counter) {
    uint32_t count = 0;
    for (ThreadId id = 0; id < tick->sync->trace->threads.count; id++)
        ARRAY_EACH (gate, &tick->sync->threads[id].gates)
            count += gate_kind(gate) == GATE_SIGNAL && gate->object == counter &&
                     gate_position(gate) <= tick->positions[id];
    return count;
}

static bool holds(const Tick *tick, ThreadId id, const Use *use) {
    return use->taken < tick->positions[id] + tick->runs[id] && tick->positions[id] < use->released;
}

static bool another_holds(const Tick *tick, ThreadId asker, LockId lock, bool readers_too) {
    for (ThreadId id = 0; id < tick->sync->trace->threads.count; id++)
        ARRAY_EACH (use, &tick->sync->threads[id].uses)
            if (id != asker && use->lock == lock && holds(tick, id, use) && (readers_too || !use->shared))
                return true;
    return false;
}

static void check_thread(const Tick *tick, ThreadId id, bool a_core_idles) {
    const ThreadSync *own = &tick->sync->threads[id];
    const size_t next = first_gate_from(own, tick->positions[id]);
    const Gate *gate = next < own->gates.count && gate_position(&own->gates.at[next]) == tick->positions[id]
                           ? &own->gates.at[next]
                           : NULL;
    const bool awaits = gate && gate_kind(gate) == GATE_AWAIT && signals_of(tick, gate->object) < gate->count;
    const bool queues = gate && gate_kind(gate) == GATE_ACQUIRE && another_holds(tick, id, gate->lock, true);
    assert_false(tick->runs[id] && awaits);
    ARRAY_EACH (use, &own->uses)
        assert_false(holds(tick, id, use) && another_holds(tick, id, use->lock, !use->shared));
    if (a_core_idles && !tick->runs[id] &&
        tick->positions[id] < thread_instrs(&tick->sync->trace->threads.at[id]))
        assert_true(awaits || queues);
}

static void check_every_tick(const Sync *sync, const Schedule *schedule) {
    Tick tick = {sync};
    for (Time now = 0; now < schedule->length; now++) {
        uint32_t running = 0;
        for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
            ARRAY_EACH (slice, &lane->slices) {
                if (slice->time.start > now || now >= slice->time.end)
                    continue;
                assert_false(tick.runs[slice->thread]);
                assert_int_equal(slice->first_instr + (uint64_t)(now - slice->time.start),
                                 tick.positions[slice->thread]);
                tick.runs[slice->thread] = true;
                running++;
            }
        }
        for (ThreadId id = 0; id < sync->trace->threads.count; id++)
            check_thread(&tick, id, running < schedule->lane_count);
        for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
            tick.positions[id] += tick.runs[id];
            tick.runs[id] = false;
        }
    }
}

static void no_tick_breaks_the_order_or_wastes_a_core(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        Random random = {seed};
        const Script script = random_script(&random);
        Sync *sync = sync_of(&script);
        Schedule *schedule = play(sync, 1 + seed % MOST_THREADS, seed % 3 ? 1000 : 7);
        assert_int_equal(schedule->dropped_links, 0);
        check_every_tick(sync, schedule);
        schedule_free(schedule);
        free_with_trace(sync);
    }
}

static void it_is_the_same_as_playing_every_tick(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        Random random = {seed};
        const Script script = random_script(&random);
        const uint32_t cores = (uint32_t)random_between(&random, 1, script.thread_count);
        const uint64_t quantum = seed % 3 ? random_between(&random, 1, 12) : 1000;
        Sync *sync = sync_of(&script);
        Schedule *schedule = play(sync, cores, quantum);
        ThreadList ticks = causal_by_tick(sync, cores, quantum);
        assert_int_equal(schedule->length, ticks.count / cores);
        for (uint32_t core = 0; core < cores; core++)
            ARRAY_EACH (slice, &schedule->lanes[core].slices)
                for (Time now = slice->time.start; now < slice->time.end; now++)
                    assert_int_equal(slice->thread, ticks.at[(size_t)now * cores + core]);
        ARRAY_FREE(&ticks);
        schedule_free(schedule);
        free_with_trace(sync);
    }
}

static void one_core_takes_the_work_and_enough_cores_the_span(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < PROGRAMS; seed++) {
        Random random = {seed};
        const Script script = random_script(&random);
        Sync *sync = sync_of(&script);
        Path *path = path_new(sync, NULL, &(Task){0}, &(Error){0});
        Schedule *one = play(sync, 1, 1000), *enough = play(sync, script.thread_count, 1000);
        uint64_t along = 0;
        ARRAY_EACH (segment, &path->segments)
            along += segment->instrs.to - segment->instrs.from;
        assert_int_equal(one->length, path->work);
        assert_int_equal(enough->length, path->span);
        assert_int_equal(along, path->span);
        schedule_free(one);
        schedule_free(enough);
        path_free(path);
        free_with_trace(sync);
    }
}

static void a_playout_of_any_length_scales_with_its_paces(void **state) {
    (void)state;
    const uint64_t factor = UINT64_C(1) << 42;
    for (uint64_t seed = 0; seed < PROGRAMS / 10; seed++) {
        Random random = {seed};
        const Script script = random_script(&random);
        Sync *sync = sync_of(&script);
        uint64_t *paces[MOST_THREADS];
        for (ThreadId id = 0; id < script.thread_count; id++) {
            const Gates *gates = &sync->threads[id].gates;
            paces[id] = NEW(uint64_t, gates->count + 1);
            for (size_t i = 0; i <= gates->count; i++)
                paces[id][i] = factor * (i < gates->count ? gate_position(&gates->at[i])
                                                          : thread_instrs(&sync->trace->threads.at[id]));
        }
        Playout brief, slow;
        assert_true(play_out(sync, &(PlayRules){3, 9}, &(Observer){0}, &brief, &(Task){0}, &(Error){0}));
        assert_true(play_out(sync, &(PlayRules){3, 9 * factor, NULL, paces}, &(Observer){0}, &slow,
                             &(Task){0}, &(Error){0}));
        assert_int_equal(slow.length, factor * brief.length);
        for (ThreadId id = 0; id < script.thread_count; id++)
            free(paces[id]);
        free_with_trace(sync);
    }
}

/* Their slices are laid while later ones are played, and those from before the deadlock have to go. */
static void many_slices_come_whole_and_in_order_after_a_late_deadlock(void **state) {
    (void)state;
    enum { TURNS = 40000 };
    Script script = {.thread_count = 2};
    for (ThreadId id = 0; id < 2; id++) {
        for (uint32_t turn = 0; turn < TURNS; turn++) {
            add_gate(&script, id, 0, GATE_AWAIT, (Gate){0, id, turn + id, NO_LOCK, CAUSE_COUNT});
            add_gate(&script, id, 3, GATE_SIGNAL, (Gate){0, 1 - id, 0, NO_LOCK, CAUSE_COUNT});
        }
        const uint32_t outer = take(&script, id, 0, 1 + id, false);
        release(&script, id, 5, take(&script, id, 50, 2 - id, false));
        release(&script, id, 0, outer);
    }
    Sync *sync = sync_of(&script);
    Schedule *schedule = play(sync, 2, 1000);
    Path *path = path_new(sync, NULL, &(Task){0}, &(Error){0});
    assert_true(path->playout.ordered_locks > 0);
    assert_int_equal(schedule->length, path->span);
    assert_in_range(path->segments.count, 2 * TURNS - 2, 2 * TURNS + 4);
    for (const ThreadSlices *own = schedule->threads; own < schedule->threads + 2; own++) {
        assert_in_range(own->count, TURNS, TURNS + 3);
        for (size_t i = 0; i < own->count; i++)
            assert_int_equal(own->at[i]->first_instr, i ? slice_end_instr(own->at[i - 1]) : 0);
    }
    path_free(path);
    schedule_free(schedule);
    free_with_trace(sync);
}

static void locks_taken_in_opposite_orders_do_not_stop_it(void **state) {
    (void)state;
    Script script = {.thread_count = 2};
    for (ThreadId id = 0; id < 2; id++) {
        const uint32_t outer = take(&script, id, 0, 1 + id, false);
        release(&script, id, 5, take(&script, id, 5, 2 - id, false));
        release(&script, id, 0, outer);
    }
    Sync *sync = sync_of(&script);
    Schedule *schedule = play(sync, 2, 1000);
    assert_true(schedule->length > (Time)script.lengths[0] + 3);
    assert_contains(schedule->warnings.at[0], "the recorded order of 2 locks");
    schedule_free(schedule);
    free_with_trace(sync);
}

static void a_wait_that_nothing_ends_is_dropped_and_counted(void **state) {
    (void)state;
    Script script = {.thread_count = 2};
    add_gate(&script, 0, 4, GATE_AWAIT, (Gate){0, 0, 1, NO_LOCK, CAUSE_LINK});
    Sync *sync = sync_of(&script);
    Schedule *schedule = play(sync, 2, 1000);
    assert_int_equal(schedule->dropped_links, 1);
    assert_contains(schedule->warnings.at[0], "1 link");
    schedule_free(schedule);
    free_with_trace(sync);
}

static void equal_threads_share_the_cores_evenly(void **state) {
    (void)state;
    Script script = {.lengths = {1000, 1000, 1000, 1000, 1000}, .thread_count = 5};
    Sync *sync = sync_of(&script);
    Schedule *schedule = play(sync, 4, 10);
    assert_in_range(schedule->length, 1250, 1300);
    schedule_free(schedule);
    free_with_trace(sync);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_tick_breaks_the_order_or_wastes_a_core),
        cmocka_unit_test(it_is_the_same_as_playing_every_tick),
        cmocka_unit_test(one_core_takes_the_work_and_enough_cores_the_span),
        cmocka_unit_test(equal_threads_share_the_cores_evenly),
        cmocka_unit_test(a_playout_of_any_length_scales_with_its_paces),
        cmocka_unit_test(many_slices_come_whole_and_in_order_after_a_late_deadlock),
        cmocka_unit_test(locks_taken_in_opposite_orders_do_not_stop_it),
        cmocka_unit_test(a_wait_that_nothing_ends_is_dropped_and_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
