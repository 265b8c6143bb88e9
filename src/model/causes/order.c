#include "model/causes/order.h"

#include <stdlib.h>

#include "base/tournament.h"

static Spot spot_if_run(const Schedule *schedule, ThreadId thread, uint64_t position) {
    const Spot spot = spot_of_position(schedule, thread, position);
    return spot.slice && position - spot.slice->first_instr < spot.slice->instrs ? spot : (Spot){0};
}

Spot link_cause(const Schedule *schedule, const Link *link) {
    const Event *call = thread_call_at(&schedule->trace->threads.at[link->from], link->from_position);
    const Spot spot = spot_if_run(schedule, link->from, link->from_position - (link->from_position > 0));
    return spot.slice && call && call->instrs == link->from_position
               ? spot_of_event(schedule, link->from, call)
               : spot;
}

Spot link_effect(const Schedule *schedule, const Link *link) {
    return spot_if_run(schedule, link->to, link->to_position);
}

/* Violations */

bool can_check_order(const Schedule *schedule, const Sync *sync) {
    return schedule->clock.ticks && !schedule->source->cores_drift &&
           (sync->link_count || !sync->no_forecast);
}

/* A cause that a replay file skips has happened before it starts. */
static bool precedes_cause(const Schedule *schedule, const Link *link, Spot effect) {
    const ThreadSlices *causing = &schedule->threads[link->from];
    return !link->hands_over && effect.slice && causing->count &&
           schedule_position_at(schedule, link->from, effect.time) < link->from_position;
}

bool link_runs_backwards(const Schedule *schedule, const Link *link) {
    return precedes_cause(schedule, link, link_effect(schedule, link));
}

static LinkOrder order_of(const Schedule *schedule, const Sync *sync) {
    LinkOrder order = can_check_order(schedule, sync) ? ORDER_KEPT : ORDER_UNKNOWN;
    for (ThreadId id = 0; order != ORDER_UNKNOWN && id < sync->trace->threads.count; id++) {
        ARRAY_EACH (link, &sync->threads[id].links) {
            if (!link_runs_backwards(schedule, link))
                continue;
            if (sync->code || link->kind != LINK_WAKE)
                return ORDER_BROKEN;
            order = ORDER_IN_DOUBT;
        }
    }
    return order;
}

/* Nearly every schedule that ignores the links runs some thread before its creator has made it, so the wakes,
 * which cost far more to find, are seldom needed. */
bool check_order(Schedule *schedule, const Sync *sync, Task *task, Error *error) {
    if (schedule->source->keeps_order)
        schedule->order = schedule->dropped_links ? ORDER_BROKEN : ORDER_KEPT;
    if (schedule->source->keeps_order || !schedule->clock.ticks || schedule->source->cores_drift ||
        schedule->trace->partial)
        return true;
    Sync *own = sync ? NULL : sync_of_spawns(schedule->trace, task);
    schedule->order = order_of(schedule, sync ? sync : own);
    sync_free(own);
    if (!sync && schedule->order != ORDER_BROKEN && (own = sync_new(schedule->trace, NULL, task, error))) {
        schedule->order = order_of(schedule, own);
        sync_free(own);
    }
    return task_check(task, error);
}

static int compare_links(Time a_time, const Link *a, Time b_time, const Link *b) {
    if (a_time != b_time || !a || !b)
        return a_time != b_time ? COMPARE(a_time, b_time) : COMPARE(a != NULL, b != NULL);
    return a->to != b->to ? COMPARE(a->to, b->to) : COMPARE(a, b);
}

Violations count_violations(const Schedule *schedule, const Sync *sync, const Scope *scope) {
    Violations violations = {0};
    Time earliest = NEVER;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        ARRAY_EACH (link, &sync->threads[id].links) {
            const Spot effect = link->hands_over ? (Spot){0} : link_effect(schedule, link);
            if (!effect.slice || effect.time < scope->range.start || effect.time >= scope->range.end ||
                !scope_has_slice(scope, schedule, effect.slice))
                continue;
            violations.checked++;
            if (!precedes_cause(schedule, link, effect))
                continue;
            violations.count++;
            violations.first = effect.time < earliest ? link : violations.first;
            earliest = MIN(earliest, effect.time);
        }
    }
    return violations;
}

const Link *next_violation(const Schedule *schedule, const Sync *sync, const Scope *scope, Time time,
                           const Link *from, int direction) {
    const Link *best = NULL;
    Time best_time = 0;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        const ThreadSync *own = &sync->threads[id];
        const uint64_t position = schedule_position_at(schedule, id, time);
        for (size_t i = direction > 0 ? first_link_from(own, position)
                                      : first_link_from(own, position + 1) - 1;
             scope_has_thread(scope, id) && i < own->links.count; i += (size_t)direction) {
            const Link *link = &own->links.at[i];
            const Spot effect = link_effect(schedule, link);
            if (effect.slice && best && compare_links(effect.time, link, best_time, best) * direction > 0)
                break;
            if (precedes_cause(schedule, link, effect) && scope_has_slice(scope, schedule, effect.slice) &&
                compare_links(effect.time, link, time, from) * direction > 0) {
                best = link;
                best_time = effect.time;
            }
        }
    }
    return best;
}

