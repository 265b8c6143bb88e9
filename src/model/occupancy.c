#include "model/occupancy.h"

#include "base/tournament.h"

typedef enum { STATE_ABSENT, STATE_BLOCKED, STATE_RUNNABLE, STATE_RUNNING, STATE_STALLED, STATE_COUNT } State;

typedef struct {
    size_t slice; /* the one that it is in, or comes to next */
    State state;
    uint32_t further_lanes; /* that it holds at once, where its slices overlap */
} ThreadState;

/* When lanes are neither busy nor idle: one that waits or is past its end on disk, or all while untraced. */
typedef struct {
    const Ranges *ranges;
    Time end; /* it also holds from here on */
    uint32_t lanes;
    size_t next;
    bool holds;
} Pause;

/* A serial phase tolerates others for a tenth of its thread's own running time. */
typedef struct {
    Finding finding;
    Time own, others;
} Phase;

enum { SERIAL_TOLERANCE = 10 };

typedef struct {
    const Timeline *timeline;
    Range range;
    Occupancy *occupancy;
    Shortlist *shortlist;
    ThreadState *states;
    Pause *pauses; /* by lane, and then the untraced time */
    uint32_t threads_in[STATE_COUNT], paused_lanes, further_lanes;
    ThreadId running_xor; /* so the running thread, when there is only one */
    size_t bin;
    Phase phase;
    Range idle, starved;
} Sweep;

/* Returns when the count next changes. */
static Time count_further_lanes(Sweep *sweep, const SliceList *list, ThreadState *current, Time now) {
    Time until = NEVER;
    sweep->further_lanes -= current->further_lanes;
    current->further_lanes = 0;
    for (size_t i = current->slice + 1; i < list->count && slices_at(list, i - 1)->time.start <= now; i++) {
        const Range time = slices_at(list, i)->time;
        if (time.end <= now)
            continue;
        current->further_lanes += time.start <= now;
        until = MIN(until, time.start <= now ? time.end : time.start);
    }
    sweep->further_lanes += current->further_lanes;
    return until;
}

/* Moves a thread to its state at `now`, and returns when that next changes. */
static Time update_thread(Sweep *sweep, ThreadId id, Time now) {
    const SliceList *list = &sweep->timeline->threads[id];
    const Schedule *schedule = list->schedule;
    ThreadState *current = &sweep->states[id];
    while (current->slice < list->count && slices_at(list, current->slice)->time.end <= now)
        current->slice++;
    State state = STATE_ABSENT;
    Time until = NEVER;
    if (current->slice < list->count) {
        __builtin_prefetch(slices_at(list, MIN(current->slice + 1, list->count - 1)));
        const Slice *slice = slices_at(list, current->slice),
                    *previous = current->slice ? slices_at(list, current->slice - 1) : NULL;
        const Time ready = now < slice->time.start ? slice_ready(schedule, slice, previous) : now;
        if (now >= slice->time.start)
            state = slice->stall ? STATE_STALLED : STATE_RUNNING;
        else if (now >= ready)
            state = STATE_RUNNABLE;
        else if (previous || schedule->source->starts_all_threads)
            state = STATE_BLOCKED;
        until = now >= slice->time.start ? slice->time.end : now >= ready ? slice->time.start : ready;
    }
    sweep->running_xor ^= (current->state == STATE_RUNNING) != (state == STATE_RUNNING) ? id : 0;
    sweep->threads_in[current->state]--;
    sweep->threads_in[state]++;
    current->state = state;
    if (!slices_overlap(list))
        return until;
    const Time change = count_further_lanes(sweep, list, current, now);
    return MIN(until, change);
}

/* Moves a pause to `now`, and returns when it next starts or stops. */
static Time update_pause(Sweep *sweep, Pause *pause, Time now) {
    GALLOP(pause->next, i, pause->next, pause->ranges->count, pause->ranges->at[i].range.end <= now);
    const Range next = pause->next < pause->ranges->count ? pause->ranges->at[pause->next].range
                                                          : (Range){pause->end, NEVER};
    sweep->paused_lanes -= pause->holds ? pause->lanes : 0;
    pause->holds = now >= next.start;
    sweep->paused_lanes += pause->holds ? pause->lanes : 0;
    return pause->holds ? next.end : next.start;
}

/* The players are the threads and then the pauses. */
static Time update(Sweep *sweep, uint32_t player, Time now) {
    const size_t threads = sweep->timeline->schedule->trace->threads.count;
    return player < threads ? update_thread(sweep, player, now)
                            : update_pause(sweep, &sweep->pauses[player - threads], now);
}

/* Grows a time while `holds`, and offers it when that ends. */
static void grow_finding(Sweep *sweep, Range *time, FindingKind kind, Range segment, bool holds) {
    if (holds) {
        *time = (Range){range_length(*time) ? time->start : segment.start, segment.end};
    } else if (range_length(*time)) {
        const Time size = range_length(*time) - ranges_covered(&sweep->timeline->schedule->untraced, *time);
        shortlist_offer(sweep->shortlist, (Finding){kind, *time, size, NO_THREAD, NULL});
        *time = (Range){0};
    }
}

static void end_phase(Sweep *sweep) {
    if (sweep->timeline->schedule->trace->threads.count > 1 && sweep->timeline->schedule->lane_count > 1)
        shortlist_offer(sweep->shortlist, sweep->phase.finding);
    sweep->phase = (Phase){0};
}

