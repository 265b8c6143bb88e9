#include "trace/raw/unpacker.h"

#include "base/memory.h"
#include "trace/containers/codec.h"

#include <errno.h>
#include <fcntl.h>
#include <lz4.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { PIECE_BYTES = 256 << 10, INFLATER_INPUT_BYTES = 32 << 10, SNAPPY_MOST_BYTES = 64 << 10 };

enum { LZ4_MAGIC = 0x184d2204, LZ4_MOST_HEADER_BYTES = 19 };
/* The flags of an lz4 frame. Its version is among them, so they are never 0. */
enum { LZ4_NAMES_DICTIONARY = 1, LZ4_HAS_CHECKSUM = 4, LZ4_HAS_SIZE = 8, LZ4_HAS_BLOCK_CHECKSUMS = 16 };

struct Unpacker {
    int descriptor;
    Container container;
    size_t most_block_bytes; /* of the container's own blocks, unpacked */
    PackedPlace place; /* its state: in lz4 the frame's flags; in deflate the bits left of the byte before */
    bool within_block;
    ARRAY(uint8_t) input;
    void *snappy;
    z_stream inflater;
};

/* Fills `input` with the next bytes, and moves on. */
static StreamStatus take(Unpacker *unpacker, size_t bytes) {
    ARRAY_RESERVE(&unpacker->input, bytes);
    const ssize_t got =
        pread(unpacker->descriptor, unpacker->input.at, bytes, (off_t)unpacker->place.file_offset);
    unpacker->input.count = got < 0 ? 0 : (size_t)got;
    unpacker->place.file_offset += unpacker->input.count;
    return got < 0                ? STREAM_UNREADABLE
           : (size_t)got == bytes ? STREAM_OK
           : got                  ? STREAM_CUT_SHORT
                                  : STREAM_END;
}

/* The same within a block. */
static StreamStatus take_rest(Unpacker *unpacker, size_t bytes) {
    const StreamStatus status = take(unpacker, bytes);
    return status == STREAM_END ? STREAM_CUT_SHORT : status;
}

static uint32_t taken_word(const Unpacker *unpacker) {
    uint32_t word;
    memcpy(&word, unpacker->input.at, sizeof word);
    return word;
}

static StreamStatus next_plain(Unpacker *unpacker, Bytes *out) {
    const StreamStatus status = take(unpacker, out->left);
    bytes_move(&(Bytes){unpacker->input.at, unpacker->input.count}, out);
    return status == STREAM_CUT_SHORT ? STREAM_END : status;
}

static size_t lz4_most_block_bytes(uint8_t descriptor) {
    return (size_t)256 << 2 * (descriptor >> 4 & 7);
}

static StreamStatus begin_lz4_frame(Unpacker *unpacker) {
    const StreamStatus status = take_rest(unpacker, 3);
    if (status != STREAM_OK)
        return status;
    const uint8_t flags = unpacker->input.at[0];
    unpacker->place.state = flags;
    unpacker->place.file_offset += flags & LZ4_HAS_SIZE ? sizeof(uint64_t) : 0;
    return flags >> 6 == 1 && !(flags & LZ4_NAMES_DICTIONARY) ? STREAM_OK : STREAM_CORRUPT;
}

static StreamStatus next_lz4(Unpacker *unpacker, Bytes *out) {
    StreamStatus status = take(unpacker, sizeof(uint32_t));
    if (status != STREAM_OK)
        return status;
    const uint32_t word = taken_word(unpacker), bytes = word & BITS(0, 30);
    const uint64_t flags = unpacker->place.state;
    if (!flags)
        return word == LZ4_MAGIC ? begin_lz4_frame(unpacker) : STREAM_CORRUPT;
    if (word == 0) {
        unpacker->place.state = 0;
        unpacker->place.file_offset += flags & LZ4_HAS_CHECKSUM ? sizeof(uint32_t) : 0;
        return STREAM_OK;
    }
    if ((status = bytes > unpacker->most_block_bytes ? STREAM_CORRUPT : take_rest(unpacker, bytes)) !=
        STREAM_OK)
        return status;
    unpacker->place.file_offset += flags & LZ4_HAS_BLOCK_CHECKSUMS ? sizeof(uint32_t) : 0;
    if (word != bytes) {
        bytes_move(&(Bytes){unpacker->input.at, bytes}, out);
        return STREAM_OK;
    }
    const int made =
        LZ4_decompress_safe_usingDict((const char *)unpacker->input.at, (char *)out->at, (int)bytes,
                                      (int)out->left, (const char *)out->at - WINDOW_BYTES, WINDOW_BYTES);
    bytes_skip(out, made < 0 ? 0 : (size_t)made);
    return made < 0 ? STREAM_CORRUPT : STREAM_OK;
}

static StreamStatus next_snappy(Unpacker *unpacker, Bytes *out) {
    StreamStatus status = take(unpacker, sizeof(uint32_t));
    if (status != STREAM_OK)
        return status;
    const size_t frame_bytes = sizeof(uint32_t) + (taken_word(unpacker) >> 8);
    unpacker->place.file_offset -= sizeof(uint32_t);
    if ((status = take_rest(unpacker, frame_bytes)) != STREAM_OK)
        return status;
    return CODEC_SNAPPY.step(unpacker->snappy, &(Bytes){unpacker->input.at, frame_bytes}, out) ==
                   CODEC_BOUNDARY
               ? STREAM_OK
               : STREAM_CORRUPT;
}

