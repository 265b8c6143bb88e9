#include "trace/raw/basic_blocks.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum {
    NOT_ADMITTED = UINT16_MAX,
    MOST_PLAIN_RECORDS = 1023,
    MOST_RUN_ENTRIES = 2048, /* with the limit above, each count of a run fits COUNT_BITS */
    COUNT_BITS = 21,
    MOST_RUN_RECORDS = 8192,
    COPY_RECORDS = 4, /* a template is copied so many at a time */
};

/* Templates */

static const uint16_t TYPE_OF_FLOW[] = {[FLOW_NEXT] = RECORD_INSTR,
                                        [FLOW_SYSCALL] = RECORD_INSTR,
                                        [FLOW_SYSENTER] = RECORD_SYSENTER,
                                        [FLOW_JUMP] = RECORD_JUMP,
                                        [FLOW_CONDITIONAL] = RECORD_BRANCH,
                                        [FLOW_CALL] = RECORD_CALL,
                                        [FLOW_INDIRECT_JUMP] = RECORD_INDIRECT_JUMP,
                                        [FLOW_INDIRECT_CALL] = RECORD_INDIRECT_CALL,
                                        [FLOW_RETURN] = RECORD_RETURN};

static const uint16_t TYPE_OF_ACCESS[] = {[ACCESS_LOAD] = RECORD_LOAD,
                                          [ACCESS_STORE] = RECORD_STORE,
                                          [ACCESS_PREFETCH] = RECORD_PREFETCH,
                                          [ACCESS_PREFETCH_T0] = RECORD_PREFETCH + 1,
                                          [ACCESS_PREFETCH_T1] = RECORD_PREFETCH + 2,
                                          [ACCESS_PREFETCH_T2] = RECORD_PREFETCH + 3,
                                          [ACCESS_PREFETCH_NTA] = RECORD_PREFETCH + 4,
                                          [ACCESS_FLUSH] = RECORD_DATA_FLUSH};

/* For a register with a displacement, the tracer stores just the register. It stores nothing for a fixed
 * address, nor for a register that it has stored in this block and that has not been written since. */
typedef struct {
    const BasicBlocks *blocks;
    BasicBlock *block;
    uint32_t stored;                        /* a bit for each Access.base */
    uint16_t places[2 * GENERAL_REGISTERS]; /* where among the addresses each of those is */
} Builder;

static void add_access(Builder *builder, const DecodedInstr *instr, const Access *access,
                       uint64_t next_address) {
    BasicBlock *block = builder->block;
    const AddressForm form =
        builder->blocks->type_bits & FILE_TYPE_EVERY_ADDRESS ? ADDRESS_COMPUTED : access->form;
    const bool may_omit = !instr->is_conditional && !instr->repeats && !instr->gathers;
    const uint16_t place = block->record_count++;
    const uint16_t bytes = access->kind == ACCESS_FLUSH      ? builder->blocks->line_bytes
                           : access->kind >= ACCESS_PREFETCH ? 1
                                                             : access->bytes;
    block->records[place] =
        record_of(TYPE_OF_ACCESS[access->kind], bytes,
                  (uint64_t)access->displacement + (form == ADDRESS_RELATIVE ? next_address : 0));

    if (may_omit && form >= ADDRESS_RELATIVE)
        return;
    const bool is_shared = may_omit && form == ADDRESS_BASED;
    const uint16_t address = is_shared && builder->stored & BIT(access->base) ? builder->places[access->base]
                                                                              : block->address_count++;
    if (is_shared) {
        builder->stored |= (uint32_t)BIT(access->base);
        builder->places[access->base] = address;
    }
    block->slots[block->slot_count++] =
        (AddressSlot){place, address, form == ADDRESS_BASED ? (int32_t)access->displacement : 0};
}

