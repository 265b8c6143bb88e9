/* Weighted k-means. The same points always give the same clusters. */
#pragma once

#include "base/task.h"

enum { FEATURES = 22 };

typedef struct {
    double at[FEATURES];
    double weight;
} Sample;

typedef struct {
    uint32_t *of_sample;
    double *squared_distances; /* of each sample from its centre */
    size_t *typical; /* by cluster: of its samples with the most weight, the nearest to its centre */
    uint32_t count;  /* none is empty */
} Clusters;

/* Fewer than `most` if the samples are too much alike. There is at least one sample. */
Clusters clusters_find(const Sample *samples, size_t count, uint32_t most, Task *task);
void clusters_free(Clusters *clusters);
