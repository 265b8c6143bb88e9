#include "sync/sync.h"

#include "sync/finder.h"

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
    bool has_futex_arguments = false, has_bare_futexes = false, has_breaks = false, dropped = false;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        dropped |= thread_code_of(finder, id)->facts.operations_dropped;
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
        sync, sync->code && (trace->type_bits & (FILE_TYPE_NO_DATA | FILE_TYPE_FILTERED)),
        "the trace lacks loads and stores, so only waits that blocked are known, in their recorded order");
    add_missing(sync, sync->code && lacks_library_names(sync->code),
                "some code has no symbols, so its locks are known only where a thread blocked on them");
    add_missing(
        sync, sync->code && runs_goroutines(sync->code),
        "goroutines wait on channels and mutexes without the kernel, so only the waits of Go's own threads are known");
    add_missing(sync, has_breaks, "what threads did between the traced stretches is unknown");
    add_missing(sync, dropped,
                "there were too many atomic instructions to keep, so some hand-made locks are incomplete");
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

static Finder finder_new(Sync *sync, Task *task) {
    const Trace *trace = sync->trace;
    Finder finder = {sync, trace, NEW(uint32_t, trace->threads.count),
                     NEW(ThreadEvents, trace->threads.count)};
    Map numbers = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        uint64_t *number = map_at(&numbers, word_key(thread->workload, thread->history.facts.pid));
        *number = *number ? *number : numbers.count;
        finder.processes[id] = (uint32_t)(*number - 1);
    }
    map_free(&numbers);
    task_for_each(task, trace->threads.count, sift_events, &finder);
    return finder;
}

static void finder_free(Finder *finder) {
    for (ThreadEvents *own = finder->events; own < finder->events + finder->trace->threads.count; own++) {
        ARRAY_FREE(&own->not_futex);
        ARRAY_FREE(&own->unexplained);
        free(own->locks);
    }
    ARRAY_EACH (ops, &finder->ops)
        ARRAY_FREE(ops);
    ARRAY_FREE(&finder->ops);
    free(finder->events);
    free(finder->processes);
    map_free(&finder->lock_ids);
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

typedef struct {
    Finder *finder;
    Matcher *matcher;
} Search;

static void search(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Search *both = context;
    if (item == 0) {
        find_library_locks(both->finder);
        find_hand_made_locks(both->finder);
    } else {
        both->matcher = match_wakes(both->finder);
    }
}

Sync *sync_new(const Trace *trace, const Code *code, Task *task, Error *error) {
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){trace, code, NEW(ThreadSync, trace->threads.count)};

    Finder finder = finder_new(sync, task);
    Search both = {&finder};
    task_for_each(task, 2, search, &both);
    if (both.matcher)
        link_wakes(both.matcher, task);
    if (!task_cancelled(task)) {
        find_hand_offs(&finder);
        find_spawns(&finder);
        find_exits(&finder);
        index_links(sync, task);
        make_gates(&finder, task);
        name_locks(sync);
        note_missing(&finder);
    }
    finder_free(&finder);
    if (task_check(task, error))
        return sync;
    sync_free(sync);
    return NULL;
}

Sync *sync_of_spawns(const Trace *trace, Task *task) {
    Sync *sync = NEW(Sync, 1);
    *sync = (Sync){trace, NULL, NEW(ThreadSync, trace->threads.count)};
    Finder finder = finder_new(sync, task);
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
        ARRAY_FREE(&own->gates);
    }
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
    static const char *const NAMES[] = {
        [LOCK_MUTEX] = "mutex",         [LOCK_READ_WRITE] = "rwlock", [LOCK_CONDITION] = "condition",
        [LOCK_SEMAPHORE] = "semaphore", [LOCK_BARRIER] = "barrier",   [LOCK_FUTEX] = "futex"};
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
