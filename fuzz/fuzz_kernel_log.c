/* The input is the kernel's log of one of the tests' recordings. */
#include "exercise.h"

#include "base/files.h"
#include "support/trace_writer.h"
#include "trace/kernel_log.h"

#include <glob.h>

static void copy_recording(void) {
    glob_t found;
    REQUIRE(glob(SOURCE_DIR "/tests/trace/raw/plain/*.dir/trace/*.zip", 0, NULL, &found) ==
            0); /* NOLINT(concurrency-mt-unsafe) */
    for (size_t i = 0; i < found.gl_pathc; i++)
        REQUIRE(file_copy(found.gl_pathv[i], fuzz_path(i), &(Error){0}));
    globfree(&found);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char *path;
    if (!path) {
        char *folder = path_folder(fuzz_path(0));
        copy_recording();
        path = memory_format("%s/" KERNEL_LOG_NAME, folder);
        free(folder);
    }
    write_bytes(path, data, size);
    exercise_files(2);
    return 0;
}
