/* Futex words that no known function accounts for: those of Rust, Go, libgomp, malloc and programs' own.
 *
 * The trace has no values, only which instruction touched which word, in each thread's order. An instruction
 * that is ever followed by a wake releases; one that is next to a wait takes. A word is a mutex if every
 * thread's accesses alternate between taking and releasing. It is a barrier if one access leads to a wake or
 * a wait on a word nearby. Any other is a count, which the releasing instructions raise and the others wait
 * for. */
#include "sync/finder.h"
#include "sync/postings.h"

#include <stdlib.h>

enum {
    NEAR_INSTRS = 400, /* between an atomic instruction and the futex call that it decides on */
    NEAR_BYTES = 256,  /* between two words of one barrier */
    TOLERANCE = 20,    /* one access in this many may be out of turn */
};

typedef enum { SITE_RELEASES = 1, SITE_TAKES = 2, SITE_OF_MUTEX = 4 } SiteFlag;

/* An atomic instruction or a futex call. */
typedef struct {
    const Operation *atomic;
    const Event *call;
    ThreadId thread;
    uint32_t place; /* among the postings */
} Access;

typedef struct {
    const Access *first, *end; /* thread by thread, each in order */
    uint64_t address;
} Accesses;

typedef struct {
    uint32_t wakes_nearby, waits_nearby; /* how often one followed an atomic on it */
    bool has_atomics, has_calls, is_settled;
} WordFacts;

typedef struct {
    Finder *finder;
    Map numbers, sites; /* word_key() -> number + 1; word_key() of an instruction -> SiteFlag */
    ARRAY(WordFacts) words;
    Postings postings;      /* by word: twice the place of an operation, or of an event plus 1 */
    uint32_t *leaves;       /* by place among those, for an atomic that futex calls on a nearby word follow:
                               instructions up to the last of them */
    ARRAY(Access) accesses; /* of the word at hand */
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

/* Returns the word's number. */
static uint32_t posting(Reader *reader, ThreadId thread, uint64_t address, size_t place, bool is_call) {
    uint64_t *number = map_at(&reader->numbers, word_key(reader->finder->processes[thread], address));
    if (!*number) {
        ARRAY_PUSH(&reader->words, (WordFacts){0});
        *number = reader->words.count;
    }
    const uint32_t word = (uint32_t)(*number - 1);
    *(is_call ? &reader->words.at[word].has_calls : &reader->words.at[word].has_atomics) = true;
    postings_add(&reader->postings, word, thread, (uint32_t)(2 * place + is_call));
    return word;
}

/* `latest` is the thread's last atomic before the call, and `word` its word. */
static void note_call(Reader *reader, const Access *latest, WordFacts *word, const Event *call) {
    const uint64_t distance = call->instrs - latest->atomic->position, address = latest->atomic->address;
    const bool waits = call->flags & CALL_FUTEX_WAIT;
    if (distance > latest->atomic->to_return + (uint64_t)NEAR_INSTRS)
        return;
    if (address == call->value && distance <= NEAR_INSTRS) {
        *map_at(&reader->sites, site_key(reader, latest)) |= waits ? SITE_TAKES : SITE_RELEASES;
    } else if (address != call->value && address - call->value + NEAR_BYTES <= 2 * (uint64_t)NEAR_BYTES &&
               (waits || distance <= NEAR_INSTRS)) {
        ++*(waits ? &word->waits_nearby : &word->wakes_nearby);
        reader->leaves[latest->place] = (uint32_t)MIN(distance, UINT32_MAX);
    }
}

static bool is_within_library_call(const Operation *latest_call, const Event *event) {
    return latest_call && event->instrs <= latest_call->position + latest_call->to_return;
}

static void gather_thread(Reader *reader, ThreadId id) {
    const ThreadCode *own = thread_code_of(reader->finder, id);
    const History *history = &reader->finder->trace->threads.at[id].history;
    const Operation *latest_call = NULL;
    Access latest = {0};
    uint32_t latest_word = 0;
    for (size_t operations = 0, events = 0;
         operations < own->operations.count || events < history->events.count;) {
        const Event *event = events < history->events.count ? &history->events.at[events] : NULL;
        if (operations < own->operations.count &&
            (!event || own->operations.at[operations].position < event->instrs)) {
            const Operation *operation = &own->operations.at[operations];
            latest_call = operation->primitive ? operation : latest_call;
            latest = (Access){operation->primitive ? NULL : operation, NULL, id,
                              (uint32_t)reader->postings.all.count};
            if (latest.atomic)
                latest_word = posting(reader, id, operation->address, operations, false);
            operations++;
            continue;
        }
        if (event_is_futex(event) && !is_within_library_call(latest_call, event)) {
            if (latest.atomic)
                note_call(reader, &latest, &reader->words.at[latest_word], event);
            posting(reader, id, event->value, events, true);
        }
        events++;
    }
}

/* They last until the next call. */
static Accesses accesses_of(Reader *reader, uint32_t word) {
    reader->accesses.count = 0;
    POSTINGS_EACH (one, &reader->postings, word) {
        const History *history = &reader->finder->trace->threads.at[one.thread].history;
        const bool is_call = one.item % 2;
        ARRAY_PUSH(&reader->accesses,
                   (Access){is_call
                                ? NULL
                                : &thread_code_of(reader->finder, one.thread)->operations.at[one.item / 2],
                            is_call ? &history->events.at[one.item / 2] : NULL, one.thread, one.place});
    }
    const Access *first = reader->accesses.at;
    return (Accesses){first, first + reader->accesses.count,
                      first->atomic ? first->atomic->address : first->call->value};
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
    size_t span = 0;
    ARRAY_EACH (hold, &found->holds) {
        const Thread *thread = &reader->finder->trace->threads.at[hold->asked->thread];
        const int64_t start_us = position_bounds(thread, position_of(hold->taken), &span).end_us;
        const int64_t end_us =
            hold->released ? position_bounds(thread, position_of(hold->released), &span).start_us : 0;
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
static bool is_barrier(const Reader *reader, Accesses word, const WordFacts *facts) {
    const Code *code = reader->finder->sync->code;
    const uint64_t wakes = facts->wakes_nearby;
    if (!wakes || !word.first->atomic || word.first->thread == word.end[-1].thread ||
        2 * wakes > (uint64_t)(word.end - word.first))
        return false;
    const NodeId node = code->threads[word.first->thread].nodes[word.first->atomic->node];
    return facts->waits_nearby ||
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
        const uint64_t leaves = MAX(start + MAX(reader->leaves[access->place], 1), comes_again ? 0 : returns);
        Use *use = add_use(reader, access, lock, leaves, leaves);
        for (size_t i = thread_first_event_from(thread, start + 1);
             i < thread->history.events.count &&
             thread->history.events.at[i].instrs <= start + reader->leaves[access->place];
             i++)
            if (thread->history.events.at[i].kind == EVENT_CALL &&
                thread->history.events.at[i].flags & CALL_FUTEX_WAIT)
                add_wait(reader->finder, access->thread, &thread->history.events.at[i], use);
        add_sync_op(reader->finder, SYNC_ARRIVE, lock, (Point){access->thread, start + 1}, leaves);
    }
}

static bool is_claimed(const Reader *reader, const Access *access) {
    return *lock_of_wait(reader->finder, access->thread, access->call);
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
                add_sync_op(reader->finder, SYNC_TAKE_ALL, lock, (Point){at.thread, at.position + 1}, 0);
        } else if (access->atomic) {
            add_sync_op(reader->finder, site_of(reader, access) & SITE_RELEASES ? SYNC_POST : SYNC_TAKE, lock,
                        at, 0);
        }
    }
}

