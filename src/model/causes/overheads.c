#include "model/causes/overheads.h"

#include "model/causes/verdict.h"

enum {
    LEAST_PERCENT = 10,
    CALL_INSTRS = 500,   /* what a system call is worth, if it does not block */
    TRACER_CALL_US = 20, /* what recording adds to its time */
    TAKING_INSTRS = 100, /* what the move of a shared line between cores is worth */
    SMALL_JOB_PERCENT = 20,
};

static Bottleneck *add(Causes *causes, BottleneckKind kind, uint64_t cost, InstrRange place, LockId lock) {
    ARRAY_PUSH(&causes->bottlenecks, (Bottleneck){kind, cost, place, lock});
    return ARRAY_LAST(&causes->bottlenecks);
}

/* Spinning */

typedef struct {
    uint64_t instrs;
    ThreadId thread;
    const Spin *longest;
} Spinning;

/* A spinning thread holds a core and delays nobody, so it ranks as its share of all instructions would on the
 * path. */
static void add_spinning(Causes *causes, const Spinning *found) {
    const Sync *sync = causes->sync;
    const Spin *spin = found->longest;
    const double percent = percent_of((double)found->instrs, (double)causes->path->work);
    if (percent < LEAST_PERCENT)
        return;
    const LockId lock = spin->lock;
    char *name = lock == NO_LOCK
                     ? NULL
                     : (sync->locks.at[sync->locks.at[lock].family].family_size > 1 ? lock_family_name
                                                                                    : lock_name)(sync, lock);
    Bottleneck *added =
        add(causes, BOTTLENECK_SPINNING, scale_by(causes->path->span, found->instrs, 2 * causes->path->work),
            (InstrRange){found->thread, spin->from, spin->to}, lock);
    text_append(&added->brief, "spinning%s%s", name ? " on " : "", name ? name : "");
    text_append(&added->text, "%s of all instructions, %s, are %s", format_percent(percent).text,
                format_compact((double)found->instrs).text, added->brief.at);
    const char *label = own_label(sync->code, spin->node);
    if (!name || !text_ends_with(name, label))
        text_append(&added->text, " in %s", label);
    free(name);
}

static void find_spinning(Causes *causes) {
    const Sync *sync = causes->sync;
    Spinning *by_family = NEW(Spinning, sync->locks.count + 1);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        ARRAY_EACH (spin, &sync->threads[id].spins) {
            Spinning *found =
                &by_family[spin->lock == NO_LOCK ? sync->locks.count : sync->locks.at[spin->lock].family];
            const bool is_longest =
                !found->longest || spin->to - spin->from > found->longest->to - found->longest->from;
            *found = (Spinning){found->instrs + spin->to - spin->from, is_longest ? id : found->thread,
                                is_longest ? spin : found->longest};
        }
    }
    for (size_t i = 0; i <= sync->locks.count; i++)
        if (by_family[i].longest)
            add_spinning(causes, &by_family[i]);
    free(by_family);
}

/* Calls under locks */

typedef struct {
    uint64_t latency_us;
    const Event *call;
    ThreadId thread;
} HeldCall;

typedef struct {
    ARRAY(HeldCall) calls;
    uint64_t waits, waited_us;
} HeldCalls;

static void gather_calls(const Sync *sync, ThreadId id, HeldCalls *by_lock) {
    const Thread *thread = &sync->trace->threads.at[id];
    const Event *events = thread->history.events.at;
    size_t first = 0;
    ARRAY_EACH (use, &sync->threads[id].uses) {
        by_lock[use->lock].waits += use->waits;
        by_lock[use->lock].waited_us += use->waited_us;
        GALLOP(first, i, first, thread->history.events.count, events[i].instrs <= use->asked);
        for (size_t i = first;
             !use->shared && i < thread->history.events.count && events[i].instrs < use->released; i++)
            if (events[i].instrs > use->taken && events[i].kind == EVENT_CALL &&
                (!event_is_futex(&events[i]) || events[i].flags & CALL_TIMED_OUT))
                ARRAY_PUSH(&by_lock[use->lock].calls,
                           (HeldCall){(uint64_t)MAX(call_latency_us(thread, &events[i]), 0), &events[i], id});
    }
}

