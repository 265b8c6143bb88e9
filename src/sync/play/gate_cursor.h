/* Goes through one thread's gates, reading from a copy of the next few.
 *
 * A playout turns to another thread at almost every gate. Each thread's gates lie on pages of their own, and
 * with thousands of those the processor has to look up the page each time, which costs more than the gate. */
#pragma once

#include "sync/sync.h"

#include <string.h>

enum { CURSOR_GATES = 8 };

typedef struct {
    Gate copies[CURSOR_GATES];
    const Gate *original, *end; /* of the gate that it is at, and of all */
    const uint64_t *pace;       /* for that gate, or NULL */
    uint64_t stop, total;       /* the thread's own ticks to that gate, and to its end */
    uint32_t copy;
    ThreadId thread;
} GateCursor;

/* NULL after the last. It holds until the next step. */
static inline const Gate *cursor_gate(const GateCursor *cursor) {
    return cursor->original == cursor->end ? NULL : &cursor->copies[cursor->copy];
}

static inline void cursor_arrive(GateCursor *cursor) {
    const Gate *gate = cursor_gate(cursor);
    if (gate && cursor->copy == 0)
        memcpy(cursor->copies, cursor->original,
               sizeof(Gate) * (size_t)MIN(cursor->end - cursor->original, CURSOR_GATES));
    cursor->stop = !gate ? cursor->total : cursor->pace ? *cursor->pace : gate_position(gate);
}

/* At the thread's gate with that place. `pace` is the ticks to each gate and then to the end, or NULL for a
 * tick per instruction. */
static inline void cursor_start(GateCursor *cursor, const Sync *sync, ThreadId id, size_t gate,
                                const uint64_t *pace) {
    const Gates *gates = &sync->threads[id].gates;
    *cursor = (GateCursor){.original = gates->count ? gates->at + gate : gates->at,
                           gates->count ? gates->at + gates->count : gates->at,
                           pace ? pace + gate : NULL,
                           .total = pace ? pace[gates->count] : thread_instrs(&sync->trace->threads.at[id]),
                           .thread = id};
    cursor_arrive(cursor);
}

static inline void cursor_step(GateCursor *cursor) {
    cursor->original++;
    cursor->copy = (cursor->copy + 1) % CURSOR_GATES;
    if (cursor->pace)
        cursor->pace++;
    cursor_arrive(cursor);
}

/* For when the thread will soon come to its gate. */
__attribute__((always_inline)) static inline void cursor_prefetch(const GateCursor *cursor) {
    const ptrdiff_t next = CURSOR_GATES - cursor->copy;
    if (next > 2 || cursor->end - cursor->original < next + CURSOR_GATES)
        return;
    for (size_t byte = 0; byte <= sizeof cursor->copies; byte += 64)
        __builtin_prefetch((const char *)(cursor->original + next) + byte);
}
