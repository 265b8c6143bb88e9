/* Places worth a look. */
#pragma once

#include "model/causes/causes.h"
#include "model/causes/order.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/timeline.h"

typedef enum {
    FINDING_SERIAL,
    FINDING_HOT_LOCK,
    FINDING_UNEVEN,
    FINDING_HOT_CODE,
    FINDING_SMALL_JOBS,
    FINDING_CALL_UNDER_LOCK,
    FINDING_SPINNING,
    FINDING_FALSE_SHARING,
    FINDING_CONTENTION,
    FINDING_WALK,
    FINDING_ORDER, /* links that the schedule runs backwards */
    FINDING_IDLE_GAP,
    FINDING_STARVED, /* cores idle while threads wait elsewhere */
    FINDING_BLOCK,
    FINDING_QUEUE_WAIT,
    FINDING_STALL,
    FINDING_MIGRATOR,
    FINDING_LAST_THREAD,
    FINDING_KIND_COUNT,
} FindingKind;

typedef struct {
    FindingKind kind;
    Range time;
    Time size;                    /* ranks findings of one kind: mostly a duration, for a migrator a count */
    ThreadId thread;              /* or NO_THREAD */
    const Slice *slice;           /* where the cursor should go, or NULL */
    MainFunction ran;             /* once the findings are named */
    const Bottleneck *bottleneck; /* if it is one */
    bool is_minor;                /* it costs the critical path nothing */
} Finding;

/* What a finding is told with. `code` may be NULL. */
typedef struct {
    const Finding *finding;
    const Timeline *timeline;
    const Code *code;
    Word size; /* as a duration */
} FindingContext;

typedef struct {
    const char *title;
    /* How much it matters when it covers the whole range. 0 for a kind that is ranked by other means. */
    double weight;
    /* Appends what follows the thread's name, if it has a thread. NULL if it is always a bottleneck. */
    void (*describe)(const FindingContext *context, Text *text);
    /* Whether it stays once the causes are known. NULL if it always does. */
    bool (*is_a_cause)(const Finding *finding, const Timeline *timeline, const Causes *causes);
    /* Whether it goes below the fold. NULL if it never does. */
    bool (*is_minor)(const Finding *finding, const Causes *causes);
    Time least_size;
    bool is_stretch; /* what one thread ran for a time: it has a profile, and stalls within it do not count */

    /* Where the viewer takes the user. */
    bool on_threads;  /* to the Threads view, which shows what a thread did not do */
    bool on_code;     /* to the Code view */
    bool on_memory;   /* to the Memory view */
    bool is_wait;     /* to the middle of it, and not to a slice */
    bool follows;     /* the thread, dimming the rest */
    bool marks_lock;  /* of its bottleneck */
    const char *hint; /* the key to try next, or NULL */
} FindingType;

extern const FindingType FINDING_KINDS[FINDING_KIND_COUNT];

enum { FINDINGS_PER_KIND = 3 };

#define MINOR_FINDINGS "These cost the critical path nothing"

/* The largest of each kind, largest first. Empty when zeroed. */
typedef struct {
    Finding best[FINDING_KIND_COUNT][FINDINGS_PER_KIND];
} Shortlist;

void shortlist_insert(Shortlist *shortlist, Finding finding);

static inline void shortlist_offer(Shortlist *shortlist, Finding finding) {
    if (finding.size > shortlist->best[finding.kind][FINDINGS_PER_KIND - 1].size)
        shortlist_insert(shortlist, finding);
}

typedef struct {
    Finding at[FINDING_KIND_COUNT * FINDINGS_PER_KIND];
    size_t count;
} Findings;

/* The best of every kind first, by the share of the range that each affects; then the second best. */
Findings findings_rank(const Shortlist *shortlist, const Timeline *timeline, const Scope *scope);

/* Puts the bottlenecks of the critical path first, and drops what is no cause: joins, idle helpers, sleeps.
 * Minor findings come last. */
void findings_explain(Findings *findings, const Timeline *timeline, const Scope *scope, const Causes *causes,
                      const Violations *violations);

/* Those that are profiled to name it, if any. The caller frees them. */
InstrRanges finding_instrs(const Finding *finding, const Timeline *timeline, const Scope *scope);
/* Finds what each ran. Describing them needs the same code. */
bool findings_name(Findings *findings, const Timeline *timeline, const Scope *scope, const Code *code,
                   Task *task, Error *error);

void finding_describe(const Finding *finding, const Timeline *timeline, const Code *code, Text *text);
