/* What a crew's jobs wait for once they are dealt afresh, and what waits for them.
 *
 * The scheduler's own words only show who happened to run when. Idling says more. While a thread looks in
 * vain there is no job to take, so one that is taken later came about since: at the earliest, by the first
 * thing that could have given it. And what happens after the last running job has ended may need them all. */
#pragma once

#include "sync/find/pools/crews.h"

typedef struct {
    Point at;
    const Piece *piece; /* that it lies in, if its thread is a member; or NULL */
} Contact;

/* Signals from outside the scheduler that a member waits for, and those from it that a wait outside needs. */
typedef struct {
    ARRAY(Contact) in, out;
} Contacts;

typedef enum {
    WAIT_OTHER,    /* for something outside the scheduler */
    WAIT_FOR_JOBS, /* for all that have ended */
} WaitKind;

/* Adds its own to `waits`, which has by thread each one's position and WaitKind. */
void gate_sources(Finder *finder, const Crew *crew, const Contacts *contacts, KeyedList *waits);

/* Not a thread's start, nor the scheduler's own business. */
static inline bool is_own_work(const Crew *crew, const Piece *piece) {
    enum { FROM_PART_OF_JOB = 8 };
    return piece->kind == PIECE_OWN &&
           piece[1].from - piece->from >= crew->instrs / crew->jobs / FROM_PART_OF_JOB;
}
