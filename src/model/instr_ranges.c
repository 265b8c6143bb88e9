#include "model/instr_ranges.h"

#include "model/slice_iterator.h"

void scope_instr_ranges(const Timeline *timeline, const Scope *scope, ThreadId thread, InstrRanges *ranges) {
    const Schedule *schedule = timeline->schedule;
    const SliceList *list = &timeline->threads[thread];
    const bool unbroken = !scope->cpus && !schedule_is_partial(schedule) && !slices_overlap(list);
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
