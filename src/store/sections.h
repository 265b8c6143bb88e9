/* The sections of a bundle, some of which are also those of the cache. What each reads is checked, so that no
 * later use can go out of bounds. */
#pragma once

#include "store/opened.h"
#include "store/wire.h"

typedef struct {
    const Opened *opened;
    const InstrRanges *exact; /* the profiles of these are to need no records */
    bool anonymous;           /* names and paths are left out */
    Task *task;
    Error *error;
} SectionRequest;

typedef bool SectionWrite(Wire *wire, const SectionRequest *request);
/* `opened` has the trace and the section's inputs. The caller releases a result, if there is one, whether or
 * not the wire has failed. */
typedef void *SectionRead(Wire *wire, const Opened *opened);

/* Sets `bytes`, for the caller to free either way. */
bool section_bytes(SectionWrite *write, const SectionRequest *request, Text *bytes);

/* Each pair is in a file of its name: trace_section.c and so on. */
SectionWrite write_trace, write_code, write_sync, write_causes, write_caches;
SectionRead read_trace, read_code, read_sync, read_causes, read_caches;

/* In trace_section.c: what the kernel's log gave the trace. */
SectionWrite write_kernel_facts;
void read_kernel_facts(Wire *wire, Opened *opened);

/* user_sections.c: what users added. These read into `opened`. */
SectionWrite write_schedules, write_notes;
void read_schedules(Wire *wire, Opened *opened);
void read_notes(Wire *wire, Opened *opened);
