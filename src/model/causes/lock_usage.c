#include "model/causes/lock_usage.h"

#include <stdlib.h>

#include "base/files.h"
#include "model/timeline/instr_ranges.h"

typedef void UseSink(void *context, ThreadId thread, const Use *use);

static LockId counted_as(const Sync *sync, LockId lock, bool together) {
    return together ? sync->locks.at[lock].family : lock;
}

static void each_use(const Sync *sync, const InstrRanges *ranges, bool together, UseSink *sink,
                     void *context) {
    for (size_t i = 0; i < (ranges ? ranges->count : sync->trace->threads.count); i++) {
        const InstrRange range = ranges ? ranges->at[i] : (InstrRange){(ThreadId)i, 0, UINT64_MAX};
        const ThreadSync *own = &sync->threads[range.thread];
        size_t next;
        BISECT(next, tried, 0, own->uses.count, own->uses.at[tried].asked < range.from);
        for (; next < own->uses.count && own->uses.at[next].asked < range.to; next++) {
            Use use = own->uses.at[next];
            use.lock = counted_as(sync, use.lock, together);
            sink(context, range.thread, &use);
        }
    }
}

/* Usage */

size_t waits_of_use(const ThreadSlices *slices, const Use *use, size_t *next) {
    size_t first;
    GALLOP(first, i, *next, slices->count, slice_end_instr(slices->at[i]) < use->asked);
    for (*next = first; *next + 1 < slices->count && slice_end_instr(slices->at[*next]) <= use->taken;)
        ++*next;
    return first;
}

typedef struct {
    const Schedule *schedule;
    LockUsage *by_lock;
    ThreadId *last_user; /* by lock, plus 1 */
    ThreadId thread;
    size_t next_slice;
} Counter;

static void count_use(void *context, ThreadId thread, const Use *use) {
    Counter *counter = context;
    const Schedule *schedule = counter->schedule;
    LockUsage *usage = &counter->by_lock[use->lock];
    usage->acquisitions++;
    usage->held_instrs += use->released - use->taken;
    usage->threads += counter->last_user[use->lock] != thread + 1;
    counter->last_user[use->lock] = thread + 1;
    if (!schedule->clock.ticks) {
        usage->waits += use->waits;
        usage->blocked += (Time)use->waited_us * NS_PER_US;
        return;
    }
    const ThreadSlices *slices = &schedule->threads[thread];
    counter->next_slice = counter->thread == thread ? counter->next_slice : 0;
    counter->thread = thread;
    for (size_t i = waits_of_use(slices, use, &counter->next_slice); i < counter->next_slice; i++) {
        if (slices->at[i]->reason == END_BLOCKED) {
            usage->waits++;
            usage->blocked +=
                MAX(slice_ready(schedule, slices->at[i + 1], slices->at[i]) - slices->at[i]->time.end, 0);
        }
    }
}

static int compare_usages(const void *left, const void *right) {
    const LockUsage *a = left, *b = right;
    const int orders[] = {COMPARE(b->path_instrs, a->path_instrs), COMPARE(b->blocked, a->blocked),
                          COMPARE(b->waits, a->waits), COMPARE(b->acquisitions, a->acquisitions),
                          COMPARE(b->held_instrs, a->held_instrs)};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        if (orders[i])
            return orders[i];
    return COMPARE(a->lock, b->lock);
}

LockUsages lock_usages(const Causes *causes, const Timeline *timeline, const Scope *scope, bool together) {
    const size_t count = causes->sync->locks.count;
    Counter counter = {timeline->schedule, NEW(LockUsage, count), NEW(ThreadId, count)};
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    each_use(causes->sync, &ranges, together, count_use, &counter);
    ARRAY_EACH (lock, &causes->locks)
        counter.by_lock[counted_as(causes->sync, lock->lock, together)].path_instrs +=
            causes->sync->no_forecast ? 0 : lock->instrs;

    LockUsages usages = {0};
    for (LockId id = 0; id < count; id++) {
        counter.by_lock[id].lock = id;
        if (counter.by_lock[id].acquisitions)
            ARRAY_PUSH(&usages, counter.by_lock[id]);
    }
    ARRAY_SORT(&usages, compare_usages);
    ARRAY_FREE(&ranges);
    free(counter.by_lock);
    free(counter.last_user);
    return usages;
}

/* Sites */

typedef struct {
    const Sync *sync;
    LockId only; /* or NO_LOCK for all */
    LockDetail *details;
    uint64_t *uses;       /* of each, so far */
    Map holders, waiters; /* places plus 1, by lock and site */
} Detailer;

static LockSite *site_at(LockSites *sites, Map *places, uint64_t key, FunctionId function) {
    uint64_t *place = map_at(places, key);
    if (!*place) {
        ARRAY_PUSH(sites, (LockSite){function, NO_FUNCTION});
        *place = sites->count;
    }
    return &sites->at[*place - 1];
}