static void add_instr(Builder *builder, const DecodedInstr *instr, uint64_t address) {
    BasicBlock *block = builder->block;
    const uint32_t written =
        instr->is_conditional ? UINT32_MAX : instr->writes * (uint32_t)(1 + BIT(GENERAL_REGISTERS));
    if (instr->flow >= FLOW_INDIRECT_JUMP)
        block->records[block->record_count++] = record_of(RECORD_MARKER, MARKER_BRANCH_TARGET, 0);
    block->last_record = block->record_count++;
    block->records[block->last_record] = record_of(TYPE_OF_FLOW[instr->flow], instr->length, address);
    block->flow = instr->flow;
    block->target = address + instr->length + (uint64_t)(int64_t)instr->target;
    block->repeats |= instr->repeats;
    block->gathers |= instr->gathers;
    for (size_t i = 0; i < instr->access_count && !(builder->blocks->type_bits & FILE_TYPE_NO_DATA); i++) {
        if (instr->accesses[i].kind == ACCESS_STORE)
            builder->stored &= ~written;
        add_access(builder, instr, &instr->accesses[i], address + instr->length);
    }
    builder->stored &= ~written;
}

static BasicBlock *block_new(const BasicBlocks *blocks, BlockCode code, const DecodedInstr *instrs,
                             uint16_t count) {
    size_t accesses = 0;
    for (size_t i = 0; i < count; i++)
        accesses += instrs[i].access_count;
    const size_t records = count + accesses + COPY_RECORDS;
    BasicBlock *block =
        memory_zeroed(1, sizeof(BasicBlock) + records * sizeof(Record) + accesses * sizeof(AddressSlot) +
                             (count + 1U) * sizeof(BlockPrefix));
    *block = (BasicBlock){(Record *)(block + 1), .address = code.bytes ? code.address : UNKNOWN_CODE_ADDRESS,
                          .instr_count = count, .bytes = code.bytes};
    block->slots = (AddressSlot *)(block->records + records);
    block->prefixes = (BlockPrefix *)(block->slots + accesses);
    Builder builder = {blocks, block};
    for (size_t i = 0; i < count; i++) {
        add_instr(&builder, &instrs[i], block_address_of(block, i));
        block->prefixes[i + 1] =
            (BlockPrefix){block->record_count, block->address_count,
                          block->prefixes[i].bytes + (code.bytes ? instrs[i].length : 0)};
    }
    block->last_types[false] =
        block->flow == FLOW_CONDITIONAL ? RECORD_BRANCH_NOT_TAKEN : TYPE_OF_FLOW[block->flow];
    block->last_types[true] =
        block->flow == FLOW_CONDITIONAL ? RECORD_BRANCH_TAKEN : TYPE_OF_FLOW[block->flow];
    return block;
}

static BasicBlock *decode(BasicBlocks *blocks, Entry entry, Error *error) {
    const uint16_t count = entry_block_instrs(entry);
    BlockCode code;
    if (count == 0) {
        error_set(error, ERROR_FAILED, "a block has no instructions");
        return NULL;
    }
    ARRAY_RESERVE(&blocks->instrs, count);
    DecodedInstr *instrs = blocks->instrs.at;
    if (!raw_process_decode(blocks->process, entry, &code, instrs, error))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!code.bytes) {
            instrs[i] = (DecodedInstr){.length = 1};
        } else if ((instrs[i].flow != FLOW_NEXT && i + 1 < count) ||
                   ((instrs[i].repeats || instrs[i].gathers) && count > 1)) {
            raw_process_misfit(blocks->process, entry, "ends sooner than the trace says", error);
            return NULL;
        }
    }
    return block_new(blocks, code, instrs, count);
}

/* The table */

/* The entry's place, or else an empty one. */
static inline KnownBlock *find(const BasicBlocks *blocks, Entry entry) {
    const size_t mask = blocks->capacity - 1;
    size_t place = entry * UINT64_C(0x9e3779b97f4a7c15) >> 36 & mask;
    while (blocks->table[place].entry != entry && blocks->table[place].entry)
        place = (place + 1) & mask;
    return &blocks->table[place];
}

