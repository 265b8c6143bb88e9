/* Slices are grouped in blocks of eight. Prefix sums over the blocks give a window's totals from its two
 * edges.
 *
 * The main thread of a column cannot be had by subtraction, so it comes from a majority tree. A vote pairs
 * off the time of one key against that of others, and keeps the key that is left and its lead. Votes merge in
 * any order, and a key with over half of the time survives every order. So each node of a binary tree over
 * the blocks holds the vote of its two children, and any run of blocks is the merge of a logarithmic number
 * of nodes. */
#include "model/timeline/slice_list.h"

enum { BLOCK_SLICES = 8 };

Sums sums_add(Sums a, Sums b) {
    return (Sums){
        a.run + b.run,           a.stall + b.stall,       a.queued + b.queued,        a.instrs + b.instrs,
        a.switches + b.switches, a.arrivals + b.arrivals, a.departures + b.departures};
}

static Sums sums_subtract(Sums a, Sums b) {
    return (Sums){
        a.run - b.run,           a.stall - b.stall,       a.queued - b.queued,        a.instrs - b.instrs,
        a.switches - b.switches, a.arrivals - b.arrivals, a.departures - b.departures};
}

static Range queue_wait_before(const SliceList *list, size_t index) {
    const Slice *slice = slices_at(list, index);
    return (Range){slice_ready(list->schedule, slice, index ? slices_at(list, index - 1) : NULL),
                   slice->time.start};
}

static inline void add_slice(const SliceList *list, size_t index, Sums *sums) {
    sums_add_slice(sums, slices_at(list, index));
    if (list->thread_slices)
        sums->queued += range_length(queue_wait_before(list, index));
}

/* Written to compile without branches: the outcomes cannot be predicted. */
static inline Vote vote_merge(Vote a, Vote b) {
    const Time lead = a.lead + (a.key == b.key ? b.lead : -b.lead);
    return (Vote){lead < 0 ? -lead : lead, lead < 0 ? b.key : a.key};
}

static Vote vote_of_slices(const SliceList *list, size_t first, size_t end, Range within) {
    Vote vote = {0, slices_key(list, slices_at(list, MIN(first, list->count - 1)))};
    for (size_t i = first; i < end; i++) {
        const Slice *slice = slices_at(list, i);
        vote = vote_merge(vote, (Vote){range_overlap(slice->time, within), slices_key(list, slice)});
    }
    return vote;
}

static SliceList summarise(SliceList list) {
    enum { AHEAD = 24 };
    list.block_count = (list.count + BLOCK_SLICES - 1) / BLOCK_SLICES;
    list.block_starts = NEW(Time, list.block_count);
    list.before_block = NEW(Sums, list.block_count);
    list.votes = NEW(Vote, 2 * list.block_count);
    Sums sums = {0};
    for (size_t block = 0; block < list.block_count; block++) {
        const size_t first = block * BLOCK_SLICES, end = MIN(first + BLOCK_SLICES, list.count);
        Vote vote = {0, slices_key(&list, slices_at(&list, first))};
        list.block_starts[block] = slices_at(&list, first)->time.start;
        assert(block == 0 ||
               list.block_starts[block - 1] <= list.block_starts[block]); /* they are bisected */
        list.before_block[block] = sums;
        for (size_t i = first; i < end; i++) {
            const Slice *slice = slices_at(&list, i);
            slice_prefetch(slices_at(&list, MIN(i + AHEAD, list.count - 1)));
            add_slice(&list, i, &sums);
            vote = vote_merge(vote, (Vote){range_length(slice->time), slices_key(&list, slice)});
        }
        list.votes[list.block_count + block] = vote;
    }
    for (size_t node = list.block_count; node-- > 1;)
        list.votes[node] = vote_merge(list.votes[2 * node], list.votes[2 * node + 1]);
    return list;
}

SliceList slices_of_lane(const Schedule *schedule, uint32_t lane) {
    return summarise((SliceList){.schedule = schedule,
                                 .lane_slices = schedule->lanes[lane].slices.at,
                                 .count = schedule->lanes[lane].slices.count});
}

static bool any_overlap(const ThreadSlices *slices) {
    for (size_t i = 1; i < slices->count; i++)
        if (slices->at[i]->time.start < slices->at[i - 1]->time.end)
            return true;
    return false;
}

SliceList slices_of_thread(const Schedule *schedule, ThreadId thread) {
    const ThreadSlices *slices = &schedule->threads[thread];
    SliceList list = {.schedule = schedule, .thread_slices = slices->at, .count = slices->count};
    if (schedule->source->cores_drift && any_overlap(slices)) {
        list.latest_ends = NEW(Time, list.count);
        for (size_t i = 0; i < list.count; i++)
            list.latest_ends[i] = MAX(i ? list.latest_ends[i - 1] : 0, slices->at[i]->time.end);
    }
    return summarise(list);
}

