#include "model/timeline/ordered_pass.h"
#include "model/timeline/slice_iterator.h"
#include "support/check.h"
#include "support/fake_trace.h"

#include <string.h>

/* An instruction, with a checksum of its address and accesses. */
typedef struct {
    Time time;
    uint32_t lane;
    ThreadId thread;
    uint64_t position, sum;
} Step;

typedef ARRAY(Step) Steps;

static void add_records(Steps *steps, const Schedule *schedule, const Slice *slice, uint64_t position,
                        const Record *records, size_t count) {
    for (const Record *record = records; record < records + count; record++) {
        if (record_is_instruction(record)) {
            ARRAY_PUSH(steps, (Step){slice_time_of(schedule, slice, position), slice->lane, slice->thread,
                                     position});
            position++;
        }
        if (record_is_instruction(record) || record->type <= RECORD_STORE)
            ARRAY_LAST(steps)->sum = 31 * ARRAY_LAST(steps)->sum + record_value(record);
    }
}

typedef struct {
    const Schedule *schedule;
    const Slice *slice;
    Steps steps;
} Reading;

static bool take_in_order(void *context, const OrderedPlace *place, const Record *records, size_t count) {
    Reading *reading = context;
    add_records(&reading->steps, reading->schedule, place->slice, place->position, records, count);
    return true;
}

static bool take_slice(void *context, const PassPlace *place, const Record *records, size_t count) {
    Reading *reading = context;
    add_records(&reading->steps, reading->schedule, reading->slice, place->before.instrs, records, count);
    return true;
}

/* They were read lane by lane, so their places tell the rest. */
static int by_time_and_lane(const void *left, const void *right) {
    const Step *a = *(const Step *const *)left, *b = *(const Step *const *)right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a, b);
}

/* Each slice by itself, lane by lane. */
static Steps plain_steps(const Timeline *timeline, const Scope *scope) {
    Reading reading = {timeline->schedule};
    for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++) {
        for (SliceIterator each = iterator_begin(&timeline->lanes[lane], scope); iterator_next(&each);) {
            const InstrRange range = {each.part.thread, each.part.first_instr, slice_end_instr(&each.part)};
            reading.slice = each.whole;
            assert_true(pass_run(timeline->schedule->trace, &(Route){&range, each.part.instrs > 0, &reading},
                                 1, &(Visitor){.take = take_slice}, "", &(Task){.workers = 1}, &(Error){0}));
        }
    }
    return reading.steps;
}

/* Returns how many instructions there were. */
static size_t assert_same_order(const Timeline *timeline, const Scope *scope) {
    Steps plain = plain_steps(timeline, scope);
    const void **sorted = NEW(const void *, plain.count);
    for (size_t i = 0; i < plain.count; i++)
        sorted[i] = &plain.at[i];
    array_sort((void *)sorted, plain.count, sizeof *sorted, by_time_and_lane);

    Reading reading = {timeline->schedule};
    assert_true(pass_in_order(timeline, scope, take_in_order, &reading, "", &(Task){0}, &(Error){0}));
    const size_t count = plain.count;
    assert_int_equal(reading.steps.count, plain.count);
    for (size_t i = 0; i < plain.count; i++)
        assert_memory_equal(&reading.steps.at[i], sorted[i], sizeof(Step));
    free((void *)sorted);
    ARRAY_FREE(&plain);
    ARRAY_FREE(&reading.steps);
    return count;
}

static void records_come_by_time_and_then_by_core(void **state) {
    (void)state;
    static const char *const SCHEDULES[] = {"recorded", "cores=1,quantum=50", "cores=3,quantum=170",
                                            "cores=16"};
    size_t in_parts = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        FakeTrace fake = {0};
        fake_random_threads(
            &fake, (FakeShape){.seed = seed, .threads = 7, .cpus = 4, .bursts = 8, .kernel_code = seed % 2});
        Trace *trace = fake_trace_load(&fake);
        Timeline *timeline = build_timeline(trace, SCHEDULES[seed % COUNT_OF(SCHEDULES)]);
        const Time length = timeline->schedule->length;
        assert_int_equal(assert_same_order(timeline, &(Scope){{0, length}}), trace->total.instrs);
        in_parts += assert_same_order(
            timeline, &(Scope){{length / 100, length / 2}, NULL, (bool[]){1, 0, 1, 1, 0, 1, 1}});
        timeline_free(timeline);
        trace_free(trace);
        fake_trace_free(&fake);
    }
    assert_true(in_parts > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(records_come_by_time_and_then_by_core)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