static const Event *first_wait(const Thread *thread, const Use *use) {
    for (size_t i = thread_first_event_from(thread, use->asked);
         i < thread->history.events.count && thread->history.events.at[i].instrs <= use->taken; i++)
        if (event_is_futex(&thread->history.events.at[i]) &&
            thread->history.events.at[i].flags & CALL_FUTEX_WAIT)
            return &thread->history.events.at[i];
    return NULL;
}

/* The line is that of the innermost own function, which for a hand-made lock may be one that `use` calls. */
static void add_waiter(Detailer *detailer, LockDetail *detail, ThreadId thread, const Use *use,
                       FunctionId function) {
    const Code *code = detailer->sync->code;
    const Event *wait = first_wait(&code->trace->threads.at[thread], use);
    const bool has_line =
        wait &&
        code->nodes.at[node_in_own_code(code, node_of_event(code, thread, wait))].function == function;
    const uint64_t place = has_line ? site_of_event(code, thread, wait)->own_return_address : function;
    const NodeId above = code->nodes.at[node_in_own_code(code, use->node)].parent;
    const FunctionId caller = above != ROOT_NODE && node_function(code, above)->is_own
                                  ? code->nodes.at[above].function
                                  : NO_FUNCTION;
    LockSite *site =
        site_at(&detail->waiters, &detailer->waiters,
                ((uint64_t)use->lock << 32 | caller) ^ place * UINT64_C(0x9e3779b97f4a7c15), function);
    site->caller = caller;
    if (site->count == 0 && has_line)
        site->line = line_of_event(code, thread, wait);
    site->count += use->waits;
    site->weight += use->waited_us + 1;
}

static void detail_use(void *context, ThreadId thread, const Use *use) {
    Detailer *detailer = context;
    const Code *code = detailer->sync->code;
    if (detailer->only != NO_LOCK && use->lock != detailer->only)
        return;
    const size_t nth = detailer->only == NO_LOCK ? use->lock : 0;
    LockDetail *detail = &detailer->details[nth];
    const uint64_t seen = ++detailer->uses[nth];
    if ((seen & (seen - 1)) == 0) /* the last power of two lies in the second half */
        detail->middle_use = (InstrRange){thread, use->taken, MAX(use->released, use->taken + 1)};
    if (!code || use->node == ROOT_NODE)
        return;
    const FunctionId function = code->nodes.at[node_in_own_code(code, use->node)].function;
    if (use->released > use->taken) {
        LockSite *site =
            site_at(&detail->holders, &detailer->holders, (uint64_t)use->lock << 32 | function, function);
        site->count++;
        site->weight += use->released - use->taken;
    }
    if (use->waits)
        add_waiter(detailer, detail, thread, use, function);
}

static int heaviest_first(const void *left, const void *right) {
    const LockSite *a = left, *b = right;
    if (a->weight != b->weight)
        return COMPARE(b->weight, a->weight);
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->line.line, b->line.line);
}

static LockDetail *find_details(const Sync *sync, LockId only, size_t count, const InstrRanges *ranges,
                                bool together) {
    Detailer detailer = {sync, only, NEW(LockDetail, count), NEW(uint64_t, count)};
    each_use(sync, ranges, together, detail_use, &detailer);
    for (size_t i = 0; i < count; i++) {
        ARRAY_SORT(&detailer.details[i].holders, heaviest_first);
        ARRAY_SORT(&detailer.details[i].waiters, heaviest_first);
    }
    map_free(&detailer.holders);
    map_free(&detailer.waiters);
    free(detailer.uses);
    return detailer.details;
}

LockDetail *lock_details(const Sync *sync, const InstrRanges *ranges, bool together) {
    return find_details(sync, NO_LOCK, sync->locks.count, ranges, together);
}

LockDetail lock_detail(const Sync *sync, LockId lock, const InstrRanges *ranges) {
    LockDetail *found = find_details(sync, lock, 1, ranges, false), detail = *found;
    free(found);
    return detail;
}

void lock_detail_free(LockDetail *detail) {
    ARRAY_FREE(&detail->holders);
    ARRAY_FREE(&detail->waiters);
}

void describe_sites(const Code *code, const LockSites *sites, size_t most, Text *text) {
    uint64_t sum = 0;
    ARRAY_EACH (site, sites)
        sum += site->weight;
    for (size_t i = 0; i < MIN(sites->count, most); i++) {
        const LockSite *site = &sites->at[i];
        text_append(text, "%s%s", i ? ", " : "", code->functions.at[site->function].label);
        if (site->line.file)
            text_append(text, " at %s:%d", path_name(site->line.file), site->line.line);
        if (site->caller != NO_FUNCTION)
            text_append(text, " ← %s", code->functions.at[site->caller].label);
        if (sites->count > 1)
            text_append(text, " %s", format_percent(percent_of((double)site->weight, (double)sum)).text);
    }
    if (sites->count > most)
        text_append(text, " and %zu more", sites->count - most);
}
