#include "model/simulation/dynamorio.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/files.h"
#include "model/timeline/instr_ranges.h"

#define LAUNCHER "drrun -t drmemtrace"

typedef ARRAY(char *) Folders;

/* DynamoRIO takes a path that ends in a window's folder for a raw one, and fails. */
static char *folder_for_launcher(const char *path) {
    char *folder = path_folder(path);
    char *spelled = memory_format("%s%s", folder, is_window_folder(folder, &(uint32_t){0}) ? "/." : "");
    free(folder);
    return spelled;
}

/* In order; a folder that is in two workloads comes twice. */
static Folders folders_of(const Trace *trace) {
    Folders folders = {0};
    ARRAY_EACH (file, &trace->files)
        if (file == trace->files.at || !paths_share_folder(file->path, file[-1].path) ||
            file->workload != file[-1].workload)
            ARRAY_PUSH(&folders, folder_for_launcher(file->path));
    return folders;
}

static void folders_free(Folders *folders) {
    ARRAY_EACH (folder, folders)
        free(*folder);
    ARRAY_FREE(folders);
}

bool commands_read_same_files(const Trace *trace) {
    Folders folders = folders_of(trace);
    size_t present = 0;
    ARRAY_EACH (folder, &folders)
        present += count_trace_files(*folder);
    folders_free(&folders);
    return trace->files.count == 1 || present <= trace->files.count;
}

static void append_launcher(const Trace *trace, const char *folder_flag, const char *folders, Text *text) {
    const bool one_file = trace->files.count == 1;
    text_append(text, LAUNCHER " %s", one_file ? "-infile" : folder_flag);
    text_append_argument(text, one_file ? trace->files.at[0].path : folders);
}

/* The filter compares timestamps as they are written, and refuses a file with several windows. */
static bool can_be_trimmed(const Trace *trace) {
    bool fits = !trace->files.at[0].index.facts.narrow ||
                trace->first_timestamp_us + (uint64_t)trace->duration_us <= UINT32_MAX;
    ARRAY_EACH (file, &trace->files)
        ARRAY_EACH (history, &file->index.histories)
            fits &= history->facts.first_window == history->facts.last_window;
    return fits;
}

/* The filter takes one folder at a time. */
bool trim_command(const Schedule *schedule, Range range, Text *text) {
    const Trace *trace = schedule->trace;
    const uint64_t first_us = trace->first_timestamp_us;
    if (!schedule->source->measured || !can_be_trimmed(trace))
        return false;
    Folders folders = folders_of(trace);
    for (size_t i = 0; i < folders.count; i++) {
        const Word output = folders.count > 1 ? format_word("trimmed/%zu", i) : format_word("trimmed");
        text_append(text, "%smkdir -p %s && ", i ? " && " : "", output.text);
        append_launcher(trace, "-indir", folders.at[i], text);
        text_append(text,
                    " -tool record_filter -trim_before_timestamp %" PRIu64 " -trim_after_timestamp %" PRIu64
                    " -outdir %s",
                    first_us + (uint64_t)range.start / NS_PER_US,
                    first_us + (uint64_t)(range.end + NS_PER_US - 1) / NS_PER_US, output.text);
    }
    folders_free(&folders);
    return true;
}

void replay_command(const Schedule *schedule, const char *replay_path, const uint64_t *warmup_references,
                    Text *text) {
    Folders folders = folders_of(schedule->trace);
    Text list = {0};
    ARRAY_EACH (folder, &folders)
        text_append(&list, "%s%s", list.count ? ":" : "", *folder);
    append_launcher(schedule->trace, folders.count > 1 ? "-multi_indir" : "-indir", text_string(&list), text);
    ARRAY_FREE(&list);
    folders_free(&folders);
    text_append(text, " -core_%s -cores %u -replay_file", warmup_references ? "serial" : "sharded",
                schedule->lane_count);
    text_append_argument(text, replay_path);
    if (warmup_references)
        text_append(text, " -tool cache_simulator -warmup_refs %" PRIu64, *warmup_references);
    else
        text_append(text, " -tool schedule_stats");
}

static bool count_references(void *context, const PassPlace *place, const Record *records, size_t count) {
    (void)place;
    const uint64_t types = BITS(RECORD_LOAD, RECORD_DATA_FLUSH) | BIT(RECORD_THREAD_EXIT) |
                           BIT(RECORD_REPEAT) | BITS(RECORD_SYSENTER, RECORD_ENCODING - 1) |
                           INSTRUCTION_TYPES;
    uint64_t references = 0;
    for (const Record *record = records; record < records + count; record++)
        references += record->type < 64 && types >> record->type & 1;
    *(atomic_uint_fast64_t *)context += references;
    return true;
}

bool count_warmup_references(const Trace *trace, const Roi *roi, uint64_t *count, Task *task, Error *error) {
    atomic_uint_fast64_t references = 0;
    InstrRanges ranges = {0};
    ARRAY_EACH (piece, &roi->pieces)
        if (piece->warms)
            ARRAY_PUSH(&ranges, piece->instrs);
    instr_ranges_join(&ranges);
    Route *routes = NEW(Route, ranges.count);
    for (size_t i = 0; i < ranges.count; i++)
        routes[i] = (Route){&ranges.at[i], 1, (void *)&references};
    const bool ok = pass_run(trace, routes, ranges.count, &(Visitor){.take = count_references},
                             "Measuring the warm-up", task, error);
    *count = references;
    free(routes);
    ARRAY_FREE(&ranges);
    return ok;
}
