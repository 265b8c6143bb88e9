/* The stack builder, the blocks and the replay, against a program that knows its own stack. */
#include "random_program.h"

#include "support/check.h"

#include "code/names/roles.h"
#include "code/pass/stacker.h"
#include "code/profile/main_function.h"
#include "code/profile/profile.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

static void assert_every_stack(const RandomProgram *program) {
    Error error;
    Detail *detail =
        detail_new(program->code, &(InstrRange){0, 0, program->truth.count}, 1, &(Task){0}, &error);
    uint64_t position = 0;
    ARRAY_EACH (stint, &detail->threads[0]) {
        const char *stack = stack_text(program->code, stint->node);
        assert_int_equal(stint->from, position);
        for (; position < stint->to; position++) {
            const TrueStack *truth = &program->truth.at[position];
            if (strcmp(stack, truth->stack) != 0 ||
                truth->called != (stint->called && position == stint->from))
                fail_msg("instruction %zu is in %s (%d), not %s", (size_t)position, truth->stack,
                         truth->called, stack);
        }
    }
    assert_int_equal(position, program->truth.count);
    detail_free(detail);
}

static bool is_innermost(const char *stack, const char *name) {
    const char *last = strrchr(stack, ';');
    return strcmp(last ? last + 1 : stack, name) == 0;
}

static bool is_on_stack(const char *stack, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = stack; (at = strstr(at, name)); at++)
        if ((at == stack || at[-1] == ';') && (!at[length] || at[length] == ';'))
            return true;
    return false;
}

static void assert_profile(const RandomProgram *program, InstrRange range) {
    Error error;
    Profile *profile = profile_exact(program->code, &range, 1, &(Task){0}, &error),
            *estimate = profile_estimate(program->code, &range, 1);
    assert_int_equal(profile->instrs, range.to - range.from);
    assert_int_equal(estimate->instrs, range.to - range.from);
    ARRAY_EACH (row, &profile->functions) {
        const char *name = program->code->functions.at[row->function].name;
        Cost plain = {0};
        for (const TrueStack *truth = program->truth.at + range.from; truth < program->truth.at + range.to;
             truth++) {
            plain.self += is_innermost(truth->stack, name);
            plain.total += is_on_stack(truth->stack, name);
            plain.calls += truth->called && is_innermost(truth->stack, name);
        }
        assert_memory_equal(&row->cost, &plain, sizeof plain);
    }
    profile_free(profile);
    profile_free(estimate);
}

static void check_programs(ProgramShape shape) {
    for (shape.seed = 1; shape.seed <= 3; shape.seed++) {
        shape.chunk_instrs = (shape.seed - 1) * 997;
        RandomProgram program = random_program(shape);
        Random random = {shape.seed};
        const uint64_t total = program.truth.count, from = random_below(&random, total);
        assert_every_stack(&program);
        assert_profile(&program, (InstrRange){0, 0, total});
        assert_profile(&program, (InstrRange){0, from, from + random_magnitude(&random, total - from)});
        assert_true(!shape.chunk_instrs || code_of_thread(program.code, 0)->restarts.count > 1);
        random_program_free(&program);
    }
}

static void slots_follow_tail_calls_long_jumps_signals_and_fibers(void **state) {
    (void)state;
    check_programs((ProgramShape){0});
}

static void return_addresses_serve_where_there_are_no_slots(void **state) {
    (void)state;
    check_programs((ProgramShape){.without_slots = true});
}

static void call_targets_tell_functions_apart_without_a_binary(void **state) {
    (void)state;
    check_programs((ProgramShape){.without_binary = true});
}

typedef struct {
    FakeTrace fake;
    FakeFile *file;
    Trace *trace;
    Code *code;
    Profile *profile;
} Small;

static void begin(Small *small) {
    *small = (Small){0};
    small->file = fake_thread(&small->fake, 7);
    fake_sighting(small->file, 0, 0);
}

static void step(Small *small, RecordType type, uint64_t address, uint64_t slot) {
    fake_record(small->file, type, 1, address);
    if (slot)
        fake_record(small->file, type == RECORD_CALL ? RECORD_STORE : RECORD_LOAD, sizeof slot, slot);
}

static void load(Small *small) {
    fake_exit(small->file);
    small->trace = fake_trace_load(&small->fake);
    small->code = code_load(small->trace, &(CodeSource){0}, &(Task){0}, &(Error){0});
    small->profile = profile_estimate(small->code, &(InstrRange){0, 0, small->trace->total.instrs}, 1);
}

static const char *stack_at(const Small *small, uint64_t position) {
    Detail *detail =
        detail_new(small->code, &(InstrRange){0, position, position + 1}, 1, &(Task){0}, &(Error){0});
    const NodeId node = detail->threads[0].at[0].node;
    detail_free(detail);
    return stack_text(small->code, node);
}

static void end(Small *small) {
    profile_free(small->profile);
    code_free(small->code);
    trace_free(small->trace);
    fake_trace_free(&small->fake);
}

