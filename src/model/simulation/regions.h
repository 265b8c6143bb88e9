/* A few intervals of instructions that stand for a whole run, as SimPoint chooses them: intervals that run
 * the same code with the same rates of loads and stores form a phase, and the most typical of each is its
 * region. */
#pragma once

#include "model/simulation/branches.h"
#include "model/stats/intervals.h"
#include "model/timeline/code_on_time.h"

enum { USUAL_REGIONS = 8, MOST_REGIONS = 256, MOST_REGION_INTERVALS = 2000000 };

typedef struct {
    uint64_t number; /* of its interval */
    Range extent, time;
    double weight;      /* its phase's share of the instructions */
    InstrRanges ranges; /* by thread */
    Mix mix;
    FunctionId function; /* with most of its own instructions; or NO_FUNCTION */
} Region;

typedef struct {
    Range time;
    uint32_t region; /* that stands for it */
} PhaseStep;

typedef struct {
    const Timeline *timeline;
    const Code *code; /* borrowed, and may be NULL */
    IntervalRequest request;
    ARRAY(Region) regions;  /* in the order of the run */
    ARRAY(PhaseStep) steps; /* one for each interval */
    Mix whole;
    bool checked; /* until then, loads and stores are estimates, and branches unknown */
} Regions;

/* A round size that makes about a hundred intervals. */
uint64_t usual_region_size(uint64_t instrs);
/* Whether finding them takes no time to speak of. */
bool regions_are_cheap(const Timeline *timeline);

/* From the index and the code's blocks alone. */
Regions *regions_find(const Timeline *timeline, const Scope *scope, const Code *code, uint32_t count,
                      uint64_t size, Task *task, Error *error);
/* Counts exactly, which reads all of the scope once. */
bool regions_check(Regions *regions, Task *task, Error *error);
void regions_free(Regions *regions);

typedef enum { RATE_LOADS, RATE_STORES, RATE_TAKEN_BRANCHES, RATE_COUNT } Rate;

typedef struct {
    const char *key;
    double truth, estimate; /* per instruction */
    double error_percent;   /* NAN if there are none */
    bool clustered_by;
} RateCheck;

RateCheck regions_rate(const Regions *regions, Rate rate);
