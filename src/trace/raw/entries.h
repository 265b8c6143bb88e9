/* The entries of a raw stream, in order, with some always in sight ahead.
 *
 * Unpacking cannot be shared out, since each piece needs the one before. But a second thread can do it while
 * the first reads the entries, and the two take about equally long. */
#pragma once

#include "trace/raw/entry.h"
#include "trace/raw/unpacker.h"

/* More than any block has addresses. */
enum { ENTRIES_IN_SIGHT = WINDOW_BYTES / sizeof(Entry) / 2 };

typedef struct Pieces Pieces;

typedef struct {
    const Entry *at, *end; /* the reader moves `at` */
    uint64_t end_ordinal;  /* how many entries of the stream lie before `end` */
    uint64_t file_offset;  /* how far the file has been read for them */
    StreamStatus status;   /* STREAM_OK while there are more after `end` */
    Error error;
    Container container;
    Pieces *pieces;
} Entries;

/* Free them either way. */
StreamStatus entries_open(Entries *entries, const char *path, Error *error);
/* Sends a helper away first. */
void entries_free(Entries *entries);

void entries_fetch(Entries *entries);

/* Makes ENTRIES_IN_SIGHT follow `at`, unless the stream ends sooner. Earlier ones may go. */
static inline void entries_look_ahead(Entries *entries) {
    while (entries->end - entries->at < (ptrdiff_t)ENTRIES_IN_SIGHT && entries->status == STREAM_OK)
        entries_fetch(entries);
}

static inline uint64_t entries_ordinal(const Entries *entries) {
    return entries->end_ordinal - (uint64_t)(entries->end - entries->at);
}

/* Fills in the place, the ordinal and the window that lead back to `at`; false if nothing does. The window
 * holds until the next call. */
bool entries_mark(Entries *entries, ResumePoint *point, const uint8_t **window);
/* A zeroed point is the start. */
void entries_resume(Entries *entries, const ResumePoint *point, const uint8_t *window);

/* For a second thread. After the first call, the entries outlast the second, which unpacks ahead until the
 * stream ends or is freed. */
void entries_expect_help(Entries *entries);
void entries_help(Entries *entries);
