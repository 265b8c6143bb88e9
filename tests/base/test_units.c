#include "support/check.h"

#include "base/units.h"

static void amounts_keep_three_digits(void **state) {
    (void)state;
    assert_string_equal(format_compact(0).text, "0");
    assert_string_equal(format_compact(999).text, "999");
    assert_string_equal(format_compact(19.04e6).text, "19.0M");
    assert_string_equal(format_compact(999999).text, "1.00M");
    assert_string_equal(format_bytes(36.8e6).text, "36.8 MB");
    assert_string_equal(format_duration(0).text, "0");
    assert_string_equal(format_duration(9996).text, "10.0 µs");
    assert_string_equal(format_duration(-12.4e6).text, "-12.4 ms");
    assert_string_equal(format_duration(7200e9).text, "7200 s");
}

static void counts_are_grouped_in_thousands(void **state) {
    (void)state;
    assert_string_equal(format_count(0).text, "0");
    assert_string_equal(format_count(72310).text, "72,310");
    assert_string_equal(format_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(format_plural(1, "thread").text, "1 thread");
    assert_string_equal(format_plural(2500, "thread").text, "2,500 threads");
}

static void nearly_none_and_nearly_all_are_not_rounded_away(void **state) {
    (void)state;
    assert_string_equal(format_percent(0).text, "0%");
    assert_string_equal(format_percent(0.01).text, "<1%");
    assert_string_equal(format_percent(0.5).text, "<1%");
    assert_string_equal(format_percent(99.9).text, ">99%");
    assert_string_equal(format_percent(100).text, "100%");
}

static void instants_have_the_digits_that_the_precision_needs(void **state) {
    (void)state;
    assert_string_equal(format_instant(143912345, 2e8, 1e5).text, "143.9 ms");
    assert_string_equal(format_instant(143912345, 2e8, 1e3).text, "143.912 ms");
    assert_string_equal(format_instant(500, 900, 1).text, "500 ns");
}

static void counts_take_suffixes_and_stay_exact(void **state) {
    (void)state;
    static const struct {
        const char *text;
        uint64_t count;
    } CASES[] = {{"0", 0},
                 {"007", 7},
                 {"1.1K", 1100},
                 {"10m", 10000000},
                 {"2 G", 2000000000},
                 {"1e6", 1000000},
                 {"18446744073709551615", UINT64_MAX}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        uint64_t count;
        assert_true(parse_count(CASES[i].text, &count));
        assert_int_equal(count, CASES[i].count);
    }
}

static void what_is_not_a_count_is_refused(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"",     "K",   "-1",  "-0",    "1.5", "1,00",
                                        "0x10", "nan", "inf", "1e999", "1KK", "18446744073709551616"};
    uint64_t count;
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        assert_false(parse_count(TEXTS[i], &count));
}

static void durations_and_percentages_need_their_unit(void **state) {
    (void)state;
    double value;
    assert_true(parse_duration("1.5ms", &value) && value == 1.5e6);
    assert_true(parse_duration("200us", &value) && value == 2e5);
    assert_true(parse_duration("200 µs", &value) && value == 2e5);
    assert_true(parse_percent("40%", &value) && value == 40);
    assert_false(parse_duration("15", &value));
    assert_false(parse_percent("40", &value));
}

static void scaling_does_not_overflow(void **state) {
    (void)state;
    assert_int_equal(scale_by(UINT64_MAX, UINT64_MAX - 1, UINT64_MAX), UINT64_MAX - 1);
    assert_int_equal(scale_by(10, 2, 3), 6);
}

static void a_word_that_is_too_long_says_so_and_splits_no_character(void **state) {
    (void)state;
    assert_string_equal(format_word("%063d", 7).text + 60, "007");
    assert_string_equal(format_word("%064d", 7).text + 59, "0...");
    assert_string_equal(format_word("%058d→→", 7).text + 57, "7...");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_keep_three_digits),
        cmocka_unit_test(a_word_that_is_too_long_says_so_and_splits_no_character),
        cmocka_unit_test(counts_are_grouped_in_thousands),
        cmocka_unit_test(nearly_none_and_nearly_all_are_not_rounded_away),
        cmocka_unit_test(instants_have_the_digits_that_the_precision_needs),
        cmocka_unit_test(counts_take_suffixes_and_stay_exact),
        cmocka_unit_test(what_is_not_a_count_is_refused),
        cmocka_unit_test(durations_and_percentages_need_their_unit),
        cmocka_unit_test(scaling_does_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
