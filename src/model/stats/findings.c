#include "model/stats/findings.h"

#include "base/tournament.h"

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

/* A phase without instructions and a stray migration or two are the largest of their kind in a quiet trace.
 */
static bool is_worth_a_look(const Finding *finding, const Timeline *timeline, const Scope *scope) {
    enum { SERIAL_LEAST_PART = 1000 };
    const FindingType *type = &FINDING_KINDS[finding->kind];
    if (finding->size < MAX(type->least_size, 1))
        return false;
    if (type->is_stretch && slices_sums(&timeline->threads[finding->thread], finding->time).instrs <=
                                scope_use(timeline, scope).sums.instrs / SERIAL_LEAST_PART)
        return false;
    return !finding->slice || scope_has_slice(scope, timeline->schedule, finding->slice);
}

static double importance(const Finding *finding) {
    const FindingType *type = &FINDING_KINDS[finding->kind];
    return type->weight * (double)(type->is_stretch ? finding->size : range_length(finding->time));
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
    static const FindingKind KINDS[] = {[BOTTLENECK_SERIAL] = FINDING_SERIAL,
                                        [BOTTLENECK_UNEVEN] = FINDING_UNEVEN,
                                        [BOTTLENECK_HOT_CODE] = FINDING_HOT_CODE,
                                        [BOTTLENECK_SMALL_JOBS] = FINDING_SMALL_JOBS,
                                        [BOTTLENECK_CALL_UNDER_LOCK] = FINDING_CALL_UNDER_LOCK,
                                        [BOTTLENECK_SPINNING] = FINDING_SPINNING,
                                        [BOTTLENECK_FALSE_SHARING] = FINDING_FALSE_SHARING,
                                        [BOTTLENECK_CONTENTION] = FINDING_CONTENTION,
                                        [BOTTLENECK_WALK] = FINDING_WALK};
    Finding finding = {KINDS[bottleneck->kind],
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
    for (size_t i = 0; i < 2 * others.count && findings->count < COUNT_OF(findings->at); i++) {
        Finding other = others.at[i % others.count];
        const FindingType *type = &FINDING_KINDS[other.kind];
        other.is_minor = type->is_minor && !causes->sync->no_forecast && type->is_minor(&other, causes);
        if (other.is_minor == (i >= others.count) &&
            (!type->is_a_cause || type->is_a_cause(&other, timeline, causes)))
            findings->at[findings->count++] = other;
    }
}

InstrRanges finding_instrs(const Finding *finding, const Timeline *timeline, const Scope *scope) {
    const Scope within = {finding->time, scope->cpus, scope->threads};
    return FINDING_KINDS[finding->kind].is_stretch && !finding->bottleneck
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

void finding_describe(const Finding *finding, const Timeline *timeline, const Code *code, Text *text) {
    if (finding->bottleneck) {
        text_append(text, "%s", finding->bottleneck->text.at);
        return;
    }
    const Schedule *schedule = timeline->schedule;
    if (finding->thread != NO_THREAD)
        text_append(text, "%s", thread_name(&schedule->trace->threads.at[finding->thread]).text);
    FINDING_KINDS[finding->kind].describe(
        &(FindingContext){finding, timeline, code, clock_duration(schedule->clock, finding->size)}, text);
}
