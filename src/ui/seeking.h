/* Sending the cursor somewhere: to a slice, a migration, a time, a search hit or a waker. */
#pragma once

#include "ui/app.h"

bool seeking_act(App *app, ActionId action);

/* Makes the search that was waiting for the code. */
void seeking_resume(App *app);
/* Makes that function the search, and goes to its next call. */
void seeking_find_function(App *app, FunctionId function);
