#include "cli/commands.h"

#include "cli/json_parts.h"
#include "view/reports/reports.h"

static void print_json(const Analysis *a, const Analysis *b) {
    json_t *root = json_object(), *differences = json_object(), *threads = json_array();
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        json_put_number(differences, FIGURES[id].key, comparable_value(id, b) - comparable_value(id, a));
    const DifferingThreads most = threads_that_differ(a, b);
    for (size_t i = 0; i < most.count; i++)
        json_array_append_new(threads, json_pack("{so so}", "a", json_thread_usage(a, most.at[i]), "b",
                                                 json_thread_usage(b, most.at[i])));
    json_put(root, "a", json_excerpt(a));
    json_put(root, "b", json_excerpt(b));
    json_put(root, "difference", differences);
    json_put(root, "threads_that_differ_most", threads);
    if (!a->timeline->schedule->clock.ticks || !b->timeline->schedule->clock.ticks)
        json_put(root, "note", json_string(OVERHEAD_NOTE));
    json_print(stdout, root);
}

static void print_csv(Session *session, const Analysis *a, const Analysis *b) {
    static const char *const NAMES[] = {"figure", "a", "b", "difference", "unit"};
    static const char *const UNITS[] = {
        [FORM_COUNT] = "count", [FORM_TIME] = "ns", [FORM_PERCENT] = "percent", [FORM_RATIO] = "ratio"};
    Sheet *sheet = session_sheet(session, NAMES, COUNT_OF(NAMES), NULL, "figures");
    for (FigureId id = 0; id < FIGURE_COUNT; id++) {
        sheet_text(sheet, FIGURES[id].key);
        sheet_number(sheet, comparable_value(id, a));
        sheet_number(sheet, comparable_value(id, b));
        sheet_number(sheet, comparable_value(id, b) - comparable_value(id, a));
        sheet_text(sheet, UNITS[FIGURES[id].form]);
    }
    sheet_close(sheet);
}

bool run_compare(Session *session) {
    if (!session_schedule(session, 2) || !session_analyse(session, false))
        return false;
    const Analysis *a = session->analyses[0], *b = session->analyses[1];
    progress_stop(&session->progress);
    if (session->options.output_kind == OUTPUT_JSON) {
        print_json(a, b);
    } else if (session->options.output_kind == OUTPUT_CSV) {
        print_csv(session, a, b);
    } else {
        Page page = session_page(session);
        report_comparison(&page, a, b);
        report_differing_threads(&page, a, b, 2 * DIFFERING_THREADS_MAX);
        session_print(session, &page);
    }
    return true;
}
