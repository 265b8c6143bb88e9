#include "fake_program.h"

#include "support/check.h"
#include "support/random.h"

enum { WORDS = 16, LINE_BYTES = 64, INSTRS_PER_US = 50, SLOT_BYTES = 16, CLONE = 56, EXIT = 60 };

typedef enum { ADD, LOAD, STORE, TEST, BRANCH, PAUSE, SWAP, FETCH_ADD, INCREMENT, SYSCALL } Opcode;

static const struct {
    uint8_t size, bytes[4];
    bool loads, stores;
} OPCODES[] = {
    [ADD] = {2, {0x01, 0xc8}},
    [LOAD] = {2, {0x8b, 0x07}, true},
    [STORE] = {2, {0x89, 0x07}, false, true},
    [TEST] = {2, {0x39, 0xc8}},
    [BRANCH] = {2, {0x75, 0x00}},
    [PAUSE] = {2, {0xf3, 0x90}},
    [SWAP] = {2, {0x87, 0x07}, true, true},
    [FETCH_ADD] = {4, {0xf0, 0x0f, 0xc1, 0x07}, true, true},
    [INCREMENT] = {3, {0xf0, 0xff, 0x07}, true, true},
    [SYSCALL] = {2, {0x0f, 0x05}},
};

typedef struct {
    FakeFile *file; /* NULL if nothing is recorded */
    Map encoded;
    size_t step;
    uint64_t work_left, instrs, awaited;
    bool has_entered, completes;
} Runner;

typedef struct {
    const FakeProgram *program;
    Runner runners[MOST_PROGRAM_THREADS];
    uint64_t words[2 * WORDS]; /* the second half is for what a lock guards, and a barrier's round */
} Machine;

/* Each kind of step has its own code, and `slot` is a place in that. */
static void emit(Runner *runner, StepKind kind, uint32_t slot, Opcode opcode, uint32_t word) {
    const uint64_t address = 0x400000 + 0x1000 * (uint64_t)kind + (uint64_t)slot * SLOT_BYTES;
    const uint64_t data = 0x600000 + (uint64_t)word * LINE_BYTES;
    runner->instrs++;
    if (!runner->file)
        return;
    if (!(*map_at(&runner->encoded, address))++)
        ARRAY_PUSH(&runner->file->records, encoding_record(OPCODES[opcode].bytes, OPCODES[opcode].size));
    fake_record(runner->file, opcode == BRANCH ? RECORD_BRANCH_TAKEN : RECORD_INSTR, OPCODES[opcode].size,
                address);
    if (OPCODES[opcode].loads)
        fake_record(runner->file, RECORD_LOAD, 4, data);
    if (OPCODES[opcode].stores)
        fake_record(runner->file, RECORD_STORE, 4, data);
}

/* An access, and a branch on its result. A failed one pauses. */
static bool try_word(Runner *runner, StepKind kind, uint32_t slot, Opcode opcode, uint32_t word,
                     bool passes) {
    emit(runner, kind, slot, opcode, word);
    emit(runner, kind, slot + 1, TEST, 0);
    emit(runner, kind, slot + 2, BRANCH, 0);
    if (!passes)
        emit(runner, kind, slot + 3, PAUSE, 0);
    return passes;
}

static bool meet(Machine *machine, Runner *runner, const Step *step) {
    uint64_t *round = &machine->words[WORDS + step->word];
    if (runner->awaited) {
        const bool passes =
            try_word(runner, STEP_BARRIER, 8, LOAD, WORDS + step->word, *round >= runner->awaited);
        runner->awaited = passes ? 0 : runner->awaited;
        return passes;
    }
    if (!runner->completes) {
        emit(runner, STEP_BARRIER, 16, LOAD, WORDS + step->word);
        try_word(runner, STEP_BARRIER, 0, FETCH_ADD, step->word, true);
        runner->completes = ++machine->words[step->word] % step->amount == 0;
        runner->awaited = runner->completes ? 0 : *round + 1;
        runner->work_left = runner->completes ? step->jobs : 0;
        return false;
    }
    runner->completes = false;
    emit(runner, STEP_BARRIER, 4, STORE, WORDS + step->word);
    ++*round;
    return true;
}

