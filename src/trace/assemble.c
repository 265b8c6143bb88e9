#include "trace/assemble.h"

#include "base/files.h"
#include "base/limits.h"
#include "trace/runs.h"

#include <string.h>

/* Histories or extents that may be parts of one thread, with what orders them. */
typedef struct {
    uint32_t workload, file, history;
    uint64_t tid, order;
    const FileExtent *in_file; /* NULL: the whole history */
} Part;

typedef struct {
    Trace *trace;
    ARRAY(Part) parts;
    bool has_raw; /* so a thread may go on in another program, and only time orders its parts */

    uint64_t **shifts_us;  /* [file][history]: added to its timestamps */
    size_t **next_extent;  /* [file][extent]: the next of the same history, or 0 */
    size_t **first_extent; /* [file][history]: plus 1; 0 if it has none */
} Assembly;

/* The parts of one thread, and where it first appears. */
typedef struct {
    const Part *parts;
    size_t count;
    uint64_t appearance;
} Group;

static const History *history_of(const Trace *trace, const Part *part) {
    return &trace->files.at[part->file].index.histories.at[part->history];
}

/* Clocks */

static Lives lives_of(const Trace *trace, size_t first_file, size_t end_file) {
    Lives lives = {0};
    for (const TraceFile *file = &trace->files.at[first_file]; file < &trace->files.at[end_file]; file++) {
        ARRAY_EACH (history, &file->index.histories) {
            const size_t count = history_sightings(history);
            if (count)
                ARRAY_PUSH(&lives, (Life){file, history, column_get(&history->timestamp_us, 0),
                                          column_get(&history->timestamp_us, count - 1)});
        }
    }
    return lives;
}

static int by_start(const void *a, const void *b) {
    return COMPARE(((const Life *)a)->start_us, ((const Life *)b)->start_us);
}

/* A 32-bit clock is a circle of 72 minutes, and each life an arc on it. The recording starts where the
 * longest stretch that no arc covers ends; if all is covered, with the longest life. `lives` are in order of
 * start. */
static uint64_t start_on_circle(const Lives *lives) {
    const int64_t turn_us = (int64_t)BIT(32);
    const Life *first = lives->at;
    int64_t covered_us = 0, widest_us = 0;
    ARRAY_EACH (life, lives) {
        covered_us = MAX(covered_us, (int64_t)life->end_us);
        first = life->end_us - life->start_us > first->end_us - first->start_us ? life : first;
    }
    covered_us -= turn_us; /* as seen from the next turn */
    ARRAY_EACH (life, lives) {
        if ((int64_t)life->start_us - covered_us > widest_us) {
            widest_us = (int64_t)life->start_us - covered_us;
            first = life;
        }
        covered_us = MAX(covered_us, (int64_t)life->end_us);
    }
    return first->start_us;
}

/* Each 32-bit history was unwrapped alone; this brings them to the same turn of the clock. */
static void align_clocks(const Assembly *assembly, Lives *lives) {
    ARRAY_SORT(lives, by_start);
    const bool any_narrow = lives->count && lives->at[0].file->index.facts.narrow;
    const Life *wide = any_narrow && !ARRAY_LAST(lives)->file->index.facts.narrow ? ARRAY_LAST(lives) : NULL;
    /* A 32-bit child of a 64-bit program lies within half a turn of it. */
    const uint64_t first_us = wide         ? wide->start_us - BIT(31)
                              : any_narrow ? BIT(32) + start_on_circle(lives)
                                           : 0;
    ARRAY_EACH (life, lives) {
        const FileIndex *index = &life->file->index;
        const uint64_t shift_us =
            index->facts.narrow ? first_us + (uint32_t)(life->start_us - first_us) - life->start_us : 0;
        assembly->shifts_us[life->file - assembly->trace->files.at][life->history - index->histories.at] =
            shift_us;
        life->start_us += shift_us;
        life->end_us += shift_us;
    }
    if (any_narrow)
        ARRAY_SORT(lives, by_start);
}

static void check_runs(Trace *trace, Lives *lives) {
    Text message = {0};
    const RunVerdict verdict = trace->core_sharded ? RUNS_ONE : runs_judge(lives, &message);
    if (verdict != RUNS_ONE)
        trace_warn(trace, false, "%s", message.at);
    if (verdict == RUNS_SEPARATE && !trace->separate_runs)
        trace->separate_runs = memory_format("%s", message.at);
    ARRAY_FREE(&message);
}

