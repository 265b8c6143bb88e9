/* The functions, the call tree and each thread's counts, with the names that would take binaries to find.
 *
 * Blocks stay as they are, so that estimates do too. Those with a cut inside come again in parts, which make
 * the critical path's profile and what-ifs exact without the records. */
#include <stdlib.h>

#include "base/files.h"
#include "base/limits.h"
#include "binary/names.h"
#include "code/pass/replay.h"
#include "store/sections.h"

/* Parts */

typedef ARRAY(uint64_t) Positions;

static int by_position(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* By thread, where blocks are cut: at the ends of the ranges and, unless there are very many gates, wherever
 * a what-if can start or stop. */
static Positions *cuts_of(const Sync *sync, const InstrRanges *exact) {
    enum { MOST_GATES = 4000000 };
    Positions *cuts = NEW(Positions, sync->trace->threads.count);
    size_t gates = 0;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        gates += sync->threads[id].gates.count;
    ARRAY_EACH (range, exact) {
        ARRAY_PUSH(&cuts[range->thread], range->from);
        ARRAY_PUSH(&cuts[range->thread], range->to);
    }
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        for (size_t i = 0; gates <= MOST_GATES && i < sync->threads[id].gates.count; i++)
            ARRAY_PUSH(&cuts[id], gate_position(&sync->threads[id].gates.at[i]));
        ARRAY_SORT(&cuts[id], by_position);
    }
    return cuts;
}

typedef struct {
    uint64_t start; /* of its part; the key to sort by */
    uint64_t node, instrs, calls;
} PartEntry;

typedef struct {
    Positions starts; /* of the parts, and of whatever follows the last of each block */
    ARRAY(PartEntry) entries;
    Map places; /* plus 1, by part and node */
} Parts;

static void add_to_part(Parts *parts, size_t part, NodeId node, uint64_t instrs, bool called) {
    uint64_t *place = map_at(&parts->places, (uint64_t)part << 32 | node);
    if (!*place) {
        ARRAY_PUSH(&parts->entries, (PartEntry){parts->starts.at[part], node});
        *place = parts->entries.count;
    }
    parts->entries.at[*place - 1].instrs += instrs;
    parts->entries.at[*place - 1].calls += called;
}

static void count_stints(void *context, const Replayed *batch) {
    Parts *parts = &((Parts *)context)[batch->place->range->thread];
    size_t next = 0;
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++) {
        uint64_t from = stint->from;
        do {
            GALLOP(next, i, next, parts->starts.count, parts->starts.at[i] <= from);
            const uint64_t to = MIN(stint->to, parts->starts.at[next]);
            add_to_part(parts, next - 1, stint->node, to - from, stint->called && from == stint->from);
            from = to;
        } while (from < stint->to);
    }
}

static void plan_parts(const Code *code, ThreadId id, const Positions *cuts, Parts *parts,
                       InstrRanges *to_read) {
    const Level finest = code_level(code_of_thread(code, id), 0);
    size_t next = 0;
    for (size_t i = 0; i < finest.count; i++) {
        const Block *block = &finest.at[i];
        GALLOP(next, cut, next, cuts->count, cuts->at[cut] <= block->start);
        if (next == cuts->count || cuts->at[next] >= block->end)
            continue;
        ARRAY_PUSH(to_read, (InstrRange){id, block->start, block->end});
        ARRAY_PUSH(&parts->starts, block->start);
        for (; next < cuts->count && cuts->at[next] < block->end; next++)
            ARRAY_PUSH(&parts->starts, cuts->at[next]);
        ARRAY_PUSH(&parts->starts, block->end);
    }
}

/* A bundle that is written again keeps the parts that it has. */
static void copy_parts(const ThreadCode *own, Parts *parts) {
    ARRAY_EACH (part, &own->parts)
        for (const BlockEntry *entry = own->entries.at + part->first_entry;
             entry < own->entries.at + part->first_entry + part->entry_count; entry++)
            ARRAY_PUSH(&parts->entries, (PartEntry){part->start, entry->node, entry->instrs, entry->calls});
}

/* Writing */

static void put(Wire *wire, uint64_t value) {
    wire_number(wire, value, UINT64_MAX);
}

static void put_text(Wire *wire, const char *text) {
    wire_text(wire, (char **)&text);
}

