#include "ui/keys/navigation.h"

#include "ui/keys/schedules.h"
#include "ui/views/views.h"

#define PAN_SCREENS 0.25

RowsKind app_rows_kind(const App *app) {
    return app->pictured->picture == PICTURE_THREADS && !app->view->shows_lanes ? ROWS_THREADS : ROWS_LANES;
}

static int columns_of(const App *app) {
    return app->charts[0].plot.width > 0 ? app->charts[0].plot.width : 80;
}

static Range column_range(const App *app, const Display *display, int column) {
    const int columns = columns_of(app), within = CLAMP(column, 0, columns - 1);
    return (Range){viewport_edge(&display->viewport, within, columns),
                   viewport_edge(&display->viewport, within + 1, columns)};
}

static int cursor_column(const App *app, const Display *display) {
    return viewport_column(&display->viewport, display->cursor_time, columns_of(app));
}

static void point_at(Display *display, const Slice *slice) {
    display->cursor_slice = slice;
    if (!slice)
        return;
    display->rows[ROWS_LANES].cursor_id = slice->lane;
    display->rows[ROWS_THREADS].cursor_id = slice->thread;
}

static const Slice *slice_near(const SliceList *list, Time time, Range column) {
    enum { MOST_LOOKED_AT = 256 };
    const size_t at = slices_first_from(list, time);
    if (at < list->count && slices_at(list, at)->time.start <= time && time < slices_at(list, at)->time.end)
        return slices_at(list, at);
    const Slice *longest = NULL;
    const Range window = window_of(list->schedule, column);
    for (size_t first = slices_first_from(list, window.start), i = first;
         i < MIN(list->count, first + MOST_LOOKED_AT); i++) {
        const Slice *slice = slices_at(list, i);
        if (slice->time.start >= window.end)
            break;
        longest = !longest || range_overlap(slice->time, column) > range_overlap(longest->time, column)
                      ? slice
                      : longest;
    }
    return longest;
}

static void find_slice(App *app, bool follow) {
    Display *display = app_display(app);
    const RowsKind kind = app_rows_kind(app);
    RowList *rows = &display->rows[kind];
    const Range column = column_range(app, display, cursor_column(app, display));
    const Slice *slice =
        follow && display->followed != NO_THREAD
            ? slice_near(&display->timeline->threads[display->followed], display->cursor_time, column)
            : NULL;
    if (rows->ids.count) {
        rows->cursor_id = rows->ids.at[rows_cursor_place(rows)];
        slice =
            slice ? slice
                  : slice_near(display_slices(display, kind, rows->cursor_id), display->cursor_time, column);
    }
    point_at(display, slice);
    app->hit = (Spot){0};
}

void cursor_find_slice(App *app) {
    find_slice(app, false);
}

void cursor_settle(App *app) {
    Display *display = app_display(app);
    display->has_cursor = true;
    if (!display->cursor_slice)
        cursor_find_slice(app);
}

void cursor_to_time(App *app, Time time) {
    Display *display = app_display(app);
    display->cursor_time = CLAMP(time, 0, display->viewport.extent - 1);
    viewport_reveal(&display->viewport, display->cursor_time);
    find_slice(app, true);
}

/* A slice's end belongs to what follows, so a spot there is drawn just before. */
void display_go_to(Display *display, Spot spot) {
    display->cursor_time =
        spot.time - (spot.time == spot.slice->time.end && range_length(spot.slice->time) > 0);
    point_at(display, spot.slice);
    viewport_reveal(&display->viewport, display->cursor_time);
}

void cursor_to_activity(Display *display) {
    enum { STEPS = 64 };
    Range busiest = {0};
    double most = -1;
    for (int step = 0; step < STEPS; step++) {
        const Range range = {viewport_edge(&display->viewport, step, STEPS),
                             viewport_edge(&display->viewport, step + 1, STEPS)};
        const double activity = timeline_activity(display->timeline, range);
        busiest = activity > most ? range : busiest;
        most = MAX(most, activity);
    }
    display->cursor_time = busiest.start + range_length(busiest) / 2;
    display->cursor_slice = NULL;
    ARRAY_EACH (lane, &display->rows[ROWS_LANES].ids) {
        const Slice *slice = slice_near(&display->timeline->lanes[*lane], display->cursor_time,
                                        (Range){display->cursor_time, display->cursor_time + 1});
        if (slice && (!display->cursor_slice || (display->cursor_slice->stall && !slice->stall)))
            point_at(display, slice);
    }
}

void display_fit(Display *display, Range range) {
    const Time margin = range_length(range) / 8;
    viewport_show(&display->viewport, (Range){MAX(range.start - margin, 0), range.end + margin});
}

