/* The types that a knob can have. Each knows how its values are read, written and stepped through. */
#pragma once

#include "base/units.h"

/* By value, as a Word is, with room for a list. */
typedef struct {
    char text[256];
} KnobText;

#define LIST_SEPARATOR "/"

typedef union {
    uint64_t count; /* also a time, in microseconds */
    double ratio;
    bool flag;
    KnobText list; /* "THREADS:VALUE", with LIST_SEPARATOR between several */
} KnobValue;

typedef struct {
    double least, most; /* of a count, time or ratio */
} KnobBounds;

typedef struct {
    bool (*parse)(const char *text, KnobBounds bounds, KnobValue *value);
    Word (*expected)(KnobBounds bounds); /* what `parse` takes, as in "must be ..." */
    KnobText (*text)(KnobValue value);   /* as `parse` takes it; equal only for equal values */
    double (*number)(KnobValue value);   /* NULL if it is not a number */
    /* The next larger or smaller value, for the editor. NULL if there is no such thing. */
    KnobValue (*step)(KnobValue value, KnobBounds bounds, bool up);
    const char *when_bare; /* the value that a name alone stands for, or NULL */
    bool repeats;          /* a further value is added to those before */
} KnobType;

extern const KnobType COUNT_KNOB, TIME_KNOB, RATIO_KNOB, FLAG_KNOB, LIST_KNOB;

/* Short, and exact: 20M, 2500, 0.1. */
Word exact_number_text(double value);
