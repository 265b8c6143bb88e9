#include "trace/sidecars.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"

#include <string.h>
#include <sys/stat.h>

typedef void LineReader(char *line, void *context);

/* Reads the first of the files, named from the trace file's folder, that exists. */
static void read_lines(const char *trace_path, const char *const *places, LineReader *reader, void *context) {
    char *folder = path_folder(trace_path);
    FILE *file = NULL;
    for (; !file && *places; places++) {
        char *path = memory_format("%s/%s", folder, *places);
        struct stat status;
        file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
        free(path);
    }
    free(folder);
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        for (char *rest = line; rest;)
            reader(text_trim(strsep(&rest, "\r")), context);
    free(line);
    fclose(file);
}

static void read_core_count(char *line, void *context) {
    static const char FIELD[] = "peak_live_core_count";
    line[strcspn(line, "#")] = '\0';
    const char *field = strstr(line, FIELD);
    if (!field)
        return;
    const char *value = field + strlen(FIELD);
    const uint64_t cores = strtoull(value + strspn(value, " \t:"), NULL, 10);
    if (cores >= 1 && cores <= LIMIT_CPUS)
        *(uint32_t *)context = (uint32_t)cores;
}

uint32_t sidecar_peak_live_cores(const Trace *trace) {
    static const char *const PLACES[] = {"../aux/info.textproto", "aux/info.textproto", NULL};
    uint32_t total = 0;
    ARRAY_EACH (file, &trace->files) {
        if (file > trace->files.at && file->workload == file[-1].workload)
            continue;
        uint32_t cores = 0;
        read_lines(file->path, PLACES, read_core_count, &cores);
        if (cores == 0)
            return 0;
        total += cores;
    }
    return MIN(total, LIMIT_CPUS);
}

/* id,arguments,address,[noret,]module!name, where a C++ name may hold commas of its own. */
static void read_function(char *line, void *context) {
    char *id_text = strsep(&line, ",");
    strsep(&line, ",");
    strsep(&line, ",");
    uint64_t id;
    if (!line || !parse_count(text_trim(id_text + strcspn(id_text, "0123456789")), &id))
        return;
    line = text_trim(line);
    if (text_starts_with(line, "noret,"))
        line = text_trim(line + strlen("noret,"));
    ARRAY_PUSH((FunctionNames *)context, (FunctionName){id, memory_format("%s", line)});
}

FunctionNames sidecar_function_names(const Trace *trace, const Thread *thread) {
    static const char *const PLACES[] = {"funclist.log", "../raw/funclist.log", "../funclist.log",
                                         "../../raw/funclist.log", NULL};
    FunctionNames names = {0};
    if (thread->extents.count)
        read_lines(trace->files.at[thread->extents.at[0].file].path, PLACES, read_function, &names);
    return names;
}

const char *function_name(const FunctionNames *names, uint64_t id) {
    ARRAY_EACH (entry, names)
        if (entry->id == id)
            return entry->name;
    return NULL;
}

void function_names_free(FunctionNames *names) {
    ARRAY_EACH (entry, names)
        free(entry->name);
    ARRAY_FREE(names);
}
