/* Futex words that no known function accounts for: those of Rust, Go, libgomp, malloc and programs' own.
 *
 * The trace has no values, only which instruction touched which word, in each thread's order. An instruction
 * that is ever followed by a wake releases; one that is next to a wait takes. A word is a mutex if every
 * thread's accesses alternate between taking and releasing. It is a barrier if one access leads to a wake or
 * a wait on a word nearby. Any other is a count, which the releasing instructions raise and the others wait
 * for. */
#include "sync/finder.h"

#include <stdlib.h>

enum {
    NEAR_INSTRS = 400, /* between an atomic instruction and the futex call that it decides on */
    NEAR_BYTES = 256,  /* between two words of one barrier */
    TOLERANCE = 20,    /* one access in this many may be out of turn */
};

typedef enum { SITE_RELEASES = 1, SITE_TAKES = 2, SITE_OF_MUTEX = 4 } SiteFlag;

/* An atomic instruction or a futex call. */
typedef struct {
    uint64_t word; /* its number; the key to sort by */
    const Operation *atomic;
    const Event *call;
    ThreadId thread;
    uint32_t leaves; /* for an atomic that futex calls on a nearby word follow: instructions up to the last of
                        them */
} Access;

typedef struct {
    const Access *first, *end; /* thread by thread, each in order */
    uint64_t address;
} Accesses;

typedef struct {
    Finder *finder;
    ARRAY(Access) accesses;
    Map words, sites;               /* word_key() -> number + 1; word_key() of an instruction -> SiteFlag */
    Map wakes_nearby, waits_nearby; /* by word number: how often one followed an atomic on it */
} Reader;

static uint64_t position_of(const Access *access) {
    return access->atomic ? access->atomic->position + 1 : access->call->instrs;
}

static bool is_wait(const Access *access) {
    return access->call && access->call->flags & CALL_FUTEX_WAIT;
}

static uint64_t site_key(const Reader *reader, const Access *access) {
    return word_key(reader->finder->processes[access->thread], access->atomic->last_address);
}

static uint64_t site_of(const Reader *reader, const Access *access) {
    return access->atomic ? map_get(&reader->sites, site_key(reader, access)) : 0;
}

/* Gathering */

static uint64_t word_number(Reader *reader, ThreadId thread, uint64_t address) {
    uint64_t *number = map_at(&reader->words, word_key(reader->finder->processes[thread], address));
    *number = *number ? *number : reader->words.count;
    return *number - 1;
}

/* `latest` is the thread's last atomic before the call, or NULL. */
static void note_call(Reader *reader, Access *latest, const Event *call) {
    const uint64_t distance = latest ? call->instrs - latest->atomic->position : UINT64_MAX;
    if (!latest || distance > latest->atomic->to_return + (uint64_t)NEAR_INSTRS)
        return;
    const uint64_t address = latest->atomic->address;
    const bool waits = call->flags & CALL_FUTEX_WAIT;
    if (address == call->value && distance <= NEAR_INSTRS) {
        *map_at(&reader->sites, site_key(reader, latest)) |= waits ? SITE_TAKES : SITE_RELEASES;
    } else if (address != call->value && address - call->value + NEAR_BYTES <= 2 * (uint64_t)NEAR_BYTES &&
               (waits || distance <= NEAR_INSTRS)) {
        ++*map_at(waits ? &reader->waits_nearby : &reader->wakes_nearby, latest->word);
        latest->leaves = (uint32_t)MIN(distance, UINT32_MAX);
    }
}

static bool is_within_library_call(const Operation *latest_call, const Event *event) {
    return latest_call && event->instrs <= latest_call->position + latest_call->to_return;
}

