/* The perfetto format: the schedule as the sched_switch and sched_waking events that a kernel would log. */
#include "export/perfetto_ids.h"
#include "export/writer.h"
#include "model/causes/order.h"
#include "model/timeline/code_on_time.h"
#include "model/timeline/explain.h"
#include "model/timeline/instr_ranges.h"

#include <math.h>
#include <string.h>

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_FTRACE_EVENTS = 1,
    PACKET_PROCESS_TREE = 2,
    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_TRACK_EVENT = 11,
    PACKET_TRACK = 60
};
enum { TRACK_UUID = 1, TRACK_THREAD = 4, TRACK_THREAD_PID = 1, TRACK_THREAD_TID = 2 };
enum { EVENT_TYPE = 9, EVENT_TRACK = 11, EVENT_NAME = 23, TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3 };
enum { TRACK_NAME = 2, TRACK_PARENT = 5, TRACK_COUNTER = 8, EVENT_COUNTER_VALUE = 30, TYPE_COUNTER = 4 };
enum { BUNDLE_CPU = 1, BUNDLE_EVENT = 2 };
enum { FTRACE_TIMESTAMP = 1, FTRACE_PID = 2, FTRACE_SWITCH = 4, FTRACE_WAKING = 20 };
enum { SWITCH_PREV = 1, SWITCH_PREV_STATE = 4, SWITCH_NEXT = 5 }; /* each task is comm, pid and prio */
enum { WAKING_TASK = 1, WAKING_TARGET_CPU = 5 };
enum { TREE_PROCESS = 1, TREE_THREAD = 2 };
enum { PROCESS_PID = 1, PROCESS_PPID = 2, PROCESS_CMDLINE = 3 };
enum { THREAD_TID = 1, THREAD_NAME = 2, THREAD_TGID = 3 };

typedef enum { WIRE_VARINT = 0, WIRE_BYTES = 2 } WireType;
typedef enum { STATE_RUNNABLE = 0, STATE_BLOCKED = 1, STATE_EXITED = 16 } TaskState;
enum { NORMAL_PRIORITY = 120, BUNDLE_BYTES = 1 << 15, VARINT_MOST_BYTES = 10, MOST_FUNCTION_SLICES = 200000 };

typedef ARRAY(uint8_t) Bytes;

static void put_varint(Bytes *bytes, uint64_t value) {
    ARRAY_RESERVE(bytes, bytes->count + VARINT_MOST_BYTES);
    for (; value >= 0x80; value >>= 7)
        bytes->at[bytes->count++] = (uint8_t)(value | 0x80);
    bytes->at[bytes->count++] = (uint8_t)value;
}

static void put_number(Bytes *bytes, uint32_t field, uint64_t value) {
    put_varint(bytes, field << 3 | WIRE_VARINT);
    put_varint(bytes, value);
}

static void put_bytes(Bytes *bytes, uint32_t field, const void *content, size_t size) {
    put_varint(bytes, field << 3 | WIRE_BYTES);
    put_varint(bytes, size);
    ARRAY_RESERVE(bytes, bytes->count + size);
    if (size)
        memcpy(bytes->at + bytes->count, content, size);
    bytes->count += size;
}

static void put_string(Bytes *bytes, uint32_t field, const char *text) {
    put_bytes(bytes, field, text, strlen(text));
}

/* Empties `message`, ready for the next. */
static void put_message(Bytes *bytes, uint32_t field, Bytes *message) {
    put_bytes(bytes, field, message->at, message->count);
    message->count = 0;
}

/* An unbroken stay of a thread on a CPU, running or stalled, in nanoseconds. */
typedef struct {
    Range ns;
    ThreadId thread;
    TaskState state_after;
} Stay;

typedef struct {
    int64_t ns;
    ThreadId thread, waker; /* the second may be NO_THREAD */
} Waking;

typedef struct {
    const ExportJob *job;
    PerfettoIds ids;
    Word *names; /* by ThreadId */
    size_t excerpt;
    uint32_t cpu;
    ARRAY(Stay) stays; /* of the lane at hand */
    ARRAY(Waking) wakings;
    Bytes trace, packet, body, item, detail; /* messages under construction, the outermost first */
} Encoder;

static void write_packet(Encoder *encoder, uint32_t field) {
    put_message(&encoder->packet, field, &encoder->body);
    put_message(&encoder->trace, TRACE_PACKET, &encoder->packet);
    fwrite(encoder->trace.at, 1, encoder->trace.count, encoder->job->out);
    encoder->trace.count = 0;
}

