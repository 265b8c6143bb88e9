/* The html format: the report as one page, which runs no script and fetches nothing. */
#include <string.h>

#include "export/report/report.h"
#include "export/svg/canvas.h"

static void write_within(const Markup *markup, const char *tag, const char *attributes, const char *text) {
    fprintf(markup->job->out, "<%s%s>", tag, attributes);
    write_xml_text(markup->job->out, text);
    fprintf(markup->job->out, "</%s>\n", tag);
}

static void heading(const Markup *markup, int level, const char *text) {
    write_within(markup, format_word("h%d", level).text, "", text);
}

static void paragraph(const Markup *markup, const char *text, bool is_aside) {
    write_within(markup, "p", is_aside ? " class=\"aside\"" : "", text);
}

static void command(const Markup *markup, const char *text) {
    write_within(markup, "pre", "", text);
}

static void table(const Markup *markup, char *const *cells, size_t rows, size_t columns) {
    fputs("<table>\n", markup->job->out);
    for (size_t i = 0; i < rows * columns; i++) {
        fputs(i % columns ? "" : "<tr>", markup->job->out);
        write_within(markup, i < columns ? "th" : "td", "", cells[i]);
    }
    fputs("</table>\n", markup->job->out);
}

/* Within a page it needs neither its declaration nor its namespace. */
static bool figure(const Markup *markup, const char *name, const char *svg) {
    fprintf(markup->job->out, "<figure id=\"%s\"><svg%s</figure>\n", name, strstr(svg, " width="));
    return true;
}

static bool write_html(const ExportJob *job) {
    const Markup markup = {heading, paragraph, command, table, figure, job};
    const Canvas canvas = {job->out, job->request->theme.light};
    fputs(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n",
        job->out);
    write_within(&markup, "title", "", report_title(job->request));
    fprintf(
        job->out,
        "<style>\n"
        "body { max-width: 1000px; margin: 2em auto; padding: 0 1em; font: 16px/1.5 system-ui, sans-serif; background: %s; color: %s }\n"
        "h2 { margin-top: 2em } figure { margin: 1em 0 } svg { max-width: 100%%; height: auto }\n"
        "table { border-collapse: collapse; margin: 1em 0; font-size: 14px }\n"
        "th, td { padding: .3em 1.4em .3em 0; text-align: left; vertical-align: top; overflow-wrap: break-word; max-width: 44em; border-bottom: 1px solid %s }\n"
        "th, .aside { color: %s; font-size: 14px }\n"
        "pre { padding: .5em .8em; font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere; background: %s }\n"
        "</style>\n",
        canvas_ink(&canvas, INK_PAPER), canvas_ink(&canvas, INK_TEXT), canvas_ink(&canvas, INK_RULE),
        canvas_ink(&canvas, INK_SOFT), canvas_ink(&canvas, INK_BAND));
    const bool ok = report_write(&markup);
    fputs("</html>\n", job->out);
    return ok;
}

const ExportFormat HTML_FORMAT = {"html",
                                  ".html",
                                  "a report on one page, with figures and notes",
                                  .other_endings = {".htm"},
                                  .write = write_html,
                                  .for_paper = true,
                                  .has_notes = true,
                                  .takes = TAKES_WHAT_REPORTS_DO,
                                  .uses = BIT(ANALYSIS_TIMING)};
