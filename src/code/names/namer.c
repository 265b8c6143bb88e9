#include "code/names/namer.h"

#include "base/files.h"
#include "binary/decoder.h"
#include "binary/names.h"
#include "code/pass/moves.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct Namer {
    const Trace *trace;
    ThreadId thread;
    Program *program;
    Architecture architecture;
    Disassembler *disassembler; /* NULL without machine code */
    ModuleId module;            /* of the latest instruction */
    Text function, source, disassembly;
};

Namer *namer_new(const Trace *trace, Programs *programs, ThreadId id) {
    const Thread *thread = &trace->threads.at[id];
    Namer *namer = NEW(Namer, 1);
    *namer = (Namer){
        trace,
        id,
        program_of(programs, id),
        thread->architecture,
        has_machine_code(thread_type_bits(trace, thread)) ? disassembler_new(thread->architecture) : NULL,
        NO_MODULE};
    return namer;
}

void namer_free(Namer *namer) {
    if (!namer)
        return;
    disassembler_free(namer->disassembler);
    ARRAY_FREE(&namer->function);
    ARRAY_FREE(&namer->source);
    ARRAY_FREE(&namer->disassembly);
    free(namer);
}

static bool scan_only(void *context, const PassPlace *place, const Record *records, size_t count) {
    Scanner *scanner = context;
    scanner_take(scanner, place, records, count);
    scanner->moves.count = 0;
    return true;
}

bool namer_check(Namer *namer, uint64_t from, uint64_t to, Task *task, Error *error) {
    enum { LEAST_INSTRS = 100000 }; /* a few instructions could match a wrong binary by chance */
    if (!namer->disassembler || program_module_count(namer->program) == 0)
        return true;
    size_t start;
    BISECT(start, position, 0, from, !positions_share_chunk(namer->trace, namer->thread, position, from));
    const InstrRange range = {namer->thread, start, MAX(to, start + LEAST_INSTRS)};
    for (;;) {
        Scanner scanner = scanner_new(namer->program, namer->trace, namer->thread);
        const bool ok = pass_run(namer->trace, &(Route){&range, 1, &scanner}, 1,
                                 &(Visitor){.take = scan_only, .wants_encodings = true},
                                 "Checking the binaries", task, error);
        const bool any_differ = scanner.differing.count > 0;
        MAP_EACH (fingerprint, &scanner.differing)
            program_reject(namer->program, fingerprint->key);
        scanner_free(&scanner);
        if (!ok || !any_differ)
            return ok;
    }
}

/* Appends "name+0x1c", or else "module+0x9a3e0". Returns the module. */
static LoadedModule word_address(const Namer *namer, uint64_t address, Text *text) {
    const CodeSpan span = program_span(namer->program, address, namer->module);
    const LoadedModule module =
        span.module == NO_MODULE ? (LoadedModule){0} : program_module(namer->program, span.module);
    const Symbol *symbol = module.binary ? symbols_at(binary_functions(module.binary), address - module.bias)
                           : module.path ? NULL
                                         : program_generated_at(namer->program, address);
    if (!symbol && !module.path)
        return module;
    if (!symbol || !symbol->name) {
        text_append(text, "%s+0x%" PRIx64, module.name, address - module.base);
        return module;
    }
    char *name = demangled(symbol->name, false);
    const uint64_t offset = address - module.bias - symbol->start;
    text_append(text, offset ? "%s+0x%" PRIx64 : "%s", name, offset);
    free(name);
    return module;
}

/* A direct call or jump ends in its target. */
static void word_target(Namer *namer) {
    const char *text = text_string(&namer->disassembly), *operand = strchr(text, ' ');
    char *end;
    const uint64_t target = operand ? strtoull(operand + strspn(operand, " #"), &end, 16) : 0;
    if (!target || *end || !strchr("cjb", *text) || text_starts_with(text, "bytes"))
        return;
    Text name = {0};
    word_address(namer, target, &name);
    if (name.count)
        text_append(&namer->disassembly, " <%s>", name.at);
    ARRAY_FREE(&name);
}

InstructionWords namer_word(Namer *namer, uint64_t traced_address, const Encoding *encoding) {
    const uint64_t address = instruction_address(namer->architecture, traced_address);
    namer->function.count = namer->source.count = namer->disassembly.count = 0;
    if (encoding && namer->disassembler) {
        namer->module =
            program_check(namer->program, &(Record){RECORD_INSTR}, address, encoding, namer->module).module;
        disassemble(namer->disassembler, encoding, address_untagged(namer->architecture, traced_address),
                    &namer->disassembly);
        word_target(namer);
    }
    const LoadedModule module = word_address(namer, address, &namer->function);
    const SourceLine line = module.binary
                                ? debug_line_at(binary_debug_info(module.binary), address - module.bias)
                                : (SourceLine){0};
    if (line.file)
        text_append(&namer->source, "%s:%d", path_name(line.file), line.line);
    return (InstructionWords){text_string(&namer->function), text_string(&namer->source),
                              text_string(&namer->disassembly)};
}
