#include "code/code.h"

#include "base/checksum.h"
#include "code/names/roles.h"
#include "code/pass/blocks.h"
#include "code/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define UNKNOWN_MODULE "[unknown]"

typedef struct {
    Code *code;
    Map module_numbers, first_functions, function_ids, children;
    ARRAY(const char *) symbols; /* by function: as the binary has it, or NULL */
} Joiner;

const char *why_no_code(const Trace *trace) {
    return trace->type_bits & FILE_TYPE_INSTRS_FILTERED
               ? "this trace is filtered, so it lacks most instructions, calls and returns; functions and stacks need a whole one"
               : NULL;
}

/* Functions */

static uint64_t text_key(const char *text) {
    return (uint64_t)checksum_crc32c(text, strlen(text)) << 32 | checksum_crc32(0, text, strlen(text));
}

static uint32_t number_of(Map *numbers, uint64_t key) {
    uint64_t *number = map_at(numbers, key);
    if (!*number)
        *number = numbers->count;
    return (uint32_t)(*number - 1);
}

static char *name_by_address(const CodePlace *place, const LoadedModule *module) {
    if (place->address == UNKNOWN_CODE_ADDRESS)
        return memory_format("[unknown code]");
    const char *lead = place->origin == ORIGIN_INSIDE ? INSIDE : "";
    return module->name ? memory_format("%s%s+0x%" PRIx64, lead, module->name, place->address - module->base)
                        : memory_format("%s0x%" PRIx64, lead, place->address);
}

/* Processes share the functions of a binary. Code outside any module is only known within its process's log.
 */
static FunctionId join_function(Joiner *joiner, ThreadId thread, const CodePlace *place) {
    Code *code = joiner->code;
    Program *program = program_of(code->programs, thread);
    const LoadedModule module =
        place->module == NO_MODULE ? (LoadedModule){0} : program_module(program, (ModuleId)place->module);
    const uint64_t module_key = module.binary ? binary_fingerprint(module.binary)
                                : module.path ? text_key(module.path)
                                              : (uint64_t)program_fingerprint(program) << 16 |
                                                    code->trace->threads.at[thread].workload;
    const uint32_t module_number = number_of(&joiner->module_numbers, module_key);
    const uint64_t key = (uint64_t)module_number << 48 ^ (place->address - module.base) ^
                         (uint64_t)(place->origin == ORIGIN_INSIDE) << 47;
    const FunctionId id = number_of(&joiner->function_ids, key);
    if (id < code->functions.count)
        return id;
    const uint64_t address = place->address - module.bias;
    const Symbol *symbol = module.binary && place->origin == ORIGIN_BINARY
                               ? symbols_at(binary_functions(module.binary), address)
                               : NULL;
    const char *name = symbol ? symbol->name : NULL;
    uint64_t *first = map_at(&joiner->first_functions, module_number);
    *first = *first ? *first : id + 1U;
    ARRAY_PUSH(&joiner->symbols, name);
    ARRAY_PUSH(&code->functions, (Function){name ? demangled(name, false) : name_by_address(place, &module),
                                            module.name ? module.name : UNKNOWN_MODULE, module_number,
                                            module.binary, address, (FunctionId)(*first - 1), UINT32_MAX,
                                            name != NULL, place->is_own, module.is_loader});
    return id;
}

/* Parameters make names long, so only overloads get them. */
static void tell_overloads_apart(const Joiner *joiner) {
    Map uses = {0};
    ARRAY_EACH (function, &joiner->code->functions)
        ++*map_at(&uses, text_key(function->name) + function->module_number);
    for (size_t i = 0; i < joiner->symbols.count; i++) {
        Function *function = &joiner->code->functions.at[i];
        if (function->has_name && map_get(&uses, text_key(function->name) + function->module_number) > 1) {
            free(function->name);
            function->name = demangled(joiner->symbols.at[i], true);
        }
    }
    map_free(&uses);
}

/* The tree */

static NodeId join_node(Joiner *joiner, NodeId parent, FunctionId function) {
    Code *code = joiner->code;
    uint64_t *child = map_at(&joiner->children, (uint64_t)parent << 32 | function);
    if (!*child) {
        *child = code->nodes.count;
        ARRAY_PUSH(&code->nodes, (Node){parent, function});
        const uint16_t depth = code->depths.at[parent];
        ARRAY_PUSH(&code->depths, (uint16_t)(depth + (depth < UINT16_MAX)));
    }
    return (NodeId)*child;
}

/* A caller that was revealed later comes after its callee in a thread's own tree, so callers are joined
 * first. */
