/* The replay format: the schedule as DynamoRIO's -replay_file takes it. */
#include "export/writer.h"
#include "model/simulation/dynamorio.h"
#include "sched/replay_file.h"

static bool check(const ExportRequest *request, Error *error) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
    if (scope_lane_count(schedule, &request->excerpts[0].scope) < schedule->lane_count)
        return FAIL_USAGE(
            error,
            "a replay file holds every core, since threads move between them; export it with all CPUs");
    return schedule->source->replayable ||
           FAIL_USAGE(
               error,
               "a replay file counts ticks, and the %s schedule is in time; export a synthetic one, such as cores=%u",
               schedule->source->name, schedule->lane_count);
}

/* DynamoRIO reads a record's thread as the number of a file. */
static bool has_file_per_thread(const Trace *trace) {
    bool alike = !trace->core_sharded && trace->files.count == trace->threads.count;
    ARRAY_EACH (thread, &trace->threads)
        ARRAY_EACH (extent, &thread->extents)
            alike = alike && extent->file == (size_t)(thread - trace->threads.at);
    return alike;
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
    }
    map_free(&ends);
    replay_fill_empty_cores(&replay);
    return replay;
}

static bool write_records(const ExportJob *job) {
    const Excerpt *excerpt = &job->request->excerpts[0];
    const Schedule *schedule = excerpt->timeline->schedule;
    const bool is_whole = scope_is_whole(excerpt->timeline, &excerpt->scope) && !job->request->roi.region &&
                          !job->request->roi.warmup_instrs;
    Roi roi = {0};
    bool ok = is_whole ||
              roi_make(&roi, excerpt->timeline, &excerpt->scope, job->request->roi, job->task, job->error);
    Replay replay = !ok ? (Replay){0} : is_whole ? replay_of(schedule) : replay_of_roi(schedule, &roi);
    ok = ok && replay_write(&replay, job->out, job->error);
    if (!is_whole) {
        job_tell(job, "%s%s", format_plural(roi.instrs, "instruction").text,
                 roi.warmup_instrs
                     ? format_word(", after %s to warm up", format_count(roi.warmup_instrs).text).text
                     : "");
        job_tell_of_roi(job, &roi);
        text_append(job->note, "\n");
    }
    replay_free(&replay);
    roi_free(&roi);
    return ok;
}

static bool write_replay(const ExportJob *job) {
    const Schedule *schedule = job->request->excerpts[0].timeline->schedule;
    if (!write_records(job))
        return false;
    if (schedule->trace->bundle_of) {
        text_append(job->note, "DynamoRIO plays it on the trace itself: ");
        text_append_printable(job->note, schedule->trace->bundle_of);
    } else if (!has_file_per_thread(schedule->trace)) {
        text_append(job->note,
                    "DynamoRIO only replays a trace with one file for each thread, unlike this one; "
                    "corelanes reads the file with --schedule replay=FILE");
    } else if (!commands_read_same_files(schedule->trace)) {
        text_append(job->note,
                    "The trace's folder holds other trace files too, which DynamoRIO would count as threads; "
                    "play the file on a folder with only the %zu that were read",
                    schedule->trace->files.count);
    } else {
        text_append(job->note, "Play it with: ");
        replay_command(schedule, job->request->path ? job->request->path : "FILE", job->note);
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
