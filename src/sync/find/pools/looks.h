/* Jobs are taken by an atomic instruction whose result is tested, under a lock, or by a read. The words that
 * one such place in the code takes from are a family, such as all the queues of a scheduler. */
#pragma once

#include "sync/find/finder.h"

/* Work shorter than this is the scheduler's own, or goes together with its neighbours. */
enum { PIECE_INSTRS = 10000 };

/* An access to a word that jobs may be taken from, or either end of a hold of such a lock. */
typedef struct {
    uint64_t position;
    uint64_t address;
    NodeId node;
    ThreadId thread;
    uint32_t site;            /* the low bits of its instruction, or of the call that takes the lock */
    bool asks;                /* for a lock, whose release is the look that counts */
    bool is_vain;             /* it changes nothing */
    bool is_retry;            /* the same instruction has just looked in vain */
    uint32_t number, changes; /* the thread's looks so far, and those that were not in vain */
} Look;

typedef ARRAY(Look) Looks;

/* The looks at each, thread by thread and in order. */
typedef ARRAY(Looks) Families;

Families find_families(const Finder *finder);

/* No job is taken within one. A longer one may be a thread's place in a scheduler. */
static inline bool is_short_hold(const Hold *hold) {
    return hold->released - hold->taken < PIECE_INSTRS;
}
