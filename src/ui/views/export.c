/* The export dialog: writes what is on the screen, and shows the command line that would do the same. */
#include "ui/views.h"

#include "base/files.h"
#include "trace/choices.h"
#include "ui/naming.h"
#include "view/flame.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    char *path;  /* the last one written to */
    Text report; /* of that, until the next key */
} ExportState;

static ExportState *state_of(const App *app) {
    return view_state(app, &EXPORT_VIEW);
}

static void release(void *own) {
    ExportState *state = own;
    free(state->path);
    ARRAY_FREE(&state->report);
}

static const ExportFormat *selected_format(const App *app) {
    return FORMATS[CLAMP(view_slot(app, &EXPORT_VIEW)->selected, 0, (int)FORMAT_COUNT - 1)];
}

/* The request is read back from the command's own words, so that the two cannot differ. */
static void plan_scope(App *app, const Display *const displays[2], ExportRequest *request, Text *command) {
    Text from = {0}, to = {0};
    bool whole = true;
    for (size_t i = 0; i < MIN(request->excerpt_count, COUNT_OF(request->excerpts)); i++) {
        const Schedule *schedule = display_schedule(displays[i]);
        const Range shown = display_scope(displays[i]).range;
        /* On a shared axis, the shorter schedule may be over before the range begins. */
        const Range range = range_length(shown) ? shown : timeline_whole(displays[i]->timeline);
        const Word start = format_word("%.15gns", clock_ns(schedule->clock, (double)range.start));
        const Word end = format_word("%.15gns", clock_ns(schedule->clock, (double)range.end));
        text_append(&from, "%s%s", i ? "," : "", start.text);
        text_append(&to, "%s%s", i ? "," : "", end.text);
        whole &= range_length(range) == schedule->length;

        Scope *scope = &request->excerpts[i].scope;
        *scope = (Scope){range, displays[i]->cpus, displays[i]->threads};
        Moment moments[2];
        Error ignored;
        const TimeBase base = time_base_of(displays[i]->timeline);
        if (moment_parse(start.text, &moments[0], &ignored) && moment_parse(end.text, &moments[1], &ignored))
            choose_range(moments[0], moments[1], &base, &scope->range, &ignored);
    }
    if (!whole) {
        text_append_option(command, "--from", from.at);
        text_append_option(command, "--to", to.at);
    }
    ARRAY_FREE(&from);
    ARRAY_FREE(&to);
    for (size_t kind = 0; kind < ROWS_KIND_COUNT; kind++)
        if (app->filters[kind].list)
            text_append_option(command, kind == ROWS_LANES ? "--cpus" : "--threads", app->filters[kind].list);
}

static void plan_arrangement(const App *app, const Display *display, ExportRequest *request, Text *command) {
    const bool threads = request->picture == PICTURE_THREADS;
    const bool shared_axis = request->picture == PICTURE_COMPARE && app->axis == AXIS_ABSOLUTE;
    const ThreadId followed = request->picture == PICTURE_CODE ? flame_thread(display) : display->followed;
    const Arrangement arrangement = request->arrangement = (Arrangement){
        .lane_order = threads ? LANE_ORDER_NUMBER : app->lane_order,
        .thread_order = threads ? app->thread_order : THREAD_ORDER_PROCESS,
        .followed = followed == NO_THREAD ? NULL : &app->trace->threads.at[followed],
        .colouring = app->colouring,
        .dense = display->dense &&
                 (request->excerpt_count == 1 || app->schedules.at[app->other].display.dense) && !threads &&
                 request->format->in_cells,
        .collapse_gaps = display->viewport.gaps && !shared_axis,
        .shared_axis = shared_axis,
    };
    if (arrangement.lane_order != LANE_ORDER_NUMBER)
        text_append_option(command, "--sort", LANE_ORDER_WORDS[arrangement.lane_order]);
    if (arrangement.thread_order != THREAD_ORDER_PROCESS)
        text_append_option(command, "--sort", THREAD_ORDER_WORDS[arrangement.thread_order]);
    if (arrangement.colouring != COLOUR_BY_THREAD)
        text_append_option(command, "--color-by", COLOURING_WORDS[arrangement.colouring]);
    if (arrangement.followed) /* a tid may recur */
        text_append_option(command, "--follow", arrangement.followed->label);
    text_append(command, "%s%s%s", arrangement.dense ? " --dense" : "",
                arrangement.collapse_gaps ? " --collapse-gaps" : "",
                arrangement.shared_axis ? " --shared-axis" : "");
}

static void plan_picture(App *app, ExportRequest *request, Text *command) {
    if (!request->format->is_picture)
        return;
    request->picture = app->pictured->picture;
    if (request->picture != PICTURE_LANES && request->picture != PICTURE_COMPARE)
        text_append_option(command, "--view", PICTURE_WORDS[request->picture]);
    plan_arrangement(app, app_display(app), request, command);
    if (!request->format->in_cells)
        return;
    request->width = app->grid.width;
    request->theme.light = app->grid.theme.light;
    text_append(command, " --width %d%s%s", request->width, request->theme.ascii ? " --ascii" : "",
                request->theme.light ? " --theme light" : "");
}

