/* DynamoRIO's -record_file and -replay_file format: a zip with a member of records for each core. */
#pragma once

#include "sched/schedule.h"
#include "trace/pass.h"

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
typedef struct Replay {
    ARRAY(ReplayCore) cores;
    ARRAY(CpuPlace) cpus; /* of each core, if it was made from a cpu_schedule.bin.zip; otherwise none */
    Word made_for;        /* trace_fingerprint(), from the zip's comment; empty in DynamoRIO's files */
} Replay;

/* Tells traces apart by all that matters to a replay: each thread's ordinal and length. */
Word trace_fingerprint(const Trace *trace);

/* Also reads a cpu_schedule.bin.zip, which names the trace's threads by tid. */
bool replay_read(const char *path, const Trace *trace, Replay *replay, Error *error);
void replay_free(Replay *replay);

/* Plays the records. A refusal names the core and record at fault, but not the file. */
Schedule *replay_play(const Replay *replay, const Trace *trace, const ScheduleSpec *spec, Task *task,
                      Error *error);

/* Some instructions of a thread, on a core from a tick on. */
typedef struct {
    InstrRange instrs;
    Time start;
    uint32_t lane;
} Segment;

/* Starts one with no segments. */
Replay replay_new(const Trace *trace, uint32_t cores);
/* A core's come in order. `skips` if the thread does not run the instructions just before. */
void replay_add(Replay *replay, const Trace *trace, Segment segment, bool skips);
/* The last step if some instructions are left out: DynamoRIO would then wait for ever on a core without
 * records. */
void replay_fill_empty_cores(Replay *replay);
void replay_add_idle_tick(ReplayCore *core);
/* Of a whole schedule in ticks. */
Replay replay_of(const Schedule *schedule);
/* The same records always give the same bytes. */
bool replay_write(const Replay *replay, FILE *out, Error *error);
