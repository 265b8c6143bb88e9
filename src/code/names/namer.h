/* Instructions in words: function, source line and disassembly. For listings, so it needs no code pass. */
#pragma once

#include "code/names/program.h"

typedef struct {
    const char *function;    /* "merge+0x1c", "libc.so.6+0x9a3e0", or empty outside any module */
    const char *source;      /* "indexer.c:204", or empty */
    const char *disassembly; /* empty if the trace has no encodings */
} InstructionWords;

typedef struct Namer Namer;

/* Borrows the programs. */
Namer *namer_new(const Trace *trace, Programs *programs, ThreadId id);
void namer_free(Namer *namer);

/* Holds the binaries against the range's chunk up to the range's end, and rejects those that differ. Needed
 * before naming, unless a code pass has checked the programs. */
bool namer_check(Namer *namer, uint64_t from, uint64_t to, Task *task, Error *error);

/* `address` is as in the trace. `encoding` may be NULL. The words hold until the next call. */
InstructionWords namer_word(Namer *namer, uint64_t address, const Encoding *encoding);
