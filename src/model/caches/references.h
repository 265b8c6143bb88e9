/* What threads ask of memory, in the order in which a schedule runs them across its cores.
 *
 * Time goes by in windows of some hundred thousand instructions. The threads of one window are read in
 * parallel, while the window before is sorted and the one before that is consumed. Within a tick, lower cores
 * go first. On a recorded schedule the instructions of a span are spread evenly over it. */
#pragma once

#include "model/caches/machine.h"
#include "model/simulation/roi.h"

typedef enum {
    REFERENCE_LOAD,
    REFERENCE_STORE,
    REFERENCE_PREFETCH,
    REFERENCE_FETCH, /* but none of the latest line of a set, which would change nothing */
    REFERENCE_PREFETCH_CODE,
    REFERENCE_ALLOCATION, /* its site is where the allocator returns to */
} ReferenceKind;

/* Whether the line would be in a fully associative first level that went wherever its thread went. */
typedef enum { RECENCY_NONE, RECENCY_BEFORE_SWITCH, RECENCY_SINCE_SWITCH } Recency;

/* Any but an allocation lies within one line. The turns of a string instruction within one are a single
 * reference. */
typedef struct {
    uint64_t address; /* as word_key() has it */
    uint64_t site;
    uint32_t step, instr, piece; /* of the window's time; of the piece, from 1; of the window */
    uint16_t bytes;
    uint8_t kind, recency; /* ReferenceKind and Recency */
} Reference;

/* What a window has of a RoiSlice. */
typedef struct {
    InstrRange instrs;
    const Slice *slice;
    uint32_t lane;
    bool warms, follows_other; /* the second: another thread had the core before */
    size_t first, end;         /* among the references, until those are sorted */
} WindowPiece;

typedef ARRAY(Reference) References;

typedef struct {
    ARRAY(WindowPiece) pieces;
    References references;
    Time start;
    uint32_t step_bits; /* 0 in ticks */
} Window;

static inline Time reference_time(const Window *window, const Reference *reference) {
    return window->start + ((Time)reference->step << window->step_bits);
}

/* Of its thread, before its instruction. */
static inline uint64_t reference_position(const Window *window, const Reference *reference) {
    const uint64_t after = window->pieces.at[reference->piece].instrs.from + reference->instr;
    return after - (after > 0);
}

/* Gets each window in turn. Two may be at work at once. */
typedef struct {
    void (*take)(void *context, const Window *window);
    void *context;
} Consumer;

typedef struct {
    const Timeline *timeline;
    const Roi *roi;
    const Machine *machine;
    bool wants_recency;
    Consumer consumers[2]; /* the slower first; the second may be zeroed */
} ReferencePass;

/* Why the trace cannot say what caches would do, or NULL. */
const char *why_no_references(const Trace *trace);
bool references_run(const ReferencePass *pass, Task *task, Error *error);
