#include "export/stl_misses.h"

#include "model/caches/hierarchy.h"

#include <unistd.h>

enum { BLOCK_MISSES = 1024, BLOCK_BYTES = BLOCK_MISSES * sizeof(SpooledMiss) };

typedef struct {
    ARRAY(uint64_t) blocks;    /* their places in the file */
    ARRAY(SpooledMiss) latest; /* after those */
    uint64_t instrs;           /* of the region, in the windows so far */
} Spooled;

struct MissSpool {
    const ExportRequest *request;
    Time start;
    Hierarchy *hierarchy;
    uint32_t *part_of; /* by lane or thread */
    ARRAY(Spooled) streams;
    FILE *file;
    uint64_t blocks;
    atomic_bool has_failed;
};

static void add_miss(MissSpool *spool, uint32_t part, SpooledMiss miss) {
    Spooled *stream = &spool->streams.at[part];
    ARRAY_PUSH(&stream->latest, miss);
    if (stream->latest.count < BLOCK_MISSES)
        return;
    if (pwrite(fileno(spool->file), stream->latest.at, BLOCK_BYTES, (off_t)(spool->blocks * BLOCK_BYTES)) !=
        BLOCK_BYTES)
        spool->has_failed = true;
    ARRAY_PUSH(&stream->blocks, spool->blocks++);
    stream->latest.count = 0;
}

static uint32_t part_of(const MissSpool *spool, const WindowPiece *piece) {
    return spool->part_of[spool->request->per_core ? piece->lane : piece->instrs.thread];
}

/* By piece: the cycle before its first instruction. Recorded time is mostly the tracer's, so there a cycle is
 * an instruction. */
static uint64_t *first_cycles(MissSpool *spool, const Window *window) {
    const Schedule *schedule = spool->request->excerpts[0].timeline->schedule;
    uint64_t *cycles = NEW(uint64_t, window->pieces.count);
    KeyedList order = {0};
    ARRAY_EACH (piece, &window->pieces)
        if (!piece->warms)
            ARRAY_PUSH(&order, (Keyed){(uint64_t)slice_time_of(schedule, piece->slice, piece->instrs.from),
                                       (uint64_t)(piece - window->pieces.at)});
    ARRAY_SORT_BY_KEY(&order);
    ARRAY_EACH (one, &order) {
        const WindowPiece *piece = &window->pieces.at[one->value];
        Spooled *stream = &spool->streams.at[part_of(spool, piece)];
        cycles[one->value] =
            schedule->clock.ticks ? MAX(one->key - (uint64_t)spool->start, stream->instrs) : stream->instrs;
        stream->instrs = cycles[one->value] + piece->instrs.to - piece->instrs.from;
    }
    ARRAY_FREE(&order);
    return cycles;
}

/* A line that another core had written goes through memory. */
static void take_window(void *context, const Window *window) {
    MissSpool *spool = context;
    uint64_t *cycles = first_cycles(spool, window);
    ARRAY_EACH (reference, &window->references) {
        const WindowPiece *piece = &window->pieces.at[reference->piece];
        const uint32_t part = part_of(spool, piece);
        if (reference->kind > REFERENCE_PREFETCH || hierarchy_hit(spool->hierarchy, part, reference))
            continue;
        const Outcome outcome = hierarchy_take(spool->hierarchy, part, reference);
        const uint64_t cycle = cycles[reference->piece] + reference->instr - (reference->instr > 0),
                       line = reference->address >> CACHE_LINE_BITS << CACHE_LINE_BITS;
        if (!piece->warms && outcome.flushes)
            add_miss(spool, part, (SpooledMiss){cycle, line + 1});
        if (!piece->warms && outcome.misses)
            add_miss(spool, part, (SpooledMiss){cycle, line});
        if (!piece->warms && outcome.evicted)
            add_miss(spool, part, (SpooledMiss){cycle, ((outcome.evicted - 1) << CACHE_LINE_BITS) + 1});
    }
    free(cycles);
}

static int by_lane_and_time(const void *left, const void *right) {
    const RoiSlice *a = left, *b = right;
    return a->lane != b->lane     ? COMPARE(a->lane, b->lane)
           : a->start != b->start ? COMPARE(a->start, b->start)
                                  : COMPARE(a->instrs.from, b->instrs.from);
}

MissSpool *spool_misses(SimulatorFiles *files, Time start) {
    const ExportJob *job = files->job;
    const Timeline *timeline = job->request->excerpts[0].timeline;
    const Machine machine = {{[LEVEL_L1D] = job->request->cache}};
    MissSpool *spool = NEW(MissSpool, 1);
    *spool =
        (MissSpool){job->request, start, hierarchy_new(&machine, (uint32_t)files->parts.count),
                    NEW(uint32_t, timeline->schedule->lane_count + timeline->schedule->trace->threads.count),
                    .file = tmpfile()};
    ARRAY_EACH (part, &files->parts) {
        spool->part_of[job->request->per_core ? part->pieces->lane : part->pieces->instrs.thread] =
            (uint32_t)spool->streams.count;
        ARRAY_PUSH(&spool->streams, (Spooled){0});
        part->ranges.count = 0;
    }
    ARRAY_SORT(&files->roi.pieces, by_lane_and_time);
    spool->has_failed = !spool->file;
    const bool ok =
        spool_is_sound(spool, job->error) &&
        references_run(&(ReferencePass){timeline, &files->roi, &machine, false, {{take_window, spool}}},
                       job->task, job->error) &&
        spool_is_sound(spool, job->error);
    hierarchy_free(spool->hierarchy);
    if (ok)
        return spool;
    spool_free(spool);
    return NULL;
}

void spool_play(MissSpool *spool, size_t part, void (*take)(void *context, SpooledMiss miss), void *context) {
    SpooledMiss misses[BLOCK_MISSES];
    ARRAY_EACH (block, &spool->streams.at[part].blocks) {
        if (pread(fileno(spool->file), misses, BLOCK_BYTES, (off_t)(*block * BLOCK_BYTES)) != BLOCK_BYTES)
            spool->has_failed = true;
        for (size_t i = 0; !spool->has_failed && i < BLOCK_MISSES; i++)
            take(context, misses[i]);
    }
    ARRAY_EACH (miss, &spool->streams.at[part].latest)
        take(context, *miss);
}

bool spool_is_sound(const MissSpool *spool, Error *error) {
    return !spool->has_failed ||
           FAIL(error, "the misses could not be kept in a temporary file; " P_tmpdir " may be full");
}

void spool_free(MissSpool *spool) {
    if (!spool)
        return;
    ARRAY_EACH (stream, &spool->streams) {
        ARRAY_FREE(&stream->blocks);
        ARRAY_FREE(&stream->latest);
    }
    ARRAY_FREE(&spool->streams);
    if (spool->file)
        fclose(spool->file);
    free(spool->part_of);
    free(spool);
}
