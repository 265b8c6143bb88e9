/* Telling the processes of one run from separate recordings.
 *
 * Nothing in a trace names its run. But the processes of one run overlap in time, or else an earlier one
 * started more threads and processes than are accounted for, and the next follows soon. A break in time
 * without that evidence is a doubt; with evidence against, the recordings are separate. */
#pragma once

#include "base/text.h"
#include "trace/discover.h"

/* What one file says of one thread. */
typedef struct {
    const TraceFile *file;
    const History *history;
    uint64_t start_us, end_us; /* on a clock that all share */
} Life;

typedef ARRAY(Life) Lives;

typedef enum { RUNS_ONE, RUNS_IN_DOUBT, RUNS_SEPARATE } RunVerdict;

/* Reorders the lives, which are of one workload. Unless they are one run, `message` names the recordings
 * and says how to open them. */
RunVerdict runs_judge(Lives *lives, Text *message);
