/* Raw streams: real ones against what drraw2trace made of them, and made-up ones for each of its rules. */
#include "fixture.h"

#include "support/fake_raw.h"

#include "trace/reader.h"

#include <inttypes.h>
#include <string.h>

#define RECORDINGS SOURCE_DIR "/tests/trace/raw/"
#define START_US UINT64_C(13400000000000000)

static void shell(const char *command) {
    free(run_shell(0, command));
}

static Records read_from(const Trace *trace, ThreadId id, uint64_t from, uint64_t to, bool with_encodings) {
    Task task = {0};
    Error error;
    Records records = {0};
    Reader *reader = reader_new(trace, id, &task);
    assert_true(reader_seek(reader, from, &error));
    reader_stop_at(reader, to);
    for (Batch batch = {.count = 1}; batch.count;) {
        assert_true(reader_next(reader, &batch, &error));
        ARRAY_EACH (record, &batch)
            if (!record_is_marker(record, MARKER_CHUNK_INSTRS) &&
                (with_encodings || record->type != RECORD_ENCODING))
                ARRAY_PUSH(&records, *record);
    }
    reader_free(reader);
    return records;
}

static void every_record_is_that_of_the_converted_trace(void **state) {
    (void)state;
    shell("cp -r " RECORDINGS "plain raw; cp -r raw converted; rm -r raw/*/trace converted/*/raw/*.lz4");
    Trace *raw = load_with("raw", NULL, 2), *converted = load_with("converted", NULL, 2);
    assert_int_equal(raw->threads.count, 2);
    assert_int_equal(raw->warnings.count, 0);
    assert_true(raw->files.at[0].index.facts.is_raw && !converted->files.at[0].index.facts.is_raw);
    for (ThreadId id = 0; id < raw->threads.count; id++) {
        Records ours = read_from(raw, id, 0, UINT64_MAX, true),
                theirs = read_from(converted, id, 0, UINT64_MAX, true);
        assert_int_equal(ours.count, theirs.count);
        assert_memory_equal(ours.at, theirs.at, ours.count * sizeof(Record));
        assert_counts_equal(raw->threads.at[id].history.facts.total,
                            converted->threads.at[id].history.facts.total);
        ARRAY_FREE(&ours);
        ARRAY_FREE(&theirs);
    }
    trace_free(raw);
    trace_free(converted);
}

static bool opens_raw(const char *path) {
    Trace *trace = load_with(path, NULL, 1);
    const bool is_raw = trace->files.at[0].index.facts.is_raw && trace->files.at[1].index.facts.is_raw;
    assert_int_equal(trace->files.count, 2);
    assert_int_equal(trace->warnings.count, 0);
    trace_free(trace);
    return is_raw;
}

static void a_converted_file_is_preferred_unless_its_conversion_failed(void **state) {
    (void)state;
    shell("cp -r " RECORDINGS "plain run");
    assert_false(opens_raw("run"));
    shell("set -- run/*/trace/*.zip; truncate -s 100 $1; : > $2");
    assert_true(opens_raw("run"));
}

static void a_thread_goes_on_across_exec(void **state) {
    (void)state;
    Trace *forked = load_with(RECORDINGS "spawn", NULL, 2),
          *replaced = load_with(RECORDINGS "replace", NULL, 2);
    assert_int_equal(forked->threads.count, 2);
    assert_int_equal(thread_instrs(&forked->threads.at[0]),
                     42); /* with none twice where its block broke off */
    assert_int_equal(forked->threads.at[1].extents.count, 2);
    assert_in_range(forked->threads.at[1].history.facts.total.stores, 45000, 50000);
    assert_warns(forked, false, "its thread calls exec");

    assert_int_equal(replaced->threads.count, 1);
    assert_in_range(replaced->total.instrs, 140000, 153000);
    assert_false(replaced->damaged);
    assert_contains(replaced->warnings.at[0].message, "have no address, load or store");
    trace_free(forked);
    trace_free(replaced);
}

