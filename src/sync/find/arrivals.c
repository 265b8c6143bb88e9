#include "sync/find/arrivals.h"

#include "sync/find/series.h"

/* The nearest atomic update of another word before the access or, failing that, the first store under its
 * lock. An update well before that lock decides nothing: it is a reference count. */
static const WordAccess *update_before(const Finder *finder, const WordUse *use) {
    const WordAccess *first = finder->traffic->threads[use->thread].accesses.at, *store = NULL;
    const Hold *hold = hold_at(finder, (Point){use->thread, use->at->position}, NULL);
    for (const WordAccess *access = use->at;
         access-- > first && access->position + NEAR_INSTRS > access_start(use->at);) {
        if (access->flags & ACCESS_IN_ALLOCATOR) /* what follows that sets up something new */
            break;
        if (access->kind == WORD_LOAD || access->position > access_start(use->at) ||
            access->address == use->at->address ||
            map_get(&finder->lock_words, key_in(finder, use->thread, access->address)))
            continue;
        if (access->kind != WORD_STORE)
            return !hold || access->position + ADJACENT_INSTRS >= hold->asked ? access : store;
        store = hold && access->position > hold->taken ? access : store;
    }
    return store;
}

/* The last to come may do work for all before it lets them go. It has read the round's word before its
 * update. */
static const WordAccess *update_since_load(const Finder *finder, const WordUse *store,
                                           const WordAccess *end) {
    enum { MOST_LOOKED_AT = 256 };
    const WordAccess *first = finder->traffic->threads[store->thread].accesses.at, *update = NULL;
    for (const WordAccess *access = end; access-- > first && store->at - access < MOST_LOOKED_AT;) {
        if (access->address == store->at->address)
            return access->kind == WORD_LOAD && update &&
                           access->position + 4 * (uint64_t)NEAR_INSTRS > update->position
                       ? update
                       : NULL;
        if (!update && (access->kind == WORD_SWAP || access->kind == WORD_FETCH) &&
            !(access->flags & ACCESS_IN_ALLOCATOR) &&
            !map_get(&finder->lock_words, key_in(finder, store->thread, access->address)))
            update = access;
    }
    return NULL;
}

static int in_thread_order(const void *left, const void *right) {
    const Point *a = &((const Giving *)left)->at, *b = &((const Giving *)right)->at;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->position, b->position);
}

/* A store, by the word that was updated before it. */
typedef struct {
    uint64_t address;
    const WordUse *store;
    const WordAccess *update;
} Decision;

/* The instruction that a plain update starts with. Compilers give the last to come a store of its own, but
 * the same load. */
static uint64_t origin_of(const Finder *finder, WordUse update) {
    const WordAccess *first = finder->traffic->threads[update.thread].accesses.at;
    for (const WordAccess *access = update.at;
         access-- > first && access->position + ADJACENT_INSTRS >= update.at->position;)
        if (access->address == update.at->address)
            return access->kind == WORD_LOAD ? access->site : update.at->site;
    return update.at->site;
}

/* They are the updates of the counter, and those of other words by the same code that a wait follows, as in a
 * tree. Returns whether any arriver waits. */
static bool gather_arrivals(const Release *release, const Decision *decisions, size_t count,
                            Givings *arrivals) {
    const Finder *finder = release->finder;
    const WordUse counter = {decisions->store->thread, decisions->update};
    const bool is_plain = counter.at->kind == WORD_STORE;
    WordUses uses = {0};
    Map sites = {0}, origins = {0}, arrivers = {0};
    bool waits = false;
    for (size_t i = 0; is_plain && i < count; i++)
        *map_at(&origins, origin_of(finder, (WordUse){decisions[i].store->thread, decisions[i].update})) = 1;
    gather_word(
        finder,
        (uint32_t)map_get(&finder->word_numbers, key_in(finder, counter.thread, counter.at->address)) - 1,
        &uses);
    ARRAY_EACH (use, &uses) {
        if (is_plain ? use->at->kind == WORD_STORE && map_get(&origins, origin_of(finder, *use))
                     : use->at->kind >= WORD_SWAP) {
            givings_add(arrivals, (Point){use->thread, use->at->position});
            *map_at(&sites, use->at->site) = *map_at(&arrivers, use->thread) = 1;
        }
    }
    ARRAY_EACH (passing, release->passings) {
        const WordAccess *update = update_before(finder, passing);
        if (update && !is_plain && !map_get(&sites, update->site)) /* it may count itself as a waiter too */
            update = update_before(finder, &(WordUse){passing->thread, update});
        const bool arrived = update && map_get(&sites, update->site);
        waits |= arrived || (is_plain && map_get(&arrivers, passing->thread));
        if (arrived && update->address != counter.at->address && update->kind == WORD_SWAP)
            givings_add(arrivals, (Point){passing->thread, update->position});
    }
    ARRAY_SORT(&arrivals->all, in_thread_order);
    ARRAY_FREE(&uses);
    map_free(&sites);
    map_free(&origins);
    map_free(&arrivers);
    return waits;
}

/* How many arrivals the store's instruction follows, on any word. In a queue that is all of them. */
static size_t count_deciders(const Finder *finder, const Givings *arrivals, uint64_t site) {
    size_t count = 0;
    ARRAY_EACH (arrival, &arrivals->all) {
        const WordAccesses *own = &finder->traffic->threads[arrival->at.thread].accesses;
        size_t next;
        BISECT(next, i, 0, own->count, own->at[i].position <= arrival->at.position);
        while (next < own->count && own->at[next].site != site &&
               own->at[next].position < arrival->at.position + NEAR_INSTRS)
            next++;
        count += next < own->count && own->at[next].position < arrival->at.position + NEAR_INSTRS;
    }
    return count;
}

