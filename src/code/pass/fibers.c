#include "code/pass/fibers.h"

#include "base/checksum.h"
#include "base/sort.h"

enum { SLOT_REACH_BYTES = 64 }; /* a switch loads its registers from just below the slot */

LinkId stack_link_of(StackLinks *links, Map *places, StackLink link) {
    uint64_t *place = map_at(places, checksum_hash(0, &link, sizeof link));
    if (!*place) {
        ARRAY_PUSH(links, link);
        *place = links->count;
    }
    return (LinkId)*place;
}

void stack_chain(const StackLinks *links, LinkId innermost, LinkIds *chain) {
    chain->count = 0;
    for (LinkId id = innermost; id; id = links->at[id - 1].caller)
        ARRAY_PUSH(chain, id);
}

/* A spell, among those of all threads. */
typedef struct {
    const Spell *spell;
    ThreadId thread;
    uint32_t before;    /* the place of the one that left the stack for it, plus 1 */
    LinkId found, left; /* the callers that it began with, and all frames at its end */
    bool is_met;
} Placed;

typedef struct {
    const Trace *trace;
    Fibers *const *fibers;
    ARRAY(Placed) all;
    StackLinks links; /* everyone's */
    Map places;
    LinkIds chain;
} Adopter;

static LinkId copy_chain(Adopter *adopter, const StackLinks *from, LinkId innermost, StackLinks *to,
                         Map *places, LinkId caller) {
    stack_chain(from, innermost, &adopter->chain);
    for (size_t i = adopter->chain.count; i-- > 0;) {
        const StackLink *link = &from->at[adopter->chain.at[i] - 1];
        caller = stack_link_of(to, places, (StackLink){link->slot, link->return_address, caller});
    }
    return caller;
}

/* Pairing */

/* One end of a spell. */
typedef struct {
    uint64_t key; /* first a time, and then the stack's */
    uint64_t stack, position;
    Bounds bounds;
    uint32_t placed;
    ThreadId thread;
} Edge;

typedef ARRAY(Edge) Edges;

static uint64_t stack_key(const Thread *thread, uint64_t key, uint64_t return_address) {
    return checksum_hash(0, (uint64_t[]){key, return_address, thread->history.facts.pid, thread->workload},
                         4 * sizeof(uint64_t));
}

static void add_edge(const Adopter *adopter, Edges *edges, const Placed *placed, uint64_t position,
                     uint64_t stack) {
    const Thread *thread = &adopter->trace->threads.at[placed->thread];
    size_t span = 0;
    const uint64_t time_ns = position_time_ns(thread, position, &span);
    ARRAY_PUSH(edges, (Edge){time_ns, stack, position, span_bounds(thread, span),
                             (uint32_t)(placed - adopter->all.at), placed->thread});
}

static void sort_by_stack(Edges *edges) {
    ARRAY_SORT_BY_KEY(edges);
    ARRAY_EACH (edge, edges)
        edge->key = edge->stack;
    ARRAY_SORT_BY_KEY(edges);
}

static bool surely_precedes(const Edge *a, const Edge *b) {
    return a->thread == b->thread ? a->position <= b->position : a->bounds.end_us < b->bounds.start_us;
}

/* Passes over those that nothing resumed. Of two whose order is unknown, one that is sure to precede comes
 * first. */
static Edge *next_leaving(Edge *leaving, const Edge *end, const Edge *coming) {
    while (leaving < end && leaving->key < coming->key)
        leaving++;
    for (; end - leaving > 1 && leaving[1].key == coming->key && surely_precedes(&leaving[1], coming);
         leaving++) {
        if (!surely_precedes(leaving, &leaving[1])) {
            const Edge later = leaving[0];
            leaving[0] = leaving[1];
            leaving[1] = later;
            break;
        }
    }
    return leaving;
}

/* Leaving and resuming one stack at one place take turns, so they pair in order even where times are rough.
 */
static void pair_spells(Adopter *adopter) {
    Edges leavings = {0}, comings = {0};
    Map stacks = {0};
    ARRAY_EACH (placed, &adopter->all) {
        const Spell *spell = placed->spell;
        const StackLink *top =
            spell->left ? &adopter->fibers[placed->thread]->left.at[spell->left - 1] : NULL;
        if (top) {
            add_edge(adopter, &leavings, placed, spell->end,
                     stack_key(&adopter->trace->threads.at[placed->thread],
                               spell->is_goroutine ? spell->key : top->slot, top->return_address));
            *map_at(&stacks, ARRAY_LAST(&leavings)->stack) = 1;
        }
    }
    ARRAY_EACH (placed, &adopter->all) {
        for (uint64_t above = 0; placed->spell->target && above <= SLOT_REACH_BYTES;
             above += sizeof(uint32_t)) {
            const uint64_t stack = stack_key(&adopter->trace->threads.at[placed->thread],
                                             placed->spell->key + above, placed->spell->target);
            if (map_get(&stacks, stack)) {
                add_edge(adopter, &comings, placed, placed->spell->start, stack);
                break;
            }
        }
    }
    sort_by_stack(&leavings);
    sort_by_stack(&comings);
    Edge *leaving = leavings.at, *end = leavings.count ? ARRAY_LAST(&leavings) + 1 : leaving;
    ARRAY_EACH (coming, &comings) {
        leaving = next_leaving(leaving, end, coming);
        if (leaving < end && leaving->key == coming->key && !surely_precedes(coming, leaving))
            adopter->all.at[coming->placed].before = leaving++->placed + 1;
    }
    ARRAY_FREE(&leavings);
    ARRAY_FREE(&comings);
    map_free(&stacks);
}

