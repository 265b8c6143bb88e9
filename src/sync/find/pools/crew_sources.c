#include "sync/find/pools/crew_sources.h"

typedef enum {
    MOMENT_IN_VAIN,
    MOMENT_SLEEPS,
    MOMENT_IS_WOKEN,
    MOMENT_PIECE,
    MOMENT_SIGNAL_IN,
    MOMENT_SIGNAL_OUT,
} MomentKind;

typedef struct {
    uint64_t time_ns;
    MomentKind kind;
    Point at;
    const Piece *piece; /* that starts, or that it lies in */
} Moment;

typedef ARRAY(Moment) Moments;

/* Moments */

static uint64_t time_of(const Finder *finder, Point point, size_t *span) {
    const Thread *thread = &finder->trace->threads.at[point.thread];
    return position_time_ns(thread, CLAMP(point.position, 1, thread_instrs(thread)), span);
}

static void add_sleep(const Finder *finder, Point at, Moments *moments) {
    const ThreadSync *own = &finder->sync->threads[at.thread];
    const size_t link = first_link_from(own, at.position);
    const bool is_linked = link < own->links.count && own->links.at[link].to_position == at.position;
    const Point woken = is_linked ? (Point){own->links.at[link].from, own->links.at[link].from_position}
                                  : (Point){at.thread, at.position + 1};
    const uint64_t start_ns = time_of(finder, at, &(size_t){0}),
                   end_ns = time_of(finder, woken, &(size_t){0});
    ARRAY_PUSH(moments, (Moment){start_ns, MOMENT_SLEEPS});
    ARRAY_PUSH(moments, (Moment){MAX(start_ns, end_ns), MOMENT_IS_WOKEN});
}

/* A thread may have had no core for most of a spin, so only its timestamps count. */
static void add_idling(const Finder *finder, Moment first, const Idling *idling, Moments *moments,
                       size_t *span) {
    const Thread *thread = &finder->trace->threads.at[first.at.thread];
    first.time_ns = time_of(finder, first.at, span);
    ARRAY_PUSH(moments, first);
    for (size_t i = *span + 1;
         i < thread_sightings(thread) && span_position(thread, i) + NEAR_INSTRS < idling->to; i++) {
        first.time_ns = (uint64_t)span_bounds(thread, i).start_us * NS_PER_US;
        ARRAY_PUSH(moments, first);
    }
    if (idling->call && event_is_futex(idling->call))
        add_sleep(finder, first.at, moments);
}

static void add_member(const Finder *finder, const Crew *crew, const Member *member, Moments *moments) {
    const Piece *piece = member->pieces.at + 1, *last = ARRAY_LAST(&member->pieces);
    const ThreadId id = member->thread;
    size_t span = 0;
    ARRAY_EACH (idling, member->idlings) {
        for (; piece <= last && piece->arrived <= idling->from; piece++)
            ARRAY_PUSH(moments, (Moment){time_of(finder, (Point){id, piece->arrived}, &span),
                                         MOMENT_PIECE,
                                         {id, piece->from},
                                         piece});
        /* One that goes on with its own work was waiting for something else. */
        if (piece[-1].kind == PIECE_IDLE && (piece > last || !is_own_work(crew, piece)))
            add_idling(finder, (Moment){0, MOMENT_IN_VAIN, {id, idling->from}, piece - 1}, idling, moments,
                       &span);
    }
}

static Moments moments_of(const Finder *finder, const Crew *crew, const Contacts *contacts) {
    Moments moments = {0};
    size_t span = 0;
    ARRAY_EACH (member, &crew->members)
        add_member(finder, crew, member, &moments);
    ARRAY_EACH (one, &contacts->in)
        ARRAY_PUSH(&moments,
                   (Moment){time_of(finder, one->at, &span), MOMENT_SIGNAL_IN, one->at, one->piece});
    ARRAY_EACH (one, &contacts->out)
        ARRAY_PUSH(&moments,
                   (Moment){time_of(finder, one->at, &span), MOMENT_SIGNAL_OUT, one->at, one->piece});
    ARRAY_SORT_BY_KEY(&moments);
    return moments;
}

/* Gates */

/* The crew as it goes through its moments. Times are 0 until there is one. */
typedef struct {
    Finder *finder;
    const Crew *crew;
    KeyedList *waits;
    Gate ended;         /* holds once all jobs so far have ended */
    Gate source;        /* what jobs wait for now; its count is 0 if that is nothing */
    const Piece *giver; /* that it lies in, or NULL */
    int64_t running, idle, asleep;
    uint64_t dry_ns;                          /* when there last was no job to take */
    uint64_t ran_out_ns;                      /* when the latest thread to see that began to idle */
    uint64_t source_ns, taken_ns, offered_ns; /* the last: what could have given a job */
    bool took_when_dry;                       /* the latest job followed one that ran alone */
} Sweep;

