/* The pictures that text, ansi and svg can show: one for each view. */
#pragma once

#include "export/writer.h"
#include "view/interval_charts.h"
#include "view/page.h"

typedef struct Figure Figure;

typedef struct {
    const char *word; /* as --view takes it */
    Settings takes;   /* beside a width and a title */
    AnalysisSet uses;
    bool (*fill)(Page *page, const ExportJob *job); /* as text */
    bool (*draw)(Figure *figure);                   /* as vectors */
    bool needs_code;
    bool has_figures; /* beside its lanes, so its layout has summaries */
} Picture;

extern const Picture PICTURES[PICTURE_COUNT];

/* The request's own, or else one that `*made` gets for the caller to free. NULL on failure. */
const Forecast *job_forecast(const ExportJob *job, Forecast **made);

/* What the Intervals picture shows. */
typedef struct {
    IntervalTable *table;
    Regions *regions; /* of the whole schedule */
} IntervalPicture;

/* Free it either way. */
bool interval_picture_make(IntervalPicture *picture, const ExportJob *job);
void interval_picture_free(IntervalPicture *picture);
