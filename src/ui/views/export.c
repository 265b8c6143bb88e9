/* The export dialog: writes what is on the screen, and shows the command line that would do the same. */
#include "ui/views/views.h"

#include "base/files.h"
#include "trace/choices.h"
#include "ui/jobs/analyses.h"
#include "ui/keys/notes.h"
#include "ui/views/export_plan.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const View *subject; /* that was up when the dialog opened */
    Grid screen;         /* as it was then */
    char *path;          /* the last one written to */
    Text report;         /* of that, until the next key */
} ExportState;

static ExportState *state_of(const App *app) {
    return view_state(app, &EXPORT_VIEW);
}

static void release(void *own) {
    ExportState *state = own;
    grid_free(&state->screen);
    free(state->path);
    ARRAY_FREE(&state->report);
}

static const ExportFormat *selected_format(const App *app) {
    return FORMATS[CLAMP(view_slot(app, &EXPORT_VIEW)->selected, 0, (int)FORMAT_COUNT - 1)];
}

static void plan(App *app, const char *path, ExportPlan *made) {
    export_plan(made, app, state_of(app)->subject, &state_of(app)->screen, selected_format(app), path);
}

static bool prepare(App *app) {
    ExportState *state = state_of(app);
    grid_free(&state->screen);
    state->subject = app->view;
    state->screen = app->grid;
    ARRAY_OWN(&state->screen.cells);
    state->screen.height = MAX(state->screen.height - 1, 0); /* without the hints */
    notes_refresh(app);
    return true;
}

