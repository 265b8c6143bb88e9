/* One ELF file: its code bytes, where its functions and data lie, and its source lines. Addresses are the
 * file's own. Read-only once opened, and any number of threads may share it. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "binary/primitives.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t function; /* where its function starts: elsewhere for a .cold part */
    char *name;        /* as in the file, without a version; NULL if only unwind information bounds it */
    Primitive primitive;
} Symbol;

/* In order, and never overlapping. */
typedef ARRAY(Symbol) SymbolList;

/* Where to look for binaries and their debug files before their usual places. */
typedef struct {
    const char *const *at;
    size_t count;
} SearchFolders;

typedef struct Binary Binary;

/* NULL, with the cause, if it is no usable ELF file. */
Binary *binary_open(const char *path, SearchFolders folders, Error *error);
/* Borrows the bytes. */
Binary *binary_of_image(uint8_t *bytes, size_t size, Error *error);
/* The path of the debug file that lies beside it and that it names, for the caller to free; or NULL. */
char *binary_debug_file_beside(const char *path, const char *home);
void binary_free(Binary *binary);

/* Tells binaries apart by all that a pass over a trace takes from them: code, bounds and primitives. Never 0.
 */
uint64_t binary_fingerprint(const Binary *binary);
/* The same for the names and places of its data. */
uint64_t binary_data_fingerprint(const Binary *binary);
/* The page of its first segment. */
uint64_t binary_base(const Binary *binary);
/* NULL unless the file holds all of them. */
const uint8_t *binary_bytes(const Binary *binary, uint64_t address, size_t size);

const SymbolList *binary_functions(const Binary *binary);
const SymbolList *binary_data(const Binary *binary);
/* The place of the first symbol that ends after the address; it may also start after it. */
size_t symbols_find(const SymbolList *symbols, uint64_t address);
/* The one that holds the address, or NULL. */
const Symbol *symbols_at(const SymbolList *symbols, uint64_t address);

typedef struct {
    const char *file; /* NULL if it is not known; holds as long as the binary */
    int line;
} SourceLine;

SourceLine binary_line(Binary *binary, uint64_t address);

/* A C++ or Rust name as its source has it, and any other as it is. The caller frees it. */
char *demangled(const char *symbol, bool with_parameters);
