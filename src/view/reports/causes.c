#include "view/reports/causes.h"

#include <stdlib.h>

#include "model/timeline/instr_ranges.h"
#include "view/reports/profile.h"

enum {
    PATH_FUNCTIONS = 10,
    PATH_LOCKS = 5,
    LOCKS_DETAILED = 5,
    SITES_LISTED = 4,
    KIND_COLUMNS = 10,
    MOST_NAME_COLUMNS = 36
};

void report_verdict(Page *page, const Causes *causes) {
    Text text = {0};
    describe_verdict(causes, &text);
    page_paragraph(page, ROLE_STRONG, text.at);
    ARRAY_FREE(&text);
}

void report_caveats(Page *page, const Causes *causes, bool in_general) {
    const bool forecasts = !causes->sync->no_forecast;
    Text text = {0};
    ARRAY_EACH (missing, &causes->missing)
        text_append(&text, "%s%s", text.count ? "; " : "Missing: ", *missing);
    if (text.count) {
        text_append(&text, ".");
        page_paragraph(page, ROLE_WARNING, text.at);
    }
    text.count = 0;
    text_append(&text, "%s", FORECAST_LEAVES_OUT);
    if (causes->outside_waits_us)
        text_append(&text, " As recorded, the path also waits %s in sleeps, input and output.",
                    format_duration((double)causes->outside_waits_us * NS_PER_US).text);
    if (forecasts && in_general)
        page_paragraph(page, ROLE_SOFT, text.at);
    ARRAY_FREE(&text);
}

static void report_path_locks(Page *page, const Forecast *forecast) {
    if (forecast->locks.count == 0)
        return;
    page_line(page);
    Table table = {.page = page};
    table_headings(&table, "lock|kind|held on the path|hand-overs");
    table_end_headings(&table);
    for (const LockOnPath *lock = forecast->locks.at;
         lock < forecast->locks.at + MIN(forecast->locks.count, PATH_LOCKS); lock++) {
        char *name = lock_name(forecast->causes->sync, lock->lock);
        table_add(&table, ROLE_STRONG, format_word("%.*s", MOST_NAME_COLUMNS, name));
        table_add(&table, ROLE_SOFT,
                  format_word("%s", lock_kind_name(forecast->causes->sync->locks.at[lock->lock].kind)));
        table_add(&table, ROLE_TEXT, lock->instrs ? format_compact((double)lock->instrs) : format_word("–"));
        table_add(&table, ROLE_TEXT, format_count(lock->hand_overs));
        free(name);
    }
    table_finish(&table);
}

void report_forecast(Page *page, const Forecast *forecast) {
    const Path *path = forecast->path;
    Text text = {0};
    page_heading(page, forecast->causes->sync->trace->name, "");
    report_verdict(page, forecast->causes);
    if (forecast->changed) {
        describe_gain(forecast, &text);
        page_paragraph(page, ROLE_ACCENT, text.at);
    }
    if (forecast->sweep.points.count)
        report_sweep_curves(page, &forecast->sweep);
    if (!forecast->causes->sync->no_forecast) {
        text.count = 0;
        text_append(&text, "%s of %s instructions, in %s%s", format_count(path->span).text,
                    format_count(path->work).text, format_plural(path->segments.count, "segment").text,
                    forecast->what_if.paces ? "; functions are counted at their old length" : "");
        page_heading(page, "Critical path", text.at);
        if (forecast->profile)
            report_profile(page, forecast->profile, PATH_FUNCTIONS);
        report_path_locks(page, forecast);
    }
    page_line(page);
    report_caveats(page, forecast->causes, true);
    ARRAY_FREE(&text);
}

/* Locks */

