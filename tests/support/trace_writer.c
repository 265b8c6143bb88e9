#include "support/trace_writer.h"

#include "base/checksum.h"
#include "base/memory.h"

#include <err.h>
#include <fcntl.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <zlib.h>
#include <zstd.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

enum { BLOCK_BYTES = 1 << 16, NAME_BYTES = sizeof "chunk.00000000" - 1 };

typedef struct {
    uint64_t offset, packed_bytes, plain_bytes;
    uint32_t crc;
} Member;

struct TraceWriter {
    Packing packing;
    FILE *out;
    ARRAY(Member) members; /* the last is being written; other containers have one */
    size_t blocks, waiting_bytes;
    LZ4F_cctx *lz4;
    z_stream zlib;
#ifdef HAVE_ISAL
    struct isal_zstream isal;
    uint8_t isal_tables[ISAL_DEF_LVL1_DEFAULT];
#endif
    uint8_t plain[BLOCK_BYTES], packed[2 * BLOCK_BYTES];
};

const char *container_ending(Container container) {
    static const char *const ENDINGS[] = {
        [CONTAINER_NONE] = "",    [CONTAINER_ZIP] = ".zip",   [CONTAINER_GZIP] = ".gz",
        [CONTAINER_LZ4] = ".lz4", [CONTAINER_SNAPPY] = ".sz", [CONTAINER_ZLIB] = ".zlib",
        [CONTAINER_ZSTD] = ".zst"};
    return ENDINGS[container];
}

static FILE *create(const char *path) {
    FILE *out = fopen(path, "wbe");
    if (!out)
        err(EXIT_FAILURE, "%s", path);
    return out;
}

static void finish(FILE *out) {
    struct timespec past;
    clock_gettime(CLOCK_REALTIME, &past);
    past.tv_sec -= 60;
    if (fflush(out) != 0 || ferror(out) || futimens(fileno(out), (struct timespec[]){past, past}) != 0 ||
        fclose(out) != 0)
        err(EXIT_FAILURE, "cannot write a file");
}

static void put_number(TraceWriter *writer, uint64_t value, size_t bytes) {
    fwrite(&value, 1, bytes, writer->out);
}

static void put_packed(TraceWriter *writer, size_t bytes) {
    fwrite(writer->packed, 1, bytes, writer->out);
    ARRAY_LAST(&writer->members)->packed_bytes += bytes;
}

/* Codecs */

static void deflate_block(TraceWriter *writer, bool last) {
    const bool gzip = writer->packing.container == CONTAINER_GZIP, first = writer->blocks == 0;
#ifdef HAVE_ISAL
    if (writer->packing.hasty) {
        struct isal_zstream *isal = &writer->isal;
        if (first) {
            isal_deflate_init(isal);
            isal->gzip_flag = gzip ? IGZIP_GZIP : IGZIP_DEFLATE;
            isal->level = 1;
            isal->level_buf = writer->isal_tables;
            isal->level_buf_size = sizeof writer->isal_tables;
        }
        isal->next_in = writer->plain;
        isal->avail_in = (uint32_t)writer->waiting_bytes;
        isal->end_of_stream = last;
        do {
            isal->next_out = writer->packed;
            isal->avail_out = sizeof writer->packed;
            isal_deflate(isal);
            put_packed(writer, sizeof writer->packed - isal->avail_out);
        } while (isal->avail_out == 0);
        return;
    }
#endif
    z_stream *zlib = &writer->zlib;
    if (first)
        deflateInit2(zlib, writer->packing.hasty ? Z_BEST_SPEED : Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                     gzip ? 16 + MAX_WBITS : -MAX_WBITS, 8, Z_DEFAULT_STRATEGY);
    zlib->next_in = writer->plain;
    zlib->avail_in = (uInt)writer->waiting_bytes;
    do {
        zlib->next_out = writer->packed;
        zlib->avail_out = sizeof writer->packed;
        deflate(zlib, last ? Z_FINISH : Z_NO_FLUSH);
        put_packed(writer, sizeof writer->packed - zlib->avail_out);
    } while (zlib->avail_out == 0);
    if (last)
        deflateEnd(zlib);
}

