/* Statistics for the views, counted in the background as the range changes. */
#pragma once

#include "ui/app.h"

/* The analysis of the display's scope; while that is being counted, an earlier one or NULL. */
const Analysis *counting_analysis(App *app, const Display *display, bool in_depth);
/* The one last counted, or NULL. */
const Analysis *counting_latest(const App *app, const Display *display);
