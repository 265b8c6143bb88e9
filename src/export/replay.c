/* The replay format: the schedule as DynamoRIO's -replay_file takes it. */
#include "base/sort.h"
#include "export/writer.h"
#include "model/simulation/dynamorio.h"
#include "sched/replay_file.h"

static bool check(const ExportRequest *request, Error *error) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
    return scope_lane_count(schedule, &request->excerpts[0].scope) == schedule->lane_count ||
           FAIL_USAGE(
               error,
               "a replay file holds every core, since threads move between them; export it with all CPUs");
}

/* DynamoRIO reads a record's thread as the number of a file. */
static bool has_file_per_thread(const Trace *trace) {
    bool alike = !trace->core_sharded && trace->files.count == trace->threads.count;
    ARRAY_EACH (thread, &trace->threads)
        ARRAY_EACH (extent, &thread->extents)
            alike = alike && extent->file == (size_t)(thread - trace->threads.at);
    return alike;
}

static int by_lane_and_start(const void *left, const void *right) {
    const RoiSlice *a = left, *b = right;
    return a->lane != b->lane ? COMPARE(a->lane, b->lane) : COMPARE(a->start, b->start);
}

/* A replay file counts ticks, and recorded time is mostly the tracer's. So each piece starts at the first
 * tick by which its core and thread are free, and all have ended that had ended before it in the recording.
 */
static void count_in_ticks(const Schedule *schedule, Roi *roi) {
    KeyedList starts = {0}, ends = {0};
    ARRAY_EACH (piece, &roi->pieces) {
        const uint64_t place = (uint64_t)(piece - roi->pieces.at);
        const Slice *slice = schedule_slice_at_position(schedule, piece->instrs.thread, piece->instrs.from);
        ARRAY_PUSH(&starts, (Keyed){piece->instrs.from, place});
        ARRAY_PUSH(&ends,
                   (Keyed){(uint64_t)MAX(slice_time_of(schedule, slice, piece->instrs.to), piece->start + 1),
                           place});
    }
    ARRAY_SORT_BY_KEY(&starts);
    ARRAY_EACH (start, &starts)
        start->key = (uint64_t)roi->pieces.at[start->value].start;
    ARRAY_SORT_BY_KEY(&starts);
    ARRAY_SORT_BY_KEY(&ends);
    Time *lanes = NEW(Time, schedule->lane_count), *threads = NEW(Time, schedule->trace->threads.count),
         ended = 0;
    const Keyed *end = ends.at;
    ARRAY_EACH (start, &starts) {
        for (; end->key <= start->key; end++) {
            const RoiSlice *done = &roi->pieces.at[end->value];
            ended = MAX(ended, done->start + (Time)(done->instrs.to - done->instrs.from));
        }
        RoiSlice *piece = &roi->pieces.at[start->value];
        piece->start = MAX(ended, MAX(lanes[piece->lane], threads[piece->instrs.thread]));
        lanes[piece->lane] = threads[piece->instrs.thread] =
            piece->start + (Time)(piece->instrs.to - piece->instrs.from);
    }
    ARRAY_SORT(&roi->pieces, by_lane_and_start);
    roi->start = 0;
    free(lanes);
    free(threads);
    ARRAY_FREE(&starts);
    ARRAY_FREE(&ends);
}

/* DynamoRIO ends a warm-up after a count over all cores, which go at different speeds. It starts a record
 * only once all earlier ones have started, so a tick of idling after each core's warm-up holds back the whole
 * region. */
static void start_region_after_warm_up(Roi *roi) {
    Time warm_until = 0, region_start = INT64_MAX;
    ARRAY_EACH (piece, &roi->pieces) {
        if (piece->warms)
            warm_until = MAX(warm_until, piece->start + (Time)(piece->instrs.to - piece->instrs.from));
        else
            region_start = MIN(region_start, piece->start);
    }
    ARRAY_EACH (piece, &roi->pieces)
        piece->start += piece->warms ? 0 : MAX(warm_until + 1 - region_start, 0);
    ARRAY_SORT(&roi->pieces, by_lane_and_start);
}

