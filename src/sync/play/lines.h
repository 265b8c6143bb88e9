/* Lines of threads, each in order of a need and then of arrival. A thread is in one line at most.
 *
 * Each is a pairing heap, as thousands may come in any order. A thread that needs no less than the one before
 * it hangs below that one, so a line that forms in order costs no more than a list. */
#pragma once

#include "trace/trace.h"

/* Here and below, a thread is its ThreadId plus 1, and 0 is none. Empty when zeroed. */
typedef struct {
    uint32_t first, newest;
} Line;

typedef struct {
    uint64_t order; /* the need in the high half */
    uint32_t child, sibling;
} Standing;

typedef struct {
    Standing *threads; /* with a first that is unused */
    uint32_t arrivals;
} Lines;

Lines lines_new(size_t threads);
void lines_free(Lines *lines);

void line_join(Lines *lines, Line *line, ThreadId thread, uint32_t need);
/* Takes out the first. There is one. */
ThreadId line_leave(const Lines *lines, Line *line);

static inline uint32_t line_first_need(const Lines *lines, const Line *line) {
    return (uint32_t)(lines->threads[line->first].order >> 32);
}
