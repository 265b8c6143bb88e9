#include "trace/index/indexer.h"

#include "base/text.h"
#include "base/tournament.h"
#include "base/units.h"
#include "trace/index/digest.h"
#include "trace/raw/process.h"

#include <pthread.h>
#include <string.h>
#include <time.h>

enum {
    NOTES_AHEAD_MAX = 1 << 18, /* a chunk with this many notes waits for the chunks before it */
    CLOCK_GRAIN_NS = 10000000, /* two writes this close may get one modification time */
};

/* A scanned chunk whose turn in the digest has not come. */
typedef struct {
    Scan scan;
    Batch batch;     /* the latest, until it is digested */
    uint64_t number; /* in its name */
    bool parked, begun;
    StreamStatus status;
    char *cause;
} ChunkWork;

/* Chunks are scanned in any order and digested in theirs, by whoever finishes the one that is due. */
typedef struct {
    TraceFile *file;
    StreamFacts facts;
    Digest *digest;
    ChunkWork *chunks;
    pthread_mutex_t index_lock; /* for the digest and the file's index, against an partial_sink */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    Stream *raw;       /* while it is being read */
    atomic_size_t due; /* SIZE_MAX when the file is finished */
} FileWork;

typedef struct {
    FileWork *work;
    size_t chunk; /* HELPING: it helps with a raw stream, if that is still being read */
} Unit;

#define HELPING SIZE_MAX

typedef struct {
    const FileWork *work;
    Stream *stream;
} OpenStream;

typedef struct {
    FileWork *works;
    ARRAY(Unit) units;
    OpenStream *streams; /* one for each worker */
    const char *cache_folder;
    FirstError *cache_error;
    Task *task;
    size_t file_count;
    PartialSink partial_sink;

    _Atomic int64_t next_show_ns; /* NEVER while one is being made */
} Indexer;

static void set_damage(TraceFile *file, const char *cause) {
    snprintf(file->index.facts.damage, sizeof file->index.facts.damage, "%.390s", cause);
}

/* DRAMSys traces, ours among them, are text files that end in .trace. */
static bool is_text_trace(const char *path) {
    FILE *file = text_ends_with(path, "trace") ? fopen(path, "rbe") : NULL;
    char start[256];
    const size_t length = file ? fread(start, 1, sizeof start, file) : 0;
    if (file)
        fclose(file);
    return memchr(start, '\n', length) && !memchr(start, '\0', length);
}

/* Lets the clock move on, so that a write during or after the scan cannot leave the stamp as it is. */
static void outwait_clock_grain(const FileStamp *stamp) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const uint64_t age_ns =
        (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec - (uint64_t)stamp->state.changed_ns;
    if (age_ns < CLOCK_GRAIN_NS)
        nanosleep(&(struct timespec){.tv_nsec = (long)(CLOCK_GRAIN_NS - age_ns)}, NULL);
}

static uint64_t code_stamp_of(const TraceFile *file) {
    return file->process ? raw_process_stamp(file->process) : 0;
}

static bool load_from_cache(const char *folder, TraceFile *file) {
    const bool is_there = folder && cache_load(folder, &file->stamp, &file->index);
    if (is_there && file->index.facts.code_stamp == code_stamp_of(file) &&
        file->index.facts.is_raw == (file->process != NULL))
        return true;
    file_index_free(&file->index);
    return false;
}

static void probe_file(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Indexer *indexer = context;
    FileWork *work = &indexer->works[item];
    TraceFile *file = work->file;
    task_advance(indexer->task, 1);
    if (*file->index.facts.damage)
        return;
    file->cached = load_from_cache(indexer->cache_folder, file);
    if (file->cached)
        return;

    Stream *stream;
    Error error;
    const StreamStatus status = stream_open_as(file->path, (RawSource){file->process}, &stream, &error);
    if (status == STREAM_OK) {
        work->facts = stream_facts(stream);
        stream_free(stream);
        outwait_clock_grain(&file->stamp);
        return;
    }
    const bool unrecognised = status == STREAM_FOREIGN || status == STREAM_UNREADABLE;
    file->is_empty = status == STREAM_EMPTY;
    file->is_unconverted = status == STREAM_UNCONVERTED;
    file->foreign = file->is_unconverted ||
                    (unrecognised && (!is_named_like_trace(file->path) || is_text_trace(file->path)));
    set_damage(file, error.message);
}

