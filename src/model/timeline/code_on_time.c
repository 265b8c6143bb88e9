#include "model/timeline/code_on_time.h"

#include "base/tournament.h"
#include "model/timeline/instr_ranges.h"

#include <stdlib.h>

Profile *scope_profile(const Code *code, const Timeline *timeline, const Scope *scope, Task *task,
                       Error *error) {
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    Profile *profile = profile_exact(code, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    return profile;
}

InstrRange thread_instrs_during(const Schedule *schedule, ThreadId thread, Range time, bool is_on_cpu) {
    const uint64_t from = schedule_position_at(schedule, thread, time.start),
                   to = schedule_position_at(schedule, thread, time.end);
    const uint64_t total = thread_instrs(&schedule->trace->threads.at[thread]);
    if (from < to || !is_on_cpu || total == 0)
        return (InstrRange){thread, from, MAX(from, to)};
    return (InstrRange){thread, MIN(from, total - 1), MIN(from, total - 1) + 1};
}

NodeId stack_at_rest(const Code *code, const Detail *detail, ThreadId thread, uint64_t position,
                     bool *estimated) {
    const Event *call = thread_call_at(&code->trace->threads.at[thread], position);
    if (call)
        return node_of_event(code, thread, call);
    return position ? main_stack(code, detail, (InstrRange){thread, position - 1, position}, estimated)
                    : ROOT_NODE;
}

/* The next call */

typedef struct {
    const Code *code;
    const Schedule *schedule;
    FunctionId function;
    CallSpot from, best;
    int direction;
} CallSearch;

/* A total order, so that stepping visits each of several calls at one time. */
static int compare_calls(CallSpot a, CallSpot b) {
    if (a.spot.time != b.spot.time || !a.spot.slice || !b.spot.slice)
        return a.spot.time != b.spot.time ? COMPARE(a.spot.time, b.spot.time)
                                          : COMPARE(a.spot.slice != NULL, b.spot.slice != NULL);
    return a.spot.slice->thread != b.spot.slice->thread ? COMPARE(a.spot.slice->thread, b.spot.slice->thread)
                                                        : COMPARE(a.position, b.position);
}

/* An inlined function has no calls, so it counts wherever the code comes into it. */
static bool begins_call(const CallSearch *search, const Replayed *batch, const Stint *stint) {
    const Code *code = search->code;
    if (!code->functions.at[search->function].is_inlined)
        return stint->called && code->nodes.at[stint->node].function == search->function;
    return node_lies_in(code, stint->node, search->function) &&
           (stint == batch->stints || !node_lies_in(code, stint[-1].node, search->function));
}

static void offer_calls(void *context, const Replayed *batch) {
    CallSearch *search = context;
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++) {
        if (!begins_call(search, batch, stint))
            continue;
        const CallSpot call = {spot_of_position(search->schedule, batch->place->range->thread, stint->from),
                               stint->from};
        if (call.spot.slice && compare_calls(call, search->from) * search->direction > 0 &&
            (!search->best.spot.slice || compare_calls(call, search->best) * search->direction < 0))
            search->best = call;
    }
}

/* How soon, in the direction of the search, the thread could make the call. Sets the block to look in. */
static Time soonest_call(const CallSearch *search, InstrRange rest, InstrRange *block) {
    if (!next_block_with(search->code, rest, search->function,
                         !search->code->functions.at[search->function].is_inlined, search->direction, block))
        return NEVER;
    return search->direction * spot_of_position(search->schedule, rest.thread,
                                                search->direction > 0 ? block->from : block->to - 1)
                                   .time;
}

/* The blocks say where calls may be. They are read in order of time, until none could beat the best so far.
 */
