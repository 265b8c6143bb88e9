/* Instructions and calls by stack and by function, for any ranges of instructions. */
#pragma once

#include "code/pass/replay.h"

typedef struct {
    uint64_t self, total, calls; /* `total` includes callees, and counts each instruction once */
} Cost;

typedef struct {
    FunctionId function;
    Cost cost;
} FunctionCost;

typedef ARRAY(FunctionCost) FunctionCosts;

/* Adds the function if it is new. `places` is the list's own. */
Cost *function_cost(FunctionCosts *costs, Map *places, FunctionId function);
int function_costs_by_total(const void *left, const void *right);

typedef struct {
    const Code *code;
    Cost *by_node;
    ARRAY(NodeId) nodes;     /* those with any cost, callers first */
    FunctionCosts functions; /* the same, by self and then by total */
    uint64_t instrs;
    uint64_t estimated_instrs; /* at the ends of ranges, where they were shared out from their blocks */
} Profile;

/* From the blocks alone, at a cost that hardly depends on the ranges' length. */
Profile *profile_estimate(const Code *code, const InstrRange *ranges, size_t count);
/* Reads the chunks where the ranges end within a block. The ranges are as for code_replay(). A bundle has to
 * estimate the ends that it has no parts for. */
Profile *profile_exact(const Code *code, const InstrRange *ranges, size_t count, Task *task, Error *error);
/* The estimate if nearly all of it is exact, and otherwise the exact one. */
Profile *profile_good_enough(const Code *code, const InstrRange *ranges, size_t count, Task *task,
                             Error *error);

static inline bool profile_is_rough(const Profile *profile) {
    return profile->estimated_instrs > profile->instrs / 50;
}

void profile_free(Profile *profile);

uint64_t profile_total_of(const Profile *profile, FunctionId function);
/* The stack that stands for it: see heaviest_stack(). */
NodeId profile_main_stack(const Profile *profile);

/* The first (1) or last (-1) of the finest blocks in which the function runs, with what is inlined into it,
 * or, if `calls`, is called, cut to the range. False if there is none. */
bool next_block_with(const Code *code, InstrRange within, FunctionId function, bool calls, int direction,
                     InstrRange *found);
