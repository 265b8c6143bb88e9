#include "model/stats/occupancy.h"

#include "base/tournament.h"

/* Threads and lanes are followed apart, each only to where its own state changes. A preemption changes
 * neither: the thread stays runnable, and the lane busy. So the cost follows the waits and the gaps, and not
 * the slices. */
typedef enum {
    THREAD_ABSENT,
    THREAD_BLOCKED,
    THREAD_RUNNABLE,
    LANE_EMPTY,
    LANE_RUNNING,
    LANE_STALLED,
    STATE_COUNT
} State;

typedef struct {
    size_t slice; /* it comes to no earlier one again */
    State state;
    uint32_t further_lanes; /* that a thread holds at once, where its slices overlap */
} RowState;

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
    RowState *states; /* by thread, and then by lane */
    Pause *pauses;    /* by lane, and then the untraced time */
    uint32_t rows_in[STATE_COUNT], paused_lanes, further_lanes;
    uint32_t running_xor; /* so the running lane, when there is only one */
    size_t bin;
    Phase phase;
    Range idle, starved;
} Census;

/* Returns when the count next changes. */
static Time count_further_lanes(Census *census, const SliceList *list, RowState *current, Time now) {
    Time until = NEVER;
    census->further_lanes -= current->further_lanes;
    current->further_lanes = 0;
    for (size_t i = current->slice + 1; i < list->count && slices_at(list, i - 1)->time.start <= now; i++) {
        const Range time = slices_at(list, i)->time;
        if (time.end <= now)
            continue;
        current->further_lanes += time.start <= now;
        until = MIN(until, time.start <= now ? time.end : time.start);
    }
    census->further_lanes += current->further_lanes;
    return until;
}

static void enter_state(Census *census, RowState *row, State state) {
    census->rows_in[row->state]--;
    census->rows_in[row->state = state]++;
}

/* False if there is none that ends after `now`. */
static bool pass_ended_slices(const SliceList *list, RowState *row, Time now) {
    while (row->slice < list->count && slices_at(list, row->slice)->time.end <= now)
        row->slice++;
    return row->slice < list->count;
}

static Time update_thread(Census *census, ThreadId id, Time now) {
    const SliceList *list = &census->timeline->threads[id];
    const Schedule *schedule = list->schedule;
    RowState *row = &census->states[id];
    const bool lives = pass_ended_slices(list, row, now);
    const Time overlap_changes = slices_overlap(list) ? count_further_lanes(census, list, row, now) : NEVER;
    if (!lives) {
        enter_state(census, row, THREAD_ABSENT);
        return NEVER;
    }
    const Slice *slice = slices_at(list, row->slice),
                *previous = row->slice ? slices_at(list, row->slice - 1) : NULL;
    const Time ready = slice_ready(schedule, slice, previous);
    if (now < ready) {
        enter_state(census, row,
                    previous || schedule->source->starts_all_threads ? THREAD_BLOCKED : THREAD_ABSENT);
        return ready;
    }
    enter_state(census, row, THREAD_RUNNABLE);
    for (; !slices_overlap(list); row->slice++) {
        slice = slices_at(list, row->slice = slices_skip_unbroken(list, row->slice));
        slice_prefetch(slices_at(list, MIN(row->slice + 3, list->count - 1)));
        if (row->slice + 1 == list->count ||
            slice_ready(schedule, slices_at(list, row->slice + 1), slice) > slice->time.end)
            break;
    }
    return MIN(slice->time.end, overlap_changes);
}

static Time update_lane(Census *census, uint32_t lane, Time now) {
    const SliceList *list = &census->timeline->lanes[lane];
    RowState *row = &census->states[list->schedule->trace->threads.count + lane];
    const Slice *slice = pass_ended_slices(list, row, now) ? slices_at(list, row->slice) : NULL;
    const State state = !slice || now < slice->time.start ? LANE_EMPTY
                        : slice->stall                    ? LANE_STALLED
                                                          : LANE_RUNNING;
    census->running_xor ^= (row->state == LANE_RUNNING) != (state == LANE_RUNNING) ? lane : 0;
    enter_state(census, row, state);
    if (state == LANE_EMPTY)
        return slice ? slice->time.start : NEVER;
    for (; state == LANE_RUNNING; row->slice++) {
        const size_t skipped_to = slices_skip_unbroken(list, row->slice);
        row->slice = slices_at(list, skipped_to)->stall ? row->slice : skipped_to;
        slice = slices_at(list, row->slice);
        if (row->slice + 1 == list->count || slice[1].time.start > slice->time.end || slice[1].stall)
            break;
    }
    return slice->time.end;
}

