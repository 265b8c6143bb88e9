#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*exhaustion_handler)(const char *culprit);
static _Thread_local const char *blamed;

void memory_on_exhaustion(void (*handler)(const char *culprit)) {
    exhaustion_handler = handler;
}

void memory_blame(const char *culprit) {
    blamed = culprit;
}

void *memory_require(void *block) {
    if (block)
        return block;
    if (exhaustion_handler)
        exhaustion_handler(blamed);
    abort();
}

/* Large arrays are read all over, and in small pages most of that time goes on faults and address
 * translation. */
static void *with_huge_pages(void *block, size_t bytes) {
    enum { HUGE_FROM_BYTES = 3 << 20 };
    const size_t lead = bytes < HUGE_FROM_BYTES ? 0 : (uintptr_t)block % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (bytes >= HUGE_FROM_BYTES)
        madvise((char *)block - lead, bytes + lead, MADV_HUGEPAGE);
    return block;
}

void *memory_zeroed(size_t count, size_t item_bytes) {
    return memory_require(calloc(MAX(count, 1), item_bytes));
}

void *memory_dense(size_t count, size_t item_bytes) {
    return with_huge_pages(memory_zeroed(count, item_bytes), count * item_bytes);
}

char *memory_format_list(const char *format, va_list arguments) {
    char *text;
    return memory_require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *memory_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    return text;
}

void *array_grown(void *items, size_t *capacity, size_t needed, size_t item_bytes) {
    *capacity = MAX(needed, *capacity + *capacity / 2 + 4);
    return with_huge_pages(memory_require(reallocarray(items, *capacity, item_bytes)),
                           *capacity * item_bytes);
}

void *array_copied(const void *items, size_t count, size_t item_bytes) {
    return count ? memcpy(memory_require(reallocarray(NULL, count, item_bytes)), items, count * item_bytes)
                 : NULL;
}

void array_release(void *items, size_t capacity) {
    if (capacity)
        free(items);
}

void array_sort(void *items, size_t count, size_t item_bytes, int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, item_bytes, compare);
}
