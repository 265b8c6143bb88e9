#include "code/pass/code_pass.h"

#include "base/checksum.h"
#include "code/pass/recorder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const SectionKind CODE_SECTION = {{'C', 'O', 'D', 'E'}, 4};

enum {
    MOVES_PER_BATCH = 1 << 12, /* few enough to stay in the cache between the scan and the recorder */
    MOVES_AHEAD_MAX = 1 << 20, /* a unit with this many waits for its turn */
    LEAST_UNIT_INSTRS = 1 << 16,
    TURN_POLL_NS = 50000000,
};

typedef ARRAY(ThreadId) ThreadIds;

typedef struct {
    const Trace *trace;
    Programs *programs;
    const char *cache_folder;
    bool surveys;
    PassResult *result;
    Task *task;
    ThreadIds *homed;          /* by file: the threads that start in it */
    atomic_size_t *unfinished; /* by file: how many of those are being read */
    Recorder **recorders;      /* by thread */
    atomic_uint_fast64_t *due; /* by thread: the position up to which it is recorded */
    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    atomic_bool broken; /* a unit stopped short, so no turn after it will come */
    FirstError cache_error;
} Pass;

/* A thread's instructions within one chunk. */
typedef struct {
    Pass *pass;
    InstrRange range;
    InstrRanges parts;
    Scanner scanner;
    SurveyLeg *surveyed; /* or NULL */
    bool has_turn;
    uint64_t position;
} Unit;

static const Thread *thread_of(const Pass *pass, ThreadId id) {
    return &pass->trace->threads.at[id];
}

static uint32_t home_of(const Thread *thread) {
    return thread->extents.count ? thread->extents.at[0].file : 0;
}

/* The cache */

static uint64_t inputs_of(const Pass *pass, ThreadId id) {
    const Thread *thread = thread_of(pass, id);
    uint32_t crc = 0;
    ARRAY_EACH (extent, &thread->extents) {
        const FileStamp *stamp = &pass->trace->files.at[extent->file].stamp;
        const uint64_t parts[] = {extent->in_file->start.records, extent->in_file->end_record,
                                  pass->trace->files.at[extent->file].index.facts.code_stamp};
        crc = checksum_crc32(checksum_crc32(crc, &stamp->state, sizeof stamp->state), parts, sizeof parts);
    }
    return (uint64_t)program_fingerprint(program_of(pass->programs, id)) << 32 | crc;
}

typedef struct {
    const Pass *pass;
    size_t file;
} Home;

static void write_section(Transfer *transfer, const void *content) {
    const Home *home = content;
    ARRAY_EACH (id, &home->pass->homed[home->file]) {
        ThreadCode copy = home->pass->result->threads[*id];
        thread_code_transfer(transfer, &copy);
    }
}

static void store_file(Pass *pass, size_t file) {
    Error error;
    if (pass->cache_folder && !cache_store_section(pass->cache_folder, &pass->trace->files.at[file].stamp,
                                                   CODE_SECTION, write_section, &(Home){pass, file}, &error))
        first_error_offer(&pass->cache_error, &error);
}

/* The section is copied, since the index already takes a mapping for each file and a process has only so
 * many. */
static void load_file(void *context, size_t file, uint32_t worker) {
    (void)worker;
    const Pass *pass = context;
    Section section;
    task_advance(pass->task, 1);
    if (!pass->homed[file].count ||
        !cache_map_section(pass->cache_folder, &pass->trace->files.at[file].stamp, CODE_SECTION, &section))
        return;
    Transfer transfer = section.contents;
    transfer.at = pass->result->copies.at[file] =
        memcpy(memory_zeroed(transfer.left, 1), transfer.at, transfer.left);
    cache_unmap_section(&section);
    ARRAY_EACH (id, &pass->homed[file]) {
        ThreadCode code = {0};
        thread_code_transfer(&transfer, &code);
        if (!transfer.overran && code.facts.inputs == inputs_of(pass, *id) &&
            thread_code_is_sound(&code, thread_of(pass, *id),
                                 program_module_count(program_of(pass->programs, *id))))
            pass->result->threads[*id] = code;
    }
}

/* Reading */

