#include "export/svg/canvas.h"

#include <math.h>
#include <string.h>

#define FONT_FAMILY "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"

/* Okabe and Ito's seven, then five that stay apart from those under simulated protanopia,
 * deuteranopia and tritanopia. All stand out on both backgrounds. */
static const struct {
    const char *colour;
    bool dark;
} KEYS[KEY_COLOURS] = {{"#0072b2", true}, {"#e69f00"},       {"#009e73", true}, {"#cc79a7"},
                       {"#56b4e9"},       {"#d55e00", true}, {"#f0e442"},       {"#963a35", true},
                       {"#6fe0d8"},       {"#6d4573", true}, {"#a6c47a"},       {"#5145b5", true}};

const char *canvas_ink(const Canvas *canvas, Ink ink) {
    static const char *const DARK_AND_LIGHT[INK_COUNT][2] = {
        [INK_PAPER] = {"#14171c", "#ffffff"}, [INK_TEXT] = {"#e8eaee", "#1a1d23"},
        [INK_SOFT] = {"#9ba3b0", "#5c6470"},  [INK_RULE] = {"#363c47", "#d9dde3"},
        [INK_BAND] = {"#1f242c", "#f1f3f6"},  [INK_OTHERS] = {"#444b57", "#c9ced6"},
        [INK_CROWD] = {"#8591a5", "#66748c"}, [INK_CHART] = {"#66748c", "#8e9bb0"}};
    return DARK_AND_LIGHT[ink][canvas->light];
}

Word key_paint(uint32_t key, bool stall) {
    return stall ? format_word("url(#s%u)", key % KEY_COLOURS)
                 : format_word("%s", KEYS[key % KEY_COLOURS].colour);
}

const char *key_label_colour(const Canvas *canvas, uint32_t key, bool stall) {
    return stall ? canvas_ink(canvas, INK_TEXT) : KEYS[key % KEY_COLOURS].dark ? "#fff" : "#111";
}

/* Line ends are kept for tooltips; elsewhere they show as a space. */
static void escape(FILE *out, const char *text, const char *end) {
    while (text < end) {
        const char *start = text;
        switch (text_next(&text)) {
        case '&': fputs("&amp;", out); break;
        case '<': fputs("&lt;", out); break;
        case '>': fputs("&gt;", out); break;
        case '?': putc(*start == '\n' ? '\n' : '?', out); break;
        default: fwrite(start, 1, (size_t)(text - start), out);
        }
    }
}

void write_xml_text(FILE *out, const char *text) {
    escape(out, text, strchr(text, '\0'));
}

static void write_title(FILE *out, const char *text) {
    fputs("<title>", out);
    write_xml_text(out, text);
    fputs("</title>", out);
}

static void define_hatching(FILE *out, const char *id, const char *colour, const char *ground, int degrees) {
    fprintf(out,
            "<pattern id=\"%s\" width=\"4\" height=\"4\" patternUnits=\"userSpaceOnUse\" "
            "patternTransform=\"rotate(%d)\"><rect width=\"4\" height=\"4\" fill=\"%s\"/>"
            "<g fill=\"%s\"><rect width=\"4\" height=\"4\" opacity=\".36\"/>"
            "<rect width=\"1\" height=\"4\" opacity=\".4\"/></g></pattern>\n",
            id, degrees, ground, colour);
}

void canvas_open(const Canvas *canvas, int width, int height, const char *title) {
    FILE *out = canvas->out;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\" "
            "font-family=\"" FONT_FAMILY "\">\n",
            width, height, width, height);
    write_title(out, title);
    fputs("\n<defs>\n", out);
    for (uint32_t key = 0; key < KEY_COLOURS; key++)
        define_hatching(out, format_word("s%u", key).text, KEYS[key].colour, canvas_ink(canvas, INK_BAND),
                        45);
    define_hatching(out, "untraced", canvas_ink(canvas, INK_CHART), "none", -45);
    fprintf(
        out,
        "<marker id=\"tip\" markerUnits=\"userSpaceOnUse\" markerWidth=\"6\" markerHeight=\"5\" refX=\"5\" "
        "refY=\"2.5\" orient=\"auto\"><path d=\"M0 0L6 2.5L0 5z\" fill=\"%s\"/></marker>\n</defs>\n",
        canvas_ink(canvas, INK_TEXT));
    canvas_box(canvas, (Box){0, 0, width, height}, canvas_ink(canvas, INK_PAPER), NULL);
}

