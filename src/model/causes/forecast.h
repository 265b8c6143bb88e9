/* How a program would scale, as it is or after a change: its critical path, and what that is made of. */
#pragma once

#include "code/profile/profile.h"
#include "model/causes/verdict.h"
#include "model/compare/sweep.h"
#include "sync/what_if.h"

/* As the user gives them, and all borrowed. */
typedef struct {
    Words without_locks;
    Words faster; /* "FUNCTION:FACTOR" */
    Words padded;
} Changes;

static inline bool changes_any(const Changes *changes) {
    return changes->without_locks.count || changes->faster.count || changes->padded.count;
}

typedef struct {
    const Causes *causes;
    WhatIf what_if;
    const Path *path; /* after the changes */
    Path *changed;    /* owns that, if there are any */
    Path *timed;      /* the same in cycles; NULL without changes or a timing */
    LocksOnPath locks;
    Profile *profile; /* of the path; NULL until it is named, or without the code */
    Sweep sweep;      /* knows the changes, and has no points until some are planned and run */
} Forecast;

/* Borrows the causes. Changes need a forecast. */
Forecast *forecast_new(const Causes *causes, const Changes *changes, Task *task, Error *error);
/* Finds the path's functions, exactly: that reads the chunks where it goes from thread to thread. */
bool forecast_name(Forecast *forecast, Task *task, Error *error);
/* A named one with a sweep over the usual core counts: all that the Forecast view shows. */
Forecast *forecast_in_full(const Causes *causes, const Changes *changes, Task *task, Error *error);
void forecast_free(Forecast *forecast);

/* Appends what the changes would gain. */
void describe_gain(const Forecast *forecast, Text *text);
