#include "model/caches/tally.h"

#include <string.h>

enum { MOST_SAMPLES = 1 << 16 };

void tally_begin(Tally *tally, const MissRequest *request, Misses *misses) {
    const Schedule *schedule = request->timeline->schedule;
    const size_t threads = schedule->trace->threads.count;
    *tally = (Tally){request,
                     misses,
                     hierarchy_new(request->machine, schedule->lane_count),
                     number_processes(schedule->trace),
                     NEW(size_t, threads),
                     NEW(struct CoreTally, schedule->lane_count),
                     NEW(MissRow, threads),
                     .variables = {request->in_full ? request->code : NULL},
                     .sample_period = 1};
}

void tally_free(Tally *tally) {
    hierarchy_free(tally->hierarchy);
    free(tally->processes);
    free(tally->bins);
    free(tally->cores);
    free(tally->threads);
    ARRAY_FREE(&tally->lines);
    map_free(&tally->later_users);
    variables_free(&tally->variables);
    ARRAY_FREE(&tally->sites);
    map_free(&tally->site_ids);
    for (StallKind kind = 0; kind < STALL_KINDS; kind++)
        map_free(&tally->stalls[kind]);
    ARRAY_EACH (sharing, &tally->sharing)
        ARRAY_FREE(&sharing->line.users);
    ARRAY_FREE(&tally->sharing);
    map_free(&tally->sharers);
    map_free(&tally->sharing_sites);
    ARRAY_FREE(&tally->samples);
    reuse_stack_free(&tally->stack);
}

/* A reference that missed, or took a line from other cores. */
typedef struct {
    const Reference *reference;
    const WindowPiece *piece;
    Outcome outcome;
    Point point;
    Time time;
    MissCounts counts;
} Miss;

static bool is_power_of_two(uint64_t count) {
    return !(count & (count - 1));
}

static bool is_first_touch(Tally *tally, uint32_t line, ThreadId thread) {
    uint64_t *users =
        thread < 64 ? &tally->lines.at[line].users : map_at(&tally->later_users, pair_key(line, thread / 64));
    const bool is_first = !(*users & BIT(thread % 64));
    *users |= BIT(thread % 64);
    return is_first;
}

static void classify(Tally *tally, Miss *miss) {
    MissCounts *counts = &miss->counts;
    const bool is_first = miss->reference->kind < REFERENCE_FETCH &&
                          is_first_touch(tally, miss->outcome.line, miss->point.thread);
    counts->l2 = tally->request->machine->levels[LEVEL_L2].bytes && miss->outcome.served > LEVEL_L2;
    counts->ll = miss->outcome.served == LEVEL_COUNT;
    counts->false_transfers = miss->outcome.transfer == TRANSFER_FALSE;
    *(miss->reference->kind >= REFERENCE_FETCH ? &counts->l1i : &counts->l1d) = 1;
    if (counts->l1d)
        *(miss->outcome.transfer                              ? &counts->transfers
          : is_first                                          ? &counts->first_touch
          : miss->reference->recency == RECENCY_NONE          ? &counts->capacity
          : miss->reference->recency == RECENCY_BEFORE_SWITCH ? &counts->cold
                                                              : &counts->conflict) = 1;
}

static SharingTally *sharing_of(Tally *tally, const Miss *miss, LineUser **user) {
    uint32_t *number = &tally->lines.at[miss->outcome.line].sharing;
    if (!*number) {
        ARRAY_PUSH(&tally->sharing,
                   (SharingTally){{word_key(tally->processes[miss->point.thread], miss->reference->address) &
                                   ~(uint64_t)(CACHE_LINE_BYTES - 1)}});
        *number = (uint32_t)tally->sharing.count;
    }
    SharingTally *sharing = &tally->sharing.at[*number - 1];
    uint64_t *place = map_at(&tally->sharers, pair_key(*number, miss->point.thread));
    if (!*place) {
        ARRAY_PUSH(&sharing->line.users, (LineUser){miss->point.thread});
        *place = sharing->line.users.count;
    }
    *user = &sharing->line.users.at[*place - 1];
    return sharing;
}

static void count_sharing(Tally *tally, Miss *miss, bool is_steady) {
    LineUser *user;
    SharingTally *sharing = sharing_of(tally, miss, &user);
    MissCounts *counts = &miss->counts;
    *(miss->reference->kind == REFERENCE_STORE ? &user->written : &user->read) |=
        reference_bytes(miss->reference);
    if (!counts->transfers)
        return;
    counts->stall_cycles = counts->shared_cycles = transfer_cycles(
        tally->request->machine, &sharing->line, &sharing->charges, user, miss->point.position, is_steady);
    counts->false_cycles = counts->false_transfers * counts->shared_cycles;
    user->transfers++;
    sharing->line.false_transfers += counts->false_transfers;
    sharing->line.cycles += counts->shared_cycles;
    if (is_power_of_two(++sharing->line.transfers))
        sharing->line.place = miss->point;
}

