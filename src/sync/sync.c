#include "sync/sync.h"

#include "sync/find/permits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_missing(Sync *sync, bool applies, const char *words) {
    if (applies)
        ARRAY_PUSH(&sync->missing, memory_format("%s", words));
}

/* Whether a library that threads synchronise through ran without its symbols. */
static bool lacks_library_names(const Code *code) {
    ARRAY_EACH (function, &code->functions)
        if (!function->binary &&
            (text_starts_with(function->module, "libc.") ||
             text_starts_with(function->module, "libpthread") ||
             text_starts_with(function->module, "libc-") || text_starts_with(function->module, "ld-musl") ||
             strcmp(function->module, "[unknown]") == 0))
            return true;
    return false;
}

static bool runs_goroutines(const Code *code) {
    ARRAY_EACH (function, &code->functions)
        if (strcmp(function->name, "runtime.gopark") == 0)
            return true;
    return false;
}

static void note_missing(const Finder *finder) {
    Sync *sync = finder->sync;
    const Trace *trace = sync->trace;
    bool has_futex_arguments = false, has_bare_futexes = false, has_breaks = false;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        has_futex_arguments |= finder->events[id].not_futex.count < thread->history.events.count;
        ARRAY_EACH (other, &finder->events[id].not_futex) {
            has_bare_futexes |= other->event->kind == EVENT_CALL && !other->event->value &&
                                syscall_is_futex(thread->architecture, other->event->number);
            has_breaks |= event_is_break(other->event) && other->event->kind != EVENT_EXEC;
        }
    }
    const bool knows_calls = trace->syscalls > 0 && architecture_of(trace->type_bits) != ARCH_UNKNOWN;
    if (trace->threads.count < 2)
        return;
    const char *why = NULL;
    if (!sync->code)
        why = "the trace is filtered, so its instruction counts are not the program's";
    else if (!trace->times_real)
        why = "the trace has no measured times, so it does not show which wake ended which wait";
    else if (!has_futex_arguments && (has_bare_futexes || !knows_calls) && sync->link_count == 0)
        why = "the trace has no futex arguments, so it does not show what threads waited for";
    else if (!has_futex_arguments && has_bare_futexes)
        why =
            "the trace has no futex arguments, so it shows who started each thread but not what they waited for";
    else if (2 * finder->unlinked_waits > finder->woken_waits && finder->unlinked_waits > 2)
        why = "most futex waits were ended by something that is not in the trace";
    sync->no_forecast = why ? memory_format("%s", why) : NULL;
    add_missing(
        sync, !knows_calls,
        "the trace has no system call numbers, so it does not show who started each thread; all count as there from the start");
    add_missing(
        sync, sync->code && !has_all_accesses(trace->type_bits),
        "the trace lacks loads and stores, so only waits that blocked are known, in their recorded order");
    add_missing(sync, finder->lacks_library_names,
                "some code has no symbols, so its locks and waits are known only by what they do to memory");
    add_missing(sync, sync->code && runs_goroutines(sync->code),
                "what goroutines pass through channels counts only toward the upper end of the range");
    add_missing(sync, has_breaks, "what threads did between the traced stretches is unknown");
    if (finder->traffic->busy_words.count)
        ARRAY_PUSH(
            &sync->missing,
            memory_format(
                "%s had too many accesses to follow them all, so waits and jobs that go by such a word may be missed",
                format_plural(finder->traffic->busy_words.count, "shared word").text));
    if (finder->unlinked_waits)
        ARRAY_PUSH(&sync->missing,
                   memory_format("no traced thread ended %s of %s", format_count(finder->unlinked_waits).text,
                                 format_plural(finder->woken_waits, "futex wait").text));
}

static void sift_events(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Finder *finder = context;
    const History *history = &finder->trace->threads.at[item].history;
    finder->events[item].locks = NEW(LockId, history->events.count);
    ARRAY_EACH (event, &history->events)
        if (!event_is_futex(event))
            ARRAY_PUSH(&finder->events[item].not_futex, (EventRef){event});
}

static Finder finder_new(Sync *sync, const Traffic *traffic, Task *task) {
    const Trace *trace = sync->trace;
    Finder finder = {sync,
                     trace,
                     traffic,
                     number_processes(trace),
                     NEW(ThreadEvents, trace->threads.count),
                     .lacks_library_names = sync->code && lacks_library_names(sync->code)};
    task_for_each(task, trace->threads.count, sift_events, &finder);
    return finder;
}

