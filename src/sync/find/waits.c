/* A wait is a load that decides whether a thread goes on. Code is the evidence: a load that was once tried
 * again and again until another thread stored there is a wait wherever it runs, even where it passed at once.
 * So is a test of a word that others store and then signal, or that one thread claims and sets for good. */
#include "sync/find/arrivals.h"
#include "sync/find/series.h"

enum { MOST_WRITES_OF_ONCE = 4, MOST_LOOKED_AT = 64 };

/* What is learnt of each access. */
typedef struct {
    uint32_t rank; /* if it is a passing: 1 plus how often other threads write its word */
    bool changed;  /* it was repeated, and another thread may have written meanwhile */
    bool failed;   /* the run that follows it goes on with the same wait */
    bool takes;    /* a passing that the thread follows with a write to what it tested; or that write */
} Finding;

typedef struct {
    Finder *finder;
    Finding **found; /* by thread and access */
    Map spin_votes;  /* by word_key() of a load with no pause: above 0, its runs mostly saw a change */
    Map first_votes; /* the same for the loads that those runs begin with */
    Map conditions;  /* by thread and position of a condition's use: its lock, plus 1 */

    /* Of the word at hand. */
    WordUses uses, stores, passings;
    Series series;
} Waits;

static Finding *finding_of(const Waits *waits, WordUse use) {
    return &waits->found[use.thread][use.at - waits->finder->traffic->threads[use.thread].accesses.at];
}

static uint64_t site_key(const Waits *waits, const WordUse *use) {
    return key_in(waits->finder, use->thread, use->at->site);
}

/* False for a lock's word, or one that only one thread uses, or none writes or loads. */
static bool open_word(Waits *waits, uint32_t word) {
    if (!(waits->finder->word_kinds.at[word] & BIT(WORD_LOAD)))
        return false;
    gather_word(waits->finder, word, &waits->uses);
    const WordUse *first = waits->uses.at;
    const uint64_t key = key_in(waits->finder, first->thread, first->at->address);
    waits->stores.count = 0;
    ARRAY_EACH (use, &waits->uses)
        if (use->at->kind != WORD_LOAD)
            ARRAY_PUSH(&waits->stores, *use);
    return waits->stores.count && first->thread != ARRAY_LAST(&waits->uses)->thread &&
           !map_get(&waits->finder->lock_words, key);
}

/* Runs */

/* Not one whose pause or wait was only for a lock on the way from one look to the next. */
static bool is_run(const Waits *waits, const WordUse *use) {
    if (use->at->kind != WORD_LOAD ||
        (use->at->flags & (ACCESS_REPEATED | ACCESS_IN_ALLOCATOR)) != ACCESS_REPEATED)
        return false;
    const uint64_t idle_at = use->at->position - use->at->since_idle;
    const Hold *next = next_hold(waits->finder, (Point){use->thread, idle_at});
    return !use->at->since_idle || !next || next->asked >= idle_at;
}

/* A wait's first try is often a copy of its loop's, some way before it; and a spin may give up, and block in
 * another loop. Returns the load that the run goes on from, or NULL. */
static const WordUse *try_before(const Waits *waits, const WordUse *run) {
    if (run == waits->uses.at)
        return NULL;
    const WordUse *before = run - 1;
    const bool blocks = run->at->flags & ACCESS_BLOCKED;
    while (blocks && before > waits->uses.at && before->at->kind >= WORD_SWAP) /* it says that it sleeps */
        before--;
    if (before->thread != run->thread || before->at->kind != WORD_LOAD || before->at->site == run->at->site ||
        before->at->position + NEAR_INSTRS / 2 <= access_start(run->at))
        return NULL;
    if (before->at->flags & ACCESS_REPEATED)
        return blocks && !(before->at->flags & ACCESS_BLOCKED) ? before : NULL;
    for (const WordAccess *between = before->at; between->position < access_start(run->at); between++)
        if (between->kind >= WORD_SWAP &&
            !map_get(&waits->finder->lock_words, key_in(waits->finder, run->thread, between->address)))
            return NULL;
    return before;
}

