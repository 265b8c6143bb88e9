#include "model/explain.h"

#include "base/files.h"
#include "base/limits.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define LAUNCHER "drrun -t drmemtrace"

void explain_call(const Schedule *schedule, const Slice *slice, Text *text) {
    const Event *call = slice_call(schedule, slice);
    if (!call)
        return;
    text_append(text, " in %s%s", call->number == NO_NUMBER ? "a " : "",
                syscall_name(schedule->trace->architecture, call->number).text);
    if (call->flags & (CALL_FUTEX_WAIT | CALL_FUTEX_WAKE))
        text_append(text, " %s 0x%" PRIx64, call->flags & CALL_FUTEX_WAIT ? "wait" : "wake", call->value);
}

static void explain_absence(const Schedule *schedule, const Slice *slice, const Slice *next, Text *text) {
    const Time ready = slice_ready(schedule, next, slice);
    const bool waits_in_call = slice->reason == END_BLOCKED || slice->reason == END_PARKED;
    if (ready > slice->time.end)
        text_append(text, waits_in_call ? " for %s" : ", away %s",
                    clock_duration(schedule->clock, ready - slice->time.end).text);
    if (next->time.start > ready)
        text_append(text, ", runnable %s", clock_duration(schedule->clock, next->time.start - ready).text);
    if (next->lane != slice->lane)
        text_append(text, "; next on cpu%u", schedule->lanes[next->lane].cpu);
}

void explain_end(const Schedule *schedule, const Slice *slice, Text *text) {
    static const char *const WORDS[] = {
        [END_CONTINUES] = "goes on",  [END_QUANTUM] = "quantum used up", [END_PREEMPTED] = "preempted",
        [END_BLOCKED] = "blocked",    [END_HAND_OFF] = "handed off",     [END_PARKED] = "parked",
        [END_MIGRATED] = "migrated",  [END_UNTRACED] = "tracing paused", [END_UNSEEN] = "lost from sight",
        [END_EXIT] = "thread exited", [END_CUT] = "no more of it here"};
    const Slice *next = slice_neighbour(schedule, slice, 1);
    text_append(text, "%s", WORDS[slice->reason]);
    if (slice->reason == END_CONTINUES && next && next->stall != slice->stall)
        text_append(text, next->stall ? ", stalled" : ", running");
    if (slice->direct)
        text_append(text, " to %s", thread_name(slice_thread(schedule, slice + 1)).text);
    if (slice->reason == END_BLOCKED || slice->reason == END_PARKED || slice->reason == END_HAND_OFF)
        explain_call(schedule, slice, text);
    if (next)
        explain_absence(schedule, slice, next, text);
}

void explain_arrival(const Schedule *schedule, const Slice *slice, Text *text) {
    const Slice *previous = slice_neighbour(schedule, slice, -1);
    const size_t start = text->count;
    if (!previous)
        text_append(text, "first slice");
    else if (slice->migrated)
        text_append(text, "came from cpu%u", schedule->lanes[previous->lane].cpu);
    if (slice->arrival != ARRIVAL_UNKNOWN)
        text_append(text, "%s%s", text->count > start ? ", " : "", arrival_name(slice->arrival));
}

void explain_schedule(const Schedule *schedule, Text *text) {
    if (schedule->kind == SCHEDULE_SYNTHETIC)
        text_append(text, "synthetic %s", schedule->name);
    else if (schedule->kind == SCHEDULE_REPLAY)
        text_append(text, "replay of %s", path_name(strstr(schedule->name, "replay=") + strlen("replay=")));
    else
        text_append(text, schedule->kind == SCHEDULE_ON_DISK ? "core-sharded" : "recorded");
    if (schedule->times_estimated)
        text_append(text, " (times estimated)");
    if (schedule->trace->type_bits & FILE_TYPE_FILTERED)
        text_append(text, " (filtered trace)");
    if (schedule_is_partial(schedule))
        text_append(
            text, " (partial: %s of instrs)",
            format_percent(percent_of((double)schedule->instrs, (double)schedule->trace->total.instrs)).text);
}

Word range_text(Clock clock, Range range) {
    const double start_ns = clock_ns(clock, (double)range.start), end_ns = clock_ns(clock, (double)range.end);
    const double precision_ns = MAX(end_ns > start_ns ? (end_ns - start_ns) / 10 : NS_PER_US, 1);
    Word start = format_instant(start_ns, end_ns, precision_ns);
    start.text[strcspn(start.text, " ")] = '\0';
    return format_word("%s–%s", start.text, format_instant(end_ns, end_ns, precision_ns).text);
}

