/* The entries of a raw stream, as a 64-bit tracer writes them. The top three bits are the type. */
#pragma once

#include "trace/record.h"

typedef uint64_t Entry;

typedef enum {
    ENTRY_ADDRESS = 0,
    ENTRY_BLOCK = 1,
    ENTRY_THREAD = 2,
    ENTRY_PROCESS = 3,
    ENTRY_TIMESTAMP = 4,
    ENTRY_HIGH_BLOCK = 5,
    ENTRY_EXTENDED = 6,
    ENTRY_HIGH_ADDRESS = 7,
} EntryType;

typedef enum {
    EXTENDED_OLD_HEADER,
    EXTENDED_FOOTER,
    EXTENDED_MARKER,
    EXTENDED_ACCESS,
    EXTENDED_HEADER
} ExtendedKind;

/* Kinds of marker that a converted trace never has. */
enum { RAW_MARKER_UPPER_HALF = 8, RAW_MARKER_STOPPED_AT = 42, RAW_MARKER_SIGNAL = 45 };

enum { RAW_VERSION_OLDEST = 7, RAW_VERSION_NEWEST = 8, GENERATED_CODE = UINT16_MAX };

static inline EntryType entry_type(Entry entry) {
    return (EntryType)(entry >> 61);
}

static inline bool entry_is_address(Entry entry) {
    return entry_type(entry) == ENTRY_ADDRESS || entry_type(entry) == ENTRY_HIGH_ADDRESS;
}

static inline bool entry_is_block(Entry entry) {
    return entry_type(entry) == ENTRY_BLOCK || entry_type(entry) == ENTRY_HIGH_BLOCK;
}

/* Of a thread, a process or a timestamp. */
static inline uint64_t entry_number(Entry entry) {
    return entry & BITS(0, 60);
}

/* From its module's start. For generated code, the block's number in encodings.bin. */
static inline uint64_t entry_block_offset(Entry entry) {
    return entry & BITS(0, 32);
}

/* A row of modules.log, or GENERATED_CODE. */
static inline uint16_t entry_block_segment(Entry entry) {
    return (uint16_t)(entry >> 33);
}

static inline uint16_t entry_block_instrs(Entry entry) {
    return (uint16_t)(entry >> 49 & BITS(0, 11));
}

static inline bool entry_is_extended(Entry entry, ExtendedKind kind) {
    return entry >> 56 == (ENTRY_EXTENDED << 5 | kind);
}

/* A marker's value, or a header's file type. */
static inline uint64_t entry_value(Entry entry) {
    return entry & BITS(0, 47);
}

/* A marker's kind, or a header's version. */
static inline uint8_t entry_detail(Entry entry) {
    return (uint8_t)(entry >> 48);
}

static inline bool entry_is_marker(Entry entry, unsigned kind) {
    return entry_is_extended(entry, EXTENDED_MARKER) && entry_detail(entry) == kind;
}
