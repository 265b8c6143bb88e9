/* What is on the screen, as a request to export it and as the command line that would make the same request.
 */
#pragma once

#include "export/export.h"
#include "ui/app.h"

/* It has its own copy of whatever a key could change while the file is written. */
typedef struct {
    ExportRequest request;
    Text command; /* empty if there is none, as for a view's own cells */
    Messages words;
    Grid screen;
} ExportPlan;

/* `screen` has the cells that `view` last painted. */
void export_plan(ExportPlan *plan, App *app, const View *view, const Grid *screen, const ExportFormat *format,
                 const char *path);
void export_plan_free(ExportPlan *plan);