/* False if the turn will never come. */
static bool take_turn(Unit *unit) {
    Pass *pass = unit->pass;
    const ThreadId id = unit->range.thread;
    if (unit->has_turn)
        return true;
    pthread_mutex_lock(&pass->lock);
    while (pass->due[id] != unit->range.from && !pass->broken && !task_cancelled(pass->task)) {
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += (deadline.tv_nsec + TURN_POLL_NS) / NS_PER_SECOND;
        deadline.tv_nsec = (deadline.tv_nsec + TURN_POLL_NS) % NS_PER_SECOND;
        pthread_cond_timedwait(&pass->turn_passed, &pass->lock, &deadline);
    }
    unit->has_turn = pass->due[id] == unit->range.from;
    pthread_mutex_unlock(&pass->lock);
    if (unit->has_turn && unit->range.from == 0)
        pass->recorders[id] =
            recorder_new(program_of(pass->programs, id), pass->trace, id, &pass->result->threads[id]);
    if (unit->has_turn)
        recorder_restart(pass->recorders[id], unit->range.from);
    return unit->has_turn;
}

static bool record_moves(Unit *unit) {
    if (!take_turn(unit))
        return false;
    recorder_take(unit->pass->recorders[unit->range.thread], unit->scanner.moves.at,
                  unit->scanner.moves.count);
    unit->scanner.moves.count = 0;
    return true;
}

static bool begin_unit(void *context, Error *error) {
    (void)error;
    Unit *unit = context;
    unit->scanner = scanner_new(program_of(unit->pass->programs, unit->range.thread), unit->pass->trace,
                                unit->range.thread);
    Survey *survey = unit->pass->result->survey;
    unit->surveyed = survey ? survey_begin_leg(survey, unit->range) : NULL;
    return true;
}

static void enter_part(void *context, const PassPlace *place) {
    scanner_enter(&((Unit *)context)->scanner, place);
}

/* Of the records that were just scanned. */
static void survey_records(const Unit *unit, size_t first_move, uint64_t position) {
    const Moves *moves = &unit->scanner.moves;
    for (size_t i = first_move; i < moves->count; i++)
        if (moves->at[i].primitive)
            survey_expect(unit->surveyed, moves->at[i].position, moves->at[i].primitive);
    ARRAY_EACH (group, &unit->scanner.groups)
        position = survey_take(unit->surveyed, group, position);
}

static bool scan_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    Unit *unit = context;
    const size_t first_move = unit->scanner.moves.count;
    unit->position = scanner_take(&unit->scanner, place, records, count);
    if (unit->surveyed)
        survey_records(unit, first_move, place->before.instrs);
    const bool is_due = unit->pass->due[unit->range.thread] == unit->range.from;
    return unit->scanner.moves.count < (is_due ? MOVES_PER_BATCH : MOVES_AHEAD_MAX) || record_moves(unit);
}

static void add_contradicted(ThreadCode *code, const Map *fingerprints) {
    MAP_EACH (slot, fingerprints) {
        bool known = false;
        ARRAY_EACH (fingerprint, &code->contradicted)
            known |= *fingerprint == slot->key;
        if (!known)
            ARRAY_PUSH(&code->contradicted, slot->key);
    }
}

static void finish_thread(Pass *pass, ThreadId id) {
    ThreadCode *code = &pass->result->threads[id];
    recorder_finish(pass->recorders[id]);
    recorder_free(pass->recorders[id]);
    pass->recorders[id] = NULL;
    code->facts.inputs = inputs_of(pass, id);
    add_contradicted(code, program_rejected(program_of(pass->programs, id)));
    if (--pass->unfinished[home_of(thread_of(pass, id))] == 0)
        store_file(pass, home_of(thread_of(pass, id)));
}

static bool end_unit(void *context, Error *error) {
    (void)error; /* whatever stopped the unit has been reported */
    Unit *unit = context;
    Pass *pass = unit->pass;
    const ThreadId id = unit->range.thread;
    scanner_finish(&unit->scanner, unit->range.to);
    const bool whole = unit->position == unit->range.to && record_moves(unit);
    if (whole)
        add_contradicted(&pass->result->threads[id], &unit->scanner.differing);
    if (whole && unit->range.to == thread_instrs(thread_of(pass, id)))
        finish_thread(pass, id);
    if (unit->surveyed)
        survey_end_leg(unit->surveyed, whole ? &pass->result->threads[id] : NULL);
    scanner_free(&unit->scanner);
    pthread_mutex_lock(&pass->lock);
    if (whole)
        pass->due[id] = unit->range.to;
    else
        pass->broken = true;
    pthread_cond_broadcast(&pass->turn_passed);
    pthread_mutex_unlock(&pass->lock);
    return true;
}

