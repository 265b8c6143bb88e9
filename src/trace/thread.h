/* One thread of the index, and the questions that its columns answer.
 *
 * Span n lies between sighting n and the next, or the thread's end. A position counts the instructions
 * before it, so the first instruction lies between positions 0 and 1. */
#pragma once

#include "base/units.h"
#include "trace/index/file_index.h"
#include "trace/syscalls.h"

/* A thread's place in the trace's list. A tid is no identity: tids recur. */
typedef uint32_t ThreadId;
#define NO_THREAD UINT32_MAX

/* Where some of the thread's records lie. */
typedef struct {
    const FileExtent *in_file;
    uint32_t file;
    Counts before; /* of the thread */
} ThreadExtent;

/* A time on one CPU, from its workload's first timestamp. */
typedef struct {
    int64_t start_ns, end_ns;
    uint32_t cpu;
    bool is_preempted; /* or else it blocked or exited */
} CpuStay;

enum { THREAD_NAME_BYTES = 16 };

/* What the kernel's log says of a thread. Zeroed without one. */
typedef struct {
    ARRAY(CpuStay) stays;
    int64_t born_ns;
    ThreadId parent_plus_one; /* 0 if the trace does not have it */
    char name[THREAD_NAME_BYTES];
} KernelFacts;

typedef struct {
    History history;    /* has at least one sighting; borrowed from the file's index if it lies in one file */
    uint64_t origin_us; /* subtracted from the history's timestamps */
    uint32_t workload, version;
    uint32_t colour; /* its place in any palette; no two workloads share one */
    Architecture architecture;
    bool narrow;         /* from a 32-bit tracer */
    bool has_timestamps; /* if not, its one sighting is a stand-in */
    bool times_real;     /* it has timestamps, and they were not made up for a core-sharded file */
    ARRAY(ThreadExtent) extents;
    char label[8]; /* A to Z, AA, ... */
    KernelFacts kernel;
} Thread;

static inline size_t thread_sightings(const Thread *thread) {
    return history_sightings(&thread->history);
}

static inline uint64_t thread_instrs(const Thread *thread) {
    return thread->history.facts.total.instrs;
}

/* From its workload's first timestamp, as written: it may step back, even below 0. */
static inline int64_t thread_time_us(const Thread *thread, size_t sighting) {
    return (int64_t)(column_get(&thread->history.timestamp_us, sighting) - thread->origin_us);
}

/* As the tracer would have written it with no wrapping: all threads of a workload agree on this clock. */
static inline uint64_t thread_timestamp_us(const Thread *thread, size_t sighting) {
    const uint64_t origin_us = thread->narrow ? (uint32_t)thread->origin_us : thread->origin_us;
    return origin_us + (uint64_t)thread_time_us(thread, sighting);
}

/* When the thread was really seen. The tracer gives a buffer that it writes out after a later window has
 * opened that window's start for its own, which is then ahead of the timestamps that follow. */
static inline int64_t thread_seen_us(const Thread *thread, size_t sighting) {
    const int64_t written_us = thread_time_us(thread, sighting);
    if (!thread->history.facts.last_window || sighting + 1 == thread_sightings(thread))
        return written_us;
    const int64_t next_us = thread_time_us(thread, sighting + 1);
    if (written_us <= next_us)
        return written_us;
    const bool opens_window = sighting == 0 || thread->history.place.at[sighting] & PLACE_AFTER_UNTRACED;
    return opens_window ? next_us : MIN(thread_time_us(thread, sighting - 1), next_us);
}

/* The position where a sighting's span starts. `sighting` may be one past the last. */
static inline uint64_t span_position(const Thread *thread, size_t sighting) {
    return sighting == 0                          ? 0
           : sighting == thread_sightings(thread) ? thread_instrs(thread)
                                                  : column_get(&thread->history.instrs, sighting);
}

Counts span_counts_before(const Thread *thread, size_t sighting);
/* The last span that starts at or before the position, which is the one with the next instruction. */
size_t span_at_position(const Thread *thread, uint64_t position);
/* The same, and quicker if it is the guess or soon after. */
size_t span_near(const Thread *thread, uint64_t position, size_t guess);
size_t span_at_time(const Thread *thread, int64_t time_us);

/* The counts before a position; loads and stores are spread evenly over its span. */
Counts thread_estimate_counts(const Thread *thread, uint64_t position, bool *estimated);
uint64_t thread_kernel_instrs_before(const Thread *thread, uint64_t position);

/* The index of the first event at or after the position. */
size_t thread_first_event_from(const Thread *thread, uint64_t position);
/* The last system call made at the position, or whose kernel code ends there; NULL if none. */
const Event *thread_call_at(const Thread *thread, uint64_t position);

static inline size_t event_span(const Event *event) {
    return event->sightings ? event->sightings - 1 : 0;
}

static inline bool event_is_futex(const Event *event) {
    return event->kind == EVENT_CALL && event->flags & (CALL_FUTEX_WAIT | CALL_FUTEX_WAKE);
}

/* Recorded times, from the workload's start. Across threads, order is known only between such bounds. */
typedef struct {
    int64_t start_us, end_us;
} Bounds;

static inline Bounds span_bounds(const Thread *thread, size_t span) {
    const int64_t start_us = thread_seen_us(thread, span),
                  end_us = thread_seen_us(thread, MIN(span + 1, thread_sightings(thread) - 1));
    return (Bounds){MAX(start_us, 0), MAX(MAX(start_us, end_us), 0)};
}

static inline Bounds event_bounds(const Thread *thread, const Event *event) {
    return span_bounds(thread, event_span(event));
}

/* Of the instruction before the position. `span` comes back as its span. It is a guess on the way in, which
 * makes the search short when a thread's positions come in order. */
Bounds position_bounds(const Thread *thread, uint64_t position, size_t *span);
/* Within those bounds, at an even pace. */
uint64_t position_time_ns(const Thread *thread, uint64_t position, size_t *span);

/* -1 if the trace does not have the timestamps around the call. */
int64_t call_latency_us(const Thread *thread, const Event *call);

/* Whether it is a system call, and no futex, whose name is among some, each with a space on either side. */
bool call_is(const Thread *thread, const Event *event, const char *names);
/* "futex", by the thread's own architecture. */
Word call_name(const Thread *thread, const Event *call);
/* "145", or "W1.T145" in a further workload. */
Word thread_tid_text(const Thread *thread);
/* The label and then the tid: "F 145". */
Word thread_name(const Thread *thread);
