/* The rules of sync/playout.h as a plain loop over every tick, for programs that cannot deadlock. */
#pragma once

#include "sync/sync.h"

typedef ARRAY(ThreadId) ThreadList;

/* For each tick and then each core, the thread that runs there, or NO_THREAD. The caller frees it. */
ThreadList causal_by_tick(const Sync *sync, uint32_t cores, uint64_t quantum);
