#include "export/svg/table.h"

#include "view/reports/reports.h"

/* In pixels. */
enum { ROW_HEIGHT = 18, ROW_NAME_WIDTH = 40, COLUMN_GAP = 16, FONT_SIZE = 11 };

static Font cell_font(const Canvas *canvas, Alignment alignment, bool bold) {
    return (Font){FONT_SIZE, canvas_ink(canvas, INK_TEXT), alignment, bold};
}

static double column_width(const Canvas *canvas, const ComparedFigure *column) {
    const Font font = cell_font(canvas, ALIGN_END, true);
    double width = font_width(font, column->heading);
    for (size_t row = 0; row < COMPARED_ROWS; row++)
        width = MAX(width, font_width(font, column->cells[row].text));
    return width + COLUMN_GAP;
}

/* Row -1 has the headings. */
static double row_middle(Box room, int row) {
    return room.y + (row + 1.5) * ROW_HEIGHT;
}

static void draw_frame(const Canvas *canvas, Box room) {
    static const char *const NAMES[COMPARED_ROWS] = {"A", "B", "B − A"};
    for (int row = 0; row < COMPARED_ROWS; row++) {
        canvas_text(canvas, room.x, row_middle(room, row), cell_font(canvas, ALIGN_START, true), NAMES[row]);
        if (row != COMPARED_B)
            canvas_box(canvas, (Box){room.x, room.y + (row + 1) * ROW_HEIGHT, room.width, 0.5},
                       canvas_ink(canvas, INK_CHART), NULL);
    }
}

double table_draw(const Canvas *canvas, const Summary *a, const Summary *b, Box room) {
    const MainFigures figures = main_figures(a, b, true);
    for (size_t first = 0, end; first < figures.count; first = end) {
        double spare = room.width - ROW_NAME_WIDTH - column_width(canvas, &figures.at[first]);
        for (end = first + 1; end < figures.count && column_width(canvas, &figures.at[end]) <= spare; end++)
            spare -= column_width(canvas, &figures.at[end]);
        draw_frame(canvas, room);
        double x = room.x + ROW_NAME_WIDTH;
        for (const ComparedFigure *column = figures.at + first; column < figures.at + end; column++) {
            x += column_width(canvas, column) + spare / (double)(end - first);
            canvas_text(canvas, x, row_middle(room, -1), soft_font(canvas, FONT_SIZE, ALIGN_END),
                        column->heading);
            for (int row = 0; row < COMPARED_ROWS; row++)
                canvas_text(canvas, x, row_middle(room, row),
                            cell_font(canvas, ALIGN_END, row == COMPARED_DIFFERENCE),
                            column->cells[row].text);
        }
        room.y += (COMPARED_ROWS + 1.5) * ROW_HEIGHT;
    }
    return room.y;
}
