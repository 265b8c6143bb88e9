/* Writes trace files in every container, streaming. For tests, fuzzing and benchmarks, so it needs no test
 * library and ends the program if it cannot write. */
#pragma once

#include "trace/containers/stream.h"

typedef struct {
    Container container;
    bool narrow; /* 8-byte records */
    bool hasty;  /* deflates many times as fast as DynamoRIO's settings do, and less well */
} Packing;

typedef struct TraceWriter TraceWriter;

/* ".zip", ".gz", ... */
const char *container_ending(Container container);

TraceWriter *trace_writer_open(const char *path, Packing packing);
/* In a zip, a MARKER_CHUNK_END that is the last of the records ends the member. */
void trace_writer_add(TraceWriter *writer, const Record *records, size_t count);
void trace_writer_add_bytes(TraceWriter *writer, const void *bytes, size_t size);
/* Dates the file back, as the loader waits out the clock's grain for a file that was written just now. */
void trace_writer_close(TraceWriter *writer);

/* All three, with a member for each chunk. */
void write_trace_file(const char *path, Packing packing, const Record *records, size_t count);
/* Dated back in the same way. */
void write_bytes(const char *path, const void *bytes, size_t size);
