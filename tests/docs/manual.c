#include "docs/manual.h"

#include "base/files.h"

#include <string.h>
#include <unistd.h>

static void enter_scratch_folder(void) {
    static bool entered;
    if (entered)
        return;
    entered = true;
    char *programs = path_folder(PROGRAM_PATH),
         *search_path = memory_format("%s:%s", programs, getenv("PATH"));
    const char *folder = scratch_folder();
    assert_int_equal(chdir(folder), 0);
    setenv("PATH", search_path, true);
    setenv("HOME", folder, true);
    setenv("XDG_STATE_HOME", folder, true);
    setenv("XDG_CACHE_HOME", folder, true);
    free(search_path);
    free(programs);
}

char *output_of(const char *format, ...) {
    enter_scratch_folder();
    char command[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    return run_shell(0, command);
}

char *read_source(const char *path) {
    return output_of("cat '%s/%s'", SOURCE_DIR, path);
}

void assert_says(const char *text, const char *format, ...) {
    char part[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    if (!strstr(text, part))
        fail_msg("missing: %s", part);
}
