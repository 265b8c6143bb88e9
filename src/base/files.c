#include "base/files.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

const char *path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

char *path_folder(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? memory_format("%.*s", (int)MAX(slash - path, 1), path) : memory_format(".");
}

bool paths_share_folder(const char *a, const char *b) {
    const size_t length = (size_t)(path_name(a) - a);
    return path_name(b) == b + length && strncmp(a, b, length) == 0;
}

bool path_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool paths_are_same_file(const char *a, const char *b) {
    struct stat one, other;
    return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

void path_ascend(char **path) {
    char *folder = path_folder(*path);
    free(*path);
    *path = folder;
}

char *path_nearest_existing(const char *path) {
    char *nearest = memory_format("%s", path);
    while (access(nearest, F_OK) != 0 && strcmp(nearest, ".") != 0 && strcmp(nearest, "/") != 0)
        path_ascend(&nearest);
    return nearest;
}

bool path_may_replace(const char *path, Error *error) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    return (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH) && access(path, W_OK) == 0) ||
           FAIL(error, "%s: it is read-only; make it writable, or choose another name", path);
}

bool file_read_all(const char *path, Text *contents, Error *error) {
    enum { BLOCK_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rbe");
    if (!file)
        return FAIL(error, "cannot read: %s", strerror(errno));
    do {
        ARRAY_RESERVE(contents, contents->count + BLOCK_BYTES + 1);
        contents->count += fread(contents->at + contents->count, 1, BLOCK_BYTES, file);
    } while (!feof(file) && !ferror(file));
    contents->at[contents->count] = '\0';
    const bool whole = !ferror(file) || FAIL(error, "cannot read: %s", strerror(errno));
    fclose(file);
    return whole;
}

bool file_copy(const char *from, const char *to, Error *error) {
    char *folder = path_folder(to);
    const bool has_folder = path_make_folders(folder, error);
    free(folder);
    if (!has_folder)
        return false;
    const int in = open(from, O_RDONLY | O_CLOEXEC | O_NONBLOCK),
              out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    ssize_t sent = out < 0 ? -1 : 1;
    while (sent > 0)
        sent = sendfile(out, in, NULL, INT32_MAX);
    const bool ok = sent == 0 || FAIL(error, "%s: cannot copy it to %s: %s", from, to, strerror(errno));
    if (in >= 0)
        close(in);
    if (out >= 0)
        close(out);
    if (out >= 0 && !ok)
        unlink(to);
    return ok;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

void path_remove_all(const char *path) {
    nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS); /* NOLINT(concurrency-mt-unsafe): it changes no folder */
}

bool path_make_folders(const char *path, Error *error) {
    char *partial = memory_format("%s/", path);
    bool made = true;
    for (char *slash = strchr(partial + 1, '/'); made && slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(partial, 0777) != 0 && errno != EEXIST)
            made = FAIL(error, "%s: cannot create the folder: %s", partial, strerror(errno));
        *slash = '/';
    }
    free(partial);
    return made;
}

/* Random, since processes on several machines may write into one folder. */
static char *draft_path_beside(const char *path) {
    uint64_t random = (uint64_t)getpid();
    (void)!getrandom(&random, sizeof random, 0);
    char *folder = path_folder(path);
    char *draft_path = memory_format("%s/" NEW_FILE_DRAFT_PREFIX "%016" PRIx64, folder, random);
    free(folder);
    return draft_path;
}

bool new_file_open(NewFile *file, const char *path, Error *error) {
    struct stat existing;
    const bool exists = stat(path, &existing) == 0;
    const bool direct = exists && !S_ISREG(existing.st_mode);
    char *target = direct ? NULL : realpath(path, NULL);
    *file = (NewFile){.path = target ? target : memory_format("%s", path)};
    file->draft_path = direct ? NULL : draft_path_beside(file->path);
    file->stream = direct ? fopen(path, "we") : fopen(file->draft_path, "wxe");
    if (!file->stream) {
        error_set(error, ERROR_FAILED, "%s: cannot write: %s", path, strerror(errno));
        free(file->path);
        free(file->draft_path);
        return false;
    }
    if (exists && !direct)
        fchmod(fileno(file->stream), existing.st_mode & 0777);
    return true;
}

bool new_file_close(NewFile *file, bool complete, Error *error) {
    bool written = !ferror(file->stream);
    written = fclose(file->stream) == 0 && written;
    if (written && complete && file->draft_path)
        written = rename(file->draft_path, file->path) == 0;
    if (!written)
        error_set(error, ERROR_FAILED, "%s: cannot write: %s", file->path, strerror(errno));
    if (file->draft_path && !(written && complete))
        unlink(file->draft_path);
    free(file->path);
    free(file->draft_path);
    return written && complete;
}
