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
    int program_status;    /* of one that was recorded; it goes before any of ours */
    Messages caveats;      /* of the answer; each has been said on standard error */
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

/* Adds a caveat, and says it unless that has been done. */
void session_warn(Session *session, const char *format, ...) PRINTF_LIKE(2);
void session_warn_all(Session *session, const Messages *caveats);

/* The second has no paths without --against. */
bool session_sources(Session *session, Source sources[SIDES]);
/* With --against it loads both, and finds their difference. */
bool session_load(Session *session);
/* Gets those results for each trace, where it can give them, and warns of their caveats. */
bool session_need(Session *session, AnalysisSet wanted);
/* The same for the code, which is a failure if the trace has none. */
bool session_require_code(Session *session);
/* Loads, and builds `count` excerpts from the --schedule options. With one too few, the first is the
 * recorded schedule; with none, the second is the standard synthetic one. With --against, they are one
 * schedule of each trace. */
bool session_schedule(Session *session, size_t count);
/* Simulates the nth excerpt's schedule, and warns of the caveats. It fills in the request's timeline, machine
 * and code. The caller frees the result; NULL on failure. */
Misses *session_misses(Session *session, size_t nth, MissRequest request, const Scope *scope);
/* If `in_full`, with the causes. */
bool session_summarise(Session *session, bool in_full);

/* For standard output. */
Theme session_theme(const Session *session);
int session_width(const Session *session);
Page session_page(const Session *session);
/* Frees the page. Unless it goes to a terminal, which has shown them, it ends with the caveats. */
void session_print(Session *session, Page *page);
/* Before rows stream: the progress bar goes if they would run into it. */
void session_begin_rows(Session *session);
/* For --csv or --json. These take `head` and `root`, and add the caveats to them as "warnings". */
Sheet *session_sheet(Session *session, const Table *table, json_t *head, const char *list_key);
/* Frees the table. */
void session_print_table(Session *session, Table table, json_t *head, const char *list_key);
void session_print_json(Session *session, json_t *root);
