/* Lists the traffic's accesses by word. */
#include "sync/find/finder.h"

/* By thread: the position of its first clone, if no other thread of its process was seen before that; or 0.
 */
static uint64_t *times_alone(const Finder *finder) {
    const Trace *trace = finder->trace;
    uint64_t *alone_until = NEW(uint64_t, trace->threads.count);
    KeyedList starts = {0};
    Map firsts = {0}; /* by process: its first thread plus 1, until the second has been seen */
    for (ThreadId id = 0; id < trace->threads.count; id++)
        ARRAY_PUSH(&starts,
                   (Keyed){(uint64_t)point_bounds(finder, (Point){id, 0}, &(size_t){0}).start_us, id});
    ARRAY_SORT_BY_KEY(&starts);
    ARRAY_EACH (start, &starts) {
        uint64_t *first = map_at(&firsts, finder->processes[start->value]);
        const uint64_t before = *first;
        *first = before ? UINT64_MAX : start->value + 1;
        if (!before || before == UINT64_MAX)
            continue;
        const ThreadId id = (ThreadId)(before - 1);
        ARRAY_EACH (other, &finder->events[id].not_futex) {
            if (!call_is(&trace->threads.at[id], other->event, " clone clone3 "))
                continue;
            const Bounds bounds = point_bounds(finder, (Point){id, other->event->instrs}, &(size_t){0});
            alone_until[id] = (uint64_t)bounds.start_us <= start->key ? other->event->instrs : 0;
            break;
        }
    }
    map_free(&firsts);
    ARRAY_FREE(&starts);
    return alone_until;
}

/* By address: the position of the last plain store that the thread made alone; 0 if it also used an atomic
 * instruction. */
static Map last_set_ups(const WordAccesses *accesses, uint64_t alone_until) {
    Map last = {0};
    size_t count;
    BISECT(count, i, 0, accesses->count, accesses->at[i].position < alone_until);
    for (size_t i = 0; i < count; i++)
        if (accesses->at[i].kind == WORD_STORE)
            *map_at(&last, accesses->at[i].address) = accesses->at[i].position;
    for (size_t i = 0; i < count; i++)
        if (accesses->at[i].kind >= WORD_SWAP)
            *map_at(&last, accesses->at[i].address) = 0;
    return last;
}

/* Words that are not listed in full are left out. So is a word's past before it was set up for the first new
 * thread, which orders nothing, and on a stack is that of other variables. */
void index_words(Finder *finder) {
    uint64_t *alone_until = times_alone(finder);
    for (ThreadId id = 0; id < finder->trace->threads.count; id++) {
        const WordAccesses *accesses = &finder->traffic->threads[id].accesses;
        Map set_ups = last_set_ups(accesses, alone_until[id]);
        ARRAY_EACH (access, accesses) {
            if (map_get(&finder->traffic->busy_words, key_in(finder, id, access->address)) ||
                (access->position < alone_until[id] && access->position < map_get(&set_ups, access->address)))
                continue;
            uint64_t *number = map_at(&finder->word_numbers, key_in(finder, id, access->address));
            if (!*number) {
                ARRAY_PUSH(&finder->word_kinds, 0);
                *number = finder->word_kinds.count;
            }
            finder->word_kinds.at[*number - 1] |= (uint8_t)BIT(access->kind);
            postings_add(&finder->words, (uint32_t)(*number - 1), id, (uint32_t)(access - accesses->at));
        }
        map_free(&set_ups);
    }
    free(alone_until);
}
