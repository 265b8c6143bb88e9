#include "base/compress.h"

#include <lzma.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/memory.h"
#include "base/text.h"

/* The quickest levels: these files are large, and higher ones gain little for much time. */
enum { GZIP_LEVEL = 1, XZ_PRESET = 1, BUFFER_BYTES = 1 << 16 };

typedef struct {
    FILE *out;
    Compression compression;
    z_stream gzip;
    lzma_stream xz;
    uint8_t buffer[BUFFER_BYTES];
} Compressor;

const char *compression_ending(Compression compression) {
    return compression == COMPRESS_GZIP ? ".gz" : compression == COMPRESS_XZ ? ".xz" : "";
}

Compression compression_of(const char *path) {
    return text_ends_with(path, ".gz") || text_ends_with(path, ".gz/")   ? COMPRESS_GZIP
           : text_ends_with(path, ".xz") || text_ends_with(path, ".xz/") ? COMPRESS_XZ
                                                                         : COMPRESS_NONE;
}

static bool pump_gzip(Compressor *compressor, const uint8_t *bytes, size_t size, bool finish) {
    z_stream *stream = &compressor->gzip;
    stream->next_in = (Bytef *)bytes;
    stream->avail_in = (uInt)size;
    do {
        stream->next_out = compressor->buffer;
        stream->avail_out = BUFFER_BYTES;
        deflate(stream, finish ? Z_FINISH : Z_NO_FLUSH);
        fwrite(compressor->buffer, 1, BUFFER_BYTES - stream->avail_out, compressor->out);
    } while (stream->avail_out == 0);
    return !ferror(compressor->out);
}

static bool pump_xz(Compressor *compressor, const uint8_t *bytes, size_t size, bool finish) {
    lzma_stream *stream = &compressor->xz;
    lzma_ret status = LZMA_OK;
    stream->next_in = bytes;
    stream->avail_in = size;
    while (status == LZMA_OK && (finish || stream->avail_in)) {
        stream->next_out = compressor->buffer;
        stream->avail_out = BUFFER_BYTES;
        status = lzma_code(stream, finish ? LZMA_FINISH : LZMA_RUN);
        fwrite(compressor->buffer, 1, BUFFER_BYTES - stream->avail_out, compressor->out);
    }
    return status <= LZMA_STREAM_END && !ferror(compressor->out);
}

static bool pump(Compressor *compressor, const void *bytes, size_t size, bool finish) {
    if (compressor->compression == COMPRESS_NONE)
        return finish || fwrite(bytes, 1, size, compressor->out) == size;
    return (compressor->compression == COMPRESS_GZIP ? pump_gzip : pump_xz)(compressor, bytes, size, finish);
}

static ssize_t write_some(void *compressor, const char *bytes, size_t size) {
    return pump(compressor, bytes, size, false) ? (ssize_t)size : 0;
}

static int finish(void *cookie) {
    Compressor *compressor = cookie;
    const bool written = pump(compressor, NULL, 0, true);
    deflateEnd(&compressor->gzip);
    lzma_end(&compressor->xz);
    free(compressor);
    return written ? 0 : EOF;
}

FILE *compress_into(FILE *out, Compression compression) {
    enum { GZIP_WINDOW_BITS = 15 + 16, GZIP_MEMORY_LEVEL = 8 };
    Compressor *compressor = NEW(Compressor, 1);
    compressor->out = out;
    compressor->compression = compression;
    const bool ready = compression == COMPRESS_GZIP
                           ? deflateInit2(&compressor->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS,
                                          GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK
                           : compression == COMPRESS_NONE ||
                                 lzma_easy_encoder(&compressor->xz, XZ_PRESET, LZMA_CHECK_CRC64) == LZMA_OK;
    return memory_require(
        ready ? fopencookie(compressor, "w", (cookie_io_functions_t){.write = write_some, .close = finish})
              : NULL);
}