Spot same_work(const Display *to, const Display *from, RowsKind kind) {
    const Slice *slice = from->cursor_slice;
    if (!slice && from->rows[kind].ids.count) {
        const SliceList *list = display_slices(from, kind, from->rows[kind].cursor_id);
        const size_t next = slices_first_from(list, from->cursor_time);
        slice = list->count ? slices_at(list, MIN(next, list->count - 1)) : NULL;
    }
    if (!slice || display_schedule(to)->trace != display_schedule(from)->trace)
        return (Spot){0};
    const uint64_t position = slice_position_at(display_schedule(from), slice, from->cursor_time);
    return spot_of_position(display_schedule(to), slice->thread,
                            position - (slice->instrs && position == slice_end_instr(slice)));
}

static Time time_at_fraction(const Viewport *viewport, double fraction) {
    enum { STEPS = 1 << 30 };
    return viewport_edge(viewport, (int)(CLAMP(fraction, 0, 1) * STEPS), STEPS);
}

void display_take_selection(Display *to, const Display *from) {
    to->selection =
        (Range){time_at_fraction(&to->viewport, viewport_fraction(&from->viewport, from->selection.start)),
                time_at_fraction(&to->viewport, viewport_fraction(&from->viewport, from->selection.end))};
}

void display_take_followed(Display *to, const Display *from) {
    const Trace *trace = display_schedule(from)->trace;
    const Difference *difference = from->difference;
    to->followed =
        from->followed == NO_THREAD || display_schedule(to)->trace == trace
            ? from->followed
            : difference->partners[difference->sides[BEFORE]->sync->trace == trace ? BEFORE : AFTER]
                                  [from->followed];
}

void display_take_place(Display *to, const Display *from, RowsKind kind) {
    Viewport all = from->viewport;
    viewport_show(&all, (Range){0, all.extent});
    const double zoom = (double)range_length(from->viewport.window) / (double)range_length(all.window);
    to->viewport = viewport_whole(display_schedule(to)->length);
    viewport_collapse(&to->viewport, from->viewport.gaps ? &to->timeline->gaps : NULL);
    viewport_zoom(&to->viewport, zoom, 0);
    display_take_followed(to, from);
    to->cursor_slice = NULL;
    to->cursor_time =
        (Time)((double)from->cursor_time / (double)from->viewport.extent * (double)(to->viewport.extent - 1));
    const Spot spot = same_work(to, from, kind);
    if (spot.slice)
        display_go_to(to, spot);
    const double fraction = viewport_fraction(&from->viewport, from->cursor_time);
    viewport_place(&to->viewport, to->cursor_time, CLAMP(fraction, 0, 0.999));
    display_take_selection(to, from);
}

/* Keys */

static void cursor_to_column(App *app, int column, bool follow) {
    Display *display = app_display(app);
    const Range range = column_range(app, display, column);
    display->cursor_time = range.start + range_length(range) / 2;
    find_slice(app, follow);
}

static void pan(App *app, double screens) {
    Display *display = app_display(app);
    const int column = cursor_column(app, display);
    viewport_pan(&display->viewport, screens);
    cursor_to_column(app, column, true);
}

static void step_column(App *app, int direction) {
    Display *display = app_display(app);
    const int column = cursor_column(app, display) + direction;
    if (column < 0 || column >= columns_of(app))
        viewport_pan(&display->viewport, direction * PAN_SCREENS);
    cursor_to_column(app, cursor_column(app, display) + direction, true);
}

static void step_rows(App *app, int count) {
    RowList *rows = &app_display(app)->rows[app_rows_kind(app)];
    if (rows->ids.count == 0)
        return;
    const int place = (int)rows_cursor_place(rows) + count;
    rows->cursor_id = rows->ids.at[CLAMP(place, 0, (int)rows->ids.count - 1)];
    cursor_find_slice(app);
}

/* The cursor may stand beside a slice that is shorter than its column. Zooming goes to the slice. */
static void zoom(Display *display, double factor) {
    const Slice *slice = display->cursor_slice;
    if (slice)
        display->cursor_time =
            CLAMP(display->cursor_time, slice->time.start, MAX(slice->time.end - 1, slice->time.start));
    viewport_zoom(&display->viewport, factor, display->cursor_time);
}

/* Where the selection cannot be seen, it would keep the figures from being those of the whole. */
static void show_all(App *app) {
    Display *display = app_display(app);
    viewport_show(&display->viewport, (Range){0, display->viewport.extent});
    if (!app->view->is_picture) {
        display->selection = (Range){0};
        app->marking = false;
    }
}

static void fit(App *app) {
    Display *display = app_display(app);
    const Range selection = display->selection;
    if (range_length(selection)) {
        viewport_show(&display->viewport, selection);
        display->selection = (Range){0};
        app->marking = false;
        cursor_to_time(app, selection.start + range_length(selection) / 2);
    } else if (display->cursor_slice) {
        display_fit(display, display->cursor_slice->time);
        display->cursor_time =
            display->cursor_slice->time.start + range_length(display->cursor_slice->time) / 2;
    } else if (display->rows[app_rows_kind(app)].ids.count) {
        display_fit(display, display_gap_at_cursor(display, app_rows_kind(app)).time);
    }
}

