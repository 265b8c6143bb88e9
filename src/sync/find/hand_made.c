/* Locks that no known function accounts for: those of Rust, Go, malloc and programs' own, and all where
 * symbols are missing.
 *
 * The trace has no values, only which instruction touched which word, in each thread's order. A word is a
 * lock if each thread swaps it, or draws a ticket and reads it, to go in, and writes it to come out, and
 * nobody else is inside meanwhile. Which instructions take and which release is learnt from all the words
 * that they touch. */
#include "sync/find/finder.h"

enum {
    TOLERANCE = 20, /* one hold in this many may be out of turn */
    SURE_VOTE = 4,
    EMPTY_INSTRS = 8, /* two swaps this close are two tries, as at a node of a tree of arrivals */
    WORK_FROM_INSTRS = 10 * NEAR_INSTRS, /* more than backing off takes */
    MOST_GIVEN_UP = 8, /* for each hold. With more, the tries succeed, and move the end of a queue */
};

/* A hold, by places among the word's accesses. */
typedef struct {
    const WordUse *asked, *taken, *released; /* the last is NULL while it is held */
} Attempt;

typedef struct {
    uint64_t holds, overlaps;
    bool may_exclude; /* it writes shared data, or does not count its way in and out */
} SiteUse;

typedef struct {
    Finder *finder;
    Map votes; /* by word_key() of an instruction: above 0 it takes, and below it releases */

    /* Of the word at hand. */
    WordUses uses;
    ARRAY(Attempt) holds;
    uint64_t out_of_turn, given_up; /* the second: tries after which the thread did other work */
    uint64_t tickets;               /* the address that they are drawn from, or 0 */
    uint64_t last_write;            /* its position */
    uint64_t longest_gap;           /* in instructions, between the thread's accesses since then */
    bool has_just_waited;
    Map site_places; /* plus 1 */
    ARRAY(SiteUse) sites;
} Reader;

static Point end_of(const WordUse *use) {
    return (Point){use->thread, use->at->position};
}

static int64_t votes_of(const Reader *reader, const WordUse *use) {
    return use->at->kind == WORD_STORE
               ? -1
               : (int64_t)map_get(&reader->votes, key_in(reader->finder, use->thread, use->at->site));
}

static const WordUse *next_of_thread(const Reader *reader, const WordUse *use) {
    return use < ARRAY_LAST(&reader->uses) && use[1].thread == use->thread ? use + 1 : NULL;
}

/* CALL_FUTEX_WAIT or CALL_FUTEX_WAKE if the thread makes that call on the word, or on its neighbour, before
 * it writes it again; or 0. */
static uint8_t call_after(const Reader *reader, const WordUse *use) {
    const Event *call = futex_call_after(reader->finder, end_of(use));
    const WordUse *next = call ? next_of_thread(reader, use) : NULL;
    while (next && next->at->kind == WORD_LOAD && access_start(next->at) < call->instrs)
        next = next_of_thread(reader, next);
    return call && call->value - use->at->address <= sizeof(uint32_t) &&
                   (!next || access_start(next->at) >= call->instrs)
               ? call->flags & (CALL_FUTEX_WAIT | CALL_FUTEX_WAKE)
               : 0;
}

static void add_votes(Reader *reader, const WordUse *use, int64_t votes) {
    *map_at(&reader->votes, key_in(reader->finder, use->thread, use->at->site)) += (uint64_t)votes;
}

/* What waits takes, and what wakes releases. So does what comes long after the one write that ended a wait.
 * Less surely, so do a thread's first and last, and what comes a while after the first. */
static void vote(Reader *reader) {
    const WordUse *first = NULL, *last = NULL;
    uint8_t call = 0;
    bool last_waited = false, has_blocked = false;
    ARRAY_EACH (use, &reader->uses) {
        if (use->at->kind != WORD_LOAD) {
            const bool has_waited = call == CALL_FUTEX_WAIT || use->at->flags & ACCESS_IDLED;
            const uint64_t gap =
                first ? access_start(use->at) - MIN(last->at->position, access_start(use->at)) : 0;
            const bool follows_work = last_waited && use == last + 1 && gap > WORK_FROM_INSTRS && !has_waited;
            call = call_after(reader, use);
            if (call || has_waited || follows_work)
                add_votes(reader, use, call == CALL_FUTEX_WAKE || follows_work ? -SURE_VOTE : SURE_VOTE);
            else if (gap > ADJACENT_INSTRS && use == last + 1 && last->at->site == first->at->site &&
                     use->at->site != last->at->site)
                add_votes(reader, use, -1);
            last_waited = has_blocked && !call;
            first = first || use->at->kind == WORD_STORE ? first : use;
            last = use;
        }
        has_blocked = use->at->kind == WORD_LOAD && (has_blocked || use->at->flags & ACCESS_BLOCKED);
        if (next_of_thread(reader, use))
            continue;
        if (first && first->at->site != last->at->site) {
            add_votes(reader, first, 1);
            add_votes(reader, last, -1);
        }
        first = NULL;
        call = 0;
        last_waited = has_blocked = false;
    }
}

