#include "program_model.h"

#include "support/random.h"

enum { LOOPS = 40, LOOP_INSTRS_MAX = 120 };
#define CODE_ADDRESS UINT64_C(0x7f3acd1e0000)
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

static Instruction make_instruction(Random *random, uint64_t address) {
    static const AccessPattern PATTERNS[] = {ACCESS_STACK, ACCESS_STACK, ACCESS_STACK, ACCESS_STACK,
                                             ACCESS_STACK, ACCESS_STACK, ACCESS_ARRAY, ACCESS_ARRAY,
                                             ACCESS_TABLE, ACCESS_TABLE};
    static const uint32_t SKIP_PERCENTS[] = {1, 1, 3, 10, 50};
    Instruction instruction = {make_record(RECORD_INSTR, (uint16_t)random_between(random, 1, 7), address)};
    if (random_percent(random, 15)) {
        instruction.skip_percent = RANDOM_ITEM(random, SKIP_PERCENTS);
    } else if (random_percent(random, 2)) {
        instruction.fetch.type = RECORD_RETURN;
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
    if (fetch.type == RECORD_RETURN)
        ARRAY_PUSH(&run->records,
                   make_record(RECORD_MARKER, MARKER_BRANCH_TARGET, record_value(&fetch) + fetch.size));
    ARRAY_PUSH(&run->records, fetch);
    instruction->address += instruction->pattern == ACCESS_ARRAY ? 4 : 0;
    const uint64_t offset = instruction->pattern == ACCESS_TABLE ? 8 * random_below(random, 4096) : 0;
    for (uint32_t i = 0; i < instruction->accesses; i++)
        ARRAY_PUSH(&run->records, make_record(i ? RECORD_STORE : instruction->access_type, 8,
                                              instruction->address + offset));
    return skips ? 5 : 1;
}

ProgramRun program_run_new(uint64_t seed) {
    Random random = {seed};
    Loop loops[LOOPS] = {0};
    uint64_t address = CODE_ADDRESS;
    for (Loop *loop = loops; loop < loops + LOOPS; loop++) {
        for (uint64_t left = random_between(&random, 8, LOOP_INSTRS_MAX); left > 0; left--) {
            ARRAY_PUSH(loop, make_instruction(&random, address));
            address += ARRAY_LAST(loop)->fetch.size;
        }
    }
    ProgramRun run = {0};
    while (run.first_record.count <= PROGRAM_INSTRS) {
        const Loop *loop = &RANDOM_ITEM(&random, loops);
        for (uint64_t turns = random_magnitude(&random, 1000); turns > 0; turns--)
            for (size_t at = 0; at < loop->count;)
                at += execute(&run, &loop->at[at], &random);
    }
    for (Loop *loop = loops; loop < loops + LOOPS; loop++)
        ARRAY_FREE(loop);
    return run;
}

void program_run_free(ProgramRun *run) {
    ARRAY_FREE(&run->records);
    ARRAY_FREE(&run->first_record);
}
