/* The second half of indexing: takes a file's notes in order and builds its index. */
#pragma once

#include "trace/index/file_index.h"
#include "trace/index/scan.h"

typedef struct Digest Digest;

Digest *digest_new(StreamFacts facts, uint64_t code_stamp);
void digest_free(Digest *digest);

/* `number` is the one in the chunk's name. If it skips some, the time before the chunk is untraced. */
void digest_begin_chunk(Digest *digest, uint64_t number);
/* What a raw stream's batch has beside its notes, and before them. */
void digest_skimmed(Digest *digest, const Batch *batch);
/* False, with the cause, at the first note that shows damage or passes a limit. */
bool digest_notes(Digest *digest, const Note *notes, size_t count, Error *error);

/* Hands over the index. `ending` is STREAM_END, or else `cause` says why the reading stopped. */
FileIndex digest_finish(Digest *digest, StreamStatus ending, const char *cause);

/* A copy of the index as if the file ended here. */
FileIndex digest_so_far(const Digest *digest);
