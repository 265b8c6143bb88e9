#include "trace/advice.h"

#include "base/files.h"
#include "base/text.h"
#include "trace/containers/stream.h"
#include "trace/raw/process.h"

#include <stdlib.h>
#include <string.h>

/* Given a recording with windows, drraw2trace converts only the first. */
static char *conversion_advice(const TraceFile *file) {
    char *folder = path_folder(file->path);
    const bool windows = is_window_folder(folder, &(uint32_t){0});
    if (windows)
        path_ascend(&folder);
    Text advice = {0};
    text_append(&advice, "%s; convert it first with: %s", file->index.facts.damage,
                windows ? "for window in" : "drraw2trace -indir");
    text_append_argument(&advice, folder);
    text_append(&advice, "%s", windows ? "/window.*; do drraw2trace -indir \"$window\"; done" : "");
    free(folder);
    return advice.at;
}

/* The stream recognises a tar archive in the containers that it reads; in others, only the name tells. */
static const char *why_foreign(const TraceFile *file) {
    const char *name = path_name(file->path);
    const bool named_tar = strstr(name, ".tar.") || text_ends_with(name, ".txz") ||
                           text_ends_with(name, ".tbz2") || text_ends_with(name, ".tzst");
    return named_tar ? TAR_ADVICE : file->index.facts.damage;
}

bool advice_require_trace(const TraceFiles *files, uint32_t workload, const char *path, Error *error) {
    const TraceFile *telling = NULL, *unconverted = NULL;
    ARRAY_EACH (file, files) {
        if (file->workload != workload)
            continue;
        if (!file->foreign && !file->is_empty)
            return true;
        unconverted = !unconverted && file->is_unconverted ? file : unconverted;
        if (strcmp(file->path, path) == 0 ||
            (!telling && (file->is_empty || strstr(why_foreign(file), "; unpack it"))))
            telling = file;
    }
    if (unconverted) {
        char *advice = conversion_advice(unconverted);
        error_set(error, ERROR_FAILED, "%s: %s", unconverted->path, advice);
        free(advice);
        return false;
    }
    if (telling) {
        Text command = {0};
        if (strcmp(why_foreign(telling), TAR_ADVICE) == 0) {
            text_append(&command, ": mkdir unpacked && tar -C unpacked -xf");
            text_append_argument(&command, telling->path);
        }
        error_set(error, ERROR_FAILED, "%s: not a drmemtrace trace: %s%s", telling->path,
                  why_foreign(telling), text_string(&command));
        ARRAY_FREE(&command);
        return false;
    }
    return FAIL(error, "%s: no drmemtrace trace files here", path);
}

static void warn_of_unconverted(Trace *trace, const TraceFiles *files) {
    const TraceFile *told = NULL;
    ARRAY_EACH (file, files) {
        if (!file->is_unconverted || (told && told->process == file->process))
            continue;
        char *advice = conversion_advice(told = file);
        trace_warn(trace, false, "%s and the other streams of its process are left out: %s", file->path,
                   advice);
        free(advice);
    }
}

/* A child that calls exec at once leaves an empty stream, and goes on in another. */
static void pass_over_empty(Trace *trace, TraceFiles *files) {
    Map tids = {0};
    ARRAY_EACH (file, files)
        ARRAY_EACH (history, &file->index.histories)
            *map_at(&tids, history->facts.tid) = 1;
    const TraceFile *first_lost = NULL;
    uint64_t lost = 0;
    ARRAY_EACH (file, files) {
        if (!file->is_empty)
            continue;
        const bool goes_on =
            tid_in_name(file->path) && map_get(&tids, strtoull(tid_in_name(file->path), NULL, 10));
        file->foreign = goes_on || !raw_process_exited(file->process);
        if (file->foreign && !goes_on && lost++ == 0)
            first_lost = file;
    }
    if (lost)
        trace_warn(
            trace, false,
            "%s is empty: the tracer had written nothing of %s when their process was killed or called exec",
            first_lost->path, format_plural(lost, "thread").text);
    map_free(&tids);
}

static void warn_of_code(Trace *trace, const TraceFiles *files) {
    const TraceFile *first_unknown = NULL;
    uint64_t unknown_instrs = 0;
    Messages newer = {0};
    ARRAY_EACH (file, files) {
        const History *history = file->index.histories.at;
        first_unknown = !first_unknown && file->index.facts.unknown_instrs ? file : first_unknown;
        unknown_instrs += file->index.facts.unknown_instrs;
        if (file->process && file->index.histories.count && history_sightings(history))
            raw_process_list_newer(
                file->process, column_get(&history->timestamp_us, history_sightings(history) - 1), &newer);
    }
    if (first_unknown)
        trace_warn(
            trace, false,
            "%s: the tracer saves no code for a process that calls exec or is killed, so %s in all have no address, load or store",
            first_unknown->path, format_plural(unknown_instrs, "instruction").text);
    ARRAY_EACH (path, &newer)
        trace_warn(
            trace, false,
            "%s was written after the recording. Its code fits the trace, but a small change could go unseen; --binaries names a folder with the traced one",
            *path);
    messages_free(&newer);
}

void advice_warn_of_raw_streams(Trace *trace, TraceFiles *files) {
    warn_of_unconverted(trace, files);
    pass_over_empty(trace, files);
    warn_of_code(trace, files);
}
