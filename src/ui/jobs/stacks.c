#include "ui/jobs/stacks.h"

#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"
#include "ui/jobs/analyses.h"
#include "ui/jobs/misses.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/views/views.h"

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
    if ((app->view->shows_stacks || colouring_needs_code(display->colouring)) &&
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
        const bool is_shown = display == app_display(app) ||
                              (app->view->shows_pair && loaded == &app->schedules.at[app->other]);
        display->misses =
            is_shown && app->colouring == COLOUR_BY_MISSES ? misses_for_lanes(app, display) : NULL;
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
    if (app->colouring == COLOUR_BY_MISSES && why_no_misses(app))
        app->colouring = COLOUR_BY_THREAD;
    app_tell(app, "Coloured by %s",
             app->colouring == COLOUR_BY_THREAD && app_rows_kind(app) == ROWS_THREADS
                 ? "CPU"
                 : COLOURING_WORDS[app->colouring]);
    return true;
}
