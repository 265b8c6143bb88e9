/* Pictures and data files. The same request always gives the same bytes. */
#pragma once

#include "model/causes/forecast.h"
#include "model/compare/difference.h"
#include "model/simulation/roi.h"
#include "model/stats/intervals.h"
#include "store/bundle.h"
#include "view/arrangement.h"
#include "view/grid.h"
#include "view/theme.h"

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
    PICTURE_FORECAST,
    PICTURE_NOTES,
    PICTURE_COUNT
} PictureKind;

typedef enum { LEGEND_FULL, LEGEND_KEYS, LEGEND_NONE } LegendChoice;

/* How a vector figure is dressed. The usual way when zeroed. */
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

/* With lines of 64 bytes. None when zeroed. */
typedef struct {
    uint64_t bytes;
    uint32_t ways;
} CacheShape;

/* "32K,8". The size counts in 1024s. */
bool cache_shape_parse(const char *text, CacheShape *shape, Error *error);

typedef struct ExportFormat ExportFormat;

typedef struct {
    const ExportFormat *format;
    Excerpt excerpts[2]; /* two when comparing; the picture is then PICTURE_COMPARE, and only then */
    size_t excerpt_count;
    PictureKind picture;
    Arrangement arrangement;
    int width; /* columns for text and ansi, pixels for svg; 0 for the format's own */
    Theme theme;
    const Code *code;     /* NULL unless export_wants_code(), and the trace has it */
    const Causes *causes; /* NULL unless export_needs_causes() */
    const Difference
        *difference;     /* if the excerpts are of two traces, or the picture is the code of one of two */
    const Notes *notes;  /* may be NULL */
    const char *opening; /* the arguments that open the trace, for a report's commands */
    const Notes *later_notes; /* with a difference, these two are the second trace's alone */
    const char *later_opening;
    const char *choices;     /* the same for its CPUs and threads; may be NULL */
    const char *const *kept; /* the names of the schedules for a bundle */
    size_t kept_count;
    const KeptSchedules *bundled; /* that the trace came with; may be NULL */
    bool anonymous;
    Changes changes;           /* for the forecast */
    const Forecast *forecast;  /* if its sweep is the picture; else NULL */
    const Grid *screen;        /* to write as it is, in place of a picture; or NULL */
    IntervalRequest intervals; /* of that picture, but for the scope; a size of 0 suits the range */
    FigureStyle style;
    RoiRequest cut;
    bool per_core;
    CacheShape cache;
    const char *path; /* NULL: standard output, or for dramsys its usual folders */
} ExportRequest;

typedef struct ExportJob ExportJob;

/* A format is one file that defines one of these, and a row of FORMATS in export.c. */
struct ExportFormat {
    const char *name, *ending, *summary; /* `ending` has its dot */
    const char *other_endings[2];
    /* Refuses a request that it cannot meet, before any file is touched. May be NULL. */
    bool (*check)(const ExportRequest *request, Error *error);
    /* A failed write to the job's stream is not its to report: it only stops early. */
    bool (*write)(const ExportJob *job);

    bool binary;        /* not for a terminal */
    bool fills_folder;  /* it makes its own files, and gets no stream */
    bool is_picture;    /* it follows the view and the arrangement */
    bool in_cells;      /* a picture of characters: it can be dense, and its width is in columns */
    bool for_paper;     /* on a light background, unless asked otherwise */
    bool has_code;      /* it says what ran, if that is known */
    bool needs_code;    /* it says nothing else */
    bool needs_causes;  /* it says who waited for whom */
    bool has_causes;    /* it says that if it is known */
    bool has_notes;     /* it shows the user's notes */
    bool keeps_all;     /* it holds the whole trace, with any number of schedules */
    bool needs_records; /* so a bundle cannot give it */
    bool cuts;          /* of one schedule, it takes a region and a warm-up */
    bool compresses;    /* by the ending of its path, and it can go by core */
};

extern const ExportFormat TEXT_FORMAT, ANSI_FORMAT, SVG_FORMAT, CSV_FORMAT, JSON_FORMAT, PERFETTO_FORMAT,
    REPLAY_FORMAT, DRAMSYS_FORMAT, STL_FORMAT, CHAMPSIM_FORMAT, FOLDED_FORMAT, BUNDLE_FORMAT, HTML_FORMAT,
    MARKDOWN_FORMAT;
extern const ExportFormat *const FORMATS[];
extern const size_t FORMAT_COUNT;

/* The ways to name a picture, as --view takes them; ends with NULL. */
extern const char *const PICTURE_WORDS[PICTURE_COUNT + 1];

bool export_needs_causes(const ExportRequest *request);

bool export_needs_code(const ExportRequest *request);
static inline bool export_wants_causes(const ExportRequest *request) {
    return request->format->has_causes || export_needs_causes(request);
}

/* Those of the nth excerpt's trace, or NULL. */
static inline const Causes *request_causes(const ExportRequest *request, size_t nth) {
    return request->difference && request->excerpt_count == SIDES ? request->difference->sides[nth]
                                                                  : request->causes;
}

static inline bool export_wants_code(const ExportRequest *request) {
    return request->format->has_code || export_needs_code(request) || export_needs_causes(request);
}

/* Both give NULL with a usage error that lists the formats. */
const ExportFormat *format_from_name(const char *name, Error *error);
const ExportFormat *format_from_path(const char *path, Error *error);

/* A file appears whole or not at all, and never in a trace folder. Anything that the user should be told
 * afterwards, such as the command that replays the file, is appended to `note`. */
bool export_run(const ExportRequest *request, Text *note, Task *task, Error *error);
