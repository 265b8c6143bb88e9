#include "model/caches/reference_reader.h"

#include "model/caches/cache.h"
#include "model/caches/reuse.h"
#include "sync/traffic/traffic.h"
#include "trace/reader.h"
#include "trace/sidecars.h"

#include <string.h>

enum { PREFETCH_CODE = 9, FETCHED_SETS = 64, MOST_BYTES_PER_REFERENCE = 1 << 26 };

#define DATA_TYPES (BITS(RECORD_LOAD, PREFETCH_CODE) | BITS(32, 46))

/* Which arguments of an allocator, counted from 1, give the size as their product. */
static const struct {
    const char *ending;
    uint32_t first, last;
} ALLOCATORS[] = {{"malloc", 1, 1},
                  {"calloc", 1, 2},
                  {"realloc", 2, 2},
                  {"aligned_alloc", 2, 2},
                  {"memalign", 2, 2},
                  {"_Znwm", 1, 1},
                  {"_Znam", 1, 1},
                  {"_ZnwmSt11align_val_t", 1, 1},
                  {"_ZnamSt11align_val_t", 1, 1}};

/* A call whose return has not come yet. */
typedef struct {
    uint64_t site, bytes;
    uint32_t arguments;
} Allocating;

struct ReferenceReader {
    const ReferencePass *pass;
    ThreadId thread;
    uint32_t process, lane;
    Task *task;
    Reader *records; /* or NULL */
    RecentLines recent;
    uint64_t switched_at, site;
    uint64_t fetched[FETCHED_SETS]; /* by set, or by low bits of that: the latest line, plus 1 */

    FunctionNames names;
    bool has_names;
    size_t allocator; /* that the markers at hand are of, plus 1 */
    Allocating allocating[COUNT_OF(ALLOCATORS)];
};

ReferenceReader *reference_reader_new(const ReferencePass *pass, ThreadId thread, uint32_t process,
                                      Task *task) {
    ReferenceReader *reader = NEW(ReferenceReader, 1);
    *reader = (ReferenceReader){pass, thread, process, .task = task};
    if (pass->wants_recency)
        reader->recent =
            recent_lines_new((uint32_t)(pass->machine->levels[LEVEL_L1D].bytes / CACHE_LINE_BYTES));
    return reader;
}

void reference_reader_rest(ReferenceReader *reader) {
    reader_free(reader->records);
    reader->records = NULL;
}

void reference_reader_free(ReferenceReader *reader) {
    if (!reader)
        return;
    reference_reader_rest(reader);
    recent_lines_free(&reader->recent);
    function_names_free(&reader->names);
    free(reader);
}

static size_t allocator_of(ReferenceReader *reader, uint64_t id) {
    const Trace *trace = reader->pass->timeline->schedule->trace;
    if (!reader->has_names)
        reader->names = sidecar_function_names(trace, &trace->threads.at[reader->thread]);
    reader->has_names = true;
    const char *name = function_name(&reader->names, id);
    for (size_t i = 0; name && i < COUNT_OF(ALLOCATORS); i++)
        if (text_ends_with(name, ALLOCATORS[i].ending) && !text_ends_with(name, "posix_memalign"))
            return i + 1;
    return 0;
}

static void take_marker(ReferenceReader *reader, const Record *record, Reference now,
                        References *references) {
    const uint64_t value = record_value(record);
    if (record->size == MARKER_FUNCTION)
        reader->allocator = value < syscall_function_base(true) ? allocator_of(reader, value) : 0;
    if (!reader->allocator)
        return;
    Allocating *call = &reader->allocating[reader->allocator - 1];
    if (record->size == MARKER_RETURN_ADDRESS) {
        *call = (Allocating){value, 1};
    } else if (record->size == MARKER_ARGUMENT) {
        call->arguments++;
        call->bytes *= call->arguments >= ALLOCATORS[reader->allocator - 1].first &&
                               call->arguments <= ALLOCATORS[reader->allocator - 1].last
                           ? value
                           : 1;
    } else if (record->size == MARKER_RETURN_VALUE) {
        now.kind = REFERENCE_ALLOCATION;
        now.site = call->site;
        for (uint64_t done = 0; value && done < MIN(call->bytes, UINT32_MAX);
             done += MOST_BYTES_PER_REFERENCE) {
            now.address = word_key(reader->process, value + done);
            now.bytes =
                (uint32_t)MIN(call->bytes - done, MOST_BYTES_PER_REFERENCE) % (2 * MOST_BYTES_PER_REFERENCE);
            ARRAY_PUSH(references, now);
        }
        *call = (Allocating){0};
    }
}

static void add_fetches(ReferenceReader *reader, Reference now, uint64_t last_byte, References *references) {
    const uint64_t sets = shape_sets(reader->pass->machine->levels[LEVEL_L1I]);
    for (uint64_t line = now.address >> CACHE_LINE_BITS; sets && line <= last_byte >> CACHE_LINE_BITS;
         line++) {
        uint64_t *latest = &reader->fetched[set_of(line, sets) % FETCHED_SETS];
        now.address = line << CACHE_LINE_BITS;
        if (*latest != line + 1)
            ARRAY_PUSH(references, now);
        *latest = line + 1;
    }
}

