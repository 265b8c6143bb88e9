#include "ui/jobs/job.h"

#include "ui/app.h"

#include <unistd.h>

static void *run(void *argument) {
    JobSlot *slot = argument;
    slot->succeeded = slot->kind->run(slot->payload, &slot->task, &slot->error);
    slot->done = true;
    (void)!write(slot->wake_descriptor, "", 1);
    return NULL;
}

void job_start(App *app, JobSlot *slot, const JobKind *kind, void *payload) {
    job_cancel(app, slot);
    *slot =
        (JobSlot){kind, payload, {.workers = app->request->workers}, .wake_descriptor = app->wake_pipe[1]};
    slot->threaded = pthread_create(&slot->thread, NULL, run, slot) == 0;
    if (!slot->threaded)
        run(slot);
}

static void finish(App *app, JobSlot *slot) {
    if (slot->threaded)
        pthread_join(slot->thread, NULL);
    const JobKind *kind = slot->kind;
    void *payload = slot->payload;
    Error error = slot->error;
    const bool succeeded = task_check(&slot->task, &error) && slot->succeeded;
    slot->kind = NULL; /* before finishing, which may start the next job */
    kind->finish(app, payload, succeeded ? NULL : &error);
    free(payload);
}

bool job_collect(App *app, JobSlot *slot) {
    if (!slot->kind || !slot->done)
        return false;
    finish(app, slot);
    return true;
}

void job_cancel(App *app, JobSlot *slot) {
    if (!slot->kind)
        return;
    slot->task.cancelled = true;
    finish(app, slot);
}