void split_at_breaks(const Trace *trace, InstrRange whole, InstrRanges *ranges) {
    const Thread *thread = &trace->threads.at[whole.thread];
    const Event *events = thread->history.events.at;
    for (size_t i = thread_first_event_from(thread, whole.from);
         i < thread->history.events.count && events[i].instrs < whole.to; i++) {
        if (event_is_break(&events[i]) && events[i].instrs > whole.from) {
            ARRAY_PUSH(ranges, (InstrRange){whole.thread, whole.from, events[i].instrs});
            whole.from = events[i].instrs;
        }
    }
    ARRAY_PUSH(ranges, whole);
}

typedef ARRAY(Unit) Units;

static void plan_units(Pass *pass, ThreadId id, Units *units) {
    const uint64_t total = thread_instrs(thread_of(pass, id));
    uint64_t from = 0;
    do {
        const uint64_t within = MIN(from + LEAST_UNIT_INSTRS, total);
        size_t to;
        GALLOP(to, position, within, total, positions_share_chunk(pass->trace, id, within - 1, position));
        ARRAY_PUSH(units, (Unit){pass, {id, from, to}});
        split_at_breaks(pass->trace, ARRAY_LAST(units)->range, &ARRAY_LAST(units)->parts);
        from = to;
    } while (from < total);
}

/* Units that start early come first, so that a thread's are in order and seldom wait for each other. */
static int by_urgency(const void *left, const void *right) {
    const InstrRange *a = &((const Unit *)left)->range, *b = &((const Unit *)right)->range;
    if (a->from != b->from)
        return COMPARE(a->from, b->from);
    return a->to != b->to ? COMPARE(b->to, a->to) : COMPARE(a->thread, b->thread);
}

static bool read_threads(Pass *pass, const ThreadIds *ids, bool adopts, Error *error) {
    static const Visitor SCAN = {begin_unit, enter_part, scan_records, end_unit, .wants_encodings = true};
    Units units = {0};
    ARRAY(Route) routes = {0};
    survey_free(pass->result->survey); /* it rests on operations that may now change */
    pass->result->survey =
        pass->surveys && ids->count == pass->trace->threads.count ? survey_new(pass->trace) : NULL;
    ARRAY_EACH (id, ids) {
        ThreadCode *code = &pass->result->threads[*id];
        const Fibers fibers = adopts && code->fibers.adoptions.count ? code->fibers : (Fibers){0};
        code->fibers = fibers.adoptions.count ? (Fibers){0} : code->fibers;
        thread_code_free(code);
        code->fibers = fibers;
        pass->due[*id] = 0;
        pass->result->files_read += pass->unfinished[home_of(thread_of(pass, *id))]++ == 0;
        plan_units(pass, *id, &units);
    }
    ARRAY_SORT(&units, by_urgency);
    ARRAY_EACH (unit, &units)
        ARRAY_PUSH(&routes, (Route){unit->parts.at, unit->parts.count, unit});
    const bool ok =
        pass_run(pass->trace, routes.at, routes.count, &SCAN, "Following calls", pass->task, error) &&
        (!pass->broken ||
         FAIL(error, "a trace file holds fewer instructions than its index; open the trace again"));
    if (pass->result->survey)
        survey_finish(pass->result->survey);
    ARRAY_EACH (unit, &units)
        ARRAY_FREE(&unit->parts);
    ARRAY_FREE(&units);
    ARRAY_FREE(&routes);
    return ok;
}

static bool is_current(const Pass *pass, ThreadId id) {
    const ThreadCode *code = &pass->result->threads[id];
    bool current = code->nodes.count > 0;
    ARRAY_EACH (use, &code->modules) {
        const Binary *binary = program_module(program_of(pass->programs, id), (ModuleId)use->module).binary;
        current &= use->fingerprint == (binary ? binary_fingerprint(binary) : 0);
    }
    return current;
}

