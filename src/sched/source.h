/* Where a schedule comes from. A source is one file that defines one of these, and a row of SOURCES in
 * spec.c. No other code asks which source it has: it asks for the trait that matters. */
#pragma once

#include "sched/knobs.h"
#include "sync/sync.h"
#include "trace/trace.h"

typedef struct Schedule Schedule;
typedef struct ScheduleSource ScheduleSource;

/* Which schedule a user asks for. */
typedef struct {
    const ScheduleSource *source; /* the first with the word asked for; NULL for the trace's default */
    Knobs knobs;
    const char *path;          /* for a source that takes one; borrowed from the parsed text */
    const struct Replay *kept; /* what a bundle holds in place of that file; or NULL */
    const Sync *sync;          /* for a source that keeps the program's order */
    uint32_t alone;            /* 1 plus the only workload to run, for a source of knobs; 0 for all */
    uint64_t named_knobs;      /* a bit for each that the text gave, even at its standard value */
} ScheduleSpec;

struct ScheduleSource {
    const char *name; /* for scripts */
    const char
        *word; /* that asks for it. Of the sources that share one, the first that suits the trace is used */
    bool takes_path;    /* after the word and = */
    uint64_t chosen_by; /* BIT(KnobId) of a flag that has to be set as well, or 0 */
    uint64_t knobs;     /* BIT(KnobId) for each that it reads */

    /* Why the trace can have no such schedule, or NULL. May itself be NULL. */
    const char *(*obstacle)(const Trace *trace);
    /* Makes the schedule with the help of builder.h. The spec's knobs are its own, and have a core count. */
    Schedule *(*build)(const Trace *trace, const ScheduleSpec *spec, Task *task, Error *error);
    /* Appends what to call the schedule. NULL: the source's name. */
    void (*describe)(const Schedule *schedule, Text *text);

    bool counts_ticks; /* its clock, and then each instruction takes one; otherwise nanoseconds */
    bool measured;     /* slices follow the trace's timestamps, so they may stall, and can be trimmed to */
    bool in_trace;     /* it is the trace's own, and the default where there is one */
    bool from_knobs;   /* the knobs say all, so turning one makes another like it */
    bool knows_queues; /* it sets each slice's `ready`, and says which switches were hand-offs */
    bool starts_all_threads; /* every thread is alive from time 0, and not only from its first slice */
    bool keeps_order;        /* threads wait for each other, so it needs the spec's `sync` */
    bool cores_drift; /* each core has its own ticks and its own end, so a thread's slices may overlap */
};

extern const ScheduleSource RECORDED_SOURCE, CORE_SHARDED_SOURCE, REPLAY_SOURCE, CAUSAL_SOURCE,
    SYNTHETIC_SOURCE;
