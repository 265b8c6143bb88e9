/* Reads one thread's records again, from any instruction. In a zip, a seek inflates one chunk at most.
 * This is the engine of pass.h, which is what other code should use. */
#pragma once

#include "trace/containers/stream.h"
#include "trace/encodings.h"
#include "trace/trace.h"

typedef struct Reader Reader;

/* Opens a file that has its index. The message names it. */
bool reader_open_file(const TraceFile *file, Stream **stream, Error *error);

/* Reports the file bytes that it reads to `task`, and stops when that is cancelled. */
Reader *reader_new(const Trace *trace, ThreadId thread, Task *task);
void reader_free(Reader *reader);

/* From now on, follows the encodings. Those of a batch's instructions hold until the next batch. */
const Encodings *reader_keep_encodings(Reader *reader);
/* From now on, the thread seems to end just before the instruction that follows `position`. */
void reader_stop_at(Reader *reader, uint64_t position);

/* Goes to just before the instruction that follows `position`; for position 0, to the first record. */
bool reader_seek(Reader *reader, uint64_t position, Error *error);
/* The thread's counts before the next record. */
Counts reader_counts(const Reader *reader);

/* Gives the next records, valid until the next call; none at the thread's end. Bundles arrive as single
 * instructions, RECORD_MAYBE_INSTR as what it turned out to be, and a chunk's repeats not at all. */
bool reader_next(Reader *reader, Batch *batch, Error *error);

/* Roughly the file bytes that reading from one position to another takes, for progress. */
uint64_t reader_cost_bytes(const Trace *trace, ThreadId id, uint64_t from, uint64_t to);
/* Positions with the same number lie in one chunk, and are best reached by one reader. */
uint64_t reader_chunk_id(const Trace *trace, ThreadId id, uint64_t position);
