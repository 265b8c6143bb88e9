/* DynamoRIO's -record_file and -replay_file format: a zip with a member of records for each core. */
#pragma once

#include "sched/schedule.h"

typedef enum {
    REPLAY_SEGMENT,    /* thread `key` from instruction `start` up to `stop`, counted from 1 */
    REPLAY_VERSION,    /* the first record */
    REPLAY_FOOTER,     /* the last */
    REPLAY_SKIP,       /* thread `key` goes on at instruction `stop` */
    REPLAY_EARLY_END,  /* of thread `key` */
    REPLAY_IDLE_US,    /* for `start` microseconds */
    REPLAY_IDLE_TICKS, /* for `start` ticks */
} ReplayKind;

#define REPLAY_TO_END UINT64_MAX

typedef struct {
    int32_t kind, key;
    uint64_t start, stop;
    uint64_t timestamp; /* only orders segments */
} ReplayRecord;

typedef ARRAY(ReplayRecord) ReplayCore;
typedef struct {
    ARRAY(ReplayCore) cores;
    Word made_for; /* trace_fingerprint(), from the zip's comment; empty in DynamoRIO's files */
} Replay;

/* Tells traces apart by all that matters to a replay: each thread's ordinal and length. */
Word trace_fingerprint(const Trace *trace);

bool replay_read(const char *path, Replay *replay, Error *error);
void replay_free(Replay *replay);

/* Plays the records. A refusal names the core and record at fault, but not the file. */
Schedule *replay_play(const Replay *replay, const Trace *trace, const ScheduleSpec *spec, Task *task,
                      Error *error);

/* For a schedule in ticks. The same schedule always gives the same bytes. */
bool replay_write(const Schedule *schedule, FILE *out, Error *error);
