/* The second half of the code pass: follows a thread's moves and knows its stack at every instruction.
 *
 * On x86 a call stores its return address in a slot, and a return loads it from there. Slots grow smaller up
 * a stack, so any call or return shows which frames are gone, however they went: by longjmp, by an exception,
 * or with their whole stack for another. Without slots, a return is matched by its target. A stack that is
 * left is kept until a slot or a target falls in it again.
 *
 * The same moves always give the same ids, so a stacker that is restored from a restart agrees with the
 * first. */
#pragma once

#include "code/pass/frames.h"

typedef struct {
    StackFacts facts;
    ARRAY(Frame) frames;
} Stack;

typedef struct {
    Framer framer;
    const Fibers *known; /* for the stacks to adopt */
    Fibers *noted;       /* gets the spells; or NULL */
    Map link_places;
    uint64_t position; /* of the move at hand */

    Stack stack;
    ARRAY(Stack) kept; /* the latest last */
    StackerState state;
    bool called;       /* the latest move was a call, or a tail call */
    uint8_t primitive; /* of the function that it called */
} Stacker;

/* `code` is empty, but for its fibers if it has stacks to adopt. */
Stacker stacker_new(Program *program, const Thread *thread, ThreadCode *code);
/* Goes on from a restart of `known`. `scratch` is empty, and gets the tree as it was there. */
Stacker stacker_restored(Program *program, const Thread *thread, const ThreadCode *known,
                         const Restart *restart, ThreadCode *scratch);
void stacker_free(Stacker *stacker);

/* Adds a restart to its code. */
void stacker_save(const Stacker *stacker, uint64_t position);

/* Any move but MOVE_ATOMIC. */
void stacker_move(Stacker *stacker, const Move *given);

static inline NodeId stacker_node(const Stacker *stacker) {
    return stacker->stack.frames.count ? ARRAY_LAST(&stacker->stack.frames)->leaf : ROOT_NODE;
}
