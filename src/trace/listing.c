#include "trace/listing.h"

#include "trace/sidecars.h"

#include <inttypes.h>

typedef struct {
    const PassPlace *place;
    FunctionNames functions;
    uint64_t flush_start; /* of a flush whose second record is to come */
    Text detail;
    ListingSink *sink;
    void *context;
} Wording;

typedef enum { VALUE_NONE, VALUE_DECIMAL, VALUE_HEX, VALUE_ADDRESS } ValueStyle;

static const struct {
    const char *words;
    ValueStyle value;
} MARKER_WORDS[] = {
    [MARKER_SIGNAL] = {"signal handler or abort starts; interrupted at", VALUE_ADDRESS},
    [MARKER_SIGNAL_RETURN] = {"signal handler returns from", VALUE_ADDRESS},
    [MARKER_RETURN_ADDRESS] = {"will return to", VALUE_ADDRESS},
    [MARKER_ARGUMENT] = {"argument", VALUE_HEX},
    [MARKER_RETURN_VALUE] = {"returns", VALUE_HEX},
    [MARKER_FILE_TYPE] = {"file type", VALUE_HEX},
    [10] = {"cache line size", VALUE_DECIMAL},
    [MARKER_UNFILTERED_INSTRS] = {"instructions before filtering:", VALUE_DECIMAL},
    [MARKER_VERSION] = {"trace version", VALUE_DECIMAL},
    [MARKER_RSEQ_ABORT] = {"restartable sequence aborts at", VALUE_ADDRESS},
    [MARKER_WINDOW] = {"tracing window", VALUE_DECIMAL},
    [15] = {"the next virtual address is at physical address", VALUE_ADDRESS},
    [16] = {"no physical address is known for", VALUE_ADDRESS},
    [17] = {"virtual address", VALUE_ADDRESS},
    [18] = {"page size", VALUE_DECIMAL},
    [20] = {"instructions per chunk:", VALUE_DECIMAL},
    [MARKER_CHUNK_END] = {"end of chunk", VALUE_DECIMAL},
    [22] = {"record ordinal", VALUE_DECIMAL},
    [23] = {"filtering ends here", VALUE_NONE},
    [24] = {"a restartable sequence starts; it ends at", VALUE_ADDRESS},
    [MARKER_MAYBE_BLOCKING] = {"the call may block", VALUE_NONE},
    [MARKER_KERNEL_CALL_START] = {"kernel code of the call starts", VALUE_NONE},
    [MARKER_KERNEL_CALL_END] = {"kernel code of the call ends", VALUE_NONE},
    [MARKER_BRANCH_TARGET] = {"next indirect branch goes to", VALUE_ADDRESS},
    [MARKER_SYSCALL_FAILED] = {"the call failed with errno", VALUE_DECIMAL},
    [MARKER_HAND_OFF] = {"hands the core to tid", VALUE_DECIMAL},
    [MARKER_KERNEL_SWITCH_START] = {"kernel code of a context switch starts", VALUE_NONE},
    [MARKER_KERNEL_SWITCH_END] = {"kernel code of a context switch ends", VALUE_NONE},
    [36] = {"vector length in bytes:", VALUE_DECIMAL},
    [MARKER_PARK] = {"the thread parks", VALUE_NONE},
    [MARKER_UNPARK] = {"wakes tid", VALUE_DECIMAL},
    [MARKER_TIMEOUT] = {"timeout in microseconds:", VALUE_DECIMAL},
    [41] = {"an instruction did not complete; its bytes are", VALUE_HEX},
    [MARKER_INTERRUPT_START] = {"kernel code of an interrupt or fault starts; interrupted at", VALUE_ADDRESS},
    [MARKER_INTERRUPT_END] = {"kernel code of an interrupt or fault ends", VALUE_NONE},
    [46] = {"an access was masked off; it would have been at", VALUE_ADDRESS},
};

static void word_function(Wording *wording, uint64_t id) {
    const char *name = function_name(&wording->functions, id);
    const Thread *thread = wording->place->thread;
    const uint64_t base = syscall_function_base(thread->narrow);
    if (id >= base)
        text_append(&wording->detail, "function %s", syscall_name(thread->architecture, id - base).text);
    else if (name)
        text_append(&wording->detail, "function %s", name);
    else
        text_append(&wording->detail, "function #%" PRIu64, id);
}

