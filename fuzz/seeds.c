/* Writes the inputs that each fuzz target starts from, into FOLDER/TARGET. */
#include "exercise.h"

#include "base/files.h"
#include "sched/replay_file.h"
#include "store/bundle.h"
#include "store/opened.h"
#include "support/check.h"
#include "support/fake_layouts.h"
#include "support/trace_writer.h"

#include "trace/raw/entries.h"

#include <err.h>
#include <glob.h>
#include <lzma.h>
#include <string.h>

typedef struct {
    const char *folder;
    size_t count;
    char *path; /* of the latest seed */
} Seeds;

static const char *next_path(Seeds *seeds, const char *target) {
    Error error;
    char *folder = memory_format("%s/%s", seeds->folder, target);
    if (!path_make_folders(folder, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    free(seeds->path);
    seeds->path = memory_format("%s/seed-%zu", folder, seeds->count++);
    free(folder);
    return seeds->path;
}

static FILE *next_file(Seeds *seeds, const char *target) {
    return memory_require(fopen(next_path(seeds, target), "wbe"));
}

/* Takes the trace. */
static void seed_trace(Seeds *seeds, FakeTrace *fake, bool narrow) {
    FILE *out = next_file(seeds, "records");
    ARRAY_EACH (file, &fake->files) {
        fwrite((*file)->records.at, sizeof(Record), (*file)->records.count, out);
        fwrite(&(Record){FUZZ_SEPARATOR, narrow}, sizeof(Record), 1, out);
    }
    fclose(out);

    const FakeFile *first = fake->files.at[0];
    for (Container container = CONTAINER_NONE; container <= CONTAINER_SNAPPY; container++)
        write_trace_file(next_path(seeds, "container"), (Packing){container, narrow}, first->records.at,
                         first->records.count);
    write_trace_file(next_path(seeds, "snappy"), (Packing){CONTAINER_SNAPPY}, first->records.at,
                     MIN(first->records.count, 20));

    Trace *trace = fake_trace_build(fake);
    uint32_t crc;
    out = next_file(seeds, "cache");
    cache_encode(&trace->files.at[0].index, out, &crc);
    fclose(out);
    trace_free(trace);
    fake_trace_free(fake);
}

static void seed_threads(Seeds *seeds) {
    for (uint32_t i = 0; i < 12; i++) {
        FakeTrace fake = {.version = VERSION_NEWEST_KNOWN - i % 3 * 2};
        fake_random_threads(&fake, (FakeShape){i, 3, i % 5, 4, 4, i % 2, i % 4 == 0, true});
        if (i % 4 == 1)
            fake_cut_chunks(fake.files.at[0], 3);
        seed_trace(seeds, &fake, i == 3);
    }
}

static void seed_layouts(Seeds *seeds) {
    FakeTrace cores = {0}, windows = {0};
    fake_random_cores(&cores, 1, 2, 3);
    seed_trace(seeds, &cores, false);

    Random random = {1};
    for (uint64_t window = 0; window < 6; window++) {
        FakeFile *file = window % 3 ? *ARRAY_LAST(&windows.files) : fake_thread(&windows, FAKE_FIRST_TID);
        fake_switch(file, FAKE_FIRST_TID + window % 3 / 2);
        fake_sighting(file, 1000 * window, window % 2);
        fake_marker(file, MARKER_WINDOW, window);
        fake_mixed_work(file, &random, 20);
        fake_sighting(file, 1000 * window + 50, window % 2);
    }
    fake_cut_chunks(windows.files.at[0], 8);
    seed_trace(seeds, &windows, false);
}

static void seed_replays(Seeds *seeds, const char *knobs) {
    static const ReplayRecord RARE[] = {
        {REPLAY_VERSION},       {REPLAY_IDLE_US, 0, 2},    {REPLAY_SEGMENT, 0, 0, 3},
        {REPLAY_SKIP, 0, 3, 6}, {REPLAY_SEGMENT, 0, 6, 8}, {REPLAY_EARLY_END, 0, 8},
        {REPLAY_FOOTER}};
    write_bytes(next_path(seeds, "replay"), RARE, sizeof RARE);

    Error error;
    ScheduleSpec spec;
    Replay replay;
    REQUIRE(spec_parse(knobs, &spec, &error));
    Schedule *schedule = memory_require(schedule_build(fuzz_trace(), &spec, &(Task){0}, &error));
    FILE *out = next_file(seeds, "replay");
    replay = replay_of(schedule);
    REQUIRE(replay_write(&replay, out, &error) && fclose(out) == 0);
    schedule_free(schedule);

    out = next_file(seeds, "replay");
    ARRAY_EACH (core, &replay.cores) {
        if (core > replay.cores.at)
            fwrite(&(ReplayRecord){FUZZ_SEPARATOR}, sizeof(ReplayRecord), 1, out);
        fwrite(core->at, sizeof(ReplayRecord), core->count, out);
    }
    fclose(out);
    replay_free(&replay);
}

static void seed_options(Seeds *seeds) {
    static const char *const VALUES[] = {"recorded",
                                         "cores=8,replay=a.zip",
                                         "1.5ms",
                                         "200µs",
                                         "40%",
                                         "1e3K",
                                         "0-3,8",
                                         "101-103,W0.T102,C,pid=100",
                                         "futex",
                                         "SIGALRM",
                                         "13344473600000100"};
    for (size_t i = 0; i < COUNT_OF(VALUES); i++)
        write_bytes(next_path(seeds, "options"), VALUES[i], strlen(VALUES[i]));
    for (size_t i = 0; i < KNOB_COUNT; i++) {
        FILE *out = next_file(seeds, "options");
        fprintf(out, "cores=2,%s=%g,%s=%g", KNOBS[i].name, KNOBS[i].bounds.least,
                KNOBS[(i + 1) % KNOB_COUNT].name, KNOBS[(i + 1) % KNOB_COUNT].bounds.most);
        fclose(out);
    }
}

static void seed_modules(Seeds *seeds) {
    Text log = {0}, image = {0};
    Error error;
    if (!file_read_all(INDEXER_PATH "/raw/modules.log", &log, &error) ||
        !file_read_all(INDEXER_PATH "/bin/indexer", &image, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    write_bytes(next_path(seeds, "modules"), log.at, log.count);
    FILE *out = next_file(seeds, "modules");
    fprintf(out, "Columns: id, start, end, path\n0, 0x1000, 0x2000, v#1,%zu,", image.count);
    fwrite(image.at, 1, image.count, out);
    fputs(" [vdso]\n", out);
    fclose(out);
    ARRAY_FREE(&log);
    ARRAY_FREE(&image);
}

/* The version less 1, and the bytes within the bundle's compression. */
static void seed_contents(Seeds *seeds, const char *path) {
    static uint8_t contents[1 << 20];
    Text file = {0};
    REQUIRE(file_read_all(path, &file, &(Error){0}));
    uint64_t most_memory = UINT64_MAX;
    size_t read = strcspn(file.at, "\n") + 1, size = 1;
    contents[0] = (uint8_t)(file.at[read - 2] - '1');
    REQUIRE(lzma_stream_buffer_decode(&most_memory, 0, NULL, (uint8_t *)file.at, &read, file.count, contents,
                                      &size, sizeof contents) == LZMA_OK);
    write_bytes(seeds->path, contents, size);
    ARRAY_FREE(&file);
}

/* Takes the trace. */
static void seed_bundle(Seeds *seeds, Trace *trace) {
    Error error;
    Task task = {0};
    Opened opened = {.trace = trace};
    ARRAY_PUSH(&opened.kept, (KeptSchedule){memory_format("cores=2,causal=1")});
    notes_add(&opened.notes, (Note){1, .text = (char *)"a note"});
    FILE *out = next_file(seeds, "bundle");
    REQUIRE(opened_need(&opened, BIT(ANALYSIS_TIMING), &task, &error));
    REQUIRE(
        bundle_write(&(SectionRequest){&opened, &opened.causes->path->instrs, false, &task, &error}, out) &&
        fclose(out) == 0);
    seed_contents(seeds, seeds->path);
    opened_free(&opened);
}

static void seed_bundles(Seeds *seeds) {
    for (uint32_t i = 0; i < 4; i++) {
        FakeTrace fake = {0};
        fake_random_threads(&fake, (FakeShape){i, 3, i, 6, 8, i % 2});
        seed_bundle(seeds, fake_trace_load(&fake));
        fake_trace_free(&fake);
    }
    seed_bundle(seeds, load_trace(INDEXER_PATH));
    fclose(next_file(seeds, "bundle"));
    seed_contents(seeds, SOURCE_DIR "/tests/store/version-1.lanes");
}

/* Each stream as it is, and the start of it unpacked. */
static void seed_recordings(Seeds *seeds) {
    enum { MOST_ENTRIES = 400 };
    Error error;
    glob_t found;
    glob(SOURCE_DIR "/tests/trace/raw/plain/*.dir/raw/*.lz4", 0, NULL,
         &found); /* NOLINT(concurrency-mt-unsafe) */
    for (size_t i = 0; i < found.gl_pathc; i++) {
        Entries entries;
        file_copy(found.gl_pathv[i], next_path(seeds, "raw"), &error);
        entries_open(&entries, found.gl_pathv[i], &error);
        const size_t count = (size_t)(entries.end - entries.at), half = MIN(count, MOST_ENTRIES) / 2;
        for (Container container = CONTAINER_NONE; container <= CONTAINER_SNAPPY;
             container += container ? 1 : 2) {
            TraceWriter *writer = trace_writer_open(next_path(seeds, "raw"), (Packing){container});
            trace_writer_add_bytes(writer, entries.at, half * sizeof(Entry));
            trace_writer_add_bytes(writer, entries.end - half, half * sizeof(Entry));
            trace_writer_close(writer);
        }
        entries_free(&entries);
    }
    globfree(&found);
    file_copy(SOURCE_DIR "/tests/trace/raw/plain/kernel.log", next_path(seeds, "kernel_log"), &error);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: fuzz_seeds FOLDER");
    Seeds seeds = {argv[1]};
    seed_threads(&seeds);
    seed_layouts(&seeds);
    seed_replays(&seeds, "cores=1");
    seed_replays(&seeds, "cores=3,quantum=10");
    seed_options(&seeds);
    seed_modules(&seeds);
    seed_bundles(&seeds);
    seed_recordings(&seeds);
    free(seeds.path);
    return 0;
}
