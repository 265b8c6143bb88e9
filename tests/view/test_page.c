#include "support/check.h"

#include "support/grid_text.h"
#include "view/table.h"

static void text_from_files_has_no_control_characters(void **state) {
    (void)state;
    Page page = page_new((Theme){0}, 40);
    page_paragraph(&page, ROLE_TEXT,
                   "a\033[2J\tb\xff\xc2\x9b"
                   "c");
    assert_contains(grid_text(&page), " a?[2J?b??c ");
    grid_free(&page);
}

static void wide_characters_take_two_cells(void **state) {
    (void)state;
    Page page = page_new((Theme){0}, 40);
    Pen pen = page_line(&page);
    pen_print(&pen, ROLE_TEXT, "日本x");
    assert_int_equal(grid_at(&page, 5, 0)->glyph, 'x');
    grid_free(&page);
}

static void text_that_does_not_fit_ends_in_an_ellipsis(void **state) {
    (void)state;
    Page page = page_new((Theme){0}, 40);
    Pen pen = page_line(&page);
    pen.end = 6;
    pen_print(&pen, ROLE_TEXT, "abcdefgh");
    assert_contains(grid_text(&page), " abcd…  ");
    grid_free(&page);
}

static void columns_that_do_not_fit_follow_in_another_block(void **state) {
    (void)state;
    Page page = page_new((Theme){0}, 36);
    typedef struct {
        const char *key;
        uint32_t first, second;
    } Row;
    static const TableColumn COLUMNS[] = {
        {NULL, "key", COLUMN_TEXT, MEMBER(Row, key)},
        {NULL, "the second heading", COLUMN_COUNT, MEMBER(Row, second), .place = 1},
        {NULL, "the first heading", COLUMN_COUNT, MEMBER(Row, first)}};
    Table table = table_new(&(TableSchema)SCHEMA(Row, COLUMNS, "", ""), (Clock){0});
    table_add(&table, &(Row){"0", 1, 2});
    report_table(&page, table, SIZE_MAX);
    assert_int_equal(page.height, 5);
    assert_contains(grid_text(&page), "\n 0                    1");
    assert_contains(grid_text(&page), "\n 0                     2");
    grid_free(&page);
}

static void an_accent_stays_on_its_letter(void **state) {
    (void)state;
    Page page = page_new((Theme){0}, 36);
    page_paragraph(&page, ROLE_TEXT, "cafe\u0301 vie\u0323\u0302t \u200b!");
    char *text;
    FILE *out = open_memstream(&text, &(size_t){0});
    grid_write(&page, out);
    fclose(out);
    assert_string_equal(text, " cafe\u0301 vie\u0323\u0302t ?!\n");
    assert_int_equal(grid_at(&page, 6, 0)->glyph, 'v');
    free(text);
    grid_free(&page);
}

static void a_wrapped_command_is_still_one_command(void **state) {
    (void)state;
    const char *long_word =
        "a b c d e f g h i j k l m n o p q r s t u v w x y z, and it's more than two lines of a narrow page";
    Text command = {0};
    text_append(&command, "printf '%%s|' first /a/path/that/is/longer/than/a/whole/line/of/the/page");
    text_append_argument(&command, long_word);
    Page page = page_new((Theme){0}, 36);
    page_command(&page, ROLE_TEXT, command.at);
    assert_true(page.height > 3);

    char *script;
    FILE *out = open_memstream(&script, &(size_t){0});
    grid_write(&page, out);
    fclose(out);
    char *printed = run_shell(0, script);
    assert_contains(printed, "first|/a/path/that/is/longer/than/a/whole/line/of/the/page|");
    assert_contains(printed, long_word);
    free(script);
    free(printed);
    ARRAY_FREE(&command);
    grid_free(&page);
}

static void a_wrapped_option_stays_with_its_value(void **state) {
    (void)state;
    for (int width = 28; width < 80; width++) {
        Page page = page_new((Theme){0}, width);
        page_command(&page, ROLE_TEXT,
                     "corelanes export trace --schedule recorded --dense --from 10ms -o a.svg");
        char *text;
        FILE *out = open_memstream(&text, &(size_t){0});
        grid_write(&page, out);
        fclose(out);
        assert_contains(text, "--schedule recorded");
        assert_contains(text, "--from 10ms");
        assert_contains(text, "-o a.svg");
        free(text);
        grid_free(&page);
    }
}

int main(void) {
    text_init();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_from_files_has_no_control_characters),
        cmocka_unit_test(wide_characters_take_two_cells),
        cmocka_unit_test(text_that_does_not_fit_ends_in_an_ellipsis),
        cmocka_unit_test(columns_that_do_not_fit_follow_in_another_block),
        cmocka_unit_test(an_accent_stays_on_its_letter),
        cmocka_unit_test(a_wrapped_command_is_still_one_command),
        cmocka_unit_test(a_wrapped_option_stays_with_its_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