/* Its lock and its count are the two words after the step's. */
static bool meet_under_lock(Machine *machine, Runner *runner, const Step *step) {
    const StepKind kind = STEP_LOCKED_BARRIER;
    const uint32_t round = step->word, lock = round + 1, count = round + 2;
    if (runner->awaited) {
        const bool passes = try_word(runner, kind, 20, LOAD, round, machine->words[round] >= runner->awaited);
        runner->awaited = passes ? 0 : runner->awaited;
        return passes;
    }
    try_word(runner, kind, 0, SWAP, lock, true);
    try_word(runner, kind, 4, LOAD, count, true);
    const bool is_last = ++machine->words[count] % step->amount == 0;
    emit(runner, kind, is_last ? 8 : 10, STORE, count);
    if (is_last)
        emit(runner, kind, 9, STORE, round);
    emit(runner, kind, 12, STORE, lock);
    machine->words[round] += is_last;
    runner->awaited = is_last ? 0 : machine->words[round] + 1;
    return is_last;
}

/* In later phases, the loop is entered and left by either of two ways. */
static bool take_job(Runner *runner, const Step *step, uint64_t *taken) {
    const uint32_t way = runner->step && runner->instrs / 7 % 2 ? 80 : 0;
    for (uint32_t slot = 8; !runner->has_entered && slot < 48; slot++)
        emit(runner, STEP_POOL, way + slot, ADD, 0);
    try_word(runner, STEP_POOL, 0, FETCH_ADD, step->word, true);
    runner->has_entered = (*taken)++ < step->jobs;
    runner->work_left = runner->has_entered ? step->amount : 0;
    for (uint32_t slot = 48; !runner->has_entered && slot < 88; slot++)
        emit(runner, STEP_POOL, way + slot, ADD, 0);
    return !runner->has_entered;
}

/* A thread's queue is the word with its number, from the step's on. */
static bool steal_job(Machine *machine, Runner *runner, const Step *step) {
    const uint32_t threads = step->kind == STEP_TAKE ? 1 : machine->program->thread_count;
    for (uint32_t i = 0; i < threads; i++) {
        const uint32_t word = step->word + ((uint32_t)(runner - machine->runners) + i) % threads;
        for (uint32_t slot = 8; slot < 48; slot++)
            emit(runner, STEP_STEAL, slot, ADD, 0);
        try_word(runner, STEP_STEAL, 0, LOAD, word, true);
        if (machine->words[word] < step->jobs) {
            try_word(runner, STEP_STEAL, 4, SWAP, word, true);
            machine->words[word]++;
            runner->work_left = step->amount;
            return false;
        }
    }
    return true;
}

static void note(Runner *runner, uint32_t word) {
    try_word(runner, STEP_NOTE, 0, SWAP, word, true);
    emit(runner, STEP_NOTE, 4, LOAD, WORDS + word);
    emit(runner, STEP_NOTE, 5, STORE, WORDS + word);
    emit(runner, STEP_NOTE, 6, STORE, word);
}

/* Returns whether the step is done. */
static bool try_step(Machine *machine, Runner *runner, const Step *step) {
    uint64_t *word = &machine->words[step->word];
    switch (step->kind) {
    case STEP_WORK: runner->work_left = step->amount; return true;
    case STEP_POST:
    case STEP_COUNT:
        emit(runner, step->kind, 0, step->kind == STEP_POST ? STORE : INCREMENT, step->word);
        return ++*word;
    case STEP_AWAIT: return try_word(runner, STEP_AWAIT, 0, LOAD, step->word, *word >= step->amount);
    case STEP_PEEK:
        if (*word < step->amount)
            runner->instrs++; /* time passes */
        return *word >= step->amount && try_word(runner, STEP_PEEK, 0, LOAD, step->word, true);
    case STEP_LOCK: return try_word(runner, STEP_LOCK, 0, SWAP, step->word, !(*word)++);
    case STEP_UNLOCK:
        emit(runner, STEP_UNLOCK, 0, LOAD, WORDS + step->word);
        emit(runner, STEP_UNLOCK, 1, STORE, WORDS + step->word);
        emit(runner, STEP_UNLOCK, 2, STORE, step->word);
        *word = 0;
        return true;
    case STEP_BARRIER: return meet(machine, runner, step);
    case STEP_LOCKED_BARRIER: return meet_under_lock(machine, runner, step);
    case STEP_POOL: return take_job(runner, step, word);
    case STEP_TAKE:
    case STEP_STEAL: return steal_job(machine, runner, step);
    case STEP_PERMIT:
        if (!try_word(runner, STEP_PERMIT, 0, LOAD, step->word, word[WORDS] < *word + step->amount))
            return false;
        word[WORDS]++;
        return try_word(runner, STEP_PERMIT, 4, SWAP, step->word, true);
    case STEP_NOTE: note(runner, step->word); return true;
    case STEP_SEND:
        try_word(runner, STEP_SEND, 0, INCREMENT, WORDS + step->word, true);
        emit(runner, STEP_SEND, 4, STORE, step->word);
        return ++*word;
    case STEP_DROP: return try_word(runner, STEP_DROP, 0, INCREMENT, WORDS + step->word, true);
    }
    return true;
}

