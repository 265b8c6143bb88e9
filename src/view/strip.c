#include "view/strip.h"

#include "view/classify.h"

#include <string.h>

enum {
    COLUMNS_PER_MARK = 8, /* migration marks cover slices only while they are this far apart on average */
    LABEL_ROOM_ENOUGH = 16,
    LEAST_NAME_COLUMNS = 6,    /* a function's name may be cut to this */
    LABEL_REPEAT_COLUMNS = 20, /* a label in a gap is not repeated sooner */
};

typedef struct {
    uint32_t key;
    int until;
} Labelled;

typedef struct {
    Grid *grid;
    const Display *display;
    RowsKind kind;
    uint32_t id;
    Area area;
    const Time *edges;
    ColumnLook *columns;
    bool *written; /* by column: holds a label or a mark */
    Labelled labelled;
} Strip;

static bool is_dimmed(const Strip *strip, const ColumnLook *column) {
    const Display *display = strip->display;
    const uint32_t key = column->summary.main;
    const ThreadId thread = strip->kind == ROWS_LANES ? key : strip->id;
    const uint32_t cpu = display_schedule(display)->lanes[strip->kind == ROWS_LANES ? strip->id : key].cpu;
    return column->unlit || (display->followed != NO_THREAD && thread != display->followed) ||
           (display->threads && !display->threads[thread]) || (display->cpus && !display->cpus[cpu]);
}

static const SliceList *list_of(const Strip *strip) {
    return display_slices(strip->display, strip->kind, strip->id);
}

static Style ink_of(const Strip *strip, const ColumnLook *column) {
    return is_dimmed(strip, column) ? theme_style(&strip->grid->theme, ROLE_DIMMED)
                                    : theme_ink(&strip->grid->theme, column->colour);
}

/* However briefly the followed thread runs in a column, it is the one shown. */
static void favour_followed(const Strip *strip) {
    const Display *display = strip->display;
    if (strip->kind != ROWS_LANES || display->followed == NO_THREAD)
        return;
    ColumnSummary *followed = NEW(ColumnSummary, (size_t)strip->area.width);
    slices_columns(&display->timeline->threads[display->followed], strip->edges, (size_t)strip->area.width,
                   followed);
    for (int x = 0; x < strip->area.width; x++)
        if (followed[x].slices && followed[x].main == strip->id) {
            strip->columns[x].summary.main = display->followed;
            classify_column(list_of(strip), strip->id, &strip->columns[x]);
        }
    free(followed);
}

static void summarise(const Strip *strip) {
    classify_columns(list_of(strip), strip->id, strip->edges, (size_t)strip->area.width, strip->columns);
    favour_followed(strip);
    classify_by_lighting(strip->display, list_of(strip), strip->id, strip->columns,
                         (size_t)strip->area.width);
    /* A user who asked for some threads wants to see them, however many others there are. */
    const bool any_favoured = strip->display->followed != NO_THREAD || strip->display->threads;
    for (int x = 0; x < strip->area.width; x++) {
        strip->written[x] = false;
        strip->columns[x].crowded &= !any_favoured;
    }
    classify_spinning(strip->display, list_of(strip), strip->id, strip->columns, (size_t)strip->area.width);
    classify_by_code(strip->display, list_of(strip), strip->id, strip->columns, (size_t)strip->area.width,
                     &(bool){false});
}

static Cell gap_cell(const Strip *strip, Look look) {
    const Theme *theme = &strip->grid->theme;
    const Glyph glyph = look == LOOK_WAIT ? GLYPH_WAIT : look == LOOK_UNTRACED ? GLYPH_UNTRACED : GLYPH_IDLE;
    return (Cell){look == LOOK_NOTHING ? ' ' : theme_glyph(theme, glyph),
                  theme_style(theme, look == LOOK_WAIT ? ROLE_WARNING : ROLE_FAINT)};
}

static int run_eighths(const Strip *strip, int x, int level) {
    const double run = column_share(&strip->columns[x], strip->columns[x].summary.sums.run);
    return bar_eighths(strip->columns[x].look == LOOK_STALL ? run : MAX(run, 1e-9), strip->area.height,
                       level);
}

