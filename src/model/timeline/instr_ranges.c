#include "model/timeline/instr_ranges.h"

#include "model/timeline/slice_iterator.h"

void scope_instr_ranges(const Timeline *timeline, const Scope *scope, ThreadId thread, InstrRanges *ranges) {
    const Schedule *schedule = timeline->schedule;
    const SliceList *list = &timeline->threads[thread];
    const bool unbroken = !scope->cpus && !schedule_skips_instrs(schedule) && !slices_overlap(list);
    const size_t first = ranges->count;
    if (!scope_has_thread(scope, thread))
        return;
    for (SliceIterator each = iterator_begin(list, scope); iterator_next(&each);) {
        if (ranges->count > first && (unbroken || ARRAY_LAST(ranges)->to == each.part.first_instr))
            ARRAY_LAST(ranges)->to = slice_end_instr(&each.part);
        else if (each.part.instrs || thread_instrs(&schedule->trace->threads.at[thread]) == 0)
            ARRAY_PUSH(ranges, (InstrRange){thread, each.part.first_instr, slice_end_instr(&each.part)});
        if (unbroken && ranges->count > first)
            each.next = MAX(each.next, each.end - 1);
    }
}

static int by_place(const void *left, const void *right) {
    const InstrRange *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->from, b->from);
}

void instr_ranges_sort(InstrRanges *ranges) {
    ARRAY_SORT(ranges, by_place);
}

void instr_ranges_join(InstrRanges *ranges) {
    size_t kept = 0;
    instr_ranges_sort(ranges);
    ARRAY_EACH (range, ranges) {
        InstrRange *last = kept ? &ranges->at[kept - 1] : NULL;
        if (last && last->thread == range->thread && last->to >= range->from)
            last->to = MAX(last->to, range->to);
        else
            ranges->at[kept++] = *range;
    }
    ranges->count = kept;
}

InstrRanges scope_instr_ranges_of(const Timeline *timeline, const Scope *scope, ThreadId thread) {
    InstrRanges ranges = {0};
    for (ThreadId id = thread == NO_THREAD ? 0 : thread;
         id < timeline->schedule->trace->threads.count && id <= thread; id++)
        scope_instr_ranges(timeline, scope, id, &ranges);
    if (timeline->schedule->source->cores_drift)
        instr_ranges_sort(&ranges);
    return ranges;
}

uint64_t instr_ranges_length(const InstrRanges *ranges) {
    uint64_t length = 0;
    ARRAY_EACH (range, ranges)
        length += range->to - range->from;
    return length;
}
