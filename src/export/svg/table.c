#include "export/svg/table.h"

#include "model/tables/tables.h"

enum { COMPARED_A, COMPARED_B, COMPARED_DIFFERENCE, COMPARED_ROWS };
/* In pixels. */
enum { ROW_HEIGHT = 18, ROW_NAME_WIDTH = 40, COLUMN_GAP = 16, FONT_SIZE = 11 };

static Font cell_font(const Canvas *canvas, Alignment alignment, bool bold) {
    return (Font){FONT_SIZE, canvas_ink(canvas, INK_TEXT), alignment, bold};
}

static const char *text_at(const Table *table, const TableColumn *column, size_t row) {
    return ((const Label *)cell_member(column, table_row(table, row)))->word.text;
}

static double column_width(const Canvas *canvas, const Table *table, const TableColumn *column) {
    const Font font = cell_font(canvas, ALIGN_END, true);
    double width = font_width(font, column->title);
    for (size_t row = 0; row < COMPARED_ROWS; row++)
        width = MAX(width, font_width(font, text_at(table, column, row)));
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
    Table table = comparison_across(a, b, true);
    const TableColumn *columns = table.columns.at;
    for (size_t first = 1, end; first < table.columns.count; first = end) {
        double spare = room.width - ROW_NAME_WIDTH - column_width(canvas, &table, &columns[first]);
        for (end = first + 1;
             end < table.columns.count && column_width(canvas, &table, &columns[end]) <= spare; end++)
            spare -= column_width(canvas, &table, &columns[end]);
        draw_frame(canvas, room);
        double x = room.x + ROW_NAME_WIDTH;
        for (const TableColumn *column = columns + first; column < columns + end; column++) {
            x += column_width(canvas, &table, column) + spare / (double)(end - first);
            canvas_text(canvas, x, row_middle(room, -1), soft_font(canvas, FONT_SIZE, ALIGN_END),
                        column->title);
            for (int row = 0; row < COMPARED_ROWS; row++)
                canvas_text(canvas, x, row_middle(room, row),
                            cell_font(canvas, ALIGN_END, row == COMPARED_DIFFERENCE),
                            text_at(&table, column, (size_t)row));
        }
        room.y += (COMPARED_ROWS + 1.5) * ROW_HEIGHT;
    }
    table_free(&table);
    return room.y;
}
