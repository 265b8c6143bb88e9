/* The CPUs and threads that a user picks, on the command line or at a prompt. */
#pragma once

#include "trace/trace.h"

/* Each returns a set for the caller to free, or NULL with a usage error. */

/* "0-3,cpu8": LIMIT_CPUS flags. */
bool *choose_cpus(const char *list, Error *error);
/* Tids, labels, "W1.T145", ranges of tids, "pid=N" and a workload, "W1": a flag for each thread. */
bool *choose_threads(const Trace *trace, const char *list, Error *error);

/* A tid or a label. Without `text`, nothing is followed. */
bool choose_followed(const Trace *trace, const char *text, const Thread **followed, Error *error);

typedef ARRAY(uint32_t) Numbers;
/* "1,2,4-6", each from `least` to `most`. Appends to `numbers`. */
bool parse_number_list(const char *list, uint32_t least, uint32_t most, Numbers *numbers, Error *error);
