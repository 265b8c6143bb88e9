/* Telling the address spaces of a trace apart. */
#pragma once

#include "trace/trace.h"

/* By thread: a number for each workload and pid. The caller frees them. */
uint32_t *number_processes(const Trace *trace);

static inline uint64_t word_key(uint32_t process, uint64_t address) {
    return address ^ (uint64_t)process << 48;
}
