/* Writes raw streams as the zips that drraw2trace makes. All chunks of all files are packed in parallel, and
 * each then waits for its turn to be written. */
#pragma once

#include "export/writer.h"

/* As in cpu_schedule.bin.zip and serial_schedule.bin.gz. */
typedef struct {
    uint64_t tid, timestamp_us, cpu, instrs;
} ScheduleEntry;

typedef ARRAY(ScheduleEntry) ScheduleEntries;

typedef struct {
    const TraceFile *source;
    char *path;
    ScheduleEntries sightings; /* the result: one for each CPU marker */
} Conversion;

bool convert_streams(const ExportJob *job, Conversion *conversions, size_t count);
