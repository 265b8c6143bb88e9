#include "ui/keys/actions.h"

#include "base/memory.h"
#include "ui/terminal/input.h"

#include <string.h>

const ActionInfo ACTIONS[ACTION_COUNT] = {
    [ACTION_ZOOM_IN] = {"w + =", "Zoom in about the cursor", "Move"},
    [ACTION_ZOOM_OUT] = {"s -", "Zoom out"},
    [ACTION_SHOW_ALL] = {"0", "Show all"},
    [ACTION_FIT] = {"z", "Fit the selection or slice"},
    [ACTION_PAN_LEFT] = {"a", "Pan left"},
    [ACTION_PAN_RIGHT] = {"d", "Pan right"},
    [ACTION_LEFT] = {"Left h", "Cursor left"},
    [ACTION_RIGHT] = {"Right l", "Cursor right"},
    [ACTION_UP] = {"Up k", "Cursor up, or scroll"},
    [ACTION_DOWN] = {"Down j", "Cursor down, or scroll"},
    [ACTION_PAGE_UP] = {"PgUp", "A page up"},
    [ACTION_PAGE_DOWN] = {"PgDn Space", "A page down"},
    [ACTION_HOME] = {"Home", "To the start"},
    [ACTION_END] = {"End", "To the end"},

    [ACTION_PREVIOUS_SLICE] = {",", "Previous slice", "Find"},
    [ACTION_NEXT_SLICE] = {".", "Next slice"},
    [ACTION_PREVIOUS_MIGRATION] = {"[", "Previous migration"},
    [ACTION_NEXT_MIGRATION] = {"]", "Next migration"},
    [ACTION_GO_TO] = {"g", "Go to a time or instruction"},
    [ACTION_SEARCH] = {"/", "Find function, call, thread"},
    [ACTION_NEXT_HIT] = {"n", "Next hit"},
    [ACTION_PREVIOUS_HIT] = {"N", "Previous hit"},
    [ACTION_FOLLOW] = {"f", "Follow the thread"},

    [ACTION_MARK] = {"m", "Start or end a selection"},
    [ACTION_OPEN] = {"Enter", "Slice's records; go to a row"},

    [ACTION_WAKER] = {"W", "Who ended this wait?", "Why"},
    [ACTION_PATH] = {"P", "Light the critical path"},
    [ACTION_WHAT_IF] = {"U", "What would a change gain?"},
    [ACTION_NEXT_VIOLATION] = {"v", "Next link run backwards"},
    [ACTION_PREVIOUS_VIOLATION] = {"V", "Previous such link"},
    [ACTION_NOTE] = {"b", "Write or change a note", "Notes"},
    [ACTION_PREVIOUS_NOTE] = {"{", "Previous note"},
    [ACTION_NEXT_NOTE] = {"}", "Next note"},
    [ACTION_PIN] = {"*", "Pin the row to the top"},
    [ACTION_FEWER_CORES] = {"(", "Reschedule on fewer cores", "Schedules"},
    [ACTION_MORE_CORES] = {")", "Reschedule on more cores"},
    [ACTION_NEXT_SCHEDULE] = {"Tab", "Next loaded schedule"},
    [ACTION_KEEP_SCHEDULE] = {"p", "Keep the synthetic schedule"},

    [ACTION_SORT] = {"S", "Sort the rows another way", "Other"},
    [ACTION_FILTER] = {"F", "Filter CPUs or threads"},
    [ACTION_DENSE] = {"D", "Dense: two lanes to a line"},
    [ACTION_COLOUR] = {"C", "Colour by code or misses"},
    [ACTION_COLLAPSE] = {"c", "Collapse long gaps"},
    [ACTION_BACK] = {"Esc", "Cancel, clear or go back"},
    [ACTION_QUIT] = {"q", "Quit"},
};

int32_t key_from_name(const char *name, size_t length) {
    static const char *const NAMES[] = {"Left", "Right", "Up",  "Down", "Home",      "End",   "PgUp",
                                        "PgDn", "Enter", "Esc", "Tab",  "Backspace", "Space", "Ctrl-U"};
    _Static_assert(COUNT_OF(NAMES) == INPUT_PASTE - INPUT_LEFT, "a name for each special key");
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (strlen(NAMES[i]) == length && strncmp(name, NAMES[i], length) == 0)
            return INPUT_LEFT + (int32_t)i;
    return length == 1 ? (unsigned char)*name : 0;
}

bool keys_include(const char *keys, int32_t key) {
    for (const char *name = keys; *name; name += strspn(name, " ")) {
        const size_t length = strcspn(name, " ");
        if (key_from_name(name, length) == key)
            return true;
        name += length;
    }
    return false;
}

ActionId action_for_key(int32_t key) {
    ActionId id = 0;
    while (id < ACTION_COUNT && !keys_include(ACTIONS[id].keys, key))
        id++;
    return id;
}
