#include "model/timeline/ordered_pass.h"

#include "base/tournament.h"
#include "model/timeline/slice_iterator.h"
#include "trace/reader.h"

typedef struct {
    SliceIterator slices;
    uint64_t position, end; /* within the current slice */
    Reader *reader;         /* of its thread; NULL until it is needed */
    Batch rest;             /* that the reader gave, and that has not been visited */
} Cursor;

typedef struct {
    const Schedule *schedule;
    Cursor *cursors; /* by lane */
    Tournament due;
    /* By thread, while it is off its core: it goes on where it was, without inflating its chunk again. */
    Reader **parked;
    size_t parked_count, most_parked;
    OrderedVisitor *visit;
    void *context;
    bool enough;
    Task *task;
    Task reading; /* the readers count bytes, which is not our measure */
} OrderedPass;

static Time time_of(const OrderedPass *pass, const Cursor *cursor, uint64_t position) {
    return slice_time_of(pass->schedule, cursor->slices.whole, position);
}

static void enter_next_slice(OrderedPass *pass, uint32_t lane) {
    Cursor *cursor = &pass->cursors[lane];
    bool found;
    do
        found = iterator_next(&cursor->slices);
    while (found && !cursor->slices.part.instrs);
    cursor->position = cursor->slices.part.first_instr;
    cursor->end = slice_end_instr(&cursor->slices.part);
    tournament_set(&pass->due, lane, found ? time_of(pass, cursor, cursor->position) : NEVER);
}

static bool open_reader(OrderedPass *pass, Cursor *cursor, Error *error) {
    const ThreadId thread = cursor->slices.whole->thread;
    pass->parked_count -= pass->parked[thread] != NULL;
    cursor->reader = pass->parked[thread] ? pass->parked[thread]
                                          : reader_new(pass->schedule->trace, thread, &pass->reading);
    pass->parked[thread] = NULL;
    if (!reader_seek(cursor->reader, cursor->position, error))
        return false;
    reader_stop_at(cursor->reader, cursor->end);
    return true;
}

static void park_reader(OrderedPass *pass, Cursor *cursor) {
    Reader **place = &pass->parked[cursor->slices.whole->thread];
    if (*place || pass->parked_count == pass->most_parked) {
        reader_free(cursor->reader);
    } else {
        *place = cursor->reader;
        pass->parked_count++;
    }
    cursor->reader = NULL;
}

/* The position up to which the lane's instructions come before those of every other. */
static uint64_t end_of_turn(OrderedPass *pass, uint32_t lane) {
    const Cursor *cursor = &pass->cursors[lane];
    tournament_set(&pass->due, lane, NEVER);
    const Entrant next = tournament_winner(&pass->due);
    if (next.key == NEVER)
        return cursor->end;
    const Time limit = next.key + (lane < next.player);
    size_t end;
    GALLOP(end, position, cursor->position + 1, cursor->end, time_of(pass, cursor, position) < limit);
    return end;
}

/* Visits up to the instruction after `end`, or to the end of the slice. */
static bool take_turn(OrderedPass *pass, Cursor *cursor, uint64_t end, Error *error) {
    while (!pass->enough) {
        if (!cursor->rest.count && !reader_next(cursor->reader, &cursor->rest, error))
            return false;
        const OrderedPlace place = {cursor->slices.whole, cursor->position,
                                    time_of(pass, cursor, cursor->position)};
        const Record *records = cursor->rest.at;
        size_t count = 0;
        for (; count < cursor->rest.count &&
               !(cursor->position == end && record_is_instruction(&records[count]));
             count++)
            cursor->position += record_is_instruction(&records[count]);
        if (count == 0)
            return cursor->position == end ||
                   FAIL(error, "a trace file holds fewer instructions than its index; open the trace again");
        pass->enough = !pass->visit(pass->context, &place, records, count);
        cursor->rest.at += count;
        cursor->rest.count -= count;
    }
    return true;
}

static bool run(OrderedPass *pass, Error *error) {
    for (Entrant next; !pass->enough && (next = tournament_winner(&pass->due)).key != NEVER;) {
        Cursor *cursor = &pass->cursors[next.player];
        const uint64_t start = cursor->position;
        if ((!cursor->reader && !open_reader(pass, cursor, error)) ||
            !take_turn(pass, cursor, end_of_turn(pass, next.player), error))
            return false;
        task_advance(pass->task, cursor->position - start);
        if (cursor->position < cursor->end) {
            tournament_set(&pass->due, next.player, time_of(pass, cursor, cursor->position));
        } else if (!pass->enough) {
            assert(!cursor->rest.count);
            park_reader(pass, cursor);
            enter_next_slice(pass, next.player);
        }
    }
    return true;
}

bool pass_in_order(const Timeline *timeline, const Scope *scope, OrderedVisitor *visit, void *context,
                   const char *label, Task *task, Error *error) {
    enum { MOST_PARKED = 64 };
    const Schedule *schedule = timeline->schedule;
    if (!trace_has_records(schedule->trace, error))
        return false;
    OrderedPass pass = {schedule,
                        NEW(Cursor, schedule->lane_count),
                        tournament_new(schedule->lane_count),
                        NEW(Reader *, schedule->trace->threads.count),
                        0,
                        MIN(task_files_per_worker(task), MOST_PARKED),
                        visit,
                        context,
                        .task = task,
                        .reading = {.parent = task}};
    task_begin(task, label, scope_use(timeline, scope).sums.instrs, false);
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        pass.cursors[lane].slices = iterator_begin(&timeline->lanes[lane], scope);
        enter_next_slice(&pass, lane);
    }
    const bool ok = run(&pass, error);

    for (uint32_t lane = 0; lane < schedule->lane_count; lane++)
        reader_free(pass.cursors[lane].reader);
    for (ThreadId id = 0; id < schedule->trace->threads.count; id++)
        reader_free(pass.parked[id]);
    free((void *)pass.parked);
    free(pass.cursors);
    tournament_free(&pass.due);
    return ok;
}
