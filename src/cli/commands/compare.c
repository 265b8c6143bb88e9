#include "cli/commands.h"

#include "cli/json_parts.h"

#include "view/reports/difference.h"
#include "view/reports/reports.h"

#include <math.h>

static json_t *json_schedules(const Summary *a, const Summary *b) {
    json_t *root = json_object();
    Figures differences;
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        differences.at[id] = comparable_value(id, b) - comparable_value(id, a);
    json_put(root, "a", json_excerpt(a));
    json_put(root, "b", json_excerpt(b));
    json_put(root, "difference", json_object_of(&FIGURE_TABLE, &differences));
    if (!a->timeline->schedule->clock.ticks || !b->timeline->schedule->clock.ticks)
        json_put(root, "note", json_string(OVERHEAD_NOTE));
    return root;
}

static void put_difference(json_t *root, const Difference *difference) {
    for (int side = BEFORE; side < SIDES; side++) {
        json_t *own =
            json_put_verdict(json_object_get(root, side == BEFORE ? "a" : "b"), difference->sides[side]);
        json_put(own, "trace", json_printable(difference->sides[side]->sync->trace->name));
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
            json_put_number(own, MEASURE_WORDS[measure], difference_measure(difference, measure, side));
        json_put_number(own, "span_at_most", difference_range(difference, MEASURE_SPAN, side).high);
    }
    json_put(root, "functions", json_rows(change_table(difference, &difference->functions, 0, SIZE_MAX)));
    json_put(root, "locks", json_rows(change_table(difference, &difference->locks, 0, SIZE_MAX)));
    json_put(root, "threads", json_rows(pair_table(difference)));
}

static void print_json(Session *session, const Summary *a, const Summary *b) {
    json_t *root = json_schedules(a, b);
    if (session->difference)
        put_difference(root, session->difference);
    else
        json_put(root, "threads_that_differ_most", json_rows(differing_table(a, b)));
    session_print_json(session, root);
}

static void print_page(Session *session, const Summary *a, const Summary *b) {
    Page page = session_page(session);
    if (session->difference)
        report_difference(&page, session->difference);
    report_comparison(&page, a, b);
    if (!session->difference)
        report_differing_threads(&page, a, b, 2 * DIFFERING_THREADS_MAX);
    session_print(session, &page);
}

static bool run_tests(Session *session) {
    fflush(stdout);
    ARRAY_EACH (text, &session->options.tests) {
        Threshold threshold;
        bool crossed;
        if (!threshold_parse(*text, &threshold, &session->error) ||
            !threshold_crossed(session->difference, &threshold, &crossed, &session->error))
            return error_prefix(&session->error, "--fail-if");
        if (crossed)
            session_say(session, "%s holds: it went from %.10g to %.10g", *text,
                        difference_measure(session->difference, threshold.measure, BEFORE),
                        difference_measure(session->difference, threshold.measure, AFTER));
        session->changed |= crossed;
    }
    return true;
}

bool run_compare(Session *session) {
    for (OptionId id = OPTION_FROM; session->options.against.count && id <= OPTION_THREADS; id++)
        if (option_given(&session->options, id))
            return FAIL_USAGE(&session->error, "--against compares whole runs, so --%s does not apply",
                              OPTIONS[id].name);
    if (!session_schedule(session, 2) || !session_summarise(session, false))
        return false;
    for (size_t i = 0; options_count_misses(&session->options) && i < SIDES; i++)
        if (!(session->summaries[i]->misses =
                  session_misses(session, i, (MissRequest){0}, &session->excerpts[i].scope)))
            return false;
    const Summary *a = session->summaries[0], *b = session->summaries[1];
    if (session->options.output_kind == OUTPUT_CSV)
        session_print_table(session, comparison_table(a, b, session->difference, true), NULL, "figures");
    else
        (session->options.output_kind == OUTPUT_JSON ? print_json : print_page)(session, a, b);
    return run_tests(session);
}
