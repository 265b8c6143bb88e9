#include "code/profile/tree.h"

NodeId heaviest_stack(const Node *nodes, const Map *instrs) {
    Map totals = {0}, heaviest_children = {0};
    MAP_EACH (own, instrs) {
        if (instrs->count == 1)
            return (NodeId)own->key;
        for (NodeId node = (NodeId)own->key; node != ROOT_NODE; node = nodes[node].parent)
            *map_at(&totals, node) += own->value;
    }
    MAP_EACH (total, &totals) {
        uint64_t *heaviest = map_at(&heaviest_children, nodes[total->key].parent);
        const uint64_t most = map_get(&totals, *heaviest);
        if (total->value > most || (total->value == most && total->key < *heaviest))
            *heaviest = total->key;
    }
    NodeId node = ROOT_NODE;
    for (uint64_t child;
         (child = map_get(&heaviest_children, node)) && map_get(&totals, child) > map_get(instrs, node);)
        node = (NodeId)child;
    map_free(&totals);
    map_free(&heaviest_children);
    return node;
}