static void judge_runs(Waits *waits) {
    Givings *writes = &waits->series.givings;
    writes->all.count = 0;
    ARRAY_EACH (use, &waits->uses) {
        if (!is_run(waits, use))
            continue;
        if (!writes->all.count) {
            ARRAY_EACH (store, &waits->stores)
                givings_add(writes, (Point){store->thread, store->at->position});
            givings_time(writes, waits->finder);
        }
        const bool changed = givings_between(
            writes, waits->finder, (InstrRange){use->thread, access_start(use->at) + 1, use->at->position});
        finding_of(waits, *use)->changed = changed;
        const WordUse *first = use;
        for (const WordUse *before; first->at->flags & ACCESS_REPEATED && (before = try_before(waits, first));
             first = before)
            finding_of(waits, *before)->failed = true;
        if (use->at->flags & ACCESS_IDLED) {
            if (changed)
                *map_at(&waits->finder->wait_sites, site_key(waits, first)) = 1;
        } else {
            *map_at(&waits->spin_votes, site_key(waits, use)) += changed ? 1 : UINT64_MAX;
            *map_at(&waits->first_votes, site_key(waits, first)) += changed ? 1 : UINT64_MAX;
        }
    }
}

static bool has_waited(const Waits *waits, const WordUse *use) {
    return is_run(waits, use) &&
           (use->at->flags & ACCESS_IDLED || (int64_t)map_get(&waits->spin_votes, site_key(waits, use)) > 0);
}

/* Passings */

static bool is_signalled(const Finder *finder, const WordUse *store) {
    const ThreadCode *own = thread_code_of(finder, store->thread);
    const uint64_t position = store->at->position;
    size_t next;
    BISECT(next, i, 0, own->operations.count, own->operations.at[i].position < position);
    for (; next < own->operations.count && own->operations.at[next].position < position + NEAR_INSTRS; next++)
        if (own->operations.at[next].primitive == PRIMITIVE_CONDITION_SIGNAL)
            return true;
    const Event *call = futex_call_after(finder, (Point){store->thread, position});
    const uint64_t key = call ? key_in(finder, store->thread, call->value) : 0;
    return call && !(call->flags & CALL_FUTEX_WAIT) && !map_get(&finder->lock_words, key) &&
           !map_get(&finder->lock_ids, key);
}

/* Whether tests of the word are waits even if none was seen to wait. Marks the threads that this is not so
 * for. */
static bool is_announced(const Waits *waits, Map *announcers) {
    size_t signalled = 0;
    bool is_claimed = false;
    ARRAY_EACH (store, &waits->stores) {
        const bool signals = is_signalled(waits->finder, store);
        signalled += signals;
        is_claimed |= store->at->kind == WORD_SWAP;
        if (signals)
            *map_at(announcers, store->thread) = 1;
    }
    return 2 * signalled >= waits->stores.count || (is_claimed && waits->stores.count <= MOST_WRITES_OF_ONCE);
}

/* The loads of one test, such as a queue's head and tail. */
static void test_around(const Waits *waits, const WordUse *use, const WordAccess **first,
                        const WordAccess **end) {
    const WordAccesses *all = &waits->finder->traffic->threads[use->thread].accesses;
    for (*first = use->at; *first > all->at && (*first)[-1].position + ADJACENT_INSTRS >= use->at->position;)
        --*first;
    for (*end = use->at + 1;
         *end < all->at + all->count && (*end)->position <= use->at->position + ADJACENT_INSTRS;)
        ++*end;
}

static void mark_taking(const Waits *waits, const WordUse *use) {
    const WordAccesses *all = &waits->finder->traffic->threads[use->thread].accesses;
    const Hold *hold = hold_at(waits->finder, (Point){use->thread, use->at->position}, NULL);
    const uint64_t until = hold ? hold->released - 1 : use->at->position + ADJACENT_INSTRS;
    const WordAccess *first, *end;
    test_around(waits, use, &first, &end);
    for (const WordAccess *write = use->at + 1;
         write < all->at + all->count && write->position <= until && write < use->at + MOST_LOOKED_AT;
         write++)
        for (const WordAccess *load = first; write->kind != WORD_LOAD && load < MIN(end, write); load++)
            if (load->kind == WORD_LOAD && load->address == write->address && load->flags & ACCESS_TESTED &&
                (hold || load == use->at) &&
                !map_get(&waits->finder->lock_words, key_in(waits->finder, use->thread, load->address)))
                finding_of(waits, *use)->takes = finding_of(waits, (WordUse){use->thread, write})->takes =
                    true;
}