bool next_function_call(const Code *code, const Timeline *timeline, const Scope *scope, FunctionId function,
                        CallSpot from, int direction, CallSpot *found, Task *task, Error *error) {
    const Schedule *schedule = timeline->schedule;
    const size_t count = schedule->trace->threads.count;
    CallSearch search = {code, schedule, function, from, .direction = direction};
    InstrRange *rests = NEW(InstrRange, count), *blocks = NEW(InstrRange, count);
    Tournament soonest = tournament_new(count);
    for (ThreadId id = 0; id < count; id++) {
        const uint64_t total = thread_instrs(&schedule->trace->threads.at[id]);
        const uint64_t position = schedule_position_at(schedule, id, from.spot.time - direction);
        rests[id] = direction > 0 ? (InstrRange){id, position - (position > 0), total}
                                  : (InstrRange){id, 0, MIN(position + 1, total)};
        if (scope_has_thread(scope, id))
            tournament_set(&soonest, id, soonest_call(&search, rests[id], &blocks[id]));
    }
    bool ok = true;
    for (Entrant next; ok && (next = tournament_winner(&soonest)).key != NEVER &&
                       (!search.best.spot.slice || next.key <= direction * search.best.spot.time);) {
        const ThreadId id = next.player;
        ok = code_replay(code, &blocks[id], 1, offer_calls, &search, task, error);
        rests[id] = direction > 0 ? (InstrRange){id, blocks[id].to, rests[id].to}
                                  : (InstrRange){id, 0, blocks[id].from};
        tournament_set(&soonest, id, soonest_call(&search, rests[id], &blocks[id]));
    }
    *found = search.best;
    tournament_free(&soonest);
    free(rests);
    free(blocks);
    return ok;
}

/* Function slices */

typedef struct {
    const Code *code;
    const Schedule *schedule;
    FunctionSlices *slices;
    NodeId open;
} Slicer;

/* Ends and begins functions until the stack is `node`. If it was called, its own function always begins anew.
 */
static void change_stack(Slicer *slicer, ThreadId thread, Time time, NodeId node, bool called) {
    const Code *code = slicer->code;
    NodeId common = called ? code->nodes.at[node].parent : node;
    while (slicer->open != common) {
        if (code->depths.at[slicer->open] >= code->depths.at[common]) {
            ARRAY_PUSH(&slicer->slices->edges, (FunctionEdge){time, NO_FUNCTION, thread});
            slicer->open = code->nodes.at[slicer->open].parent;
        } else {
            common = code->nodes.at[common].parent;
        }
    }
    for (uint32_t depth = code->depths.at[common] + 1U; depth <= code->depths.at[node]; depth++) {
        const NodeId frame = node_at_depth(code, node, depth);
        ARRAY_PUSH(&slicer->slices->edges, (FunctionEdge){time, code->nodes.at[frame].function, thread,
                                                          node_is_inlined(code, frame)});
    }
    slicer->open = node;
}

static void slice_range(Slicer *slicer, const Detail *detail, InstrRange range, size_t most_edges) {
    const uint64_t step = slicer->slices->resolution_instrs;
    const Stints *stints = step ? NULL : &detail->threads[range.thread];
    size_t next = 0;
    if (stints)
        BISECT(next, i, 0, stints->count, stints->at[i].from < range.from);
    Time time = 0;
    for (uint64_t from = range.from; from < range.to && slicer->slices->edges.count <= most_edges;) {
        Stint stint = stints ? stints->at[next++] : (Stint){from, MIN(from + step, range.to)};
        if (!stints)
            stint.node = main_stack(slicer->code, detail, (InstrRange){range.thread, stint.from, stint.to},
                                    &(bool){false});
        if (stint.node != slicer->open || stint.called) {
            const Time start = spot_of_position(slicer->schedule, range.thread, from).time;
            change_stack(slicer, range.thread, time = MAX(time, start), stint.node, stint.called);
        }
        from = stint.to;
    }
    const Slice *last = range.to > range.from
                            ? schedule_slice_at_position(slicer->schedule, range.thread, range.to - 1)
                            : NULL;
    change_stack(slicer, range.thread,
                 last ? MAX(time, slice_time_of(slicer->schedule, last, range.to)) : time, ROOT_NODE, false);
}

bool function_slices(const Code *code, const Timeline *timeline, const Scope *scope, size_t most,
                     FunctionSlices *slices, Task *task, Error *error) {
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    const uint64_t instrs = instr_ranges_length(&ranges);
    Detail *detail =
        detail_suits(code->trace, instrs) ? detail_new(code, ranges.at, ranges.count, task, error) : NULL;
    const bool ok = detail || !detail_suits(code->trace, instrs);
    *slices = (FunctionSlices){.resolution_instrs = detail ? 0 : instrs / most + 1};
    for (Slicer slicer = {code, timeline->schedule, slices}; ok;) {
        slices->edges.count = 0;
        ARRAY_EACH (range, &ranges)
            slice_range(&slicer, detail, *range, 2 * most);
        if (slices->edges.count <= 2 * most || slices->resolution_instrs > instrs)
            break;
        slices->resolution_instrs = 2 * MAX(slices->resolution_instrs, instrs / most + 1);
    }
    detail_free(detail);
    ARRAY_FREE(&ranges);
    return ok;
}
