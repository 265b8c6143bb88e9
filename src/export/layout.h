/* A request's schedules, laid out for a picture as the screen would have them. */
#pragma once

#include "export/export.h"
#include "model/stats/summary.h"

typedef struct {
    Display displays[2];
    Excerpt excerpts[2];   /* the request's, with the ranges that a shared axis leaves them */
    Summary *summaries[2]; /* NULL for the pictures without figures */
    Detail *details[2];    /* these are NULL unless the picture shows code */
    Profile *profile;
    Lighting *lightings[2];
    Misses *misses[2];
} PictureLayout;

/* False if cancelled. `layout` is to be freed either way. */
bool layout_set(PictureLayout *layout, const ExportRequest *request, Task *task, Error *error);
void layout_free(PictureLayout *layout);
