#include "model/caches/references.h"

#include "base/sort.h"
#include "base/tournament.h"
#include "model/caches/reference_reader.h"
#include "trace/processes.h"

#include <string.h>

enum {
    WINDOW_INSTRS = 1 << 18,
    WINDOW_INSTRS_PER_LANE = 1 << 12,
    MOST_STEPS = 1 << 19,
    IDLE_READERS = 128, /* that stay open, so that their threads go on without a seek */
    STAGES = 3,
};

/* The pieces of a window that are of one thread. */
typedef struct {
    ThreadId thread;
    uint32_t first, end;
    References references;
} Share;

typedef struct {
    Window window;
    ARRAY(Share) shares; /* those beyond the count keep their buffers */
    size_t shares_made;
} Stage;

typedef struct {
    const RoiSlice *next, *end;
    uint64_t position; /* within `next` */
    ThreadId latest;
} LaneCursor;

typedef struct {
    const ReferencePass *pass;
    const Schedule *schedule;
    uint32_t *processes;
    LaneCursor *lanes;
    struct ThreadCursor {
        ReferenceReader *reader;
        uint64_t instrs_left, last_round;
        bool is_open;
    } * threads;
    ARRAY(ThreadId) open;
    size_t most_open;
    Stage stages[STAGES];
    uint64_t round;
    uint32_t *counts; /* by step */
    Task reading;     /* the readers count bytes, which is not our measure */
    FirstError failure;
} Runner;

const char *why_no_references(const Trace *trace) {
    return trace->type_bits & FILE_TYPE_FILTERED ? "the trace is filtered, so it lacks the accesses that hit"
           : trace->type_bits & FILE_TYPE_NO_DATA || !(trace->total.loads + trace->total.stores)
               ? "the trace has only instructions, and no loads or stores"
               : NULL;
}

/* Planning a window */

static const Slice *slice_at(const Runner *runner, const LaneCursor *lane) {
    return schedule_slice_at_position(runner->schedule, lane->next->instrs.thread, lane->position);
}

static Time next_time(const Runner *runner) {
    Time time = NEVER;
    for (const LaneCursor *lane = runner->lanes; lane < runner->lanes + runner->schedule->lane_count; lane++)
        if (lane->next < lane->end)
            time = MIN(time, slice_time_of(runner->schedule, slice_at(runner, lane), lane->position));
    return time;
}

static Time window_length(const Runner *runner, Time start) {
    const uint64_t wanted = WINDOW_INSTRS + (uint64_t)WINDOW_INSTRS_PER_LANE * runner->schedule->lane_count;
    const size_t most =
        runner->schedule->clock.ticks ? MOST_STEPS : (size_t)(runner->schedule->length - start) + 1;
    size_t length;
    GALLOP(
        length, tried, 0, most / WINDOW_INSTRS_PER_LANE + 1,
        scope_use(runner->pass->timeline, &(Scope){{start, start + (Time)(tried * WINDOW_INSTRS_PER_LANE)}})
                .sums.instrs < wanted);
    return (Time)CLAMP(length * WINDOW_INSTRS_PER_LANE, 1, most);
}

static void take_from_lane(const Runner *runner, uint32_t number, Time end, Window *window) {
    for (LaneCursor *lane = &runner->lanes[number]; lane->next < lane->end;) {
        const InstrRange whole = lane->next->instrs;
        const Slice *slice = slice_at(runner, lane);
        size_t to;
        BISECT(to, position, lane->position, MIN(whole.to, lane->position + UINT32_MAX),
               slice_time_of(runner->schedule, slice, position) < end);
        if (to == lane->position)
            return;
        ARRAY_PUSH(&window->pieces, (WindowPiece){{whole.thread, lane->position, to},
                                                  slice,
                                                  number,
                                                  lane->next->warms,
                                                  lane->latest != whole.thread});
        lane->latest = whole.thread;
        lane->position = to;
        if (to == whole.to && ++lane->next < lane->end)
            lane->position = lane->next->instrs.from;
    }
}

static int by_thread_and_position(const void *left, const void *right) {
    const InstrRange *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->from, b->from);
}

