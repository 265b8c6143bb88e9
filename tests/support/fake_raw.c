#include "support/fake_raw.h"

#include "base/files.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

static void add_bytes(Text *text, const void *bytes, size_t size) {
    ARRAY_RESERVE(text, text->count + size);
    memcpy(text->at + text->count, bytes, size);
    text->count += size;
}

FakeRaw fake_raw_new(uint64_t pid, uint64_t tid) {
    FakeRaw raw = {0};
    const Entry header = (Entry)(ENTRY_EXTENDED << 5 | EXTENDED_HEADER) << 56 |
                         (Entry)RAW_VERSION_NEWEST << 48 | FILE_TYPE_X86_64 | FILE_TYPE_SYSCALL_NUMBERS;
    RAW_ADD(&raw, header, (Entry)ENTRY_THREAD << 61 | tid, (Entry)ENTRY_PROCESS << 61 | pid,
            raw_marker(MARKER_LINE_BYTES, 64));
    add_bytes(&raw.encodings, (uint64_t[]){1, 0}, 2 * sizeof(uint64_t));
    return raw;
}

void fake_raw_free(FakeRaw *raw) {
    ARRAY_FREE(&raw->entries);
    ARRAY_FREE(&raw->encodings);
}

Entry fake_block(FakeRaw *raw, uint64_t address, uint16_t instrs, const char *bytes, size_t size) {
    const uint64_t header[3] = {sizeof header + size, raw->block_count, address};
    add_bytes(&raw->encodings, header, sizeof header);
    add_bytes(&raw->encodings, bytes, size);
    return (Entry)ENTRY_HIGH_BLOCK << 61 | (Entry)instrs << 49 | (Entry)GENERATED_CODE << 33 |
           raw->block_count++;
}

void fake_raw_add(FakeRaw *raw, const Entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        ARRAY_PUSH(&raw->entries, entries[i]);
}

static void write_stream(const FakeRaw *raw, const char *path, Container container) {
    const size_t size = raw->entries.count * sizeof(Entry);
    if (container == CONTAINER_ZLIB) {
        uLongf packed_size = compressBound(size);
        Bytef *packed = NEW(Bytef, packed_size);
        compress2(packed, &packed_size, (const Bytef *)raw->entries.at, size, Z_BEST_SPEED);
        write_bytes(path, packed, packed_size);
        free(packed);
        return;
    }
    TraceWriter *writer = trace_writer_open(path, (Packing){container, .hasty = true});
    trace_writer_add_bytes(writer, raw->entries.at, size);
    trace_writer_close(writer);
}

char *fake_raw_save(const FakeRaw *raw, const char *parent, Container container) {
    static const char LOG[] =
        "Module Table: version 5, count 0\nColumns: id, containing_id, start, end, entry, path\n";
    Error error;
    char *folder = memory_format("%s/drmemtrace.fake.%" PRIu64 ".0001.dir/raw", parent,
                                 entry_number(raw->entries.at[2])),
         *log = memory_format("%s/modules.log", folder),
         *encodings = memory_format("%s/encodings.bin", folder),
         *path = memory_format("%s/drmemtrace.fake.%" PRIu64 ".0001.raw%s", folder,
                               entry_number(raw->entries.at[1]), container_ending(container));
    if (!path_make_folders(folder, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    write_stream(raw, path, container);
    write_bytes(encodings, raw->encodings.at, raw->encodings.count);
    char *rows = memory_format("%s%s%s\n", LOG, raw->module ? "0, 0, 0x400000, 0x401000, 0, " : "",
                               raw->module ? raw->module : "");
    write_bytes(log, rows, strlen(rows));
    free(rows);
    free(folder);
    free(log);
    free(encodings);
    return path;
}
