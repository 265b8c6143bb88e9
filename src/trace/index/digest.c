#include "trace/index/digest.h"

#include "base/limits.h"
#include "base/map.h"
#include "base/units.h"
#include "trace/syscalls.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    TID_BITS = 48,
    CPU_BITS = 12,
    /* In a corrupt chunk, a timestamp that leaps this far is taken for garbage. */
    LEAP_FORWARD_US = 10000000,
    LEAP_BACK_US = 100000,
};

/* What the next function marker of a system call holds. */
typedef enum { NEXT_NOTHING, NEXT_FUTEX_ARGUMENT, NEXT_DESCRIPTOR, NEXT_RESULT } CallProgress;

enum { FUTEX_WORD, FUTEX_OPERATION, FUTEX_MOST_WOKEN, FUTEX_SECOND_WORD = 4, FUTEX_ARGUMENTS_READ };

struct Digest {
    FileIndex index;
    FilePosition position;
    uint64_t last_instr_address, items; /* sightings, events and extents */
    Map history_of_thread;              /* thread record's value -> history + 1 */
    uint64_t cpus_seen[LIMIT_CPUS / 64];

    History *history;  /* NULL between threads */
    FileExtent extent; /* open while `history` is set */
    uint64_t waits, unowned_from_record;
    bool introduced, on_no_thread;

    bool drop_timestamp, drop_cpu, after_rseq_abort, after_hole;
    uint64_t next_chunk_number, named_tid;
    CallProgress next;
    uint64_t futex_arguments[FUTEX_ARGUMENTS_READ]; /* of the latest futex call */
    size_t argument_count;
    struct {
        size_t sighting; /* 0: the chunk has no leap */
        uint64_t record;
    } leap;
};

Digest *digest_new(StreamFacts facts, uint64_t code_stamp) {
    Digest *digest = NEW(Digest, 1);
    digest->index.facts = (FileFacts){.code_stamp = code_stamp,
                                      .container = (uint16_t)facts.container,
                                      .is_raw = facts.is_raw,
                                      .narrow = facts.narrow};
    digest->index.facts.version = facts.lost_header ? VERSION_NEWEST_KNOWN : 0;
    digest->named_tid = facts.named_tid;
    return digest;
}

void digest_free(Digest *digest) {
    if (!digest)
        return;
    file_index_free(&digest->index);
    map_free(&digest->history_of_thread);
    free(digest);
}

void digest_begin_chunk(Digest *digest, uint64_t number) {
    FileFacts *facts = &digest->index.facts;
    if (number > digest->next_chunk_number) {
        facts->first_missing_chunk = facts->holes++ ? facts->first_missing_chunk : digest->next_chunk_number;
        facts->missing_chunks += number - digest->next_chunk_number;
        /* What the chunk opens with repeats nothing that is here, and tells when its first span starts. */
        digest->drop_timestamp = digest->drop_cpu = false;
        digest->after_hole = true;
    }
    digest->next_chunk_number = number + 1;
    ARRAY_PUSH(&digest->index.chunks,
               (Chunk){digest->position, digest->last_instr_address, digest->drop_timestamp});
    digest->leap.sighting = 0;
}

void digest_skimmed(Digest *digest, const Batch *batch) {
    FileIndex *index = &digest->index;
    index->facts.unknown_instrs += batch->unknown_instrs;
    if (!batch->point)
        return;
    digest_begin_chunk(digest, digest->next_chunk_number);
    ARRAY_PUSH(&index->points, *batch->point);
    ARRAY_LAST(&index->points)->window_start = index->windows.count;
    ARRAY_RESERVE(&index->windows, index->windows.count + batch->point->window_bytes);
    memcpy(index->windows.at + index->windows.count, batch->window, batch->point->window_bytes);
    index->windows.count += batch->point->window_bytes;
}

/* Extents */

