#include "index_generator.h"

#include "base/files.h"
#include "index_author.h"

#include <sys/stat.h>

enum { TURN_US = 2000, EPOCHS_PER_RESEATING = 4, SPANS_PER_STALL = 1000, FUTEX_WORDS = 64 };

static void call_futex(Author *author, CallFlag what) {
    author_call(author, SYSCALL_FUTEX, CALL_MAY_BLOCK | what,
                0x7f0000001000 + 64 * random_below(&author->random, FUTEX_WORDS));
}

/* A sighting, work, and another sighting. */
static void burst(Author *author, const IndexShape *shape, uint64_t mean_us) {
    Random *random = &author->random;
    const uint64_t instrs = random_between(random, 1, 4 * shape->instrs / shape->timestamps);
    author_sight(author);
    author_work(author, instrs);
    author->time_us += random_below(random, SPANS_PER_STALL)
                           ? random_below(random, 2 * mean_us + 1)
                           : random_between(random, TURN_US, 3 * (uint64_t)TURN_US);
    author_sight(author);
    author->time_us += random_below(random, 3);
}

static void stint(Author *author, const IndexShape *shape, uint64_t mean_bursts) {
    Random *random = &author->random;
    const uint64_t bursts = random_between(random, 1, 2 * mean_bursts - 1);
    const uint64_t mean_us = random_between(random, TURN_US / 3, TURN_US * 3 / 4) / bursts;
    for (uint64_t i = 1; i < bursts; i++) {
        burst(author, shape, mean_us);
        if (random_below(random, shape->timestamps / 2 - shape->blocking_calls) >=
            shape->calls - shape->blocking_calls)
            continue;
        if (random_percent(random, 40))
            call_futex(author, CALL_FUTEX_WAKE);
        else
            author_call(author, SYSCALL_WRITE, 0, 0);
    }
    burst(author, shape, mean_us);
    call_futex(author, CALL_FUTEX_WAIT);
}

/* In each epoch every thread has a seat of its own: a CPU, and one of the epoch's turns on it. */
static void take_seat(Author *author, const IndexShape *shape, ThreadId id, uint64_t epoch) {
    const uint64_t turns = MAX((shape->threads + shape->cpus - 1) / shape->cpus, 2);
    Random seating = {shape->seed + epoch / EPOCHS_PER_RESEATING};
    const uint64_t turn = id / shape->cpus,
                   cpu = (id + random_next(&seating) % shape->cpus * (turn + 1)) % shape->cpus;
    const uint64_t start_us = (epoch * turns + turn) * TURN_US + cpu * TURN_US / shape->cpus;
    author->time_us = MAX(author->time_us, start_us + random_below(&author->random, TURN_US / 8));
    author->cpu = (uint16_t)cpu;
}

static FileIndex generate_file(const IndexShape *shape, ThreadId id) {
    Author author = {{shape->seed ^ (uint64_t)id << 32}};
    const uint64_t mean_stints = MAX(shape->blocking_calls / shape->threads, 1);
    const uint64_t stints =
        random_between(&author.random, mean_stints - mean_stints / 2, mean_stints + mean_stints / 2);
    const uint64_t mean_bursts = MAX(shape->timestamps / 2 / shape->blocking_calls, 1);
    for (uint64_t epoch = 0; epoch < stints; epoch++) {
        take_seat(&author, shape, id, epoch);
        /* The mean is seldom whole. */
        stint(&author, shape,
              mean_bursts + (random_below(&author.random, shape->blocking_calls) <
                             shape->timestamps / 2 % shape->blocking_calls));
    }
    return author_finish(&author, id, shape->cpus);
}

Trace *generate_trace(const IndexShape *shape, Error *error) {
    Discovery found = {0};
    for (ThreadId id = 0; id < shape->threads; id++)
        authored_add(&found, generate_file(shape, id));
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
    const FileStamp stamp = {memory_require(realpath(path, NULL)), file_state_of(&status)};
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
        char *path = authored_path(trace_folder, id);
        ok = store_thread(shape, id, path, cache_folder, error);
        free(path);
    }
    return ok;
}
