#include "export/svg/plot.h"

#include "model/timeline/explain.h"
#include "view/classify.h"

#include <math.h>

#define THINNEST_SLICE_PIXELS 0.75

enum {
    BANDS_PER_COLUMN_PIXEL = 128, /* with more bands the columns widen, to keep the file small */
    WIDEST_COLUMN_PIXELS = 8,
    ARROW_AMONG_COLUMNS_PIXELS = 12, /* an arrow into a narrower slice is lost among them */
    /* A column's paint: a key's colour, the same for a stall, or one of these. */
    PAINT_CROWD = 2 * KEY_COLOURS,
    PAINT_NONE,
};

typedef struct {
    size_t count;
    Time *edges;
    ColumnLook *looks; /* these and the rest are for the band at hand */
    uint8_t *paints;
    bool *lit;
} Columns;

static Columns columns_new(const Plot *plot) {
    const size_t pixels = CLAMP((plot->bands.count + BANDS_PER_COLUMN_PIXEL - 1) / BANDS_PER_COLUMN_PIXEL, 1,
                                WIDEST_COLUMN_PIXELS);
    const uint64_t length = (uint64_t)range_length(plot->axis.window);
    const size_t count = MIN((size_t)plot->width / pixels, length);
    Columns columns = {count, NEW(Time, count + 1), NEW(ColumnLook, count), NEW(uint8_t, count),
                       NEW(bool, count)};
    for (size_t i = 0; i <= count; i++)
        columns.edges[i] = viewport_edge(&plot->axis, (int)i, (int)count);
    return columns;
}

static void columns_free(Columns *columns) {
    free(columns->edges);
    free(columns->looks);
    free(columns->paints);
    free(columns->lit);
}

static size_t column_at(const Columns *columns, Time time) {
    size_t column;
    BISECT(column, i, 0, columns->count - 1, columns->edges[i + 1] <= time);
    return column;
}

static Mark mark_of(const Plot *plot, const Band *band, const Slice *slice) {
    return (Mark){band, slice, range_overlap(slice->time, plot->range)};
}

static double mark_pixels(const Plot *plot, const Mark *mark) {
    return plot_box(plot, mark->band, mark->slice->time).width;
}

/* False if there are more than `budget`. */
static bool gather_all(const Plot *plot, size_t budget, Marks *marks) {
    ARRAY_EACH (band, &plot->bands) {
        for (SliceIterator each = iterator_begin(band->list, &plot->excerpt->scope); iterator_next(&each);) {
            if (marks->count == budget)
                return false;
            ARRAY_PUSH(marks, mark_of(plot, band, each.whole));
        }
    }
    return true;
}

static int in_drawing_order(const void *a, const void *b) {
    const Mark *one = a, *other = b;
    if (one->band != other->band)
        return COMPARE(one->band, other->band);
    const Range time = one->slice->time, other_time = other->slice->time;
    return time.start != other_time.start ? COMPARE(time.start, other_time.start)
                                          : COMPARE(one->slice->thread, other->slice->thread);
}

static int widest_first(const void *a, const void *b) {
    const Mark *one = a, *other = b;
    return one->length != other->length ? COMPARE(other->length, one->length) : in_drawing_order(a, b);
}

/* A slice as wide as a column lies on an edge, so the cost follows the columns. */
static void gather_widest(const Plot *plot, const Columns *columns, size_t budget, Marks *marks) {
    const Time least = range_length(plot->axis.window) / (Time)columns->count;
    marks->count = 0;
    ARRAY_EACH (band, &plot->bands) {
        for (size_t column = 0, unseen = 0; column < columns->count; column++) {
            const size_t index = slices_first_from(band->list, columns->edges[column]);
            if (index < unseen || index == band->list->count)
                continue;
            unseen = index + 1;
            const Mark mark = mark_of(plot, band, slices_at(band->list, index));
            if (mark.length >= least &&
                scope_has_slice(&plot->excerpt->scope, band->list->schedule, mark.slice))
                ARRAY_PUSH(marks, mark);
        }
    }
    ARRAY_SORT(marks, widest_first);
    marks->count = MIN(marks->count, budget);
    ARRAY_SORT(marks, in_drawing_order);
}

