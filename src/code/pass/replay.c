#include "code/pass/replay.h"

#include "code/pass/stacker.h"

#include <pthread.h>
#include <stdlib.h>

typedef struct {
    const Code *code;
    ReplaySink *sink;
    pthread_mutex_t *lock; /* or NULL */
} Replay;

/* The wanted ranges between one restart and the next. */
typedef struct {
    Replay *replay;
    const Restart *restart;
    void *context;
    InstrRanges wanted, parts;
    size_t next_wanted;
    ThreadCode scratch;
    Scanner scanner;
    Stacker stacker;
    uint64_t position;
    bool called;
    Stints stints;
} Leg;

typedef ARRAY(Leg) Legs;

static bool begin_leg(void *context, Error *error) {
    (void)error;
    Leg *leg = context;
    const Code *code = leg->replay->code;
    const ThreadId id = leg->wanted.at[0].thread;
    Program *program = program_of(code->programs, id);
    leg->scanner = scanner_new(program, code->trace, id);
    leg->scanner.skips_atomics = true;
    leg->stacker = stacker_restored(program, &code->trace->threads.at[id], code_of_thread(code, id),
                                    leg->restart, &leg->scratch);
    leg->position = leg->restart->position;
    return true;
}

static bool end_leg(void *context, Error *error) {
    (void)error;
    Leg *leg = context;
    scanner_free(&leg->scanner);
    stacker_free(&leg->stacker);
    thread_code_free(&leg->scratch);
    ARRAY_FREE(&leg->stints);
    return true;
}

static void enter_part(void *context, const PassPlace *place) {
    scanner_enter(&((Leg *)context)->scanner, place);
}

static NodeId current_node(const Leg *leg) {
    const ThreadId id = leg->wanted.at[0].thread;
    const NodeId own = stacker_node(&leg->stacker);
    return own < code_of_thread(leg->replay->code, id)->nodes.count
               ? leg->replay->code->threads[id].nodes[own]
               : ROOT_NODE;
}

/* The stack stays as it is up to `position`. Adds the parts of that which are wanted. */
static void run_until(Leg *leg, uint64_t position) {
    const NodeId node = current_node(leg);
    for (; leg->next_wanted < leg->wanted.count; leg->next_wanted++) {
        const InstrRange *wanted = &leg->wanted.at[leg->next_wanted];
        const Stint stint = {MAX(leg->position, wanted->from), MIN(position, wanted->to), node,
                             leg->called && leg->position >= wanted->from && leg->position < wanted->to};
        if (stint.from < stint.to || stint.called)
            ARRAY_PUSH(&leg->stints, stint);
        if (wanted->to > position)
            break;
    }
    leg->position = position;
    leg->called = false;
}

static bool replay_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    Leg *leg = context;
    const uint64_t end = scanner_take(&leg->scanner, place, records, count);
    ARRAY_EACH (move, &leg->scanner.moves) {
        run_until(leg, move->position);
        stacker_move(&leg->stacker, move);
        leg->called = leg->stacker.called;
    }
    run_until(leg, end);
    if (!leg->stints.count && !leg->replay->lock && end > leg->wanted.at[0].from) /* accesses came alone */
        ARRAY_PUSH(&leg->stints, (Stint){end, end, current_node(leg)});
    pthread_mutex_t *lock = leg->stints.count ? leg->replay->lock : NULL;
    if (lock)
        pthread_mutex_lock(lock);
    if (leg->stints.count)
        leg->replay->sink(leg->context, &(Replayed){place, records, count, leg->stints.at, leg->stints.count,
                                                    &leg->scanner.groups});
    if (lock)
        pthread_mutex_unlock(lock);
    leg->scanner.moves.count = leg->stints.count = 0;
    return true;
}

static void plan_legs(Replay *replay, InstrRange range, void *context, Legs *legs) {
    const ThreadCode *own = code_of_thread(replay->code, range.thread);
    const Restart *restarts = own->restarts.at;
    while (range.from < range.to) {
        size_t next;
        BISECT(next, i, 1, own->restarts.count, restarts[i].position <= range.from);
        const uint64_t to = next < own->restarts.count ? MIN(range.to, restarts[next].position) : range.to;
        if (legs->count == 0 || ARRAY_LAST(legs)->restart != &restarts[next - 1])
            ARRAY_PUSH(legs, (Leg){replay, &restarts[next - 1], context});
        ARRAY_PUSH(&ARRAY_LAST(legs)->wanted, (InstrRange){range.thread, range.from, to});
        range.from = to;
    }
}

