#include "view/panel.h"

#include "base/files.h"
#include "code/names/roles.h"
#include "model/causes/order.h"
#include "model/simulation/dynamorio.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/explain.h"
#include "model/timeline/instr_ranges.h"

#include <inttypes.h>
#include <string.h>

static bool joins_next(const SliceList *list, size_t index) {
    return index + 1 < list->count && !slices_at(list, index)->switches;
}

void paint_sequence(Pen *pen, const SliceList *list, size_t first, size_t end, const Slice *marked) {
    const Theme *theme = &pen->grid->theme;
    for (size_t i = first; i < end; i++) {
        const Slice *slice = slices_at(list, i);
        bool is_marked = slice == marked;
        while (i + 1 < end && joins_next(list, i))
            is_marked |= slices_at(list, ++i) == marked;
        const Word label = format_word(is_marked ? "[%s]" : "%s", slice_thread(list->schedule, slice)->label);
        if (pen->x + (int)strlen(label.text) + 4 > pen->end) {
            pen_print(pen, ROLE_FAINT, "…");
            return;
        }
        const uint32_t colour = slice_thread(list->schedule, slice)->colour;
        pen_write(pen, is_marked ? theme_badge(theme, colour) : theme_ink(theme, colour), label.text);
        const Time next_start =
            i + 1 < list->count ? slices_at(list, i + 1)->time.start : list->schedule->lanes[slice->lane].end;
        pen_print(pen, ROLE_FAINT, next_start > slices_at(list, i)->time.end ? " _ " : " ");
    }
}

static void report_sequence(Page *page, const Display *display, uint32_t lane) {
    const SliceList *list = &display->timeline->lanes[lane];
    const Slice *marked =
        display->cursor_slice && display->cursor_slice->lane == lane ? display->cursor_slice : NULL;
    size_t first =
        marked ? (size_t)(marked - list->lane_slices) : slices_first_from(list, display->cursor_time);
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "cpu%u sequence  ", display_schedule(display)->lanes[lane].cpu);
    for (int room = (pen.end - pen.x) / 2 - 4; first > 0 && room > 0; first--)
        room -= joins_next(list, first - 1)
                    ? 0
                    : (int)strlen(slice_thread(list->schedule, slices_at(list, first - 1))->label) + 3;
    if (first > 0)
        pen_print(&pen, ROLE_FAINT, "… ");
    paint_sequence(&pen, list, first, list->count, marked);
}

static Word cursor_text(const Display *display) {
    const Clock clock = display_schedule(display)->clock;
    const Range visible = viewport_visible(&display->viewport);
    return format_instant(clock_ns(clock, (double)display->cursor_time), clock_ns(clock, (double)visible.end),
                          MAX(clock_ns(clock, (double)range_length(display->viewport.window)) / 200, 1));
}

static void paint_waker(Pen *pen, const Display *display, const Slice *slice) {
    Link link;
    if (display->sync && link_after_slice(display->timeline, display->sync, slice, &link))
        pen_print(pen, ROLE_SOFT, "; %s%s %s (W)", link.certain ? "" : "probably ",
                  link.kind == LINK_EXIT ? "until the end of" : "woken by",
                  thread_name(&display->sync->trace->threads.at[link.from]).text);
}

static void report_slice(Page *page, const Display *display, const Slice *slice) {
    const Schedule *schedule = display_schedule(display);
    const Thread *thread = slice_thread(schedule, slice);
    Text text = {0};
    Pen pen = page_line(page);
    pen_write(&pen, theme_badge(&page->theme, thread->colour), format_word(" %s ", thread->label).text);
    if (display->code && display->code->threads[slice->thread].role != NO_FUNCTION &&
        display->code->functions.at[display->code->threads[slice->thread].role].has_name)
        pen_print(&pen, ROLE_STRONG, " %.24s,",
                  thread_caption(display->code->trace, display->code, slice->thread));
    pen_print(&pen, ROLE_STRONG, " tid %s %s cpu%u", thread_tid_text(thread).text,
              slice->stall ? "stalled on" : "on", schedule->lanes[slice->lane].cpu);
    pen_print(&pen, ROLE_TEXT, "  %s  %s instrs",
              clock_duration(schedule->clock, range_length(slice->time)).text,
              format_count(slice->instrs).text);
    pen_print(&pen, ROLE_SOFT, "  %s", range_text(schedule->clock, slice->time).text);
    explain_arrival(schedule, slice, &text);
    pen_print(&pen, ROLE_TEXT, "  %s", text_string(&text));
    const uint64_t position = slice_position_at(schedule, slice, display->cursor_time);
    const Word at =
        format_word("  at %s, instr %s%s", cursor_text(display).text, schedule->clock.ticks ? "" : "≈",
                    format_count(MIN(position + 1, slice_end_instr(slice))).text);
    if (pen_fits(&pen, at.text))
        pen_right(&pen, ROLE_SOFT, pen.end - pen.x - 1, at.text);

    text.count = 0;
    explain_end(schedule, display->code, slice, &text);
    pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "ended: ");
    pen_print(&pen, ROLE_TEXT, "%s", text.at);
    paint_waker(&pen, display, slice);
    ARRAY_FREE(&text);
}

