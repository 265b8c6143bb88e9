/* Cache misses for the views, simulated in the background. */
#pragma once

#include "ui/app.h"

/* Why the current trace has none, or NULL. */
const char *why_no_misses(const App *app);
/* Of the whole schedule, with their series. NULL until they are there. */
const Misses *misses_for_lanes(App *app, const Display *display);
/* The same, without starting anything. */
const Misses *misses_latest(const App *app, const Display *display);
/* Of the current selection and filters, or else of the whole schedule; for a bundle, those that it keeps. */
const Misses *misses_for_tables(App *app);
