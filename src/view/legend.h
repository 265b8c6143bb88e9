/* What the glyphs of a chart mean. */
#pragma once

#include "view/display.h"
#include "view/grid.h"

/* One glyph as it looks in the first thread's colour. */
void paint_sample(Pen *pen, Glyph glyph);
/* As many entries as the pen has room for. */
void paint_legend(Pen *pen, const Display *display, RowsKind kind);
