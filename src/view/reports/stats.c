#include "view/reports/reports.h"

#include "code/names/roles.h"
#include "model/stats/figures.h"
#include "model/timeline/explain.h"
#include "view/chart.h"
#include "view/panel.h"
#include "view/reports/causes.h"
#include "view/reports/profile.h"
#include "view/table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    FIGURE_COLUMNS = 43,
    BAR_COLUMNS = 30,
    MATRIX_MOST_LANES = 32,
    LIST_MOST_ROWS = 12,
    MOST_RANGES_LISTED = 5000
};

static const Schedule *schedule_of(const Summary *summary) {
    return summary->timeline->schedule;
}

static Word cpu_name(const Summary *summary, uint32_t lane) {
    return format_word("cpu%u", schedule_of(summary)->lanes[lane].cpu);
}

static bool has_lane(const Summary *summary, uint32_t lane) {
    return scope_has_cpu(&summary->scope, schedule_of(summary)->lanes[lane].cpu);
}

void describe_scope(const Summary *summary, Text *text) {
    explain_schedule(schedule_of(summary), text);
    if (range_length(summary->scope.range) < schedule_of(summary)->length)
        text_append(text, ", %s", range_text(schedule_of(summary)->clock, summary->scope.range).text);
    if (summary->scope.cpus)
        text_append(text, ", chosen CPUs only");
    if (summary->scope.threads)
        text_append(text, ", chosen threads only (idle is with all threads)");
}

static void report_totals(Page *page, const Summary *summary) {
    const Stats *stats = summary->stats;
    Text about = {0};
    describe_scope(summary, &about);
    if (stats->estimated)
        text_append(&about, "; ≈ marks counts estimated inside cut spans");
    page_heading(page, schedule_of(summary)->trace->name, about.at);
    ARRAY_FREE(&about);

    /* Columns break where a group of figures starts. */
    const int top = page->height, columns = CLAMP((page->width + 8) / FIGURE_COLUMNS, 1, 2),
              width = MIN(page->width / columns, FIGURE_COLUMNS + 4);
    for (int id = 0, x = 1, y = top; id < FIGURE_COUNT; id++) {
        if (id == FIGURE_SWITCHES && columns > 1) {
            x += width;
            y = top;
        }
        if (!figure_applies((FigureId)id, summary->timeline))
            continue;
        grid_grow(page, y + 1);
        Pen pen = pen_at(page, x, y++);
        pen_print(&pen, ROLE_SOFT, "%s ", FIGURES[id].label);
        pen_right(&pen, ROLE_STRONG, x + width - 3 - pen.x,
                  figure_text((FigureId)id, figure_value((FigureId)id, &stats->total),
                              schedule_of(summary)->clock, stats->estimated)
                      .text);
    }
}

void report_finding(Pen pen, const Finding *finding, const Summary *summary) {
    const Timeline *timeline = summary->timeline;
    Text text = {0};
    finding_describe(finding, timeline, summary->code, &text);
    pen_print(&pen, ROLE_STRONG, "%-19s", FINDING_KINDS[finding->kind].title);
    pen.x++;
    text_append(&text, " (%s)", range_text(timeline->schedule->clock, finding->time).text);
    page_wrap(pen, ROLE_TEXT, text.at);
    ARRAY_FREE(&text);
}

void report_findings(Page *page, const Summary *summary) {
    Text about = {0};
    describe_scope(summary, &about);
    report_verdict(page, summary->causes);

    page_heading(page, "Findings", about.at);
    for (const Finding *finding = summary->findings.at;
         finding < summary->findings.at + summary->findings.count; finding++) {
        if (finding->is_minor && (finding == summary->findings.at || !finding[-1].is_minor))
            page_heading(page, MINOR_FINDINGS, "");
        report_finding(page_line(page), finding, summary);
    }
    ARRAY_FREE(&about);
}

static void report_cores(Page *page, const Summary *summary) {
    const Schedule *schedule = schedule_of(summary);
    page_heading(page, "Cores", "");
    report_table(page, core_table(summary, false), SIZE_MAX);

    page_heading(page, "Thread sequences", "_ is idle");
    const Range window = window_of(schedule, summary->scope.range);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        const SliceList *list = &summary->timeline->lanes[lane];
        if (!has_lane(summary, lane))
            continue;
        Pen pen = page_line(page);
        pen_print(&pen, ROLE_TEXT, "%-8s", cpu_name(summary, lane).text);
        paint_sequence(&pen, list, slices_first_from(list, window.start),
                       slices_starting_before(list, window.end), NULL);
    }
}

static void report_workloads(Page *page, const Summary *summary) {
    const Trace *trace = schedule_of(summary)->trace;
    if (!summary->workloads || trace->workload_count < 2)
        return;
    page_heading(page, "Workloads",
                 isnan(summary->workloads[0].end_alone) ? "a slowdown needs the whole of a synthetic schedule"
                                                        : "alone is with the same knobs");
    report_table(page, workload_table(summary), SIZE_MAX);
}