static bool is_shaded(const Strip *strip, int x, int level) {
    const Sums *sums = &strip->columns[x].summary.sums;
    const int busy_eighths =
        bar_eighths(column_share(&strip->columns[x], sums->run + sums->stall), strip->area.height, level);
    return sums->stall > 0 && ((level == 0 && strip->columns[x].look == LOOK_STALL) || busy_eighths >= 4);
}

/* Running time is a bar from the bottom, and stalled time is shaded above it. */
static Cell cell_at(const Strip *strip, int x, int level) {
    const Theme *theme = &strip->grid->theme;
    const ColumnLook *column = &strip->columns[x];
    const Look look = strip->columns[x].look;
    if (look < LOOK_STALL)
        return gap_cell(strip, level == 0 || look == LOOK_UNTRACED ? look : LOOK_NOTHING);

    if (theme->colours == COLOURS_NONE && is_dimmed(strip, column))
        return (Cell){level == 0 ? theme_glyph(theme, GLYPH_OTHER) : ' ', theme_style(theme, ROLE_DIMMED)};
    const int eighths = run_eighths(strip, x, level);
    const bool shaded = is_shaded(strip, x, level) && eighths < 8;
    Style ink =
        shaded && !is_dimmed(strip, column) ? theme_on_tint(theme, column->colour) : ink_of(strip, column);
    if (column->crowded && look == LOOK_RUN)
        ink = theme_crowd(theme, 0.7);
    const bool tinted = ink.background != COLOUR_DEFAULT;
    if (look == LOOK_CALL && level == 0)
        return (Cell){theme_glyph(theme, GLYPH_CALL), ink};
    if (look == LOOK_SPIN)
        return (Cell){level == 0 ? theme_glyph(theme, GLYPH_SPIN) : ' ', ink_of(strip, column)};
    if (shaded && eighths == 0) {
        /* On a tint the glyph is not seen, but it is there for whoever copies the screen as text. */
        if (tinted)
            ink.foreground = ink.background;
        return (Cell){theme_glyph(theme, GLYPH_STALL), ink};
    }
    if (shaded && !tinted && look == LOOK_STALL && eighths < 4)
        return (Cell){theme_glyph(theme, GLYPH_STALL_AND_RUN), ink};
    if (column->mixed && eighths >= 6)
        return (Cell){theme_glyph(theme, GLYPH_MIXED), ink};
    return (Cell){theme_bar(theme, eighths), ink};
}

/* What the bottom cell of a column offers to text that is written over it. */
typedef enum { GROUND_NONE, GROUND_SHADED, GROUND_SOLID } Ground;

static Ground ground_at(const Strip *strip, int x) {
    if (strip->written[x] || strip->columns[x].look < LOOK_STALL || strip->columns[x].look == LOOK_CALL ||
        strip->columns[x].look == LOOK_SPIN || strip->columns[x].crowded)
        return GROUND_NONE;
    return run_eighths(strip, x, 0) >= 5 ? GROUND_SOLID
           : is_shaded(strip, x, 0)      ? GROUND_SHADED
                                         : GROUND_NONE;
}

static Style style_on(const Strip *strip, Ground ground, uint32_t colour) {
    const Theme *theme = &strip->grid->theme;
    Style style = ground == GROUND_SOLID    ? theme_badge(theme, colour)
                  : ground == GROUND_SHADED ? theme_on_tint(theme, colour)
                                            : theme_ink(theme, colour);
    if (ground == GROUND_SHADED && theme->colours == COLOURS_256)
        style.foreground = theme_style(theme, ROLE_CURSOR).foreground;
    return style;
}

static void write_over(const Strip *strip, int x, int room, Style style, const char *text) {
    Pen pen = {strip->grid, strip->area.x + x, strip->area.y + strip->area.height - 1,
               strip->area.x + MIN(x + room, strip->area.width)};
    pen_write(&pen, style, text);
    while (x < pen.x - strip->area.x)
        strip->written[x++] = true;
}

static void put_mark(const Strip *strip, int x, Style style, Glyph mark) {
    grid_put(strip->grid, strip->area.x + x, strip->area.y + strip->area.height - 1,
             theme_glyph(&strip->grid->theme, mark), style);
    strip->written[x] = true;
}

static bool is_free_gap(const Strip *strip, int first, int end) {
    for (int x = first; x < end; x++)
        if (x < 0 || x >= strip->area.width || strip->columns[x].look > LOOK_IDLE || strip->written[x])
            return false;
    return true;
}