/* Stacks */

static void build_stack(Adopter *adopter, Placed *placed) {
    const Spell *spell = placed->spell;
    const LinkId parked = placed->before ? adopter->all.at[placed->before - 1].left : 0;
    LinkId base = placed->found = parked ? adopter->links.at[parked - 1].caller : 0;
    for (uint32_t returns = spell->returns;
         base && (spell->is_goroutine ? returns-- > 0 : adopter->links.at[base - 1].slot <= spell->reach);)
        base = adopter->links.at[base - 1].caller;
    placed->left = copy_chain(adopter, &adopter->fibers[placed->thread]->left, spell->left, &adopter->links,
                              &adopter->places, base);
}

static void build_stacks(Adopter *adopter) {
    ARRAY(size_t) waiting = {0};
    for (size_t last = 1; last <= adopter->all.count; last++) {
        for (size_t next = last; next && !adopter->all.at[next - 1].is_met;
             next = adopter->all.at[next - 1].before) {
            adopter->all.at[next - 1].is_met = true;
            ARRAY_PUSH(&waiting, next - 1);
        }
        while (waiting.count)
            build_stack(adopter, &adopter->all.at[waiting.at[--waiting.count]]);
    }
    ARRAY_FREE(&waiting);
}

static uint64_t adoptions_hash(const Fibers *fibers) {
    return checksum_hash(checksum_hash(0, fibers->adopted.at, fibers->adopted.count * sizeof(StackLink)),
                         fibers->adoptions.at, fibers->adoptions.count * sizeof(Adoption));
}

/* A thread that kept each of its stacks itself needs no adoptions. */
static bool hand_over(Adopter *adopter, ThreadId id, size_t first) {
    Fibers *fibers = adopter->fibers[id], old = *fibers;
    Map places = {0};
    bool needs_any = false;
    *fibers = (Fibers){old.spells, old.left};
    for (size_t i = first; i < first + old.spells.count; i++) {
        const Placed *placed = &adopter->all.at[i];
        needs_any |=
            placed->before && (!placed->spell->was_kept || adopter->all.at[placed->before - 1].thread != id);
    }
    for (size_t i = first; needs_any && i < first + old.spells.count; i++) {
        const Placed *placed = &adopter->all.at[i];
        const LinkId callers =
            copy_chain(adopter, &adopter->links, placed->found, &fibers->adopted, &places, 0);
        if (placed->before)
            ARRAY_PUSH(&fibers->adoptions, (Adoption){placed->spell->start, callers});
    }
    const bool changed = adoptions_hash(&old) != adoptions_hash(fibers);
    ARRAY_FREE(&old.adoptions);
    ARRAY_FREE(&old.adopted);
    map_free(&places);
    return changed;
}

void fibers_adopt(const Trace *trace, Fibers *const *fibers, bool *changed) {
    Adopter adopter = {trace, fibers};
    for (ThreadId id = 0; id < trace->threads.count; id++)
        ARRAY_EACH (spell, &fibers[id]->spells)
            ARRAY_PUSH(&adopter.all, (Placed){spell, id});
    pair_spells(&adopter);
    build_stacks(&adopter);
    size_t first = 0;
    for (ThreadId id = 0; id < trace->threads.count; first += fibers[id++]->spells.count)
        changed[id] = hand_over(&adopter, id, first);
    ARRAY_FREE(&adopter.all);
    ARRAY_FREE(&adopter.links);
    ARRAY_FREE(&adopter.chain);
    map_free(&adopter.places);
}

static bool are_in_order(const StackLinks *links) {
    bool sound = true;
    ARRAY_EACH (link, links)
        sound &= link->caller <= link - links->at;
    return sound;
}

bool fibers_are_sound(const Fibers *fibers) {
    bool sound = are_in_order(&fibers->left) && are_in_order(&fibers->adopted);
    ARRAY_EACH (spell, &fibers->spells)
        sound &= spell->left <= fibers->left.count;
    ARRAY_EACH (adoption, &fibers->adoptions)
        sound &= adoption->callers <= fibers->adopted.count;
    return sound;
}
