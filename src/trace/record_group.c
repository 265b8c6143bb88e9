#include "trace/record_group.h"

#include "base/memory.h"

#include <string.h>

#define CALL_TYPES (BIT(RECORD_CALL) | BIT(RECORD_INDIRECT_CALL))
#define ACCESS_TYPES (BIT(RECORD_LOAD) | BIT(RECORD_STORE))

#define BRANCHING_AT_MOST                                                                                    \
    (BIT(RECORD_INSTR) | BIT(RECORD_BRANCH) | BITS(RECORD_BRANCH_TAKEN, RECORD_BRANCH_NOT_TAKEN))

RecordGroup record_group_portable(const Record *records, size_t count) {
    RecordGroup group = {records};
    for (size_t i = 0; i < MIN(count, GROUP_RECORDS); i++) {
        const Record *record = &records[i];
        const uint64_t type = BIT(MIN(record->type, 63)), if_sized = record->size ? type : 0;
        const bool is_usual = type & (ACCESS_TYPES | BIT(RECORD_REPEAT)) || if_sized & BRANCHING_AT_MOST ||
                              (record->type == RECORD_MARKER && record->size == MARKER_BRANCH_TARGET);
        group.instrs |= if_sized & INSTRUCTION_TYPES ? BIT(i) : 0;
        group.calls |= if_sized & CALL_TYPES ? BIT(i) : 0;
        group.accesses |= type & ACCESS_TYPES ? BIT(i) : 0;
        group.encodings |= record->type == RECORD_ENCODING ? BIT(i) : 0;
        group.unusual |= is_usual ? 0 : BIT(i);
    }
    return group;
}

#ifdef __x86_64__
#include "trace/record_vectors.h"

AVX2 static RecordGroup whole_group_avx2(const Record *records) {
    RecordGroup group = {records};
    for (size_t done = 0; done < GROUP_RECORDS; done += VECTOR_RECORDS) {
        const RecordHeads heads = record_heads(records + done);
        const __m256i types = in_record_order(heads.types), sizes = in_record_order(heads.sizes);
        const uint32_t sized = ~equal_to(sizes, 0), accesses = ~outside_set(types, ACCESS_TYPES);
        const uint32_t usual = accesses | equal_to(types, RECORD_REPEAT) |
                               (~outside_set(types, BRANCHING_AT_MOST) & sized) |
                               (equal_to(types, RECORD_MARKER) & equal_to(sizes, MARKER_BRANCH_TARGET));
        group.unusual |= (uint64_t)~usual << done;
        group.instrs |= (uint64_t)(~outside_set(types, INSTRUCTION_TYPES) & sized) << done;
        group.calls |= (uint64_t)(~outside_set(types, CALL_TYPES) & sized) << done;
        group.accesses |= (uint64_t)accesses << done;
        group.encodings |= (uint64_t)equal_to(types, RECORD_ENCODING) << done;
    }
    return group;
}

static RecordGroup short_group_avx2(const Record *records, size_t count) {
    Record padded[GROUP_RECORDS] = {0}; /* with loads */
    RecordGroup group = whole_group_avx2(memcpy(padded, records, count * sizeof *records));
    group.at = records;
    group.accesses &= BIT(count) - 1;
    return group;
}

AVX2 static const Record *near_next_encoding_avx2(const Record *record, const Record *end) {
    while (end - record >= VECTOR_RECORDS && !equal_to(record_heads(record).types, RECORD_ENCODING))
        record += VECTOR_RECORDS;
    return record;
}
#endif

RecordGroup record_group(const Record *records, size_t count) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return count < GROUP_RECORDS ? short_group_avx2(records, count) : whole_group_avx2(records);
#endif
    return record_group_portable(records, count);
}

const Record *next_encoding(const Record *record, const Record *end) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        record = near_next_encoding_avx2(record, end);
#endif
    while (record < end && record->type != RECORD_ENCODING)
        record++;
    return record;
}
