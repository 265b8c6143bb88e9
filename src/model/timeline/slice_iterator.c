#include "model/timeline/slice_iterator.h"

SliceIterator iterator_begin(const SliceList *list, const Scope *scope) {
    const Range window = window_of(list->schedule, scope->range);
    const size_t first = slices_first_from(list, window.start);
    const size_t end = range_length(window) > 0 ? slices_starting_before(list, window.end) : first;
    return (SliceIterator){.list = list, .scope = scope, .next = first, .end = end};
}

bool iterator_next(SliceIterator *each) {
    const Schedule *schedule = each->list->schedule;
    const Range window = window_of(schedule, each->scope->range);
    while (each->next < each->end) {
        each->whole = slices_at(each->list, each->next++);
        if (window_has_slice(window, each->whole) && scope_has_slice(each->scope, schedule, each->whole)) {
            each->part = slice_clip(schedule, each->whole, window);
            return true;
        }
    }
    return false;
}

Sums slices_sums_chosen(const SliceList *list, const Scope *scope) {
    if (!(list->thread_slices ? scope->cpus : scope->threads))
        return slices_sums(list, scope->range);
    Sums sums = {0};
    for (SliceIterator each = iterator_begin(list, scope); iterator_next(&each);)
        sums_add_slice(&sums, &each.part);
    return sums;
}
