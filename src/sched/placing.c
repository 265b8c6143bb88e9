#include "sched/placing.h"

#include <stdlib.h>
#include <string.h>

#include "base/sort.h"
#include "trace/choices.h"

typedef struct {
    const Trace *trace;
    uint32_t cores;
    Placement *placement;
    int32_t *priorities;
} Placer;

typedef bool Posting(Placer *placer, const bool *threads, const char *value, Error *error);

static bool bind(Placer *placer, const bool *threads, const char *value, Error *error) {
    Placement *placement = placer->placement;
    Numbers cores = {0};
    const bool ok = parse_number_list(value, 0, placer->cores - 1, &cores, error);
    uint64_t *mask = NEW(uint64_t, placer->cores / 64 + 1);
    uint32_t count = 0;
    ARRAY_PUSH(&placement->masks, mask);
    ARRAY_EACH (core, &cores) {
        count += !(mask[*core / 64] & BIT(*core % 64));
        mask[*core / 64] |= BIT(*core % 64);
    }
    if (!placement->allowed && count < placer->cores)
        placement->allowed = NEW(uint64_t *, placer->trace->threads.count);
    for (ThreadId id = 0; placement->allowed && id < placer->trace->threads.count; id++)
        if (threads[id])
            placement->allowed[id] = count < placer->cores ? mask : NULL;
    ARRAY_FREE(&cores);
    return ok;
}

static bool prioritise(Placer *placer, const bool *threads, const char *value, Error *error) {
    char *end;
    const long long priority = strtoll(value, &end, 10);
    if (end == value || *end || priority < INT32_MIN || priority > INT32_MAX)
        return FAIL_USAGE(error, "'%s' is not a whole number", value);
    for (ThreadId id = 0; id < placer->trace->threads.count; id++)
        placer->priorities[id] = threads[id] ? (int32_t)priority : placer->priorities[id];
    return true;
}

static bool read_postings(Placer *placer, const Knobs *knobs, KnobId knob, Posting *posting, Error *error) {
    KnobText list = knobs->value[knob].list;
    for (char *plus = list.text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    bool ok = true;
    for (char *rest = list.text, *value; ok && (value = strsep(&rest, LIST_SEPARATOR)) && *value;) {
        const char *names = strsep(&value, ":");
        bool *threads = value ? choose_threads(placer->trace, names, error) : NULL;
        ok = value ? threads && posting(placer, threads, text_trim(value), error)
                   : FAIL_USAGE(error, "'%s' has no colon and value", names);
        free(threads);
    }
    return ok || error_prefix(error, KNOBS[knob].name);
}

static void rank_priorities(const Placer *placer) {
    const size_t count = placer->trace->threads.count;
    KeyedList threads = {0};
    for (ThreadId id = 0; id < count; id++)
        ARRAY_PUSH(&threads, (Keyed){(uint64_t)(INT32_MAX - (int64_t)placer->priorities[id]), id});
    ARRAY_SORT_BY_KEY(&threads);
    uint32_t *places = placer->placement->places =
        count && threads.at[0].key != ARRAY_LAST(&threads)->key ? NEW(uint32_t, count) : NULL;
    for (size_t i = 1; places && i < count; i++)
        places[threads.at[i].value] =
            places[threads.at[i - 1].value] + (threads.at[i].key != threads.at[i - 1].key);
    ARRAY_FREE(&threads);
}

bool placement_of(const Trace *trace, const ScheduleSpec *spec, Placement *placement, Error *error) {
    const KnobValue *value = spec->knobs.value;
    *placement = (Placement){.max_cores = (uint32_t)value[KNOB_MAX_CORES].count, spec->alone};
    Placer placer = {trace, (uint32_t)value[KNOB_CORES].count, placement, NEW(int32_t, trace->threads.count)};
    const bool ok = read_postings(&placer, &spec->knobs, KNOB_BIND, bind, error) &&
                    read_postings(&placer, &spec->knobs, KNOB_PRIORITY, prioritise, error);
    rank_priorities(&placer);
    free(placer.priorities);
    return ok;
}

void placement_free(Placement *placement) {
    ARRAY_EACH (mask, &placement->masks)
        free(*mask);
    ARRAY_FREE(&placement->masks);
    free((void *)placement->allowed);
    free(placement->places);
}
