/* Which wake ended which futex wait. The trace says how many a wake woke, but not whom.
 *
 * Wakes are taken in order of their starts. Each takes that many of the successful waits on its word that
 * overlap it in time, the longest waiting first, as the kernel's queue would have it. A link is certain if
 * its wait overlaps no other wake that woke anybody. */
#include "sync/finder.h"

#include <stdlib.h>

#define NONE UINT32_MAX

enum { AHEAD = 16 }; /* in order of time the calls lie all over memory, so they are fetched this far ahead */

typedef struct {
    uint64_t start_us;
    int64_t end_us;
    const Event *event;
    ThreadId thread;
    uint32_t word;
} Timed;

typedef ARRAY(Timed) TimedCalls;

typedef struct {
    uint32_t first, last;    /* of its queue of waits */
    int64_t waking_until_us; /* the latest end of its wakes so far */
} WordState;

typedef struct {
    uint32_t next; /* in its queue */
    uint32_t wake; /* that ended it, or NONE */
    bool doubted;  /* an earlier wake overlaps it too */
} WaitState;

struct Matcher {
    Finder *finder;
    TimedCalls waits, wakes;
    Map word_numbers;
    ARRAY(WordState) words;
    WaitState *states;
};

/* Processes may share a word that is not private. */
static uint32_t word_of(Matcher *matcher, ThreadId thread, const Event *call, uint64_t address) {
    const Finder *finder = matcher->finder;
    const uint32_t owner = call->flags & CALL_FUTEX_SHARED
                               ? UINT16_MAX - finder->trace->threads.at[thread].workload
                               : finder->processes[thread];
    uint64_t *number = map_at(&matcher->word_numbers, word_key(owner, address));
    if (!*number) {
        ARRAY_PUSH(&matcher->words, (WordState){NONE, NONE, -1});
        *number = matcher->words.count;
    }
    return (uint32_t)(*number - 1);
}

static void gather_calls(Matcher *matcher, ThreadId id) {
    const Thread *thread = &matcher->finder->trace->threads.at[id];
    ARRAY_EACH (event, &thread->history.events) {
        const bool waits = event->flags & CALL_FUTEX_WAIT;
        if (!event_is_futex(event) || event->flags & (CALL_FAILED | CALL_WOKE_NOBODY) ||
            (waits && event->instrs == thread_instrs(thread)))
            continue;
        const Bounds bounds = event_bounds(thread, event);
        TimedCalls *calls = waits ? &matcher->waits : &matcher->wakes;
        ARRAY_PUSH(calls, (Timed){(uint64_t)bounds.start_us, bounds.end_us, event, id,
                                  word_of(matcher, id, event, event->value)});
    }
}

/* A wait that is moved goes before those that have not begun by then. */
static void enqueue(Matcher *matcher, uint32_t word, uint32_t wait, int64_t by_us) {
    WordState *queue = &matcher->words.at[word];
    uint32_t *link = queue->first == NONE ? &queue->first : &matcher->states[queue->last].next;
    if (queue->first != NONE && (int64_t)matcher->waits.at[queue->last].start_us > by_us)
        for (link = &queue->first; (int64_t)matcher->waits.at[*link].start_us <= by_us;)
            link = &matcher->states[*link].next;
    matcher->states[wait].next = *link;
    queue->last = *link == NONE ? wait : queue->last;
    *link = wait;
}

/* Takes the first wait that overlaps the wake out of a word's queue, with those that ended before it. */
static uint32_t dequeue(Matcher *matcher, uint32_t word, const Timed *wake) {
    WordState *queue = &matcher->words.at[word];
    while (queue->first != NONE && (int64_t)matcher->waits.at[queue->first].start_us <= wake->end_us) {
        const uint32_t wait = queue->first;
        queue->first = matcher->states[wait].next;
        if (matcher->waits.at[wait].end_us >= (int64_t)wake->start_us)
            return wait;
    }
    return NONE;
}

/* Returns how many it found. */
static uint64_t wake_some(Matcher *matcher, uint32_t word, uint32_t nth, uint64_t most) {
    const Timed *wake = &matcher->wakes.at[nth];
    uint64_t woken = 0;
    for (uint32_t wait; woken < most && (wait = dequeue(matcher, word, wake)) != NONE; woken++) {
        matcher->states[wait].wake = nth;
        matcher->states[wait].doubted =
            word != matcher->waits.at[wait].word ||
            matcher->words.at[word].waking_until_us >= (int64_t)matcher->waits.at[wait].start_us;
    }
    matcher->words.at[word].waking_until_us = MAX(matcher->words.at[word].waking_until_us, wake->end_us);
    return woken;
}