/* Only zlib tells where a block of deflate ends. */
static StreamStatus next_deflate(Unpacker *unpacker, Bytes *out) {
    enum { UNUSED_BITS = 7, IN_LAST_BLOCK = 64, AT_END_OF_BLOCK = 128 };
    z_stream *inflater = &unpacker->inflater;
    if (!inflater->avail_in) {
        if (take(unpacker, INFLATER_INPUT_BYTES) == STREAM_UNREADABLE)
            return STREAM_UNREADABLE;
        inflater->next_in = unpacker->input.at;
        inflater->avail_in = (uInt)unpacker->input.count;
    }
    inflater->next_out = out->at;
    inflater->avail_out = (uInt)out->left;
    const int result = inflate(inflater, Z_BLOCK);
    bytes_skip(out, out->left - inflater->avail_out);
    unpacker->within_block = (inflater->data_type & (IN_LAST_BLOCK | AT_END_OF_BLOCK)) != AT_END_OF_BLOCK;
    unpacker->place.state = (uint64_t)inflater->data_type & UNUSED_BITS;
    return result == Z_OK           ? STREAM_OK
           : result == Z_STREAM_END ? STREAM_END
           : result == Z_BUF_ERROR  ? STREAM_CUT_SHORT
                                    : STREAM_CORRUPT;
}

static bool is_deflate(const Unpacker *unpacker) {
    return unpacker->container == CONTAINER_GZIP || unpacker->container == CONTAINER_ZLIB;
}

StreamStatus unpacker_next(Unpacker *unpacker, uint8_t *piece, size_t *bytes, Error *error) {
    StreamStatus (*const next)(Unpacker *, Bytes *) = is_deflate(unpacker)                      ? next_deflate
                                                      : unpacker->container == CONTAINER_LZ4    ? next_lz4
                                                      : unpacker->container == CONTAINER_SNAPPY ? next_snappy
                                                                                                : next_plain;
    Bytes out = {.left = unpacker_most_piece_bytes(unpacker)};
    out.at = piece;
    StreamStatus status = STREAM_OK;
    while (status == STREAM_OK && out.left >= (unpacker->within_block ? 1 : unpacker->most_block_bytes))
        status = next(unpacker, &out);
    *bytes = (size_t)(out.at - piece);
    unpacker->place.plain_offset += *bytes;
    if (status == STREAM_UNREADABLE)
        error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
    else if (status == STREAM_CUT_SHORT || status == STREAM_CORRUPT)
        error_set(error, ERROR_FAILED, "the %s data %s", container_name(unpacker->container),
                  status == STREAM_CORRUPT ? "is corrupt" : "ends early");
    return status;
}

bool unpacker_place(const Unpacker *unpacker, PackedPlace *place) {
    *place = unpacker->place;
    place->file_offset -= unpacker->inflater.avail_in;
    return !unpacker->within_block;
}

void unpacker_go_to(Unpacker *unpacker, PackedPlace place, const uint8_t *window) {
    enum { EITHER_HEADER = 32, DEFLATE_WINDOW_BYTES = 1 << MAX_WBITS };
    unpacker->place = place;
    unpacker->within_block = false;
    if (unpacker->snappy) {
        CODEC_SNAPPY.end(unpacker->snappy);
        unpacker->snappy = CODEC_SNAPPY.start();
    }
    if (!is_deflate(unpacker))
        return;
    unpacker->inflater.avail_in = 0;
    inflateReset2(&unpacker->inflater, place.file_offset ? -MAX_WBITS : EITHER_HEADER + MAX_WBITS);
    if (!place.file_offset)
        return;
    const int bits = (int)(place.state % 8);
    unpacker->place.file_offset--;
    if (take(unpacker, 1) == STREAM_OK)
        inflatePrime(&unpacker->inflater, bits, unpacker->input.at[0] >> (8 - bits));
    inflateSetDictionary(&unpacker->inflater, window + WINDOW_BYTES - DEFLATE_WINDOW_BYTES,
                         DEFLATE_WINDOW_BYTES);
}

StreamStatus unpacker_open(const char *path, Unpacker **opened, Error *error) {
    Unpacker *unpacker = NEW(Unpacker, 1);
    char start[LZ4_MOST_HEADER_BYTES] = "";
    *opened = NULL;
    unpacker->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (unpacker->descriptor < 0 || pread(unpacker->descriptor, start, sizeof start, 0) < 0) {
        error_set(error, ERROR_FAILED, "cannot read: %s", strerror(errno));
        unpacker_free(unpacker);
        return STREAM_UNREADABLE;
    }
    unpacker->container = container_of(start);
    /* A piece of deflate ends with the first block that passes its middle, if that fits. */
    unpacker->most_block_bytes = unpacker->container == CONTAINER_LZ4
                                     ? lz4_most_block_bytes((uint8_t)start[5])
                                 : is_deflate(unpacker) ? PIECE_BYTES / 2
                                                        : SNAPPY_MOST_BYTES;
    if (unpacker->container == CONTAINER_SNAPPY)
        unpacker->snappy = CODEC_SNAPPY.start();
    if (is_deflate(unpacker))
        memory_require(inflateInit(&unpacker->inflater) == Z_OK ? unpacker : NULL);
    unpacker_go_to(unpacker, (PackedPlace){0}, NULL);
    *opened = unpacker;
    return STREAM_OK;
}

void unpacker_free(Unpacker *unpacker) {
    if (!unpacker)
        return;
    if (unpacker->descriptor >= 0)
        close(unpacker->descriptor);
    if (unpacker->snappy)
        CODEC_SNAPPY.end(unpacker->snappy);
    if (is_deflate(unpacker))
        inflateEnd(&unpacker->inflater);
    ARRAY_FREE(&unpacker->input);
    free(unpacker);
}

Container unpacker_container(const Unpacker *unpacker) {
    return unpacker->container;
}

size_t unpacker_most_piece_bytes(const Unpacker *unpacker) {
    return MAX(unpacker->most_block_bytes, PIECE_BYTES);
}