/* Holds */

/* Whether the access just before it in its thread is of that kind, and on the same word or another. */
static bool follows(const Reader *reader, const WordUse *use, WordAccessKind kind, bool same_word) {
    const WordAccess *first = reader->finder->traffic->threads[use->thread].accesses.at;
    return use->at > first && use->at[-1].kind == kind &&
           (use->at[-1].address == use->at->address) == same_word &&
           use->at[-1].position + ADJACENT_INSTRS >= access_start(use->at);
}

static bool shows_ticket(const Reader *reader, const WordUse *use) {
    return use->at->kind == WORD_LOAD && use->at->flags & ACCESS_TESTED &&
           follows(reader, use, WORD_FETCH, false);
}

/* The thread has drawn a ticket since its last access to the word. So a barrier's last arrival does. */
static bool follows_draw(const Reader *reader, const WordUse *use) {
    const WordAccess *first = reader->finder->traffic->threads[use->thread].accesses.at;
    for (const WordAccess *access = use->at; access-- > first && access->address != use->at->address;)
        if (access->kind == WORD_FETCH && access->address == reader->tickets)
            return true;
    return false;
}

/* A try that failed is followed by another. A slow path that succeeds at once may look like a release, which
 * the true release then corrects. */
static void follow(Reader *reader, const WordUse *use) {
    Attempt *hold = reader->holds.count && ARRAY_LAST(&reader->holds)->asked->thread == use->thread
                        ? ARRAY_LAST(&reader->holds)
                        : NULL;
    const bool is_held = hold && !hold->released, is_ticket = shows_ticket(reader, use);
    if (hold)
        reader->longest_gap =
            MAX(reader->longest_gap + use[-1].at->position, access_start(use->at)) - use[-1].at->position;
    if (use->at->kind == WORD_LOAD && !is_ticket) {
        reader->has_just_waited |= is_held && use->at->flags & ACCESS_IDLED;
        return;
    }
    const int64_t votes = is_ticket ? 1 : votes_of(reader, use);
    const bool is_near = reader->longest_gap <= NEAR_INSTRS,
               has_worked = reader->longest_gap > WORK_FROM_INSTRS, has_just_waited = reader->has_just_waited;
    reader->has_just_waited = false;
    reader->longest_gap = 0;
    reader->tickets = is_ticket ? use->at[-1].address : reader->tickets;
    reader->out_of_turn += !is_ticket && reader->tickets && follows_draw(reader, use);
    if (is_held && votes <= 0) {
        /* A holder has no reason to wait on its lock, and does not release it as it took it. */
        reader->out_of_turn += has_just_waited || (use->at->site == hold->taken->at->site &&
                                                   use->at->node == hold->taken->at->node);
        hold->released = use;
    } else if (is_held) {
        reader->out_of_turn +=
            is_ticket || (has_just_waited && has_worked); /* nobody waits, and goes on without */
        reader->given_up += !is_near;
        *hold = (Attempt){is_near ? hold->asked : use, use};
    } else if (votes >= 0) {
        ARRAY_PUSH(&reader->holds, (Attempt){use, use});
    } else if (hold && votes_of(reader, hold->released) == 0) {
        *hold = (Attempt){hold->asked, hold->released, use};
    } else {
        const bool goes_on = hold && access_start(use->at) <= reader->last_write + NEAR_INSTRS;
        reader->out_of_turn += !goes_on && use > reader->uses.at && use[-1].thread == use->thread;
    }
    reader->last_write = use->at->position;
}

static bool writes(const Attempt *hold) {
    for (const WordAccess *access = hold->taken->at + 1; access <= hold->released->at; access++)
        if (access->flags & ACCESS_AFTER_STORES ||
            (access->kind != WORD_LOAD && access->address != hold->taken->at->address))
            return true;
    return false;
}

static SiteUse *site_of(Reader *reader, const Attempt *hold) {
    uint64_t *place = map_at(&reader->site_places, hold->asked->at->site);
    if (!*place) {
        ARRAY_PUSH(&reader->sites, (SiteUse){0});
        *place = reader->sites.count;
    }
    return &reader->sites.at[*place - 1];
}