static void write_functions(Wire *wire, const Functions *functions, const char *stand_in) {
    put(wire, functions->count);
    ARRAY_EACH (function, functions) {
        put_text(wire, stand_in ? format_word("%s_%zu", stand_in, (size_t)(function - functions->at) + 1).text
                                : function->name);
        put_text(wire,
                 stand_in ? format_word("module_%u", function->module_number + 1).text : function->module);
        put(wire, function->module_number);
        put(wire, function->first_of_module);
        put(wire, function->rank);
        put(wire, (uint64_t)(function->has_name + 2 * function->is_own + 4 * function->in_loader +
                             8 * function->is_inlined));
        put_text(wire, stand_in || !function->declared.file ? "" : path_name(function->declared.file));
        put(wire, stand_in ? 0 : (uint32_t)function->declared.line);
    }
}

static void write_tree(Wire *wire, const Code *code, bool anonymous) {
    write_functions(wire, &code->functions, anonymous ? "function" : NULL);
    write_functions(wire, &code->compiled, anonymous ? "function" : NULL);
    put(wire, code->nodes.count - 1);
    for (NodeId node = 1; node < code->nodes.count; node++) {
        put(wire, node - 1 - code->nodes.at[node].parent);
        put(wire, code->nodes.at[node].function);
        put(wire, code->compiled_of.at[node] + 1U);
    }
}

static void write_blocks(Wire *wire, const Code *code, ThreadId id) {
    const ThreadCode *own = code_of_thread(code, id);
    const NodeId *nodes = code->threads[id].nodes;
    const Level finest = code_level(own, 0);
    put(wire, finest.count);
    for (size_t i = 0; i < finest.count; i++) {
        const BlockEntry *entries = own->entries.at + finest.at[i].first_entry;
        put(wire, nodes[finest.at[i].heaviest]);
        put(wire, finest.at[i].entry_count);
        for (const BlockEntry *entry = entries; entry < entries + finest.at[i].entry_count; entry++) {
            put(wire, nodes[entry->node]);
            put(wire, entry->instrs);
            put(wire, entry->calls);
        }
    }
}

/* Each is its start, plus 1, and its entries; a 0 follows the last. */
static void write_parts(Wire *wire, Parts *parts) {
    ARRAY_SORT_BY_KEY(&parts->entries);
    for (size_t first = 0, end = 0; first < parts->entries.count; first = end) {
        uint64_t entry_count = 0;
        for (; end < parts->entries.count && parts->entries.at[end].start == parts->entries.at[first].start;
             end++)
            entry_count += 1 + parts->entries.at[end].instrs / UINT32_MAX;
        put(wire, parts->entries.at[first].start + 1);
        put(wire, entry_count);
        for (const PartEntry *entry = parts->entries.at + first; entry < parts->entries.at + end; entry++) {
            for (uint64_t left = 1 + entry->instrs / UINT32_MAX; left-- > 0;) {
                put(wire, entry->node);
                put(wire, left ? UINT32_MAX : entry->instrs % UINT32_MAX);
                put(wire, left ? 0 : MIN(entry->calls, UINT32_MAX));
            }
        }
    }
    put(wire, 0);
}

/* A call site gets the next number when it first comes, and its line follows then. */
static void write_sites(Wire *wire, const Code *code, ThreadId id, Map *numbers, bool anonymous) {
    const Thread *thread = &code->trace->threads.at[id];
    ARRAY_EACH (event, &thread->history.events) {
        const uint64_t address = site_of_event(code, id, event)->own_return_address;
        uint64_t *number = address ? map_at(numbers, data_key(thread, address)) : &(uint64_t){0};
        const bool is_new = address && !*number;
        *number = is_new ? numbers->count : *number;
        put(wire, node_of_event(code, id, event));
        put(wire, *number);
        if (is_new) {
            const SourceLine line = anonymous ? (SourceLine){0} : line_of_event(code, id, event);
            put_text(wire, line.file ? path_name(line.file) : "");
            put(wire, (uint32_t)line.line);
        }
    }
}

/* Each is a thread plus 1, an address and a name; a 0 follows the last. */
static void write_data_name(Wire *wire, const Code *code, ThreadId thread, uint64_t address, Map *seen,
                            bool anonymous) {
    char *name = (*map_at(seen, data_key(&code->trace->threads.at[thread], address)))++
                     ? NULL
                     : code_data_name(code, thread, address);
    if (!name)
        return;
    put(wire, thread + 1U);
    put(wire, address);
    put_text(wire, anonymous ? format_word("lock_%zu", seen->count).text : name);
    free(name);
}

