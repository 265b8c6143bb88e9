/* Fully associative caches that replace the least recently used line. */
#pragma once

#include "base/memory.h"
#include "model/caches/line_ids.h"

/* Items are in a ring, the latest used first. Item 0 is its head. */
typedef struct {
    uint32_t newer, older;
} Neighbours;

/* One of a fixed size, which remembers when each line was used. */
typedef struct {
    struct RecentLine {
        uint64_t line, used_at;
        uint32_t same_hash;
    } * lines;
    Neighbours *ring;
    uint32_t *hashed;
    uint32_t count, capacity, hash_shift;
} RecentLines;

#define NOT_RECENT UINT64_MAX

RecentLines recent_lines_new(uint32_t capacity);
void recent_lines_free(RecentLines *recent);
/* Returns the `now` of its latest use, or NOT_RECENT. */
uint64_t recent_lines_use(RecentLines *recent, uint64_t line, uint64_t now);

enum { DEPTH_CLASSES = 34 };

/* One of every size that is a power of two. A line at depth d is in the class of d's bit length, and each
 * class knows its last line, so a use costs a step for each class that the line rises through. Empty when
 * zeroed. */
typedef struct {
    LineIds ids;
    ARRAY(Neighbours) ring;
    ARRAY(uint8_t) classes; /* plus 1; 0 for a line that has not been used */
    uint32_t lasts[DEPTH_CLASSES];
    uint64_t count;
} ReuseStack;

/* The line's class: it hits in a cache of two to that power lines, or more. DEPTH_CLASSES for its first use.
 */
uint32_t reuse_stack_use(ReuseStack *stack, uint64_t line);
void reuse_stack_free(ReuseStack *stack);
