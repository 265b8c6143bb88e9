#include "ui/terminal/terminal.h"

#include "ui/browse.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

/* Mouse reports are asked for and read here. Left to ncurses, they would follow the terminal's description,
 * which for tmux and screen has no drags and no columns past 223. */
#define MOUSE_ON "\033[?1002h\033[?1006h"
#define MOUSE_OFF "\033[?1002l\033[?1006l"
#define MOUSE_REPORT "\033[<"
#define OLD_MOUSE_REPORT "\033[M"
/* Pasted text then comes between two marks. */
#define PASTE_ON "\033[?2004h"
#define PASTE_OFF "\033[?2004l"
#define PASTE_START "\033[200~"
#define PASTE_END "\033[201~"
#define EVERYTHING_OFF MOUSE_OFF PASTE_OFF "\033[?1l\033>\033[0m\033[?25h\033[?1049l"

enum {
    ESCAPE_DELAY_MS = 25,
    REPORT_DELAY_MS = 200,
    KEY_MOUSE_REPORT = KEY_MAX + 1000,
    KEY_OLD_MOUSE_REPORT,
    KEY_PASTE,
    PASTE_DELAY_MS = 2000
};
enum { CONTROL_L = 12, CONTROL_U = 21, ESCAPE = 27, DELETE = 127 };

static SCREEN *screen;
static volatile sig_atomic_t in_use;
static struct termios shell_modes;

static void ask_for_reports(bool wanted) {
    (void)!write(STDOUT_FILENO, wanted ? PASTE_ON : PASTE_OFF, sizeof PASTE_ON - 1);
    if (tigetstr("kmous"))
        (void)!write(STDOUT_FILENO, wanted ? MOUSE_ON : MOUSE_OFF, sizeof MOUSE_ON - 1);
}

void terminal_rescue(void) {
    if (!in_use)
        return;
    in_use = false;
    (void)!write(STDOUT_FILENO, EVERYTHING_OFF, sizeof EVERYTHING_OFF - 1);
    tcsetattr(STDIN_FILENO, TCSANOW, &shell_modes);
}

bool terminal_open(Error *error) {
    tcgetattr(STDIN_FILENO, &shell_modes);
    screen = newterm(NULL, stdout, stdin);
    if (!screen)
        return FAIL(error, "the terminal type '%s' is not known here; try TERM=xterm-256color",
                    getenv("TERM"));
    in_use = true;
    cbreak();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_DELAY_MS);
    curs_set(0);
    if (has_colors()) {
        start_color();
        use_default_colors();
    }
    define_key(PASTE_START, 0); /* the terminal's description may have it under another code */
    define_key(PASTE_START, KEY_PASTE);
    define_key(MOUSE_REPORT, KEY_MOUSE_REPORT);
    define_key(OLD_MOUSE_REPORT, KEY_OLD_MOUSE_REPORT);
    refresh();
    ask_for_reports(true);
    return true;
}

void terminal_close(void) {
    ask_for_reports(false);
    endwin();
    in_use = false;
    delscreen(screen);
}

ColourDepth terminal_colours(void) {
    /* A direct-colour terminal would take our numbers for shades of blue. */
    return !has_colors() || COLORS < 8 ? COLOURS_NONE : COLORS == 256 ? COLOURS_256 : COLOURS_8;
}

void terminal_size(int *width, int *height) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row && size.ws_col &&
        is_term_resized(size.ws_row, size.ws_col)) {
        resize_term(size.ws_row, size.ws_col);
        clearok(curscr, TRUE);
    }
    getmaxyx(stdscr, *height, *width);
}

void terminal_suspend(void) {
    ask_for_reports(false);
    endwin();
    struct sigaction ours;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
    raise(SIGTSTP);
    sigaction(SIGTSTP, &ours, NULL);
    refresh();
    ask_for_reports(true);
}

static cchar_t curses_cell(const Cell *cell) {
    const Style style = cell->style;
    const attr_t attributes = (style.attributes & ATTRIBUTE_BOLD ? A_BOLD : 0) |
                              (style.attributes & ATTRIBUTE_DIM ? A_DIM : 0) |
                              (style.attributes & ATTRIBUTE_REVERSE ? A_REVERSE : 0) |
                              (style.attributes & ATTRIBUTE_UNDERLINE ? A_UNDERLINE : 0);
    const bool plain = style.foreground == COLOUR_DEFAULT && style.background == COLOUR_DEFAULT;
    const int pair = plain ? 0 : alloc_pair(style.foreground, style.background);
    cchar_t converted;
    setcchar(&converted, cell_characters(cell).at, attributes, (short)MAX(pair, 0), NULL);
    return converted;
}

void terminal_show(const Grid *grid) {
    cchar_t *line = NEW(cchar_t, (size_t)grid->width);
    for (int y = 0; y < grid->height; y++) {
        int count = 0;
        for (int x = 0; x < grid->width; x++) {
            const Cell *cell = grid_at(grid, x, y);
            if (cell->glyph)
                line[count++] = curses_cell(cell);
        }
        mvadd_wchnstr(y, 0, line, count);
    }
    free(line);
    refresh();
}

