/* A damaged file costs only itself, keeps what was readable, and is named with the cause. */
#include "fixture.h"

#include "base/limits.h"
#include "trace/containers/codec.h"
#include "trace/index/indexer.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { SOUND_INSTRS = 50, CHUNK_INSTRS = 4000, CHUNKS = 4, ALL_INSTRS = CHUNKS * CHUNK_INSTRS };
enum {
    LOCAL_HEADER_BYTES = 44,
    LOCAL_CRC_AT = 14,
    ENTRY_CRC_AT = 16,
    ENTRY_PACKED_AT = 20,
    ENTRY_PLAIN_AT = 24
};
#define VICTIM "t/victim.trace"

static void save_sound_file(FakeTrace *fake) {
    save(short_thread(fake, 7, SOUND_INSTRS), "t/sound.trace", CONTAINER_NONE);
}

static Contents save_both(FakeTrace *fake, Container container) {
    save_sound_file(fake);
    FakeFile *victim = short_thread(fake, 8, ALL_INSTRS);
    fake_cut_chunks(victim, CHUNK_INSTRS);
    save(victim, VICTIM, container);
    return read_contents(VICTIM);
}

/* Loads twice, as the cache must tell the same. Returns the instructions kept from the victim. */
static uint64_t assert_damaged(const char *cause) {
    uint64_t kept[2];
    for (size_t i = 0; i < COUNT_OF(kept); i++) {
        Trace *trace = load_with("t", "cache", 3);
        assert_warns(trace, true, VICTIM ": ");
        assert_contains(trace->warnings.at[0].message, cause);
        assert_int_equal(thread_instrs(&trace->threads.at[0]), SOUND_INSTRS);
        kept[i] = trace->total.instrs - SOUND_INSTRS;
        trace_free(trace);
    }
    assert_int_equal(kept[0], kept[1]);
    return kept[0];
}

/* Takes the contents. */
static uint64_t assert_damaged_as(Contents contents, const char *cause) {
    write_bytes(VICTIM, contents.at, contents.count);
    ARRAY_FREE(&contents);
    return assert_damaged(cause);
}

/* "PK\3\4" starts a member, and "PK\1\2" its entry in the directory. */
static uint8_t *find_nth(Contents zip, const char *signature, size_t nth) {
    uint8_t *at = zip.at;
    for (size_t i = 0; i <= nth; i++) {
        at += i > 0;
        at = memory_require(memmem(at, (size_t)(zip.at + zip.count - at), signature, 4));
    }
    return at;
}

static void every_container_cut_short_keeps_its_start(void **state) {
    for (Container container = CONTAINER_NONE; container <= CONTAINER_SNAPPY; container++) {
        Contents contents = save_both(*state, container);
        contents.count = contents.count * 2 / 3 | 1;
        assert_in_range(assert_damaged_as(contents, "; kept the first"), ALL_INSTRS / 3, ALL_INSTRS - 1);
    }
}

static void a_file_cut_anywhere_is_damage_and_nothing_worse(void **state) {
    save_sound_file(*state);
    FakeFile *victim = short_thread(*state, 8, 4);
    fake_cut_chunks(victim, 2);
    for (Container container = CONTAINER_ZIP; container <= CONTAINER_SNAPPY; container++) {
        save(victim, VICTIM, container);
        Contents contents = read_contents(VICTIM);
        while (contents.count-- > 0) {
            write_bytes(VICTIM, contents.at, contents.count);
            Trace *trace = load_with("t", NULL, 1);
            assert_warns(trace, true, VICTIM);
            assert_in_range(trace->total.instrs, SOUND_INSTRS, SOUND_INSTRS + 4);
            trace_free(trace);
        }
        ARRAY_FREE(&contents);
    }
}