void slices_free(SliceList *list) {
    free(list->block_starts);
    free(list->before_block);
    free(list->votes);
    free(list->latest_ends);
}

static Time latest_end(const SliceList *list, size_t index) {
    return slices_overlap(list) ? list->latest_ends[index] : slices_at(list, index)->time.end;
}

Range slices_range(const SliceList *list) {
    return list->count ? (Range){slices_at(list, 0)->time.start, latest_end(list, list->count - 1)}
                       : (Range){0};
}

/* Of the slices that start before `time`, the first that runs across it; `started` if none does. */
static inline size_t first_across(const SliceList *list, size_t started, Time time) {
    size_t first = started;
    while (first > 0 && latest_end(list, first - 1) > time)
        first--;
    return first;
}

Range window_of(const Schedule *schedule, Range range) {
    return (Range){range.start <= 0 ? -1 : range.start,
                   range.end >= schedule->length ? MAX(range.end, schedule->length + 1) : range.end};
}

/* What lies before a point in time. */
typedef struct {
    size_t first_across, started;
    Sums sums;
} Edge;

static size_t blocks_starting_before(const SliceList *list, size_t at_least, Time time) {
    size_t count;
    GALLOP(count, block, at_least, list->block_count, list->block_starts[block] < time);
    return count;
}

/* Moves an edge forward to `time`, which `blocks` blocks start before. */
static void advance_edge(const SliceList *list, Edge *edge, Sums *whole, size_t blocks, Time time) {
    if (blocks > 0 && (blocks - 1) * BLOCK_SLICES > edge->started) {
        edge->started = (blocks - 1) * BLOCK_SLICES;
        *whole = list->before_block[blocks - 1];
    }
    for (; edge->started < list->count && slices_at(list, edge->started)->time.start < time; edge->started++)
        add_slice(list, edge->started, whole);

    edge->sums = *whole;
    edge->first_across = first_across(list, edge->started, time);
    for (size_t i = edge->first_across; i < edge->started; i++) {
        const Slice *cut = slices_at(list, i);
        if (cut->time.end <= time)
            continue;
        *(cut->stall ? &edge->sums.stall : &edge->sums.run) -= cut->time.end - time;
        edge->sums.switches -= cut->switches;
        edge->sums.departures -= cut->departs;
    }
    if (list->thread_slices && edge->started < list->count)
        edge->sums.queued += range_overlap(queue_wait_before(list, edge->started), (Range){0, time});
}

static Edge edge_at(const SliceList *list, Time time) {
    size_t blocks;
    BISECT(blocks, block, 0, list->block_count, list->block_starts[block] < time);
    Edge edge = {0};
    advance_edge(list, &edge, &(Sums){0}, blocks, time);
    for (size_t i = edge.first_across; i < edge.started; i++)
        edge.sums.instrs -=
            slice_end_instr(slices_at(list, i)) - slice_position_at(list->schedule, slices_at(list, i), time);
    return edge;
}

size_t slices_starting_before(const SliceList *list, Time time) {
    size_t count;
    BISECT(count, i, 0, list->count, slices_at(list, i)->time.start < time);
    return count;
}

size_t slices_first_from(const SliceList *list, Time time) {
    return first_across(list, slices_starting_before(list, time), time);
}

static Time broken_before(const SliceList *list, size_t block) {
    const Sums *sums = &list->before_block[block];
    const Time gaps = list->block_starts[block] - sums->run;
    return list->thread_slices ? gaps - sums->stall - sums->queued -
                                     range_length(queue_wait_before(list, block * BLOCK_SLICES))
                               : gaps;
}

size_t slices_skip_unbroken(const SliceList *list, size_t index) {
    if (index % BLOCK_SLICES || slices_overlap(list))
        return index;
    const Time broken = broken_before(list, index / BLOCK_SLICES);
    size_t end;
    GALLOP(end, block, index / BLOCK_SLICES + 1, list->block_count, broken_before(list, block) == broken);
    return (end - 1) * BLOCK_SLICES;
}

Sums slices_sums(const SliceList *list, Range range) {
    const Range window = window_of(list->schedule, range);
    return sums_subtract(edge_at(list, window.end).sums, edge_at(list, window.start).sums);
}

static void elect_exactly(const SliceList *list, size_t first, size_t end, Range within,
                          ColumnSummary *column) {
    enum { SLOTS = 2 * COLUMN_EXACT_SLICES };
    uint32_t keys[SLOTS];
    Time times[SLOTS], most = -1;
    uint64_t used = 0;
    for (size_t i = first; i < end; i++) {
        const Slice *slice = slices_at(list, i);
        if (!window_has_slice(within, slice))
            continue;
        const uint32_t key = slices_key(list, slice);
        /* Hashed, since threads that are dealt round-robin to 64 cores would share a remainder. */
        uint32_t slot = key * UINT32_C(0x9e3779b9) / (UINT32_MAX / SLOTS + 1);
        while (used >> slot & 1 && keys[slot] != key)
            slot = (slot + 1) % SLOTS;
        times[slot] = (used >> slot & 1 ? times[slot] : 0) + range_overlap(slice->time, within);
        keys[slot] = key;
        used |= BIT(slot);
        column->main = times[slot] > most ? key : column->main;
        most = MAX(most, times[slot]);
    }
    column->mixed = 4 * most < 3 * (column->sums.run + column->sums.stall);
}

