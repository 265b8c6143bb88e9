#include "view/legend.h"

#include <string.h>

#include "model/timeline/code_on_time.h"
#include "view/classify.h"

void paint_sample(Pen *pen, Glyph glyph) {
    const Theme *theme = &pen->grid->theme;
    Style style = glyph == GLYPH_WAIT                              ? theme_style(theme, ROLE_WARNING)
                  : glyph == GLYPH_IDLE || glyph == GLYPH_UNTRACED ? theme_style(theme, ROLE_SOFT)
                                                                   : theme_ink(theme, 0);
    if (glyph == GLYPH_STALL && theme->colours == COLOURS_256)
        style.foreground = style.background = theme_on_tint(theme, 0).background;
    pen_write(pen, style, format_word("%lc", (wint_t)theme_glyph(theme, glyph)).text);
}

/* The functions or modules with the most instructions in the whole trace. */
static void paint_code_keys(Pen *pen, const Display *display) {
    enum { MOST_KEYS = 12, MOST_NAME_COLUMNS = 24 };
    FunctionId subjects[MOST_KEYS];
    for (size_t i = 0; i < MOST_KEYS; i++)
        subjects[i] = NO_FUNCTION;
    for (FunctionId id = 0; id < display->code->functions.count; id++)
        if (code_subject_colour(display, id) < MOST_KEYS)
            subjects[code_subject_colour(display, id)] = id;
    if (!display->detail_is_whole &&
        scope_use(display->timeline, &(Scope){viewport_visible(&display->viewport)}).sums.instrs <=
            DETAIL_MOST_INSTRS)
        pen_print(pen, ROLE_SOFT, "≈ ");
    for (uint32_t i = 0; i < MOST_KEYS && subjects[i] != NO_FUNCTION; i++) {
        const char *name = code_subject_name(display, subjects[i]);
        Pen entry = {pen->grid, pen->x, pen->y, pen->x + 2 + MIN(text_columns(name), MOST_NAME_COLUMNS)};
        if (entry.end > pen->end)
            return;
        pen_write(&entry, theme_ink(&pen->grid->theme, i), "█ ");
        pen_print(&entry, ROLE_SOFT, "%s", name);
        pen->x = entry.x + 2;
    }
}

static void paint_heat_keys(Pen *pen, const Display *display) {
    pen_print(pen, ROLE_SOFT, "L1 misses per K instrs:");
    for (uint32_t level = 0; level < HEAT_LEVELS; level++) {
        pen_write(pen, theme_ink(&pen->grid->theme, code_subject_colour(display, level)), " █ ");
        pen_print(pen, ROLE_SOFT, "%s", code_subject_name(display, level));
    }
}

void paint_legend(Pen *pen, const Display *display, RowsKind kind) {
    const Timeline *timeline = display->timeline;
    const bool lanes = kind == ROWS_LANES;
    if (display->lighting) {
        paint_sample(pen, GLYPH_RUN);
        pen_print(pen, ROLE_SOFT, " %s%s  ", display->lighting->has_waits ? "in " : "on ",
                  display->lighting->name);
        if (display->lighting->has_waits) {
            paint_sample(pen, GLYPH_WAIT);
            pen_print(pen, ROLE_SOFT, " waiting for it  ");
        }
        return;
    }
    if (display_colouring(display) != COLOUR_BY_THREAD) {
        (display->colouring == COLOUR_BY_MISSES ? paint_heat_keys : paint_code_keys)(pen, display);
        return;
    }
    if (lanes && display->dense && pen->grid->theme.colours == COLOURS_256) {
        pen_print(pen, ROLE_SOFT, "faint: stalled or little run; grey: many threads, by how busy");
        return;
    }
    const struct {
        const char *meaning;
        Glyph glyph;
        bool applies;
    } entries[] = {
        {"running", GLYPH_RUN, true},
        {"stalled", GLYPH_STALL, timeline->has_stalls},
        {"spinning", GLYPH_SPIN, display_has_spins(display)},
        {lanes ? "idle" : "blocked", GLYPH_IDLE, true},
        {lanes ? "waiting" : "runnable", GLYPH_WAIT, !lanes || timeline->has_waits},
        {"in a call", GLYPH_CALL,
         !lanes && (timeline->schedule->source->measured || timeline->schedule->trace->kernel_instrs)},
        {"other threads", GLYPH_OTHER,
         pen->grid->theme.colours == COLOURS_NONE &&
             ((lanes && display->threads) || display->followed != NO_THREAD)},
        {"untraced", GLYPH_UNTRACED, timeline->schedule->untraced.count > 0},
        {"migrates in", GLYPH_ARRIVES, lanes},
        {"out", GLYPH_DEPARTS, lanes},
        {"mixed", GLYPH_MIXED, true},
        {"mostly stalled", GLYPH_STALL_AND_RUN,
         timeline->has_stalls && pen->grid->theme.colours != COLOURS_256},
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        if (!entries[i].applies || pen->x + 2 + (int)strlen(entries[i].meaning) > pen->end)
            continue;
        paint_sample(pen, entries[i].glyph);
        pen_print(pen, ROLE_SOFT, " %s", entries[i].meaning);
        pen->x += 2;
    }
}
