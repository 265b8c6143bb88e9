/* A few runs that are in order are merged. Anything else gets a radix sort over the bits in which its keys
 * differ: from the highest until the parts fit in the processor's cache, and within those from the lowest. */
#include "base/sort.h"

#include <string.h>

enum {
    FEW_ITEMS = 48,
    FEW_RUNS = 8,
    LOW_DIGIT_BITS = 11,
    HIGH_DIGIT_BITS = 8, /* each value is a page to write to, and the processor knows only so many */
    CACHED_BYTES = 1 << 18
};

typedef struct {
    uint64_t *at, *spare; /* of the same size */
    size_t count, item_words;
} Items;

typedef struct {
    size_t count;                /* FEW_RUNS + 1 for any more */
    size_t starts[FEW_RUNS + 2]; /* and then their end */
} Runs;

static uint64_t key_at(Items items, size_t index) {
    return items.at[index * items.item_words];
}

/* A copy of a known size is a move or two, and of any other a call. */
static inline void copy_item(uint64_t *to, const uint64_t *from, size_t item_words) {
    switch (item_words) {
    case 2: memcpy(to, from, 2 * sizeof *to); break;
    case 3: memcpy(to, from, 3 * sizeof *to); break;
    case 4: memcpy(to, from, 4 * sizeof *to); break;
    case 5: memcpy(to, from, 5 * sizeof *to); break;
    default: memcpy(to, from, item_words * sizeof *to);
    }
}

static Items swapped(Items items) {
    return (Items){items.spare, items.at, items.count, items.item_words};
}

static Runs find_runs(Items items) {
    Runs runs = {1};
    for (size_t i = 1; i < items.count && runs.count <= FEW_RUNS; i++)
        if (key_at(items, i - 1) > key_at(items, i))
            runs.starts[runs.count++] = i;
    runs.starts[runs.count] = items.count;
    return runs;
}

static uint64_t differing_bits(Items items) {
    uint64_t differing = 0;
    for (size_t i = 1; i < items.count; i++)
        differing |= key_at(items, i) ^ key_at(items, 0);
    return differing;
}

static void insert_each(Items items) {
    const size_t words = items.item_words;
    for (size_t i = 1; i < items.count; i++) {
        for (uint64_t *at = items.at + i * words; at > items.at && at[0] < *(at - words); at -= words) {
            for (uint64_t *word = at; word < at + words; word++) {
                const uint64_t moved = *word;
                *word = *(word - words);
                *(word - words) = moved;
            }
        }
    }
}

/* Into the spare. */
static void merge_pair(Items items, size_t first, size_t middle, size_t end) {
    const size_t words = items.item_words;
    const uint64_t *left = items.at + first * words, *const left_end = items.at + middle * words;
    const uint64_t *right = left_end, *const right_end = items.at + end * words;
    for (uint64_t *to = items.spare + first * words; left < left_end || right < right_end; to += words) {
        const bool takes_right = left == left_end || (right < right_end && *right < *left);
        copy_item(to, takes_right ? right : left, words);
        right += takes_right ? words : 0;
        left += takes_right ? 0 : words;
    }
}

/* Each of the three ways to sort returns where it left the items. */
static uint64_t *merge_runs(Items items, const Runs *runs) {
    for (size_t width = 1; width < runs->count; width *= 2, items = swapped(items))
        for (size_t run = 0; run < runs->count; run += 2 * width)
            merge_pair(items, runs->starts[run], runs->starts[MIN(run + width, runs->count)],
                       runs->starts[MIN(run + 2 * width, runs->count)]);
    return items.at;
}

/* Into the spare, by a digit. `ends` comes back with the end of each of its values. */
static void deal(Items items, int shift, int bits, size_t *ends) {
    const size_t mask = ((size_t)1 << bits) - 1, words = items.item_words;
    memset(ends, 0, (mask + 1) * sizeof *ends);
    for (size_t i = 0; i < items.count; i++)
        ends[key_at(items, i) >> shift & mask]++;
    for (size_t digit = 0, start = 0; digit <= mask; digit++) {
        start += ends[digit];
        ends[digit] = start - ends[digit];
    }
    for (const uint64_t *item = items.at; item < items.at + items.count * words; item += words)
        copy_item(items.spare + ends[*item >> shift & mask]++ * words, item, words);
}

static uint64_t *deal_from_lowest(Items items, uint64_t differing) {
    const int width = 64 - __builtin_clzll(differing) - __builtin_ctzll(differing),
              passes = (width + LOW_DIGIT_BITS - 1) / LOW_DIGIT_BITS, bits = (width + passes - 1) / passes;
    size_t ends[1 << LOW_DIGIT_BITS];
    for (; differing; items = swapped(items)) {
        const int shift = __builtin_ctzll(differing);
        deal(items, shift, bits, ends);
        differing &= ~(((UINT64_C(1) << bits) - 1) << shift);
    }
    return items.at;
}

static void sort_runs(Items items, const Runs *runs, uint64_t *result);

static uint64_t *deal_from_highest(Items items, uint64_t differing) {
    size_t ends[1 << HIGH_DIGIT_BITS];
    deal(items, MAX(64 - __builtin_clzll(differing) - HIGH_DIGIT_BITS, 0), HIGH_DIGIT_BITS, ends);
    for (size_t digit = 0, start = 0; digit < COUNT_OF(ends); start = ends[digit++]) {
        const Items part = {items.spare + start * items.item_words, items.at + start * items.item_words,
                            ends[digit] - start, items.item_words};
        const Runs runs = find_runs(part);
        sort_runs(part, &runs, part.spare);
    }
    return items.at;
}

/* `result` is the items' own place or their spare. */
static void sort_runs(Items items, const Runs *runs, uint64_t *result) {
    const size_t bytes = items.count * items.item_words * sizeof *items.at;
    const uint64_t *sorted = items.at;
    if (items.count <= FEW_ITEMS)
        insert_each(items);
    else if (runs->count <= FEW_RUNS)
        sorted = merge_runs(items, runs);
    else
        sorted = (bytes > CACHED_BYTES ? deal_from_highest : deal_from_lowest)(items, differing_bits(items));
    if (sorted != result)
        memcpy(result, sorted, bytes);
}

void sort_by_key(void *items, size_t count, size_t item_bytes) {
    Items all = {items, NULL, count, item_bytes / sizeof(uint64_t)};
    const Runs runs = find_runs(all);
    if (runs.count == 1)
        return;
    ARRAY(uint64_t) spare = {0};
    ARRAY_RESERVE(&spare, count > FEW_ITEMS ? count * all.item_words : 0);
    all.spare = spare.at;
    sort_runs(all, &runs, items);
    ARRAY_FREE(&spare);
}
