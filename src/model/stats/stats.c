#include "model/stats/stats.h"

/* The threads are counted in parts, in parallel. The parts do not depend on the workers, so nor do the sums.
 */
enum { MOST_PARTS = 32, SLICES_PER_PART = 50000 };

typedef struct {
    const Timeline *timeline;
    const Schedule *schedule;
    const Scope *scope;
    Range window;
    Stats *stats;
    Map call_places, futex_places; /* index + 1 */
    ThreadId *last_on_lane;        /* plus 1 */
    Time *last_instr_end;          /* by lane */
} Counter;

static CallUsage *usage_of_call(Counter *counter, Architecture architecture, uint16_t number) {
    uint64_t *place = map_at(&counter->call_places, (uint64_t)architecture << 16 | number);
    if (!*place) {
        ARRAY_PUSH(&counter->stats->calls, (CallUsage){.architecture = architecture, .number = number});
        *place = counter->stats->calls.count;
    }
    return &counter->stats->calls.at[*place - 1];
}

static void count_call(Counter *counter, const Thread *thread, const Event *call, bool switched) {
    CallUsage *usage = usage_of_call(counter, thread->architecture, call->number);
    CallTally *tally = switched ? &usage->switched : &usage->stayed;
    const int64_t latency_us = call_latency_us(thread, call);
    tally->count++;
    if (latency_us >= 0) {
        tally->timed++;
        tally->latency_us += (uint64_t)latency_us;
        usage->longest_us = MAX(usage->longest_us, (uint64_t)latency_us);
    }
}

/* An event counts on the core that ran the instruction before it; those before any, on the first. Returns the
 * position before which there is no more to count. */
static uint64_t count_events(Counter *counter, const Slice *part, bool threads_first, size_t *cursor) {
    const Thread *thread = slice_thread(counter->schedule, part);
    const Event *events = thread->history.events.at;
    const size_t count = thread->history.events.count;
    Usage *core = &counter->stats->cores[part->lane];
    GALLOP(*cursor, i, *cursor, count, !threads_first && events[i].instrs <= part->first_instr);
    for (; *cursor < count && events[*cursor].instrs <= slice_end_instr(part); ++*cursor) {
        const Event *event = &events[*cursor];
        core->direct_requests += event->kind == EVENT_HAND_OFF;
        if (event->kind != EVENT_CALL)
            continue;
        core->syscalls += (event->flags & CALL_COUNTED) != 0;
        core->maybe_blocking += (event->flags & CALL_MAY_BLOCK) != 0;
        counter->stats->threads[part->thread].syscalls += (event->flags & CALL_COUNTED) != 0;
        const bool before_kernel_code =
            thread->history.facts.kernel_instrs && event == thread_call_at(thread, slice_end_instr(part));
        count_call(counter, thread, event,
                   part->voluntary && (event->instrs == slice_end_instr(part) || before_kernel_code));
    }
    if (thread->history.facts.kernel_instrs)
        core->kernel_instrs += thread_kernel_instrs_before(thread, slice_end_instr(part)) -
                               thread_kernel_instrs_before(thread, part->first_instr);
    return thread->history.facts.kernel_instrs ? 0 : *cursor < count ? events[*cursor].instrs : UINT64_MAX;
}

static void count_part(Counter *counter, const Slice *part) {
    Usage *core = &counter->stats->cores[part->lane];
    ThreadUsage *thread = &counter->stats->threads[part->thread];
    const Time length = range_length(part->time);
    *(part->stall ? &core->stall : &core->run) += (double)length;
    *(part->stall ? &thread->stall : &thread->run) += length;
    core->instrs += part->instrs;
    core->switches += part->switches;
    core->voluntary_switches += part->voluntary;
    core->direct_switches += part->direct;
    core->migrations += part->migrated;
    thread->instrs += part->instrs;
    thread->switches += part->switches;
    thread->migrations += part->migrated;
    thread->end = MAX(thread->end, part->time.end);
    thread->present = true;
    if (counter->last_on_lane[part->lane] != part->thread + 1) {
        counter->last_on_lane[part->lane] = part->thread + 1;
        core->threads++;
        thread->cores_used++;
    }
    if (part->instrs)
        counter->last_instr_end[part->lane] = MAX(counter->last_instr_end[part->lane], part->time.end);
}

