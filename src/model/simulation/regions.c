#include "model/simulation/regions.h"

#include <math.h>
#include <stdlib.h>

#include "code/profile/main_function.h"
#include "model/simulation/branches.h"
#include "model/simulation/clusters.h"
#include "model/timeline/instr_ranges.h"

/* The shares of the functions are projected onto a few random directions, which keeps their distances. The
 * rates are relative to the run's, and weigh about as much as a change of function. */
enum { CODE_FEATURES = FEATURES - 2, LOAD_FEATURE = CODE_FEATURES, STORE_FEATURE };

uint64_t usual_region_size(uint64_t instrs) {
    uint64_t size = 1;
    for (int step = 0; size * 150 < instrs; step++)
        size = step % 3 == 1 ? size * 5 / 2 : size * 2;
    return size;
}

bool regions_are_cheap(const Timeline *timeline) {
    enum { CHEAP_FRAGMENTS = 1000000 };
    return timeline->schedule->slice_count + timeline->schedule->trace->timestamps <= CHEAP_FRAGMENTS;
}

typedef struct {
    Regions *regions;
    ARRAY(Sample) samples;
    ARRAY(uint64_t) numbers;
    InstrRanges all;     /* what the intervals cover */
    size_t joined_count; /* of those, when they were last joined */
} Sampler;

