/* A lock costs the path's instructions under it, if the path gets shorter without it. Serial and uneven
 * stretches are summed by the phase of the program that they are in, since a loop makes many small ones. */
#include "model/causes/bottlenecks.h"

#include <stdlib.h>

#include "base/limits.h"
#include "model/causes/lock_usage.h"
#include "model/causes/overheads.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"
#include "sync/uneven.h"

enum {
    LEAST_PERCENT = 4,
    LEAST_GAIN_PERCENT = 2,
    LEAST_READ_PERCENT = 2,
    MOST_STRETCHES_READ = 32,
    WAITING_MATTERS_FROM_PERCENT = 33
};

typedef struct {
    Bottleneck bottleneck;
    InstrRanges stretches;
} Group;

typedef struct {
    Causes *causes;
    const Code *code;
    Task *task;
    Error *error;
    bool ok;
    Map places; /* plus 1 */
    ARRAY(Group) groups;
} Grouper;

static bool is_worth_naming(const Causes *causes, uint64_t cost) {
    return cost > 0 && path_percent(causes, cost) >= LEAST_PERCENT;
}

static Word share_of_path(const Causes *causes, uint64_t cost) {
    return format_percent(path_percent(causes, cost));
}

/* Locks */

/* The path's instructions under the chosen locks. */
static InstrRanges holds_on_path(const Causes *causes, const bool *chosen) {
    InstrRanges holds = {0};
    for (ThreadId id = 0; id < causes->sync->trace->threads.count; id++) {
        uint64_t done = 0;
        ARRAY_EACH (use, &causes->sync->threads[id].uses) {
            const InstrRange hold = {id, MAX(use->taken, done), use->released};
            if (chosen[use->lock] && hold.from < hold.to && path_overlap(causes->path, hold)) {
                ARRAY_PUSH(&holds, hold);
                done = hold.to;
            }
        }
    }
    return holds;
}

/* What runs under them, by holds from all over the path. */
static bool find_held_code(const Causes *causes, const bool *chosen, MainFunction *ran, Task *task,
                           Error *error) {
    InstrRanges holds = holds_on_path(causes, chosen);
    const size_t count = MIN(holds.count, MOST_STRETCHES_READ);
    for (size_t i = 0; i < count; i++)
        holds.at[i] = holds.at[i * holds.count / count];
    Profile *profile = profile_good_enough(causes->sync->code, holds.at, count, task, error);
    *ran = profile ? main_function(profile) : NO_MAIN_FUNCTION;
    profile_free(profile);
    ARRAY_FREE(&holds);
    return profile != NULL;
}

static void describe_lock(const Causes *causes, Bottleneck *bottleneck, bool is_family, MainFunction ran) {
    const Sync *sync = causes->sync;
    char *name = (is_family ? lock_family_name : lock_name)(sync, bottleneck->lock);
    LockDetail detail = lock_detail(sync, bottleneck->lock, NULL);
    text_append(&bottleneck->brief, "holding %s%s",
                is_family                                     ? "a "
                : strstr(name, " in ") && !strstr(name, " #") ? "the "
                                                              : "",
                name);
    text_append(&bottleneck->text, "%s%s is held for %s of the critical path", is_family ? "a " : "", name,
                share_of_path(causes, bottleneck->cost).text);
    const char *holder =
        detail.holders.count ? sync->code->functions.at[detail.holders.at[0].function].label : NULL;
    if (holder && !strstr(name, format_word(" in %s", holder).text)) {
        text_append(&bottleneck->brief, " in %s", holder);
        text_append(&bottleneck->text, ", %sin %s", detail.holders.count > 1 ? "most of all " : "", holder);
    }
    if (holder && ran.function != NO_FUNCTION &&
        (ran.function != detail.holders.at[0].function || ran.library != NO_FUNCTION)) {
        text_append(&bottleneck->text, ", with %s of that ", format_percent(ran.percent).text);
        name_main_function(sync->code, ran, &bottleneck->text);
    }
    text_append(&bottleneck->text, "; without %s the path is %s shorter", is_family ? "those" : "it",
                share_of_path(causes, causes->path->span - bottleneck->span_without).text);
    bottleneck->place = detail.middle_use;
    lock_detail_free(&detail);
    free(name);
}

