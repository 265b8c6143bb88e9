/* Paths, and files that appear whole or not at all. */
#pragma once

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>

/* The part after the last slash. */
const char *path_name(const char *path);
/* The folder that holds `path`; the caller frees it. */
char *path_folder(const char *path);
/* By their spelling alone. */
bool paths_share_folder(const char *a, const char *b);
bool path_is_folder(const char *path);
/* Whether both exist and are one file, by whatever links. */
bool paths_are_same_file(const char *a, const char *b);
/* Replaces an allocated path with its folder. */
void path_ascend(char **path);
/* The path itself, or the folder in which it would be created. The caller frees it. */
char *path_nearest_existing(const char *path);
/* Refuses an existing file that is read-only. Renaming over it would succeed, but its owner said no. */
bool path_may_replace(const char *path, Error *error);
/* Appends the file's bytes, with a terminator after them. The message does not name the file. */
bool file_read_all(const char *path, Text *contents, Error *error);

/* The copy is a new file, with folders made for it. */
bool file_copy(const char *from, const char *to, Error *error);
/* Like `rm -r`. */
void path_remove_all(const char *path);
/* Like `mkdir -p`. */
bool path_make_folders(const char *path, Error *error);

/* Written under a hidden name beside its destination, and renamed when complete.
 * A device or a pipe is written directly. */
typedef struct {
    FILE *stream;
    char *path, *draft_path;
} NewFile;

#define NEW_FILE_DRAFT_PREFIX ".corelanes-draft-"

bool new_file_open(NewFile *file, const char *path, Error *error);
/* Always closes the file. Keeps it if `complete` and every write succeeded, and returns whether it did.
 * `error` is only set by a failed write. */
bool new_file_close(NewFile *file, bool complete, Error *error);
