/* The statistics of a scope, by one walk over its slices and system calls. */
#pragma once

#include "model/stats/findings.h"

/* Of one core, or of all chosen cores. Times are sums over cores, hence doubles. */
typedef struct {
    double span, run, stall, wait, idle, queued;
    double span_to_last, idle_to_last; /* up to the core's last instruction */
    uint64_t instrs, kernel_instrs;
    uint64_t switches, voluntary_switches, direct_switches, migrations;
    uint64_t syscalls, maybe_blocking, direct_requests;
    uint64_t threads;
    /* Only in the total. */
    double length, time_to_90_percent, imbalance, cores_per_thread;
} Usage;

typedef struct {
    Time run, stall, queued, blocked, longest_wait, end;
    uint64_t instrs, switches, migrations, syscalls;
    uint32_t cores_used;
    bool present; /* has a slice in the scope */
} ThreadUsage;

typedef struct {
    uint64_t count, timed, latency_us; /* `timed` of them have a recorded latency, with this sum */
} CallTally;

typedef struct {
    Architecture architecture;
    uint16_t number; /* or NO_NUMBER */
    CallTally switched, stayed;
    uint64_t longest_us;
} CallUsage;

typedef struct {
    uint64_t address, pid, waits;
    Time blocked;
    ThreadId thread; /* the first that waited */
} FutexUsage;

enum { SWITCH_BUCKETS = 13 }; /* bucket b holds runs of b decimal digits; 0 holds those of no instructions */

typedef struct {
    Usage total;
    Usage *cores;         /* by lane */
    ThreadUsage *threads; /* by ThreadId */
    uint64_t instrs_per_switch[SWITCH_BUCKETS];
    ARRAY(CallUsage) calls;    /* the most frequent first */
    ARRAY(FutexUsage) futexes; /* the longest blocked first */
    Map migrations;            /* by migration_key() */
    ThreadId last_thread;      /* the one that finishes last, or NO_THREAD */
    Shortlist shortlist;
    bool estimated; /* the range cuts a span, so counts are estimates; times are always exact */
} Stats;

static inline uint64_t migration_key(uint32_t from_lane, uint32_t to_lane) {
    return (uint64_t)from_lane << 32 | to_lane;
}

/* NULL if cancelled. */
Stats *stats_new(const Timeline *timeline, const Scope *scope, Task *task, Error *error);
void stats_free(Stats *stats);
