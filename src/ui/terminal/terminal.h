/* The real terminal: the only part that knows ncurses. There is one, so its state is the process's. */
#pragma once

#include "base/error.h"
#include "ui/terminal/input.h"
#include "view/grid.h"

bool terminal_open(Error *error);
void terminal_close(void);

ColourDepth terminal_colours(void);
/* Asks the system, so it follows a resize. */
void terminal_size(int *width, int *height);

/* Gives the terminal back, stops the process as Ctrl-Z does, and takes it again when resumed. */
void terminal_suspend(void);
void terminal_show(const Grid *grid);
/* False when no input is waiting. */
bool terminal_read(Input *input, Text *pasted);
