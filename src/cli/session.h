/* One run of a command: its options, and the steps that commands share. Everything that a step builds
 * belongs to the session, and a step that fails leaves its cause in `error`. */
#pragma once

#include "cli/options.h"
#include "cli/progress.h"
#include "export/sheet.h"
#include "model/stats/summary.h"
#include "store/opened.h"
#include "view/page.h"

typedef struct {
    Options options;
    Task task;
    Progress progress;
    Error error;
    bool damaged, changed; /* for the exit status */
    char *cache_folder;
    ARRAY(TracePath)
    paths; /* with each demo's folder in place of its name, and then those of --against; owned */
    Opened opened, against;
    Difference *difference;          /* with --against, once both are loaded */
    bool *cpus, *threads, *partners; /* the last are the chosen threads' in the other trace */
    size_t excerpt_count;
    Excerpt excerpts[2];
    Timeline *timelines[2];
    Summary *summaries[2];
} Session;

void session_free(Session *session);

/* A line on standard error. */
void session_say(Session *session, const char *format, ...) PRINTF_LIKE(2);

/* The second has no paths without --against. */
bool session_sources(Session *session, TraceSource sources[SIDES]);
/* Also prints the trace's warnings. With --against it loads both, and finds their difference. */
bool session_load(Session *session);
CodeSource session_code_source(const Session *session);
/* Reads the code of the loaded trace. If it is `required`, its warnings are printed; if not, a trace that has
 * none is no failure. */
bool session_code(Session *session, bool required);
/* Reads the code if there is any, and finds who waits for whom. */
bool session_causes(Session *session);
/* Prints what the trace does not show, for output that has no place for it. */
void session_say_missing(Session *session);

/* Loads, and builds `count` excerpts from the --schedule options. With one too few, the first is the
 * recorded schedule; with none, the second is the standard synthetic one. With --against, they are one
 * schedule of each trace. */
bool session_schedule(Session *session, size_t count);
/* If `in_full`, with the causes. */
bool session_summarise(Session *session, bool in_full);

/* For standard output. */
Theme session_theme(const Session *session);
int session_width(const Session *session);
Page session_page(const Session *session);
/* Frees the page. */
void session_print(Session *session, Page *page);
/* Before rows stream: the progress bar goes if they would run into it. */
void session_begin_rows(Session *session);
/* For --csv or --json. Takes `head`. */
Sheet *session_sheet(Session *session, const char *const *names, size_t count, json_t *head,
                     const char *list_key);

/* Appends the arguments that open the same trace again. */
void session_append_opening(const Session *session, Text *command);
