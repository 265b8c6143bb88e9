#include "code/profile/calls.h"

#include "base/sort.h"

static bool is_among(const FunctionIds *functions, FunctionId function) {
    ARRAY_EACH (each, functions)
        if (*each == function)
            return true;
    return false;
}

/* Whether the same function calls the same one further out, whose total then holds this node's. */
static bool repeats_outer_call(const Code *code, NodeId node) {
    const Node *nodes = code->nodes.at;
    for (NodeId outer = nodes[node].parent; !code->outermost[node] && outer != ROOT_NODE;
         outer = nodes[outer].parent)
        if (nodes[outer].function == nodes[node].function &&
            nodes[nodes[outer].parent].function == nodes[nodes[node].parent].function)
            return true;
    return false;
}

static FunctionCosts neighbours(const Profile *profile, const FunctionIds *functions, bool callers) {
    const Node *nodes = profile->code->nodes.at;
    FunctionCosts costs = {0};
    Map places = {0};
    ARRAY_EACH (node, &profile->nodes) {
        const FunctionId callee = nodes[*node].function, caller = nodes[nodes[*node].parent].function;
        if (caller == NO_FUNCTION || !is_among(functions, callers ? callee : caller))
            continue;
        const Cost own = profile->by_node[*node];
        Cost *cost = function_cost(&costs, &places, callers ? caller : callee);
        *cost = (Cost){cost->self + own.self,
                       cost->total + (repeats_outer_call(profile->code, *node) ? 0 : own.total),
                       cost->calls + own.calls};
    }
    ARRAY_SORT(&costs, function_costs_by_total);
    map_free(&places);
    return costs;
}

FunctionCosts profile_callers(const Profile *profile, const FunctionIds *functions) {
    return neighbours(profile, functions, true);
}

FunctionCosts profile_callees(const Profile *profile, const FunctionIds *functions) {
    return neighbours(profile, functions, false);
}

/* The inverted tree */

typedef struct {
    CallerStep step;
    uint32_t first_caller, next; /* places; 0 for none */
} Branch;

typedef ARRAY(Branch) Branches;

/* The first branch is the root. Each comes after its callee. */
static void add_stack(Branches *branches, Map *places, const Code *code, NodeId node, uint64_t instrs) {
    const Node *nodes = code->nodes.at;
    for (uint32_t callee = 0, depth = 0; nodes[node].parent != ROOT_NODE; node = nodes[node].parent) {
        const FunctionId function = nodes[nodes[node].parent].function;
        if (function == nodes[node].function)
            continue;
        uint64_t *place = map_at(places, (uint64_t)callee << 32 | function);
        if (!*place) {
            const Branch branch = {{function, depth, .inlines = node_is_inlined(code, node)},
                                   .next = branches->at[callee].first_caller};
            *place = branches->at[callee].first_caller = (uint32_t)branches->count;
            ARRAY_PUSH(branches, branch);
        }
        callee = (uint32_t)*place;
        branches->at[callee].step.instrs += instrs;
        depth++;
    }
}

CallerSteps profile_inverted(const Profile *profile, const FunctionIds *functions, uint64_t least_instrs) {
    const Code *code = profile->code;
    Branches branches = {0};
    Map places = {0};
    ARRAY_PUSH(&branches, (Branch){0});
    ARRAY_EACH (node, &profile->nodes)
        if (code->outermost[*node] && is_among(functions, code->nodes.at[*node].function))
            add_stack(&branches, &places, code, *node, profile->by_node[*node].total);
    CallerSteps steps = {0};
    KeyedList waiting = {0};
    for (ARRAY_PUSH(&waiting, (Keyed){0}); waiting.count;) {
        const Branch *branch = &branches.at[waiting.at[--waiting.count].value];
        const size_t first = waiting.count;
        if (branch > branches.at)
            ARRAY_PUSH(&steps, branch->step);
        for (uint32_t caller = branch->first_caller; caller; caller = branches.at[caller].next)
            if (branches.at[caller].step.instrs >= least_instrs)
                ARRAY_PUSH(&waiting, (Keyed){branches.at[caller].step.instrs, caller});
        sort_by_key(waiting.at + first, waiting.count - first, sizeof(Keyed));
    }
    ARRAY_FREE(&waiting);
    ARRAY_FREE(&branches);
    map_free(&places);
    return steps;
}
