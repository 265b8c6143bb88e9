/* The bytes of instructions, as the trace gives them: before an instruction's first run in each chunk, and
 * again if they change. Whoever wants them must therefore follow every record from the chunk's start. */
#pragma once

#include "base/map.h"
#include "base/memory.h"
#include "binary/architecture.h"
#include "trace/record.h"

/* Empty when zeroed. */
typedef struct {
    Map places; /* address -> index + 1 */
    ARRAY(Encoding) known;
    Encoding pending; /* of the next instruction */
} Encodings;

/* Adds the bytes of a RECORD_ENCODING. */
void encoding_extend(Encoding *encoding, const Record *record);

void encodings_follow(Encodings *encodings, const Record *records, size_t count);
/* The latest for the address in an instruction's record, or NULL. It holds until more records are followed.
 */
const Encoding *encodings_find(const Encodings *encodings, uint64_t address);
void encodings_free(Encodings *encodings);