static void write_process_tree(Encoder *encoder) {
    const ExportRequest *request = encoder->job->request;
    const Excerpt *excerpt = &request->excerpts[encoder->excerpt];
    const Trace *trace = request_trace(request);
    Text name = {0}, command = {0};
    text_append(&name, "%s%s", trace->name, request->excerpt_count > 1 ? " " : "");
    if (request->excerpt_count > 1)
        explain_schedule(excerpt->timeline->schedule, &name);
    text_append_printable(&command, text_string(&name));
    Map listed = {0};
    for (ThreadId thread = 0; thread < trace->threads.count; thread++) {
        const TaskIds ids = perfetto_ids_of(&encoder->ids, encoder->excerpt, thread);
        if (!scope_has_thread(&excerpt->scope, thread))
            continue;
        if ((*map_at(&listed, ids.pid))++ == 0) {
            put_number(&encoder->item, PROCESS_PID, ids.pid);
            put_number(&encoder->item, PROCESS_PPID, 0);
            put_string(&encoder->item, PROCESS_CMDLINE, text_string(&command));
            put_message(&encoder->body, TREE_PROCESS, &encoder->item);
        }
        put_number(&encoder->item, THREAD_TID, ids.tid);
        put_string(&encoder->item, THREAD_NAME, encoder->names[thread].text);
        put_number(&encoder->item, THREAD_TGID, ids.pid);
        put_message(&encoder->body, TREE_THREAD, &encoder->item);
    }
    write_packet(encoder, PACKET_PROCESS_TREE);
    map_free(&listed);
    ARRAY_FREE(&name);
    ARRAY_FREE(&command);
}

static uint32_t tid_of(const Encoder *encoder, ThreadId thread) {
    return thread == NO_THREAD ? 0 : perfetto_ids_of(&encoder->ids, encoder->excerpt, thread).tid;
}

static void put_task(Encoder *encoder, uint32_t first_field, ThreadId thread) {
    put_string(&encoder->detail, first_field, thread == NO_THREAD ? "swapper" : encoder->names[thread].text);
    put_number(&encoder->detail, first_field + 1, tid_of(encoder, thread));
    put_number(&encoder->detail, first_field + 2, NORMAL_PRIORITY);
}

static void finish_event(Encoder *encoder, uint32_t field, int64_t ns, ThreadId current) {
    if (encoder->body.count >= BUNDLE_BYTES)
        write_packet(encoder, PACKET_FTRACE_EVENTS);
    if (encoder->body.count == 0)
        put_number(&encoder->body, BUNDLE_CPU, encoder->cpu);
    put_number(&encoder->item, FTRACE_TIMESTAMP, (uint64_t)ns);
    put_number(&encoder->item, FTRACE_PID, tid_of(encoder, current));
    put_message(&encoder->item, field, &encoder->detail);
    put_message(&encoder->body, BUNDLE_EVENT, &encoder->item);
}

/* First the wakings that are due. Perfetto takes an event's own thread for the waker, on whichever CPU it is.
 */
static void put_switch(Encoder *encoder, size_t *wakings_done, int64_t ns, const Stay *from, ThreadId to) {
    for (; *wakings_done < encoder->wakings.count && encoder->wakings.at[*wakings_done].ns <= ns;
         ++*wakings_done) {
        const Waking *waking = &encoder->wakings.at[*wakings_done];
        put_task(encoder, WAKING_TASK, waking->thread);
        put_number(&encoder->detail, WAKING_TARGET_CPU, encoder->cpu);
        finish_event(encoder, FTRACE_WAKING, waking->ns, waking->waker);
    }
    put_task(encoder, SWITCH_PREV, from->thread);
    put_number(&encoder->detail, SWITCH_PREV_STATE, from->state_after);
    put_task(encoder, SWITCH_NEXT, to);
    finish_event(encoder, FTRACE_SWITCH, ns, from->thread);
}

static int64_t to_ns(Clock clock, Time time) {
    return clock.per_us == NS_PER_US ? time : llround(MIN(clock_ns(clock, (double)time), 0x1p62));
}

static TaskState state_after(SliceEnd reason) {
    switch (reason) {
    case END_CONTINUES:
    case END_QUANTUM:
    case END_PREEMPTED:
    case END_MIGRATED: return STATE_RUNNABLE;
    case END_EXIT: return STATE_EXITED;
    default: return STATE_BLOCKED;
    }
}

/* Where the thread that let the slice start did so. No slice if there is none, or if the schedule has it
 * later. */
