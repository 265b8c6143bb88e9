/* Exports that read the records and write a file for each thread or core. The files of a folder appear
 * together, or none does. */
#pragma once

#include "base/compress.h"
#include "export/writer.h"

/* The most that may be written after each call of part_make_room(). */
enum { PART_ROOM_BYTES = 256 };

typedef struct {
    InstrRanges ranges;     /* read in order */
    const RoiSlice *pieces; /* one for each range; or NULL */
    char *folder, *path;
    uint64_t warmup_records, records; /* the format's counts; the second without the first */
    bool is_dropped;                  /* the format found nothing to put in it, so it does not appear */
    const ExportJob *job;
    void *state;     /* the format's, zeroed; it lasts while the part is being written */
    char *at, *full; /* where to write next, and where the buffer has to be emptied */
    /* The rest is the writer's own. */
    const struct PartFormat *format;

    char *draft_path, *buffer;
    FILE *file, *out;
    Compression compression;
} Part;
typedef ARRAY(Part) Parts;

/* Its functions get the Part as their context. Each but `take` may be NULL. */
typedef struct PartFormat {
    const char *label; /* for the task's progress */
    size_t state_bytes;
    void (*begin)(Part *part);
    void (*enter)(void *part, const PassPlace *place);
    bool (*take)(void *part, const PassPlace *place, const Record *records, size_t count);
    void (*end)(Part *part);
    bool wants_encodings;
} PartFormat;

char *part_flush(Part *part, const char *at);

static inline char *part_make_room(Part *part, char *at) {
    return at < part->full ? at : part_flush(part, at);
}

static inline bool part_goes_on(const Part *part) {
    return !ferror_unlocked(part->out);
}

/* Writes parts that have their ranges and paths, under the folder `path`. */
bool parts_write(const ExportJob *job, Parts *parts, const PartFormat *format, const char *path);
void parts_free(Parts *parts);

/* Reads them without writing, for a format that has to know something first. The visitor's context is the
 * Part. */
bool parts_survey(const ExportJob *job, Parts *parts, const PartFormat *format, const Visitor *visitor);
/* Writes one part to the request's path, or to standard output. */
bool parts_write_single(const ExportJob *job, Parts *parts, const PartFormat *format);