static void count_in_series(Tally *tally, const Miss *miss) {
    const MissSeries *series = &tally->misses->series[miss->point.thread];
    size_t *bin = &tally->bins[miss->point.thread];
    GALLOP(*bin, i, *bin && series->edges.at[*bin - 1] <= miss->point.position ? *bin : 1,
           series->edges.count - 1, series->edges.at[i] <= miss->point.position);
    for (size_t i = 0; i < BINNED_COUNTS; i++)
        series->before.at[*bin * BINNED_COUNTS + i] += miss->counts.at[i];
}

static void sample(Tally *tally, const Miss *miss, VariableId variable) {
    if (++tally->unsampled < tally->sample_period)
        return;
    tally->unsampled = 0;
    ARRAY_PUSH(&tally->samples,
               (MissSample){miss->time, miss->reference->address, variable, miss->point.thread});
    if (tally->samples.count < MOST_SAMPLES)
        return;
    for (size_t i = 0; i < (tally->samples.count = MOST_SAMPLES / 2); i++)
        tally->samples.at[i] = tally->samples.at[2 * i + i / 2 % 2];
    tally->sample_period *= 2;
}

static SiteTally *site_of(Tally *tally, const Miss *miss, struct RecentSite *recent) {
    const VariableId variable = miss->counts.l1i ? UNNAMED_VARIABLE
                                                 : variable_at(&tally->variables, miss->point.thread,
                                                               tally->processes[miss->point.thread],
                                                               miss->reference->address, &recent->data);
    if (!recent->tally || tally->sites.at[recent->tally - 1].variable != variable) {
        uint64_t *id = map_at(&tally->site_ids, recent->site + variable * UINT64_C(0x9e3779b97f4a7c15));
        if (!*id) {
            ARRAY_PUSH(&tally->sites, (SiteTally){miss->reference->site, variable, .place = miss->point});
            *id = tally->sites.count;
        }
        recent->tally = (uint32_t)*id;
    }
    return &tally->sites.at[recent->tally - 1];
}

static bool use_same_data(const SiteTally *a, const SiteTally *b) {
    return a->variable == b->variable && (a->variable != UNNAMED_VARIABLE || a == b);
}

static void blame_writer(Tally *tally, const Miss *miss, struct RecentSite *recent) {
    SiteTally *site = site_of(tally, miss, recent);
    const uint32_t line = tally->lines.at[miss->outcome.line].sharing - 1;
    uint32_t *writer = &tally->sharing.at[line].writer;
    if (miss->counts.false_transfers && *writer) {
        SiteTally *other = &tally->sites.at[*writer - 1];
        site->culprit = site->culprit_lead ? site->culprit : *writer - 1;
        site->culprit_lead += use_same_data(other, &tally->sites.at[site->culprit]) ? 1 : UINT64_MAX;
        other->robs = true;
        if (!use_same_data(other, site))
            ++*map_at(&tally->sharing_sites, pair_key(line, *writer - 1));
    }
    *writer = miss->outcome.robs ? recent->tally : *writer;
}

static void count_at_site(Tally *tally, const Miss *miss, struct RecentSite *recent) {
    SiteTally *site = site_of(tally, miss, recent);
    miss_counts_add(&site->counts, &miss->counts);
    site->place = is_power_of_two(site->counts.l1d + site->counts.l1i) ? miss->point : site->place;
    if (!miss->counts.l1d)
        return;
    site->stride_bytes = site->stride_lead ? site->stride_bytes : recent->stride.stride_bytes;
    site->stride_lead += site->stride_bytes == recent->stride.stride_bytes ? 1 : UINT64_MAX;
    const uint64_t key = pair_key(recent->tally - 1, miss->point.thread);
    if (miss->counts.stall_cycles)
        *map_at(&tally->stalls[miss->counts.transfers ? STALLS_SHARED : STALLS_PRIVATE], key) +=
            miss->counts.stall_cycles;
    if (miss->counts.false_cycles)
        *map_at(&tally->stalls[STALLS_FALSE], key) += miss->counts.false_cycles;
    if (miss->counts.transfers)
        ++*map_at(&tally->sharing_sites,
                  pair_key(tally->lines.at[miss->outcome.line].sharing - 1, recent->tally - 1));
    sample(tally, miss, site->variable);
}