static void grow(BasicBlocks *blocks) {
    const BasicBlocks old = *blocks;
    blocks->capacity = MAX(2 * old.capacity, 256);
    blocks->table = NEW(KnownBlock, blocks->capacity);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.table[i].entry)
            *find(blocks, old.table[i].entry) = old.table[i];
    free(old.table);
}

static uint64_t packed_counts(const BasicBlock *block) {
    uint64_t counts = block->instr_count;
    for (const Record *record = block->records; record < block->records + block->record_count; record++)
        counts += record->type <= RECORD_STORE ? BIT(COUNT_BITS * (1 + record->type)) : 0;
    return counts;
}

static Counts unpacked(uint64_t counts) {
    return (Counts){counts & BITS(0, COUNT_BITS - 1), counts >> COUNT_BITS & BITS(0, COUNT_BITS - 1),
                    counts >> 2 * COUNT_BITS};
}

/* It always has all its addresses, and makes no system call. */
static bool may_run(const BasicBlock *block) {
    return block->bytes && !block->repeats && !block->gathers && block->flow != FLOW_SYSCALL &&
           block->flow != FLOW_SYSENTER && block->record_count <= MOST_PLAIN_RECORDS;
}

KnownBlock *basic_blocks_get(BasicBlocks *blocks, Entry entry, Error *error) {
    if (4 * blocks->count >= blocks->capacity)
        grow(blocks);
    KnownBlock *known = find(blocks, entry);
    if (known->entry)
        return known;
    BasicBlock *block = decode(blocks, entry, error);
    if (!block)
        return NULL;
    const uint64_t other_way = block->repeats                    ? block->address
                               : block->flow == FLOW_CONDITIONAL ? block_address_of(block, block->instr_count)
                                                                 : block->target;
    *known = (KnownBlock){entry,
                          block,
                          packed_counts(block),
                          (uint32_t)block->address,
                          {(uint32_t)block->target, (uint32_t)other_way},
                          NOT_ADMITTED,
                          block->flow >= FLOW_INDIRECT_JUMP || block->flow == FLOW_SYSCALL ||
                              block->flow == FLOW_SYSENTER,
                          may_run(block) && (block->instr_count > 1 || block->flow == FLOW_NEXT)};
    blocks->count++;
    return known;
}

void block_admit(KnownBlock *known) {
    known->plain_addresses = may_run(known->block) ? known->block->address_count : NOT_ADMITTED - 1;
}

bool block_is_admitted(const KnownBlock *known) {
    return known->plain_addresses != NOT_ADMITTED;
}

void basic_blocks_withdraw_all(BasicBlocks *blocks) {
    for (size_t i = 0; i < blocks->capacity; i++)
        blocks->table[i].plain_addresses = NOT_ADMITTED;
}

void basic_blocks_clear(BasicBlocks *blocks) {
    for (size_t i = 0; i < blocks->capacity; i++)
        free(blocks->table[i].block);
    free(blocks->table);
    ARRAY_FREE(&blocks->instrs);
    *blocks = (BasicBlocks){blocks->process, blocks->type_bits, blocks->line_bytes};
}

/* Runs */

#ifdef __SSE2__
static inline __m128i types_of_four(const Entry *at) {
    const __m128 upper_halves = _mm_shuffle_ps(
        _mm_loadu_ps((const float *)at), _mm_loadu_ps((const float *)(at + 2)), _MM_SHUFFLE(3, 1, 3, 1));
    return _mm_srli_epi32(_mm_castps_si128(upper_halves), 29);
}
#endif

/* A bit for each of the next 64 entries that is no ordinary address. Going by these, and not by the table,
 * the look-up of one block need not wait for that of the one before. */
static inline uint64_t find_heads(const Entry *at) {
    uint64_t heads = 0;
#ifdef __SSE2__
    for (size_t i = 0; i < RUN_OVERREAD_ENTRIES; i += 8) {
        const __m128i low = _mm_packs_epi32(types_of_four(at + i), types_of_four(at + i + 4));
        heads |=
            (uint64_t)(_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_packs_epi16(low, low), _mm_setzero_si128())) &
                       0xff)
            << i;
    }
