#include "sync/find/pools/pieces.h"

static bool is_for_held_lock(const Finder *finder, Point point) {
    const Hold *next = next_hold(finder, point);
    return next && next->asked < point.position && !lock_is(finder->sync, next->lock, LOCK_SEMAPHORE);
}

/* Some schedulers yield after each job, and a thief may try a few victims in vain while there are jobs. So it
 * takes a wait, a sleep or a long search. */
static void drop_brief(const Thread *thread, Idlings *idlings) {
    size_t kept = 0;
    for (size_t first = 0, end = 0; first < idlings->count; first = end) {
        uint64_t reach = idlings->at[first].to;
        bool sleeps = false;
        for (; end < idlings->count && idlings->at[end].from < reach + PIECE_INSTRS; end++) {
            reach = MAX(reach, idlings->at[end].to);
            sleeps |= idlings->at[end].call && !call_is(thread, idlings->at[end].call, " sched_yield ");
        }
        const bool is_brief = !sleeps && reach < idlings->at[first].from + PIECE_INSTRS;
        for (size_t i = first; !is_brief && i < end; i++)
            idlings->at[kept++] = idlings->at[i];
    }
    idlings->count = kept;
}

Idlings idlings_of(const Finder *finder, ThreadId id) {
    const Thread *thread = &finder->trace->threads.at[id];
    Idlings idlings = {0};
    ARRAY_EACH (spin, &finder->sync->threads[id].spins)
        if (!is_for_held_lock(finder, (Point){id, spin->to}))
            ARRAY_PUSH(&idlings, (Idling){spin->from, spin->to});
    ARRAY_EACH (event, &thread->history.events) {
        const bool waits = event_is_futex(event) && event->flags & CALL_FUTEX_WAIT &&
                           *lock_of_wait(finder, id, event) != INNER_LOCK;
        if ((waits ||
             call_is(thread, event, " sched_yield nanosleep clock_nanosleep epoll_wait epoll_pwait ")) &&
            !is_for_held_lock(finder, (Point){id, event->instrs}))
            ARRAY_PUSH(&idlings, (Idling){event->instrs, event->instrs, event});
    }
    ARRAY_SORT_BY_KEY(&idlings);
    drop_brief(thread, &idlings);
    ARRAY_PUSH(&idlings, (Idling){thread_instrs(thread), thread_instrs(thread)});
    return idlings;
}

uint64_t outside_holds(const Finder *finder, Point point) {
    uint64_t position = point.position;
    for (const Hold *hold = NULL; (hold = hold_at(finder, (Point){point.thread, point.position + 1}, hold));)
        position = is_short_hold(hold) ? hold->asked : position;
    return position;
}

typedef struct {
    const Finder *finder;
    ThreadId thread;
    Pieces pieces;
    uint64_t idle_until;
    Look latest;
} Cutter;

/* Work that was too short to count was the look that found nothing. */
static void take_idling(Cutter *cutter, const Idling *idling, uint64_t next) {
    Pieces *pieces = &cutter->pieces;
    Piece *last = ARRAY_LAST(pieces);
    const Point at = {cutter->thread, idling->from};
    if (last->kind != PIECE_IDLE && pieces->count > 1 && idling->from < last->from + PIECE_INSTRS) {
        *last = (Piece){last->arrived, last->arrived, cutter->latest, .kind = PIECE_IDLE};
        pieces->count -= last[-1].kind == PIECE_IDLE;
    } else if (last->kind != PIECE_IDLE) {
        const Point near = {at.thread, at.position - MIN(at.position, NEAR_INSTRS)};
        const uint64_t from = MAX(outside_holds(cutter->finder, near), last->from);
        const bool has_looked = cutter->latest.position + PIECE_INSTRS > at.position;
        ARRAY_PUSH(pieces, (Piece){from, from, has_looked ? cutter->latest : (Look){0}, .kind = PIECE_IDLE});
    }
    last = ARRAY_LAST(pieces);
    if ((cutter->latest.is_vain || cutter->latest.is_retry || cutter->latest.asks) &&
        cutter->latest.position >= last->arrived) {
        last->look = cutter->latest;
        last->look.is_vain = true;
    }
    cutter->idle_until = MAX(cutter->idle_until, idling->to);
    if (next >= cutter->idle_until + PIECE_INSTRS)
        ARRAY_PUSH(pieces, (Piece){cutter->idle_until + 1, cutter->idle_until + 1, .kind = PIECE_OWN});
}