static void report_bar(Page *page, const char *label, int label_columns, Word value, double share) {
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "%s", label);
    pen.x = 1 + label_columns;
    pen_right(&pen, ROLE_TEXT, 10, value.text);
    pen.x++;
    pen_bar(&pen, ROLE_CHART, BAR_COLUMNS, share);
}

static void report_idle_causes(Page *page, const Summary *summary) {
    enum { WAITING_ELSEWHERE = 1 };
    const Occupancy *occupancy = &summary->occupancy;
    const double parts[] = {occupancy->idle_blocked, occupancy->idle_waiting_elsewhere,
                            occupancy->idle_too_few};
    static const char *const LABELS[] = {"Other threads all blocked", "Threads waiting on other cores",
                                         "Too few threads alive"};
    page_heading(page, "Why cores were idle", "all cores and threads");
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        const double percent = percent_of(parts[i], parts[0] + parts[1] + parts[2]);
        if (i != WAITING_ELSEWHERE || schedule_of(summary)->lane_count > 1)
            report_bar(page, LABELS[i], 30, format_word("%.1f%%", percent), percent / 100);
    }
}

static void report_runnable(Page *page, const Summary *summary) {
    enum { CHART_LINES = 4 };
    const Occupancy *occupancy = &summary->occupancy;
    const size_t counts = occupancy->time_by_runnable.count, group = counts / (LIST_MOST_ROWS + 1) + 1;
    int bins_per_column = 1;
    while (RUNNABLE_BINS % bins_per_column || RUNNABLE_BINS / bins_per_column > page->width - 8)
        bins_per_column++;
    double means[RUNNABLE_BINS] = {0}, peak = 1;
    for (int bin = 0; bin < RUNNABLE_BINS; bin++) {
        means[bin / bins_per_column] += occupancy->mean_runnable[bin] / bins_per_column;
        peak = MAX(peak, ceil(means[bin / bins_per_column] - 1e-6));
    }
    page_heading(page, "Runnable threads", "over time, and the share of time with each number");
    for (int level = CHART_LINES - 1; level >= 0; level--) {
        Pen pen = page_line(page);
        pen_right(&pen, ROLE_FAINT, 5,
                  level == 0                 ? "0"
                  : level == CHART_LINES - 1 ? format_word("%.0f", peak).text
                                             : "");
        for (int x = 0; x < RUNNABLE_BINS / bins_per_column; x++)
            grid_put(page, pen.x + 1 + x, pen.y,
                     theme_bar(&page->theme, bar_eighths(means[x] / peak, CHART_LINES, level)),
                     theme_style(&page->theme, ROLE_CHART));
    }
    page_line(page);
    for (size_t first = 0; first < counts; first += group) {
        Time time = 0;
        for (size_t n = first; n < MIN(first + group, counts); n++)
            time += occupancy->time_by_runnable.at[n];
        const double percent = percent_of((double)time, (double)range_length(summary->scope.range));
        report_bar(page,
                   (group > 1 ? format_word("%zu–%zu threads", first, first + group - 1)
                              : format_plural(first, "thread"))
                       .text,
                   20, format_word("%.1f%%", percent), percent / 100);
    }
}

static void report_switch_histogram(Page *page, const Stats *stats) {
    uint64_t most = 0;
    size_t first = SWITCH_BUCKETS, last = 0;
    for (size_t bucket = 0; bucket < SWITCH_BUCKETS; bucket++) {
        most = MAX(most, stats->instrs_per_switch[bucket]);
        first = stats->instrs_per_switch[bucket] ? MIN(first, bucket) : first;
        last = stats->instrs_per_switch[bucket] ? bucket : last;
    }
    if (most)
        page_heading(page, "Instructions per switch", "");
    for (size_t bucket = first; bucket <= last; bucket++) {
        const Word label =
            bucket ? format_word("from %s", format_count((uint64_t)pow(10, (double)bucket - 1)).text)
                   : format_word("none");
        report_bar(page, label.text, 20, format_count(stats->instrs_per_switch[bucket]),
                   (double)stats->instrs_per_switch[bucket] / (double)most);
    }
}

static void report_calls(Page *page, const Summary *summary) {
    if (summary->stats->calls.count == 0)
        return;
    const Trace *trace = schedule_of(summary)->trace;
    page_heading(page, "System calls",
                 !trace->syscalls    ? "only those that may block: this trace leaves the others out"
                 : trace->times_real ? "latencies are as recorded"
                                     : "this trace has no measured times");
    report_table(page, call_table(summary), SIZE_MAX);
}

