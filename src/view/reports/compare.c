#include "view/reports/reports.h"

#include "model/stats/figures.h"

#include <math.h>

enum { ROOMY_FROM_COLUMNS = 116 };

static Clock clock_of(const Summary *summary) {
    return summary->timeline->schedule->clock;
}

/* A schedule that is over before the range has no shares of it. */
static double total_value(FigureId id, const Summary *summary) {
    const Usage *total = &summary->stats->total;
    return FIGURES[id].form == FORM_PERCENT && total->span == 0 ? NAN : figure_value(id, total);
}

static Word value_text(FigureId id, const Summary *summary) {
    return figure_text(id, total_value(id, summary), clock_of(summary), summary->stats->estimated);
}

double comparable_value(FigureId id, const Summary *summary) {
    const double value = total_value(id, summary);
    return FIGURES[id].form == FORM_TIME ? clock_ns(clock_of(summary), value) : value;
}

static Word difference_text(FigureId id, const Summary *a, const Summary *b) {
    const double change = comparable_value(id, b) - comparable_value(id, a);
    if (FIGURES[id].form == FORM_PERCENT && !isnan(change))
        return fabs(change) < 0.05 ? format_word("=")
                                   : format_word("%s%.1f pt", change > 0 ? "+" : "−", fabs(change));
    if (isnan(change) || change == 0)
        return format_word(isnan(change) ? "–" : "=");
    return format_word("%s%s", change > 0 ? "+" : "−",
                       figure_text(id, fabs(change), (Clock){false, NS_PER_US}, false).text);
}

static bool applies(FigureId id, const Summary *a, const Summary *b) {
    return figure_applies(id, a->timeline) || figure_applies(id, b->timeline);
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
    Table table = {.page = page};
    table_headings(&table, "|A|B|B − A");
    table_end_headings(&table);
    for (FigureId id = 0; id < FIGURE_COUNT; id++) {
        if (!applies(id, a, b))
            continue;
        table_add(&table, ROLE_SOFT, format_word("%s", FIGURES[id].label));
        table_add(&table, ROLE_TEXT, value_text(id, a));
        table_add(&table, ROLE_TEXT, value_text(id, b));
        table_add(&table, ROLE_STRONG, difference_text(id, a, b));
    }
    table_finish(&table);
}

static const struct {
    FigureId id;
    const char *brief;
} MAIN_FIGURES[MAIN_FIGURES_MAX] = {{FIGURE_LENGTH, "length"},       {FIGURE_IDLE_PERCENT, "idle"},
                                    {FIGURE_STALL_PERCENT, "stall"}, {FIGURE_VOLUNTARY, "vol"},
                                    {FIGURE_INVOLUNTARY, "invol"},   {FIGURE_DIRECT, "direct"},
                                    {FIGURE_MIGRATIONS, "migr"},     {FIGURE_INSTRS_PER_SWITCH, "instr/sw"},
                                    {FIGURE_QUEUE_WAIT, "queued"},   {FIGURE_IMBALANCE, "imbal"}};

MainFigures main_figures(const Summary *a, const Summary *b, bool roomy) {
    const bool any_direct = a->stats->total.direct_switches || b->stats->total.direct_switches;
    MainFigures figures = {0};
    for (size_t i = 0; i < COUNT_OF(MAIN_FIGURES); i++) {
        const FigureId id = MAIN_FIGURES[i].id;
        if (applies(id, a, b) && (id != FIGURE_DIRECT || any_direct || roomy))
            figures.at[figures.count++] =
                (ComparedFigure){roomy ? FIGURES[id].heading : MAIN_FIGURES[i].brief,
                                 {value_text(id, a), value_text(id, b), difference_text(id, a, b)}};
    }
    return figures;
}

void report_comparison_across(Page *page, const Summary *a, const Summary *b) {
    const bool roomy = page->width >= ROOMY_FROM_COLUMNS;
    const MainFigures figures = main_figures(a, b, roomy);
    Table table = {.page = page};
    table_headings(&table, "");
    for (size_t i = 0; i < figures.count; i++)
        table_headings(&table, figures.at[i].heading);
    table_end_headings(&table);
    for (int row = 0; row < COMPARED_ROWS; row++) {
        const bool difference = row == COMPARED_DIFFERENCE;
        table_add(&table, ROLE_STRONG,
                  difference ? format_word(roomy ? "B − A" : "B−A") : format_word("%c", 'A' + row));
        for (size_t i = 0; i < figures.count; i++)
            table_add(&table, difference ? ROLE_ACCENT : ROLE_TEXT, figures.at[i].cells[row]);
    }
    table_finish(&table);
    report_overhead(page, a, b);
}

static Word change_text(Word from, Word to) {
    return format_word("%s → %s", from.text, to.text);
}

static Word finish_text(const Summary *summary, const ThreadUsage *usage) {
    const double percent =
        percent_of((double)(usage->end - summary->scope.range.start), summary->stats->total.length);
    return usage->present ? format_percent(percent) : format_word("–");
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
    Table table = {.page = page};
    table_headings(&table, "differ most|switches|migrations|queue wait|finishes at");
    table_end_headings(&table);
    for (size_t i = 0; i < MIN(most.count, (size_t)spare_lines - 3); i++) {
        const ThreadUsage *x = &a->stats->threads[most.at[i]], *y = &b->stats->threads[most.at[i]];
        table_add_styled(&table, theme_ink(&page->theme, trace->threads.at[most.at[i]].colour),
                         thread_name(&trace->threads.at[most.at[i]]));
        table_add(&table, ROLE_TEXT, change_text(format_count(x->switches), format_count(y->switches)));
        table_add(&table, ROLE_TEXT, change_text(format_count(x->migrations), format_count(y->migrations)));
        table_add(
            &table, ROLE_TEXT,
            change_text(clock_duration(clock_of(a), x->queued), clock_duration(clock_of(b), y->queued)));
        table_add(&table, ROLE_TEXT, change_text(finish_text(a, x), finish_text(b, y)));
    }
    table_finish(&table);
}
