#include "support/check.h"

#include <ftw.h>
#include <string.h>
#include <sys/wait.h>

Trace *load_trace(const char *path) {
    Error error;
    Trace *trace = trace_load(&(TraceSource){&(TracePath){path, 0}, 1, NULL}, &(Task){0}, &error);
    if (!trace)
        fail_msg("%s", error.message);
    return trace;
}

Timeline *build_timeline(const Trace *trace, const char *schedule) {
    Error error;
    ScheduleSpec spec;
    Timeline *timeline =
        spec_parse(schedule, &spec, &error) ? timeline_build(trace, &spec, &(Task){0}, &error) : NULL;
    if (!timeline)
        fail_msg("%s", error.message);
    return timeline;
}

static ARRAY(char *) scratch_folders;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

void remove_scratch_folders(void) {
    ARRAY_EACH (folder, &scratch_folders) {
        nftw(*folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
        free(*folder);
    }
    ARRAY_FREE(&scratch_folders);
}

const char *scratch_folder(void) {
    static bool will_remove;
    will_remove = will_remove || atexit(remove_scratch_folders) == 0;
    char *folder = memory_format("%s/corelanes-test-XXXXXX", P_tmpdir);
    assert_non_null(mkdtemp(folder));
    ARRAY_PUSH(&scratch_folders, folder);
    return folder;
}

char *run_shell(int status, const char *command) {
    /* With pipefail, or a program that fails within a pipe would pass. */
    setenv("COMMAND", command, true);
    /* NOLINTNEXTLINE(cert-env33-c): users run these in a shell too */
    FILE *pipe = popen("bash -o pipefail -c \"$COMMAND\"", "r");

    assert_non_null(pipe);
    Text output = {0};
    text_append(&output, "%s", "");
    for (char piece[4096]; fgets(piece, sizeof piece, pipe);)
        text_append(&output, "%s", piece);
    const int ending = pclose(pipe);
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status)
        fail_msg("%s\ngave status %d:\n%s", command, WEXITSTATUS(ending), output.at);
    return output.at;
}

void assert_contains(const char *text, const char *part) {
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}
