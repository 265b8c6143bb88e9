#include "support/fake_trace.h"

#include "support/check.h"
#include "support/random.h"
#include "trace/index/digest.h"

#include <inttypes.h>

/* Records */

void fake_record(FakeFile *file, RecordType type, uint16_t size, uint64_t value) {
    ARRAY_PUSH(&file->records, (Record){(uint16_t)type, size, (uint32_t)value, (uint32_t)(value >> 32)});
}

void fake_marker(FakeFile *file, MarkerKind kind, uint64_t value) {
    fake_record(file, RECORD_MARKER, (uint16_t)kind, value);
}

void fake_switch(FakeFile *file, uint64_t tid) {
    file->tid = tid;
    fake_record(file, RECORD_THREAD, 4, tid);
    fake_record(file, RECORD_PID, 4, tid == UINT64_MAX ? tid : FAKE_PID);
}

static FakeFile *add_file(FakeTrace *fake, uint64_t tid, uint64_t type_bits) {
    const uint32_t version = fake->version ? fake->version : VERSION_NEWEST_KNOWN;
    FakeFile *file = NEW(FakeFile, 1);
    ARRAY_PUSH(&fake->files, file); /* NOLINT(bugprone-sizeof-expression): the items are pointers */
    file->workload = fake->workload;
    fake_record(file, RECORD_HEADER, 0, version);
    fake_switch(file, tid);
    fake_marker(file, MARKER_VERSION, version);
    const uint64_t architecture_bit = architecture_of(fake->type_bits) == ARCH_UNKNOWN ? FILE_TYPE_X86_64 : 0;
    fake_marker(file, MARKER_FILE_TYPE, architecture_bit | fake->type_bits | type_bits);
    return file;
}

FakeFile *fake_thread(FakeTrace *fake, uint64_t tid) {
    return add_file(fake, tid, 0);
}

FakeFile *fake_core(FakeTrace *fake) {
    return add_file(fake, UINT64_MAX, FILE_TYPE_CORE_SHARDED);
}

void fake_trace_free(FakeTrace *fake) {
    ARRAY_EACH (file, &fake->files) {
        ARRAY_FREE(&(*file)->records);
        free(*file);
    }
    ARRAY_FREE(&fake->files);
}

void fake_sighting(FakeFile *file, uint64_t time_us, uint64_t cpu) {
    fake_marker(file, MARKER_TIMESTAMP, FAKE_START_US + time_us);
    fake_marker(file, MARKER_CPU, cpu);
}

void fake_instrs(FakeFile *file, uint64_t count) {
    for (uint64_t i = 0; i < count; i++) {
        Random random = {file->records.count};
        fake_record(file, RECORD_INSTR, 4, 0x400000 + 4 * file->records.count);
        if (random_percent(&random, 30))
            fake_record(file, RECORD_LOAD, 8, 0x7f0000 + 8 * random_below(&random, 512));
        if (random_percent(&random, 15))
            fake_record(file, RECORD_STORE, 4, 0x7f8000 + 4 * random_below(&random, 512));
    }
}

void fake_call(FakeFile *file, uint64_t number, bool may_block) {
    fake_marker(file, MARKER_SYSCALL, number);
    if (may_block)
        fake_marker(file, MARKER_MAYBE_BLOCKING, 0);
}

void fake_futex(FakeFile *file, uint64_t address, bool waits) {
    fake_call(file, FAKE_FUTEX, true);
    fake_marker(file, MARKER_FUNCTION, syscall_function_base(false) + FAKE_FUTEX);
    fake_marker(file, MARKER_ARGUMENT, address);
    fake_marker(file, MARKER_ARGUMENT, waits ? 0 : 1);
}

void fake_ticks(FakeFile *file, MarkerKind kind, uint64_t count) {
    for (uint64_t i = 0; i < count; i++)
        fake_marker(file, kind, 0);
}

void fake_exit(FakeFile *file) {
    fake_record(file, RECORD_THREAD_EXIT, 4, file->tid);
    fake_record(file, RECORD_FOOTER, 0, 0);
}

/* Indexes and files */

static char *file_path(const FakeTrace *fake, size_t ordinal, const char *folder) {
    return memory_format("%s/drmemtrace.fake.%06zu.%" PRIu32 ".trace", folder, ordinal,
                         fake->files.at[ordinal]->workload);
}

static FileIndex index_file(const FakeFile *file) {
    Scan scan = {0};
    Error error;
    Digest *digest = digest_new((StreamFacts){CONTAINER_NONE, 1}, 0);
    digest_begin_chunk(digest, 0);
    assert_true(scan_batch(&scan, &(Batch){file->records.at, file->records.count}));
    if (!digest_notes(digest, scan.notes.at, scan.notes.count, &error))
        fail_msg("%s", error.message);
    const FileIndex index = digest_finish(digest, STREAM_END, NULL);
    digest_free(digest);
    ARRAY_FREE(&scan.notes);
    return index;
}

static Trace *require_trace(Trace *trace, const Error *error) {
    if (!trace)
        fail_msg("%s", error->message);
    return trace;
}

Trace *fake_trace_build(const FakeTrace *fake) {
    Discovery found = {0};
    for (size_t i = 0; i < fake->files.count; i++)
        ARRAY_PUSH(&found.files, (TraceFile){.path = file_path(fake, i, "fake"),
                                             .stamp.real_path = file_path(fake, i, "/fake"),
                                             .workload = fake->files.at[i]->workload,
                                             .index = index_file(fake->files.at[i])});
    Error error;
    Trace *trace = trace_from_files(&found, &error);
    discovery_free(&found);
    return require_trace(trace, &error);
}

