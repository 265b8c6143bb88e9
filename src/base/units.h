/* Numbers as people write and read them. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum { NS_PER_US = 1000, NS_PER_SECOND = 1000000000 };

/* A short text returned by value, so that `format_count(n).text` can be an argument to printf. A longer one
 * ends in "...". */
typedef struct {
    char text[64];
} Word;

Word format_word(const char *format, ...) PRINTF_LIKE(1);
Word format_count(uint64_t count);                    /* 72,310 */
Word format_compact(double count);                    /* 19.0M */
Word format_bytes(double bytes);                      /* 36.8 MB */
Word format_duration(double ns);                      /* 12.4 ms */
Word format_percent(double percent);                  /* 31%, with <1% and >99% kept apart from 0% and 100% */
Word format_plural(uint64_t count, const char *noun); /* 1 thread, 2,500 threads */
/* A point in time in the unit that suits `scale_ns`, with enough digits to show `precision_ns`. */
Word format_instant(double ns, double scale_ns, double precision_ns);

static inline double percent_of(double part, double whole) {
    return whole > 0 ? 100 * part / whole : 0;
}

/* value * numerator / denominator, rounded down, without overflow on the way. */
static inline uint64_t scale_by(uint64_t value, uint64_t numerator, uint64_t denominator) {
    __extension__ typedef unsigned __int128 Wide;
    return (uint64_t)((Wide)value * numerator / denominator);
}

/* A decimal number that is not negative, with an optional K, M or G as powers of 1000. Here and below, digits
 * may be grouped as in 1,000 or 10_000. */
bool parse_number(const char *text, double *number);
/* The same, for whole numbers. Plain digits are exact up to 2^64 - 1. */
bool parse_count(const char *written, uint64_t *count);
/* A number with ns, us, µs, ms or s after it. */
bool parse_duration(const char *text, double *ns);
/* A whole number with "tick" or "ticks" after it. */
bool parse_ticks(const char *text, uint64_t *ticks);
/* Whether the comma at `comma` within `text` groups digits: it follows one to three, and three follow it. */
bool comma_groups_digits(const char *text, const char *comma);
/* A number with % after it. */
bool parse_percent(const char *text, double *percent);

/* Writes the digits with no terminator and returns their end. For output by the gigabyte. */
char *put_decimal(char *out, uint64_t value);
