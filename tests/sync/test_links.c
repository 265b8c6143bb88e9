/* Which wake is linked to which wait, on threads of ten instructions, a futex call, and ten more. */
#include "support/check.h"
#include "support/fake_trace.h"
#include "sync/find/finder.h"
#include "trace/syscalls.h"

enum {
    WORD = 0x1000,
    WAIT = 0,
    WAKE = 1,
    COMPARE_REQUEUE = 4,
    WAKE_OPERATION = 5,
    WAIT_BITSET = 9,
    WAKE_BITSET = 10,
    PRIVATE = 128,
    ETIMEDOUT_NUMBER = 110,
    EAGAIN_NUMBER = 11
};

typedef struct {
    uint64_t operation, start_us, end_us;
    uint64_t woken, failure, word_offset, second_offset;
} FutexCall;

static Trace *trace_of_calls(const FutexCall *calls, size_t count) {
    FakeTrace fake = {0};
    for (const FutexCall *call = calls; call < calls + count; call++) {
        const uint64_t nth = (uint64_t)(call - calls);
        FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID + nth);
        fake_sighting(file, 0, nth);
        fake_instrs(file, 10);
        fake_sighting(file, call->start_us, nth);
        fake_call(file, FAKE_FUTEX, true);
        fake_marker(file, MARKER_FUNCTION, syscall_function_base(false) + FAKE_FUTEX);
        fake_marker(file, MARKER_ARGUMENT, WORD + call->word_offset);
        fake_marker(file, MARKER_ARGUMENT, call->operation);
        fake_marker(file, MARKER_ARGUMENT, 1); /* the most to wake on its own word */
        fake_marker(file, MARKER_ARGUMENT, INT32_MAX);
        fake_marker(file, MARKER_ARGUMENT, WORD + call->second_offset);
        fake_marker(file, MARKER_ARGUMENT, 0);
        fake_marker(file, MARKER_FUNCTION, syscall_function_base(false) + FAKE_FUTEX);
        fake_marker(file, MARKER_RETURN_VALUE, call->failure ? -call->failure : call->woken);
        if (call->failure)
            fake_marker(file, MARKER_SYSCALL_FAILED, call->failure);
        fake_sighting(file, call->end_us, nth);
        fake_instrs(file, 10);
        fake_sighting(file, 100000, nth);
    }
    Trace *trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return trace;
}

/* For each thread, its waker's place, with ? if that is not certain; or a dash. */
static void assert_wakers(const FutexCall *calls, size_t count, const char *expected) {
    Trace *trace = trace_of_calls(calls, count);
    Sync *sync = sync_new(trace, NULL, &(Task){0}, &(Error){0});
    Text wakers = {0};
    for (const ThreadSync *own = sync->threads; own < sync->threads + count; own++) {
        const Link *link = own->links.count ? own->links.at : NULL;
        text_append(&wakers, link ? "%u%s" : "-", link ? link->from : 0, link && !link->certain ? "?" : "");
        assert_true(!link ||
                    (link->kind == LINK_WAKE && link->from_position == 10 && link->to_position == 10));
    }
    assert_string_equal(wakers.at, expected);
    ARRAY_FREE(&wakers);
    sync_free(sync);
    trace_free(trace);
}

#define ASSERT_WAKERS(expected, ...)                                                                         \
    assert_wakers((const FutexCall[]){__VA_ARGS__}, COUNT_OF(((const FutexCall[]){__VA_ARGS__})), expected)

static void the_only_wake_during_a_wait_is_certain(void **state) {
    (void)state;
    ASSERT_WAKERS("1-", {WAIT, 10, 1000}, {WAKE, 500, 505, 1});
    ASSERT_WAKERS("1-", {WAIT_BITSET | PRIVATE, 10, 1000}, {WAKE_BITSET | PRIVATE, 500, 505, 1});
}

static void a_wake_that_woke_nobody_is_no_waker(void **state) {
    (void)state;
    ASSERT_WAKERS("1--", {WAIT, 10, 1000}, {WAKE, 100, 105, 1}, {WAKE, 200, 205, 0});
}

static void a_wake_of_another_word_or_time_is_no_waker(void **state) {
    (void)state;
    ASSERT_WAKERS("--", {WAIT, 10, 1000}, {WAKE, 500, 505, 1, .word_offset = 4});
    ASSERT_WAKERS("--", {WAIT, 10, 1000}, {WAKE, 2000, 2005, 1});
}

static void a_timeout_or_a_failed_wait_has_no_link(void **state) {
    (void)state;
    ASSERT_WAKERS("--3-", {WAIT, 10, 1000, .failure = ETIMEDOUT_NUMBER},
                  {WAIT, 490, 510, .failure = EAGAIN_NUMBER}, {WAIT, 20, 900}, {WAKE, 500, 505, 1});
}

static void a_broadcast_wakes_as_many_as_it_says(void **state) {
    (void)state;
    ASSERT_WAKERS("333-", {WAIT, 10, 1000}, {WAIT, 20, 900}, {WAIT, 30, 800}, {WAKE, 500, 505, 3});
}

static void among_rivals_the_longest_waiting_goes_first_and_is_not_certain(void **state) {
    (void)state;
    ASSERT_WAKERS("3?2?--", {WAIT, 20, 1000}, {WAIT, 10, 1000}, {WAKE, 500, 505, 1}, {WAKE, 600, 605, 1});
}

