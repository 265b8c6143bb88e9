/* Traces that are easy to get quietly wrong, each with its right answer. */
#include "program.h"

#include "support/fake_layouts.h"
#include "support/trace_writer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zip.h>

static FakeFile *worker(FakeTrace *fake, uint64_t tid, uint64_t start_us, uint64_t instrs) {
    FakeFile *file = fake_thread(fake, tid);
    fake_sighting(file, start_us, 0);
    fake_instrs(file, instrs);
    fake_sighting(file, start_us + instrs, 0);
    return file;
}

static const char *one_worker(uint64_t start_us, uint64_t instrs) {
    FakeTrace fake = {0};
    fake_exit(worker(&fake, FAKE_PID, start_us, instrs));
    return folder_of(&fake);
}

static const char *saved_as(FakeTrace *fake, const char *name, Packing packing) {
    const char *folder = scratch_folder();
    char *path = memory_format("%s/%s", folder, name);
    write_trace_file(path, packing, fake->files.at[0]->records.at, fake->files.at[0]->records.count);
    free(path);
    fake_trace_free(fake);
    return folder;
}

static void shell_in(const char *folder, const char *command) {
    char *whole = memory_format("cd %s && %s", folder, command);
    free(run_shell(0, whole));
    free(whole);
}

static void separate_runs_are_not_merged(void **state) {
    (void)state;
    const char *first = one_worker(0, 100), *second = one_worker(3600000000, 120);
    assert_contains(run(EXIT_USAGE, "compare %s %s 2>&1", first, second), "--workload");
    assert_contains(run(EXIT_DONE, "info %s %s 2>&1", first, second), "--workload");
    assert_contains(run(EXIT_DONE, "stats %s --workload %s --csv 2>&1", first, second), "\nall,tick,");
}

static void a_copy_counts_once(void **state) {
    (void)state;
    const char *folder = one_worker(0, 100);
    shell_in(folder, "gzip -k *.trace && mkdir backup && cp *.trace backup");
    json_t *info = run_json("info %s --json 2>/dev/null", folder);
    assert_int_equal(sum_of(info, "threads", "instructions"), 100);
    assert_true(json_array_size(json_object_get(info, "warnings")) > 0);
    json_decref(info);
}

static void the_order_of_naming_changes_nothing(void **state) {
    (void)state;
    char *whole = memory_format("%s", run(EXIT_DONE, "export %s -s cores=3 --format csv", DEMO_PATH));
    assert_string_equal(
        run(EXIT_DONE, "export $(find %s -name '*.trace.zip' | sort -r) -s cores=3 --format csv", DEMO_PATH),
        whole);
    free(whole);
    assert_contains(run(EXIT_DONE, "export $(find %s -name '*.trace.zip' | head -3) -s cores=3 -o %s/r.zip",
                        DEMO_PATH, scratch_folder()),
                    "only the 3 that were read");
}

static void a_replay_file_of_another_trace_is_refused(void **state) {
    (void)state;
    const char *folder = scratch_folder();
    run(EXIT_DONE, "export %s -s cores=1 -o %s/r.zip", one_worker(0, 100), folder);
    assert_contains(run(EXIT_FAILED, "stats demo:pipeline -s replay=%s/r.zip 2>&1", folder), "another trace");
    run(EXIT_DONE, "export demo:pipeline -s cores=2 -o %s/r.zip", folder);
    assert_contains(run(EXIT_DONE, "stats demo:pipeline -s cores=16,replay=%s/r.zip 2>&1", folder),
                    "cores=16 has no effect");
}

static void made_up_times_are_absent_and_cores_keep_their_numbers(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_core(&fake);
    fake_switch(file, 7);
    fake_sighting(file, 0, 10);
    fake_instrs(file, 5);
    fake_sighting(file, 1, 10);
    fake_call(file, FAKE_READ, true);
    fake_sighting(file, 2, 10);
    fake_instrs(file, 5);
    fake_exit(file);
    const char *folder = saved_as(&fake, "drmemtrace.core.10.trace", (Packing){0});
    assert_contains(run(EXIT_DONE, "stats %s --json", folder), "\"longest_latency_us\": null");
    assert_contains(run(EXIT_DONE, "info %s --json", folder), "\"duration_us\": null");
    assert_contains(run(EXIT_DONE, "export %s --format csv", folder), "\n10,0,10,tick,");
}