static void add_function(Sample *sample, FunctionId function, double share) {
    uint64_t signs = (function + 1) * UINT64_C(0x9e3779b97f4a7c15);
    signs = (signs ^ signs >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    for (size_t i = 0; i < CODE_FEATURES; i++)
        sample->at[i] += (signs >> (63 - i) & 1 ? share : -share) / sqrt(CODE_FEATURES);
}

static bool take_sample(void *context, const Interval *interval) {
    Sampler *sampler = context;
    Regions *regions = sampler->regions;
    const double instrs = (double)interval->counts.instrs;
    Sample sample = {{[LOAD_FEATURE] = (double)interval->counts.loads / instrs,
                      [STORE_FEATURE] = (double)interval->counts.stores / instrs},
                     instrs};
    Profile *profile =
        regions->code ? profile_estimate(regions->code, interval->ranges, interval->range_count) : NULL;
    for (size_t i = 0; profile && i < profile->functions.count; i++)
        add_function(&sample, profile->functions.at[i].function,
                     (double)profile->functions.at[i].cost.self / instrs);
    profile_free(profile);
    ARRAY_PUSH(&sampler->samples, sample);
    ARRAY_PUSH(&sampler->numbers, interval->number);
    ARRAY_PUSH(&regions->steps, (PhaseStep){interval->time});
    regions->whole.counts = counts_add(regions->whole.counts, interval->counts);
    return true;
}

static void scale_rates(Sampler *sampler) {
    const Counts whole = sampler->regions->whole.counts;
    ARRAY_EACH (sample, &sampler->samples) {
        sample->at[LOAD_FEATURE] *= (double)whole.instrs / (double)MAX(whole.loads, 1);
        sample->at[STORE_FEATURE] *= (double)whole.instrs / (double)MAX(whole.stores, 1);
    }
}

static bool fill_region(void *context, const Interval *interval) {
    const Regions *regions = context;
    Region *region = regions->regions.at;
    while (region->number != interval->number)
        region++;
    region->extent = interval->extent;
    region->time = interval->time;
    region->mix = (Mix){interval->counts};
    region->ranges.count = 0;
    for (size_t i = 0; i < interval->range_count; i++)
        ARRAY_PUSH(&region->ranges, interval->ranges[i]);
    instr_ranges_sort(&region->ranges);
    Profile *profile =
        regions->code ? profile_estimate(regions->code, region->ranges.at, region->ranges.count) : NULL;
    region->function = profile ? hottest_function(profile).function : NO_FUNCTION;
    profile_free(profile);
    return true;
}

static bool fill_regions(Regions *regions, bool estimate, Task *task, Error *error) {
    uint64_t numbers[MOST_REGIONS];
    for (size_t i = 0; i < regions->regions.count; i++)
        numbers[i] = regions->regions.at[i].number;
    IntervalRequest request = regions->request;
    request.estimate = estimate;
    request.only = numbers;
    request.only_count = regions->regions.count;
    return intervals_stream(regions->timeline, &request, fill_region, regions, task, error);
}

static void choose_regions(const Sampler *sampler, uint32_t count, Task *task) {
    Regions *regions = sampler->regions;
    Clusters clusters = clusters_find(sampler->samples.at, sampler->samples.count, count, task);
    uint32_t *region_of = NEW(uint32_t, clusters.count);
    for (size_t i = 0; i < sampler->samples.count; i++) {
        if (clusters.typical[clusters.of_sample[i]] != i)
            continue;
        region_of[clusters.of_sample[i]] = (uint32_t)regions->regions.count;
        ARRAY_PUSH(&regions->regions, (Region){sampler->numbers.at[i]});
    }
    for (size_t i = 0; i < sampler->samples.count; i++) {
        const uint32_t region = regions->steps.at[i].region = region_of[clusters.of_sample[i]];
        regions->regions.at[region].weight +=
            sampler->samples.at[i].weight / (double)regions->whole.counts.instrs;
    }
    free(region_of);
    clusters_free(&clusters);
}

Regions *regions_find(const Timeline *timeline, const Scope *scope, const Code *code, uint32_t count,
                      uint64_t size, Task *task, Error *error) {
    const uint64_t instrs = scope_use(timeline, scope).sums.instrs;
    if (instrs / size > MOST_REGION_INTERVALS) {
        error_set(error, ERROR_USAGE, "that makes %s intervals, and the limit is %s; raise --instr-count",
                  format_count(instrs / size).text, format_count(MOST_REGION_INTERVALS).text);
        return NULL;
    }
    Regions *regions = NEW(Regions, 1);
    *regions = (Regions){timeline, code, {INTERVALS_BY_INSTRS, size, .scope = *scope, .estimate = true}};
    Sampler sampler = {regions};
    bool ok = intervals_stream(timeline, &regions->request, take_sample, &sampler, task, error);
    if (ok && sampler.samples.count) {
        task_begin(task, "Finding phases", 0, false);
        scale_rates(&sampler);
        choose_regions(&sampler, count, task);
        ok = fill_regions(regions, true, task, error);
    }
    ARRAY_FREE(&sampler.samples);
    ARRAY_FREE(&sampler.numbers);
    if (ok)
        return regions;
    regions_free(regions);
    return NULL;
}

/* Whole intervals may reach past the scope's range. */
static bool cover(void *context, const Interval *interval) {
    Sampler *sampler = context;
    for (const InstrRange *range = interval->ranges; range < interval->ranges + interval->range_count;
         range++)
        ARRAY_PUSH(&sampler->all, *range);
    if (sampler->all.count > 2 * sampler->joined_count + 1000) {
        instr_ranges_join(&sampler->all);
        sampler->joined_count = sampler->all.count;
    }
    return true;
}

bool regions_check(Regions *regions, Task *task, Error *error) {
    const Trace *trace = regions->timeline->schedule->trace;
    Sampler sampler = {regions};
    bool ok = fill_regions(regions, false, task, error) &&
              intervals_stream(regions->timeline, &regions->request, cover, &sampler, task, error);
    instr_ranges_join(&sampler.all);
    ok = ok && count_mix(trace, &sampler.all, &regions->whole, task, error);
    ARRAY_EACH (region, &regions->regions) {
        Mix mix = {0};
        ok = ok && count_mix(trace, &region->ranges, &mix, task, error);
        region->mix.taken_branches = mix.taken_branches;
    }
    ARRAY_FREE(&sampler.all);
    return regions->checked = ok;
}

void regions_free(Regions *regions) {
    if (!regions)
        return;
    ARRAY_EACH (region, &regions->regions)
        ARRAY_FREE(&region->ranges);
    ARRAY_FREE(&regions->regions);
    ARRAY_FREE(&regions->steps);
    free(regions);
}

static double rate_in(const Mix *mix, Rate rate) {
    const uint64_t counts[RATE_COUNT] = {mix->counts.loads, mix->counts.stores, mix->taken_branches};
    return (double)counts[rate] / (double)MAX(mix->counts.instrs, 1);
}

RateCheck regions_rate(const Regions *regions, Rate rate) {
    static const char *const KEYS[RATE_COUNT] = {"loads", "stores", "taken_branches"};
    RateCheck check = {KEYS[rate], rate_in(&regions->whole, rate),
                       .clustered_by = rate != RATE_TAKEN_BRANCHES};
    ARRAY_EACH (region, &regions->regions)
        check.estimate += region->weight * rate_in(&region->mix, rate);
    check.error_percent = check.truth > 0 ? 100 * (check.estimate / check.truth - 1) : NAN;
    return check;
}
