#include "export/writer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "model/timeline/explain.h"

bool job_advance(const ExportJob *job, uint64_t amount) {
    task_advance(job->task, amount);
    return !task_cancelled(job->task) && !ferror_unlocked(job->out);
}

bool job_may_write_in(const ExportJob *job, const char *folder, const char *path) {
    const Trace *second = job->request->against.trace;
    return (!trace_owns_folder(request_trace(job->request), folder) &&
            !(second && trace_owns_folder(second, folder))) ||
           FAIL(job->error,
                "%s: that is inside a trace folder, where any other file breaks DynamoRIO's tools; "
                "choose another place",
                path);
}

static bool is_played_from(const char *schedule_name, const char *path) {
    ScheduleSpec spec;
    return spec_parse(schedule_name, &spec, &(Error){0}) && spec.path && paths_are_same_file(spec.path, path);
}

bool job_may_replace(const ExportJob *job, const char *path) {
    const ExportRequest *request = job->request;
    bool is_input = opened_reads_file(&request->opened, path) ||
                    (request->against.trace && opened_reads_file(&request->against, path));
    for (size_t i = 0; i < request->excerpt_count; i++)
        is_input |= is_played_from(request->excerpts[i].timeline->schedule->name, path);
    ARRAY_EACH (name, &request->kept)
        is_input |= is_played_from(*name, path);
    return is_input
               ? FAIL(job->error,
                      "%s: that is part of what is being exported, and would be lost; choose another name",
                      path)
               : path_may_replace(path, job->error);
}

uint64_t request_slice_count(const ExportRequest *request) {
    uint64_t count = 0;
    for (const Excerpt *excerpt = request->excerpts; excerpt < request->excerpts + request->excerpt_count;
         excerpt++) {
        const Schedule *schedule = excerpt->timeline->schedule;
        for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
            const SliceIterator each = iterator_begin(&excerpt->timeline->lanes[lane], &excerpt->scope);
            count += scope_has_cpu(&excerpt->scope, schedule->lanes[lane].cpu) ? each.end - each.next : 0;
        }
    }
    return count;
}

static bool write_stream(ExportJob job, FILE *out, StreamWriter *write, void *context) {
    job.out = out;
    return write(&job, context) && task_check(job.task, job.error);
}

bool job_write_file(const ExportJob *job, const char *path, StreamWriter *write, void *context) {
    if (!path)
        return write_stream(*job, stdout, write, context) &&
               ((fflush(stdout) == 0 && !ferror(stdout)) ||
                FAIL(job->error, "standard output: cannot write: %s", strerror(errno)));
    char *target = realpath(path, NULL), *folder = path_folder(target ? target : path);
    const bool allowed = job_may_write_in(job, folder, path) && job_may_replace(job, path);
    free(target);
    free(folder);
    NewFile file;
    return allowed && new_file_open(&file, path, job->error) &&
           new_file_close(&file, write_stream(*job, file.stream, write, context), job->error);
}

void job_tell(const ExportJob *job, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *line = memory_format_list(format, arguments);
    va_end(arguments);
    text_append(job->note, "%s", job->note->count ? "\n" : "");
    text_append_printable(job->note, line);
    free(line);
}

void job_tell_of_roi(const ExportJob *job, const Roi *roi) {
    const Excerpt *excerpt = &job->request->excerpts[0];
    const RoiRequest cut = job->request->roi;
    if (cut.region)
        job_tell(
            job, "Region %" PRIu64 " is at %s%s", cut.region,
            range_text(excerpt->timeline->schedule->clock, roi->time).text,
            excerpt->scope.threads || excerpt->scope.cpus
                ? ", counting only the chosen threads and CPUs. It is not the whole run's region of that number"
                : "");
    if (roi->warmup_instrs < cut.warmup_instrs)
        job_tell(job, "The warm-up falls short: only %s before the cut",
                 format_plural(roi->warmup_instrs, "instruction").text);
}

void job_tell_command(const ExportJob *job, const char *lead, Text *command) {
    job_tell(job, "%s%s", lead, command->at);
    if (job->request->commands)
        ARRAY_PUSH(job->request->commands, memory_format("%s", command->at));
    ARRAY_FREE(command);
}