static void lz4_block(TraceWriter *writer, bool last) {
    const size_t room = sizeof writer->packed;
    if (writer->blocks == 0) {
        LZ4F_createCompressionContext(&writer->lz4, LZ4F_VERSION);
        put_packed(writer, LZ4F_compressBegin(writer->lz4, writer->packed, room,
                                              &(LZ4F_preferences_t){.autoFlush = 1}));
    }
    put_packed(writer, LZ4F_compressUpdate(writer->lz4, writer->packed, room, writer->plain,
                                           writer->waiting_bytes, NULL));
    if (last) {
        put_packed(writer, LZ4F_compressEnd(writer->lz4, writer->packed, room, NULL));
        LZ4F_freeCompressionContext(writer->lz4);
    }
}

/* The four kinds of frame take turns. */
static void snappy_block(TraceWriter *writer) {
    static const char IDENTIFIER[] = "\xff\x06\0\0sNaPpY";
    if (writer->blocks == 0)
        fwrite(IDENTIFIER, 1, sizeof IDENTIFIER - 1, writer->out);
    const size_t kind = writer->blocks % 4, checksum_bytes = kind < 2 ? 4 : 0;
    size_t bytes = kind % 2 ? writer->waiting_bytes : sizeof writer->packed;
    if (kind % 2)
        memcpy(writer->packed, writer->plain, bytes);
    else
        snappy_compress((const char *)writer->plain, writer->waiting_bytes, (char *)writer->packed, &bytes);
    const uint32_t crc = checksum_crc32c(writer->plain, writer->waiting_bytes);
    put_number(writer, kind | (checksum_bytes + bytes) << 8, 4);
    put_number(writer, (crc >> 15 | crc << 17) + UINT32_C(0xa282ead8), checksum_bytes);
    put_packed(writer, bytes);
}

static void pack_block(TraceWriter *writer, bool last) {
    Member *member = ARRAY_LAST(&writer->members);
    member->crc = checksum_crc32(member->crc, writer->plain, writer->waiting_bytes);
    member->plain_bytes += writer->waiting_bytes;
    switch (writer->packing.container) {
    case CONTAINER_NONE: fwrite(writer->plain, 1, writer->waiting_bytes, writer->out); break;
    case CONTAINER_ZIP:
    case CONTAINER_GZIP: deflate_block(writer, last); break;
    case CONTAINER_LZ4: lz4_block(writer, last); break;
    case CONTAINER_ZLIB: errx(EXIT_FAILURE, "only raw streams come in zlib");
    case CONTAINER_SNAPPY: snappy_block(writer); break;
    case CONTAINER_ZSTD:
        put_packed(writer, ZSTD_compress(writer->packed, sizeof writer->packed, writer->plain,
                                         writer->waiting_bytes, 1));
        break;
    }
    writer->blocks = last ? 0 : writer->blocks + 1;
    writer->waiting_bytes = 0;
}

/* Zip structure. libzip only writes once it has every member, which a trace beyond memory rules out. */

enum { ZIP64_VERSION = 45, JANUARY_1980 = 0x21, OFFSET_FIELD_BYTES = 12 };

/* The fields that a member's header and its entry in the directory share. */
static void put_description(TraceWriter *writer, const Member *member, size_t extra_bytes) {
    put_number(writer, ZIP64_VERSION, 4); /* and no flags */
    put_number(writer, Z_DEFLATED, 4);    /* and midnight */
    put_number(writer, JANUARY_1980, 2);
    put_number(writer, member->crc, 4);
    put_number(writer, member->packed_bytes, 4);
    put_number(writer, member->plain_bytes, 4);
    put_number(writer, NAME_BYTES, 2);
    put_number(writer, extra_bytes, 2);
}

static void put_local_header(TraceWriter *writer) {
    fputs("PK\3\4", writer->out);
    put_description(writer, ARRAY_LAST(&writer->members), 0);
    fprintf(writer->out, "chunk.%08zu", writer->members.count - 1);
}

