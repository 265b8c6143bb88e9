/* Why a program takes as long as it does: its order, its critical path, and the bottlenecks on that path.
 * It holds on every schedule. Read-only once built. */
#pragma once

#include "sync/path.h"

typedef enum { BOTTLENECK_LOCK, BOTTLENECK_SERIAL, BOTTLENECK_UNEVEN } BottleneckKind;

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
    Sync *sync;
    Path *path;
    LocksOnPath locks;
    ARRAY(Bottleneck) bottlenecks; /* the costliest first; none without a forecast */
    uint64_t outside_waits_us;
    Messages missing; /* what the trace does not show, and what the path had to give up */
} Causes;

#define FORECAST_LEAVES_OUT                                                                                     \
    "The forecast counts a tick for each instruction, and keeps work on the thread that did it. It leaves out " \
    "caches, memory bandwidth, spinning, sleeps, input and output, and order that the trace does not show."

/* Takes the sync, also on failure, and passes NULL through. */
Causes *causes_new(Sync *sync, Task *task, Error *error);
/* Borrows the trace and the code, which may be NULL. */
Causes *causes_find(const Trace *trace, const Code *code, Task *task, Error *error);
void causes_free(Causes *causes);

/* Two or three sentences on how the program scales, and what limits it. */
void describe_verdict(const Causes *causes, Text *text);
/* The gist of that, in a line or two. */
void describe_headline(const Causes *causes, Text *text);
/* "2.4×", with the digits that matter. */
Word speedup_text(double speedup);
