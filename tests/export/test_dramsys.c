#include "base/limits.h"
#include "exporting.h"

#include <inttypes.h>
#include <unistd.h>

#define HEADER "# instruction count,read/write,data size,data address\n# <timestamp>\n"

static void assert_file(const char *folder, const char *ids, const char *expected) {
    char *path = memory_format("%s/dramsys.trace.%s.trace", folder, ids);
    Text text = read_file(path);
    assert_string_equal(text.at, expected);
    ARRAY_FREE(&text);
    free(path);
}

static void lines_give_the_gap_the_kind_the_size_and_the_address(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 7);
    fake_sighting(file, 0, 0);
    for (uint64_t i = 0; i < 124; i++)
        fake_record(file, RECORD_INSTR, 4, 4 * i);
    fake_record(file, RECORD_LOAD, 8, 0x7ffd90c13950);
    fake_record(file, RECORD_STORE, 512, UINT64_C(0xfedcba9876543210));
    fake_record(file, RECORD_BUNDLE, 3, 0x040404);
    fake_sighting(file, 5, 0);
    fake_record(file, RECORD_INSTR, 4, 0x1000);
    fake_record(file, RECORD_LOAD, 16, 0);
    fake_exit(file);
    Exporting exporting = exporting_new(fake_trace_load(&fake), "recorded", NULL);
    assert_file(export_to(&exporting, "new/memory.dir"), "100.7",
                HEADER "<13344473600000000>\n123,r,8,7ffd90c13950\n0,w,512,ffffba9876543210\n"
                       "<13344473600000005>\n3,r,16,0\n");
    assert_contains(exporting.note.at, "1 memory trace in ");
    exporting_free(&exporting);
    fake_trace_free(&fake);
}

static bool is_chosen(const Excerpt *excerpt, ThreadId thread, uint64_t position) {
    const Schedule *schedule = excerpt->timeline->schedule;
    const Slice *slice = schedule_slice_at_position(schedule, thread, position);
    const Time time = slice_time_of(schedule, slice, position);
    return scope_has_slice(&excerpt->scope, schedule, slice) && time >= excerpt->scope.range.start &&
           time < excerpt->scope.range.end;
}

/* A plain loop over the records, for a schedule in ticks. Empty if no instruction is chosen. */
static Text expected_text(const FakeFile *file, const Excerpt *excerpt, ThreadId thread) {
    Text text = {0};
    uint64_t position = 0, since_access = 0, timestamp = 0;
    bool chosen = is_chosen(excerpt, thread, 0);
    ARRAY_EACH (record, &file->records) {
        const bool instruction = record_is_instruction(record), was_chosen = chosen;
        const bool is_timestamp = record_is_marker(record, MARKER_TIMESTAMP);
        timestamp = is_timestamp ? record_value(record) : timestamp;
        chosen = instruction ? is_chosen(excerpt, thread, position++) : chosen;
        if (!chosen)
            continue;
        text_append(&text, text.count ? "" : HEADER);
        since_access += instruction;
        if (is_timestamp || !was_chosen)
            text_append(&text, "<%" PRIu64 ">\n", timestamp);
        if (record->type == RECORD_LOAD || record->type == RECORD_STORE) {
            text_append(&text, "%" PRIu64 ",%c,%u,%" PRIx64 "\n", MAX(since_access, 1) - 1,
                        record->type == RECORD_LOAD ? 'r' : 'w', record->size, record_value(record));
            since_access = 0;
        }
    }
    return text;
}

static void any_scope_gives_what_a_plain_loop_gives(void **state) {
    (void)state;
    static const bool CPUS[LIMIT_CPUS] = {[1] = true}, THREADS[5] = {true, false, true, true};
    size_t all_files = 0;
    for (uint64_t seed = 0; seed < 16; seed++) {
        FakeTrace fake = {0};
        fake_random_threads(
            &fake, (FakeShape){.seed = seed, .threads = 5, .cpus = 2, .burst_instrs = seed ? 200 : 8000});
        Exporting exporting = exporting_new(
            fake_trace_load(&fake), "cores=2,quantum=40,block_max_us=1,migration_threshold_us=0", NULL);
        Excerpt *excerpt = &exporting.request.excerpts[0];
        if (seed & 1)
            exporting_narrow(&exporting, 2, 60);
        excerpt->scope.cpus = seed & 2 ? CPUS : NULL;
        excerpt->scope.threads = seed & 4 ? THREADS : NULL;
        const bool done = try_export(&exporting, "memory.dir");
        const char *folder = exporting.path.at;
        size_t files = 0;
        for (ThreadId thread = 0; thread < fake.files.count; thread++) {
            Text expected = expected_text(fake.files.at[thread], excerpt, thread);
            if (expected.count)
                assert_file(folder, format_word("%d.%u", FAKE_PID, FAKE_FIRST_TID + thread).text,
                            expected.at);
            files += expected.count > 0;
            ARRAY_FREE(&expected);
        }
        assert_int_equal(done ? count_entries(folder) : 0, files);
        all_files += files;
        exporting_free(&exporting);
        fake_trace_free(&fake);
    }
    assert_true(all_files > 32);
}