static ExportRequest plan(App *app, const char *path, Text *command) {
    const ExportFormat *format = selected_format(app);
    const bool comparing =
        app->pictured->shows_pair && !format->cuts && !format->fills_folder && !format->needs_code;
    ExportRequest request = {format, .excerpt_count = comparing ? 2 : 1,
                             .picture = comparing ? PICTURE_COMPARE : PICTURE_LANES,
                             .theme = {COLOURS_256, format->for_paper, app->grid.theme.ascii}, .path = path};
    const Display *own = app_display(app), *other = &app->schedules.at[app->other].display;
    const bool own_first = !comparing || app->current_on_top;
    const Display *const displays[] = {own_first ? own : other, own_first ? other : own};
    for (size_t i = 0; i < request.excerpt_count; i++)
        request.excerpts[i].timeline = displays[i]->timeline;

    const BrowseRequest *opened = app->request;
    text_append(command, "corelanes export");
    for (const TracePath *each = opened->named_paths; each < opened->named_paths + opened->source.path_count;
         each++) {
        text_append(command, "%s", each->workload ? " --workload" : "");
        text_append_argument(command, each->path);
    }
    for (size_t i = 0; i < opened->code.binaries.count; i++)
        text_append_option(command, "--binaries", opened->code.binaries.at[i]);
    for (size_t i = 0; i < request.excerpt_count; i++)
        text_append_option(command, "--schedule", request.excerpts[i].timeline->schedule->name);

    plan_scope(app, displays, &request, command);
    plan_picture(app, &request, command);
    text_append_option(command, "--format", format->name);
    text_append_option(command, "--output", path);
    request.code = export_wants_code(&request) ? naming_need(app) : NULL;
    return request;
}

static Word suggested_path(const App *app) {
    Word name = format_word("%.40s", app->trace->name);
    for (char *at = name.text; *at; at++)
        if (!isalnum((unsigned char)*at))
            *at = at == name.text ? '_' : '-';
    return format_word("%s%s", name.text, selected_format(app)->ending);
}

static void paint(App *app, Area area) {
    Page page = page_new(app->grid.theme, area.width - 1);
    const Display *display = app_display(app);
    list_first_row(app, (int)FORMAT_COUNT, (Area){0, area.y + 1, area.width, (int)FORMAT_COUNT});
    page_heading(&page, "Export",
                 format_word("%s, %s", app->pictured->name,
                             range_text(display_schedule(display)->clock, display_scope(display).range).text)
                     .text);
    for (size_t id = 0; id < FORMAT_COUNT; id++) {
        Pen pen = page_line(&page);
        pen_print(&pen, FORMATS[id] == selected_format(app) ? ROLE_SELECTED : ROLE_STRONG, " %-9s",
                  FORMATS[id]->name);
        pen_print(&pen, ROLE_SOFT, " %s", FORMATS[id]->summary);
    }
    Text command = {0};
    plan(app,
         state_of(app)->path && state_of(app)->report.count ? state_of(app)->path : suggested_path(app).text,
         &command);
    page_heading(&page, "The same from a shell", "");
    page_command(&page, ROLE_TEXT, command.at);
    if (state_of(app)->report.count)
        page_line(&page);
    command.count = 0;
    text_append(&command, "%s", text_string(&state_of(app)->report));
    for (char *rest = command.at, *line; (line = strsep(&rest, "\n")) && *line;)
        (strstr(line, "-replay_file ") ? page_command : page_paragraph)(&page, ROLE_STRONG, line);
    ARRAY_FREE(&command);
    grid_copy(&app->grid, area, &page, 0);
    grid_free(&page);
}

typedef struct {
    ExportRequest request;
    Text note;
} Exporting;

static bool write_file(void *payload, Task *task, Error *error) {
    Exporting *exporting = payload;
    if (!excerpts_have_lanes(exporting->request.excerpts, exporting->request.excerpt_count))
        return FAIL_USAGE(error, "Nothing was written: the schedule has none of the chosen CPUs");
    task_begin(task, "Exporting", 0, false);
    return export_run(&exporting->request, &exporting->note, task, error);
}

static void finish_writing(App *app, void *payload, const Error *error) {
    Exporting *exporting = payload;
    if (error) {
        app_report(app, error);
    } else {
        text_append(&state_of(app)->report, "Wrote ");
        text_append_printable(&state_of(app)->report, state_of(app)->path);
        text_append(&state_of(app)->report, "\n%s", text_string(&exporting->note));
        app_tell(app, "Wrote %s", state_of(app)->path);
    }
    ARRAY_FREE(&exporting->note);
}

static void start_writing(App *app) {
    static const JobKind WRITE = {write_file, finish_writing};
    Exporting *exporting = NEW(Exporting, 1);
    Text command = {0};
    exporting->request = plan(app, state_of(app)->path, &command);
    ARRAY_FREE(&command);
    if (export_wants_code(&exporting->request) && app->naming.kind) {
        app_warn(app, "Nothing was written: the code is still being read");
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
                          .state_bytes = sizeof(ExportState),
                          .release = release,
                          .exports_screen = true,
                          .keeps_axis = true};
