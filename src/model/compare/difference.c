#include "model/compare/difference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "binary/names.h"
#include "code/names/roles.h"
#include "code/profile/profile.h"

#include "sched/spec.h"

static uint64_t name_key(const char *name) {
    return (uint64_t)checksum_crc32c(name, strlen(name)) << 32 | checksum_crc32(0, name, strlen(name));
}

/* Threads */

/* A role without a name is an address, which a rebuild moves. */
static uint64_t role_key(const Sync *sync, ThreadId id, bool by_name) {
    const FunctionId role = by_name ? sync->code->threads[id].role : NO_FUNCTION;
    char *name = short_name(role != NO_FUNCTION && sync->code->functions.at[role].has_name
                                ? sync->code->functions.at[role].name
                                : "");
    const uint64_t key = name_key(name) + sync->trace->threads.at[id].workload;
    free(name);
    return key;
}

/* By when each was asked for, since the new threads may get going in any order. */
static KeyedList threads_by_creation(const Sync *sync) {
    KeyedList threads = {0};
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        ARRAY_PUSH(&threads, (Keyed){sync->trace->threads.at[id].history.facts.tid, id});
    ARRAY_SORT_BY_KEY(&threads);
    ARRAY_EACH (entry, &threads) {
        const ThreadSync *own = &sync->threads[entry->value];
        const Link *spawn = own->links.count && own->links.at[0].kind == LINK_SPAWN ? own->links.at : NULL;
        const Thread *creator = spawn ? &sync->trace->threads.at[spawn->from] : NULL;
        entry->key =
            creator
                ? 1 + (uint64_t)MAX(
                          thread_seen_us(creator, span_at_position(creator, spawn->from_position -
                                                                                (spawn->from_position > 0))),
                          0)
                : 0;
    }
    ARRAY_SORT_BY_KEY(&threads);
    return threads;
}

static void pair_threads(Difference *difference, Trace *trace_after, bool by_name) {
    const Trace *trace_before = difference->sides[BEFORE]->sync->trace;
    Map waiting = {0}; /* by role and place within it: the thread before, plus 1 */
    uint32_t next_colour = 0;
    for (int side = BEFORE; side < SIDES; side++) {
        const Sync *sync = difference->sides[side]->sync;
        KeyedList threads = threads_by_creation(sync);
        Map counts = {0};
        difference->partners[side] = NEW(ThreadId, threads.count);
        ARRAY_EACH (entry, &threads) {
            const ThreadId id = (ThreadId)entry->value;
            const uint64_t role = role_key(sync, id, by_name), nth = ++*map_at(&counts, role);
            uint64_t *before = map_at(&waiting, role ^ nth * UINT64_C(0x9e3779b97f4a7c15));
            const ThreadId partner = difference->partners[side][id] = (ThreadId)*before - 1;
            if (side == BEFORE) {
                *before = id + 1;
                next_colour = MAX(next_colour, trace_before->threads.at[id].colour + 1);
                continue;
            }
            trace_after->threads.at[id].colour =
                partner == NO_THREAD ? next_colour++ : trace_before->threads.at[partner].colour;
            if (partner != NO_THREAD)
                difference->partners[BEFORE][partner] = id;
        }
        map_free(&counts);
        ARRAY_FREE(&threads);
    }
    map_free(&waiting);
}

/* Functions and locks */

static Change *change_at(ChangeList *changes, Map *places, const char *name, const char *detail) {
    uint64_t *place = map_at(places, name_key(name));
    if (!*place) {
        ARRAY_PUSH(changes, (Change){memory_format("%s", name), detail});
        ARRAY_LAST(changes)->label = ARRAY_LAST(changes)->name;
        *place = changes->count;
    }
    return &changes->at[*place - 1];
}

