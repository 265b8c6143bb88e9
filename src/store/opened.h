/* A trace or a bundle as a user opened it, and what has been learnt of it since. It owns all of that. */
#pragma once

#include "model/timeline/timeline.h"
#include "store/bundle.h"

typedef struct {
    Trace *trace;
    Code *code; /* these two are NULL until they are needed; a bundle has them at once */
    Causes *causes;
    KeptSchedules kept;
    Notes bundled_notes;
} Opened;

/* A bundle has to be the only path. Free it either way. */
bool opened_load(Opened *opened, const TraceSource *source, Task *task, Error *error);
/* Reads the code, unless the trace has none. */
bool opened_read_code(Opened *opened, const CodeSource *source, Task *task, Error *error);
/* The same, and then finds the causes. */
bool opened_find_causes(Opened *opened, const CodeSource *source, Task *task, Error *error);
/* Finds them first, if the schedule needs them. */
Timeline *opened_schedule(Opened *opened, const ScheduleSpec *spec, const CodeSource *source, Task *task,
                          Error *error);
/* Those stored for the trace, over a bundle's own. */
Notes opened_notes(const Opened *opened, Messages *warnings);
/* Leaves it zeroed. */
void opened_free(Opened *opened);

/* The records that stand for a replay file of that name, or NULL. */
const Replay *kept_replay(const KeptSchedules *kept, const char *path);
