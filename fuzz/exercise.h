/* What the fuzz targets share. Anything that must hold is checked with REQUIRE, which aborts. */
#pragma once

#include "model/timeline/timeline.h"

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition), abort()))

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In the input of fuzz_records and fuzz_replay: the type or kind of a record that starts the next file or
 * core. */
enum { FUZZ_SEPARATOR = 0x7777 };

/* Where a target may write its `nth` file, up to FUZZ_FILES. */
enum { FUZZ_FILES = 4 };
const char *fuzz_path(size_t nth);
/* A small trace with two CPUs and every kind of event, the same on each call. */
const Trace *fuzz_trace(void);

/* Takes the schedule, which may be NULL, and asks its timeline each kind of question. */
void exercise_schedule(Schedule *schedule);
/* The recorded schedule and a synthetic one. */
void exercise_trace(const Trace *trace);
/* Loads the first `count` files, and checks that reading them again agrees with their index. */
void exercise_files(size_t count);
void exercise_paths(const TracePath *paths, size_t count);