static void write_data_names(Wire *wire, const Sync *sync, bool anonymous) {
    Map seen = {0};
    ARRAY_EACH (lock, &sync->locks)
        write_data_name(wire, sync->code, lock->user, lock->address, &seen, anonymous);
    ARRAY_EACH (doubt, &sync->doubts)
        write_data_name(wire, sync->code, doubt->user, doubt->address, &seen, anonymous);
    ARRAY_EACH (pool, &sync->pools)
        write_data_name(wire, sync->code, pool->user, pool->address, &seen, anonymous);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        ARRAY_EACH (event, &sync->trace->threads.at[id].history.events)
            if (event_is_futex(event))
                write_data_name(wire, sync->code, id, event->value, &seen, anonymous);
    put(wire, 0);
    map_free(&seen);
}

bool write_code(Wire *wire, const SectionRequest *request) {
    const Sync *sync = request->opened->sync;
    const Code *code = sync->code;
    const bool anonymous = request->anonymous;
    Task *task = request->task;
    Positions *cuts = cuts_of(sync, request->exact);
    const size_t threads = code->trace->threads.count;
    Parts *parts = NEW(Parts, threads);
    InstrRanges to_read = {0};
    for (ThreadId id = 0; id < threads; id++) {
        if (code->trace->bundle_of)
            copy_parts(code_of_thread(code, id), &parts[id]);
        else
            plan_parts(code, id, &cuts[id], &parts[id], &to_read);
        ARRAY_FREE(&cuts[id]);
    }
    free(cuts);
    const bool ok =
        code_replay_stints(code, to_read.at, to_read.count, count_stints, parts, task, request->error);

    char *hidden = "some names were missing, or some stacks cut, when this was made";
    Map site_numbers = {0};
    task_begin(task, "Writing the bundle", threads, false);
    wire_messages(wire,
                  anonymous ? &(Messages){&hidden, code->warnings.count > 0} : (Messages *)&code->warnings);
    write_tree(wire, code, anonymous);
    for (ThreadId id = 0; id < threads; id++, task_advance(task, 1)) {
        put(wire, code->threads[id].role + 1U);
        write_blocks(wire, code, id);
        write_parts(wire, &parts[id]);
        write_sites(wire, code, id, &site_numbers, anonymous);
        ARRAY_FREE(&parts[id].starts);
        ARRAY_FREE(&parts[id].entries);
        map_free(&parts[id].places);
    }
    write_data_names(wire, sync, anonymous);
    map_free(&site_numbers);
    ARRAY_FREE(&to_read);
    free(parts);
    return ok;
}

/* Reading */

static uint32_t get_below(Wire *wire, size_t count) {
    wire_require(wire, count > 0);
    return (uint32_t)wire_number(wire, 0, MIN(count - 1, UINT32_MAX));
}

static const char *get_text(Wire *wire, Code *code) {
    ARRAY_PUSH(&code->kept.texts, NULL);
    wire_text(wire, ARRAY_LAST(&code->kept.texts));
    return *ARRAY_LAST(&code->kept.texts);
}

static SourceLine get_line(Wire *wire, Code *code) {
    const char *file = get_text(wire, code);
    return (SourceLine){*file ? file : NULL, (int)get_below(wire, INT32_MAX)};
}

static void read_functions(Wire *wire, Code *code, Functions *functions) {
    WIRE_LIST(wire, functions);
    ARRAY_EACH (function, functions) {
        wire_text(wire, &function->name);
        function->module = get_text(wire, code);
        function->module_number = get_below(wire, SIZE_MAX);
        function->first_of_module = get_below(wire, functions->count);
        function->rank = get_below(wire, SIZE_MAX);
        const uint32_t flags = get_below(wire, 16);
        function->has_name = flags & 1;
        function->is_own = flags & 2;
        function->in_loader = flags & 4;
        function->is_inlined = flags & 8;
        function->declared = wire->layout >= 2 ? get_line(wire, code) : (SourceLine){0};
    }
}

