/* The first half of indexing: boils the records of one chunk down to notes. digest.h is the second half.
 *
 * Nearly all records only need counting, which tally.h does many at a time. It stops at the rare record that
 * means more, such as a timestamp or a system call. That record becomes a note, along with the counts since
 * the note before. A scan keeps no state from earlier chunks, so the chunks of one file are scanned in
 * parallel; the one thing that it cannot decide alone, it leaves to the digest as NOTE_UNDECIDED. */
#pragma once

#include "base/memory.h"
#include "trace/containers/stream.h"
#include "trace/counts.h"

typedef enum {
    NOTE_RECORD,      /* `record` needs attention */
    NOTE_TICKS,       /* a run of idle and wait markers, counted in `value_low` and `value_high` */
    NOTE_UNDECIDED,   /* a RECORD_MAYBE_INSTR before the chunk's first instruction */
    NOTE_LAST_INSTR,  /* ends a batch; the value is the address of the latest instruction */
    NOTE_COUNTS_ONLY, /* ends a batch before the chunk's first instruction */
} NoteKind;

typedef struct {
    uint32_t records; /* these, and the counts, lie between the previous note and this one */
    COUNTERS(COUNTER_MEMBER, uint32_t)
    Record record;
    NoteKind kind;
} Note;

/* Zeroed at the start of a chunk. */
typedef struct {
    ARRAY(Note) notes;
    uint64_t last_instr_address;
    bool seen_instr;
} Scan;

/* Appends the batch's notes. A record of unknown type ends the scan, as its last note. */
bool scan_batch(Scan *scan, const Batch *batch);

/* The record whose address a RECORD_MAYBE_INSTR after these records is compared with, or NULL. */
const Record *last_fetch(const Record *records, size_t count);