/* With a family, all its locks. */
static bool try_lock(Causes *causes, LockOnPath lock, bool is_family, Task *task, Error *error) {
    const Sync *sync = causes->sync;
    WhatIf what_if = {.ignored = NEW(bool, sync->locks.count)};
    for (LockId id = 0; id < sync->locks.count; id++)
        what_if.ignored[id] =
            is_family ? sync->locks.at[id].family == sync->locks.at[lock.lock].family : id == lock.lock;
    const PlayRules rules = rules_for((uint32_t)sync->trace->threads.count, LIMIT_EXACT_NUMBER, &what_if);
    Playout playout;
    MainFunction ran = NO_MAIN_FUNCTION;
    bool ok = play_out(sync, &rules, &(Observer){0}, &playout, task, error);
    if (ok && 100 * playout.length <= (100 - LEAST_GAIN_PERCENT) * causes->path->span) {
        ok = !sync->code || find_held_code(causes, what_if.ignored, &ran, task, error);
        ARRAY_PUSH(&causes->bottlenecks,
                   (Bottleneck){BOTTLENECK_LOCK, lock.instrs, .lock = lock.lock, playout.length});
        describe_lock(causes, ARRAY_LAST(&causes->bottlenecks), is_family, ran);
    }
    what_if_free(&what_if);
    return ok;
}

/* Each that is held for enough of the path, and each family whose other locks are. */
static bool try_locks(Causes *causes, Task *task, Error *error) {
    Map families = {0}; /* by family: a place among the others, plus 1 */
    LocksOnPath others = {0};
    bool ok = true;
    ARRAY_EACH (lock, &causes->locks) {
        uint64_t *place = map_at(&families, causes->sync->locks.at[lock->lock].family);
        if (is_worth_naming(causes, lock->instrs))
            ok = ok && try_lock(causes, *lock, false, task, error);
        else if (*place)
            others.at[*place - 1].instrs += lock->instrs;
        else
            ARRAY_PUSH(&others, *lock), *place = others.count;
    }
    ARRAY_EACH (family, &others)
        ok = ok && (!is_worth_naming(causes, family->instrs) || try_lock(causes, *family, true, task, error));
    map_free(&families);
    ARRAY_FREE(&others);
    return ok;
}

/* Stretches */

/* The program's own function that most of the stretch is in. For a small one, the blocks' votes will do. */
static FunctionId phase_of(Grouper *grouper, InstrRange range) {
    const Code *code = grouper->code;
    const bool is_read =
        grouper->ok && path_percent(grouper->causes, range.to - range.from) >= LEAST_READ_PERCENT;
    Profile *profile = is_read ? profile_good_enough(code, &range, 1, grouper->task, grouper->error) : NULL;
    const NodeId node = profile ? profile_main_stack(profile) : main_stack(code, NULL, range, &(bool){false});
    grouper->ok &= !is_read || profile;
    profile_free(profile);
    return code->nodes.at[node_in_own_code(code, node)].function;
}

/* By function, as phase_of() gives them: whether several threads run it. Only then are there shares of it. */
static bool *shared_phases(const Code *code) {
    bool *is_shared = NEW(bool, code->functions.count);
    Map runners = {0}; /* the last, plus 1 */
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const ThreadCode *own = code_of_thread(code, id);
        const Block whole = own->blocks.count ? *ARRAY_LAST(&own->blocks) : (Block){0};
        for (uint64_t i = whole.first_entry; i < whole.first_entry + whole.entry_count; i++) {
            const FunctionId phase =
                code->nodes.at[node_in_own_code(code, code->threads[id].nodes[own->entries.at[i].node])]
                    .function;
            if (phase == NO_FUNCTION)
                continue;
            uint64_t *runner = map_at(&runners, phase);
            is_shared[phase] |= *runner && *runner != id + 1;
            *runner = id + 1;
        }
    }
    map_free(&runners);
    return is_shared;
}

