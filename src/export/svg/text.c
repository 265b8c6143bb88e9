/* A page of the terminal as a figure. Each run of one style is placed by its column, so any fixed font fits.
 */
#include <wchar.h>

#include "export/pictures.h"
#include "export/svg/figure.h"

enum { LINE_PIXELS = 16, FONT_PIXELS = 13, COLUMN_PIXELS = 8 };

static Word terminal_colour(const Canvas *canvas, int colour, Ink otherwise) {
    static const int LEVELS[] = {0, 95, 135, 175, 215, 255};
    enum { FIRST_OF_CUBE = 16, FIRST_GREY = 232 };
    const int cube = colour - FIRST_OF_CUBE, grey = 8 + 10 * (colour - FIRST_GREY);
    if (colour < FIRST_OF_CUBE)
        return format_word("%s", canvas_ink(canvas, otherwise));
    return colour >= FIRST_GREY
               ? format_word("#%02x%02x%02x", grey, grey, grey)
               : format_word("#%02x%02x%02x", LEVELS[cube / 36], LEVELS[cube / 6 % 6], LEVELS[cube % 6]);
}

static bool is_bar(wchar_t glyph) {
    return glyph >= L'▁' && glyph <= L'█';
}

static bool goes_with(const Cell *cell, const Cell *first) {
    return cell->style.foreground == first->style.foreground &&
           cell->style.background == first->style.background &&
           cell->style.attributes == first->style.attributes &&
           (is_bar(first->glyph) || first->glyph == ' ' ? cell->glyph == first->glyph
                                                        : !is_bar(cell->glyph) && cell->glyph != ' ');
}

static void draw_run(const Canvas *canvas, const Cell *first, const Cell *end, Box box) {
    const Word ink = terminal_colour(canvas, first->style.foreground, INK_TEXT);
    if (first->style.background != COLOUR_DEFAULT)
        canvas_box(canvas, box, terminal_colour(canvas, first->style.background, INK_PAPER).text, NULL);
    if (is_bar(first->glyph)) {
        const double height = box.height * (first->glyph - L'▁' + 1) / 8;
        canvas_box(canvas, (Box){box.x, box.y + box.height - height, box.width, height}, ink.text, NULL);
    } else if (first->glyph != ' ') {
        Text text = {0};
        for (const Cell *cell = first; cell < end; cell++)
            if (cell->glyph)
                text_append(&text, "%ls", cell_characters(cell).at);
        canvas_text(canvas, box.x, box.y + box.height / 2,
                    (Font){FONT_PIXELS, ink.text, ALIGN_START, first->style.attributes & ATTRIBUTE_BOLD},
                    text_string(&text));
        ARRAY_FREE(&text);
    }
}

static void draw_grid(Figure *figure, const Grid *grid) {
    figure->width = MAX(figure->width, grid->width * COLUMN_PIXELS + FIGURE_MARGIN);
    fputs("<g font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n", figure->canvas.out);
    const double top = figure->y;
    for (int y = 0; y < grid->height; y++) {
        figure->y = top + y * LINE_PIXELS;
        const Cell *row = grid_at(grid, 0, y);
        for (int first = 0, end; first < grid->width; first = end) {
            for (end = first + 1; end < grid->width && goes_with(&row[end], &row[first]);)
                end++;
            draw_run(&figure->canvas, &row[first], &row[end],
                     (Box){FIGURE_MARGIN + (first - 1) * COLUMN_PIXELS, figure->y,
                           (end - first) * COLUMN_PIXELS, LINE_PIXELS});
        }
    }
    figure->y = top + grid->height * LINE_PIXELS;
    fputs("</g>\n", figure->canvas.out);
}

bool draw_text_figure(Figure *figure) {
    const ExportRequest *request = figure->job->request;
    Page page = page_new((Theme){COLOURS_256, request->theme.light},
                         (figure->width - 2 * FIGURE_MARGIN) / COLUMN_PIXELS);
    const bool ok = request->screen || PICTURES[request->picture].fill(&page, figure->job);
    figure_title(figure, "");
    if (ok)
        draw_grid(figure, request->screen ? request->screen : &page);
    grid_free(&page);
    return ok;
}
