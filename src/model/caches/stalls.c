#include "model/caches/stalls.h"

#include <stdlib.h>

enum {
    LONGEST_STRIDE_LINES = 16,
    PREFETCHED_PART = 24, /* of the latency, which stands for the time that a line takes to stream in */
    WINDOW_INSTRS = 200,  /* that a core runs ahead of a miss */
    MOST_AT_ONCE = 4,
    KEPT_FOR_INSTRS = 100, /* a core gets that far with a line while the next core's request is on its way */
};

bool stride_follow(Stride *stride, uint64_t address) {
    const int64_t lines = (int64_t)((address >> CACHE_LINE_BITS) - (stride->address >> CACHE_LINE_BITS));
    const bool is_steady =
        lines && llabs(lines) <= LONGEST_STRIDE_LINES && llabs(lines - stride->stride_lines) <= 1;
    *stride = (Stride){address, (int64_t)(address - stride->address), lines};
    return is_steady;
}

static uint32_t part_of(uint32_t cycles, uint32_t parts) {
    return (cycles + parts / 2) / parts;
}

uint32_t miss_cycles(const Machine *machine, Overlap *overlap, Point point, const Reference *reference,
                     CacheLevel served, bool is_steady) {
    const uint32_t latency = served == LEVEL_COUNT ? machine->memory_cycles : machine->levels[served].cycles;
    if (is_steady)
        return part_of(latency, PREFETCHED_PART);
    if (reference->kind == REFERENCE_FETCH)
        return latency;
    if (reference->kind == REFERENCE_STORE || served == LEVEL_L2)
        return part_of(latency, MOST_AT_ONCE);
    if (overlap->thread == point.thread && point.position - overlap->position < WINDOW_INSTRS &&
        ++overlap->joined < MOST_AT_ONCE)
        return 0;
    *overlap = (Overlap){point.thread, point.position};
    return latency;
}

/* A line goes to one core at a time, so one that comes back soon waits for the others' turns as well. */
uint32_t transfer_cycles(const Machine *machine, const SharedLine *line, uint64_t *charges, LineUser *user,
                         uint64_t position, bool is_steady) {
    const uint64_t since = user->charged_at ? position - MIN(position, user->charged_at) : UINT32_MAX;
    if (since < KEPT_FOR_INSTRS)
        return 0;
    ++*charges;
    const double turns =
        (double)MIN(*charges - user->charges_before, line->users.count) * machine->transfer_cycles -
        (double)since / machine->ipc;
    user->charged_at = position;
    user->charges_before = *charges;
    return is_steady ? part_of(machine->transfer_cycles, MOST_AT_ONCE)
                     : (uint32_t)CLAMP(turns, machine->transfer_cycles, UINT32_MAX);
}
