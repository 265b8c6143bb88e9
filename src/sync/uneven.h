/* Uneven work: a phase that several threads share lasts as long as the largest share takes. */
#pragma once

#include "sync/path.h"

typedef struct {
    InstrRange largest; /* on the critical path */
    uint64_t excess;    /* over the mean of the shares */
    LockId barrier;     /* that ends the phase; NO_LOCK if the threads end */
    uint32_t shares;
} UnevenPhase;
typedef ARRAY(UnevenPhase) UnevenPhases;

/* The rounds of barriers, and the last phase of threads that were started together with one role. Not those
 * that one thread does nearly alone, which are serial. */
UnevenPhases uneven_phases(const Sync *sync, const Path *path);
