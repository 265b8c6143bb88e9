/* The record pager. It holds a few thousand instructions around the place being read. */
#include "ui/views/views.h"

#include "view/reports/record_rows.h"

enum { HELD_INSTRS = 8192, HELD_LINES_MAX = 200000 };

typedef struct {
    uint64_t instruction;
    size_t text_at;
    LineKind kind;
} Line;

typedef struct {
    const Trace *trace;
    Programs
        *programs; /* the view's own, since a listing may reject binaries; only the kept state owns them */
    Namer *namer;  /* while reading */
    Slice slice;   /* a copy: its schedule may be replaced */
    uint64_t from, to; /* the positions held */
    uint64_t wanted;   /* the instruction to put at the top */
    ARRAY(Line) lines;
    Text texts; /* each with its terminator */
} RecordsState;

static void drop_lines(RecordsState *records) {
    ARRAY_FREE(&records->lines);
    ARRAY_FREE(&records->texts);
}

static void release(void *state) {
    drop_lines(state);
    programs_free(((RecordsState *)state)->programs);
}

static bool keep_line(void *context, const ListingLine *line) {
    RecordsState *records = context;
    ARRAY_PUSH(&records->lines, (Line){line->instruction, records->texts.count, line->kind});
    record_row(&records->texts, line, words_of_line(records->namer, line));
    records->texts.count++;
    return records->lines.count < HELD_LINES_MAX;
}

static bool read_records(void *payload, Task *task, Error *error) {
    RecordsState *records = payload;
    records->namer = namer_new(records->trace, records->programs, records->slice.thread);
    const bool ok = namer_check(records->namer, records->from, records->to, task, error) &&
                    list_records(records->trace, records->slice.thread, records->from, records->to, keep_line,
                                 records, task, error);
    namer_free(records->namer);
    return ok;
}

static void finish_reading(App *app, void *payload, const Error *error) {
    RecordsState *records = payload;
    if (error)
        app_report(app, error);
    if (error || records->trace != app->opened->trace) {
        drop_lines(records);
        return;
    }
    RecordsState *held = view_state(app, &RECORDS_VIEW);
    drop_lines(held);
    *held = *records;
    size_t top;
    BISECT(top, i, 0, records->lines.count,
           records->wanted > 1 && records->lines.at[i].instruction < records->wanted);
    view_slot(app, &RECORDS_VIEW)->scroll = (int)top;
    app_show(app, &RECORDS_VIEW);
}

static void read_around(App *app, Slice slice, uint64_t instruction) {
    static const JobKind READ = {read_records, finish_reading};
    if (app->work.kind)
        return;
    RecordsState *records = NEW(RecordsState, 1);
    const uint64_t from = instruction - MIN(instruction, HELD_INSTRS / 2);
    RecordsState *held = view_state(app, &RECORDS_VIEW);
    if (held->trace != app->opened->trace) {
        release(held);
        *held = (RecordsState){app->opened->trace,
                               programs_new(app->opened->trace, app->opened->source.trace.binaries)};
    }
    *records = (RecordsState){app->opened->trace, held->programs, NULL, slice, from,
                              from + HELD_INSTRS, instruction,    {0},  {0}};
    job_start(app, &app->work, &READ, records);
}

/* From the instruction at the cursor, or the search hit or waker that the cursor was sent to. */
void records_open(App *app) {
    const Display *display = app_display(app);
    const Slice *slice = display->cursor_slice;
    if (!app->view->has_chart || !trace_has_records(app->opened->trace, &app->message))
        return;
    if (!slice) {
        app_warn(app, "Put the cursor on a slice to read its records");
        return;
    }
    const Event *event = app->hit.slice == slice ? app->hit.event : NULL;
    const bool at_call = app->hit.slice == slice && app->query.kind == QUERY_FUNCTION &&
                         app->hit_position - slice->first_instr < slice->instrs;
    const uint64_t position = slice_position_at(display_schedule(display), slice, display->cursor_time);
    read_around(app, *slice,
                event     ? event->instrs
                : at_call ? app->hit_position + 1
                          : MIN(position + 1, slice_end_instr(slice)));
}

static void paint(App *app, Area area) {
    const RecordsState *records = view_state(app, &RECORDS_VIEW);
    const Slice *slice = &records->slice;
    const Thread *thread = &records->trace->threads.at[slice->thread];
    Pen pen = pen_at(&app->grid, 1, area.y);
    pen_write(&pen, theme_badge(&app->grid.theme, thread->colour), format_word(" %s ", thread->label).text);
    pen_print(&pen, ROLE_STRONG, " records of tid %s", thread_tid_text(thread).text);
    if (slice->instrs)
        pen_print(&pen, ROLE_SOFT, "  the slice is instructions %s to %s",
                  format_count(slice->first_instr + 1).text, format_count(slice_end_instr(slice)).text);

    app->list = (Area){area.x, area.y + 1, area.width, area.height - 1};
    int *top = &view_slot(app, &RECORDS_VIEW)->scroll;
    *top = CLAMP(*top, 0, MAX((int)records->lines.count - app->list.height, 0));
    for (int y = 0; y < MIN(app->list.height, (int)records->lines.count - *top); y++) {
        const Line *line = &records->lines.at[*top + y];
        const bool inside = (line->instruction > slice->first_instr || slice->first_instr == 0) &&
                            line->instruction <= slice_end_instr(slice);
        pen = pen_at(&app->grid, 1, app->list.y + y);
        pen_write(&pen, theme_ink(&app->grid.theme, thread->colour), inside ? "┃" : " ");
        pen_print(&pen,
                  line->kind == LINE_MARKER   ? ROLE_WARNING
                  : line->kind == LINE_MEMORY ? ROLE_SOFT
                                              : ROLE_TEXT,
                  "%s", records->texts.at + line->text_at);
    }
}

static bool act(App *app, ActionId action) {
    const RecordsState *records = view_state(app, &RECORDS_VIEW);
    const Slice *slice = &records->slice;
    if (action == ACTION_HOME || action == ACTION_END) {
        const uint64_t last_page =
            slice_end_instr(slice) - MIN(slice->instrs, (uint64_t)app->list.height / 4);
        read_around(app, *slice, action == ACTION_HOME ? slice->first_instr + 1 : last_page);
        return true;
    }
    if (!act_by_scrolling(app, action) || records->lines.count == 0)
        return action == ACTION_OPEN;
    const size_t top = MIN((size_t)view_slot(app, &RECORDS_VIEW)->scroll, records->lines.count - 1);
    const bool at_top = top == 0 && records->from > 0;
    const bool at_bottom =
        top + (size_t)app->list.height >= records->lines.count &&
        ARRAY_LAST(&records->lines)->instruction < thread_instrs(&records->trace->threads.at[slice->thread]);
    if (at_top || at_bottom)
        read_around(app, *slice, records->lines.at[top].instruction);
    return true;
}

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "scroll"},
                             {ACTION_PAGE_UP, ACTION_PAGE_DOWN, "page"},
                             {ACTION_HOME, ACTION_END, "slice's ends"},
                             HINT(ACTION_BACK, "back"),
                             {0}};

const View RECORDS_VIEW = {"Records",
                           .paint = paint,
                           act,
                           HINTS,
                           .state_bytes = sizeof(RecordsState),
                           .release = release,
                           .exports_screen = true,
                           .of_one_trace = true};