/* Packed with a dictionary that the reader lacks, so it comes to a copy from before its start. */
static void a_copy_that_fails_gives_no_bytes(void **state) {
    (void)state;
    enum { SOUND_BYTES = 1000, COPIED_BYTES = 200, LATER_BYTES = 50 };
    uint8_t plain[SOUND_BYTES + COPIED_BYTES + LATER_BYTES], packed[sizeof plain], unpacked[2 * sizeof plain];
    for (size_t i = 0; i < sizeof plain; i++)
        plain[i] = (uint8_t)(i < SOUND_BYTES ? 1 + i % 2 : 3 + i - SOUND_BYTES);
    z_stream packer = {
        .next_in = plain, .avail_in = sizeof plain, .next_out = packed, .avail_out = sizeof packed};
    deflateInit2(&packer, Z_BEST_COMPRESSION, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    deflateSetDictionary(&packer, plain + SOUND_BYTES - 1, 1 + COPIED_BYTES);
    assert_int_equal(deflate(&packer, Z_FINISH), Z_STREAM_END);
    deflateEnd(&packer);

    void *unpacker = CODEC_DEFLATE.start();
    Bytes in = {packed, packer.total_out}, room = {unpacked, sizeof unpacked};
    assert_int_equal(CODEC_DEFLATE.step(unpacker, &in, &room), CODEC_CORRUPT);
    CODEC_DEFLATE.end(unpacker);
    assert_in_range(sizeof unpacked - room.left, SOUND_BYTES / 2, SOUND_BYTES);
    assert_memory_equal(unpacked, plain, sizeof unpacked - room.left);
}

static void a_flipped_byte_is_noticed_where_there_is_a_checksum(void **state) {
    static const Container CHECKED[] = {CONTAINER_ZIP, CONTAINER_GZIP, CONTAINER_SNAPPY};
    for (size_t i = 0; i < COUNT_OF(CHECKED); i++) {
        Contents contents = save_both(*state, CHECKED[i]);
        contents.at[contents.count / 3] ^= 0x55;
        assert_true(assert_damaged_as(contents, "; kept the first") > 0);
    }
}

static void a_zip_without_its_directory_gives_every_chunk(void **state) {
    Contents zip = save_both(*state, CONTAINER_ZIP);
    zip.count = (size_t)(find_nth(zip, "PK\1\2", 0) - zip.at);
    assert_int_equal(assert_damaged_as(zip, "cut off before its directory"), ALL_INSTRS);
}

static void members_whose_sizes_were_never_filled_in_are_salvaged(void **state) {
    Contents zip = save_both(*state, CONTAINER_ZIP);
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        memset(find_nth(zip, "PK\3\4", chunk) + LOCAL_CRC_AT, 0, 3 * sizeof(uint32_t));
    zip.count = (size_t)(find_nth(zip, "PK\3\4", 3) - zip.at) + LOCAL_HEADER_BYTES + 1;
    assert_int_equal(assert_damaged_as(zip, "chunk 3 ends early"), 3 * CHUNK_INSTRS);
}

static void reading_stops_at_a_chunk_that_is_wrong(void **state) {
    Contents zip = save_both(*state, CONTAINER_ZIP);
    find_nth(zip, "PK\1\2", 1)[ENTRY_CRC_AT] ^= 1;
    assert_int_equal(assert_damaged_as(zip, "chunk 1 fails its checksum"), 2 * CHUNK_INSTRS);

    zip = save_both(*state, CONTAINER_ZIP);
    memset(find_nth(zip, "PK\1\2", 0) + ENTRY_PACKED_AT, 0, sizeof(uint32_t));
    assert_int_equal(assert_damaged_as(zip, "chunk 0 ends early"), 0);
}

static void a_zip_cannot_unpack_to_more_than_it_states_or_holds(void **state) {
    Contents zip = save_both(*state, CONTAINER_ZIP);
    memcpy(find_nth(zip, "PK\1\2", 0) + ENTRY_PLAIN_AT, &(uint32_t){120}, sizeof(uint32_t));
    assert_damaged_as(zip, "chunk 0 inflates past its stated size");

    zip = save_both(*state, CONTAINER_ZIP);
    for (size_t chunk = 0; chunk < CHUNKS; chunk++)
        memcpy(find_nth(zip, "PK\1\2", chunk) + ENTRY_PACKED_AT, &(uint32_t){(uint32_t)zip.count / 2},
               sizeof(uint32_t));
    assert_int_equal(assert_damaged_as(zip, "claim more bytes than the file has"), 0);
}

static FakeFile *unfinished_victim(FakeTrace *fake) {
    save_sound_file(fake);
    FakeFile *victim = fake_thread(fake, 8);
    fake_sighting(victim, 0, 0);
    fake_instrs(victim, 5);
    return victim;
}

static void an_unknown_type_ends_the_file(void **state) {
    FakeFile *victim = unfinished_victim(*state);
    fake_record(victim, RECORD_LAST_KNOWN + 1, 0, 0);
    fake_instrs(victim, 5);
    save(victim, VICTIM, CONTAINER_LZ4);
    assert_int_equal(assert_damaged("has the unknown type 50"), 5);
}

static void absurd_timestamps_do_not_stretch_the_time_axis(void **state) {
    FakeFile *victim = unfinished_victim(*state);
    fake_sighting(victim, 10, 0);
    fake_sighting(victim, BIT(36), 0);
    fake_instrs(victim, 5);
    fake_sighting(victim, BIT(63), 0);
    save(victim, VICTIM, CONTAINER_NONE);
    assert_int_equal(assert_damaged("is over 25 days from the first"), 5);
    Trace *trace = load_trace("t");
    assert_int_equal(trace->duration_us, 10);
    trace_free(trace);
}

static void a_file_from_another_time_is_left_out(void **state) {
    save_sound_file(*state);
    FakeFile *victim = fake_thread(*state, 8);
    fake_marker(victim, MARKER_TIMESTAMP, 0);
    fake_exit(victim);
    save(victim, VICTIM, CONTAINER_NONE);
    assert_int_equal(assert_damaged("starts over 25 days from the other files"), 0);
}

static void threads_past_the_limit_are_refused(void **state) {
    FakeFile *file = fake_thread(*state, 1);
    for (uint64_t tid = 1; tid <= LIMIT_THREADS + 10; tid++) {
        fake_record(file, RECORD_THREAD, 4, tid);
        fake_record(file, RECORD_INSTR, 4, 0);
    }
    save(file, "one", CONTAINER_NONE);
    save(short_thread(*state, 1, 1), "two", CONTAINER_NONE);
    assert_refused(".", "more than 100,000 threads");
}

static void whatever_is_named_like_a_trace_must_be_one(void **state) {
    save_sound_file(*state);
    save_text(VICTIM, "");
    assert_damaged("it is empty");
    assert_refused(VICTIM, "it is empty");
    write_bytes(VICTIM, (uint8_t[100]){0}, 100);
    assert_damaged("does not start with a trace header");
    assert_int_equal(unlink(VICTIM) | mkfifo(VICTIM, 0600), 0);
    assert_damaged("it is a pipe");
    assert_int_equal(unlink(VICTIM) | symlink("absent", VICTIM), 0);
    assert_damaged("No such file");
}

static void a_refusal_to_read_is_not_remembered(void **state) {
    enum { NOBODY = 65534 };
    save(unfinished_victim(*state), VICTIM, CONTAINER_NONE);
    assert_int_equal(chmod(VICTIM, 0) | chmod(".", 0777) | chmod("t", 0755) | chmod("t/sound.trace", 0644),
                     0);
    const bool root = geteuid() == 0; /* who may read anything */
    if (root && seteuid(NOBODY) != 0)
        skip();
    Trace *trace = load_with("t", "cache", 1);
    assert_true(!root || seteuid(0) == 0);
    assert_warns(trace, true, VICTIM ": cannot read: Permission denied");
    trace_free(trace);

    assert_int_equal(chmod(VICTIM, 0600), 0);
    trace = load_with("t", "cache", 1);
    assert_int_equal(trace->total.instrs, SOUND_INSTRS + 5);
    trace_free(trace);
}

static void a_file_that_changes_meanwhile_is_damage_only_this_time(void **state) {
    FakeFile *victim = unfinished_victim(*state);
    save(victim, VICTIM, CONTAINER_NONE);
    Error error;
    Task task = {0};
    Discovery found = {0};
    assert_true(discover(&found, &(TracePath){"t", 0}, 1, &task, &error));
    fake_exit(victim);
    save(victim, VICTIM, CONTAINER_NONE);
    assert_true(index_files(&found.files, "cache", &(FirstError){0}, (PartialSink){0}, &task, &error));
    assert_contains(found.files.at[1].index.facts.damage, "changed while it was being read");
    discovery_free(&found);

    Trace *trace = load_with("t", "cache", 1);
    assert_int_equal(trace->warnings.count, 0);
    trace_free(trace);
}

static void *cancel_once_reading(void *argument) {
    Task *task = argument;
    while (!task->cancelled)
        task->cancelled = task->counts_bytes && task->done > 0;
    return NULL;
}

static void a_cancelled_load_leaves_nothing_wrong_in_the_cache(void **state) {
    FakeFile *file = busy_thread(*state, 7, 200);
    fake_cut_chunks(file, 5000);
    save(file, "t/file", CONTAINER_ZIP);
    Error error;
    Task task = {.workers = 3};
    pthread_t canceller;
    assert_int_equal(pthread_create(&canceller, NULL, cancel_once_reading, &task), 0);
    Trace *trace = trace_load(&(TraceSource){&(TracePath){"t"}, 1, "cache"}, &task, &error);
    pthread_join(canceller, NULL);
    assert_true(trace || error.kind == ERROR_CANCELLED);
    trace_free(trace);

    trace = load_with("t", "cache", 3);
    assert_indexed(&trace->threads.at[0], file);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(every_container_cut_short_keeps_its_start),
        FOLDER_TEST(a_file_cut_anywhere_is_damage_and_nothing_worse),
        cmocka_unit_test(a_copy_that_fails_gives_no_bytes),
        FOLDER_TEST(a_flipped_byte_is_noticed_where_there_is_a_checksum),
        FOLDER_TEST(a_zip_without_its_directory_gives_every_chunk),
        FOLDER_TEST(members_whose_sizes_were_never_filled_in_are_salvaged),
        FOLDER_TEST(reading_stops_at_a_chunk_that_is_wrong),
        FOLDER_TEST(a_zip_cannot_unpack_to_more_than_it_states_or_holds),
        FOLDER_TEST(an_unknown_type_ends_the_file),
        FOLDER_TEST(absurd_timestamps_do_not_stretch_the_time_axis),
        FOLDER_TEST(a_file_from_another_time_is_left_out),
        FOLDER_TEST(threads_past_the_limit_are_refused),
        FOLDER_TEST(whatever_is_named_like_a_trace_must_be_one),
        FOLDER_TEST(a_refusal_to_read_is_not_remembered),
        FOLDER_TEST(a_file_that_changes_meanwhile_is_damage_only_this_time),
        FOLDER_TEST(a_cancelled_load_leaves_nothing_wrong_in_the_cache),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
