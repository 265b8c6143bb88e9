/* The first half of the recorded schedule: where each thread would be if it had the machine to itself.
 *
 * A thread's spans are taken in order. One with a long system call, or before untraced time, is off CPU, and
 * ends the visit at hand. One that starts and stops on different CPUs ends it halfway, where the next begins.
 * A change between running and stalling ends it too. Every other span only makes the visit longer, so there
 * are far fewer visits than sightings, and each instruction is in exactly one.
 *
 * It works on points. From version 6 a point is a sighting. Before, each buffer has one timestamp, and gets
 * a second point at the time that the trace's usual instruction rate suggests. */
#pragma once

#include "sched/schedule.h"

enum { OFF_CPU_NS = 600 * NS_PER_US }; /* a system call this long is taken to have blocked */

typedef struct {
    Time stall_ns; /* a longer span is a stall */
    double ns_per_instr;
} Pace;

Pace measure_pace(const Trace *trace);

/* Consecutive points of one thread on one CPU, joined by spans that are on CPU and all run or all stall. */
typedef struct {
    Range seen;  /* the times of its first and last points; the end is included */
    Range reach; /* with its halves of the spans that it migrates in */
    uint64_t first_instr, end_instr;
    ThreadId thread;
    uint32_t first_point;
    SliceEnd reason : 4;
    bool stall : 1;
} Visit;

typedef ARRAY(Visit) Visits;

/* Appends the thread's visits to `by_cpu[cpu]`. */
void visits_of_thread(const Trace *trace, ThreadId id, const Pace *pace, Visits *by_cpu);

/* Splits off and returns the points up to `time`, which is before the visit's last point. */
Visit visit_split(const Trace *trace, const Pace *pace, Visit *visit, Time time);
