/* The index of one trace file: the unit of scanning and of the cache. It has a history for each thread in
 * the file, the extents that say where each thread's records lie, and the chunks that a seek can start at. */
#pragma once

#include "trace/containers/stream.h"
#include "trace/index/history.h"

/* A place in a file, by what lies before it. */
typedef struct {
    uint64_t records;
    Counts counts;
} FilePosition;

typedef struct {
    FilePosition start;
    uint64_t last_instr_address;
    uint64_t opens_with_repeats; /* 0 or 1: its first timestamp and CPU marker are to be dropped */
} Chunk;

/* Consecutive records of one thread. Most files are one extent. */
typedef struct {
    FilePosition start;
    uint64_t end_record;
    Counts history_before, counts;
    uint64_t tick, waits_before; /* on its core, in a core-sharded file */
    uint32_t history;
    uint32_t first_sighting, end_sighting, first_event, end_event;
    uint16_t introduced, exits; /* 0 or 1: a header came just before; the thread ends in it */
} FileExtent;

typedef struct {
    uint32_t cpu, node;
} CpuPlace;

typedef struct {
    uint64_t version, type_bits;
    uint64_t ticks, trailing_waits; /* of a core-sharded file */
    uint64_t steps_back, longest_step_back_us;
    uint64_t holes, missing_chunks; /* of a zip whose chunk numbers have gaps */
    uint64_t first_missing_chunk;
    uint64_t code_stamp;                 /* of a raw stream: that of its process */
    uint64_t unknown_instrs;             /* of a raw stream: those whose code the tracer did not save */
    uint16_t container;                  /* Container */
    uint16_t is_raw, narrow, has_footer; /* 0 or 1 */
    char damage[400];                    /* empty if the whole file was read */
} FileFacts;

typedef struct {
    FileFacts facts;
    ARRAY(History) histories;
    ARRAY(FileExtent) extents;
    ARRAY(Chunk) chunks;
    ARRAY(CpuPlace) cpus;
    ARRAY(ResumePoint) points; /* of a raw stream, whose positions count its records only roughly */
    ARRAY(uint8_t) windows;
    void *mapping; /* the cache entry that the arrays borrow from, or NULL */
    size_t mapping_bytes;
} FileIndex;

static inline bool file_index_core_sharded(const FileIndex *index) {
    return index->facts.type_bits & FILE_TYPE_CORE_SHARDED;
}

/* The tracer does not finish a stream whose thread calls exec. */
static inline bool file_index_may_end_in_exec(const FileIndex *index) {
    return index->facts.is_raw && !index->facts.has_footer && !*index->facts.damage;
}

/* Whether every length and id in an index from outside is within bounds. Reads all of it. */
bool file_index_is_sound(const FileIndex *index);
/* One that borrows nothing. */
FileIndex file_index_copy(const FileIndex *index);
/* Leaves the index zeroed. */
void file_index_free(FileIndex *index);
