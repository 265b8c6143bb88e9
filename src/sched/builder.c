#include "sched/builder.h"

#include "base/limits.h"
#include "base/tournament.h"

#include <stdarg.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* A source that knows queues makes each thread's slices in their order. They are then listed as they come, by
 * a code of lane, place and whether the end is quiet, since lanes move as they grow. Most are never looked at
 * again. */
enum { CODE_LANE_SHIFT = 48 };

/* As spec_parse() takes it. */
static char *name_of(const ScheduleSpec *spec) {
    Text name = {0};
    knobs_describe(&spec->knobs, &name);
    if (!spec->source->from_knobs)
        text_append(&name, "%s%s", name.count ? "," : "", spec->source->word);
    if (spec->source->takes_path)
        text_append(&name, "=%s", spec->path);
    return name.at;
}

void schedule_warn(Schedule *schedule, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ARRAY_PUSH(&schedule->warnings, memory_format_list(format, arguments));
    va_end(arguments);
}

uint64_t slice_limit(void) {
    enum { BYTES_PER_SLICE = 100 }; /* with room to grow, its place in its thread, and the timeline's sums */
    struct rlimit address_space = {.rlim_cur = RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    const uint64_t installed_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    return MIN(MIN(address_space.rlim_cur, installed_bytes) / BYTES_PER_SLICE, LIMIT_SLICES);
}

Schedule *schedule_new(const Trace *trace, const ScheduleSpec *spec, uint32_t lane_count) {
    Schedule *schedule = NEW(Schedule, 1);
    schedule->trace = trace;
    schedule->source = spec->source;
    schedule->name = name_of(spec);
    schedule->knobs = spec->knobs;
    schedule->clock = (Clock){spec->source->counts_ticks, spec->knobs.value[KNOB_TICKS_PER_US].ratio};
    schedule->lanes = NEW(Lane, lane_count);
    schedule->lane_count = lane_count;
    schedule->threads = NEW(ThreadSlices, trace->threads.count);
    schedule->codes = spec->source->knows_queues ? NEW(SliceCodes, trace->threads.count) : NULL;
    for (uint32_t i = 0; i < lane_count; i++)
        schedule->lanes[i].cpu = i;
    return schedule;
}

Slice *lane_run(Schedule *schedule, uint32_t lane_index, ThreadId thread, Time start, uint64_t first_instr,
                uint64_t instrs) {
    Lane *lane = &schedule->lanes[lane_index];
    const Slice *last = lane->slices.count ? ARRAY_LAST(&lane->slices) : NULL;
    if (!last || last->thread != thread || last->time.end != start || slice_end_instr(last) != first_instr) {
        ARRAY_PUSH(&lane->slices, (Slice){.time = {start, start},
                                          .first_instr = first_instr,
                                          .thread = thread,
                                          .lane = (uint16_t)lane_index,
                                          .switches = true});
        schedule->slice_count++;
        if (schedule->codes)
            ARRAY_PUSH(&schedule->codes[thread],
                       (uint64_t)lane_index << CODE_LANE_SHIFT | (lane->slices.count - 1) << 1);
    } else if (schedule->codes) {
        *ARRAY_LAST(&schedule->codes[thread]) &= ~UINT64_C(1);
    }
    schedule->instrs += instrs;
    Slice *slice = ARRAY_LAST(&lane->slices);
    slice->time.end += (Time)instrs;
    slice->instrs += instrs;
    return slice;
}

void schedule_restart(Schedule *schedule) {
    for (uint32_t i = 0; i < schedule->lane_count; i++)
        schedule->lanes[i].slices.count = 0;
    for (size_t i = 0; i < schedule->trace->threads.count; i++)
        schedule->codes[i].count = 0;
    schedule->slice_count = schedule->instrs = 0;
}

static void measure(Schedule *schedule) {
    schedule->slice_count = 0;
    schedule->instrs = schedule->codes ? schedule->instrs : 0;
    for (Lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count; lane++) {
        for (size_t i = 0; !schedule->codes && i < lane->slices.count; i++) {
            schedule->threads[lane->slices.at[i].thread].count++;
            schedule->instrs += lane->slices.at[i].instrs;
        }
        lane->end = lane->slices.count ? MAX(lane->end, ARRAY_LAST(&lane->slices)->time.end) : lane->end;
        schedule->slice_count += lane->slices.count;
        schedule->length = MAX(schedule->length, lane->end);
    }
    for (uint32_t i = 0; !schedule->source->cores_drift && i < schedule->lane_count; i++)
        schedule->lanes[i].end = schedule->length;
}

/* Merging the lanes by time leaves each thread's slices in order, but for ties. */
static void deal_to_threads(Schedule *schedule, const Task *task) {
    for (ThreadSlices *slices = schedule->threads;
         slices < schedule->threads + schedule->trace->threads.count; slices++)
        *slices = (ThreadSlices){NEW(const Slice *, slices->count), 0};
    Tournament starts = tournament_new(schedule->lane_count);
    size_t *next = NEW(size_t, schedule->lane_count);
    for (uint32_t i = 0; i < schedule->lane_count; i++)
        if (schedule->lanes[i].slices.count)
            tournament_set(&starts, i, schedule->lanes[i].slices.at[0].time.start);
    for (Entrant first; (first = tournament_winner(&starts)).key != NEVER && !task_cancelled(task);) {
        const Lane *lane = &schedule->lanes[first.player];
        const Slice *slice = &lane->slices.at[next[first.player]++];
        ThreadSlices *slices = &schedule->threads[slice->thread];
        slices->at[slices->count++] = slice;
        __builtin_prefetch((const char *)slice + 4 * sizeof *slice);
        tournament_set(&starts, first.player,
                       slice == ARRAY_LAST(&lane->slices) ? NEVER : slice[1].time.start);
    }
    free(next);
    tournament_free(&starts);
}

static int in_thread_order(const void *left, const void *right) {
    const Slice *a = *(const Slice *const *)left, *b = *(const Slice *const *)right;
    if (a->first_instr != b->first_instr)
        return COMPARE(a->first_instr, b->first_instr);
    if (a->time.start != b->time.start)
        return COMPARE(a->time.start, b->time.start);
    return a->time.end != b->time.end ? COMPARE(a->time.end, b->time.end) : COMPARE(a->instrs, b->instrs);
}

static void settle_ties(ThreadSlices *slices) {
    for (size_t i = 1; i < slices->count; i++) {
        const Slice *slice = slices->at[i];
        size_t place = i;
        __builtin_prefetch(slices->at[MIN(i + 8, slices->count - 1)]);
        for (; place > 0 && in_thread_order(&slices->at[place - 1], &slice) > 0; place--)
            slices->at[place] = slices->at[place - 1];
        slices->at[place] = slice;
    }
}

/* What the thread did between its slice's last instruction and its next. */
typedef struct {
    bool called, parked;
    const Event *hand_off;
} Parting;

static Parting read_parting(const Thread *thread, uint64_t position, size_t *cursor) {
    const Event *events = thread->history.events.at;
    const size_t count = thread->history.events.count;
    GALLOP(*cursor, i, *cursor, count, events[i].instrs < position);
    Parting parting = {0};
    size_t first = *cursor;
    for (size_t i = *cursor; i < count && events[i].instrs == position; i++)
        if (events[i].kind == EVENT_KERNEL_LEAVE && events[i].flags & KERNEL_FOR_CALL)
            while (first > 0 && events[first].kind != EVENT_CALL)
                first--;
    for (size_t i = first; i < count && events[i].instrs <= position; i++) {
        parting.called |= events[i].kind == EVENT_CALL;
        parting.parked |= events[i].kind == EVENT_PARK;
        parting.hand_off = events[i].kind == EVENT_HAND_OFF ? &events[i] : parting.hand_off;
    }
    return parting;
}

static void describe_end(const Schedule *schedule, Slice *slice, bool threads_last, size_t *event_cursor) {
    const Lane *lane = &schedule->lanes[slice->lane];
    const Thread *thread = slice_thread(schedule, slice);
    const Slice *next = slice == ARRAY_LAST(&lane->slices) ? NULL : slice + 1;
    const bool touches = next && next->time.start == slice->time.end;
    const Parting parting = read_parting(thread, slice_end_instr(slice), event_cursor);
    const bool finished = threads_last && slice_end_instr(slice) == thread_instrs(thread);
    const bool direct = touches && parting.hand_off && next->thread != slice->thread &&
                        slice_thread(schedule, next)->history.facts.tid == parting.hand_off->value &&
                        slice_thread(schedule, next)->workload == thread->workload;

    slice->switches = next ? !touches || next->thread != slice->thread : slice->time.end < lane->end;
    slice->voluntary = slice->switches && (finished || (parting.called && !schedule->from_kernel) ||
                                           slice->reason == END_BLOCKED);
    slice->direct = direct && (!schedule->source->knows_queues || slice->reason == END_HAND_OFF);
    if (threads_last)
        slice->reason = finished && thread->history.facts.exited ? END_EXIT : END_CUT;
    else if (slice->direct)
        slice->reason = END_HAND_OFF;
    else if (slice->reason == END_CONTINUES && slice->switches)
        slice->reason = parting.parked ? END_PARKED : parting.called ? END_BLOCKED : END_PREEMPTED;
}

static void finish_thread(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Schedule *schedule = context;
    ThreadSlices *slices = &schedule->threads[item];
    settle_ties(slices);
    size_t event_cursor = 0;
    for (size_t i = 0; i < slices->count; i++) {
        Slice *slice = (Slice *)slices->at[i]; /* const only to the schedule's readers */
        slice->migrated = i > 0 && slices->at[i - 1]->lane != slice->lane;
        slice->departs = i + 1 < slices->count && slices->at[i + 1]->lane != slice->lane;
        describe_end(schedule, slice, i + 1 == slices->count, &event_cursor);
    }
}

static Slice *slice_of_code(const Schedule *schedule, uint64_t code) {
    return &schedule->lanes[code >> CODE_LANE_SHIFT].slices.at[(code & (BIT(CODE_LANE_SHIFT) - 1)) >> 1];
}

/* The list takes the place of the codes. */
static void finish_coded_thread(void *context, size_t item, uint32_t worker) {
    (void)worker;
    const Schedule *schedule = context;
    const SliceCodes codes = schedule->codes[item];
    const Slice **list = codes.at ? (void *)codes.at : NEW(uint64_t, 1);
    size_t event_cursor = 0;
    bool migrated = false;
    for (size_t i = 0; i < codes.count; i++) {
        const uint64_t code = codes.at[i], ahead = codes.at[MIN(i + 8, codes.count - 1)];
        const bool is_last = i + 1 == codes.count,
                   departs = !is_last && (code ^ codes.at[i + 1]) >> CODE_LANE_SHIFT;
        Slice *slice = slice_of_code(schedule, code);
        if (!(ahead & 1)) {
            slice_prefetch(slice_of_code(schedule, ahead));
            slice_prefetch(slice_of_code(schedule, ahead) + 1);
        }
        if (migrated || departs || is_last || !(code & 1)) {
            slice->migrated = migrated;
            slice->departs = departs;
            describe_end(schedule, slice, is_last, &event_cursor);
        }
        memcpy((void *)&list[i], (const void *)&slice, sizeof(Slice *));
        migrated = departs;
    }
    schedule->threads[item] = (ThreadSlices){list, codes.count};
    schedule->codes[item] = (SliceCodes){0};
}

Schedule *schedule_finish(Schedule *schedule, Task *task, Error *error) {
    measure(schedule);
    if (!schedule->codes)
        deal_to_threads(schedule, task);
    task_for_each(task, schedule->trace->threads.count, schedule->codes ? finish_coded_thread : finish_thread,
                  schedule);
    if (!task_check(task, error)) {
        schedule_free(schedule);
        return NULL;
    }
    free(schedule->codes);
    schedule->codes = NULL;
    return schedule;
}
