/* The Findings view: a ranked list, each one key from its place on the timeline. */
#include "ui/views/views.h"

#include "ui/jobs/analyses.h"
#include "ui/jobs/summaries.h"
#include "ui/keys/links.h"
#include "ui/keys/navigation.h"
#include "ui/keys/schedules.h"
#include "view/reports/causes.h"
#include "view/reports/reports.h"

#include <stdlib.h>

enum { TITLE_COLUMNS = 20, PLACE_COLUMNS = 16, PLACE_FROM_COLUMNS = 110 };

/* A small map of where in the range the finding lies. */
static void paint_place(Pen *pen, const Finding *finding, Range range) {
    const Viewport scale = viewport_whole(range_length(range));
    const int first = viewport_column(&scale, finding->time.start - range.start, PLACE_COLUMNS);
    const int last =
        viewport_column(&scale, MAX(finding->time.end - 1, finding->time.start) - range.start, PLACE_COLUMNS);
    for (int x = 0; x < PLACE_COLUMNS; x++)
        pen_print(pen, x >= first && x <= last ? ROLE_ACCENT : ROLE_FAINT,
                  x >= first && x <= last ? "━" : "·");
    pen->x += 2;
}

static void paint(App *app, Area area) {
    const Summary *summary = summary_for(app, app_display(app), true);
    if (!summary)
        return;
    const Findings *findings = &summary->findings;
    Text text = {0};
    describe_scope(summary, &text);
    Page verdict = page_new(app->grid.theme, area.width - 1);
    if (summary->causes) {
        report_verdict(&verdict, summary->causes);

    } else {
        page_paragraph(
            &verdict, ROLE_SOFT,
            app->analysing.kind
                ? "Still reading the code and its locks. Until then, these come from the schedule alone."
                : "The code has not been read, so these come from the schedule alone.");
    }
    const int verdict_lines = MIN(verdict.height + 1, area.height / 2);
    grid_copy(&app->grid, (Area){0, area.y, area.width, verdict_lines}, &verdict, 0);
    grid_free(&verdict);
    area = (Area){area.x, area.y + verdict_lines, area.width, area.height - verdict_lines};
    Pen pen = pen_at(&app->grid, 1, area.y);
    pen_print(&pen, ROLE_HEADING, "Findings  ");
    pen_print(&pen, ROLE_SOFT, "%s%s", text.at, findings->count ? "" : ": nothing stands out");

    const Area list = {area.x, area.y + 1, area.width, area.height - 4};
    const bool has_fold = findings->count && findings->at[findings->count - 1].is_minor;
    const int first =
        list_first_row(app, (int)findings->count, (Area){list.x, list.y, list.width, list.height - has_fold});
    for (int row = first; row < MIN((int)findings->count, first + list.height - has_fold); row++) {
        const Finding *finding = &findings->at[row];
        pen = (Pen){&app->grid, 1, list.y + row - first, area.width - 1};
        if (finding->is_minor && (row == first || !finding[-1].is_minor))
            pen_print(&pen, ROLE_FAINT, "── " MINOR_FINDINGS " ──");
        pen = (Pen){&app->grid, 1, pen.y + finding->is_minor, area.width - 1};
        pen_print(&pen,
                  row == view_slot(app, &FINDINGS_VIEW)->selected ? ROLE_SELECTED
                  : finding->is_minor                             ? ROLE_SOFT
                                                                  : ROLE_STRONG,
                  "%-*s", TITLE_COLUMNS - 1, FINDING_KINDS[finding->kind].title);
        pen.x++;
        if (area.width >= PLACE_FROM_COLUMNS)
            paint_place(&pen, finding, summary->scope.range);
        text.count = 0;
        finding_describe(finding, summary->timeline, summary->code, &text);
        const Word when =
            format_word("  %s ", range_text(summary->timeline->schedule->clock, finding->time).text);
        pen.end -= text_columns(when.text);
        pen_print(&pen, finding->is_minor ? ROLE_SOFT : ROLE_TEXT, "%s", text.at);
        pen = pen_at(&app->grid, pen.end, pen.y);
        pen_print(&pen, ROLE_SOFT, "%s", when.text);
    }
    ARRAY_FREE(&text);
    if (findings->count == 0)
        return;
    Page whole = page_new(app->grid.theme, area.width);
    report_finding(page_line(&whole), &findings->at[view_slot(app, &FINDINGS_VIEW)->selected], summary);
    grid_fill(&app->grid, (Area){1, list.y + list.height, area.width - 2, 1}, L'─', ROLE_FAINT);
    grid_copy(&app->grid, (Area){0, list.y + list.height + 1, area.width, 2}, &whole, 0);
    grid_free(&whole);
}