void canvas_close(const Canvas *canvas) {
    fputs("</svg>\n", canvas->out);
}

/* For %g: a hundredth of a pixel is finer than any print. */
static double rounded(double pixels) {
    return round(pixels * 100) / 100;
}

void canvas_box(const Canvas *canvas, Box box, const char *paint, const char *tooltip) {
    fprintf(canvas->out, "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"%s\"%s", rounded(box.x),
            rounded(box.y), rounded(box.width), rounded(box.height), paint, tooltip ? ">" : "/>\n");
    if (tooltip) {
        write_title(canvas->out, tooltip);
        fputs("</rect>\n", canvas->out);
    }
}

static double character_width(Font font, wchar_t character) {
    const double ems = character > '~'                        ? 0.62 * wcwidth(character)
                       : strchr(" .,:;'ijlft()I", character)  ? 0.33
                       : strchr("mwMW%@", character)          ? 0.92
                       : character >= 'A' && character <= 'Z' ? 0.72
                                                              : 0.6;
    return ems * font.size * (font.bold ? 1.1 : 1);
}

double font_width(Font font, const char *text) {
    double width = 0;
    while (*text)
        width += character_width(font, text_next(&text));
    return width;
}

void canvas_text_within(const Canvas *canvas, double x, double y, Font font, const char *text, double room) {
    static const char *const ANCHORS[] = {
        [ALIGN_START] = "", [ALIGN_MIDDLE] = " text-anchor=\"middle\"", [ALIGN_END] = " text-anchor=\"end\""};
    const bool cut = font_width(font, text) > room;
    const char *end = cut ? text : strchr(text, '\0');
    for (double used = 2 * font.size; *end && used < room;)
        used += character_width(font, text_next(&end));
    fprintf(canvas->out, "<text x=\"%g\" y=\"%g\" font-size=\"%g\" fill=\"%s\"%s%s>", rounded(x),
            rounded(y + 0.35 * font.size), rounded(font.size), font.colour, ANCHORS[font.alignment],
            font.bold ? " font-weight=\"bold\"" : "");
    escape(canvas->out, text, end);
    fputs(cut ? "…</text>\n" : "</text>\n", canvas->out);
}

void canvas_text(const Canvas *canvas, double x, double y, Font font, const char *text) {
    canvas_text_within(canvas, x, y, font, text, INFINITY);
}

void canvas_arrow(const Canvas *canvas, double from_x, double from_y, double to_x, double to_y) {
    fprintf(canvas->out,
            "<path d=\"M%g %gL%g %g\" stroke=\"%s\" stroke-width=\".8\" opacity=\".8\" "
            "marker-end=\"url(#tip)\"/>\n",
            rounded(from_x), rounded(from_y), rounded(to_x), rounded(to_y), canvas_ink(canvas, INK_TEXT));
}

void canvas_break(const Canvas *canvas, Box box) {
    const long teeth = MAX(lround(box.width / box.height), 1);
    const double quarter = box.width / (double)teeth / 4;
    canvas_box(canvas, box, canvas_ink(canvas, INK_PAPER), NULL);
    fprintf(canvas->out, "<path fill=\"none\" stroke=\"%s\" stroke-linejoin=\"round\" d=\"M%g %g",
            canvas_ink(canvas, INK_TEXT), rounded(box.x), rounded(box.y + box.height / 2));
    for (long i = 0; i < teeth; i++)
        fprintf(canvas->out, "l%g %g %g %g %g %g", quarter, -box.height / 2, 2 * quarter, box.height, quarter,
                -box.height / 2);
    fputs("\"/>\n", canvas->out);
}
