#include "code/profile/profile.h"

#include <stdlib.h>

static Profile *profile_new(const Code *code) {
    Profile *profile = NEW(Profile, 1);
    *profile = (Profile){code, NEW(Cost, code->nodes.count)};
    return profile;
}

void profile_free(Profile *profile) {
    if (!profile)
        return;
    free(profile->by_node);
    ARRAY_FREE(&profile->nodes);
    ARRAY_FREE(&profile->functions);
    free(profile);
}

/* Until the profile is finished, `total` only marks the nodes that are listed. */
static void add_cost(Profile *profile, NodeId node, uint64_t instrs, uint64_t calls) {
    if (!instrs && !calls)
        return;
    profile->by_node[node].self += instrs;
    profile->by_node[node].calls += calls;
    profile->instrs += instrs;
    for (; node != ROOT_NODE && !profile->by_node[node].total; node = profile->code->nodes.at[node].parent) {
        profile->by_node[node].total = 1;
        ARRAY_PUSH(&profile->nodes, node);
    }
}

/* Adds `instrs` of the block's. Rounding carries over from entry to entry, so they add up. */
static void add_block(Profile *profile, ThreadId thread, const Block *block, uint64_t instrs) {
    const BlockEntry *entries = code_of_thread(profile->code, thread)->entries.at + block->first_entry;
    const NodeId *nodes = profile->code->threads[thread].nodes;
    const uint64_t length = block->end - block->start;
    uint64_t seen = 0, given = 0;
    for (const BlockEntry *entry = entries; entry < entries + block->entry_count; entry++) {
        if (instrs == length) {
            add_cost(profile, nodes[entry->node], entry->instrs, entry->calls);
            continue;
        }
        const uint64_t due = scale_by(seen += entry->instrs, instrs, length);
        add_cost(profile, nodes[entry->node], due - given,
                 (scale_by(entry->calls, 2 * instrs, length) + 1) / 2);
        given = due;
    }
}

/* Adds the blocks from `first` up to `end` of the finest level, each by the coarsest block that holds no
 * others. */
static void add_whole_blocks(Profile *profile, ThreadId thread, size_t first, size_t end) {
    const ThreadCode *own = code_of_thread(profile->code, thread);
    for (size_t number = 0; first < end; number++) {
        const Level level = code_level(own, number);
        const bool is_top = number + 1 == own->level_ends.count;
        for (; first < end && (is_top || first % BLOCK_FAN_OUT); first++)
            add_block(profile, thread, &level.at[first], level.at[first].end - level.at[first].start);
        for (; first < end && end % BLOCK_FAN_OUT && end < level.count; end--)
            add_block(profile, thread, &level.at[end - 1], level.at[end - 1].end - level.at[end - 1].start);
        if (first >= end)
            return;
        first /= BLOCK_FAN_OUT;
        end = (end + BLOCK_FAN_OUT - 1) / BLOCK_FAN_OUT;
    }
}

/* The part of a range within one block is estimated, or with `ragged` left for a replay. */
static void add_ragged_end(Profile *profile, const Block *block, InstrRange range, InstrRanges *ragged) {
    const InstrRange part = {range.thread, MAX(range.from, block->start), MIN(range.to, block->end)};
    const BlockEntry *entry = &code_of_thread(profile->code, range.thread)->entries.at[block->first_entry];
    const bool is_even = block->entry_count == 1 && entry->calls == 0;
    if (ragged && !is_even) {
        ARRAY_PUSH(ragged, part);
    } else {
        add_block(profile, range.thread, block, part.to - part.from);
        profile->estimated_instrs += is_even ? 0 : part.to - part.from;
    }
}

static void add_range(Profile *profile, InstrRange range, InstrRanges *ragged) {
    const Level finest = code_level(code_of_thread(profile->code, range.thread), 0);
    if (range.from >= range.to)
        return;
    size_t first = level_find(finest, range.from);
    const size_t end = level_find(finest, range.to);
    if (finest.at[first].start < range.from)
        add_ragged_end(profile, &finest.at[first++], range, ragged);
    add_whole_blocks(profile, range.thread, first, end);
    if (end >= first && end < finest.count && finest.at[end].start < range.to)
        add_ragged_end(profile, &finest.at[end], range, ragged);
}

Cost *function_cost(FunctionCosts *costs, Map *places, FunctionId function) {
    uint64_t *place = map_at(places, function);
    if (!*place) {
        ARRAY_PUSH(costs, (FunctionCost){function});
        *place = costs->count;
    }
    return &costs->at[*place - 1].cost;
}

static int by_id(const void *left, const void *right) {
    return COMPARE(*(const NodeId *)left, *(const NodeId *)right);
}

int function_costs_by_total(const void *left, const void *right) {
    const FunctionCost *a = left, *b = right;
    return a->cost.total != b->cost.total ? COMPARE(b->cost.total, a->cost.total)
                                          : COMPARE(a->function, b->function);
}

static int by_self(const void *left, const void *right) {
    const FunctionCost *a = left, *b = right;
    return a->cost.self != b->cost.self ? COMPARE(b->cost.self, a->cost.self)
                                        : function_costs_by_total(left, right);
}

