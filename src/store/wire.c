#include "store/wire.h"

#include <stdlib.h>
#include <string.h>

uint64_t wire_number(Wire *wire, uint64_t value, uint64_t most) {
    if (!wire_reads(wire)) {
        uint64_t rest = value;
        for (; rest >= 0x80; rest >>= 7)
            putc_unlocked((uint8_t)(rest | 0x80), wire->out);
        putc_unlocked((uint8_t)rest, wire->out);
        return value;
    }
    value = 0;
    for (int shift = 0; !wire->failed && wire->at < wire->end && shift < 64; shift += 7) {
        value |= (uint64_t)(*wire->at & 0x7f) << shift;
        if (*wire->at++ < 0x80) {
            wire->failed = value > most;
            return wire->failed ? 0 : value;
        }
    }
    wire->failed = true;
    return 0;
}

uint64_t wire_near(Wire *wire, uint64_t value, uint64_t base) {
    const uint64_t difference = value - base,
                   folded = wire_number(wire, difference << 1 ^ -(difference >> 63), UINT64_MAX);
    return base + (folded >> 1 ^ -(folded & 1));
}

uint32_t wire_id_or_none(Wire *wire, uint32_t id, size_t count) {
    return (uint32_t)wire_number(wire, id + 1U, count) - 1;
}

/* The machine is little-endian, as record.h asserts. */
void wire_store(const Wire *wire, void *field, size_t bytes, uint64_t value) {
    if (wire_reads(wire))
        memcpy(field, &value, bytes);
}

size_t wire_count(Wire *wire, size_t count) {
    count = wire_number(wire, count, SIZE_MAX);
    wire_require(wire, count <= (size_t)(wire->end - wire->at));
    return wire->failed ? 0 : count;
}

void wire_items(Wire *wire, void *items_field, size_t *count, size_t *capacity, size_t item_bytes) {
    const size_t length = wire_count(wire, *count);
    if (!wire_reads(wire) || length == 0)
        return;
    const void *items = memory_zeroed(length, item_bytes);
    memcpy(items_field, (const void *)&items, sizeof items);
    *count = *capacity = length;
}

void wire_text(Wire *wire, char **text) {
    const size_t length = wire_count(wire, wire_reads(wire) ? 0 : strlen(*text));
    if (wire_reads(wire)) {
        *text = memory_require(strndup((const char *)wire->at, length));
        wire->at += length;
    } else {
        fwrite(*text, 1, length, wire->out);
    }
}

void wire_text_or_none(Wire *wire, char **text) {
    char *own = *text ? *text : "";
    wire_text(wire, &own);
    if (wire_reads(wire) && *own)
        *text = own;
    else if (wire_reads(wire))
        free(own);
}

void wire_messages(Wire *wire, Messages *messages) {
    WIRE_LIST(wire, messages);
    ARRAY_EACH (message, messages)
        wire_text(wire, message);
}
