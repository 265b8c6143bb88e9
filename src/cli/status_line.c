#include "cli/status_line.h"

#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"

static bool measure(struct winsize *size) {
    const char *terminal = getenv("TERM");
    return terminal && strcmp(terminal, "dumb") != 0 && ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 &&
           size->ws_row > 2 && tcgetpgrp(STDERR_FILENO) == getpgrp();
}

/* All rows but the last scroll. It goes out in one write, so that the other program cannot come between. */
void status_line_show(bool *is_shown, const char *text) {
    struct winsize size;
    if (!measure(&size))
        return;
    Text line = {0};
    text_append(&line, "%s" SAVE_CURSOR "\033[1;%dr\033[%d;1H\033[2m%.*s\033[m\033[K" RESTORE_CURSOR,
                *is_shown ? "" : "\033D\033[A", size.ws_row - 1, size.ws_row, size.ws_col - 1, text);
    (void)!write(STDERR_FILENO, line.at, line.count);
    ARRAY_FREE(&line);
    *is_shown = true;
}

void status_line_hide(bool *is_shown) {
    struct winsize size;
    if (*is_shown && measure(&size))
        fprintf(stderr, SAVE_CURSOR "\033[r\033[%d;1H\033[K" RESTORE_CURSOR, size.ws_row);
    *is_shown = false;
}
