/* Builds a raw recording of one thread. Its code is all generated, so it needs no binary. */
#pragma once

#include "base/text.h"
#include "support/trace_writer.h"
#include "trace/raw/entry.h"

typedef struct {
    ARRAY(Entry) entries;
    Text encodings;
    uint64_t block_count;
    const char *module; /* the path of one for modules.log; or NULL */
} FakeRaw;

/* With its header. */
FakeRaw fake_raw_new(uint64_t pid, uint64_t tid);
void fake_raw_free(FakeRaw *raw);

/* The entry for a new block of that code. */
Entry fake_block(FakeRaw *raw, uint64_t address, uint16_t instrs, const char *bytes, size_t size);
#define FAKE_BLOCK(raw, address, instrs, literal)                                                            \
    fake_block(raw, address, instrs, literal, sizeof(literal) - 1)

static inline Entry raw_marker(uint8_t kind, uint64_t value) {
    return (Entry)(ENTRY_EXTENDED << 5 | EXTENDED_MARKER) << 56 | (Entry)kind << 48 | value;
}

static inline Entry raw_timestamp(uint64_t timestamp_us) {
    return (Entry)ENTRY_TIMESTAMP << 61 | timestamp_us;
}

#define RAW_FOOTER ((Entry)(ENTRY_EXTENDED << 5 | EXTENDED_FOOTER) << 56)

void fake_raw_add(FakeRaw *raw, const Entry *entries, size_t count);
#define RAW_ADD(raw, ...)                                                                                    \
    fake_raw_add(raw, (const Entry[]){__VA_ARGS__}, sizeof((const Entry[]){__VA_ARGS__}) / sizeof(Entry))

/* Into the process's folder under `parent`, which is made. Returns the stream's path, for the caller to free.
 */
char *fake_raw_save(const FakeRaw *raw, const char *parent, Container container);
