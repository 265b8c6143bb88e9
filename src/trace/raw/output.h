/* The records that a raw stream has made and not yet given out. Two things keep them back.
 *
 * A branch gets its outcome from the instruction after it. Until an instruction comes that is no branch, it
 * is held with all that follows, and timestamps go ahead of it.
 *
 * The tracer runs a restartable sequence twice: first to trace it, and then for real. If the real run is
 * aborted or leaves early, the end of the traced one is taken back. */
#pragma once

#include "base/map.h"
#include "trace/raw/basic_blocks.h"

typedef struct {
    uint64_t address, target;
} SequenceBranch;

typedef struct {
    bool is_open, has_committed;
    size_t first_record;
    uint64_t start, end; /* the start is 0 before its first instruction */
    ARRAY(SequenceBranch) branches;
} Sequence;

/* Empty when zeroed. */
typedef struct {
    Records records;
    size_t held_records; /* at the end */
    uint32_t held_branches;
    bool awaits_outcome; /* the last instruction does */
    uint64_t target;     /* of that branch, if it is direct */
    bool lost_encodings; /* some were among records that were taken back */
    Sequence sequence;
} Output;

void output_free(Output *output);
/* How many records at the start are final. */
size_t output_ready(const Output *output);
void output_remove(Output *output, size_t count);

void output_add(Output *output, Record record);
/* For a timestamp or a CPU. */
void output_add_ahead(Output *output, Record record);
/* The records from `first` on are those of a branch. */
void output_hold_branch(Output *output, size_t first, uint64_t target);
/* The next instruction is at that address. */
void output_arrive(Output *output, uint64_t address);
void output_release(Output *output);
/* No next instruction will be known, so a branch that needs one is dropped. */
void output_break(Output *output);

void sequence_open(Output *output, uint64_t end);
/* Before each instruction while one is open; `target` is that of a direct branch, or 0. False if the real run
 * left in a way that the traced one cannot have. */
bool sequence_step(Output *output, uint64_t address, uint64_t next_address, uint64_t target);
/* The thread goes on at that address, or with 0 nowhere. */
bool sequence_close(Output *output, uint64_t address, bool is_abort);