static void play_wake(Matcher *matcher, uint32_t nth) {
    const Timed *wake = &matcher->wakes.at[nth];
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

/* For each wake, when the next on its word starts. */
static uint64_t *next_wake_starts(const Matcher *matcher) {
    uint64_t *starts = memory_dense(matcher->wakes.count, sizeof *starts),
             *latest = NEW(uint64_t, matcher->words.count);
    for (size_t i = matcher->wakes.count; i-- > 0;) {
        starts[i] = latest[matcher->wakes.at[i].word] - 1;
        latest[matcher->wakes.at[i].word] = matcher->wakes.at[i].start_us + 1;
    }
    free(latest);
    return starts;
}

static void reserve_links(const Matcher *matcher) {
    const Sync *sync = matcher->finder->sync;
    size_t *counts = NEW(size_t, sync->trace->threads.count);
    ARRAY_EACH (wait, &matcher->waits)
        counts[wait->thread]++;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        ARRAY_RESERVE(&sync->threads[id].links, counts[id] + 1);
    free(counts);
}

static void prefetch_link(const Matcher *matcher, size_t nth) {
    const Timed *wait = &matcher->waits.at[nth];
    const Finder *finder = matcher->finder;
    const ThreadSync *own = &finder->sync->threads[wait->thread];
    __builtin_prefetch(wait->event);
    __builtin_prefetch(own->links.at + own->links.count);
    __builtin_prefetch(
        &finder->event_locks[wait->thread]
                            [wait->event - finder->trace->threads.at[wait->thread].history.events.at]);
    if (matcher->states[nth].wake != NONE)
        __builtin_prefetch(matcher->wakes.at[matcher->states[nth].wake].event);
}

static void link_waits(Matcher *matcher, Calls *unexplained) {
    uint64_t *next_starts = next_wake_starts(matcher);
    reserve_links(matcher);
    for (size_t i = 0; i < matcher->waits.count; i++) {
        prefetch_link(matcher, MIN(i + AHEAD, matcher->waits.count - 1));
        const Timed *wait = &matcher->waits.at[i];
        const WaitState *state = &matcher->states[i];
        if (state->wake == NONE) {
            ARRAY_PUSH(unexplained, (Call){wait->thread, wait->event});
            continue;
        }
        const Timed *wake = &matcher->wakes.at[state->wake];
        add_link(matcher->finder, LINK_WAKE, (Point){wake->thread, wake->event->instrs},
                 (Point){wait->thread, wait->event->instrs}, wait->event,
                 !state->doubted && next_starts[state->wake] > (uint64_t)wait->end_us);
    }
    free(next_starts);
}

/* Hand-offs name their target, and end its first parking that is not over yet. */
static void link_hand_offs(Finder *finder) {
    const Trace *trace = finder->trace;
    TimedCalls hand_offs = {0};
    Map ids = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        *map_at(&ids, word_key(thread->workload, thread->history.facts.tid)) = id + 1;
        ARRAY_EACH (event, &thread->history.events)
            if (event->kind == EVENT_HAND_OFF || event->kind == EVENT_UNPARK)
                ARRAY_PUSH(&hand_offs, (Timed){(uint64_t)event_bounds(thread, event).start_us,
                                               event_bounds(thread, event).end_us, event, id});
    }
    ARRAY_SORT_BY_KEY(&hand_offs);
    size_t *next_events = NEW(size_t, trace->threads.count);
    ARRAY_EACH (hand_off, &hand_offs) {
        const uint64_t known =
            map_get(&ids, word_key(trace->threads.at[hand_off->thread].workload, hand_off->event->value));
        const Thread *target = known ? &trace->threads.at[known - 1] : NULL;
        for (size_t *next = target ? &next_events[known - 1] : NULL;
             target && *next < target->history.events.count;) {
            const Event *parking = &target->history.events.at[(*next)++];
            const Bounds bounds = event_bounds(target, parking);
            if ((parking->kind != EVENT_PARK && parking->kind != EVENT_HAND_OFF) ||
                bounds.end_us < (int64_t)hand_off->start_us)
                continue;
            add_link(finder, LINK_HAND_OFF, (Point){hand_off->thread, hand_off->event->instrs},
                     (Point){(ThreadId)(known - 1), parking->instrs}, NULL,
                     bounds.start_us <= hand_off->end_us);
            break;
        }
    }
    free(next_events);
    map_free(&ids);
    ARRAY_FREE(&hand_offs);
}

Matcher *match_wakes(Finder *finder) {
    Matcher *matcher = NEW(Matcher, 1);
    matcher->finder = finder;
    ARRAY_RESERVE(&matcher->waits, finder->trace->syscalls);
    ARRAY_RESERVE(&matcher->wakes, finder->trace->syscalls);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        gather_calls(matcher, id);
    ARRAY_SORT_BY_KEY(&matcher->waits);
    ARRAY_SORT_BY_KEY(&matcher->wakes);
    matcher->states = memory_dense(matcher->waits.count, sizeof(WaitState));
    for (uint32_t wait = 0; wait < matcher->waits.count; wait++) {
        matcher->states[wait].wake = NONE;
        enqueue(matcher, matcher->waits.at[wait].word, wait, INT64_MAX);
    }
    for (uint32_t wake = 0; wake < matcher->wakes.count; wake++) {
        __builtin_prefetch(matcher->wakes.at[MIN(wake + AHEAD, matcher->wakes.count - 1)].event + 1);
        play_wake(matcher, wake);
    }
    return matcher;
}

void link_wakes(Matcher *matcher, Calls *unexplained) {
    link_waits(matcher, unexplained);
    link_hand_offs(matcher->finder);
    matcher->finder->woken_waits = matcher->waits.count;
    free(matcher->states);
    ARRAY_FREE(&matcher->waits);
    ARRAY_FREE(&matcher->wakes);
    ARRAY_FREE(&matcher->words);
    map_free(&matcher->word_numbers);
    free(matcher);
}
