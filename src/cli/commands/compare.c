#include "cli/commands.h"

#include "cli/json_parts.h"
#include "code/names/roles.h"
#include "view/reports/difference.h"
#include "view/reports/reports.h"

#include <math.h>

static json_t *json_schedules(const Summary *a, const Summary *b) {
    json_t *root = json_object(), *differences = json_object();
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        json_put_number(differences, FIGURES[id].key, comparable_value(id, b) - comparable_value(id, a));
    json_put(root, "a", json_excerpt(a));
    json_put(root, "b", json_excerpt(b));
    json_put(root, "difference", differences);
    if (!a->timeline->schedule->clock.ticks || !b->timeline->schedule->clock.ticks)
        json_put(root, "note", json_string(OVERHEAD_NOTE));
    return root;
}

static json_t *put_differing_threads(json_t *root, const Summary *a, const Summary *b) {
    const DifferingThreads most = threads_that_differ(a, b);
    json_t *threads = json_array();
    for (size_t i = 0; i < most.count; i++)
        json_array_append_new(threads, json_pack("{so so}", "a", json_thread_usage(a, most.at[i]), "b",
                                                 json_thread_usage(b, most.at[i])));
    json_put(root, "threads_that_differ_most", threads);
    return root;
}

/* `keys` name the change, its detail and its two counts. */
static json_t *json_changes(const ChangeList *changes, const char *const keys[4]) {
    json_t *list = json_array();
    ARRAY_EACH (change, changes)
        json_array_append_new(list, json_pack("{so so so so so so}", keys[0], json_printable(change->name),
                                              keys[1], json_printable(change->detail), "a",
                                              json_figure((double)change->instrs[BEFORE]), "b",
                                              json_figure((double)change->instrs[AFTER]), keys[2],
                                              json_figure((double)change->counts[BEFORE]), keys[3],
                                              json_figure((double)change->counts[AFTER])));
    return list;
}

static json_t *json_partner(const Sync *sync, ThreadId id) {
    if (id == NO_THREAD)
        return json_null();
    json_t *thread = json_thread(&sync->trace->threads.at[id]);
    json_put_number(thread, "instructions", (double)thread_instrs(&sync->trace->threads.at[id]));
    json_put(thread, "role", sync->code ? json_printable(thread_role(sync->code, id)) : json_null());
    return thread;
}

static json_t *put_difference(json_t *root, const Difference *difference) {
    const Sync *before = difference->sides[BEFORE]->sync, *after = difference->sides[AFTER]->sync;
    json_t *threads = json_array();
    for (int side = BEFORE; side < SIDES; side++) {
        json_t *own =
            json_put_verdict(json_object_get(root, side == BEFORE ? "a" : "b"), difference->sides[side]);
        json_put(own, "trace", json_printable(difference->sides[side]->sync->trace->name));
        for (Measure measure = 0; measure < MEASURE_COUNT; measure++)
            json_put_number(own, MEASURE_WORDS[measure], difference_measure(difference, measure, side));
    }
    for (ThreadId id = 0; id < before->trace->threads.count; id++)
        json_array_append_new(threads, json_pack("{so so}", "a", json_partner(before, id), "b",
                                                 json_partner(after, difference->partners[BEFORE][id])));
    for (ThreadId id = 0; id < after->trace->threads.count; id++)
        if (difference->partners[AFTER][id] == NO_THREAD)
            json_array_append_new(threads, json_pack("{sn so}", "a", "b", json_partner(after, id)));
    json_put(
        root, "functions",
        json_changes(&difference->functions, (const char *[]){"function", "module", "calls_a", "calls_b"}));
    json_put(root, "locks",
             json_changes(&difference->locks,
                          (const char *[]){"name", "kind", "acquisitions_a", "acquisitions_b"}));
    json_put(root, "threads", threads);
    json_put(root, "warnings", json_messages(&difference->caveats));
    return root;
}

static void add_row(Sheet *sheet, const char *prefix, const char *name, double a, double b,
                    const char *unit) {
    char *figure = memory_format("%s%s", prefix, name);
    sheet_text(sheet, figure);
    sheet_number(sheet, a);
    sheet_number(sheet, b);
    sheet_number(sheet, b - a);
    sheet_text(sheet, unit);
    free(figure);
}

static void add_changes(Sheet *sheet, const char *prefix, const ChangeList *changes) {
    ARRAY_EACH (change, changes)
        add_row(sheet, prefix, change->name, (double)change->instrs[BEFORE], (double)change->instrs[AFTER],
                "count");
}

static void print_csv(Session *session, const Summary *a, const Summary *b) {
    static const char *const NAMES[] = {"figure", "a", "b", "difference", "unit"};
    static const char *const UNITS[] = {
        [FORM_COUNT] = "count", [FORM_TIME] = "ns", [FORM_PERCENT] = "percent", [FORM_RATIO] = "ratio"};
    Sheet *sheet = session_sheet(session, NAMES, COUNT_OF(NAMES), NULL, "figures");
    const Difference *difference = session->difference;
    for (Measure id = 0; difference && id < MEASURE_COUNT; id++)
        add_row(sheet, "", MEASURE_WORDS[id], difference_measure(difference, id, BEFORE),
                difference_measure(difference, id, AFTER),
                UNITS[id == MEASURE_PARALLELISM ? FORM_RATIO : FORM_COUNT]);
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        add_row(sheet, "", FIGURES[id].key, comparable_value(id, a), comparable_value(id, b),
                UNITS[FIGURES[id].form]);
    if (difference) {
        add_changes(sheet, "function:", &difference->functions);
        add_changes(sheet, "lock:", &difference->locks);
    }
    sheet_close(sheet);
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
    const Summary *a = session->summaries[0], *b = session->summaries[1];
    progress_stop(&session->progress);
    if (session->options.output_kind == OUTPUT_JSON)
        json_print(stdout, session->difference ? put_difference(json_schedules(a, b), session->difference)
                                               : put_differing_threads(json_schedules(a, b), a, b));
    else
        (session->options.output_kind == OUTPUT_CSV ? print_csv : print_page)(session, a, b);
    return run_tests(session);
}
