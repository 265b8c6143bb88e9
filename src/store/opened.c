#include "store/opened.h"

#include <string.h>

#include "base/files.h"
#include "model/causes/order.h"
#include "store/analyses.h"
#include "store/bundle.h"
#include "store/note_files.h"
#include "trace/kernel_log.h"

bool opened_load(Opened *opened, const Source *source, Task *task, Error *error) {
    const TraceSource *files = &source->trace;
    *opened = (Opened){*source};
    for (const TracePath *each = files->paths; each < files->paths + files->path_count; each++) {
        if (!is_bundle(each->path))
            continue;
        if (files->path_count > 1)
            return FAIL_USAGE(
                error, "%s is a bundle, which is opened on its own; --against compares it with another",
                each->path);
        if (source->machine.ipc > 0)
            return FAIL_USAGE(
                error, "%s is a bundle, which has no records to simulate another --machine with", each->path);
        return bundle_read(each->path, opened, task, error) &&
               opened_need(opened, BIT(ANALYSIS_TIMING), task, error);
    }
    opened->trace = trace_load(&source->trace, task, error);
    return opened->trace != NULL;
}

void opened_free(Opened *opened) {
    for (size_t id = ANALYSIS_COUNT; id-- > 0;)
        if (opened->results[id])
            ANALYSES[id].release(opened->results[id]);
    notes_free(&opened->notes);
    notes_free(&opened->bundled_notes);
    kept_schedules_free(&opened->kept);
    ARRAY_EACH (section, &opened->unknown)
        ARRAY_FREE(&section->bytes);
    ARRAY_FREE(&opened->unknown);
    trace_free(opened->trace);
    *opened = (Opened){0};
}

bool opened_need(Opened *opened, AnalysisSet wanted, Task *task, Error *error) {
    opened->wanted |= wanted;
    for (AnalysisId id; (id = analysis_next(opened, wanted)) != ANALYSIS_COUNT;)
        if (!(opened->results[id] = analysis_result(opened, id, task, error)))
            return false;
    return true;
}

void kept_schedules_free(KeptSchedules *schedules) {
    ARRAY_EACH (kept, schedules) {
        free(kept->name);
        replay_free(&kept->replay);
    }
    ARRAY_FREE(schedules);
}

const Replay *kept_replay(const KeptSchedules *kept, const char *path) {
    for (int by_name = 0; path && by_name < 2; by_name++) {
        ARRAY_EACH (schedule, kept) {
            const char *own = strstr(schedule->name, "replay=");
            own = own ? own + strlen("replay=") : NULL;
            if (own && schedule->replay.cores.count && strcmp(by_name ? path_name(own) : own, path) == 0)
                return &schedule->replay;
        }
    }
    return NULL;
}

Timeline *opened_schedule(Opened *opened, const ScheduleSpec *spec, Task *task, Error *error) {
    if (spec_needs_sync(spec) && !opened_need(opened, BIT(ANALYSIS_SYNC), task, error))
        return NULL;
    ScheduleSpec own = *spec;
    own.sync = opened->sync;
    own.kept = kept_replay(&opened->kept, spec->path);
    Timeline *timeline = timeline_build(opened->trace, &own, task, error);
    if (!timeline || check_order(timeline->schedule, opened->sync, task, error))
        return timeline;
    timeline_free(timeline);
    return NULL;
}

void opened_read_notes(Opened *opened, Messages *warnings) {
    notes_free(&opened->notes);
    opened->notes = notes_load(opened->trace, &opened->bundled_notes, warnings);
}

void opened_caveats(const Opened *opened, AnalysisSet used, Messages *caveats) {
    ARRAY_EACH (warning, &opened->trace->warnings)
        ARRAY_PUSH(caveats, memory_format("%s", warning->message));
    ARRAY_EACH (section, &opened->unknown)
        messages_add(caveats,
                     memory_format("the bundle's section %s is from a newer corelanes, and is not shown",
                                   section->tag));
    analyses_caveats(opened, used, caveats);
}

void analyses_caveats(const Opened *opened, AnalysisSet used, Messages *caveats) {
    for (AnalysisId id = 0; id < ANALYSIS_COUNT; id++) {
        const Analysis *analysis = &ANALYSES[id];
        if (!opened->results[id] || !(analyses_with_inputs(used) & BIT(id)))
            continue;
        if (opened->trace->bundle_of && analysis->bundled && opened->versions[id] < analysis->version)
            messages_add(
                caveats,
                memory_format(
                    opened->versions[id]
                        ? "the bundle's %s are from an older analysis, and today's may differ; export it again from %s"
                        : "the bundle is too old to have %s; export it again from %s",
                    analysis->subject, opened->trace->bundle_of));
        if (analysis->caveats)
            analysis->caveats(opened->results[id], caveats);
    }
}

/* The folders that DynamoRIO and Google's traces have beside the trace's own, or beside that of its windows.
 */
static bool lies_beside_trace(const char *trace_path, const char *path) {
    static const char *const PLACES[] = {"../raw", "../aux", "../../raw", "../../aux"};
    char *folder = path_folder(trace_path), *home = path_folder(path);
    const bool is_window = is_window_folder(folder, &(uint32_t){0});
    if (is_window_folder(home, &(uint32_t){0}))
        path_ascend(&home);
    bool found = false;
    for (size_t i = 0; i < (is_window ? COUNT_OF(PLACES) : 2); i++) {
        char *place = memory_format("%s/%s", folder, PLACES[i]);
        found |= paths_are_same_file(place, home);
        free(place);
    }
    free(home);
    free(folder);
    return found;
}

bool opened_reads_file(const Opened *opened, const char *path) {
    char *real = realpath(path, NULL);
    if (!real)
        return false;
    const TraceFiles *files = &opened->trace->files;
    bool found = false;
    for (size_t i = 0; i < opened->source.trace.path_count; i++)
        found |= paths_are_same_file(opened->source.trace.paths[i].path, real) && !path_is_folder(real);
    for (size_t i = 0; !opened->trace->bundle_of && i < files->count; i++)
        if (i == 0 || !paths_share_folder(files->at[i].path, files->at[i - 1].path))
            found |= lies_beside_trace(files->at[i].path, real);
    char *kernel_log = kernel_log_path(files->at);
    found |= kernel_log && paths_are_same_file(kernel_log, real);
    free(kernel_log);
    Programs *programs = programs_new(opened->trace, opened->source.trace.binaries);
    found |= programs_read_file(programs, real);
    programs_free(programs);
    free(real);
    return found;
}
