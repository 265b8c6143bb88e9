/* What export_run() and the formats share. */
#pragma once

#include "export/export.h"
#include "model/timeline/slice_iterator.h"

struct ExportJob {
    const ExportRequest *request;
    FILE *out;               /* NULL for a format that fills a folder */
    const Messages *caveats; /* the request's; a format with a place for them writes them there */
    Text *note;
    Task *task;
    Error *error;
};

/* Counts work as done. False once there is no point in going on. */
bool job_advance(const ExportJob *job, uint64_t amount);
/* Adds a line to the job's note. */
__attribute__((format(printf, 2, 3))) void job_tell(const ExportJob *job, const char *format, ...);
/* Adds a line with a command that runs a simulator on what was written, and frees it. */
void job_tell_command(const ExportJob *job, const char *lead, Text *command);
/* Says where a region lies, and whether its warm-up fell short. */
void job_tell_of_roi(const ExportJob *job, const Roi *roi);
/* Refuses a folder that holds a trace. `path` is what the user named. */
bool job_may_write_in(const ExportJob *job, const char *folder, const char *path);

/* Refuses a file that is read-only, or that the request reads. */
bool job_may_replace(const ExportJob *job, const char *path);
/* An upper bound on the slices in the scopes, for progress. */
uint64_t request_slice_count(const ExportRequest *request);

/* Gives `write` a job with a stream: standard output if `path` is NULL, or else a file that appears only if
 * all goes well. */
typedef bool StreamWriter(const ExportJob *job, void *context);
bool job_write_file(const ExportJob *job, const char *path, StreamWriter *write, void *context);
