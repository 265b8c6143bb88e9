/* The tables with a row for each thread or workload. */
#include "model/tables/tables.h"

#include "code/names/roles.h"

#include <math.h>

static const TableColumn IDENTITY[] = {
    {"label", NULL, COLUMN_TEXT, MEMBER(ThreadIdentity, label),
     "`A` to `Z`, `AA` and so on. No two threads share one"},
    {"workload", NULL, COLUMN_ID, MEMBER(ThreadIdentity, workload), "0, or the number of its `--workload`"},
    {"pid", NULL, COLUMN_ID, MEMBER(ThreadIdentity, pid), "As traced"},
    {"tid", NULL, COLUMN_ID, MEMBER(ThreadIdentity, tid), "As traced. A tid may recur"},
    {"thread_name", NULL, COLUMN_TEXT, MEMBER(ThreadIdentity, name),
     "Its last name, if the recording has the kernel's log"},
};
const TableSchema IDENTITY_TABLE =
    SCHEMA(ThreadIdentity, IDENTITY, "Thread", "The fields that name a thread in JSON.");

ThreadIdentity thread_identity(const Thread *thread) {
    return (ThreadIdentity){thread->label, thread->workload, thread->history.facts.pid,
                            thread->history.facts.tid, *thread->kernel.name ? thread->kernel.name : NULL};
}

typedef struct {
    const Thread *thread;
    ThreadIdentity identity;
    HistoryFacts facts;
    double unfiltered_instrs;
} InfoRow;

static const TableColumn INFO[] = {
    {NULL, "thread", COLUMN_THREAD, MEMBER(InfoRow, thread)},
    {"workload", NULL, COLUMN_ID, MEMBER(InfoRow, identity.workload), "0, or the number of its `--workload`"},
    {"pid", "pid", COLUMN_ID, MEMBER(InfoRow, identity.pid), "As traced", .tone = TONE_SOFT},
    {"tid", NULL, COLUMN_ID, MEMBER(InfoRow, identity.tid), "As traced. A tid may recur"},
    {"instructions", "instructions", COLUMN_COUNT, MEMBER(InfoRow, facts.total.instrs), "In the trace"},
    {"loads", "loads", COLUMN_COUNT, MEMBER(InfoRow, facts.total.loads), "In the trace"},
    {"stores", "stores", COLUMN_COUNT, MEMBER(InfoRow, facts.total.stores), "In the trace"},
    {"syscalls", "syscalls", COLUMN_COUNT, MEMBER(InfoRow, facts.syscalls), "System calls"},
    {"maybe_blocking_syscalls", "may block", COLUMN_COUNT, MEMBER(InfoRow, facts.maybe_blocking),
     "Those that the tracer marked as able to block"},
    {"kernel_instructions", NULL, COLUMN_COUNT, MEMBER(InfoRow, facts.kernel_instrs),
     "Those of its instructions that are kernel code"},
    {"label", NULL, COLUMN_TEXT, MEMBER(InfoRow, identity.label), "`A` to `Z`, `AA` and so on"},
    {"unfiltered_instructions", NULL, COLUMN_COUNT, MEMBER(InfoRow, unfiltered_instrs),
     "What a filtered thread really ran, if it says"},
    {"thread_name", "name", COLUMN_TEXT, MEMBER(InfoRow, identity.name),
     "Its last name, if the recording has the kernel's log"},
};
const TableSchema INFO_TABLE = SCHEMA(InfoRow, INFO, "info", "A row for each thread; `threads` in JSON.");

Table info_table(const Trace *trace) {
    Table table = table_new(&INFO_TABLE, (Clock){0});
    if (!trace->has_kernel_log)
        table_hide(&table, "thread_name");
    ARRAY_EACH (thread, &trace->threads) {
        const HistoryFacts facts = thread->history.facts;
        table_add(&table, &(InfoRow){thread, thread_identity(thread), facts,
                                     facts.unfiltered_instrs ? (double)facts.unfiltered_instrs : NAN});
    }
    return table;
}

/* `brief` and `width` are for the figures beside the Threads view. */
static const TableColumn THREADS[] = {
    {NULL, "", COLUMN_THREAD, MEMBER(ThreadRow, thread)},
    {.type = COLUMN_GROUP, MEMBER(ThreadRow, identity), .group = &IDENTITY_TABLE},
    {"instructions", "instrs", COLUMN_COUNT, MEMBER(ThreadRow, usage.instrs), "Run in the range",
     .estimable = true, .brief = "instrs", .width = 5},
    {NULL, "CPU time", COLUMN_TIME, MEMBER(ThreadRow, on_cpu), .brief = "cpu", .width = 6},
    {"run", NULL, COLUMN_TIME, MEMBER(ThreadRow, usage.run), "Running"},
    {"stall", NULL, COLUMN_TIME, MEMBER(ThreadRow, usage.stall), "On a CPU, but stalled"},
    {"blocked", "blocked", COLUMN_TIME, MEMBER(ThreadRow, usage.blocked),
     "Neither on a CPU nor ready for one"},
    {"queue_wait", "queue wait", COLUMN_TIME, MEMBER(ThreadRow, usage.queued), "Ready, but without a CPU"},
    {"longest_wait", "max wait", COLUMN_TIME, MEMBER(ThreadRow, usage.longest_wait), "Its longest wait",
     .place = 1, .brief = "wait", .width = 6},
    {"switches", "switches", COLUMN_COUNT, MEMBER(ThreadRow, usage.switches), "Times that it left a core",
     .brief = "sw", .width = 4},
    {"migrations", "migrations", COLUMN_COUNT, MEMBER(ThreadRow, usage.migrations),
     "Times that it came to a core other than its last", .brief = "migr", .width = 4},
    {"cores_used", "cores", COLUMN_COUNT, MEMBER(ThreadRow, usage.cores_used), "Cores that it ran on",
     .brief = "cpus", .width = 3},
    {"syscalls", NULL, COLUMN_COUNT, MEMBER(ThreadRow, usage.syscalls), "System calls"},
    {"end", NULL, COLUMN_TIME, MEMBER(ThreadRow, usage.end), "Of its last slice in the range"},
    {"role", NULL, COLUMN_TEXT, MEMBER(ThreadRow, role),
     "The function that it was started for, if the code was read"},
};
const TableSchema THREAD_TABLE =
    SCHEMA(ThreadRow, THREADS, "stats: threads", "A row for each chosen thread.");

