/* A question on the bottom line. */
#pragma once

#include "ui/terminal/input.h"
#include "view/grid.h"

typedef struct App App;

/* Returns false, with the cause, to leave the question open. */
typedef bool PromptAnswer(App *app, const char *answer, Error *error);

typedef struct {
    PromptAnswer *answer; /* NULL when there is no question */
    char question[256];
    const char *example;
    Text typed;
    bool untouched; /* `typed` is a suggestion, which the first character replaces */
    bool one_key;   /* the first key is the answer */
    Error refusal;
} Prompt;

void prompt_open(Prompt *prompt, PromptAnswer *answer, const char *question, const char *suggestion,
                 const char *example);
void prompt_close(Prompt *prompt);
/* Adds the text, with a space for each line end. */
void prompt_paste(Prompt *prompt, const char *text);
void prompt_input(App *app, Prompt *prompt, Input input);
void prompt_paint(const Prompt *prompt, Grid *grid, int y);
