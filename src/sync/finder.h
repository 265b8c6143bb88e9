/* What the steps that build a Sync share. They run in the order that they are declared in. */
#pragma once

#include "base/sort.h"
#include "sync/sync.h"

typedef struct {
    ThreadId thread;
    uint64_t position;
} Point;

/* Things that threads do to one object, which the gates will count. */
typedef enum {
    DEED_GIVE,
    DEED_TAKE,     /* one that was given: the instruction before the position needs it */
    DEED_TAKE_ALL, /* that had been given by then */
    DEED_ARRIVE,
} DeedKind;

typedef struct {
    uint64_t time_ns;          /* estimated */
    uint64_t position, leaves; /* the second for an arrival: where the thread goes on */
    ThreadId thread;
    LockId lock;
    DeedKind kind;
} Deed;

typedef struct {
    Sync *sync;
    const Trace *trace;
    uint32_t *processes;  /* by thread: a number for each workload and pid */
    LockId **event_locks; /* by thread and event: what a futex wait was on, plus 1 */
    Map lock_ids;         /* by word_key(), plus 1 */
    ARRAY(Deed) deeds;
    uint64_t unlinked_waits, woken_waits;
} Finder;

/* library_locks.c: the locks that calls of known functions show. */
void find_library_locks(Finder *finder);
/* hand_made.c: the other futex words, by their atomic instructions. */
void find_hand_made_locks(Finder *finder);
/* wakes.c: futex wakes and hand-offs. Appends the successful waits that no wake explains. */
typedef struct {
    ThreadId thread;
    const Event *event;
} Call;
typedef ARRAY(Call) Calls;
/* The first half changes nothing in the finder, so it can go on beside the search for locks. The second frees
 * its result. */
typedef struct Matcher Matcher;
Matcher *match_wakes(Finder *finder);
void link_wakes(Matcher *matcher, Calls *unexplained);
/* lives.c: who started each thread, and who waited for its end. */
void find_spawns(Finder *finder);
void find_exits(Finder *finder, const Calls *unexplained);
/* gates.c */
void make_gates(Finder *finder, Task *task);

static inline uint64_t word_key(uint32_t process, uint64_t address) {
    return address ^ (uint64_t)process << 48;
}

/* Adds the lock if it is new. */
LockId lock_at(Finder *finder, ThreadId thread, uint64_t address, LockKind kind);
void add_deed(Finder *finder, DeedKind kind, LockId lock, Point at, uint64_t leaves);
/* `wait` is the event that the link ends, or NULL. */
void add_link(Finder *finder, LinkKind kind, Point from, Point to, const Event *wait, bool certain);
/* Counts a futex wait as part of a use. */
void add_wait(Finder *finder, ThreadId thread, const Event *wait, Use *use);

/* Recorded times, from the workload's start. Across threads, order is known only between such bounds. */
typedef struct {
    int64_t start_us, end_us;
} Bounds;

Bounds event_bounds(const Thread *thread, const Event *event);
/* Of the instruction before the position. */
Bounds position_bounds(const Thread *thread, uint64_t position);
/* Within those bounds, at an even pace. */
uint64_t position_time_ns(const Thread *thread, uint64_t position);

/* Whether a call's name is among some, each with a space on either side. */
bool call_is(const Thread *thread, const Event *event, const char *names);
