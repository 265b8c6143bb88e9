/* What each interval ran, by basic block. */
#pragma once

#include "base/sort.h"
#include "sched/ranges.h"
#include "sync/sync.h"

enum { PROJECTED_FEATURES = 15 };

typedef struct {
    uint64_t number;
    Range extent, time;
    Counts counts;
    uint64_t taken_branches; /* conditional ones */
    size_t first_range, end_range;
    /* Each block's instructions, but for those that spin, count plus or minus in each of a few random
     * directions. That keeps the distances between intervals. */
    int64_t projected[PROJECTED_FEATURES];
    uint64_t projected_instrs;
    Map blocks; /* by address: the same instructions, if they are kept */
} IntervalProfile;

/* Those of an interval are together. */
typedef struct {
    ARRAY(IntervalProfile) intervals;
    InstrRanges ranges;
    KeyedList *by_thread; /* each range's start, and its place above its interval's */
} IntervalProfiles;

/* Once all the ranges are there. */
void profiles_index(IntervalProfiles *profiles, size_t thread_count);
/* The interval with the instruction after the position, or NULL. */
const IntervalProfile *profile_at(const IntervalProfiles *profiles, Point point);
void profiles_free(IntervalProfiles *profiles, size_t thread_count);

/* `key` stands for some code. */
void project(IntervalProfile *interval, uint64_t key, uint64_t instrs);
/* Reads the ranges in parallel, and fills in the branches and the blocks. `sync` may be NULL. */
bool read_block_vectors(IntervalProfiles *profiles, const Trace *trace, const Sync *sync, bool keeps_blocks,
                        Task *task, Error *error);
