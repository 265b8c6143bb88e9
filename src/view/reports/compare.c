#include "view/reports/reports.h"

#include "model/tables/tables.h"
#include "view/table.h"

#include <math.h>

enum { ROOMY_FROM_COLUMNS = 116 };

static Clock clock_of(const Summary *summary) {
    return summary->timeline->schedule->clock;
}

static void report_overhead(Page *page, const Summary *a, const Summary *b) {
    if (!clock_of(a).ticks || !clock_of(b).ticks)
        page_paragraph(page, ROLE_WARNING,
                       page->width > (int)sizeof OVERHEAD_NOTE ? OVERHEAD_NOTE
                                                               : "Recorded time includes tracing overhead.");
}

void report_comparison(Page *page, const Summary *a, const Summary *b) {
    const Trace *trace = a->timeline->schedule->trace;
    page_heading(page, trace == b->timeline->schedule->trace ? trace->name : "Schedules", "");
    for (int side = 0; side < 2; side++) {
        Text about = {0};
        text_append(&about, "%c  ", 'A' + side);
        describe_scope(side ? b : a, &about);
        page_paragraph(page, ROLE_STRONG, about.at);
        ARRAY_FREE(&about);
    }
    report_overhead(page, a, b);
    page_line(page);
    report_table(page, comparison_table(a, b, NULL, false), SIZE_MAX);
}

void report_comparison_across(Page *page, const Summary *a, const Summary *b) {
    report_table(page, comparison_across(a, b, page->width >= ROOMY_FROM_COLUMNS), SIZE_MAX);
    report_overhead(page, a, b);
}

void report_differing_threads(Page *page, const Summary *a, const Summary *b, int spare_lines) {
    const Trace *trace = a->timeline->schedule->trace;
    const DifferingThreads most = threads_that_differ(a, b);
    if (most.count == 0)
        return;
    if (spare_lines < 5) {
        Pen pen = page_line(page);
        pen_print(&pen, ROLE_SOFT, "Differ most:");
        for (size_t i = 0; i < most.count && pen.end - pen.x > 12; i++)
            pen_write(&pen, theme_ink(&page->theme, trace->threads.at[most.at[i]].colour),
                      format_word("  %s", thread_name(&trace->threads.at[most.at[i]]).text).text);
        return;
    }
    page_line(page);
    report_table(page, differing_table(a, b), (size_t)spare_lines - 3);
}
