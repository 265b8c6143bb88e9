#include "sched/replay_file.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/limits.h"
#include "base/sort.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <zip.h>

#define MEMBER_PREFIX "output."

#define FINGERPRINT_PREFIX "corelanes: "

Word trace_fingerprint(const Trace *trace) {
    uint32_t crc = 0;
    ARRAY_EACH (thread, &trace->threads)
        crc = checksum_crc32(crc, &thread->history.facts.total.instrs, sizeof(uint64_t));
    return format_word("%zu threads, %" PRIu64 " instructions, sum %08" PRIx32, trace->threads.count,
                       trace->total.instrs, crc);
}

void replay_free(Replay *replay) {
    ARRAY_EACH (core, &replay->cores)
        ARRAY_FREE(core);
    ARRAY_FREE(&replay->cores);
    ARRAY_FREE(&replay->cpus);
}

/* A member's stated size is not trusted: memory grows only with what really arrives. */
static bool read_member(zip_t *archive, zip_uint64_t index, ReplayCore *core, uint64_t *record_budget,
                        Error *error) {
    enum { RECORDS_PER_READ = 4096 };
    zip_file_t *member = zip_fopen_index(archive, index, 0);
    if (!member)
        return FAIL(error, "%s", zip_strerror(archive));
    zip_int64_t got;
    do {
        ARRAY_RESERVE(core, core->count + RECORDS_PER_READ);
        got = zip_fread(member, core->at + core->count, RECORDS_PER_READ * sizeof(ReplayRecord));
        core->count += (size_t)MAX(got, 0) / sizeof(ReplayRecord);
    } while (got == RECORDS_PER_READ * sizeof(ReplayRecord) && core->count <= *record_budget);
    bool ok = true;
    if (got < 0)
        ok = FAIL(error, "%s", zip_file_strerror(member));
    else if ((size_t)got % sizeof(ReplayRecord))
        ok = FAIL(error, "it ends in the middle of a record");
    else if (core->count > *record_budget)
        ok = FAIL(error, "there are more than %s records, which is the limit",
                  format_count(LIMIT_SLICES).text);
    *record_budget -= MIN(core->count, *record_budget);
    zip_fclose(member);
    return ok;
}

/* An entry of cpu_schedule.bin.zip. It says where a thread went on, and the next of that thread where it
 * stopped. */
typedef struct {
    uint64_t tid, timestamp, cpu, position;
} CpuEntry;
_Static_assert(sizeof(CpuEntry) == sizeof(ReplayRecord), "both are read by one function");

static bool add_cpu(Replay *replay, const ReplayCore *entries, const Map *ids, Error *error) {
    ARRAY_PUSH(&replay->cores, (ReplayCore){0});
    ReplayCore *core = ARRAY_LAST(&replay->cores);
    ARRAY_PUSH(core, (ReplayRecord){.kind = REPLAY_VERSION});
    ARRAY_EACH (bytes, entries) {
        CpuEntry entry;
        memcpy(&entry, bytes, sizeof entry);
        if (!map_get(ids, entry.tid))
            return FAIL(error,
                        "it names tid %" PRIu64 ", which the trace does not have; is it from another trace?",
                        entry.tid);
        ARRAY_PUSH(core, (ReplayRecord){REPLAY_SEGMENT, (int32_t)map_get(ids, entry.tid) - 1,
                                        entry.position + 1, REPLAY_TO_END, entry.timestamp});
    }
    return true;
}

static int by_time_then_start(const void *left, const void *right) {
    const ReplayRecord *a = left, *b = right;
    return a->timestamp != b->timestamp ? COMPARE(a->timestamp, b->timestamp) : COMPARE(a->start, b->start);
}

/* The last timestamp of a window may lie after the thread's next ones, which files its entry too late on its
 * CPU. */
static void mend_late_entries(const Replay *replay, const KeyedList *order) {
    Map next_times = {0};
    bool any = false;
    for (size_t i = order->count; i-- > 0;) {
        ReplayRecord *record = &replay->cores.at[order->at[i].value >> 32].at[(uint32_t)order->at[i].value];
        uint64_t *next = map_at(&next_times, (uint64_t)record->key);
        any |= *next && *next < record->timestamp;
        *next = record->timestamp = *next ? MIN(*next, record->timestamp) : record->timestamp;
    }
    for (const ReplayCore *core = replay->cores.at; any && core < replay->cores.at + replay->cores.count;
         core++)
        qsort(core->at + 1, core->count - 1, sizeof *core->at, by_time_then_start);
    map_free(&next_times);
}

