#include "model/timeline/explain.h"
#include "view/reports/reports.h"

enum { PLACE_COLUMNS = 18, THREAD_COLUMNS = 12 };

static void paint_place(Pen *pen, const Schedule *schedule, const Notes *notes, size_t nth) {
    const Note *note = &notes->at[nth];
    const bool is_placed = note->first.thread != NO_THREAD;
    Range time;
    const bool runs = note_time(schedule, note, &time);
    pen_print(pen, ROLE_WARNING, "#%-3zu", nth + 1);
    pen_right(pen, ROLE_SOFT, PLACE_COLUMNS,
              !is_placed ? "not in this trace"
              : !runs    ? "not run here"
                         : (range_length(time) ? range_text(schedule->clock, time)
                                               : clock_duration(schedule->clock, time.start))
                            .text);
    pen_print(pen, ROLE_SOFT, "  %-*s", THREAD_COLUMNS,
              !is_placed || (runs && range_length(time))
                  ? ""
                  : thread_name(&schedule->trace->threads.at[note->first.thread]).text);
}

void paint_note_row(Pen pen, const Schedule *schedule, const Notes *notes, size_t nth, bool selected) {
    paint_place(&pen, schedule, notes, nth);
    pen_print(&pen, selected ? ROLE_SELECTED : ROLE_TEXT, "%s", notes->at[nth].text);
}

static bool is_within(const Schedule *schedule, const Scope *scope, const Note *note) {
    Range time;
    return !note_time(schedule, note, &time) ||
           (time.start < scope->range.end && MAX(time.end, time.start + 1) > scope->range.start &&
            (scope_has_slice(
                 scope, schedule,
                 schedule_slice_at_position(schedule, note->first.thread, note->first.position)) ||
             scope_has_slice(scope, schedule,
                             schedule_slice_at_position(schedule, note->last.thread, note->last.position))));
}

void report_notes(Page *page, const Timeline *timeline, const Scope *scope, const Notes *notes) {
    size_t count = 0;
    ARRAY_EACH (note, notes)
        count += is_within(timeline->schedule, scope, note);
    page_heading(page, "Notes",
                 !notes->count ? "there are none; b in the viewer writes one"
                 : count < notes->count
                     ? format_word("%zu of %zu are in this part of the trace", count, notes->count).text
                     : "");
    for (size_t i = 0; i < notes->count; i++) {
        if (!is_within(timeline->schedule, scope, &notes->at[i]))
            continue;
        Pen pen = page_line(page);
        paint_place(&pen, timeline->schedule, notes, i);
        page_wrap(pen, ROLE_TEXT, notes->at[i].text);
    }
}
