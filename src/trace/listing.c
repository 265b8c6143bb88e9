#include "trace/listing.h"

#include "trace/sidecars.h"

#include <inttypes.h>

typedef struct {
    const Trace *trace;
    const Thread *thread;
    FunctionNames functions;
    uint64_t syscall_base;
    Text detail;
} Wording;

typedef enum { VALUE_NONE, VALUE_DECIMAL, VALUE_HEX } ValueStyle;

static const struct {
    const char *words;
    ValueStyle value;
} MARKER_WORDS[] = {
    [MARKER_SIGNAL] = {"signal handler or abort starts; interrupted at", VALUE_HEX},
    [MARKER_SIGNAL_RETURN] = {"signal handler returns from", VALUE_HEX},
    [MARKER_RETURN_ADDRESS] = {"will return to", VALUE_HEX},
    [MARKER_ARGUMENT] = {"argument", VALUE_HEX},
    [MARKER_RETURN_VALUE] = {"returns", VALUE_HEX},
    [MARKER_FILE_TYPE] = {"file type", VALUE_HEX},
    [10] = {"cache line size", VALUE_DECIMAL},
    [11] = {"instructions before filtering:", VALUE_DECIMAL},
    [MARKER_VERSION] = {"trace version", VALUE_DECIMAL},
    [MARKER_RSEQ_ABORT] = {"restartable sequence aborts at", VALUE_HEX},
    [MARKER_WINDOW] = {"tracing window", VALUE_DECIMAL},
    [18] = {"page size", VALUE_DECIMAL},
    [20] = {"instructions per chunk:", VALUE_DECIMAL},
    [MARKER_CHUNK_END] = {"end of chunk", VALUE_DECIMAL},
    [22] = {"record ordinal", VALUE_DECIMAL},
    [MARKER_MAYBE_BLOCKING] = {"the call may block", VALUE_NONE},
    [MARKER_KERNEL_CALL_START] = {"kernel code of the call starts", VALUE_NONE},
    [MARKER_KERNEL_CALL_END] = {"kernel code of the call ends", VALUE_NONE},
    [MARKER_BRANCH_TARGET] = {"next indirect branch goes to", VALUE_HEX},
    [MARKER_SYSCALL_FAILED] = {"the call failed with errno", VALUE_DECIMAL},
    [MARKER_HAND_OFF] = {"hands the core to tid", VALUE_DECIMAL},
    [MARKER_KERNEL_SWITCH_START] = {"kernel code of a context switch starts", VALUE_NONE},
    [MARKER_KERNEL_SWITCH_END] = {"kernel code of a context switch ends", VALUE_NONE},
    [MARKER_PARK] = {"the thread parks", VALUE_NONE},
    [MARKER_UNPARK] = {"wakes tid", VALUE_DECIMAL},
    [MARKER_TIMEOUT] = {"timeout in microseconds:", VALUE_DECIMAL},
    [41] = {"an instruction did not complete; its bytes are", VALUE_HEX},
};

static void word_function(Wording *wording, uint64_t id) {
    const char *name = function_name(&wording->functions, id);
    if (id >= wording->syscall_base)
        text_append(&wording->detail, "function %s",
                    syscall_name(wording->trace->architecture, id - wording->syscall_base).text);
    else if (name)
        text_append(&wording->detail, "function %s", name);
    else
        text_append(&wording->detail, "function #%" PRIu64, id);
}

static void word_marker(Wording *wording, uint32_t kind, uint64_t value) {
    Text *text = &wording->detail;
    if (kind == MARKER_TIMESTAMP) {
        const uint64_t since_us = value - wording->thread->origin_us;
        const bool narrow = wording->syscall_base == syscall_function_base(true);
        const double ns = (double)(narrow ? (int32_t)since_us : (int64_t)since_us) * NS_PER_US;
        text_append(text, "timestamp %" PRIu64 " (%s)", value, format_instant(ns, 1e6, NS_PER_US).text);
    } else if (kind == MARKER_CPU && (uint32_t)value == UINT32_MAX) {
        text_append(text, "on an unknown CPU");
    } else if (kind == MARKER_CPU) {
        text_append(text, "on cpu%" PRIu64 ", node %" PRIu64, value & PLACE_CPU_MASK,
                    value / (PLACE_CPU_MASK + 1));
    } else if (kind == MARKER_FUNCTION) {
        word_function(wording, value);
    } else if (kind == MARKER_SYSCALL) {
        text_append(text, "system call %s", syscall_name(wording->trace->architecture, value).text);
    } else if (kind == MARKER_SIGNAL_NUMBER) {
        text_append(text, "the signal is %s", signal_name(value).text);
    } else if (kind >= COUNT_OF(MARKER_WORDS) || !MARKER_WORDS[kind].words) {
        text_append(text, "kind %" PRIu32 ", value 0x%" PRIx64, kind, value);
    } else {
        text_append(text, "%s", MARKER_WORDS[kind].words);
        if (MARKER_WORDS[kind].value != VALUE_NONE)
            text_append(text, MARKER_WORDS[kind].value == VALUE_HEX ? " 0x%" PRIx64 : " %" PRIu64, value);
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
                                                             [31] = "sysenter",
                                                             [48] = "branch taken",
                                                             "branch not taken"};
    return type > RECORD_LAST_KNOWN ? "unknown" : NAMES[type] ? NAMES[type] : "prefetch";
}

static ListingLine word_record(Wording *wording, const Record *record, uint64_t instruction) {
    ListingLine line = {instruction, LINE_MARKER,          type_name(record->type),
                        "",          record_value(record), record->size};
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

bool list_records(const Trace *trace, ThreadId id, uint64_t from, uint64_t to, ListingSink *sink,
                  void *context, Task *task, Error *error) {
    const Thread *thread = &trace->threads.at[id];
    const bool narrow =
        thread->extents.count && trace->files.at[thread->extents.at[0].file].index.facts.narrow;
    Wording wording = {
        trace, thread, sidecar_function_names(trace, thread), syscall_function_base(narrow), {0}};
    Reader *reader = reader_new(trace, id, task);
    task_begin(task, "Reading records", reader_cost_bytes(trace, id, from, MIN(to, thread_instrs(thread))),
               true);
    bool ok = reader_seek(reader, from, error), wanted = true;
    uint64_t instruction = from;
    Batch batch;
    while (ok && wanted && (ok = reader_next(reader, &batch, error)) && batch.count) {
        for (const Record *record = batch.at; wanted && record < batch.at + batch.count; record++) {
            instruction += record_is_instruction(record);
            wanted = instruction <= to;
            if (wanted && record->type != RECORD_ENCODING) {
                const ListingLine line = word_record(&wording, record, instruction);
                wanted = sink(context, &line);
            }
        }
    }
    reader_free(reader);
    function_names_free(&wording.functions);
    ARRAY_FREE(&wording.detail);
    return ok;
}
