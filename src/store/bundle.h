/* A bundle: one compressed file with all that is known of a trace but its records. docs/sharing.md has the
 * format. It is a promise to users: every older one has to go on opening. */
#pragma once

#include "store/sections.h"

/* A new section needs no new version, since a reader skips those that it does not know. */
enum { BUNDLE_VERSION = 2 };

/* By its name or its first bytes. */
bool is_bundle(const char *path);

/* Writes the trace, the results that are bundled, `kept` and `notes`. Reads the chunks where the exact ranges
 * end and where threads synchronise. */
bool bundle_write(const SectionRequest *request, FILE *out);
/* A damaged one, or one that needs a newer reader, is refused. Free `opened` either way. */
bool bundle_read(const char *path, Opened *opened, Task *task, Error *error);
/* The second half of that: the bytes within the compression. */
bool bundle_decode(const Text *bytes, uint32_t version, Opened *opened, Error *error);