static void close_extent(Digest *digest) {
    const History *history = digest->history;
    if (!history)
        return;
    FileExtent *extent = &digest->extent;
    extent->end_record = digest->index.facts.is_raw ? UINT64_MAX : digest->position.records;
    extent->counts = counts_subtract(history->facts.total, extent->history_before);
    extent->end_sighting = (uint32_t)history_sightings(history);
    extent->end_event = (uint32_t)history->events.count;
    if (!counts_equal(extent->counts, (Counts){0}) || extent->exits ||
        extent->end_sighting > extent->first_sighting || extent->end_event > extent->first_event) {
        ARRAY_PUSH(&digest->index.extents, *extent);
        digest->items++;
        digest->introduced = false;
    } else {
        digest->waits += extent->waits_before;
    }
    digest->unowned_from_record = extent->end_record;
    digest->history = NULL;
}

static void open_extent(Digest *digest, size_t history_index) {
    History *history = digest->history = &digest->index.histories.at[history_index];
    digest->extent = (FileExtent){
        .start = {digest->unowned_from_record, digest->position.counts},
        .history_before = history->facts.total,
        .tick = digest->index.facts.ticks,
        .waits_before = digest->waits,
        .history = (uint32_t)history_index,
        .first_sighting = (uint32_t)history_sightings(history),
        .first_event = (uint32_t)history->events.count,
        .introduced = digest->introduced,
    };
    digest->waits = 0;
    digest->next = NEXT_NOTHING;
}

static void switch_to_thread(Digest *digest, uint64_t id) {
    FileIndex *index = &digest->index;
    digest->on_no_thread = id == (index->facts.narrow ? UINT32_MAX : UINT64_MAX);
    if (digest->on_no_thread) {
        close_extent(digest);
        return;
    }
    uint64_t *known = map_at(&digest->history_of_thread, id);
    const History *history = *known ? &index->histories.at[*known - 1] : NULL;
    if (history && history == digest->history && !history->facts.exited)
        return;
    close_extent(digest);
    if (!history || history->facts.exited) {
        const HistoryFacts facts = {.tid = id & (BIT(TID_BITS) - 1), .workload = (uint32_t)(id >> TID_BITS)};
        ARRAY_PUSH(&index->histories, (History){.facts = facts});
        *known = index->histories.count;
    }
    open_extent(digest, *known - 1);
}

/* Work with no thread record before it goes on with the previous thread, or else belongs to the tid in
 * the file's name, if that was needed, or to 0. */
static History *current_history(Digest *digest) {
    if (!digest->history && digest->index.histories.count)
        open_extent(digest, digest->extent.history);
    else if (!digest->history)
        switch_to_thread(digest, digest->named_tid);
    digest->on_no_thread = false;
    return &digest->index.histories.at[digest->extent.history];
}

static void add_counts(Digest *digest, Counts counts) {
    if (counts_equal(counts, (Counts){0}))
        return;
    HistoryFacts *facts = &current_history(digest)->facts;
    facts->total = counts_add(facts->total, counts);
    digest->position.counts = counts_add(digest->position.counts, counts);
    digest->index.facts.ticks += counts.instrs;
}

/* Sightings */

static bool add_sighting(Digest *digest, uint64_t timestamp_us, Error *error) {
    History *history = current_history(digest);
    FileFacts *facts = &digest->index.facts;
    const size_t sighting = history_sightings(history);
    uint16_t cpu = 0;
    if (sighting > 0) {
        const uint64_t previous_us = column_get(&history->timestamp_us, sighting - 1);
        timestamp_us = timestamp_unwrapped(timestamp_us, previous_us, facts->narrow);
        const int64_t distance_us = (int64_t)(timestamp_us - column_get(&history->timestamp_us, 0));
        if (distance_us > LIMIT_TIMESTAMP_DISTANCE_US || distance_us < -LIMIT_TIMESTAMP_DISTANCE_US)
            return FAIL(error, "timestamp %" PRIu64 " is over 25 days from the first", timestamp_us);
        const int64_t step_us = (int64_t)(timestamp_us - previous_us);
        if (step_us < 0) {
            facts->steps_back++;
            facts->longest_step_back_us = MAX(facts->longest_step_back_us, (uint64_t)-step_us);
        }
        if (!digest->leap.sighting && !digest->after_hole &&
            (step_us > LEAP_FORWARD_US || step_us < -LEAP_BACK_US)) {
            digest->leap.sighting = sighting;
            digest->leap.record = digest->position.records;
        }
        cpu = history->place.at[sighting - 1] & PLACE_CPU_MASK; /* until its own marker comes */
    }
    history_add_sighting(history, timestamp_us, history->facts.total, cpu);
    digest->items++;
    return true;
}

