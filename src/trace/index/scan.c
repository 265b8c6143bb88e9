#include "trace/index/scan.h"

#include "trace/index/tally.h"

#define NOTED_MARKERS                                                                                        \
    (BIT(MARKER_SIGNAL) | BITS(MARKER_TIMESTAMP, MARKER_FUNCTION) | BIT(MARKER_ARGUMENT) |                   \
     BIT(MARKER_FILE_TYPE) | BITS(MARKER_VERSION, MARKER_WINDOW) | BIT(MARKER_CHUNK_END) |                   \
     BITS(MARKER_SYSCALL, MARKER_KERNEL_CALL_END) | BITS(MARKER_SYSCALL_FAILED, MARKER_SIGNAL_NUMBER))

typedef struct {
    Scan *scan;
    const Record *unnoted;  /* the first record that no note accounts for */
    const Record *searched; /* `last_instr_address` is right for the records before this one */
    Counts counts;
} Pass;

const Record *last_fetch(const Record *records, size_t count) {
    while (count-- > 0) {
        const Record *record = &records[count];
        if (record_is_instruction(record) ||
            ((record->type == RECORD_MAYBE_INSTR || record->type == RECORD_REPEAT) && record->size != 0))
            return record;
    }
    return NULL;
}

static void catch_up_address(Pass *pass, const Record *at) {
    const Record *fetch = last_fetch(pass->searched, (size_t)(at - pass->searched));
    if (fetch) {
        pass->scan->last_instr_address = record_value(fetch);
        pass->scan->seen_instr = true;
    }
    pass->searched = at;
}

/* The note stands for `length` records from `at`. */
static const Record *note(Pass *pass, NoteKind kind, Record record, const Record *at, size_t length) {
    ARRAY_PUSH(&pass->scan->notes,
               (Note){(uint32_t)(at - pass->unnoted), (uint32_t)pass->counts.instrs,
                      (uint32_t)pass->counts.loads, (uint32_t)pass->counts.stores, record, kind});
    pass->counts = (Counts){0};
    pass->unnoted = at + length;
    return pass->unnoted;
}

static bool is_tick(const Record *record) {
    return record->type == RECORD_MARKER && (record->size | 1) == MARKER_IDLE;
}

static const Record *take_ticks(Pass *pass, const Record *first, const Record *end) {
    catch_up_address(pass, first);
    const Record *at = first;
    uint32_t idles = 0;
    for (; at < end && is_tick(at); at++)
        idles += at->size & 1;
    pass->searched = at;
    const uint32_t length = (uint32_t)(at - first);
    return note(pass, NOTE_TICKS, (Record){.value_low = idles, .value_high = length - idles}, first, length);
}

/* Handles a record that the tally stopped at, and returns the next one to look at. */
static const Record *take_unusual(Pass *pass, const Record *at, const Record *end) {
    if (is_tick(at))
        return take_ticks(pass, at, end);
    if (at->type == RECORD_BUNDLE) {
        pass->counts.instrs += at->size;
    } else if (at->type == RECORD_MAYBE_INSTR) {
        catch_up_address(pass, at);
        if (!pass->scan->seen_instr && at->size != 0)
            return note(pass, NOTE_UNDECIDED, *at, at, 1);
        pass->counts.instrs += at->size != 0 && record_value(at) != pass->scan->last_instr_address;
    } else if (at->type != RECORD_MARKER || (at->size < 64 && NOTED_MARKERS >> at->size & 1)) {
        return note(pass, NOTE_RECORD, *at, at, 1);
    }
    return at + 1;
}

bool scan_batch(Scan *scan, const Batch *batch) {
    Tally *tally = tally_fastest();
    Pass pass = {.scan = scan, .unnoted = batch->at, .searched = batch->at};
    const Record *end = batch->at + batch->count;
    for (const Record *at = batch->at; at < end;) {
        if (at->type != RECORD_MARKER) /* markers come in groups */
            at += tally(at, (size_t)(end - at), &pass.counts);
        if (at == end)
            break;
        const bool known = at->type <= RECORD_LAST_KNOWN;
        at = take_unusual(&pass, at, end);
        if (!known)
            return false;
    }
    catch_up_address(&pass, end);
    const uint64_t address = scan->last_instr_address;
    note(&pass, scan->seen_instr ? NOTE_LAST_INSTR : NOTE_COUNTS_ONLY,
         (Record){.value_low = (uint32_t)address, .value_high = (uint32_t)(address >> 32)}, end, 0);
    return true;
}
