#include "trace/index/scan.h"

#include "trace/index/tally.h"

#define NOTED_MARKERS                                                                                        \
    (BIT(MARKER_SIGNAL) | BITS(MARKER_TIMESTAMP, MARKER_FUNCTION) |                                          \
     BITS(MARKER_ARGUMENT, MARKER_RETURN_VALUE) | BIT(MARKER_FILE_TYPE) |                                    \
     BITS(MARKER_UNFILTERED_INSTRS, MARKER_WINDOW) | BIT(MARKER_CHUNK_END) |                                 \
     BITS(MARKER_SYSCALL, MARKER_KERNEL_CALL_END) | BITS(MARKER_SYSCALL_FAILED, MARKER_SIGNAL_NUMBER) |      \
     BITS(MARKER_INTERRUPT_START, MARKER_INTERRUPT_END))

#define NOTE_COUNT(name, types, sizeless, counts) (uint32_t)(counts).name,

typedef struct {
    Scan *scan;
    const Record *unnoted;  /* the first record that no note accounts for */
    const Record *searched; /* `last_instr_address` is right for the records before this one */
    Counts counts;
} Scanner;

const Record *last_fetch(const Record *records, size_t count) {
    while (count-- > 0) {
        const Record *record = &records[count];
        if (record_is_instruction(record) ||
            ((record->type == RECORD_MAYBE_INSTR || record->type == RECORD_REPEAT) && record->size != 0))
            return record;
    }
    return NULL;
}

static void catch_up_address(Scanner *scanner, const Record *at) {
    const Record *fetch = last_fetch(scanner->searched, (size_t)(at - scanner->searched));
    if (fetch) {
        scanner->scan->last_instr_address = record_value(fetch);
        scanner->scan->seen_instr = true;
    }
    scanner->searched = at;
}

/* The note stands for `length` records from `at`. */
static const Record *note(Scanner *scanner, NoteKind kind, Record record, const Record *at, size_t length) {
    ARRAY_PUSH(&scanner->scan->notes,
               (Note){(uint32_t)(at - scanner->unnoted), COUNTERS(NOTE_COUNT, scanner->counts) record, kind});
    scanner->counts = (Counts){0};
    scanner->unnoted = at + length;
    return scanner->unnoted;
}

static bool is_tick(const Record *record) {
    return record->type == RECORD_MARKER && (record->size | 1) == MARKER_IDLE;
}

static const Record *take_ticks(Scanner *scanner, const Record *first, const Record *end) {
    catch_up_address(scanner, first);
    const Record *at = first;
    uint32_t idles = 0;
    for (; at < end && is_tick(at); at++)
        idles += at->size & 1;
    scanner->searched = at;
    const uint32_t length = (uint32_t)(at - first);
    return note(scanner, NOTE_TICKS, (Record){.value_low = idles, .value_high = length - idles}, first,
                length);
}

/* Handles a record that the tally stopped at, and returns the next one to look at. */
static const Record *take_unusual(Scanner *scanner, const Record *at, const Record *end) {
    if (is_tick(at))
        return take_ticks(scanner, at, end);
    if (at->type == RECORD_BUNDLE) {
        scanner->counts.instrs += at->size;
    } else if (at->type == RECORD_MAYBE_INSTR) {
        catch_up_address(scanner, at);
        if (!scanner->scan->seen_instr && at->size != 0)
            return note(scanner, NOTE_UNDECIDED, *at, at, 1);
        scanner->counts.instrs += at->size != 0 && record_value(at) != scanner->scan->last_instr_address;
    } else if (at->type != RECORD_MARKER || (at->size < 64 && NOTED_MARKERS >> at->size & 1)) {
        return note(scanner, NOTE_RECORD, *at, at, 1);
    }
    return at + 1;
}

bool scan_batch(Scan *scan, const Batch *batch) {
    Tally *tally = tally_fastest();
    Scanner scanner = {.scan = scan, .unnoted = batch->at, .searched = batch->at, .counts = batch->skimmed};
    const Record *end = batch->at + batch->count;
    for (const Record *at = batch->at; at < end;) {
        if (at->type != RECORD_MARKER) /* markers come in groups */
            at += tally(at, (size_t)(end - at), &scanner.counts);
        if (at == end)
            break;
        const bool known = at->type <= RECORD_LAST_KNOWN;
        at = take_unusual(&scanner, at, end);
        if (!known)
            return false;
    }
    catch_up_address(&scanner, end);
    const uint64_t address = scan->last_instr_address;
    note(&scanner, scan->seen_instr ? NOTE_LAST_INSTR : NOTE_COUNTS_ONLY,
         (Record){.value_low = (uint32_t)address, .value_high = (uint32_t)(address >> 32)}, end, 0);
    return true;
}
