/* Statistics by interval of time or of instructions. Rows stream, so memory does not follow their number. */
#pragma once

#include "model/timeline/timeline.h"
#include "trace/pass.h"

typedef enum { INTERVALS_BY_TIME, INTERVALS_BY_INSTRS } IntervalKind;

typedef struct {
    IntervalKind kind;
    uint64_t size; /* microseconds or instructions; at least 1 */
    bool per_thread;
    /* By the trace's own timestamps, and not by the schedule's ticks. Always so for a recorded schedule.
     * With a schedule in ticks, the scope's range is then in nanoseconds and its CPUs do not count. */
    bool by_timestamps;
    Scope scope; /* whole intervals that overlap its range */
    /* These are for intervals of instructions. */
    bool estimate;        /* their loads and stores, and read no file */
    const uint64_t *only; /* numbers of those wanted, in order; or NULL for all */
    size_t only_count;
} IntervalRequest;

typedef struct {
    ThreadId thread; /* NO_THREAD: the whole trace */
    uint64_t number; /* from 1 */
    Range extent;    /* times, or positions among the instructions */
    Range time;
    Counts counts;
    uint64_t syscalls;
    bool estimated; /* loads and stores of cut spans are spread evenly */
    bool has_use;   /* for time intervals on the schedule's clock */
    LaneUse use;
    const InstrRange
        *ranges; /* of an interval of instructions, in no order; they hold until the sink returns */
    size_t range_count;
} Interval;

/* Returns false to stop. */
typedef bool IntervalSink(void *context, const Interval *interval);

/* Instruction intervals are exact: the chunks that hold a cut are read again, in parallel. */
bool intervals_stream(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                      void *context, Task *task, Error *error);

/* The two halves of intervals_stream(). */
bool intervals_by_time(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                       void *context, Task *task, Error *error);
bool intervals_by_instrs(const Timeline *timeline, const IntervalRequest *request, IntervalSink *sink,
                         void *context, Task *task, Error *error);

/* The system calls that follow the instructions between two positions. */
uint64_t syscalls_between(const Thread *thread, uint64_t from, uint64_t to);
