/* The DynamoRIO commands that take what is on the screen into a simulation. */
#pragma once

#include "sched/schedule.h"

/* The command that cuts a recorded range out of the trace, with every thread. False if there is none. */
bool trim_command(const Schedule *schedule, Range range, Text *text);
/* The command that plays a replay file of this schedule. */
void replay_command(const Schedule *schedule, const char *replay_path, Text *text);

/* Those commands name folders. Whether the folders hold just the files that were opened: no others, and no
 * copies. */
bool commands_read_same_files(const Trace *trace);
