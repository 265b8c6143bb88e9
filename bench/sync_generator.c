#include "sync_generator.h"

#include "index_author.h"

#include <math.h>

enum {
    CPUS = 64,
    LOCKS = 8,
    BLOCKS_ONE_IN = 5,
    MOST_WORK_INSTRS = 4000,
    CALL_INSTRS = 10,
    TURN_US = 2000,
    SLOT_US = 8,
    CALLER_NODE = 1,
    CALLEE_NODE = 2,
};

typedef enum { SITE_TAKE = 0x401000, SITE_RETRY = 0x401010, SITE_RELEASE = 0x401020 } Site;

typedef struct {
    Author author;
    ThreadCode code;
    ThreadTraffic traffic;
    ThreadId id;
    uint32_t threads;
} Actor;

static uint64_t word_address(uint32_t word) {
    return 0x7f0000001000 + UINT64_C(1024) * word;
}

static uint64_t position_of(const Actor *actor) {
    return actor->author.history.facts.total.instrs;
}

static void work_until(Actor *actor, uint64_t time_us, uint64_t most_instrs) {
    author_sight(&actor->author);
    author_work(&actor->author, random_between(&actor->author.random, 1, most_instrs));
    actor->author.time_us = time_us;
    author_sight(&actor->author);
}

static void call_futex(Actor *actor, CallFlag what, uint32_t word, uint64_t returns_us) {
    author_work(&actor->author, 1);
    author_sight(&actor->author);
    author_call(&actor->author, SYSCALL_FUTEX, CALL_MAY_BLOCK | what, word_address(word));
    ARRAY_PUSH(&actor->code.sites, (EventSite){.node = CALLEE_NODE});
    actor->author.time_us = returns_us;
    author_sight(&actor->author);
}

/* An atomic instruction, or a call whose one atomic access comes first unless end_call() moves the last. */
static void operate(Actor *actor, Primitive primitive, uint32_t word, Site site) {
    if (primitive)
        ARRAY_PUSH(&actor->code.operations,
                   (Operation){position_of(actor), word_address(word), word_address(word), 1, 1, CALL_INSTRS,
                               CALLEE_NODE, primitive});
    else
        ARRAY_PUSH(&actor->traffic.accesses, (WordAccess){position_of(actor) + 1, word_address(word), site,
                                                          .node = CALLEE_NODE, .kind = WORD_SWAP});
    author_work(&actor->author, CALL_INSTRS);
}

/* The latest call of the library went on until now. */
static void end_call(Actor *actor) {
    Operation *call = ARRAY_LAST(&actor->code.operations);
    author_work(&actor->author, CALL_INSTRS);
    call->to_last = call->to_return = (uint32_t)(position_of(actor) - call->position);
}

/* Every other thread has its turn in the second half of the round. */
static void pass_on_in_ring(Actor *actor, uint64_t round) {
    const uint64_t wakes_us = (2 * round + actor->id % 2 + 1) * TURN_US;
    work_until(actor, wakes_us, MOST_WORK_INSTRS);
    call_futex(actor, CALL_FUTEX_WAKE, (actor->id + 1) % actor->threads, wakes_us);
    call_futex(actor, CALL_FUTEX_WAIT, actor->id, wakes_us + TURN_US * 3 / 2);
}

/* The threads of a lock come to it one after another, each in a slot of time. */
static void hold_mutex(Actor *actor, uint64_t round, bool hand_made) {
    const uint32_t word = actor->id % LOCKS;
    const uint64_t slot = 1 + round * (actor->threads / LOCKS + 1) + actor->id / LOCKS,
                   start_us = slot * SLOT_US;
    const bool blocks = slot % BLOCKS_ONE_IN == 0 && actor->id >= LOCKS,
               wakes = (slot + 1) % BLOCKS_ONE_IN == 0 && actor->id + LOCKS < actor->threads;
    work_until(actor, blocks ? start_us - SLOT_US / 2 : start_us, MOST_WORK_INSTRS);
    operate(actor, hand_made ? PRIMITIVE_NONE : PRIMITIVE_LOCK, word, SITE_TAKE);
    if (blocks) {
        call_futex(actor, CALL_FUTEX_WAIT, word, start_us);
        if (hand_made)
            operate(actor, PRIMITIVE_NONE, word, SITE_RETRY);
        else
            end_call(actor);
    }
    actor->author.time_us = start_us + SLOT_US - 1;
    author_work(&actor->author, random_between(&actor->author.random, 1, MOST_WORK_INSTRS / 100));
    operate(actor, hand_made ? PRIMITIVE_NONE : PRIMITIVE_UNLOCK, word, SITE_RELEASE);
    if (wakes) {
        call_futex(actor, CALL_FUTEX_WAKE, word, actor->author.time_us);
        if (!hand_made)
            end_call(actor);
    }
}