/* Each round rejects a binary or is the last. */
static bool read_until_current(Pass *pass, Error *error) {
    const size_t count = pass->trace->threads.count;
    ThreadIds stale = {0};
    do {
        stale.count = 0;
        for (ThreadId id = 0; id < count; id++)
            ARRAY_EACH (fingerprint, &pass->result->threads[id].contradicted)
                program_reject(program_of(pass->programs, id), *fingerprint);
        task_begin(pass->task, "Reading symbols", 0, false);
        for (ThreadId id = 0; id < count; id++)
            if (!is_current(pass, id))
                ARRAY_PUSH(&stale, id);
    } while (stale.count && read_threads(pass, &stale, false, error));
    const bool ok = stale.count == 0;
    ARRAY_FREE(&stale);
    return ok;
}

static bool read_with_adoptions(Pass *pass, Error *error) {
    const size_t count = pass->trace->threads.count;
    Fibers **fibers = NEW(Fibers *, count);
    bool *changed = NEW(bool, count);
    ThreadIds stale = {0};
    for (ThreadId id = 0; id < count; id++)
        fibers[id] = &pass->result->threads[id].fibers;
    fibers_adopt(pass->trace, fibers, changed);
    for (ThreadId id = 0; id < count; id++)
        if (changed[id])
            ARRAY_PUSH(&stale, id);
    const bool ok = !stale.count || read_threads(pass, &stale, true, error);
    ARRAY_FREE(&stale);
    free((void *)fibers);
    free(changed);
    return ok;
}

bool code_pass_run(const Trace *trace, Programs *programs, const char *cache_folder, bool surveys,
                   PassResult *result, Task *task, Error *error) {
    const size_t threads = trace->threads.count, files = trace->files.count;
    Pass pass = {trace,
                 programs,
                 cache_folder,
                 surveys && has_all_accesses(trace->type_bits),
                 result,
                 task,
                 NEW(ThreadIds, files),
                 NEW(atomic_size_t, files),
                 NEW(Recorder *, threads),
                 NEW(atomic_uint_fast64_t, threads),
                 PTHREAD_MUTEX_INITIALIZER,
                 PTHREAD_COND_INITIALIZER};
    *result = (PassResult){NEW(ThreadCode, threads)};
    for (size_t file = 0; file < files; file++)
        ARRAY_PUSH(&result->copies, NULL);
    for (ThreadId id = 0; id < threads; id++)
        ARRAY_PUSH(&pass.homed[home_of(&trace->threads.at[id])], id);
    task_begin(task, "Opening the cache", files, false);
    task_for_each(task, cache_folder ? files : 0, load_file, &pass);
    const bool ok =
        task_check(task, error) && read_until_current(&pass, error) && read_with_adoptions(&pass, error);
    if (pass.cache_error.failed)
        result->cache_failure = memory_format("%s", pass.cache_error.error.message);

    for (ThreadId id = 0; id < threads; id++)
        recorder_free(pass.recorders[id]);
    for (size_t file = 0; file < files; file++)
        ARRAY_FREE(&pass.homed[file]);
    free(pass.homed);
    free((void *)pass.unfinished);
    free((void *)pass.recorders);
    free((void *)pass.due);
    return ok;
}

bool code_pass_seems_cached(const Trace *trace, const char *cache_folder) {
    const Thread *longest = trace->threads.at;
    ARRAY_EACH (thread, &trace->threads)
        longest = thread_instrs(thread) > thread_instrs(longest) ? thread : longest;
    Section section;
    if (!cache_folder ||
        !cache_map_section(cache_folder, &trace->files.at[home_of(longest)].stamp, CODE_SECTION, &section))
        return false;
    cache_unmap_section(&section);
    return true;
}

void pass_result_free(PassResult *result, const Trace *trace) {
    for (size_t i = 0; result->threads && i < trace->threads.count; i++)
        thread_code_free(&result->threads[i]);
    ARRAY_EACH (copy, &result->copies)
        free(*copy);
    ARRAY_FREE(&result->copies);
    free(result->threads);
    free(result->cache_failure);
    survey_free(result->survey);
}
