#include "model/cases.h"

#include "sched/replay_file.h"

enum { SEEDS = 12 };

/* The same segments with half the idle time, so that cores wait for each other. */
static Timeline *hurried_replay(const Schedule *model) {
    Replay replay = {0};
    for (uint32_t lane = 0; lane < model->lane_count; lane++) {
        ReplayCore core = {0};
        ARRAY_PUSH(&core, (ReplayRecord){.kind = REPLAY_VERSION});
        Time time = 0;
        ARRAY_EACH (slice, &model->lanes[lane].slices) {
            ARRAY_PUSH(&core, (ReplayRecord){REPLAY_IDLE_TICKS, 0, (uint64_t)(slice->time.start - time) / 2});
            ARRAY_PUSH(&core, (ReplayRecord){REPLAY_SEGMENT, (int32_t)slice->thread, slice->first_instr + 1,
                                             slice_end_instr(slice) + 1});
            time = slice->time.end;
        }
        ARRAY_PUSH(&replay.cores, core);
    }
    Error error;
    Task task = {0};
    Schedule *schedule =
        replay_play(&replay, model->trace, &(ScheduleSpec){&REPLAY_SOURCE, model->knobs, "x"}, &task, &error);
    replay_free(&replay);
    assert_non_null(schedule);
    return timeline_new(schedule, &task, &error);
}

/* Drifting cores idle for less or more than the model's, so that a thread's slices overlap. */
static FakeTrace sharded_by_core(const Schedule *model, bool drifting) {
    FakeTrace fake = {0};
    for (uint32_t lane = 0; lane < model->lane_count; lane++) {
        FakeFile *core = fake_core(&fake);
        Time time = 0;
        ARRAY_EACH (slice, &model->lanes[lane].slices) {
            fake_ticks(core, slice->instrs % 2 ? MARKER_IDLE : MARKER_WAIT,
                       (uint64_t)(slice->time.start - time) * (drifting ? lane : 1));
            fake_switch(core, slice_thread(model, slice)->history.facts.tid);
            fake_sighting(core, (uint64_t)slice->time.start, lane);
            fake_instrs(core, slice->instrs);
            if (slice->reason == END_BLOCKED)
                fake_call(core, FAKE_READ, true);
            time = slice->time.end;
        }
    }
    return fake;
}

static void check_and_free(void (*check)(const Case *), const FakeTrace *fake, Timeline *timeline,
                           Random *random) {
    check(&(Case){fake, timeline, timeline->schedule, random});
    timeline_free(timeline);
}

void for_each_case(void (*check)(const Case *)) {
    for (uint32_t seed = 0; seed < SEEDS; seed++) {
        Random random = {seed};
        FakeTrace fake = {.version = seed % 6 == 5 ? 5 : 7};
        fake_random_threads(&fake, (FakeShape){seed, 2 + seed % 7, 1 + seed % 5, seed % 4 ? 15 : 70, 25,
                                               .hand_offs = seed % 3 == 1, .kernel_code = seed % 4 == 2,
                                               .oddities = seed % 2});
        Trace *trace = fake_trace_load(&fake);
        Text spec = {0};
        text_append(&spec,
                    "cores=%u,quantum=%u,time-units-per-us=1,block-scale=0.02,migration-threshold-us=3,"
                    "steal-attempt-period=4",
                    1 + (seed + 2) % 4, seed % 2 ? 5 : 40);
        Timeline *synthetic = build_timeline(trace, spec.at);
        FakeTrace cores = sharded_by_core(synthetic->schedule, seed % 3);
        Trace *sharded = fake_trace_load(&cores);

        check_and_free(check, &fake, build_timeline(trace, "recorded"), &random);
        check_and_free(check, &fake, hurried_replay(synthetic->schedule), &random);
        check_and_free(check, &fake, synthetic, &random);
        check_and_free(check, &cores, build_timeline(sharded, "recorded"), &random);
        ARRAY_FREE(&spec);
        trace_free(sharded);
        trace_free(trace);
        fake_trace_free(&cores);
        fake_trace_free(&fake);
    }
}

static Time random_time(const Case *test) {
    const Lane *lane = &test->schedule->lanes[random_below(test->random, test->schedule->lane_count)];
    if (lane->slices.count == 0 || random_percent(test->random, 50))
        return (Time)random_between(test->random, 0, (uint64_t)test->schedule->length);
    const Range time = lane->slices.at[random_below(test->random, lane->slices.count)].time;
    return random_percent(test->random, 50) ? time.start : time.end;
}

Range random_range(const Case *test) {
    const Time a = random_time(test), b = random_time(test);
    return a == b || random_percent(test->random, 15) ? timeline_whole(test->timeline)
                                                      : (Range){MIN(a, b), MAX(a, b)};
}

Choice random_choice(const Case *test) {
    Choice choice = {0};
    for (size_t i = 0; i < CASE_MOST_ROWS; i++) {
        choice.cpus[i] = random_percent(test->random, 70);
        choice.threads[i] = random_percent(test->random, 70);
    }
    return choice;
}

bool starts_in(const Schedule *schedule, const Slice *slice, Range range) {
    return slice->time.start >= range.start &&
           (slice->time.start < range.end || range.end == schedule->length);
}

bool ends_in(const Schedule *schedule, const Slice *slice, Range range) {
    return range_length(slice->time) ? slice->time.end > range.start && slice->time.end <= range.end
                                     : starts_in(schedule, slice, range);
}

uint64_t position_at_edge(const Schedule *schedule, const Slice *slice, Time edge) {
    return edge == schedule->length ? slice_end_instr(slice) : slice_position_at(schedule, slice, edge);
}
