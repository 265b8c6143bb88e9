#include "code/pass/frames.h"

enum { LEAST_NODES = 1 << 18, MOST_NODES = 1 << 23, INSTRS_PER_NODE = 128, LEAF_BITS = 11 };

static NodeId add_node(Framer *framer, NodeId parent, FunctionId function) {
    ARRAY_PUSH(&framer->code->nodes, (Node){parent, function});
    return (NodeId)framer->code->nodes.count - 1;
}

Framer framer_new(Program *program, const Thread *thread, ThreadCode *code) {
    Framer framer = {program, code, CLAMP(thread_instrs(thread) / INSTRS_PER_NODE, LEAST_NODES, MOST_NODES)};
    add_node(&framer, ROOT_NODE, NO_FUNCTION);
    return framer;
}

void framer_free(Framer *framer) {
    map_free(&framer->function_ids);
    map_free(&framer->children);
    free(framer->leaves);
}

/* Functions */

static uint64_t place_key(const CodePlace *place) {
    return (place->origin == ORIGIN_INLINED ? place->key : place->address) ^ (uint64_t)place->module << 48 ^
           (uint64_t)(place->origin == ORIGIN_INSIDE) << 47;
}

static FunctionId add_function(Framer *framer, CodePlace place) {
    ARRAY_PUSH(&framer->code->functions, place);
    *map_at(&framer->function_ids, place_key(&place)) = framer->code->functions.count;
    return (FunctionId)framer->code->functions.count - 1;
}

FunctionId framer_function(Framer *framer, const Move *move, Origin origin_if_unknown) {
    CodePlace place = {move->function ? move->function : move->target, 0, move->module,
                       (uint16_t)(move->function ? ORIGIN_BINARY : origin_if_unknown)};
    const uint64_t known = map_get(&framer->function_ids, place_key(&place));
    if (known)
        return (FunctionId)(known - 1);
    const LoadedModule module =
        move->module == NO_MODULE ? (LoadedModule){0} : program_module(framer->program, move->module);
    place.is_own = !module.is_system &&
                   !(module.binary && binary_is_library_code(module.binary, place.address - module.bias));
    framer->has_met_go |= module.binary && binary_is_go(module.binary);
    return add_function(framer, place);
}

bool framer_was_called(const Framer *framer, const Move *move) {
    return map_get(&framer->function_ids,
                   place_key(&(CodePlace){move->target, 0, move->module, ORIGIN_CALLED}));
}

static FunctionId inlined_function(Framer *framer, const Move *move, const SourceFunction *function) {
    CodePlace place = {move->target, function->key, move->module, ORIGIN_INLINED};
    const uint64_t known = map_get(&framer->function_ids, place_key(&place));
    place.is_own =
        !known && !function->is_library && !program_module(framer->program, move->module).is_system;
    return known ? (FunctionId)(known - 1) : add_function(framer, place);
}

/* Nodes */

static uint64_t child_key(NodeId parent, FunctionId function) {
    return (uint64_t)parent << 32 | function;
}

static NodeId child_of(Framer *framer, NodeId parent, FunctionId function) {
    uint64_t *child = map_at(&framer->children, child_key(parent, function));
    if (!*child)
        *child = add_node(framer, parent, function);
    return (NodeId)*child;
}

/* In a full tree a new stack is only its innermost function, so that function's own count stays right. */
NodeId framer_child(Framer *framer, NodeId parent, FunctionId function) {
    if (framer_is_full(framer) && parent != ROOT_NODE &&
        !map_get(&framer->children, child_key(parent, function))) {
        framer->code->facts.stacks_cut = true;
        parent = ROOT_NODE;
    }
    return child_of(framer, parent, function);
}

NodeId framer_bottom(Framer *framer, FunctionId function) {
    ARRAY_PUSH(&framer->code->bottoms, add_node(framer, ROOT_NODE, function));
    return *ARRAY_LAST(&framer->code->bottoms);
}

Frame frame_above(Framer *framer, const Frame *caller, FunctionId function) {
    const bool too_deep = caller->depth >= MOST_DEPTH;
    const NodeId parent = too_deep ? caller->parent : caller->leaf,
                 node = framer_child(framer, parent, function);
    framer->code->facts.stacks_cut |= too_deep;
    return (Frame){NO_SLOT, 0, node, parent, function, caller->depth + !too_deep, node};
}

NodeId framer_leaf(Framer *framer, NodeId node, const Move *inlined) {
    if (!inlined->inlined)
        return node;
    if (!framer->leaves)
        framer->leaves = NEW(KnownLeaf, BIT(LEAF_BITS));
    KnownLeaf *known = &framer->leaves[((uintptr_t)inlined->inlined + node) * UINT64_C(0x9e3779b97f4a7c15) >>
                                       (64 - LEAF_BITS)];
    if (known->scope == inlined->inlined && known->node == node)
        return known->leaf;
    *known = (KnownLeaf){inlined->inlined, node, node};
    for (const SourceScope *done = scope_outermost(known->scope), *next; done != known->scope; done = next) {
        for (next = known->scope; next->caller != done;)
            next = next->caller;
        known->leaf = child_of(framer, known->leaf, inlined_function(framer, inlined, next->function));
    }
    return known->leaf;
}

void framer_restore(Framer *framer, const ThreadCode *known, const Restart *restart) {
    for (uint32_t id = 0; id < restart->functions; id++)
        add_function(framer, known->functions.at[id]);
    for (NodeId id = 1, bottom = 0; id < restart->nodes; id++) {
        const Node node = known->nodes.at[id];
        add_node(framer, node.parent, node.function);
        if (bottom < known->bottoms.count && known->bottoms.at[bottom] == id)
            bottom++;
        else
            *map_at(&framer->children, child_key(node.parent, node.function)) = id;
    }
}