bool moment_parse(const char *text, Moment *moment, Error *error) {
    *moment = (Moment){0};
    if (parse_duration(text, &moment->amount))
        moment->kind = MOMENT_NS;
    else if (parse_percent(text, &moment->amount) && moment->amount <= 100)
        moment->kind = MOMENT_PERCENT;
    else if (parse_count(text, &moment->plain))
        moment->kind = MOMENT_PLAIN;
    return moment->kind != MOMENT_UNSET ||
           FAIL_USAGE(error, "'%s' is not a time; write it as 1.5ms, 200us or 40%%", text);
}

bool moment_is_timestamp(Moment moment, const Trace *trace) {
    return moment.kind == MOMENT_PLAIN && moment.plain > 0 && moment.plain >= trace->first_timestamp_us &&
           (moment.plain >= LIMIT_EXACT_NUMBER ||
            moment.plain - trace->first_timestamp_us <= (uint64_t)trace->duration_us);
}

Time moment_time(Moment moment, const Trace *trace, Clock clock, Time length) {
    double time = (double)moment.plain;
    if (moment.kind == MOMENT_NS)
        time = clock_from_ns(clock, moment.amount);
    else if (moment.kind == MOMENT_PERCENT)
        time = (double)length * moment.amount / 100;
    else if (!clock.ticks && moment_is_timestamp(moment, trace))
        time = (double)(moment.plain - trace->first_timestamp_us) * NS_PER_US;
    return (Time)MIN(round(time), (double)LIMIT_EXACT_NUMBER);
}

typedef ARRAY(char *) Folders;

/* DynamoRIO takes a path that ends in a window's folder for a raw one, and fails. */
static char *folder_for_launcher(const char *path) {
    char *folder = path_folder(path);
    char *spelled = memory_format("%s%s", folder, is_window_folder(folder, &(uint32_t){0}) ? "/." : "");
    free(folder);
    return spelled;
}

/* In order; a folder that is in two workloads comes twice. */
static Folders folders_of(const Trace *trace) {
    Folders folders = {0};
    ARRAY_EACH (file, &trace->files)
        if (file == trace->files.at || !paths_share_folder(file->path, file[-1].path) ||
            file->workload != file[-1].workload)
            ARRAY_PUSH(&folders, folder_for_launcher(file->path));
    return folders;
}

static void folders_free(Folders *folders) {
    ARRAY_EACH (folder, folders)
        free(*folder);
    ARRAY_FREE(folders);
}

static void append_launcher(const Trace *trace, const char *folder_flag, const char *folders, Text *text) {
    const bool one_file = trace->files.count == 1;
    text_append(text, LAUNCHER " %s", one_file ? "-infile" : folder_flag);
    text_append_argument(text, one_file ? trace->files.at[0].path : folders);
}

/* The filter compares timestamps as they are written, and refuses a file with several windows. */
static bool can_be_trimmed(const Trace *trace) {
    bool fits = !trace->files.at[0].index.facts.narrow ||
                trace->first_timestamp_us + (uint64_t)trace->duration_us <= UINT32_MAX;
    ARRAY_EACH (file, &trace->files)
        ARRAY_EACH (history, &file->index.histories)
            fits &= history->facts.first_window == history->facts.last_window;
    return fits;
}

/* The filter takes one folder at a time. */
bool trim_command(const Schedule *schedule, Range range, Text *text) {
    const Trace *trace = schedule->trace;
    const uint64_t first_us = trace->first_timestamp_us;
    if (schedule->kind != SCHEDULE_RECORDED || !can_be_trimmed(trace))
        return false;
    Folders folders = folders_of(trace);
    for (size_t i = 0; i < folders.count; i++) {
        const Word output = folders.count > 1 ? format_word("trimmed/%zu", i) : format_word("trimmed");
        text_append(text, "%smkdir -p %s && ", i ? " && " : "", output.text);
        append_launcher(trace, "-indir", folders.at[i], text);
        text_append(text,
                    " -tool record_filter -trim_before_timestamp %" PRIu64 " -trim_after_timestamp %" PRIu64
                    " -outdir %s",
                    first_us + (uint64_t)range.start / NS_PER_US,
                    first_us + (uint64_t)(range.end + NS_PER_US - 1) / NS_PER_US, output.text);
    }
    folders_free(&folders);
    return true;
}

void replay_command(const Schedule *schedule, const char *replay_path, Text *text) {
    Folders folders = folders_of(schedule->trace);
    Text list = {0};
    ARRAY_EACH (folder, &folders)
        text_append(&list, "%s%s", list.count ? ":" : "", *folder);
    append_launcher(schedule->trace, folders.count > 1 ? "-multi_indir" : "-indir", text_string(&list), text);
    ARRAY_FREE(&list);
    folders_free(&folders);
    text_append(text, " -core_sharded -cores %u -replay_file", schedule->lane_count);
    text_append_argument(text, replay_path);
    text_append(text, " -tool schedule_stats");
}
