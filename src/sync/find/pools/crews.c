/* Each family of words is tried on its own, and those that make crews are then taken together. */
#include "sync/find/pools/crews.h"

#include "base/partition.h"

#define SEVERAL BIT(32)

typedef ARRAY(Member) Members;

static Members cut_threads(const Finder *finder, const Looks *looks, Idlings *idlings) {
    Members members = {0};
    for (size_t first = 0, end = 0; first < looks->count; first = end) {
        const ThreadId id = looks->at[first].thread;
        GALLOP(end, i, first, looks->count, looks->at[i].thread == id);
        if (!idlings[id].count)
            idlings[id] = idlings_of(finder, id);
        ARRAY_PUSH(&members, (Member){id, pieces_of(finder, looks->at + first, end - first, &idlings[id]),
                                      &idlings[id]});
    }
    return members;
}

/* The map has the first thread plus 1, and SEVERAL if there are more. */
static void note_user(Map *users, uint64_t key, ThreadId id) {
    uint64_t *user = map_at(users, key);
    *user |= !*user ? id + 1U : *user != id + 1U ? SEVERAL : 0;
}

static bool is_common(const Map *users, const Code *code, NodeId node) {
    return node != ROOT_NODE && map_get(users, code->nodes.at[node].function) & SEVERAL;
}

static bool is_library_arrival(const Sync *sync, const Gate *gate) {
    return is_barrier_arrival(sync, gate) && !sync->locks.at[gate->lock].hand_made;
}

/* All that a thread does between two barriers is its own, if that is one piece. */
static void drop_jobs_at_barriers(const Finder *finder, const Member *member) {
    Positions arrivals = gate_positions(finder, member->thread, is_library_arrival);
    Piece *piece = member->pieces.at;
    for (size_t i = 1; i < arrivals.count; i++) {
        while (piece < ARRAY_LAST(&member->pieces) && piece[1].from <= arrivals.at[i - 1] + PIECE_INSTRS)
            piece++;
        if (piece->kind == PIECE_JOB && piece->from + PIECE_INSTRS > arrivals.at[i - 1] &&
            piece[1].arrived + PIECE_INSTRS > arrivals.at[i])
            piece->kind = PIECE_OWN;
    }
    ARRAY_FREE(&arrivals);
}

/* What only one thread does after a look is no job: it gives jobs out, or goes on after them. */
static void keep_common_jobs(const Code *code, const Members *members) {
    Map frames = {0}, callees = {0}; /* by function */
    ARRAY_EACH (member, members) {
        ARRAY_EACH (piece, &member->pieces) {
            note_user(&frames, code->nodes.at[piece->frame].function, member->thread);
            note_user(&callees, code->nodes.at[piece->callee].function, member->thread);
        }
    }
    ARRAY_EACH (member, members)
        ARRAY_EACH (piece, &member->pieces)
            if (piece->kind == PIECE_JOB && !is_common(&frames, code, piece->frame) &&
                !is_common(&callees, code, piece->callee))
                piece->kind = PIECE_OWN;
    map_free(&frames);
    map_free(&callees);
}

/* It found no job, and did no more than start. */
static bool only_idles(const Member *member) {
    enum { START_INSTRS = 8 * PIECE_INSTRS };
    uint64_t instrs = 0;
    ARRAY_EACH (piece, &member->pieces) {
        if (piece->kind == PIECE_JOB)
            return false;
        instrs += piece->kind == PIECE_OWN ? piece[1].from - piece->from : 0;
    }
    return instrs < START_INSTRS;
}

static uint64_t mix(uint64_t key, uint64_t number) {
    return key * UINT64_C(0x9e3779b97f4a7c15) + number;
}

/* Joins the thread to the first that came with the key. */
static void join_by(Partition *threads, Map *firsts, uint64_t key, ThreadId id) {
    uint64_t *first = map_at(firsts, key);
    *first = *first ? *first : id + 1U;
    partition_join(threads, *first - 1, id);
}

/* Those that put jobs into a queue go to the same word as those that take them, but by other code. */
static Partition join_by_code(const Finder *finder, const Members *members) {
    const Code *code = finder->sync->code;
    Partition alike = {0};
    Map firsts = {0};
    ARRAY_EACH (member, members) {
        const uint32_t process = finder->processes[member->thread];
        ARRAY_EACH (piece, &member->pieces) {
            if (piece->kind != PIECE_JOB)
                continue;
            const uint64_t place =
                (uint64_t)code->nodes.at[piece->look.node].function << 32 | piece->look.site;
            join_by(&alike, &firsts, mix(place, process), member->thread);
            if (piece->callee != ROOT_NODE)
                join_by(&alike, &firsts, mix(code->nodes.at[piece->callee].function, process),
                        member->thread);
        }
    }
    map_free(&firsts);
    return alike;
}

/* It goes on from one word to another, which others take from too. */
static bool steals(const Finder *finder, const Member *member, const Map *takers) {
    ARRAY_EACH (piece, &member->pieces)
        if (piece->kind == PIECE_JOB && piece[-1].kind == PIECE_JOB &&
            piece[-1].look.address != piece->look.address &&
            map_get(takers, key_in(finder, member->thread, piece->look.address)) & SEVERAL)
            return true;
    return false;
}