/* Each thread's segments in order of their starts, and then of time; each stops where the next starts. */
static void find_stops(const Replay *replay) {
    KeyedList order = {0};
    for (size_t core = 0; core < replay->cores.count; core++)
        for (size_t i = 1; i < replay->cores.at[core].count; i++)
            ARRAY_PUSH(&order, (Keyed){replay->cores.at[core].at[i].timestamp, core << 32 | i});
    for (int pass = 0; pass < 2; pass++) {
        ARRAY_SORT_BY_KEY(&order);
        ARRAY_EACH (entry, &order)
            entry->key = replay->cores.at[entry->value >> 32].at[(uint32_t)entry->value].start;
    }
    Map latest = {0};
    ARRAY_EACH (entry, &order) {
        ReplayRecord *record = &replay->cores.at[entry->value >> 32].at[(uint32_t)entry->value];
        uint64_t *before = map_at(&latest, (uint64_t)record->key);
        if (*before)
            replay->cores.at[*before >> 32].at[(uint32_t)*before].stop = record->start;
        else
            record->start = 0;
        *before = entry->value;
    }
    mend_late_entries(replay, &order);
    map_free(&latest);
    ARRAY_FREE(&order);
}

/* Each member is named by its CPU's marker. */
static bool read_cpu_schedule(zip_t *archive, const Trace *trace, Replay *replay, Error *error) {
    uint64_t record_budget = LIMIT_SLICES, marker;
    KeyedList members = {0};
    Map ids = {0};
    for (ThreadId id = (ThreadId)trace->threads.count; id-- > 0;)
        *map_at(&ids, trace->threads.at[id].history.facts.tid) = id + 1;
    for (zip_uint64_t i = 0; (zip_int64_t)i < zip_get_num_entries(archive, 0); i++)
        if (zip_get_name(archive, i, 0) && parse_count(zip_get_name(archive, i, 0), &marker))
            ARRAY_PUSH(&members, (Keyed){marker % LIMIT_CPUS << 32 | (uint32_t)(marker / LIMIT_CPUS), i});
    ARRAY_SORT_BY_KEY(&members);
    bool ok = members.count ||
              FAIL(error, "not a replay file: %s",
                   zip_get_num_entries(archive, 0)
                       ? "it has no member " MEMBER_PREFIX "0000"
                       : "it is empty, as cpu_schedule.bin.zip is unless the trace's files are zips");
    for (size_t i = 0; ok && i < members.count; i++) {
        const CpuPlace place = {(uint32_t)(members.at[i].key >> 32), (uint32_t)members.at[i].key};
        ReplayCore entries = {0};
        ok = (i == 0 || ARRAY_LAST(&replay->cpus)->cpu != place.cpu ||
              FAIL(error, "it has CPU %u twice", place.cpu)) &&
             read_member(archive, members.at[i].value, &entries, &record_budget, error) &&
             add_cpu(replay, &entries, &ids, error);
        ARRAY_PUSH(&replay->cpus, place);
        ARRAY_FREE(&entries);
    }
    if (ok)
        find_stops(replay);
    map_free(&ids);
    ARRAY_FREE(&members);
    return ok;
}

static bool read_members(zip_t *archive, const Trace *trace, Replay *replay, Error *error) {
    uint64_t record_budget = LIMIT_SLICES;
    for (zip_uint64_t i = 0; (zip_int64_t)i < zip_get_num_entries(archive, 0); i++) {
        const char *path = zip_get_name(archive, i, 0), *name = path ? path_name(path) : "";
        uint64_t core;
        if (!text_starts_with(name, MEMBER_PREFIX) || !parse_count(name + strlen(MEMBER_PREFIX), &core))
            continue;
        if (core >= LIMIT_CPUS)
            return FAIL(error, "%s: there are more than %d cores, which is the limit", name, LIMIT_CPUS);
        while (replay->cores.count <= core)
            ARRAY_PUSH(&replay->cores, (ReplayCore){0});
        if (!read_member(archive, i, &replay->cores.at[core], &record_budget, error))
            return error_prefix(error, name);
    }
    return replay->cores.count > 0 || read_cpu_schedule(archive, trace, replay, error);
}

bool replay_read(const char *path, const Trace *trace, Replay *replay, Error *error) {
    *replay = (Replay){0};
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, "%s: cannot read: %s%s", path, strerror(errno),
                    strchr(path, ',') && strchr(path, '=')
                        ? "; knobs go before replay=, since a path may hold commas"
                        : "");
    if (!S_ISREG(status.st_mode))
        return FAIL(error, "%s: not a replay file: it is not a regular file", path);
    int code;
    zip_t *archive = zip_open(path, ZIP_RDONLY, &code);
    if (!archive) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        error_set(error, ERROR_FAILED, "%s: cannot be read as a replay file: %s", path,
                  zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return false;
    }
    const char *comment = zip_get_archive_comment(archive, NULL, 0);
    if (comment && text_starts_with(comment, FINGERPRINT_PREFIX))
        replay->made_for = format_word("%s", comment + strlen(FINGERPRINT_PREFIX));
    const bool ok = read_members(archive, trace, replay, error) || error_prefix(error, path);
    zip_discard(archive);
    if (!ok)
        replay_free(replay);
    return ok;
}

