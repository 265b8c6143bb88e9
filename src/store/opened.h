/* A trace or a bundle as a user opened it, and what has been learnt of it since. It owns all of that.
 *
 * A result never changes once it is there, so a job may work on a plain copy of the struct. */
#pragma once

#include "model/caches/timing.h"
#include "model/simulation/regions.h"
#include "model/timeline/notes.h"
#include "sched/replay_file.h"

/* Each comes after its inputs. analyses.c has a row for each. */
typedef enum {
    ANALYSIS_CODE,
    ANALYSIS_SYNC,
    ANALYSIS_CAUSES,
    ANALYSIS_CACHES,
    ANALYSIS_TIMING,
    ANALYSIS_COUNT
} AnalysisId;
/* BIT(AnalysisId) for each. */
typedef uint64_t AnalysisSet;

/* What a user asks to open. All of it is borrowed. */
typedef struct {
    TraceSource trace;
    const TracePath *named; /* its paths as the user wrote them */

    Machine machine; /* zeroed unless the user names one */
} Source;

typedef struct {
    char *name;    /* as --schedule takes it */
    Replay replay; /* has cores if that names a file */
} KeptSchedule;

typedef ARRAY(KeptSchedule) KeptSchedules;

/* A section of a bundle, as it is stored. */
typedef struct {
    char tag[5];
    uint32_t layout, version;
    Text bytes;
} RawSection;

typedef struct {
    Source source;
    Trace *trace;
    union { /* each NULL until it is needed */
        struct {
            Code *code;
            Sync *sync;
            Causes *causes;
            WideRun *wide_run;
            Timing *timing;
        };
        void *results[ANALYSIS_COUNT];
    };
    AnalysisSet wanted; /* in the end, so that an analysis can prepare for those after it */
    Notes notes;        /* as opened_read_notes() last found them */

    /* These come from a bundle. */
    uint32_t versions[ANALYSIS_COUNT]; /* of the analyses that made its results */
    KeptSchedules kept;
    Notes bundled_notes;
    ARRAY(RawSection) unknown; /* a later release's */
} Opened;

/* With the bottlenecks of memory, once those are known. NULL before either. */
static inline const Causes *opened_causes(const Opened *opened) {
    return opened->timing ? &opened->timing->causes : opened->causes;
}

static inline const Machine *opened_machine(const Opened *opened) {
    return machine_or_usual(&opened->source.machine);
}

/* A bundle has to be the only path, and has its results at once. Free it either way. */
bool opened_load(Opened *opened, const Source *source, Task *task, Error *error);
/* Leaves it zeroed. */
void opened_free(Opened *opened);

/* Gets those results and their inputs, but for any that the trace cannot give. */
bool opened_need(Opened *opened, AnalysisSet wanted, Task *task, Error *error);
/* Gets what the schedule needs first. */
Timeline *opened_schedule(Opened *opened, const ScheduleSpec *spec, Task *task, Error *error);
/* For the usual number of regions of a whole schedule, from the results that are there. */
static inline RegionRequest opened_regions(const Opened *opened, const Timeline *timeline, uint64_t size) {
    return (RegionRequest){timeline,     {timeline_whole(timeline)}, opened->code,
                           opened->sync, opened_machine(opened),     USUAL_REGIONS,
                           size};
}

/* Reads `notes` again. */
void opened_read_notes(Opened *opened, Messages *warnings);

/* Adds all that a reader has to know of an answer that rests on the trace and on those results. */
void opened_caveats(const Opened *opened, AnalysisSet used, Messages *caveats);
/* The part of that which is about the results. */
void analyses_caveats(const Opened *opened, AnalysisSet used, Messages *caveats);
/* Whether the file is part of what was opened, or may be read for it. */
bool opened_reads_file(const Opened *opened, const char *path);

/* The records that stand for a replay file of that name, or NULL. */
const Replay *kept_replay(const KeptSchedules *kept, const char *path);
void kept_schedules_free(KeptSchedules *schedules);
