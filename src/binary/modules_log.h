/* modules.log: which binaries a process had mapped, and where. */
#pragma once

#include "base/error.h"
#include "base/memory.h"

#include <stdint.h>

typedef struct {
    uint64_t start, end;
    uint32_t module;
} Segment;

typedef struct {
    char *path;
    uint64_t base; /* where its first segment lies */
    uint64_t preferred_base;
    bool has_preferred_base;
    ARRAY(uint8_t) image; /* of [vdso], in the logs that hold it */
} Module;

/* Unloaded modules stay listed, so segments may overlap. */
typedef struct {
    ARRAY(Module) modules;
    ARRAY(Segment) segments;
    uint64_t bad_rows; /* that made no sense, and were passed over */
} ModulesLog;

/* `bytes` need not be text. False if they are no module table; `log` is to be freed either way. */
bool modules_log_parse(const char *bytes, size_t size, ModulesLog *log, Error *error);
void modules_log_free(ModulesLog *log);
