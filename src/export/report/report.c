#include "export/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "model/causes/lighting.h"
#include "model/causes/lock_usage.h"
#include "model/stats/summary.h"
#include "model/timeline/explain.h"
#include "model/timeline/instr_ranges.h"
#include "view/reports/difference.h"
#include "view/reports/reports.h"

enum { FIGURE_PIXELS = 1000, MOST_ROWS = 10, SITES_LISTED = 2 };

const char *report_title(const ExportRequest *request) {
    return request->style.title && *request->style.title ? request->style.title
                                                         : request_trace(request)->name;
}

static void add_cell(Messages *cells, const char *text) {
    ARRAY_PUSH(cells, memory_format("%s", text));
}

static void add_headings(Messages *cells, const char *headings) {
    for (size_t length; *headings; headings += length + (headings[length] != '\0'))
        ARRAY_PUSH(cells, memory_format("%.*s", (int)(length = strcspn(headings, "|")), headings));
}

/* Frees the cells. A table with only its headings is left out. */
static void finish_table(const Markup *markup, Messages *cells, size_t columns) {
    if (cells->count > columns)
        markup->table(markup, cells->at, cells->count / columns, columns);
    messages_free(cells);
}

static void say(const Markup *markup, Text *text, bool is_aside) {
    markup->paragraph(markup, text_string(text), is_aside);
    ARRAY_FREE(text);
}

static void write_reopening(const Markup *markup, const ExportRequest *picture, const char *choices) {
    const Excerpt *excerpt = &picture->excerpts[0];
    const Schedule *schedule = excerpt->timeline->schedule;
    Text command = {0};
    text_append(&command, "corelanes%s", picture->opening ? picture->opening : " TRACE");
    for (size_t i = 0;
         i < (picture->difference ? 1 : picture->excerpt_count) && picture->picture != PICTURE_FORECAST; i++)
        if (!picture->excerpts[i].timeline->schedule->source->in_trace || picture->excerpt_count > 1)
            text_append_option(&command, "--schedule", picture->excerpts[i].timeline->schedule->name);
    if (range_length(excerpt->scope.range) < schedule->length && picture->picture != PICTURE_FORECAST)
        text_append(&command, " --from %.15gns --to %.15gns",
                    clock_ns(schedule->clock, (double)excerpt->scope.range.start),
                    clock_ns(schedule->clock, (double)excerpt->scope.range.end));
    text_append(&command, "%s", choices);
    if (picture->picture != PICTURE_LANES)
        text_append_option(&command, "--view", PICTURE_WORDS[picture->picture]);
    if (picture->arrangement.lit)
        text_append_option(&command, "--mark", picture->arrangement.lit);
    if (picture->arrangement.followed)
        text_append_option(&command, "--follow", picture->arrangement.followed->label);
    ARRAY_EACH (name, &picture->changes.without_locks)
        text_append_option(&command, "--without-lock", *name);
    ARRAY_EACH (speedup, &picture->changes.faster)
        text_append_option(&command, "--faster", *speedup);
    markup->command(markup, command.at);
    ARRAY_FREE(&command);
}

/* Of the first excerpt alone. */
static ExportRequest picture_of(const Markup *markup, PictureKind kind) {
    const ExportRequest *whole = markup->job->request;
    return (ExportRequest){
        .format = &SVG_FORMAT,
        .excerpts = {whole->excerpts[0]},
        .excerpt_count = 1,
        .picture = kind,
        .width = whole->width ? whole->width : FIGURE_PIXELS,
        .theme = whole->theme,
        .code = whole->code,
        .causes = whole->causes,
        .notes = whole->notes,
        .opening = whole->opening,

        .style = {"", whole->style.height, whole->style.legend == LEGEND_NONE ? LEGEND_NONE : LEGEND_KEYS}};
}

static bool write_picture(const Markup *markup, const char *name, const ExportRequest *picture) {
    char *svg;
    size_t size;
    ExportJob job = *markup->job;
    job.request = picture;
    job.out = memory_require(open_memstream(&svg, &size));
    bool ok = SVG_FORMAT.write(&job);
    memory_require(fclose(job.out) == 0 ? svg : NULL);
    ok = ok && task_check(job.task, job.error) &&
         markup->figure(markup, format_word("%s%s", markup->of_later ? "b-" : "", name).text, svg);
    write_reopening(markup, picture, markup->job->request->choices ? markup->job->request->choices : "");
    free(svg);
    return ok;
}

/* Sections */

