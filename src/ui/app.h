/* The state of the interactive program. It takes inputs and paints a grid; only terminal.c knows more. */
#pragma once

#include "model/search.h"
#include "ui/actions.h"
#include "ui/browse.h"
#include "ui/job.h"
#include "ui/prompt.h"
#include "view/page.h"
#include "view/pictures.h"

typedef enum {
    VIEW_LANES,
    VIEW_THREADS,
    VIEW_COMPARE,
    VIEW_STATS,
    VIEW_INTERVALS,
    VIEW_FINDINGS,
    VIEW_TRACE,
    VIEW_HELP, /* from here on they open over another view, which Esc returns to */
    VIEW_KNOBS,
    VIEW_EXPORT,
    VIEW_RECORDS,
    VIEW_COUNT,
} ViewId;

enum { TAB_COUNT = VIEW_HELP, SCHEDULES_MAX = 12 };

/* A schedule that Tab can reach. */
typedef struct {
    Timeline *timeline;
    Display display;
    Analysis *analysis; /* the latest, which may be of an earlier scope; or NULL */
    bool kept;          /* a change of knobs leaves it alone */
} Loaded;

typedef enum { AXIS_WORK, AXIS_SCALED, AXIS_ABSOLUTE, AXIS_COUNT } CompareAxis;

typedef enum { DENSITY_TO_FIT, DENSITY_DENSE, DENSITY_SPARSE } Density;

typedef struct {
    bool *chosen; /* NULL for all */
    char *list;   /* as the user gave it */
} Filter;

typedef struct IntervalsState IntervalsState;
typedef struct RecordsState RecordsState;

struct App {
    const BrowseRequest *request;
    Trace *trace; /* NULL while loading */
    bool quitting;
    Error failure; /* why it quit, unless the user did */
    int wake_pipe[2];
    JobSlot work;     /* what the user asked for and waits for */
    JobSlot counting; /* what a view needs */

    Loaded schedules[SCHEDULES_MAX];
    size_t schedule_count;
    size_t current, other; /* the second is for Compare; they are equal while there is only one */
    bool current_on_top;
    CompareAxis axis;
    Knobs knobs; /* the latest asked for, which may still be scheduling */

    Filter filters[ROWS_KIND_COUNT];
    LaneOrder lane_order;
    ThreadOrder thread_order;
    Density density;
    bool marking, dragging;
    Time mark;
    Range listed_selection; /* made by a row of Findings or Intervals, so not what those should be about */
    Query query;
    Spot hit; /* where the cursor was last sent; its event orders hits at one time */

    ViewId view;
    ViewId tab;      /* the last view that has a tab */
    ViewId pictured; /* the last of Lanes, Threads and Compare */
    int scroll[VIEW_COUNT], selected[VIEW_COUNT];
    Prompt prompt;
    Error message; /* on the bottom line until the next key; its kind is ERROR_NONE for good news */
    IntervalsState *intervals;
    RecordsState *records;
    Text export_report;
    char *export_path;

    Grid grid;
    Chart charts[2]; /* of the last frame: the current schedule's, and in Compare the other's */
    Area list;       /* of the last frame: what scrolls */
    int tab_edges[TAB_COUNT + 1];
    Page page;        /* a long report, kept between frames */
    ViewId page_view; /* VIEW_COUNT when it is out of date */
};

/* Starts loading at once. NULL if the system gives no pipe. */
App *app_new(const BrowseRequest *request, Theme theme, Error *error);
void app_free(App *app);

void app_input(App *app, Input input);
/* Paints `app->grid`. Jobs get up to `patience_ms` to finish first, so that quick ones never flicker. */
void app_frame(App *app, int width, int height, int patience_ms);

static inline bool app_is_busy(const App *app) {
    return app->work.kind || app->counting.kind;
}

static inline Loaded *app_loaded(App *app) {
    return &app->schedules[app->current];
}

static inline Display *app_display(App *app) {
    return &app_loaded(app)->display;
}

void app_show(App *app, ViewId view);
/* A message on the bottom line. */
#define app_tell(app, ...) error_set(&(app)->message, ERROR_NONE, __VA_ARGS__)
#define app_warn(app, ...) error_set(&(app)->message, ERROR_FAILED, __VA_ARGS__)
/* Shows a job's failure; a cancellation is none. */
void app_report(App *app, const Error *error);
