#include "trace/containers/stream.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "trace/containers/codec.h"
#include "trace/containers/zip_members.h"
#include "trace/discover.h"
#include "trace/raw/raw_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INPUT_BYTES = 64 << 10,
    FIRST_INPUT_BYTES = 512, /* enough for the header; an inflater unpacks far ahead if it is given more */
    /* With the inflater's state, this stays in a 512 kB cache. It is whole 64 kB blocks in either width,
     * which saves lz4 a copy. */
    BATCH_RECORDS = 16 << 10,
    NARROW_RECORD_BYTES = 8,
    PAGE_BYTES = 4096,
};

static const struct {
    const char *name, *magic;
    const Codec *codec;
} CONTAINERS[] = {
    [CONTAINER_NONE] = {"plain", "", &CODEC_STORED},
    [CONTAINER_ZIP] = {"zip", "PK", NULL},
    [CONTAINER_GZIP] = {"gzip", "\x1f\x8b", &CODEC_GZIP},
    [CONTAINER_LZ4] = {"lz4", "\x04\x22\x4d\x18", &CODEC_LZ4},
    [CONTAINER_SNAPPY] = {"snappy", "\xff\x06", &CODEC_SNAPPY},
    [CONTAINER_ZLIB] = {"zlib", "\x78\x01", &CODEC_STORED},
    [CONTAINER_ZSTD] = {"zstd", "\x28\xb5\x2f\xfd", &CODEC_ZSTD},
};

struct Stream {
    StreamFacts facts;
    RawStream *raw; /* if set, it does all the work */
    uint64_t file_bytes;
    int descriptor; /* -1 once `archive` owns the file */
    zip_t *archive;
    ZipMembers members;
    bool is_trusted;

    /* The chunk being read. */
    size_t chunk;
    bool started, fed, at_boundary;
    zip_file_t *member_file;
    const Codec *codec;
    void *codec_state;
    uint64_t offset, packed_left, plain_bytes, unreported_bytes;
    uint32_t crc;
    Bytes in;

    /* Starts a page of `space`, or copying into it may be three times as slow. aligned_alloc() would give
     * every stream newly mapped pages, where malloc() gives it those of the last. */
    Record *records;
    uint8_t input[INPUT_BYTES];
    uint8_t space[BATCH_RECORDS * sizeof(Record) + PAGE_BYTES];
};

const char *container_name(Container container) {
    return CONTAINERS[container].name;
}

Container container_of(const char *start) {
    size_t found = COUNT_OF(CONTAINERS) - 1;
    while (strncmp(start, CONTAINERS[found].magic, strlen(CONTAINERS[found].magic)) != 0)
        found--;
    return (Container)found;
}

StreamFacts stream_facts(const Stream *stream) {
    return stream->facts;
}

void stream_trust(Stream *stream) {
    stream->is_trusted = true;
}

uint64_t stream_chunk_number(const Stream *stream, size_t chunk) {
    return chunk < stream->members.count ? stream->members.at[chunk].number : chunk;
}

static StreamStatus chunk_fault(const Stream *stream, StreamStatus status, const char *fault, Error *error) {
    if (stream->facts.container == CONTAINER_ZIP)
        error_set(error, ERROR_FAILED, "chunk %" PRIu64 " %s", stream_chunk_number(stream, stream->chunk),
                  fault);
    else
        error_set(error, ERROR_FAILED, "the %s data %s", container_name(stream->facts.container), fault);
    return status;
}

static StreamStatus system_fault(Error *error) {
    error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
    return STREAM_UNREADABLE;
}

void stream_seek(Stream *stream, size_t chunk) {
    if (stream->raw) {
        raw_stream_seek(stream->raw, chunk);
        return;
    }
    if (stream->member_file)
        zip_fclose(stream->member_file);
    if (stream->codec)
        stream->codec->end(stream->codec_state);
    stream->member_file = NULL;
    stream->codec = NULL;
    stream->chunk = chunk;
    stream->started = stream->fed = stream->at_boundary = false;
    stream->offset = stream->plain_bytes = stream->unreported_bytes = stream->crc = 0;
    stream->in = (Bytes){stream->input, 0};
    stream->packed_left = stream->file_bytes;
}

