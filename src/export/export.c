#include "export/export.h"

#include "base/compress.h"
#include "base/files.h"
#include "export/writer.h"
#include "store/analyses.h"

#include <string.h>
#include <strings.h>

const ExportFormat *const FORMATS[] = {&TEXT_FORMAT,   &ANSI_FORMAT,     &SVG_FORMAT,        &CSV_FORMAT,
                                       &JSON_FORMAT,   &PERFETTO_FORMAT, &REPLAY_FORMAT,     &DRAMSYS_FORMAT,
                                       &STL_FORMAT,    &CHAMPSIM_FORMAT, &DRMEMTRACE_FORMAT, &FOLDED_FORMAT,
                                       &BUNDLE_FORMAT, &HTML_FORMAT,     &MARKDOWN_FORMAT};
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
    return format ? format : refuse_format("no format goes with the ending of", path, error);
}

static bool check_request(const ExportRequest *request, Error *error) {
    const ExportFormat *format = request->format;
    const Trace *trace = request_trace(request);
    const Settings takes = request_takes(request);
    if (request->excerpt_count > 1 && !(takes & TAKES_TWO_SCHEDULES))
        return FAIL_USAGE(error, "a %s file holds one schedule, not two; export one, such as cores=4",
                          format->name);
    if (request->difference && !(takes & TAKES_TWO_TRACES))
        return FAIL_USAGE(error, "a %s file is of one trace, not two", format->name);
    if (request->path && compression_of(request->path) && !format->compresses)
        return FAIL_USAGE(error, "%s: a %s file is never compressed%s; leave out that ending", request->path,
                          format->name, format == &STL_FORMAT ? ", since DRAMSys could not read it" : "");
    if (request_needs_code(request) && why_no_code(trace))
        return FAIL(error, "%s", why_no_code(trace));
    if (trace->partial)
        return FAIL(error, "the trace is still being read");
    const AnalysisId lacking =
        analysis_next(&request->opened, format->does_without ? 0 : request_uses(request));
    if (lacking != ANALYSIS_COUNT)
        return FAIL(error, "its %s have not been found yet", ANALYSES[lacking].subject);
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
    Messages caveats = {0};
    request_caveats(request, &caveats);
    ExportJob job = {.request = request, .caveats = &caveats, .note = &remarks, .task = task, .error = error};
    const bool done = request->format->fills_folder
                          ? request->format->write(&job)
                          : job_write_file(&job, request->path, write_in_format, NULL);
    if (done && remarks.count)
        text_append(note, "%s", remarks.at);
    ARRAY_FREE(&remarks);
    messages_free(&caveats);
    return done;
}