static bool has_ended(const Machine *machine, uint32_t id) {
    return !machine->runners[id].work_left &&
           machine->runners[id].step == machine->program->threads[id].count;
}

static void advance(Machine *machine, uint32_t id) {
    enum { LOOP_INSTRS = 20 };
    Runner *runner = &machine->runners[id];
    if (runner->work_left)
        emit(runner, STEP_WORK, (uint32_t)(--runner->work_left % LOOP_INSTRS), ADD, 0);
    else
        runner->step += try_step(machine, runner, &machine->program->threads[id].at[runner->step]);
}

static bool all_have_ended(const Machine *machine) {
    for (uint32_t id = 0; id < machine->program->thread_count; id++)
        if (!has_ended(machine, id))
            return false;
    return true;
}

uint64_t ideal_length(const FakeProgram *program) {
    Machine machine = {program};
    uint64_t tick = 0;
    for (; !all_have_ended(&machine); tick++)
        for (uint32_t id = 0; id < program->thread_count; id++)
            if (!has_ended(&machine, id) && machine.runners[id].instrs <= tick)
                advance(&machine, id);
    return program->set_up_instrs + tick;
}

static void call(Runner *runner, uint64_t number, uint64_t *time_us) {
    emit(runner, STEP_WORK, 99, SYSCALL, 0);
    fake_sighting(runner->file, ++*time_us, 0);
    fake_call(runner->file, number, false);
    fake_sighting(runner->file, ++*time_us, 0);
}

Trace *record_program(const FakeProgram *program, uint64_t seed) {
    enum { LONGEST_TURN_INSTRS = 6000 };
    Random random = {seed};
    FakeTrace fake = {.type_bits =
                          FILE_TYPE_ENCODINGS | FILE_TYPE_SYSCALL_NUMBERS | FILE_TYPE_BLOCKING_SYSCALLS};
    Machine machine = {program};
    Runner main_thread = {fake_thread(&fake, FAKE_PID)};
    uint64_t time_us = 0;
    fake_sighting(main_thread.file, time_us, 0);
    for (uint64_t i = 0; i < program->set_up_instrs; i++)
        emit(&main_thread, STEP_WORK, i % 500 == 0, i % 500 ? ADD : STORE,
             WORDS); /* an earlier use of a round's word */
    for (uint32_t id = program->set_up_instrs > 0; id < program->thread_count; id++) {
        call(&main_thread, CLONE, &time_us);
        machine.runners[id].file = fake_thread(&fake, FAKE_FIRST_TID + id);
    }
    if (program->set_up_instrs) {
        machine.runners[0] = main_thread;
    } else {
        fake_exit(main_thread.file);
        map_free(&main_thread.encoded);
    }
    while (!all_have_ended(&machine)) {
        const uint32_t id = (uint32_t)random_below(&random, program->thread_count);
        Runner *runner = &machine.runners[id];
        if (has_ended(&machine, id))
            continue;
        const uint64_t start = runner->instrs,
                       end = start + random_between(&random, 100, LONGEST_TURN_INSTRS);
        fake_sighting(runner->file, ++time_us, 0);
        while (runner->instrs < end && !has_ended(&machine, id))
            advance(&machine, id);
        time_us += 1 + (runner->instrs - start) / INSTRS_PER_US;
        fake_sighting(runner->file, time_us, 0);
        if (has_ended(&machine, id)) {
            call(runner, EXIT, &time_us);
            fake_exit(runner->file);
            map_free(&runner->encoded);
        }
    }
    Trace *trace = fake_trace_load(&fake);
    fake_trace_free(&fake);
    return trace;
}

void fake_program_free(FakeProgram *program) {
    for (uint32_t id = 0; id < program->thread_count; id++)
        ARRAY_FREE(&program->threads[id]);
}
