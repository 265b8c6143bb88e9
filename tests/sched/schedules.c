#include "sched/schedules.h"

static Schedule *try_schedule(const Trace *trace, const char *spec_text, Error *error) {
    ScheduleSpec spec;
    return spec_parse(spec_text, &spec, error) ? schedule_build(trace, &spec, &(Task){0}, error) : NULL;
}

Schedule *build_schedule(const Trace *trace, const char *spec_text) {
    Error error;
    Schedule *schedule = try_schedule(trace, spec_text, &error);
    if (!schedule)
        fail_msg("%s", error.message);
    assert_possible(schedule);
    return schedule;
}

void assert_refused(const Trace *trace, const char *spec_text, const char *message_part) {
    Error error;
    assert_null(try_schedule(trace, spec_text, &error));
    assert_contains(error.message, message_part);
}

static void assert_lane_possible(const Schedule *schedule, uint32_t lane) {
    Time free_from = 0;
    ARRAY_EACH (slice, &schedule->lanes[lane].slices) {
        assert_int_equal(slice->lane, lane);
        assert_in_range(slice->time.start, free_from, slice->time.end);
        assert_true(slice->time.end <= schedule->length);
        assert_true(!schedule->clock.ticks || range_length(slice->time) == (Time)slice->instrs);
        assert_int_equal(ranges_covered(&schedule->untraced, slice->time), 0);
        assert_int_equal(ranges_covered(&schedule->lanes[lane].waits, slice->time), 0);
        assert_ptr_equal(schedule->threads[slice->thread].at[slice_place_in_thread(schedule, slice)], slice);
        free_from = slice->time.end;
    }
}

static void assert_thread_possible(const Schedule *schedule, ThreadId id) {
    const ThreadSlices *slices = &schedule->threads[id];
    const bool complete =
        schedule->source != &REPLAY_SOURCE && !schedule->knobs.value[KNOB_EXIT_FRACTION].ratio;
    uint64_t position = 0;
    for (size_t i = 0; i < slices->count; i++) {
        const Slice *slice = slices->at[i], *previous = i ? slices->at[i - 1] : NULL;
        assert_int_equal(slice->thread, id);
        assert_true(complete ? slice->first_instr == position : slice->first_instr >= position);
        assert_in_range(slice_ready(schedule, slice, previous), previous ? previous->time.end : 0,
                        slice->time.start);
        assert_int_equal(slice->migrated, previous && previous->lane != slice->lane);
        assert_int_equal(slice->reason == END_EXIT || slice->reason == END_CUT, i + 1 == slices->count);
        position = slice_end_instr(slice);
    }
    assert_true(!complete || position == thread_instrs(&schedule->trace->threads.at[id]));
}

void assert_possible(const Schedule *schedule) {
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++)
        assert_lane_possible(schedule, lane);
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++)
        assert_thread_possible(schedule, id);
}

void assert_same_lanes(const Schedule *a, const Schedule *b) {
    assert_int_equal(a->lane_count, b->lane_count);
    for (uint32_t lane = 0; lane < a->lane_count; lane++) {
        assert_int_equal(a->lanes[lane].waits.count, b->lanes[lane].waits.count);
        assert_int_equal(a->lanes[lane].slices.count, b->lanes[lane].slices.count);
        const Slice *twin = b->lanes[lane].slices.at;
        ARRAY_EACH (slice, &a->lanes[lane].slices) {
            assert_memory_equal(&slice->time, &twin->time, sizeof(Range));
            assert_true(slice->thread == twin->thread && slice->first_instr == twin->first_instr &&
                        slice->instrs == twin->instrs);
            twin++;
        }
    }
}

void assert_lanes(const Schedule *schedule, const char *expected) {
    const double unit = schedule->clock.ticks ? 1 : NS_PER_US;
    Text text = {0};
    for (uint32_t i = 0; i < schedule->lane_count; i++) {
        const Lane *lane = &schedule->lanes[i];
        text_append(&text, "%s%s", i ? " | " : "", lane->slices.count ? "" : "-");
        ARRAY_EACH (slice, &lane->slices)
            text_append(&text, "%s%s %.15g-%.15g %s%s", slice == lane->slices.at ? "" : ", ",
                        slice_thread(schedule, slice)->label, (double)slice->time.start / unit,
                        (double)slice->time.end / unit, slice->stall ? "stall " : "",
                        slice_end_name(slice->reason));
    }
    assert_string_equal(text_string(&text), expected);
    ARRAY_FREE(&text);
}

void assert_fake_lanes(FakeTrace *fake, const char *spec_text, const char *expected) {
    Trace *trace = fake_trace_build(fake);
    Schedule *schedule = build_schedule(trace, spec_text);
    assert_lanes(schedule, expected);
    schedule_free(schedule);
    trace_free(trace);
    fake_trace_free(fake);
}