/* Alike threads are together if they take from the same word, or if one of them steals. */
static Partition join_takers(const Finder *finder, const Members *members) {
    Partition alike = join_by_code(finder, members), together = {0};
    Map takers = {0}, thieves = {0},
        firsts = {0}; /* the first by word; the second by the leader of the alike */
    ARRAY_EACH (member, members) {
        const uint64_t kind = partition_leader(&alike, member->thread);
        ARRAY_EACH (piece, &member->pieces) {
            if (piece->kind != PIECE_JOB)
                continue;
            const uint64_t word = key_in(finder, member->thread, piece->look.address);
            join_by(&together, &firsts, mix(word, kind), member->thread);
            note_user(&takers, word, member->thread);
        }
    }
    ARRAY_EACH (member, members)
        *map_at(&thieves, partition_leader(&alike, member->thread)) |= steals(finder, member, &takers);
    ARRAY_EACH (member, members) {
        const uint64_t kind = partition_leader(&alike, member->thread),
                       taker = map_get(&takers, key_in(finder, member->thread,
                                                       ARRAY_LAST(&member->pieces)->look.address));
        if (map_get(&thieves, kind))
            partition_join(&together, kind, member->thread);
        if (taker && only_idles(member))
            partition_join(&together, (taker & ~SEVERAL) - 1, member->thread);
    }
    partition_free(&alike);
    map_free(&takers);
    map_free(&thieves);
    map_free(&firsts);
    return together;
}

void crew_free(Crew *crew) {
    ARRAY_EACH (member, &crew->members)
        ARRAY_FREE(&member->pieces);
    ARRAY_FREE(&crew->members);
}

/* Threads that take from the same words may be a crew. Leaves in `crews` those that are, or else those
 * that `known` has together. */
static void form_crews(const Finder *finder, const Looks *looks, Partition *known, Crews *crews) {
    Members members = cut_threads(finder, looks, crews->idlings);
    keep_common_jobs(finder->sync->code, &members);
    for (size_t i = 0; known && i < members.count; i++)
        drop_jobs_at_barriers(finder, &members.at[i]);
    Partition takers = known ? (Partition){0} : join_takers(finder, &members);
    Map places = {0};
    ARRAY_EACH (member, &members) {
        uint64_t *place = map_at(&places, partition_leader(known ? known : &takers, member->thread));
        if (!*place) {
            ARRAY_PUSH(&crews->all, (Crew){0});
            *place = crews->all.count;
        }
        Crew *crew = &crews->all.at[*place - 1];
        ARRAY_PUSH(&crew->members, *member);
        ARRAY_EACH (piece, &member->pieces) {
            crew->jobs += piece->kind == PIECE_JOB;
            crew->instrs += piece->kind == PIECE_JOB ? piece[1].from - piece->from : 0;
        }
    }
    size_t kept = 0;
    ARRAY_EACH (crew, &crews->all) {
        if (crew->members.count > 1 && crew->jobs > 1 && crew->instrs)
            crew->kind = known ? CREW_OF_SCHEDULER : crew_kind(finder, crew);
        if (crew->kind != CREW_NONE)
            crews->all.at[kept++] = *crew;
        else
            crew_free(crew);
    }
    crews->all.count = kept;
    map_free(&places);
    partition_free(&takers);
    ARRAY_FREE(&members);
}

static void drop_crews(Crews *crews) {
    ARRAY_EACH (crew, &crews->all)
        crew_free(crew);
    crews->all.count = 0;
}

static int in_thread_order(const void *left, const void *right) {
    const Look *a = left, *b = right;
    return a->thread != b->thread       ? COMPARE(a->thread, b->thread)
           : a->position != b->position ? COMPARE(a->position, b->position)
                                        : COMPARE(a->address, b->address);
}

Crews find_crews(const Finder *finder) {
    const size_t threads = finder->trace->threads.count;
    Families families = find_families(finder);
    Looks telling = {0};
    Partition known = {0};
    Map queued_instrs = {0}; /* by thread: of all jobs of the one queue that it takes from */
    Crews crews = {.idlings = NEW(Idlings, threads), threads};
    ARRAY_EACH (looks, &families) {
        if (looks->count && looks->at->thread != ARRAY_LAST(looks)->thread)
            form_crews(finder, looks, NULL, &crews);
        ARRAY_EACH (crew, &crews.all) {
            ARRAY_EACH (member, &crew->members) {
                size_t next;
                partition_join(&known, member->thread, crew->members.at->thread);
                if (crew->kind == CREW_OF_ONE_QUEUE)
                    *map_at(&queued_instrs, member->thread) = crew->instrs;
                BISECT(next, i, 0, looks->count, looks->at[i].thread < member->thread);
                while (next < looks->count && looks->at[next].thread == member->thread)
                    ARRAY_PUSH(&telling, looks->at[next++]);
            }
        }
        drop_crews(&crews);
        ARRAY_FREE(looks);
    }
    ARRAY_SORT(&telling, in_thread_order);
    form_crews(finder, &telling, &known, &crews);
    ARRAY_EACH (crew, &crews.all)
        if (!is_clearly_more(crew, map_get(&queued_instrs, crew->members.at->thread)))
            crew->kind = CREW_OF_ONE_QUEUE;
    map_free(&queued_instrs);
    partition_free(&known);
    ARRAY_FREE(&telling);
    ARRAY_FREE(&families);
    return crews;
}

void crews_free(Crews *crews) {
    drop_crews(crews);
    ARRAY_FREE(&crews->all);
    for (size_t id = 0; id < crews->thread_count; id++)
        ARRAY_FREE(&crews->idlings[id]);
    free(crews->idlings);
}
