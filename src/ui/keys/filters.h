/* Which rows are shown, and in what order. */
#pragma once

#include "ui/app.h"

/* `list` may be NULL or empty, for all. It names threads of the current trace. On failure the filter is as it
 * was. */
bool filter_set(const App *app, Filter *filter, RowsKind kind, const char *list, Error *error);
/* The same for a set that is already chosen. Takes it. */
void filter_take(const App *app, Filter *filter, RowsKind kind, bool *chosen);
void filter_free(Filter *filter);
/* Appends one trace's chosen rows as --pin takes them, and for threads --threads too. */
void filter_list_rows(const App *app, const Filter *filter, RowsKind kind, int side, Text *list);
/* Gives the display the app's filters and pins. */
void filters_apply(const App *app, Display *display);

bool filters_act(App *app, ActionId action);