static void report_futexes(Page *page, const Summary *summary) {
    const Stats *stats = summary->stats;
    if (stats->futexes.count == 0)
        return;
    page_heading(page, "Blocked time by futex",
                 stats->futexes.count > LIST_MOST_ROWS
                     ? format_word("the longest of %zu", stats->futexes.count).text
                     : "");
    report_table(page, futex_table(summary), LIST_MOST_ROWS);
}

static void report_migration_matrix(Page *page, const Summary *summary) {
    const Schedule *schedule = schedule_of(summary);
    struct {
        Word cpu;
        uint64_t counts[MATRIX_MOST_LANES];
    } row = {0};
    Table table = {.row_bytes = sizeof row};
    ARRAY_PUSH(&table.columns, (TableColumn){NULL, "from \\ to", COLUMN_TEXT, {0, HELD_WORD}});
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        ARRAY_PUSH(&table.columns,
                   (TableColumn){NULL,
                                 table_keep(&table, memory_format("%u", schedule->lanes[lane].cpu)),
                                 COLUMN_COUNT,
                                 {sizeof row.cpu + lane * sizeof *row.counts, HELD_U64},
                                 .tone = TONE_STRONG});
        row.cpu = cpu_name(summary, lane);
        for (uint32_t to = 0; to < schedule->lane_count; to++)
            row.counts[to] = map_get(&summary->stats->migrations, migration_key(lane, to));
        table_add(&table, &row);
    }
    report_table(page, table, SIZE_MAX);
}

/* For many CPUs: a character for each pair, or for each block of pairs. */
static void report_migration_map(Page *page, const Summary *summary) {
    const uint32_t lanes = schedule_of(summary)->lane_count,
                   most_cells = (uint32_t)MIN(page->width - 10, 128);
    const uint32_t block = (lanes + most_cells - 1) / most_cells, cells = (lanes + block - 1) / block;
    const Map *migrations = &summary->stats->migrations;
    uint64_t *counts = NEW(uint64_t, (size_t)cells * cells), most = 1;
    for (const MapSlot *slot = migrations->slots; slot < migrations->slots + migrations->capacity; slot++) {
        uint64_t *count = &counts[(slot->key >> 32) / block * cells + (uint32_t)slot->key / block];
        *count += slot->value;
        most = MAX(most, *count);
    }
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "From a row's CPU to a column's, %s to a cell. A full cell is %s.",
              format_plural(block, "CPU").text, format_count(most).text);
    for (uint32_t from = 0; from < cells; from++) {
        pen = page_line(page);
        pen_print(&pen, ROLE_TEXT, "%-8s", cpu_name(summary, from * block).text);
        for (uint32_t to = 0; to < cells; to++) {
            const int eighths = bar_eighths((double)counts[from * cells + to] / (double)most, 1, 0);
            pen_print(&pen, eighths ? ROLE_CHART : ROLE_FAINT, "%lc",
                      (wint_t)(eighths ? theme_bar(&page->theme, eighths) : L'·'));
        }
    }
    free(counts);
}

static void report_code(Page *page, const Summary *summary) {
    enum { FUNCTIONS_LISTED = 8 };
    if (!summary->profile)
        return;
    Text roles = {0};
    text_append(&roles, "threads: ");
    describe_roles(summary->code, &roles);
    page_heading(page, "Code", roles.at);
    ARRAY_FREE(&roles);

    report_profile(page, summary->profile, FUNCTIONS_LISTED);
}

void report_stats(Page *page, const Summary *summary, size_t most_findings) {
    if (summary->causes)
        report_verdict(page, summary->causes);
    report_totals(page, summary);
    if (summary->causes && can_check_order(schedule_of(summary), summary->causes->sync))
        page_fact(page, "Order violations", "%s of %s run backwards",
                  format_count(summary->violations.count).text,
                  format_plural(summary->violations.checked, "link").text);
    if (most_findings && summary->findings.count)
        page_heading(page, "Findings", "");
    for (size_t i = 0; i < MIN(most_findings, summary->findings.count); i++)
        report_finding(page_line(page), &summary->findings.at[i], summary);
    report_workloads(page, summary);
    report_code(page, summary);
    report_idle_causes(page, summary);
    report_runnable(page, summary);
    report_cores(page, summary);
    report_switch_histogram(page, summary->stats);
    report_calls(page, summary);
    report_futexes(page, summary);
    if (summary->stats->migrations.count) {
        page_heading(page, "Migrations", "");
        (schedule_of(summary)->lane_count <= MATRIX_MOST_LANES ? report_migration_matrix
                                                               : report_migration_map)(page, summary);
    }
    page_heading(page, "Threads", "");
    report_table(page, thread_table(summary, false), SIZE_MAX);
    if (range_length(summary->scope.range) < schedule_of(summary)->length) {
        page_heading(page, "To simulate this stretch", "");
        report_simulation(page, summary->timeline, &summary->scope, MOST_RANGES_LISTED);
    }
}