/* Frees the legs. */
static bool replay_legs(const Code *code, Legs legs, Task *task, Error *error) {
    static const Visitor REPLAY = {
        begin_leg, enter_part, replay_records, end_leg, .wants_encodings = true, .in_any_order = true};
    ARRAY(Route) routes = {0};
    ARRAY_EACH (leg, &legs) {
        const InstrRange *last = ARRAY_LAST(&leg->wanted);
        split_at_breaks(code->trace, (InstrRange){last->thread, leg->restart->position, last->to},
                        &leg->parts);
        ARRAY_PUSH(&routes, (Route){leg->parts.at, leg->parts.count, leg});
    }
    const bool ok =
        pass_run(code->trace, routes.at, routes.count, &REPLAY, "Reading exact stacks", task, error);
    ARRAY_EACH (leg, &legs) {
        ARRAY_FREE(&leg->wanted);
        ARRAY_FREE(&leg->parts);
    }
    ARRAY_FREE(&legs);
    ARRAY_FREE(&routes);
    return ok;
}

bool code_replay(const Code *code, const InstrRange *ranges, size_t count, ReplaySink *sink, void *context,
                 Task *task, Error *error) {
    if (count && !trace_has_records(code->trace, error))
        return false;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    Replay replay = {code, sink, &lock};
    Legs legs = {0};
    for (size_t i = 0; i < count; i++)
        plan_legs(&replay, ranges[i], context, &legs);
    return replay_legs(code, legs, task, error);
}

/* False if the kept ones do not cover the range. */
static bool find_kept_stints(const Code *code, InstrRange range, Stints *found) {
    const ThreadCode *own = code_of_thread(code, range.thread);
    const KeptStint *kept = own->stints.at;
    uint64_t covered = range.from;
    size_t i;
    BISECT(i, tried, 0, own->stints.count, kept[tried].from + MAX(kept[tried].instrs, 1) <= range.from);
    for (found->count = 0; i < own->stints.count && kept[i].from <= covered && covered < range.to; i++) {
        ARRAY_PUSH(found, (Stint){covered, MIN(kept[i].from + kept[i].instrs, range.to),
                                  code->threads[range.thread].nodes[kept[i].node],
                                  kept[i].called && kept[i].from >= range.from});
        covered = ARRAY_LAST(found)->to;
    }
    return found->count && covered == range.to;
}

bool code_replay_stints(const Code *code, const InstrRange *ranges, size_t count, ReplaySink *sink,
                        void *context, Task *task, Error *error) {
    InstrRanges to_read = {0};
    Stints found = {0};
    for (size_t i = 0; i < count; i++) {
        if (find_kept_stints(code, ranges[i], &found))
            sink(context, &(Replayed){&(PassPlace){&ranges[i]}, .stints = found.at, found.count});
        else
            ARRAY_PUSH(&to_read, ranges[i]);
    }
    const bool ok = code_replay(code, to_read.at, to_read.count, sink, context, task, error);
    ARRAY_FREE(&to_read);
    ARRAY_FREE(&found);
    return ok;
}

bool code_replay_apart(const Code *code, const InstrRange *ranges, void *const *contexts, size_t count,
                       ReplaySink *sink, Task *task, Error *error) {
    Replay replay = {code, sink};
    Legs legs = {0};
    for (size_t i = 0; i < count; i++)
        plan_legs(&replay, ranges[i], contexts[i], &legs);
    assert(legs.count == count);
    return replay_legs(code, legs, task, error);
}

/* Detail */

static void keep_stints(void *context, const Replayed *batch) {
    Stints *kept = &((Detail *)context)->threads[batch->place->range->thread];
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++) {
        if (kept->count && ARRAY_LAST(kept)->to == stint->from && ARRAY_LAST(kept)->node == stint->node &&
            !stint->called)
            ARRAY_LAST(kept)->to = stint->to;
        else if (stint->from < stint->to || stint->called)
            ARRAY_PUSH(kept, *stint);
    }
}

