#include "model/caches/hierarchy.h"

enum { HOLDER_BITS = 64 };

Hierarchy *hierarchy_new(const Machine *machine, uint32_t cores) {
    Hierarchy *hierarchy = NEW(Hierarchy, 1);
    *hierarchy = (Hierarchy){machine, NEW(Core, cores), cores, cache_of_shape(machine->levels[LEVEL_LL])};
    return hierarchy;
}

void hierarchy_free(Hierarchy *hierarchy) {
    for (uint32_t core = 0; core < hierarchy->core_count; core++)
        for (CacheLevel level = 0; level < LEVEL_LL; level++)
            free(hierarchy->cores[core].levels[level].ways);
    free(hierarchy->cores);
    free(hierarchy->last.ways);
    map_free(&hierarchy->ids.pages);
    ARRAY_FREE(&hierarchy->lines);
    ARRAY_FREE(&hierarchy->losers);
    free(hierarchy);
}

static bool holds_or_fills(const Cache *cache, uint64_t line) {
    const bool hits = cache->ways && cache_find(cache, line);
    if (cache->ways && !hits)
        cache_fill(cache, line, 0);
    return hits;
}

static CacheLevel serve(const Hierarchy *hierarchy, const Core *core, uint64_t line) {
    return holds_or_fills(&core->levels[LEVEL_L2], line) ? LEVEL_L2
           : holds_or_fills(&hierarchy->last, line)      ? LEVEL_LL
                                                         : LEVEL_COUNT;
}

/* Tells the losers what has been written. If the core is among them, it no longer is. */
static TransferKind settle(Hierarchy *hierarchy, LineState *line, uint32_t core, uint64_t wanted) {
    TransferKind transfer = TRANSFER_NONE;
    for (uint32_t *link = &line->losers; *link;) {
        const uint32_t number = *link;
        Loser *loser = &hierarchy->losers.at[number - 1];
        loser->written |= line->fresh;
        if (loser->core != core) {
            link = &loser->next;
            continue;
        }
        transfer = loser->written & wanted ? TRANSFER_TRUE : TRANSFER_FALSE;
        *link = loser->next;
        loser->next = hierarchy->unused_losers;
        hierarchy->unused_losers = number;
    }
    line->fresh = 0;
    return transfer;
}

static void add_loser(Hierarchy *hierarchy, LineState *line, uint32_t core) {
    if (!hierarchy->unused_losers) {
        ARRAY_PUSH(&hierarchy->losers, (Loser){0});
        hierarchy->unused_losers = (uint32_t)hierarchy->losers.count;
    }
    const uint32_t number = hierarchy->unused_losers;
    hierarchy->unused_losers = hierarchy->losers.at[number - 1].next;
    hierarchy->losers.at[number - 1] = (Loser){0, core, line->losers};
    line->losers = number;
}

static void take_ownership(Hierarchy *hierarchy, uint32_t core, uint64_t number, Outcome *outcome) {
    LineState *line = &hierarchy->lines.at[outcome->line];
    for (; line->holders; line->holders &= line->holders - 1) {
        for (uint32_t other = (uint32_t)__builtin_ctzll(line->holders); other < hierarchy->core_count;
             other += HOLDER_BITS) {
            if (other == core)
                continue;
            const CacheWay first = cache_remove(&hierarchy->cores[other].levels[LEVEL_L1D], number),
                           second = cache_remove(&hierarchy->cores[other].levels[LEVEL_L2], number);
            if (first.tag || second.tag)
                add_loser(hierarchy, line, other);
            outcome->robs |= first.tag || second.tag;
            outcome->flushes |= first.is_dirty;
        }
    }
    line->holders = BIT(core % HOLDER_BITS);
    line->owner = core + 1;
}

Outcome hierarchy_take(Hierarchy *hierarchy, uint32_t core, const Reference *reference) {
    Core *own = &hierarchy->cores[core];
    const uint64_t number = reference->address >> CACHE_LINE_BITS;
    if (!own->levels[LEVEL_L1D].ways)
        for (CacheLevel level = 0; level < LEVEL_LL; level++)
            own->levels[level] = cache_of_shape(hierarchy->machine->levels[level]);
    if (reference->kind >= REFERENCE_FETCH)
        return holds_or_fills(&own->levels[LEVEL_L1I], number)
                   ? (Outcome){0}
                   : (Outcome){true, serve(hierarchy, own, number)};

    const Cache *first = &own->levels[LEVEL_L1D];
    const CacheWay *way = cache_find(first, number);
    Outcome outcome = {!way, .line = way ? way->id : line_id(&hierarchy->ids, number)};
    COVER_LINE_IDS(&hierarchy->lines, &hierarchy->ids);
    LineState *line = &hierarchy->lines.at[outcome.line];
    outcome.transfer = settle(hierarchy, line, core, reference_bytes(reference));
    if (outcome.misses) {
        const CacheWay evicted = cache_fill(first, number, outcome.line);
        outcome.evicted = evicted.is_dirty ? evicted.tag : 0;
        outcome.served = serve(hierarchy, own, number);
        line->holders |= BIT(core % HOLDER_BITS);
        line->owner = line->owner == core + 1 ? line->owner : 0;
    }
    if (reference->kind == REFERENCE_STORE) {
        take_ownership(hierarchy, core, number, &outcome);
        line->fresh = reference_bytes(reference);
        cache_set(first, number)->is_dirty = true;
    }
    return outcome;
}
