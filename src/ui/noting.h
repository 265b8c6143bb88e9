/* Writing notes, and going to them. */
#pragma once

#include "ui/app.h"

bool noting_act(App *app, ActionId action);
/* Reads them again, with any that another viewer has written. */
void noting_refresh(App *app);
/* Both take a note of the current trace. */
void noting_edit(App *app, const Note *note);
void noting_go_to(App *app, const Note *note);
