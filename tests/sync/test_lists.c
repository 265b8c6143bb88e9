/* The lines that threads wait in, and the lists by subject, against plain tables. */
#include "support/check.h"

#include "support/random.h"
#include "sync/find/postings.h"
#include "sync/play/lines.h"

enum { THREADS = 40, LINES = 2, SUBJECTS = 7, STEPS = 2000 };

typedef struct {
    const Line *line; /* or NULL */
    uint64_t need, arrival;
} Waiter;

static ThreadId first_in(const Waiter *waiters, const Line *line) {
    const Waiter *best = NULL;
    for (const Waiter *one = waiters; one < waiters + THREADS; one++)
        if (one->line == line &&
            (!best || one->need < best->need || (one->need == best->need && one->arrival < best->arrival)))
            best = one;
    return best ? (ThreadId)(best - waiters) : NO_THREAD;
}

static void the_least_need_leaves_first_and_then_the_earliest_to_come(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 20; seed++) {
        Random random = {seed};
        Lines lines = lines_new(THREADS);
        Line both[LINES] = {{0}};
        Waiter waiters[THREADS] = {{0}};
        for (uint64_t step = 0; step < STEPS; step++) {
            const ThreadId id = (ThreadId)random_below(&random, THREADS);
            Line *line = &both[random_below(&random, LINES)];
            const ThreadId first = first_in(waiters, line);
            assert_int_equal(line->first != 0, first != NO_THREAD);
            if (!waiters[id].line && random_percent(&random, 20 + 4 * (uint32_t)seed)) {
                waiters[id] = (Waiter){line, step / 8 * (seed % 2) + random_below(&random, 1 + seed), step};
                line_join(&lines, line, id, (uint32_t)waiters[id].need);
            } else if (line->first && random_percent(&random, 40)) {
                assert_int_equal(line_first_need(&lines, line), waiters[first].need);
                assert_int_equal(line_leave(&lines, line), first);
                waiters[first].line = NULL;
            }
        }
        lines_free(&lines);
    }
}

static void a_subject_gives_back_its_postings_in_order(void **state) {
    (void)state;
    Random random = {1};
    Postings postings = {0};
    uint32_t subjects[STEPS];
    ThreadId threads[STEPS], thread = 2;
    for (uint32_t i = 0; i < STEPS; i++) {
        threads[i] = thread += random_percent(&random, 5) ? (ThreadId)random_between(&random, 1, 3) : 0;
        subjects[i] = 2 * (uint32_t)random_below(&random, SUBJECTS / 2);
        postings_add(&postings, subjects[i], thread, 3 * i);
        assert_true(postings_before(&postings, thread) <= i &&
                    postings_before(&postings, thread + 1) == i + 1);
    }
    uint32_t found = 0;
    for (uint32_t subject = 0; subject < SUBJECTS; subject++) {
        uint32_t least_place = 0;
        POSTINGS_EACH (posting, &postings, subject) {
            assert_in_range(posting.place, least_place, STEPS - 1);
            assert_int_equal(subjects[posting.place], subject);
            assert_int_equal(posting.thread, threads[posting.place]);
            assert_int_equal(posting.item, 3 * posting.place);
            least_place = posting.place + 1;
            found++;
        }
    }
    assert_int_equal(found, STEPS);
    postings_free(&postings);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_need_leaves_first_and_then_the_earliest_to_come),
        cmocka_unit_test(a_subject_gives_back_its_postings_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
