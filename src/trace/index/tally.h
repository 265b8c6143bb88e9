/* The loader's inner loop: counts the records that need nothing but counting. */
#pragma once

#include "trace/counts.h"

#include <stddef.h>

/* Adds records to `counts` up to the first that needs a closer look, and returns how many it took.
 * It takes instructions, loads, stores, prefetches, flushes, repeats, encodings and branch targets. */
typedef size_t Tally(const Record *records, size_t count, Counts *counts);

/* The reference, and the variant for every processor without a vector one. */
Tally tally_portable;
/* The fastest variant that this processor runs. */
Tally *tally_fastest(void);
