/* The parts of JSON output that several commands share, beside their tables. */
#pragma once

#include "export/sheet.h"
#include "model/tables/tables.h"

/* Takes `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_put_number(json_t *object, const char *key, double value);
json_t *json_miss_totals(const Misses *misses);
/* schedule, unit, start, end, estimated and total. */
json_t *json_excerpt(const Summary *summary);
/* Adds verdict, no_forecast, missing and leaves_out. */
json_t *json_put_verdict(json_t *object, const Causes *causes);
