#include "view/reports/difference.h"

#include <math.h>

#include "code/names/roles.h"
#include "view/reports/causes.h"
#include "view/table.h"

enum { FUNCTIONS_LISTED = 10, LOCKS_LISTED = 5, THREADS_LISTED = 12 };

void describe_difference(const Difference *difference, Text *text) {
    double values[MEASURE_COUNT][SIDES];
    for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
        for (int side = BEFORE; side < SIDES; side++)
            values[measure][side] = difference_measure(difference, measure, side);
    const double *work = values[MEASURE_WORK], *span = values[MEASURE_SPAN];
    if (isnan(work[BEFORE] + work[AFTER])) {
        const Sync *unknown = difference->sides[isnan(work[BEFORE]) ? BEFORE : AFTER]->sync;
        text_append(text, "The work and span of %s are not known: %s.", unknown->trace->name,
                    unknown->no_forecast);
        return;
    }
    text_append(text, "Work %s → %s (%s)", format_compact(work[BEFORE]).text,
                format_compact(work[AFTER]).text, change_in_percent(work[BEFORE], work[AFTER]).text);
    if (isnan(span[BEFORE] + span[AFTER])) {
        const Sync *unknown = difference->sides[isnan(span[BEFORE]) ? BEFORE : AFTER]->sync;
        text_append(text, ". There is no forecast for %s: %s.", unknown->trace->name, unknown->no_forecast);
        return;
    }
    const Path *before = difference->sides[BEFORE]->path, *after = difference->sides[AFTER]->path;
    const bool in_doubt = path_is_in_doubt(before) || path_is_in_doubt(after);

    text_append(text, ", span %s → %s", span_text(before).text, span_text(after).text);
    if (!in_doubt)
        text_append(text, " (%s)", change_in_percent(span[BEFORE], span[AFTER]).text);
    text_append(text, ", speed-up at most %s → %s.", parallelism_text(before).text,
                parallelism_text(after).text);
    const double *cycles = values[MEASURE_CYCLES], *memory = values[MEASURE_MEMORY_CYCLES];
    const Measure judge = isnan(cycles[BEFORE] + cycles[AFTER]) ? MEASURE_SPAN : MEASURE_CYCLES;
    const MeasureRange was = difference_range(difference, judge, BEFORE),
                       is = difference_range(difference, judge, AFTER);
    const double gain = MAX(was.low, 1) / MAX(is.low, 1);
    text_append(text, " With enough cores, B is %s as fast as A",
                (in_doubt ? speedup_range_text(was.low / MAX(is.high, 1), was.high / MAX(is.low, 1), gain)
                          : speedup_text(gain))
                    .text);
    if (judge == MEASURE_CYCLES)
        text_append(text, ", by estimated cycles: %s → %s for instructions, and %s → %s for memory.",
                    format_compact(cycles[BEFORE] - memory[BEFORE]).text,
                    format_compact(cycles[AFTER] - memory[AFTER]).text, format_compact(memory[BEFORE]).text,
                    format_compact(memory[AFTER]).text);
    else
        text_append(text, ", not counting caches.");
}

size_t count_changed(const ChangeList *changes) {
    size_t count;
    BISECT(count, i, 0, changes->count, changes->at[i].instrs[BEFORE] != changes->at[i].instrs[AFTER]);
    return count;
}

static void report_change_rows(Page *page, const Difference *difference, const ChangeList *changes,
                               size_t most) {
    if (most && count_changed(changes))
        report_table(page, change_table(difference, changes, 0, MIN(count_changed(changes), most)), most);
}

void report_changes(Page *page, const Difference *difference, const ChangeList *changes, const char *heading,
                    size_t most) {
    page_heading(page, heading,
                 count_changed(changes)
                     ? format_word("%s of %s changed", format_count(count_changed(changes)).text,
                                   format_count(changes->count).text)
                           .text
                     : "none changed");
    report_change_rows(page, difference, changes, most);
}

void describe_lone_threads(const Difference *difference, int side, Text *text) {
    const Sync *sync = difference->sides[side]->sync;
    size_t count = 0;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        if (difference->partners[side][id] == NO_THREAD && count++ < THREADS_LISTED)
            text_append(text, "%s%s %s", count > 1 ? ", " : "", sync->code ? thread_role(sync->code, id) : "",
                        thread_name(&sync->trace->threads.at[id]).text);
    if (count > THREADS_LISTED)
        text_append(text, " and %zu more", count - THREADS_LISTED);
    if (count == 0)
        text_append(text, "none");
}

static void report_lone_threads(Page *page, const Difference *difference, int side) {
    Text list = {0};
    describe_lone_threads(difference, side, &list);
    page_fact(page, side == BEFORE ? "Went" : "Came", "%s", list.at);
    ARRAY_FREE(&list);
}

/* Of the changes that lead the list, those of at least a thousandth of the work. */
static size_t count_notable(const Difference *difference, const ChangeList *changes, size_t most) {
    const double least = difference_measure(difference, MEASURE_WORK, BEFORE) / 1000;
    size_t count = 0;
    while (count < MIN(most, changes->count) && fabs((double)changes->at[count].instrs[AFTER] -
                                                     (double)changes->at[count].instrs[BEFORE]) >= least)
        count++;
    return count;
}

static void report_outcome(Page *page, const Difference *difference) {
    Text text = {0};
    describe_difference(difference, &text);
    page_paragraph(page, ROLE_STRONG, text.at);

    ARRAY_FREE(&text);
}

void report_difference(Page *page, const Difference *difference) {
    report_outcome(page, difference);
    for (int side = BEFORE; side < SIDES; side++) {
        page_heading(page, side == BEFORE ? "A" : "B", difference->sides[side]->sync->trace->name);
        Text verdict = {0};
        describe_verdict(difference->sides[side], &verdict);
        page_paragraph(page, ROLE_TEXT, verdict.at);

        ARRAY_FREE(&verdict);
    }
    if (difference->functions.count) {
        report_changes(page, difference, &difference->functions, "Functions",
                       MAX(count_notable(difference, &difference->functions, FUNCTIONS_LISTED), 3));
        report_changes(page, difference, &difference->locks, "Locks", LOCKS_LISTED);
    }
    page_heading(page, "Threads", "paired by role and order of creation");
    for (int side = AFTER; side >= BEFORE; side--)
        report_lone_threads(page, difference, side);
}

void report_difference_briefly(Page *page, const Difference *difference, int lines) {
    const int end = page->height + lines;
    report_outcome(page, difference);
    const size_t rows = (size_t)CLAMP((end - page->height) / 2 - 1, 0, LOCKS_LISTED);
    report_change_rows(page, difference, &difference->functions,
                       count_notable(difference, &difference->functions, rows));
    report_change_rows(page, difference, &difference->locks,
                       count_notable(difference, &difference->locks, rows));
}
