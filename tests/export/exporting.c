#include "exporting.h"

#include <dirent.h>
#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

Exporting exporting_new(Trace *trace, const char *schedule, const char *second_schedule) {
    Exporting exporting = {.trace = trace, .folder = scratch_folder()};
    ExportRequest *request = &exporting.request;
    request->opened.trace = trace;
    const char *const schedules[] = {schedule, second_schedule};
    for (size_t i = 0; i < COUNT_OF(schedules) && schedules[i]; i++) {
        const Timeline *timeline = build_timeline(trace, schedules[i]);
        request->excerpts[request->excerpt_count++] = (Excerpt){timeline, {timeline_whole(timeline)}};
    }
    request->picture = second_schedule ? PICTURE_COMPARE : PICTURE_LANES;
    return exporting;
}

void exporting_free(Exporting *exporting) {
    for (size_t i = 0; i < exporting->request.excerpt_count; i++)
        timeline_free((Timeline *)exporting->request.excerpts[i].timeline);
    opened_free(&exporting->request.opened);
    ARRAY_FREE(&exporting->path);
    ARRAY_FREE(&exporting->note);
}

void exporting_rename_trace(Exporting *exporting, const char *name) {
    free(exporting->trace->name);
    exporting->trace->name = memory_format("%s", name);
}

void exporting_narrow(Exporting *exporting, Time from_percent, Time to_percent) {
    for (size_t i = 0; i < exporting->request.excerpt_count; i++) {
        Excerpt *excerpt = &exporting->request.excerpts[i];
        const Time length = excerpt->timeline->schedule->length;
        excerpt->scope.range = (Range){length * from_percent / 100, length * to_percent / 100};
    }
}

bool try_export(Exporting *exporting, const char *name) {
    exporting->path.count = exporting->note.count = 0;
    text_append(&exporting->path, "%s/%s", exporting->folder, name);
    exporting->request.path = exporting->path.at;
    exporting->request.format = format_from_path(name, &exporting->error);
    assert_non_null(exporting->request.format);

    return export_run(&exporting->request, &exporting->note, &(Task){0}, &exporting->error);
}

const char *export_to(Exporting *exporting, const char *name) {
    if (!try_export(exporting, name))
        fail_msg("%s", exporting->error.message);
    return exporting->path.at;
}

static Text read_and_close(int descriptor) {
    enum { BLOCK_BYTES = 1 << 16 };
    assert_true(descriptor >= 0);
    Text text = {0};
    for (ssize_t got = 1; got > 0; text.count += (size_t)got) {
        ARRAY_RESERVE(&text, text.count + BLOCK_BYTES + 1);
        got = read(descriptor, text.at + text.count, BLOCK_BYTES);
        assert_true(got >= 0);
    }
    text.at[text.count] = '\0';
    close(descriptor);
    return text;
}

Text read_file(const char *path) {
    return read_and_close(open(path, O_RDONLY | O_CLOEXEC));
}

Text output_of(const char *const *arguments, const char *input_path) {
    int ends[2], status;
    pid_t child;
    posix_spawn_file_actions_t actions;
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, input_path, O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ) != 0)
        fail_msg("this test needs %s", arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    const Text output = read_and_close(ends[0]);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    return output;
}

size_t count_entries(const char *folder) {
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}

size_t count_occurrences(const char *text, const char *part) {
    const char *end = strchr(text, '\0');
    size_t count = 0;
    for (; (text = memmem(text, (size_t)(end - text), part, strlen(part))); text++)
        count++;
    return count;
}

int exporting_set_up(void **state) {
    (void)state;
    text_init();
    return 0;
}
