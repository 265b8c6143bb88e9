/* Gives every file its index: from the cache, or by one pass, in parallel over files and chunks. */
#pragma once

#include "trace/discover.h"

/* Sets each file's `index`, `cached` and `foreign`; damage goes in the index's facts. `cache_folder` may
 * be NULL. A failure to write the cache is offered to `cache_error`. False only when cancelled. */
bool index_files(TraceFiles *files, const char *cache_folder, FirstError *cache_error, Task *task,
                 Error *error);
