/* The tables of locks and of the critical path. */
#include "model/tables/tables.h"

#include "model/timeline/instr_ranges.h"

#include <math.h>

static const TableColumn LOCKS[] = {
    {"address", NULL, COLUMN_ADDRESS, MEMBER(LockRow, lock.address), "Of its word"},
    {"name", "lock", COLUMN_TEXT, MEMBER(LockRow, name),
     "Its symbol, or else [where it is taken](causes.md#locks)", .width = 20, .tone = TONE_STRONG,
     .stretches = true},
    {"kind", "kind", COLUMN_TEXT, MEMBER(LockRow, kind), "One of the [kinds](causes.md#locks)", .width = 9,
     .tone = TONE_SOFT},
    {NULL, "of path", COLUMN_SHARE, MEMBER(LockRow, path_percent)},
    {"acquisitions", "taken", COLUMN_BRIEF, MEMBER(LockRow, usage.acquisitions),
     "Times that it was taken or waited on, whether or not that blocked", .place = 3, .width = 6},
    {"waits", "waits", COLUMN_BRIEF, MEMBER(LockRow, usage.waits), "Times that a thread blocked on it",
     .place = 2, .width = 6},
    {"blocked", "blocked", COLUMN_TIME, MEMBER(LockRow, usage.blocked), "Summed over those", .place = 1,
     .width = 8},
    {"unit", NULL, COLUMN_UNIT, {0}, "Of `blocked`"},
    {"held_instructions", "held", COLUMN_BRIEF, MEMBER(LockRow, usage.held_instrs),
     "Instructions run while holding it", .place = 4, .width = 6},
    {"path_instructions", NULL, COLUMN_BRIEF, MEMBER(LockRow, path_instrs),
     "Those on the whole critical path, if there is one"},
    {"threads", NULL, COLUMN_COUNT, MEMBER(LockRow, usage.threads), "Threads that used it"},
    {"pid", NULL, COLUMN_ID, MEMBER(LockRow, pid), "Its process"},
    {"hand_made", NULL, COLUMN_FLAG, MEMBER(LockRow, lock.hand_made),
     "It is known by its atomic instructions, and not by a library's functions"},
    {"holders", "held in", COLUMN_TEXT, MEMBER(LockRow, holders), "The functions that hold it most",
     .place = 5, .tone = TONE_SOFT, .optional = true},
    {"wait_sites", NULL, COLUMN_TEXT, MEMBER(LockRow, wait_sites), "Where threads wait for it most"},
    {"count", "locks", COLUMN_COUNT, MEMBER(LockRow, count),
     "The locks in the row: 1, unless `--together` is given", .place = 4, .tone = TONE_SOFT},
};
const TableSchema LOCK_TABLE = SCHEMA(
    LockRow, LOCKS, "locks", "A row for each lock, by its share of the critical path; `locks` in JSON.");

static const char *sites_text(Table *table, const Code *code, const LockSites *sites, size_t most) {
    Text text = {0};
    describe_sites(code, sites, most, &text);
    return table_keep_text(table, &text);
}

Table lock_table(const Causes *causes, const Timeline *timeline, const Scope *scope, size_t most_sites,
                 bool together) {
    const Sync *sync = causes->sync;
    Table table = table_new(&LOCK_TABLE, timeline->schedule->clock);
    LockUsages usages = lock_usages(causes, timeline, scope, together);
    uint32_t largest = 1;
    InstrRanges ranges = scope_all_instr_ranges(timeline, scope);
    LockDetail *details = lock_details(sync, &ranges, together);
    ARRAY_EACH (usage, &usages) {
        const Lock *lock = &sync->locks.at[usage->lock];
        const uint32_t count = together ? lock->family_size : 1;
        largest = MAX(largest, count);
        const double on_path = (double)usage->path_instrs;
        table_add(
            &table,
            &(LockRow){
                .usage = *usage,
                .lock = *lock,
                .name = table_keep(&table, (count > 1 ? lock_family_name : lock_name)(sync, usage->lock)),
                .count = count,
                .kind = lock_kind_name(lock->kind),
                .holders = sites_text(&table, sync->code, &details[usage->lock].holders, most_sites),
                .wait_sites = sites_text(&table, sync->code, &details[usage->lock].waiters, most_sites),
                .path_instrs = sync->no_forecast ? NAN : on_path,
                .path_percent = on_path > 0 ? path_percent(causes, usage->path_instrs) : NAN,
                .pid = sync->trace->threads.at[lock->user].history.facts.pid,
            });
        lock_detail_free(&details[usage->lock]);
    }
    table.sorted = "of path";
    if (largest == 1)
        table_hide(&table, "count");
    free(details);
    ARRAY_FREE(&ranges);
    ARRAY_FREE(&usages);
    return table;
}

