/* The code that a recorded process ran. A raw stream only says where each block starts: the instructions come
 * from the binaries that modules.log lists, and from encodings.bin for generated code.
 *
 * The tracer writes both files when the process exits. So they are empty if it called exec or was killed. A
 * forked child then borrows the list of the process whose memory it shares. Otherwise its code is unknown. */
#pragma once

#include "base/text.h"
#include "binary/accesses.h"
#include "binary/binary.h"
#include "trace/raw/entry.h"

/* All those of a trace, with the binaries that they share. */
typedef struct RawProcesses RawProcesses;
typedef struct RawProcess RawProcess;

/* Borrows the folders until it is first released. */
RawProcesses *raw_processes_new(SearchFolders folders);
void raw_processes_release(RawProcesses *processes);

/* That of a stream, to be released. Only one thread may call this; any number may use the result. */
RawProcess *raw_process_of(RawProcesses *processes, const char *stream_path);
RawProcess *raw_process_share(RawProcess *process);
void raw_process_release(RawProcess *process);

/* Why none of its streams can be read, or NULL. */
const char *raw_process_obstacle(const RawProcess *process);
/* Whether the tracer saw it exit, and so finished its files. */
bool raw_process_exited(const RawProcess *process);
/* The modules.log that it goes by, or NULL. */
const char *raw_process_log(const RawProcess *process);
/* Changes with any file that its code comes from. */
uint64_t raw_process_stamp(const RawProcess *process);
/* Adds the path of each binary that was written after that timestamp, and is not the recording's own copy. */
void raw_process_list_newer(const RawProcess *process, uint64_t timestamp_us, Messages *paths);

typedef struct {
    uint64_t address;
    const uint8_t *bytes; /* NULL if the code is unknown */
} BlockCode;

/* 0 if its code is unknown. */
uint64_t raw_process_address(const RawProcess *process, Entry block);
/* Decodes as many instructions as the entry has. */
bool raw_process_decode(RawProcess *process, Entry block, BlockCode *code, DecodedInstr *instrs,
                        Error *error);
/* Says that the block in the trace cannot be what its binary holds, and why. Returns false. */
bool raw_process_misfit(const RawProcess *process, Entry block, const char *why, Error *error);
