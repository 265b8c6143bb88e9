/* perf-PID.map, in which a program names the code that it generates: "START SIZE NAME" on each line. */
#pragma once

#include "base/text.h"
#include "binary/binary.h"

#include <inttypes.h>

#define PERF_MAP_NAME "perf-%" PRIu64 ".map"

/* Lines that make no sense are passed over. Where code was replaced, the later name holds. */
SymbolList perf_map_parse(const Text *text);
