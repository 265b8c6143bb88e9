/* "What would I gain?": changes to a program that a playout can try before anyone makes them. */
#pragma once

#include "sync/play/playout.h"

/* No change when zeroed. */
typedef struct {
    bool *ignored;                  /* by lock; or NULL */
    uint64_t **paces;               /* as in PlayRules; or NULL */
    uint64_t saved, saved_spinning; /* ticks, by faster functions; the second are among the first */
    Text description;               /* "without index_lock, merge 2× as fast" */
    size_t thread_count;
    uint64_t *padded_cycles; /* by thread: stalls that go; or NULL */
} WhatIf;

/* Adds a change to its description. */
void what_if_describe(WhatIf *what_if, const char *words, const char *name);
/* Takes `locks`, which has a flag for each. */
void what_if_without(WhatIf *what_if, const Sync *sync, bool *locks, const char *name);

typedef struct {
    FunctionIds functions; /* of one name */
    char *name;
    double factor;
} Speedup;

/* Each function takes its factor less time, with all that it calls; factors multiply where one calls another.
 * Reads the chunks where they run across a gate. Once at most. */
bool what_if_faster(WhatIf *what_if, const Sync *sync, const Speedup *speedups, size_t count, Task *task,
                    Error *error);

void what_if_free(WhatIf *what_if);

/* Those of a forecast, which deals jobs. `what_if` may be NULL. */
PlayRules rules_for(uint32_t cores, uint64_t quantum, const WhatIf *what_if);
