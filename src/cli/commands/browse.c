#include "cli/commands.h"

#include "ui/browse.h"

#include <string.h>
#include <unistd.h>

/* Without a terminal, browsing is one snapshot. */
static bool print_snapshot(Session *session) {
    Options *options = &session->options;
    options->request.format = session_theme(session).colours == COLOURS_NONE ? &TEXT_FORMAT : &ANSI_FORMAT;
    options->request.width = session_width(session);
    options->specs.count = MIN(options->specs.count, options->against.count ? 1 : 2);
    return run_export(session);
}

bool has_terminal(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && terminal && *terminal &&
           strcmp(terminal, "dumb") != 0;
}

bool run_browse(Session *session) {
    const Options *options = &session->options;
    if (!has_terminal())
        return print_snapshot(session);

    if (option_given(options, OPTION_WIDTH))
        return FAIL_USAGE(&session->error, "--width does not apply to the viewer, which fills the terminal");
    BrowseRequest request = {.specs = options->specs.at,
                             .spec_count = options->specs.count,
                             .from = options->from[0],
                             .to = options->to[0],
                             .follow = options->follow,
                             .shown = &options->request,
                             .theme = session_theme(session),
                             .workers = (uint32_t)options->jobs};
    Text damage = {0};
    if (!session_sources(session, request.sources))
        return false;

    const bool ok = browse(&request, &damage, &session->error);
    session->damaged = damage.count > 0;
    for (char *rest = damage.at, *line; (line = strsep(&rest, "\n")) && *line;)
        session_say(session, "damaged: %s", line);
    ARRAY_FREE(&damage);
    return ok;
}
