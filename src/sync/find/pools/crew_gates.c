/* Cuts the threads of crews into what can be dealt. That gives the lower end of the range. The upper end
 * keeps the recorded shares, and with them the waits of one member for another, which become doubts. */
#include "sync/find/pools/crew_sources.h"

typedef enum { STRAND_OWN, STRAND_JOBS, STRAND_COUNT } Strand;

typedef struct {
    Finder *finder;
    const Crews *crews;
    uint32_t *crew_of;      /* by thread: the crew's number from 1, or 0 */
    const Member **members; /* by thread, or NULL */
    KeyedList *waits;       /* by thread: the positions of those that stay */
    Contacts *contacts;     /* by crew */
    Map signallers;         /* by counter, and below it a crew's number: whether it signals that counter */

    /* Of the crew and the thread at hand. */
    const Crew *crew;
    uint32_t pool;
    ThreadId thread;
    uint64_t last_cut;
    Strand strand;            /* since that */
    Gate ended[STRAND_COUNT]; /* each holds once all of its strand so far have ended */
} Dealer;

static uint64_t counter_key(const Gate *gate, uint32_t crew) {
    return (uint64_t)gate->object << 32 | crew;
}

/* Waits */

/* Whether the thread is in the scheduler there, and not on its way to work of its own. */
static bool seeks_job(const Crew *crew, const Pieces *pieces, uint64_t position) {
    const Piece *piece = piece_at(pieces, position);
    if (piece->kind != PIECE_IDLE && piece[1].arrived <= position + PIECE_INSTRS / 2)
        piece++;
    else if (piece->kind == PIECE_JOB && position > piece->from + NEAR_INSTRS)
        return false;
    while (piece < ARRAY_LAST(pieces) && piece->kind != PIECE_JOB && !is_own_work(crew, piece))
        piece++;
    return piece->kind != PIECE_OWN;
}

static bool is_between_jobs(const Pieces *pieces, uint64_t position) {
    const Piece *piece = piece_at(pieces, position + ADJACENT_INSTRS);
    return piece->kind == PIECE_IDLE || (piece->kind == PIECE_JOB && position <= piece->from);
}

static Gate no_gate(const Gate *gate) {
    return (Gate){gate_order(gate_position(gate), GATE_RESUME), .lock = NO_LOCK, CAUSE_NONE};
}

/* With one queue, the members' waits for each other are dropped, and otherwise they become doubts. */
static void sift_waits(Dealer *dealer, const Member *member) {
    Finder *finder = dealer->finder;
    const uint32_t crew = dealer->crew_of[member->thread];
    const Pool *pool = &finder->sync->pools.at[dealer->pool];
    KeyedList waits = {0};
    ARRAY_EACH (gate, &finder->events[member->thread].gates) {
        if (gate->cause == CAUSE_DOUBT && gate_kind(gate) == GATE_AWAIT && !pool->is_crew &&
            is_between_jobs(&member->pieces, gate_position(gate)))
            *gate = no_gate(gate);
        if (!gate_blocks(gate))
            continue;
        if (gate->cause != CAUSE_END && gate->cause != CAUSE_PERMIT &&
            map_get(&dealer->signallers, counter_key(gate, crew)) &&
            seeks_job(dealer->crew, &member->pieces, gate_position(gate)))
            *gate = pool->is_crew
                        ? (Gate){gate->order, gate->object, gate->count, NO_LOCK, CAUSE_DOUBT, pool->doubt}
                        : no_gate(gate);
        else
            ARRAY_PUSH(&waits, (Keyed){gate_position(gate)});
    }
    ARRAY_EACH (link, &finder->sync->threads[member->thread].links) {
        if (link->hands_over)
            continue;
        link->hands_over = link->kind == LINK_WAKE && dealer->crew_of[link->from] == crew &&
                           seeks_job(dealer->crew, &member->pieces, link->to_position);
        if (link->hands_over && pool->is_crew)
            add_order(finder, (Point){link->from, link->from_position}, (Point){link->to, link->to_position},
                      CAUSE_DOUBT, pool->doubt);
        if (!link->hands_over)
            ARRAY_PUSH(&waits, (Keyed){link->to_position});
    }
    dealer->waits[member->thread] = waits;
}

/* Contacts */