static void count_miss(Tally *tally, Miss *miss) {
    const Reference *reference = miss->reference;
    struct CoreTally *core = &tally->cores[miss->piece->lane];
    const uint64_t site = word_key(tally->processes[miss->point.thread], reference->site);
    struct RecentSite *recent = &core->sites[site * UINT64_C(0x9e3779b97f4a7c15) >> 56];
    if (recent->site != site)
        *recent = (struct RecentSite){site};
    const bool is_steady =
        miss->outcome.misses &&
        stride_follow(miss->counts.l1i ? &core->fetches : &recent->stride, reference->address);
    if (miss->outcome.robs || miss->outcome.transfer) {
        count_sharing(tally, miss, is_steady);
        if (tally->request->in_full)
            blame_writer(tally, miss, recent);
    }
    if (!miss->outcome.misses)
        return;
    if (!miss->outcome.transfer)
        miss->counts.stall_cycles = miss_cycles(tally->request->machine, &core->overlap, miss->point,
                                                reference, miss->outcome.served, is_steady);
    MissRow *thread = &tally->threads[miss->point.thread];
    miss_counts_add(&core->counts, &miss->counts);
    miss_counts_add(&thread->counts, &miss->counts);
    core->place = is_power_of_two(core->counts.l1d) ? miss->point : core->place;
    thread->place = is_power_of_two(thread->counts.l1d) ? miss->point : thread->place;
    count_in_series(tally, miss);
    if (tally->request->in_full)
        count_at_site(tally, miss, recent);
}

static inline void note_use(Tally *tally, const Window *window, const Reference *reference, uint32_t id,
                            bool was_cached) {
    const MissRequest *request = tally->request;
    const WindowPiece *piece = &window->pieces.at[reference->piece];
    struct LineTally *line = &tally->lines.at[id];
    line->is_counted |= !piece->warms && reference->kind <= REFERENCE_STORE;
    if (!request->reused)
        return;
    const Time time = reference_time(window, reference);
    if (was_cached && time - line->last_used >= request->reuse_from)
        request->reused(request->context,
                        (Point){piece->instrs.thread, reference_position(window, reference)},
                        line->last_used);
    line->last_used = time;
}

__attribute__((noinline)) static void take_slowly(Tally *tally, const Window *window,
                                                  const Reference *reference) {
    const WindowPiece *piece = &window->pieces.at[reference->piece];
    if (reference->kind == REFERENCE_ALLOCATION) {
        variables_allocate(&tally->variables, piece->instrs.thread, reference);
        return;
    }
    const Outcome outcome = hierarchy_take(tally->hierarchy, piece->lane, reference);
    const uint32_t id = outcome.line || !tally->request->reused
                            ? outcome.line
                            : line_id(&tally->hierarchy->ids, reference->address >> CACHE_LINE_BITS);
    COVER_LINE_IDS(&tally->lines, &tally->hierarchy->ids);
    note_use(tally, window, reference, id, outcome.served != LEVEL_COUNT);
    if (!outcome.misses && !outcome.robs)
        return;
    Miss miss = {reference,
                 piece,
                 outcome,
                 {piece->instrs.thread, reference_position(window, reference)},
                 reference_time(window, reference)};
    if (outcome.misses)
        classify(tally, &miss);
    if (!piece->warms && reference->kind != REFERENCE_PREFETCH && reference->kind != REFERENCE_PREFETCH_CODE)
        count_miss(tally, &miss);
}

void tally_misses(void *context, const Window *window) {
    Tally *tally = context;
    for (const Reference *reference = window->references.at, *end = reference + window->references.count;
         reference < end; reference++) {
        const uint32_t id =
            hierarchy_hit(tally->hierarchy, window->pieces.at[reference->piece].lane, reference);
        if (id)
            note_use(tally, window, reference, id, true);
        else
            take_slowly(tally, window, reference);
    }
}

void tally_depths(void *context, const Window *window) {
    Tally *tally = context;
    uint64_t latest = UINT64_MAX;
    ARRAY_EACH (reference, &window->references) {
        if (reference->kind > REFERENCE_PREFETCH || reference->address >> CACHE_LINE_BITS == latest)
            continue;
        latest = reference->address >> CACHE_LINE_BITS;
        tally->depths[reuse_stack_use(&tally->stack, latest)] +=
            reference->kind != REFERENCE_PREFETCH && !window->pieces.at[reference->piece].warms;
    }
}
