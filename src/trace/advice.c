#include "trace/advice.h"

#include "base/files.h"
#include "base/text.h"
#include "trace/containers/stream.h"

#include <stdlib.h>
#include <string.h>

/* Given a recording with windows, drraw2trace converts only the first. */
static char *conversion_advice(const Recording *recording) {
    const bool windows = recording->windows > 1;
    Text advice = {0};
    text_append(&advice, "convert them first with: %s", windows ? "for window in" : "drraw2trace -indir");
    text_append_argument(&advice, recording->folder);
    text_append(&advice, "%s", windows ? "/raw/window.*; do drraw2trace -indir \"$window\"; done" : "");
    return advice.at;
}

/* The stream recognises a tar archive in the containers that it reads; in others, only the name tells. */
static const char *why_foreign(const TraceFile *file) {
    const char *name = path_name(file->path);
    const bool named_tar = strstr(name, ".tar.") || text_ends_with(name, ".txz") ||
                           text_ends_with(name, ".tbz2") || text_ends_with(name, ".tzst");
    return named_tar ? TAR_ADVICE : file->index.facts.damage;
}

bool advice_require_trace(const Discovery *found, DiscoveryMark first, DiscoveryMark end, const char *path,
                          Error *error) {
    const TraceFile *telling = NULL;
    for (size_t i = first.file; i < end.file; i++) {
        const TraceFile *file = &found->files.at[i];
        if (!file->foreign)
            return true;
        if (strcmp(file->path, path) == 0 || (!telling && strstr(why_foreign(file), "; unpack it")))
            telling = file;
    }
    if (first.recording < end.recording) {
        char *advice = conversion_advice(&found->recordings.at[first.recording]);
        error_set(error, ERROR_FAILED, "%s: only raw files here; %s", path, advice);
        free(advice);
        return false;
    }
    if (telling)
        return FAIL(error, "%s: not a drmemtrace trace: %s", telling->path, why_foreign(telling));
    return FAIL(error, "%s: no drmemtrace trace files here", path);
}

/* Up to the number of its windows. */
static uint32_t count_converted_folders(const Trace *trace, const Recording *recording) {
    uint32_t folders = 0;
    const char *counted = "";
    for (size_t i = 0; i < trace->files.count && folders < recording->windows; i++) {
        const char *path = trace->files.at[i].path;
        if (text_starts_with(path, recording->folder) && !paths_share_folder(path, counted)) {
            counted = path;
            folders++;
        }
    }
    return folders;
}

void advice_warn_of_unconverted(Trace *trace, const Discovery *found) {
    ARRAY_EACH (recording, &found->recordings) {
        const uint32_t converted = count_converted_folders(trace, recording);
        if (!text_ends_with(recording->folder, ".dir") || converted >= recording->windows)
            continue;
        const Word loss = converted ? format_word("%u of its %u windows left out, as they have",
                                                  recording->windows - converted, recording->windows)
                                    : format_word("left out, as it has");
        char *advice = conversion_advice(recording);
        trace_warn(trace, false, "%s: %s only raw files; %s", recording->folder, loss.text, advice);
        free(advice);
    }
}
