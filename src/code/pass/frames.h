/* For the stacker: gives functions and stacks their ids, and makes frames of them. */
#pragma once

#include "code/pass/thread_code.h"

enum { MOST_DEPTH = 512 }; /* of a frame; deeper ones take turns in its last place */

#define NO_SLOT UINT64_MAX /* of a stack's bottom frame, which no call or return drops */

typedef struct {
    const SourceScope *scope;
    NodeId node, leaf;
} KnownLeaf;

typedef struct {
    Program *program;
    ThreadCode *code; /* whose functions and nodes it adds to */
    size_t most_nodes;
    Map function_ids, children;
    KnownLeaf *leaves; /* by a hash of the first two; NULL until needed */
    bool has_met_go;
} Framer;

/* `code` has no nodes. */
Framer framer_new(Program *program, const Thread *thread, ThreadCode *code);
/* Gives it the tree as it was at a restart. */
void framer_restore(Framer *framer, const ThreadCode *known, const Restart *restart);
void framer_free(Framer *framer);

/* That which the move leads to. */
FunctionId framer_function(Framer *framer, const Move *move, Origin origin_if_unknown);
bool framer_was_called(const Framer *framer, const Move *move);

static inline bool framer_is_full(const Framer *framer) {
    return framer->code->nodes.count >= framer->most_nodes;
}

NodeId framer_child(Framer *framer, NodeId parent, FunctionId function);
/* One that is shared with no other stack, so that it can still be given a caller. */
NodeId framer_bottom(Framer *framer, FunctionId function);
Frame frame_above(Framer *framer, const Frame *caller, FunctionId function);
/* The node of what is inlined at the move's target, below that of its function. */
NodeId framer_leaf(Framer *framer, NodeId node, const Move *inlined);
