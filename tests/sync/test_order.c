/* Order is found in the memory accesses of seeded random programs, whose longest chain is known. */
#include "fake_program.h"
#include "support/check.h"
#include "support/random.h"
#include "sync/uneven.h"

#include <inttypes.h>

enum { SEEDS = 60, UNIT_INSTRS = 2000 };

#define STEP(id, ...) ARRAY_PUSH(&program->threads[id], (Step){__VA_ARGS__})

typedef void Author(FakeProgram *program, Random *random);

static void work(FakeProgram *program, uint32_t id, Random *random) {
    STEP(id, STEP_WORK, 0, UNIT_INSTRS * random_between(random, 1, 4));
}

static void pipeline(FakeProgram *program, Random *random) {
    for (uint64_t item = 1, items = random_between(random, 6, 12); item <= items; item++) {
        for (uint32_t id = 0; id < program->thread_count; id++) {
            if (id)
                STEP(id, STEP_AWAIT, id - 1, item);
            work(program, id, random);
            STEP(id, STEP_POST, id);
        }
    }
}

static void phases(FakeProgram *program, Random *random) {
    const StepKind barrier = random_below(random, 2) ? STEP_BARRIER : STEP_LOCKED_BARRIER;
    for (uint64_t rounds = random_between(random, 4, 10); rounds--;) {
        for (uint32_t id = 0; id < program->thread_count; id++) {
            work(program, id, random);
            STEP(id, barrier, 0, program->thread_count);
        }
    }
}

/* As with OpenMP: the first thread works alone between rounds, and the others end in one that it never joins.
 */
static void team(FakeProgram *program, Random *random) {
    for (uint64_t rounds = random_between(random, 4, 6); rounds--;) {
        if (rounds % 2)
            STEP(0, STEP_WORK, 0, UINT64_C(8) * UNIT_INSTRS);
        for (uint32_t id = 0; id < program->thread_count; id++) {
            if (rounds % 2 == 0)
                work(program, id, random);
            STEP(id, STEP_BARRIER, 0, program->thread_count);
        }
    }
    for (uint32_t id = 1; id < program->thread_count; id++) {
        work(program, id, random);
        STEP(id, STEP_COUNT, 0);
    }
}

static void one_lock(FakeProgram *program, Random *random) {
    for (uint32_t id = 0; id < program->thread_count; id++) {
        for (uint64_t holds = random_between(random, 4, 8); holds--;) {
            STEP(id, STEP_WORK, 0, UNIT_INSTRS / 4);
            STEP(id, STEP_LOCK, 0);
            work(program, id, random);
            STEP(id, STEP_UNLOCK, 0);
        }
    }
}

static void counters(FakeProgram *program, Random *random) {
    for (uint32_t id = 0; id < program->thread_count; id++) {
        for (uint64_t turns = random_between(random, 4, 12); turns--;) {
            work(program, id, random);
            STEP(id, STEP_COUNT, (uint32_t)random_below(random, 2));
        }
    }
}

static void pool(FakeProgram *program, Random *random) {
    for (uint64_t left = random_between(random, 1, 3), takings = 0; left--;
         takings += program->thread_count) {
        takings += random_between(random, 20, 40);
        for (uint32_t id = 0; id < program->thread_count; id++) {
            STEP(id, STEP_POOL, 0, UNIT_INSTRS, takings);
            if (left)
                STEP(id, STEP_BARRIER, 1, program->thread_count);
        }
    }
}

/* Nothing shows that its loads are waits. */
static void unseen_chain(FakeProgram *program, Random *random) {
    for (uint32_t id = 0; id < program->thread_count; id++) {
        if (id)
            STEP(id, STEP_PEEK, id - 1, 1);
        work(program, id, random);
        STEP(id, STEP_POST, id);
    }
}

static void assert_maps_equal(const Map *one, const Map *other) {
    assert_int_equal(one->count, other->count);
    MAP_EACH (slot, one)
        assert_int_equal(map_get(other, slot->key), slot->value);
}

static void check_survey_in_its_own_pass(const Code *code) {
    Survey *own = survey_new(code->trace);
    assert_true(survey_read(own, code->pass.threads, &(Task){0}, &(Error){0}));
    assert_true(own->has_sharing && code->pass.survey->has_sharing);
    assert_maps_equal(&own->words, &code->pass.survey->words);
    assert_maps_equal(&own->sites, &code->pass.survey->sites);
    survey_free(own);
}

