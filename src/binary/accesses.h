/* What an x86-64 instruction does with memory, by DynamoRIO's reckoning. A raw trace holds only addresses, so
 * it can be read only by one who agrees with the tracer on every operand. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    FLOW_NEXT,
    FLOW_SYSCALL,
    FLOW_SYSENTER,
    FLOW_JUMP, /* from here on they are branches */
    FLOW_CONDITIONAL,
    FLOW_CALL,
    FLOW_INDIRECT_JUMP, /* and from here on indirect */
    FLOW_INDIRECT_CALL,
    FLOW_RETURN,
} Flow;

typedef enum {
    ACCESS_LOAD,
    ACCESS_STORE,
    ACCESS_PREFETCH,
    ACCESS_PREFETCH_T0,
    ACCESS_PREFETCH_T1,
    ACCESS_PREFETCH_T2,
    ACCESS_PREFETCH_NTA,
    ACCESS_FLUSH,
} AccessKind;

typedef enum {
    ADDRESS_COMPUTED, /* with an index or a segment */
    ADDRESS_BASED,    /* a register plus the displacement */
    ADDRESS_RELATIVE, /* the next instruction's address plus the displacement */
    ADDRESS_ABSOLUTE, /* the displacement */
} AddressForm;

enum { GENERAL_REGISTERS = 16, MOST_ACCESSES = 3 };

typedef struct {
    int64_t displacement;
    uint16_t bytes;
    uint8_t kind; /* AccessKind */
    uint8_t form; /* AddressForm */
    uint8_t base; /* the register's number; plus GENERAL_REGISTERS if only its low half counts */
} Access;

typedef struct {
    Access accesses[MOST_ACCESSES]; /* loads first */
    int32_t target;                 /* of a direct branch, from the next instruction */
    uint16_t writes;                /* a bit for each general register */
    uint8_t length, access_count;
    uint8_t flow;        /* Flow */
    bool is_conditional; /* what it does depends on flags or a mask */
    bool repeats;        /* a string instruction with a prefix */
    bool gathers;        /* or scatters: its one access happens for each chosen element */
} DecodedInstr;

/* False if the bytes start with no instruction. */
bool decode_accesses(const uint8_t *bytes, size_t size, DecodedInstr *instr);
