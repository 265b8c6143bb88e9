/* What lies at an address of data: a static variable, or a block from one call of an allocator. */
#pragma once

#include "code/site_functions.h"
#include "model/caches/references.h"

typedef uint32_t VariableId;
enum { UNNAMED_VARIABLE = 0 };

/* Empty when zeroed, but for the code, which may be NULL. */
typedef struct {
    const Code *code;
    ARRAY(struct Variable {
        const Symbol *symbol; /* or else where the allocator returned to */
        uint64_t site;
        ThreadId user;
    }) all;                  /* from 1 */
    Map ids;                 /* by symbol or site */
    Map pages;               /* of the heap: twice a variable, or twice a place among the lines plus 1 */
    ARRAY(VariableId) lines; /* a page at a time */
} Variables;

/* An answer that holds for some addresses. None when zeroed. */
typedef struct {
    uint64_t start, size; /* as references have them */
    VariableId variable;
} KnownData;

void variables_allocate(Variables *variables, ThreadId thread, const Reference *allocation);
/* `known` saves a search, and is brought up to date. */
VariableId variable_at(Variables *variables, ThreadId thread, uint32_t process, uint64_t address,
                       KnownData *known);
/* "table" or "heap from load (main.c:40)", for the caller to free. NULL for UNNAMED_VARIABLE. */
char *variable_name(const Variables *variables, const SiteFunctions *sites, VariableId id);
void variables_free(Variables *variables);
