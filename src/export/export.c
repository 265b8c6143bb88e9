#include "export/export.h"

#include "base/compress.h"
#include "base/files.h"
#include "export/pictures.h"
#include "export/writer.h"

#include <string.h>
#include <strings.h>

const ExportFormat *const FORMATS[] = {&TEXT_FORMAT, &ANSI_FORMAT,     &SVG_FORMAT,    &CSV_FORMAT,
                                       &JSON_FORMAT, &PERFETTO_FORMAT, &REPLAY_FORMAT, &DRAMSYS_FORMAT,
                                       &STL_FORMAT,  &CHAMPSIM_FORMAT, &FOLDED_FORMAT, &BUNDLE_FORMAT,
                                       &HTML_FORMAT, &MARKDOWN_FORMAT};
const size_t FORMAT_COUNT = COUNT_OF(FORMATS);

static const ExportFormat *refuse_format(const char *complaint, const char *word, Error *error) {
    Text list = {0};
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        text_append(&list, "%s%s (%s)", i ? ", " : "", FORMATS[i]->name, FORMATS[i]->ending);
    error_set(error, ERROR_USAGE, "%s '%s'; the formats are %s", complaint, word, text_string(&list));
    ARRAY_FREE(&list);
    return NULL;
}

static bool is_ending(const char *word, const char *ending) {
    return ending && strcasecmp(word, ending + 1) == 0;
}

/* Names and endings serve for each other. */
static const ExportFormat *format_called(const char *word) {
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        const ExportFormat *format = FORMATS[i];
        if (strcasecmp(word, format->name) == 0 || is_ending(word, format->ending) ||
            is_ending(word, format->other_endings[0]) || is_ending(word, format->other_endings[1]))
            return format;
    }
    return NULL;
}

const ExportFormat *format_from_name(const char *name, Error *error) {
    const ExportFormat *format = format_called(name);
    return format ? format : refuse_format("there is no format", name, error);
}

const ExportFormat *format_from_path(const char *path, Error *error) {
    const Compression compression = compression_of(path);
    const size_t length = strlen(path) - text_ends_with(path, "/") - strlen(compression_ending(compression));
    const char *dot = memrchr(path, '.', length);
    const ExportFormat *format =
        dot ? format_called(format_word("%.*s", (int)(path + length - dot - 1), dot + 1).text) : NULL;
    return format && (!compression || format->compresses)
               ? format
               : refuse_format("no format goes with the ending of", path, error);
}

bool export_needs_causes(const ExportRequest *request) {
    return request->format->needs_causes ||
           (request->format->is_picture && !request->screen &&
            (PICTURES[request->picture].needs_causes || request->arrangement.lit));
}

bool export_needs_code(const ExportRequest *request) {
    const bool shows_code =
        PICTURES[request->picture].needs_code || request->arrangement.colouring != COLOUR_BY_THREAD;
    return request->format->needs_code || (request->format->is_picture && shows_code);
}

bool excerpts_have_lanes(const Excerpt *excerpts, size_t count) {
    for (const Excerpt *excerpt = excerpts; excerpt < excerpts + count; excerpt++)
        if (scope_lane_count(excerpt->timeline->schedule, &excerpt->scope))
            return true;
    return false;
}

static bool check_request(const ExportRequest *request, Error *error) {
    const ExportFormat *format = request->format;
    if (format->cuts && request->excerpt_count > 1)
        return FAIL_USAGE(error, "a %s file holds one schedule, not two; export one, such as cores=4",
                          format->name);
    if (!request->code && export_needs_code(request))
        return FAIL(error, "%s",
                    why_no_code(request_trace(request)) ? why_no_code(request_trace(request))
                                                        : "the code has not been read yet");
    if (!request->causes && export_needs_causes(request))
        return FAIL(error, "the links between threads have not been found yet");
    if (request_trace(request)->partial)
        return FAIL(error, "the trace is still being read");
    if (request->difference && !format->is_picture && !format->for_paper)
        return FAIL_USAGE(error, "a %s file is of one trace, not two", format->name);
    if (format->needs_records && !trace_has_records(request_trace(request), error))
        return false;
    return !format->check || format->check(request, error);
}

static bool write_in_format(const ExportJob *job, void *unused) {
    (void)unused;
    return job->request->format->write(job);
}

bool export_run(const ExportRequest *request, Text *note, Task *task, Error *error) {
    if (!check_request(request, error))
        return false;
    Text remarks = {0};
    ExportJob job = {.request = request, .note = &remarks, .task = task, .error = error};
    const bool done = request->format->fills_folder
                          ? request->format->write(&job)
                          : job_write_file(&job, request->path, write_in_format, NULL);
    if (done && remarks.count)
        text_append(note, "%s", remarks.at);
    ARRAY_FREE(&remarks);
    return done;
}
