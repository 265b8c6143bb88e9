/* The replay format: the schedule as DynamoRIO's -replay_file takes it. */
#include "export/writer.h"
#include "model/dynamorio.h"
#include "sched/replay_file.h"

static bool check(const ExportRequest *request, Error *error) {
    const Schedule *schedule = request->excerpts[0].timeline->schedule;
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

static bool write_replay(const ExportJob *job) {
    const Schedule *schedule = job->request->excerpts[0].timeline->schedule;
    if (!has_file_per_thread(schedule->trace)) {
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
    return replay_write(schedule, job->out, job->error);
}

const ExportFormat REPLAY_FORMAT = {"replay",
                                    ".zip",
                                    "the schedule for DynamoRIO's -replay_file",
                                    .check = check,
                                    .write = write_replay,
                                    .binary = true,
                                    .needs_whole = true};
