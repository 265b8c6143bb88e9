/* Weighted k-means. The same points always give the same clusters. */
#pragma once

#include "base/task.h"

enum { FEATURES = 18 };

typedef struct {
    double at[FEATURES];
    double weight;
} Sample;

typedef struct {
    uint32_t *of_sample;
    size_t *typical; /* by cluster: its sample nearest to the centre, among those of much weight */
    uint32_t count;  /* none is empty */
} Clusters;

/* Fewer than `most` if the samples are too much alike. There is at least one sample. */
Clusters clusters_find(const Sample *samples, size_t count, uint32_t most, Task *task);
void clusters_free(Clusters *clusters);
