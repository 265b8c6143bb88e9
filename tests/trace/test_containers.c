#include "fixture.h"

#include "trace/containers/stream.h"

#include <unistd.h>
#include <zip.h>

static void assert_loads_whole(const char *path, const FakeFile *file, uint32_t workers) {
    Trace *trace = load_with(path, NULL, workers);
    assert_int_equal(trace->threads.count, 1);
    assert_int_equal(trace->warnings.count, 0);
    assert_indexed(&trace->threads.at[0], file);
    trace_free(trace);
}

static void every_container_and_width_gives_the_same_index_whatever_the_name(void **state) {
    FakeFile *file = busy_thread(*state, 7, 45);
    fake_cut_chunks(file, 12000);
    for (Container container = CONTAINER_NONE; container <= CONTAINER_ZSTD; container++) {
        if (container == CONTAINER_ZLIB) /* only raw streams come in it */
            continue;
        for (int narrow = 0; narrow <= 1; narrow++) {
            write_trace_file("file", (Packing){container, narrow, !narrow}, file->records.at,
                             file->records.count);
            Trace *trace = load_trace("file");
            assert_int_equal(trace->files.at[0].index.facts.container, container);
            assert_int_equal(trace->files.at[0].index.facts.narrow, narrow);
            assert_int_equal(trace->warnings.count, 0);
            assert_indexed(&trace->threads.at[0], file);
            trace_free(trace);
        }
    }
}

static void chunks_scanned_in_parallel_add_up_in_order(void **state) {
    static const uint64_t CHUNK_INSTRS[] = {7, 100, 3000};
    for (size_t i = 0; i < COUNT_OF(CHUNK_INSTRS); i++) {
        FakeFile *file = busy_thread(*state, 7 + i, 3 + 20 * (uint32_t)i);
        fake_cut_chunks(file, CHUNK_INSTRS[i]);
        save(file, "file", CONTAINER_ZIP);
        for (uint32_t workers = 1; workers <= 9; workers += 4)
            assert_loads_whole("file", file, workers);
    }
}

static void a_chunk_with_too_many_notes_to_hold_waits_its_turn(void **state) {
    FakeFile *file = fake_thread(*state, 7);
    for (uint64_t time_us = 0; time_us < 450000; time_us++) {
        fake_sighting(file, time_us, time_us % 4);
        fake_instrs(file, time_us % 150000 == 0);
    }
    fake_exit(file);
    fake_cut_chunks(file, 1);
    save(file, "file", CONTAINER_ZIP);
    assert_loads_whole("file", file, 3);
}

static void a_string_loop_across_chunks_is_one_instruction(void **state) {
    FakeFile *file = fake_thread(*state, 7);
    fake_sighting(file, 0, 0);
    for (uint64_t i = 0; i < 10; i++)
        fake_record(file, RECORD_MAYBE_INSTR, 2, 0x400000 + i / 5);
    fake_cut_chunks(file, 1);
    save(file, "file", CONTAINER_ZIP);
    Trace *trace = load_trace("file");
    assert_int_equal(trace->files.at[0].index.chunks.count, 10);
    assert_int_equal(trace->total.instrs, 2);
    assert_int_equal(trace->timestamps, 1);
    trace_free(trace);
}

/* As `zip` would repack it: in another order, in a folder, and partly stored. */
static void repack(const char *from, const char *to, int32_t odd_method) {
    zip_t *in = zip_open(from, ZIP_RDONLY, NULL), *out = zip_open(to, ZIP_CREATE, NULL);
    assert_true(in && out);
    Contents members[3] = {0};
    for (size_t i = COUNT_OF(members); i-- > 0;) {
        zip_file_t *member = zip_fopen_index(in, i, 0);
        ARRAY_RESERVE(&members[i], 1 << 20);
        const zip_int64_t bytes = zip_fread(member, members[i].at, members[i].capacity);
        zip_fclose(member);
        const zip_int64_t added =
            zip_file_add(out, format_word("folder/chunk.%04zu", i).text,
                         zip_source_buffer(out, members[i].at, (zip_uint64_t)bytes, true), 0);
        assert_int_equal(
            zip_set_file_compression(out, (zip_uint64_t)added, i % 2 ? odd_method : ZIP_CM_DEFLATE, 1), 0);
    }
    assert_true(zip_dir_add(out, "folder", 0) >= 0);
    assert_int_equal(zip_close(out) | zip_close(in), 0);
}

static FakeFile *save_three_chunks(FakeTrace *fake, const char *path) {
    FakeFile *file = short_thread(fake, 7, 300);
    fake_cut_chunks(file, 100);
    save(file, path, CONTAINER_ZIP);
    return file;
}

static void members_are_read_in_numeric_order_stored_or_deflated(void **state) {
    const FakeFile *file = save_three_chunks(*state, "first");
    repack("first", "second", ZIP_CM_STORE);
    assert_loads_whole("second", file, 2);
}

static void a_method_without_a_bound_on_its_ratio_is_not_unpacked(void **state) {
    if (!zip_compression_method_supported(ZIP_CM_BZIP2, true))
        skip();
    save_three_chunks(*state, "first");
    repack("first", "second", ZIP_CM_BZIP2);
    Trace *trace = load_trace("second");
    assert_warns(trace, true, "chunk 1 is not packed with deflate");
    assert_int_equal(trace->total.instrs, 100);
    trace_free(trace);
}

static void streams_joined_end_to_end_are_one_trace(void **state) {
    const FakeFile *file = busy_thread(*state, 7, 2);
    for (Container container = CONTAINER_GZIP; container <= CONTAINER_ZSTD; container++) {
        if (container == CONTAINER_ZLIB)
            continue;
        FILE *out = fopen("joined", "wbe");
        for (size_t first = 0; first < file->records.count; first += 500) {
            write_trace_file("part", (Packing){container}, file->records.at + first,
                             MIN(file->records.count - first, 500));
            Contents part = read_contents("part");
            fwrite(part.at, 1, part.count, out);
            ARRAY_FREE(&part);
        }
        assert_int_equal(fclose(out), 0);
        assert_loads_whole("joined", file, 1);
    }
}

static void zeros_after_a_gzip_stream_are_padding(void **state) {
    const FakeFile *file = short_thread(*state, 7, 10);
    save(file, "file", CONTAINER_GZIP);
    assert_int_equal(truncate("file", 10240), 0);
    assert_loads_whole("file", file, 1);
}

static void the_demo_as_dynamorio_wrote_it_has_no_faults(void **state) {
    (void)state;
    Trace *trace = load_trace(DEMO_PATH);
    assert_string_equal(trace->name, "pipeline");
    assert_int_equal(trace->threads.count, 12);
    assert_int_equal(trace->cpus.count, 8);
    assert_int_equal(trace->threads.at[0].architecture, ARCH_X86_64);
    assert_int_equal(trace->warnings.count, 0);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(every_container_and_width_gives_the_same_index_whatever_the_name),
        FOLDER_TEST(chunks_scanned_in_parallel_add_up_in_order),
        FOLDER_TEST(a_chunk_with_too_many_notes_to_hold_waits_its_turn),
        FOLDER_TEST(a_string_loop_across_chunks_is_one_instruction),
        FOLDER_TEST(members_are_read_in_numeric_order_stored_or_deflated),
        FOLDER_TEST(a_method_without_a_bound_on_its_ratio_is_not_unpacked),
        FOLDER_TEST(streams_joined_end_to_end_are_one_trace),
        FOLDER_TEST(zeros_after_a_gzip_stream_are_padding),
        FOLDER_TEST(the_demo_as_dynamorio_wrote_it_has_no_faults),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
