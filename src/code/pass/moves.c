#include "code/pass/moves.h"

#include "binary/decoder.h"

#include <stdlib.h>
#include <string.h>

static const uint8_t MOVE_OF_TYPE[64] = {[RECORD_JUMP] = MOVE_JUMP,
                                         [RECORD_INDIRECT_JUMP] = MOVE_INDIRECT_JUMP,
                                         [RECORD_CALL] = MOVE_CALL,
                                         [RECORD_INDIRECT_CALL] = MOVE_CALL,
                                         [RECORD_RETURN] = MOVE_RETURN};

uint64_t thread_type_bits(const Trace *trace, const Thread *thread) {
    return thread->extents.count ? trace->files.at[thread->extents.at[0].file].index.facts.type_bits : 0;
}

Scanner scanner_new(Program *program, const Trace *trace, ThreadId thread) {
    return (Scanner){program, &trace->threads.at[thread], thread_type_bits(trace, &trace->threads.at[thread]),
                     .preferred = NO_MODULE, .remembered = NEW(CodeSpan, SPANS_REMEMBERED)};
}

void scanner_free(Scanner *scanner) {
    ARRAY_FREE(&scanner->moves);
    ARRAY_FREE(&scanner->groups);
    map_free(&scanner->differing);
    free(scanner->remembered);
}

static const CodeSpan *span_of(Scanner *scanner, uint64_t address) {
    CodeSpan *span = &scanner->remembered[(address ^ address >> 12) % SPANS_REMEMBERED];
    if (address - span->start >= span->size)
        *span = program_span(scanner->program, address, scanner->preferred);
    return span;
}

static bool has_slots(const Scanner *scanner) {
    const Architecture architecture = scanner->thread->architecture;
    return architecture != ARCH_ARM && architecture != ARCH_AARCH64 && has_all_accesses(scanner->type_bits);
}

/* `target` is 0 if it is not known. */
static void note_move(Scanner *scanner, uint64_t position, uint64_t target) {
    const CodeSpan span = target ? *span_of(scanner, target) : (CodeSpan){.module = NO_MODULE};
    MoveKind kind = scanner->pending;
    /* A call of the next instruction only learns its address, and on Arm a call or return may not be taken.
     */
    if (target == scanner->next_pc && (kind == MOVE_CALL || scanner->thread->architecture == ARCH_ARM))
        kind = MOVE_FALL;
    const bool stays =
        kind < MOVE_CALL && scanner->span.size && span.function && span.function == scanner->span.function;
    if (!stays)
        ARRAY_PUSH(&scanner->moves, (Move){position,
                                           scanner->next_pc,
                                           has_slots(scanner) ? scanner->access : 0,
                                           target,
                                           {span.function},
                                           span.module,
                                           span.primitive,
                                           (uint8_t)kind});
    if (span.inlined != (stays ? scanner->span.inlined : NULL))
        ARRAY_PUSH(&scanner->moves, (Move){position, .target = target, .inlined = span.inlined, span.module,
                                           .kind = MOVE_INLINED});
    scanner->span = span;
    scanner->pending = MOVE_FALL;
}

static void note_event(Scanner *scanner, uint64_t position, MoveKind kind) {
    ARRAY_PUSH(&scanner->moves, (Move){position, .module = NO_MODULE, .kind = (uint8_t)kind});
    scanner->span.size = scanner->next_pc = 0;
    scanner->pending = MOVE_FALL;
}

static void check_instruction(Scanner *scanner, const Record *record, uint64_t address,
                              const Encoding *encoding) {
    const Verdict verdict = program_check(scanner->program, record, address, encoding, scanner->preferred);
    if (verdict.differs)
        ++*map_at(&scanner->differing,
                  binary_fingerprint(program_module(scanner->program, verdict.module).binary));
    if (verdict.module != scanner->preferred && span_of(scanner, address)->shared) {
        scanner->preferred = verdict.module;
        scanner->span.size = 0;
        memset(scanner->remembered, 0, SPANS_REMEMBERED * sizeof *scanner->remembered);
    }
}

/* An instruction that has new bytes, follows a move, or lies outside the span. */
static void take_unusual_instruction(Scanner *scanner, const PassPlace *place, const Record *record,
                                     uint64_t position) {
    const uint64_t address = instruction_address(scanner->thread->architecture, record_value(record));
    const Encoding *encoding =
        scanner->has_new_encoding ? encodings_find(place->encodings, record_value(record)) : NULL;
    scanner->has_new_encoding = false;
    if (encoding && has_machine_code(scanner->type_bits))
        check_instruction(scanner, record, address, encoding);
    const bool within = address - scanner->span.start < scanner->span.size;
    if (!within || scanner->pending >= MOVE_CALL || (scanner->pending && !scanner->span.function))
        note_move(scanner, position, address);
}

/* A store to the address that was just loaded. Without machine code, that is all there is to go by. */
static void take_rewrite(Scanner *scanner, const PassPlace *place, const Record *store, uint64_t position) {
    const Encoding *encoding =
        has_machine_code(scanner->type_bits) ? encodings_find(place->encodings, scanner->pc) : NULL;
    if (encoding ? concurrency_of(scanner->thread->architecture, encoding) >= CONCURRENCY_SWAP
                 : store->size == sizeof(uint32_t))
        ARRAY_PUSH(&scanner->moves,
                   (Move){position, scanner->pc,
                          address_untagged(scanner->thread->architecture, record_value(store)),
                          .kind = MOVE_ATOMIC});
}

