/* Weighted k-means. The same points always give the same clusters. */
#pragma once

#include "base/task.h"

enum { FEATURES = 22, MOST_TYPICAL = 12 };

typedef struct {
    double at[FEATURES];
    double weight;
} Sample;

/* The nearer half of a cluster's samples, the nearest to its centre first. Only those of the most weight
 * count. */
typedef struct {
    size_t samples[MOST_TYPICAL], count;
} Typical;

typedef struct {
    uint32_t *of_sample;
    Typical *typical; /* by cluster */
    uint32_t count;   /* none is empty */
} Clusters;

/* Fewer than `most` if the samples are too much alike. There is at least one sample. */
Clusters clusters_find(const Sample *samples, size_t count, uint32_t most, Task *task);
void clusters_free(Clusters *clusters);
