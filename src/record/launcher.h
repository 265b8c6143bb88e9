/* The command that runs a program under DynamoRIO's tracer. */
#pragma once

#include "base/text.h"
#include "base/units.h"

typedef struct {
    Words program;         /* and its arguments */
    const char *folder;    /* NULL for a new one that is named after the program */
    const char *dynamorio; /* its folder, or drrun itself; NULL to look for it */
    uint64_t skipped_instrs, traced_instrs, untraced_instrs; /* each 0 if it does not apply */
    uint64_t most_bytes;                                     /* the same */
    Words tracer_options;                                    /* each holds any number, with spaces between */
} RecordRequest;

/* The real path of drrun, which finds its tools by it. The caller frees it. */
char *find_drrun(const char *given, Error *error);
/* Appends the arguments, and a NULL. `folder` is absolute. */
bool tracer_command(const RecordRequest *request, const char *drrun, const char *folder, Messages *command,
                    Error *error);
