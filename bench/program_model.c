#include "program_model.h"

#include "support/random.h"

enum { LOOPS = 40, LOOP_INSTRS_MAX = 120, LEAVES = 8, LEAF_INSTRS_MAX = 24, FRAME_BYTES = 64 };
#define CODE_ADDRESS UINT64_C(0x7f3acd1e0000)
#define STACK_ADDRESS UINT64_C(0x7ffd90c10000)
#define DATA_ADDRESS UINT64_C(0x7f3ab0000000)

typedef enum { ACCESS_STACK, ACCESS_ARRAY, ACCESS_TABLE } AccessPattern;

typedef struct {
    Record fetch;
    uint32_t skip_percent; /* for a branch: how often it jumps over the next few instructions */
    uint32_t accesses;
    RecordType access_type;
    AccessPattern pattern;
    uint64_t address;
} Instruction;

typedef ARRAY(Instruction) Loop;

static Instruction make_instruction(Random *random, uint64_t address, bool may_call) {
    static const AccessPattern PATTERNS[] = {ACCESS_STACK, ACCESS_STACK, ACCESS_STACK, ACCESS_STACK,
                                             ACCESS_STACK, ACCESS_STACK, ACCESS_ARRAY, ACCESS_ARRAY,
                                             ACCESS_TABLE, ACCESS_TABLE};
    static const uint32_t SKIP_PERCENTS[] = {1, 1, 3, 10, 50};
    Instruction instruction = {make_record(RECORD_INSTR, (uint16_t)random_between(random, 1, 7), address)};
    if (random_percent(random, 15)) {
        instruction.skip_percent = RANDOM_ITEM(random, SKIP_PERCENTS);
    } else if (random_percent(random, 2)) {
        instruction.fetch.type = may_call ? RECORD_CALL : RECORD_INSTR;
    } else if (random_percent(random, 70)) {
        instruction.accesses = 1 + random_percent(random, 50);
        instruction.access_type = random_percent(random, 60) ? RECORD_LOAD : RECORD_STORE;
        instruction.pattern = RANDOM_ITEM(random, PATTERNS);
        instruction.address = DATA_ADDRESS + 8 * random_below(random, 1 << 20);
    }
    return instruction;
}

/* Returns how far on the next instruction is. */
static size_t execute(ProgramRun *run, Instruction *instruction, Random *random) {
    const bool skips = random_percent(random, instruction->skip_percent);
    Record fetch = instruction->fetch;
    if (instruction->skip_percent)
        fetch.type = skips ? RECORD_BRANCH_TAKEN : RECORD_BRANCH_NOT_TAKEN;
    ARRAY_PUSH(&run->first_record, (uint32_t)run->records.count);

    ARRAY_PUSH(&run->records, fetch);
    instruction->address += instruction->pattern == ACCESS_ARRAY ? 4 : 0;
    const uint64_t offset = instruction->pattern == ACCESS_TABLE ? 8 * random_below(random, 4096) : 0;
    for (uint32_t i = 0; i < instruction->accesses; i++)
        ARRAY_PUSH(&run->records, make_record(i ? RECORD_STORE : instruction->access_type, 8,
                                              instruction->address + offset));
    return skips ? 5 : 1;
}

static void put_transfer(ProgramRun *run, Record fetch, RecordType access, uint64_t slot) {
    ARRAY_PUSH(&run->first_record, (uint32_t)run->records.count);
    ARRAY_PUSH(&run->records, fetch);
    ARRAY_PUSH(&run->records, make_record(access, 8, slot));
}

static void put_return(ProgramRun *run, const Loop *function, Record call, uint64_t slot) {
    const Record *last = &ARRAY_LAST(function)->fetch;
    ARRAY_PUSH(&run->records,
               make_record(RECORD_MARKER, MARKER_BRANCH_TARGET, record_value(&call) + call.size));
    put_transfer(run, make_record(RECORD_RETURN, 1, record_value(last) + last->size), RECORD_LOAD, slot);
}

static void call_leaf(ProgramRun *run, const Loop *leaf, Record call, uint64_t slot, Random *random) {
    put_transfer(run, call, RECORD_STORE, slot);
    for (size_t at = 0; at < leaf->count;)
        at += execute(run, &leaf->at[at], random);
    put_return(run, leaf, call, slot);
}

/* The first few loops are leaves, which the others call. */
static void call_loop(ProgramRun *run, const Loop *loops, size_t nth, Random *random) {
    const Loop *loop = &loops[nth];
    const Record call = make_record(RECORD_CALL, 5, CODE_ADDRESS - 16 * nth);
    put_transfer(run, call, RECORD_STORE, STACK_ADDRESS);
    for (uint64_t turns = random_magnitude(random, 1000); turns > 0; turns--) {
        for (size_t at = 0; at < loop->count;) {
            if (loop->at[at].fetch.type != RECORD_CALL) {
                at += execute(run, &loop->at[at], random);
                continue;
            }
            call_leaf(run, &loops[at % LEAVES], loop->at[at].fetch, STACK_ADDRESS - FRAME_BYTES, random);
            at++;
        }
    }
    put_return(run, loop, call, STACK_ADDRESS);
}

ProgramRun program_run_new(uint64_t seed) {
    Random random = {seed};
    Loop loops[LOOPS] = {0};
    uint64_t address = CODE_ADDRESS;
    for (size_t nth = 0; nth < LOOPS; nth++, address++) {
        for (uint64_t left = random_between(&random, 8, nth < LEAVES ? LEAF_INSTRS_MAX : LOOP_INSTRS_MAX);
             left > 0; left--) {
            ARRAY_PUSH(&loops[nth], make_instruction(&random, address, nth >= LEAVES));
            address += ARRAY_LAST(&loops[nth])->fetch.size;
        }
    }
    ProgramRun run = {0};
    while (run.first_record.count <= PROGRAM_INSTRS)
        call_loop(&run, loops, random_between(&random, LEAVES, LOOPS - 1), &random);
    for (Loop *loop = loops; loop < loops + LOOPS; loop++)
        ARRAY_FREE(loop);
    return run;
}

void program_run_free(ProgramRun *run) {
    ARRAY_FREE(&run->records);
    ARRAY_FREE(&run->first_record);
}
