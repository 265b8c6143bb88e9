/* Sending the cursor somewhere: to a slice, a migration, a time or a search hit. */
#pragma once

#include "ui/app.h"

bool search_act(App *app, ActionId action);

/* Makes the search that was waiting for the code. */
void search_resume(App *app);
/* Makes that function the search, and goes to its next call. */
void search_find_function(App *app, FunctionId function);

/* False, with a message, if the filter hides the spot. */
bool cursor_go_to(App *app, Spot spot);
