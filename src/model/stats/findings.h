/* Places worth a look. */
#pragma once

#include "model/causes/causes.h"
#include "model/causes/order.h"
#include "model/simulation/regions.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/timeline.h"

typedef enum {
    FINDING_SERIAL,
    FINDING_HOT_LOCK,
    FINDING_UNEVEN,
    FINDING_ORDER, /* links that the schedule runs backwards */
    FINDING_IDLE_GAP,
    FINDING_STARVED, /* cores idle while threads wait elsewhere */
    FINDING_BLOCK,
    FINDING_QUEUE_WAIT,
    FINDING_STALL,
    FINDING_MIGRATOR,
    FINDING_LAST_THREAD,
    FINDING_REGION, /* to simulate */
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
    const Region *region;         /* the same; `size` is then that of the intervals */
} Finding;

enum { FINDINGS_PER_KIND = 3 };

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
 */
void findings_explain(Findings *findings, const Timeline *timeline, const Scope *scope, const Causes *causes,
                      const Violations *violations);
/* Adds the regions of most weight after the best of the others; or with NULL, how to find them. */
void findings_recommend(Findings *findings, const Scope *scope, const Regions *regions);
/* Those that are profiled to name it, if any. The caller frees them. */
InstrRanges finding_instrs(const Finding *finding, const Timeline *timeline, const Scope *scope);
/* Finds what each ran. Describing them needs the same code. */
bool findings_name(Findings *findings, const Timeline *timeline, const Scope *scope, const Code *code,
                   Task *task, Error *error);

const char *finding_title(FindingKind kind);
void finding_describe(const Finding *finding, const Timeline *timeline, const Code *code, Text *text);
