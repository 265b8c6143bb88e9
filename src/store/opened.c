#include "store/opened.h"

#include <string.h>

#include "base/files.h"
#include "store/note_files.h"

bool opened_load(Opened *opened, const TraceSource *source, Task *task, Error *error) {
    *opened = (Opened){0};
    for (const TracePath *each = source->paths; each < source->paths + source->path_count; each++) {
        Bundle bundle;
        if (!is_bundle(each->path))
            continue;
        if (source->path_count > 1)
            return FAIL_USAGE(
                error, "%s is a bundle, which is opened on its own; --against compares it with another",
                each->path);
        if (!bundle_read(each->path, &bundle, task, error))
            return false;
        *opened = (Opened){bundle.trace, bundle.code, causes_new(bundle.sync, task, error), bundle.schedules,
                           bundle.notes};
        return opened->causes != NULL;
    }
    opened->trace = trace_load(source, task, error);
    return opened->trace != NULL;
}

bool opened_read_code(Opened *opened, const CodeSource *source, Task *task, Error *error) {
    return opened->code || why_no_code(opened->trace) ||
           (opened->code = code_load(opened->trace, source, task, error));
}

bool opened_find_causes(Opened *opened, const CodeSource *source, Task *task, Error *error) {
    return opened->causes || (opened_read_code(opened, source, task, error) &&
                              (opened->causes = causes_find(opened->trace, opened->code, task, error)));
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

Timeline *opened_schedule(Opened *opened, const ScheduleSpec *spec, const CodeSource *source, Task *task,
                          Error *error) {
    if (spec_needs_sync(spec) && !opened_find_causes(opened, source, task, error))
        return NULL;
    ScheduleSpec own = *spec;
    own.sync = opened->causes ? opened->causes->sync : NULL;
    own.kept = kept_replay(&opened->kept, spec->path);
    return timeline_build(opened->trace, &own, task, error);
}

Notes opened_notes(const Opened *opened, Messages *warnings) {
    Notes notes = {0};
    ARRAY_EACH (note, &opened->bundled_notes)
        notes_put(&notes, *note);
    notes_load(opened->trace, &notes, warnings);
    return notes;
}

void opened_free(Opened *opened) {
    causes_free(opened->causes);
    bundle_free(&(Bundle){opened->trace, opened->code, NULL, opened->kept, opened->bundled_notes});
    *opened = (Opened){0};
}
