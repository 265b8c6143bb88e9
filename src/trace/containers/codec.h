/* Streaming decompression: one small interface over ISA-L or zlib, liblz4, libsnappy and libzstd. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint8_t *at;
    size_t left;
} Bytes;

static inline void bytes_skip(Bytes *bytes, size_t count) {
    bytes->at += count;
    bytes->left -= count;
}

/* Moves as much as fits, and advances both. */
void bytes_move(Bytes *from, Bytes *to);

typedef enum {
    CODEC_MORE,     /* needs more input or more room */
    CODEC_BOUNDARY, /* all input so far has been given out, and the data may end here */
    CODEC_CORRUPT,
} CodecStatus;

typedef struct {
    void *(*start)(void);
    /* Consumes from `in` and fills `out` until one of them runs out, or up to a boundary. */
    CodecStatus (*step)(void *state, Bytes *in, Bytes *out);
    void (*end)(void *state);
} Codec;

extern const Codec CODEC_STORED, CODEC_DEFLATE, CODEC_GZIP, CODEC_LZ4, CODEC_SNAPPY, CODEC_ZSTD;
/* "ISA-L" or "zlib". */
extern const char INFLATE_LIBRARY[];