static void meet_at_barrier(Actor *actor, uint64_t round) {
    const uint32_t waiters = actor->threads - 1;
    const uint64_t start_us = round * (actor->threads + 1) * SLOT_US;
    const bool is_last = actor->id == waiters;
    work_until(actor, start_us + (uint64_t)(actor->id + 1) * SLOT_US, MOST_WORK_INSTRS);
    operate(actor, PRIMITIVE_BARRIER, 0, 0);
    call_futex(actor, is_last ? CALL_FUTEX_WAKE : CALL_FUTEX_WAIT, 0,
               start_us + (uint64_t)(actor->threads + 1) * SLOT_US);
    if (is_last) {
        Event woke = *ARRAY_LAST(&actor->author.history.events);
        woke = (Event){woke.instrs, waiters, woke.sightings, .kind = EVENT_WOKE};
        ARRAY_PUSH(&actor->author.history.events, woke);
        ARRAY_PUSH(&actor->code.sites, (EventSite){.node = CALLEE_NODE});
    }
    end_call(actor);
}

/* No taker blocks in the recording. They have little work, so on enough cores nearly all wait at once. */
static void use_queue(Actor *actor, uint64_t round) {
    enum { PRIME_STRIDE = 7919 };
    const bool takes = actor->id % 2;
    const uint64_t pairs = actor->threads / 2, pair = actor->id / 2;
    const uint64_t seat =
        takes ? (pair * PRIME_STRIDE + random_next(&(Random){round}) % pairs) % pairs : pair;
    work_until(actor, (1 + round * pairs + seat) * SLOT_US + takes,
               takes ? MOST_WORK_INSTRS / 100 : MOST_WORK_INSTRS);
    operate(actor, takes ? PRIMITIVE_SEMAPHORE_WAIT : PRIMITIVE_SEMAPHORE_POST, 0, 0);
}

static void play_round(Actor *actor, Pattern pattern, uint64_t round) {
    if (pattern == PATTERN_RING)
        pass_on_in_ring(actor, round);
    else if (pattern == PATTERN_BARRIER)
        meet_at_barrier(actor, round);
    else if (pattern == PATTERN_QUEUE)
        use_queue(actor, round);
    else
        hold_mutex(actor, round, pattern == PATTERN_HAND_MADE);
}

/* One function that calls another, in which all the synchronising is done. */
static Code *code_of_actors(const Trace *trace, const Actor *actors) {
    Code *code = code_begin_kept(trace);
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, NO_FUNCTION});
    ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
    for (NodeId node = CALLER_NODE; node <= CALLEE_NODE; node++) {
        ARRAY_PUSH(&code->nodes, (Node){node - 1, (FunctionId)code->functions.count});
        ARRAY_PUSH(&code->functions, (Function){memory_format("function%u", node), .module = "generated"});
        ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
    }
    for (ThreadId id = 0; id < trace->threads.count; id++)
        code->pass.threads[id] = actors[id].code;
    code_finish_kept(code);
    return code;
}

bool generate_synchronising(Pattern pattern, uint32_t threads, uint64_t events, Synchronising *made,
                            Error *error) {
    static const double EVENTS_PER_ROUND[PATTERN_COUNT] = {[PATTERN_RING] = 2,
                                                           [PATTERN_MUTEXES] = 2 + 2.0 / BLOCKS_ONE_IN,
                                                           [PATTERN_HAND_MADE] = 2 + 3.0 / BLOCKS_ONE_IN,
                                                           [PATTERN_BARRIER] = 2,
                                                           [PATTERN_QUEUE] = 1};
    const uint64_t rounds = (uint64_t)ceil((double)events / threads / EVENTS_PER_ROUND[pattern]);
    Actor *actors = NEW(Actor, threads);
    Discovery found = {0};
    *made = (Synchronising){.traffic = {NEW(ThreadTraffic, threads), threads}};
    for (ThreadId id = 0; id < threads; id++) {
        Actor *actor = &actors[id];
        *actor = (Actor){{.random = {id}, .cpu = (uint16_t)(id % CPUS)}, .id = id, .threads = threads};
        for (uint64_t round = 0; round < rounds; round++)
            play_round(actor, pattern, round);
        work_until(actor, actor->author.time_us + 1, MOST_WORK_INSTRS);
        authored_add(&found, author_finish(&actor->author, id, CPUS));
        made->traffic.threads[id] = actor->traffic;
        made->events += actor->code.operations.count + actor->traffic.accesses.count +
                        actor->author.history.facts.syscalls;
    }
    made->trace = trace_from_files(&found, error);
    made->code = made->trace ? code_of_actors(made->trace, actors) : NULL;
    discovery_free(&found);
    free(actors);
    return made->trace != NULL;
}