/* Swaps the index for its mapped copy, which costs no memory that the system cannot take back. */
static void move_to_cache(const Indexer *indexer, TraceFile *file) {
    Error error;
    FileIndex mapped;
    if (!cache_store(indexer->cache_folder, &file->stamp, &file->index, &error)) {
        first_error_offer(indexer->cache_error, &error);
    } else if (cache_load(indexer->cache_folder, &file->stamp, &mapped)) {
        file_index_free(&file->index);
        file->index = mapped;
    }
}

static void finish_file(const Indexer *indexer, FileWork *work, StreamStatus status, const char *cause) {
    if (status == STREAM_END && work->facts.lost_directory) {
        status = STREAM_CUT_SHORT;
        cause = "the zip is cut off before its directory";
    }
    if (status == STREAM_UNREADABLE || file_stamp_holds(&work->file->stamp)) {
        work->file->index = digest_finish(work->digest, status, cause);
        if (status != STREAM_UNREADABLE && indexer->cache_folder)
            move_to_cache(indexer, work->file);
    } else {
        work->file->index = digest_finish(work->digest, STREAM_CORRUPT, "it changed while it was being read");
    }
    digest_free(work->digest);
    work->digest = NULL;
}

static bool digest_unwatched(const Indexer *indexer, FileWork *work, size_t number) {
    ChunkWork *chunk = &work->chunks[number];
    if (!work->digest)
        work->digest = digest_new(work->facts, code_stamp_of(work->file));
    if (!chunk->begun)
        digest_begin_chunk(work->digest, chunk->number);
    chunk->begun = true;
    digest_skimmed(work->digest, &chunk->batch);
    chunk->batch = (Batch){0};

    Error error;
    const bool sound = digest_notes(work->digest, chunk->scan.notes.at, chunk->scan.notes.count, &error);
    chunk->scan.notes.count = 0;
    if (chunk->status != STREAM_OK)
        ARRAY_FREE(&chunk->scan.notes);
    if (sound &&
        (chunk->status == STREAM_OK || (chunk->status == STREAM_END && number + 1 < work->facts.chunk_count)))
        return true;
    finish_file(indexer, work, sound ? chunk->status : STREAM_CORRUPT, sound ? chunk->cause : error.message);
    return false;
}

/* For the chunk that is due. False when that finished the file. */
static bool digest_chunk(const Indexer *indexer, FileWork *work, size_t number) {
    pthread_mutex_lock(&work->index_lock);
    const bool goes_on = digest_unwatched(indexer, work, number);
    pthread_mutex_unlock(&work->index_lock);
    return goes_on;
}

/* Each showing is a copy, so they come ever more seldom, and stop when the index is large. */
static void show_if_due(Indexer *indexer) {
    enum { LEAST_PAUSE_NS = 500000000, PAUSE_PER_COST = 20, MOST_SIGHTINGS = 10000000 };
    const int64_t start_ns = monotonic_ns();
    int64_t due_ns = indexer->next_show_ns;
    if (start_ns < due_ns || !atomic_compare_exchange_strong(&indexer->next_show_ns, &due_ns, NEVER))
        return;
    TraceFiles so_far = {0};
    uint64_t sightings = 0;
    for (FileWork *work = indexer->works; work < indexer->works + indexer->file_count; work++) {
        const TraceFile *file = work->file;
        pthread_mutex_lock(&work->index_lock);
        if (work->digest || file->index.histories.count) {
            ARRAY_PUSH(&so_far, (TraceFile){memory_format("%s", file->path), file->stamp, file->workload,
                                            raw_process_share(file->process),
                                            .index = work->digest ? digest_so_far(work->digest)
                                                                  : file_index_copy(&file->index)});
            ARRAY_LAST(&so_far)->stamp.real_path = memory_format("%s", file->stamp.real_path);
            ARRAY_EACH (history, &ARRAY_LAST(&so_far)->index.histories)
                sightings += history_sightings(history);
        }
        pthread_mutex_unlock(&work->index_lock);
    }
    indexer->partial_sink.show(indexer->partial_sink.context, &so_far);
    const int64_t now_ns = monotonic_ns();
    indexer->next_show_ns = sightings > MOST_SIGHTINGS
                                ? NEVER
                                : now_ns + MAX(LEAST_PAUSE_NS, PAUSE_PER_COST * (now_ns - start_ns));
}