/* A look that a wait follows has failed. */
static bool has_passed(const Waits *waits, const WordUse *use) {
    const Event *call = futex_call_after(waits->finder, (Point){use->thread, use->at->position});
    const bool blocks = call && call->flags & CALL_FUTEX_WAIT && call->value == use->at->address &&
                        call->instrs <= use->at->position + 2 * (uint64_t)ADJACENT_INSTRS;
    return !blocks && !(use->at->flags & ACCESS_GAVE_UP) && !finding_of(waits, *use)->failed &&
           (finding_of(waits, *use)->changed || !has_waited(waits, use));
}

static void mark_passings(const Waits *waits) {
    Map announcers = {0}, writes = {0};
    const bool announced = is_announced(waits, &announcers);
    ARRAY_EACH (store, &waits->stores)
        ++*map_at(&writes, store->thread);
    ARRAY_EACH (use, &waits->uses) {
        const uint64_t others_writes = waits->stores.count - map_get(&writes, use->thread);
        const bool is_wait =
            has_waited(waits, use) || map_get(&waits->finder->wait_sites, site_key(waits, use)) ||
            (announced && use->at->flags & ACCESS_TESTED && !map_get(&announcers, use->thread));
        if (use->at->kind != WORD_LOAD || use->at->flags & ACCESS_IN_ALLOCATOR || !is_wait ||
            !others_writes || !has_passed(waits, use))
            continue;
        finding_of(waits, *use)->rank = (uint32_t)MIN(others_writes + 1, UINT32_MAX);
        mark_taking(waits, use);
    }
    map_free(&announcers);
    map_free(&writes);
}

/* Of the words of one test, the one that changes most is what is waited for. The others say when to stop. */
static bool leads_test(const Waits *waits, const WordUse *use) {
    const Finding *own = finding_of(waits, *use);
    const WordAccess *first, *end;
    test_around(waits, use, &first, &end);
    for (const WordAccess *other = first; own->rank && other < end; other++)
        if (other->address != use->at->address &&
            finding_of(waits, (WordUse){use->thread, other})->rank > own->rank &&
            (finding_of(waits, (WordUse){use->thread, other})->changed || !own->changed))
            return false;
    return own->rank;
}

/* Gates */

/* The library's condition that the run waited on, or NO_LOCK. */
static LockId condition_of(const Waits *waits, const WordUse *use) {
    const uint64_t key =
        use->thread + (use->at->position - use->at->since_idle) * waits->finder->trace->threads.count;
    return use->at->since_idle ? (LockId)(map_get(&waits->conditions, key) - 1) : NO_LOCK;
}

/* What people know the waits by: a condition, the futex that they block on, or else the word. NO_LOCK if none
 * waited. */
static LockId lock_of_passings(Waits *waits, const WordUses *passings, bool is_barrier, bool *is_own) {
    Finder *finder = waits->finder;
    const WordUse *waited = NULL;
    const Event *call = NULL;
    ARRAY_EACH (use, passings) {
        if (!has_waited(waits, use))
            continue;
        if (condition_of(waits, use) != NO_LOCK)
            return condition_of(waits, use);
        const Thread *thread = &finder->trace->threads.at[use->thread];
        for (size_t i = thread_first_event_from(thread, access_start(use->at));
             !call && i < thread->history.events.count &&
             thread->history.events.at[i].instrs < use->at->position;
             i++)
            call = event_is_futex(&thread->history.events.at[i]) &&
                           thread->history.events.at[i].flags & CALL_FUTEX_WAIT &&
                           !*lock_of_wait(finder, use->thread, &thread->history.events.at[i])
                       ? &thread->history.events.at[i]
                       : NULL;
        waited = use;
    }
    if (!waited)
        return NO_LOCK;
    const bool is_guarded = call && hold_at(finder, (Point){waited->thread, waited->at->position}, NULL);
    const LockId lock = lock_at(finder, waited->thread, is_guarded ? call->value : waited->at->address,
                                is_barrier   ? LOCK_BARRIER
                                : is_guarded ? LOCK_CONDITION
                                : call       ? LOCK_FUTEX
                                             : LOCK_FLAG);
    finder->sync->locks.at[lock].hand_made = *is_own = true;
    return lock;
}

