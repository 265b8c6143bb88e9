#include "sync/traffic/exchanges.h"

#include "base/sort.h"
#include "code/pass/survey.h"

#include <string.h>

enum { USES_PER_BATCH = 32 };

/* The bytes of a line that are still as one store left them. */
typedef struct {
    uint64_t bytes;
    uint64_t position;
    uint64_t readers; /* those of the first 64 threads that have read it */
    ThreadId thread;
    NodeId node;
} Version;

/* A line's versions lie side by side, the oldest first, in room for a power of two of them. */
typedef struct {
    uint64_t first : 48; /* its place among all */
    uint64_t count : 8, room : 8;
} Line;

typedef struct {
    const Stretch *stretch;
    const LineUse *use;
    uint64_t key;
} DueUse;

typedef struct {
    Summary summary;
    size_t played;
} Pending;

/* The latest exchange from one thread to another. */
typedef struct {
    uint64_t section;
    const Stretch *stretch;
    size_t place;
} Latest;

struct Exchanger {
    Traffic *traffic;
    const uint32_t *processes;
    ARRAY(Pending) pending;
    Map lines; /* by word_key(): the bits of a Line */
    ARRAY(Version) versions;
    DueUse batch[USES_PER_BATCH];
    size_t batch_count;
    Map pairs; /* a place among the latest, plus 1 */
    ARRAY(Latest) latest;
};

Exchanger *exchanger_new(Traffic *traffic, const uint32_t *processes) {
    Exchanger *exchanger = NEW(Exchanger, 1);
    *exchanger = (Exchanger){traffic, processes};
    return exchanger;
}

static void summary_free(Summary *summary) {
    ARRAY_FREE(&summary->stretches);
    ARRAY_FREE(&summary->uses);
}

void exchanger_free(Exchanger *exchanger) {
    ARRAY_EACH (pending, &exchanger->pending)
        summary_free(&pending->summary);
    ARRAY_FREE(&exchanger->pending);
    ARRAY_FREE(&exchanger->versions);
    ARRAY_FREE(&exchanger->latest);
    map_free(&exchanger->lines);
    map_free(&exchanger->pairs);
    free(exchanger);
}

void exchanger_add(Exchanger *exchanger, Summary summary) {
    ARRAY_PUSH(&exchanger->pending, (Pending){summary});
}

/* Within a section, a load of an earlier store than was already read from that thread adds nothing. */
static void add_exchange(Exchanger *exchanger, const Stretch *stretch, const LineUse *use,
                         const Version *version) {
    ThreadTraffic *own = &exchanger->traffic->threads[stretch->thread];
    uint64_t *place = map_at(&exchanger->pairs, (uint64_t)stretch->thread << 32 | version->thread);
    if (!*place) {
        ARRAY_PUSH(&exchanger->latest, (Latest){UINT64_MAX});
        *place = exchanger->latest.count;
    }
    Latest *latest = &exchanger->latest.at[*place - 1];
    const bool same_section = latest->section == stretch->section;
    if (same_section && own->exchanges.at[latest->place].store.position >= version->position)
        return;
    if (!same_section || latest->stretch != stretch) {
        *latest = (Latest){stretch->section, stretch, own->exchanges.count};
        ARRAY_PUSH(&own->exchanges, (Exchange){0});
    }
    const uint64_t bytes = use->loaded & version->bytes;
    own->exchanges.at[latest->place] =
        (Exchange){use->load_at,       use->line + (uint64_t)__builtin_ctzll(bytes),
                   use->load_site,     {version->thread, version->position},
                   use->load_node,     version->node,
                   bytes & use->stored};
}

static Line line_of(uint64_t bits) {
    Line line;
    memcpy(&line, &bits, sizeof line);
    return line;
}

