/* Why a program takes as long as it does: its order, its critical path, and the bottlenecks on that path.
 * It holds on every schedule. Read-only once built. */
#pragma once

#include "sync/path.h"

typedef enum { BOTTLENECK_LOCK, BOTTLENECK_SERIAL, BOTTLENECK_UNEVEN, BOTTLENECK_HOT_CODE } BottleneckKind;

typedef struct {
    BottleneckKind kind;
    uint64_t cost;         /* instructions of the path */
    InstrRange place;      /* the largest of its stretches; for a lock, one hold of it */
    LockId lock;           /* or NO_LOCK */
    uint64_t span_without; /* that lock */
    Text brief;            /* "holding index_lock" */
    Text text;             /* with its code and its cost */
} Bottleneck;

typedef struct {
    const Sync *sync;
    Path *path;
    LocksOnPath locks;
    ARRAY(Bottleneck) bottlenecks; /* the costliest first; none without a forecast */
    uint64_t start_up;             /* instructions of the path, in the loader */
    uint64_t outside_waits_us;
    Messages missing; /* what the trace does not show, and what the path had to give up */
} Causes;

#define FORECAST_LEAVES_OUT                                                                                     \
    "The forecast counts a tick for each instruction, and keeps work on the thread that did it. It leaves out " \
    "caches, memory bandwidth, spinning, sleeps, input and output, and order that the trace does not show."

/* Borrows the sync. */
Causes *causes_new(const Sync *sync, Task *task, Error *error);
/* Adds what follows at once from its path: the locks, the outside waits and what is missing. */
void causes_complete(Causes *causes);
void causes_free(Causes *causes);

/* Of the path after start-up. */
double path_percent(const Causes *causes, uint64_t instrs);

/* Two or three sentences on how the program scales, and what limits it. */
void describe_verdict(const Causes *causes, Text *text);
/* The gist of that, in a line or two. */
void describe_headline(const Causes *causes, Text *text);
/* "2.4×", with the digits that matter. */
Word speedup_text(double speedup);
