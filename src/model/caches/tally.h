/* Runs references through the caches, and counts their misses by instruction. miss_rows.c then sums those up
 * by name. */
#pragma once

#include "model/caches/reuse.h"
#include "model/caches/stalls.h"
#include "model/caches/variables.h"

/* Of one instruction on one variable. */
typedef struct {
    uint64_t site;
    VariableId variable;
    MissCounts counts;
    Point place;
    int64_t stride_bytes; /* the leader of a majority vote */
    uint64_t stride_lead;
    uint32_t culprit; /* the leader of such a vote among the sites whose stores cause its false sharing */
    uint64_t culprit_lead;
    bool robs; /* it causes false sharing, even if it never misses */
} SiteTally;

typedef struct {
    SharedLine line;
    uint64_t charges;
    uint32_t writer; /* the site that last took it from other cores, plus 1 */
} SharingTally;

typedef struct {
    Time time;
    uint64_t address;
    VariableId variable;
    ThreadId thread;
} MissSample;

enum { SITES_REMEMBERED = 256 };

/* By site and thread, as pair_key() has them. */
typedef enum { STALLS_PRIVATE, STALLS_SHARED, STALLS_FALSE, STALL_KINDS } StallKind;

static inline uint64_t pair_key(uint32_t high, uint32_t low) {
    return (uint64_t)high << 32 | low;
}

typedef struct {
    const MissRequest *request;
    Misses *misses;
    Hierarchy *hierarchy;
    uint32_t *processes;
    size_t *bins; /* by thread: that of its latest miss */
    struct CoreTally {
        MissCounts counts;
        Point place;
        Overlap overlap;
        Stride fetches;
        struct RecentSite {
            uint64_t site;
            uint32_t tally; /* plus 1 */
            KnownData data;
            Stride stride;
        } sites[SITES_REMEMBERED];
    } * cores;
    MissRow *threads;
    ARRAY(struct LineTally {
        uint64_t users; /* a bit for each of the first threads that has had it */
        Time last_used;
        uint32_t sharing; /* plus 1 */
        bool is_counted;
    }) lines;
    Map later_users; /* the same bits, by line and thread over 64 */

    Variables variables;
    ARRAY(SiteTally) sites;
    Map site_ids, stalls[STALL_KINDS];
    ARRAY(SharingTally) sharing;
    Map sharers, sharing_sites; /* by sharing and thread, a user plus 1; by sharing and site, the transfers
                                   that it suffers or causes */
    ARRAY(MissSample) samples;
    uint64_t sample_period, unsampled;

    /* The other consumer's. */
    _Alignas(CACHE_LINE_BYTES) ReuseStack stack;
    uint64_t depths[DEPTH_CLASSES + 1];
} Tally;

/* The misses have their series. */
void tally_begin(Tally *tally, const MissRequest *request, Misses *misses);
void tally_free(Tally *tally);
/* The two consumers. */
void tally_misses(void *context, const Window *window);
void tally_depths(void *context, const Window *window);

/* miss_rows.c: fills in all that a full result has. */
void name_misses(Tally *tally);
