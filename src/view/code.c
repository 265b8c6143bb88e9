/* The top of the Code picture: the lanes, and on their columns one thread's flame chart. */
#include "view/pictures.h"

#include "code/names/roles.h"
#include "view/flame.h"

#include <stdlib.h>

/* Without colours, a bar is told from the next by the mark at its start. */
static void paint_bar(Grid *grid, const Code *code, const FlameBar *bar, Area plot) {
    const Theme *theme = &grid->theme;
    const Function *function = &code->functions.at[bar->function];
    const bool coloured = theme->colours != COLOURS_NONE;
    const Style style = bar->at_rest ? theme_style(theme, ROLE_FAINT)
                        : coloured   ? theme_badge(theme, function->rank)
                                     : theme_style(theme, ROLE_TEXT);
    Pen pen = {grid, plot.x + bar->first, plot.y + bar->level, plot.x + bar->end};
    for (int x = pen.x; x < pen.end; x++)
        grid_put(grid, x, pen.y,
                 bar->at_rest ? theme_glyph(theme, GLYPH_IDLE)
                 : coloured   ? ' '
                              : L'─',
                 style);
    if (!coloured && !bar->at_rest)
        grid_put(grid, pen.x++, pen.y, '[', style);
    if (pen.end - pen.x >= MIN(text_columns(function->label), 4))
        pen_write(&pen, style, function->label);
    if (bar->is_inlined && pen_fits(&pen, " " INLINED_MARK))
        pen_write(&pen, style, " " INLINED_MARK);
}

static void paint_caption(Pen pen, const Display *display, ThreadId id, const Flame *flame) {
    const Thread *thread = &display_schedule(display)->trace->threads.at[id];
    pen_write(&pen, theme_badge(&pen.grid->theme, thread->colour), format_word(" %s ", thread->label).text);
    pen_print(&pen, ROLE_STRONG, " %s, tid %s", thread_role(display->code, id), thread_tid_text(thread).text);
    pen_print(&pen, ROLE_SOFT, "%s%s", flame->levels ? "" : "  is not alive in this range",
              !flame->estimated                 ? ""
              : display->code->trace->bundle_of ? "  ≈ exact stacks need the trace"
                                                : "  ≈ stacks are estimates");
    if (flame->trunk == ROOT_NODE)
        return;
    Text callers = {0};
    describe_stack(display->code, flame->trunk, (size_t)pen.end, &callers);
    pen_print(&pen, ROLE_SOFT, "  under %s", callers.at);
    ARRAY_FREE(&callers);
}

int paint_flame(Grid *grid, const Display *display, const Chart *lanes, Area area) {
    const ThreadId thread = flame_thread(display);
    const Area plot = {lanes->plot.x, area.y + 1, lanes->plot.width, area.height - 1};
    Time *edges = chart_edges(display, lanes);
    Flame flame = flame_layout(display, thread, edges, plot.width, MAX(plot.height, 1));
    grid_grow(grid, plot.y + flame.levels);
    paint_caption(pen_at(grid, 1, area.y), display, thread, &flame);
    ARRAY_EACH (bar, &flame.bars)
        paint_bar(grid, display->code, bar, plot);
    ARRAY_FREE(&flame.bars);
    free(edges);
    return plot.y + flame.levels;
}