/* The room that a line leaves behind is less than what it has, and is not used again. */
static void add_version(Exchanger *exchanger, Line *line, Version version) {
    if (line->count == line->room) {
        const size_t first = exchanger->versions.count, room = MAX(2 * (size_t)line->room, 1);
        ARRAY_RESERVE(&exchanger->versions, first + room);
        exchanger->versions.count += room;
        memcpy(exchanger->versions.at + first, exchanger->versions.at + line->first,
               line->count * sizeof version);
        *line = (Line){first & (BIT(48) - 1), line->count, room & UINT8_MAX};
    }
    exchanger->versions.at[line->first + line->count++] = version;
}

static void play_use(Exchanger *exchanger, DueUse due) {
    const ThreadId thread = due.stretch->thread;
    const uint64_t reader = thread < 64 ? BIT(thread) : 0;
    uint64_t *bits = map_at(&exchanger->lines, due.key);
    Line line = line_of(*bits);
    const size_t first = line.first, end = first + line.count;
    for (size_t i = end; i-- > first;) {
        Version *version = &exchanger->versions.at[i];
        if (version->bytes & due.use->loaded && version->thread != thread && !(version->readers & reader)) {
            version->readers |= reader;
            add_exchange(exchanger, due.stretch, due.use, version);
        }
    }
    line.count = 0;
    for (size_t i = first; i < end; i++)
        if (exchanger->versions.at[i].bytes &= ~due.use->stored)
            exchanger->versions.at[first + line.count++] = exchanger->versions.at[i];
    if (due.use->stored && due.use->store_node != ROOT_NODE)
        add_version(exchanger, &line,
                    (Version){due.use->stored, due.use->store_at, 0, thread, due.use->store_node});
    memcpy(bits, &line, sizeof line);
}

/* Threads may share more lines than the processor's cache holds, so those of a batch are fetched together. */
static void play_batch(Exchanger *exchanger) {
    const DueUse *end = exchanger->batch + exchanger->batch_count;
    for (const DueUse *due = exchanger->batch; due < end; due++) {
        const Line line = line_of(map_get(&exchanger->lines, due->key));
        for (size_t i = 0; i < line.count; i += 2)
            __builtin_prefetch(&exchanger->versions.at[line.first + i]);
    }
    for (const DueUse *due = exchanger->batch; due < end; due++)
        play_use(exchanger, *due);
    exchanger->batch_count = 0;
}

static void add_to_batch(Exchanger *exchanger, const Stretch *stretch, const LineUse *use) {
    const uint64_t key = word_key(exchanger->processes[stretch->thread], use->line);
    map_prefetch(&exchanger->lines, key);
    exchanger->batch[exchanger->batch_count++] = (DueUse){stretch, use, key};
    if (exchanger->batch_count == USES_PER_BATCH)
        play_batch(exchanger);
}

void exchanger_play(Exchanger *exchanger, uint64_t until_ns) {
    KeyedList due = {0};
    for (size_t i = 0; i < exchanger->pending.count; i++) {
        Pending *pending = &exchanger->pending.at[i];
        const Stretch *stretches = pending->summary.stretches.at;
        for (; pending->played < pending->summary.stretches.count &&
               stretches[pending->played].time_ns < until_ns;
             pending->played++)
            ARRAY_PUSH(&due,
                       (Keyed){stretches[pending->played].time_ns, (uint64_t)i << 32 | pending->played});
    }
    ARRAY_SORT_BY_KEY(&due);
    ARRAY_EACH (one, &due) {
        const Summary *summary = &exchanger->pending.at[one->value >> 32].summary;
        const Stretch *stretch = &summary->stretches.at[(uint32_t)one->value];
        for (size_t i = stretch->first_use; i < stretch->end_use; i++)
            add_to_batch(exchanger, stretch, &summary->uses.at[i]);
    }
    play_batch(exchanger);
    ARRAY_FREE(&due);
    size_t kept = 0;
    ARRAY_EACH (pending, &exchanger->pending) {
        if (pending->played < pending->summary.stretches.count)
            exchanger->pending.at[kept++] = *pending;
        else
            summary_free(&pending->summary);
    }
    exchanger->pending.count = kept;
    ARRAY_EACH (latest, &exchanger->latest)
        latest->stretch = NULL;
}
