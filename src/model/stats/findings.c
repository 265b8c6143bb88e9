#include "model/stats/findings.h"

#include "base/tournament.h"
#include "model/timeline/explain.h"
#include "model/timeline/instr_ranges.h"

#include <inttypes.h>
#include <string.h>

void shortlist_insert(Shortlist *shortlist, Finding finding) {
    Finding *best = shortlist->best[finding.kind];
    size_t place = FINDINGS_PER_KIND - 1;
    for (; place > 0 && best[place - 1].size < finding.size; place--)
        best[place] = best[place - 1];
    best[place] = finding;
}

/* `weight` says how much a finding matters when it covers the whole range. Some thread is nearly always
 * blocked for long, so a block counts for little. */
static const struct {
    const char *title;
    double weight;
} KINDS[FINDING_KIND_COUNT] = {
    [FINDING_SERIAL] = {"Serial phase", 8},       [FINDING_HOT_LOCK] = {"Hot lock"},
    [FINDING_UNEVEN] = {"Uneven work"},           [FINDING_ORDER] = {"Out of order"},
    [FINDING_IDLE_GAP] = {"Idle gap", 2},         [FINDING_STARVED] = {"Idle while waiting", 0.5},
    [FINDING_BLOCK] = {"Long block", 0.25},       [FINDING_QUEUE_WAIT] = {"Long queue wait", 0.5},
    [FINDING_STALL] = {"Long stall", 0.25},       [FINDING_MIGRATOR] = {"Migrates most", 0.05},
    [FINDING_LAST_THREAD] = {"Finishes last", 1}, [FINDING_REGION] = {"To simulate"},
};

const char *finding_title(FindingKind kind) {
    return KINDS[kind].title;
}

/* A phase without instructions and a stray migration or two are the largest of their kind in a quiet trace.
 */
static bool is_worth_a_look(const Finding *finding, const Timeline *timeline, const Scope *scope) {
    enum { LEAST_MIGRATIONS = 3, SERIAL_LEAST_PART = 1000 };
    if (finding->size < (finding->kind == FINDING_MIGRATOR ? LEAST_MIGRATIONS : 1))
        return false;
    if (finding->kind == FINDING_SERIAL &&
        slices_sums(&timeline->threads[finding->thread], finding->time).instrs <=
            scope_use(timeline, scope).sums.instrs / SERIAL_LEAST_PART)
        return false;
    return !finding->slice || scope_has_slice(scope, timeline->schedule, finding->slice);
}

/* A serial phase may stretch over stalls, which do not make it matter more. */
static double importance(const Finding *finding) {
    return KINDS[finding->kind].weight *
           (double)(finding->kind == FINDING_SERIAL ? finding->size : range_length(finding->time));
}

static int by_importance(const void *left, const void *right) {
    const Finding *a = left, *b = right;
    return importance(a) != importance(b) ? COMPARE(importance(b), importance(a)) : COMPARE(a->kind, b->kind);
}

Findings findings_rank(const Shortlist *shortlist, const Timeline *timeline, const Scope *scope) {
    Shortlist all = {0};

    for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
        for (size_t rank = 0; rank < FINDINGS_PER_KIND; rank++)
            if (is_worth_a_look(&shortlist->best[kind][rank], timeline, scope))
                shortlist_offer(&all, shortlist->best[kind][rank]);

    Findings findings = {0};
    for (size_t rank = 0; rank < FINDINGS_PER_KIND; rank++) {
        const size_t first = findings.count;
        for (size_t kind = 0; kind < FINDING_KIND_COUNT; kind++)
            if (all.best[kind][rank].size)
                findings.at[findings.count++] = all.best[kind][rank];
        array_sort(findings.at + first, findings.count - first, sizeof(Finding), by_importance);
    }
    return findings;
}

/* From the first hold of the lock to the last. */
static Range time_of_lock(const Schedule *schedule, const Sync *sync, LockId lock) {
    Range time = {NEVER, 0};
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        const Use *first = NULL, *last = NULL;
        ARRAY_EACH (use, &sync->threads[id].uses) {
            last = use->lock == lock ? use : last;
            first = first ? first : last;
        }
        if (first && schedule->threads[id].count)
            time = (Range){MIN(time.start, spot_of_position(schedule, id, first->asked).time),
                           MAX(time.end, spot_of_position(schedule, id, last->released).time)};
    }
    return time;
}

