#include "trace/raw/output.h"

#include <string.h>

/* A loop of nothing but branches, or a sequence that never ends, is not kept back for ever. */
enum { MOST_HELD_BRANCHES = 4096, MOST_SEQUENCE_BRANCHES = 4096 };

void output_free(Output *output) {
    ARRAY_FREE(&output->records);
    ARRAY_FREE(&output->sequence.branches);
    *output = (Output){0};
}

size_t output_ready(const Output *output) {
    const size_t unheld = output->records.count - output->held_records;
    return output->sequence.is_open ? MIN(unheld, output->sequence.first_record) : unheld;
}

void output_remove(Output *output, size_t count) {
    if (count == 0)
        return;
    output->records.count -= count;
    memmove(output->records.at, output->records.at + count, output->records.count * sizeof(Record));
    output->sequence.first_record -= output->sequence.is_open ? count : 0;
}

void output_add(Output *output, Record record) {
    ARRAY_PUSH(&output->records, record);
    output->held_records += output->held_records > 0;
}

void output_add_ahead(Output *output, Record record) {
    ARRAY_PUSH(&output->records, record);
    Record *place = ARRAY_LAST(&output->records) - output->held_records;
    memmove(place + 1, place, output->held_records * sizeof record);
    *place = record;
}

/* Branches */

void output_hold_branch(Output *output, size_t first, uint64_t target) {
    if (++output->held_branches == MOST_HELD_BRANCHES)
        output_release(output);
    output->held_records += output->records.count - first;
    output->awaits_outcome = true;
    output->target = target;
}

/* The last instruction at or after `first` that has the address, or any with 0; or else the end. */
static size_t find_instr(const Output *output, size_t first, uint64_t address) {
    for (size_t place = output->records.count; place-- > first;)
        if (record_is_instruction(&output->records.at[place]) &&
            (!address || record_value(&output->records.at[place]) == address))
            return place;
    return output->records.count;
}

/* Its encoding, and the marker of an indirect branch's target, come before an instruction. */
static size_t start_of_instr(const Output *output, size_t place) {
    const Record *records = output->records.at;
    while (place > 0 && (records[place - 1].type == RECORD_ENCODING ||
                         record_is_marker(&records[place - 1], MARKER_BRANCH_TARGET)))
        place--;
    return place;
}

void output_arrive(Output *output, uint64_t address) {
    if (!output->awaits_outcome)
        return;
    Record *branch = &output->records.at[find_instr(output, 0, 0)];
    if (branch->type == RECORD_BRANCH)
        branch->type = address == output->target ? RECORD_BRANCH_TAKEN : RECORD_BRANCH_NOT_TAKEN;
    else if (record_is_indirect_branch(branch))
        record_set_value(branch - 1, address);
    output->awaits_outcome = false;
}

void output_release(Output *output) {
    output->held_records = output->held_branches = 0;
}

static void take_back(Output *output, size_t first, size_t end) {
    Record *records = output->records.at;
    for (size_t place = first; place < end; place++)
        output->lost_encodings |= records[place].type == RECORD_ENCODING;
    memmove(records + first, records + end, (output->records.count - end) * sizeof *records);
    output->records.count -= end - first;
    output->sequence.first_record = MIN(output->sequence.first_record, first);
    output->awaits_outcome = false;
    output_release(output);
}

void output_break(Output *output) {
    const size_t branch = output->awaits_outcome ? find_instr(output, 0, 0) : 0;
    if (output->awaits_outcome && (output->records.at[branch].type == RECORD_BRANCH ||
                                   record_is_indirect_branch(&output->records.at[branch])))
        take_back(output, start_of_instr(output, branch), output->records.count);
    output->awaits_outcome = false;
    output_release(output);
}

/* Restartable sequences */

void sequence_open(Output *output, uint64_t end) {
    Sequence *sequence = &output->sequence;
    *sequence =
        (Sequence){true, false, output->records.count - output->held_records, 0, end, sequence->branches};
    sequence->branches.count = 0;
}

/* Takes back the commit, with its accesses and the timestamps after it, and all from `first` up to it. */
static void roll_back(Output *output, size_t first, size_t commit) {
    const Record *records = output->records.at;
    size_t end = commit;
    while (end < output->records.count &&
           (records[end].type != RECORD_MARKER || records[end].size == MARKER_TIMESTAMP ||
            records[end].size == MARKER_CPU))
        end++;
    take_back(output, first, end);
}

static void add_made_up_jump(Output *output, uint64_t address, uint64_t target) {
    enum { OPCODE = 0xe9, LENGTH = 5 };
    output_add(output, record_of(RECORD_ENCODING, LENGTH,
                                 (uint64_t)(uint32_t)(target - address - LENGTH) << 8 | OPCODE));
    output_add(output, record_of(RECORD_JUMP, LENGTH, address));
    output->lost_encodings = true; /* of whatever really lies there */
}

/* The real run took the last branch that leads to `address`. If none does, it fell through the first branch
 * that skips ahead, to code that was not traced; a jump stands for that. */
static bool leave_early(Output *output, uint64_t address, size_t commit) {
    const Sequence *sequence = &output->sequence;
    const SequenceBranch *taken = NULL, *skipping = NULL;
    ARRAY_EACH (branch, &sequence->branches) {
        taken = branch->target == address ? branch : taken;
        skipping = !skipping && branch->target > branch->address && branch->target < sequence->end ? branch
                                                                                                   : skipping;
    }
    const size_t place = taken || skipping
                             ? find_instr(output, sequence->first_record, (taken ? taken : skipping)->address)
                             : commit;
    if (place >= commit)
        return false;
    Record *branch = &output->records.at[place];
    const uint64_t after = record_value(branch) + branch->size;
    if (branch->type == RECORD_BRANCH_TAKEN || branch->type == RECORD_BRANCH_NOT_TAKEN)
        branch->type = taken ? RECORD_BRANCH_TAKEN : RECORD_BRANCH_NOT_TAKEN;
    roll_back(output, place + 1, commit);
    if (place + 1 == output->records.count)
        output->held_records = output->records.count - start_of_instr(output, place);
    if (!taken)
        add_made_up_jump(output, after, address);
    return true;
}

bool sequence_close(Output *output, uint64_t address, bool is_abort) {
    Sequence *sequence = &output->sequence;
    const size_t commit = sequence->is_open && sequence->has_committed
                              ? find_instr(output, sequence->first_record, 0)
                              : output->records.count;
    bool ok = true;
    if (commit < output->records.count && is_abort)
        roll_back(output, start_of_instr(output, commit), commit);
    else if (commit < output->records.count && address && address != sequence->end)
        ok = leave_early(output, address, commit);
    sequence->is_open = sequence->has_committed = false;
    return ok;
}

bool sequence_step(Output *output, uint64_t address, uint64_t next_address, uint64_t target) {
    Sequence *sequence = &output->sequence;
    if (sequence->has_committed || address < sequence->start || address >= sequence->end ||
        sequence->branches.count == MOST_SEQUENCE_BRANCHES)
        return sequence_close(output, address, false);
    sequence->start = sequence->start ? sequence->start : address;
    sequence->has_committed = next_address == sequence->end;
    if (target)
        ARRAY_PUSH(&sequence->branches, (SequenceBranch){address, target});
    return true;
}