static void assert_damaged(const char *change, const char *message_part) {
    shell("rm -rf run; cp -r " RECORDINGS "plain run; rm -r run/*/trace run/kernel.log");
    trace_free(load_with("run", "cache", 1));
    shell(change);
    Trace *trace = load_with("run", "cache", 1);
    assert_true(trace->damaged);
    assert_contains(trace->warnings.at[0].message, message_part);
    assert_contains(trace->warnings.at[0].message, ".raw.lz4: ");
    trace_free(trace);
}

static void another_binary_is_never_read_as_the_traced_one(void **state) {
    (void)state;
    assert_damaged("rm run/*/bin/oddities", "/opt/app/oddities cannot be read, since that file is missing");
    assert_damaged("cp '" PROGRAM_PATH "' run/*/bin/oddities", "rebuilt or is another program");
    assert_damaged("LC_ALL=C sed -i 's/\\x48\\x01\\x43\\x08/\\x48\\x01\\x41\\x08/' run/*/bin/oddities",
                   "addresses in the trace, and");
    assert_damaged("LC_ALL=C sed -i 's/\\x74\\x02\\x78\\x00/\\xeb\\x02\\x78\\x00/' run/*/bin/oddities",
                   "does not lead to where the trace goes on");
    assert_damaged("rm run/*/raw/encodings.bin", "encodings.bin is missing");
}

/* Made-up streams */

static FakeRaw started(void) {
    FakeRaw raw = fake_raw_new(7, 7);
    RAW_ADD(&raw, raw_timestamp(START_US), raw_marker(MARKER_CPU, 0));
    return raw;
}

/* Instructions by address, with + or - for a branch's outcome; t for a timestamp; and m with a marker's kind.
 * Takes the stream. */
static void assert_converts(FakeRaw *raw, const char *expected) {
    RAW_ADD(raw, RAW_FOOTER);
    free(fake_raw_save(raw, "run", CONTAINER_NONE));
    fake_raw_free(raw);
    Trace *trace = load_with("run", NULL, 1);
    assert_false(trace->damaged);
    Records records = read_from(trace, 0, 0, UINT64_MAX, false);
    assert_counts_equal(trace->total, plain_counts(records.at, records.count));
    Text found = {0};
    ARRAY_EACH (record, &records) {
        if (record_is_instruction(record) || record->type <= RECORD_STORE)
            text_append(&found, " %s%" PRIx64 "%s", record->type <= RECORD_STORE ? "@" : "",
                        record_value(record),
                        record->type == RECORD_BRANCH_TAKEN       ? "+"
                        : record->type == RECORD_BRANCH_NOT_TAKEN ? "-"
                                                                  : "");
        else if (record_is_marker(record, MARKER_TIMESTAMP))
            text_append(&found, " t%" PRIu64, record_value(record) - START_US);
        else if (record->type == RECORD_MARKER && found.count && record->size != MARKER_CPU)
            text_append(&found, " m%u", record->size);
    }
    assert_string_equal(found.at + strlen(" t0 "), expected);
    ARRAY_FREE(&found);
    ARRAY_FREE(&records);
    trace_free(trace);
}

#define NOP_AND_BRANCH "\x90\x74\x0d" /* to 0x10 further on */

static void a_branch_waits_for_its_outcome_behind_timestamps(void **state) {
    (void)state;
    FakeRaw raw = started();
    const Entry first = FAKE_BLOCK(&raw, 0x100, 2, NOP_AND_BRANCH),
                lone = FAKE_BLOCK(&raw, 0x110, 1, "\x74\x0e"),
                last = FAKE_BLOCK(&raw, 0x112, 2, NOP_AND_BRANCH);
    RAW_ADD(&raw, first, raw_timestamp(START_US + 50), raw_marker(MARKER_FUNCTION, 1), lone,
            raw_timestamp(START_US + 45), last);
    assert_converts(&raw, "100 t50 t50 101+ m4 110- 112");
}

