#include "trace/record_group.h"

#include "base/memory.h"

#define CALL_TYPES (BIT(RECORD_CALL) | BIT(RECORD_INDIRECT_CALL))
#define ACCESS_TYPES (BIT(RECORD_LOAD) | BIT(RECORD_STORE))

static void add_records(RecordGroup *group, size_t from, size_t to) {
    for (size_t i = from; i < to; i++) {
        const Record *record = &group->at[i];
        const uint64_t type = BIT(MIN(record->type, 63)), is_sized = record->size != 0;
        group->instrs |= (((type & INSTRUCTION_TYPES) != 0) & is_sized) << i;
        group->calls |= (((type & CALL_TYPES) != 0) & is_sized) << i;
        group->accesses |= (uint64_t)((type & ACCESS_TYPES) != 0) << i;
        group->encodings |= (uint64_t)(record->type == RECORD_ENCODING) << i;
    }
}

RecordGroup record_group_portable(const Record *records, size_t count) {
    RecordGroup group = {records};
    add_records(&group, 0, MIN(count, GROUP_RECORDS));
    return group;
}

#ifdef __x86_64__
#include "trace/record_vectors.h"

AVX2 static RecordGroup record_group_avx2(const Record *records, size_t count) {
    RecordGroup group = {records};
    size_t done = 0;
    for (; done + VECTOR_RECORDS <= count; done += VECTOR_RECORDS) {
        const RecordHeads heads = record_heads(records + done);
        const __m256i types = in_record_order(heads.types);
        const uint32_t sized = ~equal_to(in_record_order(heads.sizes), 0);
        group.instrs |= (uint64_t)(~outside_set(types, INSTRUCTION_TYPES) & sized) << done;
        group.calls |= (uint64_t)(~outside_set(types, CALL_TYPES) & sized) << done;
        group.accesses |= (uint64_t)~outside_set(types, ACCESS_TYPES) << done;
        group.encodings |= (uint64_t)equal_to(types, RECORD_ENCODING) << done;
    }
    add_records(&group, done, count);
    return group;
}
#endif

RecordGroup record_group(const Record *records, size_t count) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return record_group_avx2(records, MIN(count, GROUP_RECORDS));
#endif
    return record_group_portable(records, count);
}
