/* Which cache lines one thread writes and another touches, and which words and instructions may synchronise.
 * The words are those of atomic instructions, and those touched just before a pause, a sleep, a wait or a
 * signal.
 *
 * The code pass can take it along, which saves reading the trace for it. Either way gives the same result. */
#pragma once

#include "code/pass/thread_code.h"
#include "trace/processes.h"
#include "trace/record_group.h"

#include <pthread.h>

/* A cell says who touched a line: one thread plus 1, or LINE_MANY. Lines may fall on one cell, and a private
 * one then only seems to be shared, which costs time and changes no answer. */
#define LINE_MANY UINT32_C(0x3fffffff)
#define LINE_WRITTEN UINT32_C(0x40000000)
#define LINE_HAS_WORD UINT32_C(0x80000000)
#define LINE_SHARED (LINE_MANY | LINE_WRITTEN)

enum { LINE_BITS = 6, REGION_BITS = 16, SITE_FILTER_SIZE = 1 << 14 };

typedef struct {
    _Atomic uint32_t *cells;
    uint32_t shift; /* of a region's hash */
} LineTable;

static inline _Atomic uint32_t *line_cell(LineTable table, uint32_t process, uint64_t address) {
    const uint64_t region =
        (word_key(process, address) >> REGION_BITS) * UINT64_C(0x9e3779b97f4a7c15) >> table.shift;
    return &table.cells[(region << REGION_BITS | (address & (BIT(REGION_BITS) - 1))) >> LINE_BITS];
}

static inline uint32_t line_state(LineTable table, uint32_t process, uint64_t address) {
    return atomic_load_explicit(line_cell(table, process, address), memory_order_relaxed);
}

/* Instructions, by the low bits of their addresses. It may seem to hold others too. */
typedef struct {
    bool holds_any;
    uint8_t may_hold[SITE_FILTER_SIZE];
} SiteFilter;

static inline void site_filter_add(SiteFilter *filter, uint64_t address) {
    filter->holds_any = true;
    filter->may_hold[address % SITE_FILTER_SIZE] = true;
}

/* Those of the group's instructions that it may hold. */
static inline uint64_t site_filter_pick(const SiteFilter *filter, const RecordGroup *group) {
    uint64_t picked = 0;
    for (uint64_t left = filter->holds_any ? group->instrs : 0; left; left &= left - 1)
        if (filter->may_hold[group_first(group, left)->value_low % SITE_FILTER_SIZE])
            picked |= left & -left;
    return picked;
}

typedef enum {
    WORD_NEARBY = 1, /* it may be there for anything */
    WORD_SURE = 2,   /* it is swapped atomically, or is a futex */
} WordEvidence;

typedef struct {
    const Trace *trace;
    uint32_t *processes, *process_sizes; /* by thread, and by process */
    pthread_mutex_t lock;
    LineTable lines;
    Map words; /* by word_key(): WordEvidence; only those on shared lines */
    Map sites; /* by word_key() of an instruction: its Concurrency */
    SiteFilter pauses;
    bool has_sharing;
} Survey;

Survey *survey_new(const Trace *trace);
void survey_free(Survey *survey);

/* From restart to restart, for each thread that is not alone in its process. `threads` is by ThreadId. */
InstrRanges survey_legs(const Survey *survey, const ThreadCode *threads);
/* All of it, in a pass of its own. */
bool survey_read(Survey *survey, const ThreadCode *threads, Task *task, Error *error);

/* The same in steps, for the code pass. Legs may be surveyed at once, and in any order. */
typedef struct SurveyLeg SurveyLeg;

/* NULL if the thread is alone. */
SurveyLeg *survey_begin_leg(Survey *survey, InstrRange range);
/* An operation may start at the position. They come in order, each before its records. */
void survey_expect(SurveyLeg *leg, uint64_t position, Primitive primitive);
/* Up to a group of the leg's next records; `position` is the one before them. Returns the one after. */
uint64_t survey_take(SurveyLeg *leg, const RecordGroup *group, uint64_t position);
/* `own` has the operations that start in the leg, or is NULL if the pass has failed. Frees the leg. */
void survey_end_leg(SurveyLeg *leg, const ThreadCode *own);
/* After the last leg. */
void survey_finish(Survey *survey);