/* With `is_shared`, it is serial unless its phase is among those. */
static void add_stretch(Grouper *grouper, BottleneckKind kind, LockId barrier, InstrRange range,
                        uint64_t cost, const bool *is_shared) {
    size_t first = 0;
    const InstrRanges *start_up = grouper->code ? &grouper->code->start_up : &(InstrRanges){0};
    BISECT(first, i, 0, start_up->count, start_up->at[i].thread < range.thread);
    for (size_t i = first; i < start_up->count && start_up->at[i].thread == range.thread; i++) {
        const InstrRange *part = &start_up->at[i];
        const uint64_t from = MAX(part->from, range.from), to = MIN(part->to, range.to);
        cost -= from < to ? MIN(cost, to - from) : 0;
        range.from = from == range.from && from < to ? to : range.from;
    }
    if (!cost || range.from == range.to)
        return;
    const FunctionId phase = grouper->code ? phase_of(grouper, range) : range.thread;
    kind = is_shared && phase != NO_FUNCTION && !is_shared[phase] ? BOTTLENECK_SERIAL : kind;
    uint64_t *place = map_at(&grouper->places, (uint64_t)kind << 32 | phase);
    if (!*place) {
        ARRAY_PUSH(&grouper->groups, (Group){{kind, .lock = barrier}});
        *place = grouper->groups.count;
    }
    grouper->groups.at[*place - 1].bottleneck.cost += cost;
    ARRAY_PUSH(&grouper->groups.at[*place - 1].stretches, range);
}

/* A lone stretch within an uneven share has been counted with it. */
static void group_stretches(Grouper *grouper) {
    const Path *path = grouper->causes->path;
    UnevenPhases phases = uneven_phases(grouper->causes->sync, path);
    Path shares = {0};
    ARRAY_EACH (phase, &phases) {
        add_stretch(grouper, BOTTLENECK_UNEVEN, phase->barrier, phase->largest, phase->excess, NULL);
        ARRAY_PUSH(&shares.instrs, phase->largest);
    }
    instr_ranges_sort(&shares.instrs);
    bool *is_shared = grouper->code ? shared_phases(grouper->code) : NULL;
    ARRAY_EACH (lone, &path->lone) {
        const uint64_t length = lone->instrs.to - lone->instrs.from;
        if (2 * path_overlap(&shares, lone->instrs) < length)
            add_stretch(grouper, lone->is_uneven ? BOTTLENECK_UNEVEN : BOTTLENECK_SERIAL, NO_LOCK,
                        lone->instrs, length, is_shared);
    }
    free(is_shared);
    ARRAY_FREE(&shares.instrs);
    ARRAY_FREE(&phases);
}

static int longest_first(const void *left, const void *right) {
    const InstrRange *a = left, *b = right;
    if (a->to - a->from != b->to - b->from)
        return COMPARE(b->to - b->from, a->to - a->from);
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->from, b->from);
}

static void describe_group(const Causes *causes, Bottleneck *bottleneck, size_t stretches, bool one_thread,
                           MainFunction ran) {
    const Code *code = causes->sync->code;
    const Word thread = one_thread ? thread_name(&causes->sync->trace->threads.at[bottleneck->place.thread])
                                   : format_word("one thread at a time"),
               cost = format_compact((double)bottleneck->cost);
    const bool is_serial = bottleneck->kind == BOTTLENECK_SERIAL;
    Text *text = &bottleneck->text;
    if (is_serial)
        text_append(text, "%s runs alone for %s of the critical path, %s instrs", thread.text,
                    share_of_path(causes, bottleneck->cost).text, cost.text);
    else
        text_append(text, "%s of the critical path is %s doing %s instrs more than its share before %s",
                    share_of_path(causes, bottleneck->cost).text, thread.text, cost.text,
                    bottleneck->lock == NO_LOCK ? "the others can go on" : "a barrier");
    if (stretches > 1)
        text_append(text, " (%zu times)", stretches);
    describe_main_function(code, ran, text);
    text_append(&bottleneck->brief, "%s work%s", is_serial ? "serial" : "uneven",
                ran.function == NO_FUNCTION ? "" : " ");
    if (ran.function != NO_FUNCTION)
        name_main_function(code, ran, &bottleneck->brief);
}

