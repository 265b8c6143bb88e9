/* The knob editor. Each change is scheduled at once, and the lanes above show it. */
#include "ui/views/views.h"

#include "ui/keys/schedules.h"

#include <math.h>
#include <string.h>

enum { NAME_COLUMNS = 29, VALUE_COLUMNS = 8, MEANING_FROM_COLUMNS = 100 };

static KnobId selected_knob(const App *app) {
    return (KnobId)CLAMP(view_slot(app, &KNOBS_VIEW)->selected, 0, KNOB_COUNT - 1);
}

static KnobValue standard_value(const App *app, KnobId id) {
    return id == KNOB_CORES ? (KnobValue){.count = default_core_count(app->opened->trace)}
                            : KNOBS[id].standard;
}

static void paint(App *app, Area area) {
    const int list_lines = MIN(KNOB_COUNT, MAX(area.height * 2 / 3 - 2, 1)),
              lane_lines = area.height - list_lines - 2;
    if (lane_lines >= 3) {
        Display shown = *app_display(app);
        shown.dense |= (int)shown.rows[ROWS_LANES].ids.count >= lane_lines;
        app->charts[0] = paint_bare_lanes(&app->grid, &shown, (Area){area.x, area.y, area.width, lane_lines});
    }
    const Area list = {area.x, area.y + lane_lines + 1, area.width, list_lines};
    Pen pen = pen_at(&app->grid, 1, list.y - 1);
    pen_print(&pen, ROLE_HEADING, "%-*s", NAME_COLUMNS, "Synthetic schedule");
    pen_print(&pen, ROLE_SOFT, "%*s %*s", VALUE_COLUMNS, "value", VALUE_COLUMNS, "default");

    const int first = list_first_row(app, KNOB_COUNT, list);
    for (int row = first; row < first + list_lines; row++) {
        const KnobId id = (KnobId)row;
        const KnobText value = knob_text(&app->knobs, id),
                       standard = KNOBS[id].type->text(standard_value(app, id));
        pen = pen_at(&app->grid, 1, list.y + row - first);
        pen_print(&pen, id == selected_knob(app) ? ROLE_SELECTED : ROLE_TEXT, "%-*s", NAME_COLUMNS,
                  KNOBS[id].name);
        pen_right(&pen, strcmp(value.text, standard.text) == 0 ? ROLE_STRONG : ROLE_WARNING, VALUE_COLUMNS,
                  value.text);
        pen_right(&pen, ROLE_SOFT, VALUE_COLUMNS + 1, standard.text);
        pen_print(&pen, ROLE_SOFT, "  %s", KNOBS[id].meaning);
    }
    const KnobInfo *knob = &KNOBS[selected_knob(app)];
    pen = pen_at(&app->grid, 1, list.y + list_lines);
    if (area.width < MEANING_FROM_COLUMNS || !*knob->dynamorio_flag)
        pen_print(&pen, ROLE_STRONG, "%s", knob->meaning);
    else
        pen_print(&pen, ROLE_FAINT, "In DynamoRIO this is %s-%s.",
                  knob->flag_is_opposite ? "the opposite of " : "", knob->dynamorio_flag);
}

static bool answer_value(App *app, const char *answer, Error *error) {
    const KnobId id = selected_knob(app);
    Knobs knobs = app->knobs;
    knobs.value[id] = standard_value(app, id);
    if (*answer && !knobs_set(&knobs, KNOBS[id].name, answer, error))
        return false;
    schedules_change_knobs(app, &knobs);
    return true;
}

static void scale_value(App *app, bool up) {
    const KnobInfo *knob = &KNOBS[selected_knob(app)];
    Knobs knobs = app->knobs;
    KnobValue *value = &knobs.value[selected_knob(app)];
    if (!knob->type->step)
        return;
    *value = knob->type->step(*value, knob->bounds, up);
    schedules_change_knobs(app, &knobs);
}

static bool act(App *app, ActionId action) {
    if (action == ACTION_OPEN)
        prompt_open(&app->prompt, answer_value, format_word("%s:", KNOBS[selected_knob(app)].name).text,
                    knob_text(&app->knobs, selected_knob(app)).text, "Ctrl-U and Enter for the default");
    else if (action == ACTION_LEFT || action == ACTION_RIGHT)
        scale_value(app, action == ACTION_RIGHT);
    else
        return act_by_selecting(app, action);
    return true;
}

static const Hint HINTS[] = {{ACTION_UP, ACTION_DOWN, "choose"},
                             HINT(ACTION_OPEN, "set"),
                             {ACTION_LEFT, ACTION_RIGHT, "halve or double"},
                             HINT(ACTION_BACK, "back"),
                             {0}};

const View KNOBS_VIEW = {"Knobs", "o",   "Edit the scheduler's knobs", paint,
                         act,     HINTS, .exports_screen = true,       .shows_lanes = true};
