/* modules.log: which binaries a process had mapped, and where. */
#pragma once

#include "base/error.h"
#include "base/text.h"
#include "binary/binary.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint32_t module;
} ModuleSegment;

typedef struct {
    char *path;
    char *home;   /* the folder beside its log that may hold a copy; NULL if the log came from no file */
    uint32_t row; /* its first, in that log */
    uint64_t base, end; /* from its first segment to its last */
    uint64_t entry;     /* 0 if the log does not say */
    uint64_t preferred_base;
    bool has_preferred_base;
    ARRAY(uint8_t) image; /* of [vdso], in the logs that hold it */
} Module;

/* Unloaded modules stay listed, so segments may overlap. */
typedef struct {
    ARRAY(Module) modules;
    ARRAY(ModuleSegment) segments;
    uint64_t bad_rows; /* that made no sense, and were passed over */
    uint32_t checksum; /* of the files */
} ModulesLog;

/* Adds to `log`, which is to be freed either way. `bytes` need not be text. False if they are no module
 * table. */
bool modules_log_parse(const char *bytes, size_t size, ModulesLog *log, Error *error);
/* The same for a file. The message does not name it. */
bool modules_log_read(const char *path, ModulesLog *log, Error *error);
void modules_log_free(ModulesLog *log);

/* Where the module's binary may be, the best first. */
Messages module_places(const Module *module, SearchFolders folders);
/* Where a recording keeps its copy, for the caller to free. The second place is for one whose name is taken.
 */
char *module_copy_path(const Module *module, bool by_row);
