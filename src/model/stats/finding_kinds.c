/* Each kind of finding: its words, its weight, and when it counts. docs/statistics.md has a row for each. */
#include "model/stats/findings.h"

#include "model/timeline/explain.h"

#include <inttypes.h>

static uint32_t cpu_of(const FindingContext *context) {
    return context->timeline->schedule->lanes[context->finding->slice->lane].cpu;
}

static void describe_serial(const FindingContext *context, Text *text) {
    const Finding *finding = context->finding;
    const Sums sums = slices_sums(&context->timeline->threads[finding->thread], finding->time);
    text_append(text, " runs alone for %s, %s instrs", context->size.text,
                format_compact((double)sums.instrs).text);
    if (context->code)
        describe_main_function(context->code, finding->ran, text);
}

/* With a forecast, the serial phases are those of the critical path. */
static bool lacks_forecast(const Finding *finding, const Timeline *timeline, const Causes *causes) {
    (void)finding;
    (void)timeline;
    return causes->sync->no_forecast;
}

static void describe_order(const FindingContext *context, Text *text) {
    text_append(text, "this schedule runs %s backwards, %s",
                format_plural((uint64_t)context->finding->size, "link").text,
                context->timeline->schedule->dropped_links ? "which it had to drop to finish"
                                                           : "which causal=1 would not");
}

static void describe_idle_gap(const FindingContext *context, Text *text) {
    text_append(text, "every CPU is idle for %s", context->size.text);
}

static void describe_starved(const FindingContext *context, Text *text) {
    text_append(text, "for %s a core is idle while a thread waits elsewhere", context->size.text);
}

static void describe_block(const FindingContext *context, Text *text) {
    const Schedule *schedule = context->timeline->schedule;
    const Slice *slice = context->finding->slice;
    const Code *code = context->code;
    text_append(text, " is %s %s", explain_blocking(schedule, slice), context->size.text);
    explain_call(schedule, code, slice, text);
    const Event *call = code ? slice_call(schedule, slice) : NULL;
    const NodeId node = call ? node_in_own_code(code, node_of_event(code, slice->thread, call)) : ROOT_NODE;
    if (node != ROOT_NODE) {
        text_append(text, ", from ");
        describe_stack(code, node, 2, text);
    }
}

/* A wait for another thread is no cause; that thread's work is. Any other wait matters only on the path. */
static bool block_is_a_cause(const Finding *finding, const Timeline *timeline, const Causes *causes) {
    const uint64_t position = slice_end_instr(finding->slice);
    const Event *call = slice_call(timeline->schedule, finding->slice);
    Link link;
    const bool is_linked = link_after_slice(timeline, causes->sync, finding->slice, &link);
    if (causes->sync->no_forecast)
        return is_linked ? link.kind != LINK_EXIT : !call || !(call->flags & CALL_TIMED_OUT);
    return !is_linked && !timeline->schedule->sync && position > 0 &&
           path_overlap(causes->path, (InstrRange){finding->thread, position - 1, position + 1}) == 2;
}

static void describe_queue_wait(const FindingContext *context, Text *text) {
    text_append(text, " is runnable %s before it gets cpu%u", context->size.text, cpu_of(context));
}

static void describe_stall(const FindingContext *context, Text *text) {
    text_append(text, " stalls %s on cpu%u", context->size.text, cpu_of(context));
}

/* The loader's stalls are the tracer's own start. */
static bool is_off_path(const Finding *finding, const Causes *causes) {
    const InstrRange next = {finding->thread, finding->slice->first_instr, finding->slice->first_instr + 1};
    const Code *code = causes->sync->code;
    for (size_t i = 0; code && i < code->start_up.count; i++)
        if (code->start_up.at[i].thread == next.thread &&
            next.from - code->start_up.at[i].from < code->start_up.at[i].to - code->start_up.at[i].from)
            return true;
    return !path_overlap(causes->path, next);
}

static void describe_migrator(const FindingContext *context, Text *text) {
    text_append(text, " has %s", format_plural((uint64_t)context->finding->size, "migration").text);
}

static void describe_last_thread(const FindingContext *context, Text *text) {
    const Finding *finding = context->finding;
    const Schedule *schedule = context->timeline->schedule;
    const SliceList *list = &context->timeline->threads[finding->thread];
    const Range life = {schedule->source->starts_all_threads ? 0 : slices_at(list, 0)->time.start,
                        finding->time.end};
    const Sums sums = slices_sums(list, life);
    const Time blocked = range_length(life) - sums.run - sums.stall - sums.queued;
    text_append(text, " ends %s after all others; it is blocked %s of its life",
                clock_duration(schedule->clock, range_length(finding->time)).text,
                format_percent(percent_of((double)blocked, (double)range_length(life))).text);
}

static bool last_is_a_cause(const Finding *finding, const Timeline *timeline, const Causes *causes) {
    (void)finding;
    return causes->sync->no_forecast || timeline->schedule->source->starts_all_threads;
}

/* Some thread is nearly always blocked for long, so a block counts for little. */
const FindingType FINDING_KINDS[FINDING_KIND_COUNT] = {
    [FINDING_SERIAL] = {"Serial phase", 8, describe_serial, lacks_forecast, .is_stretch = true},
    [FINDING_HOT_LOCK] = {"Hot lock", .on_threads = true, .marks_lock = true, .hint = "9 lists the locks"},
    [FINDING_UNEVEN] = {"Uneven work", .on_threads = true},
    [FINDING_HOT_CODE] = {"Hottest code", .on_code = true, .hint = "L gives the source"},
    [FINDING_SMALL_JOBS] = {"Small jobs", .on_code = true},
    [FINDING_CALL_UNDER_LOCK] = {"Call under a lock", .on_threads = true, .marks_lock = true,
                                 .hint = "9 lists the locks"},
    [FINDING_SPINNING] = {"Spinning", .on_threads = true, .hint = "9 lists the locks"},
    [FINDING_FALSE_SHARING] = {"False sharing", .on_memory = true},
    [FINDING_CONTENTION] = {"Contended variable", .on_memory = true},
    [FINDING_WALK] = {"Cache-hostile walk", .on_memory = true},
    [FINDING_ORDER] = {"Out of order", 0, describe_order, .hint = "v steps through them"},
    [FINDING_IDLE_GAP] = {"Idle gap", 2, describe_idle_gap},
    [FINDING_STARVED] = {"Idle while waiting", 0.5, describe_starved},
    [FINDING_BLOCK] = {"Long block", 0.25, describe_block, block_is_a_cause, .on_threads = true,
                       .is_wait = true, .hint = "W finds the waker"},
    [FINDING_QUEUE_WAIT] = {"Long queue wait", 0.5, describe_queue_wait, .is_minor = is_off_path,
                            .on_threads = true, .is_wait = true},
    [FINDING_STALL] = {"Long stall", 0.25, describe_stall, .is_minor = is_off_path},
    [FINDING_MIGRATOR] = {"Migrates most", 0.05, describe_migrator, .least_size = 3, .follows = true},
    [FINDING_LAST_THREAD] = {"Finishes last", 1, describe_last_thread, last_is_a_cause, .on_threads = true},
};
