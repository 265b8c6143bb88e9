/* Streams that compress what is written to them. */
#pragma once

#include <stdio.h>

typedef enum {
    COMPRESS_NONE,
    COMPRESS_GZIP,
    COMPRESS_XZ,
    COMPRESS_DEFLATE /* for a member of a zip */
} Compression;

/* By the path's ending: .gz or .xz. */
Compression compression_of(const char *path);
/* With its dot; empty for none. */
const char *compression_ending(Compression compression);

/* Closing the result finishes what it writes to `out`, and leaves that open. */
FILE *compress_into(FILE *out, Compression compression);
