#include "model/simulation/regions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "code/profile/main_function.h"
#include "model/simulation/clusters.h"
#include "model/timeline/instr_ranges.h"

_Static_assert(FEATURES == PROJECTED_FEATURES + RATE_COUNT, "the blocks, and then the rates");

uint64_t usual_region_size(uint64_t instrs) {
    uint64_t size = 1;
    for (int step = 0; size * 150 < instrs; step++)
        size = step % 3 == 1 ? size * 5 / 2 : size * 2;
    return size;
}

/* Measuring the intervals */

static bool add_interval(void *context, const Interval *interval) {
    Regions *regions = context;
    IntervalProfiles *profiles = &regions->profiles;
    IntervalProfile profile = {interval->number, interval->extent, interval->time, interval->counts,
                               .first_range = profiles->ranges.count};
    for (size_t i = 0; i < interval->range_count; i++)
        if (interval->ranges[i].from < interval->ranges[i].to)
            ARRAY_PUSH(&profiles->ranges, interval->ranges[i]);
    profile.end_range = profiles->ranges.count;
    const Code *code = regions->request.code;
    Profile *functions = code && code->trace->bundle_of
                             ? profile_estimate(code, interval->ranges, interval->range_count)
                             : NULL;
    for (size_t i = 0; functions && i < functions->functions.count; i++)
        project(&profile, functions->functions.at[i].function, functions->functions.at[i].cost.self);
    profile_free(functions);
    ARRAY_PUSH(&profiles->intervals, profile);
    return true;
}

static void add_misses(Mix *mix, const MissCounts *counts) {
    mix->counts[RATE_L1I_MISSES] += counts->l1i;
    mix->counts[RATE_L1D_MISSES] += counts->l1d;
    mix->counts[RATE_L2_MISSES] += counts->l2;
    mix->counts[RATE_LL_MISSES] += counts->ll;
}

/* `misses` may be NULL. */
static Mix mix_of(const IntervalProfiles *profiles, const IntervalProfile *interval, const Misses *misses) {
    Mix mix = {interval->counts.instrs,
               {interval->counts.loads, interval->counts.stores, interval->taken_branches}};
    for (size_t i = interval->first_range; misses && i < interval->end_range; i++) {
        const MissCounts counts = misses_between(misses, profiles->ranges.at[i]);
        add_misses(&mix, &counts);
    }
    return mix;
}

/* From the schedule's start, with only the threads that an export would have. */
static Misses *simulate_run(Regions *regions, Task *task, Error *error) {
    enum { SHORTEST_REUSE_PART = 4 };
    const RegionRequest *request = &regions->request;
    const IntervalProfiles *profiles = &regions->profiles;
    Time end = 0, shortest = INT64_MAX;
    ARRAY_EACH (interval, &profiles->intervals) {
        end = MAX(end, interval->time.end);
        shortest =
            interval->counts.instrs == request->size ? MIN(shortest, range_length(interval->time)) : shortest;
    }
    Roi roi;
    regions->reuses = (Reuses){request->timeline, &request->scope, profiles};
    Misses *misses = roi_make(&roi, request->timeline,
                              &(Scope){{0, MIN(end + 1, request->timeline->schedule->length)},
                                       request->scope.cpus,
                                       request->scope.threads},
                              (RoiRequest){0}, task, error)
                         ? misses_of_roi(&(MissRequest){request->timeline, request->machine,
                                                        .exact = &profiles->ranges, .reused = note_reuse,
                                                        &regions->reuses, 1 + shortest / SHORTEST_REUSE_PART},
                                         &roi, task, error)
                         : NULL;
    roi_free(&roi);
    return misses;
}

/* Choosing among them */

static double rate_in(const Mix *mix, Rate rate) {
    return (double)mix->counts[rate] / (double)MAX(mix->instrs, 1);
}

/* A rate counts as a share of the run's, by its square root, so that one burst of misses does not hide all
 * other differences. The branches are left out, to show how far the rest carries. */
