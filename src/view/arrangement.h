/* The ways of laying out a picture that both keys and options can ask for. */
#pragma once

#include "view/display.h"

/* The usual layout when zeroed. */
typedef struct {
    LaneOrder lane_order;
    ThreadOrder thread_order;
    const Thread *followed;            /* or NULL */
    const char *lit;                   /* as for lighting_new(); or NULL */
    const bool *pins[ROWS_KIND_COUNT]; /* as in a Display */
    Colouring colouring;
    bool dense, collapse_gaps, marks_spinning;
    bool shared_axis; /* when comparing; time is then to scale */
} Arrangement;

/* The orders as --sort takes them. Each list ends with NULL. */
extern const char *const LANE_ORDER_WORDS[LANE_ORDER_COUNT + 1],
    *const THREAD_ORDER_WORDS[THREAD_ORDER_COUNT + 1];

extern const char *const COLOURING_WORDS[COLOURING_COUNT + 1];

/* "cpu3,B,145": sets each kind's flags, for the caller to free; NULL for a kind that it does not name. */
bool choose_pins(const Trace *trace, const char *list, bool *pins[ROWS_KIND_COUNT], Error *error);

/* All but the shared axis and the lighting. Without `stats`, the threads keep their order. */
void display_arrange(Display *display, const Arrangement *arrangement, const Stats *stats);
/* The display whose visible range ends sooner gets the other's, even beyond its own end. */
void displays_share_axis(Display *one, Display *other);