static inline void add_accesses(ReferenceReader *reader, Reference now, uint32_t bytes, uint64_t position,
                                References *references) {
    do {
        const uint32_t part = MIN(bytes, CACHE_LINE_BYTES - (uint32_t)(now.address % CACHE_LINE_BYTES));
        const uint64_t used_at =
            reader->recent.capacity
                ? recent_lines_use(&reader->recent, now.address >> CACHE_LINE_BITS, position)
                : NOT_RECENT;
        now.bytes = part % (2 * CACHE_LINE_BYTES);
        now.recency = used_at == NOT_RECENT            ? RECENCY_NONE
                      : used_at <= reader->switched_at ? RECENCY_BEFORE_SWITCH
                                                       : RECENCY_SINCE_SWITCH;
        ARRAY_PUSH(references, now);
        now.address += part;
        bytes -= part;
    } while (bytes);
}

/* Until the caller has turned them into time, steps count instructions. */
static void take_records(ReferenceReader *reader, Batch batch, const WindowPiece *piece, Reference now,
                         References *references) {
    const Architecture architecture =
        reader->pass->timeline->schedule->trace->threads.at[reader->thread].architecture;
    uint64_t fetched_line = UINT64_MAX;
    now.site = reader->site;
    for (const Record *record = batch.at, *end = record + batch.count; record < end; record++) {
        const uint64_t value = record_value(record);
        if (record_is_instruction(record)) {
            now.site = value;
            now.instr++;
            if ((value >> CACHE_LINE_BITS == fetched_line) &
                ((value + record->size - 1) >> CACHE_LINE_BITS == fetched_line))
                continue;
            fetched_line = (value + record->size - 1) >> CACHE_LINE_BITS;
            now.kind = REFERENCE_FETCH;
            now.address = word_key(reader->process, value);
            add_fetches(reader, now, now.address + record->size - 1, references);
        } else if (record->type == PREFETCH_CODE) {
            now.kind = REFERENCE_PREFETCH_CODE;
            now.address = word_key(reader->process, value);
            add_fetches(reader, now, now.address, references);
            fetched_line = UINT64_MAX;
        } else if (record->type < 64 && DATA_TYPES >> record->type & 1) {
            now.kind = MIN(record->type, REFERENCE_PREFETCH) % 4U;
            now.address = word_key(reader->process, address_untagged(architecture, value));
            add_accesses(reader, now, MAX(record->size, 1U), piece->instrs.from + now.instr, references);
        } else if (record->type == RECORD_MARKER) {
            take_marker(reader, record, now, references);
        }
    }
    reader->site = now.site;
}

/* A batch has no timestamp inside, so its instructions come at an even pace. */
static void set_steps(const ReferenceReader *reader, const Window *window, const WindowPiece *piece,
                      uint64_t from, uint64_t to, References added) {
    const Schedule *schedule = reader->pass->timeline->schedule;
    const Time first = MAX(slice_time_of(schedule, piece->slice, from) - window->start, 0),
               last = MAX(slice_time_of(schedule, piece->slice, to - 1) - window->start, first);
    const double pace = to - from > 1 ? (double)(last - first) / (double)(to - from - 1) : 0;
    const int64_t before = (int64_t)(from - piece->instrs.from) + 1;
    ARRAY_EACH (reference, &added) {
        const int64_t since = MAX((int64_t)reference->instr - before, 0);
        reference->step = (uint32_t)((first + (Time)((double)since * pace)) >> window->step_bits);
    }
}

bool read_references(ReferenceReader *reader, Window *window, uint32_t number, References *references,
                     Error *error) {
    WindowPiece *piece = &window->pieces.at[number];
    if (piece->follows_other || piece->lane != reader->lane)
        reader->switched_at = piece->instrs.from;
    reader->lane = piece->lane;
    memset(reader->fetched, 0, sizeof reader->fetched);
    reader->records = reader->records
                          ? reader->records
                          : reader_new(reader->pass->timeline->schedule->trace, reader->thread, reader->task);
    reader_stop_at(reader->records, UINT64_MAX);
    if (!reader_seek(reader->records, piece->instrs.from, error))
        return false;
    reader_stop_at(reader->records, piece->instrs.to);
    piece->first = piece->end = references->count;
    uint64_t from = piece->instrs.from;
    for (Batch batch; reader_next(reader->records, &batch, error); piece->end = references->count) {
        if (!batch.count)
            return from == piece->instrs.to ||
                   FAIL(error, "a trace file holds fewer instructions than its index; open the trace again");
        const uint64_t to = reader_counts(reader->records).instrs;
        take_records(reader, batch, piece,
                     (Reference){.instr = (uint32_t)(from - piece->instrs.from), number}, references);
        const uint64_t first = from - (to == from && from > piece->instrs.from);
        if (references->count > piece->end)
            set_steps(reader, window, piece, first, MAX(to, first + 1),
                      (References){references->at + piece->end, references->count - piece->end});
        from = to;
    }
    return false;
}