static void set_cpu(Digest *digest, uint64_t value) {
    History *history = digest->history;
    if ((uint32_t)value == UINT32_MAX || !history || history_sightings(history) == 0)
        return;
    const uint32_t cpu = value & PLACE_CPU_MASK;
    for (size_t sighting = history->facts.has_cpu ? history_sightings(history) - 1 : 0;
         sighting < history_sightings(history); sighting++)
        history->place.at[sighting] =
            (uint16_t)((history->place.at[sighting] & ~(uint32_t)PLACE_CPU_MASK) | cpu);
    history->facts.has_cpu = true;
    if (!(digest->cpus_seen[cpu / 64] & BIT(cpu % 64)))
        ARRAY_PUSH(&digest->index.cpus, (CpuPlace){cpu, (uint32_t)(value >> CPU_BITS)});
    digest->cpus_seen[cpu / 64] |= BIT(cpu % 64);
}

static void mark_span(History *history, PlaceBit bit) {
    if (history_sightings(history))
        *ARRAY_LAST(&history->place) |= (uint16_t)bit;
}

/* Events */

static Event *add_event(Digest *digest, EventKind kind, uint64_t value) {
    History *history = current_history(digest);
    ARRAY_PUSH(&history->events, (Event){history->facts.total.instrs, value,
                                         (uint32_t)history_sightings(history), NO_NUMBER, (uint8_t)kind, 0});
    digest->items++;
    return ARRAY_LAST(&history->events);
}

/* The event of this kind that the marker being read adds to: one with no instruction since. */
static Event *open_event(Digest *digest, EventKind kind) {
    const History *history = digest->history;
    for (size_t back = 1; history && back <= MIN(history->events.count, 4); back++) {
        Event *event = &history->events.at[history->events.count - back];
        if (event->kind == kind)
            return event->instrs == history->facts.total.instrs ? event : NULL;
    }
    return NULL;
}

static uint16_t event_number(uint64_t value) {
    return (uint16_t)MIN(value, NO_NUMBER);
}

static Event *add_call(Digest *digest, CallFlag flag) {
    Event *call = flag == CALL_MAY_BLOCK ? open_event(digest, EVENT_CALL) : NULL;
    if (!call || call->flags & CALL_MAY_BLOCK || call->sightings != history_sightings(digest->history))
        call = add_event(digest, EVENT_CALL, 0);
    call->flags |= (uint8_t)flag;
    mark_span(digest->history, PLACE_CALL);
    return call;
}

/* The latest system call, unless the thread has run its own code since. Kernel code may lie between. */
static Event *returning_call(Digest *digest) {
    enum { MOST_EVENTS_BETWEEN = 64 };
    const History *history = digest->history;
    const size_t count = history ? history->events.count : 0;
    if (count == 0 || history->events.at[count - 1].instrs != history->facts.total.instrs)
        return NULL;
    for (size_t back = 1; back <= MIN(count, MOST_EVENTS_BETWEEN); back++)
        if (history->events.at[count - back].kind == EVENT_CALL)
            return &history->events.at[count - back];
    return NULL;
}

/* A traced system call has a function marker before its arguments, and another before its result. */
static void read_function(Digest *digest, uint64_t id) {
    const FileFacts *facts = &digest->index.facts;
    const uint64_t base = syscall_function_base(facts->narrow);
    Event *call = id >= base ? returning_call(digest) : NULL;
    if (call && call->number == NO_NUMBER)
        call->number = event_number(id - base);
    if (!call || call->number != event_number(id - base))
        digest->next = NEXT_NOTHING;
    else if (call->value == 0 && syscall_is_futex(architecture_of(facts->type_bits), id - base))
        digest->next = NEXT_FUTEX_ARGUMENT;
    else
        digest->next = call->value == 0 && architecture_of(facts->type_bits) != ARCH_UNKNOWN ? NEXT_DESCRIPTOR
                                                                                             : NEXT_RESULT;
    if (digest->next == NEXT_FUTEX_ARGUMENT)
        digest->argument_count = 0;
}

