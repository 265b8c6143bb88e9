/* The blocks that a raw stream has met, each decoded once into the records that it stands for.
 *
 * The stream has an entry for a block, and then an address for only some of its accesses. So a block's
 * records are a template, and a list says which address goes where. Most of a stream is one plain block after
 * another, and basic_blocks_run() takes such a run without looking at any instruction. */
#pragma once

#include "trace/counts.h"
#include "trace/raw/process.h"

typedef ARRAY(Record) Records;

typedef struct {
    uint16_t record, address; /* places in the template, and among the block's addresses */
    int32_t displacement;
} AddressSlot;

static inline uint64_t slot_address(const AddressSlot *slot, const Entry *addresses) {
    return addresses[slot->address] + (uint64_t)(int64_t)slot->displacement;
}

/* What the block has before one of its instructions. */
typedef struct {
    uint16_t records, addresses;
    uint32_t bytes;
} BlockPrefix;

typedef struct {
    Record *records; /* an indirect branch has its target's marker before it */
    AddressSlot *slots;
    uint64_t address, target;
    uint16_t record_count, slot_count, address_count, instr_count;
    uint16_t last_record;   /* that of its last instruction */
    uint16_t last_types[2]; /* its type if it does not lead to `target`, and if it does */
    uint8_t flow;           /* Flow, of that instruction */
    bool repeats, gathers;  /* such an instruction is a block by itself, with as many addresses as happened */

    const uint8_t *bytes;  /* NULL if the code is unknown */
    BlockPrefix *prefixes; /* one more than there are instructions */
} BasicBlock;

static inline uint64_t block_address_of(const BasicBlock *block, size_t instr) {
    return block->address + block->prefixes[instr].bytes;
}

typedef struct {
    Entry entry;
    BasicBlock *block;
    uint64_t counts;           /* packed */
    uint32_t start, onward[2]; /* the low halves of its address, and of those that it can lead to */
    uint16_t plain_addresses;  /* its addresses, once a run may take it; until then, more than any has */
    bool leads_anywhere;
    bool starts_plainly; /* a run can take it, and its first instruction is no branch */
} KnownBlock;

static inline bool block_leads_to(const KnownBlock *known, uint64_t address) {
    return known->leads_anywhere | ((uint32_t)address == known->onward[0]) |
           ((uint32_t)address == known->onward[1]);
}

typedef struct {
    RawProcess *process;
    uint64_t type_bits;
    uint16_t line_bytes;
    KnownBlock *table;
    size_t count, capacity;
    ARRAY(DecodedInstr) instrs;
} BasicBlocks;

/* It holds until the next call. NULL if the block cannot be decoded. */
KnownBlock *basic_blocks_get(BasicBlocks *blocks, Entry entry, Error *error);
/* No run takes a block before this. */
void block_admit(KnownBlock *known);
bool block_is_admitted(const KnownBlock *known);
void basic_blocks_withdraw_all(BasicBlocks *blocks);
/* It can be used again. */
void basic_blocks_clear(BasicBlocks *blocks);

/* A run starts at `at`, and goes through admitted blocks up to one that starts plainly, at or before `last`.
 * Each of its branches thus has its outcome. It reads RUN_OVERREAD_ENTRIES past `last`. These return where it
 * ends: the first only counts it, and the second appends its records. */
enum { RUN_OVERREAD_ENTRIES = 64 };
const Entry *basic_blocks_skim(const BasicBlocks *blocks, const Entry *at, const Entry *last, Counts *counts);
const Entry *basic_blocks_run(const BasicBlocks *blocks, const Entry *at, const Entry *last,
                              Records *records);
/* The same for the further turns of a string instruction: into `records`, or if that is NULL into `counts`.
 */
const Entry *basic_block_repeat(const KnownBlock *known, const Entry *at, const Entry *last, Counts *counts,
                                Records *records);
