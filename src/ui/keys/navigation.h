/* The cursor, the visible range and the selection, by keys and by mouse. */
#pragma once

#include "ui/app.h"

RowsKind app_rows_kind(const App *app);

/* Points the cursor at the slice under it, or else at the longest in its column. */
void cursor_find_slice(App *app);
/* After a change of view: keeps the cursor's slice if it has one. */
void cursor_settle(App *app);
void cursor_to_time(App *app, Time time);
/* Also brings the spot into sight. */
void display_go_to(Display *display, Spot spot);
/* Puts the cursor where most is running in the visible range. */
void cursor_to_activity(Display *display);
/* Shows a range with a margin. */
void display_fit(Display *display, Range range);

/* Where the instruction under the cursor of `from` runs in `to`; no slice if there is none. */
Spot same_work(const Display *to, const Display *from, RowsKind kind);
/* Selects the same columns. */
void display_take_selection(Display *to, const Display *from);
/* Follows the same thread, or in the other trace its partner. */
void display_take_followed(Display *to, const Display *from);
/* Gives `to` the zoom and selection of `from`, and a cursor on the same work in the same column. */
void display_take_place(Display *to, const Display *from, RowsKind kind);

void selection_follow_cursor(App *app);
bool navigation_act(App *app, ActionId action);
void navigation_point(App *app, Input input);
