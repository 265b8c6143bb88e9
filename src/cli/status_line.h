/* A line at the foot of the terminal that stays while another program writes above it. */
#pragma once

#include <stdbool.h>

/* On standard error, if that is a terminal. The text is ASCII, and `*is_shown` starts false. */
void status_line_show(bool *is_shown, const char *text);
void status_line_hide(bool *is_shown);
