/* One function's instructions, with those inlined into it, each with how often it ran. */
#pragma once

#include "code/profile/profile.h"

typedef struct {
    uint64_t address; /* in the first process that ran it */
    uint64_t count;
    char *place, *source, *disassembly; /* as in InstructionWords */
    SourceLine line;                    /* in the function itself */
    uint64_t misses;                    /* of data, in the first level */
} AnnotatedInstruction;

typedef struct {
    FunctionId function;
    ARRAY(AnnotatedInstruction) instructions; /* those that ran, by address */
    uint64_t total, most;
    bool has_misses;
} Annotation;

/* Reads the chunks in which the function runs within the ranges, which are as for code_replay(). */
Annotation *annotation_new(const Code *code, FunctionId function, const InstrRange *ranges, size_t count,
                           Task *task, Error *error);
/* `misses` is by an instruction's address. */
void annotation_add_misses(Annotation *annotation, const Map *misses);
void annotation_free(Annotation *annotation);
