/* The one description of what to show or write. The command line and the viewer each fill one in, the writers
 * read it, and request_command() turns it back into a command line. */
#pragma once

#include "base/compress.h"
#include "model/causes/forecast.h"
#include "model/compare/difference.h"
#include "model/simulation/roi.h"
#include "model/stats/intervals.h"
#include "store/opened.h"
#include "view/arrangement.h"
#include "view/grid.h"
#include "view/theme.h"

/* PICTURES in pictures.c has a row for each. */
typedef enum {
    PICTURE_LANES,
    PICTURE_THREADS,
    PICTURE_COMPARE,
    PICTURE_CODE,
    PICTURE_STATS,
    PICTURE_INTERVALS,
    PICTURE_FINDINGS,
    PICTURE_TRACE,
    PICTURE_LOCKS,
    PICTURE_MEMORY,
    PICTURE_FORECAST,
    PICTURE_NOTES,
    PICTURE_COUNT
} PictureKind;

/* The parts of a request that only some formats and pictures act on. Each of those says which it takes, and
 * an option that sets any other is refused. */
typedef enum {
    TAKES_SCHEDULE = 1 << 0,
    TAKES_TWO_SCHEDULES = 1 << 1,
    TAKES_TWO_TRACES = 1 << 2,
    TAKES_SCOPE = 1 << 3,
    TAKES_VIEW = 1 << 4,
    TAKES_ARRANGEMENT = 1 << 5,
    TAKES_DENSE = 1 << 6,
    TAKES_SHARED_AXIS = 1 << 7,
    TAKES_INTERVALS = 1 << 8,
    TAKES_WHAT_IF = 1 << 9,
    TAKES_WIDTH = 1 << 10,
    TAKES_TITLE = 1 << 11,
    TAKES_HEIGHT = 1 << 12,
    TAKES_LEGEND = 1 << 13,
    TAKES_ROI = 1 << 14,
    TAKES_PER_CORE = 1 << 15,
    TAKES_CACHE = 1 << 16,
    TAKES_ANONYMOUS = 1 << 17,
    TAKES_INLINED = 1 << 18,
    TAKES_MACHINE = 1 << 19,
    TAKES_MISSES = 1 << 20, /* on request, and then a machine too */

    TAKES_EXCERPT = TAKES_SCHEDULE | TAKES_SCOPE,
    TAKES_FIGURE_STYLE = TAKES_TITLE | TAKES_HEIGHT | TAKES_LEGEND,
    TAKES_WHAT_PICTURES_DO = TAKES_EXCERPT | TAKES_TWO_SCHEDULES | TAKES_TWO_TRACES | TAKES_VIEW |
                             TAKES_ARRANGEMENT | TAKES_SHARED_AXIS | TAKES_INTERVALS | TAKES_WHAT_IF |
                             TAKES_WIDTH,
    TAKES_WHAT_REPORTS_DO = TAKES_EXCERPT | TAKES_TWO_SCHEDULES | TAKES_TWO_TRACES | TAKES_WHAT_IF |
                            TAKES_WIDTH | TAKES_FIGURE_STYLE,
} Setting;

typedef uint32_t Settings;

typedef enum { LEGEND_FULL, LEGEND_KEYS, LEGEND_NONE } LegendChoice;

/* Of a vector figure. The usual one when zeroed. */
typedef struct {
    const char *title;
    int height; /* in pixels */
    LegendChoice legend;
} FigureStyle;

/* A schedule, and the part of it to write. */
typedef struct {
    const Timeline *timeline;
    Scope scope;
} Excerpt;

/* When comparing, it is enough that one of the two has some of the chosen CPUs. */
bool excerpts_have_lanes(const Excerpt *excerpts, size_t count);

typedef struct ExportFormat ExportFormat;

/* It owns nothing. */
typedef struct {
    const ExportFormat *format;
    const char *path; /* NULL: standard output, or for dramsys its usual folders */

    /* What it is of. */
    Opened opened, against; /* copies, with what request_uses() asks for; the second goes with a difference */
    const Difference
        *difference;     /* if the excerpts are of two traces, or the picture is the code of one of two */
    Excerpt excerpts[2]; /* two when comparing; the picture is then PICTURE_COMPARE, and only then */
    size_t excerpt_count;
    Messages kept;                     /* the names of the schedules for a bundle */
    const char *cpus, *threads, *pins; /* the scopes' and the arrangement's lists in words; or NULL */
    const Forecast *forecast;          /* if its sweep is the picture */
    const Grid *screen;                /* to write as it is, in place of a picture */

    /* How. */
    PictureKind picture;
    Arrangement arrangement;
    IntervalRequest intervals; /* of that picture, but for the scope; a size of 0 suits the range */
    Changes changes;
    int width; /* columns for text and ansi, pixels for svg; 0 for the format's own */
    Theme theme;
    FigureStyle style;
    RoiRequest roi;
    CacheShape cache;
    bool per_core, anonymous, inlined, counts_misses;
    Compression compression; /* of a simulator's files, if the path does not say */
    Messages *commands;      /* gets those that run a simulator on what is written; may be NULL */
} ExportRequest;

static inline const Trace *request_trace(const ExportRequest *request) {
    return request->opened.trace;
}

/* The trace of the nth excerpt. */
static inline const Opened *request_side(const ExportRequest *request, size_t nth) {
    return request->difference && nth == AFTER ? &request->against : &request->opened;
}

/* What its format and picture act on. */
Settings request_takes(const ExportRequest *request);
/* The analyses that it shows, where the trace can give them. */
AnalysisSet request_uses(const ExportRequest *request);
/* Whether its picture simulates its own schedule's caches. */
bool request_shows_misses(const ExportRequest *request);
/* Whether it shows nothing without the code. */
bool request_needs_code(const ExportRequest *request);
/* Adds all that a reader of the result has to know. */
void request_caveats(const ExportRequest *request, Messages *caveats);

/* Appends the command that makes the same file or, without a format, opens the viewer on the same picture. */
void request_command(const ExportRequest *request, Text *command);
/* The range that the command's words for this one stand for. */
Range range_as_written(const Timeline *timeline, Range range);