static void chunks_after_a_hole_are_read(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = worker(&fake, 7, 0, 500);
    fake_exit(file);
    fake_cut_chunks(file, 100);
    const char *folder = saved_as(&fake, "a.7.trace.zip", (Packing){CONTAINER_ZIP});
    char *path = memory_format("%s/a.7.trace.zip", folder);
    zip_t *zip = zip_open(path, 0, NULL);
    assert_true(zip_delete(zip, 1) == 0 && zip_delete(zip, 2) == 0 && zip_close(zip) == 0);
    free(path);
    const char *output = run(EXIT_DONE, "info %s --csv 2>&1", folder);
    assert_contains(output, ",7,300,");
    assert_contains(output, "chunk");
}

static void nested_interrupts_are_kernel_code(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = worker(&fake, 7, 0, 10);
    for (int i = 0; i < 4; i++) {
        fake_marker(file, i < 2 ? MARKER_INTERRUPT_START : MARKER_INTERRUPT_END, 14);
        fake_instrs(file, 10);
    }
    fake_exit(file);
    json_t *stats = run_json("stats %s --json", folder_of(&fake));
    assert_int_equal(sum_of(stats, "cores", "kernel_instructions"), 30);
    json_decref(stats);
}

static void a_busy_lane_of_few_ticks_is_drawn_busy(void **state) {
    (void)state;
    const char *lane =
        strstr(run(EXIT_DONE, "export %s -s cores=1 --format text --ascii", one_worker(0, 20)), " cpu0");
    assert_int_equal(strcspn(lane, "._\n"), strcspn(lane, "\n"));
}

static void a_narrow_clock_moves_on_over_a_long_gap(void **state) {
    (void)state;
    const uint64_t gap_us = UINT64_C(2400000000);
    FakeTrace fake = {0};
    FakeFile *file = worker(&fake, 7, 0, 3);
    fake_sighting(file, gap_us, 0);
    fake_instrs(file, 3);
    fake_exit(file);
    const char *folder = saved_as(&fake, "a.7.trace", (Packing){.narrow = true}), *out = scratch_folder();
    const Word later = format_word("%" PRIu64, (uint32_t)FAKE_START_US + gap_us);
    assert_contains(run(EXIT_DONE, "records %s", folder), later.text);
    assert_contains(run(EXIT_DONE, "export %s --format dramsys -o %s && cat %s/*", folder, out, out),
                    later.text);
}

static void each_workload_has_its_own_call_names(void **state) {
    (void)state;
    const char *folders[2];
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        FakeTrace fake = {.type_bits = i ? FILE_TYPE_AARCH64 : FILE_TYPE_X86_64};
        FakeFile *file = worker(&fake, 7, 0, 10);
        fake_call(file, 63, false);
        fake_exit(file);
        folders[i] = folder_of(&fake);
    }
    const char *output = run(EXIT_DONE, "stats %s --workload %s --json 2>&1", folders[0], folders[1]);
    assert_contains(output, "\"uname\"");
    assert_contains(output, "\"read\"");
}

static void one_cpu_waits_for_no_other_and_stalls_are_runnable(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = worker(&fake, 7, 0, 10);
    for (uint64_t i = 1; i <= 20; i++) {
        fake_instrs(file, 10);
        fake_sighting(file, 10 * i + (i == 20 ? 90000 : 10), 0);
    }
    fake_exit(file);
    const char *output = run(EXIT_DONE, "stats %s", folder_of(&fake));
    assert_null(strstr(output, "other cores"));
    assert_contains(output, "1 thread                100.0%");
}

