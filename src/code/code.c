#include "code/code.h"

#include "base/checksum.h"
#include "code/names/roles.h"
#include "code/pass/blocks.h"
#include "code/profile/profile.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const char *why_no_code(const Trace *trace) {
    return trace->type_bits & FILE_TYPE_INSTRS_FILTERED
               ? "this trace is filtered, so it lacks most instructions, calls and returns; functions and stacks need a whole one"
               : NULL;
}

/* The tree */

static void begin_tree(Code *code) {
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, NO_FUNCTION});
    ARRAY_PUSH(&code->depths, 0);
    ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
}

static NodeId join_node(Code *code, Map *children, NodeId parent, FunctionPair pair) {
    uint64_t *child =
        map_at(children, (uint64_t)parent << 32 |
                             (pair.compiled == NO_FUNCTION ? BIT(31) | pair.written : pair.compiled));
    if (!*child) {
        *child = code->nodes.count;
        ARRAY_PUSH(&code->nodes, (Node){parent, pair.written});
        ARRAY_PUSH(&code->compiled_of, pair.compiled);
        const uint16_t depth = code->depths.at[parent];
        ARRAY_PUSH(&code->depths, (uint16_t)(depth + (depth < UINT16_MAX)));
    }
    return (NodeId)*child;
}

/* A caller that was revealed later comes after its callee in a thread's own tree, so callers are joined
 * first. */
static void join_thread(Code *code, Map *children, ThreadId id, const FunctionPair *functions) {
    const ThreadCode *own = code_of_thread(code, id);
    NodeId *joined = code->threads[id].nodes = NEW(NodeId, own->nodes.count);
    ARRAY(NodeId) waiting = {0};
    for (NodeId start = 1; start < own->nodes.count; start++) {
        for (NodeId node = start; node != ROOT_NODE && !joined[node]; node = own->nodes.at[node].parent)
            ARRAY_PUSH(&waiting, node);
        while (waiting.count) {
            const NodeId node = waiting.at[--waiting.count];
            joined[node] = join_node(code, children, joined[own->nodes.at[node].parent],
                                     functions[own->nodes.at[node].function]);
        }
    }
    ARRAY_FREE(&waiting);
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
    for (NodeId node = 1; node < code->nodes.count; node++)
        if (!node_is_inlined(code, node))
            code->compiled.at[code->compiled_of.at[node]].rank = node_function(code, node)->rank;
    profile_free(profile);
    ARRAY_FREE(&all);
}

/* A program starts where the loader's stack ends. */
static void add_start_up(Code *code, ThreadId id, uint64_t from) {
    const ThreadCode *own = code_of_thread(code, id);
    const Level finest = code_level(own, 0);
    uint64_t to = from;
    for (size_t i = level_find(finest, from); i < finest.count && to >= finest.at[i].start; i++)
        for (const BlockEntry *entry = own->entries.at + finest.at[i].first_entry;
             entry < own->entries.at + finest.at[i].first_entry + finest.at[i].entry_count; entry++) {
            const NodeId node = code->threads[id].nodes[entry->node];
            to += node != ROOT_NODE && node_function(code, node_at_depth(code, node, 1))->in_loader
                      ? entry->instrs
                      : 0;
        }
    const InstrRange *last = code->start_up.count ? ARRAY_LAST(&code->start_up) : NULL;
    if (to > from && (!last || last->thread != id || last->to <= from))
        ARRAY_PUSH(&code->start_up,
                   (InstrRange){id, from, MIN(to, thread_instrs(&code->trace->threads.at[id]))});
}

static void find_start_up(Code *code) {
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        add_start_up(code, id, 0);
        ARRAY_EACH (event, &code->trace->threads.at[id].history.events)
            if (event->kind == EVENT_EXEC && event->instrs)
                add_start_up(code, id, event->instrs);
    }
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
    if (!code_pass_run(trace, code->programs, source->cache_folder, source->surveys, &code->pass, task,
                       error)) {
        code_free(code);
        return NULL;
    }
    FunctionPair **functions =
        name_functions(trace, code->programs, code->pass.threads, &code->functions, &code->compiled, task);
    Map children = {0};
    begin_tree(code);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        join_thread(code, &children, id, functions[id]);
        free(functions[id]);
    }
    free((void *)functions);
    map_free(&children);
    mark_outermost(code);
    rank_functions(code);
    assign_roles(code);
    find_start_up(code);
    add_warnings(code);
    return code;
}

Code *code_as_compiled(const Code *code) {
    Code *view = NEW(Code, 1);
    *view = (Code){code->trace,
                   code,
                   .programs = code->programs,
                   code->pass,
                   NEW(ThreadNames, code->trace->threads.count),
                   code->compiled,
                   .warnings = code->warnings};
    NodeId *nodes = NEW(NodeId, code->nodes.count);
    Map children = {0};
    begin_tree(view);
    for (NodeId node = 1; node < code->nodes.count; node++) {
        const NodeId caller = nodes[code->nodes.at[node].parent];
        const FunctionId function = code->compiled_of.at[node];
        nodes[node] = function == NO_FUNCTION
                          ? caller
                          : join_node(view, &children, caller, (FunctionPair){function, function});
    }
    map_free(&children);
    mark_outermost(view);
    view->kept.same_nodes = code->kept.same_nodes ? nodes : NULL;
    for (ThreadId id = 0; id < code->trace->threads.count; id++) {
        const size_t count = view->kept.same_nodes ? 0 : code_of_thread(code, id)->nodes.count;
        view->threads[id] = (ThreadNames){view->kept.same_nodes ? nodes : NEW(NodeId, count), NO_FUNCTION};
        for (size_t own = 0; own < count; own++)
            view->threads[id].nodes[own] = nodes[code->threads[id].nodes[own]];
    }
    if (!view->kept.same_nodes)
        free(nodes);
    return view;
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
        assert(node < code->compiled_of.count);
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
    find_start_up(code);
    label_functions(&code->functions);
    label_functions(&code->compiled);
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
    ARRAY_FREE(&code->nodes);
    ARRAY_FREE(&code->depths);
    ARRAY_FREE(&code->compiled_of);
    ARRAY_FREE(&code->start_up);
    if (!code->written) {
        functions_free(&code->functions);
        functions_free(&code->compiled);
        messages_free(&code->warnings);
        pass_result_free(&code->pass, code->trace);
        programs_free(code->programs);
    }
    free(code->outermost);
    free(code->threads);
    free(code);
}

/* Questions */

bool node_lies_in(const Code *code, NodeId node, FunctionId function) {
    while (code->nodes.at[node].function != function && node_is_inlined(code, node))
        node = code->nodes.at[node].parent;
    return code->nodes.at[node].function == function;
}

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
        while (node_is_library_detail(code, node))
            node = code->nodes.at[node].parent;
        const FunctionId function = code->nodes.at[node].function;
        const bool is_inlined = node_is_inlined(code, node);
        size_t times = 0;
        for (; code->nodes.at[node].function == function; node = code->nodes.at[node].parent)
            times++;
        text_append(text, "%s%s%s", listed ? " ← " : "", code->functions.at[function].label,
                    is_inlined ? " " INLINED_MARK : "");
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
