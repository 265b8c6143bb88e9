/* Pictures and data files. The same request always gives the same bytes. */
#pragma once

#include "view/arrangement.h"
#include "view/theme.h"

typedef enum {
    FORMAT_TEXT,
    FORMAT_ANSI,
    FORMAT_SVG,
    FORMAT_CSV,
    FORMAT_JSON,
    FORMAT_PERFETTO,
    FORMAT_REPLAY,
    FORMAT_DRAMSYS,
    FORMAT_COUNT,
} FormatId;

typedef enum { PICTURE_LANES, PICTURE_THREADS, PICTURE_COMPARE } PictureKind;

/* A schedule, and the part of it to write. */
typedef struct {
    const Timeline *timeline;
    Scope scope;
} Excerpt;

/* When comparing, it is enough that one of the two has some of the chosen CPUs. */
bool excerpts_have_lanes(const Excerpt *excerpts, size_t count);

typedef struct {
    FormatId format;
    Excerpt excerpts[2]; /* two when comparing; the picture is then PICTURE_COMPARE, and only then */
    size_t excerpt_count;
    PictureKind picture;
    Arrangement arrangement;
    int width; /* columns for text and ansi, pixels for svg; 0 for the format's own */
    Theme theme;
    const char *path; /* NULL: standard output, or for dramsys its usual folders */
} ExportRequest;

typedef struct {
    const char *name, *ending, *summary; /* `ending` has its dot */
    bool binary;                         /* not for a terminal */
} FormatInfo;

extern const FormatInfo FORMATS[FORMAT_COUNT];

/* Both refuse with a usage error that lists the formats. */
bool format_from_name(const char *name, FormatId *format, Error *error);
bool format_from_path(const char *path, FormatId *format, Error *error);

/* A file appears whole or not at all, and never in a trace folder. Anything that the user should be told
 * afterwards, such as the command that replays the file, is appended to `note`. */
bool export_run(const ExportRequest *request, Text *note, Task *task, Error *error);
