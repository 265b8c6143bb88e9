/* The DynamoRIO commands that take what is on the screen into a simulation. */
#pragma once

#include "model/simulation/roi.h"

/* The command that cuts a recorded range out of the trace, with every thread. False if there is none. */
bool trim_command(const Schedule *schedule, Range range, Text *text);
/* The command that plays a replay file of this schedule: for its statistics, or if it is cut out, in the
 * cache simulator, which measures after that many references. */
void replay_command(const Schedule *schedule, const char *replay_path, const uint64_t *warmup_references,
                    Text *text);
/* Of the warm-up, as that simulator counts them. */
bool count_warmup_references(const Trace *trace, const Roi *roi, uint64_t *count, Task *task, Error *error);

/* Those commands name folders. Whether the folders hold just the files that were opened: no others, and no
 * copies. */
bool commands_read_same_files(const Trace *trace);
