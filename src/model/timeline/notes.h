/* What a user wrote about places in a trace. A note is tied to instructions, so it holds on every schedule.
 */
#pragma once

#include "model/timeline/search.h"

/* The instruction after a position. */
typedef struct {
    ThreadId thread;
    uint64_t position;
} Anchor;

enum { NOTE_MOST_BYTES = 1024 };

typedef struct {
    uint64_t id;        /* no other note has it; later ones have higher ids */
    Anchor first, last; /* equal for a note on one place */
    char *text;
} Note;
typedef ARRAY(Note) Notes;

void notes_free(Notes *notes);
/* Replaces the note with that id, or adds it in order of id. With no text, removes it. Copies the text. */
void notes_put(Notes *notes, Note note);

/* Empty for a note on one place. False if the schedule does not run it. */
bool note_time(const Schedule *schedule, const Note *note, Range *time);

/* The instruction that runs nearest to a time, at or after it (1) or before it (-1), or else on the other
 * side. `preferred`, which may be NULL, wins if it runs then. False if nothing runs. */
bool anchor_at(const Timeline *timeline, Time time, int direction, const Slice *preferred, Anchor *anchor);