static const char *gap_state(const Display *display, RowsKind kind, uint32_t id, const Slice *before,
                             const Slice *after) {
    const Schedule *schedule = display_schedule(display);
    const Range instant = {display->cursor_time, display->cursor_time + 1};
    if (ranges_covered(&schedule->untraced, instant))
        return "untraced";
    if (kind == ROWS_LANES && schedule->lanes[id].end < schedule->length &&
        instant.start >= schedule->lanes[id].end)
        return "is past the end of its file";
    if (kind == ROWS_LANES)
        return ranges_covered(&schedule->lanes[id].waits, instant)
                   ? "waiting for a thread that runs elsewhere"
                   : "idle";
    if (after && display->cursor_time >= slice_ready(schedule, after, before))
        return "runnable";
    return !after ? "ended" : !before && !schedule->source->starts_all_threads ? "not started" : "blocked";
}

static void report_gap(Page *page, const Display *display, RowsKind kind) {
    const Schedule *schedule = display_schedule(display);
    const uint32_t id = display->rows[kind].cursor_id;
    const Gap gap = display_gap_at_cursor(display, kind);
    const Slice *before = gap.before;
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_STRONG, "%s %s",
              kind == ROWS_LANES ? format_word("cpu%u", schedule->lanes[id].cpu).text
                                 : thread_name(&schedule->trace->threads.at[id]).text,
              gap_state(display, kind, id, before, gap.after));
    if (range_length(gap.time) > 0)
        pen_print(&pen, ROLE_TEXT, "  %s  %s", clock_duration(schedule->clock, range_length(gap.time)).text,
                  range_text(schedule->clock, gap.time).text);
    pen_print(&pen, ROLE_SOFT, "  at %s", cursor_text(display).text);
    pen = page_line(page);
    if (!before)
        return;
    Text text = {0};
    explain_end(schedule, display->code, before, &text);
    pen_print(&pen, ROLE_SOFT, "after %s: ", thread_name(slice_thread(schedule, before)).text);
    pen_print(&pen, ROLE_TEXT, "%s", text.at);
    paint_waker(&pen, display, before);
    ARRAY_FREE(&text);
}

static void report_instr_ranges(Page *page, const Timeline *timeline, const Scope *scope,
                                size_t most_ranges) {
    const Trace *trace = timeline->schedule->trace;
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    Text text = {0};
    text_append(&text, "instructions by tid:");
    for (size_t i = 0; i < MIN(ranges.count, most_ranges); i++)
        text_append(&text, " %s:%" PRIu64 "-%" PRIu64,
                    thread_tid_text(&trace->threads.at[ranges.at[i].thread]).text, ranges.at[i].from + 1,
                    ranges.at[i].to);
    if (ranges.count > most_ranges)
        text_append(&text, " and %zu more, in stats --json", ranges.count - most_ranges);
    page_paragraph(page, ROLE_SOFT, text.at);
    ARRAY_FREE(&text);
    ARRAY_FREE(&ranges);
}

void report_simulation(Page *page, const Timeline *timeline, const Scope *scope, size_t most_ranges) {
    Text command = {0};
    const bool trims = trim_command(timeline->schedule, scope->range, &command);
    const bool keeps_more =
        scope->cpus || scope->threads || !commands_read_same_files(timeline->schedule->trace);
    if (trims)
        page_command(page, ROLE_SOFT, command.at);
    if (trims && keeps_more)
        page_paragraph(page, ROLE_WARNING,
                       "That keeps every thread and CPU in the folder. The chosen ones are these");
    if (!trims || keeps_more)
        report_instr_ranges(page, timeline, scope, most_ranges);
    ARRAY_FREE(&command);
}