typedef struct {
    const Thread *thread;
    uint64_t first, last;
    const char *after;
} SegmentRow;

static const TableColumn SEGMENTS[] = {
    {"tid", NULL, COLUMN_THREAD, MEMBER(SegmentRow, thread), "The thread that runs it"},
    {"from_instruction", NULL, COLUMN_COUNT, MEMBER(SegmentRow, first), "Its first instruction"},
    {"to_instruction", NULL, COLUMN_COUNT, MEMBER(SegmentRow, last), "Its last"},
    {"after", NULL, COLUMN_TEXT, MEMBER(SegmentRow, after), "The lock that it waited for, or empty"},
};
const TableSchema SEGMENT_TABLE =
    SCHEMA(SegmentRow, SEGMENTS, "path",
           "A row for each stretch of the critical path, in order; `segments` in JSON.");

Table segment_table(const Forecast *forecast) {
    const Sync *sync = forecast->causes->sync;
    Table table = table_new(&SEGMENT_TABLE, (Clock){0});
    ARRAY_EACH (segment, &forecast->path->segments) {
        const bool waited = segment->after && segment->after->lock != NO_LOCK;
        table_add(&table,
                  &(SegmentRow){&sync->trace->threads.at[segment->instrs.thread], segment->instrs.from + 1,
                                segment->instrs.to,
                                waited ? table_keep(&table, lock_name(sync, segment->after->lock)) : ""});
    }
    return table;
}

typedef struct {
    const char *name, *kind;
    LockOnPath lock;
} PathLockRow;

static const TableColumn PATH_LOCKS[] = {
    {"name", "lock", COLUMN_TEXT, MEMBER(PathLockRow, name),
     "Its symbol, or else [where it is taken](causes.md#locks)", .tone = TONE_STRONG, .stretches = true},
    {"kind", "kind", COLUMN_TEXT, MEMBER(PathLockRow, kind), "One of the [kinds](causes.md#locks)",
     .tone = TONE_SOFT},
    {"instructions", "held on the path", COLUMN_BRIEF, MEMBER(PathLockRow, lock.instrs),
     "Of the path, run while holding it"},
    {"hand_overs", "hand-overs", COLUMN_COUNT, MEMBER(PathLockRow, lock.hand_overs),
     "Times that the path goes from one thread to another by it"},
};
const TableSchema PATH_LOCK_TABLE =
    SCHEMA(PathLockRow, PATH_LOCKS, "path: locks", "A row for each lock that hands the path over.");

Table path_lock_table(const Forecast *forecast) {
    const Sync *sync = forecast->causes->sync;
    Table table = table_new(&PATH_LOCK_TABLE, (Clock){0});
    ARRAY_EACH (lock, &forecast->locks)
        table_add(&table, &(PathLockRow){table_keep(&table, lock_name(sync, lock->lock)),
                                         lock_kind_name(sync->locks.at[lock->lock].kind), *lock});
    return table;
}

typedef struct {
    const char *kind, *text, *variable, *function, *from_function;
    uint64_t cost, count;
} DoubtRow;

