/* Exact stacks for what is on the screen, read in the background, and the colours that need them. */
#pragma once

#include "ui/app.h"

/* Before each frame: gives the displays the code, and the current one exact stacks as they come. */
void stacks_update(App *app);
bool colouring_act(App *app, ActionId action);