#else
    for (size_t i = 0; i < RUN_OVERREAD_ENTRIES; i++)
        heads |= (uint64_t)(entry_type(at[i]) != ENTRY_ADDRESS) << i;
#endif
    return heads;
}

static inline void put_block(const BasicBlock *block, const Entry *addresses, uint64_t next_address,
                             Record *records) {
    for (size_t i = 0; i < block->record_count; i += COPY_RECORDS)
        memcpy(records + i, block->records + i, COPY_RECORDS * sizeof *records);
    for (const AddressSlot *slot = block->slots, *end = slot + block->slot_count; slot < end; slot++)
        record_set_value(&records[slot->record], slot_address(slot, addresses));
    records[block->last_record].type = block->last_types[next_address == block->target];
    if (block->flow >= FLOW_INDIRECT_JUMP)
        record_set_value(&records[block->last_record - 1], next_address);
}

/* `*amount` becomes the records written, or without `records` the packed counts. */
__attribute__((always_inline)) static inline const Entry *run(const BasicBlocks *blocks, const Entry *at,
                                                              const Entry *last, Record *records, bool writes,
                                                              uint64_t *amount) {
    const KnownBlock *known = find(blocks, *at);
    const Entry *settled = at;
    uint64_t so_far = 0, settled_amount = 0;
    last = last - at > MOST_RUN_ENTRIES ? at + MOST_RUN_ENTRIES : last;
    for (const Entry *window = at + 1; window <= last; window += RUN_OVERREAD_ENTRIES) {
        for (uint64_t heads = find_heads(window); heads; heads &= heads - 1) {
            const Entry *head = window + __builtin_ctzll(heads);
            const KnownBlock *next = find(blocks, *head);
            if (head - at - 1 != known->plain_addresses || !next->entry ||
                !block_leads_to(known, next->start) || head > last || (writes && so_far > MOST_RUN_RECORDS))
                goto done;
            if (writes)
                put_block(known->block, at + 1, next->block->address, records + so_far);
            so_far += writes ? known->block->record_count : known->counts;
            at = head;
            known = next;
            settled = next->starts_plainly ? at : settled;
            settled_amount = next->starts_plainly ? so_far : settled_amount;
        }
    }
done:
    *amount = settled_amount;
    return settled;
}

/* A turn is surely whole if another follows it. */
const Entry *basic_block_repeat(const KnownBlock *known, const Entry *at, const Entry *last, Counts *counts,
                                Records *records) {
    const BasicBlock *block = known->block;
    const size_t step = 1U + block->address_count;
    const Counts each = unpacked(known->counts);
    uint64_t turns = 0;
    last = last - at > MOST_RUN_ENTRIES ? at + MOST_RUN_ENTRIES : last;
    for (; at + step <= last && at[step] == known->entry &&
           (step == 1 || (entry_is_address(at[1]) && entry_is_address(at[step - 1])));
         at += step) {
        turns++;
        for (size_t i = 0; records && i < step; i++)
            ARRAY_PUSH(records, i ? record_of(block->records[i].type, block->records[i].size, at[i])
                                  : record_of(RECORD_REPEAT, block->records[0].size, block->address));
    }
    if (!records)
        *counts = counts_add(*counts, (Counts){0, turns * each.loads, turns * each.stores});
    return at;
}

const Entry *basic_blocks_skim(const BasicBlocks *blocks, const Entry *at, const Entry *last,
                               Counts *counts) {
    uint64_t packed;
    at = run(blocks, at, last, NULL, false, &packed);
    *counts = counts_add(*counts, unpacked(packed));
    return at;
}

const Entry *basic_blocks_run(const BasicBlocks *blocks, const Entry *at, const Entry *last,
                              Records *records) {
    uint64_t written;
    ARRAY_RESERVE(records, records->count + MOST_RUN_RECORDS + MOST_PLAIN_RECORDS + COPY_RECORDS);
    at = run(blocks, at, last, records->at + records->count, true, &written);
    records->count += written;
    return at;
}