static void a_trace_that_begins_in_the_middle_learns_its_callers_and_a_window_forgets_them(void **state) {
    (void)state;
    Small small;
    begin(&small);
    fake_marker(small.file, MARKER_WINDOW, 0);
    step(&small, RECORD_RETURN, 0x1010, 0x9000);
    step(&small, RECORD_CALL, 0x2010, 0x9000);
    step(&small, RECORD_INSTR, 0x3000, 0);
    fake_sighting(small.file, 10, 0);
    fake_marker(small.file, MARKER_WINDOW, 1);
    step(&small, RECORD_INSTR, 0x4010, 0);
    load(&small);
    assert_string_equal(stack_at(&small, 0), "inside 0x2010;inside 0x1010");
    assert_string_equal(stack_at(&small, 2), "inside 0x2010;0x3000");
    assert_string_equal(stack_at(&small, 3), "inside 0x4010");
    end(&small);
}

static void endless_recursion_keeps_counts_and_says_that_stacks_are_cut(void **state) {
    (void)state;
    enum { DEPTH = 4 * MOST_DEPTH };
    Small small;
    begin(&small);
    step(&small, RECORD_CALL, 0x500, 0x900000);
    for (uint64_t depth = 1; depth <= DEPTH; depth++)
        step(&small, RECORD_CALL, 0x1000, 0x900000 - 16 * depth);
    load(&small);
    assert_true(small.code->nodes.count <= MOST_DEPTH + 1);
    assert_memory_equal(&small.profile->functions.at[0].cost, &((Cost){DEPTH, DEPTH, DEPTH}), sizeof(Cost));
    assert_contains(*ARRAY_LAST(&small.code->warnings), "too deep");
    end(&small);
}

/* libc starts the thread, a stripped library does the work, and only the memcmp that it calls has a name. */
static void a_thread_of_a_library_is_called_after_that_librarys_function(void **state) {
    (void)state;
    Small small;
    begin(&small);
    for (uint64_t depth = 0; depth < 4; depth++)
        step(&small, RECORD_CALL, 0x1000 * (depth + 1), 0x9000 - 16 * depth);
    for (uint64_t i = 0; i < 100; i++)
        step(&small, RECORD_INSTR, 0x5000 + i, 0);
    step(&small, RECORD_CALL, 0x5064, 0x8000);
    step(&small, RECORD_INSTR, 0x6000, 0);
    load(&small);
    ARRAY_EACH (function, &small.code->functions) {
        function->is_own = false;
        function->has_name = strcmp(function->name, "0x6000") == 0;
        function->in_runtime = function->has_name || strcmp(function->name, "0x2000") == 0;
    }
    assign_roles(small.code);
    assert_string_equal(thread_role(small.code, 0), "0x3000");
    assert_string_equal(small.code->functions.at[main_function(small.profile).function].name, "0x5000");
    end(&small);
}

typedef struct {
    uint64_t sum, calls; /* the first of each instruction's node */
    size_t records;
} Digest;

static void digest_stints(void *context, const Replayed *batch) {
    Digest *digest = context;
    digest->records += batch->record_count;
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++) {
        digest->sum += (stint->to - stint->from) * stint->node;
        digest->calls += stint->called;
    }
}

static void stints_near_a_system_call_are_kept_and_equal_those_that_are_read(void **state) {
    (void)state;
    enum { TURNS = 60000, TURN_INSTRS = 4, CALL_AT = TURN_INSTRS * TURNS / 2, GETPID = 39 };
    Small small;
    begin(&small);
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        if (turn * TURN_INSTRS == CALL_AT)
            fake_call(small.file, GETPID, false);
        step(&small, RECORD_CALL, 0x500, 0x900000);
        step(&small, RECORD_INSTR, 0x1000, 0);
        step(&small, RECORD_RETURN, 0x1001, 0x900000);
        step(&small, RECORD_BRANCH_TAKEN, 0x501, 0);
    }
    load(&small);
    Random random = {1};
    size_t unread = 0;
    for (size_t round = 0; round < 100; round++) {
        const uint64_t from = CALL_AT - random_magnitude(&random, 5000);
        const InstrRange range = {0, from, from + random_magnitude(&random, 5000)};
        Digest kept = {0}, read = {0};
        assert_true(code_replay_stints(small.code, &range, 1, digest_stints, &kept, &(Task){0}, &(Error){0}));
        assert_true(code_replay(small.code, &range, 1, digest_stints, &read, &(Task){0}, &(Error){0}));
        assert_int_equal(kept.sum, read.sum);
        assert_int_equal(kept.calls, read.calls);
        unread += read.records && !kept.records;
    }
    assert_in_range(unread, 20, 99);
    end(&small);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_follow_tail_calls_long_jumps_signals_and_fibers),
        cmocka_unit_test(return_addresses_serve_where_there_are_no_slots),
        cmocka_unit_test(call_targets_tell_functions_apart_without_a_binary),
        cmocka_unit_test(a_trace_that_begins_in_the_middle_learns_its_callers_and_a_window_forgets_them),
        cmocka_unit_test(endless_recursion_keeps_counts_and_says_that_stacks_are_cut),
        cmocka_unit_test(a_thread_of_a_library_is_called_after_that_librarys_function),
        cmocka_unit_test(stints_near_a_system_call_are_kept_and_equal_those_that_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
