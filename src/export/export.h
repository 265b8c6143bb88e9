/* Pictures and data files. The same request always gives the same bytes. */
#pragma once

#include "export/request.h"

typedef struct ExportJob ExportJob;

/* A format is one file that defines one of these, and a row of FORMATS in export.c. */
struct ExportFormat {
    const char *name, *ending, *summary; /* `ending` has its dot */
    const char *other_endings[2];
    /* Refuses a request that it cannot meet, before any file is touched. May be NULL. */
    bool (*check)(const ExportRequest *request, Error *error);
    /* A failed write to the job's stream is not its to report: it only stops early. */
    bool (*write)(const ExportJob *job);

    Settings takes;
    AnalysisSet uses;   /* unless it follows the view, whose picture then says */
    bool does_without;  /* those, if they are not there */
    bool needs_code;    /* it says nothing else */
    bool binary;        /* not for a terminal */
    bool fills_folder;  /* it makes its own files, and gets no stream */
    bool in_cells;      /* a picture of characters, whose width is in columns */
    bool for_paper;     /* on a light background, unless asked otherwise */
    bool has_notes;     /* it shows the user's notes */
    bool keeps_all;     /* it holds the whole trace, with any number of schedules */
    bool needs_records; /* so a bundle cannot give it */
    bool compresses;    /* by the ending of its path */
};

extern const ExportFormat TEXT_FORMAT, ANSI_FORMAT, SVG_FORMAT, CSV_FORMAT, JSON_FORMAT, PERFETTO_FORMAT,
    REPLAY_FORMAT, DRAMSYS_FORMAT, STL_FORMAT, CHAMPSIM_FORMAT, FOLDED_FORMAT, DRMEMTRACE_FORMAT,
    BUNDLE_FORMAT, HTML_FORMAT, MARKDOWN_FORMAT;
extern const ExportFormat *const FORMATS[];
extern const size_t FORMAT_COUNT;

/* Both give NULL with a usage error that lists the formats. */
const ExportFormat *format_from_name(const char *name, Error *error);
const ExportFormat *format_from_path(const char *path, Error *error);

/* A file appears whole or not at all, never in a trace folder, and never in place of an input. Anything that
 * the user should be told afterwards, such as the command that replays the file, is appended to `note`. */
bool export_run(const ExportRequest *request, Text *note, Task *task, Error *error);
