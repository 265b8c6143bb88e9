/* The keys that several views share. One table feeds key dispatch, the help screen, the hint line and the
 * check of the manual. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    ACTION_ZOOM_IN,
    ACTION_ZOOM_OUT,
    ACTION_SHOW_ALL,
    ACTION_FIT,
    ACTION_PAN_LEFT,
    ACTION_PAN_RIGHT,
    ACTION_LEFT,
    ACTION_RIGHT,
    ACTION_UP,
    ACTION_DOWN,
    ACTION_PAGE_UP,
    ACTION_PAGE_DOWN,
    ACTION_HOME,
    ACTION_END,

    ACTION_PREVIOUS_SLICE,
    ACTION_NEXT_SLICE,
    ACTION_PREVIOUS_MIGRATION,
    ACTION_NEXT_MIGRATION,
    ACTION_GO_TO,
    ACTION_SEARCH,
    ACTION_NEXT_HIT,
    ACTION_PREVIOUS_HIT,
    ACTION_FOLLOW,
    ACTION_MARK,
    ACTION_OPEN,
    ACTION_WAKER,
    ACTION_PATH,
    ACTION_WHAT_IF,
    ACTION_NEXT_VIOLATION,
    ACTION_PREVIOUS_VIOLATION,

    ACTION_NOTE,
    ACTION_PREVIOUS_NOTE,
    ACTION_NEXT_NOTE,
    ACTION_PIN,
    ACTION_FEWER_CORES,
    ACTION_MORE_CORES,
    ACTION_NEXT_SCHEDULE,
    ACTION_KEEP_SCHEDULE,

    ACTION_SORT,
    ACTION_FILTER,
    ACTION_DENSE,
    ACTION_COLOUR,
    ACTION_COLLAPSE,
    ACTION_BACK,
    ACTION_QUIT,
    ACTION_COUNT,
} ActionId;

typedef struct {
    const char *keys; /* characters and names such as "PgUp", with spaces between */
    const char *help;
    const char *group; /* on the first action of each */
} ActionInfo;

extern const ActionInfo ACTIONS[ACTION_COUNT];

/* `keys` is as in an ActionInfo. */
bool keys_include(const char *keys, int32_t key);

/* ACTION_COUNT if the key does nothing. */
ActionId action_for_key(int32_t key);
/* The key of a character or a name that is `length` bytes long; 0 if there is none. */
int32_t key_from_name(const char *name, size_t length);