static bool add_group(const Grouper *grouper, Group *group) {
    InstrRanges *stretches = &group->stretches;
    const size_t count = stretches->count;
    bool one_thread = true;
    ARRAY_EACH (stretch, stretches)
        one_thread &= stretch->thread == stretches->at[0].thread;
    ARRAY_SORT(stretches, longest_first);
    group->bottleneck.place = stretches->at[0];
    stretches->count = MIN(count, MOST_STRETCHES_READ);
    instr_ranges_sort(stretches);
    Profile *profile = grouper->code ? profile_good_enough(grouper->code, stretches->at, stretches->count,
                                                           grouper->task, grouper->error)
                                     : NULL;
    if (grouper->code && !profile)
        return false;
    describe_group(grouper->causes, &group->bottleneck, count, one_thread,
                   profile ? main_function(profile) : NO_MAIN_FUNCTION);
    ARRAY_PUSH(&grouper->causes->bottlenecks, group->bottleneck);
    profile_free(profile);
    return true;
}

static int costliest_first(const void *left, const void *right) {
    const Bottleneck *a = left, *b = right;
    return a->cost != b->cost ? COMPARE(b->cost, a->cost) : longest_first(&a->place, &b->place);
}

/* Where threads hardly wait for each other, what is left to speed up is the code. */
static bool add_hottest_code(Causes *causes, Task *task, Error *error) {
    const Code *code = causes->sync->code;
    const InstrRanges *path = &causes->path->instrs;
    uint64_t named = 0;
    ARRAY_EACH (bottleneck, &causes->bottlenecks)
        named += bottleneck->cost;
    if (!code || path_percent(causes, named) >= WAITING_MATTERS_FROM_PERCENT)
        return true;
    Profile *profile = profile_good_enough(code, path->at, path->count, task, error);
    if (!profile)
        return false;
    const MainFunction hottest = hottest_function(profile);
    profile_free(profile);
    Bottleneck hot = {
        BOTTLENECK_HOT_CODE,
        (uint64_t)(hottest.percent / 100 * (double)(causes->path->span - causes->start_up) + 0.5),
        .lock = NO_LOCK};
    if (hottest.function == NO_FUNCTION || !is_worth_naming(causes, hot.cost))
        return true;
    hot.place = path->at[0];
    for (size_t i = 0;
         i < path->count && !next_block_with(code, path->at[i], hottest.function, false, 1, &hot.place);)
        i++;
    name_main_function(code, hottest, &hot.brief);
    text_append(&hot.text, "%s of the critical path, %s instrs, is %s", share_of_path(causes, hot.cost).text,
                format_compact((double)hot.cost).text, hot.brief.at);
    ARRAY_PUSH(&causes->bottlenecks, hot);
    return true;
}

bool find_bottlenecks(Causes *causes, Task *task, Error *error) {
    Grouper grouper = {causes, causes->sync->code, task, error, try_locks(causes, task, error)};
    if (causes->sync->trace->threads.count > 1)
        group_stretches(&grouper);
    ARRAY_EACH (group, &grouper.groups) {
        grouper.ok =
            grouper.ok && (!is_worth_naming(causes, group->bottleneck.cost) || add_group(&grouper, group));
        ARRAY_FREE(&group->stretches);
    }
    const bool ok = grouper.ok && add_hottest_code(causes, task, error);
    find_overheads(causes);
    ARRAY_SORT(&causes->bottlenecks, costliest_first);
    ARRAY_FREE(&grouper.groups);
    map_free(&grouper.places);
    return ok;
}
