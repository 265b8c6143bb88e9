/* Plays a replay file: each core in order, and each segment only after its thread's previous one. */
#include "sched/replay_file.h"

#include "base/limits.h"
#include "sched/builder.h"

#include <inttypes.h>

/* A record that moves a thread on: a segment with instructions, a skip or an early end. */
typedef struct {
    ThreadId thread;
    uint32_t core;
    size_t record;
    uint64_t first, end; /* positions */
    ReplayKind kind;
} Step;

typedef struct {
    const Replay *replay;
    const Trace *trace;
    ARRAY(Step) steps;   /* by thread, in the order that it takes them */
    size_t *next_step;   /* by thread */
    Time *thread_free;   /* by thread */
    size_t *next_record; /* by core */
    Time *core_time;
    ARRAY(uint32_t) awake_cores;
} Player;

static bool blame(uint32_t core, size_t record, Error *error) {
    return error_prefix(error, format_word("core %" PRIu32 ", record %zu", core, record).text);
}

static uint64_t position_before(uint64_t instruction) {
    return instruction ? instruction - 1 : 0;
}

static bool add_step(Player *player, uint32_t core, size_t index, Error *error) {
    const ReplayRecord *record = &player->replay->cores.at[core].at[index];
    if (record->kind < REPLAY_SEGMENT || record->kind > REPLAY_IDLE_TICKS)
        return FAIL(error, "unknown kind of record %" PRId32, record->kind);
    if (record->kind == REPLAY_VERSION && record->key != 0)
        return FAIL(error, "version %" PRId32 " is newer than this program", record->key);
    if (record->kind != REPLAY_SEGMENT && record->kind != REPLAY_SKIP && record->kind != REPLAY_EARLY_END)
        return true;
    if (record->key < 0 || (size_t)record->key >= player->trace->threads.count)
        return FAIL(error,
                    "it names thread number %" PRId32 ", but the trace has %s; is it from another trace?",
                    record->key, format_plural(player->trace->threads.count, "thread").text);

    const Thread *thread = &player->trace->threads.at[record->key];
    const uint64_t total = thread_instrs(thread);
    Step step = {(ThreadId)record->key,
                 core,
                 index,
                 position_before(record->start),
                 record->stop == REPLAY_TO_END ? total : position_before(record->stop),
                 (ReplayKind)record->kind};
    if (step.kind == REPLAY_EARLY_END)
        return true;
    if (step.kind == REPLAY_SKIP)
        step.first = step.end;
    if (MAX(step.first, step.end) > total)
        return FAIL(error, "it names instruction %s of thread %s, which has %s; is it from another trace?",
                    format_count(MAX(step.first, step.end)).text, thread_tid_text(thread).text,
                    format_count(total).text);
    if (step.first > step.end)
        return FAIL(error, "the segment stops before it starts");
    if (step.kind == REPLAY_SKIP || step.first < step.end)
        ARRAY_PUSH(&player->steps, step);
    return true;
}

static int in_thread_order(const void *left, const void *right) {
    const Step *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->first != b->first)
        return COMPARE(a->first, b->first);
    if (a->end != b->end)
        return COMPARE(a->end, b->end);
    return a->core != b->core ? COMPARE(a->core, b->core) : COMPARE(a->record, b->record);
}

/* Leaves only the segments, once each is known to start where its thread will be. */
static bool order_steps(Player *player, Error *error) {
    ARRAY_SORT(&player->steps, in_thread_order);
    size_t kept = 0;
    uint64_t position = 0;
    ThreadId thread = NO_THREAD;
    for (size_t i = 0; i < player->steps.count; i++) {
        const Step step = player->steps.at[i];
        if (step.thread != thread) {
            thread = step.thread;
            position = 0;
            player->next_step[thread] = kept;
        }
        if (step.kind == REPLAY_SEGMENT && step.first != position) {
            error_set(error, ERROR_FAILED,
                      "thread %s starts at instruction %s, but its earlier segments bring it to %s",
                      thread_tid_text(&player->trace->threads.at[thread]).text,
                      format_count(step.first + 1).text, format_count(position + 1).text);
            return blame(step.core, step.record, error);
        }
        position = MAX(position, step.end);
        if (step.kind == REPLAY_SEGMENT)
            player->steps.at[kept++] = step;
    }
    player->steps.count = kept;
    return true;
}