static void write_findings(const Markup *markup, const Summary *summary) {
    const Sync *sync = summary->causes->sync;
    Text text = {0};
    Messages cells = {0};
    describe_verdict(summary->causes, &text);
    say(markup, &text, false);
    if (!scope_is_whole(summary->timeline, &summary->scope)) {
        text_append(
            &text,
            "That and the scaling are about the whole run. The other tables and figures are only about this: ");
        describe_scope(summary, &text);
        say(markup, &text, true);
    }
    ARRAY_EACH (warning, &sync->trace->warnings)
        markup->paragraph(markup, warning->message, true);
    ARRAY_EACH (missing, &summary->causes->missing)
        markup->paragraph(markup, *missing, true);
    add_headings(&cells, "Finding|What|When");
    for (const Finding *finding = summary->findings.at;
         finding < summary->findings.at + MIN(summary->findings.count, MOST_ROWS); finding++) {
        if (finding->kind == FINDING_REGION ||
            (!finding->bottleneck && summary->causes->bottlenecks.count && finding->kind != FINDING_ORDER))
            continue;
        finding_describe(finding, summary->timeline, summary->code, &text);
        add_cell(&cells, finding_title(finding->kind));
        add_cell(&cells, text.at);
        add_cell(&cells, range_text(summary->timeline->schedule->clock, finding->time).text);
        ARRAY_FREE(&text);
    }
    finish_table(markup, &cells, 3);
}

static void write_changes(const Markup *markup, const ChangeList *changes, const char *headings) {
    Messages cells = {0};
    add_headings(&cells, headings);
    for (const Change *change = changes->at;
         change && change < changes->at + MIN(changes->count, MOST_ROWS) &&
         change->instrs[BEFORE] != change->instrs[AFTER];
         change++) {
        add_cell(&cells, change->name);
        for (int side = BEFORE; side < SIDES; side++)
            add_cell(&cells, format_count(change->instrs[side]).text);
    }
    finish_table(markup, &cells, 3);
}

static bool write_lanes(const Markup *markup) {
    const ExportRequest *whole = markup->job->request;
    ExportRequest picture = picture_of(markup, whole->excerpt_count > 1 ? PICTURE_COMPARE : PICTURE_LANES);
    picture.excerpts[1] = whole->excerpts[1];
    picture.excerpt_count = whole->excerpt_count;
    picture.difference = whole->difference;
    markup->heading(markup, 2, whole->difference ? "Before and after" : "Lanes");
    if (!write_picture(markup, "lanes", &picture))
        return false;
    if (whole->difference) {
        write_changes(markup, &whole->difference->functions, "Function|Own instructions in A|In B");
        write_changes(markup, &whole->difference->locks, "Lock|Instructions held in A|In B");
        Text threads = {0};
        text_append(&threads, "Threads that came: ");
        describe_lone_threads(whole->difference, AFTER, &threads);
        text_append(&threads, ". Threads that went: ");
        describe_lone_threads(whole->difference, BEFORE, &threads);
        text_append(&threads, ".");
        say(markup, &threads, false);
    }
    return true;
}

static bool write_scaling(const Markup *markup) {
    const Causes *causes = markup->job->request->causes;
    if (causes->sync->no_forecast || causes->sync->trace->threads.count < 2)
        return true;
    ExportRequest curve = picture_of(markup, PICTURE_FORECAST);
    curve.changes = markup->job->request->changes;
    ExportRequest path = picture_of(markup, PICTURE_THREADS);
    path.arrangement.lit = PATH_WORD;
    markup->heading(markup, 2, "Scaling");
    if (changes_any(&curve.changes)) {
        Forecast *forecast = forecast_new(causes, &curve.changes, markup->job->task, markup->job->error);
        if (!forecast)
            return false;
        Text gain = {0};
        describe_gain(forecast, &gain);
        say(markup, &gain, false);
        forecast_free(forecast);
    }
    markup->paragraph(markup, FORECAST_LEAVES_OUT, true);
    if (!write_picture(markup, "scaling", &curve))
        return false;
    markup->heading(markup, 2, "Critical path");
    return write_picture(markup, "path", &path);
}

static bool write_code(const Markup *markup, const Summary *summary) {
    const Profile *profile = summary->profile;
    if (!profile)
        return true;
    ExportRequest picture = picture_of(markup, PICTURE_CODE);
    Messages cells = {0};
    markup->heading(markup, 2, "Code");
    ARRAY_EACH (warning, &profile->code->warnings)
        markup->paragraph(markup, *warning, true);
    add_headings(&cells, "Function|Module|Own share|With callees|Calls");
    for (size_t i = 0; i < MIN(profile->functions.count, MOST_ROWS); i++) {
        const FunctionCost *row = &profile->functions.at[i];
        add_cell(&cells, profile->code->functions.at[row->function].name);
        add_cell(&cells, profile->code->functions.at[row->function].module);
        add_cell(&cells, format_percent(percent_of((double)row->cost.self, (double)profile->instrs)).text);
        add_cell(&cells, format_percent(percent_of((double)row->cost.total, (double)profile->instrs)).text);
        add_cell(&cells, format_count(row->cost.calls).text);
    }
    finish_table(markup, &cells, 5);
    return write_picture(markup, "code", &picture);
}

