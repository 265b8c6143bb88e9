/* The input is the value of an option or the answer to a prompt, and goes to every parser. */
#include "exercise.h"

#include "base/limits.h"
#include "model/timeline/moments.h"
#include "model/timeline/search.h"
#include "trace/choices.h"

#include <math.h>
#include <string.h>

static void parse_numbers(const char *text) {
    static bool (*const PARSERS[])(const char *, double *) = {parse_number, parse_duration, parse_percent};
    for (size_t i = 0; i < COUNT_OF(PARSERS); i++) {
        double number;
        if (!PARSERS[i](text, &number))
            continue;
        REQUIRE(isfinite(number) && number >= 0);
        REQUIRE(*format_compact(number).text && *format_duration(number).text);
    }
    uint64_t count, again;
    char digits[21];
    if (parse_count(text, &count)) {
        *put_decimal(digits, count) = '\0';
        REQUIRE(parse_count(digits, &again) && again == count);
    }
}

static void parse_schedule(const char *text) {
    enum { CORES_MAX = 64 }; /* more only take longer */
    Error error;
    ScheduleSpec spec;
    if (spec_parse(text, &spec, &error) && spec.source != &REPLAY_SOURCE &&
        spec.knobs.value[KNOB_CORES].count <= CORES_MAX)
        exercise_schedule(schedule_build(fuzz_trace(), &spec, &(Task){.workers = 1}, &error));
}

static void parse_places(const char *text) {
    Error error;
    Moment moment;
    if (moment_parse(text, &moment, &error)) {
        Range range;
        choose_range(moment, (Moment){0}, &(TimeBase){fuzz_trace(), {false, NS_PER_US}, 1000000}, &range,
                     &error);
        choose_range((Moment){0}, moment, &(TimeBase){fuzz_trace(), {true, 3}, 1000000}, &range, &error);
    }
    Query query;
    query_parse(fuzz_trace(), NULL, text, &query, &error);
    trace_find_thread(fuzz_trace(), text, &error);
}

static void parse_lists(const char *text) {
    Error error;
    Numbers numbers = {0};
    parse_number_list(text, 1, LIMIT_CPUS, &numbers, &error);
    ARRAY_EACH (number, &numbers)
        REQUIRE(*number >= 1 && *number <= LIMIT_CPUS);
    ARRAY_FREE(&numbers);
    free(choose_cpus(text, &error));
    free(choose_threads(fuzz_trace(), text, &error));
}

static void quote(const char *text) {
    Text shown = {0};
    text_append_printable(&shown, text);
    text_append_argument(&shown, text);
    ARRAY_EACH (byte, &shown)
        REQUIRE((unsigned char)*byte >= ' ' && *byte != '\x7f');
    ARRAY_FREE(&shown);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    text_init();
    char *text = NEW(char, size + 1);
    memcpy(text, data, size);
    parse_numbers(text);
    parse_schedule(text);
    parse_places(text);
    parse_lists(text);
    quote(text);
    free(text);
    return 0;
}
