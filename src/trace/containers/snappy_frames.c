/* Snappy's framing format, which libsnappy leaves to its users, with DynamoRIO's two unchecked kinds. */
#include "trace/containers/codec.h"

#include "base/checksum.h"
#include "base/memory.h"

#include <snappy-c.h>
#include <string.h>

enum { HEADER_BYTES = 4, CHECKSUM_BYTES = 4, BLOCK_MAX_BYTES = 65536, BODY_MAX_BYTES = 2 * BLOCK_MAX_BYTES };

typedef enum {
    FRAME_COMPRESSED,
    FRAME_STORED,
    FRAME_COMPRESSED_UNCHECKED,
    FRAME_STORED_UNCHECKED,
    FRAME_FIRST_SKIPPABLE = 0x80,
} FrameKind;

typedef struct {
    size_t gathered_bytes, skip_bytes;
    Bytes decoded; /* what is still to be given out */
    uint8_t frame[HEADER_BYTES + BODY_MAX_BYTES];
    uint8_t block[BLOCK_MAX_BYTES];
} Frames;

static void *frames_start(void) {
    return NEW(Frames, 1);
}

static bool gather(Frames *frames, Bytes *in, size_t wanted_bytes) {
    if (frames->gathered_bytes < wanted_bytes) {
        Bytes room = {frames->frame + frames->gathered_bytes, wanted_bytes - frames->gathered_bytes};
        bytes_move(in, &room);
        frames->gathered_bytes = wanted_bytes - room.left;
    }
    return frames->gathered_bytes >= wanted_bytes;
}

static bool decode(Frames *frames, FrameKind kind, Bytes body) {
    const bool checked = kind == FRAME_COMPRESSED || kind == FRAME_STORED;
    uint32_t stated = 0;
    if (checked) {
        if (body.left < CHECKSUM_BYTES)
            return false;
        memcpy(&stated, body.at, CHECKSUM_BYTES);
        bytes_skip(&body, CHECKSUM_BYTES);
    }
    if (kind == FRAME_COMPRESSED || kind == FRAME_COMPRESSED_UNCHECKED) {
        size_t size = sizeof frames->block;
        if (snappy_uncompress((const char *)body.at, body.left, (char *)frames->block, &size) != SNAPPY_OK)
            return false;
        body = (Bytes){frames->block, size};
    }
    if (checked) {
        const uint32_t crc = checksum_crc32c(body.at, body.left);
        if ((crc >> 15 | crc << 17) + UINT32_C(0xa282ead8) != stated)
            return false;
    }
    frames->decoded = body;
    return true;
}

static CodecStatus frames_step(void *state, Bytes *in, Bytes *out) {
    Frames *frames = state;
    for (;;) {
        bytes_move(&frames->decoded, out);
        const size_t skipped = MIN(frames->skip_bytes, in->left);
        bytes_skip(in, skipped);
        frames->skip_bytes -= skipped;
        if (frames->decoded.left || frames->skip_bytes)
            return CODEC_MORE;
        if (!gather(frames, in, HEADER_BYTES))
            return frames->gathered_bytes ? CODEC_MORE : CODEC_BOUNDARY;

        const uint8_t *header = frames->frame;
        const size_t body_bytes = header[1] | (size_t)header[2] << 8 | (size_t)header[3] << 16;
        if (header[0] >= FRAME_FIRST_SKIPPABLE) {
            frames->skip_bytes = body_bytes;
        } else {
            if (header[0] > FRAME_STORED_UNCHECKED || body_bytes > BODY_MAX_BYTES)
                return CODEC_CORRUPT;
            if (!gather(frames, in, HEADER_BYTES + body_bytes))
                return CODEC_MORE;
            if (!decode(frames, (FrameKind)header[0], (Bytes){frames->frame + HEADER_BYTES, body_bytes}))
                return CODEC_CORRUPT;
        }
        frames->gathered_bytes = 0;
    }
}

const Codec CODEC_SNAPPY = {frames_start, frames_step, free};
