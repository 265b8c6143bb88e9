#include "view/choices.h"

#include "base/limits.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

#define SEPARATORS ", "

bool moment_check(Moment moment, const Trace *trace, Clock clock, Error *error) {
    if (moment.kind != MOMENT_PLAIN || moment.plain == 0)
        return true;
    if (!moment_is_timestamp(moment, trace))
        return FAIL_USAGE(error,
                          "%" PRIu64
                          " is no timestamp of this trace; a time needs a unit, as in 1.5ms, 200us or 40%%",
                          moment.plain);
    return !clock.ticks ||
           FAIL_USAGE(error, "a timestamp is only found in a recorded schedule; this one counts ticks");
}

bool choose_range(Moment from, Moment to, const Trace *trace, Clock clock, Time length, Range *range,
                  Error *error) {
    *range = (Range){0, length};
    if (!moment_check(from, trace, clock, error) || !moment_check(to, trace, clock, error))
        return false;
    const Time start = moment_time(from, trace, clock, length);
    const Time end = to.kind == MOMENT_UNSET ? length : moment_time(to, trace, clock, length);
    *range = (Range){MIN(start, length), CLAMP(end, MIN(start, length), length)};
    if (start >= length && from.kind != MOMENT_UNSET && length > 0)
        return FAIL_USAGE(error, "--from is not before the end of the schedule, at %s",
                          clock_duration(clock, length).text);
    return start < end || to.kind == MOMENT_UNSET || length == 0 ||
           FAIL_USAGE(error, "--to must be after --from");
}

static bool next_item(const char **list, Word *item) {
    *list += strspn(*list, SEPARATORS);
    const size_t length = strcspn(*list, SEPARATORS);
    *item = format_word("%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

/* "4" or "4-6". */
static bool parse_span(Word item, uint64_t *first, uint64_t *last) {
    char *second = item.text;
    const char *start = strsep(&second, "-");
    return parse_count(start, first) && parse_count(second ? second : start, last) && *first <= *last;
}

bool parse_number_list(const char *list, uint32_t least, uint32_t most, Numbers *numbers, Error *error) {
    for (Word item; next_item(&list, &item);) {
        uint64_t first, last;
        if (!parse_span(item, &first, &last) || first < least || last > most)
            return FAIL_USAGE(error, "'%s' is not a number or range from %u to %u", item.text, least, most);
        for (uint64_t number = first; number <= last; number++)
            ARRAY_PUSH(numbers, (uint32_t)number);
    }
    return numbers->count > 0 || FAIL_USAGE(error, "the list is empty; write it as 1,2,4-6");
}

bool *choose_cpus(const char *list, Error *error) {
    Numbers numbers = {0};
    bool *chosen = parse_number_list(list, 0, LIMIT_CPUS - 1, &numbers, error) ? NEW(bool, LIMIT_CPUS) : NULL;
    for (size_t i = 0; chosen && i < numbers.count; i++)
        chosen[numbers.at[i]] = true;
    ARRAY_FREE(&numbers);
    return chosen;
}

static bool choose_item(const Trace *trace, Word item, bool *chosen) {
    uint64_t pid, first, last;
    const bool is_pid = text_starts_with(item.text, "pid=") && parse_count(item.text + strlen("pid="), &pid);
    const bool is_range = strchr(item.text, '-') && parse_span(item, &first, &last);
    bool any = false;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const HistoryFacts *facts = &thread->history.facts;
        if (is_pid     ? facts->pid == pid
            : is_range ? facts->tid >= first && facts->tid <= last
                       : thread_matches(thread, item.text))
            any = chosen[id] = true;
    }
    return any;
}

bool *choose_threads(const Trace *trace, const char *list, Error *error) {
    bool *chosen = NEW(bool, trace->threads.count);
    Word item;
    bool ok = next_item(&list, &item);
    while (ok && *item.text && (ok = choose_item(trace, item, chosen)))
        next_item(&list, &item);
    if (ok)
        return chosen;
    trace_find_thread(trace, item.text, error); /* for its message */
    free(chosen);
    return NULL;
}

bool choose_followed(const Trace *trace, const char *text, const Thread **followed, Error *error) {
    const ThreadId id = text ? trace_find_thread(trace, text, error) : NO_THREAD;
    *followed = id == NO_THREAD ? NULL : &trace->threads.at[id];
    return !text || *followed || error_prefix(error, "--follow");
}
