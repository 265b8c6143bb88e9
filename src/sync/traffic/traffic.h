/* What threads do to each other through memory.
 *
 * The survey (code/pass/survey.h) finds the shared lines, and the words that may be there to synchronise. In
 * a further pass, watcher.c lists each access to those words. It sums up the other shared accesses, and from
 * that exchanges.c finds who read what another thread wrote. */
#pragma once

#include "code/code.h"
#include "trace/processes.h"

typedef struct {
    ThreadId thread;
    uint64_t position;
} Point;

/* Two things that a thread does belong together if they are this close. */
enum { NEAR_INSTRS = 400, ADJACENT_INSTRS = 32 };

/* The last three are atomic, and as in Concurrency. */
typedef enum { WORD_LOAD, WORD_STORE, WORD_SWAP, WORD_FETCH, WORD_UPDATE } WordAccessKind;

typedef enum {
    ACCESS_REPEATED = 1,      /* the thread tried again and again, and did nothing else */
    ACCESS_IDLED = 2,         /* with a pause, a yield, a sleep or a wait between the tries */
    ACCESS_BLOCKED = 4,       /* and that was on a futex or a condition, and seldom */
    ACCESS_TESTED = 8,        /* a conditional branch follows at once */
    ACCESS_GAVE_UP = 16,      /* a wait on a condition follows, and no further try */
    ACCESS_AFTER_STORES = 32, /* to shared memory, since the access before */
    ACCESS_IN_ALLOCATOR = 64,
    ACCESS_DECIDES = 128, /* it is tested before any other access, so the branch is on its result */
} WordAccessFlag;

/* Hashes of the instructions just before something and just after it. 0 is unknown. */
typedef struct {
    uint32_t in, out;
} Way;

/* One access, or a run of tries. */
typedef struct {
    uint64_t position; /* after the last */
    uint64_t address;
    uint64_t site; /* the first's instruction */
    uint32_t since_first, since_failed,
        since_idle; /* instructions back to the first try, the last but one, and the first pause or wait */
    NodeId node;
    Way way;
    uint8_t kind;           /* WordAccessKind */
    uint8_t flags;          /* WordAccessFlag */
    uint32_t earlier_looks; /* single loads by the same instruction, shortly before, that it stands for too */
} WordAccess;

typedef ARRAY(WordAccess) WordAccesses;

/* Before the first try. */
static inline uint64_t access_start(const WordAccess *access) {
    return access->position - access->since_first - 1;
}

/* A load of what another thread stored, on no word that is listed. Of those that follow from each other, only
 * one is kept. */
typedef struct {
    uint64_t position; /* after the load */
    uint64_t address, site;
    Point store;
    NodeId node, store_node;
    bool rewrites; /* the thread went on to store there */
} Exchange;

typedef struct {
    Way way;
    uint32_t site;          /* the low bits of the instruction that called it */
    uint32_t shared_stores; /* a count that rises with each */
} CallWay;

typedef struct {
    WordAccesses accesses; /* by position; none within an operation */
    ARRAY(Exchange) exchanges;
    CallWay *calls; /* by operation; NULL if they are not known */
} ThreadTraffic;

typedef struct {
    ThreadTraffic *threads;
    size_t thread_count;
    Map busy_words; /* by word_key(): some of their accesses were too many to list */
} Traffic;

/* Empty if `code` is NULL, or the trace has no loads and stores. Free it either way. `more_words`, by
 * word_key(), are listed beside the survey's. */
bool traffic_read(Traffic *traffic, const Trace *trace, const Code *code, const Map *more_words, Task *task,
                  Error *error);
void traffic_free(Traffic *traffic);
