/* The views that are one long report: Stats, Trace and the help. */
#include "ui/views/views.h"

#include "ui/jobs/summaries.h"
#include "view/legend.h"
#include "view/reports/reports.h"

enum { STATS_FINDINGS = 3, HELP_KEY_COLUMNS = 11, HELP_COLUMNS = 41 };

static void fill_stats(App *app, Page *page) {
    const Summary *summary = summary_latest(app, app_display(app));
    if (summary && summary->in_depth)
        report_stats(page, summary, STATS_FINDINGS);
}

static void paint_stats(App *app, Area area) {
    summary_for(app, app_display(app), true);
    paint_report(app, area, fill_stats);
}

static void fill_trace(App *app, Page *page) {
    Messages caveats = view_caveats(app, true);
    page_warnings(page, &caveats);
    messages_free(&caveats);
    report_trace(page, app->opened->trace);
}

static void paint_trace(App *app, Area area) {
    paint_report(app, area, fill_trace);
}

/* Each group goes to the column that is shortest so far. */
static void fill_keys(Page *page) {
    int heights[4] = {0}, column = 0;
    const int columns = CLAMP(page->width / HELP_COLUMNS, 1, (int)COUNT_OF(heights));
    Bindings bindings = all_bindings();
    ARRAY_EACH (action, &bindings) {
        for (int i = 0; action->group && i < columns; i++)
            column = i == 0 || heights[i] < heights[column] ? i : column;
        heights[column] += action->group && heights[column] > 0;
        grid_grow(page, heights[column] + 2);
        const int x = 1 + column * (page->width / columns);
        if (action->group) {
            Pen pen = pen_at(page, x, heights[column]++);
            pen_print(&pen, ROLE_STRONG, "%s", action->group);
        }
        Pen pen = pen_at(page, x, heights[column]++);
        pen_print(&pen, ROLE_ACCENT, "%-*s ", HELP_KEY_COLUMNS - 1, action->keys);
        pen_print(&pen, ROLE_TEXT, "%s", action->help);
    }
    ARRAY_FREE(&bindings);
}

static void fill_help(App *app, Page *page) {
    static const struct {
        Glyph glyph;
        const char *meaning;
    } MARKS[] = {
        {GLYPH_RUN, "Running. The height is the share of the column, and the colour its main thread."},
        {GLYPH_MIXED, "Several threads share the column. It turns grey when there are many."},
        {GLYPH_STALL,
         "Stalled: a long span in which the thread was probably preempted or held up by the tracer."},
        {GLYPH_STALL_AND_RUN, "Mostly stalled, with a little running."},
        {GLYPH_IDLE, "Idle: no traced thread was seen. In Threads: blocked."},
        {GLYPH_WAIT,
         "A core waits for a thread that runs elsewhere. In Threads: runnable, but without a core."},
        {GLYPH_CALL, "In Threads: in a system call, on the CPU."},
        {GLYPH_SPIN, "Spinning: running, but only to wait for another thread."},
        {GLYPH_UNTRACED, "Between tracing windows."},
        {GLYPH_ARRIVES, "A thread arrives from another CPU."},
        {GLYPH_DEPARTS, "A thread leaves for another CPU."},
        {GLYPH_CAUSE, "What the cursor's slice waited for."},
        {GLYPH_EFFECT, "What waited for the cursor's slice."},
    };
    (void)app;
    fill_keys(page);
    page_heading(page, "Mouse", "");
    page_paragraph(
        page, ROLE_TEXT,
        "Click a slice, a tab or the overview. Drag to select. The wheel zooms over the lanes, and scrolls beside them.");
    page_heading(page, "Reading the lanes", "");
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (MARKS[i].glyph == GLYPH_STALL_AND_RUN && page->theme.colours == COLOURS_256)
            continue; /* a bar on a tint shows that */
        Pen pen = page_line(page);
        paint_sample(&pen, MARKS[i].glyph);
        pen.x += 2;
        page_wrap(pen, ROLE_TEXT, MARKS[i].meaning);
    }
    page_line(page);
    page_paragraph(
        page, ROLE_SOFT,
        "Recorded lanes are inferred from timestamps, and their time includes tracing overhead. "
        "A synthetic schedule is what a simulator would see; only with causal=1 is it a forecast of how the program scales.");
}

static void paint_help(App *app, Area area) {
    paint_report(app, area, fill_help);
}

static const Hint STATS_HINTS[] = {{ACTION_UP, ACTION_DOWN, "scroll"},
                                   HINT(ACTION_SHOW_ALL, "whole trace"),
                                   {ACTION_FEWER_CORES, ACTION_MORE_CORES, "cores"},
                                   HINT(ACTION_NEXT_SCHEDULE, "schedule"),
                                   HINT(ACTION_BACK, "back"),
                                   {0}};
const Hint READING_HINTS[] = {{ACTION_UP, ACTION_DOWN, "scroll"},
                              {ACTION_PAGE_UP, ACTION_PAGE_DOWN, "page"},
                              HINT(ACTION_BACK, "back"),
                              {0}};

const View STATS_VIEW = {"Stats",
                         "4",
                         "Stats of what is visible",
                         paint_stats,
                         act_by_scrolling,
                         STATS_HINTS,
                         .has_tab = true,
                         .picture = PICTURE_STATS};
const View TRACE_VIEW = {"Trace",
                         "7",
                         "Trace: facts and warnings",
                         paint_trace,
                         act_by_scrolling,
                         READING_HINTS,
                         .has_tab = true,
                         .is_minor_tab = true,
                         .picture = PICTURE_TRACE};
const View HELP_VIEW = {"Help",           "?",           "This help",           paint_help,
                        act_by_scrolling, READING_HINTS, .exports_screen = true};
