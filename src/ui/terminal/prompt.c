#include "ui/terminal/prompt.h"

#include <string.h>

void prompt_open(Prompt *prompt, PromptAnswer *answer, const char *question, const char *suggestion,
                 const char *example) {
    *prompt = (Prompt){.answer = answer, .example = example, .untouched = true};
    snprintf(prompt->question, sizeof prompt->question, "%s", question);
    snprintf(prompt->typed, sizeof prompt->typed, "%s", suggestion);
}

static void submit(App *app, Prompt *prompt) {
    Prompt asked = *prompt;
    prompt->answer = NULL; /* before answering, which may ask the next question */
    if (!asked.answer(app, text_trim(asked.typed), &asked.refusal))
        *prompt = asked;
}

static void erase_character(char *text) {
    size_t length = strlen(text);
    while (length > 0 && (text[--length] & 0xc0) == 0x80)
        continue;
    text[length] = '\0';
}

void prompt_input(App *app, Prompt *prompt, Input input) {
    const int32_t key = input.key == INPUT_SPACE ? ' ' : input.key;
    const bool is_character = key >= ' ' && key < INPUT_LEFT;
    if (key >= INPUT_PRESS)
        return;
    if (key == INPUT_ERASE_LINE || (is_character && prompt->untouched))
        prompt->typed[0] = '\0';
    prompt->untouched = false;
    prompt->refusal.kind = ERROR_NONE;

    const size_t length = strlen(prompt->typed);
    if (is_character && length + 8 < sizeof prompt->typed)
        snprintf(prompt->typed + length, 8, "%lc", (wint_t)key);
    if (key == INPUT_BACKSPACE)
        erase_character(prompt->typed);
    if (key == INPUT_ESCAPE)
        prompt->answer = NULL;
    else if (key == INPUT_ENTER || prompt->one_key)
        submit(app, prompt);
}

void prompt_paint(const Prompt *prompt, Grid *grid, int y) {
    Pen pen = pen_at(grid, 1, y);
    pen_print(&pen, ROLE_ACCENT, "%s ", prompt->question);
    const char *tail = prompt->typed;
    while (*tail && text_columns(tail) > pen.end - pen.x - 2)
        text_next(&tail);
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
