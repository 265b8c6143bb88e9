#include "ui/jobs/analyses.h"

#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/keys/search.h"
#include "ui/views/views.h"

#include <stdlib.h>

typedef struct {
    const Trace *trace;
    const CodeSource *source;
    Code *code;
    Causes *causes;
} Naming;

static bool find_causes(void *payload, Task *task, Error *error) {
    Naming *naming = payload;
    naming->causes = causes_find(naming->trace, naming->code, task, error);
    return naming->causes != NULL;
}

static void finish_finding(App *app, void *payload, const Error *error) {
    const Naming *naming = payload;
    void (*const then)(App * app) = app->awaiting;
    app->awaiting = NULL;
    if (error) {
        causes_free(naming->causes);
        app->code_failure = *error;
        return;
    }
    app->opened->causes = naming->causes;
    app->page_view = NULL;
    if (then)
        then(app);
}

static bool read_code(void *payload, Task *task, Error *error) {
    Naming *naming = payload;
    naming->code = code_load(naming->trace, naming->source, task, error);
    return naming->code != NULL;
}

static void finish_reading(App *app, void *payload, const Error *error) {
    const Naming *naming = payload;
    if (error) {
        code_free(naming->code);
        app->code_failure = *error;
        app->awaiting = NULL;
        return;
    }
    app->opened->code = naming->code;
    app->page_view = NULL;
    causes_need(app);
    search_resume(app);
}

const Causes *causes_need(App *app) {
    static const JobKind READ = {read_code, finish_reading}, FIND = {find_causes, finish_finding};
    if (!app->opened->causes && !app->analysing.kind && !app->loading.kind &&
        app->code_failure.kind == ERROR_NONE) {
        Naming *naming = NEW(Naming, 1);
        *naming = (Naming){app->opened->trace, &app->request->code, app->opened->code};
        job_start(app, &app->analysing, app->opened->code || why_no_code(app->opened->trace) ? &FIND : &READ,
                  naming);
    }
    return app->opened->causes;
}

const Code *code_need(App *app) {
    causes_need(app);
    return app->opened->code;
}

bool causes_await(App *app, void (*then)(App *app)) {
    if (app->code_failure.kind == ERROR_CANCELLED)
        app->code_failure = (Error){0};
    if (causes_need(app))
        return true;
    if (app->analysing.kind)
        app->awaiting = then;
    else if (app->loading.kind)
        app_warn(app, "That needs the whole trace, which is still being read");
    else
        app_report(app, &app->code_failure);
    return false;
}

static void paint_excuse(App *app, Area area, const char *lasting_reason) {
    Page page = page_new(app->grid.theme, area.width);
    page_line(&page);
    if (lasting_reason || app->code_failure.kind == ERROR_FAILED)
        page_paragraph(&page, ROLE_WARNING, lasting_reason ? lasting_reason : app->code_failure.message);
    else
        page_paragraph(
            &page, ROLE_SOFT,
            app->loading.kind ? "This needs the whole trace, which is still being read."
            : app->analysing.kind
                ? "Reading the trace a second time, for its calls and locks. The result is cached, and the other views work meanwhile."
                : "Reading the code was cancelled. Open this view again to go on.");
    grid_copy(&app->grid, area, &page, 0);
    grid_free(&page);
}

const Code *code_require(App *app, Area area) {
    if (!code_need(app))
        paint_excuse(app, area, why_no_code(app->opened->trace));
    return app->opened->code;
}

const Causes *causes_require(App *app, Area area) {
    if (!causes_need(app))
        paint_excuse(app, area, NULL);
    return app->opened->causes;
}

/* Exact stacks */

/* Either all that runs in a range of time, or one range of instructions. */
typedef struct {
    const Code *code;
    Range time;
    InstrRange instrs;
    Range needed_time; /* the parts that are on the screen; the rest is there for the next keys */
    uint64_t needed_position;
} StackQuery;

typedef struct {
    Detail *detail;
    Range time;
} Stacks;

static bool covers(Range outer, Range inner) {
    return outer.start <= inner.start && inner.end <= outer.end;
}

static bool answers(const void *key, const void *wanted) {
    const StackQuery *had = key, *asked = wanted;
    if (range_length(had->time))
        return covers(had->time, asked->needed_time);
    return !range_length(asked->time) && had->instrs.thread == asked->instrs.thread &&
           had->instrs.from <= asked->needed_position && asked->needed_position < had->instrs.to;
}

