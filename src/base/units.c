#include "base/units.h"

#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *name;
    double factor;
} Unit;

static const Unit TIME_UNITS[] = {{"ns", 1}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}};
static const Unit COUNT_UNITS[] = {{"", 1}, {"K", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}};
static const Unit BYTE_UNITS[] = {{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12}};

Word format_word(const char *format, ...) {
    Word word;
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(word.text, sizeof word.text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof word.text) {
        char *end = word.text + sizeof word.text - sizeof "...";
        while (end > word.text && (*end & 0xc0) == 0x80) /* within a character of UTF-8 */
            end--;
        memcpy(end, "...", sizeof "...");
    }
    return word;
}

char *put_decimal(char *out, uint64_t value) {
    size_t length = 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        length++;
    for (size_t i = length; i-- > 0; value /= 10)
        out[i] = (char)('0' + value % 10);
    return out + length;
}

Word format_count(uint64_t count) {
    char digits[20];
    const size_t length = (size_t)(put_decimal(digits, count) - digits);
    Word word = {{0}};
    for (size_t i = 0, out = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            word.text[out++] = ',';
        word.text[out++] = digits[i];
    }
    return word;
}

static const Unit *fitting_unit(const Unit *units, size_t count, double value) {
    while (count > 1 && fabs(value) < units[count - 1].factor * 0.9995)
        count--;
    return &units[count - 1];
}

static Word three_digits(const Unit *units, size_t count, double value, const char *space) {
    const Unit *unit = fitting_unit(units, count, value);
    const double scaled = value / unit->factor, size = fabs(scaled);
    const bool whole = unit == units && scaled == floor(scaled);
    const int decimals = whole || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;
    return format_word("%.*f%s%s", decimals, scaled, space, unit->name);
}

Word format_compact(double count) {
    return three_digits(COUNT_UNITS, COUNT_OF(COUNT_UNITS), count, "");
}

Word format_bytes(double bytes) {
    return three_digits(BYTE_UNITS, COUNT_OF(BYTE_UNITS), bytes, " ");
}

Word format_duration(double ns) {
    return ns == 0 ? format_word("0") : three_digits(TIME_UNITS, COUNT_OF(TIME_UNITS), ns, " ");
}

Word format_percent(double percent) {
    if (percent > 0 && percent <= 0.5)
        return format_word("<1%%");
    if (percent >= 99.5 && percent < 100)
        return format_word(">99%%");
    return format_word("%.0f%%", percent);
}

Word format_plural(uint64_t count, const char *noun) {
    return format_word("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}

Word format_instant(double ns, double scale_ns, double precision_ns) {
    const Unit *unit = fitting_unit(TIME_UNITS, COUNT_OF(TIME_UNITS), scale_ns);
    int decimals = 0;
    while (decimals < 9 && unit->factor / pow(10, decimals) > precision_ns * 1.001)
        decimals++;
    return format_word("%.*f %s", decimals, ns / unit->factor, unit->name);
}

bool comma_groups_digits(const char *text, const char *comma) {
    const char *group = comma;
    while (group > text && isdigit((unsigned char)group[-1]))
        group--;
    const bool is_first = group == text || group[-1] != ',';
    if (group > text && (group[-1] == '.' || group[-1] == '_'))
        return false;
    return (is_first ? group < comma && comma - group <= 3 && *group != '0' : comma - group == 3) &&
           strspn(comma + 1, "0123456789") == 3;
}

/* Empty if it is too long to be a number. */
static Word ungrouped(const char *text) {
    Word plain = {""};
    size_t length = 0;
    for (const char *at = text; *at && strlen(text) < sizeof plain.text; at++) {
        const bool between_digits =
            at > text && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
        if (!(*at == '_' && between_digits) && !(*at == ',' && comma_groups_digits(text, at)))
            plain.text[length++] = *at;
    }
    return plain;
}

/* Reads a plain decimal number and then exactly one of the units. */
static bool parse_with_unit(const char *written, const Unit *units, size_t count, double *value) {
    const Word plain = ungrouped(written);
    const char *text = plain.text;
    char *end;
    const double number = strtod(text, &end);
    const size_t length = (size_t)(end - text);
    if (length == 0 || strspn(text, "0123456789.eE+- ") < length || signbit(number))
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < count; i++) {
        if (strcasecmp(end, units[i].name) == 0) {
            *value = number * units[i].factor;
            return isfinite(*value);
        }
    }
    return false;
}

bool parse_number(const char *text, double *number) {
    return parse_with_unit(text, COUNT_UNITS, COUNT_OF(COUNT_UNITS), number);
}

bool parse_count(const char *written, uint64_t *count) {
    const Word plain = ungrouped(written);
    const char *text = plain.text;
    if (*text && text[strspn(text, "0123456789")] == '\0') {
        errno = 0;
        *count = strtoull(text, NULL, 10);
        return errno == 0;
    }
    double number;
    if (!parse_number(text, &number) || number >= 0x1p63 || fabs(number - round(number)) > number * 1e-14)
        return false;
    *count = (uint64_t)round(number);
    return true;
}

bool parse_duration(const char *text, double *ns) {
    static const Unit ASCII_MICROSECONDS = {"us", 1e3};
    return parse_with_unit(text, TIME_UNITS, COUNT_OF(TIME_UNITS), ns) ||
           parse_with_unit(text, &ASCII_MICROSECONDS, 1, ns);
}

bool parse_ticks(const char *text, uint64_t *ticks) {
    const char *unit = strcasestr(text, "tick");
    if (!unit || (strcasecmp(unit, "tick") != 0 && strcasecmp(unit, "ticks") != 0))
        return false;
    return parse_count(format_word("%.*s", (int)(unit - text), text).text, ticks);
}

bool parse_percent(const char *text, double *percent) {
    static const Unit PERCENT = {"%", 1};
    return parse_with_unit(text, &PERCENT, 1, percent);
}