static void add_functions(Difference *difference, int side, Map *places) {
    const Code *code = difference->sides[side]->sync->code;
    InstrRanges all = {0};
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        ARRAY_PUSH(&all, (InstrRange){id, 0, thread_instrs(&code->trace->threads.at[id])});
    Profile *profile = profile_estimate(code, all.at, all.count); /* exact, for whole threads */
    uint64_t nameless_instrs = 0;
    ARRAY_EACH (row, &profile->functions) {
        const Function *function = &code->functions.at[row->function];
        nameless_instrs += function->has_name ? 0 : row->cost.self;
        Change *change = change_at(&difference->functions, places, function->name, function->module);
        change->label = function->label;
        change->instrs[side] += row->cost.self;
        change->counts[side] += row->cost.calls;
    }
    if (nameless_instrs > profile->instrs / 100)
        ARRAY_PUSH(
            &difference->caveats,
            memory_format(
                "%s of %s's instructions are in functions without names. Those are matched by address, so one that moved seems to have gone.",
                format_percent(percent_of((double)nameless_instrs, (double)profile->instrs)).text,
                side == BEFORE ? "A" : "B"));
    profile_free(profile);
    ARRAY_FREE(&all);
}

/* An address differs from run to run, so locks without a symbol go by their family. */
static char *lasting_name(const Sync *sync, LockId id) {
    const Lock *lock = &sync->locks.at[id];
    char *name = code_data_name(sync->code, lock->user, lock->address);
    name = name ? name : lock_family_name(sync, id);
    if (!text_starts_with(name, "0x"))
        return name;
    free(name);
    return memory_format("%s without a name", lock_kind_name(lock->kind));
}

static void add_locks(Difference *difference, int side, Map *places) {
    const Sync *sync = difference->sides[side]->sync;
    size_t *rows = NEW(size_t, sync->locks.count);
    for (LockId id = 0; id < sync->locks.count; id++) {
        char *name = lasting_name(sync, id);
        const Change *change =
            change_at(&difference->locks, places, name, lock_kind_name(sync->locks.at[id].kind));
        rows[id] = (size_t)(change - difference->locks.at);
        free(name);
    }
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        ARRAY_EACH (use, &sync->threads[id].uses) {
            difference->locks.at[rows[use->lock]].instrs[side] += use->released - use->taken;
            difference->locks.at[rows[use->lock]].counts[side]++;
        }
    }
    free(rows);
}

static uint64_t distance(const uint64_t *pair) {
    return MAX(pair[BEFORE], pair[AFTER]) - MIN(pair[BEFORE], pair[AFTER]);
}

static int largest_first(const void *left, const void *right) {
    const Change *a = left, *b = right;
    if (distance(a->instrs) != distance(b->instrs))
        return COMPARE(distance(b->instrs), distance(a->instrs));
    return a->instrs[AFTER] != b->instrs[AFTER] ? COMPARE(b->instrs[AFTER], a->instrs[AFTER])
                                                : strcmp(a->name, b->name);
}

static bool has_names(Difference *difference, int side) {
    const Trace *trace = difference->sides[side]->sync->trace;
    const char *lack = trace_is_anonymous(trace) ? "anonymous" : why_no_code(trace) ? "filtered" : NULL;
    if (lack)
        ARRAY_PUSH(
            &difference->caveats,
            memory_format(
                "%s is %s, so functions and locks are not compared, and threads are paired by order alone.",
                side == BEFORE ? "A" : "B", lack));
    return !lack;
}

Difference *difference_new(const Causes *before, const Causes *after, Trace *trace_after) {
    Difference *difference = NEW(Difference, 1);
    Map functions = {0}, locks = {0};
    *difference = (Difference){{before, after}};
    const bool by_name = has_names(difference, BEFORE) && has_names(difference, AFTER);
    pair_threads(difference, trace_after, by_name);
    for (int side = BEFORE; by_name && side < SIDES; side++) {
        add_functions(difference, side, &functions);
        add_locks(difference, side, &locks);
    }
    ARRAY_SORT(&difference->functions, largest_first);
    ARRAY_SORT(&difference->locks, largest_first);
    map_free(&functions);
    map_free(&locks);
    return difference;
}

bool *partners_of(const Difference *difference, int side, const bool *chosen) {
    const size_t count = difference->sides[!side]->sync->trace->threads.count;
    bool *partners = chosen ? NEW(bool, count) : NULL;
    for (ThreadId id = 0; chosen && id < count; id++)
        partners[id] =
            difference->partners[!side][id] != NO_THREAD && chosen[difference->partners[!side][id]];
    return partners;
}

ScheduleSpec spec_for_both(const Difference *difference, ScheduleSpec spec) {
    const Trace *before = difference->sides[BEFORE]->sync->trace,
                *after = difference->sides[AFTER]->sync->trace;
    if (!spec.source && (why_not_recorded(before) || why_not_recorded(after)))
        spec = spec_of(&SYNTHETIC_SOURCE);
    if (spec.source && spec.source->from_knobs && !spec.knobs.value[KNOB_CORES].count)
        spec.knobs.value[KNOB_CORES].count = default_core_count(before);
    return spec;
}

