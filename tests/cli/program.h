/* Runs the program as a script would. */
#pragma once

#include "support/check.h"

#include "cli/run.h"
#include "support/fake_trace.h"

#include <jansson.h>

/* The arguments may end in a redirection. Returns what was written to standard output, until the next run. */
const char *run(ExitStatus expected, const char *format, ...) PRINTF_LIKE(2);
/* The same for a line of shell in a folder, where `corelanes` is the program. It has to succeed. */
const char *run_in(const char *folder, const char *format, ...) PRINTF_LIKE(2);
/* A new folder with a copy of demo:indexer in it, as `run`. */
const char *folder_with_demo(void);
/* The run has to succeed. The caller releases the value. */
json_t *run_json(const char *format, ...) PRINTF_LIKE(1);

/* A number of a command's JSON, or of its `total` if it has one. */
double figure(const char *arguments, const char *key);
json_int_t sum_of(const json_t *root, const char *list_key, const char *key);

/* Writes the trace to a new folder, which it returns, and frees it. */
const char *folder_of(FakeTrace *fake);
