#include "model/caches/reference_reader.h"

#include "model/caches/cache.h"
#include "model/caches/reuse.h"
#include "trace/processes.h"
#include "trace/reader.h"
#include "trace/sidecars.h"

#include <string.h>

enum { PREFETCH_CODE = 9, FETCHED_SETS = 64, MOST_BYTES_PER_REFERENCE = 1 << 15 };

#define DATA_TYPES (BITS(RECORD_LOAD, PREFETCH_CODE - 1) | BITS(32, 46))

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
    uint64_t switched_at, site, fetch_sets;
    bool joins_pairs;               /* two lines in turn cannot evict each other */
    uint64_t fetched[FETCHED_SETS]; /* by set, or by low bits of that: the latest line, plus 1 */

    FunctionNames names;
    bool has_names;
    size_t allocator; /* that the markers at hand are of, plus 1 */
    Allocating allocating[COUNT_OF(ALLOCATORS)];
};

ReferenceReader *reference_reader_new(const ReferencePass *pass, ThreadId thread, uint32_t process,
                                      Task *task) {
    ReferenceReader *reader = NEW(ReferenceReader, 1);
    *reader = (ReferenceReader){pass,
                                thread,
                                process,
                                .task = task,
                                .fetch_sets = shape_sets(pass->machine->levels[LEVEL_L1I]),
                                pass->machine->levels[LEVEL_L1D].ways > 1};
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

/* Where the references of a batch go. It is kept apart from the reader, so that it can live in registers. */
typedef struct {
    References *list;
    Reference *next, *end;
    uint64_t site;
    uint32_t instr, piece;
} Output;

static void make_room(References *list, size_t used) {
    list->count = used;
    ARRAY_RESERVE(list, used + 1);
}

/* Until set_steps(), it has no time. */
__attribute__((always_inline)) static inline Reference *put(Output *out, ReferenceKind kind, uint64_t address,
                                                            uint32_t bytes) {
    if (out->next == out->end) {
        make_room(out->list, (size_t)(out->next - out->list->at));
        out->next = out->list->at + out->list->count;
        out->end = out->list->at + out->list->capacity;
    }
    Reference *reference = out->next++;
    reference->address = address;
    reference->site = out->site;
    reference->instr = out->instr;
    reference->piece = out->piece;
    reference->bytes = (uint16_t)bytes;
    reference->kind = (uint8_t)kind;
    return reference;
}

/* The call that it ends, if it does. */
static Allocating take_marker(ReferenceReader *reader, const Record *record) {
    const uint64_t value = record_value(record);
    if (record->size == MARKER_FUNCTION)
        reader->allocator = value < syscall_function_base(true) ? allocator_of(reader, value) : 0;
    if (!reader->allocator)
        return (Allocating){0};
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
        const Allocating ended = *call;
        *call = (Allocating){0};
        return value ? ended : *call;
    }
    return (Allocating){0};
}

__attribute__((always_inline)) static inline void
put_fetches(ReferenceReader *reader, Output *out, ReferenceKind kind, uint64_t address, uint32_t bytes) {
    const uint64_t sets = reader->fetch_sets;
    for (uint64_t line = address >> CACHE_LINE_BITS; sets && line <= (address + bytes - 1) >> CACHE_LINE_BITS;
         line++) {
        uint64_t *latest = &reader->fetched[set_of(line, sets) % FETCHED_SETS];
        if (*latest != line + 1)
            put(out, kind, line << CACHE_LINE_BITS, 1);
        *latest = line + 1;
    }
}

static inline bool goes_on(const Reference *reference, const Output *out, uint32_t kind, uint64_t address,
                           uint32_t bytes) {
    return reference->instr == out->instr && reference->piece == out->piece && reference->kind == kind &&
           address == reference->address + reference->bytes && address % CACHE_LINE_BYTES &&
           address % CACHE_LINE_BYTES + bytes <= CACHE_LINE_BYTES;
}

/* Adds the next turn of a string instruction to the references of the turn before, if that changes no cache.
 * Returns how many records it took. */
static inline size_t join_turn(const ReferenceReader *reader, const Output *out, const Record *record,
                               const Record *end) {
    Reference *last = out->next - 1;
    if (out->next - out->list->at < 2 || record == end)
        return 0;
    if (goes_on(last, out, record->type, word_key(reader->process, record_value(record)), record->size)) {
        last->bytes += record->size;
        return 1;
    }
    if (!reader->joins_pairs || record + 1 == end ||
        !goes_on(last - 1, out, record->type, word_key(reader->process, record_value(record)),
                 record->size) ||
        !goes_on(last, out, record[1].type, word_key(reader->process, record_value(record + 1)),
                 record[1].size))
        return 0;
    last[-1].bytes += record->size;
    last->bytes += record[1].size;
    return 2;
}