static void changes_free(ChangeList *changes) {
    ARRAY_EACH (change, changes)
        free(change->name);
    ARRAY_FREE(changes);
}

void difference_free(Difference *difference) {
    if (!difference)
        return;
    changes_free(&difference->functions);
    changes_free(&difference->locks);
    messages_free(&difference->caveats);
    free(difference->partners[BEFORE]);
    free(difference->partners[AFTER]);
    free(difference);
}

/* Measures */

const char *const MEASURE_WORDS[MEASURE_COUNT + 1] = {"work",    "span",   "parallelism",
                                                      "threads", "cycles", "memory_cycles"};

double difference_measure(const Difference *difference, Measure measure, int side) {
    const Causes *causes = difference->sides[side];
    const Timing *timing = timing_of(causes);
    const double cycles = timing ? (double)timing->path->span : NAN;
    const double values[MEASURE_COUNT] = {(double)causes->path->work,
                                          (double)causes->path->span,
                                          path_parallelism(causes->path),
                                          (double)causes->sync->trace->threads.count,
                                          cycles,
                                          timing ? round(cycles - timing_instr_cycles(timing)) : NAN};
    const bool is_unknown = measure == MEASURE_WORK ? why_no_code(causes->sync->trace) != NULL
                                                    : measure != MEASURE_THREADS && causes->sync->no_forecast;
    return is_unknown ? NAN : values[measure];
}

MeasureRange difference_range(const Difference *difference, Measure measure, int side) {
    const Path *path = difference->sides[side]->path;
    const double best = difference_measure(difference, measure, side);
    if (isnan(best))
        return (MeasureRange){best, best};
    return (MeasureRange){measure == MEASURE_PARALLELISM ? path_parallelism_at_least(path) : best,
                          measure == MEASURE_SPAN ? (double)path->span_at_most
                          : measure == MEASURE_CYCLES
                              ? (double)difference->sides[side]->timing->path->span_at_most
                              : best};
}

bool threshold_parse(const char *text, Threshold *threshold, Error *error) {
    const size_t length = strcspn(text, "<>");
    Word name = format_word("%.*s", (int)length, text),
         rest = format_word("%s", text + length + (text[length] != '\0'));
    const char *amount = text_trim(rest.text), *measure = text_trim(name.text);
    const bool negative = *amount == '-', has_sign = negative || *amount == '+';
    *threshold = (Threshold){.above = text[length] == '>'};
    while (threshold->measure < MEASURE_COUNT && strcasecmp(measure, MEASURE_WORDS[threshold->measure]) != 0)
        threshold->measure++;
    threshold->in_percent = parse_percent(amount + has_sign, &threshold->amount);
    threshold->is_change = has_sign || threshold->in_percent;
    if (threshold->measure == MEASURE_COUNT ||
        !(threshold->in_percent || parse_number(amount + has_sign, &threshold->amount)))
        return FAIL_USAGE(
            error,
            "'%s' is not a test such as 'span>+5%%'; it is of work, span, parallelism, threads, cycles or memory_cycles",
            text);
    threshold->amount *= negative ? -1 : 1;
    return true;
}

bool threshold_crossed(const Difference *difference, const Threshold *threshold, bool *crossed,
                       Error *error) {
    const MeasureRange was = difference_range(difference, threshold->measure, BEFORE),
                       is = difference_range(difference, threshold->measure, AFTER);
    const double before = threshold->above ? was.high : was.low, after = threshold->above ? is.low : is.high;
    const double bound = !threshold->is_change
                             ? threshold->amount
                             : before + threshold->amount * (threshold->in_percent ? before / 100 : 1);
    *crossed = threshold->above ? after > bound : after < bound;
    const Sync *unknown = difference->sides[isnan(after) ? AFTER : BEFORE]->sync;
    return !(isnan(after) || isnan(bound)) ||
           FAIL(error, "the %s of %s is not known: %s", MEASURE_WORDS[threshold->measure],
                unknown->trace->name, unknown->no_forecast ? unknown->no_forecast : "it has no cache misses");
}