static bool list_steps(Player *player, Error *error) {
    for (uint32_t core = 0; core < player->replay->cores.count; core++) {
        const ReplayCore *records = &player->replay->cores.at[core];
        if (records->count == 0 || records->at[0].kind != REPLAY_VERSION)
            return FAIL(error, "not a replay file: core %" PRIu32 " does not start with a version record",
                        core);
        for (size_t i = 0; i < records->count; i++)
            if (!add_step(player, core, i, error))
                return blame(core, i, error);
    }
    return order_steps(player, error);
}

static bool has_instructions(const Player *player, const ReplayRecord *record) {
    const uint64_t end = record->stop == REPLAY_TO_END
                             ? thread_instrs(&player->trace->threads.at[record->key])
                             : position_before(record->stop);
    return position_before(record->start) < end;
}

/* False if the thread has an earlier segment still to play. */
static bool play_segment(Player *player, Schedule *schedule, uint32_t core, ThreadId thread) {
    const Step *step = &player->steps.at[player->next_step[thread]];
    if (step->core != core || step->record != player->next_record[core])
        return false;
    const Time start = MAX(player->core_time[core], player->thread_free[thread]);
    ranges_append(&schedule->lanes[core].waits, (Range){player->core_time[core], start});
    const Slice *slice = lane_run(schedule, core, thread, start, step->first, step->end - step->first);
    player->core_time[core] = player->thread_free[thread] = slice->time.end;
    if (++player->next_step[thread] < player->steps.count && step[1].thread == thread && step[1].core != core)
        ARRAY_PUSH(&player->awake_cores, step[1].core);
    return true;
}

static bool play_core(Player *player, Schedule *schedule, uint32_t core, Error *error) {
    const ReplayCore *records = &player->replay->cores.at[core];
    for (size_t *next = &player->next_record[core]; *next < records->count; ++*next) {
        const ReplayRecord *record = &records->at[*next];
        if (record->kind == REPLAY_SEGMENT && has_instructions(player, record) &&
            !play_segment(player, schedule, core, (ThreadId)record->key))
            break;
        const double idle = record->kind == REPLAY_IDLE_TICKS ? (double)record->start
                            : record->kind == REPLAY_IDLE_US  ? (double)record->start * schedule->clock.per_us
                                                              : 0;
        if (idle + (double)player->core_time[core] >= (double)LIMIT_EXACT_NUMBER)
            return FAIL(error, "the schedule gets longer than 2^53 ticks") || blame(core, *next, error);
        player->core_time[core] += (Time)idle;
    }
    return true;
}

static bool play_all(Player *player, Schedule *schedule, Error *error) {
    for (uint32_t core = 0; core < schedule->lane_count; core++)
        ARRAY_PUSH(&player->awake_cores, core);
    while (player->awake_cores.count)
        if (!play_core(player, schedule, player->awake_cores.at[--player->awake_cores.count], error))
            return false;
    for (uint32_t core = 0; core < schedule->lane_count; core++)
        if (player->next_record[core] < player->replay->cores.at[core].count)
            return FAIL(error, "it waits for an earlier segment of its thread that can never play") ||
                   blame(core, player->next_record[core], error);
    return true;
}

Schedule *replay_play(const Replay *replay, const Trace *trace, const ScheduleSpec *spec, Task *task,
                      Error *error) {
    Schedule *schedule = schedule_new(trace, spec, (uint32_t)replay->cores.count);
    for (size_t i = 0; i < replay->cpus.count; i++) {
        schedule->lanes[i].cpu = replay->cpus.at[i].cpu;
        schedule->lanes[i].node = replay->cpus.at[i].node;
    }
    Player player = {
        .replay = replay,
        .trace = trace,
        .next_step = NEW(size_t, trace->threads.count),
        .thread_free = NEW(Time, trace->threads.count),
        .next_record = NEW(size_t, replay->cores.count),
        .core_time = NEW(Time, replay->cores.count),
    };
    const bool played = list_steps(&player, error) && play_all(&player, schedule, error);
    ARRAY_FREE(&player.steps);
    ARRAY_FREE(&player.awake_cores);
    free(player.next_step);
    free(player.thread_free);
    free(player.next_record);
    free(player.core_time);
    if (played)
        return schedule_finish(schedule, task, error);
    schedule_free(schedule);
    return NULL;
}
