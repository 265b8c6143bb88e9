#include "model/timeline/explain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "model/causes/order.h"

void explain_address(const Code *code, ThreadId thread, uint64_t address, Text *text) {
    char *name = code_data_name(code, thread, address);
    if (name)
        text_append(text, "on %s", name);
    else
        text_append(text, "0x%" PRIx64, address);
    free(name);
}

static void explain_gate(const Sync *sync, const Gate *gate, Text *text) {
    char *name = gate->lock == NO_LOCK ? NULL : lock_name(sync, gate->lock);
    text_append(text, " on %s",
                name                       ? name
                : gate->cause == CAUSE_END ? "another thread's end"
                                           : "another thread");
    free(name);
}

void explain_call(const Schedule *schedule, const Code *code, const Slice *slice, Text *text) {
    const Gate *gate = slice_gate(schedule, slice);
    if (gate) {
        explain_gate(schedule->sync, gate, text);
        return;
    }
    const Event *call = slice_call(schedule, slice);
    if (!call)
        return;
    text_append(text, " %s %s%s", call->flags & CALL_FUTEX_WAKE ? "after" : "in",
                call->number == NO_NUMBER ? "a " : "", call_name(slice_thread(schedule, slice), call).text);
    if (call->flags & (CALL_FUTEX_WAIT | CALL_FUTEX_WAKE)) {
        text_append(text, " %s ", call->flags & CALL_FUTEX_WAIT ? "wait" : "wake");
        explain_address(code, slice->thread, call->value, text);
    }
}

static bool ends_with_wake(const Schedule *schedule, const Slice *slice) {
    const Event *call = slice_call(schedule, slice);
    return call && call->flags & CALL_FUTEX_WAKE && !schedule->sync;
}

const char *explain_blocking(const Schedule *schedule, const Slice *slice) {
    return ends_with_wake(schedule, slice) ? "switched out" : "blocked";
}

static void explain_absence(const Schedule *schedule, const Slice *slice, const Slice *next, Text *text) {
    const Time ready = slice_ready(schedule, next, slice);
    const bool waits_in_call =
        (slice->reason == END_BLOCKED || slice->reason == END_PARKED) && !ends_with_wake(schedule, slice);
    if (ready > slice->time.end)
        text_append(text, waits_in_call ? " for %s" : ", away %s",
                    clock_duration(schedule->clock, ready - slice->time.end).text);
    if (next->time.start > ready)
        text_append(text, ", runnable %s", clock_duration(schedule->clock, next->time.start - ready).text);
    if (next->lane != slice->lane)
        text_append(text, "; next on cpu%u", schedule->lanes[next->lane].cpu);
}

void explain_end(const Schedule *schedule, const Code *code, const Slice *slice, Text *text) {
    static const char *const WORDS[] = {
        [END_CONTINUES] = "goes on",       [END_QUANTUM] = "quantum used up", [END_PREEMPTED] = "preempted",
        [END_HAND_OFF] = "handed off",     [END_PARKED] = "parked",           [END_MIGRATED] = "migrated",
        [END_UNTRACED] = "tracing paused", [END_UNSEEN] = "lost from sight",  [END_EXIT] = "thread exited",
        [END_CUT] = "no more of it here"};
    const Slice *next = slice_neighbour(schedule, slice, 1);
    text_append(text, "%s",
                slice->reason == END_BLOCKED ? explain_blocking(schedule, slice) : WORDS[slice->reason]);
    if (slice->reason == END_CONTINUES && next && next->stall != slice->stall)
        text_append(text, next->stall ? ", stalled" : ", running");
    if (slice->direct)
        text_append(text, " to %s", thread_name(slice_thread(schedule, slice + 1)).text);
    if (slice->reason == END_BLOCKED || slice->reason == END_PARKED || slice->reason == END_HAND_OFF)
        explain_call(schedule, code, slice, text);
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
    if (schedule->source->describe)
        schedule->source->describe(schedule, text);
    else
        text_append(text, "%s", schedule->source->name);
    if (schedule->from_kernel)
        text_append(text, " by the kernel");
    if (schedule->order >= ORDER_IN_DOUBT)
        text_append(text, " (%s links backwards)", schedule->order == ORDER_BROKEN ? "runs" : "may run");
    if (schedule->times_estimated)
        text_append(text, " (times estimated)");
    if (schedule->trace->type_bits & FILE_TYPE_FILTERED)
        text_append(text, " (filtered trace)");
    if (schedule_is_partial(schedule))
        text_append(
            text, " (partial: %s of instrs)",
            format_percent(percent_of((double)schedule->instrs, (double)schedule->trace->total.instrs)).text);
}

void schedule_caveats(const Schedule *schedule, Messages *caveats) {
    messages_add_all(caveats, &schedule->warnings);
    if (schedule_is_partial(schedule))
        messages_add(caveats, memory_format("%s is a partial schedule, with %s of %s instructions",
                                            schedule->name, format_count(schedule->instrs).text,
                                            format_count(schedule->trace->total.instrs).text));
    if (schedule->order >= ORDER_IN_DOUBT && !schedule->source->keeps_order)
        messages_add(
            caveats,
            memory_format("%s %s links backwards: threads go on before what they wait for%s", schedule->name,
                          schedule->order == ORDER_BROKEN ? "runs" : "may run",
                          schedule->source->from_knobs ? ". causal=1 keeps the program's order" : ""));
}

Word range_text(Clock clock, Range range) {
    const double start_ns = clock_ns(clock, (double)range.start), end_ns = clock_ns(clock, (double)range.end);
    const double precision_ns = MAX(end_ns > start_ns ? (end_ns - start_ns) / 10 : NS_PER_US, 1);
    Word start = format_instant(start_ns, end_ns, precision_ns);
    start.text[strcspn(start.text, " ")] = '\0';
    return format_word("%s–%s", start.text, format_instant(end_ns, end_ns, precision_ns).text);
}
