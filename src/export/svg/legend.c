#include "export/svg/legend.h"

#include <math.h>
#include <string.h>

#include "view/classify.h"

enum { LINE_PIXELS = 19, SWATCH_WIDTH = 18, SWATCH_HEIGHT = 11, MOST_KEYS = 24 };

/* Entries flow from left to right, as words do. */
typedef struct {
    const Canvas *canvas;
    double left, right, x, y;
    double least_width; /* of an entry's words, to line entries up */
} Flow;

static Font entry_font(const Canvas *canvas) {
    return (Font){11, canvas_ink(canvas, INK_TEXT)};
}

static void end_line(Flow *flow) {
    flow->y += flow->x > flow->left ? LINE_PIXELS : 0;
    flow->x = flow->left;
}

/* Writes the words, and returns the place for the swatch before them. */
static Box add_entry(Flow *flow, const char *words) {
    const Font font = entry_font(flow->canvas);
    const double width = SWATCH_WIDTH + 6 + MAX(font_width(font, words), flow->least_width);
    if (flow->x + width > flow->right)
        end_line(flow);
    const Box swatch = {flow->x, flow->y, SWATCH_WIDTH, SWATCH_HEIGHT};
    canvas_text(flow->canvas, swatch.x + SWATCH_WIDTH + 6, swatch.y + swatch.height / 2, font, words);
    flow->x += ceil(width) + 14;
    return swatch;
}

static void add_swatch(Flow *flow, bool wanted, const char *words, const char *paint, double height) {
    if (wanted)
        canvas_box(flow->canvas, box_thinned(add_entry(flow, words), height), paint, NULL);
}

typedef struct {
    uint32_t key;
    double pixels;
} KeyShare;

static int by_key(const void *a, const void *b) {
    return COMPARE(((const KeyShare *)a)->key, ((const KeyShare *)b)->key);
}

static int largest_first(const void *a, const void *b) {
    const KeyShare *one = a, *other = b;
    return one->pixels != other->pixels ? COMPARE(other->pixels, one->pixels) : by_key(a, b);
}

static Word key_name(const Plot *plot, uint32_t key) {
    const Schedule *schedule = plot->excerpt->timeline->schedule;
    if (display_colouring(plot->display) != COLOUR_BY_THREAD)
        return format_word("%.40s", code_subject_name(plot->display, key));
    return plot->by_thread ? format_word("cpu%u", schedule->lanes[key].cpu)
                           : thread_name(&schedule->trace->threads.at[key]);
}

static uint32_t key_colour(const Plot *plot, uint32_t key) {
    return display_colouring(plot->display) != COLOUR_BY_THREAD ? code_subject_colour(plot->display, key)
                                                                : slices_colour(plot->bands.at[0].list, key);
}

/* Returns how many keys are drawn in the figure. Only the most visible are listed. */
static size_t add_keys(Flow *flow, const Plot *plot) {
    ARRAY(KeyShare) shares = {0};
    for (uint32_t key = 0; key < plot->shown->key_count; key++)
        if (plot->shown->key_pixels[key] > 0)
            ARRAY_PUSH(&shares, (KeyShare){key, plot->shown->key_pixels[key]});
    const size_t count = shares.count;
    ARRAY_SORT(&shares, largest_first);
    shares.count = MIN(count, MOST_KEYS);
    ARRAY_SORT(&shares, by_key);
    ARRAY_EACH (share, &shares)
        flow->least_width =
            MAX(flow->least_width, font_width(entry_font(flow->canvas), key_name(plot, share->key).text));
    ARRAY_EACH (share, &shares)
        add_swatch(flow, true, key_name(plot, share->key).text,
                   key_paint(key_colour(plot, share->key), false).text, SWATCH_HEIGHT);
    flow->least_width = 0;
    end_line(flow);
    ARRAY_FREE(&shares);
    return count;
}