static void elect_by_vote(const SliceList *list, size_t first, size_t end, Range within,
                          ColumnSummary *column) {
    /* The first and last slices may be cut, so their blocks are never taken whole. */
    const size_t first_block = first / BLOCK_SLICES + 1, end_block = (end - 1) / BLOCK_SLICES;
    Vote vote = vote_merge(vote_of_slices(list, first, first_block * BLOCK_SLICES, within),
                           vote_of_slices(list, end_block * BLOCK_SLICES, end, within));
    for (size_t low = list->block_count + first_block, high = list->block_count + end_block; low < high;
         low = (low + 1) / 2, high /= 2) {
        /* A vote without lead changes nothing, and costs less than a branch. */
        const Vote left = list->votes[low], right = list->votes[high - 1];
        vote = vote_merge(vote, (Vote){left.lead * (Time)(low % 2), left.key});
        vote = vote_merge(vote, (Vote){right.lead * (Time)(high % 2), right.key});
    }
    column->main = vote.key;
    column->mixed = 2 * vote.lead < column->sums.run + column->sums.stall;
}

/* GCC drops calls to a function that only prefetches, unless it has inlined them first. */
#define PREFETCHER __attribute__((always_inline)) static inline

PREFETCHER void prefetch_summaries(const SliceList *list, size_t block) {
    enum { COLD_LEVELS = 5 };
    __builtin_prefetch(&list->before_block[block]);
    __builtin_prefetch(&list->before_block[block].departures);
    for (int level = 0; level < COLD_LEVELS; level++)
        __builtin_prefetch(&list->votes[(list->block_count + block) >> level]);
    if (list->thread_slices) {
        __builtin_prefetch(&list->thread_slices[block * BLOCK_SLICES]);
        __builtin_prefetch(&list->thread_slices[MIN((block + 1) * BLOCK_SLICES, list->count - 1)]);
    }
}

/* Those around a column's right edge, and all of a column that is likely to be counted exactly. */
PREFETCHER void prefetch_slices(const SliceList *list, size_t left_blocks, size_t right_blocks) {
    const bool exact = (right_blocks - left_blocks) * BLOCK_SLICES <= COLUMN_EXACT_SLICES;
    const size_t first = (exact ? left_blocks : right_blocks - 1) * BLOCK_SLICES,
                 last = MIN(right_blocks * BLOCK_SLICES, list->count - 1);
    for (size_t i = first; i <= last; i++) {
        __builtin_prefetch(slices_at(list, i));
        __builtin_prefetch(&slices_at(list, i)->lane);
    }
}

static ColumnSummary summarise_column(const SliceList *list, const Edge *left, const Edge *right,
                                      Range time) {
    const size_t first = left->first_across;
    ColumnSummary column = {.sums = sums_subtract(right->sums, left->sums), .slices = right->started - first};
    for (size_t i = first + 1; i < left->started; i++)
        column.slices -= slices_at(list, i)->time.end <= time.start;
    if (column.slices > COLUMN_EXACT_SLICES)
        elect_by_vote(list, first, right->started, time, &column);
    else if (column.slices > 0)
        elect_exactly(list, first, right->started, time, &column);
    return column;
}

/* An edge costs a dozen cache misses. So the edges are first all found, and their slices fetched ahead. */
void slices_columns(const SliceList *list, const Time *edges, size_t count, ColumnSummary *columns) {
    enum { AHEAD = 3 };
    size_t *blocks = NEW(size_t, count + 1);
    for (size_t i = 0, found = 0; i <= count; found = blocks[i++]) {
        blocks[i] = blocks_starting_before(list, found, edges[i]);
        if (blocks[i] > found)
            prefetch_summaries(list, blocks[i] - 1);
    }
    Edge edge = {0};
    Sums whole = {0};
    for (size_t i = 0; i <= count; i++) {
        if (i + AHEAD <= count && blocks[i + AHEAD] > blocks[i + AHEAD - 1])
            prefetch_slices(list, blocks[i + AHEAD - 1], blocks[i + AHEAD]);
        const Edge before = edge;
        const Time time = edges[i] + (i == count && edges[i] == list->schedule->length);
        advance_edge(list, &edge, &whole, blocks[i], time);
        if (i > 0)
            columns[i - 1] = summarise_column(list, &before, &edge, (Range){edges[i - 1], time});
    }
    free(blocks);
}
