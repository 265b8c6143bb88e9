/* Writing notes, and going to them. */
#pragma once

#include "ui/app.h"

bool notes_act(App *app, ActionId action);
/* Reads them again, with any that another viewer has written. */
void notes_refresh(App *app);
/* Both take a note of the current trace. */
void notes_edit(App *app, const Note *note);
void notes_go_to(App *app, const Note *note);
