/* The first job: the traces, and the schedules named on the command line. While a large trace is read, what
 * there is of it so far is shown, and each later part takes the place of the one before. */
#pragma once

#include "ui/app.h"

/* Its failure ends the program, with the cause in `app->failure`. */
void loading_start(App *app);
/* Takes in whatever it has ready. */
void loading_collect(App *app);
