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
    uint64_t shifts;
    uint64_t fresh_starts; /* of shifts, with no work like the jobs just before */
    uint64_t vain_ends;
    uint64_t vain_takings; /* jobs that follow a look that changed nothing */
    uint64_t callback_instrs;
} Signs;

/* A counter is drawn from in vain by the same instruction as for a job. */
static void add_signs(const Crew *crew, const Piece *job, Signs *signs) {
    enum { SET_UP_PART = 4 };
    const Piece *before = job - 1, *after = job + 1;
    signs->vain_takings += job->look.is_vain;
    signs->callback_instrs += job->callee != ROOT_NODE ? after->from - job->from : 0;
    if (before->kind != PIECE_JOB) {
        signs->shifts++;
        signs->fresh_starts +=
            before->kind == PIECE_IDLE ||
            job->arrived - before->from < crew->instrs / crew->jobs / SET_UP_PART + PIECE_INSTRS;
    }
    if (after->kind != PIECE_JOB)
        signs->vain_ends += after->look.is_vain || (after->look.draws && after->look.site == job->look.site &&
                                                    crew->instrs / crew->jobs >= SPARSE_FROM_INSTRS);
}

bool acts_as_crew(const Finder *finder, const Crew *crew) {
    enum { FEW_PART = 10 };
    Signs signs = {0};
    ARRAY_EACH (member, &crew->members)
        ARRAY_EACH (piece, &member->pieces)
            if (piece->kind == PIECE_JOB)
                add_signs(crew, piece, &signs);
    const bool looks_tell = crew->instrs >= crew->jobs * SPARSE_FROM_INSTRS ||
                            signs.vain_takings * FEW_PART < crew->jobs,
               is_told_to_stop =
                   looks_tell && 2 * signs.fresh_starts > signs.shifts && 2 * signs.vain_ends > signs.shifts;
    return (is_told_to_stop || 2 * signs.callback_instrs > crew->instrs) &&
           takings_alongside(finder, crew) * FEW_PART > crew->jobs;
}
