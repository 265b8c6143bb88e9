#include "code/profile/main_function.h"

enum { NEARLY_ALL_PERCENT = 90, MUCH_PERCENT = 40 };

/* Each instruction goes to the innermost of the program's own frames. */
typedef struct {
    const Profile *profile;
    NodeId *own, *entered; /* by node: that frame, and the library's frame that it called; or the root */
    Map by_node;
    uint64_t instrs;
} OwnCosts;

static OwnCosts own_costs(const Profile *profile) {
    const Code *code = profile->code;
    OwnCosts costs = {profile, NEW(NodeId, code->nodes.count), NEW(NodeId, code->nodes.count)};
    bool *is_start_up = NEW(bool, code->nodes.count);
    ARRAY_EACH (node, &profile->nodes) {
        const NodeId caller = code->nodes.at[*node].parent;
        const Function *function = node_function(code, *node);
        is_start_up[*node] = caller == ROOT_NODE ? function->in_loader : is_start_up[caller];
        costs.own[*node] = function->is_own ? *node : costs.own[caller];
        costs.entered[*node] = function->is_own        ? ROOT_NODE
                               : costs.entered[caller] ? costs.entered[caller]
                                                       : *node;
        const uint64_t instrs = is_start_up[*node] ? 0 : profile->by_node[*node].self;
        if (instrs)
            *map_at(&costs.by_node, costs.own[*node] ? costs.own[*node] : *node) += instrs;
        costs.instrs += instrs;
    }
    free(is_start_up);
    return costs;
}

static MapSlot largest(const Map *map) {
    MapSlot best = {NO_FUNCTION};
    MAP_EACH (slot, map)
        best = slot->value > best.value || (slot->value == best.value && slot->key < best.key) ? *slot : best;
    return best;
}

static bool is_a_role(const Code *code, FunctionId function) {
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        if (code->threads[id].role == function)
            return true;
    return false;
}

/* The innermost with nearly all, unless that is only the thread's own function: then one with much. */
static MainFunction innermost_with_most(const OwnCosts *costs) {
    const Code *code = costs->profile->code;
    const NodeId heaviest = heaviest_stack(code->nodes.at, &costs->by_node);
    MainFunction found = NO_MAIN_FUNCTION;
    for (NodeId node = heaviest; node != ROOT_NODE; node = code->nodes.at[node].parent) {
        const FunctionId function = code->nodes.at[node].function;
        if (costs->own[heaviest] && costs->own[node] != node)
            continue;
        const double percent =
            MIN(percent_of((double)profile_total_of(costs->profile, function), (double)costs->instrs), 100);
        const bool is_role = is_a_role(code, function);
        if (found.function == NO_FUNCTION ? percent >= MUCH_PERCENT
                                          : percent >= NEARLY_ALL_PERCENT && !is_role)
            found = (MainFunction){function, NO_FUNCTION, percent};
        if (is_role || found.percent >= NEARLY_ALL_PERCENT)
            break;
    }
    return found;
}

/* Takes the costs. */
static MainFunction completed(OwnCosts *costs, MainFunction found) {
    const Profile *profile = costs->profile;
    const Node *nodes = profile->code->nodes.at;
    Map by_library = {0};
    ARRAY_EACH (node, &profile->nodes)
        if (costs->entered[*node] && costs->own[*node] && nodes[costs->own[*node]].function == found.function)
            *map_at(&by_library, nodes[costs->entered[*node]].function) += profile->by_node[*node].self;
    const MapSlot library = largest(&by_library);
    if (library.value && profile->code->functions.at[library.key].has_name &&
        percent_of((double)library.value, (double)costs->instrs) >= found.percent * MUCH_PERCENT / 100)
        found.library = (FunctionId)library.key;
    found.is_rough = profile_is_rough(profile);
    found.is_start_up = percent_of((double)costs->instrs, (double)profile->instrs) < 100 - NEARLY_ALL_PERCENT;
    map_free(&by_library);
    map_free(&costs->by_node);
    free(costs->own);
    free(costs->entered);
    return found;
}

MainFunction main_function(const Profile *profile) {
    OwnCosts costs = own_costs(profile);
    return completed(&costs, innermost_with_most(&costs));
}

MainFunction hottest_function(const Profile *profile) {
    const Code *code = profile->code;
    OwnCosts costs = own_costs(profile);
    MainFunction found = innermost_with_most(&costs);
    if (found.function == NO_FUNCTION || is_a_role(code, found.function) ||
        !code->functions.at[found.function].is_own) {
        Map by_function = {0};
        MAP_EACH (node, &costs.by_node)
            *map_at(&by_function, code->nodes.at[node->key].function) += node->value;
        const MapSlot hottest = largest(&by_function);
        found = (MainFunction){(FunctionId)hottest.key, NO_FUNCTION,
                               percent_of((double)hottest.value, (double)costs.instrs)};
        map_free(&by_function);
    }
    return completed(&costs, found);
}

void name_main_function(const Code *code, MainFunction found, Text *text) {
    const Function *function = &code->functions.at[found.function];
    text_append(text, "%s%s", preposition_for(function), function->label);
    if (found.library != NO_FUNCTION)
        text_append(text, " (%s)", code->functions.at[found.library].label);
}

void describe_main_function(const Code *code, MainFunction found, Text *text) {
    if (found.is_start_up) {
        text_append(text, ", start-up in the loader");
    } else if (found.function != NO_FUNCTION) {
        text_append(text, ", %s%s ", found.is_rough ? "an estimated " : "",
                    format_percent(found.percent).text);
        name_main_function(code, found, text);
    }
}
