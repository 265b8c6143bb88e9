/* The recordings that come with the program. "demo:NAME" stands for one wherever a trace does. */
#pragma once

#include "base/error.h"

#define MAIN_DEMO "demo:indexer"

/* The folder of a demo, or else a copy of the path; the caller frees it. NULL if there is no such demo. */
char *resolve_trace_path(const char *path, Error *error);
