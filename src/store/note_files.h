/* Notes on disk: a small JSON file for each text, under XDG_STATE_HOME. docs/sharing.md has the format.
 *
 * No file is ever changed. An edit or a removal is a new file that names the revision it replaces, so two
 * viewers cannot lose each other's words. A note knows its threads by what they recorded, and not by the
 * files that were open, so it outlasts their renaming and the loss of others. */
#pragma once

#include "model/timeline/notes.h"

/* The stored notes of the trace and the `bundled` ones, less those that were replaced here. A file that
 * cannot be read only adds a warning. */
Notes notes_load(const Trace *trace, const Notes *bundled, Messages *warnings);
/* Stores the note's text in place of its revision, or with an empty text that it is gone. Sets the revision
 * anew, and the id too if that is 0. */
bool note_store(const Trace *trace, Note *note, Error *error);
