/* Slices, schedules and ranges in words. */
#pragma once

#include "code/code.h"
#include "model/timeline/timeline.h"

/* Where these take `code`, it may be NULL. */

/* Appends " in futex wait on index_lock" for the call that ended the slice, if one did. */
void explain_call(const Schedule *schedule, const Code *code, const Slice *slice, Text *text);
/* The name of the static data at the address, or else the address. */
void explain_address(const Code *code, ThreadId thread, uint64_t address, Text *text);
/* "blocked"; or "switched out" if the call was a wake, which waits for nothing. */
const char *explain_blocking(const Schedule *schedule, const Slice *slice);

/* Such as "blocked in futex 0x403214 for 12.4 ms, then runnable 30 µs; next on cpu2". */
void explain_end(const Schedule *schedule, const Code *code, const Slice *slice, Text *text);
/* Such as "came from cpu1, stolen". Appends nothing if there is nothing to tell. */
void explain_arrival(const Schedule *schedule, const Slice *slice, Text *text);

/* "recorded", "core-sharded", "replay of FILE", or "synthetic" and its knobs; and its caveats. */
void explain_schedule(const Schedule *schedule, Text *text);
/* Adds all that a reader of its figures has to know. */
void schedule_caveats(const Schedule *schedule, Messages *caveats);
/* "143.9–155.2 ms", with the digits that tell its ends apart. */
Word range_text(Clock clock, Range range);
