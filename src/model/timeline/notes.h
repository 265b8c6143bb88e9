/* What a user wrote about places in a trace. A note is tied to instructions, so it holds on every schedule.
 */
#pragma once

#include "model/timeline/search.h"

/* The instruction after a position. */
typedef struct {
    ThreadId thread; /* NO_THREAD if this trace lacks it, as when a file is missing or cut short */
    uint64_t position;
} Anchor;

/* One text of a note. An edit makes another, so two edits of one text are both kept. */
typedef struct {
    uint64_t id;        /* stays through edits; later notes have higher ids */
    Anchor first, last; /* equal for a note on one place */
    char *text;
    uint64_t revision; /* no other text has it */
} Note;

typedef ARRAY(Note) Notes;

/* The revision of a note that was stored without one. */
uint64_t note_revision_by_text(const Note *note);
/* By id, and then by revision. */
int note_compare(const Note *a, const Note *b);
Notes notes_copy(const Notes *notes);
void notes_free(Notes *notes);
/* Adds a copy in order of id, unless it has no text or its revision is there. */
void notes_add(Notes *notes, Note note);

/* Empty for a note on one place. False if the schedule does not run it. */
bool note_time(const Schedule *schedule, const Note *note, Range *time);

/* The instruction that runs nearest to a time, at or after it (1) or before it (-1), or else on the other
 * side. `preferred`, which may be NULL, wins if it runs then. False if nothing runs. */
bool anchor_at(const Timeline *timeline, Time time, int direction, const Slice *preferred, Anchor *anchor);
