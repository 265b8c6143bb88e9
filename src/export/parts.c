#include "export/parts.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"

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

static Route route_of(Part *part) {
    return (Route){part->ranges.at, part->ranges.count, part};
}

static int costliest_first(const void *a, const void *b) {
    return COMPARE(((const Part *)b)->cost_bytes, ((const Part *)a)->cost_bytes);
}

static bool run_parts(const ExportJob *job, Parts *parts, const PartFormat *format) {
    const Visitor visitor = {open_part, format->enter, format->take, close_part, format->wants_encodings};
    ARRAY(Route) routes = {0};
    ARRAY_EACH (part, parts) {
        const Route route = route_of(part);
        part->job = job;
        part->format = format;
        part->cost_bytes = route_cost_bytes(request_trace(job->request), &route);
    }
    ARRAY_SORT(parts, costliest_first);
    ARRAY_EACH (part, parts)
        ARRAY_PUSH(&routes, route_of(part));
    const bool ok = pass_run(request_trace(job->request), routes.at, routes.count, &visitor, format->label,
                             job->task, job->error);
    ARRAY_FREE(&routes);
    return ok;
}

static bool publish(const Parts *parts, Error *error) {
    ARRAY_EACH (part, parts)
        if (!path_may_replace(part->path, error) || !path_make_folders(part->folder, error))
            return false;
    ARRAY_EACH (part, parts)
        if (rename(part->draft_path, part->path) != 0)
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
        ok = run_parts(job, parts, format) && publish(parts, job->error);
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

/* Simulators' files */

static int by_thread_and_position(const void *left, const void *right) {
    const InstrRange *a = &((const RoiSlice *)left)->instrs, *b = &((const RoiSlice *)right)->instrs;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->from, b->from);
}

/* A tid may recur, and a label does not. */
static Parts split(const ExportRequest *request, Roi *roi) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
    const char *folder = request->path ? request->path : ".";
    const Compression compression = compression_of(folder);
    Parts parts = {0};
    if (!request->per_core)
        ARRAY_SORT(&roi->pieces, by_thread_and_position);
    ARRAY_EACH (piece, &roi->pieces) {
        const Thread *thread = &schedule->trace->threads.at[piece->instrs.thread];
        if (piece == roi->pieces.at ||
            (request->per_core ? piece[-1].lane != piece->lane
                               : piece[-1].instrs.thread != piece->instrs.thread)) {
            const Word name = request->per_core
                                  ? format_word("cpu%u", schedule->lanes[piece->lane].cpu)
                                  : format_word("%s-%s", thread_tid_text(thread).text, thread->label);
            ARRAY_PUSH(&parts, (Part){.pieces = piece,
                                      memory_format("%s", folder),
                                      memory_format("%s/%s%s%s", folder, name.text, request->format->ending,
                                                    compression_ending(compression)),
                                      .compression = compression});
        }
        ARRAY_PUSH(&ARRAY_LAST(&parts)->ranges, piece->instrs);
    }
    return parts;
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

static bool names_folder(const char *path) {
    struct stat status;
    return path && (text_ends_with(path, "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode)));
}

static int by_first_piece(const void *a, const void *b) {
    return COMPARE(((const Part *)a)->pieces, ((const Part *)b)->pieces);
}

static void tell_warmups(const ExportJob *job, Parts *parts) {
    ARRAY_SORT(parts, by_first_piece);
    ARRAY_EACH (part, parts) {
        uint64_t warming = 0;
        for (size_t i = 0; i < part->ranges.count; i++)
            warming += part->pieces[i].warms ? part->ranges.at[i].to - part->ranges.at[i].from : 0;
        job_tell(job,
                 job->request->cache.bytes ? "%s first warmed the cache of " : "%s of warm-up come first in ",
                 format_plural(warming, "instruction").text);
        text_append_printable(job->note, path_name(part->path));
    }
}

/* A simulator that is given the whole folder would run those too. */
static void tell_of_older_files(const ExportJob *job, const Parts *parts) {
    DIR *folder = opendir(job->request->path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += strstr(entry->d_name, job->request->format->ending) != NULL;
    if (count > parts->count)
        job_tell(job, "That folder also holds %s from before; give each cut a folder of its own",
                 format_plural(count - parts->count, format_word("%s file", job->request->format->name).text)
                     .text);
    if (folder)
        closedir(folder);
}

bool write_for_simulator(const ExportJob *job, const PartFormat *format, Roi *roi) {
    const ExportRequest *request = job->request;
    const Excerpt *excerpt = &request->excerpts[0];
    const bool is_cut =
        roi_make(roi, excerpt->timeline, &excerpt->scope, request->cut, job->task, job->error);
    Parts parts = is_cut ? split(request, roi) : (Parts){0};
    const bool one_file = parts.count == 1 && !names_folder(request->path);
    const Word files = format_plural(parts.count, request->per_core ? "core" : "thread");
    const bool ok =
        is_cut &&
        (one_file ? job_write_file(job, request->path, write_single, &(Single){&parts, format})
         : request->path
             ? parts_write(job, &parts, format, request->path)
             : FAIL_USAGE(job->error, "that is a file for each of %s; name a folder with --output%s",
                          files.text,
                          request->cut.region ? ""
                          : request->per_core ? ", or choose one with --cpus"
                                              : ", or choose one with --threads"));
    if (ok && request->path) {
        text_append(job->note, "%s of %s in ", format_plural(roi->instrs, "instruction").text, files.text);
        text_append_printable(job->note, request->path);
        text_append(job->note, one_file ? "" : ", a file each");
    }
    if (ok)
        job_tell_of_roi(job, roi);
    if (ok && roi->warmup_instrs)
        tell_warmups(job, &parts);
    if (ok && !one_file)
        tell_of_older_files(job, &parts);
    parts_free(&parts);
    return ok;
}
