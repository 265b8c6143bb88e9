#include "store/bundle.h"

#include <errno.h>
#include <lzma.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/compress.h"
#include "base/files.h"
#include "base/limits.h"
#include "store/sections.h"

/* The version follows in decimal, with a line end. */
#define MAGIC "corelanes bundle "

/* What users added */

static void wire_replay(Wire *wire, Replay *replay) {
    WIRE_LIST(wire, &replay->cores);
    ARRAY_EACH (core, &replay->cores) {
        uint64_t timestamp = 0;
        WIRE_LIST(wire, core);
        ARRAY_EACH (record, core) {
            WIRE(wire, record->kind, REPLAY_IDLE_TICKS);
            WIRE_NEAR(wire, record->key, 0);
            WIRE(wire, record->start, UINT64_MAX);
            WIRE_NEAR(wire, record->stop, record->start);
            WIRE_NEAR(wire, record->timestamp, timestamp);
            timestamp = record->timestamp;
        }
    }
    WIRE_LIST(wire, &replay->cpus);
    ARRAY_EACH (place, &replay->cpus) {
        WIRE(wire, place->cpu, LIMIT_CPUS - 1);
        WIRE(wire, place->node, UINT32_MAX);
    }
    wire_require(wire, replay->cores.count <= LIMIT_CPUS &&
                           (!replay->cpus.count || replay->cpus.count == replay->cores.count));
}

/* A bundle that named a file of its reader's could make them open it. */
static bool is_self_contained(const KeptSchedule *kept) {
    ScheduleSpec spec;
    return !spec_parse(kept->name, &spec, &(Error){0}) || !spec.path || kept->replay.cores.count;
}

static void wire_schedules(Wire *wire, KeptSchedules *schedules, bool anonymous) {
    WIRE_LIST(wire, schedules);
    ARRAY_EACH (kept, schedules) {
        const char *path = anonymous ? strstr(kept->name, "replay=") : NULL;
        char *hidden = path ? memory_format("%.*sreplay=schedule_%zu", (int)(path - kept->name), kept->name,
                                            (size_t)(kept - schedules->at) + 1)
                            : NULL;
        wire_text(wire, hidden ? &hidden : &kept->name);
        wire_replay(wire, &kept->replay);
        wire_require(wire, is_self_contained(kept));
        free(hidden);
    }
}

static void wire_anchor(Wire *wire, const Trace *trace, Anchor *anchor) {
    WIRE(wire, anchor->thread, trace->threads.count - 1);
    WIRE(wire, anchor->position, thread_instrs(&trace->threads.at[anchor->thread]));
}

static void wire_notes(Wire *wire, const Trace *trace, Notes *notes) {
    WIRE_LIST(wire, notes);
    ARRAY_EACH (note, notes) {
        WIRE(wire, note->id, UINT64_MAX);
        wire_require(wire, note == notes->at || note->id > note[-1].id);
        wire_anchor(wire, trace, &note->first);
        wire_anchor(wire, trace, &note->last);
        wire_text(wire, &note->text);
    }
}

/* Writing */

static int by_position(const void *left, const void *right) {
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The ends of the ranges and, unless there are very many gates, wherever a what-if can start or stop. */
static Positions *cuts_of(const Sync *sync, const InstrRanges *exact) {
    enum { MOST_GATES = 4000000 };
    Positions *cuts = NEW(Positions, sync->trace->threads.count);
    size_t gates = 0;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        gates += sync->threads[id].gates.count;
    ARRAY_EACH (range, exact) {
        ARRAY_PUSH(&cuts[range->thread], range->from);
        ARRAY_PUSH(&cuts[range->thread], range->to);
    }
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        for (size_t i = 0; gates <= MOST_GATES && i < sync->threads[id].gates.count; i++)
            ARRAY_PUSH(&cuts[id], gate_position(&sync->threads[id].gates.at[i]));
        ARRAY_SORT(&cuts[id], by_position);
    }
    return cuts;
}

bool bundle_write(const Bundle *bundle, const InstrRanges *exact, bool anonymous, FILE *out, Task *task,
                  Error *error) {
    Bundle own = *bundle;
    Positions *cuts = cuts_of(own.sync, exact);
    fprintf(out, MAGIC "%d\n", BUNDLE_VERSION);
    Wire wire = {compress_into(out, COMPRESS_XZ)};
    task_begin(task, "Writing the bundle", 0, false);
    wire_trace(&wire, &own.trace, anonymous);
    const bool ok = !own.code || write_code(&wire, own.sync, cuts, anonymous, task, error);
    wire_sync(&wire, own.sync);
    wire_schedules(&wire, &own.schedules, anonymous);
    wire_notes(&wire, own.trace, &own.notes);
    for (size_t i = 0; i < own.trace->threads.count; i++)
        ARRAY_FREE(&cuts[i]);
    free(cuts);
    return (fclose(wire.out) == 0 || ferror(out) || FAIL(error, "the bundle could not be compressed")) && ok;
}