static void join_thread(Joiner *joiner, ThreadId id) {
    const ThreadCode *own = code_of_thread(joiner->code, id);
    NodeId *joined = joiner->code->threads[id].nodes = NEW(NodeId, own->nodes.count);
    FunctionId *functions = NEW(FunctionId, own->functions.count);
    for (size_t i = 0; i < own->functions.count; i++)
        functions[i] = join_function(joiner, id, &own->functions.at[i]);
    ARRAY(NodeId) waiting = {0};
    for (NodeId start = 1; start < own->nodes.count; start++) {
        for (NodeId node = start; node != ROOT_NODE && !joined[node]; node = own->nodes.at[node].parent)
            ARRAY_PUSH(&waiting, node);
        while (waiting.count) {
            const NodeId node = waiting.at[--waiting.count];
            joined[node] = join_node(joiner, joined[own->nodes.at[node].parent],
                                     functions[own->nodes.at[node].function]);
        }
    }
    ARRAY_FREE(&waiting);
    free(functions);
}

/* Walks the tree depth first, counting how often each function is on the stack. */
static void mark_outermost(Code *code) {
    const Node *nodes = code->nodes.at;
    NodeId *first_child = NEW(NodeId, code->nodes.count), *next_sibling = NEW(NodeId, code->nodes.count);
    uint32_t *on_stack = NEW(uint32_t, code->functions.count);
    code->outermost = NEW(bool, code->nodes.count);
    for (NodeId node = 1; node < code->nodes.count; node++) {
        next_sibling[node] = first_child[nodes[node].parent];
        first_child[nodes[node].parent] = node;
    }
    for (NodeId node = first_child[ROOT_NODE]; node != ROOT_NODE;) {
        code->outermost[node] = on_stack[nodes[node].function]++ == 0;
        NodeId next = first_child[node];
        for (; next == ROOT_NODE && node != ROOT_NODE; node = nodes[node].parent) {
            on_stack[nodes[node].function]--;
            next = next_sibling[node];
        }
        node = next;
    }
    free(first_child);
    free(next_sibling);
    free(on_stack);
}

static void rank_functions(Code *code) {
    InstrRanges all = {0};
    for (ThreadId id = 0; id < code->trace->threads.count; id++)
        ARRAY_PUSH(&all, (InstrRange){id, 0, thread_instrs(&code->trace->threads.at[id])});
    Profile *profile = profile_estimate(code, all.at, all.count);
    for (uint32_t rank = 0; rank < profile->functions.count; rank++)
        code->functions.at[profile->functions.at[rank].function].rank = rank;
    profile_free(profile);
    ARRAY_FREE(&all);
}

static void add_warnings(Code *code) {
    bool cut = false, unchecked = false;
    programs_explain(code->programs, &code->warnings);
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const ThreadCode *own = code_of_thread(code, id);
        cut |= own->facts.stacks_cut;
        ARRAY_EACH (use, &own->modules)
            unchecked |= use->fingerprint &&
                         !has_machine_code(thread_type_bits(code->trace, &code->trace->threads.at[id]));
    }
    if (unchecked)
        ARRAY_PUSH(
            &code->warnings,
            memory_format(
                "the trace has no instruction encodings to check the binaries against; if one was rebuilt since, its names are wrong"));
    if (cut)
        ARRAY_PUSH(
            &code->warnings,
            memory_format(
                "some stacks were too deep or too varied to keep whole, so some totals are too low; self counts and calls are exact"));
}

bool code_is_cheap(const Trace *trace, const char *cache_folder) {
    enum { CHEAP_INSTRS = 500000000 };
    return trace->total.instrs <= CHEAP_INSTRS || code_pass_seems_cached(trace, cache_folder);
}

Code *code_load(const Trace *trace, const CodeSource *source, Task *task, Error *error) {
    if (why_no_code(trace)) {
        error_set(error, ERROR_FAILED, "%s", why_no_code(trace));
        return NULL;
    }
    Code *code = NEW(Code, 1);
    *code = (Code){trace, .programs = programs_new(trace, source->binaries),
                   .threads = NEW(ThreadNames, trace->threads.count)};
    if (!code_pass_run(trace, code->programs, source->cache_folder, &code->pass, task, error)) {
        code_free(code);
        return NULL;
    }
    Joiner joiner = {code};
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, NO_FUNCTION});
    ARRAY_PUSH(&code->depths, 0);
    task_begin(task, "Naming functions", trace->threads.count, false);
    for (ThreadId id = 0; id < trace->threads.count; id++, task_advance(task, 1))
        join_thread(&joiner, id);
    tell_overloads_apart(&joiner);
    mark_outermost(code);
    rank_functions(code);
    assign_roles(code);
    add_warnings(code);
    map_free(&joiner.module_numbers);
    map_free(&joiner.first_functions);
    map_free(&joiner.function_ids);
    map_free(&joiner.children);
    ARRAY_FREE(&joiner.symbols);
    return code;
}

