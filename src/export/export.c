#include "export/export.h"

#include "base/files.h"
#include "export/writer.h"
#include "model/explain.h"
#include "sched/replay_file.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

const FormatInfo FORMATS[FORMAT_COUNT] = {
    [FORMAT_TEXT] = {"text", ".txt", "the view as plain text, with every lane"},
    [FORMAT_ANSI] = {"ansi", ".ans", "the view as text in colour"},
    [FORMAT_SVG] = {"svg", ".svg", "a vector figure for a paper"},
    [FORMAT_CSV] = {"csv", ".csv", "a row for each slice"},
    [FORMAT_JSON] = {"json", ".json", "the slices, with the schedule's knobs"},
    [FORMAT_PERFETTO] = {"perfetto", ".pftrace", "CPU tracks and thread states for Perfetto", true},
    [FORMAT_REPLAY] = {"replay", ".zip", "the schedule for DynamoRIO's -replay_file", true},
    [FORMAT_DRAMSYS] = {"dramsys", ".dir", "a folder of memory traces for DRAMSys, one per thread"},
};

static const struct {
    const char *ending;
    FormatId format;
} OTHER_ENDINGS[] = {{".perfetto-trace", FORMAT_PERFETTO}, {".pb", FORMAT_PERFETTO}};

static bool refuse_format(const char *complaint, const char *word, Error *error) {
    Text list = {0};
    for (FormatId id = 0; id < FORMAT_COUNT; id++)
        text_append(&list, "%s%s (%s)", id ? ", " : "", FORMATS[id].name, FORMATS[id].ending);
    error_set(error, ERROR_USAGE, "%s '%s'; the formats are %s", complaint, word, text_string(&list));
    ARRAY_FREE(&list);
    return false;
}

bool format_from_name(const char *name, FormatId *format, Error *error) {
    for (FormatId id = 0; id < FORMAT_COUNT; id++) {
        if (strcasecmp(name, FORMATS[id].name) == 0 || strcasecmp(name, FORMATS[id].ending + 1) == 0) {
            *format = id;
            return true;
        }
    }
    return refuse_format("there is no format", name, error);
}

/* A format's name serves as an ending too. */
bool format_from_path(const char *path, FormatId *format, Error *error) {
    const char *dot = strrchr(path, '.');
    const Word ending = dot ? format_word("%.*s", (int)strcspn(dot, "/"), dot) : (Word){{0}};
    const bool last = dot && strlen(ending.text) + text_ends_with(path, "/") == strlen(dot);
    for (size_t i = 0; last && i < COUNT_OF(OTHER_ENDINGS); i++) {
        if (strcasecmp(ending.text, OTHER_ENDINGS[i].ending) == 0) {
            *format = OTHER_ENDINGS[i].format;
            return true;
        }
    }
    return (last && format_from_name(ending.text + 1, format, &(Error){0})) ||
           refuse_format("no format goes with the ending of", path, error);
}

bool excerpts_have_lanes(const Excerpt *excerpts, size_t count) {
    for (const Excerpt *excerpt = excerpts; excerpt < excerpts + count; excerpt++)
        if (scope_lane_count(excerpt->timeline->schedule, &excerpt->scope))
            return true;
    return false;
}

static bool is_whole(const Excerpt *excerpt) {
    const Schedule *schedule = excerpt->timeline->schedule;
    const Scope *scope = &excerpt->scope;
    bool whole = scope->range.start <= 0 && scope->range.end >= schedule->length &&
                 scope_lane_count(schedule, scope) == schedule->lane_count;
    for (ThreadId thread = 0; thread < schedule->trace->threads.count; thread++)
        whole = whole && scope_has_thread(scope, thread);
    return whole;
}

static bool check_replay(const ExportRequest *request, Error *error) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
    if (request->excerpt_count > 1)
        return FAIL_USAGE(error, "a replay file holds one schedule, not two; export one, such as cores=4");
    if (!schedule->clock.ticks)
        return FAIL_USAGE(error,
                          "a replay file counts ticks, and the recorded schedule is in time; "
                          "export a synthetic one, such as cores=%u",
                          schedule->lane_count);
    return is_whole(&request->excerpts[0]) ||
           FAIL_USAGE(error, "a replay file holds a whole schedule; export it without a range, "
                             "and with all CPUs and threads");
}

/* DynamoRIO reads a record's thread as the number of a file. */
static bool has_file_per_thread(const Trace *trace) {
    bool alike = !trace->core_sharded && trace->files.count == trace->threads.count;
    ARRAY_EACH (thread, &trace->threads)
        ARRAY_EACH (extent, &thread->extents)
            alike = alike && extent->file == (size_t)(thread - trace->threads.at);
    return alike;
}

static bool write_replay(const Job *job) {
    const Schedule *schedule = job->request->excerpts[0].timeline->schedule;
    if (has_file_per_thread(schedule->trace)) {
        text_append(job->note, "Play it with: ");
        replay_command(schedule, job->request->path ? job->request->path : "FILE", job->note);
    } else {
        text_append(job->note,
                    "DynamoRIO only replays a trace with one file for each thread, unlike this one; "
                    "corelanes reads the file with --schedule replay=FILE");
    }
    return replay_write(schedule, job->out, job->error);
}

static bool write_stream(Job *job, FILE *out) {
    static Writer *const WRITERS[FORMAT_COUNT] = {
        [FORMAT_TEXT] = snapshot_write, [FORMAT_ANSI] = snapshot_write, [FORMAT_SVG] = svg_write,
        [FORMAT_CSV] = slices_write,    [FORMAT_JSON] = slices_write,   [FORMAT_PERFETTO] = perfetto_write,
        [FORMAT_REPLAY] = write_replay};
    job->out = out;
    return WRITERS[job->request->format](job) && task_check(job->task, job->error);
}

static bool write_standard_output(Job *job) {
    return write_stream(job, stdout) &&
           ((fflush(stdout) == 0 && !ferror(stdout)) ||
            FAIL(job->error, "standard output: cannot write: %s", strerror(errno)));
}

static bool write_file(Job *job, const char *path) {
    char *target = realpath(path, NULL), *folder = path_folder(target ? target : path);
    const bool allowed = job_may_write_in(job, folder, path);
    free(target);
    free(folder);
    NewFile file;
    return allowed && new_file_open(&file, path, job->error) &&
           new_file_close(&file, write_stream(job, file.stream), job->error);
}

bool export_run(const ExportRequest *request, Text *note, Task *task, Error *error) {
    if (request->format == FORMAT_REPLAY && !check_replay(request, error))
        return false;
    Text remarks = {0};
    Job job = {.request = request, .note = &remarks, .task = task, .error = error};
    const bool done = request->format == FORMAT_DRAMSYS ? dramsys_write(&job)
                      : request->path                   ? write_file(&job, request->path)
                                                        : write_standard_output(&job);
    if (done && remarks.count)
        text_append(note, "%s", remarks.at);
    ARRAY_FREE(&remarks);
    return done;
}
