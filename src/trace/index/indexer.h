/* Gives every file its index: from the cache, or by one pass, in parallel over files and chunks. */
#pragma once

#include "trace/discover.h"

/* Wants to see a long read as it goes. */
typedef struct {
    void (*show)(void *context, TraceFiles *so_far); /* takes them; may be NULL */
    void *context;
} PartialSink;

/* Sets each file's `index`, `cached` and `foreign`; damage goes in the index's facts. `cache_folder` may
 * be NULL. A failure to write the cache is offered to `cache_error`. False only when cancelled. */
bool index_files(TraceFiles *files, const char *cache_folder, FirstError *cache_error,
                 PartialSink partial_sink, Task *task, Error *error);
