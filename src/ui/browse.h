/* The interactive program. */
#pragma once

#include "export/export.h"
#include "model/compare/difference.h"
#include "model/timeline/explain.h"
#include "model/timeline/moments.h"

typedef struct {
    Source sources[SIDES];     /* the second has paths only with --against */
    const ScheduleSpec *specs; /* the schedules to start with; none for the trace's default */
    size_t spec_count;
    Moment from, to;
    const char *follow;         /* a thread, or NULL */
    const ExportRequest *shown; /* the picture to start with: its lists, arrangement and changes */
    Theme theme;                /* its colours are the most that may be used */
    uint32_t workers;
} BrowseRequest;

/* Runs until the user quits. The terminal is as it was when this returns. `warnings` gets the trace's
 * damage, a line each. Quitting while the trace loads is no failure. */
bool browse(const BrowseRequest *request, Text *warnings, Error *error);

/* Puts the terminal back if it is in use. Safe in a signal handler. */
void terminal_rescue(void);
