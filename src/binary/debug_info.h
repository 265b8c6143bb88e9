/* What a binary's DWARF says of an address: its source line, and the functions that were inlined there.
 *
 * A unit is read when an address first falls in it. Any number of threads may ask at once, and each answer
 * holds until debug_info_free(). */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *file; /* NULL if it is not known */
    int line;
} SourceLine;

typedef struct {
    const char *name; /* mangled, or with its namespaces and classes */
    SourceLine declared;
    uint64_t key; /* the same for all its copies, in any unit */
    bool is_library;
} SourceFunction;

/* A function as it was compiled, or one place where another was inlined. */
typedef struct SourceScope {
    const struct SourceScope *caller; /* NULL for the former */
    SourceFunction *function;
    SourceLine call; /* in the caller */
} SourceScope;

/* A stretch of addresses with one innermost scope, or with none. */
typedef struct {
    uint64_t start, end;
    const SourceScope *scope;
} ScopeSpan;

typedef struct DebugInfo DebugInfo;
struct ElfFile;

/* Borrows the file, and reads nothing yet. */
DebugInfo *debug_info_new(struct ElfFile *file);
void debug_info_free(DebugInfo *info);
uint32_t debug_info_fingerprint(const DebugInfo *info);

ScopeSpan debug_scope_at(DebugInfo *info, uint64_t address);
/* In the innermost scope. */
SourceLine debug_line_at(DebugInfo *info, uint64_t address);
/* In the innermost scope that is no library's, if there is one. */
SourceLine debug_own_line_at(DebugInfo *info, uint64_t address);

typedef struct {
    size_t units, units_read;
} DebugUse;

DebugUse debug_info_use(DebugInfo *info);

static inline const SourceScope *scope_outermost(const SourceScope *scope) {
    while (scope->caller)
        scope = scope->caller;
    return scope;
}
