#include "random_program.h"

#include "support/check.h"

#include "support/fake_layouts.h"
#include "support/trace_writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ACTIONS = 20000,
    FIBERS = 3,
    DEEPEST = 12,
    LEAST_FUNCTION_BYTES = 24,
    FRAME_BYTES = 64,
    FIBER_BYTES = 1 << 16
};
#define MAIN_STACK UINT64_C(0x7ffc00000000)
#define FIBER_STACKS UINT64_C(0x10000000)

typedef struct {
    const Symbol *function;
    uint64_t slot, pc;
    bool is_handler;
} TrueFrame;

typedef ARRAY(TrueFrame) TrueFrames;

typedef struct {
    ProgramShape shape;
    RandomProgram *program;
    FakeFile *file;
    Random random;
    ARRAY(const Symbol *) functions;
    TrueFrames stacks[FIBERS], *stack;
    bool called;
    uint32_t handlers;
} Machine;

static TrueFrame *top(const Machine *machine) {
    return ARRAY_LAST(machine->stack);
}

/* Every instruction has one byte. The trace has no encodings to contradict the binary. */
static void run(Machine *machine, RecordType type) {
    Text stack = {0};
    ARRAY_EACH (frame, machine->stack) {
        text_append(&stack, "%s", stack.count ? ";" : "");
        if (machine->shape.without_binary)
            text_append(&stack, "%s0x%" PRIx64, frame == machine->stack->at ? "inside " : "",
                        frame->function->start);
        else
            text_append(&stack, "%s", frame->function->name);
    }
    ARRAY_PUSH(&machine->program->truth, (TrueStack){stack.at, machine->called});
    machine->called = false;
    fake_record(machine->file, type, 1, top(machine)->pc++);
}

static void touch_slot(Machine *machine, RecordType type, uint64_t slot) {
    if (!machine->shape.without_slots)
        fake_record(machine->file, type, sizeof slot, slot);
}

static void enter(Machine *machine, uint64_t slot, bool is_handler) {
    const Symbol *function = machine->functions.at[random_below(&machine->random, machine->functions.count)];
    ARRAY_PUSH(machine->stack, (TrueFrame){function, slot, function->start, is_handler});
    machine->called = true;
}

static void call(Machine *machine) {
    const uint64_t slot = top(machine)->slot - FRAME_BYTES;
    run(machine, RECORD_CALL);
    touch_slot(machine, RECORD_STORE, slot);
    enter(machine, slot, false);
}

static void leave(Machine *machine) {
    if (top(machine)->is_handler) {
        run(machine, RECORD_INSTR);
        fake_marker(machine->file, MARKER_SIGNAL_RETURN, 0);
        machine->handlers--;
    } else {
        run(machine, RECORD_RETURN);
        touch_slot(machine, RECORD_LOAD, top(machine)->slot);
    }
    machine->stack->count--;
}

static void tail_call(Machine *machine) {
    const TrueFrame left = *top(machine);
    run(machine, RECORD_JUMP);
    do {
        machine->stack->count--;
        enter(machine, left.slot, left.is_handler);
    } while (top(machine)->function == left.function); /* a jump to a function's own start is only a loop */
}

static void take_signal(Machine *machine) {
    fake_marker(machine->file, MARKER_SIGNAL, top(machine)->pc);
    enter(machine, top(machine)->slot - 32 * (uint64_t)FRAME_BYTES, true);
    machine->handlers++;
}

/* To the innermost frame of some function: which of several is meant, only a later slot tells. */
static void long_jump(Machine *machine) {
    const Symbol *function =
        machine->stack->at[random_below(&machine->random, machine->stack->count)].function;
    if (function == top(machine)->function)
        return;
    run(machine, RECORD_INDIRECT_JUMP);
    for (; top(machine)->function != function; machine->stack->count--)
        machine->handlers -= top(machine)->is_handler;
    top(machine)->pc = function->start + LEAST_FUNCTION_BYTES - 1;
    run(machine, RECORD_INSTR);
}

/* As swapcontext does: a call, and then a return on the other stack. */
static void switch_fiber(Machine *machine) {
    const size_t next = random_below(&machine->random, FIBERS);
    if (&machine->stacks[next] == machine->stack)
        return;
    call(machine);
    run(machine, RECORD_RETURN);
    machine->stack = &machine->stacks[next];
    const uint64_t slot = machine->stack->count ? top(machine)->slot : FIBER_STACKS + next * FIBER_BYTES;
    touch_slot(machine, RECORD_LOAD, slot);
    if (machine->stack->count)
        machine->stack->count--;
    else
        enter(machine, slot, false);
}

