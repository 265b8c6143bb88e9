#include "export/svg/plot.h"

#include "code/names/roles.h"
#include "export/svg/time.h"
#include "view/flame.h"

#include <stdlib.h>

enum { LEVEL_PIXELS = 17, COLUMN_PIXELS = 2, MOST_LEVELS = 40, HEADING_PIXELS = 26, LEAST_LABEL_PIXELS = 34 };

static void draw_bar(const Plot *plot, const FlameBar *bar, double top, double column_pixels) {
    const Canvas *canvas = plot->canvas;
    const Function *function = &plot->display->code->functions.at[bar->function];
    const double width = (bar->end - bar->first) * column_pixels;
    const Box box = {plot->left + bar->first * column_pixels, top + bar->level * LEVEL_PIXELS,
                     width - (width > 6 ? 0.5 : 0), LEVEL_PIXELS - 1};
    char *tooltip = memory_format("%s%s in %s%s", function->name, bar->is_inlined ? ", inlined," : "",
                                  function->module, bar->at_rest ? ", off CPU" : "");
    canvas_box(canvas, box,
               bar->at_rest ? canvas_ink(canvas, INK_BAND) : key_paint(function->rank, false).text, tooltip);
    free(tooltip);
    const Font font = {11, bar->at_rest ? canvas_ink(canvas, INK_SOFT)
                                        : key_label_colour(canvas, function->rank, false)};
    char *label = memory_format("%s%s", function->label, bar->is_inlined ? " " INLINED_MARK : "");
    if (width >= LEAST_LABEL_PIXELS)
        canvas_text_within(canvas, box.x + 3, box.y + box.height / 2, font, label, width - 6);
    free(label);
}

double plot_flame(const Plot *plot, double top) {
    const Display *display = plot->display;
    const ThreadId thread = flame_thread(display);
    const int columns = (int)plot->width / COLUMN_PIXELS;
    Time *edges = NEW(Time, (size_t)columns + 1);
    for (int i = 0; i <= columns; i++)
        edges[i] = viewport_edge(&plot->axis, i, columns);
    Flame flame = flame_layout(display, thread, edges, columns, MOST_LEVELS);
    char *heading =
        memory_format("Stacks of %s, %s%s", thread_name(&display->code->trace->threads.at[thread]).text,
                      thread_role(display->code, thread), flame.estimated ? " (estimated)" : "");
    canvas_text_within(plot->canvas, plot->left, top + HEADING_PIXELS / 2.0,
                       (Font){14, canvas_ink(plot->canvas, INK_TEXT), ALIGN_START, true}, heading,
                       plot->width);
    top += HEADING_PIXELS;
    const double bottom = plot_time_axis(plot, top, top + flame.levels * LEVEL_PIXELS);
    ARRAY_EACH (bar, &flame.bars)
        draw_bar(plot, bar, top, plot->width / columns);
    ARRAY_FREE(&flame.bars);
    free(heading);
    free(edges);
    return bottom;
}