static void describe_slice(const Schedule *schedule, const Slice *slice, Text *text) {
    text->count = 0;
    text_append(text, "%s %s cpu%u\n%s, %s\n", thread_name(slice_thread(schedule, slice)).text,
                slice->stall ? "stalled on" : "on", schedule->lanes[slice->lane].cpu,
                range_text(schedule->clock, slice->time).text, format_plural(slice->instrs, "instr").text);
    explain_end(schedule, NULL, slice, text);
}

/* The full name or a short one, if either fits. */
static void label_mark(const Plot *plot, const Mark *mark) {
    const Box box = plot_box(plot, mark->band, mark->slice->time);
    const Schedule *schedule = mark->band->list->schedule;
    const Thread *thread = slice_thread(schedule, mark->slice);
    const uint32_t cpu = schedule->lanes[mark->slice->lane].cpu;
    const uint32_t colour = slices_colour(mark->band->list, slices_key(mark->band->list, mark->slice));
    const Font font = {MIN(box.height - 1, 11), key_label_colour(plot->canvas, colour, mark->slice->stall)};
    const Word names[] = {plot->by_thread ? format_word("cpu%u", cpu) : thread_name(thread),
                          plot->by_thread ? format_word("%u", cpu) : format_word("%s", thread->label)};
    for (size_t i = 0; font.size >= 7 && i < COUNT_OF(names); i++) {
        const double spare = box.width - font_width(font, names[i].text);
        if (spare >= (i == 0 ? 10 : 4)) {
            canvas_text(plot->canvas, box.x + MIN(spare / 2, 5), box.y + box.height / 2, font, names[i].text);
            return;
        }
    }
}

static bool goes_on(const Mark *mark, const Mark *next) {
    return mark->band == next->band && mark->slice->time.end == next->slice->time.start &&
           mark->slice->thread == next->slice->thread && mark->slice->lane == next->slice->lane;
}

/* Slices in which a thread runs and stalls by turns share one label, on the widest. */
static void label_marks(const Plot *plot, const Marks *marks) {
    const Mark *widest = NULL;
    ARRAY_EACH (mark, marks) {
        widest = widest && widest->length >= mark->length ? widest : mark;
        if (mark != ARRAY_LAST(marks) && goes_on(mark, mark + 1))
            continue;
        label_mark(plot, widest);
        widest = NULL;
    }
}

static void draw_mark(const Plot *plot, const Mark *mark, Text *tooltip) {
    const Slice *slice = mark->slice;
    const uint32_t key = slices_key(mark->band->list, slice);
    Box box = plot_box(plot, mark->band, slice->time);
    /* A hairline parts two wide slices, whose colours may be the same. */
    box.width = MAX(box.width - (box.width > 6 && slice->switches ? 0.5 : 0), THINNEST_SLICE_PIXELS);
    describe_slice(mark->band->list->schedule, slice, tooltip);
    canvas_box(plot->canvas, box, key_paint(slices_colour(mark->band->list, key), slice->stall).text,
               text_string(tooltip));
    plot->shown->key_pixels[key] += box.width;
    plot->shown->stalls |= slice->stall;
}

typedef struct {
    double middle, height; /* as shares of the band's height */
    Ink ink;
} Bar;

/* Draws the lit columns as one bar with gaps, and returns whether there were any. */
static bool draw_lit(const Plot *plot, const Band *band, const Columns *columns, Bar bar) {
    FILE *out = plot->canvas->out;
    const double pixels = plot->width / (double)columns->count;
    bool any = false;
    for (size_t first = 0, end; first < columns->count; first = end + 1) {
        for (end = first; end < columns->count && columns->lit[end];)
            end++;
        if (end == first)
            continue;
        if (!any)
            fprintf(out, "<path transform=\"matrix(%g 0 0 1 %g %g)\" stroke=\"%s\" stroke-width=\"%g\" d=\"",
                    pixels, plot->left, band->y + bar.middle * plot->band_height,
                    canvas_ink(plot->canvas, bar.ink), bar.height * plot->band_height);
        any = true;
        fprintf(out, "M%zu 0h%zu", first, end - first);
    }
    fputs(any ? "\"/>\n" : "", out);
    return any;
}

