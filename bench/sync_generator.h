/* Makes the index and the code of a program whose threads do little but synchronise. */
#pragma once

#include "sync/traffic/traffic.h"

typedef enum {
    PATTERN_RING,      /* each thread wakes the next and waits for the one before, by bare futex calls */
    PATTERN_MUTEXES,   /* a library's, each shared by an eighth of the threads; one taking in five blocks */
    PATTERN_HAND_MADE, /* the same, as atomic instructions */
    PATTERN_BARRIER,   /* a library's, for all the threads; all but the last block */
    PATTERN_QUEUE,     /* one semaphore: half of the threads post it, and half wait in changing order */
    PATTERN_COUNT
} Pattern;

typedef struct {
    Trace *trace;
    Code *code;
    Traffic traffic;
    uint64_t events; /* futex calls, calls of a library's locks, and atomic instructions */
} Synchronising;

/* `threads` is a multiple of 8. `events` is met to within a few rounds. */
bool generate_synchronising(Pattern pattern, uint32_t threads, uint64_t events, Synchronising *made,
                            Error *error);
