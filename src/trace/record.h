/* The records of a drmemtrace file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are read in place");

/* As a 64-bit tracer writes it. A stream widens the 8-byte records of a 32-bit tracer to this. */
typedef struct {
    uint16_t type, size;
    uint32_t value_low, value_high;
} Record;

static inline uint64_t record_value(const Record *record) {
    return (uint64_t)record->value_high << 32 | record->value_low;
}

static inline void record_set_value(Record *record, uint64_t value) {
    memcpy((char *)record + offsetof(Record, value_low), &value, sizeof value);
}

static inline Record record_of(uint16_t type, uint16_t size, uint64_t value) {
    return (Record){type, size, (uint32_t)value, (uint32_t)(value >> 32)};
}

typedef enum {
    RECORD_LOAD = 0,
    RECORD_STORE = 1,
    RECORD_PREFETCH = 2, /* and after it those for each level of x86 */

    RECORD_INSTR = 10,
    RECORD_JUMP = 11,
    RECORD_INDIRECT_JUMP = 12,
    RECORD_BRANCH = 13,
    RECORD_CALL = 14,
    RECORD_INDIRECT_CALL = 15,
    RECORD_RETURN = 16,
    RECORD_BUNDLE = 17,
    RECORD_INSTR_FLUSH = 18, /* with size 0, the record of the next type follows and holds the end */
    RECORD_INSTR_FLUSH_END = 19,
    RECORD_DATA_FLUSH = 20,
    RECORD_DATA_FLUSH_END = 21,
    RECORD_THREAD = 22,
    RECORD_THREAD_EXIT = 23,
    RECORD_PID = 24,
    RECORD_HEADER = 25,
    RECORD_FOOTER = 26,
    RECORD_MARKER = 28,
    RECORD_REPEAT = 29,
    RECORD_MAYBE_INSTR = 30, /* an instruction, unless it has the address of the one before */
    RECORD_SYSENTER = 31,
    RECORD_ENCODING = 47,
    RECORD_BRANCH_TAKEN = 48,
    RECORD_BRANCH_NOT_TAKEN = 49,
    RECORD_LAST_KNOWN = 49,
} RecordType;

/* A marker's kind is in its `size`. */
typedef enum {
    MARKER_SIGNAL = 0,
    MARKER_SIGNAL_RETURN = 1,
    MARKER_TIMESTAMP = 2,
    MARKER_CPU = 3,
    MARKER_FUNCTION = 4,
    MARKER_RETURN_ADDRESS = 5,
    MARKER_ARGUMENT = 6,
    MARKER_RETURN_VALUE = 7,
    MARKER_FILE_TYPE = 9,
    MARKER_LINE_BYTES = 10,
    MARKER_UNFILTERED_INSTRS = 11,
    MARKER_VERSION = 12,
    MARKER_RSEQ_ABORT = 13,
    MARKER_WINDOW = 14,
    MARKER_CHUNK_INSTRS = 20,
    MARKER_CHUNK_END = 21,
    MARKER_RECORD_ORDINAL = 22,
    MARKER_RSEQ_ENTRY = 24,
    MARKER_SYSCALL = 25,
    MARKER_MAYBE_BLOCKING = 26,
    MARKER_KERNEL_CALL_START = 27,
    MARKER_KERNEL_CALL_END = 28,
    MARKER_BRANCH_TARGET = 29,
    MARKER_SYSCALL_FAILED = 30,
    MARKER_HAND_OFF = 31,
    MARKER_WAIT = 32,
    MARKER_IDLE = 33,
    MARKER_KERNEL_SWITCH_START = 34,
    MARKER_KERNEL_SWITCH_END = 35,
    MARKER_PARK = 37,
    MARKER_UNPARK = 38,
    MARKER_TIMEOUT = 39,
    MARKER_SIGNAL_NUMBER = 40,
    MARKER_UNCOMPLETED = 41,
    MARKER_INTERRUPT_START = 43,
    MARKER_INTERRUPT_END = 44,
} MarkerKind;

typedef enum {
    FILE_TYPE_EVERY_ADDRESS = 0x2, /* the raw stream leaves none out */
    FILE_TYPE_NO_DATA = 0x4,
    FILE_TYPE_AARCH64 = 0x8,
    FILE_TYPE_ARM = 0x10,
    FILE_TYPE_X86 = 0x20,
    FILE_TYPE_X86_64 = 0x40,
    FILE_TYPE_FILTERED = 0x1 | 0x80 | 0x100,
    FILE_TYPE_INSTRS_FILTERED = 0x1 | 0x80,
    FILE_TYPE_ENCODINGS = 0x200,
    FILE_TYPE_SYSCALL_NUMBERS = 0x400,
    FILE_TYPE_BLOCKING_SYSCALLS = 0x800,
    FILE_TYPE_KERNEL = 0x1000 | 0x8000,
    FILE_TYPE_CORE_SHARDED = 0x10000,
    FILE_TYPE_SYNTHETIC_ISA = 0x20000,
    FILE_TYPE_WHOLE_SYSTEM = 0x40000,
} FileTypeBit;

enum {
    VERSION_START_TIMESTAMPS = 4, /* before: a timestamp tells when the buffer after it ended */
    VERSION_BOTH_TIMESTAMPS = 6,  /* from here: at the start and stop of buffers and system calls */
    VERSION_NEWEST_KNOWN = 7,
};

/* The address of every instruction of a raw stream whose code the tracer did not save. */
enum { UNKNOWN_CODE_ADDRESS = 1 };

/* Timestamps count microseconds from 1601. */
#define UNIX_EPOCH_TIMESTAMP_US UINT64_C(11644473600000000)

#define BIT(position) (UINT64_C(1) << (position))
#define BITS(first, last) (BIT((last) + 1) - BIT(first))

/* Each is one instruction, unless its size is 0. */
#define INSTRUCTION_TYPES (BITS(10, 16) | BIT(31) | BITS(48, 49))

static inline bool record_is_instruction(const Record *record) {
    return record->type < 64 && (INSTRUCTION_TYPES >> record->type & 1) && record->size != 0;
}

/* With the first of the bytes, or as many as it holds. */
static inline Record encoding_record(const uint8_t *bytes, size_t count) {
    uint64_t value = 0;
    count = count < sizeof value ? count : sizeof value;
    memcpy(&value, bytes, count);
    return record_of(RECORD_ENCODING, (uint16_t)count, value);
}

static inline bool record_is_indirect_branch(const Record *record) {
    return record->type == RECORD_INDIRECT_JUMP || record->type == RECORD_INDIRECT_CALL ||
           record->type == RECORD_RETURN;
}

static inline bool record_is_marker(const Record *record, MarkerKind kind) {
    return record->type == RECORD_MARKER && record->size == kind;
}

/* Function ids from here on are this base plus a system call number. */
static inline uint64_t syscall_function_base(bool narrow) {
    return narrow ? BIT(16) : BIT(32);
}

/* The full value of a timestamp, given the one before it. A 32-bit tracer keeps only the low half, which
 * wraps: a small step back is a step back, and anything else is time moving on. */
static inline uint64_t timestamp_unwrapped(uint64_t value, uint64_t previous_us, bool narrow) {
    const uint32_t back_us = (uint32_t)previous_us - (uint32_t)value;
    if (!narrow)
        return value;
    return back_us < BIT(28) ? previous_us - back_us : previous_us + (uint32_t)-back_us;
}