static int by_start(const void *left, const void *right) {
    const Stint *a = left, *b = right;
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->to, b->to);
}

Detail *detail_new(const Code *code, const InstrRange *ranges, size_t count, Task *task, Error *error) {
    Detail *detail = NEW(Detail, 1);
    *detail = (Detail){NEW(Stints, code->trace->threads.count), code->trace->threads.count};
    if (!code->trace->bundle_of && !code_replay(code, ranges, count, keep_stints, detail, task, error)) {
        detail_free(detail);
        return NULL;
    }
    for (size_t i = 0; i < detail->thread_count; i++)
        ARRAY_SORT(&detail->threads[i], by_start);
    return detail;
}

void detail_free(Detail *detail) {
    if (!detail)
        return;
    for (size_t i = 0; i < detail->thread_count; i++)
        ARRAY_FREE(&detail->threads[i]);
    free(detail->threads);
    free(detail);
}

/* False if the stints do not cover the range. */
static bool weigh_stints(const Stints *stints, InstrRange range, Map *instrs) {
    size_t i;
    BISECT(i, tried, 0, stints->count, stints->at[tried].to <= range.from);
    for (; range.from < range.to && i < stints->count && stints->at[i].from <= range.from;
         range.from = stints->at[i++].to)
        *map_at(instrs, stints->at[i].node) += MIN(stints->at[i].to, range.to) - range.from;
    return range.from >= range.to;
}

/* Each block votes for its heaviest stack. The level is the coarsest that has several blocks in the range. */
static void weigh_blocks(const Code *code, InstrRange range, Map *instrs) {
    const ThreadCode *own = code_of_thread(code, range.thread);
    for (size_t number = 0;; number++) {
        const Level level = code_level(own, number);
        const size_t first = level_find(level, range.from), last = level_find(level, range.to - 1);
        if (last - first > 2 * (size_t)BLOCK_FAN_OUT && number + 1 < own->level_ends.count)
            continue;
        for (const Block *block = level.at + first; block <= level.at + last; block++)
            *map_at(instrs, code->threads[range.thread].nodes[block->heaviest]) +=
                MIN(block->end, range.to) - MAX(block->start, range.from);
        return;
    }
}

/* False if a bundle's parts do not cover the range. Each votes for its stacks, by what the range has of it.
 */
static bool weigh_parts(const Code *code, InstrRange range, Map *instrs) {
    const ThreadCode *own = code_of_thread(code, range.thread);
    const Level parts = {own->parts.at, own->parts.count};
    for (size_t i = level_find(parts, range.from);
         range.from < range.to && i < parts.count && parts.at[i].start <= range.from;
         range.from = parts.at[i++].end) {
        const Block *part = &parts.at[i];
        const BlockEntry *entries = own->entries.at + part->first_entry;
        for (const BlockEntry *entry = entries; entry < entries + part->entry_count; entry++)
            *map_at(instrs, code->threads[range.thread].nodes[entry->node]) +=
                1 + scale_by(entry->instrs, 1000 * (MIN(part->end, range.to) - range.from),
                             part->end - part->start);
    }
    return range.from >= range.to;
}

NodeId main_stack(const Code *code, const Detail *detail, InstrRange range, bool *estimated) {
    enum { BLOCKS_ENOUGH = 4 };
    const Level finest = code_level(code_of_thread(code, range.thread), 0);
    range.to = MIN(range.to, thread_instrs(&code->trace->threads.at[range.thread]));
    if (range.from >= range.to)
        return ROOT_NODE;
    const size_t first = level_find(finest, range.from),
                 blocks = level_find(finest, range.to - 1) - first + 1;
    const bool needs_detail = blocks < BLOCKS_ENOUGH && (blocks > 1 || finest.at[first].entry_count > 1);
    Map instrs = {0};
    if (!needs_detail || !detail || !weigh_stints(&detail->threads[range.thread], range, &instrs)) {
        *estimated |= needs_detail;
        map_free(&instrs);
        if (!needs_detail || !weigh_parts(code, range, &instrs)) {
            map_free(&instrs);
            weigh_blocks(code, range, &instrs);
        }
    }
    const NodeId node = heaviest_stack(code->nodes.at, &instrs);
    map_free(&instrs);
    return node;
}
