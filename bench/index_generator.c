#include "index_generator.h"

#include "base/files.h"
#include "support/random.h"

#include <sys/stat.h>

enum {
    PID = 5000,
    TURN_US = 2000,
    EPOCHS_PER_RESEATING = 4,
    SPANS_PER_STALL = 1000,
    FUTEX_WORDS = 64,
    SYSCALL_WRITE = 1,
    SYSCALL_FUTEX = 202,
};

#define START_US (UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1750000000000000))

typedef struct {
    const IndexShape *shape;
    Random random;
    History history;
    uint64_t time_us;
    uint16_t cpu;
} Author;

static void sight(Author *author) {
    history_add_sighting(&author->history, START_US + author->time_us, author->history.facts.total,
                         author->cpu);
}

static void call(Author *author, uint16_t number, uint8_t flags) {
    History *history = &author->history;
    const uint64_t address =
        number == SYSCALL_FUTEX ? 0x7f0000001000 + 64 * random_below(&author->random, FUTEX_WORDS) : 0;
    ARRAY_PUSH(&history->events,
               (Event){history->facts.total.instrs, address, (uint32_t)history_sightings(history), number,
                       EVENT_CALL, (uint8_t)(CALL_COUNTED | flags)});
    *ARRAY_LAST(&history->place) |= PLACE_CALL;
}

/* A sighting, work, and another sighting. */
static void burst(Author *author, uint64_t mean_us) {
    Random *random = &author->random;
    const uint64_t instrs = random_between(random, 1, 4 * author->shape->instrs / author->shape->timestamps);
    sight(author);
    author->history.facts.total =
        counts_add(author->history.facts.total, (Counts){instrs, instrs / 4, instrs / 9});
    author->time_us += random_below(random, SPANS_PER_STALL)
                           ? random_below(random, 2 * mean_us + 1)
                           : random_between(random, TURN_US, 3 * (uint64_t)TURN_US);
    sight(author);
    author->time_us += random_below(random, 3);
}

static void stint(Author *author, uint64_t mean_bursts) {
    const IndexShape *shape = author->shape;
    Random *random = &author->random;
    const uint64_t bursts = random_between(random, 1, 2 * mean_bursts - 1);
    const uint64_t mean_us = random_between(random, TURN_US / 3, TURN_US * 3 / 4) / bursts;
    for (uint64_t i = 1; i < bursts; i++) {
        burst(author, mean_us);
        if (random_below(random, shape->timestamps / 2 - shape->blocking_calls) >=
            shape->calls - shape->blocking_calls)
            continue;
        if (random_percent(random, 40))
            call(author, SYSCALL_FUTEX, CALL_MAY_BLOCK | CALL_FUTEX_WAKE);
        else
            call(author, SYSCALL_WRITE, 0);
    }
    burst(author, mean_us);
    call(author, SYSCALL_FUTEX, CALL_MAY_BLOCK | CALL_FUTEX_WAIT);
}

/* In each epoch every thread has a seat of its own: a CPU, and one of the epoch's turns on it. */
static void take_seat(Author *author, ThreadId id, uint64_t epoch) {
    const IndexShape *shape = author->shape;
    const uint64_t turns = MAX((shape->threads + shape->cpus - 1) / shape->cpus, 2);
    Random seating = {shape->seed + epoch / EPOCHS_PER_RESEATING};
    const uint64_t turn = id / shape->cpus,
                   cpu = (id + random_next(&seating) % shape->cpus * (turn + 1)) % shape->cpus;
    const uint64_t start_us = (epoch * turns + turn) * TURN_US + cpu * TURN_US / shape->cpus;
    author->time_us = MAX(author->time_us, start_us + random_below(&author->random, TURN_US / 8));
    author->cpu = (uint16_t)cpu;
}

/* In each round a thread works, wakes the next one's word and waits on its own. Every other thread has its
 * turn in the second half of the round. */
