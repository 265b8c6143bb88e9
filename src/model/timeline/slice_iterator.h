/* The slices of a list within a scope, in time order. Those without length count too. */
#pragma once

#include "model/timeline/timeline.h"

typedef struct {
    const SliceList *list;
    const Scope *scope;
    size_t next, end;
    const Slice *whole; /* the current slice */
    Slice part;         /* and what the range leaves of it */
} SliceIterator;

SliceIterator iterator_begin(const SliceList *list, const Scope *scope);
bool iterator_next(SliceIterator *each);

/* Of the chosen slices of a chosen list. Walks them only if the scope chooses among the list's slices. */
Sums slices_sums_chosen(const SliceList *list, const Scope *scope);
