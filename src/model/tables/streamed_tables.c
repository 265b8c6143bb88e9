/* The tables whose rows are written as they come: slices, intervals, links and records. */
#include "model/tables/tables.h"

#include <math.h>

static const TableColumn SLICES[] = {
    {"cpu", NULL, COLUMN_ID, MEMBER(SliceRow, cpu), "The CPU's number, without its NUMA node"},
    {"start", NULL, COLUMN_TIME, MEMBER(SliceRow, time.start), "The slice covers this time"},
    {"end", NULL, COLUMN_TIME, MEMBER(SliceRow, time.end),
     "It covers all up to this one, which is not included"},
    {"unit",
     NULL,
     COLUMN_UNIT,
     {0},
     "`ns` for a schedule inferred from timestamps, and `tick` for the others"},
    {"workload", NULL, COLUMN_ID, MEMBER(SliceRow, thread.workload), "0, or the number of its `--workload`"},
    {"pid", NULL, COLUMN_ID, MEMBER(SliceRow, thread.pid), "As traced"},
    {"tid", NULL, COLUMN_ID, MEMBER(SliceRow, thread.tid), "As traced. A tid may recur"},
    {"instructions", NULL, COLUMN_COUNT, MEMBER(SliceRow, instrs),
     "Within the slice. An estimate where the range cuts a slice in `ns`"},
    {"state", NULL, COLUMN_TEXT, MEMBER(SliceRow, state), "`run` or `stall`"},
    {"reason", NULL, COLUMN_TEXT, MEMBER(SliceRow, reason),
     "Why it ended: one of [these](recorded.md), or `continues` where the range cuts it"},
    {"first_instruction", NULL, COLUMN_COUNT, MEMBER(SliceRow, first_instr),
     "How many of the thread's instructions come before the slice"},
    {"arrival", NULL, COLUMN_TEXT, MEMBER(SliceRow, arrival),
     "In a synthetic schedule: `own queue`, `stolen`, `rebalanced` or `hand-off`. Empty otherwise, and where the range cuts off the start"},
    {"schedule", NULL, COLUMN_TEXT, MEMBER(SliceRow, schedule), "As `--schedule` takes it"},
};
const TableSchema SLICE_TABLE =
    SCHEMA(SliceRow, SLICES, "export: slices",
           "A row for each slice in the [csv and json](exports.md#csv-and-json) formats.");

SliceRow slice_row(const Schedule *schedule, const Slice *slice, bool start_is_cut) {
    return (SliceRow){schedule->lanes[slice->lane].cpu,
                      slice->time,
                      thread_identity(slice_thread(schedule, slice)),
                      slice->instrs,
                      slice->first_instr,
                      slice->stall ? "stall" : "run",
                      slice_end_name(slice->reason),
                      arrival_name(start_is_cut ? ARRIVAL_UNKNOWN : slice->arrival),
                      schedule->name};
}

static const TableColumn INTERVALS[] = {
    {"tid", NULL, COLUMN_TEXT, MEMBER(IntervalRow, tid), "`all` for the whole trace"},
    {NULL, "thread", COLUMN_THREAD, MEMBER(IntervalRow, thread), .width = 8},
    {"interval", "#", COLUMN_COUNT, MEMBER(IntervalRow, interval.number), "Its number, from 1", .width = 3},
    {NULL, "time", COLUMN_RANGE, MEMBER(IntervalRow, interval.time), .width = 16},
    {"start", NULL, COLUMN_COUNT, MEMBER(IntervalRow, interval.extent.start),
     "A time, or how many instructions come before it"},
    {"end", NULL, COLUMN_COUNT, MEMBER(IntervalRow, interval.extent.end), "The same for its end"},
    {"unit", NULL, COLUMN_TEXT, MEMBER(IntervalRow, unit), "Of those two: `ns`, `tick` or `instruction`"},
    {"instructions", "instrs", COLUMN_COUNT, MEMBER(IntervalRow, interval.counts.instrs), "In it",
     .width = 10},
    {"loads", "loads", COLUMN_COUNT, MEMBER(IntervalRow, interval.counts.loads), "In it", .width = 8,
     .estimable = true},
    {"stores", "stores", COLUMN_COUNT, MEMBER(IntervalRow, interval.counts.stores), "In it", .width = 8,
     .estimable = true},
    {"syscalls", "calls", COLUMN_COUNT, MEMBER(IntervalRow, interval.syscalls), "System calls in it"},
    {"idle_percent", "idle", COLUMN_SHARE, MEMBER(IntervalRow, idle_percent),
     "Of core time, for an interval of time"},
    {"stall_percent", "stall", COLUMN_SHARE, MEMBER(IntervalRow, stall_percent),
     "Of core time, for an interval of time"},
    {"switches", "sw", COLUMN_COUNT, MEMBER(IntervalRow, switches), "In an interval of time", .width = 4},
    {"migrations", "migr", COLUMN_COUNT, MEMBER(IntervalRow, migrations), "In an interval of time"},
    {NULL, "first instr", COLUMN_COUNT, MEMBER(IntervalRow, first_instr)},
    {"estimated", NULL, COLUMN_FLAG, MEMBER(IntervalRow, interval.estimated),
     "It cuts a span, whose loads and stores are spread evenly"},
    {"start_time", NULL, COLUMN_TIME, MEMBER(IntervalRow, interval.time.start), "On the schedule"},
    {"end_time", NULL, COLUMN_TIME, MEMBER(IntervalRow, interval.time.end), "On the schedule"},
    {"time_unit", NULL, COLUMN_UNIT, {0}, "Of those two"},
};
const TableSchema INTERVAL_TABLE = SCHEMA(
    IntervalRow, INTERVALS, "intervals",
    "A row for each interval; `intervals` in JSON. `--memory` adds the main [counts of misses](#memory-counts).");

