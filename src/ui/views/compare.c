/* The Compare view. The keys work on the half with the focus, and the other half is linked to it. */
#include "ui/views/views.h"

#include "ui/jobs/summaries.h"
#include "ui/keys/navigation.h"
#include "ui/keys/schedules.h"
#include "view/panel.h"

#include <math.h>

static const char *const AXIS_MEANINGS[AXIS_COUNT] = {
    [AXIS_WORK] = "linked by work: the cursors are on the same instruction",
    [AXIS_SCALED] = "each scaled to its own length",
    [AXIS_ABSOLUTE] = "one absolute time for both",
};

static double length_ns(const Display *display) {
    return clock_ns(display_schedule(display)->clock, (double)display_schedule(display)->length);
}

static void link_halves(const App *app, Display *focus, Display *linked) {
    Display *const halves[] = {focus, linked};
    for (size_t i = 0; i < COUNT_OF(halves); i++) {
        const Schedule *schedule = display_schedule(halves[i]);
        const double longer = ceil(clock_from_ns(schedule->clock, MAX(length_ns(focus), length_ns(linked))));
        if (app->axis != AXIS_WORK)
            viewport_collapse(&halves[i]->viewport, NULL);
        viewport_set_extent(&halves[i]->viewport,
                            app->axis == AXIS_ABSOLUTE ? (Time)MIN(longer, 0x1p60) : schedule->length);
    }
    focus->has_cursor = true;
    linked->has_cursor = false;
    if (app->axis == AXIS_WORK) {
        display_take_place(linked, focus, ROWS_LANES);
        return;
    }
    const double scale = (double)linked->viewport.extent / (double)focus->viewport.extent;
    const Range visible = viewport_visible(&focus->viewport);
    viewport_show(&linked->viewport, (Range){(Time)round((double)visible.start * scale),
                                             (Time)round((double)visible.end * scale)});
    linked->cursor_time = (Time)((double)focus->cursor_time * scale);
    linked->cursor_slice = NULL;
    display_take_followed(linked, focus);
    display_take_selection(linked, focus);
}

static void paint_link(App *app, const Display *focus, const Display *linked, int y) {
    Pen pen = pen_at(&app->grid, 1, y);
    const Spot spot = focus->cursor_slice ? same_work(linked, focus, ROWS_LANES) : (Spot){0};
    if (spot.slice) {
        const Schedule *schedule = display_schedule(linked);
        pen_print(&pen, ROLE_SOFT, "in %c this instruction runs ", app->current_on_top ? 'B' : 'A');
        pen_print(&pen, ROLE_STRONG, "on cpu%u at %s  ", schedule->lanes[spot.slice->lane].cpu,
                  clock_duration(schedule->clock, spot.time).text);
    }
    pen_print(&pen, ROLE_FAINT, "axis: %s", AXIS_MEANINGS[app->axis]);
}

static void paint(App *app, Area area) {
    Loaded *focus = app_loaded(app), *linked = &app->schedules.at[app->other];
    link_halves(app, &focus->display, &linked->display);
    display_order_lanes(&focus->display, app->lane_order);
    display_order_lanes(&linked->display, app->lane_order);
    const Summary *focus_analysis = summary_for(app, &focus->display, false),
                  *linked_analysis = summary_for(app, &linked->display, false);

    /* A small screen has room for only the first line of the panel. */
    Page panel = page_new(app->grid.theme, area.width);
    report_cursor(&panel, &focus->display, ROWS_LANES, PANEL_LINES);
    const int panel_lines = area.height >= 30 ? 2 : 1, bottom = area.y + area.height - 1;
    grid_copy(&app->grid, (Area){0, bottom - panel_lines, area.width, panel_lines}, &panel, 0);
    grid_free(&panel);
    paint_link(app, &focus->display, &linked->display, bottom);
    area.height -= panel_lines + 1 + (panel_lines > 1);
    if (panel_lines > 1)
        paint_rule(app, (Area){0, area.y + area.height, area.width, 1});

    const size_t focus_half = app->current_on_top ? 0 : 1;
    const Display *displays[2];
    const Summary *summaries[2];
    Chart charts[2];
    displays[focus_half] = &focus->display;
    displays[1 - focus_half] = &linked->display;
    summaries[focus_half] = focus_analysis;
    summaries[1 - focus_half] = linked_analysis;
    paint_compare(&app->grid, displays, summaries, area, charts);
    app->charts[0] = charts[focus_half];
    app->charts[1] = charts[1 - focus_half];
    focus->display.rows[ROWS_LANES].first = app->charts[0].first;
}

/* Moving past the inner edge of one half enters the other. */
static bool cross_over(App *app, ActionId action) {
    const RowList *rows = &app_display(app)->rows[ROWS_LANES];
    const size_t place = rows_cursor_place(rows);
    if (app->current_on_top ? action != ACTION_DOWN || place + 1 < rows->ids.count
                            : action != ACTION_UP || place > 0)
        return false;
    const double fraction = viewport_fraction(&app_display(app)->viewport, app_display(app)->cursor_time);
    schedules_make_current(app, app->other);
    Display *display = app_display(app);
    RowList *entered = &display->rows[ROWS_LANES];
    if (entered->ids.count)
        entered->cursor_id = entered->ids.at[action == ACTION_DOWN ? 0 : entered->ids.count - 1];
    display->cursor_time =
        viewport_edge(&display->viewport, (int)(CLAMP(fraction, 0, 0.9999) * 10000), 10000);
    cursor_find_slice(app);
    return true;
}

static bool act(App *app, ActionId action) {
    if (action == ACTION_COLLAPSE && app->axis != AXIS_WORK) {
        app_tell(app, "This axis keeps time to scale; gaps collapse on the one linked by work");
        return true;
    }
    return cross_over(app, action);
}

static void change_axis(App *app) {
    app->axis = (CompareAxis)((app->axis + 1) % AXIS_COUNT);
    if (app->difference && app->axis == AXIS_WORK) /* two traces share no instruction */
        app->axis = AXIS_SCALED;
    app_tell(app, "Axis: %s%s", AXIS_MEANINGS[app->axis],
             app_display(app)->viewport.gaps ? "; gaps are no longer collapsed" : "");
}

static const Hint HINTS[] = {
    {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
    {.what = "knobs", .opens = &KNOBS_VIEW},
    HINT(ACTION_NEXT_SCHEDULE, "schedule"),
    {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
    HINT(ACTION_KEEP_SCHEDULE, "keep"),
    {ACTION_PREVIOUS_SLICE, ACTION_NEXT_SLICE, "slice"},
    {.what = "export", .opens = &EXPORT_VIEW},
    {0},
};

static const ViewKey KEYS[] = {{"x", "Change the time axis", "axis", change_axis}, {0}};

const View COMPARE_VIEW = {"Compare",
                           "3",
                           "Compare schedules or traces",
                           paint,
                           act,
                           HINTS,
                           KEYS,
                           .prepare = schedules_prepare_comparison,
                           .has_tab = true,
                           .has_chart = true,
                           .is_picture = true,
                           .picture = PICTURE_COMPARE,
                           .shows_pair = true,
                           .keeps_axis = true};
