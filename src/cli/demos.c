#include "cli/demos.h"

#include "base/files.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "demo:"

static const char *const DEMOS[] = {MAIN_DEMO, MAIN_DEMO "-fixed", "demo:pipeline"};

/* Beside the program in the build tree, or where the install puts the data. */
static char *find_demo(const char *name, Error *error) {
    static const char *const PLACES[] = {"samples", DEMO_FROM_BIN};
    char *program = realpath("/proc/self/exe", NULL), *folder = path_folder(program ? program : "."),
         *found = NULL;
    for (size_t i = 0; !found && i < COUNT_OF(PLACES); i++) {
        char *path = memory_format("%s/%s/%s", folder, PLACES[i], name);
        found = realpath(path, NULL);
        free(path);
    }
    if (!found)
        error_set(error, ERROR_FAILED, "%s/%s/%s: the demo is not installed", folder, DEMO_FROM_BIN, name);
    free(program);
    free(folder);
    return found;
}

char *resolve_trace_path(const char *path, Error *error) {
    if (!text_starts_with(path, PREFIX) || access(path, F_OK) == 0)
        return memory_format("%s", path);
    for (size_t i = 0; i < COUNT_OF(DEMOS); i++)
        if (strcmp(path, DEMOS[i]) == 0)
            return find_demo(path + strlen(PREFIX), error);
    Text list = {0};
    for (size_t i = 0; i < COUNT_OF(DEMOS); i++)
        text_append(&list, "%s%s", i ? ", " : "", DEMOS[i]);
    error_set(error, ERROR_USAGE, "there is no %s; the demos are %s", path, list.at);
    ARRAY_FREE(&list);
    return NULL;
}