static void tags_are_removed_and_a_flush_is_one_line(void **state) {
    (void)state;
    FakeTrace fake = {.type_bits = FILE_TYPE_AARCH64};
    FakeFile *file = worker(&fake, 7, 0, 1);
    fake_record(file, RECORD_LOAD, 8, UINT64_C(0x0b00000012345678));
    fake_record(file, RECORD_DATA_FLUSH, 0, 0x1000);
    fake_record(file, RECORD_DATA_FLUSH_END, 0, 0x21000);
    fake_marker(file, MARKER_UNFILTERED_INSTRS, 54321);
    fake_exit(file);
    const char *folder = folder_of(&fake), *out = scratch_folder();
    const char *output = run(EXIT_DONE, "records %s --csv", folder);
    assert_contains(output, ",load,8,0x12345678,");
    assert_contains(output, ",131072,0x1000,");
    assert_null(strstr(output, "0x21000"));
    assert_contains(run(EXIT_DONE, "export %s --format dramsys -o %s && cat %s/*", folder, out, out),
                    ",r,8,12345678\n");
}

static void a_filtered_trace_gives_its_true_count(void **state) {
    (void)state;
    FakeTrace fake = {.type_bits = FILE_TYPE_X86_64 | FILE_TYPE_FILTERED};
    FakeFile *file = worker(&fake, 7, 0, 5);
    fake_marker(file, MARKER_UNFILTERED_INSTRS, 54321);
    fake_exit(file);
    assert_contains(run(EXIT_DONE, "info %s 2>&1", folder_of(&fake)), "54,321");
}

static void a_version_1_file_has_one_thread_and_no_timestamps(void **state) {
    (void)state;
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 7);
    file->records.count = 0;
    fake_record(file, RECORD_HEADER, 0, 1);
    fake_record(file, RECORD_THREAD, 4, 0);
    fake_switch(file, 7);
    fake_instrs(file, 10);
    fake_exit(file);
    json_t *info = run_json("info %s --json 2>/dev/null", folder_of(&fake));
    assert_int_equal(json_array_size(json_object_get(info, "threads")), 1);
    assert_int_equal(json_integer_value(json_object_get(info, "timestamps")), 0);
    json_decref(info);
}

static void an_archive_is_told_what_it_is(void **state) {
    (void)state;
    const char *folder = one_worker(0, 10), *out = scratch_folder();
    char *pack =
        memory_format("tar -cf a.tar -C %s . && gzip -k a.tar && xz -k a.tar && zstd -q a.tar", folder);
    shell_in(out, pack);
    free(pack);
    run_in(out, "for archive in a.tar*; do rm -rf unpacked; ! corelanes info $archive 2>message; "
                "eval \"$(grep -o 'mkdir .*' message)\"; corelanes info unpacked; done");
    assert_contains(run(EXIT_FAILED, "info -  2>&1"), "standard input");
}

static void too_many_slices_are_refused_at_once(void **state) {
    (void)state;
    Text workloads = {0};
    for (int i = 0; i < 20; i++)
        text_append(&workloads, " --workload %s", DEMO_PATH);
    assert_contains(run(EXIT_FAILED, "stats demo:pipeline %s -s quantum=1 2>&1", workloads.at), "quantum");
    ARRAY_FREE(&workloads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(separate_runs_are_not_merged),
        cmocka_unit_test(a_copy_counts_once),
        cmocka_unit_test(the_order_of_naming_changes_nothing),
        cmocka_unit_test(a_replay_file_of_another_trace_is_refused),
        cmocka_unit_test(made_up_times_are_absent_and_cores_keep_their_numbers),
        cmocka_unit_test(chunks_after_a_hole_are_read),
        cmocka_unit_test(nested_interrupts_are_kernel_code),
        cmocka_unit_test(a_busy_lane_of_few_ticks_is_drawn_busy),
        cmocka_unit_test(a_narrow_clock_moves_on_over_a_long_gap),
        cmocka_unit_test(each_workload_has_its_own_call_names),
        cmocka_unit_test(one_cpu_waits_for_no_other_and_stalls_are_runnable),
        cmocka_unit_test(tags_are_removed_and_a_flush_is_one_line),
        cmocka_unit_test(a_filtered_trace_gives_its_true_count),
        cmocka_unit_test(a_version_1_file_has_one_thread_and_no_timestamps),
        cmocka_unit_test(an_archive_is_told_what_it_is),
        cmocka_unit_test(too_many_slices_are_refused_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
