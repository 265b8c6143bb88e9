/* Turns one thread's records into references, for references.c. */
#pragma once

#include "model/caches/references.h"

typedef struct ReferenceReader ReferenceReader;

ReferenceReader *reference_reader_new(const ReferencePass *pass, ThreadId thread, uint32_t process,
                                      Task *task);
void reference_reader_free(ReferenceReader *reader);
/* Closes its file, until it is next read. */
void reference_reader_rest(ReferenceReader *reader);
/* Appends those of a piece, and notes in the piece where they are. */
bool read_references(ReferenceReader *reader, Window *window, uint32_t piece, References *references,
                     Error *error);
