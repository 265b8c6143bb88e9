/* Writes a made-up recording of any size, a file per thread. The same arguments give the same bytes. */
#include "program_model.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/task.h"
#include "base/units.h"
#include "support/random.h"
#include "support/trace_writer.h"

#include <err.h>
#include <inttypes.h>
#include <string.h>

#define USAGE "usage: bench_generate FOLDER plain|zip|gzip|lz4|snappy INSTRUCTIONS THREADS CPUS SEED [hasty]"
#define START_US (UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1700000000000000))

enum {
    PID = 1000,
    CHUNK_INSTRS = 10000000,
    BUFFER_INSTRS = 4000, /* a timestamp at each end gives xz's density */
    INSTRS_PER_US = 50,
    TURN_US = 2000, /* the CPUs are dealt out anew this often */
    CPUS_PER_NODE = 32,
    FUTEX = 202,
};

typedef struct {
    const char *folder;
    Packing packing;
    uint64_t instrs, threads, cpus, seed;
    ProgramRun program;
} Recording;

typedef struct {
    const Recording *recording;
    TraceWriter *writer;
    Random random;
    uint64_t ordinal, instrs, instrs_wanted;
    uint64_t time_us, cpu_marker;
} Tracer;

static void put(const Tracer *tracer, RecordType type, uint16_t size, uint64_t value) {
    const Record record = make_record(type, size, value);
    trace_writer_add(tracer->writer, &record, 1);
}

static void put_sighting(const Tracer *tracer) {
    put(tracer, RECORD_MARKER, MARKER_TIMESTAMP, START_US + tracer->time_us);
    put(tracer, RECORD_MARKER, MARKER_CPU, tracer->cpu_marker);
}

/* Each thread has its own stack and data. */
static void put_own(const Tracer *tracer, const Record *record, const Record *end) {
    enum { BATCH = 1024, THREAD_DATA_BITS = 26 };
    Record own[BATCH];
    while (record < end) {
        size_t count = 0;
        for (; record < end && count < BATCH; record++)
            own[count++] =
                make_record(record->type, record->size,
                            record_value(record) -
                                (record->type <= RECORD_STORE ? tracer->ordinal << THREAD_DATA_BITS : 0));
        trace_writer_add(tracer->writer, own, count);
    }
}

static void put_instrs(Tracer *tracer, uint64_t count) {
    const ProgramRun *program = &tracer->recording->program;
    while (count > 0) {
        const uint64_t in_chunk = tracer->instrs % CHUNK_INSTRS;
        if (in_chunk == 0 && tracer->instrs > 0 && tracer->recording->packing.container == CONTAINER_ZIP) {
            put(tracer, RECORD_MARKER, MARKER_CHUNK_END, tracer->instrs / CHUNK_INSTRS - 1);
            put_sighting(tracer);
        }
        const uint64_t first = (tracer->instrs + tracer->ordinal * 100003) % PROGRAM_INSTRS;
        const uint64_t part = MIN(count, MIN(CHUNK_INSTRS - in_chunk, PROGRAM_INSTRS - first));
        const uint32_t *starts = program->first_record.at + first;
        put_own(tracer, program->records.at + starts[0], program->records.at + starts[part]);
        tracer->instrs += part;
        count -= part;
    }
}

static void put_futex(Tracer *tracer, bool waits) {
    put(tracer, RECORD_MARKER, MARKER_SYSCALL, FUTEX);
    put(tracer, RECORD_MARKER, MARKER_MAYBE_BLOCKING, 0);
    put(tracer, RECORD_MARKER, MARKER_FUNCTION, syscall_function_base(false) + FUTEX);
    put(tracer, RECORD_MARKER, MARKER_ARGUMENT, 0x601000 + 64 * random_below(&tracer->random, 8));
    put(tracer, RECORD_MARKER, MARKER_ARGUMENT, !waits);
}

