#include "cli/commands.h"

#include "cli/json_parts.h"
#include "view/reports/memory.h"

static void print_json(Session *session, const Misses *misses, MemoryPart part) {
    json_t *root = json_object();
    Text machine = {0};
    machine_describe(&misses->machine, &machine);
    json_put(root, "schedule",
             session->excerpt_count ? json_schedule(session->timelines[0]->schedule)
                                    : json_pack("{so}", "name", json_printable(misses->schedule)));
    json_put(root, "machine", json_string(machine.at));
    json_put(root, "total", json_miss_totals(misses));
    for (MemoryPart each = 0; each < PART_MAP; each++)
        if (part == each || part == MEMORY_PART_COUNT)
            json_put(root, MEMORY_PART_WORDS[each], json_rows(memory_table(misses, each)));
    session_print_json(session, root);
    ARRAY_FREE(&machine);
}

static void print_misses(Session *session, const Misses *misses) {
    const MemoryPart part =
        option_given(&session->options, OPTION_TABLE) ? session->options.memory_part : MEMORY_PART_COUNT;
    if (session->options.output_kind == OUTPUT_JSON) {
        print_json(session, misses, part);
    } else if (session->options.output_kind == OUTPUT_CSV) {
        session_print_table(session,
                            part == MEMORY_PART_COUNT ? miss_table(misses) : memory_table(misses, part), NULL,
                            "rows");
    } else {
        Page page = session_page(session);
        report_memory(&page, misses, part);
        session_print(session, &page);
    }
}

static bool print_bundled(Session *session) {
    for (OptionId id = OPTION_SCHEDULE; id <= OPTION_THREADS; id++)
        if (option_given(&session->options, id))
            return FAIL_USAGE(
                &session->error,
                "a bundle has only the misses of the whole run with a core for each thread, so --%s does not apply",
                OPTIONS[id].name);
    if (!session_need(session, BIT(ANALYSIS_CACHES)))
        return false;
    if (!session->opened.wide_run->misses)
        return FAIL(&session->error, "this bundle has no cache misses, and no records to simulate");
    print_misses(session, session->opened.wide_run->misses);
    return true;
}

bool run_memory(Session *session) {
    if (session->options.memory_part == PART_MAP && session->options.output_kind != OUTPUT_FOR_PEOPLE)
        return FAIL_USAGE(&session->error, "the map is a picture; leave out --csv and --json");
    if (!session_load(session))
        return false;
    if (session->opened.trace->bundle_of)
        return print_bundled(session);
    Misses *misses = session_schedule(session, 1) ? session_misses(session, 0, (MissRequest){.in_full = true},
                                                                   &session->excerpts[0].scope)
                                                  : NULL;
    if (misses)
        print_misses(session, misses);
    misses_free(misses);
    return misses != NULL;
}