/* A job starts at the last look before its work. */
static void take_look(Cutter *cutter, const Look *look, uint64_t next) {
    Piece *last = ARRAY_LAST(&cutter->pieces);
    const uint64_t since = last->kind == PIECE_IDLE ? cutter->idle_until : last->from;
    const bool leads_to_work = next >= look->position + PIECE_INSTRS,
               follows_work = look->position >= since + PIECE_INSTRS || cutter->pieces.count == 1;
    last->look.is_vain |= last->kind == PIECE_IDLE && look->is_retry;
    if (look->position <= cutter->idle_until)
        return;
    cutter->latest = *look;
    if (last->kind == PIECE_JOB && !follows_work && leads_to_work)
        *last = (Piece){last->arrived, look->position, *look, .kind = PIECE_JOB};
    else if (follows_work || leads_to_work)
        ARRAY_PUSH(&cutter->pieces, (Piece){look->position, look->position, *look, .kind = PIECE_JOB});
}

static NodeId heaviest_of(const Code *code, ThreadId id, size_t block) {
    const Level level = code_level(code_of_thread(code, id), 0);
    return block < level.count ? code->threads[id].nodes[level.at[block].heaviest] : ROOT_NODE;
}

/* Work that goes on after the function that took the job has returned is the thread's own. */
static void add_with_frame(const Code *code, ThreadId id, const Piece *piece, Pieces *pieces) {
    const Level level = code_level(code_of_thread(code, id), 0);
    const size_t last = level_find(level, piece[1].arrived - 1),
                 first = MIN(level_find(level, piece->from) + 1,
                             level_find(level, (piece->from + piece[1].arrived) / 2));
    const NodeId work = heaviest_of(code, id, first), frame = shared_stack(code, piece->look.node, work),
                 own = node_in_own_code(code, work);
    ARRAY_PUSH(pieces, *piece);
    ARRAY_LAST(pieces)->work = work;
    ARRAY_LAST(pieces)->frame = frame;
    if (frame != ROOT_NODE && !node_function(code, frame)->is_own && own > frame &&
        node_function(code, own)->is_own &&
        node_function(code, own)->module_number != node_function(code, frame)->module_number)
        ARRAY_LAST(pieces)->callee = node_at_depth(code, work, code->depths.at[frame] + 1U);
    if (frame == ROOT_NODE && work != ROOT_NODE &&
        node_function(code, own)->is_own) /* on a stack of its own */
        ARRAY_LAST(pieces)->callee = node_at_depth(code, work, 1);
    size_t outside;
    BISECT(outside, i, first, last, shared_stack(code, frame, heaviest_of(code, id, i)) == frame);
    if (outside + 1 < last && level.at[outside].start > piece->from)
        ARRAY_PUSH(pieces, (Piece){level.at[outside].start, level.at[outside].start, .kind = PIECE_OWN});
}

Pieces pieces_of(const Finder *finder, const Look *looks, size_t count, const Idlings *idlings) {
    Cutter cutter = {finder, looks->thread};
    const Look *look = looks, *end = looks + count;
    ARRAY_PUSH(&cutter.pieces, (Piece){.kind = PIECE_OWN});
    ARRAY_EACH (idling, idlings) {
        for (; look < end && look->position < idling->from; look++)
            take_look(&cutter, look, look + 1 < end ? MIN(look[1].position, idling->from) : idling->from);
        while (look < end && look->position <= idling->to + 1)
            cutter.latest = *look++;
        const uint64_t next = idling < ARRAY_LAST(idlings) ? idling[1].from : idling->to;
        take_idling(&cutter, idling, look < end ? MIN(look->position, next) : next);
    }
    Pieces pieces = {0};
    ARRAY_EACH (piece, &cutter.pieces) {
        if (piece->kind == PIECE_JOB)
            add_with_frame(finder->sync->code, cutter.thread, piece, &pieces);
        else
            ARRAY_PUSH(&pieces, *piece);
    }
    const Level level = code_level(code_of_thread(finder->sync->code, cutter.thread), 0);
    pieces.at->work =
        heaviest_of(finder->sync->code, cutter.thread, level_find(level, pieces.at[1].arrived / 2));
    ARRAY_FREE(&cutter.pieces);
    return pieces;
}
