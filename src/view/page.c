#include "view/page.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

enum { MARGIN = 1, FACT_LABEL_COLUMNS = 18 };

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
            /* An option stays with its value where it can. */
            if (character == ' ' && !quoted && (*end == '-' || !word_start || *word_start != '-'))
                word_start = end;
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
    va_list arguments;
    va_start(arguments, format);
    char *value = memory_format_list(format, arguments);
    va_end(arguments);
    Pen pen = page_line(page);
    pen_print(&pen, ROLE_SOFT, "%-*s", FACT_LABEL_COLUMNS, label);
    page_wrap(pen, ROLE_TEXT, value);
    free(value);
}

void pen_bar(Pen *pen, Role role, int width, double share) {
    const int filled = share > 0 ? (int)MAX(round(share * width), 1) : 0;
    for (int i = 0; i < width; i++)
        pen_print(pen, i < filled ? role : ROLE_FAINT, i < filled ? "▇" : "·");
}

void page_warnings(Page *page, const Messages *warnings) {
    if (warnings->count && page->height > 0)
        page_line(page);
    ARRAY_EACH (warning, warnings) {
        Pen pen = page_line(page);
        pen_print(&pen, ROLE_WARNING, "Warning: ");
        page_wrap(pen, ROLE_WARNING, *warning);
    }
}