static void begin_member(TraceWriter *writer) {
    ARRAY_PUSH(&writer->members, (Member){.offset = (uint64_t)ftello(writer->out)});
    if (writer->packing.container == CONTAINER_ZIP)
        put_local_header(writer);
}

static void end_member(TraceWriter *writer) {
    pack_block(writer, true);
    if (writer->packing.container != CONTAINER_ZIP)
        return;
    fseeko(writer->out, (off_t)ARRAY_LAST(&writer->members)->offset, SEEK_SET);
    put_local_header(writer);
    fseeko(writer->out, 0, SEEK_END);
}

static void put_directory(TraceWriter *writer) {
    const uint64_t start = (uint64_t)ftello(writer->out), count = writer->members.count;
    for (size_t i = 0; i < count; i++) {
        fputs("PK\1\2", writer->out);
        put_number(writer, ZIP64_VERSION, 2);
        put_description(writer, &writer->members.at[i], OFFSET_FIELD_BYTES);
        put_number(writer, 0, 6); /* comment, disk and attributes */
        put_number(writer, 0, 4);
        put_number(writer, UINT32_MAX, 4); /* the offset is in the extra field */
        fprintf(writer->out, "chunk.%08zu", i);
        put_number(writer, 1 | sizeof(uint64_t) << 16, 4);
        put_number(writer, writer->members.at[i].offset, 8);
    }
    const uint64_t end = (uint64_t)ftello(writer->out);
    const uint64_t summary[] = {44, ZIP64_VERSION << 16 | ZIP64_VERSION, 0, count, count, end - start, start};
    fputs("PK\6\6", writer->out);
    for (size_t i = 0; i < COUNT_OF(summary); i++)
        put_number(writer, summary[i], i == 1 ? 4 : 8);
    fputs("PK\6\7", writer->out);
    put_number(writer, 0, 4);
    put_number(writer, end, 8);
    put_number(writer, 1, 4);
    fputs("PK\5\6", writer->out);
    put_number(writer, UINT64_MAX << 32, 8); /* every figure is in the summary */
    put_number(writer, UINT64_MAX, 8);
    put_number(writer, 0, 2);
}

/* Files */

TraceWriter *trace_writer_open(const char *path, Packing packing) {
    TraceWriter *writer = NEW(TraceWriter, 1);
    writer->packing = packing;
    writer->out = create(path);
    begin_member(writer);
    return writer;
}

void trace_writer_add_bytes(TraceWriter *writer, const void *bytes, size_t size) {
    for (size_t done = 0, part; done < size; done += part) {
        part = MIN(size - done, BLOCK_BYTES - writer->waiting_bytes);
        memcpy(writer->plain + writer->waiting_bytes, (const uint8_t *)bytes + done, part);
        writer->waiting_bytes += part;
        if (writer->waiting_bytes == BLOCK_BYTES)
            pack_block(writer, false);
    }
}

void trace_writer_add(TraceWriter *writer, const Record *records, size_t count) {
    for (size_t i = 0; writer->packing.narrow && i < count; i++)
        trace_writer_add_bytes(writer, &records[i], offsetof(Record, value_high));
    if (!writer->packing.narrow)
        trace_writer_add_bytes(writer, records, count * sizeof *records);
    if (count && writer->packing.container == CONTAINER_ZIP &&
        record_is_marker(&records[count - 1], MARKER_CHUNK_END)) {
        end_member(writer);
        begin_member(writer);
    }
}

void trace_writer_close(TraceWriter *writer) {
    end_member(writer);
    if (writer->packing.container == CONTAINER_ZIP)
        put_directory(writer);
    finish(writer->out);
    ARRAY_FREE(&writer->members);
    free(writer);
}

void write_trace_file(const char *path, Packing packing, const Record *records, size_t count) {
    TraceWriter *writer = trace_writer_open(path, packing);
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || record_is_marker(&records[end - 1], MARKER_CHUNK_END)) {
            trace_writer_add(writer, records + first, end - first);
            first = end;
        }
    }
    trace_writer_close(writer);
}

void write_bytes(const char *path, const void *bytes, size_t size) {
    FILE *out = create(path);
    if (size)
        fwrite(bytes, 1, size, out);
    finish(out);
}
