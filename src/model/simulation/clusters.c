/* Several attempts, each seeded as k-means++ does and then improved until nothing moves. The tightest wins.
 */
#include "model/simulation/clusters.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

enum { ATTEMPTS = 8, MOST_ROUNDS = 60 };

typedef struct {
    Sample *centres;
    uint32_t *of_sample, count;
    double spread;
} Attempt;

typedef struct {
    const Sample *samples;
    size_t count;
    uint32_t most;
    const Task *task;
    Attempt attempts[ATTEMPTS];
} Search;

static double squared_distance(const Sample *a, const Sample *b) {
    double sum = 0;
    for (size_t i = 0; i < FEATURES; i++)
        sum += (a->at[i] - b->at[i]) * (a->at[i] - b->at[i]);
    return sum;
}

/* Each further centre is a sample, the more likely the farther it is from those so far. */
static void seed_centres(const Search *search, Attempt *attempt, uint64_t random) {
    double *odds = NEW(double, search->count), total = 0;
    for (size_t i = 0; i < search->count; i++)
        total += odds[i] = search->samples[i].weight;
    while (attempt->count < search->most && total > 0) {
        random = random * UINT64_C(6364136223846793005) + 1442695040888963407U;
        double left = total * (double)(random >> 11) * 0x1p-53;
        size_t chosen = 0;
        while (chosen + 1 < search->count && (left -= odds[chosen]) >= 0)
            chosen++;
        attempt->centres[attempt->count++] = search->samples[chosen];
        total = 0;
        for (size_t i = 0; i < search->count; i++) {
            const double cost =
                search->samples[i].weight * squared_distance(&search->samples[i], &search->samples[chosen]);
            total += odds[i] = attempt->count == 1 ? cost : MIN(odds[i], cost);
        }
    }
    free(odds);
}

/* Returns whether any sample moved. */
static bool assign(const Search *search, Attempt *attempt) {
    bool moved = false;
    attempt->spread = 0;
    for (size_t i = 0; i < search->count; i++) {
        double least = INFINITY;
        uint32_t nearest = 0;
        for (uint32_t centre = 0; centre < attempt->count; centre++) {
            const double distance = squared_distance(&search->samples[i], &attempt->centres[centre]);
            nearest = distance < least ? centre : nearest;
            least = MIN(least, distance);
        }
        moved |= attempt->of_sample[i] != nearest;
        attempt->of_sample[i] = nearest;
        attempt->spread += least * search->samples[i].weight;
    }
    return moved;
}

static void move_centres(const Search *search, const Attempt *attempt) {
    for (uint32_t centre = 0; centre < attempt->count; centre++)
        attempt->centres[centre].weight = 0;
    for (size_t i = 0; i < search->count; i++) {
        const Sample *sample = &search->samples[i];
        Sample *centre = &attempt->centres[attempt->of_sample[i]];
        centre->weight += sample->weight;
        for (size_t feature = 0; feature < FEATURES; feature++)
            centre->at[feature] +=
                (sample->at[feature] - centre->at[feature]) * sample->weight / centre->weight;
    }
}

static void make_attempt(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Search *search = context;
    Attempt *attempt = &search->attempts[item];
    seed_centres(search, attempt, (item + 1) * UINT64_C(0x9e3779b97f4a7c15));
    for (int round = 0;
         round < MOST_ROUNDS && !task_cancelled(search->task) && (assign(search, attempt) || round == 0);
         round++)
        move_centres(search, attempt);
}

/* A short sample, such as a trace's last interval, stands for others only if there is no longer one. */
static bool is_more_typical(const Clusters *clusters, const Sample *samples, size_t sample, size_t other) {
    if (samples[sample].weight != samples[other].weight)
        return samples[sample].weight > samples[other].weight;
    return clusters->squared_distances[sample] < clusters->squared_distances[other];
}

Clusters clusters_find(const Sample *samples, size_t count, uint32_t most, Task *task) {
    Search search = {samples, count, most, task};
    for (size_t i = 0; i < ATTEMPTS; i++)
        search.attempts[i] = (Attempt){NEW(Sample, most), NEW(uint32_t, count)};
    task_for_each(task, ATTEMPTS, make_attempt, &search);
    const Attempt *best = search.attempts;
    for (size_t i = 1; i < ATTEMPTS; i++)
        best = search.attempts[i].spread < best->spread ? &search.attempts[i] : best;

    Clusters clusters = {NEW(uint32_t, count), NEW(double, count), NEW(size_t, most)};
    uint32_t *numbers = NEW(uint32_t, most); /* plus 1, in order of first appearance */
    for (size_t i = 0; i < count; i++) {
        uint32_t *number = &numbers[best->of_sample[i]];
        const bool is_first = !*number;
        *number = is_first ? ++clusters.count : *number;
        clusters.of_sample[i] = *number - 1;
        clusters.squared_distances[i] = squared_distance(&samples[i], &best->centres[best->of_sample[i]]);
        if (is_first || is_more_typical(&clusters, samples, i, clusters.typical[*number - 1]))
            clusters.typical[*number - 1] = i;
    }
    for (size_t i = 0; i < ATTEMPTS; i++) {
        free(search.attempts[i].centres);
        free(search.attempts[i].of_sample);
    }
    free(numbers);
    return clusters;
}

void clusters_free(Clusters *clusters) {
    free(clusters->of_sample);
    free(clusters->squared_distances);
    free(clusters->typical);
}