/* Most of the tree is sooner listed by a sweep than by sorting. */
static void order_nodes(Profile *profile) {
    if (profile->nodes.count < profile->code->nodes.count / 32) {
        ARRAY_SORT(&profile->nodes, by_id);
        return;
    }
    for (NodeId node = 1, listed = 0; listed < profile->nodes.count; node++)
        if (profile->by_node[node].total)
            profile->nodes.at[listed++] = node;
}

static Profile *profile_finish(Profile *profile) {
    const Code *code = profile->code;
    Map places = {0};
    order_nodes(profile);
    ARRAY_EACH (node, &profile->nodes)
        profile->by_node[*node].total = profile->by_node[*node].self;
    for (size_t i = profile->nodes.count; i-- > 0;) {
        const NodeId node = profile->nodes.at[i];
        const Cost own = profile->by_node[node];
        Cost *cost = function_cost(&profile->functions, &places, code->nodes.at[node].function);
        *cost = (Cost){cost->self + own.self, cost->total + (code->outermost[node] ? own.total : 0),
                       cost->calls + own.calls};
        profile->by_node[code->nodes.at[node].parent].total += own.total;
    }
    ARRAY_SORT(&profile->functions, by_self);
    map_free(&places);
    return profile;
}

Profile *profile_estimate(const Code *code, const InstrRange *ranges, size_t count) {
    Profile *profile = profile_new(code);
    for (size_t i = 0; i < count; i++)
        add_range(profile, ranges[i], NULL);
    return profile_finish(profile);
}

static void add_stints(void *context, const Replayed *batch) {
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++)
        add_cost(context, stint->node, stint->to - stint->from, stint->called);
}

/* The range lies within one block. */
static void add_kept_parts(Profile *profile, InstrRange range) {
    const ThreadCode *own = code_of_thread(profile->code, range.thread);
    const Level parts = {own->parts.at, own->parts.count};
    size_t i = level_find(parts, range.from);
    for (; range.from < range.to && i < parts.count && parts.at[i].start <= range.from;
         range.from = parts.at[i++].end) {
        if (parts.at[i].start == range.from && parts.at[i].end <= range.to)
            add_block(profile, range.thread, &parts.at[i], parts.at[i].end - range.from);
        else
            add_ragged_end(profile, &parts.at[i], range, NULL);
    }
    add_range(profile, range, NULL);
}

Profile *profile_exact(const Code *code, const InstrRange *ranges, size_t count, Task *task, Error *error) {
    Profile *profile = profile_new(code);
    InstrRanges ragged = {0};
    for (size_t i = 0; i < count; i++)
        add_range(profile, ranges[i], &ragged);
    for (; code->trace->bundle_of && ragged.count; ragged.count--)
        add_kept_parts(profile, *ARRAY_LAST(&ragged));
    const bool ok = code_replay_stints(code, ragged.at, ragged.count, add_stints, profile, task, error);
    ARRAY_FREE(&ragged);
    if (ok)
        return profile_finish(profile);
    profile_free(profile);
    return NULL;
}

Profile *profile_good_enough(const Code *code, const InstrRange *ranges, size_t count, Task *task,
                             Error *error) {
    Profile *profile = profile_estimate(code, ranges, count);
    if (!profile_is_rough(profile))
        return profile;
    profile_free(profile);
    return profile_exact(code, ranges, count, task, error);
}

uint64_t profile_total_of(const Profile *profile, FunctionId function) {
    ARRAY_EACH (row, &profile->functions)
        if (row->function == function)
            return row->cost.total;
    return 0;
}

NodeId profile_main_stack(const Profile *profile) {
    Map instrs = {0};
    ARRAY_EACH (node, &profile->nodes)
        if (profile->by_node[*node].self)
            *map_at(&instrs, *node) = profile->by_node[*node].self;
    const NodeId heaviest = heaviest_stack(profile->code->nodes.at, &instrs);
    map_free(&instrs);
    return heaviest;
}

static bool block_has(const Code *code, ThreadId thread, const Block *block, FunctionId function,
                      bool calls) {
    const BlockEntry *entries = code_of_thread(code, thread)->entries.at + block->first_entry;
    for (const BlockEntry *entry = entries; entry < entries + block->entry_count; entry++)
        if (calls ? entry->calls &&
                        code->nodes.at[code->threads[thread].nodes[entry->node]].function == function
                  : entry->instrs && node_lies_in(code, code->threads[thread].nodes[entry->node], function))
            return true;
    return false;
}

bool next_block_with(const Code *code, InstrRange within, FunctionId function, bool calls, int direction,
                     InstrRange *found) {
    const ThreadCode *own = code_of_thread(code, within.thread);
    for (size_t number = own->level_ends.count; number > 0 && within.from < within.to;) {
        const Level level = code_level(own, number - 1);
        const Block *block = &level.at[level_find(level, direction > 0 ? within.from : within.to - 1)];
        if (block_has(code, within.thread, block, function, calls)) {
            *found = (InstrRange){within.thread, MAX(block->start, within.from), MIN(block->end, within.to)};
            if (--number == 0)
                return true;
            continue;
        }
        const size_t passed = (size_t)(block - level.at) + (direction > 0);
        *(direction > 0 ? &within.from : &within.to) = direction > 0 ? block->end : block->start;
        number += passed % BLOCK_FAN_OUT == 0 && number < own->level_ends.count;
    }
    return false;
}
