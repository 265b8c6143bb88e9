/* Computes something in the background for a key, and keeps the result.
 *
 * A view asks at every frame for what it wants. It gets the latest result at once, which may be for an
 * earlier key, so the old picture stays up until the new one is ready. There is one memo for each kind and
 * timeline. */
#pragma once

#include "model/timeline/timeline.h"
#include "ui/jobs/job.h"

typedef struct {
    size_t key_bytes;
    /* Whether the result for the first key answers the second. */
    bool (*answers)(const void *key, const void *wanted);
    /* On its own thread. NULL on failure, which is shown once and not tried again for that key. */
    void *(*compute)(const Timeline *timeline, const void *key, Task *task, Error *error);
    void (*release)(void *result);
    void (*arrived)(App *app, const Timeline *timeline, const void *result); /* may be NULL */
} MemoKind;

typedef struct Memo Memo;
typedef ARRAY(Memo *) Memos;

/* Starts the work unless it is done or under way. The result, or NULL, holds until jobs are next collected.
 */
const void *memo_get(App *app, const MemoKind *kind, const Timeline *timeline, const void *key);
/* The same result, without starting anything. */
const void *memo_peek(const App *app, const MemoKind *kind, const Timeline *timeline);

/* The task of one that is being computed, or NULL. */
const Task *memos_task(const App *app);
void memos_collect(App *app);
void memos_cancel(App *app);
/* Drops the results for a timeline, or with NULL for all: before anything that their keys borrow goes. */
void memos_forget(App *app, const Timeline *timeline);
