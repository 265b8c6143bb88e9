#include "trace/index/cache.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define ENTRY_ENDING ".index"
#define ENTRY_MAGIC "corelane"

enum { ENTRY_VERSION = 4, DRAFT_ABANDONED_AFTER_S = 3600 };

static const SectionKind INDEX_SECTION = {{'I', 'N', 'D', 'X'}, 3};

/* The trace file's path follows, padded to 8 bytes, and then the sections. */
typedef struct {
    char magic[8];
    uint32_t version, path_bytes;
    FileState file;
} EntryHeader;

typedef struct {
    SectionKind kind;
    uint64_t bytes, crc; /* of the contents, which follow */
} SectionHeader;

static int64_t ns_of(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec);
}

FileState file_state_of(const struct stat *status) {
    return (FileState){(uint64_t)status->st_size, status->st_ino, ns_of(status->st_mtim),
                       ns_of(status->st_ctim)};
}

bool file_stamp_holds(const FileStamp *stamp) {
    struct stat status;
    if (stat(stamp->real_path, &status) != 0)
        return false;
    const FileState now = file_state_of(&status);
    return memcmp(&now, &stamp->state, sizeof now) == 0;
}

char *cache_default_folder(void) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return memory_format("%s/corelanes", cache);
    return home && *home ? memory_format("%s/.cache/corelanes", home) : NULL;
}

/* Two paths with one name only cost each other time: the header has the whole path. */
static char *entry_path(const char *folder, const char *real_path, SectionKind kind) {
    return memory_format("%s/%016" PRIx64 "%.*s" ENTRY_ENDING, folder, checksum_hash_text(0, real_path),
                         kind.apart ? (int)sizeof kind.tag : 0, kind.tag);
}

/* Entries */

static EntryHeader header_for(const FileStamp *stamp) {
    EntryHeader header = {{0}, ENTRY_VERSION, (uint32_t)strlen(stamp->real_path), stamp->state};
    memcpy(header.magic, ENTRY_MAGIC, sizeof header.magic);
    return header;
}

void cache_unmap_section(Section *section) {
    if (section->mapping)
        munmap(section->mapping, section->mapping_bytes);
    *section = (Section){0};
}

/* Leaves all the sections as the contents. False, with `entry` zeroed, if there is none for this stamp. */
static bool map_entry(const char *folder, const FileStamp *stamp, SectionKind kind, Section *entry) {
    *entry = (Section){0};
    char *path = entry_path(folder, stamp->real_path, kind);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (descriptor < 0)
        return false;
    struct stat status;
    const size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *mapping = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (mapping == MAP_FAILED)
        return false;

    *entry = (Section){{.at = mapping, .left = size}, mapping, size};
    const EntryHeader wanted = header_for(stamp);
    const void *header = transfer_bytes(&entry->contents, NULL, sizeof wanted);
    const void *real_path = transfer_bytes(&entry->contents, NULL, wanted.path_bytes);
    if (!entry->contents.overran && memcmp(header, &wanted, sizeof wanted) == 0 &&
        memcmp(real_path, stamp->real_path, wanted.path_bytes) == 0)
        return true;
    cache_unmap_section(entry);
    return false;
}

/* NULL after the last whole section. */
static SectionHeader *next_section(Transfer *sections) {
    SectionHeader *header = transfer_bytes(sections, NULL, sizeof *header);
    const bool whole =
        header && header->bytes <= sections->left && transfer_bytes(sections, NULL, header->bytes);
    return whole ? header : NULL;
}

bool cache_map_section(const char *folder, const FileStamp *stamp, SectionKind kind, Section *section) {
    if (!map_entry(folder, stamp, kind, section))
        return false;
    for (SectionHeader *header; (header = next_section(&section->contents));) {
        if (memcmp(&header->kind, &kind, sizeof kind) == 0 &&
            header->crc == checksum_crc32(0, header + 1, header->bytes)) {
            section->contents = (Transfer){.at = (uint8_t *)(header + 1), .left = header->bytes};
            return true;
        }
    }
    cache_unmap_section(section);
    return false;
}

static void copy_other_sections(const char *folder, const FileStamp *stamp, SectionKind kind, Transfer *to) {
    Section old;
    if (!map_entry(folder, stamp, kind, &old))
        return;
    for (SectionHeader *header; (header = next_section(&old.contents));)
        if (memcmp(header->kind.tag, kind.tag, sizeof kind.tag) != 0)
            transfer_bytes(to, header, sizeof *header + header->bytes);
    cache_unmap_section(&old);
}

bool cache_store_section(const char *folder, const FileStamp *stamp, SectionKind kind, SectionWriter *writer,
                         const void *content, Error *error) {
    char *path = entry_path(folder, stamp->real_path, kind);
    NewFile file;
    const bool opened = path_make_folders(folder, error) && new_file_open(&file, path, error);
    free(path);
    if (!opened)
        return false;
    EntryHeader entry = header_for(stamp);
    Transfer frame = {.out = file.stream}, contents = frame;
    transfer_bytes(&frame, &entry, sizeof entry);
    transfer_bytes(&frame, stamp->real_path, entry.path_bytes);
    copy_other_sections(folder, stamp, kind, &frame);

    /* The section's header is written twice, since its length and checksum are known last. */
    SectionHeader header = {kind, 0, 0};
    const off_t header_offset = ftello(file.stream);
    transfer_bytes(&frame, &header, sizeof header);
    writer(&contents, content);
    header =
        (SectionHeader){kind, (uint64_t)(ftello(file.stream) - header_offset) - sizeof header, contents.crc};
    if (fseeko(file.stream, header_offset, SEEK_SET) == 0)
        transfer_bytes(&frame, &header, sizeof header);
    return new_file_close(&file, true, error);
}

