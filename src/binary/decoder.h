/* What an instruction's bytes say: Zydis reads x86, and Capstone reads Arm. */
#pragma once

#include "base/text.h"
#include "binary/architecture.h"
#include "binary/registers.h"

/* What an instruction has to do with other threads. An atomic one reads and writes memory in a step that no
 * other core can come between. */
typedef enum {
    CONCURRENCY_NONE,
    CONCURRENCY_PAUSE, /* it only lets time pass */
    CONCURRENCY_SWAP, /* atomic: it puts a value in, perhaps only in place of a given one, and learns what was
                         there */
    CONCURRENCY_FETCH,  /* atomic arithmetic that learns what was there */
    CONCURRENCY_UPDATE, /* other atomic arithmetic */
} Concurrency;

/* The first eight bytes are enough. */
Concurrency concurrency_of(Architecture architecture, const Encoding *encoding);

typedef struct Disassembler Disassembler;

/* For one thread at a time. */
Disassembler *disassembler_new(Architecture architecture);
void disassembler_free(Disassembler *disassembler);

/* Appends the instruction in words, or else its bytes. `address` is as in the trace, where Thumb code is odd.
 */
void disassemble(Disassembler *disassembler, const Encoding *encoding, uint64_t address, Text *text);

Registers decode_registers(Disassembler *disassembler, const Encoding *encoding, uint64_t address);
