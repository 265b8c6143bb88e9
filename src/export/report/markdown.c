/* The markdown format: the report for a bug tracker, with its figures as files beside it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "export/report/report.h"

static void write_plain(const Markup *markup, const char *text) {
    Text printable = {0};
    text_append_printable(&printable, text);
    const char *start = text_string(&printable) + strspn(text_string(&printable), " ");
    for (const char *at = start; *at; at++) {
        const bool opens_line = at == start + strspn(start, "0123456789") && strchr("-+=.)", *at) &&
                                (at == start || at[1] == ' ');
        const bool within_word =
            *at == '_' && at > start && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        fprintf(markup->job->out,
                opens_line || (strchr("\\`*_[]<>|#&~!$@", *at) && !within_word) ? "\\%c" : "%c", *at);
    }
    ARRAY_FREE(&printable);
}

static void heading(const Markup *markup, int level, const char *text) {
    fprintf(markup->job->out, "%.*s ", level, "###");
    write_plain(markup, text);
    fputs("\n\n", markup->job->out);
}

static void paragraph(const Markup *markup, const char *text, bool is_aside) {
    fputs(is_aside ? "> " : "", markup->job->out);
    write_plain(markup, text);
    fputs("\n\n", markup->job->out);
}

static void command(const Markup *markup, const char *text) {
    fputs("    ", markup->job->out);
    text_write(markup->job->out, text, false);
    fputs("\n\n", markup->job->out);
}

static void table(const Markup *markup, char *const *cells, size_t rows, size_t columns) {
    FILE *out = markup->job->out;
    for (size_t i = 0; i < rows * columns; i++) {
        fputs(i % columns ? " " : "| ", out);
        write_plain(markup, cells[i]);
        fputs((i + 1) % columns ? " |" : " |\n", out);
        for (size_t column = 0; i + 1 == columns && column <= columns; column++)
            fputs(column < columns ? "|---" : "|\n", out);
    }
    fputc('\n', out);
}

/* It ends each figure, so that a report knows the files that it may replace. */
#define FIGURE_MARK "<!-- A figure of a corelanes report, which replaces it when it is written again. -->\n"

static bool write_svg(const ExportJob *job, void *svg) {
    fprintf(job->out, "%s" FIGURE_MARK, (const char *)svg);
    return true;
}

static bool is_someone_elses(const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    Text contents = {0};
    const bool is_ours = S_ISREG(status.st_mode) && file_read_all(path, &contents, &(Error){0}) &&
                         text_ends_with(text_string(&contents), FIGURE_MARK);
    ARRAY_FREE(&contents);
    return !is_ours;
}

/* report-lanes.svg, or where another file has that name, report-lanes.2.svg and so on. */
static char *figure_path(const char *report, const char *name) {
    const char *dot = strrchr(path_name(report), '.');
    const int stem = (int)(dot ? (size_t)(dot - report) : strlen(report));
    char *path = memory_format("%.*s-%s.svg", stem, report, name);
    for (size_t nth = 2; is_someone_elses(path); nth++) {
        free(path);
        path = memory_format("%.*s-%s.%zu.svg", stem, report, name, nth);
    }
    return path;
}

static bool figure(const Markup *markup, const char *name, const char *svg) {
    char *path = figure_path(markup->job->request->path, name);
    fprintf(markup->job->out, "![%s](", name);
    for (const unsigned char *at = (const unsigned char *)path_name(path); *at; at++)
        fprintf(markup->job->out, (*at < 128 && isalnum(*at)) || strchr("-._", *at) ? "%c" : "%%%02X", *at);
    fputs(")\n\n", markup->job->out);
    const bool ok = job_write_file(markup->job, path, write_svg, (void *)svg);
    free(path);
    return ok;
}

static bool check(const ExportRequest *request, Error *error) {
    return (request->path && !text_starts_with(request->path, "/dev/")) ||
           FAIL_USAGE(error, "markdown puts its figures beside the report; name a file with --output");
}

static bool write_markdown(const ExportJob *job) {
    text_append(job->note, "Its figures are the .svg files beside it, which start with the same name");
    return report_write(&(Markup){heading, paragraph, command, table, figure, job});
}

const ExportFormat MARKDOWN_FORMAT = {"markdown",
                                      ".md",
                                      "the same report, with SVG files beside it",
                                      .check = check,
                                      .write = write_markdown,
                                      .for_paper = true,
                                      .has_notes = true,
                                      .takes = TAKES_WHAT_REPORTS_DO,
                                      .uses = BIT(ANALYSIS_TIMING)};