static void take_turns_in_ring(Author *author, ThreadId id) {
    const IndexShape *shape = author->shape;
    author->cpu = (uint16_t)(id % shape->cpus);
    for (uint64_t round = 0; round < shape->calls / 2 / shape->threads; round++) {
        author->time_us = (2 * round + id % 2) * TURN_US + TURN_US / 2;
        burst(author, 0);
        author->time_us = (2 * round + id % 2 + 1) * TURN_US;
        for (uint32_t waits = 0; waits < 2; waits++) {
            author->history.facts.total.instrs++;
            sight(author);
            call(author, SYSCALL_FUTEX, CALL_MAY_BLOCK | (waits ? CALL_FUTEX_WAIT : CALL_FUTEX_WAKE));
            ARRAY_LAST(&author->history.events)->value =
                0x7f0000001000 + UINT64_C(64) * ((id + !waits) % shape->threads);
        }
    }
    author->time_us += TURN_US * 3 / 2;
    burst(author, 0);
}

static FileIndex generate_file(const IndexShape *shape, ThreadId id) {
    Author author = {shape, {shape->seed ^ (uint64_t)id << 32}};
    const uint64_t mean_stints = MAX(shape->blocking_calls / shape->threads, 1);
    const uint64_t stints =
        random_between(&author.random, mean_stints - mean_stints / 2, mean_stints + mean_stints / 2);
    const uint64_t mean_bursts = MAX(shape->timestamps / 2 / shape->blocking_calls, 1);
    if (shape->in_ring)
        take_turns_in_ring(&author, id);
    for (uint64_t epoch = 0; !shape->in_ring && epoch < stints; epoch++) {
        take_seat(&author, id, epoch);
        /* The mean is seldom whole. */
        stint(&author, mean_bursts + (random_below(&author.random, shape->blocking_calls) <
                                      shape->timestamps / 2 % shape->blocking_calls));
    }
    History *history = &author.history;
    history->facts = (HistoryFacts){PID + id, PID, history->facts.total, .has_cpu = true, .exited = true};
    history_sum_events(history);

    FileIndex index = {.facts = {.version = VERSION_NEWEST_KNOWN,
                                 .type_bits = FILE_TYPE_X86_64,
                                 .ticks = history->facts.total.instrs,
                                 .has_footer = true}};
    ARRAY_PUSH(&index.extents, (FileExtent){.counts = history->facts.total,
                                            .end_sighting = (uint32_t)history_sightings(history),
                                            .end_event = (uint32_t)history->events.count,
                                            .introduced = true,
                                            .exits = true});
    ARRAY_PUSH(&index.histories, *history);
    for (uint32_t cpu = 0; cpu < shape->cpus; cpu++)
        ARRAY_PUSH(&index.cpus, (CpuPlace){cpu, 2 * cpu / shape->cpus});
    return index;
}

static char *file_path(const char *folder, ThreadId id) {
    return memory_format("%s/drmemtrace.generated.%06u.0.trace", folder, PID + id);
}

Trace *generate_trace(const IndexShape *shape, Error *error) {
    Discovery found = {0};
    for (ThreadId id = 0; id < shape->threads; id++)
        ARRAY_PUSH(&found.files, (TraceFile){.path = file_path("", id),
                                             .stamp.real_path = file_path("", id),
                                             .index = generate_file(shape, id)});
    Trace *trace = trace_from_files(&found, error);
    discovery_free(&found);
    return trace;
}

static bool store_thread(const IndexShape *shape, ThreadId id, const char *path, const char *cache_folder,
                         Error *error) {
    NewFile file;
    if (!new_file_open(&file, path, error))
        return false;
    fwrite(&(Record){RECORD_HEADER, 0, VERSION_NEWEST_KNOWN}, sizeof(Record), 1, file.stream);
    struct stat status;
    if (!new_file_close(&file, true, error))
        return false;
    if (stat(path, &status) != 0)
        return FAIL(error, "%s: it vanished", path);
    const FileStamp stamp = {memory_require(realpath(path, NULL)), (uint64_t)status.st_size,
                             stat_modified_ns(&status)};
    FileIndex index = generate_file(shape, id);
    const bool stored = cache_store(cache_folder, &stamp, &index, error);
    file_index_free(&index);
    free(stamp.real_path);
    return stored;
}

bool generate_cached_trace(const IndexShape *shape, const char *trace_folder, const char *cache_folder,
                           Error *error) {
    bool ok = path_make_folders(trace_folder, error);
    for (ThreadId id = 0; ok && id < shape->threads; id++) {
        char *path = file_path(trace_folder, id);
        ok = store_thread(shape, id, path, cache_folder, error);
        free(path);
    }
    return ok;
}
