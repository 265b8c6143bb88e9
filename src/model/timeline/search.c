#include "model/timeline/search.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

Spot spot_of_position(const Schedule *schedule, ThreadId thread, uint64_t position) {
    const Slice *slice = schedule_slice_at_position(schedule, thread, position);
    return (Spot){slice, slice ? slice_time_of(schedule, slice, position) : 0, NULL};
}

Spot spot_of_event(const Schedule *schedule, ThreadId id, const Event *event) {
    const Thread *thread = &schedule->trace->threads.at[id];
    /* The instruction before a signal may be a call that blocked until the signal came. */
    const bool follows_instr = event->kind != EVENT_SIGNAL && event->instrs > 0;
    Spot spot = spot_of_position(schedule, id, event->instrs - follows_instr);
    spot.event = event;
    if (spot.slice && !schedule->clock.ticks && event->kind == EVENT_CALL &&
        call_latency_us(thread, event) >= 0) {
        const Time called = thread_seen_us(thread, event_span(event)) * NS_PER_US;
        spot.time = CLAMP(called, spot.time, spot.slice->time.end);
    }
    return spot;
}

static bool find_signal(const char *text, Query *query) {
    for (uint32_t number = 1; number <= 64; number++) {
        const Word name = signal_name(number);
        if (strcasecmp(text, name.text) == 0 ||
            (name.text[0] == 'S' && strcasecmp(text, name.text + strlen("SIG")) == 0)) {
            *query = (Query){QUERY_SIGNAL, number, name};
            return true;
        }
    }
    *query = (Query){QUERY_SIGNAL, NO_NUMBER, signal_name(NO_NUMBER)};
    return strcasecmp(text, "signal") == 0 || strcasecmp(text, "sig") == 0;
}

/* Of the calls that the trace makes, the one named `text`, or else the first whose name holds it. */
typedef bool MadeCalls[ARCH_COUNT][NO_NUMBER + 1];

/* Of the calls that the trace makes, the one named `text`, or else the first whose name holds it. */
static bool find_syscall(const Trace *trace, const char *text, bool whole_name, Query *query) {
    MadeCalls *made = NEW(MadeCalls, 1);
    ARRAY_EACH (thread, &trace->threads)
        ARRAY_EACH (event, &thread->history.events)
            (*made)[thread->architecture][event->number] |= event->kind == EVENT_CALL;
    *query = (Query){0};
    for (Architecture architecture = 0; architecture < ARCH_COUNT; architecture++) {
        for (uint32_t number = 0; number <= NO_NUMBER && !query->call_numbers[architecture]; number++) {
            if (!(*made)[architecture][number])
                continue;
            const Word name = syscall_name(architecture, number);
            const bool matches = query->kind  ? strcmp(query->name.text, name.text) == 0
                                 : whole_name ? strcasecmp(text, name.text) == 0
                                              : strcasestr(name.text, text) != NULL;
            if (matches) {
                query->kind = QUERY_SYSCALL;
                query->name = name;
                query->call_numbers[architecture] = number + 1;
            }
        }
    }
    free(made);
    return query->kind == QUERY_SYSCALL;
}

static bool is_futex_at(const Event *event, uint64_t address) {
    return event_is_futex(event) && (event->value == address || address == NO_NUMBER);
}

/* A futex is known by its arguments even where the architecture, and so the names, are not. */
static bool find_futex(const Trace *trace, const char *text, Query *query) {
    char *end;
    const uint64_t address = strtoull(text, &end, 16);
    if (strcasecmp(text, "futex") == 0)
        *query = (Query){QUERY_FUTEX, NO_NUMBER, {"futex"}};
    else if (isxdigit((unsigned char)*text) && !*end)
        *query = (Query){QUERY_FUTEX, address, format_word("futex 0x%" PRIx64, address)};
    else
        return false;
    ARRAY_EACH (thread, &trace->threads)
        ARRAY_EACH (event, &thread->history.events)
            if (is_futex_at(event, query->number))
                return true;
    return false;
}

static bool find_thread(const Trace *trace, const char *text, Query *query) {
    const ThreadId thread = trace_find_thread(trace, text, &(Error){0});
    if (thread != NO_THREAD)
        *query = (Query){QUERY_THREAD, thread, thread_name(&trace->threads.at[thread])};
    return thread != NO_THREAD;
}

static bool find_function(const Code *code, const char *text, bool whole_name, Query *query) {
    const FunctionId id = code ? code_search_function(code, text) : NO_FUNCTION;
    if (id == NO_FUNCTION || (whole_name && strcmp(code->functions.at[id].name, text) != 0))
        return false;
    *query = (Query){QUERY_FUNCTION, id, format_word("%s", code->functions.at[id].name)};
    return true;
}

