/* A few intervals of instructions that stand for a whole run, as SimPoint chooses them: intervals that run
 * the same basic blocks and use memory alike form a phase, and a typical one of each is its region. */
#pragma once

#include "model/caches/misses.h"
#include "model/simulation/warm_up.h"
#include "model/stats/intervals.h"

enum { USUAL_REGIONS = 8, MOST_REGIONS = 256, MOST_REGION_INTERVALS = 2000000 };

typedef enum {
    RATE_LOADS,
    RATE_STORES,
    RATE_TAKEN_BRANCHES,
    RATE_L1I_MISSES,
    RATE_L1D_MISSES,
    RATE_L2_MISSES,
    RATE_LL_MISSES,
    RATE_COUNT
} Rate;

/* How often each thing happens. */
typedef struct {
    uint64_t instrs, counts[RATE_COUNT];
} Mix;

typedef struct {
    uint64_t number; /* of its interval */
    size_t place;    /* of that among the profiles */
    Range extent, time;
    double weight;      /* its phase's share of the instructions */
    InstrRanges ranges; /* by thread */
    Mix mix, in_run;    /* once it is warmed, the first has the misses after its warm-up */
    uint64_t warmup_instrs;
    FunctionId function; /* with most of its own instructions; or NO_FUNCTION */
} Region;

typedef struct {
    const Timeline *timeline;
    Scope scope;
    const Code *code; /* these two may be NULL */
    const Sync *sync;
    const Machine *machine;
    uint32_t count;
    uint64_t size;
    bool keeps_blocks;
} RegionRequest;

typedef struct {
    RegionRequest request;
    ARRAY(Region) regions; /* in the order of the run */
    IntervalProfiles profiles;
    uint32_t *phases; /* by interval: the region that stands for it */
    Mix whole;
    bool has_misses;
    Reuses reuses;
} Regions;

/* A round size that makes about a hundred intervals. */
uint64_t usual_region_size(uint64_t instrs);

/* Reads the trace twice, and the chunks with a cut once more. A bundle's go by functions in place of blocks,
 * and know no misses or branches.
 */
Regions *regions_find(const RegionRequest *request, Task *task, Error *error);
/* Gives each a warm-up: that many instructions, or with NULL what it needs. Then simulates each as it would
 * be exported. */
bool regions_warm(Regions *regions, const uint64_t *warmup_instrs, Task *task, Error *error);
void regions_free(Regions *regions);

typedef struct {
    const char *key;
    double truth, estimate; /* per instruction */
    double error_percent;   /* NAN if there are none */
    double choice_percent;  /* the error if each region behaved as it does within the whole run */
    bool clustered_by;
} RateCheck;

RateCheck regions_rate(const Regions *regions, Rate rate);
/* How many percent the weighted misses of the last level would rise if each warm-up were only that share of
 * its length. */
double shorter_warmup_percent(const Regions *regions, double share);