static bool is_near(uint64_t a_us, uint64_t b_us) {
    return (a_us > b_us ? a_us - b_us : b_us - a_us) <= LIMIT_TIMESTAMP_DISTANCE_US;
}

/* Parts */

static void link_extents(const Assembly *assembly, size_t file) {
    const FileIndex *index = &assembly->trace->files.at[file].index;
    for (size_t i = index->extents.count; i-- > 0;) {
        size_t *first = &assembly->first_extent[file][index->extents.at[i].history];
        assembly->next_extent[file][i] = *first;
        *first = i + 1;
    }
}

static void list_parts(Assembly *assembly, uint32_t file, uint32_t first_workload, uint64_t usual_start_us) {
    Trace *trace = assembly->trace;
    const FileIndex *index = &trace->files.at[file].index;
    const bool sharded = file_index_core_sharded(index);
    bool warned = false;
    link_extents(assembly, file);
    for (uint32_t i = 0; i < index->histories.count; i++) {
        const History *history = &index->histories.at[i];
        if (history_sightings(history) &&
            !is_near(column_get(&history->timestamp_us, 0) + assembly->shifts_us[file][i], usual_start_us)) {
            if (!warned)
                trace_warn(trace, true,
                           "%s: left out, as it starts over 25 days from the other files; "
                           "name another recording with --workload",
                           trace->files.at[file].path);
            warned = true;
            continue;
        }
        const Part whole = {first_workload + history->facts.workload,
                            file,
                            i,
                            history->facts.tid,
                            assembly->has_raw && history_sightings(history)
                                ? column_get(&history->timestamp_us, 0)
                                : history->facts.first_window,
                            NULL};
        /* Version 1 opens with a thread record of 0, which only holds a place. */
        if (!sharded && ((i == 0 && index->extents.count == 0) || assembly->first_extent[file][i]))
            ARRAY_PUSH(&assembly->parts, whole);
        for (size_t in_file = assembly->first_extent[file][i]; sharded && in_file;
             in_file = assembly->next_extent[file][in_file - 1]) {
            Part part = whole;
            part.in_file = &index->extents.at[in_file - 1];
            part.order = 2 * part.in_file->tick + (part.in_file->counts.instrs > 0 || part.in_file->exits);
            ARRAY_PUSH(&assembly->parts, part);
        }
    }
}

static int by_thread_then_order(const void *left, const void *right) {
    const Part *a = left, *b = right;
    if (a->workload != b->workload)
        return COMPARE(a->workload, b->workload);
    if (a->tid != b->tid)
        return COMPARE(a->tid, b->tid);
    if (a->order != b->order)
        return COMPARE(a->order, b->order);
    if (a->file != b->file)
        return COMPARE(a->file, b->file);
    return a->history != b->history ? COMPARE(a->history, b->history) : COMPARE(a->in_file, b->in_file);
}

/* A tid goes on as one thread on another core, in the folder of a later window, or after exec. Otherwise it
 * was reused.
 */
static bool continues(const Trace *trace, const Part *before, const Part *part) {
    if (before->workload != part->workload || before->tid != part->tid)
        return false;
    if (before->in_file && part->in_file)
        return !(before->in_file->exits && part->in_file->introduced);
    const HistoryFacts *earlier = &history_of(trace, before)->facts, *later = &history_of(trace, part)->facts;
    return earlier->pid == later->pid &&
           ((earlier->last_window && earlier->last_window < later->first_window) ||
            file_index_may_end_in_exec(&trace->files.at[before->file].index)) &&
           !paths_share_folder(trace->files.at[before->file].path, trace->files.at[part->file].path);
}

/* Threads */

static void add_extents(const Assembly *assembly, Thread *thread, const Part *part) {
    const FileIndex *index = &assembly->trace->files.at[part->file].index;
    size_t next = part->in_file ? (size_t)(part->in_file - index->extents.at) + 1
                                : assembly->first_extent[part->file][part->history];
    for (; next; next = part->in_file ? 0 : assembly->next_extent[part->file][next - 1]) {
        const ThreadExtent *last = thread->extents.count ? ARRAY_LAST(&thread->extents) : NULL;
        const Counts before = last ? counts_add(last->before, last->in_file->counts) : (Counts){0};
        ARRAY_PUSH(&thread->extents, (ThreadExtent){&index->extents.at[next - 1], part->file, before});
    }
}

