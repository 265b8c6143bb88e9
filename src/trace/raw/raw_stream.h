/* A raw stream, read as the converted one would be. stream.h is what other code should use.
 *
 * It has no chunks of its own. The first reading skims it: runs of plain blocks are only counted, and now and
 * then a point is noted from which it can be resumed. For later readings those points are its chunks. */
#pragma once

#include "trace/containers/stream.h"

typedef struct RawStream RawStream;

/* Anything but STREAM_OK sets `error` and leaves `*stream` NULL. */
StreamStatus raw_stream_open(const char *path, RawSource source, RawStream **opened, StreamFacts *facts,
                             Error *error);
void raw_stream_free(RawStream *stream);
void raw_stream_seek(RawStream *stream, size_t chunk);
/* A failure comes by itself, after the records before it. */
StreamStatus raw_stream_read(RawStream *stream, Batch *batch, Error *error);

/* As in entries.h. */
void raw_stream_expect_help(RawStream *stream);
void raw_stream_help(RawStream *stream);
