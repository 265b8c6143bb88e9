#include "view/reports/causes.h"

#include <stdlib.h>

#include "view/reports/profile.h"
#include "view/table.h"

enum { PATH_FUNCTIONS = 10, PATH_LOCKS = 5, PATH_DOUBTS = 5, LOCKS_LISTED = 30, LOCKS_DETAILED = 5 };

void report_verdict(Page *page, const Causes *causes) {
    Text text = {0};
    describe_verdict(causes, &text);
    page_paragraph(page, ROLE_STRONG, text.at);
    ARRAY_FREE(&text);
}

void report_forecast_limits(Page *page, const Causes *causes) {
    if (causes->sync->no_forecast)
        return;
    Text text = {0};
    text_append(&text, "%s", forecast_leaves_out(causes));
    const OutsideWaits waits = causes->outside_waits;
    const Word sleeps = format_duration((double)waits.sleeps_us * NS_PER_US),
               others = format_duration((double)(waits.all_us - waits.sleeps_us) * NS_PER_US);
    if (waits.all_us > waits.sleeps_us)
        text_append(&text, " As recorded, the path also waits %s for input or output%s%s.", others.text,
                    waits.sleeps_us ? ", and sleeps " : "", waits.sleeps_us ? sleeps.text : "");
    else if (waits.sleeps_us)
        text_append(&text, " As recorded, the path also sleeps %s.", sleeps.text);
    page_line(page);
    page_paragraph(page, ROLE_SOFT, text.at);
    ARRAY_FREE(&text);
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
        if (forecast->locks.count) {
            page_line(page);
            report_first_rows(page, path_lock_table(forecast), PATH_LOCKS, forecast->locks.count);
        }
        if (path_is_in_doubt(path) && path->doubts.count) {
            page_heading(page, "Doubts",
                         format_word("if they keep their order, the path has %s",
                                     format_count(path->span_at_most).text)
                             .text);
            report_first_rows(page, doubt_table(forecast), PATH_DOUBTS, path->doubts.count);
        }
        if (forecast->causes->sync->pools.count) {
            page_heading(page, "Pools", "their jobs are dealt afresh");
            report_first_rows(page, pool_table(forecast->causes->sync), PATH_LOCKS,
                              forecast->causes->sync->pools.count);
        }
    }
    report_forecast_limits(page, forecast->causes);
    page_warnings(page, &forecast->sweep.warnings);
    ARRAY_FREE(&text);
}

/* Locks */

void report_lock_sites(Page *page, const LockRow *row) {
    const char *const sites[] = {row->holders, row->wait_sites};
    for (size_t i = 0; i < COUNT_OF(sites); i++) {
        Pen pen = page_line(page);
        pen_print(&pen, ROLE_SOFT, "%-14s", i ? "waited for in" : "held in");
        pen_print(&pen, *sites[i] ? ROLE_TEXT : ROLE_FAINT, "%s", *sites[i] ? sites[i] : "–");
    }
}

void report_locks(Page *page, const Causes *causes, const Timeline *timeline, const Scope *scope,
                  bool together) {
    Table table = lock_table(causes, timeline, scope, LOCK_SITES_SHOWN, together);
    const size_t count = table_count(&table);
    page_heading(page, "Locks", count ? "held is in instructions" : "none is used here");
    if (count)
        report_first_rows(page, table_borrowed(&table), LOCKS_LISTED, count);
    for (size_t i = 0; causes->sync->code && i < MIN(count, LOCKS_DETAILED); i++) {
        const LockRow *row = table_row(&table, i);
        if (!row->usage.waits && !row->usage.path_instrs)
            break;
        page_heading(page, row->name, format_plural(row->usage.threads, "thread").text);
        report_lock_sites(page, row);
    }
    table_free(&table);
}