static void count_futex_waits(Counter *counter, FutexUsage waits) {
    const uint32_t workload = counter->schedule->trace->threads.at[waits.thread].workload;
    uint64_t *place = map_at(&counter->futex_places,
                             waits.address ^ (waits.pid << 10 | workload) * UINT64_C(0x9e3779b97f4a7c15));
    if (!*place) {
        ARRAY_PUSH(&counter->stats->futexes, (FutexUsage){waits.address, waits.pid, .thread = waits.thread});
        *place = counter->stats->futexes.count;
    }
    counter->stats->futexes.at[*place - 1].waits += waits.waits;
    counter->stats->futexes.at[*place - 1].blocked += waits.blocked;
}

/* The time between two slices of a thread: blocked, and then runnable. */
static void count_absence(Counter *counter, const Slice *previous, const Slice *slice) {
    const Schedule *schedule = counter->schedule;
    Stats *stats = counter->stats;
    ThreadUsage *usage = &stats->threads[slice->thread];
    const Time ready = slice_ready(schedule, slice, previous);
    const Range queued = range_clip((Range){ready, slice->time.start}, counter->scope->range);
    if (scope_has_slice(counter->scope, schedule, slice)) {
        usage->queued += range_length(queued);
        stats->cores[slice->lane].queued += (double)range_length(queued);
        shortlist_offer(&stats->shortlist,
                        (Finding){FINDING_QUEUE_WAIT, queued, range_length(queued), slice->thread, slice});
    }
    if (!previous || previous->reason == END_UNTRACED || !scope_has_slice(counter->scope, schedule, previous))
        return;
    const Range blocked = range_clip((Range){previous->time.end, ready}, counter->scope->range);
    usage->blocked += range_length(blocked);
    usage->longest_wait = MAX(usage->longest_wait, range_length(blocked) + range_length(queued));
    if (range_length(blocked) == 0 || previous->reason == END_UNSEEN)
        return;
    shortlist_offer(&stats->shortlist,
                    (Finding){FINDING_BLOCK, blocked, range_length(blocked), slice->thread, previous});
    const Thread *thread = slice_thread(schedule, slice);
    const Event *call = slice_call(schedule, previous);
    if (call && call->flags & CALL_FUTEX_WAIT)
        count_futex_waits(counter, (FutexUsage){call->value, thread->history.facts.pid, 1,
                                                range_length(blocked), slice->thread});
}

static size_t switch_bucket(uint64_t instrs) {
    size_t digits = 0;
    for (uint64_t least = 1; instrs >= least && digits + 1 < SWITCH_BUCKETS; least *= 10)
        digits++;
    return digits;
}

static void count_thread(Counter *counter, ThreadId id) {
    const Schedule *schedule = counter->schedule;
    const SliceList *list = &counter->timeline->threads[id];
    Stats *stats = counter->stats;
    size_t event_cursor = 0;
    uint64_t unswitched_instrs = 0, quiet_until = 0;
    Finding migrator = {.kind = FINDING_MIGRATOR, .thread = id};
    for (size_t i = slices_first_from(list, counter->window.start); i < list->count; i++) {
        slice_prefetch(slices_at(list, MIN(i + 16, list->count - 1)));
        const Slice *slice = slices_at(list, i), *previous = i ? slices_at(list, i - 1) : NULL;
        count_absence(counter, previous, slice);
        if (slice->time.start >= counter->window.end)
            break;
        if (!window_has_slice(counter->window, slice) || !scope_has_slice(counter->scope, schedule, slice))
            continue;

        const bool is_cut =
            slice->time.start < counter->window.start || slice->time.end > counter->window.end;
        Slice clipped;
        const Slice *part =
            is_cut ? (clipped = slice_clip(schedule, slice, counter->window), &clipped) : slice;
        stats->estimated |= !schedule->clock.ticks && range_length(part->time) < range_length(slice->time);
        count_part(counter, part);
        if (slice_end_instr(part) >= quiet_until)
            quiet_until = count_events(counter, part, i == 0 && part->first_instr == 0, &event_cursor);
        if (part->stall)
            shortlist_offer(&stats->shortlist,
                            (Finding){FINDING_STALL, part->time, range_length(part->time), id, slice});
        if (part->migrated && previous) {
            ++*map_at(&stats->migrations, migration_key(previous->lane, slice->lane));
            migrator.slice = migrator.slice ? migrator.slice : slice;
            migrator.size++;
            migrator.time = (Range){migrator.slice->time.start, part->time.end};
        }
        unswitched_instrs += part->instrs;
        stats->instrs_per_switch[switch_bucket(unswitched_instrs)] += part->switches;
        unswitched_instrs = part->switches ? 0 : unswitched_instrs;
    }
    shortlist_offer(&stats->shortlist, migrator);
}