static const TableColumn DOUBTS[] = {
    {"cost", "adds", COLUMN_BRIEF, MEMBER(DoubtRow, cost),
     "Its share of what `span_at_most` has over `span`"},
    {"count", "times", COLUMN_BRIEF, MEMBER(DoubtRow, count), "Such exchanges in the whole trace"},
    {"kind", NULL, COLUMN_TEXT, MEMBER(DoubtRow, kind),
     "`load`, `wait`, `call` or `share`: one of the [kinds](causes.md#the-range)"},
    {"function", NULL, COLUMN_TEXT, MEMBER(DoubtRow, function),
     "The program's own function that reads or waits, or whose jobs are shared out"},
    {"from_function", NULL, COLUMN_TEXT, MEMBER(DoubtRow, from_function),
     "The one that wrote, or that takes the jobs"},
    {"variable", NULL, COLUMN_TEXT, MEMBER(DoubtRow, variable),
     "What one of them went through, if that has a symbol"},
    {"text", "exchange", COLUMN_TEXT, MEMBER(DoubtRow, text), "All that in words", .stretches = true},
};
const TableSchema DOUBT_TABLE =
    SCHEMA(DoubtRow, DOUBTS, "path: doubts",
           "A row for each kind of exchange that widens the range, the costliest first.");

Table doubt_table(const Forecast *forecast) {
    static const char *const KINDS[] = {
        [DOUBT_LOAD] = "load", [DOUBT_WAIT] = "wait", [DOUBT_CALL] = "call", [DOUBT_SHARE] = "share"};
    const Sync *sync = forecast->causes->sync;
    Table table = table_new(&DOUBT_TABLE, (Clock){0});
    ARRAY_EACH (one, &forecast->path->doubts) {
        const Doubt *doubt = &sync->doubts.at[one->doubt];
        Text text = {0};
        describe_doubt(sync, doubt, &text);
        table_add(&table,
                  &(DoubtRow){KINDS[doubt->kind], table_keep_text(&table, &text),
                              table_keep(&table, doubt->address
                                                     ? code_data_name(sync->code, doubt->user, doubt->address)
                                                     : NULL),
                              own_label(sync->code, doubt->node), own_label(sync->code, doubt->from_node),
                              one->cost, doubt->count});
    }
    return table;
}

typedef struct {
    const char *name, *kind, *function;
    Pool pool;
    double mean_instrs;
} PoolRow;

static const TableColumn POOLS[] = {
    {"name", "taken from", COLUMN_TEXT, MEMBER(PoolRow, name), "The lock or counter that jobs are taken from",
     .tone = TONE_STRONG, .stretches = true},
    {"kind", "kind", COLUMN_TEXT, MEMBER(PoolRow, kind),
     "`loop`, or `scheduler` if its jobs could not be followed one by one", .tone = TONE_SOFT},
    {"threads", "threads", COLUMN_COUNT, MEMBER(PoolRow, pool.threads), "Threads that take them"},
    {"jobs", "jobs", COLUMN_COUNT, MEMBER(PoolRow, pool.jobs),
     "Jobs that they took. A scheduler's short ones count as one for each 10,000 instructions"},
    {"instructions", NULL, COLUMN_BRIEF, MEMBER(PoolRow, pool.instrs), "Of all those"},
    {NULL, "instrs each", COLUMN_BRIEF, MEMBER(PoolRow, mean_instrs)},
    {"function", "by", COLUMN_TEXT, MEMBER(PoolRow, function), "The program's own function that takes them",
     .tone = TONE_SOFT, .optional = true},
};
const TableSchema POOL_TABLE =
    SCHEMA(PoolRow, POOLS, "path: pools", "A row for each [pool](causes.md#pools).");

Table pool_table(const Sync *sync) {
    Table table = table_new(&POOL_TABLE, (Clock){0});
    ARRAY_EACH (pool, &sync->pools)
        table_add(&table, &(PoolRow){table_keep(&table, pool_name(sync, pool)),
                                     pool->is_crew ? "scheduler" : "loop", own_label(sync->code, pool->node),
                                     *pool, (double)pool->instrs / (double)pool->jobs});
    return table;
}
