/* Many threads go to a shared place between pieces of work without being a crew: to add to a sum, or to read
 * a setting. But a crew's thread looks before its first job, and after its last it looks in vain. Or else it
 * is a library that looks, and then calls the program's code. */
#include "sync/find/pools/crews.h"

/* A shorter job may stand for many, and then has looks all through it. */
enum { SPARSE_FROM_INSTRS = 4 * PIECE_INSTRS };

typedef struct {
    uint64_t start_ns, end_ns; /* the second a little early, as the thread may lose its core just there */
    uint64_t earlier_end_ns;   /* of the job just before it; or 0 */
} TimedJob;

static bool is_wait(const Sync *sync, const Gate *gate) {
    (void)sync;
    return gate_blocks(gate);
}

/* How often a thread went from one job to the next while another was in the middle of one. At a barrier none
 * does, though the times of short jobs are too rough to show that. */
static uint64_t takings_alongside(const Finder *finder, const Crew *crew) {
    ARRAY(TimedJob) jobs = {0};
    ARRAY_EACH (member, &crew->members) {
        const Thread *thread = &finder->trace->threads.at[member->thread];
        Positions arrivals = gate_positions(finder, member->thread, is_barrier_arrival);
        Positions waits = gate_positions(finder, member->thread, is_wait);
        size_t span = 0, next = 0, wait = 0;
        ARRAY_EACH (piece, &member->pieces) {
            if (piece->kind != PIECE_JOB)
                continue;
            GALLOP(next, i, next, arrivals.count, arrivals.at[i] <= piece[-1].from);
            const bool follows_job =
                piece[-1].kind == PIECE_JOB && (piece->arrived - piece[-1].from >= SPARSE_FROM_INSTRS ||
                                                next == arrivals.count || arrivals.at[next] > piece->from);
            GALLOP(wait, i, wait, waits.count, waits.at[i] <= piece->from + NEAR_INSTRS);
            const uint64_t end =
                wait < waits.count ? MIN(waits.at[wait], piece[1].arrived) : piece[1].arrived;
            const uint64_t earlier_end_ns = follows_job ? position_time_ns(thread, piece->arrived, &span) : 0,
                           start_ns = position_time_ns(thread, piece->from + 1, &span),
                           late = end - (end - piece->from) / 4;
            ARRAY_PUSH(&jobs, (TimedJob){start_ns, position_time_ns(thread, late, &span), earlier_end_ns});
        }
        ARRAY_FREE(&arrivals);
        ARRAY_FREE(&waits);
    }
    ARRAY_SORT_BY_KEY(&jobs);
    uint64_t count = 0;
    for (size_t i = 1; i < jobs.count; i++) {
        size_t begun;
        BISECT(begun, k, 0, i, jobs.at[k].start_ns < jobs.at[i].earlier_end_ns);
        count += begun && jobs.at[begun - 1].end_ns > jobs.at[i].start_ns;
        jobs.at[i].end_ns = MAX(jobs.at[i].end_ns, jobs.at[i - 1].end_ns); /* now the latest so far */
    }
    ARRAY_FREE(&jobs);
    return count;
}

/* A shift is the jobs that a thread runs in a row. */
typedef struct {
    const Crew *crew;
    bool is_sparse;
    uint32_t fewest_looks; /* between two jobs */

    uint64_t shifts, fresh_starts, vain_ends;
    uint64_t always_working; /* members that work before they look, as a producer does */
    uint64_t vain_takings;   /* jobs that follow a look that changed nothing */
    uint64_t callback_instrs;
    bool has_many_words;
} Signs;

static bool is_like_job(const Signs *signs, const Piece *piece) {
    enum { FROM_PART = 4 };
    return piece->kind == PIECE_OWN && piece[1].arrived - piece->from >=
                                           signs->crew->instrs / signs->crew->jobs / FROM_PART + PIECE_INSTRS;
}

/* It takes something first, and does no work like the jobs before that. */
static bool starts_afresh(const Signs *signs, const Piece *job) {
    return job->look.changes > job[-1].look.changes && !is_like_job(signs, job - 1);
}

/* Its next look changes nothing. Or it does all that it does to take a job, as when it is given a sign to
 * stop. */
static bool ends_in_vain(const Signs *signs, const Piece *job) {
    const Look *next = &job[1].look;
    return next->is_vain || (signs->is_sparse && next->site == job->look.site &&
                             next->number >= job->look.number + signs->fewest_looks);
}

static void add_signs(const Member *member, Signs *signs) {
    const Piece *last = NULL;
    ARRAY_EACH (job, &member->pieces) {
        if (job->kind != PIECE_JOB)
            continue;
        last = job;
        signs->vain_takings += job->look.is_vain;
        signs->callback_instrs += job->callee != ROOT_NODE ? job[1].from - job->from : 0;
        signs->shifts += job[-1].kind != PIECE_JOB;
        signs->fresh_starts += job[-1].kind != PIECE_JOB && starts_afresh(signs, job);
        signs->vain_ends += job[1].kind != PIECE_JOB && ends_in_vain(signs, job);
    }
    signs->always_working += last && is_like_job(signs, member->pieces.at) &&
                             (!ends_in_vain(signs, last) || last->work == member->pieces.at->work);
}

CrewKind crew_kind(const Finder *finder, const Crew *crew) {
    enum { FEW_PART = 10 };
    Signs signs = {crew, crew->instrs >= crew->jobs * SPARSE_FROM_INSTRS, UINT16_MAX};
    uint64_t word = 0;
    ARRAY_EACH (member, &crew->members) {
        ARRAY_EACH (job, &member->pieces) {
            if (job->kind != PIECE_JOB)
                continue;
            if (job[-1].kind == PIECE_JOB)
                signs.fewest_looks = MIN(signs.fewest_looks, job->look.number - job[-1].look.number);
            signs.has_many_words |= word && word != job->look.address;
            word = job->look.address;
        }
    }
    ARRAY_EACH (member, &crew->members)
        add_signs(member, &signs);
    const bool all_take = signs.vain_takings * FEW_PART < crew->jobs;
    const bool is_called_back = 2 * signs.callback_instrs > crew->instrs;
    const bool is_told_to_stop = (signs.is_sparse || all_take) && 2 * signs.fresh_starts > signs.shifts &&
                                 2 * signs.vain_ends >= signs.shifts &&
                                 2 * signs.always_working < crew->members.count;
    if ((!is_told_to_stop && !is_called_back) || takings_alongside(finder, crew) * FEW_PART <= crew->jobs)
        return CREW_NONE;
    return is_told_to_stop && !is_called_back && all_take && !signs.has_many_words && !signs.always_working &&
                   signs.fresh_starts == signs.shifts && signs.vain_ends == signs.shifts
               ? CREW_OF_ONE_QUEUE
               : CREW_OF_SCHEDULER;
}
