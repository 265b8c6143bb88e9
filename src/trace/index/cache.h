/* The index cache: an entry per trace file, mapped rather than parsed.
 *
 * An entry is a header and then tagged sections, each with its own version and checksum. The index is one
 * section; later passes add theirs, and opening one section costs nothing for the others.
 *
 * It is disposable. An entry that is stale, damaged or of another version is a miss. Entries are renamed
 * into place, so any number of processes and machines may share a folder. */
#pragma once

#include "trace/index/file_index.h"
#include "trace/index/transfer.h"

#include <stdio.h>

/* A copy can be given any modification time, but not the change time or the inode of the file before it. */
typedef struct {
    uint64_t bytes, inode;
    int64_t modified_ns, changed_ns;
} FileState;

/* Which file an entry is for, and in what state. */
typedef struct {
    char *real_path;
    FileState state;
} FileStamp;

struct stat;
FileState file_state_of(const struct stat *status);
/* Whether the file is still in the stamp's state. */
bool file_stamp_holds(const FileStamp *stamp);

/* $XDG_CACHE_HOME/corelanes or ~/.cache/corelanes, for the caller to free. NULL without a home. */
char *cache_default_folder(void);

typedef struct {
    char tag[4];
    uint16_t version; /* raise it with any change to the section's layout or meaning */
    uint16_t apart;   /* 0 or 1: it has an entry to itself, so that writing it copies no other */
} SectionKind;

/* A section's contents, within the mapping of its entry. */
typedef struct {
    Transfer contents;
    void *mapping;
    size_t mapping_bytes;
} Section;

typedef void SectionWriter(Transfer *transfer, const void *content);

/* False if the entry lacks a section of that tag and version whose checksum holds. */
bool cache_map_section(const char *folder, const FileStamp *stamp, SectionKind kind, Section *section);
void cache_unmap_section(Section *section);
/* Replaces the section of that tag, and keeps the entry's others. */
bool cache_store_section(const char *folder, const FileStamp *stamp, SectionKind kind, SectionWriter *writer,
                         const void *content, Error *error);

/* The same for the index, which keeps its mapping. */
bool cache_load(const char *folder, const FileStamp *stamp, FileIndex *index);
bool cache_store(const char *folder, const FileStamp *stamp, const FileIndex *index, Error *error);

/* Reads the index's section, which the index then borrows. False if they are not sound.
 * `bytes` is aligned to 8. */
bool cache_decode(void *bytes, size_t size, FileIndex *index);
void cache_encode(const FileIndex *index, FILE *out, uint32_t *crc);

typedef struct {
    uint64_t kept, removed, removed_bytes;
} PruneResult;

/* Removes the entries whose files are gone or changed, and the drafts of writers that were killed. */
bool cache_prune(const char *folder, PruneResult *result, Error *error);
