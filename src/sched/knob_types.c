#include "sched/knob_types.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

Word exact_number_text(double value) {
    if (value >= 1e9 && fmod(value, 1e9) == 0)
        return format_word("%.0fG", value / 1e9);
    if (value >= 1e6 && fmod(value, 1e6) == 0)
        return format_word("%.0fM", value / 1e6);
    return format_word("%.15g", value);
}

static KnobText number_text(double value) {
    KnobText text;
    snprintf(text.text, sizeof text.text, "%s", exact_number_text(value).text);
    return text;
}

static bool is_within(double number, KnobBounds bounds) {
    return number >= bounds.least && number <= bounds.most;
}

static Word describe_bounds(const char *what, KnobBounds bounds) {
    return format_word("a %s from %s to %s", what, exact_number_text(bounds.least).text,
                       exact_number_text(bounds.most).text);
}

/* Counts */

static bool count_parse(const char *text, KnobBounds bounds, KnobValue *value) {
    return parse_count(text, &value->count) && is_within((double)value->count, bounds);
}

static Word count_expected(KnobBounds bounds) {
    return describe_bounds("whole number", bounds);
}

static double count_number(KnobValue value) {
    return (double)value.count;
}

static KnobText count_text(KnobValue value) {
    return number_text(count_number(value));
}

static KnobValue count_step(KnobValue value, KnobBounds bounds, bool up) {
    const uint64_t count = up ? MAX(2 * value.count, 1) : value.count / 2;
    return (KnobValue){.count = CLAMP(count, (uint64_t)bounds.least, (uint64_t)bounds.most)};
}

const KnobType COUNT_KNOB = {count_parse, count_expected, count_text, count_number, count_step};

/* Times: a count of microseconds, or a duration with its unit. */

static bool time_parse(const char *text, KnobBounds bounds, KnobValue *value) {
    double ns;
    if (!parse_duration(text, &ns))
        return count_parse(text, bounds, value);
    const double us = round(ns / NS_PER_US);
    const bool valid = fabs(ns / NS_PER_US - us) < 1e-6 && is_within(us, bounds);
    value->count = valid ? (uint64_t)us : 0;
    return valid;
}

const KnobType TIME_KNOB = {time_parse, count_expected, count_text, count_number, count_step};

/* Ratios */

static bool ratio_parse(const char *text, KnobBounds bounds, KnobValue *value) {
    return parse_number(text, &value->ratio) && is_within(value->ratio, bounds);
}

static Word ratio_expected(KnobBounds bounds) {
    return describe_bounds("number", bounds);
}

static KnobText ratio_text(KnobValue value) {
    return number_text(value.ratio);
}

static double ratio_number(KnobValue value) {
    return value.ratio;
}

static KnobValue ratio_step(KnobValue value, KnobBounds bounds, bool up) {
    const double ratio = !up ? value.ratio / 2 : value.ratio > 0 ? 2 * value.ratio : 0.1;
    return (KnobValue){.ratio = CLAMP(ratio, bounds.least, bounds.most)};
}

const KnobType RATIO_KNOB = {ratio_parse, ratio_expected, ratio_text, ratio_number, ratio_step};

/* Flags */

static bool flag_parse(const char *text, KnobBounds bounds, KnobValue *value) {
    (void)bounds;
    uint64_t number = strcasecmp(text, "true") == 0;
    const bool valid =
        number || strcasecmp(text, "false") == 0 || (parse_count(text, &number) && number <= 1);
    value->flag = number == 1;
    return valid;
}

static Word flag_expected(KnobBounds bounds) {
    (void)bounds;
    return format_word("0 or 1");
}

static KnobText flag_text(KnobValue value) {
    return number_text(value.flag);
}

static double flag_number(KnobValue value) {
    return value.flag;
}

static KnobValue flag_step(KnobValue value, KnobBounds bounds, bool up) {
    (void)bounds;
    value.flag = up;
    return value;
}

const KnobType FLAG_KNOB = {flag_parse, flag_expected, flag_text, flag_number, flag_step, "1"};

/* Lists. Their items name threads and cores, so only a schedule's source can check them. */

static bool list_parse(const char *text, KnobBounds bounds, KnobValue *value) {
    (void)bounds;
    const size_t used = strlen(value->list.text), room = sizeof value->list.text - used;
    const bool fits = (size_t)snprintf(value->list.text + used, room, "%s%s",
                                       used && *text ? LIST_SEPARATOR : "", text) < room;
    return fits && (!*text || strchr(text, ':')) && !strchr(text, ',');
}

static Word list_expected(KnobBounds bounds) {
    (void)bounds;
    return format_word("THREADS:VALUE, as in 141+142:0, and under %zu letters", sizeof(KnobText));
}

static KnobText list_text(KnobValue value) {
    return value.list;
}

const KnobType LIST_KNOB = {list_parse, list_expected, list_text, .repeats = true};