/* Reading */

bool is_bundle(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    char start[sizeof MAGIC] = "";
    FILE *file = fopen(path, "rbe");
    const bool has_magic =
        file && fread(start, 1, strlen(MAGIC), file) == strlen(MAGIC) && strcmp(start, MAGIC) == 0;
    if (file)
        fclose(file);
    return has_magic || text_ends_with(path, ".lanes");
}

bool bundle_decode(const uint8_t *bytes, size_t size, Bundle *bundle) {
    Wire wire = {NULL, bytes, bytes + size};
    *bundle = (Bundle){0};
    wire_trace(&wire, &bundle->trace, false);
    if (!wire.failed && !why_no_code(bundle->trace))
        bundle->code = read_code(&wire, bundle->trace);
    if (!wire.failed) {
        bundle->sync = NEW(Sync, 1);
        *bundle->sync = (Sync){bundle->trace, bundle->code, NEW(ThreadSync, bundle->trace->threads.count)};
        wire_sync(&wire, bundle->sync);
        wire_schedules(&wire, &bundle->schedules, false);
        wire_notes(&wire, bundle->trace, &bundle->notes);
    }
    if (!wire.failed && wire.at == wire.end)
        return true;
    bundle_free(bundle);
    return false;
}

static bool inflate_all(const char *bytes, size_t size, Text *contents, Task *task, Error *error) {
    enum { STEP_BYTES = 1 << 20, MOST_DICTIONARY_BYTES = 1 << 27 };
    lzma_stream stream = LZMA_STREAM_INIT;
    lzma_ret status = lzma_stream_decoder(&stream, MOST_DICTIONARY_BYTES, LZMA_TELL_NO_CHECK);
    stream.next_in = (const uint8_t *)bytes;
    stream.avail_in = size;
    task_begin(task, "Reading the bundle", size, true);
    while (status == LZMA_OK && !task_cancelled(task)) {
        ARRAY_RESERVE(contents, contents->count + STEP_BYTES);
        stream.next_out = (uint8_t *)contents->at + contents->count;
        stream.avail_out = STEP_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
        contents->count = stream.total_out;
        task->done = stream.total_in;
    }
    lzma_end(&stream);
    return task_check(task, error) && ((status == LZMA_STREAM_END && stream.total_in == size) ||
                                       FAIL(error, "this bundle is %s; copy it again",
                                            status == LZMA_BUF_ERROR ? "cut short" : "damaged"));
}

static bool read_contents(const Text *file, Text *contents, Task *task, Error *error) {
    char *end = NULL;
    const unsigned long version =
        text_starts_with(text_string(file), MAGIC) ? strtoul(file->at + strlen(MAGIC), &end, 10) : 0;
    if (version == 0 || *end != '\n')
        return FAIL(error, "this is no bundle, or its start is damaged");
    if (version > BUNDLE_VERSION)
        return FAIL(
            error,
            "this bundle is of version %lu, and this corelanes reads up to version %d; open it with a newer one",
            version, BUNDLE_VERSION);
    return inflate_all(end + 1, (size_t)(file->at + file->count - end - 1), contents, task, error);
}

bool bundle_read(const char *path, Bundle *bundle, Task *task, Error *error) {
    Text file = {0}, contents = {0};
    *bundle = (Bundle){0};
    memory_blame(path);
    bool ok = file_read_all(path, &file, error) && read_contents(&file, &contents, task, error);
    ARRAY_FREE(&file);
    ok = ok && (bundle_decode((const uint8_t *)contents.at, contents.count, bundle) ||
                FAIL(error, "this bundle is damaged: its contents do not agree with each other"));
    ARRAY_FREE(&contents);
    memory_blame(NULL);
    return ok || (error->kind != ERROR_CANCELLED && error_prefix(error, path));
}

void kept_schedules_free(KeptSchedules *schedules) {
    ARRAY_EACH (kept, schedules) {
        free(kept->name);
        replay_free(&kept->replay);
    }
    ARRAY_FREE(schedules);
}

void bundle_free(Bundle *bundle) {
    notes_free(&bundle->notes);
    kept_schedules_free(&bundle->schedules);
    sync_free(bundle->sync);
    code_free(bundle->code);
    trace_free(bundle->trace);
    *bundle = (Bundle){0};
}