static void add_passing(Waits *waits, const WordUse *use, bool has_use) {
    Finder *finder = waits->finder;
    const WordAccess *access = use->at;
    const Point at = {use->thread, access->position};
    const bool waited = has_waited(waits, use);
    const Hold *hold = hold_at(finder, at, NULL);
    const bool waits_inside = !hold || (waited && access_start(access) >= hold->taken);
    ARRAY_PUSH(&waits->series.passings, (Passing){at, waited ? at.position - access->since_failed : 0,
                                                  waits_inside ? at.position - 1 : hold->taken - 1,
                                                  waits->series.lock, finding_of(waits, *use)->takes});
    Use own = {MIN(access_start(access), ARRAY_LAST(&waits->series.passings)->waits_at),
               at.position,
               at.position,
               0,
               waits->series.lock,
               access->node};
    if (has_use)
        add_waits_within(finder, use->thread, &own);
    if (waited && !(access->flags & ACCESS_BLOCKED))
        add_spin(finder, (InstrRange){use->thread, access_start(access), at.position - 1}, access->node,
                 has_use ? &own : NULL);
    if (has_use)
        ARRAY_PUSH(&finder->sync->threads[use->thread].uses, own);
}

/* They passed too, and they count unless that makes more passings than there can be items. */
static bool earlier_looks_count(const WordUses *passings, size_t most) {
    size_t count = passings->count;
    ARRAY_EACH (use, passings)
        count += use->at->earlier_looks;
    return count <= most;
}

static void add_earlier_looks(Waits *waits, const WordUse *use) {
    const Point at = {use->thread, access_start(use->at) + 1};
    for (uint32_t i = 0; i < use->at->earlier_looks; i++)
        ARRAY_PUSH(&waits->series.passings, (Passing){at, 0, at.position - 1, waits->series.lock});
}

/* Whether the earliest of the stores is by code that makes no other. */
static bool first_sets_up(const Waits *waits, const WordUses *stores) {
    const Giving *givings = waits->series.givings.all.at;
    size_t first = 0, alike = 0;
    for (size_t i = 1; i < stores->count; i++)
        first = givings[i].bounds.start_us < givings[first].bounds.start_us ? i : first;
    ARRAY_EACH (store, stores)
        alike += store->at->site == stores->at[first].at->site;
    return alike == 1;
}

/* One that seldom writes what it waited on only marks itself as a sleeper. */
static bool often_takes(const Waits *waits, const WordUses *passings) {
    size_t takings = 0;
    ARRAY_EACH (use, passings)
        takings += finding_of(waits, *use)->takes;
    return 3 * takings >= passings->count;
}

/* Such as clearing the mark of a sleeper, after the store that it waits for. */
static bool completes(const WordUse *earlier, const WordUse *store) {
    return earlier->thread == store->thread && earlier->at->site != store->at->site &&
           earlier->at->kind != WORD_STORE && store->at->kind != WORD_STORE &&
           store->at->position <= earlier->at->position + NEAR_INSTRS;
}

/* Takings give nothing to those who take in the same way, unless there are no other stores: then each passes
 * a turn on. Nothing is taken from a barrier, though a thread may leave one round and at once end the next.
 */
static void gate_passings(Waits *waits, const WordUses *passings, const Map *threads) {
    Series *series = &waits->series;
    const bool is_barrier = find_arrivals(&(Release){waits->finder, &waits->stores, passings}, NULL),
               takes = !is_barrier && (threads->count > 1 || often_takes(waits, passings));
    bool has_uses = false;
    series->lock = lock_of_passings(waits, passings, is_barrier, &has_uses);
    WordUses stores = {0};
    ARRAY_EACH (store, &waits->stores)
        if ((!takes || !finding_of(waits, *store)->takes || !map_get(threads, store->thread)) &&
            !(stores.count && completes(ARRAY_LAST(&stores), store)))
            ARRAY_PUSH(&stores, *store);
    const bool passes_turns =
        stores.count <= 1 && waits->stores.count > stores.count + threads->count && threads->count > 1;
    for (size_t i = stores.count = passes_turns ? 0 : stores.count; passes_turns && i < waits->stores.count;
         i++)
        ARRAY_PUSH(&stores, waits->stores.at[i]);
    series->givings.all.count = series->passings.count = 0;
    ARRAY_EACH (store, &stores)
        givings_add(&series->givings, (Point){store->thread, store->at->position});
    givings_time(&series->givings, waits->finder);
    const bool counts_looks = earlier_looks_count(passings, stores.count * threads->count);
    ARRAY_EACH (use, passings) {
        if (is_barrier && finding_of(waits, *use)->takes &&
            hold_at(waits->finder, (Point){use->thread, use->at->position}, NULL))
            continue; /* the last to come only notes the round */
        if (counts_looks)
            add_earlier_looks(waits, use);
        add_passing(waits, use, has_uses);
        ARRAY_LAST(&series->passings)->takes &= takes && !passes_turns;
    }
    if (stores.count) {
        series->doubt =
            (Doubt){stores.at->at->address,        0,         passings->at->thread, passings->at->at->node,
                    ARRAY_LAST(&stores)->at->node, DOUBT_WAIT};
        series->first_sets_up = first_sets_up(waits, &stores);
        gate_series(waits->finder, series);
        find_arrivals(&(Release){waits->finder, &stores, passings}, &series->lock);
    }
    ARRAY_FREE(&stores);
}

