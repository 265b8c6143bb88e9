#include "ui/terminal/prompt.h"

#include <string.h>

void prompt_open(Prompt *prompt, PromptAnswer *answer, const char *question, const char *suggestion,
                 const char *example) {
    prompt_close(prompt);
    *prompt = (Prompt){.answer = answer, .example = example, .untouched = true};
    snprintf(prompt->question, sizeof prompt->question, "%s", question);
    text_append(&prompt->typed, "%s", suggestion);
}

void prompt_close(Prompt *prompt) {
    ARRAY_FREE(&prompt->typed);
    prompt->answer = NULL;
}

static void submit(App *app, Prompt *prompt) {
    Prompt asked = *prompt;
    *prompt = (Prompt){0}; /* before answering, which may ask the next question */
    char *answer = memory_format("%s", text_string(&asked.typed));
    if (asked.answer(app, text_trim(answer), &asked.refusal)) {
        prompt_close(&asked);
    } else {
        prompt_close(prompt);
        *prompt = asked;
    }
    free(answer);
}

static void keep_first(Text *text, size_t bytes) {
    text->count = bytes;
    text->at[bytes] = '\0';
}

static void erase_character(Text *text) {
    size_t length = text->count;
    while (length > 0 && (text->at[--length] & 0xc0) == 0x80)
        continue;
    keep_first(text, length);
}

static void begin_change(Prompt *prompt, bool adds) {
    if (adds && prompt->untouched)
        keep_first(&prompt->typed, 0);
    prompt->untouched = false;
    prompt->refusal.kind = ERROR_NONE;
}

void prompt_paste(Prompt *prompt, const char *text) {
    if (prompt->one_key)
        return;
    begin_change(prompt, true);
    for (size_t length; *text; text += length + strspn(text + length, "\t\r\n")) {
        length = strcspn(text, "\t\r\n");
        text_append(&prompt->typed, "%.*s%s", (int)length, text, text[length] ? " " : "");
    }
}

void prompt_input(App *app, Prompt *prompt, Input input) {
    const int32_t key = input.key == INPUT_SPACE ? ' ' : input.key;
    const bool is_character = key >= ' ' && key < INPUT_LEFT;
    if (key >= INPUT_PRESS)
        return;
    begin_change(prompt, is_character);
    if (is_character)
        text_append(&prompt->typed, "%lc", (wint_t)key);
    else if (key == INPUT_ERASE_LINE)
        keep_first(&prompt->typed, 0);
    else if (key == INPUT_BACKSPACE)
        erase_character(&prompt->typed);

    if (key == INPUT_ESCAPE)
        prompt_close(prompt);
    else if (key == INPUT_ENTER || prompt->one_key)
        submit(app, prompt);
}

void prompt_paint(const Prompt *prompt, Grid *grid, int y) {
    Pen pen = pen_at(grid, 1, y);
    pen_print(&pen, ROLE_ACCENT, "%s ", prompt->question);
    const char *tail = text_string(&prompt->typed);
    for (int columns = text_columns(tail); *tail && columns > pen.end - pen.x - 2;)
        columns -= wcwidth(text_next(&tail));
    pen_print(&pen, prompt->untouched ? ROLE_SELECTED : ROLE_STRONG, "%s", tail);
    Style caret = theme_style(&grid->theme, ROLE_TEXT);
    caret.attributes |= ATTRIBUTE_REVERSE;
    pen_write(&pen, caret, " ");
    pen_print(&pen, ROLE_FAINT, "  %s", prompt->example);
    if (prompt->refusal.kind != ERROR_NONE) {
        grid_fill(grid, (Area){0, y - 1, grid->width, 1}, ' ', ROLE_TEXT);
        pen = pen_at(grid, 1, y - 1);
        pen_print(&pen, ROLE_WARNING, "%s", prompt->refusal.message);
    }
}
