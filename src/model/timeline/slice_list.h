/* The slices of one lane or one thread, summarised so that any window costs a few binary searches. */
#pragma once

#include "sched/schedule.h"

typedef struct {
    Time run, stall;
    Time queued; /* runnable but waiting; only in a thread's list */
    uint64_t instrs;
    uint32_t switches, arrivals, departures; /* the last two are migrations */
} Sums;

Sums sums_add(Sums a, Sums b);

/* All but `queued`, which depends on the slice before. */
static inline void sums_add_slice(Sums *sums, const Slice *slice) {
    const Time length = range_length(slice->time), stalled = slice->stall ? length : 0;
    sums->run += length - stalled;
    sums->stall += stalled;
    sums->instrs += slice->instrs;
    sums->switches += slice->switches;
    sums->arrivals += slice->migrated;
    sums->departures += slice->departs;
}

/* Boyer and Moore's majority vote: a key with over half of the time always wins it. */
typedef struct {
    Time lead;
    uint32_t key;
} Vote;

/* The slices are in order of their starts. The cores of a core-sharded trace each count their own ticks, so
 * there the slices of a thread may overlap. */
typedef struct {
    const Schedule *schedule;
    const Slice *lane_slices;          /* either these */
    const Slice *const *thread_slices; /* or these */
    size_t count, block_count;
    Time *block_starts;
    Sums *before_block; /* prefix sums */
    Vote *votes;        /* a tree over the blocks */
    Time *latest_ends;  /* of the slices up to each; NULL unless some overlap */
} SliceList;

SliceList slices_of_lane(const Schedule *schedule, uint32_t lane);
SliceList slices_of_thread(const Schedule *schedule, ThreadId thread);
void slices_free(SliceList *list);

static inline const Slice *slices_at(const SliceList *list, size_t index) {
    return list->thread_slices ? list->thread_slices[index] : &list->lane_slices[index];
}

static inline bool slices_overlap(const SliceList *list) {
    return list->latest_ends != NULL;
}

/* From the first start to the last end. */
Range slices_range(const SliceList *list);

/* What tells a list's slices apart: the thread in a lane, and the lane in a thread's list. */
static inline uint32_t slices_key(const SliceList *list, const Slice *slice) {
    return list->thread_slices ? slice->lane : slice->thread;
}

/* A key's place in any palette. */
static inline uint32_t slices_colour(const SliceList *list, uint32_t key) {
    return list->thread_slices ? key : list->schedule->trace->threads.at[key].colour;
}

/* A window that reaches an end of the schedule also holds the slices without length that lie on it. */
Range window_of(const Schedule *schedule, Range range);

static inline bool window_has_slice(Range window, const Slice *slice) {
    return slice->time.start < window.end &&
           (slice->time.end > window.start || slice->time.start == window.start);
}

size_t slices_starting_before(const SliceList *list, Time time);
/* The first slice that has time at or after `time`, or starts there. Later ones may not, if they overlap. */
size_t slices_first_from(const SliceList *list, Time time);
/* A slice at or after `index`, such that from the one's start to the other's the lane only runs, or the
 * thread is never blocked. It skips whole blocks, and may stop short. */
size_t slices_skip_unbroken(const SliceList *list, size_t index);

/* A migration counts where the slice starts, and a switch where it ends. Times are exact. */
Sums slices_sums(const SliceList *list, Range range);

enum { COLUMN_EXACT_SLICES = 32 };

typedef struct {
    Sums sums;     /* `instrs` counts whole slices that start here */
    size_t slices; /* that touch the column */
    /* The key with the most time: exact up to COLUMN_EXACT_SLICES slices, and beyond that whenever one key
     * has more than half. */
    uint32_t main;
    bool mixed; /* no key has three quarters; in a crowded column, as far as the vote can tell */
} ColumnSummary;

/* Column i is [edges[i], edges[i + 1]). The cost follows `count`, not the number of slices. */
void slices_columns(const SliceList *list, const Time *edges, size_t count, ColumnSummary *columns);
