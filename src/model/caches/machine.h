/* The machine that caches are simulated for. Lines are 64 bytes. */
#pragma once

#include "base/text.h"

#include <stdint.h>

enum { CACHE_LINE_BITS = 6, CACHE_LINE_BYTES = 1 << CACHE_LINE_BITS, CACHE_MOST_WAYS = 1024 };

/* None when zeroed. */
typedef struct {
    uint64_t bytes;
    uint32_t ways;
    uint32_t cycles; /* that a hit takes beyond one in the first level */
} CacheShape;

/* Each core has its own of all but the last. */
typedef enum { LEVEL_L1I, LEVEL_L1D, LEVEL_L2, LEVEL_LL, LEVEL_COUNT } CacheLevel;

/* Zeroed, it stands for USUAL_MACHINE; see machine_or_usual(). */
typedef struct {
    CacheShape levels[LEVEL_COUNT];
    uint32_t memory_cycles, transfer_cycles;
    double ipc; /* instructions a cycle, while nothing misses */
} Machine;

extern const Machine USUAL_MACHINE;

static inline const Machine *machine_or_usual(const Machine *machine) {
    return machine->levels[LEVEL_L1D].bytes ? machine : &USUAL_MACHINE;
}

/* "32K,8". The size counts in 1024s. */
bool cache_shape_parse(const char *text, CacheShape *shape, Error *error);
/* "l1d=32K:8,ll=8M:16:40,memory=300", or "host". */
bool machine_parse(const char *text, Machine *machine, Error *error);
/* Appends it as machine_parse() takes it. */
void machine_describe(const Machine *machine, Text *text);
