/* Cuts a thread's instructions into the blocks of thread_code.h as its stack is followed.
 *
 * A block closes once it has enough instructions for each of its entries, so the blocks take a fixed small
 * share of the trace however varied the code is. */
#pragma once

#include "code/pass/thread_code.h"

typedef struct {
    uint64_t instrs, calls;
} NodeCount;

typedef struct {
    ThreadCode *code;
    uint64_t least_instrs; /* of a block */
    uint64_t start, position;
    uint64_t marked;                 /* the latest position that is */
    size_t most_stints, first_stint; /* that the thread may keep; of the open block */
    ARRAY(NodeCount) counts;         /* of the open block, by node */
    ARRAY(NodeId) counted;
} BlockBuilder;

BlockBuilder blocks_new(ThreadCode *code, const Trace *trace, ThreadId id);

/* The thread was in the node up to the position. */
void blocks_run(BlockBuilder *builder, NodeId node, uint64_t position);
/* It calls the node there. */
void blocks_call(BlockBuilder *builder, NodeId node);

/* A range is likely to end at the position, which is in the open block or after it. */
static inline void blocks_mark(BlockBuilder *builder, uint64_t position) {
    builder->marked = MAX(builder->marked, position);
}

/* Closes the last block, and adds the further levels. */
void blocks_finish(BlockBuilder *builder);
void blocks_free(BlockBuilder *builder);