void fake_trace_write(const FakeTrace *fake, const char *folder) {
    for (size_t i = 0; i < fake->files.count; i++) {
        const FakeFile *file = fake->files.at[i];
        char *path = file_path(fake, i, folder);
        FILE *out = fopen(path, "wbe");
        assert_non_null(out);
        assert_int_equal(fwrite(file->records.at, sizeof(Record), file->records.count, out),
                         file->records.count);
        assert_int_equal(fclose(out), 0);
        free(path);
    }
}

Trace *fake_trace_load(const FakeTrace *fake) {
    const char *folder = scratch_folder();
    fake_trace_write(fake, folder);
    TracePath *paths = NEW(TracePath, fake->files.count);
    for (size_t i = 0; i < fake->files.count; i++)
        paths[i] = (TracePath){file_path(fake, i, folder), fake->files.at[i]->workload};
    Error error;
    Trace *trace = trace_load(&(TraceSource){paths, fake->files.count, NULL}, &(Task){0}, &error);
    for (size_t i = 0; i < fake->files.count; i++)
        free((char *)paths[i].path);
    free(paths);
    return require_trace(trace, &error);
}

/* Random threads */

typedef struct {
    FakeShape shape;
    Random random;
    FakeFile *file;
    uint64_t time_us, cpu;
    bool has_stops; /* timestamps after work and before calls */
} Author;

static void sight_after(Author *author, uint64_t delay_us, uint32_t migration_percent) {
    const uint32_t cpus = author->shape.cpus;
    if (cpus && random_percent(&author->random, migration_percent))
        author->cpu = random_below(&author->random, cpus);
    author->time_us += delay_us;
    if (author->shape.oddities && random_percent(&author->random, 4))
        author->time_us -= random_below(&author->random, MIN(author->time_us, 60) + 1);
    const uint64_t node = cpus >= 4 && author->cpu >= cpus / 2;
    fake_sighting(author->file, author->time_us, cpus ? node << 12 | author->cpu : FAKE_UNKNOWN_CPU);
}

static void write_hand_off(Author *author) {
    static const MarkerKind KINDS[] = {MARKER_HAND_OFF, MARKER_PARK, MARKER_UNPARK};
    Random *random = &author->random;
    if (random_percent(random, 40))
        fake_marker(author->file, MARKER_TIMEOUT, random_magnitude(random, 5000));
    /* One tid in the range does not exist. */
    fake_marker(author->file, RANDOM_ITEM(random, KINDS),
                FAKE_FIRST_TID + random_below(random, author->shape.threads + 1));
}

static void write_call(Author *author) {
    Random *random = &author->random;
    const uint64_t choice = random_below(random, 5);
    if (choice < 3)
        fake_futex(author->file, 0x601000 + 8 * random_below(random, 3), choice < 2);
    else
        fake_call(author->file, choice == 3 ? FAKE_READ : FAKE_GETPID, choice == 3);
    if (author->shape.hand_offs && random_percent(random, 50))
        write_hand_off(author);
    if (author->shape.kernel_code && random_percent(random, 50)) {
        fake_marker(author->file, MARKER_KERNEL_CALL_START, 0);
        fake_instrs(author->file, random_magnitude(random, author->shape.burst_instrs));
        fake_marker(author->file, MARKER_KERNEL_CALL_END, 0);
    }
    const bool blocks = random_percent(random, choice == 2 || choice == 4 ? 5 : 70);
    sight_after(author, blocks ? random_between(random, 500, 4000) : random_below(random, 20),
                blocks ? 40 : 3);
}

static void write_burst(Author *author) {
    enum { SIGNAL_ALARM = 14 };
    Random *random = &author->random;
    fake_instrs(author->file, random_between(random, 1, author->shape.burst_instrs));
    if (random_percent(random, 3)) {
        fake_marker(author->file, MARKER_SIGNAL, 0);
        fake_marker(author->file, MARKER_SIGNAL_NUMBER, SIGNAL_ALARM);
        fake_instrs(author->file, 1);
    }
    const uint64_t work_us =
        random_percent(random, 4) ? random_between(random, 1500, 6000) : random_below(random, 150);
    if (author->has_stops)
        sight_after(author, work_us, 5);
    else
        author->time_us += work_us;
    if (random_percent(random, 50))
        write_call(author);
    else
        sight_after(author, random_below(random, 30), 2);
}

void fake_random_threads(FakeTrace *fake, FakeShape shape) {
    shape.bursts = shape.bursts ? shape.bursts : 20;
    shape.burst_instrs = shape.burst_instrs ? shape.burst_instrs : 200;
    fake->type_bits |= shape.kernel_code ? FILE_TYPE_KERNEL : 0;
    Author author = {
        shape, {shape.seed}, .has_stops = !fake->version || fake->version >= VERSION_BOTH_TIMESTAMPS};
    Random *random = &author.random;
    for (uint32_t i = 0; i < shape.threads; i++) {
        author.file = fake_thread(fake, FAKE_FIRST_TID + i);
        author.time_us = i && random_percent(random, 80) ? random_below(random, 3000) : 0;
        author.cpu = shape.cpus ? i % shape.cpus : 0;
        sight_after(&author, 0, 0);
        if (shape.hand_offs && random_percent(random, 15))
            fake_marker(author.file, MARKER_PARK, 0);
        if (shape.oddities && random_percent(random, 15))
            write_call(&author);
        const bool empty = i && shape.oddities && random_percent(random, 8);
        for (uint64_t left = empty ? 0 : random_between(random, (shape.bursts + 1) / 2, shape.bursts); left;
             left--)
            write_burst(&author);
        if (!shape.oddities || random_percent(random, 85))
            fake_exit(author.file);
    }
}

Trace *fake_random_trace(FakeShape shape) {
    FakeTrace fake = {0};
    fake_random_threads(&fake, shape);
    Trace *trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return trace;
}