static StreamStatus start_chunk(Stream *stream, Error *error) {
    const Codec *codec = CONTAINERS[stream->facts.container].codec;
    if (stream->facts.container == CONTAINER_ZIP) {
        if (stream->chunk >= stream->members.count)
            return chunk_fault(stream, STREAM_CUT_SHORT, "is missing", error);
        const ZipMember *member = &stream->members.at[stream->chunk];
        if (stream->chunk > 0 && member->number == member[-1].number)
            return chunk_fault(stream, STREAM_CUT_SHORT, "is there twice", error);
        /* DynamoRIO reads no other method, and some would let a few bytes unpack to terabytes. */
        if (member->method != ZIP_CM_DEFLATE && member->method != ZIP_CM_STORE)
            return chunk_fault(stream, STREAM_CORRUPT, "is not packed with deflate; zip it again", error);
        codec = member->method == ZIP_CM_DEFLATE ? &CODEC_DEFLATE : &CODEC_STORED;
        stream->offset = member->location;
        stream->packed_left = member->packed_bytes;
        if (stream->archive) {
            stream->member_file = zip_fopen_index(stream->archive, member->location, ZIP_FL_COMPRESSED);
            if (!stream->member_file)
                return chunk_fault(stream, STREAM_CORRUPT,
                                   format_word("cannot be opened: %s", zip_strerror(stream->archive)).text,
                                   error);
        }
    }
    stream->codec = codec;
    stream->codec_state = codec->start();
    stream->started = true;
    return STREAM_OK;
}

static StreamStatus refill(Stream *stream, Error *error) {
    const size_t wanted = MIN(stream->packed_left, stream->fed ? INPUT_BYTES : FIRST_INPUT_BYTES);
    stream->fed = true;
    const int64_t got = stream->member_file
                            ? zip_fread(stream->member_file, stream->input, wanted)
                            : pread(stream->descriptor, stream->input, wanted, (off_t)stream->offset);
    if (got < 0 && stream->member_file &&
        zip_error_system_type(zip_file_get_error(stream->member_file)) != ZIP_ET_SYS)
        return chunk_fault(stream, STREAM_CORRUPT, "is corrupt", error);
    if (got < 0)
        return system_fault(error);
    stream->in = (Bytes){stream->input, (size_t)got};
    stream->offset += (uint64_t)got;
    stream->unreported_bytes += (uint64_t)got;
    stream->packed_left = got ? stream->packed_left - (uint64_t)got : 0;
    return STREAM_OK;
}

/* At a boundary with input left: does more data follow, or is the rest padding? */
static bool resume_after_boundary(Stream *stream) {
    if (stream->codec == &CODEC_DEFLATE || (stream->codec == &CODEC_GZIP && stream->in.at[0] == 0))
        return false;
    if (stream->codec == &CODEC_GZIP) {
        stream->codec->end(stream->codec_state);
        stream->codec_state = stream->codec->start();
    }
    return true;
}

/* STREAM_OK means that `out` is full. */
static StreamStatus unpack(Stream *stream, Bytes *out, Error *error) {
    StreamStatus status = stream->started ? STREAM_OK : start_chunk(stream, error);
    while (status == STREAM_OK && out->left) {
        if (!stream->in.left && stream->packed_left && (status = refill(stream, error)) != STREAM_OK)
            break;
        if (stream->at_boundary && (!stream->in.left || !resume_after_boundary(stream)))
            return STREAM_END;
        const size_t in_before = stream->in.left, out_before = out->left;
        const CodecStatus step = stream->codec->step(stream->codec_state, &stream->in, out);
        stream->at_boundary = step == CODEC_BOUNDARY;
        const bool stuck = step == CODEC_MORE && stream->in.left == in_before && out->left == out_before;
        if (step == CODEC_CORRUPT || (stuck && in_before))
            return chunk_fault(stream, STREAM_CORRUPT, "is corrupt", error);
        if (stuck)
            return chunk_fault(stream, STREAM_CUT_SHORT, "ends early", error);
    }
    return status;
}