void paint_lock_row(Pen pen, const Causes *causes, Clock clock, const LockUsage *usage, bool selected,
                    LockOrder order) {
    static const struct {
        const char *heading;
        int columns;
    } COLUMNS[LOCK_ORDER_COUNT] = {{"of path", 9}, {"blocked", 10}, {"waits", 8}, {"taken", 8}, {"held", 8}};
    int name_end = pen.end - KIND_COLUMNS;
    for (LockOrder column = 0; column < LOCK_ORDER_COUNT; column++)
        name_end -= COLUMNS[column].columns;
    name_end = CLAMP(name_end, pen.x + 12, pen.x + MOST_NAME_COLUMNS);
    char *name = usage ? lock_name(causes->sync, usage->lock) : NULL;
    pen_print(&(Pen){pen.grid, pen.x, pen.y, name_end - 1},
              !usage     ? ROLE_SOFT
              : selected ? ROLE_SELECTED
                         : ROLE_STRONG,
              "%s", usage ? name : "lock");
    free(name);
    pen.x = name_end;
    pen_print(&pen, ROLE_SOFT, "%-*s", KIND_COLUMNS,
              usage ? lock_kind_name(causes->sync->locks.at[usage->lock].kind) : "kind");
    for (LockOrder column = 0; !usage && column < LOCK_ORDER_COUNT; column++)
        pen_right(&pen, column == order ? ROLE_ACCENT : ROLE_SOFT, COLUMNS[column].columns,
                  format_word("%s%s", column == order ? "▾" : "", COLUMNS[column].heading).text);
    if (!usage)
        return;
    const uint64_t counts[LOCK_ORDER_COUNT] = {usage->path_instrs, (uint64_t)usage->blocked, usage->waits,
                                               usage->acquisitions, usage->held_instrs};
    for (LockOrder column = 0; column < LOCK_ORDER_COUNT; column++) {
        const Word word =
            !counts[column] ? format_word("–")
            : column == LOCKS_BY_PATH
                ? format_percent(percent_of((double)usage->path_instrs, (double)causes->path->span))
            : column == LOCKS_BY_BLOCKED ? clock_duration(clock, usage->blocked)
                                         : format_compact((double)counts[column]);
        pen_right(&pen, counts[column] ? ROLE_TEXT : ROLE_FAINT, COLUMNS[column].columns, word.text);
    }
}

void report_lock_detail(Page *page, const Code *code, const LockDetail *detail) {
    const LockSites *const sites[] = {&detail->holders, &detail->waiters};
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        Text text = {0};
        describe_sites(code, sites[i], SITES_LISTED, &text);
        Pen pen = page_line(page);
        pen_print(&pen, ROLE_SOFT, "%-14s", i ? "waited for in" : "held in");
        pen_print(&pen, text.count ? ROLE_TEXT : ROLE_FAINT, "%s", text.count ? text.at : "–");
        ARRAY_FREE(&text);
    }
}

void report_locks(Page *page, const Causes *causes, const Timeline *timeline, const Scope *scope,
                  size_t most) {
    const Sync *sync = causes->sync;
    const Clock clock = timeline->schedule->clock;
    LockUsages usages = lock_usages(causes, timeline, scope, LOCKS_BY_PATH);
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    page_heading(page, "Locks", usages.count ? "held is in instructions" : "none is used here");
    for (size_t i = 0; usages.count && i <= MIN(usages.count, most); i++)
        paint_lock_row(page_line(page), causes, clock, i ? &usages.at[i - 1] : NULL, false, LOCKS_BY_PATH);
    if (usages.count > most)
        page_paragraph(page, ROLE_SOFT,
                       format_word("and %s more", format_count(usages.count - most).text).text);
    for (size_t i = 0; sync->code && i < MIN(usages.count, LOCKS_DETAILED) &&
                       (usages.at[i].waits || usages.at[i].path_instrs);
         i++) {
        LockDetail detail = lock_detail(sync, usages.at[i].lock, &ranges);
        char *name = lock_name(sync, usages.at[i].lock);
        page_heading(page, name, format_plural(usages.at[i].threads, "thread").text);
        report_lock_detail(page, sync->code, &detail);
        free(name);
        lock_detail_free(&detail);
    }
    if (causes->missing.count)
        page_line(page);
    report_caveats(page, causes, false);
    ARRAY_FREE(&ranges);
    ARRAY_FREE(&usages);
}