static void paint_migrations(const Strip *strip) {
    int marks = 0;
    for (int x = 0; x < strip->area.width; x++)
        marks += strip->columns[x].summary.sums.arrivals > 0;
    for (int x = 0; x < strip->area.width; x++) {
        const ColumnLook *column = &strip->columns[x];
        if (column->summary.slices == 0 || is_dimmed(strip, column))
            continue;
        if (column->summary.sums.arrivals && is_free_gap(strip, x - 1, x))
            put_mark(strip, x - 1, ink_of(strip, column), GLYPH_ARRIVES);
        else if (column->summary.sums.arrivals && marks * COLUMNS_PER_MARK <= strip->area.width)
            put_mark(strip, x, style_on(strip, ground_at(strip, x), column->colour), GLYPH_ARRIVES);
        if (column->summary.sums.departures && is_free_gap(strip, x + 1, x + 2))
            put_mark(strip, x + 1, ink_of(strip, column), GLYPH_DEPARTS);
    }
}

/* The longest even part, or the first that is long enough. */
static int room_for_label(const Strip *strip, int first, int end, int *start) {
    int room = 0;
    for (int x = first, next; x < end; x = next) {
        const Ground ground = ground_at(strip, x);
        for (next = x + 1; next < end && ground_at(strip, next) == ground;)
            next++;
        if (ground != GROUND_NONE && next - x > room && room < LABEL_ROOM_ENOUGH) {
            *start = x;
            room = next - x;
        }
    }
    return room;
}

/* On its longest even part if that has room, or else in the gap just after. */
static void label_columns(Strip *strip, int first, int end) {
    const Schedule *schedule = display_schedule(strip->display);
    const uint32_t key = strip->columns[first].subject;
    const bool by_code = display_colouring(strip->display) != COLOUR_BY_THREAD,
               is_thread = strip->kind == ROWS_LANES;
    if (by_code && (key == NO_FUNCTION || (strip->display->colouring == COLOUR_BY_MISSES &&
                                           strip->grid->theme.colours != COLOURS_NONE)))
        return;
    const Word cpu = is_thread || by_code ? (Word){""} : format_word("%u", schedule->lanes[key].cpu);
    const char *brief = by_code     ? code_subject_name(strip->display, key)
                        : is_thread ? schedule->trace->threads.at[key].label
                                    : cpu.text;
    const int brief_columns = text_columns(brief);
    int start = first, room = room_for_label(strip, first, end, &start);
    /* Two numbers side by side would read as one. */
    if (!is_thread && room > 0 && start > 0 && strip->written[start - 1]) {
        start++;
        room--;
    }
    if (by_code) {
        if (room >= MIN(brief_columns, LEAST_NAME_COLUMNS))
            write_over(strip, start, room,
                       style_on(strip, ground_at(strip, start), strip->columns[first].colour), brief);
        return;
    }
    if (room >= brief_columns) {
        const Word full =
            is_thread ? thread_name(&schedule->trace->threads.at[key]) : format_word("cpu%s", brief);
        const char *label = room >= (int)strlen(full.text) + 3 ? full.text : brief;
        write_over(strip, start + (room >= (int)strlen(label) + 2), room,
                   style_on(strip, ground_at(strip, start), strip->columns[first].colour), label);
        strip->labelled = (Labelled){key, end + LABEL_REPEAT_COLUMNS};
        return;
    }
    const int after = end + (end < strip->area.width && strip->written[end]);
    if ((is_thread || !strip->written[after - 1]) &&
        (strip->labelled.key != key || first >= strip->labelled.until) &&
        is_free_gap(strip, after, after + brief_columns + 1)) {
        write_over(strip, after, brief_columns, ink_of(strip, &strip->columns[first]), brief);
        strip->labelled = (Labelled){key, end + LABEL_REPEAT_COLUMNS};
    }
}

static void paint_strip(Strip *strip) {
    summarise(strip);
    for (int x = 0; x < strip->area.width; x++) {
        for (int level = 0; level < strip->area.height; level++) {
            const Cell cell = cell_at(strip, x, level);
            grid_put(strip->grid, strip->area.x + x, strip->area.y + strip->area.height - 1 - level,
                     cell.glyph, cell.style);
        }
    }
    if (strip->kind == ROWS_LANES)
        paint_migrations(strip);
    strip->labelled = (Labelled){0};
    for (int first = 0, end; first < strip->area.width; first = end) {
        const ColumnLook *column = &strip->columns[first];
        for (end = first + 1; end < strip->area.width && strip->columns[end].summary.slices &&
                              column->summary.slices && strip->columns[end].subject == column->subject &&
                              strip->columns[end].unlit == column->unlit;)
            end++;
        if (column->summary.slices && !is_dimmed(strip, column))
            label_columns(strip, first, end);
    }
}