static Spot cause_of(const Encoder *encoder, const Slice *slice, const Slice *previous) {
    const Excerpt *excerpt = &encoder->job->request->excerpts[encoder->excerpt];
    const Sync *sync = encoder->job->request->opened.sync;
    Link link;
    if (!sync || !(previous ? link_after_slice(excerpt->timeline, sync, previous, &link)
                            : link_before(excerpt->timeline, sync, slice->thread, 0, &link)))
        return (Spot){0};
    const Spot cause = link_cause(excerpt->timeline->schedule, &link);
    return cause.slice && cause.time <= slice->time.start && scope_has_thread(&excerpt->scope, link.from)
               ? cause
               : (Spot){0};
}

/* Perfetto takes events of one instant on two CPUs in either order, so whatever has to follow a thread's
 * leaving another CPU comes a nanosecond after it. */
static void begin_stay(Encoder *encoder, const SliceIterator *each, Stay stay) {
    const Schedule *schedule = each->list->schedule;
    const Time from = each->scope->range.start;
    const Slice *previous = slice_neighbour(schedule, each->whole, -1);
    const bool seen = previous && previous->time.end > from;
    const int64_t after_ns = seen ? to_ns(schedule->clock, previous->time.end) + 1 : 0;
    if (each->part.migrated && previous->time.end <= each->whole->time.start)
        stay.ns.start = CLAMP(after_ns, stay.ns.start, stay.ns.end);
    ARRAY_PUSH(&encoder->stays, stay);

    if ((seen && state_after(previous->reason) == STATE_RUNNABLE) || after_ns > stay.ns.start)
        return;
    const Time ready = slice_ready(schedule, each->whole, previous);
    const Spot cause = ready >= from ? cause_of(encoder, each->whole, previous) : (Spot){0};
    const int64_t ready_ns =
        to_ns(schedule->clock, MAX(cause.slice && schedule->source->measured ? cause.time : ready, from));
    ARRAY_PUSH(&encoder->wakings, (Waking){CLAMP(ready_ns, after_ns, stay.ns.start), stay.thread,
                                           cause.slice ? cause.slice->thread : NO_THREAD});
}

static int earliest_first(const void *a, const void *b) {
    const Waking *one = a, *other = b;
    return one->ns != other->ns ? COMPARE(one->ns, other->ns) : COMPARE(one->thread, other->thread);
}

static void gather_lane(Encoder *encoder, const Excerpt *excerpt, uint32_t lane) {
    const Clock clock = excerpt->timeline->schedule->clock;
    encoder->stays.count = encoder->wakings.count = 0;
    SliceIterator each = iterator_begin(&excerpt->timeline->lanes[lane], &excerpt->scope);
    while (iterator_next(&each) && job_advance(encoder->job, 1)) {
        const Slice *slice = &each.part;
        const Stay stay = {{to_ns(clock, slice->time.start), to_ns(clock, slice->time.end)},
                           slice->thread,
                           state_after(slice->reason)};
        Stay *last = encoder->stays.count ? ARRAY_LAST(&encoder->stays) : NULL;
        if (last && last->thread == stay.thread && last->ns.end == stay.ns.start)
            *last = (Stay){{last->ns.start, stay.ns.end}, stay.thread, stay.state_after};
        else
            begin_stay(encoder, &each, stay);
    }
    ARRAY_SORT(&encoder->wakings, earliest_first);
}

static void write_lane(Encoder *encoder) {
    static const Stay IDLE = {.thread = NO_THREAD};
    const Stay *current = &IDLE;
    size_t wakings_done = 0;
    ARRAY_EACH (stay, &encoder->stays) {
        put_switch(encoder, &wakings_done, stay->ns.start, current, stay->thread);
        const bool followed = stay != ARRAY_LAST(&encoder->stays) && stay[1].ns.start == stay->ns.end;
        if (!followed)
            put_switch(encoder, &wakings_done, stay->ns.end, stay, NO_THREAD);
        current = followed ? stay : &IDLE;
    }
    if (encoder->body.count)
        write_packet(encoder, PACKET_FTRACE_EVENTS);
}

static void write_track(Encoder *encoder, ThreadId thread) {
    const TaskIds ids = perfetto_ids_of(&encoder->ids, encoder->excerpt, thread);
    put_number(&encoder->item, TRACK_THREAD_PID, ids.pid);
    put_number(&encoder->item, TRACK_THREAD_TID, ids.tid);
    put_number(&encoder->body, TRACK_UUID, ids.tid);
    put_message(&encoder->body, TRACK_THREAD, &encoder->item);
    write_packet(encoder, PACKET_TRACK);
}

