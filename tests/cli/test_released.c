/* The first promise: a script written against a release keeps working.
 *
 * released.txt has command lines of released versions. Each starts with the status that it gave. The indented
 * lines under it are what its output had: "header" is the start of the first line, "fields" are paths into
 * the JSON, and "line" is the start of any line. Lines are only ever added there. */
#include "program.h"

#include <stdlib.h>
#include <string.h>

/* "a.b" is a member of a member; a list stands for its first item. */
static void assert_field(const json_t *value, const char *path, const char *command) {
    for (const char *key = path; *key; key += *key == '.') {
        const size_t length = strcspn(key, ".");
        value = json_is_array(value) ? json_array_get(value, 0) : value;
        value = json_object_get(value, format_word("%.*s", (int)length, key).text);
        if (!value)
            fail_msg("%s: no field %s", command, path);
        key += length;
    }
}

static void assert_output(const char *output, char *promise, const char *command) {
    const char *kind = strsep(&promise, " ");
    if (strcmp(kind, "fields") == 0) {
        json_t *root = json_loads(output, 0, NULL);
        for (const char *path; (path = strsep(&promise, " "));)
            assert_field(root, path, command);
        json_decref(root);
    } else if (strcmp(kind, "header") == 0) {
        if (!text_starts_with(output, promise) || !strchr(",\n", output[strlen(promise)]))
            fail_msg("%s: the header does not start with %s", command, promise);
    } else {
        char *line = memory_format("\n%s", promise);
        assert_contains(output, line);
        free(line);
    }
}

static void released_command_lines_give_what_they_gave(void **state) {
    (void)state;
    char *list = run_shell(0, "cat '" SOURCE_DIR "/tests/cli/released.txt'");
    const char *command = "", *output = "";
    size_t commands = 0;
    for (char *rest = list, *line; (line = strsep(&rest, "\n")) && *line;) {
        if (*line == ' ') {
            assert_output(output, text_trim(line), command);
            continue;
        }
        command = line + 2;
        output = run((ExitStatus)(*line - '0'), "%s 2>/dev/null", command);
        commands++;
    }
    assert_true(commands >= 30);
    free(list);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(released_command_lines_give_what_they_gave)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