/* Works until about the end of the turn. Some turns end early in a wait, as the last before a pause does. */
static void put_turn(Tracer *tracer, uint64_t end_us, bool pauses) {
    Random *random = &tracer->random;
    const bool waits = pauses || random_percent(random, 10);
    end_us -= waits ? random_below(random, TURN_US / 2) : 0;
    for (bool last = false; !last;) {
        const bool wakes = random_percent(random, 2);
        const uint64_t wanted = wakes ? random_between(random, 1, BUFFER_INSTRS) : BUFFER_INSTRS;
        const uint64_t instrs = MIN(wanted, tracer->instrs_wanted - tracer->instrs);
        put_sighting(tracer);
        put_instrs(tracer, instrs);
        tracer->time_us += instrs / INSTRS_PER_US;
        put_sighting(tracer);
        tracer->time_us += random_between(random, 1, 20);
        last = tracer->instrs == tracer->instrs_wanted ||
               tracer->time_us + BUFFER_INSTRS / INSTRS_PER_US >= end_us;
        if (last ? waits : wakes)
            put_futex(tracer, last);
    }
}

/* Threads move along a ring of places, of which the first are the CPUs, so no two share one. */
static uint64_t place_in_turn(const Tracer *tracer, uint64_t turn) {
    enum { TURNS_IN_ONE_PLACE = 2 };
    const Recording *recording = tracer->recording;
    const uint64_t stride = recording->threads > recording->cpus ? recording->cpus : 1;
    return (tracer->ordinal + turn / TURNS_IN_ONE_PLACE * stride) % MAX(recording->threads, recording->cpus);
}

static void write_thread(void *context, size_t ordinal, uint32_t worker) {
    (void)worker;
    const Recording *recording = context;
    const uint64_t tid = PID + ordinal;
    char *path = memory_format("%s/drmemtrace.made-up.%06" PRIu64 ".0000.trace%s", recording->folder, tid,
                               container_ending(recording->packing.container));
    Tracer tracer = {recording,
                     trace_writer_open(path, recording->packing),
                     {recording->seed << 32 | ordinal},
                     ordinal,
                     .instrs_wanted = (recording->instrs + ordinal) / recording->threads};
    free(path);
    put(&tracer, RECORD_HEADER, 0, VERSION_NEWEST_KNOWN);
    put(&tracer, RECORD_THREAD, 4, tid);
    put(&tracer, RECORD_PID, 4, PID);
    put(&tracer, RECORD_MARKER, MARKER_VERSION, VERSION_NEWEST_KNOWN);
    put(&tracer, RECORD_MARKER, MARKER_FILE_TYPE, FILE_TYPE_X86_64);
    put(&tracer, RECORD_MARKER, 10, 64);           /* cache line size */
    put(&tracer, RECORD_MARKER, 20, CHUNK_INSTRS); /* instructions per chunk */
    put(&tracer, RECORD_MARKER, 18, 4096);         /* page size */
    for (uint64_t turn = 0; tracer.instrs < tracer.instrs_wanted; turn++) {
        const uint64_t cpu = place_in_turn(&tracer, turn);
        if (cpu >= recording->cpus)
            continue;
        tracer.time_us = MAX(tracer.time_us, turn * TURN_US);
        tracer.cpu_marker = cpu / CPUS_PER_NODE * LIMIT_CPUS + cpu;
        put_turn(&tracer, (turn + 1) * TURN_US, place_in_turn(&tracer, turn + 1) >= recording->cpus);
    }
    put_sighting(&tracer);
    put(&tracer, RECORD_THREAD_EXIT, 4, tid);
    put(&tracer, RECORD_FOOTER, 0, 0);
    trace_writer_close(tracer.writer);
}

static uint64_t count_from(const char *text, uint64_t most) {
    uint64_t count;
    if (!parse_count(text, &count) || count < 1 || count > most)
        errx(2, "'%s' is not a count from 1 to %" PRIu64, text, most);
    return count;
}

static Container container_from(const char *name) {
    for (Container container = CONTAINER_NONE; container <= CONTAINER_SNAPPY; container++)
        if (strcmp(name, container_name(container)) == 0)
            return container;
    errx(2, USAGE);
}

int main(int argc, char **argv) {
    const bool hasty = argc == 8 && strcmp(argv[7], "hasty") == 0;
    if (argc != 7 + hasty)
        errx(2, USAGE);
    Recording recording = {argv[1],
                           {container_from(argv[2]), .hasty = hasty},
                           count_from(argv[3], LIMIT_EXACT_NUMBER),
                           count_from(argv[4], LIMIT_THREADS),
                           count_from(argv[5], LIMIT_CPUS),
                           count_from(argv[6], UINT32_MAX)};
    Error error;
    if (!path_make_folders(recording.folder, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    recording.program = program_run_new(recording.seed);
    task_for_each(&(Task){0}, recording.threads, write_thread, &recording);
    program_run_free(&recording.program);
    return 0;
}
