#include <inttypes.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "view/phases.h"

static const char *const NAMES[] = {"interval", "weight", "start",          "end",        "instructions",
                                    "loads",    "stores", "taken_branches", "start_time", "end_time"};

static void values_of(const Region *region, double values[COUNT_OF(NAMES)]) {
    const Counts counts = region->mix.counts;
    const double all[COUNT_OF(NAMES)] = {(double)region->number,       region->weight,
                                         (double)region->extent.start, (double)region->extent.end,
                                         (double)counts.instrs,        (double)counts.loads,
                                         (double)counts.stores,        (double)region->mix.taken_branches,
                                         (double)region->time.start,   (double)region->time.end};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        values[i] = all[i];
}

static const char *function_of(const Regions *regions, const Region *region) {
    return region->function == NO_FUNCTION ? "" : regions->code->functions.at[region->function].name;
}

static void print_csv(Session *session, const Regions *regions) {
    const char *names[COUNT_OF(NAMES) + 2] = {[COUNT_OF(NAMES)] = "time_unit", "function"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        names[i] = NAMES[i];
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (regions_rate(regions, rate).truth > 0)
            session_say(session, "weighted %s are off by %+.1f%%", regions_rate(regions, rate).key,
                        regions_rate(regions, rate).error_percent);
    Sheet *sheet = session_sheet(session, names, COUNT_OF(names), NULL, "regions");
    ARRAY_EACH (region, &regions->regions) {
        double values[COUNT_OF(NAMES)];
        values_of(region, values);
        for (size_t i = 0; i < COUNT_OF(NAMES); i++)
            sheet_number(sheet, values[i]);
        sheet_text(sheet, clock_unit(regions->timeline->schedule->clock));
        sheet_text(sheet, function_of(regions, region));
    }
    sheet_close(sheet);
}

static void print_json(const Regions *regions) {
    const Schedule *schedule = regions->timeline->schedule;
    json_t *root = json_object(), *errors = json_object(), *list = json_array();
    for (Rate rate = 0; rate < RATE_COUNT; rate++) {
        const RateCheck check = regions_rate(regions, rate);
        json_put(errors, check.key,
                 json_pack("{so so so sb}", "true", json_figure(check.truth), "estimate",
                           json_figure(check.estimate), "error_percent", json_figure(check.error_percent),
                           "clustered_by", check.clustered_by));
    }
    ARRAY_EACH (region, &regions->regions) {
        json_t *object = json_object();
        double values[COUNT_OF(NAMES)];
        values_of(region, values);
        for (size_t i = 0; i < COUNT_OF(NAMES); i++)
            json_put_number(object, NAMES[i], values[i]);
        json_put(object, "time_unit", json_string(clock_unit(schedule->clock)));
        json_put(object, "function", json_printable(function_of(regions, region)));
        json_put(object, "instruction_ranges", json_instr_ranges(schedule->trace, &region->ranges));
        json_array_append_new(list, object);
    }
    json_put(root, "schedule", json_schedule(schedule));
    json_put_number(root, "instr_count", (double)regions->request.size);
    json_put_number(root, "intervals", (double)regions->steps.count);
    json_put(root, "errors", errors);
    json_put(root, "regions", list);
    json_print(stdout, root);
}

static void print_page(Session *session, const Regions *regions) {
    Page page = session_page(session);
    Text command = {0};
    report_regions(&page, regions);
    page_heading(&page, "To cut one out", "");
    text_append(&command, "corelanes export");
    session_append_opening(session, &command);
    if (session->options.specs.count)
        text_append_option(&command, "--schedule", regions->timeline->schedule->name);
    if (session->options.cpus)
        text_append_option(&command, "--cpus", session->options.cpus);
    if (session->options.threads)
        text_append_option(&command, "--threads", session->options.threads);
    text_append(&command,
                " --instr-count %" PRIu64 " --region %" PRIu64 " --format champsim -o region-%" PRIu64 ".xz",
                regions->request.size, regions->regions.at[0].number, regions->regions.at[0].number);
    page_command(&page, ROLE_TEXT, command.at);
    session_print(session, &page);
    ARRAY_FREE(&command);
}

static void warn_if_poor(Session *session, const Regions *regions) {
    enum { POOR_PERCENT = 20 };
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (fabs(regions_rate(regions, rate).error_percent) > POOR_PERCENT)
            session_say(
                session,
                "warning: these regions stand poorly for the run's %s; try a larger --count or --instr-count",
                regions_rate(regions, rate).key);
}

bool run_regions(Session *session) {
    const Options *options = &session->options;
    if (options->instrs_listed > MOST_REGIONS)
        return FAIL_USAGE(&session->error, "--count: the limit is %d regions", MOST_REGIONS);
    if (!session_schedule(session, 1) || !trace_has_records(session->opened.trace, &session->error) ||
        !session_code(session, false))
        return false;
    if (!session->opened.code)
        session_say(session, "warning: the regions go by loads and stores alone: %s",
                    why_no_code(session->opened.trace));
    const Excerpt *excerpt = &session->excerpts[0];
    const uint64_t size = options->instr_count
                              ? options->instr_count
                              : usual_region_size(scope_use(excerpt->timeline, &excerpt->scope).sums.instrs);
    Regions *regions = regions_find(excerpt->timeline, &excerpt->scope, session->opened.code,
                                    options->instrs_listed ? (uint32_t)options->instrs_listed : USUAL_REGIONS,
                                    size, &session->task, &session->error);
    const bool ok =
        regions &&
        (regions->regions.count ||
         FAIL(&session->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        regions_check(regions, &session->task, &session->error);
    progress_stop(&session->progress);
    if (ok)
        warn_if_poor(session, regions);
    if (ok && options->output_kind == OUTPUT_JSON)
        print_json(regions);
    else if (ok)
        (options->output_kind == OUTPUT_CSV ? print_csv : print_page)(session, regions);
    regions_free(regions);
    return ok;
}
