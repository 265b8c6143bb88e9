#include "model/caches/reuse.h"

static uint32_t bit_length(uint64_t value) {
    return value ? 64 - (uint32_t)__builtin_clzll(value) : 0;
}

RecentLines recent_lines_new(uint32_t capacity) {
    const uint32_t bits = bit_length(capacity) + 3;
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

uint32_t recent_lines_add(RecentLines *recent, uint64_t line) {
    uint32_t item = recent->ring->newer;
    if (recent->count < recent->capacity)
        ring_link_after(recent->ring, item = ++recent->count, 0);
    else
        *recent_link(recent, recent->lines[item].line) = recent->lines[item].same_hash;
    recent->lines[item] = (struct RecentLine){line, NOT_RECENT};
    return *recent_link(recent, line) = item;
}

/* Takes a line out of the ring, or makes room for a new one, and puts first the line that fell off the top.
 */
static uint32_t rise_from_ring(ReuseStack *stack, uint64_t line, uint64_t fallen) {
    const uint32_t id = line_id(&stack->ids, line), first = line_id(&stack->ids, fallen);
    COVER_LINE_IDS(&stack->ring, &stack->ids);
    COVER_LINE_IDS(&stack->classes, &stack->ids);
    Neighbours *ring = stack->ring.at;
    uint8_t *classes = stack->classes.at;
    const bool is_new = !classes[id];
    const uint32_t own = is_new ? bit_length(stack->count++) : classes[id];
    ring_link_after(ring, first, 0);
    classes[first] = TOP_CLASS + 1;
    if (is_new)
        ring_link_after(ring, stack->lasts[own] = id, ring->newer);
    if (stack->lasts[own] == id)
        stack->lasts[own] = ring[id].newer;
    for (uint32_t above = TOP_CLASS + 1; above < own; above++) {
        classes[stack->lasts[above]]++;
        stack->lasts[above] = ring[stack->lasts[above]].newer;
    }
    ring[ring[id].newer].older = ring[id].older;
    ring[ring[id].older].newer = ring[id].newer;
    return is_new ? DEPTH_CLASSES : own;
}

uint32_t reuse_stack_use(ReuseStack *stack, uint64_t line) {
    uint64_t displaced = line + 1, found = 0;
    uint32_t passed = 0;
#pragma GCC unroll 8
    for (uint32_t depth = 0; depth < TOP_LINES;
         depth++) { /* with no branch, since the depth cannot be predicted */
        const uint64_t here = stack->top[depth];
        stack->top[depth] = (here & found) | (displaced & ~found);
        found |= 0 - (uint64_t)(here == line + 1);
        passed += 1 + (uint32_t)found;
        displaced = here;
    }
    if (found)
        return bit_length(2 * passed + 1) - 1;
    if (displaced)
        return rise_from_ring(stack, line, displaced - 1);
    stack->count++;
    return DEPTH_CLASSES;
}

void reuse_stack_free(ReuseStack *stack) {
    map_free(&stack->ids.pages);
    ARRAY_FREE(&stack->ring);
    ARRAY_FREE(&stack->classes);
}