static Time update_pause(Census *census, Pause *pause, Time now) {
    GALLOP(pause->next, i, pause->next, pause->ranges->count, pause->ranges->at[i].range.end <= now);
    const Range next = pause->next < pause->ranges->count ? pause->ranges->at[pause->next].range
                                                          : (Range){pause->end, NEVER};
    census->paused_lanes -= pause->holds ? pause->lanes : 0;
    pause->holds = now >= next.start;
    census->paused_lanes += pause->holds ? pause->lanes : 0;
    return pause->holds ? next.end : next.start;
}

/* Moves a thread, a lane or a pause to its state at `now`, and returns when that next changes. */
static Time update(Census *census, uint32_t player, Time now) {
    const Schedule *schedule = census->timeline->schedule;
    if (player < schedule->trace->threads.count)
        return update_thread(census, player, now);
    player -= (uint32_t)schedule->trace->threads.count;
    return player < schedule->lane_count
               ? update_lane(census, player, now)
               : update_pause(census, &census->pauses[player - schedule->lane_count], now);
}

/* Grows a time while `holds`, and offers it when that ends. */
static void grow_finding(Census *census, Range *time, FindingKind kind, Range segment, bool holds) {
    if (holds) {
        *time = (Range){range_length(*time) ? time->start : segment.start, segment.end};
    } else if (range_length(*time)) {
        const Time size = range_length(*time) - ranges_covered(&census->timeline->schedule->untraced, *time);
        shortlist_offer(census->shortlist, (Finding){kind, *time, size, NO_THREAD, NULL});
        *time = (Range){0};
    }
}

static void end_phase(Census *census) {
    if (census->timeline->schedule->trace->threads.count > 1 && census->timeline->schedule->lane_count > 1)
        shortlist_offer(census->shortlist, census->phase.finding);
    census->phase = (Phase){0};
}

static void disturb_phase(Census *census, Time others) {
    census->phase.others += others;
    if (census->phase.others > census->phase.own / SERIAL_TOLERANCE)
        end_phase(census);
}

static void run_alone(Census *census, const Slice *slice, Range time) {
    Phase *phase = &census->phase;
    if (phase->own && phase->finding.thread != slice->thread)
        disturb_phase(census, range_length(time));
    if (phase->own && phase->finding.thread != slice->thread)
        return;
    if (!phase->own)
        phase->finding = (Finding){FINDING_SERIAL, time, 0, slice->thread, slice};
    phase->finding.size = phase->own += range_length(time);
    phase->finding.time.end = time.end;
}

static void follow_phase(Census *census, Range segment) {
    const Timeline *timeline = census->timeline;
    const uint32_t running = census->rows_in[LANE_RUNNING];
    if (running > 1 && census->phase.own)
        disturb_phase(census, range_length(segment) * running -
                                  slices_sums(&timeline->threads[census->phase.finding.thread], segment).run);
    if (running != 1 || timeline->schedule->lane_count == 1)
        return;
    const SliceList *list = &timeline->lanes[census->running_xor];
    for (size_t i = slices_first_from(list, segment.start);
         i < list->count && slices_at(list, i)->time.start < segment.end; i++)
        if (range_overlap(slices_at(list, i)->time, segment))
            run_alone(census, slices_at(list, i), range_clip(slices_at(list, i)->time, segment));
}

static Time bin_edge(const Census *census, size_t bin) {
    return census->range.start + (Time)scale_by((uint64_t)range_length(census->range), bin, RUNNABLE_BINS);
}

static uint32_t runnable_threads(const Census *census) {
    return census->rows_in[THREAD_RUNNABLE];
}

