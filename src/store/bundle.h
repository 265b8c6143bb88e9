/* A bundle: one compressed file with all that is known of a trace but its records. docs/sharing.md has the
 * format. It is a promise to users: a change needs a new version, and every older one has to go on opening.
 */
#pragma once

#include <stdio.h>

#include "model/causes/causes.h"
#include "model/timeline/notes.h"
#include "sched/replay_file.h"

enum { BUNDLE_VERSION = 1 };

typedef struct {
    char *name;    /* as --schedule takes it */
    Replay replay; /* has cores if that names a file */
} KeptSchedule;
typedef ARRAY(KeptSchedule) KeptSchedules;

typedef struct {
    Trace *trace;
    Code *code; /* NULL if the trace has none */
    Sync *sync;
    KeptSchedules schedules;
    Notes notes;
} Bundle;

/* By its name or its first bytes. */
bool is_bundle(const char *path);

/* If `anonymous`, names and paths are left out. The profiles of the `exact` ranges will need no records.
 * Reads the chunks where those end and where threads synchronise, and changes nothing in `bundle`. */
bool bundle_write(const Bundle *bundle, const InstrRanges *exact, bool anonymous, FILE *out, Task *task,
                  Error *error);

/* A damaged or newer one is refused, and leaves `bundle` zeroed. */
bool bundle_read(const char *path, Bundle *bundle, Task *task, Error *error);
/* The second half of that: the bytes within the compression. */
bool bundle_decode(const uint8_t *bytes, size_t size, Bundle *bundle);
/* Leaves it zeroed. */
void bundle_free(Bundle *bundle);
void kept_schedules_free(KeptSchedules *schedules);
