#include "code/names/roles.h"

#include "binary/names.h"

#include <stdlib.h>
#include <string.h>

/* Higher is better: the program's own, a library's, and else one of the language's run-time library. Most of
 * those only get a thread to its function. */
static int merit(const Function *function) {
    if (is_library_name(function->name) ||
        strstr(" clone __clone thread_start execute_native_thread_routine gomp_thread_start ",
               format_word(" %s ", function->name).text) ||
        text_starts_with(function->name, INSIDE))
        return 0;
    return function->is_own ? 3 : function->in_runtime || function->in_loader ? 1 : 2;
}

/* Of each stack, the outermost function of the best merit is its candidate. The one with the most wins. */
static FunctionId role_of(const Code *code, ThreadId id, const NodeId *candidates, const uint8_t *merits) {
    const ThreadCode *own = code_of_thread(code, id);
    if (own->blocks.count == 0)
        return NO_FUNCTION;
    const Block *whole = ARRAY_LAST(&own->blocks);
    Map instrs = {0};
    FunctionId role = NO_FUNCTION;
    uint64_t most = 0;
    for (const BlockEntry *entry = own->entries.at + whole->first_entry;
         entry < own->entries.at + whole->first_entry + whole->entry_count; entry++) {
        const FunctionId function = code->nodes.at[candidates[code->threads[id].nodes[entry->node]]].function;
        if (function == NO_FUNCTION)
            continue;
        const uint64_t sum = *map_at(&instrs, function) += entry->instrs;
        if (role == NO_FUNCTION || merits[function] > merits[role] ||
            (merits[function] == merits[role] && sum > most)) {
            role = function;
            most = sum;
        }
    }
    map_free(&instrs);
    return role;
}

void assign_roles(Code *code) {
    uint8_t *merits = NEW(uint8_t, code->functions.count);
    NodeId *candidates = NEW(NodeId, code->nodes.count);
    for (size_t i = 0; i < code->functions.count; i++)
        merits[i] = (uint8_t)merit(&code->functions.at[i]);
    for (NodeId node = 1; node < code->nodes.count; node++) {
        const NodeId above = candidates[code->nodes.at[node].parent];
        const bool is_better = above == ROOT_NODE ||
                               merits[code->nodes.at[node].function] > merits[code->nodes.at[above].function];
        candidates[node] = is_better ? node : above;
    }
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        code->threads[id].role = role_of(code, id, candidates, merits);
    count_roles(code);
    free(candidates);
    free(merits);
}

void count_roles(Code *code) {
    Map sizes = {0};
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        ++*map_at(&sizes, code->threads[id].role);
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        code->threads[id].role_size = (uint32_t)map_get(&sizes, code->threads[id].role);
    map_free(&sizes);
}

const char *thread_caption(const Trace *trace, const Code *code, ThreadId thread) {
    const char *name = trace->threads.at[thread].kernel.name;
    return trace->has_names && *name ? name : code ? thread_role(code, thread) : "";
}

const char *thread_role(const Code *code, ThreadId thread) {
    const Code *written = code->written ? code->written : code;
    const FunctionId role = written->threads[thread].role;
    return role == NO_FUNCTION ? "" : written->functions.at[role].label;
}

void describe_roles(const Code *code, Text *text) {
    Map listed = {0};
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const ThreadNames *names = &code->threads[id];
        if (names->role == NO_FUNCTION || (*map_at(&listed, names->role))++)
            continue;
        text_append(text, "%s%s", listed.count > 1 ? ", " : "", thread_role(code, id));
        if (names->role_size > 1)
            text_append(text, " ×%u", names->role_size);
    }
    map_free(&listed);
}
