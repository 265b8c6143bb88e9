#include "view/reports/difference.h"

#include <math.h>

#include "code/names/roles.h"
#include "view/reports/causes.h"

enum { FUNCTIONS_LISTED = 10, LOCKS_LISTED = 5, THREADS_LISTED = 12, COUNT_COLUMNS = 9 };

static Word change_in_percent(double before, double after) {
    if (isnan(before + after) || before == after)
        return format_word(before == after ? "=" : "–");
    return before == 0 ? format_word("new")
           : after >= 10 * before
               ? format_word("%s×", format_compact(round(after / before)).text)
               : format_word("%s%.1f%%", after > before ? "+" : "−", 100 * fabs(after / before - 1));
}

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
    text_append(text,
                ", span %s → %s (%s), speed-up at most %s → %s. With enough cores, B is %s as fast as A.",
                format_compact(span[BEFORE]).text, format_compact(span[AFTER]).text,
                change_in_percent(span[BEFORE], span[AFTER]).text,
                speedup_text(values[MEASURE_PARALLELISM][BEFORE]).text,
                speedup_text(values[MEASURE_PARALLELISM][AFTER]).text,
                speedup_text(MAX(span[BEFORE], 1) / MAX(span[AFTER], 1)).text);
}

void paint_change_row(Pen pen, const Change *change, const char *noun, bool selected) {
    const double before = change ? (double)change->instrs[BEFORE] : 0,
                 after = change ? (double)change->instrs[AFTER] : 0;
    const Word words[] = {format_compact(before), format_compact(after),
                          before == after ? format_word("=")
                                          : format_word("%s%s", after > before ? "+" : "−",
                                                        format_compact(fabs(after - before)).text),
                          before == after ? (Word){""}
                          : after == 0    ? format_word("gone")
                                          : change_in_percent(before, after)};
    static const char *const HEADINGS[] = {"A", "B", "B − A", ""};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        pen_right(&pen,
                  !change || i == 3 ? ROLE_SOFT
                  : i < 2           ? ROLE_TEXT
                  : after > before  ? ROLE_WARNING
                                    : ROLE_ACCENT,
                  COUNT_COLUMNS, change ? words[i].text : HEADINGS[i]);
    pen_print(&pen, ROLE_TEXT, selected && pen.grid->theme.colours == COLOURS_NONE ? " ▸" : "  ");
    pen_print(&pen,
              !change    ? ROLE_SOFT
              : selected ? ROLE_SELECTED
                         : ROLE_STRONG,
              "%s", change ? change->name : noun);
}

static size_t count_changed(const ChangeList *changes) {
    size_t count;
    BISECT(count, i, 0, changes->count, changes->at[i].instrs[BEFORE] != changes->at[i].instrs[AFTER]);
    return count;
}

static void report_change_rows(Page *page, const ChangeList *changes, const char *noun, size_t most) {
    for (size_t i = 0; most && count_changed(changes) && i <= MIN(count_changed(changes), most); i++)
        paint_change_row(page_line(page), i ? &changes->at[i - 1] : NULL, noun, false);
}

void report_changes(Page *page, const ChangeList *changes, const char *heading, const char *noun,
                    size_t most) {
    page_heading(page, heading,
                 count_changed(changes)
                     ? format_word("%s of %s changed", format_count(count_changed(changes)).text,
                                   format_count(changes->count).text)
                           .text
                     : "none changed");
    report_change_rows(page, changes, noun, most);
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
    ARRAY_EACH (caveat, &difference->caveats)
        page_paragraph(page, ROLE_WARNING, *caveat);
    ARRAY_FREE(&text);
}

void report_difference(Page *page, const Difference *difference) {
    report_outcome(page, difference);
    for (int side = BEFORE; side < SIDES; side++) {
        page_heading(page, side == BEFORE ? "A" : "B", difference->sides[side]->sync->trace->name);
        Text verdict = {0};
        describe_verdict(difference->sides[side], &verdict);
        page_paragraph(page, ROLE_TEXT, verdict.at);
        report_caveats(page, difference->sides[side], false);
        ARRAY_FREE(&verdict);
    }
    if (difference->functions.count) {
        report_changes(page, &difference->functions, "Functions", "function, by its own instructions",
                       MAX(count_notable(difference, &difference->functions, FUNCTIONS_LISTED), 3));
        report_changes(page, &difference->locks, "Locks", "lock, by instructions held", LOCKS_LISTED);
    }
    page_heading(page, "Threads", "paired by role and order of creation");
    for (int side = AFTER; side >= BEFORE; side--)
        report_lone_threads(page, difference, side);
}

void report_difference_briefly(Page *page, const Difference *difference, int lines) {
    const int end = page->height + lines;
    report_outcome(page, difference);
    const size_t rows = (size_t)CLAMP((end - page->height) / 2 - 1, 0, LOCKS_LISTED);
    report_change_rows(page, &difference->functions, "function",
                       count_notable(difference, &difference->functions, rows));
    report_change_rows(page, &difference->locks, "lock, by instructions held",
                       count_notable(difference, &difference->locks, rows));
}
