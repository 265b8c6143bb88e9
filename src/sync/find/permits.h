/* Where each thread gives back what it took before it takes again, a wait is for one of some permits. Like a
 * lock's holders, the takers could have come in any order. */
#pragma once

#include "sync/find/series.h"

bool passes_permits(const Series *series);
/* Each taking needs all but `free_at_start` of the takings before it to have been given back, on the counter.
 * False, with nothing done, if no thread ever had to wait, as there may then be any number of permits. */
bool gate_permits(Finder *finder, const Series *series, uint32_t counter, uint32_t free_at_start);
/* Once all links are there. */
void free_permit_wakes(const Finder *finder);