/* `name` may be NULL. */
static void write_track_event(Encoder *encoder, ThreadId thread, int64_t ns, uint64_t type,
                              const char *name) {
    Text printable = {0};
    put_number(&encoder->body, EVENT_TYPE, type);
    put_number(&encoder->body, EVENT_TRACK, tid_of(encoder, thread));
    if (name) {
        text_append_printable(&printable, name);
        put_string(&encoder->body, EVENT_NAME, text_string(&printable));
    }
    put_number(&encoder->packet, PACKET_TIMESTAMP, (uint64_t)ns);
    put_number(&encoder->packet, PACKET_SEQUENCE, 1);
    write_packet(encoder, PACKET_TRACK_EVENT);
    ARRAY_FREE(&printable);
}

/* A counter of one of a thread's kinds of miss, per million instructions, in even steps of time. */
static void write_counter(Encoder *encoder, const Excerpt *excerpt, const Misses *misses, ThreadId thread,
                          size_t count, const char *name) {
    enum { STEPS = 500 };
    const uint64_t track = (count + 1) << 32 | tid_of(encoder, thread);
    const Range range = excerpt->scope.range;
    InstrRanges ranges = {0};
    put_number(&encoder->body, TRACK_UUID, track);
    put_number(&encoder->body, TRACK_PARENT, tid_of(encoder, thread));
    put_string(&encoder->body, TRACK_NAME, name);
    put_string(&encoder->body, TRACK_COUNTER, "");
    write_packet(encoder, PACKET_TRACK);
    for (uint64_t step = 0, latest = 0; step <= STEPS; step++) {
        const Range time = {range.start + (Time)scale_by((uint64_t)range_length(range), step, STEPS),
                            range.start +
                                (Time)scale_by((uint64_t)range_length(range), MIN(step + 1, STEPS), STEPS)};
        MissCounts sum = {{0}};
        ranges.count = 0;
        scope_instr_ranges(excerpt->timeline, &(Scope){time, excerpt->scope.cpus}, thread, &ranges);
        ARRAY_EACH (instrs, &ranges) {
            const MissCounts counts = misses_between(misses, *instrs);
            miss_counts_add(&sum, &counts);
        }
        const uint64_t value = (uint64_t)round(1000 * per_thousand(sum.at[count], sum.instrs));
        if (value == latest)
            continue;
        put_number(&encoder->body, EVENT_TYPE, TYPE_COUNTER);
        put_number(&encoder->body, EVENT_TRACK, track);
        put_number(&encoder->body, EVENT_COUNTER_VALUE, latest = value);
        put_number(&encoder->packet, PACKET_TIMESTAMP,
                   (uint64_t)to_ns(excerpt->timeline->schedule->clock, time.start));
        put_number(&encoder->packet, PACKET_SEQUENCE, 1);
        write_packet(encoder, PACKET_TRACK_EVENT);
    }
    ARRAY_FREE(&ranges);
}

static bool write_misses(Encoder *encoder, const Excerpt *excerpt) {
    static const struct {
        size_t offset;
        const char *name;
    } KINDS[] = {{offsetof(MissCounts, l1d), "L1D misses per M instrs"},
                 {offsetof(MissCounts, ll), "LL misses per M instrs"},
                 {offsetof(MissCounts, transfers), "transfers per M instrs"}};
    const ExportJob *job = encoder->job;
    Misses *misses = misses_of_scope(&(MissRequest){excerpt->timeline, opened_machine(&job->request->opened)},
                                     &excerpt->scope, job->task, job->error);
    for (ThreadId thread = 0; misses && thread < misses->trace->threads.count; thread++) {
        if (!scope_has_thread(&excerpt->scope, thread))
            continue;
        write_track(encoder, thread);
        for (size_t i = 0; i < COUNT_OF(KINDS); i++)
            write_counter(encoder, excerpt, misses, thread, KINDS[i].offset / sizeof(uint64_t),
                          KINDS[i].name);
    }
    misses_free(misses);
    return misses != NULL;
}

static bool write_functions(Encoder *encoder, const Excerpt *excerpt) {
    const ExportJob *job = encoder->job;
    const Code *code = job->request->opened.code;
    FunctionSlices slices;
    const bool ok =
        function_slices(code, excerpt->timeline, &excerpt->scope,
                        MOST_FUNCTION_SLICES / job->request->excerpt_count, &slices, job->task, job->error);
    ARRAY_EACH (edge, &slices.edges) {
        if (edge == slices.edges.at || edge[-1].thread != edge->thread)
            write_track(encoder, edge->thread);
        const bool begins = edge->function != NO_FUNCTION;
        char *name = begins ? memory_format("%s%s", code->functions.at[edge->function].label,
                                            edge->is_inlined ? " " INLINED_MARK : "")
                            : NULL;
        write_track_event(encoder, edge->thread, to_ns(excerpt->timeline->schedule->clock, edge->time),
                          begins ? TYPE_BEGIN : TYPE_END, name);
        free(name);
    }
    if (slices.resolution_instrs && encoder->excerpt == 0)
        text_append(job->note,
                    "%sFunction slices show the main stack of every %s; a shorter range has every call.",
                    job->note->count ? " " : "", format_plural(slices.resolution_instrs, "instruction").text);
    ARRAY_FREE(&slices.edges);
    return ok;
}

