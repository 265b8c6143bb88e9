/* Finds the files that are second copies of others: unpacked beside the original, downloaded twice, or in a
 * backup folder. Names and containers may differ, so it goes by their indexes. */
#pragma once

#include "trace/discover.h"

/* For each file, the one that it copies or is the start of; NULL if there is none. The caller frees the list.
 */
const TraceFile **copies_find(const TraceFiles *files);