/* By the median call, since any one may have been preempted; and no more than others really waited. */
static void add_calls(Causes *causes, LockId lock, HeldCalls *held) {
    const Sync *sync = causes->sync;
    ARRAY_SORT_BY_KEY(&held->calls);
    const HeldCall *median = &held->calls.at[held->calls.count / 2];
    const uint64_t each =
        CALL_INSTRS + (median->latency_us - MIN(median->latency_us, TRACER_CALL_US)) * NS_PER_US;
    const uint64_t cost = MIN(each * held->calls.count, held->waited_us * NS_PER_US);
    if (held->waits < 2 || percent_of((double)cost, (double)causes->path->span) < LEAST_PERCENT)
        return;
    const Thread *thread = &sync->trace->threads.at[median->thread];
    char *name = lock_name(sync, lock);
    Bottleneck *added =
        add(causes, BOTTLENECK_CALL_UNDER_LOCK, cost,
            (InstrRange){median->thread, median->call->instrs - 1, median->call->instrs}, lock);
    text_append(&added->brief, "calls of %s under %s", call_name(thread, median->call).text, name);
    text_append(&added->text,
                "%s is held across %s, such as %s for %s in %s; threads wait %s for it, as recorded", name,
                format_plural(held->calls.count, "system call").text, call_name(thread, median->call).text,
                format_duration((double)median->latency_us * NS_PER_US).text,
                own_label(sync->code, node_of_event(sync->code, median->thread, median->call)),
                format_duration((double)held->waited_us * NS_PER_US).text);
    free(name);
}

static void find_calls_under_locks(Causes *causes) {
    const Sync *sync = causes->sync;
    HeldCalls *by_lock = NEW(HeldCalls, sync->locks.count);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        gather_calls(sync, id, by_lock);
    for (LockId lock = 0; lock < sync->locks.count; lock++) {
        if (by_lock[lock].calls.count)
            add_calls(causes, lock, &by_lock[lock]);
        ARRAY_FREE(&by_lock[lock].calls);
    }
    free(by_lock);
}

/* Jobs */

static void add_small_jobs(Causes *causes, const Pool *pool) {
    const Sync *sync = causes->sync;
    const uint64_t overhead = pool->taking_instrs + TAKING_INSTRS * pool->jobs,
                   cost = MIN(overhead / pool->threads, causes->path->span);
    if (percent_of((double)overhead, (double)pool->instrs) < SMALL_JOB_PERCENT ||
        path_percent(causes, cost) < LEAST_PERCENT || !pool->order.count)
        return;
    const Job *job = &pool->order.at[pool->order.count / 2];
    const uint64_t position = gate_position(&sync->threads[job->thread].gates.at[job->gate]);
    char *name = pool_name(sync, pool);
    Bottleneck *added =
        add(causes, BOTTLENECK_SMALL_JOBS, cost,
            (InstrRange){job->thread, position - (position > 0), position + (position == 0)}, pool->lock);
    text_append(&added->brief, "taking jobs of %s instrs from %s",
                format_compact((double)pool->instrs / (double)pool->jobs).text, name);
    text_append(&added->text,
                "%s takes %s from %s, of only %s instrs each; larger ones would share the cost of taking",
                own_label(sync->code, pool->node), format_plural(pool->jobs, "job").text, name,
                format_compact((double)pool->instrs / (double)pool->jobs).text);
    free(name);
}

void find_overheads(Causes *causes) {
    if (!causes->sync->code)
        return;
    find_spinning(causes);
    find_calls_under_locks(causes);
    ARRAY_EACH (pool, &causes->sync->pools)
        add_small_jobs(causes, pool);
}
