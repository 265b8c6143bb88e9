/* How each lock was used within a scope, and by what code. */
#pragma once

#include "model/causes/causes.h"
#include "model/timeline/timeline.h"

/* On a measured schedule the waits are the recorded futex calls. In ticks they are the schedule's own. */
typedef struct {
    LockId lock;
    uint64_t acquisitions, waits, held_instrs;
    Time blocked;
    uint64_t path_instrs; /* of the whole critical path, under this lock */
    uint32_t threads;
} LockUsage;
typedef ARRAY(LockUsage) LockUsages;

/* Those that are asked for within the scope: by their share of the path, then by blocked time, waits,
 * acquisitions and instructions held. If `together`, a family counts as its first lock. */
LockUsages lock_usages(const Causes *causes, const Timeline *timeline, const Scope *scope, bool together);

/* A function of the program's own that uses a lock. */
typedef struct {
    FunctionId function, caller; /* the second for a wait, and otherwise NO_FUNCTION */
    SourceLine line;             /* of a wait, if it is known */
    uint64_t count, weight;      /* holds and their instructions, or waits and their microseconds */
} LockSite;
typedef ARRAY(LockSite) LockSites;

typedef struct {
    LockSites holders, waiters; /* the heaviest first; none without the code */
    InstrRange middle_use;
} LockDetail;

/* As recorded. `ranges` are by thread and position, or NULL for all. */
LockDetail lock_detail(const Sync *sync, LockId lock, const InstrRanges *ranges);
/* The same for every lock, by LockId. */
LockDetail *lock_details(const Sync *sync, const InstrRanges *ranges, bool together);
void lock_detail_free(LockDetail *detail);
/* Appends "update_index 98%, flush 2%", with source lines where they are known. */
void describe_sites(const Code *code, const LockSites *sites, size_t most, Text *text);

/* The slices that end in a wait between a use's asking and its taking, from `*next` in the thread's list on.
 * Returns the first, and moves `*next` past the last. */
size_t waits_of_use(const ThreadSlices *slices, const Use *use, size_t *next);