/* Readers count themselves in and out. They are seen inside together, or else write nothing. */
static bool is_shared(Reader *reader, const Attempt *hold) {
    const SiteUse *site = site_of(reader, hold);
    return hold->released && hold->released->at->kind >= WORD_SWAP &&
           (!site->may_exclude || site->overlaps * TOLERANCE > site->holds);
}

/* Counts for each site the holds that certainly began while another was on. Returns how many of those cannot
 * be two readers'. */
static uint64_t count_overlaps(Reader *reader) {
    typedef struct {
        uint64_t start_us;
        int64_t end_us;
        const Attempt *hold;
    } Certain;
    ARRAY(Certain) certain = {0};
    size_t span = 0;
    ARRAY_EACH (hold, &reader->holds) {
        if (!hold->released)
            continue;
        const bool counts =
            hold->released->at->kind > WORD_SWAP &&
            (hold->asked->at->kind > WORD_SWAP || follows(reader, hold->asked, WORD_LOAD, true));
        SiteUse *site = site_of(reader, hold);
        site->holds++;
        site->may_exclude = site->may_exclude || !counts || writes(hold);
        const int64_t start_us = point_bounds(reader->finder, end_of(hold->taken), &span).end_us,
                      end_us = point_bounds(reader->finder, end_of(hold->released), &span).start_us;
        if (start_us < end_us)
            ARRAY_PUSH(&certain, (Certain){(uint64_t)start_us, end_us, hold});
    }
    ARRAY_SORT_BY_KEY(&certain);
    uint64_t wrong = 0;
    for (size_t round = 0; round < 2; round++) {
        for (const Certain *one = certain.at, *longest = one;
             certain.count && one<ARRAY_LAST(&certain); longest = one->end_us> longest->end_us ? one
                                                                                               : longest) {
            if ((int64_t)(++one)->start_us >= longest->end_us)
                continue;
            if (round == 0)
                site_of(reader, one->hold)->overlaps +=
                    one->hold->asked->at->site == longest->hold->asked->at->site;
            else
                wrong += !is_shared(reader, one->hold) || !is_shared(reader, longest->hold);
        }
    }
    ARRAY_FREE(&certain);
    return wrong;
}

/* Locks */

static bool has_waited(const Reader *reader, const Attempt *hold) {
    for (const WordUse *use = hold->asked - follows(reader, hold->asked, WORD_LOAD, true); use <= hold->taken;
         use++)
        if (use->at->flags & (use->at->kind == WORD_LOAD ? ACCESS_REPEATED : ACCESS_IDLED) ||
            call_after(reader, use) == CALL_FUTEX_WAIT)
            return true;
    return false;
}

static void add_hold(Reader *reader, const Attempt *hold, LockId lock) {
    Finder *finder = reader->finder;
    const ThreadId id = hold->asked->thread;
    const WordUse *first = hold->asked - follows(reader, hold->asked, WORD_LOAD, true);
    const WordAccess *taken = hold->taken->at, *released = hold->released->at;
    ThreadSync *own = &finder->sync->threads[id];
    const uint64_t free_since =
        hold > reader->holds.at && hold[-1].released && hold[-1].released->thread == id
            ? hold[-1].released->at->position
            : 0;
    /* A function that returns with the lock held only takes it for its caller. */
    const NodeId caller = shared_stack(finder->sync->code, taken->node, released->node);
    Use use = {MAX(access_start(first->at), free_since),
               taken->position,
               released->position,
               0,
               lock,
               caller == ROOT_NODE ? taken->node : caller,
               .shared = is_shared(reader, hold)};
    add_waits_within(finder, id, &use);
    for (const WordUse *try = first; try <= hold->taken; try++)
        if ((try->at->flags & (ACCESS_REPEATED | ACCESS_BLOCKED)) == ACCESS_REPEATED)
            add_spin(finder, (InstrRange){id, MAX(access_start(try->at), use.asked), try->at->position - 1},
                     try->at->node, &use);
    ARRAY_PUSH(&own->uses, use);
    const Event *wait = free_since && use.asked <= free_since + NEAR_INSTRS
                            ? futex_call_after(finder, (Point){id, free_since})
                            : NULL;
    const Event *next = futex_call_after(finder, end_of(hold->released));
    const bool way_is_unusual = next && next->instrs <= released->position + ADJACENT_INSTRS;
    ARRAY_PUSH(&finder->events[id].holds,
               (Hold){use.taken,
                      use.released,
                      use.asked,
                      .address = taken->address,
                      lock,
                      use.node,
                      .site = (uint32_t)hold->asked->at->site,
                      {first->at->way.in, way_is_unusual ? 0 : released->way.out},
                      wait && wait->instrs <= use.asked && wait->flags & CALL_FUTEX_WAIT,
                      writes(hold),
                      taken->flags & ACCESS_IN_ALLOCATOR});
}

