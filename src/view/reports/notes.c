#include "model/timeline/explain.h"
#include "view/reports/reports.h"

enum { PLACE_COLUMNS = 18, THREAD_COLUMNS = 12 };

static void paint_place(Pen *pen, const Schedule *schedule, const Notes *notes, size_t nth) {
    const Note *note = &notes->at[nth];
    Range time;
    const bool runs = note_time(schedule, note, &time);
    pen_print(pen, ROLE_WARNING, "#%-3zu", nth + 1);
    pen_right(pen, ROLE_SOFT, PLACE_COLUMNS,
              !runs ? "not run here"
                    : (range_length(time) ? range_text(schedule->clock, time)
                                          : clock_duration(schedule->clock, time.start))
                          .text);
    pen_print(
        pen, ROLE_SOFT, "  %-*s", THREAD_COLUMNS,
        runs && range_length(time) ? "" : thread_name(&schedule->trace->threads.at[note->first.thread]).text);
}

void paint_note_row(Pen pen, const Schedule *schedule, const Notes *notes, size_t nth, bool selected) {
    paint_place(&pen, schedule, notes, nth);
    pen_print(&pen, selected ? ROLE_SELECTED : ROLE_TEXT, "%s", notes->at[nth].text);
}

void report_notes(Page *page, const Schedule *schedule, const Notes *notes) {
    page_heading(page, "Notes", notes->count ? "" : "there are none; b in the viewer writes one");
    for (size_t i = 0; i < notes->count; i++) {
        Pen pen = page_line(page);
        paint_place(&pen, schedule, notes, i);
        page_wrap(pen, ROLE_TEXT, notes->at[i].text);
    }
}