static Finding finding_of(const Bottleneck *bottleneck, const Schedule *schedule, const Sync *sync) {
    const InstrRange place = bottleneck->place;
    const Spot first = spot_of_position(schedule, place.thread, place.from),
               last = spot_of_position(schedule, place.thread, place.to - 1);
    Finding finding = {bottleneck->kind == BOTTLENECK_SERIAL ? FINDING_SERIAL : FINDING_UNEVEN,
                       {first.time, last.time + 1},
                       (Time)bottleneck->cost,
                       place.thread,
                       first.slice,
                       .bottleneck = bottleneck};
    if (bottleneck->kind == BOTTLENECK_LOCK)
        finding = (Finding){FINDING_HOT_LOCK, time_of_lock(schedule, sync, bottleneck->lock), finding.size,
                            NO_THREAD, .bottleneck = bottleneck};
    return finding;
}

/* A wait for another thread is no cause; that thread's work is. Any other wait matters only on the path. */
static bool block_is_a_cause(const Finding *finding, const Timeline *timeline, const Causes *causes) {
    const uint64_t position = slice_end_instr(finding->slice);
    const Event *call = slice_call(timeline->schedule, finding->slice);
    Link link;
    const bool is_linked = link_after_slice(timeline, causes->sync, finding->slice, &link);
    if (causes->sync->no_forecast)
        return is_linked ? link.kind != LINK_EXIT : !call || !(call->flags & CALL_TIMED_OUT);
    return !is_linked && !timeline->schedule->sync && position > 0 &&
           path_overlap(causes->path, (InstrRange){finding->thread, position - 1, position + 1}) == 2;
}

static bool still_matters(const Finding *finding, const Timeline *timeline, const Causes *causes) {
    if (finding->kind == FINDING_BLOCK)
        return block_is_a_cause(finding, timeline, causes);
    if (finding->kind == FINDING_LAST_THREAD)
        return causes->sync->no_forecast || timeline->schedule->source->starts_all_threads;
    return finding->kind != FINDING_SERIAL || causes->sync->no_forecast;
}

void findings_explain(Findings *findings, const Timeline *timeline, const Scope *scope, const Causes *causes,
                      const Violations *violations) {
    const Schedule *schedule = timeline->schedule;
    const Findings others = *findings;
    findings->count = 0;
    ARRAY_EACH (bottleneck, &causes->bottlenecks) {
        const Finding finding = finding_of(bottleneck, schedule, causes->sync);
        if (findings->count < 3 * (size_t)FINDINGS_PER_KIND && range_overlap(finding.time, scope->range) &&
            (finding.thread == NO_THREAD || (finding.slice && scope_has_thread(scope, finding.thread))))
            findings->at[findings->count++] = finding;
    }
    if (violations->count) {
        const Spot effect = link_effect(schedule, violations->first);
        findings->at[findings->count++] = (Finding){
            FINDING_ORDER, {effect.time, effect.time + 1}, (Time)violations->count, NO_THREAD, effect.slice};
    }
    for (const Finding *other = others.at;
         other < others.at + others.count && findings->count < COUNT_OF(findings->at); other++)
        if (still_matters(other, timeline, causes))
            findings->at[findings->count++] = *other;
}

void findings_recommend(Findings *findings, const Scope *scope, const Regions *regions) {
    enum { OTHERS_BEFORE = 3 };
    size_t place = 0;
    while (place < findings->count && (place < OTHERS_BEFORE || findings->at[place].bottleneck))
        place++;
    bool listed[MOST_REGIONS] = {0};
    for (size_t nth = 0; nth < (regions ? MIN(regions->regions.count, FINDINGS_PER_KIND) : 1);
         nth++, place++) {
        const Region *best = NULL;
        for (size_t i = 0; regions && i < regions->regions.count; i++)
            best = !listed[i] && (!best || regions->regions.at[i].weight > best->weight)
                       ? &regions->regions.at[i]
                       : best;
        if (best)
            listed[best - regions->regions.at] = true;
        findings->count = MIN(findings->count + 1, COUNT_OF(findings->at));
        memmove(&findings->at[place + 1], &findings->at[place],
                (findings->count - 1 - place) * sizeof(Finding));
        findings->at[place] = (Finding){FINDING_REGION, best ? best->time : scope->range,
                                        best ? (Time)regions->request.size : 0, NO_THREAD, .region = best};
    }
}

InstrRanges finding_instrs(const Finding *finding, const Timeline *timeline, const Scope *scope) {
    const Scope within = {finding->time, scope->cpus, scope->threads};
    return finding->kind == FINDING_SERIAL && !finding->bottleneck
               ? scope_instr_ranges_of(timeline, &within, finding->thread)
               : (InstrRanges){0};
}

