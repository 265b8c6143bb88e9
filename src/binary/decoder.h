/* What an instruction's bytes say: Zydis reads x86, and Capstone reads Arm. */
#pragma once

#include "base/text.h"
#include "binary/architecture.h"
#include "binary/registers.h"

/* Whether it reads and writes memory in one step that no other core can come between. */
bool is_atomic(Architecture architecture, const Encoding *encoding);

typedef struct Disassembler Disassembler;

/* For one thread at a time. */
Disassembler *disassembler_new(Architecture architecture);
void disassembler_free(Disassembler *disassembler);

/* Appends the instruction in words, or else its bytes. `address` is as in the trace, where Thumb code is odd.
 */
void disassemble(Disassembler *disassembler, const Encoding *encoding, uint64_t address, Text *text);

Registers decode_registers(Disassembler *disassembler, const Encoding *encoding, uint64_t address);