static void count_segment(Census *census, Range segment) {
    Occupancy *occupancy = census->occupancy;
    const uint32_t *in = census->rows_in,
                   on_cpu = in[LANE_RUNNING] + in[LANE_STALLED] - census->further_lanes,
                   queued = in[THREAD_RUNNABLE] - on_cpu;
    const double length = (double)range_length(segment);
    const uint32_t lanes = census->timeline->schedule->lane_count;
    const uint32_t idle = lanes - MIN(on_cpu + census->further_lanes + census->paused_lanes, lanes);
    /* With one core there is no other to wait on: the core is only between two threads. */
    const uint32_t spare = lanes > 1 ? queued : 0, away = in[THREAD_BLOCKED] + queued - spare;
    const uint32_t waiting = MIN(spare, idle), blocked = MIN(away, idle - waiting);
    occupancy->idle_waiting_elsewhere += length * waiting;
    occupancy->idle_blocked += length * blocked;
    occupancy->idle_too_few += length * (idle - waiting - blocked);

    const uint32_t runnable = runnable_threads(census);
    while (occupancy->time_by_runnable.count <= runnable)
        ARRAY_PUSH(&occupancy->time_by_runnable, 0);
    occupancy->time_by_runnable.at[runnable] += range_length(segment);
    grow_finding(census, &census->idle, FINDING_IDLE_GAP, segment, on_cpu == 0);
    grow_finding(census, &census->starved, FINDING_STARVED, segment, waiting > 0);
    follow_phase(census, segment);
}

bool occupancy_measure(const Timeline *timeline, Range range, Occupancy *occupancy, Shortlist *shortlist,
                       Task *task, Error *error) {
    const Schedule *schedule = timeline->schedule;
    const uint32_t thread_count = (uint32_t)schedule->trace->threads.count;
    *occupancy = (Occupancy){0};
    Census census = {timeline,
                     range,
                     occupancy,
                     shortlist,
                     NEW(RowState, thread_count + schedule->lane_count),
                     NEW(Pause, schedule->lane_count + 1),
                     .rows_in = {[THREAD_ABSENT] = thread_count + schedule->lane_count}};
    for (ThreadId id = 0; id < thread_count; id++)
        census.states[id].slice = slices_first_from(&timeline->threads[id], range.start);
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        census.states[thread_count + i].slice = slices_first_from(&timeline->lanes[i], range.start);
        census.pauses[i] =
            (Pause){.ranges = &schedule->lanes[i].waits, .end = schedule->lanes[i].end, .lanes = 1};
    }
    census.pauses[schedule->lane_count] =
        (Pause){.ranges = &schedule->untraced, .end = NEVER, .lanes = schedule->lane_count};
    const uint32_t players = thread_count + 2 * schedule->lane_count + 1;
    Tournament changes = tournament_new(players);
    for (uint32_t player = 0; player < players; player++)
        tournament_set(&changes, player, update(&census, player, range.start));

    task_begin(task, "Sweeping through time", RUNNABLE_BINS, false);
    for (Time now = range.start; census.bin < RUNNABLE_BINS && !task_cancelled(task); census.bin++) {
        const Range bin = {now, bin_edge(&census, census.bin + 1)};
        if (range_length(bin) == 0)
            occupancy->mean_runnable[census.bin] = runnable_threads(&census);
        while (now < bin.end) {
            const Range segment = {now, MIN(tournament_winner(&changes).key, bin.end)};
            count_segment(&census, segment);
            occupancy->mean_runnable[census.bin] +=
                runnable_threads(&census) * (double)range_length(segment) / (double)range_length(bin);
            now = segment.end;
            for (Entrant next; (next = tournament_winner(&changes)).key <= now;)
                tournament_set(&changes, next.player, update(&census, next.player, now));
        }
        task_advance(task, 1);
    }
    grow_finding(&census, &census.idle, FINDING_IDLE_GAP, range, false);
    grow_finding(&census, &census.starved, FINDING_STARVED, range, false);
    end_phase(&census);
    tournament_free(&changes);
    free(census.states);
    free(census.pauses);
    return task_check(task, error);
}

void occupancy_free(Occupancy *occupancy) {
    ARRAY_FREE(&occupancy->time_by_runnable);
}