static void report_selection(Page *page, const Display *display, int most_lines) {
    const Schedule *schedule = display_schedule(display);
    const Scope scope = display_scope(display);
    const LaneUse use = scope_use(display->timeline, &scope);
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SELECTED, " selected ");
    pen_print(&pen, ROLE_STRONG, " %s  %s", clock_duration(schedule->clock, range_length(scope.range)).text,
              range_text(schedule->clock, scope.range).text);
    pen_print(&pen, ROLE_SOFT, "  z zooms, Esc clears, 4 has all figures");
    pen = page_line(page);
    pen_print(&pen, ROLE_TEXT, "%s%s instrs  idle %s", schedule->clock.ticks ? "" : "≈",
              format_count(use.sums.instrs).text,
              format_percent(percent_of((double)use.idle, (double)use.span)).text);
    if (display->timeline->has_stalls)
        pen_print(&pen, ROLE_TEXT, "  stall %s",
                  format_percent(percent_of((double)use.sums.stall, (double)use.span)).text);
    pen_print(&pen, ROLE_TEXT, "  switches %s  migrations %s", format_count(use.sums.switches).text,
              format_count(use.sums.arrivals).text);
    if (display->code) {
        InstrRanges ranges = scope_all_instr_ranges(display->timeline, &scope);
        Text text = {0};
        Profile *profile = profile_estimate(display->code, ranges.at, ranges.count);
        if (profile->estimated_instrs <= profile->instrs / 10) /* the Code view reads the rest */
            describe_main_function(display->code, main_function(profile), &text);
        profile_free(profile);
        pen_print(&pen, ROLE_ACCENT, " %s", text.count ? text.at + 1 : "");
        ARRAY_FREE(&text);
        ARRAY_FREE(&ranges);
    }

    /* Half a command is worse than none. */
    Page how = page_new(page->theme, page->width);
    report_simulation(&how, display->timeline, &scope, (size_t)page->width / 12);
    if (page->height + how.height <= most_lines) {
        grid_grow(page, page->height + how.height);
        grid_copy(page, (Area){0, page->height - how.height, how.width, how.height}, &how, 0);
    } else {
        page_paragraph(page, ROLE_SOFT, "4 and then End shows how to simulate just this stretch.");
    }
    grid_free(&how);
}

static void paint_stack(Pen *pen, const Code *code, NodeId node, bool estimated) {
    Text text = {0};
    describe_stack(code, node, 1, &text);
    const size_t innermost = text.count;
    pen_print(pen, ROLE_ACCENT, "%s%s", estimated ? "≈" : "", text_string(&text));
    text.count = 0;
    describe_stack(code, node, (size_t)pen->end, &text);
    pen_print(pen, ROLE_TEXT, "%s", text_string(&text) + innermost);
    ARRAY_FREE(&text);
}

/* The stack under the cursor; in a gap, where the thread that left is waiting. */
static void report_code(Page *page, const Display *display, RowsKind kind) {
    const Code *code = display->code;
    const Schedule *schedule = display_schedule(display);
    const Slice *slice =
        display->cursor_slice ? display->cursor_slice : display_gap_at_cursor(display, kind).before;
    Pen pen = page_line(page);
    if (!code || !slice || (!display->cursor_slice && slice->reason == END_EXIT))
        return;
    bool estimated = false;
    if (display->cursor_slice && slice->instrs) {
        const uint64_t position =
            MIN(slice_position_at(schedule, slice, display->cursor_time), slice_end_instr(slice) - 1);
        const NodeId node = main_stack(code, display->detail,
                                       (InstrRange){slice->thread, position, position + 1}, &estimated);
        pen_print(&pen, ROLE_SOFT, "in ");
        paint_stack(&pen, code, node, estimated);
        return;
    }
    const NodeId node =
        stack_at_rest(code, display->detail, slice->thread, slice_end_instr(slice), &estimated);
    const Event *call = slice_call(schedule, slice);
    const SourceLine line = call ? line_of_event(code, slice->thread, call) : (SourceLine){0};
    if (node == ROOT_NODE)
        return;
    pen_print(&pen, ROLE_SOFT, "%s waits ", slice_thread(schedule, slice)->label);
    if (line.file)
        pen_print(&pen, ROLE_TEXT, "at %s:%d ", path_name(line.file), line.line);
    pen_print(&pen, ROLE_SOFT, "in ");
    paint_stack(&pen, code, node_in_own_code(code, node), estimated);
}

void report_cursor(Page *page, const Display *display, RowsKind kind, int most_lines) {
    const int end = page->height + PANEL_LINES;
    const Slice *slice = display->cursor_slice;
    if (range_length(display->selection)) {
        report_selection(page, display, most_lines);
    } else if (display->rows[kind].ids.count) {
        if (slice)
            report_slice(page, display, slice);
        else
            report_gap(page, display, kind);
        report_code(page, display, kind);
        if (slice || kind == ROWS_LANES)
            report_sequence(page, display, slice ? slice->lane : display->rows[ROWS_LANES].cursor_id);
    } else {
        page_paragraph(page, ROLE_WARNING,
                       "This schedule has none of the chosen CPUs; F and then Ctrl-U, Enter shows all.");
    }
    grid_grow(page, end);
}
