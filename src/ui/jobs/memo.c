#include "ui/jobs/memo.h"

#include "ui/app.h"

#include <stdlib.h>
#include <string.h>

struct Memo {
    const MemoKind *kind;
    const Timeline *timeline;
    void *key, *result;   /* `key` is NULL until the first is done */
    void *wanted, *fresh; /* the job's */
    JobSlot slot;
};

static Memo *find(const App *app, const MemoKind *kind, const Timeline *timeline) {
    ARRAY_EACH (memo, &app->memos)
        if ((*memo)->kind == kind && (*memo)->timeline == timeline)
            return *memo;
    return NULL;
}

static void release(const Memo *memo, void *result) {
    if (result)
        memo->kind->release(result);
}

static bool compute(void *payload, Task *task, Error *error) {
    Memo *memo = *(Memo **)payload;
    memo->fresh = memo->kind->compute(memo->timeline, memo->wanted, task, error);
    return memo->fresh != NULL;
}

static void finish(App *app, void *payload, const Error *error) {
    Memo *memo = *(Memo **)payload;
    if (error && error->kind == ERROR_CANCELLED) {
        release(memo, memo->fresh);
        free(memo->wanted);
        return;
    }
    release(memo, memo->result);
    free(memo->key);
    memo->key = memo->wanted;
    memo->result = memo->fresh;
    app->page_view = NULL;
    if (error)
        app_report(app, error);
    else if (memo->kind->arrived)
        memo->kind->arrived(app, memo->timeline, memo->result);
}

const void *memo_get(App *app, const MemoKind *kind, const Timeline *timeline, const void *key) {
    static const JobKind COMPUTE = {compute, finish};
    Memo *memo = find(app, kind, timeline);
    if (!memo) {
        memo = NEW(Memo, 1);
        *memo = (Memo){kind, timeline};
        ARRAY_PUSH(&app->memos, memo); /* NOLINT(bugprone-sizeof-expression): it holds pointers */
    }
    if (memo->slot.kind && kind->answers(memo->wanted, key))
        return memo->result;
    job_cancel(app, &memo->slot);
    if (!memo->key || !kind->answers(memo->key, key)) {
        Memo **payload = NEW(Memo *, 1);
        *payload = memo;
        memo->wanted = memcpy(memory_zeroed(1, kind->key_bytes), key, kind->key_bytes);
        job_start(app, &memo->slot, &COMPUTE, (void *)payload);
    }
    return memo->result;
}

const void *memo_peek(const App *app, const MemoKind *kind, const Timeline *timeline) {
    const Memo *memo = find(app, kind, timeline);
    return memo ? memo->result : NULL;
}

const Task *memos_task(const App *app) {
    ARRAY_EACH (memo, &app->memos)
        if ((*memo)->slot.kind)
            return &(*memo)->slot.task;
    return NULL;
}

void memos_collect(App *app) {
    for (size_t i = 0; i < app->memos.count; i++)
        job_collect(app, &app->memos.at[i]->slot);
}

void memos_cancel(App *app) {
    ARRAY_EACH (memo, &app->memos)
        job_cancel(app, &(*memo)->slot);
}

void memos_forget(App *app, const Timeline *timeline) {
    for (size_t i = app->memos.count; i-- > 0;) {
        Memo *memo = app->memos.at[i];
        if (timeline && memo->timeline != timeline)
            continue;
        job_cancel(app, &memo->slot);
        release(memo, memo->result);
        free(memo->key);
        free(memo);
        app->memos.at[i] = app->memos.at[--app->memos.count];
    }
    app->page_view = NULL;
}
