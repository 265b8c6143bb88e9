/* A report for someone who has neither the trace nor this program. What it says is here, and how it is marked
 * up in html.c and markdown.c. */
#pragma once

#include "export/writer.h"

typedef struct Markup Markup;

/* Any bytes are safe in each text. */
struct Markup {
    void (*heading)(const Markup *markup, int level, const char *text);
    void (*paragraph)(const Markup *markup, const char *text, bool is_aside);
    void (*command)(const Markup *markup, const char *text);
    /* The first row has the headings. */
    void (*table)(const Markup *markup, char *const *cells, size_t rows, size_t columns);
    /* `svg` is a whole file, and `name` a word that no other figure of the report has. */
    bool (*figure)(const Markup *markup, const char *name, const char *svg);
    const ExportJob *job;
    bool of_later; /* in the part about the second of two traces */
};

const char *report_title(const ExportRequest *request);
bool report_write(const Markup *markup);
