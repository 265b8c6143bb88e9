/* The input is a raw stream, in any container. It runs the code of one of the tests' recordings. */
#include "exercise.h"

#include "base/files.h"
#include "support/trace_writer.h"

#include <glob.h>
#include <unistd.h>

static char *stream_path(void) {
    static const char *const PARTS[] = {"raw/modules.log", "raw/encodings.bin", "bin/oddities"};
    glob_t found;
    REQUIRE(glob(SOURCE_DIR "/tests/trace/raw/plain/*.dir", 0, NULL, &found) ==
            0); /* NOLINT(concurrency-mt-unsafe) */
    char *folder = path_folder(fuzz_path(0));
    for (size_t i = 0; i < COUNT_OF(PARTS); i++) {
        char *from = memory_format("%s/%s", found.gl_pathv[0], PARTS[i]),
             *to = memory_format("%s/%s", folder, PARTS[i]);
        REQUIRE(file_copy(from, to, &(Error){0}));
        free(from);
        free(to);
    }
    char *path = memory_format("%s/raw/fuzzed.raw", folder);
    free(folder);
    globfree(&found);
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static char *path;
    path = path ? path : stream_path();
    write_bytes(path, data, size);
    exercise_paths(&(TracePath){path}, 1);
    return 0;
}
