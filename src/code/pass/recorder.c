#include "code/pass/recorder.h"

#include "code/pass/blocks.h"
#include "code/pass/stacker.h"

#include <stdlib.h>

/* An operation whose function has not returned. */
typedef struct {
    size_t operation, frames;
    uint32_t stack;
} OpenOperation;

struct Recorder {
    const Thread *thread;
    ThreadCode *code;
    Stacker stacker;
    BlockBuilder builder;
    ARRAY(OpenOperation) open;
    uint64_t lone_atomics;
};

Recorder *recorder_new(Program *program, const Trace *trace, ThreadId id, ThreadCode *code) {
    const Thread *thread = &trace->threads.at[id];
    Recorder *recorder = NEW(Recorder, 1);
    *recorder = (Recorder){thread, code, stacker_new(program, thread, code), blocks_new(code, trace, id)};
    return recorder;
}

void recorder_free(Recorder *recorder) {
    if (!recorder)
        return;
    stacker_free(&recorder->stacker);
    blocks_free(&recorder->builder);
    ARRAY_FREE(&recorder->open);
    free(recorder);
}

void recorder_restart(Recorder *recorder, uint64_t position) {
    stacker_save(&recorder->stacker, position);
}

/* Sites */

static bool runs_own_code(const ThreadCode *code, const Frame *frame) {
    NodeId node = frame->leaf;
    while (node != frame->node && !code->functions.at[code->nodes.at[node].function].is_own)
        node = code->nodes.at[node].parent;
    return code->functions.at[code->nodes.at[node].function].is_own;
}

static uint64_t own_return_address(const Recorder *recorder) {
    const Stack *stack = &recorder->stacker.stack;
    for (size_t i = stack->frames.count; i-- > 1;)
        if (runs_own_code(recorder->code, &stack->frames.at[i - 1]))
            return stack->frames.at[i].return_address;
    return 0;
}

/* An event follows the instruction that caused it, so it belongs to the stack before any move at its
 * position. */
static void note_sites(Recorder *recorder, uint64_t position) {
    const History *history = &recorder->thread->history;
    ThreadCode *code = recorder->code;
    while (code->sites.count < history->events.count &&
           history->events.at[code->sites.count].instrs <= position) {
        blocks_mark(&recorder->builder, history->events.at[code->sites.count].instrs);
        ARRAY_PUSH(&code->sites, (EventSite){own_return_address(recorder), stacker_node(&recorder->stacker)});
    }
}

/* Operations */

static uint32_t distance(const Operation *operation, uint64_t position) {
    return (uint32_t)MIN(position - operation->position, UINT32_MAX);
}

/* The call of a synchronising function that the current stack is in, or NULL. */
static Operation *current_call(const Recorder *recorder) {
    const OpenOperation *open = recorder->open.count ? ARRAY_LAST(&recorder->open) : NULL;
    return open && open->stack == recorder->stacker.stack.facts.id
               ? &recorder->code->operations.at[open->operation]
               : NULL;
}

static void open_operation(Recorder *recorder, Operation operation) {
    const Stack *stack = &recorder->stacker.stack;
    operation.node = stacker_node(&recorder->stacker) & 0xffffff;
    ARRAY_PUSH(&recorder->open,
               (OpenOperation){recorder->code->operations.count, stack->frames.count, stack->facts.id});
    ARRAY_PUSH(&recorder->code->operations, operation);
    blocks_mark(&recorder->builder, operation.position);
}

/* An operation ends with its frame, or when its stack is left for anything but a handler. */
static void close_operations(Recorder *recorder, uint64_t position, bool all) {
    const Stack *stack = &recorder->stacker.stack;
    while (recorder->open.count) {
        const OpenOperation *open = ARRAY_LAST(&recorder->open);
        if (!all && (open->stack == stack->facts.id ? stack->frames.count >= open->frames
                                                    : stack->facts.resumes == open->stack))
            return;
        Operation *operation = &recorder->code->operations.at[open->operation];
        operation->to_return = distance(operation, position);
        blocks_mark(&recorder->builder, position);
        const bool tells_something = operation->address || operation->primitive == PRIMITIVE_PLAIN_UNLOCK ||
                                     operation->primitive == PRIMITIVE_CONDITION_SIGNAL;
        recorder->code->operations.count -=
            !tells_something && operation == ARRAY_LAST(&recorder->code->operations);
        recorder->open.count--;
    }
}

static uint32_t module_of(const ThreadCode *code, NodeId node) {
    return node == ROOT_NODE ? NO_MODULE : code->functions.at[code->nodes.at[node].function].module;
}

/* Those of another module, such as the loader, are not on the call's own object. */
static void take_atomic(Recorder *recorder, const Move *move) {
    Operation *call = current_call(recorder);
    blocks_mark(&recorder->builder, move->position);
    if (call && module_of(recorder->code, call->node) ==
                    module_of(recorder->code, stacker_node(&recorder->stacker))) {
        call->to_first = call->address ? call->to_first : distance(call, move->position);
        call->address = call->address ? call->address : move->slot;
        call->to_last = distance(call, move->position);
        call->last_address = move->slot;
    } else {
        recorder->code->facts.last_atomics[recorder->lone_atomics++ % LAST_ATOMICS] = move->slot;
    }
}

void recorder_take(Recorder *recorder, const Move *moves, size_t count) {
    Stacker *stacker = &recorder->stacker;
    const uint64_t total = thread_instrs(recorder->thread);
    for (size_t i = 0; i < count; i++) {
        const Move *move = &moves[i];
        if (move->kind == MOVE_ATOMIC) {
            take_atomic(recorder, move);
            continue;
        }
        if (move->position >= total)
            continue;
        note_sites(recorder, move->position);
        blocks_run(&recorder->builder, stacker_node(stacker), move->position);
        stacker_move(stacker, move);
        if (move->kind == MOVE_INLINED)
            continue;
        close_operations(recorder, move->position, false);
        if (!stacker->called)
            continue;
        blocks_call(&recorder->builder, stacker_node(stacker));
        if (stacker->primitive && stacker->primitive < PRIMITIVE_PARK && !current_call(recorder))
            open_operation(recorder, (Operation){move->position, .to_return = UINT32_MAX,
                                                 .primitive = stacker->primitive});
    }
}

void recorder_finish(Recorder *recorder) {
    ThreadCode *code = recorder->code;
    const uint64_t total = thread_instrs(recorder->thread);
    note_sites(recorder, UINT64_MAX);
    close_operations(recorder, total, true);
    blocks_run(&recorder->builder, stacker_node(&recorder->stacker), total);
    blocks_finish(&recorder->builder);
    Map listed = {0};
    ARRAY_EACH (place, &code->functions) {
        if (place->module == NO_MODULE || (*map_at(&listed, place->module))++)
            continue;
        const Binary *binary =
            program_module(recorder->stacker.framer.program, (ModuleId)place->module).binary;
        ARRAY_PUSH(&code->modules, (ModuleUse){place->module, binary ? binary_fingerprint(binary) : 0});
    }
    map_free(&listed);
}
