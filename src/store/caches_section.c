/* The wide run: its misses, and each thread's stalls by gate. */
#include "store/sections.h"

#include "base/checksum.h"
#include "base/limits.h"

#include <math.h>

#define MOST_CYCLES (UINT64_C(1) << 50)

typedef struct {
    Wire *wire;
    const Trace *trace;
    bool anonymous;
    Map numbers; /* that stand for names then */
} Coder;

static void wire_name(Coder *coder, char **name, bool may_lack) {
    Word stand_in;
    char *written = *name;
    if (coder->anonymous && *name) {
        uint64_t *number = map_at(&coder->numbers, checksum_hash_text(0, *name));
        stand_in = format_word("name %zu", (size_t)(*number = *number ? *number : coder->numbers.count));
        written = stand_in.text;
    }
    (may_lack ? wire_text_or_none : wire_text)(coder->wire, wire_reads(coder->wire) ? name : &written);
}

/* A number that is not negative, to six places. */
static void wire_fraction(Wire *wire, double *number, double most) {
    const uint64_t millionths = wire_number(wire, (uint64_t)round(*number * 1e6), (uint64_t)(most * 1e6));
    if (wire_reads(wire))
        *number = (double)millionths / 1e6;
}

static void wire_point(const Coder *coder, Point *point) {
    WIRE(coder->wire, point->thread, coder->trace->threads.count - 1);
    WIRE(coder->wire, point->position, thread_instrs(&coder->trace->threads.at[point->thread]));
}

static void wire_counts(Wire *wire, MissCounts *counts) {
    for (size_t i = 0; i < MISS_COUNTS; i++)
        WIRE(wire, counts->at[i], MOST_CYCLES);
}

static void wire_by_thread(const Coder *coder, KeyedList *list) {
    WIRE_LIST(coder->wire, list);
    ARRAY_EACH (entry, list) {
        WIRE(coder->wire, entry->key, coder->trace->threads.count - 1);
        WIRE(coder->wire, entry->value, MOST_CYCLES);
    }
}

static void wire_row(Coder *coder, MissList list, MissRow *row) {
    Coder plain = {coder->wire};
    wire_name(list < BY_THREAD ? coder : &plain, &row->name, false);
    wire_name(list < BY_THREAD ? coder : &plain, &row->label, false);
    wire_name(coder, &row->within, list != BY_VARIABLE);
    wire_name(coder, &row->data, true);
    WIRE(coder->wire, row->id, list == BY_THREAD ? coder->trace->threads.count - 1 : LIMIT_CPUS);
    wire_counts(coder->wire, &row->counts);
    wire_point(coder, &row->place);
    WIRE_NEAR(coder->wire, row->stride_bytes, 0);
    wire_require(coder->wire, row->stride_bytes != INT64_MIN);
    wire_by_thread(coder, &row->stalls);
    wire_by_thread(coder, &row->false_stalls);
    WIRE(coder->wire, row->in_loader, 1);
}

static void wire_shared_line(Coder *coder, SharedLine *line) {
    Wire *wire = coder->wire;
    WIRE(wire, line->address, UINT64_MAX);
    wire_name(coder, &line->name, false);
    WIRE_LIST(wire, &line->functions);
    ARRAY_EACH (function, &line->functions)
        wire_name(coder, function, false);
    WIRE(wire, line->transfers, MOST_CYCLES);
    WIRE(wire, line->false_transfers, line->transfers);
    WIRE(wire, line->cycles, MOST_CYCLES);
    wire_point(coder, &line->place);
    WIRE_LIST(wire, &line->users);
    ARRAY_EACH (user, &line->users) {
        WIRE(wire, user->thread, coder->trace->threads.count - 1);
        WIRE(wire, user->read, UINT64_MAX);
        WIRE(wire, user->written, UINT64_MAX);
        WIRE(wire, user->transfers, MOST_CYCLES);
    }
}

