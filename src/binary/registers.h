/* The registers that an instruction reads and writes, numbered for ChampSim. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* ChampSim fixes the first three. Any other has one number for all its widths. */
enum {
    REGISTER_STACK = 6,
    REGISTER_FLAGS = 25,
    REGISTER_NEXT = 26,
    FIRST_GENERAL = 32,
    FIRST_VECTOR = 64,
    FIRST_MASK = 96,
    FIRST_FLOAT = 112,
    REGISTER_OTHER = 255,
};

/* The first few, with 0 for none. The instruction pointer is left out. */
typedef struct {
    uint8_t written[2], read[4];
    bool known; /* false if the instruction could not be decoded */
} Registers;

/* Both pass over 0, and a number that they already have. */
void registers_read(Registers *registers, int number);
void registers_write(Registers *registers, int number);

/* By name, which stays the same from one version of Capstone to the next. 0 if it is no register that counts.
 */
int arm_register_number(const char *name);

/* From an instruction's words, since Capstone 4 mistakes the operands of aliases such as cmp, lsl and mov. */
Registers aarch64_registers(const char *mnemonic, const char *operands);