static void read_argument(Digest *digest, uint64_t value) {
    static const uint8_t FLAGS[] = {[FUTEX_WAITS] = CALL_FUTEX_WAIT,
                                    [FUTEX_WAKES] = CALL_FUTEX_WAKE,
                                    [FUTEX_HANDS_OVER] = CALL_FUTEX_WAKE};
    Event *call = digest->next == NEXT_NOTHING ? NULL : returning_call(digest);
    if (call && digest->next == NEXT_DESCRIPTOR) {
        call->value = value < UINT16_MAX ? value + 1 : UINT16_MAX;
        digest->next = NEXT_RESULT;
    }
    if (!call || digest->next != NEXT_FUTEX_ARGUMENT)
        return;
    if (digest->argument_count == FUTEX_WORD)
        call->value = address_untagged(architecture_of(digest->index.facts.type_bits), value);
    if (digest->argument_count == FUTEX_OPERATION)
        call->flags |=
            (uint8_t)(FLAGS[futex_effect(value)] | (futex_is_private(value) ? 0 : CALL_FUTEX_SHARED));
    digest->futex_arguments[digest->argument_count++] = value;
    if (digest->argument_count == FUTEX_ARGUMENTS_READ)
        digest->next = NEXT_RESULT;
}

/* Most wakes wake one waiter or none, and need no further event. */
static void add_wake_events(Digest *digest, uint64_t woken) {
    const uint64_t *arguments = digest->futex_arguments;
    const SecondWord second = digest->argument_count == FUTEX_ARGUMENTS_READ
                                  ? futex_second_word(arguments[FUTEX_OPERATION])
                                  : SECOND_WORD_NONE;
    if (woken > 1)
        add_event(digest, EVENT_WOKE, woken);
    if (second == SECOND_WORD_NONE)
        return;
    Event *event = add_event(
        digest, EVENT_SECOND_WORD,
        address_untagged(architecture_of(digest->index.facts.type_bits), arguments[FUTEX_SECOND_WORD]));
    event->number = (uint16_t)MIN((uint32_t)arguments[FUTEX_MOST_WOKEN], UINT16_MAX);
    event->flags = second == SECOND_WORD_MOVED_TO ? CALL_FUTEX_WAIT : 0;
}

static void read_result(Digest *digest, uint64_t value) {
    enum { HIGHEST_ERRNO = 4095, TIMED_OUT = 110 };
    Event *call = digest->next == NEXT_NOTHING ? NULL : returning_call(digest);
    const int64_t result = digest->index.facts.narrow ? (int32_t)value : (int64_t)value;
    digest->next = NEXT_NOTHING;
    if (call && result < 0 && result >= -HIGHEST_ERRNO)
        call->flags |= result == -TIMED_OUT ? CALL_FAILED | CALL_TIMED_OUT : CALL_FAILED;
    if (!call || !(call->flags & CALL_FUTEX_WAKE) ||
        futex_effect(digest->futex_arguments[FUTEX_OPERATION]) != FUTEX_WAKES)
        return;
    if (result == 0)
        call->flags |= CALL_WOKE_NOBODY;
    else if (result > 0)
        add_wake_events(digest, (uint64_t)result);
}

static void add_kernel_event(Digest *digest, EventKind kind, KernelCause cause) {
    add_event(digest, kind, 0)->number = (uint16_t)cause;
}

static void read_window(Digest *digest, uint64_t number) {
    History *history = current_history(digest);
    if (history->facts.last_window == number + 1)
        return;
    if (history->facts.last_window)
        mark_span(history, PLACE_AFTER_UNTRACED);
    else
        history->facts.first_window = number + 1;
    history->facts.last_window = number + 1;
    add_event(digest, EVENT_WINDOW, number);
}

