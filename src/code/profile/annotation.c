#include "code/profile/annotation.h"

#include "base/checksum.h"
#include "code/names/namer.h"

#include <stdlib.h>

typedef struct {
    const Code *code;
    Annotation *annotation;
    Map places, same_places; /* by address in a process, and by place in a module: index + 1 */
} Counter;

static SourceLine line_in_function(const Function *function, const LoadedModule *module, uint64_t address) {
    if (!module->binary)
        return (SourceLine){0};
    DebugInfo *info = binary_debug_info(module->binary);
    const SourceScope *scope = debug_scope_at(info, address - module->bias).scope, *callee = NULL;
    for (; scope && scope->caller && (!function->source || scope->function->key != function->source->key);
         scope = scope->caller)
        callee = scope;
    return callee ? callee->call : debug_line_at(info, address - module->bias);
}

static uint64_t place_of_instruction(Counter *counter, const PassPlace *place, const Record *record,
                                     uint64_t address) {
    const Code *code = counter->code;
    Annotation *annotation = counter->annotation;
    Program *program = program_of(code->programs, place->range->thread);
    const ModuleId id = program_span(program, address, NO_MODULE).module;
    const LoadedModule module = id == NO_MODULE ? (LoadedModule){.name = ""} : program_module(program, id);
    uint64_t *known =
        map_at(&counter->same_places, checksum_hash_text(0, module.name) + address - module.base);
    if (!*known) {
        Namer *namer = namer_new(code->trace, code->programs, place->range->thread);
        const InstructionWords words =
            namer_word(namer, record_value(record), encodings_find(place->encodings, record_value(record)));
        ARRAY_PUSH(&annotation->instructions,
                   (AnnotatedInstruction){
                       address, 0, memory_format("%s", words.function), memory_format("%s", words.source),
                       memory_format("%s", words.disassembly),
                       line_in_function(&code->functions.at[annotation->function], &module, address)});
        namer_free(namer);
        *known = annotation->instructions.count;
    }
    return *known;
}

static void count_instruction(Counter *counter, const PassPlace *place, const Record *record) {
    const uint64_t address = instruction_address(place->thread->architecture, record_value(record));
    uint64_t *known = map_at(&counter->places, data_key(place->thread, address));
    if (!*known)
        *known = place_of_instruction(counter, place, record, address);
    counter->annotation->instructions.at[*known - 1].count++;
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
            node_lies_in(counter->code, stint->node, counter->annotation->function))
            count_instruction(counter, batch->place, record);
        position++;
    }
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
    Counter counter = {code, annotation};
    InstrRanges wanted = {0};
    annotation->function = function;
    for (size_t i = 0; i < count; i++)
        for (InstrRange rest = ranges[i], block; next_block_with(code, rest, function, false, 1, &block);
             rest.from = block.to)
            ARRAY_PUSH(&wanted, block);
    const bool ok = code_replay(code, wanted.at, wanted.count, count_batch, &counter, task, error);
    ARRAY_EACH (instruction, &annotation->instructions) {

        annotation->total += instruction->count;
        annotation->most = MAX(annotation->most, instruction->count);
    }
    ARRAY_SORT(&annotation->instructions, by_address);
    ARRAY_FREE(&wanted);
    map_free(&counter.places);
    map_free(&counter.same_places);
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

void annotation_add_misses(Annotation *annotation, const Map *misses) {
    annotation->has_misses = true;
    ARRAY_EACH (instruction, &annotation->instructions)
        instruction->misses = map_get(misses, instruction->address);
}
