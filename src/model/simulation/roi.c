#include "model/simulation/roi.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/tournament.h"
#include "model/stats/intervals.h"
#include "model/timeline/instr_ranges.h"
#include "model/timeline/slice_iterator.h"

/* Each thread's share is one range of positions; a choice of CPUs may then leave out slices within it. */
typedef struct {
    uint64_t warm_from, from, to;
} Share;

typedef struct {
    Share *shares; /* by thread */
    Range time;
    bool found;
} Wanted;

static bool take_region(void *context, const Interval *interval) {
    Wanted *wanted = context;
    for (const InstrRange *range = interval->ranges; range < interval->ranges + interval->range_count;
         range++) {
        Share *share = &wanted->shares[range->thread];
        *share =
            (Share){0, share->to ? MIN(share->from, range->from) : range->from, MAX(share->to, range->to)};
    }
    wanted->time = interval->time;
    wanted->found = true;
    return false;
}

static bool find_region(Wanted *wanted, const Timeline *timeline, const Scope *scope, RoiRequest cut,
                        Task *task, Error *error) {
    const IntervalRequest request = {INTERVALS_BY_INSTRS, cut.region_instrs, .scope = *scope,
                                     .estimate = true,    &cut.region,       1};
    return intervals_stream(timeline, &request, take_region, wanted, task, error) &&
           (wanted->found ||
            FAIL_USAGE(error,
                       "there is no interval %" PRIu64
                       " of %s%s; corelanes regions, with the same options, lists those to cut",
                       cut.region, format_plural(cut.region_instrs, "instruction").text,
                       scope->threads || scope->cpus ? " of the chosen threads and CPUs alone" : ""));
}

static void find_range(Wanted *wanted, const Timeline *timeline, const Scope *scope) {
    InstrRanges ranges = scope_all_instr_ranges(timeline, &(Scope){scope->range, NULL, scope->threads});
    ARRAY_EACH (range, &ranges) {
        Share *share = &wanted->shares[range->thread];
        *share = (Share){0, share->to ? share->from : range->from, range->to};
    }
    ARRAY_FREE(&ranges);
}

static void add_warmup(const Wanted *wanted, const Timeline *timeline, const Scope *scope, uint64_t instrs) {
    const Schedule *schedule = timeline->schedule;
    const Time start = wanted->time.start;
    size_t lead;
    BISECT(
        lead, tried, 0, instrs ? (size_t)start : 0,
        scope_use(timeline, &(Scope){{start - (Time)tried, start}, scope->cpus, scope->threads}).sums.instrs <
            instrs);
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        Share *share = &wanted->shares[id];
        if (!share->to && lead && scope_has_thread(scope, id))
            share->from = share->to = schedule_position_at(schedule, id, start);
        share->warm_from =
            lead ? MIN(share->from, schedule_position_at(schedule, id, start - (Time)lead)) : share->from;
    }
}

static void add_piece(Roi *roi, const Schedule *schedule, const Slice *slice, uint64_t from, uint64_t to,
                      bool warms) {
    const InstrRange instrs = {slice->thread, MAX(from, slice->first_instr), MIN(to, slice_end_instr(slice))};
    if (instrs.from >= instrs.to)
        return;
    ARRAY_PUSH(&roi->pieces,
               (RoiSlice){instrs, slice_time_of(schedule, slice, instrs.from), slice->lane, warms});
    *(warms ? &roi->warmup_instrs : &roi->instrs) += instrs.to - instrs.from;
    roi->start = MIN(roi->start, ARRAY_LAST(&roi->pieces)->start);
}

bool roi_make(Roi *roi, const Timeline *timeline, const Scope *scope, RoiRequest request, Task *task,
              Error *error) {
    const Schedule *schedule = timeline->schedule;
    Wanted wanted = {NEW(Share, schedule->trace->threads.count), scope->range};
    *roi = (Roi){.start = NEVER};
    if (!request.region)
        find_range(&wanted, timeline, scope);
    const bool found = !request.region || find_region(&wanted, timeline, scope, request, task, error);
    roi->time = wanted.time;
    add_warmup(&wanted, timeline, scope, request.warmup_instrs);
    for (const Lane *lane = schedule->lanes; found && lane < schedule->lanes + schedule->lane_count; lane++) {
        for (size_t i = 0; scope_has_cpu(scope, lane->cpu) && i < lane->slices.count; i++) {
            const Share *share = &wanted.shares[lane->slices.at[i].thread];
            add_piece(roi, schedule, &lane->slices.at[i], share->warm_from, share->from, true);
            add_piece(roi, schedule, &lane->slices.at[i], share->from, share->to, false);
        }
    }
    free(wanted.shares);
    return found &&
           (roi->instrs || FAIL(error, "the chosen threads run no instructions in that range on those CPUs"));
}

Roi roi_of_stretches(const Timeline *timeline, const Scope *scope, const WarmedRange *ranges, size_t count) {
    const Schedule *schedule = timeline->schedule;
    Roi roi = {.start = NEVER, .time = scope->range};
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        for (const WarmedRange *range = ranges; range < ranges + count; range++) {
            const Scope all = {{range->warm_from, range->time.end}};
            for (SliceIterator each = iterator_begin(&timeline->lanes[lane], &all); iterator_next(&each);) {
                const uint64_t from = each.part.first_instr, to = slice_end_instr(&each.part);
                const uint64_t counted =
                    !scope_has_slice(scope, schedule, each.whole) ? to
                    : each.whole->time.start >= range->time.start
                        ? from
                        : MAX(slice_position_at(schedule, each.whole, range->time.start), from);
                add_piece(&roi, schedule, each.whole, from, counted, true);
                add_piece(&roi, schedule, each.whole, counted, to, false);
            }
        }
    }
    return roi;
}

void roi_free(Roi *roi) {
    ARRAY_FREE(&roi->pieces);
}