static Sample *samples_of(const Regions *regions, const Mix *mixes) {
    static const double SCALE = 0.4, FEWEST_TELLING = 8; /* in an interval */
    const size_t count = regions->profiles.intervals.count;
    Sample *samples = NEW(Sample, count);
    for (size_t i = 0; i < count; i++) {
        const IntervalProfile *interval = &regions->profiles.intervals.at[i];
        samples[i].weight = (double)mixes[i].instrs;
        for (size_t feature = 0; feature < PROJECTED_FEATURES; feature++)
            samples[i].at[feature] = (double)interval->projected[feature] /
                                     (double)MAX(interval->projected_instrs, 1) / sqrt(PROJECTED_FEATURES);
    }
    for (Rate rate = 0; rate < RATE_COUNT; rate++) {
        const double mean =
            MAX(rate_in(&regions->whole, rate), FEWEST_TELLING / (double)regions->request.size);
        for (size_t i = 0; rate != RATE_TAKEN_BRANCHES && i < count; i++)
            samples[i].at[PROJECTED_FEATURES + rate] = SCALE * sqrt(rate_in(&mixes[i], rate) / mean);
    }
    return samples;
}

typedef struct {
    const Regions *regions;
    const Mix *mixes;
    const Clusters *clusters;
    double weights[MOST_REGIONS];
    size_t chosen[MOST_REGIONS];
} Choice;

/* Adds a sample's part in the weighted rates, as shares of the run's; or with a sign of -1 takes it away. */
static void add_part(const Choice *choice, size_t sample, double sign, double shares[RATE_COUNT]) {
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (choice->regions->whole.counts[rate])
            shares[rate] += sign * choice->weights[choice->clusters->of_sample[sample]] *
                            rate_in(&choice->mixes[sample], rate) / rate_in(&choice->regions->whole, rate);
}

/* Being untypical has a price, since a simulator measures more than these rates. */
static double price_of(const Choice *choice, size_t sample) {
    static const double PRICE_OF_DISTANCE = 0.02;
    return PRICE_OF_DISTANCE * choice->clusters->squared_distances[sample] *
           choice->weights[choice->clusters->of_sample[sample]];
}

/* With that sample beside regions that have those shares. */
static double squared_error(const Choice *choice, size_t sample, const double others[RATE_COUNT]) {
    double shares[RATE_COUNT], sum = 0;
    memcpy(shares, others, sizeof shares);
    add_part(choice, sample, 1, shares);
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (rate != RATE_TAKEN_BRANCHES && choice->regions->whole.counts[rate])
            sum += pow(shares[rate] - 1, 2);
    return sum;
}

/* Trades each region for another of its phase while the errors then cancel better. Returns what is left of
 * them, with the prices. */
static double trade(Choice *choice) {
    enum { ROUNDS = 4 };
    const Clusters *clusters = choice->clusters;
    double shares[RATE_COUNT] = {0}, prices = 0;
    for (uint32_t cluster = 0; cluster < clusters->count; cluster++)
        add_part(choice, choice->chosen[cluster], 1, shares);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < choice->regions->profiles.intervals.count; i++) {
            size_t *chosen = &choice->chosen[clusters->of_sample[i]];
            add_part(choice, *chosen, -1, shares);
            if (choice->mixes[i].instrs == choice->mixes[*chosen].instrs &&
                squared_error(choice, i, shares) + price_of(choice, i) <
                    squared_error(choice, *chosen, shares) + price_of(choice, *chosen))
                *chosen = i;
            add_part(choice, *chosen, 1, shares);
        }
    }
    for (uint32_t cluster = 0; cluster < clusters->count; cluster++)
        prices += price_of(choice, choice->chosen[cluster]);
    add_part(choice, choice->chosen[0], -1, shares);
    return squared_error(choice, choice->chosen[0], shares) + prices;
}

/* Starts from the most typical interval of each phase. Single trades get stuck, so it tries again from the
 * best so far with a few intervals forced in. */
static void refine(Choice *choice) {
    enum { MOST_TRIES = 512, MOST_VISITS = 1 << 17, FORCED = 4 };
    const size_t count = choice->regions->profiles.intervals.count;
    memcpy(choice->chosen, choice->clusters->typical, choice->clusters->count * sizeof(size_t));
    double least = trade(choice);
    uint64_t random = 0;
    for (size_t tries = MIN(MOST_TRIES, MOST_VISITS / count); tries > 0; tries--) {
        Choice other = *choice;
        for (int i = 0; i < FORCED; i++) {
            random = checksum_hash(random, &tries, sizeof tries);
            size_t *chosen = &other.chosen[choice->clusters->of_sample[random % count]];
            *chosen = choice->mixes[random % count].instrs == choice->mixes[*chosen].instrs ? random % count
                                                                                            : *chosen;
        }
        const double cost = trade(&other);
        *choice = cost < least ? other : *choice;
        least = MIN(least, cost);
    }
}

