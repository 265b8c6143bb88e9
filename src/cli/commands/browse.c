#include "cli/commands.h"

#include "ui/browse.h"

#include <string.h>
#include <unistd.h>

/* Without a terminal, browsing is one snapshot. */
static bool print_snapshot(Session *session) {
    Options *options = &session->options;
    options->format = session_theme(session).colours == COLOURS_NONE ? &TEXT_FORMAT : &ANSI_FORMAT;
    options->width = session_width(session);
    options->specs.count = MIN(options->specs.count, options->against.count ? 1 : 2);
    return run_export(session);
}

bool run_browse(Session *session) {
    const Options *options = &session->options;
    const char *terminal = getenv("TERM");
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO) || !terminal || !*terminal ||
        strcmp(terminal, "dumb") == 0)
        return print_snapshot(session);

    BrowseRequest request = {
        .specs = options->specs.at,
        .spec_count = options->specs.count,
        .from = options->from[0],
        .to = options->to[0],
        .cpus = options->cpus,
        .threads = options->threads,
        .follow = options->follow,
        .pins = options->pins,
        .picture = options->picture,
        .arrangement = options->arrangement,
        .changes = options->changes,
        .theme = session_theme(session),
        .workers = options->jobs,
    };
    Text damage = {0};
    if (!session_sources(session, request.sources))
        return false;
    request.named_paths[BEFORE] = options->paths.at;
    request.named_paths[AFTER] = options->against.at;
    request.code = session_code_source(session);
    const bool ok = browse(&request, &damage, &session->error);
    session->damaged = damage.count > 0;
    for (char *rest = damage.at, *line; (line = strsep(&rest, "\n")) && *line;)
        session_say(session, "damaged: %s", line);
    ARRAY_FREE(&damage);
    return ok;
}