Replay replay_new(const Trace *trace, uint32_t cores) {
    Replay replay = {.made_for = trace_fingerprint(trace)};
    for (uint32_t i = 0; i < cores; i++) {
        ARRAY_PUSH(&replay.cores, (ReplayCore){0});
        ARRAY_PUSH(ARRAY_LAST(&replay.cores), (ReplayRecord){.kind = REPLAY_VERSION});
        ARRAY_PUSH(ARRAY_LAST(&replay.cores), (ReplayRecord){.kind = REPLAY_FOOTER});
    }
    return replay;
}

/* The footer, whose timestamp is where the core has come to, moves to the end again. DynamoRIO starts a core
 * on its first record without looking at its kind, so a skip never comes first. */
void replay_add(Replay *replay, const Trace *trace, Segment segment, bool skips) {
    ReplayCore *core = &replay->cores.at[segment.lane];
    const InstrRange instrs = segment.instrs;
    const uint64_t time = core->at[--core->count].timestamp, start = (uint64_t)segment.start;
    const int32_t key = (int32_t)instrs.thread;
    if (start > time)
        ARRAY_PUSH(core, (ReplayRecord){REPLAY_IDLE_TICKS, 0, start - time, 0, time});
    if (skips && core->count == 1)
        ARRAY_PUSH(core, (ReplayRecord){REPLAY_SEGMENT, key, 0, 0, start});
    if (skips)
        ARRAY_PUSH(core, (ReplayRecord){REPLAY_SKIP, key, 0, instrs.from + 1, start});
    ARRAY_PUSH(core,
               (ReplayRecord){REPLAY_SEGMENT, key, instrs.from ? instrs.from + 1 : 0,
                              instrs.to == thread_instrs(&trace->threads.at[instrs.thread]) ? REPLAY_TO_END
                                                                                            : instrs.to + 1,
                              start});
    ARRAY_PUSH(core, (ReplayRecord){.kind = REPLAY_FOOTER, .timestamp = start + instrs.to - instrs.from});
}

void replay_add_idle_tick(ReplayCore *core) {
    const uint64_t time = ARRAY_LAST(core)->timestamp;
    *ARRAY_LAST(core) = (ReplayRecord){REPLAY_IDLE_TICKS, 0, 1, 0, time};
    ARRAY_PUSH(core, (ReplayRecord){.kind = REPLAY_FOOTER, .timestamp = time + 1});
}

void replay_fill_empty_cores(Replay *replay) {
    ARRAY_EACH (core, &replay->cores)
        if (core->at[1].kind == REPLAY_FOOTER)
            replay_add_idle_tick(core);
}

Replay replay_of(const Schedule *schedule) {
    Replay replay = replay_new(schedule->trace, schedule->lane_count);
    for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        ARRAY_EACH (slice, &lane->slices) {
            const Slice *previous =
                schedule_skips_instrs(schedule) ? slice_neighbour(schedule, slice, -1) : NULL;
            const bool skips = schedule_skips_instrs(schedule) &&
                               slice->first_instr > (previous ? slice_end_instr(previous) : 0);
            replay_add(&replay, schedule->trace,
                       (Segment){{slice->thread, slice->first_instr, slice_end_instr(slice)},
                                 slice->time.start,
                                 slice->lane},
                       skips);
        }
    }
    if (schedule_skips_instrs(schedule))
        replay_fill_empty_cores(&replay);
    return replay;
}

static bool add_member(zip_t *archive, uint32_t number, ReplayCore core) {
    enum { DOS_DATE_1980 = 1 << 5 | 1, FAST_DEFLATE = 1 };
    zip_source_t *source =
        memory_require(zip_source_buffer(archive, core.at, core.count * sizeof(ReplayRecord), false));
    const zip_int64_t index =
        zip_file_add(archive, format_word(MEMBER_PREFIX "%04u", number).text, source, 0);
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_file_set_dostime(archive, (zip_uint64_t)index, 0, DOS_DATE_1980, 0) == 0 &&
           zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE, FAST_DEFLATE) == 0;
}

/* Built in memory, since a zip writer seeks and `out` may be a pipe. */
bool replay_write(const Replay *replay, FILE *out, Error *error) {
    zip_source_t *buffer = memory_require(zip_source_buffer_create(NULL, 0, 0, NULL));
    zip_t *archive = memory_require(zip_open_from_source(buffer, ZIP_TRUNCATE, NULL));
    zip_source_keep(buffer);
    char *comment = memory_format(FINGERPRINT_PREFIX "%s", replay->made_for.text);
    bool ok = zip_set_archive_comment(archive, comment, (zip_uint16_t)strlen(comment)) == 0;
    free(comment);
    for (uint32_t i = 0; ok && i < replay->cores.count; i++)
        ok = add_member(archive, i, replay->cores.at[i]);
    if (!ok || zip_close(archive) != 0) {
        ok = FAIL(error, "cannot make the replay file: %s", zip_strerror(archive));
        zip_discard(archive);
    } else if (zip_source_open(buffer) == 0) {
        char block[1 << 16];
        for (zip_int64_t got; (got = zip_source_read(buffer, block, sizeof block)) > 0;)
            fwrite(block, 1, (size_t)got, out);
        zip_source_close(buffer);
    }
    zip_source_free(buffer);
    return ok;
}
