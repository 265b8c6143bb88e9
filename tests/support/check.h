/* cmocka, with the headers that it needs before it, and what most tests start from. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/timeline/timeline.h"

/* Each fails the test if it cannot deliver. */
Trace *load_trace(const char *path);
Timeline *build_timeline(const Trace *trace, const char *schedule);

/* A new empty folder, removed with its contents when the test program exits. */
const char *scratch_folder(void);
/* Before the end, for a test that makes many. */
void remove_scratch_folders(void);

/* Runs a shell command, which must end with that status. Returns its output, for the caller to free. */
char *run_shell(int status, const char *command);

void assert_contains(const char *text, const char *part);
