/* The code of the trace, for the views: read in the background on first need, and exact where it is looked
 * at. */
#pragma once

#include "ui/app.h"

/* The code; or NULL, after starting to read it unless that has failed. */
const Code *code_need(App *app);
/* The same, for a view that has nothing else to show: until then, it says why in the area. */
const Code *code_require(App *app, Area area);

/* Before each frame: gives the displays the code, and the current one exact stacks as they come. */
void stacks_update(App *app);

bool colouring_act(App *app, ActionId action);

/* The same two for the causes, which are found right after the code. */
const Causes *causes_need(App *app);
const Causes *causes_require(App *app, Area area);
/* Whether they are there. If not, `then` is called once they are, or the user is told why they cannot be. */
bool causes_await(App *app, void (*then)(App *app));
