/* The text and ansi formats: the screen's own pictures, on a grid tall enough for every row. */
#include "export/layout.h"
#include "export/pictures.h"
#include "export/writer.h"
#include "view/pictures.h"
#include "view/reports/difference.h"
#include "view/reports/profile.h"

enum { STANDARD_COLUMNS = 100, LEAST_COLUMNS = 40 };

static int lane_lines(const Display *display) {
    const int lanes = (int)display->rows[ROWS_LANES].ids.count;
    return display->dense ? (lanes + 1) / 2 : lanes;
}

static void paint_code(Grid *grid, const PictureLayout *layout) {
    enum { MOST_LEVELS = 60, FUNCTIONS_LISTED = 20 };
    Display lanes = layout->displays[0];
    lanes.followed = NO_THREAD; /* it chooses the flame chart's thread, and dims nothing */
    grid_grow(grid, 2 + lane_lines(&lanes));
    paint_title(grid, &lanes, 0, grid->width);
    const Chart chart = paint_bare_lanes(grid, &lanes, (Area){0, 1, grid->width, grid->height - 1});
    paint_flame(grid, &layout->displays[0], &chart, (Area){0, grid->height + 1, grid->width, MOST_LEVELS});
    page_line(grid);
    if (lanes.difference)
        report_changes(grid, &lanes.difference->functions, "Difference in profile", "function",
                       FUNCTIONS_LISTED);
    else
        report_profile(grid, layout->profile, FUNCTIONS_LISTED);
}

static void paint_picture(Grid *grid, const ExportRequest *request, const PictureLayout *layout) {
    const Display *const displays[] = {&layout->displays[0], &layout->displays[1]};
    const Summary *const summaries[] = {layout->summaries[0], layout->summaries[1]};
    const PictureKind picture = request->picture;
    const int lines = picture == PICTURE_LANES ? lane_lines(displays[0]) + LANES_EXTRA_LINES
                      : picture == PICTURE_THREADS
                          ? (int)displays[0]->rows[ROWS_THREADS].ids.count + THREADS_EXTRA_LINES
                          : compare_lines(grid, displays, summaries);
    const Area area = {0, 1, grid->width, lines};
    grid_grow(grid, 1 + lines);
    paint_title(grid, displays[0], 0, grid->width);
    Chart charts[2];
    if (picture == PICTURE_LANES)
        paint_lanes(grid, displays[0], area);
    else if (picture == PICTURE_THREADS)
        paint_threads(grid, displays[0], summaries[0]->stats, request->arrangement.thread_order, area);
    else
        grid->height = paint_compare(grid, displays, summaries, area, charts);
}

static bool paint_chart(Grid *grid, const ExportJob *job) {
    PictureLayout layout;
    const bool ok = layout_set(&layout, job->request, job->task, job->error);
    if (ok && job->request->picture == PICTURE_CODE)
        paint_code(grid, &layout);
    else if (ok)
        paint_picture(grid, job->request, &layout);
    layout_free(&layout);
    return ok;
}

static bool write_snapshot(const ExportJob *job, ColourDepth colours) {
    const ExportRequest *request = job->request;
    const Picture *picture = &PICTURES[request->picture];
    Grid grid = request->screen ? *request->screen
                                : page_new(request->theme, request->width ? MAX(request->width, LEAST_COLUMNS)
                                                                          : STANDARD_COLUMNS);
    grid.theme.colours = colours;
    const bool ok = request->screen || (picture->fill ? picture->fill : paint_chart)(&grid, job);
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
                                  .is_picture = true,
                                  .in_cells = true,
                                  .has_notes = true};
const ExportFormat ANSI_FORMAT = {
    "ansi",           ".ans",           "the view as text in colour", .write = write_ansi, .is_picture = true,
    .in_cells = true, .has_notes = true};
