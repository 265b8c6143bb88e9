/* An update whose result decides who makes a releasing store is an arrival, as at a barrier or a latch. All
 * of its round come before that store. */
#pragma once

#include "sync/find/finder.h"

typedef struct {
    Finder *finder;
    const WordUses *stores, *passings; /* of one word that is waited on */
} Release;

/* Whether such updates lead to the stores, by threads that then wait. If `lock` is not NULL it adds the gates
 * as well. */
bool find_arrivals(const Release *release, const LockId *lock);