Code *code_begin_kept(const Trace *trace) {
    Code *code = NEW(Code, 1);
    *code = (Code){trace, .programs = programs_new(trace, (SearchFolders){0}),
                   .pass.threads = NEW(ThreadCode, trace->threads.count),
                   .threads = NEW(ThreadNames, trace->threads.count)};
    return code;
}

void code_finish_kept(Code *code) {
    BlockBuilder builder = {0};
    code->kept.same_nodes = NEW(NodeId, code->nodes.count);
    for (NodeId node = 0; node < code->nodes.count; node++) {
        const uint16_t above = node ? code->depths.at[code->nodes.at[node].parent] : 0;
        ARRAY_PUSH(&code->depths, (uint16_t)(above + (node && above < UINT16_MAX)));
        code->kept.same_nodes[node] = node;
    }
    mark_outermost(code);
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        code->threads[id].nodes = code->kept.same_nodes;
        builder.code = &code->pass.threads[id];
        builder.code->nodes = (Nodes){code->nodes.at, code->nodes.count};
        blocks_finish(&builder);
    }
    blocks_free(&builder);
    count_roles(code);
}

void code_free(Code *code) {
    if (!code)
        return;
    for (size_t i = 0; !code->kept.same_nodes && i < code->trace->threads.count; i++)
        free(code->threads[i].nodes);
    free(code->kept.same_nodes);
    messages_free(&code->kept.texts);
    map_free(&code->kept.data_names);
    ARRAY_FREE(&code->kept.lines);
    ARRAY_EACH (function, &code->functions)
        free(function->name);
    ARRAY_FREE(&code->functions);
    ARRAY_FREE(&code->nodes);
    ARRAY_FREE(&code->depths);
    messages_free(&code->warnings);
    pass_result_free(&code->pass, code->trace);
    programs_free(code->programs);
    free(code->outermost);
    free(code->threads);
    free(code);
}

/* Questions */

NodeId node_in_own_code(const Code *code, NodeId node) {
    for (NodeId caller = node; caller != ROOT_NODE; caller = code->nodes.at[caller].parent)
        if (node_function(code, caller)->is_own)
            return caller;
    return node;
}

NodeId node_at_depth(const Code *code, NodeId node, uint32_t depth) {
    while (code->depths.at[node] > depth)
        node = code->nodes.at[node].parent;
    return code->depths.at[node] == depth ? node : ROOT_NODE;
}

const EventSite *site_of_event(const Code *code, ThreadId thread, const Event *event) {
    return &code_of_thread(code, thread)->sites.at[event - code->trace->threads.at[thread].history.events.at];
}

NodeId node_of_event(const Code *code, ThreadId thread, const Event *event) {
    return code->threads[thread].nodes[site_of_event(code, thread, event)->node];
}

SourceLine line_of_event(const Code *code, ThreadId thread, const Event *event) {
    const uint64_t address = site_of_event(code, thread, event)->own_return_address;
    if (address && code->trace->bundle_of)
        return code->kept.lines.at[address - 1];
    return address ? program_line(program_of(code->programs, thread), address - 1) : (SourceLine){0};
}

char *code_data_name(const Code *code, ThreadId thread, uint64_t address) {
    const uint64_t kept =
        code ? map_get(&code->kept.data_names, data_key(&code->trace->threads.at[thread], address)) : 0;
    if (kept)
        return memory_format("%s", code->kept.texts.at[kept - 1]);
    return code ? program_data_name(program_of(code->programs, thread), address) : NULL;
}

void describe_stack(const Code *code, NodeId node, size_t most_functions, Text *text) {
    for (size_t listed = 0; node != ROOT_NODE && listed < most_functions; listed++) {
        const FunctionId function = code->nodes.at[node].function;
        size_t times = 0;
        for (; code->nodes.at[node].function == function; node = code->nodes.at[node].parent)
            times++;
        text_append(text, "%s%s", listed ? " ← " : "", code->functions.at[function].name);
        if (times > 1)
            text_append(text, " ×%zu", times);
    }
}

uint64_t code_fingerprint(const Code *code) {
    uint64_t hash = 0;
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const ThreadCode *own = code_of_thread(code, id);
        hash =
            checksum_hash(hash + own->facts.inputs, own->modules.at, own->modules.count * sizeof(ModuleUse));
    }
    ARRAY_EACH (function, &code->functions) {
        hash = checksum_hash_text(hash, function->name);
        if (function->binary && function == &code->functions.at[function->first_of_module])
            hash += binary_data_fingerprint(function->binary);
    }
    return hash;
}