bool findings_name(Findings *findings, const Timeline *timeline, const Scope *scope, const Code *code,
                   Task *task, Error *error) {
    for (Finding *finding = findings->at; finding < findings->at + findings->count; finding++) {
        InstrRanges ranges = finding_instrs(finding, timeline, scope);
        if (!ranges.count)
            continue;
        Profile *profile = profile_good_enough(code, ranges.at, ranges.count, task, error);
        ARRAY_FREE(&ranges);
        if (!profile)
            return false;
        finding->ran = main_function(profile);
        profile_free(profile);
    }
    return true;
}

static void describe_caller(const Code *code, const Slice *slice, const Schedule *schedule, Text *text) {
    const Event *call = code ? slice_call(schedule, slice) : NULL;
    const NodeId node = call ? node_in_own_code(code, node_of_event(code, slice->thread, call)) : ROOT_NODE;
    if (node != ROOT_NODE) {
        text_append(text, ", from ");
        describe_stack(code, node, 2, text);
    }
}

static void describe_last_thread(const Finding *finding, const Timeline *timeline, Text *text) {
    const SliceList *list = &timeline->threads[finding->thread];
    const Range life = {timeline->schedule->source->starts_all_threads ? 0 : slices_at(list, 0)->time.start,
                        finding->time.end};
    const Sums sums = slices_sums(list, life);
    const Time blocked = range_length(life) - sums.run - sums.stall - sums.queued;
    text_append(text, " ends %s after all others; it is blocked %s of its life",
                clock_duration(timeline->schedule->clock, range_length(finding->time)).text,
                format_percent(percent_of((double)blocked, (double)range_length(life))).text);
}

static void describe_region(const Finding *finding, const Code *code, Text *text) {
    const Region *region = finding->region;
    if (!region) {
        text_append(text, "corelanes regions finds a few stretches that stand for the whole run");
        return;
    }
    text_append(text, "region %" PRIu64 " of %s instrs stands for %s of the run", region->number,
                format_compact((double)finding->size).text, format_percent(100 * region->weight).text);
    if (code && region->function != NO_FUNCTION)
        text_append(text, ", mostly %s", code->functions.at[region->function].name);
}

void finding_describe(const Finding *finding, const Timeline *timeline, const Code *code, Text *text) {
    if (finding->bottleneck) {
        text_append(text, "%s", finding->bottleneck->text.at);
        return;
    }
    const Schedule *schedule = timeline->schedule;
    const Word size = clock_duration(schedule->clock, finding->size);
    const Sums sums = finding->thread == NO_THREAD
                          ? (Sums){0}
                          : slices_sums(&timeline->threads[finding->thread], finding->time);
    const uint32_t cpu = finding->slice ? schedule->lanes[finding->slice->lane].cpu : 0;
    if (finding->thread != NO_THREAD)
        text_append(text, "%s", thread_name(&schedule->trace->threads.at[finding->thread]).text);
    switch (finding->kind) {
    case FINDING_SERIAL:
        text_append(text, " runs alone for %s, %s instrs", size.text,
                    format_compact((double)sums.instrs).text);
        break;
    case FINDING_IDLE_GAP: text_append(text, "every CPU is idle for %s", size.text); break;
    case FINDING_STARVED:
        text_append(text, "for %s a core is idle while a thread waits elsewhere", size.text);
        break;
    case FINDING_BLOCK:
        text_append(text, " is %s %s", explain_blocking(schedule, finding->slice), size.text);
        explain_call(schedule, code, finding->slice, text);
        describe_caller(code, finding->slice, schedule, text);
        break;
    case FINDING_QUEUE_WAIT: text_append(text, " is runnable %s before it gets cpu%u", size.text, cpu); break;
    case FINDING_STALL: text_append(text, " stalls %s on cpu%u", size.text, cpu); break;
    case FINDING_MIGRATOR:
        text_append(text, " has %s", format_plural((uint64_t)finding->size, "migration").text);
        break;
    case FINDING_LAST_THREAD: describe_last_thread(finding, timeline, text); break;
    case FINDING_REGION: describe_region(finding, code, text); break;
    case FINDING_ORDER:
        text_append(text, "this schedule runs %s backwards, %s",
                    format_plural((uint64_t)finding->size, "link").text,
                    timeline->schedule->dropped_links ? "which it had to drop to finish"
                                                      : "which causal=1 would not");
        break;
    default: break;
    }
    if (code && finding->kind == FINDING_SERIAL)
        describe_main_function(code, finding->ran, text);
}