/* NULL if the thread is in no crew. */
static const Piece *piece_of(const Dealer *dealer, Point point) {
    const Member *member = dealer->members[point.thread];
    return member ? piece_at(&member->pieces, point.position) : NULL;
}

/* A signal for a crew comes in if it is another thread's, or part of a member's own work. */
static void signal_in(const Dealer *dealer, Point from, uint32_t crew) {
    const bool is_member = dealer->crew_of[from.thread] == crew;
    const Piece *piece = is_member ? piece_of(dealer, from) : NULL;
    if (crew && (!is_member || is_own_work(&dealer->crews->all.at[crew - 1], piece)))
        ARRAY_PUSH(&dealer->contacts[crew - 1].in, (Contact){from, piece});
}

static void signal_out(const Dealer *dealer, Point from) {
    const Piece *piece = piece_of(dealer, from);
    if (piece && from.position)
        ARRAY_PUSH(&dealer->contacts[dealer->crew_of[from.thread] - 1].out, (Contact){from, piece});
}

/* What comes in is found before any wait becomes a doubt, and any store that a member reads will do. What
 * goes out is found after. */
static void find_contacts(Dealer *dealer, bool come_in) {
    const Finder *finder = dealer->finder;
    Map waiters = {0}; /* by counter: 1 plus the highest number of a crew that awaits it */
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        ARRAY_EACH (link, &finder->sync->threads[id].links) {
            if (link->kind != LINK_WAKE || link->hands_over)
                continue;
            if (come_in)
                signal_in(dealer, (Point){link->from, link->from_position}, dealer->crew_of[id]);
            else
                signal_out(dealer, (Point){link->from, link->from_position});
        }
        ARRAY_EACH (gate, &finder->events[id].gates) {
            const bool counts = come_in ? gate_kind(gate) == GATE_AWAIT : gate_blocks(gate);
            uint64_t *waiter = counts ? map_at(&waiters, gate->object) : NULL;
            if (waiter)
                *waiter = MAX(*waiter, dealer->crew_of[id] + 1U);
        }
    }
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        ARRAY_EACH (gate, &finder->events[id].gates) {
            const uint64_t waiter = gate_kind(gate) == GATE_SIGNAL ? map_get(&waiters, gate->object) : 0;
            if (waiter && come_in) {
                *map_at(&dealer->signallers, counter_key(gate, dealer->crew_of[id])) = 1;
                signal_in(dealer, (Point){id, gate_position(gate)}, (uint32_t)waiter - 1);
            } else if (waiter) {
                signal_out(dealer, (Point){id, gate_position(gate)});
            }
        }
    }
    map_free(&waiters);
}

/* Cuts */

/* What follows can go to another thread. It comes after all that its own thread did before, but for jobs. Its
 * turn comes as in the recording at `turn`. */
static void cut(Dealer *dealer, uint64_t position, uint64_t turn, Strand strand) {
    Finder *finder = dealer->finder;
    const Point at = {dealer->thread, position};
    if (position <= dealer->last_cut)
        return;
    Gate *ended = &dealer->ended[dealer->strand];
    ended->count++;
    add_gate(finder, at, GATE_SIGNAL, *ended);
    add_gate(
        finder, at, GATE_JOB,
        (Gate){.object = dealer->pool, (uint32_t)MIN(turn - position, UINT32_MAX - 1), NO_LOCK, CAUSE_NONE});
    add_gate(finder, at, GATE_AWAIT, dealer->ended[STRAND_OWN]);
    dealer->last_cut = position;
    dealer->strand = strand;
}

/* Its own work, and its end, may need its jobs too. */
static void cut_after_jobs(Dealer *dealer, uint64_t position) {
    cut(dealer, position, position + 1, STRAND_OWN);
    if (position == dealer->last_cut && dealer->ended[STRAND_JOBS].count)
        add_gate(dealer->finder, (Point){dealer->thread, position}, GATE_AWAIT, dealer->ended[STRAND_JOBS]);
}