static Replay replay_of_roi(const Schedule *schedule, const Roi *roi) {
    Replay replay = replay_new(schedule->trace, schedule->lane_count);
    Map ends = {0};
    ARRAY_EACH (piece, &roi->pieces)
        *map_at(&ends, (uint64_t)piece->instrs.thread << 47 ^ piece->instrs.to) = 1;
    for (const RoiSlice *piece = roi->pieces.at, *end = piece + roi->pieces.count; piece < end; piece++) {
        Segment segment = {piece->instrs, piece->start - roi->start, piece->lane};
        const bool skips =
            piece->instrs.from && !map_get(&ends, (uint64_t)piece->instrs.thread << 47 ^ piece->instrs.from);
        /* The end of a warm-up is no switch. */
        if (piece->warms && piece + 1 < end && piece[1].lane == piece->lane &&
            piece[1].instrs.thread == piece->instrs.thread &&
            piece[1].start - piece->start == (Time)(piece->instrs.to - piece->instrs.from))
            segment.instrs.to = (++piece)->instrs.to;
        replay_add(&replay, schedule->trace, segment, skips);
        if (piece->warms && (piece + 1 == end || piece[1].lane != piece->lane))
            replay_add_idle_tick(&replay.cores.at[piece->lane]);
    }
    map_free(&ends);
    replay_fill_empty_cores(&replay);
    return replay;
}

static bool is_whole_schedule(const ExportRequest *request) {
    return scope_is_whole(request->excerpts->timeline, &request->excerpts->scope) && !request->roi.region &&
           !request->roi.warmup_instrs;
}

static bool write_records(const ExportJob *job, uint64_t *warmup_references) {
    const Excerpt *excerpt = &job->request->excerpts[0];
    const Schedule *schedule = excerpt->timeline->schedule;
    const bool is_whole = is_whole_schedule(job->request), as_it_is = is_whole && schedule->clock.ticks;
    Roi roi = {0};
    bool ok = as_it_is ||
              (roi_make(&roi, excerpt->timeline, &excerpt->scope, job->request->roi, job->task, job->error) &&
               (schedule->trace->bundle_of ||
                count_warmup_references(schedule->trace, &roi, warmup_references, job->task, job->error)));
    if (ok && !schedule->clock.ticks) {
        count_in_ticks(schedule, &roi);
        job_tell(job, "It keeps the recorded cores and order, at a tick for each instruction");
    }
    if (ok && roi.warmup_instrs && schedule->lane_count > 1)
        start_region_after_warm_up(&roi);
    Replay replay = !ok ? (Replay){0} : as_it_is ? replay_of(schedule) : replay_of_roi(schedule, &roi);
    ok = ok && replay_write(&replay, job->out, job->error);
    if (!is_whole) {
        job_tell(job, "%s%s", format_plural(roi.instrs, "instruction").text,
                 roi.warmup_instrs
                     ? format_word(", after %s to warm up", format_count(roi.warmup_instrs).text).text
                     : "");
        job_tell_of_roi(job, &roi);
    }
    replay_free(&replay);
    roi_free(&roi);
    return ok;
}

static bool write_replay(const ExportJob *job) {
    const Schedule *schedule = job->request->excerpts[0].timeline->schedule;
    uint64_t warmup_references = 0;
    if (!write_records(job, &warmup_references))
        return false;
    if (schedule->trace->bundle_of) {
        job_tell(job, "DynamoRIO plays it on the trace itself: ");
        text_append_printable(job->note, schedule->trace->bundle_of);
    } else if (!has_file_per_thread(schedule->trace)) {
        job_tell(job, "DynamoRIO only replays a trace with one file for each thread, unlike this one; "
                      "corelanes reads the file with --schedule replay=FILE");
    } else if (!commands_read_same_files(schedule->trace)) {
        job_tell(job,
                 "The trace's folder holds other trace files too, which DynamoRIO would count as threads; "
                 "play the file on a folder with only the %zu that were read",
                 schedule->trace->files.count);
    } else {
        Text command = {0};
        replay_command(schedule, job->request->path ? job->request->path : "FILE",
                       job->request->roi.region || warmup_references ? &warmup_references : NULL, &command);
        job_tell_command(job, "Play it with: ", &command);
    }
    return true;
}

const ExportFormat REPLAY_FORMAT = {"replay",
                                    ".zip",
                                    "the schedule for DynamoRIO's -replay_file",
                                    .check = check,
                                    .write = write_replay,
                                    .takes = TAKES_EXCERPT | TAKES_ROI,
                                    .binary = true};
