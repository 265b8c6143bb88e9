/* One ELF file: its code bytes, where its functions and data lie, and its source lines. Addresses are the
 * file's own. Read-only once opened, and any number of threads may share it. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "binary/debug_info.h"
#include "binary/primitives.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint64_t function; /* where its function starts: elsewhere for a .cold part */
    char *name;        /* as in the file, without a version; NULL if only unwind information bounds it */
    Primitive primitive;
    const char *file; /* of a static function, if the table says */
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

/* Tells binaries apart by all that a pass over a trace takes from them: code, bounds, primitives and debug
 * information. Never 0.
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
void symbols_free(SymbolList *symbols);

/* Never NULL, but it may know nothing. */
DebugInfo *binary_debug_info(const Binary *binary);
bool binary_is_go(const Binary *binary);
/* Whether the function there came with the language or a library: by its source file, or else by its name, by
 * being the entry point, or by having no source where `main` has. */
bool binary_is_library_code(Binary *binary, uint64_t address);