static void add_usage(Usage *total, const Usage *core) {
    total->span += core->span;
    total->run += core->run;
    total->stall += core->stall;
    total->wait += core->wait;
    total->idle += core->idle;
    total->queued += core->queued;
    total->span_to_last += core->span_to_last;
    total->idle_to_last += core->idle_to_last;
    total->instrs += core->instrs;
    total->kernel_instrs += core->kernel_instrs;
    total->switches += core->switches;
    total->voluntary_switches += core->voluntary_switches;
    total->direct_switches += core->direct_switches;
    total->migrations += core->migrations;
    total->syscalls += core->syscalls;
    total->maybe_blocking += core->maybe_blocking;
    total->direct_requests += core->direct_requests;
}

static void sum_cores(const Counter *counter) {
    const Range range = counter->scope->range;
    uint64_t most_instrs = 0, least_instrs = UINT64_MAX;
    for (uint32_t lane = 0; lane < counter->schedule->lane_count; lane++) {
        if (!scope_has_cpu(counter->scope, counter->schedule->lanes[lane].cpu))
            continue;
        Usage *core = &counter->stats->cores[lane];
        const LaneUse use = lane_use(counter->timeline, lane, range);
        const LaneUse to_last = lane_use(
            counter->timeline, lane, (Range){range.start, MAX(range.start, counter->last_instr_end[lane])});
        core->span = (double)use.span;
        core->wait = (double)use.wait;
        core->idle = (double)use.idle;
        core->span_to_last = (double)to_last.span;
        core->idle_to_last = (double)to_last.idle;
        add_usage(&counter->stats->total, core);
        most_instrs = MAX(most_instrs, core->instrs);
        least_instrs = MIN(least_instrs, core->instrs);
    }
    counter->stats->total.imbalance =
        least_instrs && most_instrs ? (double)most_instrs / (double)least_instrs : 0;
}

static void sum_threads(const Counter *counter) {
    Stats *stats = counter->stats;
    uint64_t cores_used = 0;
    Time last_end = counter->scope->range.start, runner_up_end = last_end;
    for (ThreadId id = 0; id < counter->schedule->trace->threads.count; id++) {
        const ThreadUsage *thread = &stats->threads[id];
        if (!thread->present)
            continue;
        stats->total.threads++;
        cores_used += thread->cores_used;
        if (stats->last_thread == NO_THREAD || thread->end > last_end) {
            runner_up_end = last_end;
            last_end = thread->end;
            stats->last_thread = id;
        } else {
            runner_up_end = MAX(runner_up_end, thread->end);
        }
    }
    stats->total.cores_per_thread =
        stats->total.threads ? (double)cores_used / (double)stats->total.threads : 0;
    if (stats->total.threads < 2)
        return;
    const SliceList *list = &counter->timeline->threads[stats->last_thread];
    const Slice *last = slices_at(list, list->count - 1);
    if (last->time.end == counter->schedule->length && last->time.end <= counter->scope->range.end)
        shortlist_offer(&stats->shortlist, (Finding){FINDING_LAST_THREAD,
                                                     {runner_up_end, last->time.end},
                                                     last->time.end - runner_up_end,
                                                     stats->last_thread,
                                                     last});
}

/* Each step of the bisection counts only the half that is still in doubt. */
static Time time_to_instrs(const Timeline *timeline, const Scope *scope, uint64_t wanted_instrs) {
    Range doubt = scope->range;
    while (wanted_instrs && range_length(doubt) > 1) {
        const Time middle = doubt.start + range_length(doubt) / 2;
        const uint64_t instrs =
            scope_use(timeline, &(Scope){{doubt.start, middle}, scope->cpus, scope->threads}).sums.instrs;
        if (instrs < wanted_instrs) {
            doubt.start = middle;
            wanted_instrs -= instrs;
        } else {
            doubt.end = middle;
        }
    }
    return wanted_instrs ? doubt.end - scope->range.start : 0;
}

static int by_call_count(const void *left, const void *right) {
    const CallUsage *a = left, *b = right;
    const uint64_t a_count = a->switched.count + a->stayed.count,
                   b_count = b->switched.count + b->stayed.count;
    if (a_count != b_count)
        return COMPARE(b_count, a_count);
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->architecture, b->architecture);
}

static int by_blocked_time(const void *left, const void *right) {
    const FutexUsage *a = left, *b = right;
    return a->blocked != b->blocked ? COMPARE(b->blocked, a->blocked) : COMPARE(a->address, b->address);
}

