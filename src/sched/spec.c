#include "sched/spec.h"

#include "base/limits.h"
#include "sched/builder.h"

#include <stdlib.h>
#include <string.h>

static const ScheduleSource *const SOURCES[] = {&RECORDED_SOURCE, &CORE_SHARDED_SOURCE, &REPLAY_SOURCE,
                                                &CAUSAL_SOURCE, &SYNTHETIC_SOURCE};

ScheduleSpec spec_of(const ScheduleSource *source) {
    return (ScheduleSpec){.source = source, .knobs = knobs_standard()};
}

static const ScheduleSource *source_of_word(const char *word) {
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++)
        if (strcmp(word, SOURCES[i]->word) == 0 && !SOURCES[i]->chosen_by)
            return SOURCES[i];
    return NULL;
}

/* Up to the next comma, unless that groups the digits of a value. */
static size_t item_length(const char *text) {
    const char *end = text + strcspn(text, ",");
    while (*end && comma_groups_digits(text, end))
        end += 1 + strcspn(end + 1, ",");
    return (size_t)(end - text);
}

/* `rest` is the text from the item to the end, since a path may hold commas. */
static bool parse_item(char *item, const char *rest, ScheduleSpec *spec, bool alone, Error *error) {
    char *value = item;
    const char *name = text_trim(strsep(&value, "="));
    const ScheduleSource *source = source_of_word(name);
    if (source && source->takes_path) {
        spec->source = source;
        spec->path = value ? rest + (value - item) : "";
        return *spec->path || FAIL_USAGE(error, "%s needs a file, as in %s=schedule.zip", name, name);
    }
    if (source && !value) {
        spec->source = source;
        return source->knobs || alone || FAIL_USAGE(error, "a %s schedule takes no knobs", name);
    }
    spec->named_knobs |= BIT(knob_named(name));
    return (!value && !*name && !alone) ||
           knobs_set(&spec->knobs, name, value ? text_trim(value) : NULL, error);
}

bool spec_parse(const char *text, ScheduleSpec *spec, Error *error) {
    *spec = spec_of(&SYNTHETIC_SOURCE);
    if (!*text)
        return FAIL_USAGE(error, "a schedule is 'recorded', 'replay=FILE' or knobs such as 'cores=8'");
    const bool alone = !strchr(text, ',');
    while (*text && !spec->path) {
        const size_t length = item_length(text);
        char *item = memory_require(strndup(text, length));
        const bool ok = parse_item(item, text, spec, alone, error);
        free(item);
        if (!ok)
            return false;
        text += length + (text[length] == ',');
    }
    return true;
}

static bool is_asked_for(const ScheduleSource *source, const char *word, const Knobs *knobs) {
    return strcmp(word, source->word) == 0 &&
           (!source->chosen_by || knobs->value[__builtin_ctzll(source->chosen_by)].flag);
}

bool spec_needs_sync(const ScheduleSpec *spec) {
    bool needs = false;
    for (size_t i = 0; spec->source && i < COUNT_OF(SOURCES); i++)
        needs |= SOURCES[i]->keeps_order && is_asked_for(SOURCES[i], spec->source->word, &spec->knobs);
    return needs;
}

/* The first source with the word that suits the trace. If there is none, `obstacle` is that of the first. */
static const ScheduleSource *suitable_source(const Trace *trace, const char *word, const Knobs *knobs,
                                             const char **obstacle) {
    *obstacle = NULL;
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        if (!is_asked_for(SOURCES[i], word, knobs))
            continue;
        const char *why_not = SOURCES[i]->obstacle ? SOURCES[i]->obstacle(trace) : NULL;
        *obstacle = why_not && *obstacle ? *obstacle : why_not;
        if (!why_not)
            return SOURCES[i];
    }
    return NULL;
}

const char *why_not_recorded(const Trace *trace) {
    const char *obstacle;
    suitable_source(trace, RECORDED_SOURCE.word, &(Knobs){0}, &obstacle);
    return obstacle;
}

uint32_t default_core_count(const Trace *trace) {
    if (trace->peak_live_cores)
        return trace->peak_live_cores;
    if (trace->core_sharded)
        return (uint32_t)MIN(trace->files.count, LIMIT_CPUS);
    return trace->cpus.count ? (uint32_t)trace->cpus.count : 4;
}

/* A core count that agrees with the schedule's own is no mistake. */
static void warn_of_unread_knobs(Schedule *schedule, const Knobs *asked) {
    Knobs unread = knobs_standard();
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (!(schedule->source->knobs & BIT(id)) &&
            (id != KNOB_CORES || asked->value[id].count != schedule->lane_count))
            unread.value[id] = asked->value[id];
    Text names = {0};
    knobs_describe(&unread, &names);
    if (names.count)
        schedule_warn(schedule,
                      "%s has no effect on %s, which has %s; leave out '%s' to schedule with those knobs",
                      names.at, schedule->name, format_plural(schedule->lane_count, "core").text,
                      schedule->source->name);
    ARRAY_FREE(&names);
}

static bool lanes_are_within_length(const Schedule *schedule) {
    for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++)
        if (lane->slices.count &&
            (lane->slices.at[0].time.start < 0 || ARRAY_LAST(&lane->slices)->time.end > schedule->length))
            return false;
    return true;
}

Schedule *schedule_build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    const ScheduleSource *asked = spec->source              ? spec->source
                                  : why_not_recorded(trace) ? &SYNTHETIC_SOURCE
                                                            : &RECORDED_SOURCE;
    const char *obstacle;
    ScheduleSpec own = spec_of(suitable_source(trace, asked->word, &spec->knobs, &obstacle));
    if (!own.source) {
        error_set(error, ERROR_FAILED, "%s: %s; ask for a synthetic schedule, such as --schedule cores=%u",
                  trace->name, obstacle, default_core_count(trace));
        return NULL;
    }
    own.path = spec->path;
    own.sync = spec->sync;
    own.kept = spec->kept;
    own.alone = spec->alone;
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        if (own.source->knobs & BIT(id))
            own.knobs.value[id] = spec->knobs.value[id];
    if (own.source->knobs & BIT(KNOB_CORES) && own.knobs.value[KNOB_CORES].count == 0)
        own.knobs.value[KNOB_CORES].count = default_core_count(trace);
    Schedule *schedule = own.source->build(trace, &own, task, error);
    assert(!schedule || lanes_are_within_length(schedule));
    if (schedule)
        warn_of_unread_knobs(schedule, &spec->knobs);
    return schedule;
}