static void add_share(Runner *runner, Stage *stage, ThreadId id, uint32_t first) {
    struct ThreadCursor *thread = &runner->threads[id];
    if (stage->shares.count == stage->shares_made) {
        ARRAY_PUSH(&stage->shares, (Share){0});
        stage->shares_made = stage->shares.count--;
    }
    Share *share = &stage->shares.at[stage->shares.count++];
    *share = (Share){id, first, first, {share->references.at, 0, share->references.capacity}};
    thread->reader = thread->reader
                         ? thread->reader
                         : reference_reader_new(runner->pass, id, runner->processes[id], &runner->reading);
    thread->last_round = runner->round;
}

/* The threads of this window get the open files that there may be, and then those that ran last. */
static void choose_open(Runner *runner, const Stage *stage) {
    size_t kept = 0,
           spare = MIN(runner->most_open - MIN(stage->shares.count, runner->most_open), IDLE_READERS);
    for (size_t i = runner->open.count; i-- > 0;) {
        struct ThreadCursor *thread = &runner->threads[runner->open.at[i]];
        const bool is_idle = thread->reader && thread->last_round != runner->round;
        thread->is_open = is_idle && spare > 0;
        spare -= thread->is_open;
        if (is_idle && !thread->is_open)
            reference_reader_rest(thread->reader);
    }
    ARRAY_EACH (id, &runner->open)
        if (runner->threads[*id].is_open)
            runner->open.at[kept++] = *id;
    runner->open.count = kept;
    for (size_t i = 0; i < MIN(stage->shares.count, runner->most_open); i++) {
        ARRAY_PUSH(&runner->open, stage->shares.at[i].thread);
        runner->threads[stage->shares.at[i].thread].is_open = true;
    }
}

static void plan_window(Runner *runner, Stage *stage) {
    Window *window = &stage->window;
    window->pieces.count = window->references.count = stage->shares.count = window->step_bits = 0;
    if ((window->start = next_time(runner)) == NEVER)
        return;
    const Time length = window_length(runner, window->start);
    while (length >> window->step_bits > MOST_STEPS)
        window->step_bits++;
    for (uint32_t lane = 0; lane < runner->schedule->lane_count; lane++)
        take_from_lane(runner, lane, window->start + length, window);
    ARRAY_SORT(&window->pieces, by_thread_and_position);
    ARRAY_EACH (piece, &window->pieces) {
        if (piece == window->pieces.at || piece[-1].instrs.thread != piece->instrs.thread)
            add_share(runner, stage, piece->instrs.thread, (uint32_t)(piece - window->pieces.at));
        ARRAY_LAST(&stage->shares)->end++;
    }
    choose_open(runner, stage);
}

/* The stages */

static void read_share(Runner *runner, Stage *stage, Share *share) {
    struct ThreadCursor *thread = &runner->threads[share->thread];
    Error error;
    for (uint32_t i = share->first; i < share->end && !runner->failure.failed; i++) {
        if (!read_references(thread->reader, &stage->window, i, &share->references, &error))
            first_error_offer(&runner->failure, &error);
        thread->instrs_left -= stage->window.pieces.at[i].instrs.to - stage->window.pieces.at[i].instrs.from;
    }
    if (!thread->is_open)
        reference_reader_rest(thread->reader);
    if (!thread->instrs_left) {
        reference_reader_free(thread->reader);
        thread->reader = NULL;
    }
}

