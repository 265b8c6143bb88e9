#include "ui/keys/notes.h"

#include "base/sort.h"
#include "store/note_files.h"
#include "ui/keys/navigation.h"
#include "ui/keys/search.h"
#include "ui/views/views.h"

void notes_refresh(App *app) {
    Messages warnings = {0};
    for (int side = BEFORE; side < SIDES && app->sides[side].trace && !app->sides[side].trace->partial;
         side++)
        opened_read_notes(&app->sides[side], &warnings);
    if (warnings.count)
        app_warn(app, "%s", warnings.at[0]);
    messages_free(&warnings);
}

static bool answer_note(App *app, const char *answer, Error *error) {
    Note *note = &app->note;
    if (!*answer && !note->id)
        return true;

    note->text = (char *)answer;
    if (!note_store(app->opened->trace, note, error))
        return false;
    const Slice *slice = app_display(app)->cursor_slice;
    if (!*answer)
        app_tell(app, "The note is gone");
    else if (slice && slice->thread == note->first.thread)
        app_tell(app, "Noted; { and } step through the notes, and B lists them");
    else
        app_tell(app,
                 "Noted on the nearest instruction, of %s; { and } step through the notes, and B lists them",
                 thread_name(&app->opened->trace->threads.at[note->first.thread]).text);
    notes_refresh(app);
    ARRAY_EACH (other, &app->opened->notes)
        if (other->id == note->id && other->revision != note->revision)
            app_warn(app, "That note also has a text from elsewhere, which is kept; B lists all");
    return true;
}

void notes_edit(App *app, const Note *note) {
    app->note = *note;
    prompt_open(&app->prompt, answer_note, "Note:", note->id ? note->text : "",
                note->id ? "Ctrl-U and Enter remove it" : "");
    app->prompt.untouched = false;
}

/* The one on the selection, or without that in the cursor's column. */
static const Note *note_here(App *app) {
    const Display *display = app_display(app);
    const int columns = MAX(app->charts[0].plot.width, 1);
    ARRAY_EACH (note, display->notes) {
        Range time;
        if (!note_time(display_schedule(display), note, &time))
            continue;
        if (range_length(display->selection)
                ? range_equal(time, display->selection)
                : viewport_column(&display->viewport, time.start, columns) ==
                      viewport_column(&display->viewport, display->cursor_time, columns))
            return note;
    }
    return NULL;
}

static void write_note(App *app) {
    const Display *display = app_display(app);
    const Range selection = display->selection;
    const bool is_stretch = range_length(selection) > 0;
    Note note = {0};
    if (app->loading.kind || !app->view->has_chart) {
        app_warn(app, app->loading.kind ? "A note needs the whole trace, which is still being read"
                                        : "A note goes on the lanes; 1 shows them");
    } else if (note_here(app)) {
        notes_edit(app, note_here(app));
    } else if (anchor_at(display->timeline, is_stretch ? selection.start : display->cursor_time, 1,
                         display->cursor_slice, &note.first)) {
        note.last = note.first;
        if (is_stretch)
            anchor_at(display->timeline, selection.end, -1, display->cursor_slice, &note.last);
        app->marking = false;
        notes_edit(app, &note);
    }
}

void notes_go_to(App *app, const Note *note) {
    Display *display = app_display(app);
    Range time;
    if (!note_time(display_schedule(display), note, &time)) {
        app_warn(app, note->first.thread == NO_THREAD
                          ? "This trace lacks that note's place"
                          : "This schedule does not run that note's instructions");
        return;
    }
    if (!app->view->has_chart)
        app_show(app, app->pictured);
    const Spot first = spot_of_position(display_schedule(display), note->first.thread, note->first.position),
               last = spot_of_position(display_schedule(display), note->last.thread, note->last.position);
    app->marking = false;
    display->selection = range_length(time) ? time : (Range){0};
    if (!cursor_go_to(app, first.time <= last.time ? first : last))
        return;
    app->note = *note;
    app_tell(app, "#%zu %s", (size_t)(note - display->notes->at) + 1, note->text);
}

/* In order of time, and at one time of age. Past the last, it starts again. */
static void step_note(App *app, int direction) {
    notes_refresh(app);
    const Display *display = app_display(app);
    KeyedList order = {0};
    ARRAY_EACH (note, display->notes) {
        Range time;
        if (note_time(display_schedule(display), note, &time))
            ARRAY_PUSH(&order, (Keyed){(uint64_t)time.start, (uint64_t)(note - display->notes->at)});
    }
    ARRAY_SORT_BY_KEY(&order);
    const uint64_t now = (uint64_t)(app->hit.slice ? app->hit.time : display->cursor_time);
    size_t next;
    BISECT(next, i, 0, order.count,
           order.at[i].key < now ||
               (order.at[i].key == now &&
                note_compare(&display->notes->at[order.at[i].value], &app->note) < (direction > 0)));
    if (order.count)
        notes_go_to(
            app, &display->notes->at[order.at[(next + order.count - (direction < 0)) % order.count].value]);
    else if (!*app->message.message)
        app_tell(app, display->notes->count ? "This schedule runs none of the notes' instructions"
                                            : "There are no notes yet; b writes one");
    ARRAY_FREE(&order);
}

bool notes_act(App *app, ActionId action) {
    switch (action) {
    case ACTION_NOTE: write_note(app); break;
    case ACTION_PREVIOUS_NOTE: step_note(app, -1); break;
    case ACTION_NEXT_NOTE: step_note(app, 1); break;
    default: return false;
    }
    return true;
}