static void collapse(App *app) {
    Display *display = app_display(app);
    const Ranges *gaps = &display->timeline->gaps;
    viewport_collapse(&display->viewport, display->viewport.gaps ? NULL : gaps);
    if (!display->viewport.gaps)
        app_tell(app, "Time is to scale");
    else
        app_tell(app, "Collapsed %s in which nothing runs%s", format_plural(gaps->count, "long gap").text,
                 gaps->count ? "; ≈ marks them" : "");
}

static void mark(App *app) {
    app->marking = !app->marking;
    app->mark = app_display(app)->cursor_time;
    if (app->marking)
        app_tell(app, "Selecting: move the cursor, then m again");
}

void selection_follow_cursor(App *app) {
    Display *display = app_display(app);
    if (app->marking || app->dragging)
        display->selection =
            (Range){MIN(app->mark, display->cursor_time), MAX(app->mark, display->cursor_time)};
}

bool navigation_act(App *app, ActionId action) {
    Display *display = app_display(app);
    const int page_rows = (int)MAX(app->charts[0].shown, 1);
    switch (action) {
    case ACTION_ZOOM_IN: zoom(display, 0.5); break;
    case ACTION_ZOOM_OUT: zoom(display, 2); break;
    case ACTION_SHOW_ALL: show_all(app); break;
    case ACTION_FIT: fit(app); break;
    case ACTION_PAN_LEFT: pan(app, -PAN_SCREENS); break;
    case ACTION_PAN_RIGHT: pan(app, PAN_SCREENS); break;
    case ACTION_LEFT: step_column(app, -1); break;
    case ACTION_RIGHT: step_column(app, 1); break;
    case ACTION_UP: step_rows(app, -1); break;
    case ACTION_DOWN: step_rows(app, 1); break;
    case ACTION_PAGE_UP: step_rows(app, -page_rows); break;
    case ACTION_PAGE_DOWN: step_rows(app, page_rows); break;
    case ACTION_HOME: cursor_to_time(app, 0); break;
    case ACTION_END: cursor_to_time(app, display_schedule(display)->length - 1); break;
    case ACTION_MARK: mark(app); break;
    case ACTION_COLLAPSE: collapse(app); break;
    default: return false;
    }
    return true;
}

/* Mouse */

static bool is_over(const Chart *chart, int y) {
    return y >= chart->plot.y - 1 && y < chart->plot.y + chart->plot.height;
}

static void press(App *app, Input input) {
    Display *display = app_display(app);
    const Chart *chart = &app->charts[0];
    const int column = CLAMP(input.x - chart->plot.x, 0, chart->plot.width - 1);
    if (chart->overview_y >= 0 && input.y >= chart->overview_y && input.y < chart->plot.y - 1) {
        const Viewport whole = viewport_whole(display->viewport.extent);
        const Time time = viewport_edge(&whole, 2 * column + 1, 2 * chart->plot.width);
        viewport_place(&display->viewport, time, 0.5);
        cursor_to_time(app, time);
    } else if (is_over(chart, input.y) && chart->shown) {
        RowList *rows = &display->rows[app_rows_kind(app)];
        rows->cursor_id = rows->ids.at[chart_place_at(chart, input.y)];
        cursor_to_column(app, input.x < chart->plot.x ? cursor_column(app, display) : column, false);
        app->marking = false;
        app->dragging = true;
        app->mark = display->cursor_time;
    }
}

void navigation_point(App *app, Input input) {
    if (app->view->shows_pair && !app->dragging && input.key != INPUT_RELEASE &&
        is_over(&app->charts[1], input.y)) {
        schedules_make_current(app, app->other);
        app->charts[0] = app->charts[1];
    }
    const int column = input.x - app->charts[0].plot.x;
    const bool wheel = input.key == INPUT_WHEEL_UP || input.key == INPUT_WHEEL_DOWN;
    if (input.key == INPUT_PRESS) {
        press(app, input);
    } else if (wheel && (column < 0 || column >= app->charts[0].plot.width)) {
        step_rows(app, input.key == INPUT_WHEEL_UP ? -3 : 3);
    } else if (wheel) {
        if (column != cursor_column(app, app_display(app)))
            cursor_to_column(app, column, false);
        zoom(app_display(app), input.key == INPUT_WHEEL_UP ? 0.7 : 1 / 0.7);
    } else if (app->dragging) {
        if (column >= 0 || input.key == INPUT_DRAG || range_length(app_display(app)->selection))
            cursor_to_column(app, column, false);
        selection_follow_cursor(app);
        app->dragging = input.key == INPUT_DRAG;
    }
}
