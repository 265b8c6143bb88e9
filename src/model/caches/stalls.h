/* How long a core is likely to wait for a miss. docs/memory.md gives the reasons, and the error. */
#pragma once

#include "model/caches/hierarchy.h"
#include "model/caches/misses.h"

/* What a prefetcher knows of one instruction's misses. */
typedef struct {
    uint64_t address;
    int64_t stride_bytes, stride_lines;
} Stride;

/* Notes a miss. Returns whether it goes on a steady stride that hardware follows. */
bool stride_follow(Stride *stride, uint64_t address);

typedef struct {
    ThreadId thread;
    uint64_t position; /* of the latest miss that was not hidden by another */
    uint32_t joined;
} Overlap;

/* For a miss that is no transfer. */
uint32_t miss_cycles(const Machine *machine, Overlap *overlap, Point point, const Reference *reference,
                     CacheLevel served, bool is_steady);
/* `charges` counts the line's transfers that cost anything. */
uint32_t transfer_cycles(const Machine *machine, const SharedLine *line, uint64_t *charges, LineUser *user,
                         uint64_t position, bool is_steady);