/* Each is an instant on its thread's track, and a stretch has another at its end. */
static void write_notes(Encoder *encoder, const Excerpt *excerpt) {
    const Schedule *schedule = excerpt->timeline->schedule;
    ARRAY_EACH (note, &encoder->job->request->opened.notes) {
        Range time;
        if (!note_time(schedule, note, &time) || time.end < excerpt->scope.range.start ||
            time.start > excerpt->scope.range.end || !scope_has_thread(&excerpt->scope, note->first.thread))
            continue;
        write_track(encoder, note->first.thread);
        for (int is_end = 0; is_end <= (range_length(time) > 0); is_end++) {
            char *name =
                memory_format("%s %zu: %s", is_end ? "end of note" : "note",
                              (size_t)(note - encoder->job->request->opened.notes.at) + 1, note->text);
            write_track_event(encoder, note->first.thread,
                              to_ns(schedule->clock, is_end ? time.end : time.start), TYPE_INSTANT, name);
            free(name);
        }
    }
}

/* Each is an instant at the start, on the track of the first chosen thread. */
static void write_caveats(Encoder *encoder, const Excerpt *excerpt) {
    const Schedule *schedule = excerpt->timeline->schedule;
    ThreadId thread = 0;
    while (thread + 1 < schedule->trace->threads.count && !scope_has_thread(&excerpt->scope, thread))
        thread++;
    ARRAY_EACH (caveat, encoder->job->caveats) {
        char *name = memory_format("warning: %s", *caveat);
        write_track(encoder, thread);
        write_track_event(encoder, thread, to_ns(schedule->clock, excerpt->scope.range.start), TYPE_INSTANT,
                          name);
        free(name);
    }
}

static bool write_perfetto(const ExportJob *job) {
    const ExportRequest *request = job->request;
    const Trace *trace = request_trace(request);
    Encoder encoder = {.job = job};
    if (!perfetto_ids_assign(&encoder.ids, request, job->note, job->error))
        return false;
    encoder.names = NEW(Word, trace->threads.count);
    for (ThreadId thread = 0; thread < trace->threads.count; thread++)
        encoder.names[thread] =
            format_word("%s%s%s", thread_name(&trace->threads.at[thread]).text, trace->has_names ? " " : "",
                        trace->has_names ? trace->threads.at[thread].kernel.name : "");
    task_begin(job->task, "Writing events", request_slice_count(request), false);
    bool ok = true;
    for (; ok && encoder.excerpt < request->excerpt_count; encoder.excerpt++) {
        const Excerpt *excerpt = &request->excerpts[encoder.excerpt];
        write_process_tree(&encoder);
        for (uint32_t lane = 0; lane < excerpt->timeline->schedule->lane_count; lane++) {
            encoder.cpu = encoder.ids.cpus[encoder.excerpt][lane];
            gather_lane(&encoder, excerpt, lane);
            write_lane(&encoder);
        }
        write_notes(&encoder, excerpt);
        write_caveats(&encoder, excerpt);
        ok = (!request->opened.code || write_functions(&encoder, excerpt)) &&
             (!request->counts_misses || write_misses(&encoder, excerpt));
    }
    Bytes *const messages[] = {&encoder.trace, &encoder.packet, &encoder.body, &encoder.item,
                               &encoder.detail};
    for (size_t i = 0; i < COUNT_OF(messages); i++)
        ARRAY_FREE(messages[i]);
    ARRAY_FREE(&encoder.stays);
    ARRAY_FREE(&encoder.wakings);
    free(encoder.names);
    perfetto_ids_free(&encoder.ids);
    return ok;
}

const ExportFormat PERFETTO_FORMAT = {"perfetto",
                                      ".pftrace",
                                      "CPUs, wakes, functions and notes for Perfetto",
                                      .other_endings = {".perfetto-trace", ".pb"},
                                      .write = write_perfetto,
                                      .binary = true,
                                      .takes = TAKES_EXCERPT | TAKES_TWO_SCHEDULES | TAKES_MISSES,
                                      .uses = BIT(ANALYSIS_SYNC),
                                      .does_without = true,
                                      .has_notes = true};