static void finder_free(Finder *finder) {
    for (ThreadEvents *own = finder->events; own < finder->events + finder->trace->threads.count; own++) {
        ARRAY_FREE(&own->not_futex);
        ARRAY_FREE(&own->unexplained);
        ARRAY_FREE(&own->holds);
        ARRAY_FREE(&own->condition_waits);
        ARRAY_FREE(&own->gates);
        free(own->locks);
    }
    ARRAY_EACH (ops, &finder->ops)
        ARRAY_FREE(ops);
    ARRAY_FREE(&finder->ops);
    free(finder->events);
    free(finder->processes);
    map_free(&finder->lock_ids);
    postings_free(&finder->words);
    map_free(&finder->word_numbers);
    ARRAY_FREE(&finder->word_kinds);
    map_free(&finder->lock_words);
    map_free(&finder->wait_sites);
    map_free(&finder->awaited_writers);
    map_free(&finder->permit_locks);
    map_free(&finder->doubt_ids);
}

static void sort_links_out(void *context, size_t item, uint32_t worker) {
    (void)worker;
    ARRAY_SORT_BY_KEY(&((Sync *)context)->threads[item].links_out);
}

void index_links(Sync *sync, Task *task) {
    const size_t count = sync->trace->threads.count;
    size_t *starts = NEW(size_t, count + 1);
    for (ThreadId id = 0; id < count; id++)
        ARRAY_EACH (link, &sync->threads[id].links)
            starts[link->from + 1]++;
    for (ThreadId id = 0; id < count; id++)
        starts[id + 1] += starts[id];
    sync->link_count = starts[count];
    sync->all_links_out = memory_dense(sync->link_count, sizeof(Keyed));
    for (ThreadId id = 0; id < count; id++)
        sync->threads[id].links_out.at = sync->all_links_out + starts[id];
    for (ThreadId id = 0; id < count; id++) {
        ARRAY_EACH (link, &sync->threads[id].links) {
            KeyedList *out = &sync->threads[link->from].links_out;
            out->at[out->count++] = (Keyed){
                link->from_position, (uint64_t)id << 32 | (uint64_t)(link - sync->threads[id].links.at)};
        }
    }
    free(starts);
    task_for_each(task, count, sort_links_out, sync);
}

bool index_gates(Sync *sync) {
    bool sound = true;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        uint64_t instrs = 0;
        ARRAY_EACH (spin, &sync->threads[id].spins) {
            spin->earlier_instrs = instrs;
            instrs += spin->to - spin->from;
        }
        sync->spinning_instrs += instrs;
    }
    for (ThreadId id = 0; sync->pools.count && id < sync->trace->threads.count; id++)
        ARRAY_EACH (gate, &sync->threads[id].gates)
            if (gate_kind(gate) == GATE_JOB)
                ARRAY_PUSH(&sync->pools.at[gate->object].order, (Job){NO_THREAD});
    for (ThreadId id = 0; sync->pools.count && id < sync->trace->threads.count; id++) {
        const Gates *gates = &sync->threads[id].gates;
        ARRAY_EACH (gate, gates) {
            if (gate_kind(gate) != GATE_JOB)
                continue;
            const Pool *pool = &sync->pools.at[gate->object];
            sound =
                sound && gate->count < pool->order.count && pool->order.at[gate->count].thread == NO_THREAD;
            if (sound)
                pool->order.at[gate->count] = (Job){id, (uint32_t)(gate - gates->at)};
        }
    }
    return sound;
}

typedef struct {
    Finder *finder;
    Traffic unexplained;
    Matcher *matcher;
} Search;

static void search(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Search *both = context;
    if (item == 0) {
        find_library_locks(both->finder);
        index_words(both->finder);
        find_hand_made_locks(both->finder);
        index_holds(both->finder);
        find_waits(both->finder, both->unexplained.threads);
        find_futex_words(both->finder);
    } else {
        both->matcher = match_wakes(both->finder);
    }
}

Sync *sync_of_traffic(const Trace *trace, const Code *code, const Traffic *traffic, Task *task,
                      Error *error) {
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){trace, code, NEW(ThreadSync, trace->threads.count)};
    Finder finder = finder_new(sync, traffic, task);
    Search both = {&finder, {NEW(ThreadTraffic, trace->threads.count), trace->threads.count}};
    task_for_each(task, 2, search, &both);
    if (both.matcher)
        link_wakes(both.matcher, task);
    if (!task_cancelled(task)) {
        find_hand_offs(&finder);
        find_spawns(&finder);
        find_exits(&finder);
        find_vain_wakes(&finder);
        find_doubts(&finder, both.unexplained.threads);
        find_channels(&finder);
        gate_sync_ops(&finder);
        free_permit_wakes(&finder);
        find_pools(&finder, task);
        index_links(sync, task);
        make_gates(&finder, task);
    }
    if (!task_cancelled(task)) {
        settle_gates(&finder);
        index_gates(sync);
        name_locks(sync);
        note_missing(&finder);
    }
    traffic_free(&both.unexplained);
    finder_free(&finder);
    if (task_check(task, error))
        return sync;
    sync_free(sync);
    return NULL;
}

