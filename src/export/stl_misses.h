/* What the private caches of an stl export miss. They are coherent, so one pass in the schedule's order
 * serves all files, and their requests wait in a temporary file. */
#pragma once

#include "export/simulator_files.h"
#include "trace/processes.h"

typedef struct {
    uint64_t cycle;
    uint64_t address; /* of a line, as word_key() has it; plus 1 to write it */
} SpooledMiss;

typedef struct MissSpool MissSpool;

/* Cycles count from `start`. It takes the parts' ranges, so that they read nothing more. NULL on failure. */
MissSpool *spool_misses(SimulatorFiles *files, Time start);
/* Those of one part, in order. Several may be played at once. */
void spool_play(MissSpool *spool, size_t part, void (*take)(void *context, SpooledMiss miss), void *context);
/* Whether all that was played could be read back. */
bool spool_is_sound(const MissSpool *spool, Error *error);
void spool_free(MissSpool *spool);
