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
    bool foreign; /* turned out to hold something else */
    bool cached;  /* the index came from the cache */
    FileIndex index;
} TraceFile;

typedef ARRAY(TraceFile) TraceFiles;

/* One process's raw files. */
typedef struct {
    char *folder;     /* as drraw2trace takes it */
    uint32_t windows; /* the highest number of a window's folder, plus 1; 1 without any */
} Recording;

typedef struct {
    TraceFiles files;
    Map seen; /* inodes of the current workload: a file named twice counts once */
    ARRAY(Recording) recordings;
    ARRAY(char *) unreadable; /* a message for each folder that could not be listed */
} Discovery;

/* Appends one workload's files in the order that gives threads their ordinals: folders as they are given,
 * each with its files in bytewise order of their paths, and then the files named one by one, in that order
 * too. */
bool discover(Discovery *found, const TracePath *paths, size_t count, const Task *task, Error *error);
void discovery_free(Discovery *found);
void trace_file_free(TraceFile *file);

/* Whether the folder is named window.NNNN. If so, sets the number. */
bool is_window_folder(const char *folder, uint32_t *window);
#define NO_CORE UINT32_MAX
/* The N of drmemtrace.core.N.trace, or NO_CORE. */
uint32_t core_in_name(const char *path);
/* Ends in .trace or .memtrace, and then at most a container's ending. */
bool is_named_like_trace(const char *path);
/* How many files directly in the folder DynamoRIO's tools would take for its threads or cores. */
size_t count_trace_files(const char *folder);
/* Whether `path`, or the nearest folder above it that exists, has any. Other files there break those tools.
 */
bool lies_in_trace_folder(const char *path);
