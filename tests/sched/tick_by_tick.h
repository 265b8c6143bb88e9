/* The synthetic scheduler's rules with no shortcuts: it reads the records themselves, and gives every core
 * its turn in every tick. It shares nothing with src/sched but the knobs. */
#pragma once

#include "sched/knobs.h"
#include "support/fake_trace.h"

typedef struct {
    ARRAY(ThreadId) ran; /* [tick * cores + core]; NO_THREAD for idle */
    uint64_t steals, rebalanced_threads, hand_offs, unparkings;
} Playthrough;

/* What the knobs `bind` and `priority` say, by thread. */
typedef struct {
    uint64_t excluded_cores[64]; /* a bit each */
    int priorities[64];
} PlainLists;

/* Each file of `fake` is one thread, and there are at most 64. */
Playthrough play_tick_by_tick(const FakeTrace *fake, const Knobs *knobs, const PlainLists *lists);
