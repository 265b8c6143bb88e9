#include "view/reports/interval_rows.h"

#include "model/timeline/explain.h"

typedef struct {
    const char *heading;
    int columns;
    Word word;
} Field;

static void append_fields(Text *text, const Field *fields, size_t count, bool headings) {
    for (const Field *field = fields; field < fields + count; field++) {
        const char *word = headings ? field->heading : field->word.text;
        const int padding = field->columns - text_columns(word);
        text_append(text, " %*s%s", MAX(padding, 0), "", word);
    }
}

void interval_row(Text *text, const Trace *trace, const IntervalRequest *request, Clock clock,
                  const Interval *interval) {
    const bool headings = !interval;
    const Interval blank = {.thread = NO_THREAD};
    interval = headings ? &blank : interval;
    const char *about = interval->estimated ? "≈" : "";
    const Field common[] = {
        {"thread", 8,
         interval->thread == NO_THREAD ? format_word("all")
                                       : thread_name(&trace->threads.at[interval->thread])},
        {"#", 3, format_count(interval->number)},
        {request->kind == INTERVALS_BY_TIME ? "time" : "spread over", 16, range_text(clock, interval->time)},
        {"instrs", 10, format_count(interval->counts.instrs)},
        {"loads", 8, format_word("%s%s", about, format_count(interval->counts.loads).text)},
        {"stores", 8, format_word("%s%s", about, format_count(interval->counts.stores).text)},
        {"calls", 5, format_count(interval->syscalls)},
    };
    const size_t first = request->per_thread ? 0 : 1;
    append_fields(text, common + first, COUNT_OF(common) - first, headings);
    if (request->kind == INTERVALS_BY_INSTRS) {
        append_fields(text, &(Field){"first instr", 11, format_count((uint64_t)interval->extent.start + 1)},
                      1, headings);
        return;
    }
    const LaneUse *use = &interval->use;
    const Word none = format_word("–");
    const Field timed[] = {
        {"idle", 4, use->span ? format_percent(percent_of((double)use->idle, (double)use->span)) : none},
        {"stall", 5,
         use->span && !clock.ticks ? format_percent(percent_of((double)use->sums.stall, (double)use->span))
                                   : none},
        {"sw", 4, interval->has_use ? format_count(use->sums.switches) : none},
        {"migr", 4, interval->has_use ? format_count(use->sums.arrivals) : none},
    };
    append_fields(text, timed, COUNT_OF(timed), headings);
}
