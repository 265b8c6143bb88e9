#include "fixture.h"

#include "trace/index/tally.h"

static bool needs_a_look(Record record) {
    return record.type == 17 || (record.type >= 22 && record.type <= 26) || record.type == 30 ||
           record.type > 49 || (record.type == 28 && record.size != 29);
}

static void assert_variants_agree(const Record *records, size_t count) {
    size_t plain = 0;
    while (plain < count && !needs_a_look(records[plain]))
        plain++;
    const Counts earlier = {7, 8, 9}, expected = counts_add(earlier, plain_counts(records, plain));
    Tally *const variants[] = {tally_portable, tally_fastest()};
    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        Counts counts = earlier;
        assert_int_equal(variants[i](records, count, &counts), plain);
        assert_counts_equal(counts, expected);
    }
}

static void fill_with_plain_work(Record *records, size_t count, Random *random) {
    for (size_t i = 0; i < count; i++) {
        do
            records[i] =
                (Record){(uint16_t)random_below(random, 50), (uint16_t)(29 * random_below(random, 3)),
                         (uint32_t)random_next(random), (uint32_t)random_next(random)};
        while (needs_a_look(records[i]));
    }
}

/* Vector code narrows types and sizes to bytes, so the values around each byte's edge matter. */
static void every_type_and_size_is_judged_as_a_plain_loop_does(void **state) {
    (void)state;
    static const uint16_t SIZES[] = {0, 1, 29, 255, 256, 256 + 29, 0x8000, 0x8000 + 29, UINT16_MAX};
    static const uint16_t TYPE_BASES[] = {0, 64, 128, 192, 256, 0x7fc0, 0x8000, 0xffc0};
    Random random = {1};
    Record records[100];
    for (uint16_t type = 0; type < 64; type++) {
        for (size_t i = 0; i < COUNT_OF(SIZES) * COUNT_OF(TYPE_BASES); i++) {
            fill_with_plain_work(records, COUNT_OF(records), &random);
            RANDOM_ITEM(&random, records) =
                (Record){(uint16_t)(TYPE_BASES[i / COUNT_OF(SIZES)] + type), SIZES[i % COUNT_OF(SIZES)]};
            assert_variants_agree(records, COUNT_OF(records));
        }
    }
}

static void every_length_and_every_place_to_stop_is_exact(void **state) {
    (void)state;
    Random random = {2};
    for (size_t count = 1; count < 140; count++) {
        Record *records = NEW(Record, count);
        fill_with_plain_work(records, count, &random);
        assert_variants_agree(records, count);
        for (size_t stop = count; stop-- > 0;) {
            records[stop] = (Record){RECORD_MARKER, MARKER_TIMESTAMP};
            assert_variants_agree(records, count);
        }
        free(records);
    }
}

static void long_runs_do_not_overflow_a_counter(void **state) {
    (void)state;
    const size_t count = (1 << 20) + 100;
    Record *loads = NEW(Record, count);
    assert_variants_agree(loads, count);
    free(loads);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_and_size_is_judged_as_a_plain_loop_does),
        cmocka_unit_test(every_length_and_every_place_to_stop_is_exact),
        cmocka_unit_test(long_runs_do_not_overflow_a_counter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
