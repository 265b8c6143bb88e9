/* A made-up program that leaves functions in every way there is, and knows its own stack at each instruction.
 */
#pragma once

#include "support/fake_trace.h"

#include "code/code.h"

typedef struct {
    uint64_t seed;
    bool without_slots;  /* as on Arm: calls store nothing */
    bool without_binary; /* so only plain calls, returns and signals, which need no bounds */
    uint64_t chunk_instrs;
} ProgramShape;

typedef struct {
    char *stack; /* "outer;inner" */
    bool called; /* this instruction is the first of a call */
} TrueStack;

typedef struct {
    Trace *trace;
    Code *written, *code;   /* the second as compiled */
    ARRAY(TrueStack) truth; /* by position, in the one thread */
} RandomProgram;

/* Its functions lie where those of demo:indexer do, so that binary names them. */
RandomProgram random_program(ProgramShape shape);
void random_program_free(RandomProgram *program);

/* "outer;inner"; holds until the next call. */
const char *stack_text(const Code *code, NodeId node);
