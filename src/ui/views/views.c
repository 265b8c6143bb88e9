#include "ui/views/views.h"

#include <stdlib.h>
#include <string.h>

const View *const VIEWS[] = {&LANES_VIEW,    &THREADS_VIEW, &COMPARE_VIEW, &STATS_VIEW,  &INTERVALS_VIEW,
                             &FINDINGS_VIEW, &TRACE_VIEW,   &CODE_VIEW,    &LOCKS_VIEW,  &MEMORY_VIEW,
                             &FORECAST_VIEW, &NOTES_VIEW,   &KNOBS_VIEW,   &EXPORT_VIEW, &HELP_VIEW,
                             &RECORDS_VIEW,  &LISTING_VIEW, &CALLS_VIEW};
const size_t VIEW_COUNT = COUNT_OF(VIEWS);

ViewSlot *view_slot(const App *app, const View *view) {
    size_t place = 0;
    while (place + 1 < VIEW_COUNT && VIEWS[place] != view)
        place++;
    return &app->slots[place];
}

void *view_state(const App *app, const View *view) {
    ViewSlot *slot = view_slot(app, view);
    if (!slot->own)
        slot->own = memory_zeroed(1, view->state_bytes);
    return slot->own;
}

void views_release(App *app) {
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        if (!app->slots[i].own || !VIEWS[i]->release)
            continue;
        VIEWS[i]->release(app->slots[i].own);
        memset(app->slots[i].own, 0, VIEWS[i]->state_bytes);
        app->view = app->view == VIEWS[i] ? app->tab : app->view;
    }
}

void view_slots_free(App *app) {
    for (size_t i = 0; i < VIEW_COUNT; i++)
        free(app->slots[i].own);
    free(app->slots);
}

const View *view_of_picture(PictureKind picture) {
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (!VIEWS[i]->exports_screen && VIEWS[i]->picture == picture)
            return VIEWS[i];
    return VIEWS[0];
}

Bindings all_bindings(void) {
    Bindings all = {0};
    for (size_t i = 0; i < VIEW_COUNT; i++)
        if (VIEWS[i]->key)
            ARRAY_PUSH(&all, (ActionInfo){VIEWS[i]->key, VIEWS[i]->help, i == 0 ? "Views" : NULL});
    for (ActionId id = 0; id < ACTION_COUNT; id++)
        ARRAY_PUSH(&all, ACTIONS[id]);
    for (size_t i = 0; i < VIEW_COUNT; i++)
        for (const ViewKey *own = VIEWS[i]->keys; own && own->key; own++)
            ARRAY_PUSH(&all,
                       (ActionInfo){own->key, own->help, own == VIEWS[i]->keys ? VIEWS[i]->name : NULL});
    return all;
}

static const ViewKey *own_key(const View *view, int32_t key) {
    for (const ViewKey *own = view->keys; own && own->key; own++)
        if (keys_include(own->key, key))
            return own;
    return NULL;
}

bool views_take_key(App *app, int32_t key) {
    const ViewKey *own = own_key(app->view, key);
    if (own) {
        own->press(app);
        return true;
    }
    for (size_t i = 0; i < VIEW_COUNT; i++) {
        const View *view = VIEWS[i];
        if (view->key && keys_include(view->key, key)) {
            app_show(app, view == app->view && !view->has_tab ? app->tab : view);
            return true;
        }
        if (own_key(view, key) && action_for_key(key) == ACTION_COUNT) {
            app_tell(app, "That key is for the %s view%s%s", view->name, view->key ? ", on " : "",
                     view->key ? view->key : "");
            return true;
        }
    }
    return false;
}