/* This sets arrivals apart from a count of references or of jobs: one instruction sometimes leads to the
 * store, and sometimes does not. Where nobody waits after it, its result must be tested too. */
static bool counts_down(const Finder *finder, const Decision *decisions, size_t count,
                        const Givings *arrivals, bool any_waits) {
    Map sites = {0};
    size_t alike = 0;
    for (size_t i = 0; i < count; i++) {
        const WordAccess *update = decisions[i].update,
                         *first = finder->traffic->threads[decisions[i].store->thread].accesses.at;
        *map_at(&sites, update->site) = any_waits || update->flags & ACCESS_TESTED;
        if (update > first && update[-1].address == update->address && update[-1].kind >= WORD_SWAP &&
            update[-1].position + ADJACENT_INSTRS >= update->position)
            *map_at(&sites, update[-1].site) = 1; /* it resets the count, or was not the first */
    }
    ARRAY_EACH (arrival, &arrivals->all) {
        const WordAccesses *own = &finder->traffic->threads[arrival->at.thread].accesses;
        size_t place;
        BISECT(place, i, 0, own->count, own->at[i].position < arrival->at.position);
        alike += own->at[place].kind == WORD_STORE || map_get(&sites, own->at[place].site);
    }
    map_free(&sites);
    return 2 * alike >= 3 * count;
}

/* Without optimisation, a store on the way from the update to the release may be a swap too. */
static const WordAccess *deciding_update(const Finder *finder, const WordUse *store, bool skips_swap) {
    const WordAccess *update = update_before(finder, store);
    update = update ? update : update_since_load(finder, store, store->at);
    if (!skips_swap)
        return update;
    return update && update->kind == WORD_SWAP ? update_since_load(finder, store, update) : NULL;
}

static size_t threads_of(const Givings *arrivals) {
    size_t threads = 0;
    ARRAY_EACH (arrival, &arrivals->all)
        threads += arrival == arrivals->all.at || arrival[-1].at.thread != arrival->at.thread;
    return threads;
}

typedef enum { ARRIVALS_NONE, ARRIVALS_COUNT_DOWN, ARRIVALS_BARRIER } Arrivals;

/* The decisions are those of one word. A doubtful one counts only if threads wait after they arrive. */
static Arrivals gate_decisions(const Release *release, const Decision *first, size_t count, bool is_doubtful,
                               const LockId *lock) {
    Finder *finder = release->finder;
    /* Under a lock there is one counter, and a word that precedes only some of the stores is data. */
    if (first->update->kind == WORD_STORE && 2 * count < release->stores->count)
        return ARRIVALS_NONE;
    Series series = {
        .cause = CAUSE_BARRIER,
        lock ? *lock : NO_LOCK,
        {first->address, 0, first->store->thread, first->store->at->node, first->update->node, DOUBT_WAIT}};
    for (const Decision *one = first; one < first + count; one++) {
        const Point at = {one->store->thread, one->store->at->position};
        const Hold *hold = hold_at(finder, at, NULL);
        const bool is_far = one->update->position + NEAR_INSTRS <= at.position;
        is_doubtful |= is_far;
        ARRAY_PUSH(&series.passings, (Passing){at, 0,
                                               is_far ? one->update->position
                                               : hold ? hold->asked
                                                      : at.position - 1,
                                               series.lock, true});
    }
    const bool waits = gather_arrivals(release, first, count, &series.givings);
    const size_t deciders = count_deciders(finder, &series.givings, first->store->at->site);
    const bool decides = 2 * series.givings.all.count >= 3 * MAX(count, deciders) &&
                         series.givings.all.at->at.thread != ARRAY_LAST(&series.givings.all)->at.thread &&
                         (waits || !is_doubtful) && counts_down(finder, first, count, &series.givings, waits);
    if (decides && lock) {
        series.may_be_chance = !waits || 2 * series.givings.all.count < count * threads_of(&series.givings);
        givings_time(&series.givings, finder);
        gate_series(finder, &series);
    }
    series_free(&series);
    return !decides ? ARRIVALS_NONE : waits ? ARRIVALS_BARRIER : ARRIVALS_COUNT_DOWN;
}

static Arrivals gate_arrivals(const Release *release, bool skips_swap, const LockId *lock) {
    ARRAY(Decision) decisions = {0};
    ARRAY_EACH (store, release->stores) {
        const WordAccess *update = deciding_update(release->finder, store, skips_swap);
        if (update)
            ARRAY_PUSH(&decisions, (Decision){update->address, store, update});
    }
    ARRAY_SORT_BY_KEY(&decisions);
    Arrivals found = ARRIVALS_NONE;
    for (size_t first = 0, end = 0; first < decisions.count && 2 * decisions.count >= release->stores->count;
         first = end) {
        GALLOP(end, i, first, decisions.count, decisions.at[i].address == decisions.at[first].address);
        const Arrivals one = gate_decisions(release, &decisions.at[first], end - first, skips_swap, lock);
        found = MAX(found, one);
    }
    ARRAY_FREE(&decisions);
    return found;
}

bool find_arrivals(const Release *release, const LockId *lock) {
    const Arrivals found = gate_arrivals(release, false, lock);
    return (found == ARRIVALS_NONE ? gate_arrivals(release, true, lock) : found) == ARRIVALS_BARRIER;
}