static void take_marker(Scanner *scanner, const Record *marker, uint64_t position) {
    switch (marker->size) {
    case MARKER_RSEQ_ABORT: scanner->aborting = true; break;
    case MARKER_SIGNAL:
    case MARKER_INTERRUPT_START:
        /* The marker holds the address that the last instruction led to. */
        if (scanner->pending && record_value(marker))
            note_move(scanner, position,
                      instruction_address(scanner->thread->architecture, record_value(marker)));
        if (!scanner->aborting)
            note_event(scanner, position, MOVE_INTERRUPT);
        scanner->aborting = false;
        break;
    case MARKER_KERNEL_CALL_START:
    case MARKER_KERNEL_SWITCH_START:
        scanner_finish(scanner, position);
        note_event(scanner, position, MOVE_INTERRUPT);
        break;
    case MARKER_SIGNAL_RETURN:
    case MARKER_INTERRUPT_END:
    case MARKER_KERNEL_CALL_END:
    case MARKER_KERNEL_SWITCH_END: note_event(scanner, position, MOVE_RESUME); break;
    default: break;
    }
}

void scanner_enter(Scanner *scanner, const PassPlace *place) {
    const Thread *thread = scanner->thread;
    const uint64_t position = place->range->from;
    scanner->has_new_encoding = true;
    for (size_t i = thread_first_event_from(thread, position);
         i < thread->history.events.count && thread->history.events.at[i].instrs == position; i++)
        if (event_is_break(&thread->history.events.at[i]))
            note_event(scanner, position, MOVE_BREAK);
}

static void catch_up(Scanner *scanner, const Record *instr) {
    scanner->pc = record_value(instr);
    scanner->next_pc = instruction_address(scanner->thread->architecture, scanner->pc) + instr->size;
}

static void take_unusual(Scanner *scanner, const PassPlace *place, const Record *record, uint64_t position) {
    if (record_is_instruction(record)) {
        take_unusual_instruction(scanner, place, record, position);
        scanner->pending = MOVE_OF_TYPE[record->type];
        if (scanner->pending == MOVE_INDIRECT_JUMP && scanner->span.primitive == PRIMITIVE_SWITCH)
            scanner->pending = MOVE_SWITCH;
        scanner->access = scanner->pending && scanner->pending != MOVE_SWITCH ? 0 : scanner->access;
        catch_up(scanner, record);
    } else if (record->type <= RECORD_STORE) {
        if (record->type == RECORD_STORE && record_value(record) == scanner->access)
            take_rewrite(scanner, place, record, position);
        scanner->access = record_value(record);
    } else if (record->type == RECORD_MARKER) {
        take_marker(scanner, record, position);
    } else if (record->type == RECORD_ENCODING) {
        scanner->has_new_encoding = true;
    }
}

/* The accesses to the address of the one before. An atomic instruction of x86 has both, one
 * straight after the other, so there the rest need no look. */
static uint64_t find_rewrites(const Scanner *scanner, const RecordGroup *group) {
    const bool are_adjacent =
        scanner->thread->architecture == ARCH_X86_64 && has_machine_code(scanner->type_bits);
    const uint64_t first = group->accesses & -group->accesses;
    uint64_t rewrites = first && record_value(group_first(group, first)) == scanner->access ? first : 0;
    for (uint64_t left = group->accesses & (are_adjacent ? group->accesses << 1 : ~first); left;
         left &= left - 1) {
        const uint64_t earlier = group->accesses & ((left & -left) - 1);
        if (record_value(group_first(group, left)) == record_value(group_last(group, earlier)))
            rewrites |= left & -left;
    }
    return rewrites;
}

/* Counts the instructions that are simply further ones in the span. Returns the bit of the first that is not,
 * or 0. */
static uint64_t pass_instrs(const Scanner *scanner, const RecordGroup *group, uint64_t instrs,
                            uint64_t *position) {
    const uint64_t start = scanner->span.start,
                   size = scanner->has_new_encoding || scanner->pending ? 0 : scanner->span.size;
    for (; instrs && record_value(group_first(group, instrs)) - start < size; instrs &= instrs - 1)
        ++*position;
    return instrs & -instrs;
}

/* Returns the position after the group. */
static uint64_t take_group(Scanner *scanner, const PassPlace *place, const RecordGroup *group,
                           uint64_t position) {
    const uint64_t unusual = group->unusual | (scanner->skips_atomics ? 0 : find_rewrites(scanner, group));
    for (uint64_t ahead = UINT64_MAX; ahead;) {
        const uint64_t known = unusual & ahead & -(unusual & ahead),
                       leaves = pass_instrs(scanner, group, group->instrs & ahead & (known - 1), &position),
                       stop = leaves ? leaves : known;
        const uint64_t instrs = group->instrs & ahead & (stop - 1),
                       accesses = group->accesses & ahead & (stop - 1);
        if (instrs)
            catch_up(scanner, group_last(group, instrs));
        if (accesses)
            scanner->access = record_value(group_last(group, accesses));
        if (stop)
            take_unusual(scanner, place, group_first(group, stop), position);
        position += (group->instrs & stop) != 0;
        ahead &= -stop << 1;
    }
    return position;
}

uint64_t scanner_take(Scanner *scanner, const PassPlace *place, const Record *records, size_t count) {
    uint64_t position = place->before.instrs;
    scanner->groups.count = 0;
    for (size_t i = 0; i < count; i += GROUP_RECORDS)
        ARRAY_PUSH(&scanner->groups, record_group(records + i, count - i));
    ARRAY_EACH (group, &scanner->groups)
        position = take_group(scanner, place, group, position);
    return position;
}

void scanner_finish(Scanner *scanner, uint64_t position) {
    if (scanner->pending)
        note_move(scanner, position, 0);
}
