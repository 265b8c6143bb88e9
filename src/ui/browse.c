/* The main loop. It sleeps until a key, a signal or a finished job, so an idle screen uses no CPU. */
#include "ui/browse.h"

#include "ui/app.h"
#include "ui/terminal/terminal.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_MS = 30, PROGRESS_REFRESH_MS = 100 };

static const int NOTED_SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
static const int FATAL_SIGNALS[] = {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL};

static volatile sig_atomic_t ending_signal, suspend_wanted, wake_descriptor = -1;

static void note_signal(int number) {
    if (number == SIGTSTP)
        suspend_wanted = true;
    else if (number != SIGWINCH)
        ending_signal = number;
    (void)!write(wake_descriptor, "", 1);
}

/* The handler is reset on entry, so the fault recurs and ends the process as it would have. */
static void rescue_from_signal(int number) {
    terminal_rescue();
    raise(number);
}

/* Before ncurses starts, which then leaves these signals to us. */
static void catch_signals(void) {
    for (size_t i = 0; i < COUNT_OF(NOTED_SIGNALS); i++)
        sigaction(NOTED_SIGNALS[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART},
                  NULL);
    for (size_t i = 0; i < COUNT_OF(FATAL_SIGNALS); i++)
        sigaction(FATAL_SIGNALS[i],
                  &(struct sigaction){.sa_handler = rescue_from_signal, .sa_flags = (int)SA_RESETHAND}, NULL);
}

/* Keys that came together are all handled before the terminal is drawn on, but each sees the frame that the
 * one before it left. */
static void run_loop(App *app) {
    int width, height;
    for (bool had_input = true; !app->quitting && !ending_signal;) {
        terminal_size(&width, &height);
        app_frame(app, width, height, had_input ? PATIENCE_MS : 0);
        Input input;
        if (!app->quitting && (had_input = terminal_read(&input))) {
            if (input.key)
                app_input(app, input);
            continue;
        }
        if (app->quitting || ending_signal)
            break;
        if (suspend_wanted) {
            suspend_wanted = false;
            terminal_suspend();
            continue;
        }
        terminal_show(&app->grid);
        struct pollfd sources[] = {{STDIN_FILENO, POLLIN, 0}, {app->wake_pipe[0], POLLIN, 0}};
        poll(sources, COUNT_OF(sources), app_is_busy(app) ? PROGRESS_REFRESH_MS : -1);
        if (sources[0].revents & (POLLHUP | POLLERR | POLLNVAL))
            break;
        if (sources[0].revents & POLLIN && (had_input = terminal_read(&input)) && input.key)
            app_input(app, input);
    }
}

static void list_damage(const Trace *trace, Text *lines) {
    ARRAY_EACH (warning, &trace->warnings) {
        if (warning->damage && !trace->partial) {
            text_append_printable(lines, warning->message);
            text_append(lines, "\n");
        }
    }
}

bool browse(const BrowseRequest *request, Text *warnings, Error *error) {
    catch_signals();
    if (!terminal_open(error))
        return false;
    Theme theme = request->theme;
    theme.colours = MIN(theme.colours, terminal_colours());
    App *app = app_new(request, theme, error);
    if (app) {
        wake_descriptor = app->wake_pipe[1];
        run_loop(app);
        wake_descriptor = -1;
        *error = app->failure;
    }
    terminal_close();
    for (int side = BEFORE; app && side < SIDES && app->sides[side].trace; side++)
        list_damage(app->sides[side].trace, warnings);
    app_free(app);
    if (ending_signal) {
        signal(ending_signal, SIG_DFL);
        raise(ending_signal);
    }
    return error->kind == ERROR_NONE;
}