static StreamStatus check_member(Stream *stream, Bytes plain, StreamStatus status, Error *error) {
    const ZipMember *member = &stream->members.at[stream->chunk];
    if (!member->checkable || stream->is_trusted)
        return status;
    stream->crc = checksum_crc32(stream->crc, plain.at, plain.left);
    stream->plain_bytes += plain.left;
    if (stream->plain_bytes > member->plain_bytes)
        return chunk_fault(stream, STREAM_CORRUPT, "inflates past its stated size", error);
    if (status == STREAM_END && stream->plain_bytes < member->plain_bytes && stream->facts.lost_directory)
        return chunk_fault(stream, STREAM_CUT_SHORT, "ends early", error);
    if (status == STREAM_END && stream->crc != member->crc)
        return chunk_fault(stream, STREAM_CORRUPT, "fails its checksum", error);
    return status;
}

/* In place, so from the last record to the first. */
static void widen(Record *records, size_t count) {
    for (size_t i = count; i-- > 0;) {
        Record wide = {0};
        memcpy(&wide, (const uint8_t *)records + i * NARROW_RECORD_BYTES, NARROW_RECORD_BYTES);
        records[i] = wide;
    }
}

StreamStatus stream_read(Stream *stream, Batch *batch, Error *error) {
    if (stream->raw)
        return raw_stream_read(stream->raw, batch, error);
    const size_t record_bytes = stream->facts.narrow ? NARROW_RECORD_BYTES : sizeof(Record);
    Bytes plain = {(uint8_t *)stream->records, BATCH_RECORDS * record_bytes}, room = plain;
    StreamStatus status = unpack(stream, &room, error);
    plain.left -= room.left;
    if (stream->facts.container == CONTAINER_ZIP && (status == STREAM_OK || status == STREAM_END))
        status = check_member(stream, plain, status, error);
    if (status == STREAM_END && plain.left % record_bytes)
        status = chunk_fault(stream, STREAM_CUT_SHORT, "ends in the middle of a record", error);

    *batch = (Batch){stream->records, plain.left / record_bytes, stream->unreported_bytes};
    stream->unreported_bytes = 0;
    if (stream->facts.narrow)
        widen(stream->records, batch->count);
    return status;
}

static StreamStatus foreign(const char *why, Error *error) {
    error_set(error, ERROR_FAILED, "%s", why);
    return STREAM_FOREIGN;
}

static StreamStatus list_chunks(Stream *stream, Error *error) {
    stream->archive = zip_fdopen(stream->descriptor, 0, NULL);
    if (stream->archive)
        stream->descriptor = -1;
    stream->facts.lost_directory = !stream->archive;
    stream->members = stream->archive ? zip_members_list(stream->archive)
                                      : zip_members_salvage(stream->descriptor, stream->file_bytes);
    stream->facts.chunk_count = stream->members.count;
    if (stream->members.count == 0 && stream->archive && zip_holds_trace_files(stream->archive))
        return foreign(
            "it is a zip of trace files, not one of them; unpack it with unzip, and name the folder", error);
    if (stream->members.count == 0)
        return foreign(stream->archive ? "the zip holds no chunks" : "the zip ends before its first chunk",
                       error);

    /* Members that share their data let a small file inflate without end. */
    uint64_t unclaimed_bytes = stream->file_bytes;
    ARRAY_EACH (member, &stream->members) {
        if (member->packed_bytes > unclaimed_bytes) {
            error_set(error, ERROR_FAILED, "the zip's chunks claim more bytes than the file has");
            return STREAM_CORRUPT;
        }
        unclaimed_bytes -= member->packed_bytes;
    }
    return STREAM_OK;
}

/* A later chunk opens with markers. In 8-byte records, the second starts where a wide value's upper half is.
 */
static StreamStatus read_later_chunk(Stream *stream, const Record *first, Error *error) {
    if (first->type != RECORD_MARKER)
        return foreign("it lacks chunk 0, and its first chunk does not start like a later one", error);
    stream->facts.lost_header = true;
    stream->facts.narrow =
        (uint16_t)first->value_high == RECORD_MARKER && first->value_high >> 16 <= MARKER_CPU;
    return STREAM_OK;
}