static void word_marker(Wording *wording, uint32_t kind, uint64_t value) {
    Text *text = &wording->detail;
    const Thread *thread = wording->place->thread;
    if (kind == MARKER_TIMESTAMP) {
        const int64_t time_us = (int64_t)(wording->place->timestamp_us - thread_timestamp_us(thread, 0)) +
                                thread_time_us(thread, 0);
        text_append(text, "timestamp %" PRIu64 " (%s)", value,
                    thread->times_real ? format_instant((double)time_us * NS_PER_US, 1e6, NS_PER_US).text
                                       : "made up");
    } else if (kind == MARKER_CPU && (uint32_t)value == UINT32_MAX) {
        text_append(text, "on an unknown CPU");
    } else if (kind == MARKER_CPU) {
        text_append(text, "on cpu%" PRIu64 ", node %" PRIu64, value & PLACE_CPU_MASK,
                    value / (PLACE_CPU_MASK + 1));
    } else if (kind == MARKER_FUNCTION) {
        word_function(wording, value);
    } else if (kind == MARKER_SYSCALL) {
        text_append(text, "system call %s", syscall_name(thread->architecture, value).text);
    } else if (kind == MARKER_SIGNAL_NUMBER) {
        text_append(text, "the signal is %s", signal_name(value).text);
    } else if (kind >= COUNT_OF(MARKER_WORDS) || !MARKER_WORDS[kind].words) {
        text_append(text, "kind %" PRIu32 ", value 0x%" PRIx64, kind, value);
    } else {
        text_append(text, "%s", MARKER_WORDS[kind].words);
        if (MARKER_WORDS[kind].value != VALUE_NONE)
            text_append(text, MARKER_WORDS[kind].value == VALUE_DECIMAL ? " %" PRIu64 : " 0x%" PRIx64, value);
    }
}

static const char *type_name(uint32_t type) {
    static const char *const NAMES[RECORD_LAST_KNOWN + 1] = {"load",
                                                             "store",
                                                             [RECORD_INSTR] = "instruction",
                                                             "jump",
                                                             "indirect jump",
                                                             "branch",
                                                             "call",
                                                             "indirect call",
                                                             "return",
                                                             "bundle",
                                                             "flush",
                                                             "flush",
                                                             "flush",
                                                             "flush",
                                                             "thread",
                                                             "thread exit",
                                                             "process",
                                                             "header",
                                                             "footer",
                                                             [RECORD_MARKER] = "marker",
                                                             "repeat",
                                                             [RECORD_SYSENTER] = "sysenter",
                                                             [RECORD_BRANCH_TAKEN] = "branch taken",
                                                             "branch not taken"};
    return type > RECORD_LAST_KNOWN ? "unknown" : NAMES[type] ? NAMES[type] : "prefetch";
}

static bool holds_address(const Record *record) {
    if (record->type == RECORD_MARKER)
        return record->size < COUNT_OF(MARKER_WORDS) && MARKER_WORDS[record->size].value == VALUE_ADDRESS;
    return record->type < RECORD_THREAD || record->type > RECORD_FOOTER;
}

static ListingLine word_record(Wording *wording, const Record *record, uint64_t instruction) {
    ListingLine line = {instruction, LINE_MARKER,          type_name(record->type),
                        "",          record_value(record), record->size};
    line.traced_address = line.address;
    if (holds_address(record))
        line.address = address_untagged(wording->place->thread->architecture, line.address);
    if (record->type == RECORD_INSTR_FLUSH_END || record->type == RECORD_DATA_FLUSH_END) {
        line.size = line.address - MIN(wording->flush_start, line.address);
        line.address -= line.size;
    }
    if (record_is_instruction(record))
        line.encoding = encodings_find(wording->place->encodings, record_value(record));
    wording->detail.count = 0;
    if (record->type == RECORD_MARKER) {
        word_marker(wording, record->size, line.address);
    } else if (record->type >= RECORD_THREAD && record->type <= RECORD_HEADER) {
        text_append(&wording->detail, "%" PRIu64, line.address & (BIT(48) - 1));
    } else if (record->type != RECORD_FOOTER) {
        line.kind = record_is_instruction(record) ? LINE_INSTRUCTION : LINE_MEMORY;
        if (record->size == 0 && record->type <= RECORD_LAST_KNOWN && INSTRUCTION_TYPES >> record->type & 1)
            line.what = "filtered out";
        text_append(&wording->detail, "0x%012" PRIx64 "  %s", line.address,
                    format_plural(line.size, "byte").text);
    }
    line.detail = text_string(&wording->detail);
    return line;
}

static bool list_batch(void *context, const PassPlace *place, const Record *records, size_t count) {
    Wording *wording = context;
    wording->place = place;
    uint64_t instruction = place->before.instrs;
    for (const Record *record = records; record < records + count; record++) {
        instruction += record_is_instruction(record);
        if (record->type == RECORD_ENCODING)
            continue;
        const ListingLine line = word_record(wording, record, instruction);
        if (record->size == 0 && (record->type == RECORD_INSTR_FLUSH || record->type == RECORD_DATA_FLUSH))
            wording->flush_start = line.address;
        else if (!wording->sink(wording->context, &line))
            return false;
    }
    return true;
}

bool list_records(const Trace *trace, ThreadId id, uint64_t from, uint64_t to, ListingSink *sink,
                  void *context, Task *task, Error *error) {
    Wording wording = {
        .functions = sidecar_function_names(trace, &trace->threads.at[id]), .sink = sink, .context = context};
    const bool ok =
        pass_run(trace, &(Route){&(InstrRange){id, from, to}, 1, &wording}, 1,
                 &(Visitor){.take = list_batch, .wants_encodings = true}, "Reading records", task, error);
    function_names_free(&wording.functions);
    ARRAY_FREE(&wording.detail);
    return ok;
}