static void gather_thread(Reader *reader, ThreadId id) {
    const Code *code = reader->finder->sync->code;
    const Operation *operation = code ? code_of_thread(code, id)->operations.at : NULL, *latest_call = NULL;
    const Event *event = reader->finder->trace->threads.at[id].history.events.at;
    size_t operations = code ? code_of_thread(code, id)->operations.count : 0,
           events = reader->finder->trace->threads.at[id].history.events.count;
    size_t latest = SIZE_MAX;
    while (operations || events) {
        if (operations && (!events || operation->position < event->instrs)) {
            latest_call = operation->primitive ? operation : latest_call;
            latest = operation->primitive ? SIZE_MAX : reader->accesses.count;
            if (!operation->primitive)
                ARRAY_PUSH(&reader->accesses,
                           (Access){word_number(reader, id, operation->address), operation, NULL, id});
            operation++;
            operations--;
            continue;
        }
        if (event_is_futex(event) && !is_within_library_call(latest_call, event)) {
            note_call(reader, latest == SIZE_MAX ? NULL : &reader->accesses.at[latest], event);
            ARRAY_PUSH(&reader->accesses, (Access){word_number(reader, id, event->value), NULL, event, id});
        }
        event++;
        events--;
    }
}

/* Mutexes */

typedef struct {
    const Access *asked, *taken, *released; /* the last is NULL while it is held */
} Hold;

typedef struct {
    ARRAY(Hold) holds;
    uint64_t out_of_turn;
} Alternation;

/* A slow path that succeeds at once looks like a release. The true release that follows corrects that. */
static void follow_atomic(const Reader *reader, Accesses word, const Access *access, Hold *hold,
                          Alternation *found) {
    const uint64_t site = site_of(reader, access);
    const bool releases = site & SITE_RELEASES;
    const bool by_wait =
        (access > word.first && access[-1].thread == access->thread && is_wait(&access[-1])) ||
        (access + 1 < word.end && access[1].thread == access->thread && is_wait(&access[1]));
    if (hold && !hold->released && !releases && (site & SITE_TAKES || by_wait)) {
        hold->taken = access;
    } else if (hold && !hold->released) {
        hold->released = access;
    } else if (!releases) {
        ARRAY_PUSH(&found->holds, (Hold){access, access});
    } else if (hold && !(site_of(reader, hold->released) & SITE_RELEASES)) {
        *hold = (Hold){hold->asked, hold->released, access};
    } else {
        found->out_of_turn += access > word.first && access[-1].thread == access->thread;
    }
}

static Alternation alternate(const Reader *reader, Accesses word) {
    Alternation found = {0};
    for (const Access *access = word.first; access < word.end; access++) {
        Hold *hold = found.holds.count && ARRAY_LAST(&found.holds)->asked->thread == access->thread
                         ? ARRAY_LAST(&found.holds)
                         : NULL;
        if (access->atomic)
            follow_atomic(reader, word, access, hold, &found);
        else
            found.out_of_turn += !hold || is_wait(access) == (hold->released != NULL);
    }
    return found;
}

/* How many holds certainly began while another was on. */
static uint64_t count_overlaps(const Reader *reader, const Alternation *found) {
    KeyedList certain = {0};
    ARRAY_EACH (hold, &found->holds) {
        const Thread *thread = &reader->finder->trace->threads.at[hold->asked->thread];
        const int64_t start_us = position_bounds(thread, position_of(hold->taken)).end_us;
        const int64_t end_us =
            hold->released ? position_bounds(thread, position_of(hold->released)).start_us : 0;
        if (start_us < end_us)
            ARRAY_PUSH(&certain, (Keyed){(uint64_t)start_us, (uint64_t)end_us});
    }
    ARRAY_SORT_BY_KEY(&certain);
    uint64_t overlaps = 0;
    for (size_t i = 1; i < certain.count; i++)
        overlaps += certain.at[i].key < certain.at[i - 1].value;
    ARRAY_FREE(&certain);
    return overlaps;
}

static LockId add_lock(const Reader *reader, Accesses word, LockKind kind) {
    const LockId lock = lock_at(reader->finder, word.first->thread, word.address, kind);
    reader->finder->sync->locks.at[lock].hand_made = true;
    return lock;
}

