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

enum {
    ENTRY_VERSION = 1, /* raise it with any change to the structures of file_index.h or to their meaning */
    DRAFT_ABANDONED_AFTER_S = 3600,
};

/* The trace file's path follows, padded to 8 bytes, and then the contents. */
typedef struct {
    char magic[8];
    uint32_t version, path_bytes;
    uint64_t file_bytes;
    int64_t modified_ns;
    uint64_t contents_crc;
} EntryHeader;

int64_t stat_modified_ns(const struct stat *status) {
    return (int64_t)((uint64_t)status->st_mtim.tv_sec * NS_PER_SECOND + (uint64_t)status->st_mtim.tv_nsec);
}

bool file_stamp_holds(const FileStamp *stamp) {
    struct stat status;
    return stat(stamp->real_path, &status) == 0 && (uint64_t)status.st_size == stamp->bytes &&
           stat_modified_ns(&status) == stamp->modified_ns;
}

char *cache_default_folder(void) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache == '/')
        return memory_format("%s/corelanes", cache);
    return home && *home ? memory_format("%s/.cache/corelanes", home) : NULL;
}

/* Two paths with one name only cost each other time: the header has the whole path. */
static char *entry_path(const char *folder, const char *real_path) {
    const size_t length = strlen(real_path);
    return memory_format("%s/%08" PRIx32 "%08" PRIx32 ENTRY_ENDING, folder,
                         checksum_crc32(0, real_path, length), checksum_crc32c(real_path, length));
}

static size_t padded(size_t bytes) {
    return (bytes + 7) & ~(size_t)7;
}

/* Contents are a series of arrays, each after its length. One description serves both directions. */
typedef struct {
    FILE *out; /* NULL when reading */
    uint32_t crc;
    uint8_t *at;
    size_t left;
    bool overran;
} Transfer;

static void *transfer_bytes(Transfer *transfer, void *bytes, size_t size) {
    static const uint8_t PADDING[8];
    if (transfer->out && size) {
        fwrite(bytes, 1, size, transfer->out);
        fwrite(PADDING, 1, padded(size) - size, transfer->out);
        transfer->crc =
            checksum_crc32(checksum_crc32(transfer->crc, bytes, size), PADDING, padded(size) - size);
    }
    if (transfer->out)
        return bytes;
    if (padded(size) > transfer->left) {
        transfer->overran = true;
        return NULL;
    }
    transfer->at += padded(size);
    transfer->left -= padded(size);
    return transfer->at - padded(size);
}

static void transfer_value(Transfer *transfer, void *value, size_t size) {
    const void *stored = transfer_bytes(transfer, value, size);
    if (stored && !transfer->out)
        memcpy(value, stored, size);
}

static void *transfer_items(Transfer *transfer, void *items, size_t *count, size_t item_bytes) {
    uint64_t stored_count = *count;
    transfer_value(transfer, &stored_count, sizeof stored_count);
    transfer->overran |= !transfer->out && stored_count > transfer->left / item_bytes;
    *count = transfer->overran ? 0 : stored_count;
    return transfer_bytes(transfer, items, *count * item_bytes);
}

#define TRANSFER_ARRAY(transfer, array)                                                                      \
    ((array)->at = transfer_items(transfer, (array)->at, &(array)->count, sizeof *(array)->at))

static void transfer_history(Transfer *transfer, History *history) {
    transfer_value(transfer, &history->facts, sizeof history->facts);
    TRANSFER_ARRAY(transfer, &history->events);
    TRANSFER_ARRAY(transfer, &history->place);
    Column *const columns[] = {&history->timestamp_us, &history->instrs, &history->loads, &history->stores};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        TRANSFER_ARRAY(transfer, &columns[i]->carries);
        TRANSFER_ARRAY(transfer, &columns[i]->low);
    }
}

static void transfer_index(Transfer *transfer, FileIndex *index) {
    transfer_value(transfer, &index->facts, sizeof index->facts);
    TRANSFER_ARRAY(transfer, &index->extents);
    TRANSFER_ARRAY(transfer, &index->chunks);
    TRANSFER_ARRAY(transfer, &index->cpus);
    uint64_t history_count = index->histories.count;
    transfer_value(transfer, &history_count, sizeof history_count);
    for (size_t i = 0; i < history_count && !transfer->overran; i++) {
        if (!transfer->out)
            ARRAY_PUSH(&index->histories, (History){0});
        transfer_history(transfer, &index->histories.at[i]);
    }
}

void cache_encode(const FileIndex *index, FILE *out, uint32_t *crc) {
    FileIndex unchanged = *index;
    Transfer transfer = {.out = out};
    transfer_index(&transfer, &unchanged);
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

static EntryHeader header_for(const FileStamp *stamp) {
    EntryHeader header = {{0},          ENTRY_VERSION,      (uint32_t)strlen(stamp->real_path),
                          stamp->bytes, stamp->modified_ns, 0};
    memcpy(header.magic, ENTRY_MAGIC, sizeof header.magic);
    return header;
}

bool cache_store(const char *folder, const FileStamp *stamp, const FileIndex *index, Error *error) {
    char *path = entry_path(folder, stamp->real_path);
    NewFile file;
    const bool opened = path_make_folders(folder, error) && new_file_open(&file, path, error);
    free(path);
    if (!opened)
        return false;
    EntryHeader header = header_for(stamp);
    Transfer start = {.out = file.stream};
    transfer_bytes(&start, &header, sizeof header);
    transfer_bytes(&start, stamp->real_path, header.path_bytes);
    uint32_t crc;
    cache_encode(index, file.stream, &crc);
    header.contents_crc = crc;
    if (fseek(file.stream, 0, SEEK_SET) == 0)
        transfer_bytes(&start, &header, sizeof header);
    return new_file_close(&file, true, error);
}

static bool decode_entry(uint8_t *entry, size_t size, const FileStamp *stamp, FileIndex *index) {
    EntryHeader header = header_for(stamp);
    const size_t start = sizeof header + padded(header.path_bytes);
    if (size < start || memcmp(entry, &header, offsetof(EntryHeader, contents_crc)) != 0 ||
        memcmp(entry + sizeof header, stamp->real_path, header.path_bytes) != 0)
        return false;
    memcpy(&header, entry, sizeof header);
    return header.contents_crc == checksum_crc32(0, entry + start, size - start) &&
           cache_decode(entry + start, size - start, index);
}

bool cache_load(const char *folder, const FileStamp *stamp, FileIndex *index) {
    char *path = entry_path(folder, stamp->real_path);
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (descriptor < 0)
        return false;
    struct stat status;
    const size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    void *entry = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    close(descriptor);
    if (entry == MAP_FAILED)
        return false;
    if (!decode_entry(entry, size, stamp, index)) {
        munmap(entry, size);
        return false;
    }
    /* Checking touched every page. Most uses need about half of them, which come back on demand. */
    madvise(entry, size, MADV_DONTNEED);
    index->mapping = entry;
    index->mapping_bytes = size;
    return true;
}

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
    start.real_path[MIN(start.header.path_bytes, PATH_MAX)] = '\0';
    if (access(start.real_path, F_OK) != 0 && errno == EACCES)
        return false; /* another user's trace */
    const FileStamp stamp = {start.real_path, start.header.file_bytes, start.header.modified_ns};
    return start.header.version != ENTRY_VERSION || !file_stamp_holds(&stamp);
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