static void a_call_that_did_not_happen_or_is_there_twice_is_dropped(void **state) {
    (void)state;
    FakeRaw raw = started();
    const Entry whole = FAKE_BLOCK(&raw, 0x100, 2, "\x90\x0f\x05"),
                again = FAKE_BLOCK(&raw, 0x101, 1, "\x0f\x05");
    RAW_ADD(&raw, whole, raw_marker(RAW_MARKER_SIGNAL, 0x101), raw_marker(MARKER_SIGNAL_RETURN, 0), again,
            raw_marker(MARKER_SYSCALL, 202), again, raw_timestamp(START_US + 9),
            raw_marker(MARKER_SYSCALL, 202));
    assert_converts(&raw, "100 m0 m1 101 m25 m26");
}

static void a_signal_ends_a_block_where_it_came(void **state) {
    (void)state;
    FakeRaw raw = started();
    const Entry block = FAKE_BLOCK(&raw, 0x100, 4, "\x8b\x03\x8b\x4b\x04\x8b\x16\xc3");
    RAW_ADD(&raw, block, 0x5000, 0, raw_marker(RAW_MARKER_SIGNAL, 0x105), block, 0x6000, 0x7000, 0x8000);
    assert_converts(&raw, "100 @5000 102 @5004 m41 m0 100 @6000 102 @6004 105 @7000");
}

static void assert_sequence_ends(Entry marker, uint64_t next_address, const char *expected) {
    FakeRaw raw = started();
    const Entry test = FAKE_BLOCK(&raw, 0x100, 2, NOP_AND_BRANCH),
                commit = FAKE_BLOCK(&raw, 0x103, 2, "\x90\x89\x03");
    RAW_ADD(&raw, raw_marker(MARKER_RSEQ_ENTRY, 0x106), test, commit, 0x5000);
    fake_raw_add(&raw, &marker, marker != 0);
    RAW_ADD(&raw, FAKE_BLOCK(&raw, next_address, 1, "\x90"));
    assert_converts(&raw, expected);
}

static void a_restartable_sequence_is_taken_back_to_where_it_was_left(void **state) {
    (void)state;
    assert_sequence_ends(0, 0x106, "m24 100 101- 103 104 @5000 106");
    assert_sequence_ends(0, 0x110, "m24 100 101+ 110");
    assert_sequence_ends(raw_marker(MARKER_RSEQ_ABORT, 0x200), 0x200, "m24 100 101- 103 m13 200");
}

