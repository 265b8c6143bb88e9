#include "trace/index/file_index.h"

#include "base/limits.h"

#include <string.h>
#include <sys/mman.h>

/* Far above any real count, and low enough that sums over every file cannot overflow. */
#define COUNT_MAX BIT(46)

static bool column_is_sound(const Column *column, size_t sightings) {
    bool sound = column->low.count == sightings && (column->carries.count > 0) == (sightings > 0);
    for (size_t i = 0; sound && i < column->carries.count; i++) {
        const uint32_t sighting = column->carries.at[i].first_item;
        sound = sighting < sightings &&
                (i == 0 ? sighting == 0 : sighting > column->carries.at[i - 1].first_item);
    }
    return sound;
}

static bool sightings_are_sound(const History *history) {
    const uint64_t first_us = history_sightings(history) ? column_get(&history->timestamp_us, 0) : 0;
    uint64_t instrs_before = 0;
    bool sound = true;
    for (size_t sighting = 0; sighting < history_sightings(history); sighting++) {
        const uint64_t instrs = column_get(&history->instrs, sighting);
        const uint64_t shifted_us =
            column_get(&history->timestamp_us, sighting) - first_us + LIMIT_TIMESTAMP_DISTANCE_US;
        sound &= instrs >= instrs_before && shifted_us <= 2 * LIMIT_TIMESTAMP_DISTANCE_US;
        instrs_before = instrs;
    }
    return sound && instrs_before <= history->facts.total.instrs;
}

static bool events_are_sound(const History *history) {
    Event before = {0};
    ARRAY_EACH (event, &history->events) {
        if (event->instrs < before.instrs || event->sightings < before.sightings ||
            event->kind >= EVENT_KIND_COUNT)
            return false;
        before = *event;
    }
    return before.instrs <= history->facts.total.instrs && before.sightings <= history_sightings(history);
}

static bool history_is_sound(const History *history) {
    const size_t sightings = history_sightings(history);
    for (size_t i = 0; i < HISTORY_COLUMNS; i++)
        if (!column_is_sound(&history->columns[i], sightings))
            return false;
    return sightings <= LIMIT_TIMESTAMPS_PER_FILE && history->facts.total.instrs < COUNT_MAX &&
           history->facts.workload <= UINT16_MAX && sightings_are_sound(history) && events_are_sound(history);
}

/* An extent follows the previous one of its history, and its sightings and events lie within its
 * instructions. */
static bool extent_is_sound(const FileExtent *extent, const FileExtent *previous, const History *history) {
    const uint64_t first = extent->history_before.instrs, end = first + extent->counts.instrs;
    if (first != previous->history_before.instrs + previous->counts.instrs ||
        extent->counts.instrs >= COUNT_MAX || extent->first_sighting != previous->end_sighting ||
        extent->first_sighting > extent->end_sighting || extent->end_sighting > history_sightings(history) ||
        extent->first_event != previous->end_event || extent->first_event > extent->end_event ||
        extent->end_event > history->events.count)
        return false;
    if (extent->first_sighting < extent->end_sighting &&
        (column_get(&history->instrs, extent->first_sighting) < first ||
         column_get(&history->instrs, extent->end_sighting - 1) > end))
        return false;
    if (extent->first_event == extent->end_event)
        return true;
    const Event *earliest = &history->events.at[extent->first_event],
                *latest = &history->events.at[extent->end_event - 1];
    return earliest->instrs >= first && latest->instrs <= end &&
           earliest->sightings >= extent->first_sighting && latest->sightings <= extent->end_sighting;
}

static bool extents_are_sound(const FileIndex *index) {
    FileExtent *latest = NEW(FileExtent, index->histories.count);
    uint64_t tick = 0;
    bool sound = true;
    for (size_t i = 0; sound && i < index->extents.count; i++) {
        const FileExtent *extent = &index->extents.at[i];
        sound = extent->history < index->histories.count && extent->tick >= tick &&
                extent->tick < COUNT_MAX && extent->waits_before <= extent->tick - tick &&
                extent_is_sound(extent, &latest[extent->history], &index->histories.at[extent->history]);
        if (sound)
            latest[extent->history] = *extent;
        tick = extent->tick + extent->counts.instrs;
    }
    for (size_t i = 0; sound && i < index->histories.count; i++)
        sound = latest[i].history_before.instrs + latest[i].counts.instrs ==
                index->histories.at[i].facts.total.instrs;
    free(latest);
    return sound && index->facts.ticks >= tick && index->facts.ticks < COUNT_MAX &&
           index->facts.trailing_waits <= index->facts.ticks - tick;
}

bool file_index_is_sound(const FileIndex *index) {
    bool sound = index->facts.container <= CONTAINER_ZSTD &&
                 memchr(index->facts.damage, '\0', sizeof index->facts.damage);
    ARRAY_EACH (history, &index->histories)
        sound = sound && history_is_sound(history);
    ARRAY_EACH (place, &index->cpus)
        sound = sound && place->cpu < LIMIT_CPUS;
    ARRAY_EACH (point, &index->points)
        sound = sound && point->window_start <= index->windows.count &&
                point->window_bytes <= MIN(index->windows.count - point->window_start, INT32_MAX);
    return sound && extents_are_sound(index);
}

FileIndex file_index_copy(const FileIndex *index) {
    FileIndex copy = *index;
    copy.mapping = NULL;
    ARRAY_OWN(&copy.histories);
    ARRAY_OWN(&copy.extents);
    ARRAY_OWN(&copy.chunks);
    ARRAY_OWN(&copy.cpus);
    ARRAY_OWN(&copy.points);
    ARRAY_OWN(&copy.windows);
    ARRAY_EACH (history, &copy.histories) {
        for (Column *column = history->columns; column < history->columns + HISTORY_COLUMNS; column++) {
            ARRAY_OWN(&column->low);
            ARRAY_OWN(&column->carries);
        }
        ARRAY_OWN(&history->place);
        ARRAY_OWN(&history->events);
    }
    return copy;
}

void file_index_free(FileIndex *index) {
    ARRAY_EACH (history, &index->histories)
        history_free(history);
    ARRAY_FREE(&index->histories);
    ARRAY_FREE(&index->extents);
    ARRAY_FREE(&index->chunks);
    ARRAY_FREE(&index->cpus);
    ARRAY_FREE(&index->points);
    ARRAY_FREE(&index->windows);
    if (index->mapping)
        munmap(index->mapping, index->mapping_bytes);
    *index = (FileIndex){0};
}
