#include "trace/containers/codec.h"

#include "base/memory.h"

#include <lz4frame.h>
#include <string.h>
#include <zstd.h>

void bytes_move(Bytes *from, Bytes *to) {
    const size_t count = MIN(from->left, to->left);
    if (count == 0)
        return;
    memcpy(to->at, from->at, count);
    bytes_skip(from, count);
    bytes_skip(to, count);
}

static void *stored_start(void) {
    return NULL;
}

static CodecStatus stored_step(void *state, Bytes *in, Bytes *out) {
    (void)state;
    bytes_move(in, out);
    return in->left ? CODEC_MORE : CODEC_BOUNDARY;
}

const Codec CODEC_STORED = {stored_start, stored_step, free};

static void *lz4_start(void) {
    LZ4F_dctx *context = NULL;
    LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    return memory_require(context);
}

static CodecStatus lz4_step(void *state, Bytes *in, Bytes *out) {
    size_t consumed = in->left, produced = out->left;
    const size_t wanted = LZ4F_decompress(state, out->at, &produced, in->at, &consumed, NULL);
    if (LZ4F_isError(wanted))
        return CODEC_CORRUPT;
    bytes_skip(in, consumed);
    bytes_skip(out, produced);
    return wanted ? CODEC_MORE : CODEC_BOUNDARY;
}

static void lz4_end(void *state) {
    LZ4F_freeDecompressionContext(state);
}

const Codec CODEC_LZ4 = {lz4_start, lz4_step, lz4_end};

static void *zstd_start(void) {
    return memory_require(ZSTD_createDCtx());
}

static CodecStatus zstd_step(void *state, Bytes *in, Bytes *out) {
    ZSTD_inBuffer packed = {in->at, in->left, 0};
    ZSTD_outBuffer plain = {out->at, out->left, 0};
    const size_t wanted = ZSTD_decompressStream(state, &plain, &packed);
    if (ZSTD_isError(wanted))
        return CODEC_CORRUPT;
    bytes_skip(in, packed.pos);
    bytes_skip(out, plain.pos);
    return wanted ? CODEC_MORE : CODEC_BOUNDARY;
}

static void zstd_end(void *state) {
    ZSTD_freeDCtx(state);
}

const Codec CODEC_ZSTD = {zstd_start, zstd_step, zstd_end};

#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>

const char INFLATE_LIBRARY[] = "ISA-L";

static void *inflate_start(bool gzip) {
    struct inflate_state *state = memory_require(malloc(sizeof *state));
    isal_inflate_init(state);
    state->crc_flag = gzip ? ISAL_GZIP : ISAL_DEFLATE;
    return state;
}

/* ISA-L counts the copy that it failed on as output, without having written it. How long that copy was is
 * lost, so the longest there can be is taken off, less what it unpacked ahead and has not handed over. */
static size_t unwritten_bytes(const struct inflate_state *state, int result) {
    const bool in_a_copy = result == ISAL_INVALID_LOOKBACK || result == ISAL_INVALID_SYMBOL;
    const int32_t held_bytes = state->tmp_out_valid - state->tmp_out_processed;
    return in_a_copy ? (size_t)MAX(ISAL_LOOK_AHEAD - held_bytes, 0) : 0;
}

static CodecStatus inflate_step(void *opaque, Bytes *in, Bytes *out) {
    struct inflate_state *state = opaque;
    state->next_in = in->at;
    state->avail_in = (uint32_t)in->left;
    state->next_out = out->at;
    state->avail_out = (uint32_t)out->left;
    const int result = isal_inflate(state);
    const size_t claimed = (size_t)(state->next_out - out->at); /* an error leaves avail_out wrong */
    bytes_skip(out, claimed - MIN(claimed, unwritten_bytes(state, result)));
    if (result != ISAL_DECOMP_OK)
        return CODEC_CORRUPT;
    bytes_skip(in, in->left - state->avail_in);
    return state->block_state == ISAL_BLOCK_FINISH ? CODEC_BOUNDARY : CODEC_MORE;
}

static void inflate_end(void *state) {
    free(state);
}

#else
#include <zlib.h>

const char INFLATE_LIBRARY[] = "zlib";

static void *inflate_start(bool gzip) {
    z_stream *stream = NEW(z_stream, 1);
    return memory_require(inflateInit2(stream, gzip ? 16 + MAX_WBITS : -MAX_WBITS) == Z_OK ? stream : NULL);
}

static CodecStatus inflate_step(void *opaque, Bytes *in, Bytes *out) {
    z_stream *stream = opaque;
    stream->next_in = in->at;
    stream->avail_in = (uInt)in->left;
    stream->next_out = out->at;
    stream->avail_out = (uInt)out->left;
    const int result = inflate(stream, Z_NO_FLUSH);
    bytes_skip(in, in->left - stream->avail_in);
    bytes_skip(out, out->left - stream->avail_out);
    if (result == Z_STREAM_END)
        return CODEC_BOUNDARY;
    return result == Z_OK || result == Z_BUF_ERROR ? CODEC_MORE : CODEC_CORRUPT;
}

static void inflate_end(void *state) {
    inflateEnd(state);
    free(state);
}
#endif

static void *deflate_start(void) {
    return inflate_start(false);
}

static void *gzip_start(void) {
    return inflate_start(true);
}

const Codec CODEC_DEFLATE = {deflate_start, inflate_step, inflate_end};
const Codec CODEC_GZIP = {gzip_start, inflate_step, inflate_end};
