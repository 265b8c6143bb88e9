/* A thread's records in words. */
#pragma once

#include "base/text.h"
#include "trace/pass.h"

typedef enum { LINE_INSTRUCTION, LINE_MEMORY, LINE_MARKER } LineKind;

typedef struct {
    uint64_t instruction; /* counted from 1; for other records, the one before them */
    LineKind kind;
    const char *what;         /* "load", "call", "marker", ... */
    const char *detail;       /* may hold names from files */
    uint64_t address;         /* or a marker's value */
    uint64_t size;            /* or a marker's kind */
    const Encoding *encoding; /* of an instruction, if the trace has it */
    uint64_t traced_address;  /* with any tag */
} ListingLine;

/* Returns false to stop the listing. The line holds until the sink returns. */
typedef bool ListingSink(void *context, const ListingLine *line);

/* Lists the instructions between two positions, each with the records that follow it. */
bool list_records(const Trace *trace, ThreadId thread, uint64_t from, uint64_t to, ListingSink *sink,
                  void *context, Task *task, Error *error);
