/* The text and ansi formats: the screen's own pictures, on a grid tall enough for every row. */
#include "export/pictures.h"

enum { STANDARD_COLUMNS = 100, LEAST_COLUMNS = 40 };

static bool write_snapshot(const ExportJob *job, ColourDepth colours) {
    const ExportRequest *request = job->request;
    const Picture *picture = &PICTURES[request->picture];
    Grid grid = request->screen ? *request->screen
                                : page_new(request->theme, request->width ? MAX(request->width, LEAST_COLUMNS)
                                                                          : STANDARD_COLUMNS);
    grid.theme.colours = colours;
    const bool ok = request->screen || picture->fill(&grid, job);
    if (ok && !request->screen)
        page_warnings(&grid, job->caveats);
    if (ok)
        grid_write(&grid, job->out);
    if (!request->screen)
        grid_free(&grid);
    return ok;
}

static bool write_text(const ExportJob *job) {
    return write_snapshot(job, COLOURS_NONE);
}

static bool write_ansi(const ExportJob *job) {
    return write_snapshot(job, job->request->theme.colours == COLOURS_8 ? COLOURS_8 : COLOURS_256);
}

const ExportFormat TEXT_FORMAT = {"text",
                                  ".txt",
                                  "the view as plain text, with every lane",
                                  .write = write_text,
                                  .takes = TAKES_WHAT_PICTURES_DO | TAKES_DENSE,
                                  .in_cells = true,
                                  .has_notes = true};
const ExportFormat ANSI_FORMAT = {"ansi",
                                  ".ans",
                                  "the view as text in colour",
                                  .write = write_ansi,
                                  .takes = TAKES_WHAT_PICTURES_DO | TAKES_DENSE,
                                  .in_cells = true,
                                  .has_notes = true};
