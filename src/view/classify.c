#include "view/classify.h"

#include "model/timeline/code_on_time.h"
#include "model/timeline/kernel_time.h"

#include <stdlib.h>

enum { MIXED_FROM_SLICES = 5, CROWDED_FROM_SLICES = 16, STALL_FROM_TIMES_RUN = 3 };

static Look look_of_gap(const SliceList *list, uint32_t id, const ColumnLook *column) {
    const Schedule *schedule = list->schedule;
    const Sums *sums = &column->summary.sums;
    const Range time = column->time;
    const Time half = MAX((range_length(time) - sums->run - sums->stall + 1) / 2, 1);
    if (ranges_covered(&schedule->untraced, time) >= half)
        return LOOK_UNTRACED;
    if (!list->thread_slices && time.start >= schedule->lanes[id].end)
        return LOOK_NOTHING;
    if (!list->thread_slices)
        return ranges_covered(&schedule->lanes[id].waits, time) >= half ? LOOK_WAIT : LOOK_IDLE;
    if (sums->queued >= half)
        return LOOK_WAIT;
    const Range life = slices_range(list);
    const bool born = time.start >= life.start || schedule->source->starts_all_threads;
    return born && time.start < life.end ? LOOK_IDLE : LOOK_NOTHING;
}

void classify_column(const SliceList *list, uint32_t id, ColumnLook *column) {
    const ColumnSummary *summary = &column->summary;
    column->subject = summary->main;
    column->colour = summary->slices ? slices_colour(list, summary->main) : 0;
    column->mixed = summary->mixed && summary->slices >= MIXED_FROM_SLICES;
    column->crowded = summary->mixed && summary->slices >= CROWDED_FROM_SLICES;
    if (summary->slices == 0)
        column->look = column->gap;
    else if (summary->sums.stall > STALL_FROM_TIMES_RUN * summary->sums.run)
        column->look = LOOK_STALL;
    else if (list->thread_slices && is_mostly_in_call(list->schedule, id, column->time))
        column->look = LOOK_CALL;
    else
        column->look = LOOK_RUN;
}

void classify_columns(const SliceList *list, uint32_t id, const Time *edges, size_t count,
                      ColumnLook *columns) {
    ColumnSummary *summaries = NEW(ColumnSummary, count);
    slices_columns(list, edges, count, summaries);
    for (size_t i = count; i-- > 0;) {
        if (edges[i] == edges[i + 1] && i + 1 < count) {
            columns[i] = columns[i + 1];
            columns[i].summary.sums.departures = columns[i + 1].summary.sums.arrivals = 0;
            continue;
        }
        columns[i] = (ColumnLook){{edges[i], MAX(edges[i + 1], edges[i] + 1)}, summaries[i]};
        columns[i].gap = look_of_gap(list, id, &columns[i]);
        classify_column(list, id, &columns[i]);
    }
    free(summaries);
}

static void show_lit_part(const SliceList *list, uint32_t id, const Ranges *lit, ColumnLook *column) {
    size_t first;
    BISECT(first, i, 0, lit->count - 1, lit->at[i].range.end <= column->time.start);
    const size_t slice =
        MIN(slices_first_from(list, MAX(lit->at[first].range.start, column->time.start)), list->count - 1);
    ColumnSummary *summary = &column->summary;
    const Time covered = ranges_covered(lit, column->time);
    summary->sums.run = MIN(summary->sums.run, covered);
    summary->sums.stall = covered - summary->sums.run;
    summary->main = slices_key(list, slices_at(list, slice));
    summary->mixed = false;
    classify_column(list, id, column);
}

void classify_by_lighting(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                          size_t count) {
    const Lighting *lighting = display->lighting;
    for (ColumnLook *column = columns; lighting && column < columns + count; column++) {
        const LitRow *row = list->thread_slices ? &lighting->threads[id] : &lighting->lanes[id];
        column->unlit = ranges_covered(&row->lit, column->time) == 0;
        if (!column->unlit && column->summary.slices)
            show_lit_part(list, id, &row->lit, column);
        if (lighting->has_waits && (column->gap == LOOK_IDLE || column->gap == LOOK_WAIT))
            column->gap = ranges_covered(&row->waiting, column->time) ? LOOK_WAIT : LOOK_IDLE;
        column->look = column->summary.slices ? column->look : column->gap;
        column->crowded &= !column->unlit;
    }
}

void classify_spinning(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                       size_t count) {
    for (ColumnLook *column = columns; display_has_spins(display) && column < columns + count; column++) {
        if (column->look < LOOK_CALL)
            continue;
        const InstrRange ran = thread_instrs_during(
            list->schedule, list->thread_slices ? id : column->summary.main, column->time, true);
        if (2 * instrs_spinning(display->sync, ran) > ran.to - ran.from)
            column->look = LOOK_SPIN;
    }
}

/* By misses of the first level per thousand instructions. The colours go from blue to red. */
static const struct {
    const char *name;
    double from;
    uint32_t colour;
} HEAT[HEAT_LEVELS] = {{"under 1", 0, 0}, {"1 to 5", 1, 2}, {"5 to 25", 5, 5}, {"over 25", 25, 7}};

static void classify_by_misses(const Display *display, const SliceList *list, uint32_t id,
                               ColumnLook *column) {
    const InstrRange ran = thread_instrs_during(
        list->schedule, list->thread_slices ? id : column->summary.main, column->time, true);
    const MissCounts counts = misses_between(display->misses, ran);
    column->subject = HEAT_LEVELS - 1;
    while (per_thousand(counts.l1d + counts.l1i, counts.instrs) < HEAT[column->subject].from)
        column->subject--;
    column->colour = HEAT[column->subject].colour;
    column->crowded = column->mixed = false;
}

const char *code_subject_name(const Display *display, FunctionId subject) {
    if (display->colouring == COLOUR_BY_MISSES)
        return HEAT[subject].name;
    const Function *function = &display->code->functions.at[subject];
    return display->colouring == COLOUR_BY_MODULE ? function->module : function->label;
}

uint32_t code_subject_colour(const Display *display, FunctionId subject) {
    if (display->colouring == COLOUR_BY_MISSES)
        return HEAT[subject].colour;
    const Function *function = &display->code->functions.at[subject];
    return display->colouring == COLOUR_BY_MODULE ? function->module_number : function->rank;
}

void classify_by_code(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                      size_t count, bool *estimated) {
    const Code *code = display->code;
    for (ColumnLook *column = columns;
         display_colouring(display) != COLOUR_BY_THREAD && column < columns + count; column++) {
        if (display->colouring == COLOUR_BY_MISSES) {
            if (column->summary.slices)
                classify_by_misses(display, list, id, column);
            continue;
        }
        const ThreadId thread = list->thread_slices ? id : column->summary.main;
        const NodeId node =
            column->summary.slices
                ? main_stack(code, display->detail,
                             thread_instrs_during(list->schedule, thread, column->time, true), estimated)
                : ROOT_NODE;
        column->subject = code->nodes.at[node].function;
        column->crowded = node == ROOT_NODE;
        column->mixed = false;
        if (node == ROOT_NODE)
            continue;
        if (display->colouring == COLOUR_BY_MODULE)
            column->subject = node_function(code, node)->first_of_module;
        column->colour = code_subject_colour(display, column->subject);
    }
}
