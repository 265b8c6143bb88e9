#include "fixture.h"

#include "base/files.h"

#include <string.h>
#include <unistd.h>

int enter_folder(void **state) {
    *state = NEW(FakeTrace, 1);
    return chdir(scratch_folder());
}

int leave_folder(void **state) {
    fake_trace_free(*state);
    free(*state);
    return 0;
}

static void make_folder_of(const char *path) {
    Error error;
    char *folder = path_folder(path);
    assert_true(path_make_folders(folder, &error));
    free(folder);
}

void save(const FakeFile *file, const char *path, Container container) {
    make_folder_of(path);
    write_trace_file(path, (Packing){container, .hasty = file->records.count > 10000}, file->records.at,
                     file->records.count);
}

void save_text(const char *path, const char *text) {
    make_folder_of(path);
    write_bytes(path, text, strlen(text));
}

Contents read_contents(const char *path) {
    Contents contents = {0};
    FILE *in = fopen(path, "rbe");
    assert_non_null(in);
    do {
        ARRAY_RESERVE(&contents, contents.count + BUFSIZ);
        contents.count += fread(contents.at + contents.count, 1, BUFSIZ, in);
    } while (!feof(in) && !ferror(in));
    fclose(in);
    return contents;
}

void flip_byte(const char *path, size_t offset) {
    Contents contents = read_contents(path);
    assert_true(offset < contents.count);
    contents.at[offset] ^= 0x55;
    write_bytes(path, contents.at, contents.count);
    ARRAY_FREE(&contents);
}

FakeFile *busy_thread(FakeTrace *fake, uint64_t tid, uint32_t bursts) {
    Random random = {tid};
    FakeFile *file = fake_thread(fake, tid);
    for (uint64_t burst = 0; burst < bursts; burst++) {
        fake_sighting(file, 100 * burst, burst % 3);
        fake_mixed_work(file, &random, 1000);
    }
    fake_exit(file);
    return file;
}

FakeFile *short_thread(FakeTrace *fake, uint64_t tid, uint64_t instrs) {
    FakeFile *file = fake_thread(fake, tid);
    fake_sighting(file, 0, 0);
    fake_instrs(file, instrs);
    fake_exit(file);
    return file;
}

static bool is_instruction(Record record) {
    return record.size &&
           ((record.type >= 10 && record.type <= 16) || record.type == 31 || record.type >= 48);
}

Records plain_records(const FakeFile *file) {
    FakeFile plain = {0};
    uint64_t address = 0, next_address = 0;
    for (size_t i = 0; i < file->records.count; i++) {
        Record record = file->records.at[i];
        if (record.type == RECORD_MAYBE_INSTR)
            record.type = record.size && record_value(&record) != address ? RECORD_INSTR : RECORD_REPEAT;
        if (is_instruction(record) || (record.type == RECORD_REPEAT && record.size)) {
            address = record_value(&record);
            next_address = address + record.size;
        }
        for (size_t nth = 0; record.type == RECORD_BUNDLE && nth < record.size; nth++) {
            const uint8_t length = (uint8_t)(record_value(&record) >> 8 * nth);
            fake_record(&plain, RECORD_INSTR, length, next_address);
            next_address += length;
        }
        if (record.type != RECORD_BUNDLE)
            ARRAY_PUSH(&plain.records, record);
        i += record_is_marker(&record, MARKER_CHUNK_END) ? 2 : 0;
    }
    return (Records){plain.records.at, plain.records.count, plain.records.capacity};
}

Counts plain_counts(const Record *records, size_t count) {
    Counts counts = {0};
    for (size_t i = 0; i < count; i++)
        counts = counts_add(counts, (Counts){is_instruction(records[i]), records[i].type == RECORD_LOAD,
                                             records[i].type == RECORD_STORE});
    return counts;
}

void assert_counts_equal(Counts found, Counts expected) {
    assert_int_equal(found.instrs, expected.instrs);
    assert_int_equal(found.loads, expected.loads);
    assert_int_equal(found.stores, expected.stores);
}

void assert_indexed(const Thread *thread, const FakeFile *file) {
    Records records = plain_records(file);
    Counts before = {0};
    size_t sightings = 0;
    ARRAY_EACH (record, &records) {
        before = counts_add(before, plain_counts(record, 1));
        if (record_is_marker(record, MARKER_TIMESTAMP)) {
            assert_true(sightings < thread_sightings(thread));
            assert_int_equal((uint32_t)column_get(&thread->history.timestamp_us, sightings),
                             record->value_low);
            assert_counts_equal(history_counts(&thread->history, sightings++), before);
        } else if (record_is_marker(record, MARKER_CPU)) {
            assert_int_equal(thread->history.place.at[sightings - 1] & PLACE_CPU_MASK,
                             record->value_low & PLACE_CPU_MASK);
        }
    }
    assert_int_equal(thread_sightings(thread), sightings);
    assert_int_equal(thread->history.facts.tid, file->tid);
    assert_counts_equal(thread->history.facts.total, before);
    ARRAY_FREE(&records);
}

Trace *load_with(const char *path, const char *cache_folder, uint32_t workers) {
    Error error;
    Trace *trace = trace_load(&(TraceSource){&(TracePath){path, 0}, 1, cache_folder},
                              &(Task){.workers = workers}, &error);
    if (!trace)
        fail_msg("%s", error.message);
    return trace;
}

void assert_refused(const char *path, const char *message_part) {
    Error error;
    assert_null(trace_load(&(TraceSource){&(TracePath){path, 0}, 1, NULL}, &(Task){0}, &error));
    assert_contains(error.message, message_part);
}

void assert_warns(const Trace *trace, bool damage, const char *message_part) {
    assert_int_equal(trace->warnings.count, 1);
    assert_contains(trace->warnings.at[0].message, message_part);
    assert_int_equal(trace->damaged, damage);
}