/* What lies behind the chosen slices: time spent waiting for a core or a thread, and the other slices. */
static void draw_backdrop(const Plot *plot, const Band *band, Columns *columns) {
    for (size_t i = 0; i < columns->count; i++)
        columns->lit[i] = columns->looks[i].gap == LOOK_WAIT;
    const Lighting *lighting = plot->display->lighting;
    *(lighting && lighting->has_waits ? &plot->shown->lock_waits
      : plot->by_thread               ? &plot->shown->runnable
                                      : &plot->shown->waits) |=
        draw_lit(plot, band, columns, (Bar){0.5, WAITING_BAR_SHARE, INK_CHART});
    if (!plot->filtered && !lighting)
        return;
    for (size_t i = 0; i < columns->count; i++) {
        const Sums *sums = &columns->looks[i].summary.sums;
        columns->lit[i] = 2 * (sums->run + sums->stall) >= range_length(columns->looks[i].time);
    }
    *(lighting ? &plot->shown->unlit : &plot->shown->others) |=
        draw_lit(plot, band, columns, (Bar){0.5, 1, INK_OTHERS});
}

/* Hollows slices out where they spin, and underlines those of a thread where it is in the kernel. */
static void draw_overlays(const Plot *plot, const Band *band, Columns *columns) {
    classify_columns(band->list, band->id, columns->edges, columns->count, columns->looks);
    classify_spinning(plot->display, band->list, band->id, columns->looks, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        columns->lit[i] = columns->looks[i].look == LOOK_SPIN;
    plot->shown->spins |= draw_lit(plot, band, columns, (Bar){0.5, SPIN_BAR_SHARE, INK_OTHERS});
    for (size_t i = 0; i < columns->count; i++) {
        const ColumnLook *column = &columns->looks[i];
        columns->lit[i] = column->look == LOOK_CALL && column_share(column, column->summary.sums.run) >= 0.5;
    }
    plot->shown->calls |=
        draw_lit(plot, band, columns, (Bar){1 - CALL_BAR_SHARE / 2, CALL_BAR_SHARE, INK_TEXT});
}

/* A list knows nothing of the scope, so this walks the chosen slices. A column goes to its longest. */
static void summarise_chosen(const Plot *plot, const Band *band, Columns *columns) {
    Time *longest = NEW(Time, columns->count);
    for (size_t i = 0; i < columns->count; i++)
        columns->looks[i].summary = (ColumnSummary){0};
    for (SliceIterator each = iterator_begin(band->list, &plot->excerpt->scope); iterator_next(&each);) {
        const Range time = each.part.time;
        const size_t last = column_at(columns, MAX(time.start, time.end - 1));
        for (size_t i = column_at(columns, time.start); i <= last; i++) {
            ColumnSummary *summary = &columns->looks[i].summary;
            const Time overlap = range_overlap(time, columns->looks[i].time);
            *(each.part.stall ? &summary->sums.stall : &summary->sums.run) += overlap;
            summary->slices++;
            summary->main = overlap >= longest[i] ? slices_key(band->list, &each.part) : summary->main;
            longest[i] = MAX(longest[i], overlap);
        }
    }
    for (size_t i = 0; i < columns->count; i++)
        classify_column(band->list, band->id, &columns->looks[i]);
    free(longest);
}

static uint8_t paint_of(const ColumnLook *column) {
    if (column->summary.slices == 0 || column->unlit)
        return PAINT_NONE;
    if (column->crowded && (column->look != LOOK_STALL || column->subject == NO_FUNCTION))
        return PAINT_CROWD;
    return (uint8_t)(column->colour % KEY_COLOURS + (column->look == LOOK_STALL ? KEY_COLOURS : 0));
}

/* Each column is a stroke as tall as it is busy, and the strokes of one paint are one path. */
static void draw_columns(const Plot *plot, const Band *band, Columns *columns) {
    FILE *out = plot->canvas->out;
    const double pixels = plot->width / (double)columns->count;
    uint32_t used = 0;
    for (size_t i = 0; i < columns->count; i++) {
        const uint8_t paint = columns->paints[i] = paint_of(&columns->looks[i]);
        used |= UINT32_C(1) << paint;
        if (paint < PAINT_CROWD)
            plot->shown->key_pixels[columns->looks[i].subject] += pixels;
    }
    for (uint32_t paint = 0; paint < PAINT_NONE; paint++) {
        if (!(used >> paint & 1))
            continue;
        const bool crowd = paint == PAINT_CROWD, stall = !crowd && paint >= KEY_COLOURS;
        plot->shown->crowds |= crowd;
        plot->shown->stalls |= stall;
        plot->shown->columns = true;
        fprintf(out, "<path transform=\"matrix(%g 0 0 -1 %g %g)\" stroke=\"%s\" d=\"M0 0", pixels,
                plot->left + pixels / 2, band->y + plot->band_height,
                crowd ? canvas_ink(plot->canvas, INK_CROWD) : key_paint(paint, stall).text);
        for (size_t i = 0; i < columns->count; i++) {
            const Sums *sums = &columns->looks[i].summary.sums;
            const double busy =
                (double)(sums->run + sums->stall) / (double)range_length(columns->looks[i].time);
            if (columns->paints[i] == paint)
                fprintf(out, "M%zu 0v%ld", i, MAX(lround(MIN(busy, 1) * plot->band_height), 1));
        }
        fputs("\"/>\n", out);
    }
}

/* A column is left out if the marks are all that it holds. */
static void discount_mark(const Plot *plot, const Mark *mark, Columns *columns) {
    const Range time = range_clip(mark->slice->time, plot->range);
    const size_t last = column_at(columns, time.end - 1);
    for (size_t i = column_at(columns, time.start); i <= last; i++)
        columns->looks[i].summary.slices -= columns->looks[i].summary.slices > 0;
}

void plot_slices(const Plot *plot, size_t budget, Task *task) {
    Columns columns = columns_new(plot);
    Marks marks = {0};
    Text tooltip = {0};
    const bool by_code = display_colouring(plot->display) != COLOUR_BY_THREAD ||
                         plot->display->lighting; /* a slice then has many colours */
    const bool all_marked = !by_code && gather_all(plot, budget, &marks);
    if (!all_marked && !by_code)
        gather_widest(plot, &columns, budget, &marks);

    size_t next = 0;
    fputs("<g fill=\"none\" shape-rendering=\"crispEdges\">\n", plot->canvas->out);
    for (size_t i = 0; i < plot->bands.count && !task_cancelled(task); i++) {
        const Band *band = &plot->bands.at[i];
        classify_columns(band->list, band->id, columns.edges, columns.count, columns.looks);
        classify_by_lighting(plot->display, band->list, band->id, columns.looks, columns.count);
        draw_backdrop(plot, band, &columns);
        task_advance(task, 1);
        if (all_marked)
            continue;
        if (plot->filtered && !plot->display->lighting)
            summarise_chosen(plot, band, &columns);
        for (; next < marks.count && marks.at[next].band == band; next++)
            discount_mark(plot, &marks.at[next], &columns);
        classify_by_code(plot->display, band->list, band->id, columns.looks, columns.count, &(bool){false});
        draw_columns(plot, band, &columns);
    }
    fputs("</g>\n", plot->canvas->out);
    ARRAY_EACH (mark, &marks)
        draw_mark(plot, mark, &tooltip);

    fputs("<g pointer-events=\"none\">\n", plot->canvas->out);
    for (size_t i = 0; (plot->by_thread || display_has_spins(plot->display)) && i < plot->bands.count &&
                       !task_cancelled(task);
         i++)
        draw_overlays(plot, &plot->bands.at[i], &columns);
    label_marks(plot, &marks);
    if (!plot->by_thread) {
        ARRAY_SORT(&marks, widest_first);
        while (!all_marked && marks.count &&
               mark_pixels(plot, ARRAY_LAST(&marks)) < ARROW_AMONG_COLUMNS_PIXELS)
            marks.count--;
        plot_arrows(plot, &marks);
    }
    fputs("</g>\n", plot->canvas->out);
    ARRAY_FREE(&tooltip);
    ARRAY_FREE(&marks);
    columns_free(&columns);
}
