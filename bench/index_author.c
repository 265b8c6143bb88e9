#include "index_author.h"

enum { PID = 5000 };

#define START_US (UNIX_EPOCH_TIMESTAMP_US + UINT64_C(1750000000000000))

void author_work(Author *author, uint64_t instrs) {
    Counts *total = &author->history.facts.total;
    *total = counts_add(*total, (Counts){instrs, instrs / 4, instrs / 9});
}

void author_sight(Author *author) {
    history_add_sighting(&author->history, START_US + author->time_us, author->history.facts.total,
                         author->cpu);
}

void author_call(Author *author, uint16_t number, uint8_t flags, uint64_t address) {
    History *history = &author->history;
    ARRAY_PUSH(&history->events,
               (Event){history->facts.total.instrs, address, (uint32_t)history_sightings(history), number,
                       EVENT_CALL, (uint8_t)(CALL_COUNTED | flags)});
    *ARRAY_LAST(&history->place) |= PLACE_CALL;
}

FileIndex author_finish(Author *author, ThreadId id, uint32_t cpus) {
    History *history = &author->history;
    history->facts = (HistoryFacts){PID + id, PID, history->facts.total, .has_cpu = true, .exited = true};
    history_sum_events(history);

    FileIndex index = {.facts = {.version = VERSION_NEWEST_KNOWN,
                                 .type_bits = FILE_TYPE_X86_64,
                                 .ticks = history->facts.total.instrs,
                                 .has_footer = true}};
    ARRAY_PUSH(&index.extents, (FileExtent){.counts = history->facts.total,
                                            .end_sighting = (uint32_t)history_sightings(history),
                                            .end_event = (uint32_t)history->events.count,
                                            .introduced = true,
                                            .exits = true});
    ARRAY_PUSH(&index.histories, *history);
    for (uint32_t cpu = 0; cpu < cpus; cpu++)
        ARRAY_PUSH(&index.cpus, (CpuPlace){cpu, 2 * cpu / cpus});
    return index;
}

char *authored_path(const char *folder, ThreadId id) {
    return memory_format("%s/drmemtrace.generated.%06u.0.trace", folder, PID + id);
}

void authored_add(Discovery *found, FileIndex index) {
    const ThreadId id = (ThreadId)found->files.count;
    ARRAY_PUSH(
        &found->files,
        (TraceFile){.path = authored_path("", id), .stamp.real_path = authored_path("", id), .index = index});
}
