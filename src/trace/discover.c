#include "trace/discover.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/raw/process.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool has_ending(const char *path, const char *ending) {
    static const char *const CONTAINER_ENDINGS[] = {"", ".zip", ".gz", ".lz4", ".sz", ".zlib", ".zst"};
    for (size_t i = 0; i < COUNT_OF(CONTAINER_ENDINGS); i++)
        if (text_ends_with(path, format_word("%s%s", ending, CONTAINER_ENDINGS[i]).text))
            return true;
    return false;
}

bool is_named_like_raw(const char *path) {
    return has_ending(path, ".raw");
}

const char *tid_in_name(const char *path) {
    for (const char *dot = strchr(path_name(path), '.'); dot; dot = strchr(dot + 1, '.')) {
        int matched = 0;
        sscanf(dot, ".%*[0-9].%*[0-9].trace%n", &matched);
        sscanf(dot, ".%*[0-9].%*[0-9].raw%n", &matched);
        sscanf(dot, ".%*[0-9].memtrace%n", &matched);
        if (matched)
            return dot + 1;
    }
    return NULL;
}

bool is_named_like_trace(const char *path) {
    return is_named_like_raw(path) || has_ending(path, ".trace") || has_ending(path, ".memtrace");
}

size_t count_trace_files(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    size_t count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strstr(entry->d_name, ".memtrace")
                     ? has_ending(entry->d_name, ".memtrace")
                     : text_starts_with(entry->d_name, "drmemtrace.") && strstr(entry->d_name, ".trace") &&
                           !text_ends_with(entry->d_name, ".dir");
    closedir(listing);
    return count;
}

bool lies_in_trace_folder(const char *path) {
    char *nearest = path_nearest_existing(path);
    const bool inside = count_trace_files(nearest) > 0;
    free(nearest);
    return inside;
}

uint32_t core_in_name(const char *path) {
    const char *core = strstr(path_name(path), "core."), *digits = core ? core + strlen("core.") : "";
    const unsigned long long number = strtoull(digits, NULL, 10);
    return isdigit((unsigned char)*digits) && number < NO_CORE ? (uint32_t)number : NO_CORE;
}

bool is_window_folder(const char *folder, uint32_t *window) {
    const char *name = path_name(folder);
    uint64_t number;
    if (!text_starts_with(name, "window.") || !parse_count(name + strlen("window."), &number) ||
        number >= UINT32_MAX)
        return false;
    *window = (uint32_t)number;
    return true;
}

char *process_folder(const char *path) {
    char *folder = path_folder(path);
    if (is_window_folder(folder, &(uint32_t){0}))
        path_ascend(&folder);
    if (strcmp(path_name(folder), "trace") == 0 || strcmp(path_name(folder), "raw") == 0)
        path_ascend(&folder);
    return folder;
}

const char *pid_in_name(const char *folder) {
    const char *name = path_name(folder), *at = name + strlen(name);
    for (int dots = 0; dots < 3 && at > name;)
        dots += *--at == '.';
    return text_ends_with(name, ".dir") && at > name && isdigit((unsigned char)at[1]) ? at + 1 : NULL;
}

static bool first_visit(Discovery *found, const struct stat *status) {
    return (*map_at(&found->seen,
                    status->st_ino ^ (uint64_t)status->st_dev * UINT64_C(0x9e3779b97f4a7c15)))++ == 0;
}

typedef struct {
    char *path;
    uint32_t depth;
} Folder;

typedef struct {
    Discovery *found;
    uint32_t workload;
    const Task *task;
    Error *error;
    ARRAY(Folder) folders; /* all that were met, in the order to list them */
} Finder;

static bool add_file(const Finder *finder, const char *path, const struct stat *status, const char *damage) {
    if (finder->found->files.count == LIMIT_FILES)
        return FAIL(finder->error, "%s: there are more than %s files, which is the limit; name fewer folders",
                    path, format_count(LIMIT_FILES).text);
    char *real_path = realpath(path, NULL);
    TraceFile file = {.path = memory_format("%s", path), .workload = finder->workload};
    file.stamp = (FileStamp){real_path ? real_path : memory_format("%s", path), file_state_of(status)};
    snprintf(file.index.facts.damage, sizeof file.index.facts.damage, "%s", damage);
    ARRAY_PUSH(&finder->found->files, file);
    return true;
}

static bool visit(Finder *finder, const char *path, uint32_t depth) {
    if (!task_check(finder->task, finder->error))
        return false;
    struct stat status = {0};
    Word damage = {""};
    if (depth == 0 && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0))
        return FAIL(
            finder->error,
            "%s: a trace cannot come from standard input, since its files are read more than once; save it, and name the file or folder",
            path);
    if (stat(path, &status) != 0)
        damage = format_word("cannot read: %s", strerror(errno));
    else if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        damage = format_word("cannot read: it is a pipe or a device, not a file");
    else if (!first_visit(finder->found, &status))
        return true;

    if (*damage.text && depth == 0)
        return FAIL(finder->error, "%s: %s", path, damage.text);
    if (S_ISDIR(status.st_mode)) {
        ARRAY_PUSH(&finder->folders, (Folder){memory_format("%s", path), depth});
        return true;
    }

    return (*damage.text && !is_named_like_trace(path)) || add_file(finder, path, &status, damage.text);
}

static int by_name(const struct dirent **a, const struct dirent **b) {
    return strcmp((*a)->d_name, (*b)->d_name);
}

