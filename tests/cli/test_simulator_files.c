/* The files suit the simulators that read them. */
#include "program.h"

#include "base/files.h"

#include <inttypes.h>
#include <string.h>

#define REGION "demo:indexer -s cores=4,causal=1 --instr-count 100K"

typedef struct {
    uint64_t address;
    uint8_t is_branch, taken, registers[6];
    uint64_t stores[2], loads[4];
} ChampRecord;

typedef ARRAY(ChampRecord) ChampRecords;

static ChampRecords read_records(const char *folder, const char *name) {
    char *path = memory_format("%s/%s", folder, name);
    Text bytes = {0};
    assert_true(file_read_all(path, &bytes, &(Error){0}));
    free(path);
    return (ChampRecords){(ChampRecord *)bytes.at, bytes.count / sizeof(ChampRecord), 1};
}

static uint64_t number_after(const char *text, const char *words) {
    assert_contains(text, words);
    return strtoull(strstr(text, words) + strlen(words), NULL, 10);
}

static bool is_filler(const ChampRecord *record) {
    return record->address < 0x2000;
}

/* Whether its warm-up ends on time or as late as the note allows, a core measures its part of the region and
 * filler. */
static void assert_set_measures_region(int region) {
    const char *folder = scratch_folder();
    const char *note = run_in(
        folder, "corelanes export " REGION " --region %d --warmup 20K --per-core --format champsim -o set",
        region);
    const uint64_t warmup = number_after(note, "--warmup-instructions "),
                   measured = number_after(note, "--simulation-instructions ");
    const uint64_t start = number_after(note, "start at record ");
    uint64_t instrs = 0, length = 0;
    for (int core = 0; core < 4; core++) {
        ChampRecords records = read_records(folder, format_word("set/cpu%d.champsim", core).text);
        assert_true(core == 0 || records.count == length);
        length = records.count;
        assert_true(length > start + measured);
        for (uint64_t i = warmup; i < length; i++) {
            const ChampRecord *record = &records.at[i];
            instrs += !is_filler(record);
            if (i < start || i >= warmup + measured)
                assert_true(is_filler(record));
            if (is_filler(record) && i < start + measured)
                assert_true(!record->is_branch && !*record->loads && !*record->stores);
        }
        ARRAY_FREE(&records);
    }
    assert_int_equal(instrs, 100000);
}

static void a_set_for_champsim_measures_the_region_and_no_more_of_the_program(void **state) {
    (void)state;
    assert_set_measures_region(11);
    assert_set_measures_region(67); /* two cores run nothing */
}

static void a_repeated_string_instruction_keeps_every_access(void **state) {
    (void)state;
    enum { STORES = 101 };
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, FAKE_FIRST_TID);
    fake_sighting(file, 0, 0);
    fake_record(file, RECORD_INSTR, 3, 0x400000);
    for (uint64_t i = 0; i < STORES; i++) {
        if (i)
            fake_record(file, RECORD_REPEAT, 3, 0x400000);
        fake_record(file, RECORD_STORE, 8, 0x10000 + 8 * i);
    }
    fake_record(file, RECORD_INSTR, 1, 0x400003);
    fake_exit(file);
    const char *folder = scratch_folder();
    assert_contains(run_in(folder, "corelanes export %s -o one.champsim", folder_of(&fake)),
                    "--warmup-instructions 0 --simulation-instructions 52 one.champsim");
    ChampRecords records = read_records(folder, "one.champsim");
    for (uint64_t i = 0; i < STORES; i++) {
        assert_int_equal(records.at[i / 2].address, 0x400000);
        assert_int_equal(records.at[i / 2].stores[i % 2], 0x10000 + 8 * i);
    }
    assert_int_equal(ARRAY_LAST(&records)->address, 0x400003);
    ARRAY_FREE(&records);
}

static void requests_are_aligned_within_a_small_memory_and_start_with_the_region(void **state) {
    (void)state;
    static const char *const OPTIONS[] = {"", "--warmup 200K", "--warmup 200K --cache 4K,2"};
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++) {
        const char *lines =
            run_in(scratch_folder(),
                   "corelanes export " REGION " --region 11 %s --per-core --format stl -o set >/dev/null; "
                   "test -z \"$(find set -empty)\"; cat set/*",
                   OPTIONS[i]);
        uint64_t first = UINT64_MAX, last = 0;
        for (char *at = (char *)lines; *at; at++) {
            const uint64_t cycle = strtoull(at, &at, 10), address = strtoull(strchr(at, 'x') + 1, &at, 16);
            assert_int_equal(address % 64, 0);
            assert_in_range(address, 0, 1 << 20);
            first = MIN(first, cycle);
            last = MAX(last, cycle);
        }
        assert_int_equal(first, 0);
        assert_in_range(last, 25000, 60000); /* the region takes some 50,000 ticks */
    }
}

static void a_sweep_over_a_knob_charts_the_forecast_and_names_the_other(void **state) {
    (void)state;
    const char *text = run(EXIT_DONE, "sweep demo:indexer --vary quantum=10K,1M --format svg 2>/dev/null");
    assert_contains(text, "Forecast length");
    assert_contains(text, "Length of DynamoRIO's schedule");
}

static void a_causal_schedule_can_be_fitted(void **state) {
    (void)state;
    json_t *fit = run_json("sweep demo:indexer --fit -s causal=1 --json");
    assert_contains(json_string_value(json_object_get(fit, "schedule")), "causal=1");
    assert_true(json_integer_value(json_object_get(fit, "tried")) > 1);
    json_decref(fit);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_set_for_champsim_measures_the_region_and_no_more_of_the_program),
        cmocka_unit_test(a_repeated_string_instruction_keeps_every_access),
        cmocka_unit_test(requests_are_aligned_within_a_small_memory_and_start_with_the_region),
        cmocka_unit_test(a_sweep_over_a_knob_charts_the_forecast_and_names_the_other),
        cmocka_unit_test(a_causal_schedule_can_be_fitted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
