#include "fixture.h"

#include "trace/record_group.h"

/* Vector code narrows types and sizes to bytes, so the values around each byte's edge matter. */
static Record random_record(Random *random) {
    static const uint16_t SIZES[] = {0,     1, MARKER_BRANCH_TARGET, 255, 256, 256 + MARKER_BRANCH_TARGET,
                                     0x8000};
    static const uint16_t TYPE_BASES[] = {0, 0, 0, 0, 64, 128, 256, 0x8000, 0xffc0};
    return (Record){(uint16_t)(RANDOM_ITEM(random, TYPE_BASES) + random_below(random, 64)),
                    RANDOM_ITEM(random, SIZES), (uint32_t)random_next(random), (uint32_t)random_next(random)};
}

static void each_record_is_in_the_sets_of_its_kind(void **state) {
    (void)state;
    Random random = {1};
    for (size_t round = 0; round < 2000; round++) {
        const size_t count = 1 + round % (GROUP_RECORDS + 8);
        Record *records = NEW(Record, count);
        for (size_t i = 0; i < count; i++)
            records[i] = random_record(&random);
        const RecordGroup group = record_group(records, count),
                          portable = record_group_portable(records, count);
        assert_memory_equal(&group, &portable, sizeof group);
        for (size_t i = 0; i < GROUP_RECORDS; i++) {
            assert_int_equal(group.instrs >> i & 1, i < count && record_is_instruction(&records[i]));
            assert_int_equal(group.accesses >> i & 1, i < count && records[i].type <= RECORD_STORE);
            assert_int_equal(group.encodings >> i & 1, i < count && records[i].type == RECORD_ENCODING);
        }
        assert_int_equal(group.calls & ~(group.instrs & group.unusual), 0);
        free(records);
    }
}

static void the_next_encoding_is_found_at_every_place(void **state) {
    (void)state;
    for (size_t count = 1; count < 140; count++) {
        Record *records = NEW(Record, count);
        assert_ptr_equal(next_encoding(records, records + count), records + count);
        for (size_t place = count; place-- > 0;) {
            records[place].type = RECORD_ENCODING;
            assert_ptr_equal(next_encoding(records, records + count), records + place);
        }
        free(records);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_record_is_in_the_sets_of_its_kind),
        cmocka_unit_test(the_next_encoding_is_found_at_every_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