/* Layout 1 has the functions only as they were compiled. */
static void read_tree(Wire *wire, Code *code) {
    read_functions(wire, code, &code->functions);
    if (wire->layout >= 2)
        read_functions(wire, code, &code->compiled);
    for (size_t i = 0; wire->layout < 2 && i < code->functions.count; i++) {
        ARRAY_PUSH(&code->compiled, code->functions.at[i]);
        code->functions.at[i].name = without_piece_ending(code->functions.at[i].name);
    }
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, NO_FUNCTION});
    ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
    for (size_t left = wire_count(wire, 0); left > 0; left--) {
        const NodeId parent = (NodeId)code->nodes.count - 1 - get_below(wire, code->nodes.count);
        const FunctionId function = get_below(wire, code->functions.count),
                         compiled =
                             wire->layout >= 2 ? wire_id_or_none(wire, 0, code->compiled.count) : function;
        wire_require(wire, parent != ROOT_NODE || compiled != NO_FUNCTION);
        ARRAY_PUSH(&code->nodes, (Node){parent, function});
        ARRAY_PUSH(&code->compiled_of, compiled);
    }
}

typedef ARRAY(BlockEntry) BlockEntries;

/* Its length is that of its entries. */
static Block read_block(Wire *wire, const Code *code, uint64_t start, BlockEntries *entries) {
    Block block = {start, start, entries->count, (uint32_t)wire_count(wire, 0)};
    for (uint32_t i = 0; i < block.entry_count; i++) {
        const NodeId node = get_below(wire, code->nodes.count);
        const uint32_t instrs = get_below(wire, SIZE_MAX), calls = get_below(wire, SIZE_MAX);
        ARRAY_PUSH(entries, (BlockEntry){node, instrs, calls});
        block.end += instrs;
    }
    wire_require(wire, block.end > start);
    return block;
}

static void read_sites(Wire *wire, Code *code, ThreadId id) {
    for (size_t left = code->trace->threads.at[id].history.events.count; left > 0; left--) {
        const NodeId node = get_below(wire, code->nodes.count);
        const uint32_t number = get_below(wire, code->kept.lines.count + 2);
        ARRAY_PUSH(&code->pass.threads[id].sites, (EventSite){number, node});
        if (number <= code->kept.lines.count)
            continue;
        const SourceLine line = get_line(wire, code);
        ARRAY_PUSH(&code->kept.lines, line);
    }
}

/* The parts' entries wait in `later` until the levels above the blocks have been added. */
static void read_thread(Wire *wire, Code *code, ThreadId id, BlockEntries *later) {
    ThreadCode *own = &code->pass.threads[id];
    const uint64_t instrs = thread_instrs(&code->trace->threads.at[id]);
    BlockEntries entries = {0};
    uint64_t position = 0;
    code->threads[id].role = wire_id_or_none(wire, 0, code->functions.count);
    for (size_t left = wire_count(wire, 0); left > 0; left--) {
        const NodeId heaviest = get_below(wire, code->nodes.count);
        Block block = read_block(wire, code, position, &entries);
        block.heaviest = heaviest;
        position = block.end;
        ARRAY_PUSH(&own->blocks, block);
    }
    own->entries = (__typeof__(own->entries)){entries.at, entries.count, entries.capacity};
    wire_require(wire, position == instrs);
    for (uint64_t start, end = 0; (start = wire_number(wire, 0, instrs)) > 0;
         end = ARRAY_LAST(&own->parts)->end) {
        const Block part = read_block(wire, code, start - 1, later);
        ARRAY_PUSH(&own->parts, part);
        wire_require(wire, part.start >= end && part.end <= instrs);
    }
    read_sites(wire, code, id);
}

void *read_code(Wire *wire, const Opened *opened) {
    const Trace *trace = opened->trace;
    Code *code = code_begin_kept(trace);
    BlockEntries *later = NEW(BlockEntries, trace->threads.count);
    wire_messages(wire, &code->warnings);
    read_tree(wire, code);
    for (ThreadId id = 0; id < trace->threads.count; id++)
        read_thread(wire, code, id, &later[id]);
    for (uint64_t thread; (thread = wire_number(wire, 0, trace->threads.count)) > 0;) {
        const uint64_t address = wire_number(wire, 0, UINT64_MAX);
        get_text(wire, code);
        *map_at(&code->kept.data_names, data_key(&trace->threads.at[thread - 1], address)) =
            code->kept.texts.count;
    }
    if (!wire->failed)
        code_finish_kept(code);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        ThreadCode *own = &code->pass.threads[id];
        ARRAY_EACH (part, &own->parts)
            part->first_entry += own->entries.count;
        ARRAY_EACH (entry, &later[id])
            ARRAY_PUSH(&own->entries, *entry);
        ARRAY_FREE(&later[id]);
    }
    free(later);
    return code;
}
