/* Long work: how many threads it may use, how far it has come, and whether it should stop. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* One thread works with it while any other may read its progress or cancel it. */
typedef struct Task {
    uint32_t workers;          /* 0: one per available CPU */
    const struct Task *parent; /* cancelling it cancels this one; may be NULL */
    _Atomic(const char *) label;
    atomic_bool counts_bytes;
    atomic_uint_fast64_t done, total;
    atomic_int_fast64_t label_start_ns;
    atomic_bool cancelled;
} Task;

/* `label` is a string literal such as "Reading the trace". */
void task_begin(Task *task, const char *label, uint64_t total, bool counts_bytes);

static inline void task_advance(Task *task, uint64_t amount) {
    atomic_fetch_add_explicit(&task->done, amount, memory_order_relaxed);
}

static inline bool task_cancelled(const Task *task) {
    for (; task; task = task->parent)
        if (atomic_load_explicit(&task->cancelled, memory_order_relaxed))
            return true;
    return false;
}

/* False, with ERROR_CANCELLED, once the task has been cancelled. */
bool task_check(const Task *task, Error *error);

/* Fewer than asked for if the limit on open files leaves no room for them. */
uint32_t task_worker_count(const Task *task);

/* How many files each worker may have open for reading; at least 1. */
size_t task_files_per_worker(const Task *task);

/* Calls `body` for the items 0 to count - 1, handed out in that order, and returns when all are done
 * or the task is cancelled. `worker` is below task_worker_count() and no two calls share one at once. */
typedef void TaskBody(void *context, size_t item, uint32_t worker);
void task_for_each(Task *task, size_t count, TaskBody *body, void *context);

/* Keeps the first failure of a task's workers. Zeroed means none. */
typedef struct {
    atomic_bool failed;
    Error error;
} FirstError;

void first_error_offer(FirstError *first, const Error *error);
/* After the workers are done: false, with the cause, if one failed or the task was cancelled. */
bool first_error_check(const FirstError *first, const Task *task, Error *error);

double task_fraction(const Task *task);
/* Such as "42%  1.2 GB of 2.9 GB  310 MB/s  5.4 s left". */
void task_describe(const Task *task, char *text, size_t size);

int64_t monotonic_ns(void);