static void act(Machine *machine) {
    const uint64_t roll = random_below(&machine->random, 100);
    const bool has_bounds = !machine->shape.without_binary, has_room = machine->stack->count < DEEPEST;
    TrueFrame *frame = top(machine);
    run(machine, RECORD_BRANCH_TAKEN);
    frame->pc = frame->function->start + random_between(&machine->random, 2, LEAST_FUNCTION_BYTES - 8);
    for (uint64_t left = random_between(&machine->random, 1, 4); left > 0; left--)
        run(machine, RECORD_INSTR);
    if (roll < 42 && has_room)
        call(machine);
    else if (roll < 80 && machine->stack->count > 1)
        leave(machine);
    else if (roll >= 80 && roll < 87 && has_bounds)
        tail_call(machine);
    else if (roll >= 87 && roll < 90 && has_room)
        take_signal(machine);
    else if (roll >= 90 && roll < 94 && has_bounds)
        long_jump(machine);
    else if (roll >= 94 && roll < 97 && has_bounds && !machine->shape.without_slots && !machine->handlers)
        switch_fiber(machine);
}

static const char *write_files(const Machine *machine) {
    static const char LOG[] =
        "Module Table: version 3, count 1\nColumns: id, containing_id, start, end, entry, path\n"
        "0, 0, 0x400000, 0x402000, 0x0, " INDEXER_PATH "/bin/indexer\n";
    const char *folder = scratch_folder();
    char *trace = memory_format("%s/a.7.trace.zip", folder), *log = memory_format("%s/modules.log", folder);
    write_trace_file(trace, (Packing){CONTAINER_ZIP, .hasty = true}, machine->file->records.at,
                     machine->file->records.count);
    if (!machine->shape.without_binary)
        write_bytes(log, LOG, strlen(LOG));
    free(trace);
    free(log);
    return folder;
}

RandomProgram random_program(ProgramShape shape) {
    RandomProgram program = {0};
    FakeTrace fake = {.type_bits = shape.without_slots ? FILE_TYPE_AARCH64 : FILE_TYPE_X86_64};
    Machine machine = {shape, &program, fake_thread(&fake, 7), {shape.seed}};
    Error error;
    Binary *binary = binary_open(INDEXER_PATH "/bin/indexer", (SearchFolders){0}, &error);
    assert_non_null(binary);
    ARRAY_EACH (symbol, binary_functions(binary))
        if (symbol->end - symbol->start > LEAST_FUNCTION_BYTES)
            ARRAY_PUSH(&machine.functions, symbol); /* NOLINT(bugprone-sizeof-expression): pointers */
    machine.stack = machine.stacks;
    fake_sighting(machine.file, 0, 0);
    enter(&machine, MAIN_STACK, false);
    machine.called = false;
    for (int i = 0; i < ACTIONS; i++)
        act(&machine);
    run(&machine, RECORD_INSTR);
    fake_sighting(machine.file, 100, 0);
    fake_exit(machine.file);
    if (shape.chunk_instrs)
        fake_cut_chunks(machine.file, shape.chunk_instrs);

    program.trace = load_trace(write_files(&machine));
    program.written = code_load(program.trace, &(CodeSource){0}, &(Task){0}, &error);
    assert_non_null(program.written);
    program.code = code_as_compiled(program.written);
    for (size_t i = 0; i < FIBERS; i++)
        ARRAY_FREE(&machine.stacks[i]);
    ARRAY_FREE(&machine.functions);
    binary_free(binary);
    fake_trace_free(&fake);
    return program;
}

void random_program_free(RandomProgram *program) {
    ARRAY_EACH (truth, &program->truth)
        free(truth->stack);
    ARRAY_FREE(&program->truth);
    code_free(program->code);
    code_free(program->written);
    trace_free(program->trace);
}

const char *stack_text(const Code *code, NodeId node) {
    static Text text;
    text.count = 0;
    for (uint32_t depth = 1; depth <= code->depths.at[node]; depth++)
        text_append(&text, "%s%s", depth > 1 ? ";" : "",
                    node_function(code, node_at_depth(code, node, depth))->name);
    return text_string(&text);
}
