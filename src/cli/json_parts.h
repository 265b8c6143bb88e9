/* The parts of JSON and CSV output that several commands share. */
#pragma once

#include "export/sheet.h"
#include "model/stats/figures.h"
#include "model/stats/summary.h"

/* Takes `value`. */
void json_put(json_t *object, const char *key, json_t *value);
void json_put_number(json_t *object, const char *key, double value);

json_t *json_messages(const Messages *messages);

/* label, workload, pid and tid. */
json_t *json_thread(const Thread *thread);
/* Adds each figure under its key. */
json_t *json_put_figures(json_t *object, const Usage *usage, bool is_total);
/* schedule, unit, start, end, estimated and total. */
json_t *json_excerpt(const Summary *summary);
json_t *json_thread_usage(const Summary *summary, ThreadId id);

/* Takes the text's memory. */
json_t *json_text(Text *text);
/* Adds verdict, no_forecast, missing and leaves_out. */
json_t *json_put_verdict(json_t *object, const Causes *causes);

/* Each with its thread, start and end. */
json_t *json_instr_ranges(const Trace *trace, const InstrRanges *ranges);
