#include "docs/manual.h"

#include <jansson.h>
#include <string.h>

static void every_example_on_the_demo_runs(void **state) {
    (void)state;
    char *examples = output_of(
        "cd '%s' && grep -ohE '(^    |`)corelanes [^`#]*(--demo|demo:)[^`#]*' README.md docs/*.md | "
        "tr -d '`' | sort -u",
        SOURCE_DIR);
    assert_contains(examples, "corelanes regions demo:indexer");
    for (char *rest = examples, *example; (example = strsep(&rest, "\n")) && *example;)
        free(output_of("exec 2>&1; %s", example));
    free(examples);
}

static void every_link_leads_to_a_file(void **state) {
    (void)state;
    char *broken =
        output_of("cd '%s' && grep -oE '\\]\\([^):#]+[)#]' README.md docs/*.md samples/README.md | "
                  "while IFS=':()#' read -r page _ target; do "
                  "test -e \"$(dirname $page)/$target\" || echo $page $target; done",
                  SOURCE_DIR);
    assert_string_equal(broken, "");
    free(broken);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the JSON */
static void assert_keys_documented(json_t *value, const char *manual) {
    const char *key;
    json_t *member;
    json_object_foreach(value, key, member) {
        assert_says(manual, "`%s`", key);
        assert_keys_documented(member, manual);
    }
    if (json_array_size(value))
        assert_keys_documented(json_array_get(value, 0), manual);
}

static void every_output_field_is_documented(void **state) {
    (void)state;
    static const char *const COMMANDS[] = {"info",
                                           "stats",
                                           "intervals --microseconds 100K",
                                           "compare",
                                           "sweep",
                                           "records --thread A",
                                           "functions",
                                           "functions --list hash_word",
                                           "functions --source hash_word --memory",
                                           "memory",
                                           "links",
                                           "locks",
                                           "path",
                                           "regions",
                                           "sweep --fit",
                                           "compare --against demo:indexer-fixed"};
    char *manual = output_of("cd '%s/docs' && cat *.md", SOURCE_DIR);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++) {
        char *json = output_of("corelanes %s --demo --json 2>/dev/null", COMMANDS[i]);
        json_t *root = json_loads(json, 0, NULL);
        assert_non_null(root);
        assert_keys_documented(root, manual);
        json_decref(root);
        free(json);

        char *csv = output_of("corelanes %s --demo --csv 2>/dev/null", COMMANDS[i]);
        csv[strcspn(csv, "\r\n")] = '\0';
        for (char *rest = csv, *column; (column = strsep(&rest, ","));)
            assert_says(manual, "`%s`", column);
        free(csv);
    }
    free(manual);
}

/* Each file is given twice in a row, so that processes race for the same entry. */
static void a_cache_filled_with_gnu_parallel_opens_without_scanning(void **state) {
    (void)state;
    char *filling = output_of(
        "find '%s' -name '*.trace.zip' | sed p | parallel --jobs 6 -n 1 corelanes index --cache-dir shared",
        DEMO_PATH);
    char *opening = output_of("corelanes index demo:pipeline --cache-dir shared");
    char *from_cache = output_of("corelanes export demo:pipeline --format csv --cache-dir shared");
    char *from_files = output_of("corelanes export demo:pipeline --format csv --no-cache");
    assert_contains(filling, "1 scanned, 0 already cached");
    assert_string_equal(opening, "0 scanned, 12 already cached\n");
    assert_string_equal(from_cache, from_files);
    free(filling);
    free(opening);
    free(from_cache);
    free(from_files);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_example_on_the_demo_runs),
        cmocka_unit_test(every_link_leads_to_a_file),
        cmocka_unit_test(every_output_field_is_documented),
        cmocka_unit_test(a_cache_filled_with_gnu_parallel_opens_without_scanning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
