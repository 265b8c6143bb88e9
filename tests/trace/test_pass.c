#include "fixture.h"

#include "support/fake_layouts.h"
#include "trace/pass.h"

typedef ARRAY(uint64_t) Addresses;

static bool take(void *context, const PassPlace *place, const Record *records, size_t count) {
    (void)place;
    for (size_t i = 0; i < count; i++)
        if (record_is_instruction(&records[i]))
            ARRAY_PUSH((Addresses *)context, record_value(&records[i]));
    return true;
}

static void a_route_gives_its_ranges_in_order_whatever_their_threads(void **state) {
    Addresses plain[2] = {0}, found = {0};
    for (uint64_t i = 0; i < COUNT_OF(plain); i++) {
        FakeFile *file = busy_thread(*state, 7 + i, 3);
        Records records = plain_records(file);
        take(&plain[i], NULL, records.at, records.count);
        ARRAY_FREE(&records);
        fake_cut_chunks(file, 100);
        save(file, i ? "t/b.zip" : "t/a.zip", CONTAINER_ZIP);
    }
    Trace *trace = load_trace("t");
    const InstrRange ranges[] = {{1, 0, 130}, {0, 250, 251}, {1, 130, 420}, {0, 10, 300}};
    const Route route = {ranges, COUNT_OF(ranges), &found};
    Error error;
    assert_true(pass_run(trace, &route, 1, &(Visitor){.take = take}, "", &(Task){0}, &error));
    size_t seen = 0;
    for (const InstrRange *range = ranges; range < ranges + COUNT_OF(ranges); range++)
        for (uint64_t position = range->from; position < range->to; position++)
            assert_true(seen < found.count && found.at[seen++] == plain[range->thread].at[position]);
    assert_int_equal(found.count, seen);

    assert_false(
        pass_run(trace, &route, 1, &(Visitor){.take = take}, "", &(Task){.cancelled = true}, &error));
    assert_int_equal(error.kind, ERROR_CANCELLED);
    ARRAY_FREE(&found);
    ARRAY_FREE(&plain[0]);
    ARRAY_FREE(&plain[1]);
    trace_free(trace);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(a_route_gives_its_ranges_in_order_whatever_their_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
