/* Every table that the product shows. Each file here declares the rows and columns of one subject, and fills
 * them. The caller frees a Table. */
#pragma once

#include "code/names/namer.h"
#include "code/profile/source.h"
#include "model/causes/forecast.h"
#include "model/causes/lock_usage.h"
#include "model/compare/difference.h"
#include "model/compare/fit.h"
#include "model/simulation/regions.h"
#include "model/stats/summary.h"
#include "model/tables/table.h"
#include "trace/listing.h"

/* For the manual, in its order. Ends with NULL. */
extern const TableSchema *const TABLES[];

/* thread_tables.c */

typedef struct {
    const char *label; /* NULL for no thread */
    uint32_t workload;
    uint64_t pid, tid;
    const char *name;
} ThreadIdentity;

typedef struct {
    const Thread *thread;
    ThreadIdentity identity;
    ThreadUsage usage;
    Time on_cpu;
    const char *role;
} ThreadRow;

extern const TableSchema IDENTITY_TABLE, INFO_TABLE, THREAD_TABLE, INSTR_RANGE_TABLE, WORKLOAD_TABLE;

ThreadIdentity thread_identity(const Thread *thread);
ThreadRow thread_row(const Summary *summary, ThreadId id);
Table info_table(const Trace *trace);
/* Those that are chosen; unless `all`, only if they are alive in the range. */
Table thread_table(const Summary *summary, bool all);
Table instr_range_table(const Trace *trace, const InstrRanges *ranges);
Table workload_table(const Summary *summary);

/* stats_tables.c */

extern const TableSchema CORE_TABLE, TOTALS_TABLE, CALL_TABLE, CALL_TALLY_TABLE, FUTEX_TABLE, MIGRATION_TABLE,
    FINDING_TABLE;

Table core_table(const Summary *summary, bool with_sequences);
/* A row for each core, and a last one for all. */
Table totals_table(const Summary *summary);
Table call_table(const Summary *summary);
Table futex_table(const Summary *summary);
Table migration_table(const Summary *summary);
Table finding_table(const Summary *summary, const Findings *findings);

/* code_tables.c */

extern const TableSchema FUNCTION_TABLE, PATH_FUNCTION_TABLE, INSTRUCTION_TABLE, SOURCE_TABLE;

/* Adds at most `most` of the profile's functions from `first` on, to a table of either schema. `thread` may
 * be NO_THREAD, for all. */
void add_function_rows(Table *table, const Profile *profile, ThreadId thread, size_t first, size_t most);
Table function_table(const Profile *profile, size_t first, size_t most);

/* cause_tables.c */

extern const TableSchema LOCK_TABLE, SEGMENT_TABLE, PATH_LOCK_TABLE, DOUBT_TABLE, POOL_TABLE;

typedef struct {
    LockUsage usage;
    Lock lock;
    const char *name, *kind, *holders, *wait_sites;
    double path_instrs, path_percent;
    uint64_t pid;
    uint32_t count;
} LockRow;

/* Each lists at most `most_sites` holders and as many waiters. */
Table lock_table(const Causes *causes, const Timeline *timeline, const Scope *scope, size_t most_sites,
                 bool together);
Table segment_table(const Forecast *forecast);
Table path_lock_table(const Forecast *forecast);
Table doubt_table(const Forecast *forecast);
Table pool_table(const Sync *sync);

/* memory_tables.c */

typedef struct {
    MissCounts counts;
    double l1d_mpki, l1i_mpki, ll_mpki;
    const char *cause; /* of most data misses */
} MissFigures;

typedef struct {
    MissFigures figures;
    uint64_t footprint_lines;
    double shared_lines;
} MissTotals;

/* Those before these are the MissLists. */
typedef enum { PART_SHARING = MISS_LIST_COUNT, PART_CURVE, PART_MAP, MEMORY_PART_COUNT } MemoryPart;

extern const char *const MEMORY_PART_WORDS[MEMORY_PART_COUNT + 1];
extern const TableSchema MISS_COUNT_TABLE, MISS_TOTAL_TABLE, MISS_TABLE, SHARING_TABLE, CURVE_TABLE;

MissFigures miss_figures(const MissCounts *counts);
MissTotals miss_totals(const Misses *misses);
/* The total and every list. It borrows the names, as the next does. */
Table miss_table(const Misses *misses);
/* Any part but the map. */
Table memory_table(const Misses *misses, MemoryPart part);
/* For rows that have MissCounts at that offset: the columns that a series can fill. */
void table_add_miss_columns(Table *table, size_t offset);

/* simulation_tables.c */

extern const TableSchema SWEEP_TABLE, FIT_TABLE, REGION_TABLE, RATE_TABLE;

Table sweep_table(const Sweep *sweep);
/* It borrows `schedule`, the best one's name. */
Table fit_table(const Fit *fit, const char *schedule);
Table region_table(const Regions *regions);
/* A row for each Rate. */
Table rate_table(const Regions *regions);

/* comparison_tables.c */

extern const TableSchema COMPARISON_TABLE, DIFFERING_TABLE, FUNCTION_CHANGE_TABLE, LOCK_CHANGE_TABLE,
    PAIR_TABLE, PARTNER_TABLE;

/* In nanoseconds for a time, since two clocks may differ. */
double comparable_value(FigureId id, const Summary *summary);
/* The figures that apply to either. With `all`, every one, and whatever the difference has; that may be NULL.
 */
Table comparison_table(const Summary *a, const Summary *b, const Difference *difference, bool all);
/* A row each for A, B and their difference, and the main figures as columns. */
Table comparison_across(const Summary *a, const Summary *b, bool roomy);
Table differing_table(const Summary *a, const Summary *b);
/* At most `most` from `first` on. The list is one of the difference's. */
Table change_table(const Difference *difference, const ChangeList *changes, size_t first, size_t most);
Table pair_table(const Difference *difference);
/* "+12.0%", "new" or "=". */
Word change_in_percent(double before, double after);

/* streamed_tables.c: there may be billions of these rows, so they are made one at a time. */

extern const TableSchema SLICE_TABLE, INTERVAL_TABLE, LINK_TABLE, RECORD_TABLE;

typedef struct {
    uint32_t cpu;
    Range time;
    ThreadIdentity thread;
    uint64_t instrs, first_instr;
    const char *state, *reason, *arrival, *schedule;
} SliceRow;

SliceRow slice_row(const Schedule *schedule, const Slice *slice, bool start_is_cut);

typedef struct {
    Interval interval;
    const Thread *thread;
    Word tid;
    const char *unit;
    double idle_percent, stall_percent, switches, migrations;
    int64_t first_instr;
    MissCounts misses;
} IntervalRow;

/* With the columns that suit the request, and no rows. */
Table interval_table(const IntervalRequest *request, Clock clock);
IntervalRow interval_row(const Trace *trace, const IntervalRequest *request, Clock clock,
                         const Interval *interval);

typedef struct {
    Link link;
    const Thread *from, *to;
    const char *kind, *lock;
    uint64_t to_instruction;
    double from_time, backwards;
    Time to_time;
} LinkRow;

/* It borrows `lock`, the name of the link's. */
LinkRow link_row(const Schedule *schedule, const Sync *sync, const Link *link, const char *lock);

typedef struct {
    ListingLine line;
    InstructionWords words;
    const char *marker;
} RecordRow;
