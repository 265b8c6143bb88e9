/* What the caches of a machine do under one schedule. It holds its own names, so a bundle can keep it.
 * Read-only once built. */
#pragma once

#include "base/sort.h"
#include "model/caches/references.h"
#include "sync/traffic/traffic.h"

enum { BINNED_COUNTS = 7, MISS_COUNTS = 14 };

typedef union {
    struct {
        uint64_t l1i, l1d, l2, ll, transfers; /* `ll` are those that go to memory */
        uint64_t stall_cycles,
            shared_cycles; /* estimates; the second are for transfers, and among the first */
        uint64_t false_transfers, false_cycles;
        uint64_t first_touch, capacity, conflict, cold; /* with the transfers, these add up to `l1d` */
        uint64_t instrs;                                /* only of cores and threads */
    };
    uint64_t at[MISS_COUNTS];
} MissCounts;

static inline void miss_counts_add(MissCounts *sum, const MissCounts *more) {
    for (size_t i = 0; i < MISS_COUNTS; i++)
        sum->at[i] += more->at[i];
}

typedef enum { BY_FUNCTION, BY_SOURCE_LINE, BY_VARIABLE, BY_THREAD, BY_CORE, MISS_LIST_COUNT } MissList;

typedef struct {
    char *name, *label; /* the second for people */
    char *within;       /* a function's module, or the function that misses most there; may be NULL */
    char *data;         /* the variable that it misses most, if that has a name; or NULL */
    uint32_t id;        /* a thread or CPU */
    MissCounts counts;
    Point place;          /* of a typical miss */
    int64_t stride_bytes; /* between most of its costliest instruction's misses; 0 if there is none */
    KeyedList stalls; /* of a function or variable, by thread: cycles but for transfers, and for a variable
                         those of transfers */
    KeyedList false_stalls; /* of a variable: the false sharing that it suffers, or causes to others */
    bool in_loader;
} MissRow;

typedef ARRAY(MissRow) MissRows;

/* As far as its transfers and the stores that caused them show. */
typedef struct {
    ThreadId thread;
    uint64_t read, written; /* a bit for each byte */
    uint64_t transfers;
    uint64_t charged_at, charges_before; /* while it is counted: its position, and the line's count */
} LineUser;

typedef struct {
    uint64_t address;
    char *name;         /* its variables, with ", " between them */
    Messages functions; /* that it is transferred for, the most first */
    uint64_t transfers, false_transfers, cycles;
    Point place;
    ARRAY(LineUser) users;
} SharedLine;

static inline bool shares_falsely(uint64_t false_part, uint64_t whole) {
    return 2 * false_part > whole;
}

/* Whether it is one of those that a shared line's name lists. */
bool names_include(const char *names, const char *variable);

enum { MAP_ROWS = 64, MAP_COLUMNS = 256, MOST_SHARED_LINES = 1000 };

/* A sample of the data misses. The pages that it has lie side by side, the lowest first. */
typedef struct {
    Range time;
    ARRAY(struct MapRow {
        uint64_t address;
        char *name; /* or NULL */
        uint64_t samples[MAP_COLUMNS];
    }) rows;
} AddressMap;

/* A thread's counts by position. */
typedef struct {
    ARRAY(uint64_t) edges;  /* rising from 0 to its end */
    ARRAY(uint64_t) before; /* BINNED_COUNTS for each edge */
} MissSeries;

typedef struct {
    const Trace *trace;
    Machine machine;
    char *schedule; /* its name */
    MissCounts total;
    uint64_t footprint_lines, shared_line_count;
    MissSeries *series; /* by thread; NULL if it was stored */
    bool order_is_estimated;
    double sampled_share; /* of the instructions, if the counts are scaled up from that; or 0 */

    /* These are empty unless it is in full. */
    MissRows lists[MISS_LIST_COUNT]; /* the costliest first, but threads and cores in order */
    ARRAY(SharedLine) sharing;       /* the costliest */
    ARRAY(uint64_t) curve;           /* data misses of a fully associative cache of 2, 4, 8 and so on lines */
    AddressMap map;
    Map sites; /* by an instruction's address: its misses of the first level of data. Not stored */
} Misses;

typedef struct {
    const Timeline *timeline;
    const Machine *machine;
    const Code *code; /* may be NULL */
    bool in_full;
    /* The series are exact at both ends of each. With NULL they are in even steps. */
    const InstrRanges *exact;
    double scale; /* of the counts, if the instructions are a sample; or 0 */

    /* If set, it is told of each line that a cache still had, at least `reuse_from` after its last use. */
    void (*reused)(void *context, Point point, Time last_used);
    void *context;
    Time reuse_from;
} MissRequest;

/* Counts what does not only warm up. NULL on failure. */
Misses *misses_of_roi(const MissRequest *request, const Roi *roi, Task *task, Error *error);
/* All that comes before the scope or goes on beside it warms the caches. */
Misses *misses_of_scope(const MissRequest *request, const Scope *scope, Task *task, Error *error);
void misses_free(Misses *misses);

/* The binned counts and the instructions. Within a step of the series, misses are taken to be spread evenly.
 */
MissCounts misses_between(const Misses *misses, InstrRange range);
static inline bool order_is_estimated(const Schedule *schedule) {
    return !schedule->clock.ticks && schedule->trace->threads.count > 1;
}

void misses_caveats(const Misses *misses, Messages *caveats);

static inline double per_thousand(uint64_t count, uint64_t instrs) {
    return instrs ? 1000 * (double)count / (double)instrs : 0;
}