/* By counting, which keeps the order of the lanes within a step. */
static void sort_window(Runner *runner, Stage *stage) {
    Window *window = &stage->window;
    if (stage->shares.count == 1) {
        const References spare = window->references;
        window->references = stage->shares.at->references;
        stage->shares.at->references = spare;
        return;
    }
    KeyedList order = {0};
    uint32_t *counts = runner->counts, steps = 0;
    ARRAY_EACH (share, &stage->shares) {
        for (uint32_t i = share->first; i < share->end; i++)
            ARRAY_PUSH(&order,
                       (Keyed){window->pieces.at[i].lane, (uint64_t)(share - stage->shares.at) << 32 | i});
        for (const Reference *reference = share->references.at, *end = reference + share->references.count;
             reference < end; reference++) {
            steps = MAX(steps, reference->step + 1);
            counts[reference->step]++;
        }
    }
    uint32_t total = 0;
    for (uint32_t *count = counts; count < counts + steps; count++) {
        total += *count;
        *count = total - *count;
    }
    ARRAY_RESERVE(&window->references, total);
    window->references.count = total;
    ARRAY_SORT_BY_KEY(&order);
    ARRAY_EACH (place, &order) {
        const WindowPiece *piece = &window->pieces.at[(uint32_t)place->value];
        const Reference *references = stage->shares.at[place->value >> 32].references.at;
        Reference *sorted = window->references.at;
        for (size_t i = piece->first, end = piece->end; i < end; i++)
            sorted[counts[references[i].step]++] = references[i];
    }
    memset(counts, 0, steps * sizeof *counts);
    ARRAY_FREE(&order);
}

static Stage *stage_of(Runner *runner, uint64_t age) {
    return &runner->stages[(runner->round + STAGES - age) % STAGES];
}

/* The longest come first: the first consumer, the reading, the second consumer, and the sorting. */
static void work(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Runner *runner = context;
    Stage *reading = stage_of(runner, 0);
    const Consumer *consumer = &runner->pass->consumers[item > 0];
    if (item > 0 && item <= reading->shares.count)
        read_share(runner, reading, &reading->shares.at[item - 1]);
    else if (item == reading->shares.count + 2)
        sort_window(runner, stage_of(runner, 1));
    else if (consumer->take && stage_of(runner, 2)->window.pieces.count)
        consumer->take(consumer->context, &stage_of(runner, 2)->window);
}

static void runner_free(Runner *runner) {
    for (ThreadId id = 0; id < runner->schedule->trace->threads.count; id++)
        reference_reader_free(runner->threads[id].reader);
    for (Stage *stage = runner->stages; stage < runner->stages + STAGES; stage++) {
        for (size_t i = 0; i < stage->shares_made; i++)
            ARRAY_FREE(&stage->shares.at[i].references);
        ARRAY_FREE(&stage->shares);
        ARRAY_FREE(&stage->window.pieces);
        ARRAY_FREE(&stage->window.references);
    }
    ARRAY_FREE(&runner->open);
    free(runner->counts);
    free(runner->threads);
    free(runner->lanes);
    free(runner->processes);
}

bool references_run(const ReferencePass *pass, Task *task, Error *error) {
    const Schedule *schedule = pass->timeline->schedule;
    if (!trace_has_records(schedule->trace, error))
        return false;
    Runner runner = {pass,
                     schedule,
                     number_processes(schedule->trace),
                     NEW(LaneCursor, schedule->lane_count),
                     NEW(struct ThreadCursor, schedule->trace->threads.count),
                     .most_open = (task_files_per_worker(task) - 1) * task_worker_count(task),
                     .counts = NEW(uint32_t, MOST_STEPS + 1),
                     .reading = {.parent = task}};
    ARRAY_EACH (piece, &pass->roi->pieces) {
        LaneCursor *lane = &runner.lanes[piece->lane];
        *lane = lane->next ? *lane : (LaneCursor){piece, NULL, piece->instrs.from, NO_THREAD};
        lane->end = piece + 1;
        runner.threads[piece->instrs.thread].instrs_left += piece->instrs.to - piece->instrs.from;
    }
    task_begin(task, "Simulating caches", pass->roi->instrs + pass->roi->warmup_instrs, false);
    for (uint32_t empty = 0; empty < STAGES - 1 && !runner.failure.failed && !task_cancelled(task);
         runner.round++) {
        Stage *stage = stage_of(&runner, 0);
        plan_window(&runner, stage);
        empty += !stage->window.pieces.count;
        task_for_each(task, stage->shares.count + STAGES, work, &runner);
        ARRAY_EACH (piece, &stage->window.pieces)
            task_advance(task, piece->instrs.to - piece->instrs.from);
    }
    runner_free(&runner);
    return first_error_check(&runner.failure, task, error);
}