static Use *add_use(const Reader *reader, const Access *access, LockId lock, uint64_t taken,
                    uint64_t released) {
    const Code *code = reader->finder->sync->code;
    ThreadSync *own = &reader->finder->sync->threads[access->thread];
    NodeId node = access->atomic ? code->threads[access->thread].nodes[access->atomic->node]
                  : code         ? node_of_event(code, access->thread, access->call)
                                 : ROOT_NODE;
    /* A function that returns with the lock held only takes it for its caller. */
    if (access->atomic && node != ROOT_NODE && released > taken &&
        access->atomic->position + access->atomic->to_return < released)
        node = code->nodes.at[node].parent;
    ARRAY_PUSH(&own->uses,
               (Use){position_of(access) - (position_of(access) > 0), taken, released, 0, lock, node});
    return ARRAY_LAST(&own->uses);
}

static bool try_mutex(Reader *reader, Accesses word) {
    Alternation found = alternate(reader, word);
    uint64_t released = 0;
    ARRAY_EACH (hold, &found.holds)
        released += hold->released && site_of(reader, hold->released) & SITE_RELEASES;
    const bool is_mutex =
        released && (found.out_of_turn + count_overlaps(reader, &found)) * TOLERANCE <= found.holds.count;
    const LockId lock = is_mutex ? add_lock(reader, word, LOCK_MUTEX) : NO_LOCK;
    for (const Hold *hold = found.holds.at; is_mutex && hold < found.holds.at + found.holds.count; hold++) {
        Use *use = add_use(reader, hold->asked, lock, position_of(hold->taken),
                           position_of(hold->released ? hold->released : hold->taken));
        for (const Access *access = hold->asked;
             access < word.end && access->thread == hold->asked->thread && access != hold->released; access++)
            if (is_wait(access))
                add_wait(reader->finder, access->thread, access->call, use);
        if (hold->released && site_of(reader, hold->released) & SITE_RELEASES)
            *map_at(&reader->sites, site_key(reader, hold->released)) |= SITE_OF_MUTEX;
    }
    ARRAY_FREE(&found.holds);
    return is_mutex;
}

/* Barriers and counts */

/* The last to arrive wakes the others. Where they all spin instead of waiting, only the library tells. */
static bool is_barrier(const Reader *reader, Accesses word) {
    const Code *code = reader->finder->sync->code;
    const uint64_t wakes = map_get(&reader->wakes_nearby, word.first->word);
    if (!wakes || !word.first->atomic || word.first->thread == word.end[-1].thread ||
        2 * wakes > (uint64_t)(word.end - word.first))
        return false;
    const NodeId node = code->threads[word.first->thread].nodes[word.first->atomic->node];
    return map_get(&reader->waits_nearby, word.first->word) ||
           (node != ROOT_NODE && text_starts_with(node_function(code, node)->module, "libgomp"));
}

static void add_barrier(const Reader *reader, Accesses word) {
    const LockId lock = add_lock(reader, word, LOCK_BARRIER);
    for (const Access *access = word.first; access < word.end; access++) {
        if (!access->atomic)
            continue;
        const Thread *thread = &reader->finder->trace->threads.at[access->thread];
        const uint64_t start = access->atomic->position, returns = start + access->atomic->to_return;
        const bool comes_again =
            access + 1 < word.end && access[1].thread == access->thread && position_of(&access[1]) <= returns;
        const uint64_t leaves = MAX(start + MAX(access->leaves, 1), comes_again ? 0 : returns);
        Use *use = add_use(reader, access, lock, leaves, leaves);
        for (size_t i = thread_first_event_from(thread, start + 1);
             i < thread->history.events.count &&
             thread->history.events.at[i].instrs <= start + access->leaves;
             i++)
            if (thread->history.events.at[i].kind == EVENT_CALL &&
                thread->history.events.at[i].flags & CALL_FUTEX_WAIT)
                add_wait(reader->finder, access->thread, &thread->history.events.at[i], use);
        add_deed(reader->finder, DEED_ARRIVE, lock, (Point){access->thread, start + 1}, leaves);
    }
}

