#include "view/page.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MARGIN = 1, COLUMN_GAP = 2, FACT_LABEL_COLUMNS = 18 };

Page page_new(Theme theme, int width) {
    return (Page){.theme = theme, .width = MAX(width, 2 * FACT_LABEL_COLUMNS)};
}

Pen page_line(Page *page) {
    grid_grow(page, page->height + 1);
    return pen_at(page, MARGIN, page->height - 1);
}

void page_heading(Page *page, const char *heading, const char *remark) {
    if (page->height > 0)
        page_line(page);
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_HEADING, "%s  ", heading);
    page_wrap(pen.end - pen.x < FACT_LABEL_COLUMNS && *remark ? page_line(page) : pen, ROLE_SOFT, remark);
}

void page_wrap(Pen pen, Role role, const char *text) {
    const int indent = pen.x;
    for (;;) {
        const char *end = text, *space = NULL;
        for (int room = MAX(pen.end - indent, 2); *end;) {
            const char *next = end;
            space = *end == ' ' ? end : space;
            if ((room -= wcwidth(text_next(&next))) < 0)
                break;
            end = next;
        }
        end = *end && space && space > text ? space : end;
        pen_print(&pen, role, "%.*s", (int)(end - text), text);
        text = end + (*end == ' ');
        if (!*text)
            return;
        pen = page_line(pen.grid);
        pen.x = indent;
    }
}

void page_paragraph(Page *page, Role role, const char *text) {
    page_wrap(page_line(page), role, text);
}

void page_command(Page *page, Role role, const char *command) {
    for (bool quoted = false; *command;) {
        const char *end = command, *word_start = NULL, *reopening = quoted ? "'" : "";
        for (int room = page->width - 5; *end && room > 0; room--) {
            const wchar_t character = text_next(&end);
            quoted ^= character == '\'';
            if (character == '\\' && !quoted && *end) { /* an escaped quote stays whole */
                text_next(&end);
                room--;
            }
            word_start = character == ' ' && !quoted ? end : word_start;
        }
        if (*end && word_start) {
            end = word_start;
            quoted = false;
        }
        /* A backslash joins lines only outside quotes, and a margin would split a word. */
        Pen pen = page_line(page);
        pen.x = 0;
        pen_print(&pen, role, "%s%.*s%s", reopening, (int)(end - command), command,
                  !*end    ? ""
                  : quoted ? "'\\"
                           : "\\");
        command = end;
    }
}

void page_fact(Page *page, const char *label, const char *format, ...) {
    char value[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(value, sizeof value, format, arguments);
    va_end(arguments);
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "%-*s", FACT_LABEL_COLUMNS, label);
    page_wrap(pen, ROLE_TEXT, value);
}

void pen_bar(Pen *pen, Role role, int width, double share) {
    const int filled = share > 0 ? (int)MAX(round(share * width), 1) : 0;
    for (int i = 0; i < width; i++)
        pen_print(pen, i < filled ? role : ROLE_FAINT, i < filled ? "▇" : "·");
}

void table_add_styled(Table *table, Style style, Word word) {
    ARRAY_PUSH(&table->cells, (TableCell){word, style});
}

void table_add(Table *table, Role role, Word word) {
    table_add_styled(table, theme_style(&table->page->theme, role), word);
}

void table_headings(Table *table, const char *headings) {
    for (;; headings++) {
        const size_t length = strcspn(headings, "|");
        table_add(table, ROLE_SOFT, format_word("%.*s", (int)length, headings));
        headings += length;
        if (!*headings)
            return;
    }
}

void table_end_headings(Table *table) {
    table->columns = table->cells.count;
}

static void add_block(const Table *table, const int *widths, size_t first, size_t end) {
    for (const TableCell *row = table->cells.at; row < table->cells.at + table->cells.count;
         row += table->columns) {
        Pen pen = page_line(table->page);
        pen_write(&pen, row->style, row->word.text);
        int x = MARGIN + widths[0];
        for (size_t column = 1; column < end; column++) {
            if (column > table->more_keys && column < first)
                continue;
            x += COLUMN_GAP + widths[column];
            pen.x = x - text_columns(row[column].word.text);
            pen_write(&pen, row[column].style, row[column].word.text);
        }
    }
}

void table_finish(Table *table) {
    int *widths = NEW(int, table->columns);
    for (size_t i = 0; i < table->cells.count; i++) {
        const int columns = text_columns(table->cells.at[i].word.text);
        widths[i % table->columns] = MAX(widths[i % table->columns], columns);
    }
    int keys_width = MARGIN + widths[0];
    for (size_t i = 1; i <= table->more_keys; i++)
        keys_width += COLUMN_GAP + widths[i];
    for (size_t first = 1 + table->more_keys, end; first < table->columns; first = end) {
        int used = keys_width + COLUMN_GAP + widths[first];
        for (end = first + 1;
             end < table->columns && (used += COLUMN_GAP + widths[end]) <= table->page->width;)
            end++;
        if (first > 1 + table->more_keys)
            page_line(table->page);
        add_block(table, widths, first, end);
    }
    free(widths);
    ARRAY_FREE(&table->cells);
}
