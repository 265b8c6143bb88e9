/* A function's source lines, each with the instructions that it ran. */
#pragma once

#include "code/profile/annotation.h"

typedef struct {
    const char *file;
    uint32_t number;
    uint64_t instrs;  /* with what is inlined there */
    const char *text; /* with tabs made spaces */
    uint64_t misses;
} SourceRow;

typedef struct {
    ARRAY(SourceRow) rows; /* from its first line to the last that ran; none if the source cannot be had */
    char *remark;          /* why not, or that the file has changed; or NULL */
    uint64_t most;
    uint64_t elsewhere; /* instructions with no line in the file */
    Messages texts;
} SourceListing;

/* The file is looked for in the folders, beside the process's folder, and then where it was compiled. Borrows
 * from the code. */
SourceListing source_listing_new(const Code *code, const Annotation *annotation, SearchFolders folders);
void source_listing_free(SourceListing *listing);
