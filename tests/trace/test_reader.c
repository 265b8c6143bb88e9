#include "fixture.h"

#include "trace/reader.h"

#include <unistd.h>

/* The first record that a seek to the position gives. */
static size_t plain_seek(const Records *records, uint64_t position) {
    size_t at = 0;
    for (uint64_t instrs = 0; position > 0 && at < records->count; at++)
        if ((instrs += plain_counts(&records->at[at], 1).instrs) > position)
            break;
    return at;
}

static void assert_reads(Reader *reader, const Records *expected, uint64_t position, size_t most) {
    Error error;
    size_t at = plain_seek(expected, position);
    assert_true(reader_seek(reader, position, &error));
    assert_counts_equal(reader_counts(reader), plain_counts(expected->at, at));
    const size_t end = MIN(at + most, expected->count);
    for (Batch batch; at < end; at += batch.count) {
        assert_true(reader_next(reader, &batch, &error));
        assert_in_range(batch.count, 1, expected->count - at);
        assert_memory_equal(batch.at, &expected->at[at], batch.count * sizeof(Record));
    }
}

static void seeks_agree_with_a_plain_loop_in_every_container(void **state) {
    FakeFile *file = busy_thread(*state, 7, 25);
    fake_cut_chunks(file, 500);
    Records expected = plain_records(file);
    const uint64_t instrs = plain_counts(expected.at, expected.count).instrs;
    Random random = {1};
    for (Container container = CONTAINER_NONE; container <= CONTAINER_SNAPPY; container++) {
        save(file, "file", container);
        Trace *trace = load_trace("file");
        Task task = {0};
        Reader *reader = reader_new(trace, 0, &task);
        assert_reads(reader, &expected, 0, expected.count);
        assert_reads(reader, &expected, instrs, expected.count);
        for (int i = 0; i < 30; i++)
            assert_reads(reader, &expected, random_below(&random, instrs),
                         random_magnitude(&random, 2000) - 1);
        reader_free(reader);
        trace_free(trace);
    }
    ARRAY_FREE(&expected);
}

static void every_position_is_reached_forwards_and_backwards(void **state) {
    FakeFile *file = busy_thread(*state, 7, 1);
    fake_cut_chunks(file, 9);
    save(file, "file", CONTAINER_ZIP);
    Records expected = plain_records(file);
    Trace *trace = load_trace("file");
    Task task = {0};
    Reader *reader = reader_new(trace, 0, &task);
    for (uint64_t position = 0; position <= trace->total.instrs; position++)
        assert_reads(reader, &expected, position, position % 3);
    for (uint64_t position = trace->total.instrs; position-- > 0;)
        assert_reads(reader, &expected, position, 5);
    reader_free(reader);
    trace_free(trace);
    ARRAY_FREE(&expected);
}

static void a_seek_in_a_zip_reads_one_chunk(void **state) {
    FakeFile *file = short_thread(*state, 7, 20000);
    fake_cut_chunks(file, 1000);
    save(file, "file", CONTAINER_ZIP);
    Trace *trace = load_trace("file");
    Error error;
    Task task = {0};
    Reader *reader = reader_new(trace, 0, &task);
    assert_true(reader_seek(reader, 18999, &error));
    assert_in_range(task.done, 1, trace->files.at[0].stamp.state.bytes / 15);
    assert_int_equal(reader_chunk_id(trace, 0, 18999), reader_chunk_id(trace, 0, 18000));
    assert_int_not_equal(reader_chunk_id(trace, 0, 18999), reader_chunk_id(trace, 0, 19000));
    reader_free(reader);
    trace_free(trace);
}

/* The addresses of the thread's instructions from the position on count up from it. */
static void assert_numbered_from(const Trace *trace, ThreadId id, uint64_t position) {
    Error error;
    Task task = {0};
    Reader *reader = reader_new(trace, id, &task);
    assert_true(reader_seek(reader, position, &error));
    for (Batch batch = {.count = 1}; batch.count;) {
        assert_true(reader_next(reader, &batch, &error));
        for (size_t i = 0; i < batch.count; i++)
            if (record_is_instruction(&batch.at[i]))
                assert_int_equal(record_value(&batch.at[i]), (uint64_t)id << 32 | position++);
    }
    assert_int_equal(position, thread_instrs(&trace->threads.at[id]));
    reader_free(reader);
}

static void a_thread_is_followed_from_core_to_core(void **state) {
    enum { TURNS = 8, TURN_INSTRS = 5 };
    for (uint64_t core = 0; core < 2; core++) {
        FakeFile *file = fake_core(*state);
        for (uint64_t turn = 0; turn < TURNS; turn++) {
            const uint64_t thread = (core + turn) % 2;
            fake_switch(file, 7 + thread);
            for (uint64_t i = 0; i < TURN_INSTRS; i++)
                fake_record(file, RECORD_INSTR, 4, thread << 32 | (turn * TURN_INSTRS + i));
            fake_ticks(file, MARKER_IDLE, 3);
        }
        fake_cut_chunks(file, 3 + 2 * core);
        save(file, core ? "b" : "a", CONTAINER_ZIP);
    }
    Trace *trace = load_trace(".");
    for (uint64_t position = 0; position <= (uint64_t)TURNS * TURN_INSTRS; position++)
        for (ThreadId id = 0; id < 2; id++)
            assert_numbered_from(trace, id, position);
    trace_free(trace);
}

static void what_was_kept_of_a_damaged_file_can_be_read(void **state) {
    FakeFile *file = fake_thread(*state, 7);
    for (uint64_t i = 0; i < 30000; i++)
        fake_record(file, RECORD_INSTR, 4, i);
    save(file, "file", CONTAINER_GZIP);
    assert_int_equal(truncate("file", 20000), 0);
    Trace *trace = load_trace("file");
    assert_in_range(trace->total.instrs, 1, 29999);
    assert_numbered_from(trace, 0, 0);
    trace_free(trace);
}

static void cancelling_or_changing_the_file_stops_a_reader(void **state) {
    save(short_thread(*state, 7, 10), "file", CONTAINER_NONE);
    Trace *trace = load_trace("file");
    for (int changed = 0; changed <= 1; changed++) {
        Error error;
        Task task = {.cancelled = !changed};
        Reader *reader = reader_new(trace, 0, &task);
        assert_false(reader_seek(reader, 5, &error));
        assert_contains(error.message, changed ? "file: it has changed" : "cancelled");
        reader_free(reader);
        assert_int_equal(truncate("file", 120), 0);
    }
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(seeks_agree_with_a_plain_loop_in_every_container),
        FOLDER_TEST(every_position_is_reached_forwards_and_backwards),
        FOLDER_TEST(a_seek_in_a_zip_reads_one_chunk),
        FOLDER_TEST(a_thread_is_followed_from_core_to_core),
        FOLDER_TEST(what_was_kept_of_a_damaged_file_can_be_read),
        FOLDER_TEST(cancelling_or_changing_the_file_stops_a_reader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