/* The call itself was lost with the stream's end. */
static void add_exec(History *joined) {
    enum { EXECVE_X86_64 = 59 };
    const uint32_t sightings = (uint32_t)history_sightings(joined);
    ARRAY_PUSH(&joined->events, (Event){joined->facts.total.instrs, 0, sightings, EXECVE_X86_64, EVENT_CALL});
    ARRAY_PUSH(&joined->events, (Event){joined->facts.total.instrs, 0, sightings, NO_NUMBER, EVENT_EXEC});
    if (sightings)
        *ARRAY_LAST(&joined->place) |= PLACE_CALL;
}

static void copy_extent(const Assembly *assembly, History *joined, const ThreadExtent *extent,
                        bool after_exec) {
    const FileExtent *in_file = extent->in_file;
    const FileIndex *index = &assembly->trace->files.at[extent->file].index;
    const History *source = &index->histories.at[in_file->history];
    const size_t first_sighting = history_sightings(joined);
    const Counts offset = counts_subtract(extent->before, in_file->history_before);
    for (size_t sighting = in_file->first_sighting; sighting < in_file->end_sighting; sighting++) {
        const bool new_window =
            sighting == 0 && first_sighting > 0 && !file_index_core_sharded(index) && !after_exec;
        history_add_sighting(
            joined,
            column_get(&source->timestamp_us, sighting) + assembly->shifts_us[extent->file][in_file->history],
            counts_add(history_counts(source, sighting), offset),
            (uint16_t)(source->place.at[sighting] | (new_window ? PLACE_AFTER_UNTRACED : 0)));
    }
    for (size_t i = in_file->first_event; i < in_file->end_event; i++) {
        Event event = source->events.at[i];
        event.instrs += offset.instrs;
        event.sightings = (uint32_t)(event.sightings - in_file->first_sighting + first_sighting);
        ARRAY_PUSH(&joined->events, event);
    }
    joined->facts.total = counts_add(extent->before, in_file->counts);
    joined->facts.exited = source->facts.exited;
    joined->facts.first_window = first_sighting ? joined->facts.first_window : source->facts.first_window;
    joined->facts.last_window = source->facts.last_window;
    joined->facts.unfiltered_instrs = MAX(joined->facts.unfiltered_instrs, source->facts.unfiltered_instrs);
    joined->facts.has_cpu |= source->facts.has_cpu;
    joined->facts.pid = joined->facts.pid ? joined->facts.pid : source->facts.pid;
}

/* Version 4 changed the meaning of its timestamps in October 2022 without saying so. */
static uint32_t version_of(const FileIndex *index, uint64_t origin_us) {
    const uint64_t november_2022_us = UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1667260800000000);
    if (index->facts.version == VERSION_START_TIMESTAMPS && !index->facts.narrow &&
        origin_us < november_2022_us)
        return VERSION_START_TIMESTAMPS - 1;
    return (uint32_t)MIN(index->facts.version, UINT8_MAX);
}

static Thread make_thread(const Assembly *assembly, const Group *group, uint64_t origin_us) {
    const Part *first = &group->parts[0];
    const History *source = history_of(assembly->trace, first);
    Thread thread = {.workload = first->workload, .origin_us = origin_us};
    const FileIndex *index = &assembly->trace->files.at[first->file].index;
    thread.version = version_of(index, origin_us);
    thread.architecture = architecture_of(index->facts.type_bits);
    thread.narrow = index->facts.narrow;
    for (size_t i = 0; i < group->count; i++)
        thread.has_timestamps |= history_sightings(history_of(assembly->trace, &group->parts[i])) > 0;
    thread.times_real = thread.has_timestamps && !file_index_core_sharded(index);
    for (size_t i = 0; i < group->count; i++)
        add_extents(assembly, &thread, &group->parts[i]);
    if (group->count == 1 && !first->in_file && history_sightings(source) > 0) {
        thread.history = history_borrow(source);
        thread.origin_us -= assembly->shifts_us[first->file][first->history];
        return thread;
    }
    thread.history.facts = (HistoryFacts){.tid = source->facts.tid, .pid = source->facts.pid};
    ARRAY_EACH (extent, &thread.extents) {
        const bool after_exec = extent > thread.extents.at &&
                                file_index_may_end_in_exec(&assembly->trace->files.at[extent[-1].file].index);
        if (after_exec)
            add_exec(&thread.history);
        copy_extent(assembly, &thread.history, extent, after_exec);
    }
    if (thread_sightings(&thread) == 0)
        history_add_sighting(&thread.history, origin_us, (Counts){0}, 0);
    history_sum_events(&thread.history);
    return thread;
}

