#include "trace/choices.h"

#include "base/limits.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATORS ", "

static bool next_item(const char **list, Word *item) {
    *list += strspn(*list, SEPARATORS);
    const size_t length = strcspn(*list, SEPARATORS);
    *item = format_word("%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

static const char *after_cpu(const char *text) {
    return strncasecmp(text, "cpu", strlen("cpu")) == 0 ? text + strlen("cpu") : text;
}

/* "4", "4-6", or as the lanes are named, "cpu4". */
static bool parse_span(Word item, uint64_t *first, uint64_t *last) {
    char *second = item.text;
    const char *start = strsep(&second, "-");
    return parse_count(after_cpu(start), first) && parse_count(after_cpu(second ? second : start), last) &&
           *first <= *last;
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
    uint64_t pid, workload, first, last;
    const bool is_workload =
        toupper((unsigned char)item.text[0]) == 'W' && parse_count(item.text + 1, &workload);
    const bool is_pid = text_starts_with(item.text, "pid=") && parse_count(item.text + strlen("pid="), &pid);
    const bool is_range = strchr(item.text, '-') && parse_span(item, &first, &last);
    bool any = false;
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const HistoryFacts *facts = &thread->history.facts;
        if (is_pid        ? facts->pid == pid
            : is_workload ? thread->workload == workload
            : is_range    ? facts->tid >= first && facts->tid <= last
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
