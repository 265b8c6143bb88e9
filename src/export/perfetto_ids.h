/* The numbers that CPUs, processes and threads get in a Perfetto file.
 *
 * Each keeps its own where it can. Perfetto needs CPUs below 1024, and pids and tids that are positive,
 * fit 32 bits and never recur; a second schedule needs a range of its own for all three. */
#pragma once

#include "export/export.h"

typedef struct {
    uint32_t pid, tid;
} TaskIds;

typedef struct {
    uint32_t *cpus[2];  /* for each excerpt, by lane */
    TaskIds *threads;   /* by ThreadId */
    uint32_t id_stride; /* added to the ids of the second excerpt */
} PerfettoIds;

/* Refuses more CPUs than Perfetto can show. Tells in `note` of any number that changed. */
bool perfetto_ids_assign(PerfettoIds *ids, const ExportRequest *request, Text *note, Error *error);
void perfetto_ids_free(PerfettoIds *ids);

static inline TaskIds perfetto_ids_of(const PerfettoIds *ids, size_t excerpt, ThreadId thread) {
    const uint32_t offset = excerpt ? ids->id_stride : 0;
    return (TaskIds){ids->threads[thread].pid + offset, ids->threads[thread].tid + offset};
}
