#include "export/simulator_files.h"

#include "base/files.h"

#include <dirent.h>
#include <string.h>

static int by_thread_and_position(const void *left, const void *right) {
    const InstrRange *a = &((const RoiSlice *)left)->instrs, *b = &((const RoiSlice *)right)->instrs;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->from, b->from);
}

/* A tid may recur, and a label does not. */
static Word part_name(const ExportRequest *request, uint32_t owner) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
    if (request->per_core)
        return format_word("cpu%u", schedule->lanes[owner].cpu);
    return format_word("%s-%s", thread_tid_text(&schedule->trace->threads.at[owner]).text,
                       schedule->trace->threads.at[owner].label);
}

static void split(SimulatorFiles *files, bool every_core) {
    const ExportRequest *request = files->job->request;
    const Excerpt *excerpt = &request->excerpts[0];
    const Schedule *schedule = excerpt->timeline->schedule;
    const char *folder = request->path ? request->path : ".";
    if (!request->per_core)
        ARRAY_SORT(&files->roi.pieces, by_thread_and_position);

    const RoiSlice *piece = files->roi.pieces.at, *end = piece + files->roi.pieces.count;
    for (uint32_t owner = 0;
         owner < (request->per_core ? schedule->lane_count : schedule->trace->threads.count); owner++) {
        Part part = {.pieces = piece,
                     .compression = request->compression ? request->compression : compression_of(folder)};
        for (; piece < end && (request->per_core ? piece->lane : piece->instrs.thread) == owner; piece++)
            ARRAY_PUSH(&part.ranges, piece->instrs);
        /* A thread's file that is run on its own measures nothing if it only warms up. */
        const bool is_wanted = request->per_core && every_core
                                   ? scope_has_cpu(&excerpt->scope, schedule->lanes[owner].cpu)
                                   : part.ranges.count && !(every_core && piece[-1].warms);
        if (!is_wanted) {
            ARRAY_FREE(&part.ranges);
            continue;
        }
        part.folder = memory_format("%s", folder);
        part.path = memory_format("%s%s%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/",
                                  part_name(request, owner).text, request->format->ending,
                                  compression_ending(part.compression));
        ARRAY_PUSH(&files->parts, part);
    }
}

static Word owners_text(const ExportRequest *request, size_t count) {
    return format_plural(count, request->per_core ? "core" : "thread");
}

bool simulator_files_plan(SimulatorFiles *files, const ExportJob *job, bool every_core) {
    const ExportRequest *request = job->request;
    const Excerpt *excerpt = &request->excerpts[0];
    files->job = job;
    if (!roi_make(&files->roi, excerpt->timeline, &excerpt->scope, request->roi, job->task, job->error))
        return false;
    split(files, every_core);
    files->in_folder =
        files->parts.count > 1 ||
        (request->path && (text_ends_with(request->path, "/") || path_is_folder(request->path)));
    return !files->in_folder || request->path ||
           FAIL_USAGE(job->error, "that is a file for each of %s; name a folder with --output%s",
                      owners_text(request, files->parts.count).text,
                      request->roi.region ? ""
                      : request->per_core ? ", or choose one with --cpus"
                                          : ", or choose one with --threads");
}

/* A simulator that is given the whole folder would run those too. */
static void tell_of_older_files(const ExportJob *job, size_t written) {
    DIR *folder = opendir(job->request->path);
    size_t count = 0;
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        count += strstr(entry->d_name, job->request->format->ending) != NULL;
    if (count > written)
        job_tell(
            job, "That folder also holds %s from before; give each cut a folder of its own",
            format_plural(count - written, format_word("%s file", job->request->format->name).text).text);
    if (folder)
        closedir(folder);
}

bool simulator_files_write(SimulatorFiles *files) {
    const ExportJob *job = files->job;
    const ExportRequest *request = job->request;
    if (!(files->in_folder ? parts_write(job, &files->parts, &files->format, request->path)
                           : parts_write_single(job, &files->parts, &files->format)))
        return false;
    size_t written = 0;
    ARRAY_EACH (part, &files->parts)
        written += !part->is_dropped;
    if (request->path)
        job_tell(job, "%s of %s in %s%s", format_plural(files->roi.instrs, "instruction").text,
                 owners_text(request, files->parts.count).text, request->path,
                 files->in_folder ? ", a file each" : "");
    job_tell_of_roi(job, &files->roi);
    if (files->in_folder)
        tell_of_older_files(job, written);
    return true;
}

void simulator_files_free(SimulatorFiles *files) {
    parts_free(&files->parts);
    roi_free(&files->roi);
}
