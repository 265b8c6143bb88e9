#include "code/profile/annotation.h"

#include "code/names/namer.h"

#include <stdlib.h>

typedef struct {
    const Code *code;
    Annotation *annotation;
    uint64_t *starts; /* by thread: where the function lies in its process */
    Map places;       /* by distance from there: index + 1 */
} Counter;

static void count_instruction(Counter *counter, const PassPlace *place, const Record *record) {
    Annotation *annotation = counter->annotation;
    const ThreadId thread = place->range->thread;
    const uint64_t address = instruction_address(place->thread->architecture, record_value(record));
    uint64_t *known = map_at(&counter->places, address - counter->starts[thread]);
    if (!*known) {
        Namer *namer = namer_new(counter->code->trace, counter->code->programs, thread);
        const InstructionWords words =
            namer_word(namer, record_value(record), encodings_find(place->encodings, record_value(record)));
        ARRAY_PUSH(&annotation->instructions, (AnnotatedInstruction){address - counter->starts[thread], 0,
                                                                     memory_format("%s", words.function),
                                                                     memory_format("%s", words.source),
                                                                     memory_format("%s", words.disassembly)});
        namer_free(namer);
        *known = annotation->instructions.count;
    }
    annotation->instructions.at[*known - 1].count++;
}

static void count_batch(void *context, const Replayed *batch) {
    Counter *counter = context;
    const Stint *stint = batch->stints, *end = stint + batch->stint_count;
    uint64_t position = batch->place->before.instrs;
    for (const Record *record = batch->records; record < batch->records + batch->record_count; record++) {
        if (!record_is_instruction(record))
            continue;
        while (stint < end && stint->to <= position)
            stint++;
        if (stint < end && stint->from <= position &&
            counter->code->nodes.at[stint->node].function == counter->annotation->function)
            count_instruction(counter, batch->place, record);
        position++;
    }
}

/* 0 if the thread never runs it. */
static uint64_t start_in_thread(const Code *code, ThreadId thread, FunctionId function) {
    const ThreadCode *own = code_of_thread(code, thread);
    for (NodeId node = 1; node < own->nodes.count; node++)
        if (code->nodes.at[code->threads[thread].nodes[node]].function == function)
            return own->functions.at[own->nodes.at[node].function].address;
    return 0;
}

static int by_address(const void *left, const void *right) {
    return COMPARE(((const AnnotatedInstruction *)left)->address,
                   ((const AnnotatedInstruction *)right)->address);
}

Annotation *annotation_new(const Code *code, FunctionId function, const InstrRange *ranges, size_t count,
                           Task *task, Error *error) {
    if (!trace_has_records(code->trace, error))
        return NULL;
    Annotation *annotation = NEW(Annotation, 1);
    Counter counter = {code, annotation, NEW(uint64_t, code->trace->threads.count)};
    InstrRanges wanted = {0};
    annotation->function = function;
    for (size_t i = 0; i < count; i++) {
        for (InstrRange rest = ranges[i], block; next_block_with(code, rest, function, false, 1, &block);
             rest.from = block.to) {
            ARRAY_PUSH(&wanted, block);
            if (!counter.starts[block.thread])
                counter.starts[block.thread] = start_in_thread(code, block.thread, function);
        }
    }
    const bool ok = code_replay(code, wanted.at, wanted.count, count_batch, &counter, task, error);
    ARRAY_EACH (instruction, &annotation->instructions) {
        instruction->address += counter.starts[wanted.at[0].thread];
        annotation->total += instruction->count;
        annotation->most = MAX(annotation->most, instruction->count);
    }
    ARRAY_SORT(&annotation->instructions, by_address);
    ARRAY_FREE(&wanted);
    map_free(&counter.places);
    free(counter.starts);
    if (ok)
        return annotation;
    annotation_free(annotation);
    return NULL;
}

void annotation_free(Annotation *annotation) {
    if (!annotation)
        return;
    ARRAY_EACH (instruction, &annotation->instructions) {
        free(instruction->place);
        free(instruction->source);
        free(instruction->disassembly);
    }
    ARRAY_FREE(&annotation->instructions);
    free(annotation);
}
