/* A schedule: per-CPU lanes of slices, whichever source it came from. Each slice is also listed under its
 * thread, and holds both times and positions, so either can be turned into the other. */
#pragma once

#include "sched/ranges.h"
#include "sched/source.h"
#include "trace/trace.h"

typedef enum {
    END_CONTINUES, /* the thread stays, in the other of run and stall */
    END_QUANTUM,
    END_PREEMPTED,
    END_BLOCKED,
    END_HAND_OFF,
    END_PARKED,
    END_MIGRATED,
    END_UNTRACED, /* the tracing window closed */
    END_UNSEEN,   /* an old trace does not say when or why */
    END_EXIT,
    END_CUT, /* the trace or the replay file stops here */
} SliceEnd;

typedef enum {
    ARRIVAL_UNKNOWN,
    ARRIVAL_OWN_QUEUE,
    ARRIVAL_STOLEN,
    ARRIVAL_REBALANCED,
    ARRIVAL_HAND_OFF
} Arrival;

const char *slice_end_name(SliceEnd end);
const char *arrival_name(Arrival arrival);

/* One thread on one CPU. It may have no length, and no instructions. */
typedef struct {
    Range time;
    Time ready;                   /* if the source knows queues; slice_ready() answers for all */
    uint64_t first_instr, instrs; /* `first_instr` is a position in the thread */
    ThreadId thread;
    uint16_t lane;
    SliceEnd reason : 4;
    Arrival arrival : 3;
    bool stall : 1;
    bool migrated : 1, departs : 1; /* the thread's previous, or next, slice is on another lane */
    bool switches : 1, voluntary : 1, direct : 1; /* about its end */
} Slice;

/* It may lie across two cache lines. */
__attribute__((always_inline)) static inline void slice_prefetch(const Slice *slice) {
    __builtin_prefetch(slice);
    __builtin_prefetch(&slice->lane);
}

static inline uint64_t slice_end_instr(const Slice *slice) {
    return slice->first_instr + slice->instrs;
}

typedef struct {
    uint32_t cpu, node;
    ARRAY(Slice) slices; /* in time order, never overlapping */
    Ranges waits;        /* the next thread was still running elsewhere */
    Time end;            /* the schedule's length, unless cores drift */
} Lane;

typedef struct {
    const Slice **at; /* in the order that the thread ran them */
    size_t count;
} ThreadSlices;

typedef ARRAY(uint64_t) SliceCodes;

typedef struct {
    bool ticks; /* else nanoseconds */
    double per_us;
} Clock;

static inline double clock_ns(Clock clock, double time) {
    return time * NS_PER_US / clock.per_us;
}

static inline double clock_from_ns(Clock clock, double ns) {
    return ns * clock.per_us / NS_PER_US;
}

static inline const char *clock_unit(Clock clock) {
    return clock.ticks ? "tick" : "ns";
}

static inline Word clock_duration(Clock clock, Time duration) {
    return format_duration(clock_ns(clock, (double)duration));
}

/* Whether a thread ever goes on before what it waits for. */
typedef enum {
    ORDER_UNKNOWN,
    ORDER_KEPT,
    ORDER_IN_DOUBT, /* only by wakes, which without the code cannot be told from a lock that changes hands */
    ORDER_BROKEN,
} LinkOrder;

/* Read-only once built. Borrows its trace. */
struct Schedule {
    const Trace *trace;
    const ScheduleSource *source;
    char *name; /* as --schedule takes it */
    Knobs knobs;
    const Sync *sync; /* borrowed, if it keeps the program's order; else NULL */
    Clock clock;
    Time length;
    Lane *lanes; /* by CPU number */
    uint32_t lane_count;
    ThreadSlices *threads; /* by ThreadId */
    SliceCodes *codes;     /* the builder's, by ThreadId; NULL once it is built */
    Ranges untraced;
    uint64_t slice_count, instrs;
    uint64_t dropped_links; /* to finish, if it keeps the program's order */
    LinkOrder order;
    bool times_estimated;
    bool from_kernel; /* its switches are those of the kernel's log */
    Messages warnings;
};

void schedule_free(Schedule *schedule);

/* A causal schedule skips those that spin. */
static inline bool schedule_skips_instrs(const Schedule *schedule) {
    return schedule->instrs < schedule->trace->total.instrs;
}

/* Whether a replay file left instructions out. */
static inline bool schedule_is_partial(const Schedule *schedule) {
    return schedule_skips_instrs(schedule) && !schedule->sync;
}

static inline const Thread *slice_thread(const Schedule *schedule, const Slice *slice) {
    return &schedule->trace->threads.at[slice->thread];
}

/* When the thread could have run again after `previous`, its slice before (or NULL). Where the
 * source knows no queues, a preempted or migrating thread is runnable at once, any other when it runs. */
static inline Time slice_ready(const Schedule *schedule, const Slice *slice, const Slice *previous) {
    if (schedule->source->knows_queues)
        return slice->ready;
    const bool pushed_off =
        previous && (previous->reason == END_PREEMPTED || previous->reason == END_MIGRATED);
    return pushed_off ? MIN(previous->time.end, slice->time.start) : slice->time.start;
}

/* The system call that the slice ends with, or NULL. */
const Event *slice_call(const Schedule *schedule, const Slice *slice);

/* The slice's place in `schedule->threads[slice->thread]`. */
size_t slice_place_in_thread(const Schedule *schedule, const Slice *slice);
/* The thread's slice one before (-1) or after (1) this one, or NULL. */
const Slice *slice_neighbour(const Schedule *schedule, const Slice *slice, int direction);

/* Between a slice's times and its thread's positions. Exact in ticks; interpolated within a span otherwise.
 */
uint64_t slice_position_at(const Schedule *schedule, const Slice *slice, Time time);
Time slice_time_of(const Schedule *schedule, const Slice *slice, uint64_t position);

/* The slice with the instruction after `position`, or the nearest. NULL if the thread has none. */
const Slice *schedule_slice_at_position(const Schedule *schedule, ThreadId thread, uint64_t position);
/* How far the thread has come at that time. */
uint64_t schedule_position_at(const Schedule *schedule, ThreadId thread, Time time);
