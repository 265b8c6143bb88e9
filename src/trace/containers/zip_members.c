#include "trace/containers/zip_members.h"

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

#include <string.h>
#include <unistd.h>

typedef struct __attribute__((packed)) {
    uint8_t signature[4];
    uint16_t version, flags, method, time, date;
    uint32_t crc, packed_bytes, plain_bytes;
    uint16_t name_bytes, extra_bytes;
} LocalHeader;

static bool chunk_number(const char *member_name, uint64_t *number) {
    const char *name = path_name(member_name);
    return text_starts_with(name, "chunk.") && parse_count(name + strlen("chunk."), number);
}

static int by_number(const void *a, const void *b) {
    return COMPARE(((const ZipMember *)a)->number, ((const ZipMember *)b)->number);
}

ZipMembers zip_members_list(zip_t *archive) {
    ZipMembers members = {0};
    const zip_int64_t count = zip_get_num_entries(archive, 0);
    for (zip_uint64_t index = 0; (zip_int64_t)index < count; index++) {
        zip_stat_t stat;
        uint64_t number;
        if (zip_stat_index(archive, index, 0, &stat) == 0 && chunk_number(stat.name, &number))
            ARRAY_PUSH(&members, (ZipMember){number, index, stat.comp_size, stat.size, stat.crc,
                                             stat.comp_method, true});
    }
    ARRAY_SORT(&members, by_number);
    return members;
}

bool zip_holds_trace_files(zip_t *archive) {
    for (zip_uint64_t index = 0; (zip_int64_t)index < zip_get_num_entries(archive, 0); index++) {
        const char *path = zip_get_name(archive, index, 0), *name = path ? path_name(path) : "";
        if (strstr(name, ".trace") || strstr(name, ".memtrace") || text_starts_with(name, "drmemtrace."))
            return true;
    }
    return false;
}

/* The offset of the next header of a chunk at or after `from`, or `file_bytes`. */
static uint64_t find_header(int descriptor, uint64_t from, uint64_t file_bytes) {
    enum { PATTERN_BYTES = sizeof(LocalHeader) + 6 };
    char window[1 << 16];
    for (;; from += sizeof window - PATTERN_BYTES) {
        const ssize_t got = pread(descriptor, window, sizeof window, (off_t)from);
        if (got < PATTERN_BYTES)
            return file_bytes;
        const char *end = window + got - PATTERN_BYTES + 4;
        for (const char *at = window; (at = memmem(at, (size_t)(end - at), "PK\3\4", 4)); at++)
            if (memcmp(at + sizeof(LocalHeader), "chunk.", 6) == 0)
                return from + (uint64_t)(at - window);
    }
}

ZipMembers zip_members_salvage(int descriptor, uint64_t file_bytes) {
    ZipMembers members = {0};
    for (uint64_t offset = 0; offset < file_bytes;) {
        struct {
            LocalHeader header;
            char name[64];
        } start = {0};
        const LocalHeader *header = &start.header;
        if (pread(descriptor, &start, sizeof start, (off_t)offset) < (ssize_t)sizeof *header ||
            memcmp(header->signature, "PK\3\4", 4) != 0)
            break;
        start.name[MIN(header->name_bytes, sizeof start.name - 1)] = '\0';
        const uint64_t data = offset + sizeof *header + header->name_bytes + header->extra_bytes;
        /* A writer fills in the sizes when a member is complete, and never if it writes to a pipe. */
        const bool sized = header->packed_bytes != 0 && header->packed_bytes != UINT32_MAX;
        offset = sized ? data + header->packed_bytes : find_header(descriptor, data, file_bytes);
        uint64_t number;
        if (data < file_bytes && chunk_number(start.name, &number))
            ARRAY_PUSH(&members, (ZipMember){number, data, MIN(offset, file_bytes) - data,
                                             header->plain_bytes, header->crc, header->method, sized});
    }
    ARRAY_SORT(&members, by_number);
    return members;
}
