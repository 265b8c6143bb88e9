#include "view/flame.h"

#include "model/timeline/code_on_time.h"
#include "view/classify.h"

#include <stdlib.h>

/* A column's stack from the outermost function in, as nodes. */
typedef struct {
    ARRAY(NodeId) nodes;
    bool at_rest;
} Stack;

/* Of a run of recursive calls, the outermost stands for all. */
static Stack stack_of(const Code *code, NodeId innermost, bool at_rest) {
    const Node *nodes = code->nodes.at;
    Stack stack = {.at_rest = at_rest};
    for (NodeId node = innermost; node != ROOT_NODE; node = nodes[node].parent)
        if (nodes[nodes[node].parent].function != nodes[node].function && !node_is_library_detail(code, node))
            ARRAY_PUSH(&stack.nodes, node);
    for (size_t i = 0; i < stack.nodes.count / 2; i++) {
        const NodeId swapped = stack.nodes.at[i];
        stack.nodes.at[i] = stack.nodes.at[stack.nodes.count - 1 - i];
        stack.nodes.at[stack.nodes.count - 1 - i] = swapped;
    }
    return stack;
}

static Stack stack_in_column(const Display *display, ThreadId thread, const ColumnLook *column,
                             bool *estimated) {
    const bool on_cpu = column->summary.slices > 0;
    if (column->look == LOOK_NOTHING || column->look == LOOK_UNTRACED)
        return (Stack){0};
    const InstrRange range = thread_instrs_during(display_schedule(display), thread, column->time, on_cpu);
    const NodeId node =
        on_cpu ? main_stack(display->code, display->detail, range, estimated)
               : stack_at_rest(display->code, display->detail, thread, range.from, &(bool){false});
    return stack_of(display->code, node, !on_cpu);
}

/* How many of the outermost functions all columns share, leaving each its innermost. */
static size_t shared_levels(const Code *code, const Stack *stacks, int columns, NodeId **model) {
    size_t shared = 0;
    for (const Stack *stack = stacks; stack < stacks + columns; stack++) {
        if (stack->nodes.count == 0)
            continue;
        shared = *model ? MIN(shared, stack->nodes.count - 1) : stack->nodes.count - 1;
        *model = *model ? *model : stack->nodes.at;
        for (size_t level = 0; level < shared; level++)
            if (code->nodes.at[stack->nodes.at[level]].function != code->nodes.at[(*model)[level]].function)
                shared = level;
    }
    return shared;
}

/* A bar goes on only under the same callers. `open` has the place of each level's bar in the column before,
 * plus 1. */
static void add_column(Flame *flame, const Code *code, const Stack *stack, size_t skipped, int column,
                       size_t *open) {
    const int levels = stack->nodes.count ? MIN((int)(stack->nodes.count - skipped), flame->levels) : 0;
    bool goes_on = true;
    for (int level = 0; level < levels; level++) {
        const NodeId node =
            level + 1 == levels ? *ARRAY_LAST(&stack->nodes) : stack->nodes.at[skipped + (size_t)level];
        const FunctionId function = code->nodes.at[node].function;
        FlameBar *bar = open[level] ? &flame->bars.at[open[level] - 1] : NULL;
        goes_on = goes_on && bar && bar->end == column && bar->function == function &&
                  bar->at_rest == stack->at_rest;
        if (goes_on) {
            bar->end++;
            continue;
        }
        ARRAY_PUSH(&flame->bars, (FlameBar){column, column + 1, level, function, stack->at_rest,
                                            node_is_inlined(code, node)});
        open[level] = flame->bars.count;
    }
}

Flame flame_layout(const Display *display, ThreadId thread, const Time *edges, int columns, int most_levels) {
    ColumnLook *looks = NEW(ColumnLook, (size_t)columns);
    Stack *stacks = NEW(Stack, (size_t)columns);
    Flame flame = {0};
    size_t deepest = 0;
    classify_columns(&display->timeline->threads[thread], thread, edges, (size_t)columns, looks);
    for (int x = 0; x < columns; x++) {
        stacks[x] = stack_in_column(display, thread, &looks[x], &flame.estimated);
        deepest = MAX(deepest, stacks[x].nodes.count);
    }
    NodeId *model = NULL;
    const size_t shared = shared_levels(display->code, stacks, columns, &model);
    const size_t skipped = MIN(shared, deepest - MIN(deepest, (size_t)most_levels));
    flame.trunk = skipped ? model[skipped - 1] : ROOT_NODE;
    flame.levels = MIN((int)(deepest - skipped), most_levels);
    size_t *open = NEW(size_t, (size_t)flame.levels);
    for (int x = 0; x < columns; x++) {
        add_column(&flame, display->code, &stacks[x], skipped, x, open);
        ARRAY_FREE(&stacks[x].nodes);
    }
    free(open);
    free(stacks);
    free(looks);
    return flame;
}

ThreadId flame_thread(const Display *display) {
    if (display->followed != NO_THREAD)
        return display->followed;
    if (display->has_cursor)
        return display->rows[ROWS_THREADS].cursor_id;
    const Range range = display_scope(display).range;
    ThreadId busiest = 0;
    uint64_t most = 0;
    ARRAY_EACH (id, &display->rows[ROWS_THREADS].ids) {
        const uint64_t instrs = slices_sums(&display->timeline->threads[*id], range).instrs + 1;
        busiest = instrs > most ? *id : busiest;
        most = MAX(most, instrs);
    }
    return busiest;
}
