#include "export/sheet.h"
#include "exporting.h"

#include <math.h>

typedef struct {
    int64_t integer;
    double number;
    const char *texts[2];
} Row;

static const TableColumn NUMBERS[] = {{"name", NULL, COLUMN_COUNT, MEMBER(Row, integer)},
                                      {"value", NULL, COLUMN_RATIO, MEMBER(Row, number)},
                                      {NULL, "only for people", COLUMN_TEXT, MEMBER(Row, texts[0])}};
static const TableColumn TEXTS[] = {{"name", NULL, COLUMN_TEXT, MEMBER(Row, texts[0])},
                                    {"value", NULL, COLUMN_TEXT, MEMBER(Row, texts[1])}};

typedef Table Filler(void);

/* The caller frees it. */
static char *sheet_of(SheetKind kind, json_t *head, Filler *fill) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    Table table = fill();
    Sheet *sheet = sheet_open(out, kind, &table, head, "rows");
    sheet_add_all(sheet, &table);
    sheet_close(sheet);
    table_free(&table);
    assert_int_equal(fclose(out), 0);
    return text;
}

static void assert_csv(Filler *fill, const char *expected) {
    char *text = sheet_of(SHEET_CSV, json_object(), fill);
    assert_string_equal(text, expected);
    free(text);
}

static void assert_json(json_t *head, Filler *fill, json_t *expected) {
    char *text = sheet_of(SHEET_JSON, head, fill);
    json_t *parsed = json_loads(text, JSON_REJECT_DUPLICATES, NULL);
    if (!json_equal(parsed, expected))
        fail_msg("unexpected JSON:\n%s", text);
    json_decref(parsed);
    json_decref(expected);
    free(text);
}

static Table fill_nothing(void) {
    return table_new(&(TableSchema)SCHEMA(Row, NUMBERS, "", ""), (Clock){0});
}

static Table fill_numbers(void) {
    static const Row ROWS[] = {{-12, 100.0 / 3}, {4, 0.000123456789}, {0, NAN}, {INT64_MIN, 1e300}};
    Table table = fill_nothing();
    for (size_t i = 0; i < COUNT_OF(ROWS); i++)
        table_add(&table, &ROWS[i]);
    return table;
}

static Table fill_texts(void) {
    static const char *const WORDS[] = {"plain", "a,b", "back\\slash", "two\nlines", "+1",
                                        " @sum", "",    HOSTILE_NAME};
    Table table = table_new(&(TableSchema)SCHEMA(Row, TEXTS, "", ""), (Clock){0});
    for (size_t i = 0; i < COUNT_OF(WORDS); i += 2)
        table_add(&table, &(Row){.texts = {WORDS[i], WORDS[i + 1]}});
    return table;
}

static void csv_numbers_are_short_and_missing_ones_empty(void **state) {
    (void)state;
    assert_csv(fill_numbers,
               "name,value\n-12,33.3333\n4,0.000123457\n0,\n-9223372036854775808,9007199254740991\n");
}

static void csv_text_is_quoted_and_never_a_formula(void **state) {
    (void)state;
    assert_csv(fill_texts, "name,value\nplain,\"a,b\"\nback\\slash,two?lines\n'+1,' @sum\n"
                           ",\"'=cmd|<script>&\"\"a\"\",'b']]>?[2J?\xc3\xa9\"\n");
}

static void json_numbers_stay_below_two_to_the_53(void **state) {
    (void)state;
    const json_int_t largest = (INT64_C(1) << 53) - 1;
    assert_json(NULL, fill_numbers,
                json_pack("{s[{si sf} {si sf} {si sn} {sI sI}]}", "rows", "name", -12, "value", 33.3333,
                          "name", 4, "value", 0.000123457, "name", 0, "value", "name", -largest, "value",
                          largest));
}

static void json_text_is_escaped_and_printable(void **state) {
    (void)state;
    assert_json(json_pack("{si}", "first", 1), fill_texts,
                json_pack("{si s[{ss ss} {ss ss} {ss ss} {ss ss}]}", "first", 1, "rows", "name", "plain",
                          "value", "a,b", "name", "back\\slash", "value", "two?lines", "name", "+1", "value",
                          " @sum", "name", "", "value", HOSTILE_NAME_SHOWN));
}

static void a_sheet_without_rows_is_still_well_formed(void **state) {
    (void)state;
    assert_csv(fill_nothing, "name,value\n");
    assert_json(NULL, fill_nothing, json_pack("{s[]}", "rows"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(csv_numbers_are_short_and_missing_ones_empty),
        cmocka_unit_test(csv_text_is_quoted_and_never_a_formula),
        cmocka_unit_test(json_numbers_stay_below_two_to_the_53),
        cmocka_unit_test(json_text_is_escaped_and_printable),
        cmocka_unit_test(a_sheet_without_rows_is_still_well_formed),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
