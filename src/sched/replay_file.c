#include "sched/replay_file.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/limits.h"

#include <errno.h>
#include <inttypes.h>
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

static bool read_members(zip_t *archive, Replay *replay, Error *error) {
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
    return replay->cores.count > 0 ||
           FAIL(error, "not a replay file: it has no member " MEMBER_PREFIX "0000");
}

bool replay_read(const char *path, Replay *replay, Error *error) {
    *replay = (Replay){0};
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(error, "%s: cannot read: %s", path, strerror(errno));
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
    const bool ok = read_members(archive, replay, error) || error_prefix(error, path);
    zip_discard(archive);
    if (!ok)
        replay_free(replay);
    return ok;
}

static ReplayCore records_of_lane(const Schedule *schedule, const Lane *lane) {
    ReplayCore core = {0};
    ARRAY_PUSH(&core, (ReplayRecord){.kind = REPLAY_VERSION});
    Time time = 0;
    ARRAY_EACH (slice, &lane->slices) {
        if (slice->time.start > time)
            ARRAY_PUSH(&core, (ReplayRecord){REPLAY_IDLE_TICKS, 0, (uint64_t)(slice->time.start - time), 0,
                                             (uint64_t)time});
        const bool to_end = slice_end_instr(slice) == thread_instrs(slice_thread(schedule, slice));
        ARRAY_PUSH(&core, (ReplayRecord){REPLAY_SEGMENT, (int32_t)slice->thread,
                                         slice->first_instr ? slice->first_instr + 1 : 0,
                                         to_end ? REPLAY_TO_END : slice_end_instr(slice) + 1,
                                         (uint64_t)slice->time.start});
        time = slice->time.end;
    }
    ARRAY_PUSH(&core, (ReplayRecord){.kind = REPLAY_FOOTER, .timestamp = (uint64_t)time});
    return core;
}

static bool add_member(zip_t *archive, uint32_t number, ReplayCore core) {
    enum { DOS_DATE_1980 = 1 << 5 | 1, FAST_DEFLATE = 1 };
    zip_source_t *source =
        memory_require(zip_source_buffer(archive, core.at, core.count * sizeof(ReplayRecord), true));
    const zip_int64_t index =
        zip_file_add(archive, format_word(MEMBER_PREFIX "%04u", number).text, source, 0);
    if (index < 0)
        zip_source_free(source);
    return index >= 0 && zip_file_set_dostime(archive, (zip_uint64_t)index, 0, DOS_DATE_1980, 0) == 0 &&
           zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_DEFLATE, FAST_DEFLATE) == 0;
}

/* Built in memory, since a zip writer seeks and `out` may be a pipe. */
bool replay_write(const Schedule *schedule, FILE *out, Error *error) {
    zip_source_t *buffer = memory_require(zip_source_buffer_create(NULL, 0, 0, NULL));
    zip_t *archive = memory_require(zip_open_from_source(buffer, ZIP_TRUNCATE, NULL));
    zip_source_keep(buffer);
    char *comment = memory_format(FINGERPRINT_PREFIX "%s", trace_fingerprint(schedule->trace).text);
    bool ok = zip_set_archive_comment(archive, comment, (zip_uint16_t)strlen(comment)) == 0;
    free(comment);
    for (uint32_t i = 0; ok && i < schedule->lane_count; i++)
        ok = add_member(archive, i, records_of_lane(schedule, &schedule->lanes[i]));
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
