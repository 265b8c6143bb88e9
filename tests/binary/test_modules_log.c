#include "support/check.h"

#include "binary/modules_log.h"

#include <string.h>

#define COLUMNS "Columns: id, containing_id, start, end, entry, offset, preferred_base, (custom fields), path"

static ModulesLog parsed(const char *text, size_t size) {
    ModulesLog log = {0};
    assert_true(modules_log_parse(text, size, &log, &(Error){0}));
    return log;
}

static void segments_join_their_module_and_paths_may_hold_anything(void **state) {
    (void)state;
    static const char TEXT[] = "\xef\xbb\xbfModule Table: version 5, count 3\r\n" COLUMNS "\r\n"
                               " 0, 0, 0x5000, 0x6000, 0x0, 0000, 0x0, v#1,0, /my app, v2/a.out \r\n\r\n"
                               " 1, 0, 0x6000, 0x7000, 0x0, 1000, 0x1000, v#1,0, /my app, v2/a.out\r\n"
                               " 2, 2, 0x9000, 0xa000, 0x0, 0000, 0x0, v#1,5,a\n\0,b [vdso]";
    ModulesLog log = parsed(TEXT, sizeof TEXT - 1);
    assert_int_equal(log.bad_rows, 0);
    assert_int_equal(log.modules.count, 2);
    assert_string_equal(log.modules.at[0].path, "/my app, v2/a.out");
    assert_int_equal(log.modules.at[0].base, 0x5000);
    assert_memory_equal(&log.segments.at[1], &((ModuleSegment){0x6000, 0x7000, 0}),
                        offsetof(ModuleSegment, module) + sizeof(uint32_t));
    assert_string_equal(log.modules.at[1].path, "[vdso]");
    assert_int_equal(log.modules.at[1].image.count, 5);
    assert_memory_equal(log.modules.at[1].image.at, "a\n\0,b", 5);
    modules_log_free(&log);
}

static void an_old_version_goes_by_its_columns(void **state) {
    (void)state;
    static const char TEXT[] = "Module Table: version 2, count 2\nColumns: id, base, end, entry, path\n"
                               "0, 0x400000, 0x401000, 0x0, /a\n1, 0x500000, 0x501000, 0x0, v#1,0, /b\n";
    ModulesLog log = parsed(TEXT, strlen(TEXT));
    assert_int_equal(log.modules.count, 2);
    assert_string_equal(log.modules.at[1].path, "/b");
    assert_false(log.modules.at[1].has_preferred_base);
    modules_log_free(&log);
}

static void a_bad_row_costs_only_itself(void **state) {
    (void)state;
    static const char TEXT[] =
        COLUMNS "\n0, 0, zz, 0x2, 0, 0, 0, v#1,0, /a\nrubbish\n1, 1, 0x1, 0x2, 0, 0, 0, v#1,999, /b\n"
                "2, 2, 0x1, 0x2, 0, 0, 0, v#1,0, /c\n";
    ModulesLog log = parsed(TEXT, strlen(TEXT));
    assert_int_equal(log.bad_rows, 3);
    assert_string_equal(log.modules.at[0].path, "/c");
    modules_log_free(&log);
    Error error;
    assert_false(modules_log_parse("hello\n", 6, &log, &error));
    assert_contains(error.message, "no module table");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(segments_join_their_module_and_paths_may_hold_anything),
        cmocka_unit_test(an_old_version_goes_by_its_columns),
        cmocka_unit_test(a_bad_row_costs_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