static void set_due(FileWork *work, size_t due) {
    work->due = due;
    pthread_cond_broadcast(&work->turn_passed);
}

static void wait_for_turn(FileWork *work, size_t number) {
    pthread_mutex_lock(&work->lock);
    while (work->due < number)
        pthread_cond_wait(&work->turn_passed, &work->lock);
    pthread_mutex_unlock(&work->lock);
}

/* Leaves the chunk for its turn, and digests every parked chunk whose turn has come. */
static void park_chunk(const Indexer *indexer, FileWork *work, size_t number, bool abandon_file) {
    pthread_mutex_lock(&work->lock);
    work->chunks[number].parked = true;
    if (abandon_file)
        set_due(work, SIZE_MAX);
    while (work->due != SIZE_MAX && work->chunks[work->due].parked)
        set_due(work, digest_chunk(indexer, work, work->due) ? work->due + 1 : SIZE_MAX);
    pthread_mutex_unlock(&work->lock);
}

/* Keeps a worker's stream from chunk to chunk: opening a zip reads its whole directory. */
static StreamStatus position_stream(OpenStream *open, const Unit *unit, Error *error) {
    if (open->work != unit->work) {
        stream_free(open->stream);
        open->work = NULL;
        if (stream_open_as(unit->work->file->path, (RawSource){unit->work->file->process}, &open->stream,
                           error) != STREAM_OK)
            return STREAM_UNREADABLE;
        open->work = unit->work;
    }
    if (!unit->work->facts.is_raw)
        stream_seek(open->stream, unit->chunk);
    return STREAM_OK;
}

static void offer_for_help(FileWork *work, Stream *stream) {
    pthread_mutex_lock(&work->lock);
    work->raw = stream;
    pthread_cond_broadcast(&work->turn_passed);
    pthread_mutex_unlock(&work->lock);
}

/* Its reader was handed out earlier, so it has the stream open, or soon will. */
static void help(FileWork *work) {
    pthread_mutex_lock(&work->lock);
    while (!work->raw && work->due != SIZE_MAX)
        pthread_cond_wait(&work->turn_passed, &work->lock);
    Stream *stream = work->raw;
    if (stream)
        stream_expect_help(stream);
    pthread_mutex_unlock(&work->lock);
    if (stream)
        stream_help(stream);
}

static void scan_unit(void *context, size_t item, uint32_t worker) {
    Indexer *indexer = context;
    const Unit *unit = &indexer->units.at[item];
    FileWork *work = unit->work;
    if (unit->chunk == HELPING)
        help(work);
    if (work->due == SIZE_MAX || unit->chunk == HELPING)
        return;
    ChunkWork *chunk = &work->chunks[unit->chunk];
    memory_blame(work->file->path);

    Error error = {0};
    bool abandon_file = false;
    OpenStream *open = &indexer->streams[worker];
    StreamStatus status = position_stream(open, unit, &error);
    chunk->number = status == STREAM_OK ? stream_chunk_number(open->stream, unit->chunk) : 0;
    if (work->facts.is_raw)
        offer_for_help(work, open->stream);
    while (status == STREAM_OK && !abandon_file) {
        status = stream_read(open->stream, &chunk->batch, &error);
        if (!scan_batch(&chunk->scan, &chunk->batch))
            status = STREAM_CORRUPT; /* the digest names the record */
        task_advance(indexer->task, chunk->batch.file_bytes);
        if (indexer->partial_sink.show)
            show_if_due(indexer);
        if (chunk->scan.notes.count >= NOTES_AHEAD_MAX)
            wait_for_turn(work, unit->chunk);
        const size_t due = work->due;
        abandon_file = due == SIZE_MAX || task_cancelled(indexer->task) ||
                       (due == unit->chunk && !digest_chunk(indexer, work, unit->chunk));
    }
    chunk->status = status;
    chunk->cause = status == STREAM_END ? NULL : memory_format("%s", error.message);
    park_chunk(indexer, work, unit->chunk, abandon_file);
    if (work->facts.is_raw) {
        offer_for_help(work, NULL);
        stream_free(open->stream);
        *open = (OpenStream){0};
    }
    memory_blame(NULL);
}

