/* A scope as instructions: what a pass reads, and what a simulator is told to skip to. */
#pragma once

#include "model/timeline/timeline.h"
#include "trace/pass.h"

/* Appends the thread's instructions within the scope, in order, with those that touch joined. A thread
 * without any has one empty range. Costs a few searches, or with chosen CPUs a step for each slice. */
void scope_instr_ranges(const Timeline *timeline, const Scope *scope, ThreadId thread, InstrRanges *ranges);

/* The same for one thread, or with NO_THREAD for every one. The caller frees them. */
InstrRanges scope_instr_ranges_of(const Timeline *timeline, const Scope *scope, ThreadId thread);

static inline InstrRanges scope_all_instr_ranges(const Timeline *timeline, const Scope *scope) {
    return scope_instr_ranges_of(timeline, scope, NO_THREAD);
}

uint64_t instr_ranges_length(const InstrRanges *ranges);

/* By thread, and then by position. */
void instr_ranges_sort(InstrRanges *ranges);

/* Sorts them, and makes one of those that touch or overlap. */
void instr_ranges_join(InstrRanges *ranges);