Table interval_table(const IntervalRequest *request, Clock clock) {
    static const char *const OF_TIME[] = {"idle_percent", "stall_percent", "switches", "migrations"};
    Table table = table_new(&INTERVAL_TABLE, clock);
    table.estimated_flag = table_column(&table, "estimated")->member;
    if (!request->per_thread)
        table_hide(&table, "thread");
    if (clock.ticks)
        table_hide(&table, "stall_percent");
    if (request->kind == INTERVALS_BY_TIME) {
        table_hide(&table, "first instr");
        return table;
    }
    table_column(&table, "time")->title = "spread over";
    for (size_t i = 0; i < COUNT_OF(OF_TIME); i++)
        table_hide(&table, OF_TIME[i]);
    return table;
}

IntervalRow interval_row(const Trace *trace, const IntervalRequest *request, Clock clock,
                         const Interval *interval) {
    const Thread *thread = interval->thread == NO_THREAD ? NULL : &trace->threads.at[interval->thread];
    const LaneUse *use = &interval->use;
    return (IntervalRow){*interval,
                         thread,
                         thread ? thread_tid_text(thread) : (Word){"all"},
                         request->kind == INTERVALS_BY_INSTRS ? "instruction" : clock_unit(clock),
                         use->span ? percent_of((double)use->idle, (double)use->span) : NAN,
                         use->span ? percent_of((double)use->sums.stall, (double)use->span) : NAN,
                         interval->has_use ? (double)use->sums.switches : NAN,
                         interval->has_use ? (double)use->sums.arrivals : NAN,
                         interval->extent.start + 1};
}

static const TableColumn LINKS[] = {
    {"kind", NULL, COLUMN_TEXT, MEMBER(LinkRow, kind), "One of the [kinds](causes.md#links)"},
    {"from_tid", NULL, COLUMN_THREAD, MEMBER(LinkRow, from), "The thread that ended the wait"},
    {"from_instruction", NULL, COLUMN_COUNT, MEMBER(LinkRow, link.from_position), "Its instruction that did"},
    {"to_tid", NULL, COLUMN_THREAD, MEMBER(LinkRow, to), "The thread that waited"},
    {"to_instruction", NULL, COLUMN_COUNT, MEMBER(LinkRow, to_instruction),
     "Its first instruction that had to"},
    {"certain", NULL, COLUMN_FLAG, MEMBER(LinkRow, link.certain), "No other pairing fits"},
    {"lock", NULL, COLUMN_TEXT, MEMBER(LinkRow, lock), "That it waited on, or empty"},
    {"hands_over", NULL, COLUMN_FLAG, MEMBER(LinkRow, link.hands_over),
     "It gives no order: it passes on a lock or a job, or was meant for another wait"},
    {"from_time", NULL, COLUMN_TIME, MEMBER(LinkRow, from_time), "Of the cause, if the schedule runs it"},
    {"to_time", NULL, COLUMN_TIME, MEMBER(LinkRow, to_time), "Of the effect"},
    {"unit", NULL, COLUMN_UNIT, {0}, "Of those two"},
    {"backwards", NULL, COLUMN_FLAG, MEMBER(LinkRow, backwards),
     "The effect comes first. Known only for a schedule in ticks"},
};
const TableSchema LINK_TABLE =
    SCHEMA(LinkRow, LINKS, "links", "A row for each link, in the order of their effects; `links` in JSON.");

LinkRow link_row(const Schedule *schedule, const Sync *sync, const Link *link, const char *lock) {
    const Thread *threads = sync->trace->threads.at;
    const Spot cause = link_cause(schedule, link);
    return (LinkRow){*link,
                     &threads[link->from],
                     &threads[link->to],
                     link_kind_name(link->kind),
                     lock,
                     link->to_position + 1,
                     cause.slice ? (double)cause.time : NAN,
                     can_check_order(schedule, sync) ? (double)link_runs_backwards(schedule, link) : NAN,
                     link_effect(schedule, link).time};
}

static const TableColumn RECORDS[] = {
    {"instruction", NULL, COLUMN_COUNT, MEMBER(RecordRow, line.instruction),
     "Its number; for any other record, that of the instruction before"},
    {"type", NULL, COLUMN_TEXT, MEMBER(RecordRow, line.what), "Such as `load`, `call` or `marker`"},
    {"size", NULL, COLUMN_COUNT, MEMBER(RecordRow, line.size), "In bytes, or a marker's kind"},
    {"value", NULL, COLUMN_ADDRESS, MEMBER(RecordRow, line.address), "The address, or a marker's value"},
    {"text", NULL, COLUMN_TEXT, MEMBER(RecordRow, marker), "A marker in words"},
    {"function", NULL, COLUMN_TEXT, MEMBER(RecordRow, words.function), "Of an instruction, with its offset"},
    {"disassembly", NULL, COLUMN_TEXT, MEMBER(RecordRow, words.disassembly),
     "Empty if the trace has no encodings"},
    {"source", NULL, COLUMN_TEXT, MEMBER(RecordRow, words.source), "File and line, if they are known"},
};
const TableSchema RECORD_TABLE =
    SCHEMA(RecordRow, RECORDS, "records", "A row for each record; `records` in JSON.");