/* A thread that waits in the scheduler is free for other jobs meanwhile. */
static void cut_member(Dealer *dealer, const Member *member) {
    KeyedList waits = dealer->waits[member->thread];
    ARRAY_SORT_BY_KEY(&waits);
    const Piece *last = ARRAY_LAST(&member->pieces);
    const uint64_t instrs = thread_instrs(&dealer->finder->trace->threads.at[member->thread]);
    size_t next = 0;
    dealer->thread = member->thread;
    dealer->last_cut = 0;
    dealer->strand = STRAND_OWN;
    for (Gate *ended = dealer->ended; ended < dealer->ended + STRAND_COUNT; ended++)
        *ended = (Gate){.object = dealer->finder->sync->counter_count++, 0, NO_LOCK, CAUSE_COUNT};
    for (const Piece *piece = member->pieces.at + 1; piece <= last; piece++) {
        for (; next < waits.count && waits.at[next].key < (piece < last ? piece->from : instrs); next++) {
            const Point at = {member->thread, waits.at[next].key};
            if (waits.at[next].value == WAIT_FOR_JOBS)
                cut_after_jobs(dealer, at.position);
            else if (at.position >= piece->arrived - MIN(piece->arrived, NEAR_INSTRS) ||
                     piece[-1].kind != PIECE_JOB)
                cut(dealer, outside_holds(dealer->finder, at), at.position + 1, STRAND_OWN);
        }
        if (piece->kind == PIECE_JOB)
            cut(dealer, piece->from, piece->from + 1, STRAND_JOBS);
        else if (piece[-1].kind != PIECE_OWN && is_own_work(dealer->crew, piece))
            cut_after_jobs(dealer, piece->from);
    }
    cut_after_jobs(dealer, instrs - 1);
    ARRAY_FREE(&waits);
}

/* Its middle job stands for all. */
static void add_pool(Finder *finder, const Crew *crew) {
    uint64_t instrs = 0;
    ARRAY_EACH (member, &crew->members) {
        ARRAY_EACH (piece, &member->pieces) {
            instrs += piece->kind == PIECE_JOB ? piece[1].from - piece->from : 0;
            if (2 * instrs <= crew->instrs)
                continue;
            const Look *look = &piece->look;
            const Hold *hold = hold_at(finder, (Point){look->thread, look->position}, NULL);
            const bool is_unsure = crew->kind == CREW_OF_SCHEDULER;
            const uint16_t doubt = is_unsure
                                       ? add_doubt(finder, (Doubt){0, crew->jobs - 1, look->thread,
                                                                   piece->work, look->node, DOUBT_SHARE})
                                       : 0;
            ARRAY_PUSH(&finder->sync->pools,
                       (Pool){look->address, hold && hold->address == look->address ? hold->lock : NO_LOCK,
                              look->thread, look->node, (uint32_t)crew->members.count, crew->jobs,
                              crew->instrs, .is_crew = is_unsure, doubt});
            return;
        }
    }
}

static void each_member(Dealer *dealer, void (*take)(Dealer *dealer, const Member *member)) {
    dealer->pool = (uint32_t)(dealer->finder->sync->pools.count - dealer->crews->all.count);
    ARRAY_EACH (crew, &dealer->crews->all) {
        dealer->crew = crew;
        ARRAY_EACH (member, &crew->members)
            take(dealer, member);
        dealer->pool++;
    }
}

static void enrol(Dealer *dealer, const Member *member) {
    dealer->crew_of[member->thread] = (uint32_t)(dealer->crew - dealer->crews->all.at) + 1;
    dealer->members[member->thread] = member;
}

void gate_crews(Finder *finder, const Crews *crews) {
    if (!crews->all.count)
        return;
    const size_t threads = crews->thread_count;
    Dealer dealer = {finder,
                     crews,
                     NEW(uint32_t, threads),
                     NEW(const Member *, threads),
                     NEW(KeyedList, threads),
                     NEW(Contacts, crews->all.count)};
    finder->has_inferred_gates = true;
    ARRAY_EACH (crew, &crews->all)
        add_pool(finder, crew);
    each_member(&dealer, enrol);
    find_contacts(&dealer, true);
    each_member(&dealer, sift_waits);
    find_contacts(&dealer, false);
    for (size_t i = 0; i < crews->all.count; i++) {
        gate_sources(finder, &crews->all.at[i], &dealer.contacts[i], dealer.waits);
        ARRAY_FREE(&dealer.contacts[i].in);
        ARRAY_FREE(&dealer.contacts[i].out);
    }
    each_member(&dealer, cut_member);
    map_free(&dealer.signallers);
    free(dealer.contacts);
    free(dealer.waits);
    free((void *)dealer.members);
    free(dealer.crew_of);
}
