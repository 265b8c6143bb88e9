/* Writes a zip whose members come already deflated. libzip would want them all before it wrote the first. */
#pragma once

#include "base/text.h"
#include "base/units.h"

typedef struct {
    Word name;
    uint64_t offset, packed_bytes, plain_bytes;
    uint32_t crc;
} ZipEntry;

typedef struct {
    FILE *out; /* a file, since each member's header is completed after it */
    ARRAY(ZipEntry) entries;
} ZipWriter;

/* Between these two, the member's bytes go to `out`. */
void zip_begin_member(ZipWriter *zip, Word name);
void zip_end_member(ZipWriter *zip, uint64_t plain_bytes, uint32_t crc);
/* Closes the file, and returns whether every write succeeded. */
bool zip_finish(ZipWriter *zip);