static void release(void *result) {
    detail_free(((Stacks *)result)->detail);
    free(result);
}

static void *read_stacks(const Timeline *timeline, const void *key, Task *task, Error *error) {
    const StackQuery *query = key;
    InstrRanges ranges = scope_all_instr_ranges(timeline, &(Scope){query->time});
    if (!range_length(query->time)) {
        ranges.count = 0;
        ARRAY_PUSH(&ranges, query->instrs);
    }
    Detail *detail = detail_new(query->code, ranges.at, ranges.count, task, error);
    ARRAY_FREE(&ranges);
    Stacks *stacks = detail ? NEW(Stacks, 1) : NULL;
    if (stacks)
        *stacks = (Stacks){detail, query->time};
    return stacks;
}

static const MemoKind STACKS = {sizeof(StackQuery), answers, read_stacks, release};

static bool is_small(const Timeline *timeline, Range time) {
    return detail_suits(timeline->schedule->trace, scope_use(timeline, &(Scope){time}).sums.instrs);
}

/* False if there is nothing to ask for. */
static bool make_query(const App *app, const Display *display, StackQuery *query) {
    enum { AROUND_CURSOR_INSTRS = 500000 };
    const Range visible = viewport_visible(&display->viewport),
                wide = {visible.start - range_length(visible), visible.end + range_length(visible)};
    const Slice *slice = display->cursor_slice;
    *query = (StackQuery){app->opened->code, .needed_time = visible};
    if ((app->view->shows_stacks || display->colouring != COLOUR_BY_THREAD) &&
        is_small(display->timeline, visible)) {
        query->time = is_small(display->timeline, wide) ? wide : visible;
        return true;
    }
    if (!slice || !slice->instrs)
        return false;
    const uint64_t position = MIN(slice_position_at(display_schedule(display), slice, display->cursor_time),
                                  slice_end_instr(slice) - 1);
    const uint64_t total = thread_instrs(&app->opened->trace->threads.at[slice->thread]);
    query->needed_position = position;
    query->needed_time = (Range){display->cursor_time, display->cursor_time + 1};
    query->instrs = (InstrRange){slice->thread, position - MIN(position, AROUND_CURSOR_INSTRS),
                                 MIN(position + AROUND_CURSOR_INSTRS, total)};
    bool estimated = false;
    main_stack(app->opened->code, NULL, (InstrRange){slice->thread, position, position + 1}, &estimated);
    return estimated;
}

void stacks_update(App *app) {
    if (app->colouring != COLOUR_BY_THREAD)
        code_need(app);
    ARRAY_EACH (loaded, &app->schedules) {
        Display *display = &loaded->display;
        const Opened *own = &app->sides[app_side_of(app, display)];
        display->code = own->code;
        display->colouring = app->colouring;
        display->sync = own->causes ? own->causes->sync : NULL;
        links_light(app, display, &app->lit);
        StackQuery query;
        const bool asks = app->opened->code && display == app_display(app) && app->view->has_chart &&
                          make_query(app, display, &query);
        const Stacks *stacks = asks ? memo_get(app, &STACKS, display->timeline, &query)
                                    : memo_peek(app, &STACKS, display->timeline);
        display->detail = stacks ? stacks->detail : NULL;
        display->detail_is_whole = stacks && covers(stacks->time, viewport_visible(&display->viewport));
    }
}

bool colouring_act(App *app, ActionId action) {
    if (action != ACTION_COLOUR)
        return false;
    if (app->code_failure.kind == ERROR_FAILED || why_no_code(app->opened->trace)) {
        app_warn(app, "%s",
                 why_no_code(app->opened->trace) ? why_no_code(app->opened->trace)
                                                 : app->code_failure.message);
        return true;
    }
    app->code_failure = (Error){0};
    app->colouring = (Colouring)((app->colouring + 1) % COLOURING_COUNT);
    app_tell(app, "Coloured by %s",
             app->colouring == COLOUR_BY_THREAD && app_rows_kind(app) == ROWS_THREADS
                 ? "CPU"
                 : COLOURING_WORDS[app->colouring]);
    return true;
}
