/* Allocation that never returns NULL, and growable arrays.
 *
 * Running out of memory is the one failure that does not travel as an Error: the program installs a
 * handler that restores the terminal, says what it was reading, and exits. */
#pragma once

#include "base/error.h"

#include <assert.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, low, high) ((value) < (low) ? (low) : (value) > (high) ? (high) : (value))

/* `handler` must not return. `culprit` is what memory_blame() named on the failing thread, or NULL. */
void memory_on_exhaustion(void (*handler)(const char *culprit));
void memory_blame(const char *culprit);
/* For allocations made by libraries: passes `block` through unless it is NULL. */
void *memory_require(void *block) __attribute__((returns_nonnull));

void *memory_zeroed(size_t count, size_t item_bytes) __attribute__((returns_nonnull));
char *memory_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *memory_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* The same, for a block that may be large and will be used all over. */
void *memory_dense(size_t count, size_t item_bytes);
#define NEW(type, count) ((type *)memory_zeroed(count, sizeof(type)))

/* Empty when zeroed. With a capacity of 0 the items are borrowed: never freed, and not to be grown. */
#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *at;                                                                                            \
        size_t count, capacity;                                                                              \
    }

void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_bytes)
    __attribute__((returns_nonnull));
void array_release(void *items, size_t capacity);
void array_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *));

#define ARRAY_RESERVE(array, needed)                                                                         \
    ((needed) > (array)->capacity                                                                            \
         ? (void)((array)->at = array_grown((array)->at, &(array)->capacity, needed, sizeof *(array)->at))   \
         : (void)0)
#define ARRAY_PUSH(array, ...)                                                                               \
    (ARRAY_RESERVE(array, (array)->count + 1), (array)->at[(array)->count] = (__VA_ARGS__),                  \
     (void)(array)->count++)
void *array_copied(const void *items, size_t count, size_t item_bytes);
/* Replaces items that are borrowed, or another array's, with a copy. */
#define ARRAY_OWN(array)                                                                                     \
    ((array)->at = array_copied((array)->at, (array)->count, sizeof *(array)->at),                           \
     (void)((array)->capacity = (array)->count))
#define ARRAY_LAST(array) (&(array)->at[(array)->count - 1])
#define ARRAY_FREE(array)                                                                                    \
    (array_release((void *)(array)->at, (array)->capacity), (array)->at = NULL,                              \
     (void)((array)->count = (array)->capacity = 0))
#define ARRAY_SORT(array, compare) array_sort((array)->at, (array)->count, sizeof *(array)->at, compare)
#define ARRAY_EACH(item, array)                                                                              \
    for (__typeof__(*(array)->at) *item = (array)->at;                                                       \
         (array)->count && item < (array)->at + (array)->count; item++)

/* -1, 0 or 1, for sort functions. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Sets `found` to the first `index` in [low, high) for which `is_before` is false, or to `high`.
 * `is_before` is an expression in `index` that is true for a prefix of the range. */
#define BISECT(found, index, low, high, is_before)                                                           \
    do {                                                                                                     \
        size_t bisect_low = (low), bisect_high = (high);                                                     \
        while (bisect_low < bisect_high) {                                                                   \
            const size_t index = bisect_low + (bisect_high - bisect_low) / 2;                                \
            if (is_before)                                                                                   \
                bisect_low = index + 1;                                                                      \
            else                                                                                             \
                bisect_high = index;                                                                         \
        }                                                                                                    \
        (found) = bisect_low;                                                                                \
    } while (0)

/* BISECT for an answer that is probably near `low`: the cost is the logarithm of the distance. */
#define GALLOP(found, index, low, high, is_before)                                                           \
    do {                                                                                                     \
        size_t gallop_low = (low), gallop_high = (high);                                                     \
        for (size_t stride = 1; gallop_low + stride <= gallop_high; stride *= 2) {                           \
            const size_t index = gallop_low + stride - 1;                                                    \
            if (is_before)                                                                                   \
                gallop_low = index + 1;                                                                      \
            else                                                                                             \
                gallop_high = index;                                                                         \
        }                                                                                                    \
        BISECT(found, index, gallop_low, gallop_high, is_before);                                            \
    } while (0)
