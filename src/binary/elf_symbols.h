/* The bounds and names of a binary's functions and data, from every table that has any.
 *
 * The sources are tried in order of trust: symbol tables, the stubs of the PLT, and last the unwind
 * information, which bounds the functions that have lost their names. What a better source covers, a worse
 * one does not. */
#pragma once

#include "binary/elf_files.h"

/* `debug` is its separate debug file, or NULL. */
void elf_read_symbols(Elf *elf, Elf *debug, SymbolList *functions, SymbolList *data);

/* The two sources that have a file of their own. Each appends, in no order. */
void elf_read_stubs(Elf *elf, const SymbolList *functions, SymbolList *stubs);
void elf_read_unwind_bounds(Elf *elf, SymbolList *bounds);