/* Threads that wait in the same code are one party. A queue's count has two: those who wait for items, and
 * for room. */
static void gate_parties(Waits *waits) {
    Map of_site = {0}, of_thread = {0};
    uint64_t parties = 0;
    for (size_t first = 0, end = 0; first < waits->passings.count; first = end) {
        uint64_t party = 0;
        for (; end < waits->passings.count &&
               waits->passings.at[end].thread == waits->passings.at[first].thread;
             end++)
            party = party ? party : map_get(&of_site, waits->passings.at[end].at->site);
        *map_at(&of_thread, waits->passings.at[first].thread) = party = party ? party : ++parties;
        for (size_t i = first; i < end; i++)
            *map_at(&of_site, waits->passings.at[i].at->site) = party;
    }
    for (uint64_t party = 1; party <= parties; party++) {
        WordUses passings = {0};
        Map threads = {0};
        ARRAY_EACH (use, &waits->passings) {
            if (map_get(&of_thread, use->thread) == party) {
                ARRAY_PUSH(&passings, *use);
                *map_at(&threads, use->thread) = 1;
            }
        }
        gate_passings(waits, &passings, &threads);
        ARRAY_FREE(&passings);
        map_free(&threads);
    }
    map_free(&of_site);
    map_free(&of_thread);
}

/* The rest */

/* Far from its thread's other accesses to the word, so that it is no part of a wait that is known. */
static bool stands_alone(const Waits *waits, const WordUse *use) {
    const uint64_t far = 2 * (uint64_t)NEAR_INSTRS;
    return !(use->at->flags & (ACCESS_REPEATED | ACCESS_GAVE_UP)) &&
           (use == waits->uses.at || use[-1].thread != use->thread || use[-1].at->kind != WORD_LOAD ||
            use[-1].at->position + far < use->at->position) &&
           (use == ARRAY_LAST(&waits->uses) || use[1].thread != use->thread ||
            use->at->position + far < access_start(use[1].at));
}

/* Each load goes with the store that probably came last before it, and through an atomic update with those
 * before that. One that only starts an atomic update, or reads it back, orders nothing. */
static void list_unexplained(const Waits *waits, bool is_waited_on, ThreadTraffic *unexplained) {
    KeyedList stores = {0};
    Map seen = {0}; /* by thread: how many of them came before its latest load */
    size_t span = 0;
    ARRAY_EACH (store, &waits->stores)
        ARRAY_PUSH(&stores, (Keyed){position_time_ns(&waits->finder->trace->threads.at[store->thread],
                                                     store->at->position, &span),
                                    (uint64_t)(store - waits->stores.at)});
    ARRAY_SORT_BY_KEY(&stores);
    ARRAY_EACH (use, &waits->uses) {
        const WordAccess *next =
            use < ARRAY_LAST(&waits->uses) && use[1].thread == use->thread ? use[1].at : NULL;
        const bool rewrites =
            next && next->kind != WORD_LOAD && next->position <= use->at->position + ADJACENT_INSTRS;
        const bool rereads = use > waits->uses.at && use[-1].thread == use->thread &&
                             use[-1].at->kind >= WORD_SWAP &&
                             use[-1].at->position + ADJACENT_INSTRS >= access_start(use->at);
        if (use->at->kind != WORD_LOAD || use->at->flags & ACCESS_IN_ALLOCATOR || rereads ||
            finding_of(waits, *use)->rank || (rewrites && next->kind != WORD_STORE))
            continue;
        if (is_waited_on && !stands_alone(waits, use))
            continue;
        const uint64_t time_ns =
            position_time_ns(&waits->finder->trace->threads.at[use->thread], use->at->position, &span);
        size_t before;
        BISECT(before, i, 0, stores.count, stores.at[i].key <= time_ns);
        for (size_t i = before; i-- > 0 && before - i <= MOST_LOOKED_AT;) {
            const WordUse *store = &waits->stores.at[stores.at[i].value];
            if (store->thread != use->thread && !(store->at->flags & ACCESS_IN_ALLOCATOR))
                ARRAY_PUSH(&unexplained[use->thread].exchanges,
                           (Exchange){use->at->position,
                                      use->at->address,
                                      use->at->site,
                                      {store->thread, store->at->position},
                                      use->at->node,
                                      store->at->node,
                                      rewrites});
            if (store->at->kind == WORD_STORE || i <= map_get(&seen, use->thread))
                break;
        }
        *map_at(&seen, use->thread) = before;
    }
    ARRAY_FREE(&stores);
    map_free(&seen);
}

