/* Finds the files that may be traces under the paths a user names. Their content decides later. */
#pragma once

#include "base/map.h"
#include "base/task.h"
#include "trace/index/cache.h"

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

/* Appends the files at or under `path`, in bytewise order of their paths. */
bool discover(Discovery *found, const char *path, uint32_t workload, const Task *task, Error *error);
void discovery_free(Discovery *found);
void trace_file_free(TraceFile *file);

/* Whether the folder is named window.NNNN. If so, sets the number. */
bool is_window_folder(const char *folder, uint32_t *window);
/* Ends in .trace or .memtrace, and then at most a container's ending. */
bool is_named_like_trace(const char *path);
/* Whether DynamoRIO's thread files lie directly in the folder. Any other file there breaks its tools. */
bool is_trace_folder(const char *folder);
