#include "sync/play/lines.h"

Lines lines_new(size_t threads) {
    return (Lines){NEW(Standing, threads + 1)};
}

void lines_free(Lines *lines) {
    free(lines->threads);
    *lines = (Lines){0};
}

/* Hangs the later below the earlier, and returns that one. */
static uint32_t pair(Standing *threads, uint32_t one, uint32_t other) {
    const uint32_t early = threads[one].order < threads[other].order ? one : other,
                   late = one ^ other ^ early;
    threads[late].sibling = threads[early].child;
    threads[early].child = late;
    return early;
}

void line_join(Lines *lines, Line *line, ThreadId thread, uint32_t need) {
    Standing *threads = lines->threads;
    const uint32_t joiner = thread + 1;
    threads[joiner] = (Standing){(uint64_t)need << 32 | lines->arrivals++};
    if (!line->first)
        line->first = joiner;
    else if (threads[line->newest].order < threads[joiner].order)
        pair(threads, line->newest, joiner);
    else
        line->first = pair(threads, line->first, joiner);
    line->newest = joiner;
}

/* Its children are paired from the front, and the pairs then joined from the back. */
ThreadId line_leave(const Lines *lines, Line *line) {
    Standing *threads = lines->threads;
    const uint32_t leaver = line->first;
    uint32_t pairs = 0;
    for (uint32_t one = threads[leaver].child, next; one; one = next) {
        const uint32_t other = threads[one].sibling;
        next = threads[other].sibling;
        const uint32_t early = other ? pair(threads, one, other) : one;
        threads[early].sibling = pairs;
        pairs = early;
    }
    line->first = pairs;
    for (uint32_t one = threads[pairs].sibling, next; one; one = next) {
        next = threads[one].sibling;
        line->first = pair(threads, line->first, one);
    }
    line->newest = line->newest == leaver ? line->first : line->newest;
    return leaver - 1;
}
