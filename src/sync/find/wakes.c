/* Which wake ended which futex wait. The trace says how many a wake woke, but not whom.
 *
 * Wakes are taken in order of their starts. Each takes that many of the successful waits on its word that
 * overlap it in time, the longest waiting first, as the kernel's queue would have it. A link is certain if
 * its wait overlaps no other wake that woke anybody. */
#include "sync/find/finder.h"
#include "sync/find/postings.h"

#include <stdlib.h>

#define NONE UINT32_MAX

enum {
    AHEAD = 8,       /* in order of time the wakes lie all over memory, so they are fetched this far ahead */
    PAIRED_GROUP = 0 /* each word is a group of its own, but for those that a call names together */
};

typedef struct {
    uint64_t start_us;
    int64_t end_us;
    uint32_t word;
    uint32_t place; /* among the postings of waits */
    uint32_t next;  /* in its queue */
} Wait;

typedef struct {
    uint32_t first, last;    /* of its queue of waits */
    int64_t waking_until_us; /* the latest end of its wakes so far */
    uint64_t next_start_us;  /* while going back through its wakes */
} WordState;

typedef struct {
    uint64_t position;
    ThreadId thread;
    bool found, certain;
} Waker;

struct Matcher {
    Finder *finder;
    Map word_numbers;
    ARRAY(WordState) words;
    uint32_t paired_words;         /* they have the lowest numbers */
    Postings all_waits, all_wakes; /* events, by group */
    Waker *wakers;                 /* by place among the waits */

    /* Of the group at hand, in order of their starts. */
    ARRAY(Wait) waits;
    Calls wakes;
    ARRAY(uint64_t) next_starts_us; /* for each wake, of the next on its word */
};

/* Gathering */

/* Processes may share a word that is not private. */
static uint32_t word_of(Matcher *matcher, ThreadId thread, const Event *call, uint64_t address) {
    const Finder *finder = matcher->finder;
    const uint32_t owner = call->flags & CALL_FUTEX_SHARED
                               ? UINT16_MAX - finder->trace->threads.at[thread].workload
                               : finder->processes[thread];
    uint64_t *number = map_at(&matcher->word_numbers, word_key(owner, address));
    if (!*number) {
        ARRAY_PUSH(&matcher->words, (WordState){NONE, NONE, -1, UINT64_MAX});
        *number = matcher->words.count;
    }
    return (uint32_t)(*number - 1);
}

static void number_paired_words(Matcher *matcher, ThreadId id) {
    const Event *events = matcher->finder->trace->threads.at[id].history.events.at;
    ARRAY_EACH (second, &matcher->finder->events[id].not_futex) {
        if (second->event->kind != EVENT_SECOND_WORD)
            continue;
        const Event *call = second->event;
        while (call > events && call->kind != EVENT_CALL)
            call--;
        word_of(matcher, id, call, call->value);
        word_of(matcher, id, call, second->event->value);
    }
    matcher->paired_words = (uint32_t)matcher->words.count;
}

static void post_calls(Matcher *matcher, ThreadId id) {
    const Thread *thread = &matcher->finder->trace->threads.at[id];
    ARRAY_EACH (event, &thread->history.events) {
        const bool waits = event->flags & CALL_FUTEX_WAIT;
        if (!event_is_futex(event) || event->flags & (CALL_FAILED | CALL_WOKE_NOBODY) ||
            (waits && event->instrs == thread_instrs(thread)))
            continue;
        const uint32_t word = word_of(matcher, id, event, event->value);
        postings_add(waits ? &matcher->all_waits : &matcher->all_wakes,
                     word < matcher->paired_words ? PAIRED_GROUP : word, id,
                     (uint32_t)(event - thread->history.events.at));
    }
}

static Call posted_call(Matcher *matcher, uint32_t group, Posting posting) {
    const Trace *trace = matcher->finder->trace;
    Call call =
        call_of(trace, posting.thread, &trace->threads.at[posting.thread].history.events.at[posting.item]);
    call.word =
        group < matcher->paired_words ? word_of(matcher, call.thread, call.event, call.event->value) : group;
    return call;
}

static void gather_group(Matcher *matcher, uint32_t group) {
    matcher->waits.count = matcher->wakes.count = 0;
    POSTINGS_EACH (wait, &matcher->all_waits, group) {
        const Call call = posted_call(matcher, group, wait);
        ARRAY_PUSH(&matcher->waits, (Wait){call.start_us, call.end_us, call.word, wait.place});
    }
    POSTINGS_EACH (wake, &matcher->all_wakes, group)
        ARRAY_PUSH(&matcher->wakes, posted_call(matcher, group, wake));
    ARRAY_SORT_BY_KEY(&matcher->waits);
    ARRAY_SORT_BY_KEY(&matcher->wakes);
    ARRAY_RESERVE(&matcher->next_starts_us, matcher->wakes.count);
    for (size_t i = matcher->wakes.count; i-- > 0;) {
        WordState *word = &matcher->words.at[matcher->wakes.at[i].word];
        matcher->next_starts_us.at[i] = word->next_start_us;
        word->next_start_us = matcher->wakes.at[i].start_us;
    }
}

/* Matching */

/* A wait that is moved goes before those that have not begun by then. */
static void enqueue(Matcher *matcher, uint32_t word, uint32_t wait, int64_t by_us) {
    WordState *queue = &matcher->words.at[word];
    uint32_t *link = queue->first == NONE ? &queue->first : &matcher->waits.at[queue->last].next;
    if (queue->first != NONE && (int64_t)matcher->waits.at[queue->last].start_us > by_us)
        for (link = &queue->first; (int64_t)matcher->waits.at[*link].start_us <= by_us;)
            link = &matcher->waits.at[*link].next;
    matcher->waits.at[wait].next = *link;
    queue->last = *link == NONE ? wait : queue->last;
    *link = wait;
}