__attribute__((always_inline)) static inline void put_accesses(ReferenceReader *reader, Output *out,
                                                               ReferenceKind kind, uint64_t address,
                                                               uint32_t bytes, uint64_t position) {
    do {
        const uint32_t part = MIN(bytes, CACHE_LINE_BYTES - (uint32_t)(address % CACHE_LINE_BYTES));
        const uint64_t used_at = reader->recent.capacity
                                     ? recent_lines_use(&reader->recent, address >> CACHE_LINE_BITS, position)
                                     : NOT_RECENT;
        put(out, kind, address, part)->recency = used_at == NOT_RECENT            ? RECENCY_NONE
                                                 : used_at <= reader->switched_at ? RECENCY_BEFORE_SWITCH
                                                                                  : RECENCY_SINCE_SWITCH;
        address += part;
        bytes -= part;
    } while (bytes);
}

static void take_records(ReferenceReader *reader, Batch batch, uint64_t first_position, Output out) {
    const Architecture architecture =
        reader->pass->timeline->schedule->trace->threads.at[reader->thread].architecture;
    uint64_t fetched_line = UINT64_MAX;
    for (const Record *record = batch.at, *end = record + batch.count; record < end; record++) {
        const uint64_t value = record_value(record);
        if (record_is_instruction(record)) {
            out.site = value;
            out.instr++;
            if ((value >> CACHE_LINE_BITS != fetched_line) |
                ((value + record->size - 1) >> CACHE_LINE_BITS != fetched_line))
                put_fetches(reader, &out, REFERENCE_FETCH, word_key(reader->process, value), record->size);
            fetched_line = (value + record->size - 1) >> CACHE_LINE_BITS;
        } else if (record->type < 64 && DATA_TYPES >> record->type & 1) {
            put_accesses(reader, &out, MIN(record->type, REFERENCE_PREFETCH),
                         word_key(reader->process, address_untagged(architecture, value)),
                         MAX(record->size, 1U), first_position + out.instr);
        } else if (record->type == RECORD_REPEAT) {
            record += record + 1 < end && record[1].type <= RECORD_STORE
                          ? join_turn(reader, &out, record + 1, end)
                          : 0;
        } else if (record->type == PREFETCH_CODE) {
            put_fetches(reader, &out, REFERENCE_PREFETCH_CODE, word_key(reader->process, value), 1);
            fetched_line = UINT64_MAX;
        } else if (record->type == RECORD_MARKER) {
            const Allocating call = take_marker(reader, record);
            for (uint64_t done = 0; done < MIN(call.bytes, UINT32_MAX); done += MOST_BYTES_PER_REFERENCE)
                put(&out, REFERENCE_ALLOCATION, word_key(reader->process, value + done),
                    (uint32_t)MIN(call.bytes - done, MOST_BYTES_PER_REFERENCE))
                    ->site = call.site;
        }
    }
    reader->site = out.site;
    out.list->count = (size_t)(out.next - out.list->at);
}

/* A batch has no timestamp inside, so its instructions come at an even pace. */
static void set_steps(const ReferenceReader *reader, const Window *window, const WindowPiece *piece,
                      uint64_t from, uint64_t to, References added) {
    enum { FRACTION_BITS = 32 };
    const Schedule *schedule = reader->pass->timeline->schedule;
    const Time first =
                   MAX(slice_time_of(schedule, piece->slice, from) - window->start, 0) >> window->step_bits,
               last =
                   MAX(slice_time_of(schedule, piece->slice, to - 1) - window->start, 0) >> window->step_bits;
    const uint64_t pace = ((uint64_t)MAX(last - first, 0) << FRACTION_BITS) / MAX(to - from - 1, 1);
    const uint32_t before = (uint32_t)(from - piece->instrs.from) + 1;
    ARRAY_EACH (reference, &added)
        reference->step =
            (uint32_t)first + (uint32_t)((MAX(reference->instr, before) - before) * pace >> FRACTION_BITS);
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
        make_room(references, references->count);
        take_records(reader, batch, piece->instrs.from,
                     (Output){references, references->at + references->count,
                              references->at + references->capacity, reader->site,
                              (uint32_t)(from - piece->instrs.from), number});
        const uint64_t first =
            from - (from > piece->instrs.from); /* the batch may start with that one's accesses */
        if (references->count > piece->end)
            set_steps(reader, window, piece, first, MAX(to, first + 1),
                      (References){references->at + piece->end, references->count - piece->end});
        from = to;
    }
    return false;
}
