#include "export/report/report.h"

#include <stdlib.h>
#include <string.h>

#include "model/causes/lighting.h"
#include "model/tables/tables.h"
#include "model/timeline/explain.h"
#include "view/reports/difference.h"
#include "view/reports/memory.h"
#include "view/reports/reports.h"

enum { FIGURE_PIXELS = 1000, MOST_ROWS = 10, SITES_LISTED = 2 };

const char *report_title(const ExportRequest *request) {
    return request->style.title && *request->style.title ? request->style.title
                                                         : request_trace(request)->name;
}

/* Its first rows. Frees it. A table without rows is left out. */
static void write_table(const Markup *markup, Table table) {
    const size_t rows = MIN(table_count(&table), MOST_ROWS);
    TableColumns columns = table_shown(&table);
    Messages cells = {0};
    Word room;
    for (size_t line = 0; line <= rows; line++)
        ARRAY_EACH (column, &columns)
            ARRAY_PUSH(&cells, memory_format(
                                   "%s", line ? cell_text(&table, column, table_row(&table, line - 1), &room)
                                              : column->title));
    if (rows)
        markup->table(markup, cells.at, 1 + rows, columns.count);
    messages_free(&cells);
    ARRAY_FREE(&columns);
    table_free(&table);
}

static void say(const Markup *markup, Text *text, bool is_aside) {
    markup->paragraph(markup, text_string(text), is_aside);
    ARRAY_FREE(text);
}

static void write_reopening(const Markup *markup, ExportRequest picture) {
    Text command = {0};
    picture.format = NULL;
    request_command(&picture, &command);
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
        .opened = whole->opened,
        .cpus = whole->cpus,
        .threads = whole->threads,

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
    write_reopening(markup, *picture);
    free(svg);
    return ok;
}

/* Sections */

static void write_findings(const Markup *markup, const Summary *summary) {
    Text text = {0};
    describe_verdict(summary->causes, &text);
    say(markup, &text, false);
    if (!scope_is_whole(summary->timeline, &summary->scope)) {
        text_append(
            &text,
            "That and the scaling are about the whole run. The other tables and figures are only about this: ");
        describe_scope(summary, &text);
        say(markup, &text, true);
    }
    for (size_t i = 0; !markup->of_later && i < markup->job->caveats->count; i++) {
        text_append(&text, "Warning: %s", markup->job->caveats->at[i]);
        say(markup, &text, true);
    }

    Findings listed = {0};
    for (const Finding *finding = summary->findings.at;
         finding < summary->findings.at + summary->findings.count; finding++)
        if (finding->bottleneck || !summary->causes->bottlenecks.count || finding->kind == FINDING_ORDER)
            listed.at[listed.count++] = *finding;
    write_table(markup, finding_table(summary, &listed));
}

static bool write_lanes(const Markup *markup) {
    const ExportRequest *whole = markup->job->request;
    ExportRequest picture = picture_of(markup, whole->excerpt_count > 1 ? PICTURE_COMPARE : PICTURE_LANES);
    picture.excerpts[1] = whole->excerpts[1];
    picture.excerpt_count = whole->excerpt_count;
    picture.difference = whole->difference;
    picture.against = whole->against;
    markup->heading(markup, 2, whole->difference ? "Before and after" : "Lanes");
    if (!write_picture(markup, "lanes", &picture))
        return false;
    if (whole->difference) {
        const Difference *difference = whole->difference;
        write_table(markup, change_table(difference, &difference->functions, 0,
                                         count_changed(&difference->functions)));
        write_table(markup,
                    change_table(difference, &difference->locks, 0, count_changed(&difference->locks)));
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
    const Causes *causes = opened_causes(&markup->job->request->opened);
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
    markup->paragraph(markup, forecast_leaves_out(causes), true);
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
    markup->heading(markup, 2, "Code");
    write_table(markup, function_table(profile, 0, MOST_ROWS));
    return write_picture(markup, "code", &picture);
}

static void write_locks(const Markup *markup, const Summary *summary) {
    Table table = lock_table(summary->causes, summary->timeline, &summary->scope, SITES_LISTED, true);
    const bool has_locks = table_count(&table) > 0;
    if (has_locks)
        markup->heading(markup, 2, "Locks");
    write_table(markup, table);
    if (has_locks)
        write_reopening(markup, picture_of(markup, PICTURE_LOCKS));
}

static void write_memory(const Markup *markup, const Misses *misses) {
    Text text = {0};
    markup->heading(markup, 2, "Memory");
    describe_misses(misses, &text);
    text_append(&text, " That is for the whole run with a core for each thread, on ");
    machine_describe(&misses->machine, &text);
    text_append(&text, ".");
    say(markup, &text, false);
    write_table(markup, memory_table(misses, (MemoryPart)BY_FUNCTION));
    write_table(markup, memory_table(misses, PART_SHARING));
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
                                       opened_causes(&request->opened), job->task, job->error);
    if (!summary)
        return false;
    write_findings(markup, summary);
    bool ok =
        (markup->of_later || write_lanes(markup)) && write_scaling(markup) && write_code(markup, summary);
    write_locks(markup, summary);
    if (timing_of(summary->causes))
        write_memory(markup, summary->causes->timing->misses);
    if (request->opened.notes.count)
        markup->heading(markup, 2, "Notes");
    for (size_t i = 0; ok && i < request->opened.notes.count; i++)
        ok = write_note(markup, &request->opened.notes, i);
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
                                   both->path,
                                   both->against,
                                   .excerpts = {{timeline, {timeline_whole(timeline)}}},
                                   1,
                                   .width = both->width,
                                   .theme = both->theme,
                                   .style = both->style};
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

    return write_trace(markup) && (request->excerpt_count < SIDES || write_later_trace(*markup));
}
