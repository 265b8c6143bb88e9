#include "model/caches/variables.h"

#include "base/files.h"
#include "binary/names.h"
#include "model/caches/line_ids.h"
#include "trace/processes.h"

static VariableId id_of(Variables *variables, uint64_t key, struct Variable variable) {
    uint64_t *id = map_at(&variables->ids, key);
    if (!*id) {
        ARRAY_PUSH(&variables->all, variable);
        *id = variables->all.count;
    }
    return (VariableId)*id;
}

void variables_allocate(Variables *variables, ThreadId thread, const Reference *allocation) {
    if (!variables->code)
        return;
    const VariableId id =
        id_of(variables, ~allocation->site, (struct Variable){NULL, allocation->site, thread});
    const uint64_t end = (allocation->address + allocation->bytes + CACHE_LINE_BYTES - 1) >> CACHE_LINE_BITS;
    for (uint64_t line = allocation->address >> CACHE_LINE_BITS, next; line < end; line = next) {
        uint64_t *page = map_at(&variables->pages, line / PAGE_LINES);
        next = MIN(end, (line / PAGE_LINES + 1) * PAGE_LINES);
        if (*page % 2 == 0 && next - line == PAGE_LINES) {
            *page = 2 * (uint64_t)id;
            continue;
        }
        if (*page % 2 == 0) {
            for (size_t i = 0; i < PAGE_LINES; i++)
                ARRAY_PUSH(&variables->lines, (VariableId)(*page / 2));
            *page = 2 * (variables->lines.count - PAGE_LINES) + 1;
        }
        for (; line < next; line++)
            variables->lines.at[*page / 2 + line % PAGE_LINES] = id;
    }
}

VariableId variable_at(Variables *variables, ThreadId thread, uint32_t process, uint64_t address,
                       KnownData *known) {
    if (variables->code && address - known->start >= known->size) {
        const DataSpan span =
            program_data_at(program_of(variables->code->programs, thread), word_key(process, address));
        *known =
            (KnownData){word_key(process, span.start), span.size,
                        span.symbol ? id_of(variables, (uintptr_t)span.symbol, (struct Variable){span.symbol})
                                    : UNNAMED_VARIABLE};
    }
    if (known->variable || !variables->pages.count)
        return known->variable;
    const uint64_t line = address >> CACHE_LINE_BITS, page = map_get(&variables->pages, line / PAGE_LINES);
    return page % 2 ? variables->lines.at[page / 2 + line % PAGE_LINES] : (VariableId)(page / 2);
}

char *variable_name(const Variables *variables, const SiteFunctions *sites, VariableId id) {
    if (id == UNNAMED_VARIABLE)
        return NULL;
    const struct Variable *variable = &variables->all.at[id - 1];
    if (variable->symbol)
        return demangled(variable->symbol->name, false);
    const FunctionId function = site_function(sites, variable->user, variable->site - 1);
    const SourceLine line =
        program_line(program_of(variables->code->programs, variable->user), variable->site - 1);
    const char *label =
        function == NO_FUNCTION ? "unknown code" : variables->code->functions.at[function].label;
    return line.file ? memory_format("heap from %s (%s:%d)", label, path_name(line.file), line.line)
                     : memory_format("heap from %s", label);
}

void variables_free(Variables *variables) {
    ARRAY_FREE(&variables->all);
    ARRAY_FREE(&variables->lines);
    map_free(&variables->ids);
    map_free(&variables->pages);
}
