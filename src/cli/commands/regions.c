#include <inttypes.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "view/phases.h"

static void print_csv(Session *session, const Regions *regions) {
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (regions_rate(regions, rate).truth > 0)
            session_say(session, "weighted %s are off by %+.1f%%", regions_rate(regions, rate).key,
                        regions_rate(regions, rate).error_percent);
    session_print_table(session, region_table(regions), NULL, "regions");
}

static void print_json(Session *session, const Regions *regions) {
    const Schedule *schedule = regions->timeline->schedule;
    json_t *root = json_object(), *errors = json_object(), *rates = json_rows(rate_table(regions)),
           *list = json_rows(region_table(regions));
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        json_object_set(errors, regions_rate(regions, rate).key, json_array_get(rates, rate));
    json_decref(rates);
    for (size_t i = 0; i < regions->regions.count; i++)
        json_put(json_array_get(list, i), "instruction_ranges",
                 json_rows(instr_range_table(schedule->trace, &regions->regions.at[i].ranges)));
    json_put(root, "schedule", json_schedule(schedule));
    json_put_number(root, "instr_count", (double)regions->request.size);
    json_put_number(root, "intervals", (double)regions->steps.count);
    json_put(root, "errors", errors);
    json_put(root, "regions", list);
    session_print_json(session, root);
}

static void print_page(Session *session, const Regions *regions) {
    Page page = session_page(session);
    Text command = {0};
    report_regions(&page, regions);
    page_heading(&page, "To cut one out", "");
    const uint64_t number = regions->regions.at[0].number;
    const Word path = format_word("region-%" PRIu64 ".xz", number);
    request_command(&(ExportRequest){&CHAMPSIM_FORMAT, path.text, session->opened,
                                     .excerpts = {session->excerpts[0]}, 1, .cpus = session->options.cpus.at,
                                     session->options.threads.at, .roi = {number, regions->request.size}},
                    &command);
    page_command(&page, ROLE_TEXT, command.at);
    session_print(session, &page);
    ARRAY_FREE(&command);
}

static void warn_if_poor(Session *session, const Regions *regions) {
    enum { POOR_PERCENT = 20 };
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (fabs(regions_rate(regions, rate).error_percent) > POOR_PERCENT)
            session_warn(session,
                         "these regions stand poorly for the run's %s; try a larger --count or --instr-count",
                         regions_rate(regions, rate).key);
}

bool run_regions(Session *session) {
    const Options *options = &session->options;
    if (options->count > MOST_REGIONS)
        return FAIL_USAGE(&session->error, "--count: the limit is %d regions", MOST_REGIONS);
    if (!session_schedule(session, 1) || !trace_has_records(session->opened.trace, &session->error) ||
        !session_need(session, BIT(ANALYSIS_CODE)))
        return false;
    if (!session->opened.code)
        session_warn(session, "the regions go by loads and stores alone: %s",
                     why_no_code(session->opened.trace));
    const Excerpt *excerpt = &session->excerpts[0];
    const uint64_t size = options->instr_count
                              ? options->instr_count
                              : usual_region_size(scope_use(excerpt->timeline, &excerpt->scope).sums.instrs);
    Regions *regions = regions_find(excerpt->timeline, &excerpt->scope, session->opened.code,
                                    options->count ? (uint32_t)options->count : USUAL_REGIONS, size,
                                    &session->task, &session->error);
    const bool ok =
        regions &&
        (regions->regions.count ||
         FAIL(&session->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        regions_check(regions, &session->task, &session->error);
    progress_stop(&session->progress);
    if (ok)
        warn_if_poor(session, regions);
    if (ok && options->output_kind == OUTPUT_JSON)
        print_json(session, regions);
    else if (ok)
        (options->output_kind == OUTPUT_CSV ? print_csv : print_page)(session, regions);
    regions_free(regions);
    return ok;
}
