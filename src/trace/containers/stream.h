/* The records of one trace file, in batches, whatever its container and record width.
 *
 * A zip has a chunk per member, and a raw stream those that its index gives it; any other file is one chunk.
 * A stream holds one descriptor and about a megabyte. Its messages do not name the file. */
#pragma once

#include "base/error.h"
#include "trace/counts.h"

#include <stddef.h>

typedef enum {
    CONTAINER_NONE,
    CONTAINER_ZIP,
    CONTAINER_GZIP,
    CONTAINER_LZ4,
    CONTAINER_SNAPPY,
    CONTAINER_ZLIB, /* only of raw streams */
    CONTAINER_ZSTD  /* only of converted ones */
} Container;
/* By a file's first four bytes. */
Container container_of(const char *start);
const char *container_name(Container container);

typedef enum {
    STREAM_OK,
    STREAM_END,         /* of the chunk */
    STREAM_FOREIGN,     /* the file holds something other than a trace */
    STREAM_EMPTY,       /* a raw stream that the tracer wrote nothing to */
    STREAM_UNCONVERTED, /* a raw stream that only drraw2trace can read */
    STREAM_UNREADABLE,  /* the system refused; it may not the next time */
    STREAM_CUT_SHORT,   /* all that was read is good */
    STREAM_CORRUPT,     /* the last of what was read may be wrong */
} StreamStatus;

typedef struct {
    Container container;
    size_t chunk_count;
    bool narrow;         /* written with 8-byte records */
    bool lost_directory; /* a zip read from its members' headers */
    bool lost_header;    /* a zip cut to later chunks */
    bool is_raw;
    uint64_t named_tid; /* from the file's name, for want of a header; or 0 */
} StreamFacts;

/* Where a piece of a raw stream starts. */
typedef struct {
    uint64_t file_offset, plain_offset, state;
} PackedPlace;

/* Where a chunk of a raw stream starts, and all that it takes to go on from there. */
typedef struct {
    PackedPlace place;
    uint64_t entry;                      /* how many lie before it */
    uint64_t timestamp_us, window;       /* the latest; the second plus 1, or 0 */
    uint64_t window_start, window_bytes; /* of the packed bytes that came just before the place */
} ResumePoint;

typedef struct {
    struct RawProcess *process;
    bool is_indexed;           /* if not, it is skimmed from start to end */
    const ResumePoint *points; /* one for each chunk after the first */
    size_t point_count;
    const uint8_t *windows;
} RawSource;

typedef struct {
    const Record *at;
    size_t count;
    uint64_t file_bytes; /* read from the file to make this batch */

    /* From a raw stream that is skimmed. The point comes first, then the counts, and then the records. */
    const ResumePoint *point; /* or NULL */
    const uint8_t *window;
    Counts skimmed;
    uint64_t unknown_instrs; /* among the records */
} Batch;

#define TAR_ADVICE "it is a tar archive; unpack it, and name the folder"

typedef struct Stream Stream;

/* Anything but STREAM_OK sets `error` and leaves `*stream` NULL. */
StreamStatus stream_open(const char *path, Stream **stream, Error *error);
/* The same for a raw stream, if the source has a process. */
StreamStatus stream_open_as(const char *path, RawSource source, Stream **stream, Error *error);
void stream_free(Stream *stream);
StreamFacts stream_facts(const Stream *stream);
/* For a file that this process has already read whole: a zip's checksums are not worked out again. */
void stream_trust(Stream *stream);

/* The number in a chunk's name. It is above its place in the file where others were cut out. */
uint64_t stream_chunk_number(const Stream *stream, size_t chunk);
/* Goes to the start of a chunk. If that fails, the next read says why. */
void stream_seek(Stream *stream, size_t chunk);
/* The batch holds until the next call. It may hold records with any status. */
StreamStatus stream_read(Stream *stream, Batch *batch, Error *error);

/* A second thread can speed up a raw stream. After the first call, stream_free() waits for the second. */
void stream_expect_help(Stream *stream);
void stream_help(Stream *stream);