static Counter counter_new(const Timeline *timeline, const Scope *scope, ThreadUsage *threads) {
    const Schedule *schedule = timeline->schedule;
    Stats *stats = NEW(Stats, 1);
    *stats = (Stats){.cores = NEW(Usage, schedule->lane_count), threads, .last_thread = NO_THREAD};
    return (Counter){timeline,
                     schedule,
                     scope,
                     window_of(schedule, scope->range),
                     stats,
                     .last_on_lane = NEW(ThreadId, schedule->lane_count),
                     .last_instr_end = NEW(Time, schedule->lane_count)};
}

/* Not its statistics. */
static void counter_free(Counter *counter) {
    map_free(&counter->call_places);
    map_free(&counter->futex_places);
    free(counter->last_on_lane);
    free(counter->last_instr_end);
}

static CallTally tallies_add(CallTally a, CallTally b) {
    return (CallTally){a.count + b.count, a.timed + b.timed, a.latency_us + b.latency_us};
}

static void absorb(Counter *whole, Counter *counter) {
    Stats *stats = whole->stats, *part = counter->stats;
    for (uint32_t lane = 0; lane < whole->schedule->lane_count; lane++) {
        add_usage(&stats->cores[lane], &part->cores[lane]);
        stats->cores[lane].threads += part->cores[lane].threads;
        whole->last_instr_end[lane] = MAX(whole->last_instr_end[lane], counter->last_instr_end[lane]);
    }
    ARRAY_EACH (call, &part->calls) {
        CallUsage *sum = usage_of_call(whole, call->architecture, call->number);
        *sum = (CallUsage){call->architecture, call->number, tallies_add(sum->switched, call->switched),
                           tallies_add(sum->stayed, call->stayed), MAX(sum->longest_us, call->longest_us)};
    }
    ARRAY_EACH (futex, &part->futexes)
        count_futex_waits(whole, *futex);
    MAP_EACH (pair, &part->migrations)
        *map_at(&stats->migrations, pair->key) += pair->value;
    for (size_t i = 0; i < SWITCH_BUCKETS; i++)
        stats->instrs_per_switch[i] += part->instrs_per_switch[i];
    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (size_t rank = 0; rank < FINDINGS_PER_KIND; rank++)
            shortlist_offer(&stats->shortlist, part->shortlist.best[kind][rank]);
    stats->estimated |= part->estimated;
    part->threads = NULL;
    stats_free(part);
    counter_free(counter);
}

typedef struct {
    Counter at[MOST_PARTS];
    size_t count;
    Task *task;
} Parts;

static void count_some_threads(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Parts *parts = context;
    Counter *counter = &parts->at[item];
    const size_t threads = counter->schedule->trace->threads.count;
    for (size_t id = threads * item / parts->count;
         id < threads * (item + 1) / parts->count && !task_cancelled(parts->task); id++) {
        if (scope_has_thread(counter->scope, (ThreadId)id))
            count_thread(counter, (ThreadId)id);
        task_advance(parts->task, 1);
    }
}

Stats *stats_new(const Timeline *timeline, const Scope *scope, Task *task, Error *error) {
    const size_t thread_count = timeline->schedule->trace->threads.count;
    ThreadUsage *threads = NEW(ThreadUsage, thread_count);
    Parts parts = {.count = MIN(1 + timeline->schedule->slice_count / SLICES_PER_PART, MOST_PARTS), task};
    for (size_t i = 0; i < parts.count; i++)
        parts.at[i] = counter_new(timeline, scope, threads);
    task_begin(task, "Counting", thread_count, false);
    task_for_each(task, parts.count, count_some_threads, &parts);

    Counter *counter = parts.at;
    Stats *stats = counter->stats;
    for (size_t i = 1; i < parts.count; i++)
        absorb(counter, &parts.at[i]);
    sum_cores(counter);
    sum_threads(counter);
    stats->total.length = (double)range_length(scope->range);
    stats->total.time_to_90_percent =
        (double)time_to_instrs(timeline, scope, (stats->total.instrs * 9 + 9) / 10);
    ARRAY_SORT(&stats->calls, by_call_count);
    ARRAY_SORT(&stats->futexes, by_blocked_time);
    counter_free(counter);
    if (task_check(task, error))
        return stats;
    stats_free(stats);
    return NULL;
}

void stats_free(Stats *stats) {
    if (!stats)
        return;
    free(stats->cores);
    free(stats->threads);
    ARRAY_FREE(&stats->calls);
    ARRAY_FREE(&stats->futexes);
    map_free(&stats->migrations);
    free(stats);
}
