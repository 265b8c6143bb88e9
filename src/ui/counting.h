/* Statistics for the views, counted in the background as the range changes. */
#pragma once

#include "ui/app.h"

/* The analysis of the display's scope, or an earlier one, or NULL, while it is being counted. */
const Analysis *counting_analysis(App *app, Loaded *loaded, bool in_depth);
/* Drops all that was counted, as when the sets that it borrows are about to change. */
void counting_forget(App *app);
