#include "model/caches/reuse.h"

static void link_after(Neighbours *ring, uint32_t item, uint32_t newer) {
    ring[item] = (Neighbours){newer, ring[newer].older};
    ring[ring[newer].older].newer = item;
    ring[newer].older = item;
}

static void make_latest(Neighbours *ring, uint32_t item) {
    ring[ring[item].newer].older = ring[item].older;
    ring[ring[item].older].newer = ring[item].newer;
    link_after(ring, item, 0);
}

static uint32_t bit_length(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

RecentLines recent_lines_new(uint32_t capacity) {
    const uint32_t bits = bit_length(capacity) + 2;
    return (RecentLines){NEW(struct RecentLine, capacity + 1),
                         NEW(Neighbours, capacity + 1),
                         NEW(uint32_t, (size_t)1 << bits),
                         0,
                         capacity,
                         64 - bits};
}

void recent_lines_free(RecentLines *recent) {
    free(recent->lines);
    free(recent->ring);
    free(recent->hashed);
    *recent = (RecentLines){0};
}

/* Where the line's item is named, or would be. */
static uint32_t *link_to(const RecentLines *recent, uint64_t line) {
    uint32_t *link = &recent->hashed[line * UINT64_C(0x9e3779b97f4a7c15) >> recent->hash_shift];
    while (*link && recent->lines[*link].line != line)
        link = &recent->lines[*link].same_hash;
    return link;
}

uint64_t recent_lines_use(RecentLines *recent, uint64_t line, uint64_t now) {
    uint32_t item = *link_to(recent, line);
    const uint64_t before = item ? recent->lines[item].used_at : NOT_RECENT;
    if (!item) {
        if (recent->count < recent->capacity) {
            link_after(recent->ring, item = ++recent->count, 0);
        } else {
            item = recent->ring->newer;
            *link_to(recent, recent->lines[item].line) = recent->lines[item].same_hash;
        }
        recent->lines[item] = (struct RecentLine){line};
        *link_to(recent, line) = item;
    }
    recent->lines[item].used_at = now;
    make_latest(recent->ring, item);
    return before;
}

uint32_t reuse_stack_use(ReuseStack *stack, uint64_t line) {
    const uint32_t id = line_id(&stack->ids, line);
    COVER_LINE_IDS(&stack->ring, &stack->ids);
    COVER_LINE_IDS(&stack->classes, &stack->ids);
    Neighbours *ring = stack->ring.at;
    uint8_t *classes = stack->classes.at;
    const bool is_new = !classes[id];
    const uint32_t own = is_new ? bit_length(stack->count++) : classes[id] - 1U;
    if (is_new) {
        link_after(ring, id, ring->newer);
        stack->lasts[own] = id;
    }
    if (stack->lasts[own] == id)
        stack->lasts[own] = ring[id].newer;
    for (uint32_t above = 0; above < own; above++) {
        classes[stack->lasts[above]]++;
        stack->lasts[above] = ring[stack->lasts[above]].newer;
    }
    make_latest(ring, id);
    classes[id] = 1;
    stack->lasts[0] = id;
    return is_new ? DEPTH_CLASSES : own;
}

void reuse_stack_free(ReuseStack *stack) {
    map_free(&stack->ids.pages);
    ARRAY_FREE(&stack->ring);
    ARRAY_FREE(&stack->classes);
}
