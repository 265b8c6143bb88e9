/* A crew is a pool whose scheduler we cannot follow job by job: one that steals work, runs tasks, or takes
 * jobs by compare-and-swap. A job is the work between two looks at that
 * scheduler's words. */
#pragma once

#include "sync/find/pools/pieces.h"

typedef struct {
    ThreadId thread;
    Pieces pieces;
    const Idlings *idlings;
} Member;

typedef enum {
    CREW_NONE,
    CREW_OF_SCHEDULER,
    CREW_OF_ONE_QUEUE, /* with every sign of that, so that it is as sure as any pool */
} CrewKind;

typedef struct {
    ARRAY(Member) members; /* by thread */
    uint64_t jobs, instrs;
    CrewKind kind;
} Crew;

typedef struct {
    ARRAY(Crew) all;
    Idlings *idlings; /* by thread; empty until they are needed */
    size_t thread_count;
} Crews;

/* Whether its jobs have clearly more instructions than that. */
static inline bool is_clearly_more(const Crew *crew, uint64_t instrs) {
    enum { BY_PART = 50 };
    return crew->instrs > instrs + MAX(instrs / BY_PART, 3 * crew->instrs / crew->jobs / 2);
}

/* crews.c. No thread is in two. */
Crews find_crews(const Finder *finder);
void crew_free(Crew *crew);
void crews_free(Crews *crews);

/* crew_signs.c */
CrewKind crew_kind(const Finder *finder, const Crew *crew);

/* crew_gates.c. Adds them to the pools. */
void gate_crews(Finder *finder, const Crews *crews);
