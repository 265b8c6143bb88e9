/* A call tree. A node is a stack: a function, and the node of its caller. */
#pragma once

#include "base/map.h"
#include "base/memory.h"

typedef uint32_t NodeId;
typedef uint32_t FunctionId;
#define ROOT_NODE 0 /* the empty stack */
#define NO_FUNCTION UINT32_MAX

typedef struct {
    NodeId parent;
    FunctionId function;
} Node;

typedef ARRAY(Node) Nodes;

/* The stack that stands for a mix of them, given the instructions of each as a map. From the root, it follows
 * the child with the most, for as long as that has more than its parent's own code. */
NodeId heaviest_stack(const Node *nodes, const Map *instrs);