static bool spend(bool *flag) {
    const bool was_set = *flag;
    *flag = false;
    return was_set;
}

static bool read_timestamp(Digest *digest, uint64_t value, Error *error) {
    if (spend(&digest->drop_timestamp) || digest->on_no_thread)
        return true;
    if (!add_sighting(digest, value, error))
        return false;
    if (spend(&digest->after_hole) && history_sightings(digest->history) > 1) {
        mark_span(digest->history, PLACE_AFTER_UNTRACED);
        add_event(digest, EVENT_HOLE, 0);
    }
    return true;
}

static bool read_marker(Digest *digest, MarkerKind kind, uint64_t value, Error *error) {
    const bool after_rseq_abort = spend(&digest->after_rseq_abort);
    Event *event;
    switch (kind) {
    case MARKER_TIMESTAMP: return read_timestamp(digest, value, error);
    case MARKER_CPU:
        if (!spend(&digest->drop_cpu))
            set_cpu(digest, value);
        break;
    case MARKER_CHUNK_END: digest->drop_timestamp = digest->drop_cpu = true; break;
    case MARKER_FILE_TYPE: digest->index.facts.type_bits |= value; break;
    case MARKER_VERSION: digest->index.facts.version = value; break;
    case MARKER_WINDOW: read_window(digest, value); break;
    case MARKER_SYSCALL: add_call(digest, CALL_COUNTED)->number = event_number(value); break;
    case MARKER_MAYBE_BLOCKING: add_call(digest, CALL_MAY_BLOCK); break;
    case MARKER_SYSCALL_FAILED:
        if ((event = returning_call(digest)))
            event->flags |= CALL_FAILED;
        break;
    case MARKER_FUNCTION: read_function(digest, value); break;
    case MARKER_ARGUMENT: read_argument(digest, value); break;
    case MARKER_RETURN_VALUE: read_result(digest, value); break;
    case MARKER_UNFILTERED_INSTRS:
        if (digest->history)
            digest->history->facts.unfiltered_instrs = MAX(digest->history->facts.unfiltered_instrs, value);
        break;
    case MARKER_HAND_OFF: add_event(digest, EVENT_HAND_OFF, value); break;
    case MARKER_PARK: add_event(digest, EVENT_PARK, 0); break;
    case MARKER_UNPARK: add_event(digest, EVENT_UNPARK, value); break;
    case MARKER_TIMEOUT: add_event(digest, EVENT_TIMEOUT, value); break;
    case MARKER_KERNEL_CALL_START: add_kernel_event(digest, EVENT_KERNEL_ENTER, KERNEL_CALL); break;
    case MARKER_KERNEL_CALL_END: add_kernel_event(digest, EVENT_KERNEL_LEAVE, KERNEL_CALL); break;
    case MARKER_KERNEL_SWITCH_START: add_kernel_event(digest, EVENT_KERNEL_ENTER, KERNEL_SWITCH); break;
    case MARKER_KERNEL_SWITCH_END: add_kernel_event(digest, EVENT_KERNEL_LEAVE, KERNEL_SWITCH); break;
    case MARKER_INTERRUPT_START: add_kernel_event(digest, EVENT_KERNEL_ENTER, KERNEL_INTERRUPT); break;
    case MARKER_INTERRUPT_END: add_kernel_event(digest, EVENT_KERNEL_LEAVE, KERNEL_INTERRUPT); break;
    case MARKER_RSEQ_ABORT: digest->after_rseq_abort = true; break;
    case MARKER_SIGNAL:
        if (!after_rseq_abort)
            add_event(digest, EVENT_SIGNAL, 0);
        break;
    case MARKER_SIGNAL_NUMBER:
        if ((event = open_event(digest, EVENT_SIGNAL)))
            event->number = event_number(value);
        break;
    default: break;
    }
    return true;
}