static bool visit_folder(Finder *finder, const char *folder, uint32_t depth) {
    if (depth > LIMIT_FOLDER_DEPTH)
        return FAIL(finder->error, "%s: folders are nested more than %d deep, which is the limit", folder,
                    LIMIT_FOLDER_DEPTH);
    struct dirent **entries;
    const int count = scandir(folder, &entries, NULL, by_name);
    if (count < 0 && depth == 0)
        return FAIL(finder->error, "%s: cannot read: %s", folder, strerror(errno));
    if (count < 0) {
        ARRAY_PUSH(&finder->found->unreadable, memory_format("%s: cannot read: %s", folder, strerror(errno)));
        return true;
    }
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path =
            memory_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", entries[i]->d_name);
        ok = ok && (entries[i]->d_name[0] == '.' || visit(finder, path, depth + 1));
        free(path);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const TraceFile *)a)->path, ((const TraceFile *)b)->path);
}

typedef struct {
    char *key;
    TraceFile file;
} KeyedFile;

static int by_key(const void *a, const void *b) {
    return strcmp(((const KeyedFile *)a)->key, ((const KeyedFile *)b)->key);
}

/* By the real folder, however it was spelt, and then by the name in it, even if that is a link. */
static void sort_named_files(TraceFiles *files, size_t first) {
    ARRAY(KeyedFile) keyed = {0};
    for (size_t i = first; i < files->count; i++) {
        char *folder = path_folder(files->at[i].path), *real = realpath(folder, NULL);
        ARRAY_PUSH(&keyed,
                   (KeyedFile){memory_format("%s/%s", real ? real : folder, path_name(files->at[i].path)),
                               files->at[i]});
        free(folder);
        free(real);
    }
    ARRAY_SORT(&keyed, by_key);
    ARRAY_EACH (each, &keyed) {
        files->at[first++] = each->file;
        free(each->key);
    }
    ARRAY_FREE(&keyed);
}

static bool search(Finder finder, const char *path) {
    bool ok = visit(&finder, path, 0);
    for (size_t i = 0; i < finder.folders.count; i++) {
        ok = ok && visit_folder(&finder, finder.folders.at[i].path, finder.folders.at[i].depth);
        free(finder.folders.at[i].path);
    }
    ARRAY_FREE(&finder.folders);
    return ok;
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* A stream and its converted file differ in the folder raw or trace, and in their endings. 0 for other files.
 */
static uint64_t twin_key(const TraceFile *file) {
    const char *path = file->stamp.real_path, *kind = is_named_like_raw(path) ? "raw" : "trace";
    const char *folder = NULL, *ending = NULL;
    for (const char *at = path + 1; (at = strstr(at, kind)); at++) {
        folder = at[-1] == '/' && at[strlen(kind)] == '/' ? at : folder;
        ending = at[-1] == '.' && at > path_name(path) ? at : ending;
    }
    if (!folder || !ending)
        return 0;
    const char *rest = folder + strlen(kind);
    return checksum_hash(checksum_hash(0, path, (size_t)(folder - path)), rest, (size_t)(ending - rest));
}

/* A conversion that failed leaves empty files, and zips that have nothing in them or lack their directory. */
static bool is_finished(const TraceFile *file) {
    enum { DIRECTORY_END_BYTES = 22 };
    char end[4] = "";
    const uint64_t bytes = file->stamp.state.bytes;
    const int descriptor = text_ends_with(file->path, ".zip") ? open(file->path, O_RDONLY | O_CLOEXEC) : -1;
    const bool ends_well =
        descriptor < 0 || (pread(descriptor, end, sizeof end, (off_t)bytes - DIRECTORY_END_BYTES) > 0 &&
                           memcmp(end, "PK\5\6", sizeof end) == 0);
    if (descriptor >= 0)
        close(descriptor);
    return bytes > DIRECTORY_END_BYTES && ends_well;
}

static void drop_twins(TraceFiles *files, size_t first) {
    Map raws = {0}; /* the place of each, plus 1 */
    for (size_t i = first; i < files->count; i++)
        if (is_named_like_raw(files->at[i].path) && twin_key(&files->at[i]))
            *map_at(&raws, twin_key(&files->at[i])) = i + 1;
    for (size_t i = first; raws.count && i < files->count; i++) {
        const uint64_t raw =
            is_named_like_raw(files->at[i].path) ? 0 : map_get(&raws, twin_key(&files->at[i]));
        if (raw)
            files->at[is_finished(&files->at[i]) ? raw - 1 : i].foreign = true;
    }
    size_t kept = first;
    for (size_t i = first; i < files->count; i++) {
        if (files->at[i].foreign)
            trace_file_free(&files->at[i]);
        else
            files->at[kept++] = files->at[i];
    }
    files->count = kept;
    map_free(&raws);
}

bool discover(Discovery *found, const TracePath *paths, size_t count, const Task *task, Error *error) {
    const Finder finder = {found, paths->workload, task, error};
    const size_t first_file = found->files.count;
    map_free(&found->seen);
    for (const TracePath *each = paths; each < paths + count; each++) {
        const size_t first = found->files.count;
        if (is_folder(each->path) && !search(finder, each->path))
            return false;
        if (found->files.count > first)
            array_sort(found->files.at + first, found->files.count - first, sizeof(TraceFile), by_path);
    }
    const size_t first_named = found->files.count;
    for (const TracePath *each = paths; each < paths + count; each++)
        if (!is_folder(each->path) && !search(finder, each->path))
            return false;
    sort_named_files(&found->files, first_named);
    drop_twins(&found->files, first_file);
    return true;
}

void trace_file_free(TraceFile *file) {
    free(file->path);
    free(file->stamp.real_path);
    raw_process_release(file->process);
    file_index_free(&file->index);
}

void discovery_free(Discovery *found) {
    ARRAY_EACH (file, &found->files)
        trace_file_free(file);
    ARRAY_FREE(&found->files);
    ARRAY_EACH (message, &found->unreadable)
        free(*message);
    ARRAY_FREE(&found->unreadable);
    map_free(&found->seen);
}
