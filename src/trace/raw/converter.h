/* Turns the entries of a raw stream into the records that drraw2trace would write. */
#pragma once

#include "trace/raw/entries.h"
#include "trace/raw/output.h"

typedef struct {
    Entries entries;
    BasicBlocks blocks;
    Output output;
    uint64_t tid;
    uint64_t timestamp_us, window; /* the latest */
    bool wants_encodings;
    Map encoded; /* the instructions whose encodings have been given */
    uint64_t unknown_instrs;
    bool has_windows; /* at whose edges the tracer leaves out instructions without a word */

    /* Of what ran last. */

    uint64_t after_call; /* the address after a system call; or 0 */
    bool after_repeat;
} Converter;

/* Each takes what is at `entries.at`, and moves on. A footer gives STREAM_END. */
StreamStatus convert_block(Converter *converter, KnownBlock *known, Error *error);
StreamStatus convert_other(Converter *converter, Error *error);

/* All encodings are given again, as at the start of a chunk. */
void converter_forget_encodings(Converter *converter);
/* Adds the records that end a thread. */
void converter_exit(Converter *converter);
/* There are no more entries. */
void converter_finish(Converter *converter);
