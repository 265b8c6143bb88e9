/* Which function an instruction belongs to, by its address alone. */
#pragma once

#include "base/sort.h"
#include "code/code.h"

typedef struct {
    const Code *code;
    KeyedList starts; /* by process and address */
    Map inlined;      /* by its source's key: a function, plus 1 */
    Map processes;    /* by program: a number from 1 */
} SiteFunctions;

/* Borrows the code, which is not a bundle's. */
SiteFunctions site_functions_new(const Code *code);
void site_functions_free(SiteFunctions *sites);

/* The innermost that is the program's own, or else the one that it was compiled into. NO_FUNCTION if its
 * process ran none. */
FunctionId site_function(const SiteFunctions *sites, ThreadId thread, uint64_t address);
