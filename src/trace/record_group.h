/* Up to 64 records, sorted by kind into sets with a bit for each.
 *
 * Whether the next record is an instruction or an access cannot be predicted. A loop over the bits of one set
 * has no such branch, and spends nothing on the records that it does not want. */
#pragma once

#include "trace/record.h"

enum { GROUP_RECORDS = 64 };

typedef struct {
    const Record *at;
    uint64_t instrs, calls, accesses, encodings; /* the third are loads and stores */
    uint64_t unusual; /* all but accesses, repeats, branch targets, and instructions that at most branch */
} RecordGroup;

/* Of the first records, or of all if they are fewer than a group. */
RecordGroup record_group(const Record *records, size_t count);
/* The reference, and what a processor without vector instructions runs. */
RecordGroup record_group_portable(const Record *records, size_t count);

/* The first encoding from `record` on, or `end`. It costs a fraction of what groups would. */
const Record *next_encoding(const Record *record, const Record *end);

/* These two are for a set that is not empty. */
static inline const Record *group_first(const RecordGroup *group, uint64_t set) {
    return group->at + (uint32_t)__builtin_ctzll(set);
}

static inline const Record *group_last(const RecordGroup *group, uint64_t set) {
    return group->at + GROUP_RECORDS - 1 - __builtin_clzll(set);
}

static inline uint64_t bits_in(uint64_t set) {
    return (uint64_t)__builtin_popcountll(set);
}

/* The bit that has `skipped` others below it; 0 if there is none. */
static inline uint64_t nth_bit(uint64_t set, uint64_t skipped) {
    if (skipped >= GROUP_RECORDS)
        return 0;
    while (skipped--)
        set &= set - 1;
    return set & -set;
}
