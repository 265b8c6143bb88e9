/* What lies at an address of a traced process: its module, and the binary that can be trusted for it.
 *
 * Binaries are opened when an address first falls in them. A trace has no build ids, so a binary is trusted
 * until an instruction in the trace differs from it; it is then rejected, and the next candidate is tried.
 * Any number of threads may ask at once, but only one may reject. */
#pragma once

#include "base/text.h"
#include "binary/binary.h"
#include "trace/encodings.h"
#include "trace/trace.h"

/* All the processes of a trace. */
typedef struct Programs Programs;
/* The modules of one. */
typedef struct Program Program;

/* A module's place in its program's list. */
typedef uint16_t ModuleId;
#define NO_MODULE UINT16_MAX

typedef struct {
    const char *path, *name; /* as recorded, and its last part */
    uint64_t base;
    bool is_system; /* a library of the distribution, and not the program's own code */
    bool is_loader;
    bool is_runtime; /* the run-time library of C, C++ or OpenMP */
    Binary *binary;  /* or NULL */
    uint64_t bias;   /* added to the binary's addresses */
    DebugInfo
        *scopes; /* NULL also for the C and C++ run-time libraries, whose inner workings are only noise */
} LoadedModule;

/* A stretch of addresses with one answer. */
typedef struct {
    uint64_t start, size;
    uint64_t function;          /* where it starts; 0 if no binary says */
    const SourceScope *inlined; /* the innermost; NULL if the code is that function's own */
    ModuleId module;
    uint8_t primitive; /* Primitive */
    bool shared;       /* other modules have had these addresses too */
} CodeSpan;

/* Borrows the trace. Reads each process's modules.log, if it has one. */
Programs *programs_new(const Trace *trace, SearchFolders folders);
void programs_free(Programs *programs);
Program *program_of(const Programs *programs, ThreadId thread);

size_t program_module_count(const Program *program);
/* Of the log and the perf map, so that a result can be tied to it. */
uint32_t program_fingerprint(const Program *program);
LoadedModule program_module(Program *program, ModuleId id);

/* Where modules share the address, `preferred` is taken if it is one of them. */
CodeSpan program_span(Program *program, uint64_t address, ModuleId preferred);

typedef struct {
    ModuleId module; /* the one whose instruction it is, or NO_MODULE */
    bool differs;    /* from that module's binary */
} Verdict;

/* Holds an instruction of the trace against the binaries. */
Verdict program_check(Program *program, const Record *instruction, uint64_t address, const Encoding *encoding,
                      ModuleId preferred);

/* From now on, the program uses no binary with that fingerprint. */
void program_reject(Program *program, uint64_t fingerprint);
/* Those rejected so far, as keys. */
const Map *program_rejected(const Program *program);

/* In the program's own source, if the code there was inlined into that. */
SourceLine program_line(Program *program, uint64_t address);
/* Of generated code, by the process's perf map; or NULL. */
const Symbol *program_generated_at(const Program *program, uint64_t address);

/* A stretch of addresses, and the static variable that it is. */
typedef struct {
    uint64_t start, size;
    const Symbol *symbol; /* or NULL */
} DataSpan;

DataSpan program_data_at(Program *program, uint64_t address);
/* "index_lock" or "table+0x40"; NULL if no static data lies there. The caller frees it. */
char *program_data_name(Program *program, uint64_t address);

/* Whether the file is one of the logs, or may be one of the binaries. */
bool programs_read_file(const Programs *programs, const char *path);

/* Adds what kept names from the modules that were asked about. */
void programs_explain(const Programs *programs, Messages *warnings);