static bool read_record(Digest *digest, const Record *record, Error *error) {
    const uint64_t value = record_value(record);
    FileFacts *facts = &digest->index.facts;
    facts->has_footer = record->type == RECORD_FOOTER;
    switch (record->type) {
    case RECORD_MARKER: return read_marker(digest, (MarkerKind)record->size, value, error);
    case RECORD_THREAD: switch_to_thread(digest, value); break;
    case RECORD_PID:
        if (digest->history)
            digest->history->facts.pid = value & (BIT(TID_BITS) - 1);
        break;
    case RECORD_THREAD_EXIT:
        if (digest->history)
            digest->extent.exits = digest->history->facts.exited = 1;
        break;
    case RECORD_HEADER:
        close_extent(digest);
        facts->version = value;
        digest->introduced = true;
        break;
    case RECORD_FOOTER: break;
    default:
        return FAIL(error, "record %s has the unknown type %u",
                    format_count(digest->position.records + 1).text, record->type);
    }
    return true;
}

#define NOTED_COUNT(name, types, sizeless, note) (note)->name,

static bool read_note(Digest *digest, const Note *note, Error *error) {
    add_counts(digest, (Counts){COUNTERS(NOTED_COUNT, note)});
    digest->position.records += note->records;
    const uint64_t value = record_value(&note->record);
    switch (note->kind) {
    case NOTE_RECORD:
        if (!read_record(digest, &note->record, error))
            return false;
        digest->position.records++;
        break;
    case NOTE_TICKS:
        close_extent(digest);
        digest->waits += note->record.value_high;
        digest->index.facts.ticks += (uint64_t)note->record.value_low + note->record.value_high;
        digest->position.records += (uint64_t)note->record.value_low + note->record.value_high;
        digest->unowned_from_record = digest->position.records;
        break;
    case NOTE_UNDECIDED:
        add_counts(digest, (Counts){.instrs = value != digest->last_instr_address});
        digest->position.records++;
        break;
    case NOTE_LAST_INSTR: digest->last_instr_address = value; break;
    case NOTE_COUNTS_ONLY: break;
    }
    return true;
}

bool digest_notes(Digest *digest, const Note *notes, size_t count, Error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!read_note(digest, &notes[i], error))
            return false;
        if (digest->items >= LIMIT_TIMESTAMPS_PER_FILE)
            return FAIL(error, "it passes the limit of %s timestamps and events in one file",
                        format_count(LIMIT_TIMESTAMPS_PER_FILE).text);
        if (digest->index.histories.count > LIMIT_THREADS)
            return FAIL(error, "it passes the limit of %s threads", format_count(LIMIT_THREADS).text);
    }
    return true;
}

/* A garbled timestamp would stretch the time axis of every other thread, so the thread ends before it. */
static void cut_at_leap(Digest *digest) {
    if (digest->leap.sighting && digest->history && digest->index.histories.count == 1 &&
        digest->index.extents.count == 0) {
        history_cut(digest->history, digest->leap.sighting);
        digest->extent.exits = false;
        digest->position = (FilePosition){digest->leap.record, digest->history->facts.total};
    }
}

FileIndex digest_finish(Digest *digest, StreamStatus ending, const char *cause) {
    if (ending == STREAM_CORRUPT)
        cut_at_leap(digest);
    close_extent(digest);
    FileIndex index = digest->index;
    digest->index = (FileIndex){0};
    index.facts.trailing_waits = digest->waits;
    ARRAY_EACH (history, &index.histories)
        history_sum_events(history);
    const uint64_t instrs = digest->position.counts.instrs;
    if (ending != STREAM_END)
        snprintf(index.facts.damage, sizeof index.facts.damage, "%.340s; kept the first %.20s instruction%s",
                 cause, format_compact((double)instrs).text, instrs == 1 ? "" : "s");
    return index;
}

FileIndex digest_so_far(const Digest *digest) {
    Digest copy = *digest;
    copy.index = file_index_copy(&digest->index);
    copy.index.facts.has_footer = true;
    copy.history =
        digest->history ? &copy.index.histories.at[digest->history - digest->index.histories.at] : NULL;
    return digest_finish(&copy, STREAM_END, NULL);
}