/* Half a cell has no height to show how busy it was, so its colour does. */
static Style half_cell_ink(const Strip *strip, int x) {
    const Theme *theme = &strip->grid->theme;
    const ColumnLook *column = &strip->columns[x];
    const double run = column_share(&strip->columns[x], column->summary.sums.run);
    if (is_dimmed(strip, column) || theme->colours != COLOURS_256)
        return ink_of(strip, column);
    if (column->crowded)
        return theme_crowd(theme, run);
    Style ink = theme_ink(theme, column->colour);
    if (run < 0.25 || column->look == LOOK_SPIN)
        ink.foreground = theme_on_tint(theme, column->colour).background;
    return ink;
}

/* Each of two rows gets half of a cell. The upper half is drawn first. */
static void paint_half_strip(Strip *strip, bool lower) {
    summarise(strip);
    const Theme *theme = &strip->grid->theme;
    for (int x = 0; x < strip->area.width; x++) {
        Cell *cell = grid_at(strip->grid, strip->area.x + x, strip->area.y);
        const Look look = strip->columns[x].look;
        const wchar_t upper_half = theme->ascii ? '"' : L'▀';
        const bool upper_filled = cell && lower && cell->glyph == upper_half;
        const Style ink = look < LOOK_STALL ? (Style){0} : half_cell_ink(strip, x);
        if (!cell || (look < LOOK_STALL && lower))
            continue;
        if (look < LOOK_STALL)
            *cell = gap_cell(strip, look);
        else if (look == LOOK_STALL && theme->colours != COLOURS_256)
            *cell = upper_filled ? *cell
                                 : (Cell){theme_glyph(theme, GLYPH_STALL), ink_of(strip, &strip->columns[x])};
        else if (!upper_filled)
            *cell = (Cell){lower ? (theme->ascii ? '_' : L'▄') : upper_half, ink};
        else if (theme->ascii || ink.foreground == COLOUR_DEFAULT)
            cell->glyph = theme_glyph(theme, GLYPH_RUN);
        else
            cell->style.background = ink.foreground;
    }
}

typedef struct {
    Grid *grid;
    const Display *display;
    RowsKind kind;
    const Chart *chart;
    Time *edges;
} Strips;

/* One row, or the two that share a line in dense mode. No other item touches their cells. */
static void paint_item(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Strips *strips = context;
    const Chart *chart = strips->chart;
    const size_t width = (size_t)chart->plot.width, rows = chart->dense ? 2 : 1;
    Strip strip = {strips->grid,           strips->display,        strips->kind,
                   .edges = strips->edges, NEW(ColumnLook, width), NEW(bool, width)};
    for (size_t nth = item * rows; nth < MIN((item + 1) * rows, chart->shown); nth++) {
        const size_t place = chart_place(chart, nth);
        strip.id = strips->display->rows[strips->kind].ids.at[place];
        strip.area =
            (Area){chart->plot.x, chart_row_y(chart, place), chart->plot.width, chart_row_height(chart)};
        if (chart->dense)
            paint_half_strip(&strip, nth % 2);
        else
            paint_strip(&strip);
    }
    free(strip.columns);
    free(strip.written);
}

/* A frame of a large schedule mostly waits for memory, which several cores can do at once. */
void paint_strips(Grid *grid, const Display *display, RowsKind kind, const Chart *chart) {
    enum { SLICES_PER_PAINTER = 250000, MOST_PAINTERS = 8 };
    const uint64_t wanted =
        MIN(1 + display_schedule(display)->slice_count / SLICES_PER_PAINTER, MOST_PAINTERS);
    Task task = {.workers = MIN((uint32_t)wanted, display->timeline->workers)};
    Strips strips = {grid, display, kind, chart, chart_edges(display, chart)};
    task_for_each(&task, chart->dense ? (chart->shown + 1) / 2 : chart->shown, paint_item, &strips);
    free(strips.edges);
}