static bool find_named_futex(const Code *code, const char *text, Query *query) {
    Map seen = {0};
    bool found = false;
    for (ThreadId id = 0; code && !found && id < code->trace->threads.count; id++) {
        ARRAY_EACH (event, &code->trace->threads.at[id].history.events) {
            if (found || !is_futex_at(event, NO_NUMBER) || (*map_at(&seen, event->value))++)
                continue;
            char *name = code_data_name(code, id, event->value);
            found = name && strcmp(name, text) == 0;
            *query = (Query){QUERY_FUTEX, event->value, format_word("futex %s", text)};
            free(name);
        }
    }
    map_free(&seen);
    return found;
}

bool query_parse(const Trace *trace, const Code *code, const char *text, Query *query, Error *error) {
    if ((!islower((unsigned char)*text) && find_thread(trace, text, query)) ||
        find_syscall(trace, text, true, query) || find_function(code, text, true, query) ||
        find_signal(text, query) || find_thread(trace, text, query) || find_futex(trace, text, query) ||
        find_named_futex(code, text, query) || find_function(code, text, false, query) ||
        find_syscall(trace, text, false, query))
        return true;
    *query = (Query){0};
    return FAIL_USAGE(error, "no thread, %ssystem call, futex or signal '%s' in this trace",
                      code ? "function, " : "", text);
}

/* A total order, so that stepping visits each of several hits at one time. */
static int compare_spots(Spot a, Spot b) {
    if (a.time != b.time)
        return COMPARE(a.time, b.time);
    if (!a.slice || !b.slice)
        return COMPARE(a.slice != NULL, b.slice != NULL);
    if (a.slice->thread != b.slice->thread)
        return COMPARE(a.slice->thread, b.slice->thread);
    if (a.event || b.event)
        return COMPARE((uintptr_t)a.event, (uintptr_t)b.event);
    return a.slice->first_instr != b.slice->first_instr ? COMPARE(a.slice->first_instr, b.slice->first_instr)
                                                        : COMPARE((uintptr_t)a.slice, (uintptr_t)b.slice);
}

static Spot nearer(Spot a, Spot b, int direction) {
    return !a.slice || (b.slice && compare_spots(b, a) * direction < 0) ? b : a;
}

static bool event_matches(const Thread *thread, const Event *event, const Query *query) {
    if (query->kind == QUERY_SYSCALL)
        return event->kind == EVENT_CALL && event->number + 1U == query->call_numbers[thread->architecture];
    if (query->kind == QUERY_FUTEX)
        return is_futex_at(event, query->number);
    return event->kind == EVENT_SIGNAL && (event->number == query->number || query->number == NO_NUMBER);
}

/* Where a thread's slices overlap its events are not in time order, so all of them are looked at. */
static Spot next_event(const Timeline *timeline, ThreadId id, const Query *query, Spot from, int direction) {
    const Schedule *schedule = timeline->schedule;
    const Thread *thread = &schedule->trace->threads.at[id];
    const bool in_order = !slices_overlap(&timeline->threads[id]);
    const uint64_t position = in_order        ? schedule_position_at(schedule, id, from.time - direction)
                              : direction > 0 ? 0
                                              : thread_instrs(thread);
    size_t i = direction > 0 ? thread_first_event_from(thread, position)
                             : thread_first_event_from(thread, position + 2) - 1;
    Spot best = {0};
    for (; i < thread->history.events.count && !(in_order && best.slice); i += (size_t)direction) {
        if (!event_matches(thread, &thread->history.events.at[i], query))
            continue;
        const Spot spot = spot_of_event(schedule, id, &thread->history.events.at[i]);
        if (compare_spots(spot, from) * direction > 0)
            best = nearer(best, spot, direction);
    }
    return best;
}

static Spot next_slice(const SliceList *list, const Scope *scope, bool migrated_only, Spot from,
                       int direction) {
    Spot best = {0};
    size_t i = direction > 0 ? slices_starting_before(list, from.time)
                             : slices_starting_before(list, from.time + 1) - 1;
    for (; i < list->count && (!best.slice || slices_at(list, i)->time.start == best.time);
         i += (size_t)direction) {
        const Spot spot = {slices_at(list, i), slices_at(list, i)->time.start, NULL};
        if ((spot.slice->migrated || !migrated_only) && scope_has_slice(scope, list->schedule, spot.slice) &&
            compare_spots(spot, from) * direction > 0)
            best = nearer(best, spot, direction);
    }
    return best;
}

Spot search_next(const Timeline *timeline, const Query *query, Spot from, int direction) {
    if (query->kind == QUERY_THREAD)
        return next_slice(&timeline->threads[query->number], &(Scope){0}, false, from, direction);
    Spot best = {0};
    for (ThreadId id = 0; id < timeline->schedule->trace->threads.count; id++)
        best = nearer(best, next_event(timeline, id, query, from, direction), direction);
    return best;
}

const Slice *next_migration(const Timeline *timeline, const Scope *scope, Spot from, int direction) {
    Spot best = {0};
    from.event = NULL;
    for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++)
        best = nearer(best, next_slice(&timeline->lanes[lane], scope, true, from, direction), direction);
    return best.slice;
}
