#include "base/compress.h"

#include <lzma.h>
#include <stdlib.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

#include "base/memory.h"
#include "base/text.h"

/* The quickest levels: these files are large, and higher ones gain little for much time. */
enum { DEFLATE_LEVEL = 1, XZ_PRESET = 1, BUFFER_BYTES = 1 << 16 };

typedef struct {
    FILE *out;
    Compression compression;
    lzma_stream xz;
#ifdef HAVE_ISAL
    struct isal_zstream deflater;
    uint8_t tables[ISAL_DEF_LVL1_DEFAULT];
#else
    z_stream deflater;
#endif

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

#ifdef HAVE_ISAL
static bool start_deflating(Compressor *compressor) {
    struct isal_zstream *stream = &compressor->deflater;
    isal_deflate_init(stream);
    stream->gzip_flag = compressor->compression == COMPRESS_GZIP ? IGZIP_GZIP : IGZIP_DEFLATE;
    stream->level = DEFLATE_LEVEL;
    stream->level_buf = compressor->tables;
    stream->level_buf_size = sizeof compressor->tables;
    return true;
}

static void deflate_some(Compressor *compressor, bool finish) {
    compressor->deflater.end_of_stream = finish;
    isal_deflate(&compressor->deflater);
}
#else
static bool start_deflating(Compressor *compressor) {
    enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
    return deflateInit2(&compressor->deflater, DEFLATE_LEVEL, Z_DEFLATED,
                        compressor->compression == COMPRESS_GZIP ? GZIP_HEADER + MAX_WBITS : -MAX_WBITS,
                        MEMORY_LEVEL, Z_DEFAULT_STRATEGY) == Z_OK;
}

static void deflate_some(Compressor *compressor, bool finish) {
    if (deflate(&compressor->deflater, finish ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_END)
        deflateEnd(&compressor->deflater);
}
#endif

static bool pump_deflate(Compressor *compressor, const uint8_t *bytes, size_t size, bool finish) {
    compressor->deflater.next_in = (uint8_t *)bytes;
    compressor->deflater.avail_in = (uint32_t)size;
    do {
        compressor->deflater.next_out = compressor->buffer;
        compressor->deflater.avail_out = BUFFER_BYTES;
        deflate_some(compressor, finish);
        fwrite(compressor->buffer, 1, BUFFER_BYTES - compressor->deflater.avail_out, compressor->out);
    } while (compressor->deflater.avail_out == 0);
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
    return (compressor->compression == COMPRESS_XZ ? pump_xz : pump_deflate)(compressor, bytes, size, finish);
}

static ssize_t write_some(void *compressor, const char *bytes, size_t size) {
    return pump(compressor, bytes, size, false) ? (ssize_t)size : 0;
}

static int finish(void *cookie) {
    Compressor *compressor = cookie;
    const bool written = pump(compressor, NULL, 0, true);

    lzma_end(&compressor->xz);
    free(compressor);
    return written ? 0 : EOF;
}

FILE *compress_into(FILE *out, Compression compression) {

    Compressor *compressor = NEW(Compressor, 1);
    compressor->out = out;
    compressor->compression = compression;
    const bool ready = compression == COMPRESS_XZ
                           ? lzma_easy_encoder(&compressor->xz, XZ_PRESET, LZMA_CHECK_CRC64) == LZMA_OK
                           : compression == COMPRESS_NONE || start_deflating(compressor);
    return memory_require(
        ready ? fopencookie(compressor, "w", (cookie_io_functions_t){.write = write_some, .close = finish})
              : NULL);
}
