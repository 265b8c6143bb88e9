/* Makes the index of a large recording directly, for sizes whose trace would not fit on a disk.
 *
 * Threads take turns on the CPUs: a stint of work and short calls, and then a futex wait. They migrate now
 * and then, and some spans stall into the next thread's turn. */
#pragma once

#include "trace/trace.h"

/* The counts are those of the whole trace, and are met to within a few percent. */
typedef struct {
    uint64_t seed;
    uint32_t threads, cpus;
    uint64_t instrs, timestamps, calls;
    uint64_t blocking_calls; /* of `calls`; at least 1 */
} IndexShape;

Trace *generate_trace(const IndexShape *shape, Error *error);

/* Writes a tiny stand-in file for each thread into `trace_folder`, and the thread's index as its cache entry.
 * The folder then opens like a real recording, except that its records cannot be read again. */
bool generate_cached_trace(const IndexShape *shape, const char *trace_folder, const char *cache_folder,
                           Error *error);
