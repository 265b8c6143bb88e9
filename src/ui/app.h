/* The state of the interactive program. It takes inputs and paints a grid; only terminal.c knows more. */
#pragma once

#include "model/timeline/search.h"
#include "store/opened.h"
#include "ui/browse.h"
#include "ui/jobs/job.h"
#include "ui/jobs/memo.h"
#include "ui/keys/actions.h"
#include "ui/terminal/prompt.h"
#include "view/page.h"
#include "view/pictures.h"

typedef struct View View;

/* What the app keeps for each view. */
typedef struct {
    int scroll, selected;
    int tab_x, tab_end; /* where its tab was in the last frame */
    void *own;          /* the view's own state; see view_state() */
} ViewSlot;

/* A schedule that Tab can reach. */
typedef struct {
    Timeline *timeline;
    Display display;
    bool kept; /* a change of knobs leaves it alone */
} Loaded;

typedef enum { AXIS_WORK, AXIS_SCALED, AXIS_ABSOLUTE, AXIS_COUNT } CompareAxis;

typedef enum { DENSITY_TO_FIT, DENSITY_DENSE, DENSITY_SPARSE } Density;

typedef struct {
    bool *chosen[SIDES]; /* for each trace; NULL if the user has named none */
    char *list;          /* as the user gave it */
} Filter;

/* Where the cursor was before it followed a link. */
typedef struct {
    Viewport viewport;
    Time cursor_time;
    const Slice *cursor_slice;
    uint32_t cursor_ids[ROWS_KIND_COUNT];
} CursorPlace;

enum { NAME_MOST_BYTES = 512 };

/* A function's or a lock's, by value, so that it can be part of a memo's key. */
typedef struct {
    char text[NAME_MOST_BYTES];
} Name;

struct App {
    const BrowseRequest *request;
    Opened sides[SIDES]; /* the second is empty without --against, and the first until there is something to
                            show */
    Opened *opened;      /* the current schedule's */
    Difference *difference; /* NULL without --against */

    Note note;                  /* the one last visited or being written, but for its text */
    Error code_failure;         /* why the analyses will stay unknown */
    void (*awaiting)(App *app); /* to be done once these are found; or NULL */
    AnalysisSet awaited;
    bool quitting, has_had_input;
    Error failure; /* why it quit, unless the user did */
    int wake_pipe[2];
    JobSlot loading;   /* reads the trace, while the user looks at what there is of it */
    JobSlot work;      /* what the user asked for and waits for */
    JobSlot analysing; /* runs the analyses one by one, while the user goes on */
    Memos memos;       /* what the views need */

    ARRAY(Loaded) schedules; /* with two traces, one of each in turn */
    size_t current, other;   /* the second is for Compare; they are equal while there is only one */
    bool current_on_top;
    CompareAxis axis;
    Knobs knobs; /* the latest asked for, which may still be scheduling */

    Filter filters[ROWS_KIND_COUNT], pins[ROWS_KIND_COUNT];
    LaneOrder lane_order;
    ThreadOrder thread_order;
    Colouring colouring;
    Density density;
    bool marking, dragging;
    Time mark;
    Range listed_selection; /* made by a row of Findings or Intervals, so not what those should be about */
    Query query;
    char *waiting_search;     /* to be made once the code is read */
    Name lit;                 /* as for lighting_new(); empty for nothing */
    ARRAY(CursorPlace) trail; /* of the current schedule */
    Link link;                /* that the cursor was last sent along */
    const Link *violation;    /* that it was last sent to, or NULL */
    uint64_t hit_position;    /* of the call that a search for a function found */
    Spot hit;                 /* where the cursor was last sent; its event orders hits at one time */

    const View *view;
    const View *tab;      /* the last view that has a tab */
    const View *pictured; /* the last that is a picture */
    ViewSlot *slots;      /* in the order of VIEWS */
    Prompt prompt;
    Error message; /* on the bottom line until the next key; its kind is ERROR_NONE for good news */

    Grid grid;
    Chart charts[2]; /* of the last frame: the current schedule's, and in Compare the other's */
    Area list;       /* of the last frame: what scrolls */
    int tabs_y;
    Page page;             /* a long report, kept between frames */
    const View *page_view; /* whose it is; NULL when it is out of date */
};

/* Starts loading at once. NULL if the system gives no pipe. */
App *app_new(const BrowseRequest *request, Theme theme, Error *error);
void app_free(App *app);

void app_input(App *app, Input input);
/* Text that was pasted goes to an open question, and is never taken for keys. */
void app_paste(App *app, const char *text);
/* Paints `app->grid`. Jobs get up to `patience_ms` to finish first, so that quick ones never flicker. */
void app_frame(App *app, int width, int height, int patience_ms);

/* Reading the code can take minutes, so Esc spares it while there is something to close or to clear. */
bool app_back_stops_reading(App *app);

static inline bool app_is_busy(const App *app) {
    return app->loading.kind || app->work.kind || app->analysing.kind || memos_task(app);
}

static inline Loaded *app_loaded(App *app) {
    return &app->schedules.at[app->current];
}

static inline Display *app_display(App *app) {
    return &app_loaded(app)->display;
}

/* BEFORE, unless the display is of the second of two traces. */
static inline int app_side_of(const App *app, const Display *display) {
    return display_schedule(display)->trace == app->sides[AFTER].trace ? AFTER : BEFORE;
}

static inline int app_side(const App *app) {
    return (int)(app->opened - app->sides);
}

void app_show(App *app, const View *view);
/* Frees the traces and all that leans on them. */
void app_drop_traces(App *app);
/* A message on the bottom line. */
#define app_tell(app, ...) error_set(&(app)->message, ERROR_NONE, __VA_ARGS__)
#define app_warn(app, ...) error_set(&(app)->message, ERROR_FAILED, __VA_ARGS__)
/* Shows a job's failure; a cancellation is none. */
void app_report(App *app, const Error *error);