ThreadRow thread_row(const Summary *summary, ThreadId id) {
    const Thread *thread = &summary->timeline->schedule->trace->threads.at[id];
    const ThreadUsage usage = summary->stats->threads[id];
    return (ThreadRow){thread, thread_identity(thread), usage, usage.run + usage.stall,
                       summary->code ? thread_role(summary->code, id) : NULL};
}

Table thread_table(const Summary *summary, bool all) {
    const Schedule *schedule = summary->timeline->schedule;
    Table table = table_new(&THREAD_TABLE, schedule->clock);
    table.estimated = summary->stats->estimated;
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++) {
        const ThreadRow row = thread_row(summary, id);
        if (scope_has_thread(&summary->scope, id) &&
            (all || row.usage.present || row.usage.blocked || row.usage.queued))
            table_add(&table, &row);
    }
    return table;
}

typedef struct {
    ThreadIdentity identity;
    InstrRange range;
} InstrRangeRow;

static const TableColumn INSTR_RANGES[] = {
    {.type = COLUMN_GROUP, MEMBER(InstrRangeRow, identity), .group = &IDENTITY_TABLE},
    {"start", NULL, COLUMN_COUNT, MEMBER(InstrRangeRow, range.from),
     "How many of the thread's instructions come before the range"},
    {"end", NULL, COLUMN_COUNT, MEMBER(InstrRangeRow, range.to), "How many come before its end"},
};
const TableSchema INSTR_RANGE_TABLE = SCHEMA(InstrRangeRow, INSTR_RANGES, "stats: instruction_ranges",
                                             "The range as instructions. Each of `regions` has the same.");

Table instr_range_table(const Trace *trace, const InstrRanges *ranges) {
    Table table = table_new(&INSTR_RANGE_TABLE, (Clock){0});
    ARRAY_EACH (range, ranges)
        table_add(&table, &(InstrRangeRow){thread_identity(&trace->threads.at[range->thread]), *range});
    return table;
}

typedef struct {
    uint32_t number;
    Word name;
    WorkloadUsage usage;
    double slowdown;
} WorkloadRow;

static const TableColumn WORKLOADS[] = {
    {NULL, "", COLUMN_TEXT, MEMBER(WorkloadRow, name)},
    {"workload", NULL, COLUMN_ID, MEMBER(WorkloadRow, number), "0, or the number of its `--workload`"},
    {"threads", "threads", COLUMN_COUNT, MEMBER(WorkloadRow, usage.threads), "Its threads"},
    {"instructions", "instrs", COLUMN_COUNT, MEMBER(WorkloadRow, usage.instrs), "Summed over them"},
    {"switches", "switches", COLUMN_COUNT, MEMBER(WorkloadRow, usage.switches), "Summed over them"},
    {"migrations", NULL, COLUMN_COUNT, MEMBER(WorkloadRow, usage.migrations), "Summed over them"},
    {"queue_wait", "queue wait", COLUMN_TIME, MEMBER(WorkloadRow, usage.queued), "Summed over them"},
    {"end", "ends at", COLUMN_TIME, MEMBER(WorkloadRow, usage.end), "Of its last slice"},
    {"end_alone", "alone", COLUMN_TIME, MEMBER(WorkloadRow, usage.end_alone),
     "The same with no other workload, for the whole of a synthetic schedule"},
    {"slowdown", "slowdown", COLUMN_SPEEDUP, MEMBER(WorkloadRow, slowdown), "`end` / `end_alone`",
     .tone = TONE_STRONG},
};
const TableSchema WORKLOAD_TABLE =
    SCHEMA(WorkloadRow, WORKLOADS, "stats: workloads", "A row for each workload.");

Table workload_table(const Summary *summary) {
    const Schedule *schedule = summary->timeline->schedule;
    Table table = table_new(&WORKLOAD_TABLE, schedule->clock);
    for (uint32_t i = 0; i < schedule->trace->workload_count; i++)
        table_add(&table, &(WorkloadRow){i, format_word("W%u", i), summary->workloads[i],
                                         workload_slowdown(&summary->workloads[i])});
    return table;
}
