#include "view/legend.h"

#include <string.h>

void paint_sample(Pen *pen, Glyph glyph) {
    const Theme *theme = &pen->grid->theme;
    Style style = glyph == GLYPH_WAIT                              ? theme_style(theme, ROLE_WARNING)
                  : glyph == GLYPH_IDLE || glyph == GLYPH_UNTRACED ? theme_style(theme, ROLE_SOFT)
                                                                   : theme_ink(theme, 0);
    if (glyph == GLYPH_STALL && theme->colours == COLOURS_256)
        style.foreground = style.background = theme_on_tint(theme, 0).background;
    pen_write(pen, style, format_word("%lc", (wint_t)theme_glyph(theme, glyph)).text);
}

void paint_legend(Pen *pen, const Display *display, RowsKind kind) {
    const Timeline *timeline = display->timeline;
    const bool lanes = kind == ROWS_LANES;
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
        {lanes ? "idle" : "blocked", GLYPH_IDLE, true},
        {lanes ? "waiting" : "runnable", GLYPH_WAIT, !lanes || timeline->has_waits},
        {"in a call", GLYPH_CALL,
         !lanes && (timeline->has_stalls || timeline->schedule->trace->kernel_instrs)},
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
