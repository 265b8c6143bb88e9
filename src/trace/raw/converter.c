#include "trace/raw/converter.h"

#include "trace/syscalls.h"

#include <inttypes.h>
#include <string.h>

static StreamStatus misfit(const Converter *converter, Entry block, const char *why, Error *error) {
    raw_process_misfit(converter->blocks.process, block, why, error);
    return STREAM_CUT_SHORT;
}

static StreamStatus lost_sequence(Error *error) {
    error_set(error, ERROR_FAILED, "a restartable sequence was left in a way that its code does not allow");
    return STREAM_CUT_SHORT;
}

void converter_forget_encodings(Converter *converter) {
    map_free(&converter->encoded);
    basic_blocks_withdraw_all(&converter->blocks);
    converter->output.lost_encodings = false;
}

/* BasicBlocks */

static bool is_signal(Entry entry) {
    return entry_is_marker(entry, RAW_MARKER_SIGNAL) || entry_is_marker(entry, MARKER_SIGNAL);
}

static void add_encoding(Converter *converter, const uint8_t *bytes, uint64_t address, size_t length) {
    if ((*map_at(&converter->encoded, address + (uintptr_t)bytes * UINT64_C(0x9e3779b97f4a7c15)))++)
        return;
    for (size_t done = 0; done < length; done += sizeof(uint64_t))
        ARRAY_PUSH(&converter->output.records, encoding_record(bytes + done, length - done));
}

/* One run of a block. */
typedef struct {
    const BasicBlock *block;
    const Entry *addresses;
    size_t address_count, instr_count; /* that are there, and that ran */
    bool needs_encodings, is_interrupted;
} Execution;

static bool is_branch(const BasicBlock *block, size_t instr) {
    return instr + 1 == block->instr_count && block->flow >= FLOW_JUMP;
}

static bool come_to(Converter *converter, const BasicBlock *block, size_t instr) {
    Output *output = &converter->output;
    const uint64_t address = block_address_of(block, instr);
    const bool branches = is_branch(block, instr);
    output_arrive(output, address);
    if (output->sequence.is_open &&
        !sequence_step(output, address, block_address_of(block, instr + 1),
                       branches && block->flow < FLOW_INDIRECT_JUMP ? block->target : 0))
        return false;
    if (!branches)
        output_release(output);
    return true;
}

static void add_instr(Converter *converter, const Execution *execution, size_t instr,
                      const AddressSlot **slot) {
    const BasicBlock *block = execution->block;
    const BlockPrefix *before = &block->prefixes[instr];
    Records *records = &converter->output.records;
    const size_t first = records->count;
    if (execution->needs_encodings)
        add_encoding(converter, block->bytes + before->bytes, block_address_of(block, instr),
                     before[1].bytes - before->bytes);
    for (size_t place = before->records; place < before[1].records; place++) {
        Record record = block->records[place];
        if (*slot < block->slots + block->slot_count && (*slot)->record == place)
            record_set_value(&record, slot_address((*slot)++, execution->addresses));
        ARRAY_PUSH(records, record);
    }
    if (is_branch(block, instr))
        output_hold_branch(&converter->output, first, block->target);
}

/* Each turn of a string instruction is a block, of which only the first is a fetch. A gather has an address
 * for each element. */
static void add_loose_instr(Converter *converter, const Execution *execution) {
    const BasicBlock *block = execution->block;
    if (execution->needs_encodings)
        add_encoding(converter, block->bytes, block->address, block->records[0].size);
    Record record = block->records[0];
    record.type = block->repeats && converter->after_repeat ? RECORD_REPEAT : record.type;
    ARRAY_PUSH(&converter->output.records, record);
    for (size_t i = 0; i < execution->address_count; i++) {
        record = block->records[1 + (block->gathers ? 0 : i)];
        record_set_value(&record, execution->addresses[i]);
        ARRAY_PUSH(&converter->output.records, record);
    }
}

static bool add_instrs(Converter *converter, const Execution *execution) {
    const BasicBlock *block = execution->block;
    const AddressSlot *slot = block->slots;
    for (size_t instr = 0; instr < execution->instr_count; instr++) {
        if (!come_to(converter, block, instr))
            return false;
        if (block->repeats || block->gathers)
            add_loose_instr(converter, execution);
        else
            add_instr(converter, execution, instr, &slot);
    }
    if (execution->instr_count > 0) {
        const bool calls = execution->instr_count == block->instr_count &&
                           (block->flow == FLOW_SYSCALL || block->flow == FLOW_SYSENTER);
        converter->after_call = calls ? block_address_of(block, block->instr_count) : 0;
        converter->after_repeat = block->repeats;
    }
    if (!execution->is_interrupted)
        return true;
    const BlockPrefix *before = &block->prefixes[execution->instr_count];
    if (!come_to(converter, block, execution->instr_count))
        return false;
    const Record encoding = encoding_record(block->bytes + before->bytes, before[1].bytes - before->bytes);
    output_add(&converter->output, record_of(RECORD_MARKER, MARKER_UNCOMPLETED, record_value(&encoding)));
    return true;
}