/* The index's section */

static void transfer_history(Transfer *transfer, History *history) {
    transfer_value(transfer, &history->facts, sizeof history->facts);
    TRANSFER_ARRAY(transfer, &history->events);
    TRANSFER_ARRAY(transfer, &history->place);
    for (size_t i = 0; i < HISTORY_COLUMNS; i++) {
        TRANSFER_ARRAY(transfer, &history->columns[i].carries);
        TRANSFER_ARRAY(transfer, &history->columns[i].low);
    }
}

static void transfer_index(Transfer *transfer, FileIndex *index) {
    transfer_value(transfer, &index->facts, sizeof index->facts);
    TRANSFER_ARRAY(transfer, &index->extents);
    TRANSFER_ARRAY(transfer, &index->chunks);
    TRANSFER_ARRAY(transfer, &index->cpus);
    TRANSFER_ARRAY(transfer, &index->points);
    TRANSFER_ARRAY(transfer, &index->windows);
    uint64_t history_count = index->histories.count;
    transfer_value(transfer, &history_count, sizeof history_count);
    for (size_t i = 0; i < history_count && !transfer->overran; i++) {
        if (!transfer->out)
            ARRAY_PUSH(&index->histories, (History){0});
        transfer_history(transfer, &index->histories.at[i]);
    }
}

static void write_index(Transfer *transfer, const void *content) {
    FileIndex unchanged = *(const FileIndex *)content;
    transfer_index(transfer, &unchanged);
}

void cache_encode(const FileIndex *index, FILE *out, uint32_t *crc) {
    Transfer transfer = {.out = out};
    write_index(&transfer, index);
    *crc = transfer.crc;
}

bool cache_decode(void *bytes, size_t size, FileIndex *index) {
    *index = (FileIndex){0};
    Transfer transfer = {.at = bytes, .left = size};
    transfer_index(&transfer, index);
    if (!transfer.overran && transfer.left == 0 && file_index_is_sound(index))
        return true;
    file_index_free(index);
    return false;
}

bool cache_store(const char *folder, const FileStamp *stamp, const FileIndex *index, Error *error) {
    return cache_store_section(folder, stamp, INDEX_SECTION, write_index, index, error);
}

bool cache_load(const char *folder, const FileStamp *stamp, FileIndex *index) {
    Section section;
    if (!cache_map_section(folder, stamp, INDEX_SECTION, &section))
        return false;
    if (!cache_decode(section.contents.at, section.contents.left, index)) {
        cache_unmap_section(&section);
        return false;
    }
    /* Checking touched every page. Most uses need about half of them, which come back on demand. */
    madvise(section.mapping, section.mapping_bytes, MADV_DONTNEED);
    index->mapping = section.mapping;
    index->mapping_bytes = section.mapping_bytes;
    return true;
}

/* Pruning */

/* Only files that start like an entry are ever removed: the folder may hold the user's own. */
static bool entry_is_obsolete(const char *path) {
    struct {
        EntryHeader header;
        char real_path[PATH_MAX + 1];
    } start = {0};
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    const bool read_any = read(descriptor, &start, sizeof start) > 0;
    close(descriptor);
    if (!read_any || memcmp(start.header.magic, ENTRY_MAGIC, sizeof start.header.magic) != 0)
        return false;
    if (start.header.version != ENTRY_VERSION)
        return true;
    start.real_path[MIN(start.header.path_bytes, PATH_MAX)] = '\0';
    if (access(start.real_path, F_OK) != 0 && errno == EACCES)
        return false; /* another user's trace */
    const FileStamp stamp = {start.real_path, start.header.file};
    return !file_stamp_holds(&stamp);
}

static bool prune_file(const char *path, PruneResult *result, Error *error) {
    struct stat status;
    const bool draft = text_starts_with(path_name(path), NEW_FILE_DRAFT_PREFIX);
    if ((!draft && !text_ends_with(path, ENTRY_ENDING)) || stat(path, &status) != 0)
        return true;
    if (draft ? time(NULL) - status.st_mtime < DRAFT_ABANDONED_AFTER_S : !entry_is_obsolete(path)) {
        result->kept += !draft;
        return true;
    }
    if (unlink(path) != 0 && errno != ENOENT)
        return FAIL(error, "%s: cannot remove: %s", path, strerror(errno));
    result->removed++;
    result->removed_bytes += (uint64_t)status.st_size;
    return true;
}

bool cache_prune(const char *folder, PruneResult *result, Error *error) {
    *result = (PruneResult){0};
    DIR *listing = opendir(folder);
    if (!listing)
        return errno == ENOENT || FAIL(error, "%s: cannot read: %s", folder, strerror(errno));
    bool pruned = true;
    for (const struct dirent *entry; pruned && (entry = readdir(listing));) {
        char *path = memory_format("%s/%s", folder, entry->d_name);
        pruned = prune_file(path, result, error);
        free(path);
    }
    closedir(listing);
    return pruned;
}