static void wire_machine(Wire *wire, Machine *machine) {
    for (CacheShape *shape = machine->levels; shape < machine->levels + LEVEL_COUNT; shape++) {
        WIRE(wire, shape->bytes, BIT(32));
        WIRE(wire, shape->ways, CACHE_MOST_WAYS);
        WIRE(wire, shape->cycles, UINT32_MAX);
    }
    WIRE(wire, machine->memory_cycles, UINT32_MAX);
    WIRE(wire, machine->transfer_cycles, UINT32_MAX);
    wire_fraction(wire, &machine->ipc, 100);
    wire_require(wire, machine->ipc >= 0.01);
}

static void wire_map(Coder *coder, AddressMap *map) {
    WIRE(coder->wire, map->time.end, MOST_CYCLES);
    const size_t count = wire_number(coder->wire, map->rows.count, MAP_ROWS);
    while (map->rows.count < count)
        ARRAY_PUSH(&map->rows, (struct MapRow){0});
    ARRAY_EACH (row, &map->rows) {
        WIRE(coder->wire, row->address, UINT64_MAX);
        wire_name(coder, &row->name, true);
        for (size_t i = 0; i < MAP_COLUMNS; i++)
            WIRE(coder->wire, row->samples[i], UINT32_MAX);
    }
}

static void wire_misses(Coder *coder, Misses *misses) {
    Wire *wire = coder->wire;
    wire_machine(wire, &misses->machine);
    wire_text(wire, &misses->schedule);
    wire_counts(wire, &misses->total);
    WIRE(wire, misses->footprint_lines, MOST_CYCLES);
    WIRE(wire, misses->shared_line_count, MOST_CYCLES);
    wire_fraction(wire, &misses->sampled_share, 1);
    for (MissList list = 0; list < MISS_LIST_COUNT; list++) {
        WIRE_LIST(wire, &misses->lists[list]);
        ARRAY_EACH (row, &misses->lists[list])
            wire_row(coder, list, row);
    }
    WIRE_LIST(wire, &misses->sharing);
    ARRAY_EACH (line, &misses->sharing)
        wire_shared_line(coder, line);
    WIRE_LIST(wire, &misses->curve);
    wire_require(wire, misses->curve.count < 48);
    ARRAY_EACH (point, &misses->curve)
        WIRE(wire, *point, MOST_CYCLES);
    wire_map(coder, &misses->map);
}

/* Each is given by how much it adds to the one before. */
static void wire_stalls(Wire *wire, StallCycles *stalls, size_t count) {
    StallCycles before = {0};
    for (StallCycles *stall = stalls; stall < stalls + count; before = *stall++) {
        WIRE_NEAR(wire, stall->all, before.all);
        WIRE_NEAR(wire, stall->shared, before.shared);
        wire_require(wire, stall->all <= MOST_CYCLES && stall->shared <= stall->all);
    }
}

static void wire_run(Wire *wire, WideRun *run, bool anonymous) {
    const Trace *trace = run->sync->trace;
    if (!wire_number(wire, run->misses != NULL, !run->sync->no_forecast))
        return;
    if (wire_reads(wire)) {
        *(run->misses = NEW(Misses, 1)) = (Misses){trace};
        run->stalls = NEW(StallCycles *, trace->threads.count);
    }
    Coder coder = {wire, trace, anonymous};
    wire_misses(&coder, run->misses);
    map_free(&coder.numbers);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const size_t count = run->sync->threads[id].gates.count + 1;
        if (wire_reads(wire))
            run->stalls[id] = NEW(StallCycles, count);
        wire_stalls(wire, run->stalls[id], count);
    }
}

bool write_caches(Wire *wire, const SectionRequest *request) {
    wire_run(wire, request->opened->wide_run, request->anonymous);
    return true;
}

void *read_caches(Wire *wire, const Opened *opened) {
    WideRun *run = NEW(WideRun, 1);
    run->sync = opened->sync;
    wire_run(wire, run, false);
    return run;
}
