#include "cli/run.h"

#include "cli/commands.h"
#include "trace/containers/codec.h"
#include "ui/browse.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static Task *interruptible;
static volatile sig_atomic_t caught_signal;

/* Work unwinds, so that no draft of a file is left, and the signal is raised again afterwards. */
static void interrupt(int number) {
    caught_signal = number;
    interruptible->cancelled = true;
}

static void catch_signals(Task *task) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP};
    interruptible = task;
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++) {
        struct sigaction inherited;
        if (sigaction(SIGNALS[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &(struct sigaction){.sa_handler = interrupt, .sa_flags = (int)SA_RESETHAND},
                      NULL);
    }
    signal(SIGXFSZ, SIG_IGN); /* the failed write then names its file */
}

static void exit_for_lack_of_memory(const char *culprit) {
    terminal_rescue();
    fputs("corelanes: ", stderr);
    if (culprit) {
        text_write(stderr, culprit, false);
        fputs(": ", stderr);
    }
    fputs("out of memory; raise ulimit -v, or use fewer --jobs\n", stderr);
    _exit(EXIT_FAILED);
}

static bool dispatch(Session *session) {
    const Options *options = &session->options;
    if (option_given(options, OPTION_HELP))
        print_help(options->command_named ? &COMMANDS[options->command] : NULL);
    else if (option_given(options, OPTION_VERSION))
        printf("corelanes %s (inflates with %s)\n", CORELANES_VERSION, INFLATE_LIBRARY);
    else if (!COMMANDS[options->command].run(session))
        return false;
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(&session->error, "standard output: cannot write: %s", strerror(errno));
}

ExitStatus cli_run(int argc, char **argv) {
    const bool utf8 = text_init();
    memory_on_exhaustion(exit_for_lack_of_memory);
    static Session session; /* the signal handler points into it */
    const bool parsed = options_parse(argc, argv, &session.options, &session.error);
    session.options.ascii |= !utf8;
    session.task.workers = (uint32_t)session.options.jobs;
    catch_signals(&session.task);

    const bool done = parsed && dispatch(&session);
    progress_stop(&session.progress);
    if (caught_signal)
        raise(caught_signal);
    if (!done && session.error.kind != ERROR_CANCELLED)
        session_say(&session, "%s", session.error.message);
    const ExitStatus status = session.program_status ? (ExitStatus)session.program_status
                              : !done ? (session.error.kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED)
                              : session.changed ? EXIT_CHANGED
                              : session.damaged ? EXIT_DAMAGED
                                                : EXIT_DONE;
    session_free(&session);
    return status;
}