/* Large files first, so that the workers finish together. Within a file the order must stay: a chunk may
 * wait for the ones before it. */
static int by_urgency(const void *left, const void *right) {
    const Unit *a = left, *b = right;
    if (a->work == b->work)
        return COMPARE(a->chunk, b->chunk);
    const uint64_t a_bytes = a->work->file->stamp.state.bytes, b_bytes = b->work->file->stamp.state.bytes;
    return a_bytes != b_bytes ? COMPARE(b_bytes, a_bytes) : COMPARE(a->work, b->work);
}

static void release_work(FileWork *work) {
    for (size_t i = 0; i < work->facts.chunk_count; i++) {
        ARRAY_FREE(&work->chunks[i].scan.notes);
        free(work->chunks[i].cause);
    }
    free(work->chunks);
    digest_free(work->digest);
    pthread_mutex_destroy(&work->lock);
    pthread_mutex_destroy(&work->index_lock);
    pthread_cond_destroy(&work->turn_passed);
}

bool index_files(TraceFiles *files, const char *cache_folder, FirstError *cache_error,
                 PartialSink partial_sink, Task *task, Error *error) {
    enum { FIRST_SHOW_NS = 400000000 };
    const uint32_t workers = task_worker_count(task);
    Indexer indexer = {NEW(FileWork, files->count),
                       {0},
                       NEW(OpenStream, workers),
                       cache_folder,
                       cache_error,
                       task,
                       files->count,
                       partial_sink,
                       monotonic_ns() + FIRST_SHOW_NS};
    for (size_t i = 0; i < files->count; i++)
        indexer.works[i] = (FileWork){.file = &files->at[i],
                                      .index_lock = PTHREAD_MUTEX_INITIALIZER,
                                      .lock = PTHREAD_MUTEX_INITIALIZER,
                                      .turn_passed = PTHREAD_COND_INITIALIZER};
    task_begin(task, "Opening the files", files->count, false);
    task_for_each(task, files->count, probe_file, &indexer);

    uint64_t bytes = 0;
    for (FileWork *work = indexer.works; work < indexer.works + files->count; work++) {
        work->chunks = NEW(ChunkWork, work->facts.chunk_count);
        for (size_t chunk = 0; chunk < work->facts.chunk_count; chunk++)
            ARRAY_PUSH(&indexer.units, (Unit){work, chunk});
        bytes += work->facts.chunk_count ? work->file->stamp.state.bytes : 0;
    }
    ARRAY_SORT(&indexer.units, by_urgency);
    for (size_t i = 0, count = indexer.units.count; i < count; i++)
        if (indexer.units.at[i].work->facts.is_raw)
            ARRAY_PUSH(&indexer.units, (Unit){indexer.units.at[i].work, HELPING});
    task_begin(task, "Reading the trace", bytes, true);
    task_for_each(task, indexer.units.count, scan_unit, &indexer);

    for (uint32_t i = 0; i < workers; i++)
        stream_free(indexer.streams[i].stream);
    for (size_t i = 0; i < files->count; i++)
        release_work(&indexer.works[i]);
    free(indexer.streams);
    free(indexer.works);
    ARRAY_FREE(&indexer.units);
    return task_check(task, error);
}