static bool is_tar(Stream *stream) {
    enum { MAGIC_OFFSET = 257 };
    char start[MAGIC_OFFSET + sizeof "ustar"] = "";
    Bytes room = {(uint8_t *)start, sizeof start - 1};
    unpack(stream, &room, &(Error){0});
    return strcmp(start + MAGIC_OFFSET, "ustar") == 0;
}

/* The header's value is a small version number, so its upper half is zero in a 12-byte record. */
static StreamStatus read_header(Stream *stream, Error *error) {
    Record header = {0};
    Bytes room = {(uint8_t *)&header, sizeof header};
    stream_seek(stream, 0);
    const StreamStatus status = unpack(stream, &room, error);
    stream_seek(stream, 0);
    if (status == STREAM_UNREADABLE || (room.left && status != STREAM_END && stream->members.count))
        return status;
    if (room.left && status != STREAM_END)
        return STREAM_FOREIGN;
    if (!room.left && stream_chunk_number(stream, 0) > 0 && header.type != RECORD_HEADER)
        return read_later_chunk(stream, &header, error);
    if (room.left == sizeof header)
        return foreign("it is empty", error);
    if (room.left || header.type != RECORD_HEADER || header.size != 0 || header.value_low > UINT8_MAX)
        return foreign(is_tar(stream) ? TAR_ADVICE : "it does not start with a trace header", error);
    stream->facts.narrow = header.value_high != 0;
    return STREAM_OK;
}

static StreamStatus identify(Stream *stream, Error *error) {
    struct stat status;
    char magic[4] = {0};
    if (stream->descriptor < 0 || fstat(stream->descriptor, &status) != 0 ||
        pread(stream->descriptor, magic, sizeof magic, 0) < 0)
        return system_fault(error);
    stream->file_bytes = (uint64_t)status.st_size;
    stream->facts.chunk_count = 1;
    stream->facts.container = container_of(magic);
    const StreamStatus listed =
        stream->facts.container == CONTAINER_ZIP ? list_chunks(stream, error) : STREAM_OK;
    return listed == STREAM_OK ? read_header(stream, error) : listed;
}

StreamStatus stream_open(const char *path, Stream **stream, Error *error) {
    *stream = memory_require(malloc(sizeof **stream));
    memset(*stream, 0, offsetof(Stream, input));
    (*stream)->records = (Record *)((*stream)->space + -(uintptr_t)(*stream)->space % PAGE_BYTES);
    (*stream)->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const StreamStatus status = identify(*stream, error);
    if ((*stream)->facts.lost_header && tid_in_name(path))
        (*stream)->facts.named_tid = strtoull(tid_in_name(path), NULL, 10);
    if (status != STREAM_OK) {
        stream_free(*stream);
        *stream = NULL;
    }
    return status;
}

StreamStatus stream_open_as(const char *path, RawSource source, Stream **stream, Error *error) {
    if (!source.process)
        return stream_open(path, stream, error);
    RawStream *raw;
    StreamFacts facts;
    const StreamStatus status = raw_stream_open(path, source, &raw, &facts, error);
    *stream = NULL;
    if (status == STREAM_OK) {
        *stream = memset(memory_require(malloc(sizeof **stream)), 0, offsetof(Stream, input));
        (*stream)->facts = facts;
        (*stream)->raw = raw;
        (*stream)->descriptor = -1;
    }
    return status;
}

void stream_expect_help(Stream *stream) {
    raw_stream_expect_help(stream->raw);
}

void stream_help(Stream *stream) {
    raw_stream_help(stream->raw);
}

void stream_free(Stream *stream) {
    if (!stream)
        return;
    raw_stream_free(stream->raw);
    stream->raw = NULL;
    stream_seek(stream, 0);
    if (stream->archive)
        zip_discard(stream->archive);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    ARRAY_FREE(&stream->members);
    free(stream);
}
