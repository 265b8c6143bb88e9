#include "base/task.h"

#include "base/memory.h"
#include "base/units.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

enum {
    WORKER_STACK_BYTES = 1 << 20,
    DESCRIPTORS_PER_WORKER = 4, /* one to read, one to write, and as many left for the rest of the program */
};

int64_t monotonic_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void task_begin(Task *task, const char *label, uint64_t total, bool counts_bytes) {
    task->done = 0;
    task->total = total;
    task->counts_bytes = counts_bytes;
    task->label_start_ns = monotonic_ns();
    task->label = label;
}

bool task_check(const Task *task, Error *error) {
    if (!task_cancelled(task))
        return true;
    error_set(error, ERROR_CANCELLED, "cancelled");
    return false;
}

/* How many workers the limit on open files has room for. */
static rlim_t most_workers(void) {
    struct rlimit open_files = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_NOFILE, &open_files);
    return MAX(open_files.rlim_cur / DESCRIPTORS_PER_WORKER, 1);
}

uint32_t task_worker_count(const Task *task) {
    cpu_set_t allowed;
    uint32_t workers = task->workers;
    if (!workers)
        workers = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (uint32_t)CPU_COUNT(&allowed) : 1;
    const rlim_t most = most_workers();
    return (uint32_t)MIN(most, workers);
}

size_t task_files_per_worker(const Task *task) {
    return most_workers() / task_worker_count(task);
}

typedef struct {
    Task *task;
    size_t count;
    TaskBody *body;
    void *context;
    atomic_size_t next_item;
    atomic_uint next_worker;
} Crew;

static void *work(void *argument) {
    Crew *crew = argument;
    const uint32_t worker = crew->next_worker++;
    while (!task_cancelled(crew->task)) {
        const size_t item = crew->next_item++;
        if (item >= crew->count)
            break;
        crew->body(crew->context, item, worker);
    }
    return NULL;
}

void task_for_each(Task *task, size_t count, TaskBody *body, void *context) {
    Crew crew = {.task = task, .count = count, .body = body, .context = context};
    const size_t workers = task_worker_count(task);
    const size_t wanted = MIN(workers, count);
    pthread_t *helpers = NEW(pthread_t, wanted);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);

    /* The caller works too, so the job gets done even if no thread can be started. */
    size_t started = 0;
    while (started + 1 < wanted && pthread_create(&helpers[started], &attributes, work, &crew) == 0)
        started++;
    work(&crew);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    pthread_attr_destroy(&attributes);
    free(helpers);
}

void first_error_offer(FirstError *first, const Error *error) {
    if (!atomic_exchange(&first->failed, true))
        first->error = *error;
}

bool first_error_check(const FirstError *first, const Task *task, Error *error) {
    if (first->failed)
        *error = first->error;
    return task_check(task, error) && !first->failed;
}

double task_fraction(const Task *task) {
    const uint64_t done = task->done, total = task->total;
    return total ? (double)MIN(done, total) / (double)total : 0;
}

void task_describe(const Task *task, char *text, size_t size) {
    const double fraction = task_fraction(task);
    const double elapsed_ns = (double)(monotonic_ns() - task->label_start_ns);
    char amounts[4 * sizeof(Word)] = "", left[2 * sizeof(Word)] = "";
    if (fraction > 0 && task->counts_bytes)
        snprintf(amounts, sizeof amounts, "  %s of %s  %s/s", format_bytes((double)task->done).text,
                 format_bytes((double)task->total).text,
                 format_bytes((double)task->done * NS_PER_SECOND / elapsed_ns).text);
    if (fraction > 0)
        snprintf(left, sizeof left, "  %s left",
                 format_duration(MAX(elapsed_ns * (1 - fraction) / fraction, 1e8)).text);
    snprintf(text, size, "%.0f%%%s%s", 100 * fraction, amounts, left);
}
