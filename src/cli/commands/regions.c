#include <inttypes.h>
#include <math.h>

#include "cli/commands.h"
#include "cli/json_parts.h"
#include "export/region_set.h"
#include "view/phases.h"

static void print_csv(Session *session, const Regions *regions) {
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        if (regions_rate(regions, rate).truth > 0)
            session_say(session, "weighted %s are off by %+.1f%%", regions_rate(regions, rate).key,
                        regions_rate(regions, rate).error_percent);
    session_print_table(session, region_table(regions), NULL, "regions");
}

static json_t *json_regions(const Session *session, const Regions *regions) {
    const Schedule *schedule = regions->request.timeline->schedule;
    json_t *root = json_object(), *errors = json_object(), *rates = json_rows(rate_table(regions)),
           *list = json_rows(region_table(regions));
    Text machine = {0};
    for (Rate rate = 0; rate < RATE_COUNT; rate++)
        json_object_set(errors, regions_rate(regions, rate).key, json_array_get(rates, rate));
    json_decref(rates);
    for (size_t i = 0; i < regions->regions.count; i++)
        json_put(json_array_get(list, i), "instruction_ranges",
                 json_rows(instr_range_table(schedule->trace, &regions->regions.at[i].ranges)));
    machine_describe(regions->request.machine, &machine);
    json_put(root, "schedule", json_schedule(schedule));
    json_put(root, "machine", json_string(machine.at));
    json_put_number(root, "instr_count", (double)regions->request.size);
    json_put_number(root, "intervals", (double)regions->profiles.intervals.count);
    json_put(root, "errors", errors);
    json_put_number(root, "half_warmup_percent",
                    regions->has_misses ? shorter_warmup_percent(regions, 0.5) : NAN);
    json_put_number(root, "tenth_warmup_percent",
                    regions->has_misses ? shorter_warmup_percent(regions, 0.1) : NAN);
    json_put(root, "regions", list);
    json_put(root, "warnings", json_messages(&session->caveats));
    ARRAY_FREE(&machine);
    return root;
}

static void print_page(Session *session, const Regions *regions) {
    const ExportRequest *request = &session->options.request;
    Page page = session_page(session);
    char *words =
        request->path
            ? memory_format("%s/" MANIFEST_NAME
                            " has each region's weight and warm-up%s. SimPoint's files are beside it.",
                            request->path,
                            request->format ? ", its files, and the commands that simulate it" : "")
            : memory_format("To write them all, add -o FOLDER and --format champsim, stl or replay.");
    report_regions(&page, regions);
    page_line(&page);
    page_paragraph(&page, ROLE_TEXT, words);
    session_print(session, &page);
    free(words);
}

/* A short region lacks the accesses of other cores at its edges, and so their sharing. */
static const char *remedy(const Session *session, RateCheck check) {
    if (2 * fabs(check.choice_percent) > fabs(check.error_percent))
        return "a larger --count";
    return check.error_percent < 0                          ? "a larger --instr-count"
           : option_given(&session->options, OPTION_WARMUP) ? "leaving out --warmup"
                                                            : "a longer --warmup";
}

/* A kind of miss that is rarer than this is no reason to distrust the regions. */
static void warn_if_poor(Session *session, const Regions *regions) {
    static const double POOR_PERCENT = 10, LEAST_RATE = 1e-4;
    for (Rate rate = 0; rate < RATE_COUNT; rate++) {
        const RateCheck check = regions_rate(regions, rate);
        if (fabs(check.error_percent) > POOR_PERCENT && MAX(check.truth, check.estimate) >= LEAST_RATE)
            session_warn(session, "these regions are %+.0f%% off in the run's %s; try %s",
                         check.error_percent, check.key, remedy(session, check));
    }
}

static bool check_options(Session *session) {
    const Options *options = &session->options;
    const ExportFormat *format = options->request.format;
    if (options->count > MOST_REGIONS)
        return FAIL_USAGE(&session->error, "--count: the limit is %d regions", MOST_REGIONS);
    if (format && format != &CHAMPSIM_FORMAT && format != &STL_FORMAT && format != &REPLAY_FORMAT)
        return FAIL_USAGE(&session->error, "regions are written as champsim, stl or replay, and not as %s",
                          format->name);
    if (format && !options->request.path)
        return FAIL_USAGE(&session->error, "name a folder for the regions with --output");
    return options_all_act(
        options, (format ? format->takes : 0) | TAKES_EXCERPT | TAKES_ROI | TAKES_WIDTH | TAKES_MACHINE,
        format ? format->name : "regions without a --format", &session->error);
}

static bool print_regions(Session *session, const Regions *regions) {
    const ExportRequest *request = &session->options.request;
    warn_if_poor(session, regions);
    if (request->format && request->format->takes & TAKES_PER_CORE && !request->per_core &&
        session->opened.trace->threads.count > 1)
        session_warn(session,
                     "each thread has a file of its own, while the errors and warm-ups are those of the "
                     "schedule's cores; --per-core writes what each core runs");
    json_t *root = json_regions(session, regions);
    const bool ok = !request->path || export_regions(request, regions, root, &session->task, &session->error);
    progress_stop(&session->progress);
    if (ok && session->options.output_kind == OUTPUT_JSON)
        json_print(stdout, json_incref(root));
    else if (ok)
        (session->options.output_kind == OUTPUT_CSV ? print_csv : print_page)(session, regions);
    json_decref(root);
    return ok;
}

bool run_regions(Session *session) {
    const Options *options = &session->options;
    ExportRequest *files = &session->options.request;
    if (!check_options(session) || !session_schedule(session, 1) ||
        !trace_has_records(session->opened.trace, &session->error))
        return false;
    files->opened = session->opened;
    if ((files->path && !check_region_folder(files, &session->error)) ||
        !session_need(session, BIT(ANALYSIS_SYNC)))
        return false;
    files->opened = session->opened;
    files->excerpts[0] = session->excerpts[0];
    files->excerpt_count = 1;
    if (why_no_references(session->opened.trace))
        session_warn(session, "the regions know no cache misses, so their warm-ups are a guess: %s",
                     why_no_references(session->opened.trace));

    const Excerpt *excerpt = &session->excerpts[0];
    RegionRequest request = opened_regions(
        &session->opened, excerpt->timeline,
        options->instr_count ? options->instr_count
                             : usual_region_size(scope_use(excerpt->timeline, &excerpt->scope).sums.instrs));
    request.scope = excerpt->scope;
    request.count = options->count ? (uint32_t)options->count : USUAL_REGIONS;
    request.keeps_blocks = files->path != NULL;
    Regions *regions = regions_find(&request, &session->task, &session->error);
    const bool ok =
        regions &&
        (regions->regions.count ||
         FAIL(&session->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        regions_warm(regions, option_given(options, OPTION_WARMUP) ? &files->roi.warmup_instrs : NULL,
                     &session->task, &session->error) &&
        print_regions(session, regions);
    regions_free(regions);
    return ok;
}