static void what_we_do_not_read_is_left_to_drraw2trace(void **state) {
    (void)state;
    static const struct {
        Entry flipped;
        const char *why;
    } CASES[] = {{FILE_TYPE_X86_64 | FILE_TYPE_AARCH64, "another architecture"},
                 {0x80, "filtered"},
                 {0x1000, "kernel code"},
                 {BIT(48), "a version that we do not know"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        FakeRaw raw = started();
        raw.entries.at[0] ^= CASES[i].flipped;
        free(fake_raw_save(&raw, "run", CONTAINER_LZ4));
        assert_refused("run", CASES[i].why);
        assert_refused("run", "drraw2trace -indir run/drmemtrace.fake.7.0001.dir/raw");
        fake_raw_free(&raw);
    }
}

/* A loop of one block, which loads 60 times from an address that tells the turn. */
enum { TURNS = 120000, LOADS = 60, TURN_INSTRS = LOADS + 1 };

static uint64_t address_of_turn(uint64_t turn) {
    return turn * 0x9e3779b1 % BIT(40);
}

static FakeRaw long_loop(void) {
    FakeRaw raw = started();
    char code[2 * TURN_INSTRS];
    for (size_t i = 0; i < LOADS; i++)
        code[2 * i] = '\x8b', code[2 * i + 1] = 3;
    code[sizeof code - 2] = '\x75', code[sizeof code - 1] = (char)-sizeof code;
    const Entry block = fake_block(&raw, 0x1000, TURN_INSTRS, code, sizeof code);
    for (uint64_t turn = 0; turn < TURNS; turn++) {
        RAW_ADD(&raw, block, address_of_turn(turn));
        if (turn % 1000 == 999)
            RAW_ADD(&raw, raw_timestamp(START_US + turn), raw_marker(MARKER_CPU, 1));
    }
    RAW_ADD(&raw, FAKE_BLOCK(&raw, 0x1000 + sizeof code, 1, "\x90"), RAW_FOOTER);
    return raw;
}

static void assert_turns_from(const Trace *trace, uint64_t turn) {
    Records records = read_from(trace, 0, turn * TURN_INSTRS, (turn + 3) * TURN_INSTRS, false);
    size_t loads = 0;
    ARRAY_EACH (record, &records)
        if (record->type == RECORD_LOAD)
            assert_int_equal(record_value(record), address_of_turn(turn + loads++ / LOADS));
    assert_int_equal(loads, 3 * LOADS);
    ARRAY_FREE(&records);
}

static void a_long_stream_is_resumed_in_every_container(void **state) {
    (void)state;
    static const Container CONTAINERS[] = {CONTAINER_NONE, CONTAINER_GZIP, CONTAINER_LZ4, CONTAINER_SNAPPY,
                                           CONTAINER_ZLIB};
    FakeRaw raw = long_loop();
    for (size_t i = 0; i < COUNT_OF(CONTAINERS); i++) {
        char *path = fake_raw_save(&raw, "run", CONTAINERS[i]);
        trace_free(load_with(path, "cache", 1 + i % 2));
        Trace *trace = load_with(path, "cache", 1);
        const FileIndex *index = &trace->files.at[0].index;
        assert_true(trace->files.at[0].cached && index->chunks.count >= 2 && trace->warnings.count == 0);
        assert_counts_equal(trace->total,
                            (Counts){(uint64_t)TURNS * TURN_INSTRS + 1, (uint64_t)TURNS * LOADS});
        const uint64_t edge = ARRAY_LAST(&index->chunks)->start.counts.instrs / TURN_INSTRS;
        assert_turns_from(trace, edge + 10);
        if (CONTAINERS[i] == CONTAINER_LZ4)
            assert_turns_from(trace, edge - 1);
        trace_free(trace);
        free(path);
    }
    fake_raw_free(&raw);
}

static void a_cut_stream_is_read_as_far_as_it_goes(void **state) {
    (void)state;
    FakeRaw raw = long_loop();
    free(fake_raw_save(&raw, "run", CONTAINER_LZ4));
    fake_raw_free(&raw);
    shell("truncate -s 100001 run/*/raw/*.lz4");
    Trace *trace = load_with("run", NULL, 2);
    assert_warns(trace, true, "the lz4 data ends early");
    Records tail = read_from(trace, 0, trace->total.instrs - 5, UINT64_MAX, false);
    assert_int_equal(plain_counts(tail.at, tail.count).instrs, 5);
    ARRAY_FREE(&tail);
    const uint64_t instrs = trace->total.instrs;
    trace_free(trace);

    shell(": > run/*/raw/modules.log"); /* as if it was killed */
    trace = load_with("run", NULL, 2);
    assert_warns(trace, false, "no footer");
    assert_int_equal(trace->total.instrs, instrs);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(every_record_is_that_of_the_converted_trace),
        FOLDER_TEST(a_converted_file_is_preferred_unless_its_conversion_failed),
        FOLDER_TEST(a_thread_goes_on_across_exec),
        FOLDER_TEST(another_binary_is_never_read_as_the_traced_one),
        FOLDER_TEST(a_branch_waits_for_its_outcome_behind_timestamps),
        FOLDER_TEST(a_call_that_did_not_happen_or_is_there_twice_is_dropped),
        FOLDER_TEST(a_signal_ends_a_block_where_it_came),
        FOLDER_TEST(a_restartable_sequence_is_taken_back_to_where_it_was_left),
        FOLDER_TEST(what_we_do_not_read_is_left_to_drraw2trace),
        FOLDER_TEST(a_long_stream_is_resumed_in_every_container),
        FOLDER_TEST(a_cut_stream_is_read_as_far_as_it_goes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
