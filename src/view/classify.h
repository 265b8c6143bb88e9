/* What a column of time shows, and in what colour. The terminal and SVG both draw from this, so they agree.
 */
#pragma once

#include "view/display.h"

/* From LOOK_STALL on, a column holds slices. */
typedef enum {
    LOOK_NOTHING,
    LOOK_IDLE,
    LOOK_WAIT,
    LOOK_UNTRACED,
    LOOK_STALL,
    LOOK_CALL,
    LOOK_SPIN,
    LOOK_RUN
} Look;

typedef struct {
    Range time; /* never empty */
    ColumnSummary summary;
    Look look;
    Look gap;         /* of the time without slices */
    uint32_t subject; /* what it is coloured and labelled by: the main key, or a FunctionId */
    uint32_t colour;
    bool mixed;   /* several keys take turns, which is more than the edge between two */
    bool unlit;   /* something is lit, and nothing here */
    bool crowded; /* so many that the main one's colour would be noise */
} ColumnLook;

/* `id` is the list's lane or thread. Where there are more columns than ticks, several show the same tick. */
void classify_columns(const SliceList *list, uint32_t id, const Time *edges, size_t count,
                      ColumnLook *columns);

/* Decides again, after the summary has been changed. */
void classify_column(const SliceList *list, uint32_t id, ColumnLook *column);

enum { HEAT_LEVELS = 4 };

/* Colours the columns by their main thread's function, module or level of misses, if the display asks for
 * that. Sets
 * `*estimated` if some are too narrow to tell. */
void classify_by_code(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                      size_t count, bool *estimated);
/* Marks the columns whose main thread mostly spins, once the display knows where threads do. */
void classify_spinning(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                       size_t count);
/* With a lighting: a column with anything lit shows only that, and a gap shows a wait that is marked. */
void classify_by_lighting(const Display *display, const SliceList *list, uint32_t id, ColumnLook *columns,
                          size_t count);
/* What to call a subject, when colouring by code. */
const char *code_subject_name(const Display *display, FunctionId subject);
uint32_t code_subject_colour(const Display *display, FunctionId subject);

static inline double column_share(const ColumnLook *column, Time time) {
    return (double)time / (double)range_length(column->time);
}
