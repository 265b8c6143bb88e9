#include "sync/traffic/exchanges.h"

#include "base/sort.h"
#include "code/pass/survey.h"

/* The bytes of a line that are still as one store left them. */
typedef struct {
    uint64_t bytes;
    uint64_t position;
    uint64_t readers; /* those of the first 64 threads that have read it */
    ThreadId thread;
    NodeId node;
    uint32_t next; /* of the line's, or of the unused; plus 1 */
} Version;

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
    Map lines; /* by word_key(): its first version, plus 1 */
    ARRAY(Version) versions;
    uint32_t unused;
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

static uint32_t new_version(Exchanger *exchanger, Version version) {
    const uint32_t reused = exchanger->unused;
    if (!reused) {
        ARRAY_PUSH(&exchanger->versions, version);
        return (uint32_t)exchanger->versions.count;
    }
    exchanger->unused = exchanger->versions.at[reused - 1].next;
    exchanger->versions.at[reused - 1] = version;
    return reused;
}

static void play_use(Exchanger *exchanger, const Stretch *stretch, const LineUse *use) {
    const uint64_t reader = stretch->thread < 64 ? BIT(stretch->thread) : 0;
    uint64_t *known = map_at(&exchanger->lines, word_key(exchanger->processes[stretch->thread], use->line));
    uint32_t first = (uint32_t)*known;
    for (uint32_t *link = &first; *link;) {
        const uint32_t number = *link;
        Version *version = &exchanger->versions.at[number - 1];
        if (version->bytes & use->loaded && version->thread != stretch->thread &&
            !(version->readers & reader)) {
            version->readers |= reader;
            add_exchange(exchanger, stretch, use, version);
        }
        version->bytes &= ~use->stored;
        if (version->bytes) {
            link = &version->next;
        } else {
            *link = version->next;
            version->next = exchanger->unused;
            exchanger->unused = number;
        }
    }
    if (use->stored && use->store_node != ROOT_NODE)
        first = new_version(
            exchanger, (Version){use->stored, use->store_at, 0, stretch->thread, use->store_node, first});
    *known = first;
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
            play_use(exchanger, stretch, &summary->uses.at[i]);
    }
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