/* Without the code, all that is known is how many instructions ran. A block of one that comes again with
 * addresses can only be a string instruction's next turn. */
static void add_unknown_instrs(Converter *converter, const Execution *execution, bool comes_again) {
    const BasicBlock *block = execution->block;
    output_arrive(&converter->output, block->address);
    output_release(&converter->output);
    if (comes_again && block->instr_count == 1 && execution->address_count > 0)
        return;
    for (size_t i = 0; i < block->instr_count; i++)
        ARRAY_PUSH(&converter->output.records, block->records[i]);
    converter->unknown_instrs += block->instr_count;
    converter->after_call = converter->after_repeat = false;
}

/* A signal, or the thread's end, says at which instruction it came. That one and the rest did not run. */
static void find_interruption(Execution *execution, Entry next) {
    if (!is_signal(next) && !entry_is_marker(next, RAW_MARKER_STOPPED_AT))
        return;
    for (size_t instr = 0; instr < execution->instr_count; instr++) {
        if (block_address_of(execution->block, instr) == entry_value(next)) {
            execution->instr_count = instr;
            execution->is_interrupted = true;
        }
    }
}

/* The marker of the system call whose instruction came just before `at`; or NULL if the call did not happen.
 */
static const Entry *find_call(const Entry *at, const Entry *end) {
    for (; at < end && (entry_type(*at) == ENTRY_TIMESTAMP || entry_is_extended(*at, EXTENDED_MARKER)); at++)
        if (entry_is_marker(*at, MARKER_SYSCALL))
            return at;
    return NULL;
}

/* The tracer has a call's instruction before the call is made, so one that a signal put off is there twice.
 */
static void drop_idle_call(Converter *converter, Execution *execution) {
    Entries *entries = &converter->entries;
    const BasicBlock *block = execution->block;
    if ((block->flow != FLOW_SYSCALL && block->flow != FLOW_SYSENTER) ||
        execution->instr_count + execution->is_interrupted < block->instr_count)
        return;
    const bool is_marked = converter->blocks.type_bits & FILE_TYPE_SYSCALL_NUMBERS;
    const Entry *call =
        is_marked ? find_call(entries->at, MIN(entries->end, entries->at + ENTRIES_IN_SIGHT / 2)) : NULL;
    const bool is_second = block->instr_count == 1 && converter->after_call == block_address_of(block, 1);
    if (is_second && call)
        entries->at = call + 1;
    if (is_second || (is_marked && !call)) {
        execution->instr_count = block->instr_count - 1U;
        execution->is_interrupted = false;
    }
}

static bool has_right_addresses(const Execution *execution) {
    const BasicBlock *block = execution->block;
    if (block->gathers && block->address_count)
        return true;
    return execution->address_count <= block->address_count &&
           (block->repeats || execution->address_count >= block->prefixes[execution->instr_count].addresses);
}

/* A store to a page that holds code stops the block there, and the rest runs as another. No marker says so:
 * the next block just starts within this one. */
static bool find_break(Execution *execution, uint64_t next_address) {
    const BasicBlock *block = execution->block;
    for (size_t instr = 0; instr < block->instr_count; instr++) {
        if (block_address_of(block, instr) == next_address &&
            execution->address_count >= block->prefixes[instr].addresses &&
            execution->address_count <= block->prefixes[instr + 1].addresses) {
            execution->instr_count = instr;
            return true;
        }
    }
    return false;
}

/* A prefetch never faults, so its address can be anything, and may look like any other entry. */
static bool is_hint(const BasicBlock *block, size_t address) {
    for (const AddressSlot *slot = block->slots; slot < block->slots + block->slot_count; slot++)
        if (slot->address == address)
            return block->records[slot->record].type > RECORD_STORE;
    return false;
}

static bool resumes(const Converter *converter, const BasicBlock *block, Entry next) {
    return entry_is_block(next) && raw_process_address(converter->blocks.process, next) - block->address <
                                       block->prefixes[block->instr_count].bytes;
}

static Execution take_execution(Converter *converter, const BasicBlock *block) {
    Entries *entries = &converter->entries;
    const Entry *end = MIN(entries->end, entries->at + ENTRIES_IN_SIGHT / 2);
    Execution execution = {block, ++entries->at, .instr_count = block->instr_count};
    for (; entries->at < end; entries->at++, execution.address_count++) {
        if (entry_is_address(*entries->at))
            continue;
        if (block->bytes)
            find_interruption(&execution, *entries->at);
        if (execution.is_interrupted || execution.address_count >= block->address_count ||
            !is_hint(block, execution.address_count) || resumes(converter, block, *entries->at))
            break;
    }
    return execution;
}

