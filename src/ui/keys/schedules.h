/* The schedules that the user has at hand, and making new ones. */
#pragma once

#include "ui/app.h"

/* Takes the timeline, which is of one of the app's traces. */
Loaded loaded_new(App *app, Timeline *timeline, Range range, bool kept);
void loaded_free(Loaded *loaded);
/* The knobs that a change starts from: the schedule's own, with as many cores as it has lanes. */
Knobs knobs_of(const Schedule *schedule);

/* Builds a synthetic schedule in the background. The old lanes stay up until it is ready. */
void schedules_change_knobs(App *app, const Knobs *knobs);
/* True if there are two schedules. Otherwise it makes a second, and shows Compare when that is ready. */
bool schedules_prepare_comparison(App *app);
/* In Compare, this moves the focus if `index` is the other schedule. */
void schedules_make_current(App *app, size_t index);

bool schedules_act(App *app, ActionId action);