/* Takes the first wait that overlaps the wake out of a word's queue, with those that ended before it. */
static uint32_t dequeue(Matcher *matcher, uint32_t word, const Call *wake) {
    WordState *queue = &matcher->words.at[word];
    while (queue->first != NONE && (int64_t)matcher->waits.at[queue->first].start_us <= wake->end_us) {
        const uint32_t wait = queue->first;
        queue->first = matcher->waits.at[wait].next;
        if (matcher->waits.at[wait].end_us >= (int64_t)wake->start_us)
            return wait;
    }
    return NONE;
}

/* Returns how many it found. */
static uint64_t wake_some(Matcher *matcher, uint32_t word, uint32_t nth, uint64_t most) {
    const Call *wake = &matcher->wakes.at[nth];
    uint64_t woken = 0;
    for (uint32_t first; woken < most && (first = dequeue(matcher, word, wake)) != NONE; woken++) {
        const Wait *wait = &matcher->waits.at[first];
        const bool certain = word == wait->word &&
                             matcher->words.at[word].waking_until_us < (int64_t)wait->start_us &&
                             matcher->next_starts_us.at[nth] > (uint64_t)wait->end_us;
        matcher->wakers[wait->place] = (Waker){wake->event->instrs, wake->thread, true, certain};
    }
    matcher->words.at[word].waking_until_us = MAX(matcher->words.at[word].waking_until_us, wake->end_us);
    return woken;
}

static void play_wake(Matcher *matcher, uint32_t nth) {
    const Call *wake = &matcher->wakes.at[nth];
    const History *history = &matcher->finder->trace->threads.at[wake->thread].history;
    const Event *second = NULL;
    uint64_t count = 1;
    for (const Event *event = wake->event + 1;
         event < history->events.at + history->events.count && event->kind != EVENT_CALL; event++) {
        count = event->kind == EVENT_WOKE ? event->value : count;
        second = event->kind == EVENT_SECOND_WORD ? event : second;
    }
    count -= wake_some(matcher, wake->word, nth, second ? MIN(count, second->number) : count);
    if (!second)
        return;
    const uint32_t other = word_of(matcher, wake->thread, wake->event, second->value);
    if (!(second->flags & CALL_FUTEX_WAIT))
        wake_some(matcher, other, nth, count);
    for (uint32_t wait; second->flags & CALL_FUTEX_WAIT && count-- > 0 &&
                        (wait = dequeue(matcher, wake->word, wake)) != NONE;)
        enqueue(matcher, other, wait, wake->end_us);
}

static void match_group(Matcher *matcher, uint32_t group) {
    gather_group(matcher, group);
    for (uint32_t wait = 0; wait < matcher->waits.count; wait++)
        enqueue(matcher, matcher->waits.at[wait].word, wait, INT64_MAX);
    for (uint32_t wake = 0; wake < matcher->wakes.count; wake++) {
        __builtin_prefetch(matcher->wakes.at[MIN(wake + AHEAD, matcher->wakes.count - 1)].event + 1);
        play_wake(matcher, wake);
    }
}

Matcher *match_wakes(Finder *finder) {
    Matcher *matcher = NEW(Matcher, 1);
    matcher->finder = finder;
    ARRAY_RESERVE(&matcher->all_waits.all, finder->trace->syscalls);
    ARRAY_RESERVE(&matcher->all_wakes.all, finder->trace->syscalls);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        number_paired_words(matcher, id);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        post_calls(matcher, id);
    matcher->wakers = memory_dense(matcher->all_waits.all.count, sizeof(Waker));
    for (uint32_t group = 0; group < matcher->all_waits.subjects.count; group++)
        match_group(matcher, group);
    postings_free(&matcher->all_wakes);
    ARRAY_FREE(&matcher->waits);
    ARRAY_FREE(&matcher->wakes);
    ARRAY_FREE(&matcher->next_starts_us);
    ARRAY_FREE(&matcher->words);
    map_free(&matcher->word_numbers);
    return matcher;
}

/* Linking */

static void link_thread(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Matcher *matcher = context;
    Finder *finder = matcher->finder;
    const ThreadId id = (ThreadId)item;
    const size_t first = postings_before(&matcher->all_waits, id),
                 end = postings_before(&matcher->all_waits, id + 1);
    ARRAY_RESERVE(&finder->sync->threads[id].links, end - first + 1); /* the last is for its spawn */
    for (size_t place = first; place < end; place++) {
        const Event *wait =
            &finder->trace->threads.at[id].history.events.at[matcher->all_waits.all.at[place].item];
        const Waker *waker = &matcher->wakers[place];
        if (waker->found)
            add_link(finder, LINK_WAKE, (Point){waker->thread, waker->position}, (Point){id, wait->instrs},
                     wait, waker->certain);
        else
            ARRAY_PUSH(&finder->events[id].unexplained, (EventRef){wait});
    }
}

void link_wakes(Matcher *matcher, Task *task) {
    task_for_each(task, matcher->finder->trace->threads.count, link_thread, matcher);
    matcher->finder->woken_waits = matcher->all_waits.all.count;
    postings_free(&matcher->all_waits);
    free(matcher->wakers);
    free(matcher);
}
