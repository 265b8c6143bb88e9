/* The records of one trace file, in batches, whatever its container and record width.
 *
 * A zip has a chunk per member; every other container is one chunk. A stream holds one descriptor and
 * well under a megabyte. Its messages do not name the file. */
#pragma once

#include "base/error.h"
#include "trace/record.h"

#include <stddef.h>

typedef enum { CONTAINER_NONE, CONTAINER_ZIP, CONTAINER_GZIP, CONTAINER_LZ4, CONTAINER_SNAPPY } Container;
const char *container_name(Container container);

typedef enum {
    STREAM_OK,
    STREAM_END,        /* of the chunk */
    STREAM_FOREIGN,    /* the file holds something other than a trace */
    STREAM_UNREADABLE, /* the system refused; it may not the next time */
    STREAM_CUT_SHORT,  /* all that was read is good */
    STREAM_CORRUPT,    /* the last of what was read may be wrong */
} StreamStatus;

typedef struct {
    Container container;
    size_t chunk_count;
    bool narrow;         /* written with 8-byte records */
    bool lost_directory; /* a zip read from its members' headers */
    bool lost_header;    /* a zip cut to later chunks */
    uint64_t named_tid;  /* from the file's name, for want of a header; or 0 */
} StreamFacts;

typedef struct {
    const Record *at;
    size_t count;
    uint64_t file_bytes; /* read from the file to make this batch */
} Batch;

#define TAR_ADVICE "it is a tar archive; unpack it with tar -xf, and name the folder"

typedef struct Stream Stream;

/* Anything but STREAM_OK sets `error` and leaves `*stream` NULL. */
StreamStatus stream_open(const char *path, Stream **stream, Error *error);
void stream_free(Stream *stream);
StreamFacts stream_facts(const Stream *stream);

/* The number in a chunk's name. It is above its place in the file where others were cut out. */
uint64_t stream_chunk_number(const Stream *stream, size_t chunk);
/* Goes to the start of a chunk. If that fails, the next read says why. */
void stream_seek(Stream *stream, size_t chunk);
/* The batch holds until the next call. It may hold records with any status. */
StreamStatus stream_read(Stream *stream, Batch *batch, Error *error);
