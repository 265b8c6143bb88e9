#include "code/site_functions.h"

enum { ADDRESS_BITS = 48 };

static uint64_t key_of(uint64_t process, uint64_t address) {
    return process << ADDRESS_BITS | address % BIT(ADDRESS_BITS);
}

SiteFunctions site_functions_new(const Code *code) {
    SiteFunctions sites = {code};
    Map starts = {0};
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const ThreadCode *own = code_of_thread(code, id);
        uint64_t *process = map_at(&sites.processes, (uintptr_t)program_of(code->programs, id));
        *process = *process ? *process : sites.processes.count;
        for (NodeId node = ROOT_NODE + 1; node < own->nodes.count; node++) {
            const CodePlace *place = &own->functions.at[own->nodes.at[node].function];
            *(place->origin == ORIGIN_INLINED ? map_at(&sites.inlined, place->key)
                                              : map_at(&starts, key_of(*process, place->address))) =
                code->nodes.at[code->threads[id].nodes[node]].function + 1U;
        }
    }
    MAP_EACH (start, &starts)
        ARRAY_PUSH(&sites.starts, (Keyed){start->key, start->value - 1});
    ARRAY_SORT_BY_KEY(&sites.starts);
    map_free(&starts);
    return sites;
}

void site_functions_free(SiteFunctions *sites) {
    ARRAY_FREE(&sites->starts);
    map_free(&sites->inlined);
    map_free(&sites->processes);
}

/* Where no binary gives a function's bounds, it reaches up to the next. */
FunctionId site_function(const SiteFunctions *sites, ThreadId thread, uint64_t address) {
    Program *program = program_of(sites->code->programs, thread);
    const CodeSpan span = program_span(program, address, NO_MODULE);
    for (const SourceScope *scope = span.inlined; scope && scope->caller; scope = scope->caller)
        if (!scope->function->is_library && map_get(&sites->inlined, scope->function->key))
            return (FunctionId)(map_get(&sites->inlined, scope->function->key) - 1);
    const uint64_t process = map_get(&sites->processes, (uintptr_t)program),
                   key = key_of(process, span.function ? span.function : address);
    const Keyed *starts = sites->starts.at;
    size_t after;
    BISECT(after, i, 0, sites->starts.count, starts[i].key <= key);
    const bool has_before = after > 0 && starts[after - 1].key >> ADDRESS_BITS == process,
               has_after = after < sites->starts.count && starts[after].key >> ADDRESS_BITS == process;
    if (has_before &&
        (!has_after || starts[after - 1].key == key ||
         program_span(program, starts[after - 1].key % BIT(ADDRESS_BITS), span.module).module == span.module))
        return (FunctionId)starts[after - 1].value;
    return has_after ? (FunctionId)starts[after].value : NO_FUNCTION;
}
