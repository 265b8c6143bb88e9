#include "support/check.h"

#include "base/task.h"

enum { ITEMS = 2000, WORKERS = 4 };

typedef struct {
    Task task;
    size_t cancel_at;
    uint32_t visits[ITEMS];
    size_t by_worker[WORKERS]; /* unguarded, as no two calls share a worker */
    FirstError failure;
} Work;

static void visit(void *context, size_t item, uint32_t worker) {
    Work *job = context;
    job->visits[item]++;
    job->by_worker[worker]++;
    task_advance(&job->task, 1);
    if (item == job->cancel_at)
        job->task.cancelled = true;
}

static void every_item_is_done_once(void **state) {
    (void)state;
    Work job = {.task.workers = WORKERS, .cancel_at = ITEMS};
    task_begin(&job.task, "Visiting", ITEMS, false);
    task_for_each(&job.task, ITEMS, visit, &job);
    for (size_t i = 0; i < ITEMS; i++)
        assert_int_equal(job.visits[i], 1);
    assert_int_equal(job.by_worker[0] + job.by_worker[1] + job.by_worker[2] + job.by_worker[3], ITEMS);
    assert_true(task_fraction(&job.task) == 1);
}

static void cancelling_stops_the_handing_out(void **state) {
    (void)state;
    Work job = {.task.workers = 1, .cancel_at = 9};
    task_for_each(&job.task, ITEMS, visit, &job);
    assert_int_equal(job.task.done, 10);
    Error error;
    assert_false(task_check(&(Task){.parent = &job.task}, &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
}

static void fail_item(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Error error;
    error_set(&error, ERROR_FAILED, "item %zu", item);
    error_prefix(&error, "job");
    first_error_offer(&((Work *)context)->failure, &error);
}

static void the_first_failure_is_kept(void **state) {
    (void)state;
    Work job = {.task.workers = 1};
    Error error;
    assert_true(first_error_check(&job.failure, &job.task, &error));
    task_for_each(&job.task, ITEMS, fail_item, &job);
    assert_false(first_error_check(&job.failure, &job.task, &error));
    assert_string_equal(error.message, "job: item 0");
}

static void progress_tells_amounts_and_time_left(void **state) {
    (void)state;
    Task task = {0};
    char text[128];
    task_begin(&task, "Reading", 4000000, true);
    task_describe(&task, text, sizeof text);
    assert_string_equal(text, "0%");
    task_advance(&task, 1000000);
    task_describe(&task, text, sizeof text);
    assert_contains(text, "25%  1.00 MB of 4.00 MB");
    assert_contains(text, " left");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_item_is_done_once),
        cmocka_unit_test(cancelling_stops_the_handing_out),
        cmocka_unit_test(the_first_failure_is_kept),
        cmocka_unit_test(progress_tells_amounts_and_time_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
