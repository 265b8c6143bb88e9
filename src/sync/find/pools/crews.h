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

typedef struct {
    ARRAY(Member) members; /* by thread */
    uint64_t jobs, instrs;
} Crew;

typedef struct {
    ARRAY(Crew) all;
    Idlings *idlings; /* by thread; empty until they are needed */
    size_t thread_count;
} Crews;

/* crews.c. No thread is in two. */
Crews find_crews(const Finder *finder);
void crew_free(Crew *crew);
void crews_free(Crews *crews);

/* crew_signs.c */
bool acts_as_crew(const Finder *finder, const Crew *crew);

/* crew_gates.c. Adds them to the pools. */
void gate_crews(Finder *finder, const Crews *crews);
