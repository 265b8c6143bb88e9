#include "export/zip_writer.h"

#include <string.h>

/* Every size and offset is in the 64-bit form, so the short field for it is all ones. */
enum { VERSION = 45, DEFLATED = 8, FIRST_DAY = 0x21, WIDE_FIELDS = 1 };

static void put(const ZipWriter *zip, uint64_t value, size_t bytes) {
    fwrite(&value, 1, bytes, zip->out);
}

static void put_header(const ZipWriter *zip, const ZipEntry *entry, bool in_directory) {
    const size_t wide_bytes = (2U + in_directory) * sizeof(uint64_t);
    fputs(in_directory ? "PK\1\2" : "PK\3\4", zip->out);
    put(zip, VERSION, in_directory ? 2 : 0);
    put(zip, VERSION, 4);  /* and no flags */
    put(zip, DEFLATED, 4); /* at midnight */
    put(zip, FIRST_DAY, 2);
    put(zip, entry->crc, 4);
    put(zip, UINT64_MAX, 8);
    put(zip, strlen(entry->name.text), 2);
    put(zip, 4 + wide_bytes, 2);
    if (in_directory) {
        put(zip, 0, 6); /* no comment, the first disk, and no attributes of either kind */
        put(zip, 0, 4);
        put(zip, UINT32_MAX, 4);
    }
    fputs(entry->name.text, zip->out);
    put(zip, WIDE_FIELDS | wide_bytes << 16, 4);
    put(zip, entry->plain_bytes, 8);
    put(zip, entry->packed_bytes, 8);
    put(zip, entry->offset, in_directory ? 8 : 0);
}

static uint64_t place_of(const ZipWriter *zip) {
    return (uint64_t)ftello(zip->out);
}

void zip_begin_member(ZipWriter *zip, Word name) {
    ARRAY_PUSH(&zip->entries, (ZipEntry){name, place_of(zip)});
    put_header(zip, ARRAY_LAST(&zip->entries), false);
    ARRAY_LAST(&zip->entries)->packed_bytes = place_of(zip);
}

void zip_end_member(ZipWriter *zip, uint64_t plain_bytes, uint32_t crc) {
    ZipEntry *entry = ARRAY_LAST(&zip->entries);
    *entry = (ZipEntry){entry->name, entry->offset, place_of(zip) - entry->packed_bytes, plain_bytes, crc};
    fseeko(zip->out, (off_t)entry->offset, SEEK_SET);
    put_header(zip, entry, false);
    fseeko(zip->out, 0, SEEK_END);
}

bool zip_finish(ZipWriter *zip) {
    enum { WIDE_END_BYTES = 44 };
    const uint64_t start = place_of(zip), count = zip->entries.count;
    ARRAY_EACH (entry, &zip->entries)
        put_header(zip, entry, true);
    const uint64_t end = place_of(zip);
    fputs("PK\6\6", zip->out);
    put(zip, WIDE_END_BYTES, 8);
    put(zip, VERSION | VERSION << 16, 4);
    const uint64_t wide_end[] = {0, count, count, end - start, start};
    fwrite(wide_end, 1, sizeof wide_end, zip->out);
    fputs("PK\6\7", zip->out);
    put(zip, 0, 4);
    put(zip, end, 8);
    put(zip, 1, 4); /* disk */
    fputs("PK\5\6", zip->out);
    put(zip, 0, 4);
    put(zip, UINT32_MAX, 4);
    put(zip, UINT64_MAX, 8);
    put(zip, 0, 2);
    ARRAY_FREE(&zip->entries);
    const bool written = !ferror(zip->out);
    return (fclose(zip->out) == 0) & written;
}
