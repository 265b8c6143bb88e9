/* Small numbers for lines, handed out a page at a time, so that what is kept of each can lie in an array. */
#pragma once

#include "base/map.h"

enum { PAGE_LINES = 64, PAGES_REMEMBERED = 256 };

/* Empty when zeroed. */
typedef struct {
    Map pages; /* each one's number, from 1 */
    struct {
        uint64_t page, number;
    } recent[PAGES_REMEMBERED];
} LineIds;

/* Never 0, and below line_id_limit(). */
static inline uint32_t line_id(LineIds *ids, uint64_t line) {
    const uint64_t page = line / PAGE_LINES, slot = page % PAGES_REMEMBERED;
    if (ids->recent[slot].page != page || !ids->recent[slot].number) {
        uint64_t *number = map_at(&ids->pages, page);
        ids->recent[slot].page = page;
        ids->recent[slot].number = *number = *number ? *number : ids->pages.count;
    }
    return (uint32_t)(ids->recent[slot].number * PAGE_LINES + line % PAGE_LINES);
}

static inline size_t line_id_limit(const LineIds *ids) {
    return (ids->pages.count + 1) * PAGE_LINES;
}

/* Gives the array a zeroed item for each id. */
#define COVER_LINE_IDS(array, ids)                                                                           \
    while ((array)->count < line_id_limit(ids))                                                              \
    ARRAY_PUSH(array, (__typeof__(*(array)->at)){0})
