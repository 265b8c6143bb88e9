/* The instructions, loads and stores of a made-up program: loops of branching code and calls, over stacks,
 * arrays and hash tables. It has about as many records to an instruction as a recording of xz, and packs
 * about as well.
 */
#pragma once

#include "base/memory.h"
#include "trace/record.h"

/* Far longer than any compressor's window, so a trace may use it over and over. */
enum { PROGRAM_INSTRS = 1 << 20 };

typedef struct {
    ARRAY(Record) records;
    ARRAY(uint32_t) first_record; /* of each instruction, and one past the last */
} ProgramRun;

ProgramRun program_run_new(uint64_t seed);
void program_run_free(ProgramRun *run);

static inline Record make_record(RecordType type, uint16_t size, uint64_t value) {
    return (Record){(uint16_t)type, size, (uint32_t)value, (uint32_t)(value >> 32)};
}
