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
/* The item for a line that it lacks. */
uint32_t recent_lines_add(RecentLines *recent, uint64_t line);

static inline void ring_link_after(Neighbours *ring, uint32_t item, uint32_t newer) {
    const uint32_t older = ring[newer].older;
    ring[item].newer = newer;
    ring[item].older = older;
    ring[older].newer = ring[newer].older = item;
}

static inline void ring_make_latest(Neighbours *ring, uint32_t item) {
    const uint32_t newer = ring[item].newer, older = ring[item].older;
    ring[newer].older = older;
    ring[older].newer = newer;
    ring_link_after(ring, item, 0);
}

/* Where the line's item is named, or would be. */
static inline uint32_t *recent_link(const RecentLines *recent, uint64_t line) {
    uint32_t *link = &recent->hashed[line * UINT64_C(0x9e3779b97f4a7c15) >> recent->hash_shift];
    while (*link && recent->lines[*link].line != line)
        link = &recent->lines[*link].same_hash;
    return link;
}

/* Returns the `now` of its latest use, or NOT_RECENT. */
static inline uint64_t recent_lines_use(RecentLines *recent, uint64_t line, uint64_t now) {
    uint32_t item = *recent_link(recent, line);
    item = item ? item : recent_lines_add(recent, line);
    const uint64_t before = recent->lines[item].used_at;
    recent->lines[item].used_at = now;
    ring_make_latest(recent->ring, item);
    return before;
}

enum { TOP_CLASS = 3, TOP_LINES = 1 << TOP_CLASS, DEPTH_CLASSES = 34 };

/* One of every size that is a power of two. A line at depth d is in the class of d's bit length. Most uses
 * are of the latest few lines, which are in a short list. The others are in a ring where each class knows its
 * last, so a use costs a step for each class that the line rises through. Empty when zeroed. */
typedef struct {
    uint64_t top[TOP_LINES]; /* each plus 1 */
    LineIds ids;
    ARRAY(Neighbours) ring;
    ARRAY(uint8_t) classes; /* of those in the ring; 0 for a line that has never been there */
    uint32_t lasts[DEPTH_CLASSES];
    uint64_t count;
} ReuseStack;

/* The line's class: it hits in a cache of two to that power lines, or more. DEPTH_CLASSES for its first use.
 */
uint32_t reuse_stack_use(ReuseStack *stack, uint64_t line);
void reuse_stack_free(ReuseStack *stack);