/* Columns and lines count from 1. */
static Input mouse_input(int code, int column, int line, bool released) {
    enum { BUTTON_BITS = 0xc3, MOVING = 32, WHEEL_UP = 64, WHEEL_DOWN = 65 };
    const int button = code & BUTTON_BITS;
    Input input = {0, column - 1, line - 1};
    if (!released && (button == WHEEL_UP || button == WHEEL_DOWN))
        input.key = button == WHEEL_UP ? INPUT_WHEEL_UP : INPUT_WHEEL_DOWN;
    else if (button == 0)
        input.key = released ? INPUT_RELEASE : code & MOVING ? INPUT_DRAG : INPUT_PRESS;
    return input;
}

/* The rest of a report: "button;x;y" and then M, or m for a release. */
static Input read_mouse(void) {
    int numbers[3] = {0}, last;
    timeout(REPORT_DELAY_MS);
    for (size_t field = 0; ((last = getch()) >= '0' && last <= '9') || (last == ';' && field < 2);) {
        if (last == ';')
            field++;
        else
            numbers[field] = numbers[field] % 100000 * 10 + (last - '0');
    }
    nodelay(stdscr, TRUE);
    return last == 'M' || last == 'm' ? mouse_input(numbers[0], numbers[1], numbers[2], last == 'm')
                                      : (Input){0};
}

/* The rest of an old report: three bytes, each 32 more than its number. Any release is button 3. */
static Input read_old_mouse(void) {
    enum { OFFSET = 32, RELEASE = 3 };
    int numbers[3];
    keypad(stdscr, FALSE); /* or a byte of 127 would be a Backspace */
    timeout(REPORT_DELAY_MS);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        numbers[i] = getch() - OFFSET;
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    if (numbers[0] < 0 || numbers[1] <= 0 || numbers[2] <= 0)
        return (Input){0};
    const bool released = (numbers[0] & RELEASE) == RELEASE;
    return mouse_input(released ? numbers[0] - RELEASE : numbers[0], numbers[1], numbers[2], released);
}

/* A slow connection may deliver it in parts. */
static Input read_paste(Text *pasted) {
    pasted->count = 0;
    text_append(pasted, "%s", "");
    keypad(stdscr, FALSE);
    timeout(PASTE_DELAY_MS);
    for (int byte; (byte = getch()) != ERR;) {
        text_append(pasted, "%c", byte ? byte : ' ');
        const size_t length = pasted->count - MIN(pasted->count, strlen(PASTE_END));
        if (strcmp(pasted->at + length, PASTE_END) == 0) {
            pasted->at[pasted->count = length] = '\0';
            break;
        }
    }
    nodelay(stdscr, TRUE);
    keypad(stdscr, TRUE);
    return (Input){INPUT_PASTE};
}

bool terminal_read(Input *input, Text *pasted) {
    static const struct {
        bool function_key;
        wint_t code;
        SpecialInput key;
    } KEYS[] = {
        {true, KEY_LEFT, INPUT_LEFT},     {true, KEY_RIGHT, INPUT_RIGHT},
        {true, KEY_UP, INPUT_UP},         {true, KEY_DOWN, INPUT_DOWN},
        {true, KEY_HOME, INPUT_HOME},     {true, KEY_END, INPUT_END},
        {true, KEY_PPAGE, INPUT_PAGE_UP}, {true, KEY_NPAGE, INPUT_PAGE_DOWN},
        {true, KEY_ENTER, INPUT_ENTER},   {true, KEY_BACKSPACE, INPUT_BACKSPACE},
        {false, '\r', INPUT_ENTER},       {false, '\n', INPUT_ENTER},
        {false, '\t', INPUT_TAB},         {false, ' ', INPUT_SPACE},
        {false, '\b', INPUT_BACKSPACE},   {false, DELETE, INPUT_BACKSPACE},
        {false, ESCAPE, INPUT_ESCAPE},    {false, CONTROL_U, INPUT_ERASE_LINE},
    };
    wint_t code;
    const int status = get_wch(&code);
    if (status == ERR)
        return false;
    const bool function_key = status == KEY_CODE_YES;
    *input = function_key && code == KEY_MOUSE_REPORT ? read_mouse()
                                                      : (Input){.key = function_key ? 0 : (int32_t)code};
    if (function_key && code == KEY_OLD_MOUSE_REPORT)
        *input = read_old_mouse();
    if (function_key && code == KEY_PASTE)
        *input = read_paste(pasted);
    for (size_t i = 0; i < COUNT_OF(KEYS); i++)
        if (KEYS[i].function_key == function_key && KEYS[i].code == code)
            input->key = (int32_t)KEYS[i].key;
    if (input->key == CONTROL_L)
        clearok(curscr, TRUE);
    return true;
}
