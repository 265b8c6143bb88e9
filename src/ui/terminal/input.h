/* Keys and mouse events, as the program sees them on any terminal. */
#pragma once

#include <stdint.h>

/* A key is its character, or one of these, which lie above every character. */
typedef enum {
    INPUT_LEFT = 0x110000,
    INPUT_RIGHT,
    INPUT_UP,
    INPUT_DOWN,
    INPUT_HOME,
    INPUT_END,
    INPUT_PAGE_UP,
    INPUT_PAGE_DOWN,
    INPUT_ENTER,
    INPUT_ESCAPE,
    INPUT_TAB,
    INPUT_BACKSPACE,
    INPUT_SPACE,
    INPUT_ERASE_LINE,
    INPUT_PASTE, /* terminal_read() has the text */
    INPUT_PRESS, /* from here on, the mouse */
    INPUT_DRAG,
    INPUT_RELEASE,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
} SpecialInput;

typedef struct {
    int32_t key;
    int x, y; /* of the mouse */
} Input;
