/* Notes on disk: a small JSON file for each, in a folder for the trace under XDG_STATE_HOME. No file is ever
 * shared between two notes, so viewers cannot lose each other's. docs/sharing.md has the format. */
#pragma once

#include "code/names/program.h"
#include "model/timeline/notes.h"

/* The trace is known by its contents, so a copy of it or its bundle has the same. NULL without a home. */
char *notes_folder(const Trace *trace);

/* Applies the files to `notes`, which may start with a bundle's. One that cannot be read only adds a warning.
 */
void notes_load(const Trace *trace, Notes *notes, Messages *warnings);
/* Writes the note, or without text that it is gone. An id of 0 is replaced by a new one. */
bool note_store(const Trace *trace, Note *note, Error *error);
