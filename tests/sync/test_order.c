/* Order is found in the memory accesses of seeded random programs, whose longest chain is known. */
#include "fake_program.h"
#include "support/check.h"
#include "support/random.h"
#include "sync/uneven.h"

#include <inttypes.h>

enum { SEEDS = 60, UNIT_INSTRS = 2000, LONG_SEEDS = 12, LONG_INSTRS = 12000 };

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

static void stealing(FakeProgram *program, Random *random) {
    for (uint64_t left = random_between(random, 1, 2), jobs = 0; left--;) {
        jobs += random_between(random, 6, 10);
        for (uint32_t id = 0; id < program->thread_count; id++) {
            STEP(id, STEP_STEAL, 4, LONG_INSTRS, jobs);
            if (left)
                STEP(id, STEP_BARRIER, 1, program->thread_count);
        }
    }
}

static void one_queue(FakeProgram *program, Random *random) {
    const uint64_t jobs = random_between(random, 30, 40);
    for (uint32_t id = 0; id < program->thread_count; id++)
        STEP(id, STEP_TAKE, 4, LONG_INSTRS, jobs);
}

static void two_permits(FakeProgram *program, Random *random) {
    (void)random;
    program->thread_count = MOST_PROGRAM_THREADS;
    for (uint32_t id = 0; id < program->thread_count; id++) {
        for (uint32_t turn = 0; turn < 8; turn++) {
            STEP(id, STEP_WORK, 0, UNIT_INSTRS / 4);
            STEP(id, STEP_PERMIT, 0, 2);
            STEP(id, STEP_WORK, 0, UNIT_INSTRS);
            STEP(id, STEP_COUNT, 0);
        }
    }
}

static void completed_phases(FakeProgram *program, Random *random) {
    for (uint64_t rounds = random_between(random, 4, 10); rounds--;) {
        for (uint32_t id = 0; id < program->thread_count; id++) {
            work(program, id, random);
            STEP(id, STEP_BARRIER, 0, program->thread_count, UNIT_INSTRS);
        }
    }
}

/* As with a log of each item's start and end. */
static void fixed_shares(FakeProgram *program, Random *random) {
    for (uint32_t id = 0; id < program->thread_count; id++) {
        for (uint64_t items = id ? random_between(random, 2, 4) : 12; items--;) {
            STEP(id, STEP_NOTE, 0);
            STEP(id, STEP_WORK, 0, LONG_INSTRS);
            STEP(id, STEP_NOTE, 0);
        }
    }
}

/* Each item has a reference to one object, which its consumer gives back. */
static void counted_references(FakeProgram *program, Random *random) {
    program->thread_count = 2;
    for (uint64_t item = 1, items = random_between(random, 10, 16); item <= items; item++) {
        STEP(0, STEP_WORK, 0, UNIT_INSTRS * (2 * item > items ? UINT64_C(4) : 1));
        STEP(0, STEP_SEND, 0);
        STEP(1, STEP_AWAIT, 0, item);
        STEP(1, STEP_WORK, 0, UNIT_INSTRS * (2 * item > items ? UINT64_C(1) : 4));
        STEP(1, STEP_DROP, 0);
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

typedef enum {
    RANGE_NARROW, /* mostly */
    RANGE_WIDE,
    RANGE_ANY,
    RANGE_FROM_TRUTH, /* to the recorded shares */
} Width;

typedef struct {
    Width range;
    size_t pools;
    uint64_t seeds; /* 0 for SEEDS */
} Expected;

/* The truth is always within the range. */
static void check_programs(Author *author, Expected expected) {
    static const double SLACK = 0.05;
    const uint64_t seeds = expected.seeds ? expected.seeds : SEEDS;
    size_t wide = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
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
        if (expected.range == RANGE_FROM_TRUTH) {
            assert_true((double)path->span > truth * (1 - 2 * SLACK));
            assert_true(!path->doubts.count || sync->doubts.at[path->doubts.at->doubt].kind == DOUBT_SHARE);
        }
        wide += path_is_in_doubt(path);
        assert_int_equal(sync->pools.count, expected.pools);
        assert_int_equal(path->spinning, sync->spinning_instrs);
        assert_int_equal(path->playout.dropped_gates, 0);
        path_free(path);
        sync_free(sync);
        code_free(code);
        trace_free(trace);
        fake_program_free(&program);
        remove_scratch_folders();
    }
    assert_in_range(wide, expected.range == RANGE_WIDE ? seeds : 0,
                    expected.range == RANGE_NARROW ? seeds / 10 : seeds);
}

static void a_consumer_spins_for_each_item(void **state) {
    (void)state;
    check_programs(pipeline, (Expected){RANGE_NARROW});
}

static void a_barrier_waits_for_the_slowest_of_each_round(void **state) {
    (void)state;
    check_programs(phases, (Expected){RANGE_NARROW});
}

static void a_round_that_is_never_completed_does_not_change_the_others(void **state) {
    (void)state;
    check_programs(team, (Expected){RANGE_NARROW});
}

static void a_spin_lock_excludes(void **state) {
    (void)state;
    check_programs(one_lock, (Expected){RANGE_NARROW});
}

static void counters_order_nothing(void **state) {
    (void)state;
    check_programs(counters, (Expected){RANGE_NARROW});
}

static void jobs_are_dealt_afresh(void **state) {
    (void)state;
    check_programs(pool, (Expected){RANGE_NARROW, .pools = 1});
}

static void stolen_jobs_are_dealt_afresh(void **state) {
    (void)state;
    check_programs(stealing, (Expected){RANGE_FROM_TRUTH, .pools = 1, LONG_SEEDS});
}

static void jobs_taken_by_compare_and_swap_are_dealt_afresh(void **state) {
    (void)state;
    check_programs(one_queue, (Expected){RANGE_NARROW, .pools = 1, LONG_SEEDS});
}

static void permits_are_taken_in_any_order(void **state) {
    (void)state;
    check_programs(two_permits, (Expected){RANGE_NARROW, .seeds = LONG_SEEDS});
}

static void the_last_to_come_may_work_for_all(void **state) {
    (void)state;
    check_programs(completed_phases, (Expected){RANGE_NARROW});
}

static void fixed_shares_are_no_pool(void **state) {
    (void)state;
    check_programs(fixed_shares, (Expected){RANGE_NARROW, .seeds = LONG_SEEDS});
}

static void a_count_of_references_is_no_barrier(void **state) {
    (void)state;
    check_programs(counted_references, (Expected){RANGE_ANY});
}

static void what_cannot_be_explained_widens_the_range(void **state) {
    (void)state;
    check_programs(unseen_chain, (Expected){RANGE_WIDE});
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
        cmocka_unit_test(stolen_jobs_are_dealt_afresh),
        cmocka_unit_test(jobs_taken_by_compare_and_swap_are_dealt_afresh),
        cmocka_unit_test(permits_are_taken_in_any_order),
        cmocka_unit_test(the_last_to_come_may_work_for_all),
        cmocka_unit_test(fixed_shares_are_no_pool),
        cmocka_unit_test(a_count_of_references_is_no_barrier),
        cmocka_unit_test(what_cannot_be_explained_widens_the_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
