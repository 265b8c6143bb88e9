#include "model/timeline/notes.h"

#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/tournament.h"

void notes_free(Notes *notes) {
    ARRAY_EACH (note, notes)
        free(note->text);
    ARRAY_FREE(notes);
}

uint64_t note_revision_by_text(const Note *note) {
    return checksum_hash_text(note->id, note->text);
}

int note_compare(const Note *a, const Note *b) {
    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->revision, b->revision);
}

Notes notes_copy(const Notes *notes) {
    Notes copy = {0};
    ARRAY_EACH (note, notes)
        notes_add(&copy, *note);
    return copy;
}

void notes_add(Notes *notes, Note note) {
    size_t place;
    BISECT(place, i, 0, notes->count, note_compare(&notes->at[i], &note) < 0);
    if (!*note.text || (place < notes->count && note_compare(&notes->at[place], &note) == 0))
        return;
    note.text = memory_format("%s", note.text);
    for (char *at = note.text; (at = strpbrk(at, "\t\r\n"));)
        *at = ' ';
    ARRAY_PUSH(notes, note);
    memmove(&notes->at[place + 1], &notes->at[place], (notes->count - 1 - place) * sizeof note);
    notes->at[place] = note;
}

bool note_time(const Schedule *schedule, const Note *note, Range *time) {
    if (note->first.thread == NO_THREAD || note->last.thread == NO_THREAD)
        return false;
    const Spot first = spot_of_position(schedule, note->first.thread, note->first.position),
               last = spot_of_position(schedule, note->last.thread, note->last.position);
    const bool is_stretch =
        note->first.thread != note->last.thread || note->first.position != note->last.position;
    *time = (Range){MIN(first.time, last.time), MAX(first.time, last.time) + is_stretch};
    return first.slice && last.slice && note->first.position - first.slice->first_instr < first.slice->instrs;
}

/* Being on the wrong side counts as farther than any time. */
static Time distance(const Slice *slice, Time time, int direction) {
    const Time after = slice->time.start - time, before = time - slice->time.end;
    const bool wrong_side = direction > 0 ? before >= 0 : after >= 0;
    return MAX(MAX(after, before), 0) + (wrong_side ? NEVER / 2 : 0);
}

bool anchor_at(const Timeline *timeline, Time time, int direction, const Slice *preferred, Anchor *anchor) {
    enum { MOST_LOOKED_AT = 16 };
    const Slice *best = preferred && preferred->instrs ? preferred : NULL;
    for (const SliceList *list = timeline->lanes; list < timeline->lanes + timeline->schedule->lane_count;
         list++) {
        const size_t next = slices_first_from(list, time);
        for (size_t i = next - MIN(next, MOST_LOOKED_AT); i < MIN(next + MOST_LOOKED_AT, list->count); i++)
            if (slices_at(list, i)->instrs &&
                (!best || distance(slices_at(list, i), time, direction) < distance(best, time, direction)))
                best = slices_at(list, i);
    }
    if (best) {
        const uint64_t position = slice_position_at(timeline->schedule, best, time);
        *anchor = (Anchor){best->thread, MIN(position - (direction < 0 && position > best->first_instr),
                                             slice_end_instr(best) - 1)};
    }
    return best != NULL;
}
