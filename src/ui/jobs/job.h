/* Work off the screen's thread, so that the screen never freezes. */
#pragma once

#include "base/task.h"

#include <pthread.h>

typedef struct App App;

typedef struct {
    /* On its own thread. It may read what is read-only once built, and touch nothing else but `payload`. */
    bool (*run)(void *payload, Task *task, Error *error);
    /* On the screen's thread, exactly once. `error` is NULL after success. The payload is freed afterwards.
     */
    void (*finish)(App *app, void *payload, const Error *error);
} JobKind;

/* Holds one job at a time. */
typedef struct {
    const JobKind *kind; /* NULL when empty */
    void *payload;
    Task task;
    Error error;
    pthread_t thread;
    atomic_bool done;
    bool succeeded, threaded;
    int wake_descriptor; /* gets a byte when a job is done */
} JobSlot;

/* Cancels the slot's job first, if it has one. Takes `payload`, which came from malloc. */
void job_start(App *app, JobSlot *slot, const JobKind *kind, void *payload);
/* Finishes the job if it is done, and returns whether it was. */
bool job_collect(App *app, JobSlot *slot);
/* Waits for the job to stop, and finishes it as cancelled. */
void job_cancel(App *app, JobSlot *slot);