static Sync *sync_watching(const Trace *trace, const Code *code, const Map *more_words, Task *task,
                           Error *error) {
    Traffic traffic;
    Sync *sync = NULL;
    if (traffic_read(&traffic, trace, code, more_words, task, error)) {
        task_begin(task, "Finding who waits for whom", 0, false);
        sync = sync_of_traffic(trace, code, &traffic, task, error);
    }
    traffic_free(&traffic);
    return sync;
}

/* Which of a word's stores a wait needs shows only if all are listed, and that takes another pass. */
Sync *sync_new(const Trace *trace, const Code *code, Task *task, Error *error) {
    Sync *sync = sync_watching(trace, code, &(Map){0}, task, error);
    if (!sync || !sync->unlisted_waits.count)
        return sync;
    Map more_words = sync->unlisted_waits;
    sync->unlisted_waits = (Map){0};
    sync_free(sync);
    sync = sync_watching(trace, code, &more_words, task, error);
    map_free(&more_words);
    return sync;
}

Sync *sync_of_spawns(const Trace *trace, Task *task) {
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){trace, NULL, NEW(ThreadSync, trace->threads.count)};
    Finder finder = finder_new(sync, NULL, task);
    if (!task_cancelled(task))
        find_spawns(&finder);
    finder_free(&finder);
    return sync;
}

void sync_free(Sync *sync) {
    if (!sync)
        return;
    for (ThreadSync *own = sync->threads; own < sync->threads + sync->trace->threads.count; own++) {
        ARRAY_FREE(&own->links);
        ARRAY_FREE(&own->uses);
        ARRAY_FREE(&own->spins);
        ARRAY_FREE(&own->gates);
    }
    ARRAY_EACH (pool, &sync->pools)
        ARRAY_FREE(&pool->order);
    ARRAY_FREE(&sync->pools);
    map_free(&sync->unlisted_waits);
    ARRAY_FREE(&sync->doubts);
    ARRAY_FREE(&sync->locks);
    messages_free(&sync->missing);
    free(sync->no_forecast);
    free(sync->all_gates);
    free(sync->all_links_out);
    free(sync->threads);
    free(sync);
}

const char *link_kind_name(LinkKind kind) {
    static const char *const NAMES[] = {
        [LINK_WAKE] = "wake", [LINK_SPAWN] = "spawn", [LINK_EXIT] = "exit", [LINK_HAND_OFF] = "handoff"};
    return NAMES[kind];
}

const char *lock_kind_name(LockKind kind) {
    static const char *const NAMES[] = {[LOCK_MUTEX] = "mutex",
                                        [LOCK_READ_WRITE] = "rwlock",
                                        [LOCK_CONDITION] = "condition",
                                        [LOCK_SEMAPHORE] = "semaphore",
                                        [LOCK_BARRIER] = "barrier",
                                        [LOCK_FUTEX] = "futex",
                                        [LOCK_FLAG] = "flag"};
    return NAMES[kind];
}

size_t first_link_from(const ThreadSync *thread, uint64_t position) {
    size_t place;
    BISECT(place, i, 0, thread->links.count, thread->links.at[i].to_position < position);
    return place;
}

size_t first_gate_from(const ThreadSync *thread, uint64_t position) {
    size_t place;
    BISECT(place, i, 0, thread->gates.count, gate_position(&thread->gates.at[i]) < position);
    return place;
}

size_t first_spin_from(const ThreadSync *thread, uint64_t position) {
    size_t place;
    BISECT(place, i, 0, thread->spins.count, thread->spins.at[i].to <= position);
    return place;
}

static uint64_t spinning_before(const ThreadSync *thread, uint64_t position) {
    if (!thread->spins.count)
        return 0;
    const Spin *spin = &thread->spins.at[MIN(first_spin_from(thread, position), thread->spins.count - 1)];
    return spin->earlier_instrs + CLAMP(position, spin->from, spin->to) - spin->from;
}

uint64_t instrs_spinning(const Sync *sync, InstrRange range) {
    return spinning_before(&sync->threads[range.thread], range.to) -
           spinning_before(&sync->threads[range.thread], range.from);
}
