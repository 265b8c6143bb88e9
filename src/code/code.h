/* The code that a trace ran: its functions by name, one call tree for all threads, and each thread's counts.
 * Read-only once loaded, so any number of threads may share it. */
#pragma once

#include "base/text.h"
#include "code/names/functions.h"
#include "code/pass/code_pass.h"

typedef struct {
    NodeId *nodes;      /* for each of the thread's own nodes, that of the whole tree */
    FunctionId role;    /* the function that it was started for; NO_FUNCTION if it runs none */
    uint32_t role_size; /* how many threads have that role */
} ThreadNames;

typedef struct {
    const char *cache_folder; /* or NULL */
    SearchFolders binaries;
    bool surveys; /* shared memory too, which will be wanted next */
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

typedef struct Code {
    const Trace *trace;
    const struct Code *written; /* that this borrows from, if it is from code_as_compiled() */
    KeptNames kept;
    Programs *programs;
    PassResult pass;
    ThreadNames *threads; /* by ThreadId */
    Functions functions;  /* as written */
    Functions compiled;
    FunctionIds compiled_of; /* by node; NO_FUNCTION where it is inlined */
    InstrRanges start_up;    /* what the loader runs before each program, by thread and position */
    Nodes nodes;             /* a node's parent comes before it */
    ARRAY(uint16_t) depths;  /* by node; 1 for a stack of one function */
    bool *outermost;         /* by node: its function is not among its callers */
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
/* The same counts by symbol, with nothing inlined, for profiles. Borrows the code. */
Code *code_as_compiled(const Code *code);
void code_free(Code *code);

static inline const ThreadCode *code_of_thread(const Code *code, ThreadId thread) {
    return &code->pass.threads[thread];
}

/* `node` is not the root. */
static inline const Function *node_function(const Code *code, NodeId node) {
    return &code->functions.at[code->nodes.at[node].function];
}

static inline bool node_is_inlined(const Code *code, NodeId node) {
    return node != ROOT_NODE && code->compiled_of.at[node] == NO_FUNCTION;
}

/* What a library inlined into itself, which a stack for people leaves out. */
static inline bool node_is_library_detail(const Code *code, NodeId node) {
    return node_is_inlined(code, node) && !node_function(code, node)->is_own &&
           !node_function(code, code->nodes.at[node].parent)->is_own;
}

/* Whether the node's instructions are the function's own, or were inlined into it. */
bool node_lies_in(const Code *code, NodeId node, FunctionId function);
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

/* The functions that an option names: all with exactly that name, or else all with the one short name that
 * ends in it, as `Sessions::contains` does in `contains`. A file may lead it, as in `util.c:helper`. None,
 * with a usage error that lists the candidates, for anything else. */
FunctionIds code_functions_named(const Code *code, const char *name, Error *error);
/* For a search: the function of that name, or else the shortest whose name holds it; or NO_FUNCTION. */
FunctionId code_search_function(const Code *code, const char *text);
/* Changes with all that later analyses take from it, names included. */
uint64_t code_fingerprint(const Code *code);

/* "index_lock" or "table+0x40", for the caller to free. NULL if no static data lies there, or `code` is NULL.
 */
char *code_data_name(const Code *code, ThreadId thread, uint64_t address);