StreamStatus convert_block(Converter *converter, KnownBlock *known, Error *error) {
    const BasicBlock *block = known->block;
    Entries *entries = &converter->entries;

    if (converter->output.lost_encodings)
        converter_forget_encodings(converter);
    Execution execution = take_execution(converter, block);
    execution.needs_encodings = converter->wants_encodings && !block_is_admitted(known);
    if (!block->bytes) {
        add_unknown_instrs(converter, &execution, entries->at < entries->end && *entries->at == known->entry);
        return STREAM_OK;
    }
    const bool is_last = entries->at == entries->end, fits = has_right_addresses(&execution);
    const uint64_t next_address = !is_last && entry_is_block(*entries->at)
                                      ? raw_process_address(converter->blocks.process, *entries->at)
                                      : 0;
    const bool leads_on =
        !next_address || block_leads_to(known, next_address) || converter->output.sequence.is_open;
    if (!fits && is_last)
        return STREAM_OK; /* the stream was cut within it */
    if (!(fits && leads_on) && !find_break(&execution, next_address) && !(fits && converter->has_windows))
        return misfit(converter, known->entry,
                      fits ? "does not lead to where the trace goes on"
                           : format_word("has %zu addresses in the trace, and %u in its code",
                                         execution.address_count, block->address_count)
                                 .text,
                      error);
    drop_idle_call(converter, &execution);
    if (!add_instrs(converter, &execution))
        return lost_sequence(error);
    if (execution.instr_count == block->instr_count)
        block_admit(known);
    return STREAM_OK;
}

/* Other entries */

static StreamStatus add_marker(Converter *converter, uint16_t kind, uint64_t value, Error *error) {
    Output *output = &converter->output;
    bool ok = true;

    switch (kind) {
    case RAW_MARKER_STOPPED_AT: return STREAM_OK;
    case MARKER_CPU: output_add_ahead(output, record_of(RECORD_MARKER, kind, value)); return STREAM_OK;
    case MARKER_SIGNAL:
    case MARKER_RSEQ_ABORT:
        output_arrive(output, value);
        if (kind == MARKER_RSEQ_ABORT || output->sequence.has_committed)
            ok = sequence_close(output, value, kind == MARKER_RSEQ_ABORT);
        output_release(output);
        break;
    case MARKER_SIGNAL_RETURN: output_break(output); break;
    case MARKER_WINDOW:
        if (value != converter->window)
            output_break(output);
        converter->window = value;
        converter->has_windows = true;
        break;
    case MARKER_RSEQ_ENTRY:
        ok = sequence_close(output, value, false);
        sequence_open(output, value);
        break;
    default: break;
    }
    output_add(output, record_of(RECORD_MARKER, kind, value));
    if (kind == MARKER_SYSCALL && syscall_may_block_x86_64(value))
        output_add(output, record_of(RECORD_MARKER, MARKER_MAYBE_BLOCKING, 0));
    return ok ? STREAM_OK : lost_sequence(error);
}

/* The kernel's clock now and then steps back a little. */
static void add_timestamp(Converter *converter, uint64_t timestamp_us) {
    enum { MOST_CORRECTED_US = 10 };
    if (converter->timestamp_us - timestamp_us > MOST_CORRECTED_US)
        converter->timestamp_us = timestamp_us;
    output_add_ahead(&converter->output, record_of(RECORD_MARKER, MARKER_TIMESTAMP, converter->timestamp_us));
}

void converter_finish(Converter *converter) {
    output_break(&converter->output);
    sequence_close(&converter->output, 0, false);
}

void converter_exit(Converter *converter) {
    converter_finish(converter);
    output_add(&converter->output, record_of(RECORD_THREAD_EXIT, sizeof(uint32_t), converter->tid));
    output_add(&converter->output, record_of(RECORD_FOOTER, 0, 0));
}

static StreamStatus out_of_place(const Entries *entries, Error *error) {
    error_set(error, ERROR_FAILED, "entry %" PRIu64 " is out of place: 0x%016" PRIx64,
              entries_ordinal(entries), entries->at[-1]);
    return STREAM_CORRUPT;
}

StreamStatus convert_other(Converter *converter, Error *error) {
    Entries *entries = &converter->entries;
    Entry entry = *entries->at++;
    uint64_t upper_half = 0;
    if (entry_type(entry) == ENTRY_TIMESTAMP) {
        add_timestamp(converter, entry_number(entry));
        return STREAM_OK;
    }
    if (entry_is_marker(entry, RAW_MARKER_UPPER_HALF)) {
        if (entries->at == entries->end)
            return STREAM_OK;
        upper_half = entry_value(entry) << 32;
        entry = *entries->at++;
    }
    if (entry_is_extended(entry, EXTENDED_MARKER))
        return add_marker(converter, is_signal(entry) ? MARKER_SIGNAL : entry_detail(entry),
                          upper_half | entry_value(entry), error);
    if (!entry_is_extended(entry, EXTENDED_FOOTER) || entries->at < entries->end)
        return out_of_place(entries, error);
    converter_exit(converter);
    return STREAM_END;
}