/* The truth is always within the range. `is_plain` says that the range is mostly narrow too. */
static void check_programs(Author *author, bool is_plain, size_t pools) {
    static const double SLACK = 0.05;
    size_t wide = 0;
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        Random random = {seed};
        FakeProgram program = {.thread_count = (uint32_t)random_between(&random, 2, MOST_PROGRAM_THREADS)};
        author(&program, &random);
        Trace *trace = record_program(&program, seed);
        Code *code = code_load(trace, &(CodeSource){.surveys = seed % 2}, &(Task){0}, &(Error){0});
        if (seed % 2)
            check_survey_in_its_own_pass(code);
        Sync *sync = sync_new(trace, code, &(Task){0}, &(Error){0});
        Path *path = path_new(sync, NULL, &(Task){0}, &(Error){0});
        const double truth = (double)ideal_length(&program);
        if ((double)path->span > truth * (1 + SLACK) || (double)path->span_at_most < truth * (1 - SLACK))
            fail_msg("seed %" PRIu64 ": %" PRIu64 " to %" PRIu64 ", and the truth is %.0f", seed, path->span,
                     path->span_at_most, truth);
        assert_true(!path_is_in_doubt(path) || path->doubts.count);
        wide += path_is_in_doubt(path);
        assert_int_equal(sync->pools.count, pools);
        assert_int_equal(path->spinning, sync->spinning_instrs);
        assert_int_equal(path->playout.dropped_gates, 0);
        path_free(path);
        sync_free(sync);
        code_free(code);
        trace_free(trace);
        fake_program_free(&program);
        remove_scratch_folders();
    }
    assert_in_range(wide, is_plain ? 0 : SEEDS, is_plain ? SEEDS / 10 : SEEDS);
}

static void a_consumer_spins_for_each_item(void **state) {
    (void)state;
    check_programs(pipeline, true, 0);
}

static void a_barrier_waits_for_the_slowest_of_each_round(void **state) {
    (void)state;
    check_programs(phases, true, 0);
}

static void a_round_that_is_never_completed_does_not_change_the_others(void **state) {
    (void)state;
    check_programs(team, true, 0);
}

static void a_spin_lock_excludes(void **state) {
    (void)state;
    check_programs(one_lock, true, 0);
}

static void counters_order_nothing(void **state) {
    (void)state;
    check_programs(counters, true, 0);
}

static void jobs_are_dealt_afresh(void **state) {
    (void)state;
    check_programs(pool, true, 1);
}

static void what_cannot_be_explained_widens_the_range(void **state) {
    (void)state;
    check_programs(unseen_chain, false, 0);
}

static void setting_up_is_no_uneven_share_of_the_first_round(void **state) {
    (void)state;
    enum { THREADS = 4, ROUNDS = 3, SHARE_INSTRS = 5 * UNIT_INSTRS };
    FakeProgram program = {.thread_count = THREADS, .set_up_instrs = UINT64_C(7) * SHARE_INSTRS};
    for (uint32_t round = 0; round < ROUNDS; round++) {
        for (uint32_t id = 0; id < THREADS; id++) {
            ARRAY_PUSH(&program.threads[id], (Step){STEP_WORK, 0, SHARE_INSTRS << (id == round)});
            ARRAY_PUSH(&program.threads[id], (Step){STEP_BARRIER, 0, THREADS});
        }
    }
    Trace *trace = record_program(&program, 1);
    Code *code = code_load(trace, &(CodeSource){0}, &(Task){0}, &(Error){0});
    Sync *sync = sync_new(trace, code, &(Task){0}, &(Error){0});
    Path *path = path_new(sync, NULL, &(Task){0}, &(Error){0});
    UnevenPhases found = uneven_phases(sync, path);
    assert_int_equal(found.count, ROUNDS);
    ARRAY_EACH (phase, &found)
        assert_in_range(phase->excess, SHARE_INSTRS * 70 / 100, SHARE_INSTRS * 80 / 100);
    ARRAY_FREE(&found);
    path_free(path);
    sync_free(sync);
    code_free(code);
    trace_free(trace);
    fake_program_free(&program);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_consumer_spins_for_each_item),
        cmocka_unit_test(a_barrier_waits_for_the_slowest_of_each_round),
        cmocka_unit_test(a_round_that_is_never_completed_does_not_change_the_others),
        cmocka_unit_test(setting_up_is_no_uneven_share_of_the_first_round),
        cmocka_unit_test(a_spin_lock_excludes),
        cmocka_unit_test(counters_order_nothing),
        cmocka_unit_test(jobs_are_dealt_afresh),
        cmocka_unit_test(what_cannot_be_explained_widens_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
