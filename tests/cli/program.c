#include "program.h"

#include <stdlib.h>

static const char *run_list(ExitStatus expected, const char *start, const char *format, va_list list) {
    static const char *cache;
    static char *output;
    cache = cache ? cache : scratch_folder();
    char *arguments = memory_format_list(format, list);
    char *command = memory_format(
        "export XDG_CACHE_HOME=%s XDG_STATE_HOME=%s LC_ALL=C.UTF-8 PATH=$(dirname %s):$PATH; %s %s", cache,
        cache, PROGRAM_PATH, start, arguments);
    free(output);
    output = NULL; /* a failure leaves by a jump */
    output = run_shell((int)expected, command);
    free(command);
    free(arguments);
    return output;
}

const char *run(ExitStatus expected, const char *format, ...) {
    va_list list;
    va_start(list, format);
    const char *output = run_list(expected, PROGRAM_PATH, format, list);
    va_end(list);
    return output;
}

const char *run_in(const char *folder, const char *format, ...) {
    va_list list;
    va_start(list, format);
    char *start = memory_format("set -e; cd '%s';", folder);
    const char *output = run_list(EXIT_DONE, start, format, list);
    free(start);
    va_end(list);
    return output;
}

const char *folder_with_demo(void) {
    const char *folder = scratch_folder();
    run_in(folder, "cp -r '" INDEXER_PATH "' run");
    return folder;
}

json_t *run_json(const char *format, ...) {
    va_list list;
    json_error_t error;
    va_start(list, format);
    json_t *value = json_loads(run_list(EXIT_DONE, PROGRAM_PATH, format, list), 0, &error);
    va_end(list);
    if (!value)
        fail_msg("%s: %s", format, error.text);
    return value;
}

json_int_t sum_of(const json_t *root, const char *list_key, const char *key) {
    const json_t *list = json_object_get(root, list_key);
    json_int_t sum = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        sum += json_integer_value(json_object_get(json_array_get(list, i), key));
    return sum;
}

const char *folder_of(FakeTrace *fake) {
    const char *folder = scratch_folder();
    fake_trace_write(fake, folder);
    fake_trace_free(fake);
    *fake = (FakeTrace){0};
    return folder;
}

double figure(const char *arguments, const char *key) {
    json_t *root = run_json("%s --json 2>/dev/null", arguments);
    const json_t *total = json_object_get(root, "total"), *value = json_object_get(total ? total : root, key);
    assert_true(json_is_number(value));
    const double number = json_number_value(value);
    json_decref(root);
    return number;
}