static void add_region(Regions *regions, size_t place, double weight, Mix mix) {
    const IntervalProfile *interval = &regions->profiles.intervals.at[place];
    Region region = {
        interval->number,
        place,
        interval->extent,
        interval->time,
        weight,
        {regions->profiles.ranges.at + interval->first_range, interval->end_range - interval->first_range},
        mix,
        mix};
    ARRAY_OWN(&region.ranges);
    instr_ranges_sort(&region.ranges);
    Profile *profile = regions->request.code
                           ? profile_estimate(regions->request.code, region.ranges.at, region.ranges.count)
                           : NULL;
    region.function = profile ? hottest_function(profile).function : NO_FUNCTION;
    profile_free(profile);
    ARRAY_PUSH(&regions->regions, region);
}

static void choose_regions(Regions *regions, const Misses *misses, Task *task) {
    const size_t count = regions->profiles.intervals.count;
    Mix *mixes = NEW(Mix, count);
    for (size_t i = 0; i < count; i++) {
        mixes[i] = mix_of(&regions->profiles, &regions->profiles.intervals.at[i], misses);
        regions->whole.instrs += mixes[i].instrs;
        for (Rate rate = 0; rate < RATE_COUNT; rate++)
            regions->whole.counts[rate] += mixes[i].counts[rate];
    }
    Sample *samples = samples_of(regions, mixes);
    Clusters clusters = clusters_find(samples, count, regions->request.count, task);
    Choice choice = {regions, mixes, &clusters};
    for (size_t i = 0; i < count; i++)
        choice.weights[clusters.of_sample[i]] += samples[i].weight / (double)regions->whole.instrs;
    refine(&choice);
    uint32_t region_of[MOST_REGIONS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (choice.chosen[clusters.of_sample[i]] == i) {
            region_of[clusters.of_sample[i]] = (uint32_t)regions->regions.count;
            add_region(regions, i, choice.weights[clusters.of_sample[i]], mixes[i]);
        }
    }
    regions->phases = NEW(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        regions->phases[i] = region_of[clusters.of_sample[i]];
    clusters_free(&clusters);
    free(samples);
    free(mixes);
}

static bool measure_and_choose(Regions *regions, Task *task, Error *error) {
    const RegionRequest *request = &regions->request;
    const Trace *trace = request->timeline->schedule->trace;
    profiles_index(&regions->profiles, trace->threads.count);
    if (!trace->bundle_of &&
        !read_block_vectors(&regions->profiles, trace, request->sync, request->keeps_blocks, task, error))
        return false;
    regions->has_misses = !trace->bundle_of && !why_no_references(trace);
    Misses *misses = regions->has_misses ? simulate_run(regions, task, error) : NULL;
    if (regions->has_misses && !misses)
        return false;
    task_begin(task, "Finding phases", 0, false);
    choose_regions(regions, misses, task);
    misses_free(misses);
    return task_check(task, error);
}

Regions *regions_find(const RegionRequest *request, Task *task, Error *error) {
    const uint64_t intervals = scope_use(request->timeline, &request->scope).sums.instrs / request->size;
    if (intervals > MOST_REGION_INTERVALS) {
        error_set(error, ERROR_USAGE, "that makes %s intervals, and the limit is %s; raise --instr-count",
                  format_count(intervals).text, format_count(MOST_REGION_INTERVALS).text);
        return NULL;
    }
    Regions *regions = NEW(Regions, 1);
    regions->request = *request;
    if (intervals_stream(
            request->timeline,
            &(IntervalRequest){INTERVALS_BY_INSTRS, request->size, .scope = request->scope,
                               .estimate = request->timeline->schedule->trace->bundle_of != NULL},
            add_interval, regions, task, error) &&
        (!regions->profiles.intervals.count || measure_and_choose(regions, task, error)))
        return regions;
    regions_free(regions);
    return NULL;
}

void regions_free(Regions *regions) {
    if (!regions)
        return;
    ARRAY_EACH (region, &regions->regions)
        ARRAY_FREE(&region->ranges);
    ARRAY_FREE(&regions->regions);
    profiles_free(&regions->profiles, regions->request.timeline->schedule->trace->threads.count);
    map_free(&regions->reuses.lines);
    free(regions->phases);
    free(regions);
}

/* Warming them, and their errors */

static bool simulate_region(const Regions *regions, Region *region, Task *task, Error *error) {
    const RegionRequest *request = &regions->request;
    Roi roi;
    Misses *misses =
        roi_make(&roi, request->timeline, &request->scope,
                 (RoiRequest){region->number, request->size, region->warmup_instrs}, task, error)
            ? misses_of_roi(&(MissRequest){request->timeline, request->machine, .exact = &(InstrRanges){0}},
                            &roi, task, error)
            : NULL;
    region->mix = mix_of(&regions->profiles, &regions->profiles.intervals.at[region->place], NULL);
    if (misses)
        add_misses(&region->mix, &misses->total);
    misses_free(misses);
    roi_free(&roi);
    return misses != NULL;
}

/* A region may gain a little of its own misses, or of its share of the run's. A simulator's predictors need
 * some warm-up whatever the caches do, so it has at least its own length. Threads come to a region at
 * different times, so the reuses may ask for too little; it then gets more for as long as that helps. */
static bool warm_as_needed(const Regions *regions, Region *region, uint64_t most_instrs, Task *task,
                           Error *error) {
    static const double TOLERANCE = 0.01;
    const uint64_t in_run = region->in_run.counts[RATE_LL_MISSES];
    const uint64_t slack =
        (uint64_t)(TOLERANCE * MAX((double)in_run,
                                   rate_in(&regions->whole, RATE_LL_MISSES) * (double)region->mix.instrs));
    region->warmup_instrs =
        MIN(MAX(warmup_needed(&regions->reuses, region->place, slack), regions->request.size), most_instrs);
    bool ok = !regions->has_misses || simulate_region(regions, region, task, error);
    while (ok && region->mix.counts[RATE_LL_MISSES] > in_run + 2 * slack &&
           region->warmup_instrs < most_instrs) {
        Region longer = *region;
        longer.warmup_instrs = MIN(2 * region->warmup_instrs, most_instrs);
        ok = simulate_region(regions, &longer, task, error);
        if (longer.mix.counts[RATE_LL_MISSES] + slack >= region->mix.counts[RATE_LL_MISSES])
            break;
        *region = longer;
    }
    return ok;
}

bool regions_warm(Regions *regions, const uint64_t *warmup_instrs, Task *task, Error *error) {
    const RegionRequest *request = &regions->request;
    ARRAY_EACH (region, &regions->regions) {
        const uint64_t before =
            scope_use(request->timeline,
                      &(Scope){{0, region->time.start}, request->scope.cpus, request->scope.threads})
                .sums.instrs;
        region->warmup_instrs = warmup_instrs ? MIN(*warmup_instrs, before) : 0;
        if (warmup_instrs ? regions->has_misses && !simulate_region(regions, region, task, error)
                          : !warm_as_needed(regions, region, before, task, error))
            return false;
    }
    return true;
}

RateCheck regions_rate(const Regions *regions, Rate rate) {
    static const char *const KEYS[RATE_COUNT] = {"loads",      "stores",    "taken_branches", "l1i_misses",
                                                 "l1d_misses", "l2_misses", "ll_misses"};
    RateCheck check = {KEYS[rate], rate_in(&regions->whole, rate),
                       .clustered_by = rate != RATE_TAKEN_BRANCHES};
    double in_run = 0;
    ARRAY_EACH (region, &regions->regions) {
        check.estimate += region->weight * rate_in(&region->mix, rate);
        in_run += region->weight * rate_in(&region->in_run, rate);
    }
    check.choice_percent = percent_of(in_run - check.truth, check.truth);
    check.error_percent = check.truth > 0 ? 100 * (check.estimate / check.truth - 1) : NAN;
    return check;
}

double shorter_warmup_percent(const Regions *regions, double share) {
    double more = 0;
    ARRAY_EACH (region, &regions->regions)
        more += region->weight / (double)region->mix.instrs *
                (double)(misses_for_want_of(&regions->reuses, region->place,
                                            (uint64_t)(share * (double)region->warmup_instrs)) -
                         misses_for_want_of(&regions->reuses, region->place, region->warmup_instrs));
    return percent_of(more, rate_in(&regions->whole, RATE_LL_MISSES));
}
