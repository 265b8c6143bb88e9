/* A replay file as a source of schedules, and whether the file is of this trace at all.
 *
 * It names threads by ordinal and places by instruction count, so one of another trace may well play. Ours
 * carry a fingerprint. DynamoRIO's are judged by how they play. */
#include "base/files.h"
#include "sched/builder.h"
#include "sched/replay_file.h"

#include <string.h>

/* By default DynamoRIO stops when a tenth of the threads remain, and by then each has had its turn. */
static void doubt_unfinished_threads(Schedule *schedule, const char *path) {
    const Trace *trace = schedule->trace;
    size_t unfinished = 0;
    for (ThreadId id = 0; id < trace->threads.count; id++)
        unfinished +=
            schedule_position_at(schedule, id, schedule->length) < thread_instrs(&trace->threads.at[id]);
    if (unfinished > (trace->threads.count + 9) / 10)
        schedule_warn(
            schedule,
            "%s leaves %zu of %s unfinished; unless it was cut short on purpose, it is from another trace",
            path, unfinished, format_plural(trace->threads.count, "thread").text);
}

/* A thread only leaves its core idle because it blocks or ends. */
static void doubt_stops(Schedule *schedule, const char *path) {
    enum { ENOUGH_TO_JUDGE = 3 };
    uint64_t stops = 0, at_calls = 0;
    for (const Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        for (size_t i = 0; i + 1 < lane->slices.count; i++) {
            const Slice *slice = &lane->slices.at[i];
            const Range gap = {slice->time.end, slice[1].time.start};
            if (range_length(gap) == ranges_covered(&lane->waits, gap) || slice->reason == END_EXIT ||
                slice->reason == END_CUT)
                continue;
            stops++;
            at_calls += slice->voluntary || slice->reason == END_PARKED;
        }
    }
    if (stops >= ENOUGH_TO_JUDGE && at_calls < stops / 4 + 1)
        schedule_warn(
            schedule,
            "%s: %s of the %s places where it idles a core follow no system call; it may be from another trace",
            path, format_count(stops - at_calls).text, format_count(stops).text);
}

static Schedule *build(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error) {
    Replay replay;
    task_begin(task, "Playing the replay file", 0, false);
    if (spec->kept)
        return replay_play(spec->kept, trace, spec, task, error);
    if (!replay_read(spec->path, trace, &replay, error))
        return NULL;
    const Word fingerprint = trace_fingerprint(trace);
    const bool signed_by_us = *replay.made_for.text;
    Schedule *schedule = NULL;
    if (signed_by_us && strcmp(replay.made_for.text, fingerprint.text) != 0)
        error_set(error, ERROR_FAILED, "it was made for another trace, or other files of it: %s, and not %s",
                  replay.made_for.text, fingerprint.text);
    else
        schedule = replay_play(&replay, trace, spec, task, error);
    replay_free(&replay);
    if (!schedule) {
        error_prefix(error, spec->path);
    } else if (!signed_by_us) {
        doubt_unfinished_threads(schedule, spec->path);
        doubt_stops(schedule, spec->path);
    }
    return schedule;
}

static void describe(const Schedule *schedule, Text *text) {
    text_append(text, "replay of %s", path_name(strstr(schedule->name, "replay=") + strlen("replay=")));
}

const ScheduleSource REPLAY_SOURCE = {
    .name = "replay",
    .word = "replay",
    .takes_path = true,
    .knobs = BIT(KNOB_TICKS_PER_US),
    .build = build,
    .describe = describe,
    .counts_ticks = true,
};
