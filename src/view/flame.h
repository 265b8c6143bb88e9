/* One thread's stacks against time: callers above, and callees below them. */
#pragma once

#include "view/display.h"

typedef struct {
    int first, end, level; /* columns, and the line from the top */
    FunctionId function;
    bool at_rest; /* the thread is off CPU, with this stack */
    bool is_inlined;
} FlameBar;

typedef struct {
    ARRAY(FlameBar) bars;
    int levels;
    NodeId trunk; /* the callers common to all that were left out for room; or ROOT_NODE */
    bool estimated;
} Flame;

/* Each column shows the stack that stands for it. A function that calls itself takes one level. If there are
 * more levels than `most_levels`, the last shows the innermost function. The display has the code. */
Flame flame_layout(const Display *display, ThreadId thread, const Time *edges, int columns, int most_levels);

/* The followed thread, or else the one at the cursor, or else the one that runs most in the scope. */
ThreadId flame_thread(const Display *display);