static bool has_site_of_mutex(const Reader *reader, Accesses word) {
    for (const Access *access = word.first; access < word.end; access++)
        if (site_of(reader, access) & SITE_OF_MUTEX)
            return true;
    return false;
}

/* Whether it is a mutex that had to wait, or a barrier. */
static bool settle_word(Reader *reader, uint32_t number) {
    const WordFacts *facts = &reader->words.at[number];
    if (!facts->has_atomics || (!facts->has_calls && !facts->wakes_nearby))
        return false;
    const Accesses word = accesses_of(reader, number);
    if (facts->has_calls && try_mutex(reader, word))
        return true;
    if (!is_barrier(reader, word, facts))
        return false;
    add_barrier(reader, word);
    return true;
}

/* A mutex that never had to wait is known by the code that it shares with one that did. */
static void settle_other_word(Reader *reader, uint32_t number) {
    const Accesses word = accesses_of(reader, number);
    if (reader->words.at[number].has_calls)
        add_count(reader, word);
    else if (has_site_of_mutex(reader, word))
        try_mutex(reader, word);
}

void find_hand_made_locks(Finder *finder) {
    Reader reader = {finder};
    size_t most_postings = 0;
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        most_postings +=
            finder->trace->threads.at[id].history.events.count + thread_code_of(finder, id)->operations.count;
    ARRAY_RESERVE(&reader.postings.all, most_postings);
    reader.leaves = NEW(uint32_t, most_postings);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++)
        gather_thread(&reader, id);
    for (uint32_t word = 0; word < reader.words.count; word++)
        reader.words.at[word].is_settled = settle_word(&reader, word);
    for (uint32_t word = 0; word < reader.words.count; word++)
        if (!reader.words.at[word].is_settled)
            settle_other_word(&reader, word);
    free(reader.leaves);
    postings_free(&reader.postings);
    ARRAY_FREE(&reader.accesses);
    ARRAY_FREE(&reader.words);
    map_free(&reader.numbers);
    map_free(&reader.sites);
}