static void a_wait_that_is_moved_is_ended_by_a_wake_of_its_new_word(void **state) {
    (void)state;
    ASSERT_WAKERS("23?--5-", {WAIT, 10, 1000, .word_offset = 8}, {WAIT, 20, 1000, .word_offset = 8},
                  {COMPARE_REQUEUE, 100, 105, 2, .word_offset = 8, 4}, {WAKE, 500, 505, 1, .word_offset = 4},
                  {WAIT, 10, 1000}, {WAKE, 50, 55, 1});
}

static void one_call_can_wake_on_two_words(void **state) {
    (void)state;
    ASSERT_WAKERS("22-", {WAIT, 10, 1000}, {WAIT, 20, 1000, .word_offset = 4},
                  {WAKE_OPERATION, 100, 105, 2, .second_offset = 4});
}

/* The first thread waits within a call of the library, and the second wakes it. `function` is the only one.
 */
static void check_library_wait(Primitive primitive, const char *function, bool gives_order,
                               const char *missing) {
    Trace *trace = trace_of_calls((const FutexCall[]){{WAIT, 10, 1000}, {WAKE, 500, 505, 1}}, 2);
    Code *code = code_begin_kept(trace);
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, NO_FUNCTION});
    ARRAY_PUSH(&code->nodes, (Node){ROOT_NODE, 0});
    ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
    ARRAY_PUSH(&code->compiled_of, NO_FUNCTION);
    ARRAY_PUSH(&code->functions, (Function){memory_format("%s", function), .module = "program"});
    ARRAY_PUSH(&code->pass.threads[0].operations, (Operation){5, WORD, WORD, 1, 8, 9, 1, primitive});
    code_finish_kept(code);
    Sync *sync = sync_of_traffic(trace, code, &(Traffic){(ThreadTraffic[2]){{.calls = NULL}}, 2}, &(Task){0},
                                 &(Error){0});
    assert_int_equal(sync->link_count, 1);
    assert_int_equal(sync->threads[0].links.at[0].hands_over, !gives_order);
    assert_int_equal(sync->threads[0].gates.count, gives_order);
    assert_int_equal(sync->missing.count, missing != NULL);
    if (missing)
        assert_contains(sync->missing.at[0], missing);
    sync_free(sync);
    code_free(code);
    trace_free(trace);
}

static void a_wait_for_a_condition_gives_an_order_and_one_within_its_signal_does_not(void **state) {
    (void)state;
    check_library_wait(PRIMITIVE_CONDITION_WAIT, "main", true, NULL);
    check_library_wait(PRIMITIVE_CONDITION_SIGNAL, "main", false, NULL);
}

static void a_wake_orders_only_if_the_test_then_passes_and_the_waker_wrote_its_word(void **state) {
    (void)state;
    enum { WRITER = 1, OTHER = 2, CONDITION = 0 };
    Link links[] = {{20, 5, 0, WRITER, CONDITION},
                    {40, 15, 0, WRITER, CONDITION},
                    {120, 5, 0, OTHER, CONDITION},
                    {200, 15, 0, OTHER, CONDITION}};
    ConditionWait waits[] = {{100, 110, 130}, {10, 30, 50}};
    const bool is_vain[] = {true, false, true, false}; /* no test explains the last */
    ThreadEvents events = {.condition_waits = {.at = waits, .count = COUNT_OF(waits)}};
    ThreadSync own = {.links = {.at = links, .count = COUNT_OF(links)}};
    Sync sync = {.threads = &own, .locks = {.at = &(Lock){.kind = LOCK_CONDITION}, .count = 1}};
    Finder finder = {&sync, &(Trace){.threads.count = 1}, .events = &events};
    *map_at(&finder.awaited_writers, WRITER) = 1;
    find_vain_wakes(&finder);
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_int_equal(links[i].hands_over, is_vain[i]);
    assert_true(waits_on_condition(&finder, (Point){0, 40}));
    assert_false(waits_on_condition(&finder, (Point){0, 60}));
    map_free(&finder.awaited_writers);
}

static void what_goroutines_wait_for_is_said_to_be_missing(void **state) {
    (void)state;
    check_library_wait(PRIMITIVE_CONDITION_WAIT, "runtime.gopark", true, "goroutines");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_only_wake_during_a_wait_is_certain),
        cmocka_unit_test(a_wake_that_woke_nobody_is_no_waker),
        cmocka_unit_test(a_wake_of_another_word_or_time_is_no_waker),
        cmocka_unit_test(a_timeout_or_a_failed_wait_has_no_link),
        cmocka_unit_test(a_broadcast_wakes_as_many_as_it_says),
        cmocka_unit_test(among_rivals_the_longest_waiting_goes_first_and_is_not_certain),
        cmocka_unit_test(a_wait_that_is_moved_is_ended_by_a_wake_of_its_new_word),
        cmocka_unit_test(one_call_can_wake_on_two_words),
        cmocka_unit_test(a_wait_for_a_condition_gives_an_order_and_one_within_its_signal_does_not),
        cmocka_unit_test(a_wake_orders_only_if_the_test_then_passes_and_the_waker_wrote_its_word),
        cmocka_unit_test(what_goroutines_wait_for_is_said_to_be_missing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
