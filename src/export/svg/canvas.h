/* Colours and shapes for figures. Only attributes are used, since not every editor reads style sheets. */
#pragma once

#include "base/text.h"
#include "base/units.h"

typedef enum {
    INK_PAPER,
    INK_TEXT,
    INK_SOFT,
    INK_RULE,
    INK_BAND, /* a lane where nothing runs */
    INK_OTHERS,
    INK_CROWD,
    INK_CHART,
    INK_COUNT,
} Ink;

enum { KEY_COLOURS = 12 };

typedef struct {
    FILE *out;
    bool light;
} Canvas;

typedef struct {
    double x, y, width, height;
} Box;

typedef enum { ALIGN_START, ALIGN_MIDDLE, ALIGN_END } Alignment;

typedef struct {
    double size;
    const char *colour;
    Alignment alignment;
    bool bold;
} Font;

#define UNTRACED_PAINT "url(#untraced)"

const char *canvas_ink(const Canvas *canvas, Ink ink);

static inline Font soft_font(const Canvas *canvas, double size, Alignment alignment) {
    return (Font){size, canvas_ink(canvas, INK_SOFT), alignment};
}

/* The colour of a thread or CPU: solid, or hatched for a stall. */
Word key_paint(uint32_t key, bool stall);
/* For a label on top of that paint. */
const char *key_label_colour(const Canvas *canvas, uint32_t key, bool stall);

/* The root element, with the background and what key_paint() and the arrows refer to. */
void canvas_open(const Canvas *canvas, int width, int height, const char *title);
void canvas_close(const Canvas *canvas);

/* `tooltip` may be NULL. */
void canvas_box(const Canvas *canvas, Box box, const char *paint, const char *tooltip);
/* `y` is the middle of the line. Any bytes are safe in `text`. */
void canvas_text(const Canvas *canvas, double x, double y, Font font, const char *text);
/* The same, cut short with an ellipsis if it is wider than `room`. */
void canvas_text_within(const Canvas *canvas, double x, double y, Font font, const char *text, double room);
void canvas_arrow(const Canvas *canvas, double from_x, double from_y, double to_x, double to_y);
/* A zigzag in place of what lies in the box, for an axis that is not to scale there. */
void canvas_break(const Canvas *canvas, Box box);

/* On the generous side, since the reader's fonts are unknown. */
double font_width(Font font, const char *text);

/* Any bytes, as the text of an element. */
void write_xml_text(FILE *out, const char *text);
