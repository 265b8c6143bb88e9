#include "trace/copies.h"

#include "base/files.h"
#include "base/text.h"
#include "trace/containers/stream.h"

#include <stdlib.h>
#include <string.h>

enum { IDENTITY_PARTS = 6 };

typedef struct {
    const TraceFile *file;
    uint64_t identity[IDENTITY_PARTS]; /* what the first records say, so a copy that is cut short shares it */
} Candidate;

static Candidate candidate_of(const TraceFile *file) {
    const History *first = &file->index.histories.at[file->index.extents.at[0].history];
    const uint64_t start_us = history_sightings(first) ? column_get(&first->timestamp_us, 0) : 0;
    const uint64_t core = file_index_core_sharded(&file->index) ? core_in_name(file->path) : 0;
    return (Candidate){
        file,
        {file->workload, first->facts.tid, first->facts.pid, first->facts.first_window, start_us, core}};
}

static uint64_t instr_count(const TraceFile *file) {
    const FileExtent *last = ARRAY_LAST(&file->index.extents);
    return last->start.counts.instrs + last->counts.instrs;
}

/* How likely the file is to be where the tracer put it, and as the tracer wrote it. */
static int originality(const TraceFile *file) {
    char *folder = path_folder(file->stamp.real_path);
    const bool in_trace_folder = strcmp(path_name(folder), "trace") == 0;
    free(folder);
    return 8 * !*file->index.facts.damage + 4 * is_named_like_trace(file->path) + 2 * in_trace_folder +
           (file->index.facts.container != CONTAINER_NONE);
}

/* Within one identity, the file to keep comes first. */
static int by_identity_then_merit(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    const int order = memcmp(a->identity, b->identity, sizeof a->identity);
    if (order)
        return order;
    if (instr_count(a->file) != instr_count(b->file))
        return COMPARE(instr_count(b->file), instr_count(a->file));
    if (originality(a->file) != originality(b->file))
        return COMPARE(originality(b->file), originality(a->file));
    const size_t length = strlen(a->file->stamp.real_path), other_length = strlen(b->file->stamp.real_path);
    return length != other_length ? COMPARE(length, other_length) : COMPARE(a->file, b->file);
}

/* Whether the whole has the part's last sighting, and if the part has its end, the same end. */
static bool is_start_of(const History *part, const History *whole, bool part_is_complete) {
    const size_t count = history_sightings(part);
    if (part->facts.tid != whole->facts.tid || count > history_sightings(whole))
        return false;
    if (part_is_complete &&
        (count < history_sightings(whole) || !counts_equal(part->facts.total, whole->facts.total)))
        return false;
    return count == 0 ||
           (column_get(&part->timestamp_us, count - 1) == column_get(&whole->timestamp_us, count - 1) &&
            counts_equal(history_counts(part, count - 1), history_counts(whole, count - 1)));
}

static bool is_copy_of(const FileIndex *copy, const FileIndex *original) {
    const bool complete = !*copy->facts.damage && copy->facts.has_footer;
    bool alike = copy->histories.count <= original->histories.count;
    for (size_t i = 0; alike && i < copy->histories.count; i++)
        alike = is_start_of(&copy->histories.at[i], &original->histories.at[i], complete);
    return alike;
}

const TraceFile **copies_find(const TraceFiles *files) {
    const TraceFile **originals = NEW(const TraceFile *, files->count);
    ARRAY(Candidate) candidates = {0};
    ARRAY_EACH (file, files)
        if (!file->foreign && file->index.extents.count)
            ARRAY_PUSH(&candidates, candidate_of(file));
    ARRAY_SORT(&candidates, by_identity_then_merit);
    const Candidate *best = NULL;
    ARRAY_EACH (candidate, &candidates) {
        if (!best || memcmp(best->identity, candidate->identity, sizeof best->identity) != 0)
            best = candidate;
        else if (is_copy_of(&candidate->file->index, &best->file->index))
            originals[candidate->file - files->at] = best->file;
    }
    ARRAY_FREE(&candidates);
    return originals;
}