static bool is_claimed(const Reader *reader, const Access *access) {
    return reader->finder
        ->event_locks[access->thread]
                     [access->call - reader->finder->trace->threads.at[access->thread].history.events.at];
}

/* A word that is waited on and never woken by a call is a join's, and no lock. */
static void add_count(const Reader *reader, Accesses word) {
    bool has_waits = false, has_wakes = false, has_takers = false, has_givers = false;
    for (const Access *access = word.first; access < word.end; access++) {
        has_waits |= is_wait(access) && !is_claimed(reader, access);
        has_wakes |= access->call && !is_wait(access);
        has_givers |= site_of(reader, access) & SITE_RELEASES;
        has_takers |= access->atomic && !(site_of(reader, access) & SITE_RELEASES);
    }
    if (!has_waits || !has_wakes)
        return;
    const LockId lock = add_lock(reader, word, LOCK_FUTEX);
    for (const Access *access = word.first; access < word.end; access++) {
        const Point at = {access->thread, position_of(access)};
        if (is_wait(access) && !is_claimed(reader, access)) {
            add_wait(reader->finder, access->thread, access->call,
                     add_use(reader, access, lock, at.position, at.position));
            if (has_givers && !has_takers && !(access->call->flags & CALL_FAILED))
                add_deed(reader->finder, DEED_TAKE_ALL, lock, (Point){at.thread, at.position + 1}, 0);
        } else if (access->atomic) {
            add_deed(reader->finder, site_of(reader, access) & SITE_RELEASES ? DEED_GIVE : DEED_TAKE, lock,
                     at, 0);
        }
    }
}

static bool has_any(const Reader *reader, Accesses word, bool call, SiteFlag flag) {
    for (const Access *access = word.first; access < word.end; access++)
        if (call ? access->call != NULL : site_of(reader, access) & flag)
            return true;
    return false;
}

static Accesses next_word(const Reader *reader, const Access *first) {
    Accesses word = {first, first, first->atomic ? first->atomic->address : first->call->value};
    while (word.end < reader->accesses.at + reader->accesses.count && word.end->word == first->word)
        word.end++;
    return word;
}

void find_hand_made_locks(Finder *finder) {
    Reader reader = {finder};
    ARRAY_RESERVE(&reader.accesses, finder->trace->syscalls);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        gather_thread(&reader, id);
    ARRAY_SORT_BY_KEY(&reader.accesses);
    bool *settled = NEW(bool, reader.words.count);
    for (size_t at = 0; at < reader.accesses.count;) {
        const Accesses word = next_word(&reader, &reader.accesses.at[at]);
        settled[word.first->word] = has_any(&reader, word, true, 0) && try_mutex(&reader, word);
        if (!settled[word.first->word] && (settled[word.first->word] = is_barrier(&reader, word)))
            add_barrier(&reader, word);
        at += (size_t)(word.end - word.first);
    }
    /* A mutex that never had to wait is known by the code that it shares with one that did. */
    for (size_t at = 0; at < reader.accesses.count;) {
        const Accesses word = next_word(&reader, &reader.accesses.at[at]);
        if (!settled[word.first->word] && has_any(&reader, word, true, 0))
            add_count(&reader, word);
        else if (!settled[word.first->word] && has_any(&reader, word, false, SITE_OF_MUTEX))
            try_mutex(&reader, word);
        at += (size_t)(word.end - word.first);
    }
    free(settled);
    ARRAY_FREE(&reader.accesses);
    Map *const maps[] = {&reader.words, &reader.sites, &reader.wakes_nearby, &reader.waits_nearby};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
}