/* Memory is used again, above all on a stack. Drops the plain stores that lie outside the time of the atomic
 * accesses. */
static void drop_other_lives(Reader *reader) {
    Bounds life = {INT64_MAX, INT64_MIN};
    size_t span = 0, kept = 0;
    bool has_stores = false;
    ARRAY_EACH (use, &reader->uses)
        has_stores |= use->at->kind == WORD_STORE;
    if (!has_stores)
        return;
    ARRAY_EACH (use, &reader->uses) {
        if (use->at->kind < WORD_SWAP && !shows_ticket(reader, use))
            continue;
        const Bounds bounds = point_bounds(reader->finder, end_of(use), &span);
        life = (Bounds){MIN(life.start_us, bounds.start_us), MAX(life.end_us, bounds.end_us)};
    }
    ThreadId taker = NO_THREAD;
    ARRAY_EACH (use, &reader->uses) {
        taker = use->at->kind >= WORD_SWAP || shows_ticket(reader, use) ? use->thread : taker;
        const bool may_be_other = use->at->kind == WORD_STORE && use->thread != taker;
        const Bounds bounds = may_be_other ? point_bounds(reader->finder, end_of(use), &span) : life;
        if (!may_be_other || (bounds.end_us > life.start_us && bounds.start_us < life.end_us))
            reader->uses.at[kept++] = *use;
    }
    reader->uses.count = kept;
}

/* Two loops that compare and swap, one to add and one to take away, alternate as a lock does. But nobody
 * waits. Without a wait it also takes two threads that exclude. */
static void try_lock(Reader *reader) {
    reader->holds.count = reader->sites.count = reader->out_of_turn = reader->given_up = reader->tickets = 0;
    map_free(&reader->site_places);
    ARRAY_EACH (use, &reader->uses)
        follow(reader, use);
    const uint64_t wrong = reader->out_of_turn + count_overlaps(reader);
    uint64_t holds = 0;
    Map holders = {0};
    ThreadId first = NO_THREAD, last = NO_THREAD; /* to exclude others */
    bool has_readers = false, waited = false, looks_like_one = false;
    ARRAY_EACH (hold, &reader->holds) {
        if (!hold->released)
            continue;
        const bool shared = is_shared(reader, hold);
        holds++;
        last = !shared && hold->taken->at->kind <= WORD_SWAP ? hold->asked->thread : last;
        first = MIN(first, last);
        has_readers |= shared;
        waited = waited || has_waited(reader, hold);
        looks_like_one |=
            hold->taken->at->flags & ACCESS_DECIDES &&
            (writes(hold) || hold->released->at->position > hold->taken->at->position + EMPTY_INSTRS) &&
            (hold->released->at->kind != WORD_SWAP || !follows(reader, hold->released, WORD_LOAD, true));
        *map_at(&holders, hold->asked->thread) = 1;
    }
    const bool has_rivals = holders.count > 1;
    map_free(&holders);
    if (first == NO_THREAD || !has_rivals || !(waited || (looks_like_one && first != last)) ||
        wrong * TOLERANCE > holds || reader->given_up > MOST_GIVEN_UP * holds)
        return;
    const uint64_t address = reader->uses.at->at->address;
    const LockId lock = lock_at(reader->finder, first, address, has_readers ? LOCK_READ_WRITE : LOCK_MUTEX);
    reader->finder->sync->locks.at[lock].hand_made = true;
    *map_at(&reader->finder->lock_words, key_in(reader->finder, first, address)) = 1U + waited;
    ARRAY_EACH (hold, &reader->holds)
        if (hold->released)
            add_hold(reader, hold, lock);
}

void find_hand_made_locks(Finder *finder) {
    Reader reader = {finder};
    const size_t words = finder->words.subjects.count;
    bool *may_be_lock = NEW(bool, words);
    for (uint32_t word = 0; word < words; word++) {
        if (!(finder->word_kinds.at[word] & (BIT(WORD_SWAP) | BIT(WORD_LOAD))))
            continue;
        gather_word(finder, word, &reader.uses);
        ARRAY_EACH (use, &reader.uses)
            may_be_lock[word] |= use->at->kind == WORD_SWAP || shows_ticket(&reader, use);
        if (may_be_lock[word])
            vote(&reader);
    }
    for (uint32_t word = 0; word < words; word++) {
        if (!may_be_lock[word])
            continue;
        gather_word(finder, word, &reader.uses);
        drop_other_lives(&reader);
        try_lock(&reader);
    }
    free(may_be_lock);
    map_free(&reader.votes);
    map_free(&reader.site_places);
    ARRAY_FREE(&reader.uses);
    ARRAY_FREE(&reader.holds);
    ARRAY_FREE(&reader.sites);
}
