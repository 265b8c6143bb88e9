/* The input is a replay file or, to get past the zip's checksums, the bare records of its cores. */
#include "exercise.h"

#include "sched/replay_file.h"
#include "support/trace_writer.h"

#include <string.h>

static Replay split_cores(const uint8_t *data, size_t size) {
    Replay replay = {0};
    ARRAY_PUSH(&replay.cores, (ReplayCore){0});
    ReplayRecord record;
    for (size_t at = 0; at + sizeof record <= size; at += sizeof record) {
        memcpy(&record, data + at, sizeof record);
        if (record.kind == FUZZ_SEPARATOR)
            ARRAY_PUSH(&replay.cores, (ReplayCore){0});
        else
            ARRAY_PUSH(ARRAY_LAST(&replay.cores), record);
    }
    return replay;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Error error;
    Task task = {.workers = 1};
    ScheduleSpec spec = spec_of(&REPLAY_SOURCE);
    spec.path = fuzz_path(0);
    if (size && data[0] == 'P') {
        write_bytes(spec.path, data, size);
        exercise_schedule(schedule_build(fuzz_trace(), &spec, &task, &error));
        return 0;
    }
    Replay replay = split_cores(data, size);
    exercise_schedule(replay_play(&replay, fuzz_trace(), &spec, &task, &error));
    replay_free(&replay);
    return 0;
}
