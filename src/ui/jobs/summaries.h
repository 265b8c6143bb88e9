/* Statistics for the views, counted in the background as the range changes. */
#pragma once

#include "ui/app.h"

/* The summary of the display's scope; while that is being counted, an earlier one or NULL. */
const Summary *summary_for(App *app, const Display *display, bool in_depth);
/* The one last counted, or NULL. */
const Summary *summary_latest(const App *app, const Display *display);
