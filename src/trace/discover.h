/* Finds the files that may be traces under the paths a user names. Their content decides later. */
#pragma once

#include "base/map.h"
#include "base/task.h"
#include "trace/index/cache.h"

typedef struct {
    const char *path;
    uint32_t workload; /* from 0, never decreasing along a list */
} TracePath;

typedef struct {
    char *path; /* as the user would write it */
    FileStamp stamp;
    uint32_t workload;
    struct RawProcess *process; /* of a raw stream; else NULL */
    bool foreign;               /* turned out to hold something else */
    bool is_unconverted;        /* that something is a raw stream which we do not read */
    bool is_empty;              /* a raw stream that the tracer wrote nothing to */
    bool cached;                /* the index came from the cache */
    FileIndex index;
} TraceFile;

typedef ARRAY(TraceFile) TraceFiles;

typedef struct {
    TraceFiles files;
    Map seen; /* inodes of the current workload: a file named twice counts once */

    ARRAY(char *) unreadable; /* a message for each folder that could not be listed */
} Discovery;

/* Appends one workload's files in the order that gives threads their ordinals: folders as they are given,
 * each with its files in bytewise order of their paths, and then the files named one by one, in that order
 * too. A raw stream is left out if its converted file is among them, and whole. */
bool discover(Discovery *found, const TracePath *paths, size_t count, const Task *task, Error *error);
void discovery_free(Discovery *found);
void trace_file_free(TraceFile *file);

/* Whether the folder is named window.NNNN. If so, sets the number. */
bool is_window_folder(const char *folder, uint32_t *window);
/* A file's process's own folder, which is above trace or raw and any window. The caller frees it. */
char *process_folder(const char *path);
/* Where the pid starts in a name such as drmemtrace.PROGRAM.PID.N.dir; or NULL. */
const char *pid_in_name(const char *folder);
#define NO_CORE UINT32_MAX
/* The N of drmemtrace.core.N.trace, or NO_CORE. */
uint32_t core_in_name(const char *path);
/* Where the tid starts in drmemtrace.PROGRAM.TID.N.trace, in UUID.TID.memtrace and in their kin; or NULL. */
const char *tid_in_name(const char *path);
/* Ends in .raw, and then at most a container's ending. */
bool is_named_like_raw(const char *path);
/* The same for .trace, .memtrace or .raw. */
bool is_named_like_trace(const char *path);
/* How many files directly in the folder DynamoRIO's tools would take for its threads or cores. */
size_t count_trace_files(const char *folder);
/* Whether `path`, or the nearest folder above it that exists, has any. Other files there break those tools.
 */
bool lies_in_trace_folder(const char *path);
