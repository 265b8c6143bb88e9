/* The code that a trace ran: its functions by name, one call tree for all threads, and each thread's counts.
 * Read-only once loaded, so any number of threads may share it. */
#pragma once

#include "base/text.h"
#include "code/pass/code_pass.h"

typedef struct {
    char *name;         /* demangled; "module+0xoffset" or an address if it has none. May hold any bytes */
    const char *module; /* the file's name, or "[unknown]" */
    uint32_t module_number; /* the same for all of a module's functions */
    Binary *binary;         /* or NULL */
    uint64_t address;       /* in the binary, if there is one */
    FunctionId first_of_module;
    uint32_t rank; /* by its own instructions in the whole trace, from 0 */
    bool has_name, is_own, in_loader;
} Function;

/* Leads the name of a function whose start is unknown. */
#define INSIDE "inside "

/* What goes before its name in "94% in merge". */
static inline const char *preposition_for(const Function *function) {
    return text_starts_with(function->name, INSIDE) ? "" : "in ";
}

typedef struct {
    NodeId *nodes;      /* for each of the thread's own nodes, that of the whole tree */
    FunctionId role;    /* the function that it was started for; NO_FUNCTION if it runs none */
    uint32_t role_size; /* how many threads have that role */
} ThreadNames;

typedef struct {
    const char *cache_folder; /* or NULL */
    SearchFolders binaries;
} CodeSource;

/* What a bundle has in place of binaries. Its threads count in the nodes of the whole tree. */
typedef struct {
    Messages texts;          /* that the rest borrows */
    Map data_names;          /* by data_key(): a place among the texts, plus 1 */
    ARRAY(SourceLine) lines; /* an event's `own_return_address` is a place here, plus 1 */
    NodeId *same_nodes;      /* every thread's `nodes` */
} KeptNames;

static inline uint64_t data_key(const Thread *thread, uint64_t address) {
    return address ^ (thread->history.facts.pid << 10 | thread->workload) * UINT64_C(0x9e3779b97f4a7c15);
}

typedef struct {
    const Trace *trace;
    KeptNames kept;
    Programs *programs;
    PassResult pass;
    ThreadNames *threads; /* by ThreadId */
    ARRAY(Function) functions;
    Nodes nodes;            /* a node's parent comes before it */
    ARRAY(uint16_t) depths; /* by node; 1 for a stack of one function */
    bool *outermost;        /* by node: its function is not among its callers */
    Messages warnings;
} Code;

/* Why the trace cannot say what code ran, or NULL. */
const char *why_no_code(const Trace *trace);

/* Whether loading would be quick, because the trace is small or seems to be cached. */
bool code_is_cheap(const Trace *trace, const char *cache_folder);
/* Reads the trace a second time, unless that is cached. Borrows the trace and the folders. */
Code *code_load(const Trace *trace, const CodeSource *source, Task *task, Error *error);
/* For a bundle: starts one with nothing in it, and finishes it once it has its functions, nodes, roles and
 * each thread's finest blocks. */
Code *code_begin_kept(const Trace *trace);
void code_finish_kept(Code *code);
void code_free(Code *code);

static inline const ThreadCode *code_of_thread(const Code *code, ThreadId thread) {
    return &code->pass.threads[thread];
}

/* `node` is not the root. */
static inline const Function *node_function(const Code *code, NodeId node) {
    return &code->functions.at[code->nodes.at[node].function];
}

/* The node or the nearest of its callers that is the program's own code; else the node itself. */
NodeId node_in_own_code(const Code *code, NodeId node);
/* The node or its caller at that depth; ROOT_NODE if it is not that deep. */
NodeId node_at_depth(const Code *code, NodeId node, uint32_t depth);
const EventSite *site_of_event(const Code *code, ThreadId thread, const Event *event);
/* The stack at an event of the thread's history. */
NodeId node_of_event(const Code *code, ThreadId thread, const Event *event);

/* Appends "hash_word ← update_index ← worker", with at most that many functions and recursion as "merge_sort
 * ×9". */
void describe_stack(const Code *code, NodeId node, size_t most_functions, Text *text);

/* Where the program's own code made the call that led to the event. */
SourceLine line_of_event(const Code *code, ThreadId thread, const Event *event);

typedef ARRAY(FunctionId) FunctionIds;

/* The functions that an option names: all with exactly that name, or else all with the one name that ends in
 * it, as `Sessions::contains` does in `contains`. None, with a usage error that lists the candidates, for
 * anything else. */
FunctionIds code_functions_named(const Code *code, const char *name, Error *error);
/* For a search: the function of that name, or else the shortest whose name holds it; or NO_FUNCTION. */
FunctionId code_search_function(const Code *code, const char *text);
/* Changes with all that later analyses take from it, names included. */
uint64_t code_fingerprint(const Code *code);

/* "index_lock" or "table+0x40", for the caller to free. NULL if no static data lies there, or `code` is NULL.
 */
char *code_data_name(const Code *code, ThreadId thread, uint64_t address);
