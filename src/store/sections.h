/* The parts of a bundle, in their order. What each reads is checked, so that no later use can go out of
 * bounds. */
#pragma once

#include "store/bundle.h"
#include "store/wire.h"

/* trace_section.c: sets `*trace` when reading, unless that fails. */
void wire_trace(Wire *wire, Trace **trace, bool anonymous);

/* code_section.c. The writer cuts the blocks at these positions, each thread's in order. */
typedef ARRAY(uint64_t) Positions;
bool write_code(Wire *wire, const Sync *sync, const Positions *cuts, bool anonymous, Task *task,
                Error *error);
Code *read_code(Wire *wire, const Trace *trace);

/* sync_section.c: when reading, it has its trace, code and empty threads. */
void wire_sync(Wire *wire, Sync *sync);
