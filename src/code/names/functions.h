/* The functions of a trace, twice over: as they were compiled, with a symbol each; and as their authors wrote
 * them, each with all its pieces and inlined copies. */
#pragma once

#include "code/pass/thread_code.h"

typedef struct {
    char *name;         /* demangled; "module+0xoffset" or an address if it has none. May hold any bytes */
    char *label;        /* for people: shorter, but with its file if another has the name */
    const char *module; /* the file's name, or "[unknown]" */
    uint32_t module_number;       /* the same for all of a module's functions */
    Binary *binary;               /* or NULL */
    const char *symbol;           /* as the binary has it, or NULL */
    const SourceFunction *source; /* or NULL */
    SourceLine declared;
    FunctionId first_of_module;
    uint32_t rank; /* by its own instructions in the whole trace, from 0 */
    bool has_name, is_own, in_loader, in_runtime;
    bool is_inlined; /* somewhere */
} Function;

typedef ARRAY(Function) Functions;
typedef ARRAY(FunctionId) FunctionIds;

/* Follows the name of a frame that is inlined. */
#define INLINED_MARK "[i]"

/* Leads the name of a function whose start is unknown. */
#define INSIDE "inside "

/* What goes before its name in "94% in merge". */
static inline const char *preposition_for(const Function *function) {
    return text_starts_with(function->name, INSIDE) ? "" : "in ";
}

/* What one of a thread's own functions is in each list. */
typedef struct {
    FunctionId written, compiled; /* the second is NO_FUNCTION for an inlined one */
} FunctionPair;

/* Fills both lists. Returns, by thread, a pair for each of its functions; the caller frees each and the
 * whole. */
FunctionPair **name_functions(const Trace *trace, const Programs *programs, const ThreadCode *threads,
                              Functions *written, Functions *compiled, Task *task);
/* The last step of that. */
void label_functions(Functions *functions);
void functions_free(Functions *functions);
