/* Lists the chunks of a zip, from its directory or, when that is lost, from the members' own headers. */
#pragma once

#include "base/memory.h"

#include <stdint.h>
#include <zip.h>

typedef struct {
    uint64_t number;   /* from its name */
    uint64_t location; /* libzip's index; for a salvaged member, the file offset of its data */
    uint64_t packed_bytes, plain_bytes;
    uint32_t crc;
    uint16_t method;
    bool checkable; /* `plain_bytes` and `crc` are known */
} ZipMember;

typedef ARRAY(ZipMember) ZipMembers;

/* Both give the members named chunk.N, in numeric order. */
ZipMembers zip_members_list(zip_t *archive);
ZipMembers zip_members_salvage(int descriptor, uint64_t file_bytes);

/* Whether any member is named like a trace file, as in a zip of a trace's folder. */
bool zip_holds_trace_files(zip_t *archive);