static void write_label(char *label, size_t ordinal) {
    char reversed[8];
    size_t length = 0;
    for (size_t rest = ordinal + 1; rest > 0; rest = (rest - 1) / 26)
        reversed[length++] = (char)('A' + (rest - 1) % 26);
    for (size_t i = 0; i < length; i++)
        label[i] = reversed[length - 1 - i];
}

static int by_appearance(const void *a, const void *b) {
    return COMPARE(((const Group *)a)->appearance, ((const Group *)b)->appearance);
}

static bool add_threads(const Assembly *assembly, uint64_t origin_us, Error *error) {
    Trace *trace = assembly->trace;
    ARRAY(Group) groups = {0};
    ARRAY_EACH (part, &assembly->parts) {
        if (groups.count == 0 || !continues(trace, part - 1, part))
            ARRAY_PUSH(&groups, (Group){part, 0, UINT64_MAX});
        Group *group = ARRAY_LAST(&groups);
        group->count++;
        group->appearance = MIN(group->appearance, (uint64_t)part->file << 32 | part->history);
    }
    ARRAY_SORT(&groups, by_appearance);
    const bool fits = trace->threads.count + groups.count <= LIMIT_THREADS;
    for (size_t i = 0; fits && i < groups.count; i++) {
        ARRAY_PUSH(&trace->threads, make_thread(assembly, &groups.at[i], origin_us));
        write_label(ARRAY_LAST(&trace->threads)->label, trace->threads.count - 1);
    }
    ARRAY_FREE(&groups);
    return fits || FAIL(error, "%s: there are more than %s threads, which is the limit",
                        trace->files.at[0].path, format_count(LIMIT_THREADS).text);
}

static bool assemble_workload(Assembly *assembly, uint32_t first_file, uint32_t end_file, Error *error) {
    Trace *trace = assembly->trace;
    Lives lives = lives_of(trace, first_file, end_file);
    align_clocks(assembly, &lives);
    const uint64_t usual_start_us = lives.count ? lives.at[lives.count / 2].start_us : 0;
    uint64_t origin_us = usual_start_us;
    ARRAY_EACH (life, &lives)
        if (is_near(life->start_us, usual_start_us))
            origin_us = MIN(origin_us, life->start_us);
    check_runs(trace, &lives);
    ARRAY_FREE(&lives);
    if (first_file == 0)
        trace->first_timestamp_us = trace->files.at[0].index.facts.narrow ? (uint32_t)origin_us : origin_us;

    /* A core-sharded file may hold several workloads of its own. */
    uint32_t first_workload = 0;
    ARRAY_EACH (thread, &trace->threads)
        first_workload = MAX(first_workload, thread->workload + 1);
    assembly->parts.count = 0;
    for (uint32_t file = first_file; file < end_file; file++)
        list_parts(assembly, file, first_workload, usual_start_us);
    ARRAY_SORT(&assembly->parts, by_thread_then_order);
    return add_threads(assembly, origin_us, error);
}

bool assemble_threads(Trace *trace, Error *error) {
    const size_t file_count = trace->files.count;
    Assembly assembly = {
        trace, {0}, false, NEW(uint64_t *, file_count), NEW(size_t *, file_count), NEW(size_t *, file_count)};
    for (size_t file = 0; file < file_count; file++) {
        const FileIndex *index = &trace->files.at[file].index;
        assembly.has_raw |= index->facts.is_raw;
        assembly.shifts_us[file] = NEW(uint64_t, index->histories.count);
        assembly.first_extent[file] = NEW(size_t, index->histories.count);
        assembly.next_extent[file] = NEW(size_t, index->extents.count);
    }
    bool ok = true;
    for (uint32_t first = 0, end = 0; ok && first < file_count; first = end) {
        while (end < file_count && trace->files.at[end].workload == trace->files.at[first].workload)
            end++;
        ok = assemble_workload(&assembly, first, end, error);
    }
    for (size_t file = 0; file < file_count; file++) {
        free(assembly.shifts_us[file]);
        free(assembly.first_extent[file]);
        free(assembly.next_extent[file]);
    }
    free(assembly.shifts_us);
    free(assembly.first_extent);
    free(assembly.next_extent);
    ARRAY_FREE(&assembly.parts);
    return ok;
}
