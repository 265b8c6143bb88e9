/* The main loop. It sleeps until a key, a signal or a finished job, so an idle screen uses no CPU. */
#include "ui/browse.h"

#include "ui/app.h"
#include "ui/terminal/terminal.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum { PATIENCE_MS = 30, BURST_PATIENCE_MS = 150, PROGRESS_REFRESH_MS = 100 };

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

/* Returns whether there was any. */
static bool take_input(App *app) {
    Input input;
    Text pasted = {0};
    const bool any = terminal_read(&input, &pasted);
    if (any && input.key == INPUT_PASTE)
        app_paste(app, pasted.at);
    else if (any && input.key)
        app_input(app, input);
    ARRAY_FREE(&pasted);
    return any;
}

/* Keys that came together are all handled before the terminal is drawn on, but each sees the frame that the
 * one before it left. Only the first few of them wait for the work that they start. */
static void run_loop(App *app) {
    int width, height;
    int64_t burst_start_ns = monotonic_ns();
    for (bool had_input = true; !app->quitting && !ending_signal;) {
        const bool is_patient = had_input && (monotonic_ns() - burst_start_ns) / 1000000 < BURST_PATIENCE_MS;
        terminal_size(&width, &height);
        if (!had_input || !app->prompt.answer)
            app_frame(app, width, height, is_patient ? PATIENCE_MS : 0);
        if (!app->quitting && take_input(app)) {
            had_input = true;
            continue;
        }
        if (had_input && app->prompt.answer) {
            had_input = false;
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
        burst_start_ns = monotonic_ns();
        had_input = sources[0].revents & POLLIN && take_input(app);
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
