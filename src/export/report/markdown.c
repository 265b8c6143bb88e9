/* The markdown format: the report for a bug tracker, with its figures as files beside it. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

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

static bool write_svg(const ExportJob *job, void *svg) {
    fputs(svg, job->out);
    return true;
}

static bool figure(const Markup *markup, const char *name, const char *svg) {
    const char *report = markup->job->request->path, *dot = strrchr(path_name(report), '.');
    char *path =
        memory_format("%.*s-%s.svg", (int)(dot ? (size_t)(dot - report) : strlen(report)), report, name);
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
                                      .needs_causes = true};