/* A member's own work gives no job until it is over, or one is taken. */
static void offer(Sweep *sweep, const Moment *moment, const Piece *own) {
    sweep->offered_ns = moment->time_ns;
    if (sweep->dry_ns < sweep->source_ns &&
        (!own || own != sweep->giver || sweep->taken_ns >= sweep->source_ns))
        return;
    sweep->giver = own;
    sweep->source = (Gate){.object = sweep->finder->sync->counter_count++, 1, NO_LOCK, CAUSE_COUNT};
    sweep->source_ns = moment->time_ns + 1;
    add_gate(sweep->finder, moment->at, GATE_SIGNAL, sweep->source);
}

static void await_ended(const Sweep *sweep, Point at) {
    if (!sweep->ended.count)
        return;
    add_gate(sweep->finder, at, GATE_AWAIT, sweep->ended);
    ARRAY_PUSH(&sweep->waits[at.thread], (Keyed){at.position, WAIT_FOR_JOBS});
}

/* If there was none while the last job ran, and nothing else gave this one, the jobs before it did. A thread
 * on its way in can miss a job, so that takes one that has run out, or two such jobs in a row. */
static void take_job(Sweep *sweep, const Moment *moment) {
    const bool is_dry =
        !sweep->running && sweep->dry_ns > sweep->taken_ns && sweep->offered_ns < sweep->taken_ns;
    if (is_dry && (sweep->took_when_dry || sweep->ran_out_ns > sweep->source_ns)) {
        sweep->source = sweep->ended;
        sweep->source_ns = moment->time_ns + 1;
    }
    sweep->took_when_dry = is_dry;
    sweep->taken_ns = moment->time_ns;
    sweep->running++;
    if (sweep->source.count)
        add_gate(sweep->finder, moment->at, GATE_AWAIT, sweep->source);
}

/* Sleepers may be woken one by another, so they show a lack of jobs only while no idle thread is awake. */
static void start_piece(Sweep *sweep, const Moment *moment) {
    const Piece *piece = moment->piece, *before = piece - 1;
    if (sweep->asleep && sweep->asleep == sweep->idle && before->kind != PIECE_IDLE)
        sweep->dry_ns = moment->time_ns;
    sweep->idle += (piece->kind == PIECE_IDLE) - (before->kind == PIECE_IDLE);
    if (before->kind == PIECE_JOB) {
        add_gate(sweep->finder, moment->at, GATE_SIGNAL, sweep->ended);
        sweep->ended.count++;
        sweep->running--;
    }
    if (is_own_work(sweep->crew, before))
        offer(sweep, moment, before);
    if (piece->kind == PIECE_JOB)
        take_job(sweep, moment);
    else if (!sweep->running && before->kind != PIECE_OWN && is_own_work(sweep->crew, piece))
        await_ended(sweep, moment->at);
}

static void take_moment(Sweep *sweep, const Moment *moment) {
    const Piece *piece = moment->piece;
    switch (moment->kind) {
    case MOMENT_IN_VAIN:
        sweep->dry_ns = moment->time_ns;
        if (piece[-1].kind == PIECE_JOB)
            sweep->ran_out_ns =
                MAX(sweep->ran_out_ns,
                    time_of(sweep->finder, (Point){moment->at.thread, piece->from}, &(size_t){0}));
        break;
    case MOMENT_SLEEPS: sweep->asleep++; break;
    case MOMENT_IS_WOKEN: sweep->asleep--; break;
    case MOMENT_PIECE: start_piece(sweep, moment); break;
    case MOMENT_SIGNAL_IN:
        sweep->dry_ns = sweep->asleep && sweep->asleep == sweep->idle ? moment->time_ns : sweep->dry_ns;
        offer(sweep, moment, piece);
        break;
    case MOMENT_SIGNAL_OUT:
        if (piece->kind == PIECE_JOB ? sweep->running == 1 && piece[1].kind != PIECE_JOB &&
                                           moment->at.position + PIECE_INSTRS > piece[1].arrived
                                     : piece->kind == PIECE_IDLE && !sweep->running)
            await_ended(sweep, (Point){moment->at.thread,
                                       outside_holds(sweep->finder,
                                                     (Point){moment->at.thread, moment->at.position - 1})});
        break;
    }
}

void gate_sources(Finder *finder, const Crew *crew, const Contacts *contacts, KeyedList *waits) {
    Moments moments = moments_of(finder, crew, contacts);
    Sweep sweep = {finder, crew, waits, {.object = finder->sync->counter_count++, 0, NO_LOCK, CAUSE_COUNT}};
    ARRAY_EACH (moment, &moments)
        take_moment(&sweep, moment);
    ARRAY_FREE(&moments);
}
