#include "export/parts.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "base/sort.h"

enum { BUFFER_BYTES = 1 << 18 };

char *part_flush(Part *part, const char *at) {
    fwrite(part->buffer, 1, (size_t)(at - part->buffer), part->out);
    return part->buffer;
}

static bool cannot_write(const char *path, Error *error) {
    return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
}

/* Without a draft, it already has its file. */
static bool open_part(void *context, Error *error) {
    Part *part = context;
    if (part->draft_path && !(part->file = fopen(part->draft_path, "we")))
        return cannot_write(part->path, error);
    part->out = part->compression ? compress_into(part->file, part->compression) : part->file;
    part->at = part->buffer = NEW(char, BUFFER_BYTES + PART_ROOM_BYTES);
    part->full = part->buffer + BUFFER_BYTES;
    part->state = memory_zeroed(1, part->format->state_bytes);
    if (part->format->begin)
        part->format->begin(part);
    return true;
}

static bool close_part(void *context, Error *error) {
    Part *part = context;
    if (part->format->end)
        part->format->end(part);
    part_flush(part, part->at);
    free(part->buffer);
    free(part->state);
    bool written = !ferror(part->out);
    written &= !part->compression || fclose(part->out) == 0;
    written &= (part->draft_path ? fclose(part->file) : fflush(part->file)) == 0;
    return written || cannot_write(part->path, error);
}

/* The costliest first, so that no worker is left alone with it at the end. */
bool parts_survey(const ExportJob *job, Parts *parts, const PartFormat *format, const Visitor *visitor) {
    const Trace *trace = request_trace(job->request);
    KeyedList order = {0};
    ARRAY_EACH (part, parts) {
        part->job = job;
        part->format = format;
        const uint64_t cost_bytes = route_cost_bytes(trace, &(Route){part->ranges.at, part->ranges.count});
        ARRAY_PUSH(&order, (Keyed){UINT64_MAX - cost_bytes, (uint64_t)(part - parts->at)});
    }
    ARRAY_SORT_BY_KEY(&order);
    ARRAY(Route) routes = {0};
    ARRAY_EACH (place, &order) {
        Part *part = &parts->at[place->value];
        ARRAY_PUSH(&routes, (Route){part->ranges.at, part->ranges.count, part});
    }
    const bool ok =
        pass_run(trace, routes.at, routes.count, visitor,
                 visitor->begin == open_part ? format->label : "Measuring", job->task, job->error);
    ARRAY_FREE(&routes);
    ARRAY_FREE(&order);
    return ok;
}

static bool run_parts(const ExportJob *job, Parts *parts, const PartFormat *format) {
    return parts_survey(
        job, parts, format,
        &(Visitor){open_part, format->enter, format->take, close_part, format->wants_encodings});
}

static bool publish(const ExportJob *job, const Parts *parts) {
    Error *error = job->error;
    ARRAY_EACH (part, parts)
        if (!part->is_dropped &&
            (!job_may_replace(job, part->path) || !path_make_folders(part->folder, error)))
            return false;
    ARRAY_EACH (part, parts)
        if (!part->is_dropped && rename(part->draft_path, part->path) != 0)
            return cannot_write(part->path, error);
    return true;
}

/* The files wait in a hidden folder until the last is complete. */
bool parts_write(const ExportJob *job, Parts *parts, const PartFormat *format, const char *path) {
    char *near_folder = path_nearest_existing(path),
         *drafts = memory_format("%s/" NEW_FILE_DRAFT_PREFIX "XXXXXX", near_folder);
    bool ok = job_may_write_in(job, near_folder, path) &&
              (mkdtemp(drafts) || cannot_write(parts->at[0].folder, job->error));
    if (ok) {
        for (size_t i = 0; i < parts->count; i++)
            parts->at[i].draft_path = memory_format("%s/%zu", drafts, i);
        ok = run_parts(job, parts, format) && publish(job, parts);
        ARRAY_EACH (part, parts)
            unlink(part->draft_path);
        rmdir(drafts);
    }
    free(drafts);
    free(near_folder);
    return ok;
}

void parts_free(Parts *parts) {
    ARRAY_EACH (part, parts) {
        ARRAY_FREE(&part->ranges);
        free(part->folder);
        free(part->path);
        free(part->draft_path);
    }
    ARRAY_FREE(parts);
}

typedef struct {
    Parts *parts;
    const PartFormat *format;
} Single;

static bool write_single(const ExportJob *job, void *context) {
    const Single *single = context;
    Part *part = single->parts->at;
    free(part->path);
    part->path = memory_format("%s", job->request->path ? job->request->path : "standard output");
    part->file = job->out;
    return run_parts(job, single->parts, single->format);
}

bool parts_write_single(const ExportJob *job, Parts *parts, const PartFormat *format) {
    return job_write_file(job, job->request->path, write_single, &(Single){parts, format});
}
