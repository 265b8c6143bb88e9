/* The analyses of a whole trace. A row of ANALYSES says all that the rest has to know of one: the commands
 * and the viewer run it when it is needed, the cache and bundles store it, and every answer that uses it gets
 * its caveats. */
#pragma once

#include "store/sections.h"

typedef struct {
    char tag[5];          /* of its sections */
    const char *subject;  /* what it finds: "links and locks" */
    const char *progress; /* until it says more itself */
    uint16_t version;     /* raise it when the same trace gives another result */
    uint16_t layout;      /* raise it when the section's bytes change, and go on reading the older */
    AnalysisSet inputs;

    /* Why the trace cannot give it, or NULL. May itself be NULL. What takes it as an input then goes without.
     */
    const char *(*obstacle)(const Trace *trace);
    /* It may borrow the trace and its inputs. */
    void *(*run)(const Opened *opened, Task *task, Error *error);
    void (*release)(void *result);
    void (*caveats)(const void *result, Messages *caveats); /* may be NULL */
    /* Needed if the result also depends on what is neither the trace nor an input. */
    uint64_t (*fingerprint)(const void *result);

    SectionWrite *write;
    SectionRead *read;
    bool uses_machine;
    bool cached;  /* as that section; otherwise it is quick, or has a cache of its own */
    bool bundled; /* otherwise a bundle's reader runs it */
} Analysis;

extern const Analysis ANALYSES[ANALYSIS_COUNT];

AnalysisSet analyses_with_inputs(AnalysisSet set);
const char *analysis_obstacle(const Trace *trace, AnalysisId id);
/* The first that has still to run for those results; ANALYSIS_COUNT if none has. */
AnalysisId analysis_next(const Opened *opened, AnalysisSet wanted);
/* From the cache, or else by running it. The inputs are there. NULL on failure. */
void *analysis_result(const Opened *opened, AnalysisId id, Task *task, Error *error);
