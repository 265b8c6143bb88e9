/* Instructions that are lit while the rest is dimmed, placed on a schedule's time: the critical path, or the
 * holds of some locks with the waits for them. */
#pragma once

#include "model/causes/causes.h"
#include "model/timeline/timeline.h"

typedef struct {
    Ranges lit, waiting;
} LitRow;

typedef struct {
    const Schedule *schedule;
    LitRow *lanes, *threads;
    char *name; /* "the critical path", or the lock's */
    bool has_waits;
} Lighting;

#define PATH_WORD "path"

/* `name` is PATH_WORD, or as for locks_named(). NULL with the cause if there is nothing to light. */
Lighting *lighting_new(const Timeline *timeline, const Causes *causes, const char *name, Error *error);
void lighting_free(Lighting *lighting);
