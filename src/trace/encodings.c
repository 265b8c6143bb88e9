#include "trace/encodings.h"

#include <string.h>

void encoding_extend(Encoding *encoding, const Record *record) {
    const uint64_t value = record_value(record);
    const size_t size = MIN(MIN(record->size, sizeof value), sizeof encoding->bytes - encoding->size);
    memcpy(encoding->bytes + encoding->size, &value, size);
    encoding->size += (uint8_t)size;
}

void encodings_follow(Encodings *encodings, const Record *records, size_t count) {
    for (const Record *record = records; record < records + count; record++) {
        if (record->type == RECORD_ENCODING) {
            encoding_extend(&encodings->pending, record);
        } else if (encodings->pending.size &&
                   (record_is_instruction(record) || record->type == RECORD_MAYBE_INSTR)) {
            uint64_t *place = map_at(&encodings->places, record_value(record));
            if (!*place) {
                ARRAY_PUSH(&encodings->known, (Encoding){0});
                *place = encodings->known.count;
            }
            encodings->known.at[*place - 1] = encodings->pending;
            encodings->pending = (Encoding){0};
        }
    }
}

const Encoding *encodings_find(const Encodings *encodings, uint64_t address) {
    const uint64_t place = map_get(&encodings->places, address);
    return place ? &encodings->known.at[place - 1] : NULL;
}

void encodings_free(Encodings *encodings) {
    map_free(&encodings->places);
    ARRAY_FREE(&encodings->known);
}
