/* Turns the files' histories into threads: joins those spread over several files, and sets their clocks. */
#pragma once

#include "trace/trace.h"

/* Fills `trace->threads` and `trace->first_timestamp_us` from `trace->files`. */
bool assemble_threads(Trace *trace, Error *error);