static void list_condition_waits(const Waits *waits, uint32_t word) {
    bool has_any = false;
    ARRAY_EACH (use, &waits->uses) {
        if (!finding_of(waits, *use)->rank || !has_waited(waits, use) ||
            !hold_at(waits->finder, (Point){use->thread, use->at->position}, NULL))
            continue;
        ARRAY_PUSH(&waits->finder->events[use->thread].condition_waits,
                   (ConditionWait){access_start(use->at), use->at->position - use->at->since_failed,
                                   use->at->position, word});
        has_any = true;
    }
    for (size_t i = 0; has_any && i < waits->stores.count; i++)
        *map_at(&waits->finder->awaited_writers, (uint64_t)word << 32 | waits->stores.at[i].thread) = 1;
}

static void settle_word(Waits *waits, uint32_t word, ThreadTraffic *unexplained) {
    bool is_waited_on = false;
    waits->passings.count = 0;
    ARRAY_EACH (use, &waits->uses) {
        is_waited_on |= finding_of(waits, *use)->rank != 0;
        if (leads_test(waits, use))
            ARRAY_PUSH(&waits->passings, *use);
        else if (has_waited(waits, use) && !(use->at->flags & ACCESS_BLOCKED))
            add_spin(
                waits->finder,
                (InstrRange){use->thread, access_start(use->at), use->at->position - use->at->since_failed},
                use->at->node, NULL);
    }
    gate_parties(waits);
    list_condition_waits(waits, word);
    list_unexplained(waits, is_waited_on, unexplained);
}

void find_waits(Finder *finder, ThreadTraffic *unexplained) {
    const size_t threads = finder->trace->threads.count, words = finder->words.subjects.count;
    Waits waits = {finder, NEW(Finding *, threads), .series.cause = CAUSE_COUNT};
    for (ThreadId id = 0; words && id < threads; id++) {
        waits.found[id] = NEW(Finding, finder->traffic->threads[id].accesses.count);
        ARRAY_EACH (use, &finder->sync->threads[id].uses)
            if (finder->sync->locks.at[use->lock].kind == LOCK_CONDITION)
                *map_at(&waits.conditions, id + use->asked * threads) = use->lock + 1U;
    }
    for (uint32_t word = 0; word < words; word++)
        if (open_word(&waits, word))
            judge_runs(&waits);
    MAP_EACH (site, &waits.first_votes)
        if ((int64_t)site->value > 0)
            *map_at(&finder->wait_sites, site->key) = 1;
    for (uint32_t word = 0; word < words; word++)
        if (open_word(&waits, word))
            mark_passings(&waits);
    for (uint32_t word = 0; word < words; word++)
        if (open_word(&waits, word))
            settle_word(&waits, word, unexplained);
    for (ThreadId id = 0; id < threads; id++)
        free(waits.found[id]);
    free((void *)waits.found);
    map_free(&waits.spin_votes);
    map_free(&waits.first_votes);
    map_free(&waits.conditions);
    ARRAY_FREE(&waits.uses);
    ARRAY_FREE(&waits.stores);
    ARRAY_FREE(&waits.passings);
    series_free(&waits.series);
}
