/* Why threads wait, on the lanes: following links, stepping through violations, and lighting a path or lock.
 */
#pragma once

#include "ui/app.h"

bool links_act(App *app, ActionId action);
/* To where the cursor was before the last link. The trail is not empty. */
void links_go_back(App *app);
/* Drops what points into the current schedule, before another takes its place. */
void links_forget(App *app);

Name name_of(const char *text);
/* Gives the display the lighting of that name as soon as it is ready. An empty name lights nothing. */
void links_light(App *app, Display *display, const Name *name);
