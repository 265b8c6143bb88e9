/* A radix sort from the lowest digit up, over only those bits in which the keys differ. */
#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 48 };

static uint64_t key_at(const uint64_t *words, size_t index, size_t item_words) {
    return words[index * item_words];
}

static void insert_each(uint64_t *words, size_t count, size_t item_words) {
    for (size_t i = 1; i < count; i++) {
        for (uint64_t *at = words + i * item_words; at > words && at[0] < *(at - item_words);
             at -= item_words) {
            for (uint64_t *word = at; word < at + item_words; word++) {
                const uint64_t moved = *word;
                *word = *(word - item_words);
                *(word - item_words) = moved;
            }
        }
    }
}

static void deal(const uint64_t *from, uint64_t *to, size_t count, size_t item_words, int shift) {
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[(key_at(from, i, item_words) >> shift) % DIGITS + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        starts[digit] += starts[digit - 1];
    for (const uint64_t *item = from; item < from + count * item_words; item += item_words) {
        uint64_t *place = to + starts[(*item >> shift) % DIGITS]++ * item_words;
        for (size_t word = 0; word < item_words; word++)
            place[word] = item[word];
    }
}

void sort_by_key(void *items, size_t count, size_t item_bytes) {
    const size_t item_words = item_bytes / sizeof(uint64_t);
    uint64_t *from = items, differing = 0;
    bool in_order = true;
    for (size_t i = 1; i < count; i++) {
        differing |= key_at(from, i, item_words) ^ *from;
        in_order &= key_at(from, i - 1, item_words) <= key_at(from, i, item_words);
    }
    if (in_order || count <= FEW_ITEMS) {
        insert_each(from, in_order ? 0 : count, item_words);
        return;
    }
    uint64_t *spare = memory_dense(count, item_bytes), *to = spare;
    while (differing) {
        const int shift = __builtin_ctzll(differing);
        deal(from, to, count, item_words, shift);
        differing &= ~((uint64_t)(DIGITS - 1) << shift);
        uint64_t *dealt = to;
        to = from;
        from = dealt;
    }
    if (from != items)
        memcpy(items, from, count * item_bytes);
    free(spare);
}