static void write_locks(const Markup *markup, const Summary *summary) {
    const Causes *causes = summary->causes;
    const ExportRequest picture = picture_of(markup, PICTURE_LOCKS);
    LockUsages usages = lock_usages(causes, summary->timeline, &summary->scope, LOCKS_BY_PATH);
    InstrRanges ranges = scope_all_instr_ranges(summary->timeline, &summary->scope);
    Messages cells = {0};
    add_headings(&cells, "Lock|Kind|Held in|Of the path|Acquisitions|Waits|Blocked");
    for (const LockUsage *usage = usages.at; usage && usage < usages.at + MIN(usages.count, MOST_ROWS);
         usage++) {
        LockDetail detail = lock_detail(causes->sync, usage->lock, &ranges);
        Text holders = {0};
        describe_sites(summary->code, &detail.holders, SITES_LISTED, &holders);
        ARRAY_PUSH(&cells, lock_name(causes->sync, usage->lock));
        add_cell(&cells, lock_kind_name(causes->sync->locks.at[usage->lock].kind));
        add_cell(&cells, text_string(&holders));
        add_cell(&cells,
                 usage->path_instrs
                     ? format_percent(percent_of((double)usage->path_instrs, (double)causes->path->span)).text
                     : "–");
        add_cell(&cells, format_count(usage->acquisitions).text);
        add_cell(&cells, format_count(usage->waits).text);
        add_cell(&cells, clock_duration(summary->timeline->schedule->clock, usage->blocked).text);
        ARRAY_FREE(&holders);
        lock_detail_free(&detail);
    }
    if (usages.count)
        markup->heading(markup, 2, "Locks");
    finish_table(markup, &cells, 7);
    if (usages.count)
        write_reopening(markup, &picture, markup->job->request->choices ? markup->job->request->choices : "");
    ARRAY_FREE(&ranges);
    ARRAY_FREE(&usages);
}

/* A stretch with a margin, and a single place with a twentieth of the run. */
static bool write_note(const Markup *markup, const Notes *notes, size_t nth) {
    ExportRequest picture = picture_of(markup, PICTURE_LANES);
    const Timeline *timeline = picture.excerpts[0].timeline;
    Range time;
    markup->heading(markup, 3, format_word("Note %zu", nth + 1).text);
    markup->paragraph(markup, notes->at[nth].text, false);
    if (!note_time(timeline->schedule, &notes->at[nth], &time)) {
        markup->paragraph(markup, "This schedule does not run the note's instructions.", true);
        return true;
    }
    const Time margin = 1 + (range_length(time) ? range_length(time) / 4 : timeline->schedule->length / 40);
    picture.excerpts[0].scope.range =
        range_clip((Range){time.start - margin, time.end + margin}, timeline_whole(timeline));
    return write_picture(markup, format_word("note-%zu", nth + 1).text, &picture);
}

/* With two traces, A's part opens with the comparison. */
static bool write_trace(const Markup *markup) {
    const ExportJob *job = markup->job;
    const ExportRequest *request = job->request;
    Summary *summary = summary_in_full(request->excerpts[0].timeline, &request->excerpts[0].scope,
                                       request->causes, job->task, job->error);
    if (!summary)
        return false;
    write_findings(markup, summary);
    bool ok =
        (markup->of_later || write_lanes(markup)) && write_scaling(markup) && write_code(markup, summary);
    write_locks(markup, summary);
    if (request->notes && request->notes->count)
        markup->heading(markup, 2, "Notes");
    for (size_t i = 0; ok && request->notes && i < request->notes->count; i++)
        ok = write_note(markup, request->notes, i);
    summary_free(summary);
    return ok;
}

/* Its threads have other names, and it may lack what the what-ifs name, so it gets neither. */
static bool write_later_trace(Markup markup) {
    ExportJob job = *markup.job;
    const ExportRequest *both = job.request;
    const Causes *causes = both->difference->sides[AFTER];
    const Timeline *timeline = both->excerpts[AFTER].timeline;
    job.request = &(ExportRequest){both->format,
                                   {{timeline, {timeline_whole(timeline)}}},
                                   1,
                                   .width = both->width,
                                   .theme = both->theme,
                                   .code = causes->sync->code,
                                   .causes = causes,
                                   .notes = both->later_notes,
                                   .opening = both->later_opening,
                                   .style = both->style,
                                   .path = both->path};
    markup.job = &job;
    markup.of_later = true;
    markup.heading(&markup, 1, format_word("B: %.50s", causes->sync->trace->name).text);
    return write_trace(&markup);
}

bool report_write(const Markup *markup) {
    const ExportRequest *request = markup->job->request;
    markup->heading(markup, 1, report_title(request));
    if (!request->difference)
        return write_trace(markup);
    Text outcome = {0};
    describe_difference(request->difference, &outcome);
    text_append(&outcome, " A is %s, which comes first, and B is %s.", request_trace(request)->name,
                request->difference->sides[AFTER]->sync->trace->name);
    say(markup, &outcome, false);
    ARRAY_EACH (caveat, &request->difference->caveats)
        markup->paragraph(markup, *caveat, true);
    return write_trace(markup) && (request->excerpt_count < SIDES || write_later_trace(*markup));
}