static void add_states(Flow *flow, const Plot *plot) {
    const Canvas *canvas = plot->canvas;
    const Shown *shown = plot->shown;
    const double full = SWATCH_HEIGHT;
    add_swatch(flow, !plot->by_thread, "idle", canvas_ink(canvas, INK_BAND), full);
    add_swatch(flow, shown->stalls, "stalled", key_paint(0, true).text, full);
    add_swatch(flow, shown->calls, "in a system call", canvas_ink(canvas, INK_TEXT), CALL_BAR_SHARE * full);
    add_swatch(flow, shown->spins, "spinning", canvas_ink(canvas, INK_OTHERS), SPIN_BAR_SHARE * full);
    add_swatch(flow, shown->lock_waits, "waiting for the lock", canvas_ink(canvas, INK_CHART),
               WAITING_BAR_SHARE * full);
    add_swatch(flow, shown->unlit, "the rest", canvas_ink(canvas, INK_OTHERS), full);
    add_swatch(flow, shown->waits, "waiting for a thread", canvas_ink(canvas, INK_CHART),
               WAITING_BAR_SHARE * full);
    add_swatch(flow, shown->runnable, "runnable", canvas_ink(canvas, INK_CHART), WAITING_BAR_SHARE * full);
    add_swatch(flow, plot->by_thread, "blocked", canvas_ink(canvas, INK_CHART), 1);
    add_swatch(flow, shown->untraced, "untraced", UNTRACED_PAINT, full);
    add_swatch(flow, shown->others,
               plot->by_thread && plot->excerpt->scope.cpus ? "on other CPUs" : "other threads",
               canvas_ink(canvas, INK_OTHERS), full);
    add_swatch(flow, shown->crowds, plot->by_thread ? "many CPUs in turn" : "many threads in turn",
               canvas_ink(canvas, INK_CROWD), full);
    if (shown->breaks)
        canvas_break(canvas, box_thinned(add_entry(flow, "long gap, shortened"), full / 2));
    if (shown->arrows) {
        const Word words = shown->arrows == shown->migrations
                               ? format_word("migration")
                               : format_word("migration (%s of %s drawn)", format_count(shown->arrows).text,
                                             format_count(shown->migrations).text);
        const Box box = box_thinned(add_entry(flow, words.text), 0);
        canvas_arrow(canvas, box.x, box.y, box.x + box.width, box.y);
    }
    end_line(flow);
}

static void add_remarks(Figure *figure, const Plot *plot, size_t keys) {
    char *some_keys = memory_format("The %d most visible of %s %s are listed; colours recur.", MOST_KEYS,
                                    format_count(keys).text,
                                    display_colouring(plot->display) != COLOUR_BY_THREAD ? "names"
                                    : plot->by_thread                                    ? "CPUs"
                                                                                         : "threads");
    char *lit =
        plot->display->lighting ? memory_format("In colour: %s.", plot->display->lighting->name) : NULL;
    const struct {
        bool applies;
        const char *words;
    } remarks[] = {
        {lit != NULL, lit},
        {keys > MOST_KEYS, some_keys},
        {display_colouring(plot->display) == COLOUR_BY_MISSES,
         "Colours are misses of the first level per thousand instructions."},
        {plot->shown->stalls, "The chart on top counts running CPUs, with stalled ones faintly above them."},
        {plot->shown->some_threads, plot->by_thread
                                        ? "The chart on top and idle time count all threads."
                                        : "The chart, idle time and each lane's figures count all threads."},
        {plot->shown->columns, "Short slices are summed into columns, each as tall as it is busy."},
    };
    for (size_t i = 0; i < COUNT_OF(remarks); i++)
        if (remarks[i].applies)
            figure_paragraph(figure, plot->left, soft_font(plot->canvas, 11, ALIGN_START), remarks[i].words);
    free(some_keys);
    free(lit);
}

void legend_draw(Figure *figure, const Plot *plot) {
    const LegendChoice choice = figure->job->request->style.legend;
    if (choice == LEGEND_NONE)
        return;
    Flow flow = {.canvas = plot->canvas,
                 .left = plot->left,
                 .right = figure->right,
                 .x = plot->left,
                 .y = figure->y - 2};
    const size_t keys = add_keys(&flow, plot);
    add_states(&flow, plot);
    figure->y = flow.y;
    if (choice == LEGEND_FULL)
        add_remarks(figure, plot, keys);
}