/* A stretch is selected, so that its figures and the way to simulate it are at hand; a slice gets the cursor.
 * The visible range stays, and with it this list. */
static void go_to_finding(App *app, const Finding *finding) {
    Display *display = app_display(app);
    const FindingType *type = &FINDING_KINDS[finding->kind];
    const bool about_slice =
        type->marks_lock || (finding->slice && !type->is_stretch && !finding->bottleneck);
    if (type->on_memory) {
        const bool is_sharing = finding->bottleneck->variable != NULL;
        Knobs knobs = knobs_standard();
        knobs.value[KNOB_CORES].count = wide_run_cores(app->opened->trace);
        knobs.value[KNOB_CAUSAL].flag = true;
        memory_show(app, is_sharing ? PART_SHARING : (MemoryPart)BY_FUNCTION);
        if (is_sharing) /* the schedule at hand may hide it */
            schedules_change_knobs(app, &knobs);
        return;
    }
    char *lock = type->marks_lock ? lock_name(app->opened->causes->sync, finding->bottleneck->lock) : NULL;
    app->lit = name_of(lock ? lock : "");
    free(lock);
    app_show(app, type->on_code ? &CODE_VIEW : type->on_threads ? &THREADS_VIEW : &LANES_VIEW);
    app->marking = false;
    display->selection = app->listed_selection = about_slice || type->on_code ? (Range){0} : finding->time;
    display->followed = type->follows ? finding->thread : NO_THREAD;
    const InstrRange hold = type->marks_lock ? finding->bottleneck->place : (InstrRange){0};
    const Spot holding =
        hold.to ? spot_of_position(display_schedule(display), hold.thread, (hold.from + hold.to) / 2)
                : (Spot){0};
    if (holding.slice)
        display_go_to(display, holding);
    else if (finding->slice)
        display_go_to(display,
                      (Spot){finding->slice,
                             CLAMP(finding->time.start, finding->slice->time.start, finding->slice->time.end),
                             NULL});
    else
        cursor_to_time(app, finding->time.start + range_length(finding->time) / 2);
    if (type->is_wait) {
        display->cursor_time = finding->time.start + range_length(finding->time) / 2;
        display->cursor_slice = NULL;
        viewport_reveal(&display->viewport, display->cursor_time);
    }
    Text text = {0};
    finding_describe(finding, display->timeline, summary_latest(app, display)->code, &text);
    app_tell(app, "%s. z zooms in%s%s", text.at, type->hint ? ", " : "", type->hint ? type->hint : "");
    ARRAY_FREE(&text);
}

static bool act(App *app, ActionId action) {
    const Summary *summary = summary_latest(app, app_display(app));
    if (action != ACTION_OPEN)
        return act_by_selecting(app, action);
    if (summary && (size_t)view_slot(app, &FINDINGS_VIEW)->selected < summary->findings.count)
        go_to_finding(app, &summary->findings.at[view_slot(app, &FINDINGS_VIEW)->selected]);
    return true;
}

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "go there"),
                             {.what = "forecast", .opens = &FORECAST_VIEW},
                             HINT(ACTION_PATH, "path"),
                             HINT(ACTION_SHOW_ALL, "whole trace"),
                             {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
                             HINT(ACTION_BACK, "back"),
                             {0}};

const View FINDINGS_VIEW = {"Findings",
                            "6",
                            "Findings: where to look",
                            paint,
                            act,
                            HINTS,
                            .has_tab = true,
                            .picture = PICTURE_FINDINGS,
                            .lists_places = true};