static void the_demo_gives_a_line_for_each_access_and_timestamp(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    static const bool THREADS[12] = {[2] = true};
    exporting.request.excerpts[0].scope.threads = THREADS;
    char *path = memory_format("%s/dramsys.trace.140.142.trace", export_to(&exporting, "memory.dir"));
    Text text = read_file(path);
    const Thread *thread = &exporting.trace->threads.at[2];
    assert_int_equal(count_occurrences(text.at, ",r,"), thread->history.facts.total.loads);
    assert_int_equal(count_occurrences(text.at, ",w,"), thread->history.facts.total.stores);
    assert_int_equal(count_occurrences(text.at, "\n<"), thread_sightings(thread));
    ARRAY_FREE(&text);
    free(path);
    exporting_free(&exporting);
}

/* The same pid and tid in two workloads, with a load from address 0xa and 0xb. */
static Exporting twins(void) {
    FakeTrace fake = {0};
    for (fake.workload = 0; fake.workload < 2; fake.workload++) {
        FakeFile *file = fake_thread(&fake, 7);
        fake_sighting(file, 0, 0);
        fake_record(file, RECORD_INSTR, 4, 0x1000);
        fake_record(file, RECORD_LOAD, 4, 0xa + fake.workload);
        fake_exit(file);
    }
    const Exporting exporting = exporting_new(fake_trace_load(&fake), "cores=2", NULL);
    fake_trace_free(&fake);
    return exporting;
}

static void a_recurring_tid_gets_a_file_of_its_own_in_the_usual_folder(void **state) {
    (void)state;
    Exporting exporting = twins();
    exporting.request.format = &DRAMSYS_FORMAT;
    assert_int_equal(chdir(exporting.folder), 0);
    assert_true(export_run(&exporting.request, &exporting.note, &(Task){0}, &exporting.error));
    assert_int_equal(count_entries("."), 1);
    assert_file("dramsys.trace.100.dir", "100.7", HEADER "<13344473600000000>\n0,r,4,a\n");
    assert_file("dramsys.trace.100.dir", "100.7-B", HEADER "<13344473600000000>\n0,r,4,b\n");
    exporting_free(&exporting);
}

static void a_trace_file_that_has_gone_leaves_no_output(void **state) {
    (void)state;
    Exporting exporting = twins();
    assert_int_equal(unlink(exporting.trace->files.at[1].path), 0);
    assert_false(try_export(&exporting, "memory.dir"));
    assert_contains(exporting.error.message, exporting.trace->files.at[1].path);
    assert_int_equal(count_entries(exporting.folder), 0);
    exporting_free(&exporting);
}

static void a_scope_without_instructions_is_refused(void **state) {
    (void)state;
    static const bool NONE[2] = {false};
    Exporting exporting = twins();
    exporting.request.excerpts[0].scope.threads = NONE;
    assert_false(try_export(&exporting, "memory.dir"));
    assert_contains(exporting.error.message, "no instructions");
    exporting_free(&exporting);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_give_the_gap_the_kind_the_size_and_the_address),
        cmocka_unit_test(any_scope_gives_what_a_plain_loop_gives),
        cmocka_unit_test(the_demo_gives_a_line_for_each_access_and_timestamp),
        cmocka_unit_test(a_recurring_tid_gets_a_file_of_its_own_in_the_usual_folder),
        cmocka_unit_test(a_trace_file_that_has_gone_leaves_no_output),
        cmocka_unit_test(a_scope_without_instructions_is_refused),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