/* Following links */

const Gate *slice_gate(const Schedule *schedule, const Slice *slice) {
    if (!schedule->sync || slice->reason != END_BLOCKED)
        return NULL;
    const ThreadSync *own = &schedule->sync->threads[slice->thread];
    const Gate *found = NULL;
    const Slice *next = slice_neighbour(schedule, slice, 1);
    const uint64_t until = next ? next->first_instr : slice_end_instr(slice); /* later, if it spun */
    for (size_t i = first_gate_from(own, slice_end_instr(slice));
         i < own->gates.count && gate_position(&own->gates.at[i]) <= until; i++)
        found = gate_blocks(&own->gates.at[i]) ? &own->gates.at[i] : found;
    return found;
}

static bool opens(const Gate *gate, const Gate *closed) {
    return closed->cause == CAUSE_LOCK ? gate_kind(gate) == GATE_RELEASE && gate->lock == closed->lock
                                       : gate_kind(gate) == GATE_SIGNAL && gate->object == closed->object;
}

/* Whoever opened one of the slice's last gates, in the tick before its thread was ready again. */
static bool find_opener(const Timeline *timeline, const Slice *slice, const Gate *closed, Link *link) {
    const Schedule *schedule = timeline->schedule;
    const Slice *next = slice_neighbour(schedule, slice, 1);
    for (uint32_t lane = 0; next && lane < schedule->lane_count; lane++) {
        const size_t after = slices_starting_before(&timeline->lanes[lane], next->ready);
        const Slice *running = after ? slices_at(&timeline->lanes[lane], after - 1) : NULL;
        if (!running || running->time.end < next->ready)
            continue;
        const ThreadSync *other = &schedule->sync->threads[running->thread];
        const uint64_t position = slice_position_at(schedule, running, next->ready);
        for (size_t i = first_gate_from(other, position);
             i < other->gates.count && gate_position(&other->gates.at[i]) == position; i++) {
            *link = (Link){slice_end_instr(slice),
                           position,
                           slice->thread,
                           running->thread,
                           closed->lock,
                           closed->cause == CAUSE_END ? LINK_EXIT : LINK_WAKE,
                           true,
                           closed->cause == CAUSE_LOCK};
            if (opens(&other->gates.at[i], closed))
                return true;
        }
    }
    return false;
}

bool link_after_slice(const Timeline *timeline, const Sync *sync, const Slice *slice, Link *link) {
    const ThreadSync *own = &sync->threads[slice->thread];
    const Gate *gate = slice_gate(timeline->schedule, slice);
    for (; gate && gate >= own->gates.at && gate_position(gate) >= slice_end_instr(slice); gate--)
        if (gate_blocks(gate) && gate->cause != CAUSE_LINK && find_opener(timeline, slice, gate, link))
            return true;
    const Event *call = timeline->schedule->sync ? NULL : slice_call(timeline->schedule, slice);
    const uint64_t position = call && slice->reason != END_CONTINUES ? call->instrs : slice_end_instr(slice);
    const size_t place = first_link_from(own, position);
    const bool found = place < own->links.count && own->links.at[place].to_position == position &&
                       !(timeline->schedule->sync && own->links.at[place].hands_over);
    if (found)
        *link = own->links.at[place];
    return found;
}

bool link_before(const Timeline *timeline, const Sync *sync, ThreadId thread, uint64_t position, Link *link) {
    const Schedule *schedule = timeline->schedule;
    for (const Slice *slice = schedule->sync ? schedule_slice_at_position(schedule, thread, position) : NULL;
         slice; slice = slice_neighbour(schedule, slice, -1))
        if (slice_end_instr(slice) <= position && slice->reason == END_BLOCKED &&
            link_after_slice(timeline, sync, slice, link))
            return true;
    const size_t after = first_link_from(&sync->threads[thread], schedule->sync ? 1 : position + 1);
    if (after)
        *link = sync->threads[thread].links.at[after - 1];
    return after > 0;
}

void describe_link(const Sync *sync, const Link *link, Text *text) {
    static const char *const VERBS[] = {[LINK_WAKE] = "woke",
                                        [LINK_SPAWN] = "started",
                                        [LINK_EXIT] = "ended and so released",
                                        [LINK_HAND_OFF] = "handed off to"};
    text_append(text, "%s %s%s %s", thread_name(&sync->trace->threads.at[link->from]).text,
                link->certain ? "" : "probably ", VERBS[link->kind],
                thread_name(&sync->trace->threads.at[link->to]).text);
    char *name = link->lock == NO_LOCK ? NULL : lock_name(sync, link->lock);
    if (name)
        text_append(text, " on %s", name);
    free(name);
}
