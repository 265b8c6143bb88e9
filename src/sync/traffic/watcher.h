/* The pass for traffic.h, over one leg of a thread. */
#pragma once

#include "code/pass/replay.h"
#include "code/pass/survey.h"
#include "sync/traffic/exchanges.h"

/* What a stack's accesses count for. */
typedef enum {
    NODE_PLAIN,
    NODE_IN_ALLOCATOR, /* they hand nothing over */
    NODE_IN_LOADER,    /* nor do these, and binding a symbol does not part what comes before from what comes
                          after */
} NodeRole;

/* What all legs share. */
typedef struct {
    const Code *code;
    const Survey *survey;
    const Map *more_words;
    const uint32_t *processes;
    const uint8_t *roles;   /* by node: NodeRole */
    ThreadTraffic *threads; /* for their calls */
    uint64_t
        instrs_per_access; /* how seldom a word has to be accessed, unless it is sure, to be listed in full */
} Watching;

typedef struct Watcher Watcher;

typedef struct {
    const Watching *all;
    InstrRange range;
    Watcher *watcher; /* while it is read */
    WordAccesses accesses;
    Summary summary;
    uint64_t counted;
    Map counts; /* by word_key(): its accesses; UINT64_MAX if they were too many */
} WatchedLeg;

/* A ReplaySink for a WatchedLeg. */
void watch_records(void *context, const Replayed *batch);
/* Whether or not it was read to its end. */
void watch_finish(WatchedLeg *leg);