static Word suggested_path(const App *app) {
    Word name = format_word("%.40s", app->opened->trace->name);
    for (char *at = name.text; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = at == name.text ? '_' : '-';
    return format_word("%s%s", name.text, selected_format(app)->ending);
}

static void report_outcome(App *app, Page *page) {
    ExportPlan made;
    plan(app,
         state_of(app)->path && state_of(app)->report.count ? state_of(app)->path : suggested_path(app).text,
         &made);
    page_heading(page, "The same from a shell", made.command.count ? "" : "no command draws this view");
    if (made.command.count)
        page_command(page, ROLE_TEXT, made.command.at);
    export_plan_free(&made);
    Text report = {0};
    text_append(&report, "%s", text_string(&state_of(app)->report));
    if (report.count)
        page_line(page);
    for (char *rest = report.at, *line; (line = strsep(&rest, "\n")) && *line;)
        (strstr(line, "-replay_file ") || text_starts_with(line, "champsim ")
             ? page_command
             : page_paragraph)(page, ROLE_STRONG, line);
    ARRAY_FREE(&report);
}

static void paint(App *app, Area area) {
    enum { LEAST_LISTED = 3 };
    const Display *display = app_display(app);
    Page outcome = page_new(app->grid.theme, area.width - 1);
    page_line(&outcome);
    report_outcome(app, &outcome);
    const Area list = {0, area.y + 1, area.width,
                       CLAMP(area.height - outcome.height, LEAST_LISTED, (int)FORMAT_COUNT)};
    Pen pen = pen_at(&app->grid, 1, area.y);
    pen_print(&pen, ROLE_HEADING, "Export");
    pen_print(&pen, ROLE_SOFT, "  %s, %s", state_of(app)->subject->name,
              range_text(display_schedule(display)->clock, display_scope(display).range).text);
    const int first = list_first_row(app, (int)FORMAT_COUNT, list);
    for (int row = 0; row < list.height; row++) {
        const ExportFormat *format = FORMATS[first + row];
        pen = (Pen){&app->grid, 1, list.y + row, area.width - 1};
        pen_print(&pen, format == selected_format(app) ? ROLE_SELECTED : ROLE_STRONG, " %-9s", format->name);
        pen_print(&pen, ROLE_SOFT, " %s", format->summary);
    }
    grid_copy(&app->grid, (Area){0, list.y + list.height, area.width, area.height - 1 - list.height},
              &outcome, 1);
    grid_free(&outcome);
}

typedef struct {
    ExportPlan plan;
    Text note;
} Exporting;

static bool write_file(void *payload, Task *task, Error *error) {
    Exporting *exporting = payload;
    if (!excerpts_have_lanes(exporting->plan.request.excerpts, exporting->plan.request.excerpt_count))
        return FAIL_USAGE(error, "Nothing was written: the schedule has none of the chosen CPUs");
    task_begin(task, "Exporting", 0, false);
    return export_run(&exporting->plan.request, &exporting->note, task, error);
}

static void finish_writing(App *app, void *payload, const Error *error) {
    Exporting *exporting = payload;
    if (error) {
        app_report(app, error);
    } else {
        text_append(&state_of(app)->report, "Wrote ");
        text_append_printable(&state_of(app)->report, state_of(app)->path);
        text_append(&state_of(app)->report, "%s%s", exporting->note.count ? "\n" : "",
                    text_string(&exporting->note));
        Messages caveats = {0};
        request_caveats(&exporting->plan.request, &caveats);
        ARRAY_EACH (caveat, &caveats) {
            text_append(&state_of(app)->report, "\nWarning: ");
            text_append_printable(&state_of(app)->report, *caveat);
        }
        messages_free(&caveats);
        app_tell(app, "Wrote %s", state_of(app)->path);
    }
    export_plan_free(&exporting->plan);
    ARRAY_FREE(&exporting->note);
}

static void start_writing(App *app);

static void resume_writing(App *app) {
    if (app->view == &EXPORT_VIEW && !app->work.kind)
        start_writing(app);
    else
        app_warn(app, "Nothing was written: the dialog was left while the code was being read");
}

static void start_writing(App *app) {
    static const JobKind WRITE = {write_file, finish_writing};
    Exporting *exporting = NEW(Exporting, 1);
    plan(app, state_of(app)->path, &exporting->plan);
    if (request_uses(&exporting->plan.request) &&
        !analyses_await(app, request_uses(&exporting->plan.request), resume_writing) && app->analysing.kind) {
        export_plan_free(&exporting->plan);
        free(exporting);
        return;
    }
    job_start(app, &app->work, &WRITE, exporting);
}

static bool answer_overwrite(App *app, const char *answer, Error *error) {
    (void)error;
    if (tolower((unsigned char)*answer) == 'y')
        start_writing(app);
    else
        app_tell(app, "Nothing was written");
    return true;
}

static bool answer_path(App *app, const char *answer, Error *error) {
    const char *home = getenv("HOME");
    if (!*answer || app->work.kind)
        return FAIL_USAGE(error,
                          *answer ? "Still busy; try again in a moment" : "Give a name; Esc goes back");
    free(state_of(app)->path);
    state_of(app)->path = home && text_starts_with(answer, "~/") ? memory_format("%s%s", home, answer + 1)
                                                                 : memory_format("%s", answer);
    state_of(app)->report.count = 0;
    /* As on the command line, the ending decides; but any text may be called .txt. */
    const ExportFormat *named = format_from_path(answer, &(Error){0});
    for (size_t i = 0; i < FORMAT_COUNT; i++)
        if (FORMATS[i] == named && named != &TEXT_FORMAT)
            view_slot(app, &EXPORT_VIEW)->selected = (int)i;
    if (access(state_of(app)->path, F_OK) != 0) {
        start_writing(app);
        return true;
    }
    prompt_open(&app->prompt, answer_overwrite,
                format_word("%.36s exists. Overwrite it?", path_name(state_of(app)->path)).text, "",
                "y or n");
    app->prompt.one_key = true;
    return true;
}

static bool act(App *app, ActionId action) {
    state_of(app)->report.count = 0;
    if (action != ACTION_OPEN)
        return act_by_selecting(app, action);
    prompt_open(&app->prompt, answer_path, "Write to:", suggested_path(app).text, "");
    return true;
}

static const Hint HINTS[] = {
    {ACTION_UP, ACTION_DOWN, "choose"}, HINT(ACTION_OPEN, "write"), HINT(ACTION_BACK, "back"), {0}};

const View EXPORT_VIEW = {"Export",
                          "e",
                          "Export what you see",
                          paint,
                          act,
                          HINTS,
                          .prepare = prepare,
                          .state_bytes = sizeof(ExportState),
                          .release = release,
                          .exports_screen = true,
                          .keeps_axis = true};