static void follow_phase(Sweep *sweep, Range segment) {
    Phase *phase = &sweep->phase;
    const uint32_t running = sweep->threads_in[STATE_RUNNING];
    const Time length = range_length(segment);
    if (phase->own) {
        const bool own_runs = sweep->states[phase->finding.thread].state == STATE_RUNNING;
        phase->others += length * (running - own_runs);
        if (phase->others > phase->own / SERIAL_TOLERANCE)
            end_phase(sweep);
    }
    if (running != 1 || (phase->own && phase->finding.thread != sweep->running_xor))
        return;
    const ThreadId id = sweep->running_xor;
    if (!phase->own)
        phase->finding = (Finding){FINDING_SERIAL, segment, 0, id,
                                   slices_at(&sweep->timeline->threads[id], sweep->states[id].slice)};
    phase->finding.size = phase->own += length;
    phase->finding.time.end = segment.end;
}

static Time bin_edge(const Sweep *sweep, size_t bin) {
    return sweep->range.start + (Time)scale_by((uint64_t)range_length(sweep->range), bin, RUNNABLE_BINS);
}

static uint32_t runnable_threads(const Sweep *sweep) {
    return sweep->threads_in[STATE_RUNNING] + sweep->threads_in[STATE_STALLED] +
           sweep->threads_in[STATE_RUNNABLE];
}

static void count_segment(Sweep *sweep, Range segment) {
    Occupancy *occupancy = sweep->occupancy;
    const uint32_t *in = sweep->threads_in, on_cpu = in[STATE_RUNNING] + in[STATE_STALLED];
    const double length = (double)range_length(segment);
    const uint32_t lanes = sweep->timeline->schedule->lane_count;
    const uint32_t idle = lanes - MIN(on_cpu + sweep->further_lanes + sweep->paused_lanes, lanes);
    /* With one core there is no other to wait on: the core is only between two threads. */
    const uint32_t spare = lanes > 1 ? in[STATE_RUNNABLE] : 0,
                   away = in[STATE_BLOCKED] + in[STATE_RUNNABLE] - spare;
    const uint32_t waiting = MIN(spare, idle), blocked = MIN(away, idle - waiting);
    occupancy->idle_waiting_elsewhere += length * waiting;
    occupancy->idle_blocked += length * blocked;
    occupancy->idle_too_few += length * (idle - waiting - blocked);

    const uint32_t runnable = runnable_threads(sweep);
    while (occupancy->time_by_runnable.count <= runnable)
        ARRAY_PUSH(&occupancy->time_by_runnable, 0);
    occupancy->time_by_runnable.at[runnable] += range_length(segment);
    grow_finding(sweep, &sweep->idle, FINDING_IDLE_GAP, segment, on_cpu == 0);
    grow_finding(sweep, &sweep->starved, FINDING_STARVED, segment, waiting > 0);
    follow_phase(sweep, segment);
}

bool occupancy_measure(const Timeline *timeline, Range range, Occupancy *occupancy, Shortlist *shortlist,
                       Task *task, Error *error) {
    const Schedule *schedule = timeline->schedule;
    const uint32_t thread_count = (uint32_t)schedule->trace->threads.count;
    *occupancy = (Occupancy){0};
    Sweep sweep = {timeline,
                   range,
                   occupancy,
                   shortlist,
                   NEW(ThreadState, thread_count),
                   NEW(Pause, schedule->lane_count + 1),
                   .threads_in = {[STATE_ABSENT] = thread_count}};
    for (ThreadId id = 0; id < thread_count; id++)
        sweep.states[id].slice = slices_first_from(&timeline->threads[id], range.start);
    for (uint32_t i = 0; i < schedule->lane_count; i++)
        sweep.pauses[i] =
            (Pause){.ranges = &schedule->lanes[i].waits, .end = schedule->lanes[i].end, .lanes = 1};
    sweep.pauses[schedule->lane_count] =
        (Pause){.ranges = &schedule->untraced, .end = NEVER, .lanes = schedule->lane_count};
    const uint32_t players = thread_count + schedule->lane_count + 1;
    Tournament changes = tournament_new(players);
    for (uint32_t player = 0; player < players; player++)
        tournament_set(&changes, player, update(&sweep, player, range.start));

    task_begin(task, "Sweeping through time", RUNNABLE_BINS, false);
    for (Time now = range.start; sweep.bin < RUNNABLE_BINS && !task_cancelled(task); sweep.bin++) {
        const Range bin = {now, bin_edge(&sweep, sweep.bin + 1)};
        while (now < bin.end) {
            const Range segment = {now, MIN(tournament_winner(&changes).key, bin.end)};
            count_segment(&sweep, segment);
            occupancy->mean_runnable[sweep.bin] +=
                runnable_threads(&sweep) * (double)range_length(segment) / (double)range_length(bin);
            now = segment.end;
            for (Entrant next; (next = tournament_winner(&changes)).key <= now;)
                tournament_set(&changes, next.player, update(&sweep, next.player, now));
        }
        task_advance(task, 1);
    }
    grow_finding(&sweep, &sweep.idle, FINDING_IDLE_GAP, range, false);
    grow_finding(&sweep, &sweep.starved, FINDING_STARVED, range, false);
    end_phase(&sweep);
    tournament_free(&changes);
    free(sweep.states);
    free(sweep.pauses);
    return task_check(task, error);
}

void occupancy_free(Occupancy *occupancy) {
    ARRAY_FREE(&occupancy->time_by_runnable);
}
