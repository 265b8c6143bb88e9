/* Writes a recording of a pipeline whose threads wait for each other only through memory.
 *
 * For each item, a thread spins on a flag of the thread before it, works, updates the item's record under a
 * spin lock, and sets a flag of its own. There are no symbols. It prints the longest chain in instructions.
 */
#include "program_model.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/task.h"
#include "base/units.h"
#include "support/trace_writer.h"

#include <err.h>
#include <inttypes.h>

#define USAGE "usage: bench_pipeline FOLDER THREADS FLAGS_PER_THREAD TURNS_PER_SPIN"
#define START_US (UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1700000000000000))

enum { PID = 1000, USES_PER_FLAG = 4, WORK_INSTRS = 500, STEP_US = 100, CLONE = 56, EXIT = 60 };

typedef enum { ADD, POLL, TEST, BRANCH, PAUSE, SWAP, UPDATE, UNLOCK, POST, SYSCALL, INSTR_COUNT } Instr;

static const struct {
    uint8_t bytes[2];
    bool loads, stores;
} INSTRS[INSTR_COUNT] = {
    [ADD] = {{0x01, 0xc8}},
    [POLL] = {{0x8b, 0x07}, true},
    [TEST] = {{0x39, 0xc8}},
    [BRANCH] = {{0x75, 0x00}},
    [PAUSE] = {{0xf3, 0x90}},
    [SWAP] = {{0x87, 0x07}, true, true},
    [UPDATE] = {{0xff, 0x07}, true, true},
    [UNLOCK] = {{0x89, 0x07}, false, true},
    [POST] = {{0x89, 0x07}, false, true},
    [SYSCALL] = {{0x0f, 0x05}},
};

typedef struct {
    const char *folder;
    uint64_t threads, flags, turns;
} Pipeline;

typedef struct {
    const Pipeline *pipeline;
    TraceWriter *writer;
    uint64_t stage;
    bool encoded[INSTR_COUNT];
} Tracer;

static void put(const Tracer *tracer, RecordType type, uint16_t size, uint64_t value) {
    const Record record = make_record(type, size, value);
    trace_writer_add(tracer->writer, &record, 1);
}

static void put_sighting(const Tracer *tracer, uint64_t time_us) {
    put(tracer, RECORD_MARKER, MARKER_TIMESTAMP, START_US + time_us);
    put(tracer, RECORD_MARKER, MARKER_CPU, tracer->stage);
}

static void put_instr(Tracer *tracer, Instr instr, uint64_t data) {
    const Record encoding = encoding_record(INSTRS[instr].bytes, 2);
    trace_writer_add(tracer->writer, &encoding, !tracer->encoded[instr]);
    tracer->encoded[instr] = true;
    put(tracer, instr == BRANCH ? RECORD_BRANCH_TAKEN : RECORD_INSTR, 2, 0x400000 + 2 * (uint64_t)instr);
    if (INSTRS[instr].loads)
        put(tracer, RECORD_LOAD, 4, data);
    if (INSTRS[instr].stores)
        put(tracer, RECORD_STORE, 4, data);
}

static void put_try(Tracer *tracer, Instr instr, uint64_t word) {
    put_instr(tracer, instr, word);
    put_instr(tracer, TEST, 0);
    put_instr(tracer, BRANCH, 0);
}

static void put_call(Tracer *tracer, uint64_t number, uint64_t time_us) {
    put_instr(tracer, SYSCALL, 0);
    put_sighting(tracer, time_us);
    put(tracer, RECORD_MARKER, MARKER_SYSCALL, number);
    put_sighting(tracer, time_us);
}

/* Each on a line of its own. Those of the stage after the last are the items' locks. */
static uint64_t word_of(const Pipeline *pipeline, uint64_t stage, uint64_t item) {
    return 0x10000000 + 64 * (stage * pipeline->flags + item % pipeline->flags);
}

/* In the recording, a thread spins for one step of time, and works for the next. */
static void put_item(Tracer *tracer, uint64_t item) {
    const Pipeline *pipeline = tracer->pipeline;
    const uint64_t start_us = (2 * item + tracer->stage + 1) * STEP_US,
                   lock = word_of(pipeline, pipeline->threads, item);
    if (tracer->stage) {
        for (uint64_t turn = 0; turn < pipeline->turns; turn++) {
            put_try(tracer, POLL, word_of(pipeline, tracer->stage - 1, item));
            put_instr(tracer, PAUSE, 0);
        }
        put_sighting(tracer, start_us - 2);
        put_try(tracer, POLL, word_of(pipeline, tracer->stage - 1, item));
    }
    put_sighting(tracer, start_us + 1);
    for (uint64_t done = 0; done < WORK_INSTRS; done++)
        put_instr(tracer, ADD, 0);
    put_try(tracer, SWAP, lock);
    put_instr(tracer, UPDATE, lock + 8);
    put_instr(tracer, UNLOCK, lock);
    put_sighting(tracer, start_us + STEP_US - 1);
    put_instr(tracer, POST, word_of(pipeline, tracer->stage, item));
    put_sighting(tracer, start_us + STEP_US);
}

/* The first starts the others. */
static void write_thread(void *context, size_t stage, uint32_t worker) {
    (void)worker;
    const Pipeline *pipeline = context;
    const uint64_t tid = PID + stage, items = USES_PER_FLAG * pipeline->flags;
    char *path = memory_format("%s/drmemtrace.pipeline.%06" PRIu64 ".0000.trace.lz4", pipeline->folder, tid);
    Tracer tracer = {pipeline, trace_writer_open(path, (Packing){CONTAINER_LZ4}), stage};
    free(path);
    put(&tracer, RECORD_HEADER, 0, VERSION_NEWEST_KNOWN);
    put(&tracer, RECORD_THREAD, 4, tid);
    put(&tracer, RECORD_PID, 4, PID);
    put(&tracer, RECORD_MARKER, MARKER_VERSION, VERSION_NEWEST_KNOWN);
    put(&tracer, RECORD_MARKER, MARKER_FILE_TYPE,
        FILE_TYPE_X86_64 | FILE_TYPE_ENCODINGS | FILE_TYPE_SYSCALL_NUMBERS);
    put_sighting(&tracer, stage * STEP_US);
    for (uint64_t child = 1; stage == 0 && child < pipeline->threads; child++)
        put_call(&tracer, CLONE, 0);
    for (uint64_t item = 0; item < items; item++)
        put_item(&tracer, item);
    put_call(&tracer, EXIT, (2 * items + stage + 1) * STEP_US);
    put(&tracer, RECORD_THREAD_EXIT, 4, tid);
    put(&tracer, RECORD_FOOTER, 0, 0);
    trace_writer_close(tracer.writer);
}

int main(int argc, char **argv) {
    enum { OTHER_INSTRS = 9 }; /* of an item: the poll that passes, the lock, the update and the post */
    Pipeline pipeline = {argc == 5 ? argv[1] : NULL};
    Error error;
    if (argc != 5 || !parse_count(argv[2], &pipeline.threads) || !parse_count(argv[3], &pipeline.flags) ||
        !parse_count(argv[4], &pipeline.turns) || pipeline.threads > LIMIT_CPUS || !pipeline.flags)
        errx(2, USAGE);
    if (!path_make_folders(pipeline.folder, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    task_for_each(&(Task){0}, pipeline.threads, write_thread, &pipeline);
    printf("%" PRIu64 "\n",
           (USES_PER_FLAG * pipeline.flags + pipeline.threads - 1) * (WORK_INSTRS + OTHER_INSTRS));
    return 0;
}
