/* Small threaded programs, and a machine that records them with real encodings and no symbols. */
#pragma once

#include "support/fake_trace.h"

enum { MOST_PROGRAM_THREADS = 6 };

typedef enum {
    STEP_WORK,           /* `amount` instructions */
    STEP_POST,           /* adds 1 to a word, by a plain store */
    STEP_AWAIT,          /* spins until the word reaches `amount` */
    STEP_PEEK,           /* the same, but the recording has it there already and shows a single load */
    STEP_LOCK,           /* a spin lock */
    STEP_UNLOCK,         /* after a store to what it guards */
    STEP_COUNT,          /* an atomic increment that orders nothing */
    STEP_BARRIER,        /* of `amount` threads, which spin while the last runs `jobs` instructions for all */
    STEP_LOCKED_BARRIER, /* the same, but they are counted under a lock, and the last by a store of its own */
    STEP_POOL,   /* takes jobs of `amount` instructions from a counter, until there have been `jobs` */
    STEP_STEAL,  /* the same, but each thread has a queue of `jobs` so far, and goes on to the others' by
                    compare-and-swap */
    STEP_NOTE,   /* adds to a sum under a lock, in the midst of other code */
    STEP_SEND,   /* takes a reference, and posts */
    STEP_DROP,   /* gives a reference back */
    STEP_PERMIT, /* takes one of `amount` by compare-and-swap; STEP_COUNT gives it back */
    STEP_TAKE,   /* as STEP_STEAL, but from one word */
} StepKind;

typedef struct {
    StepKind kind;
    uint32_t word;
    uint64_t amount, jobs;
} Step;

typedef struct {
    ARRAY(Step) threads[MOST_PROGRAM_THREADS]; /* a main thread, which is not among them, starts each */
    uint32_t thread_count;
    uint64_t
        set_up_instrs; /* if any, the main thread runs them first, and then goes on as the first thread */
} FakeProgram;

/* Threads take turns of random lengths, so the recording is far from any ideal schedule. */
Trace *record_program(const FakeProgram *program, uint64_t seed);
/* Its length in instructions of work, with a core for each thread. */
uint64_t ideal_length(const FakeProgram *program);
void fake_program_free(FakeProgram *program);
