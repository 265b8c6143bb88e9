/* Tries of one word make a run if the thread does nothing else in between: either they are a few instructions
 * apart with no store, or all that lies between them is near a pause, a yield, a sleep or a wait. */
#include "sync/traffic/watcher.h"

#include "base/sort.h"
#include "binary/decoder.h"
#include "code/pass/landmarks.h"

enum {
    RUN_BITS = 10,
    FRESH_RUNS = 64,
    USES_REMEMBERED = 1024,
    WAYS_PENDING = 4 * ADJACENT_INSTRS,
    TIGHT_INSTRS = 24,
    TURN_INSTRS = 7, /* of a spin with no pause. A longer loop may be work that also tests a flag */
    TESTED_WITHIN_RECORDS = 6,
    SPINS_FROM_TRIES = 8, /* with fewer, a run that blocked only blocked */
    LEAST_LISTED = 1 << 13,
    ALWAYS_LISTED = 64,
    HALVINGS_PER_MOST = 16,
    LONGEST_RUN = INT32_MAX,
};

typedef struct {
    uint64_t position, site;
    uint64_t address_sum; /* of all accesses */
    uint64_t stores;      /* but for return addresses */
} Progress;

/* A way is a hash that each instruction shifts by two bits, so it forgets all but the adjacent ones. */
typedef struct {
    uint64_t site, way;
} Call;

/* The latest try of a word. */
typedef struct {
    uint64_t address; /* 0 if there is none */
    size_t access;
    Progress at;
    uint64_t clock, turn_sum; /* the second: of the addresses since the try before */
    uint64_t shared_stores, blocks, stretch, section;
    uint64_t idle_at; /* the position of the first pause or wait since, or 0 */
    uint32_t tries;
} Run;

typedef struct {
    uint64_t due;
    size_t place; /* of an access or an operation */
    bool is_call;
} PendingWay;

struct Watcher {
    WatchedLeg *leg;
    const Thread *thread;
    uint32_t process;
    Landmarks marks;
    const Landmark *next_mark;
    Progress now;
    const Stint *stint, *stints_end;
    const Stint *crossing; /* the batch's next that enters or leaves the loader, or its end */
    bool in_loader;

    /* Ways are seldom wanted, so they are worked out only then, by looking back through the batch. */
    const Record *way_end;   /* `way` is of the instructions before it */
    const Record *last_call; /* from there on; or NULL */
    uint64_t way;
    Call call, call_before_loader; /* the latest before `way_end` */

    /* The clock counts instructions, but for the loader's and those within operations. */
    uint64_t unclocked, clocked_until;
    uint32_t calls_open;
    uint64_t idle_since, idle_until; /* on that clock: the latest pauses and waits that are near each other */
    size_t tries, tries_before_idle; /* so far, and before the latest pause or wait */
    Run *fresh[FRESH_RUNS];          /* those of the latest tries */

    uint64_t shared_stores, stores_before_access, blocks;
    uint64_t stretches, section;      /* the first counts timestamps too */
    uint64_t last_load_at, last_load; /* of a word */
    size_t first_use, span;
    uint64_t time_ns;
    size_t ways_due, ways_pending;
    PendingWay ways[WAYS_PENDING];
    Run runs[1 << RUN_BITS];      /* two for each hash */
    size_t uses[USES_REMEMBERED]; /* by line: a place in the summary, plus 1 */
};

static uint32_t way_hash(uint64_t way) {
    return (uint32_t)((way ^ way >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> 32) | 1;
}

static void extend_way(Watcher *watcher, const Record *end) {
    uint64_t way = 0, shift = 0;
    for (const Record *record = end; record > watcher->way_end && shift < 64;) {
        const uint64_t is_instr = record_is_instruction(--record);
        way ^= (record_value(record) & (0 - is_instr)) << shift;
        shift += 2 * is_instr;
    }
    watcher->way = shift < 64 ? way ^ watcher->way << shift : way;
    watcher->way_end = end;
}

/* Also brings `call` up to date. */
static uint32_t way_before(Watcher *watcher, const Record *end) {
    if (watcher->last_call) {
        extend_way(watcher, watcher->last_call + 1);
        watcher->call = (Call){record_value(watcher->last_call), watcher->way};
        watcher->last_call = NULL;
    }
    extend_way(watcher, end);
    return way_hash(watcher->way);
}

static CallWay *call_way(const Watcher *watcher, size_t operation) {
    return &watcher->leg->all->threads[watcher->leg->range.thread].calls[operation];
}

/* The clock */

/* Moves to the stint of the instruction before the position, or the batch's last. */
static void catch_up(Watcher *watcher, uint64_t position) {
    for (;; watcher->stint++) {
        const uint64_t until =
            CLAMP(position, watcher->clocked_until, MAX(watcher->stint->to, watcher->clocked_until));
        if (watcher->calls_open || watcher->leg->all->roles[watcher->stint->node] == NODE_IN_LOADER)
            watcher->unclocked += until - watcher->clocked_until;
        watcher->clocked_until = until;
        if (position <= watcher->stint->to || watcher->stint + 1 == watcher->stints_end)
            return;
    }
}

static uint64_t clock_of(const Watcher *watcher) {
    return watcher->now.position - watcher->unclocked;
}

/* Of the tries since the latest pause or wait. */
static size_t first_fresh(const Watcher *watcher) {
    return MAX(watcher->tries_before_idle, watcher->tries - MIN(watcher->tries, FRESH_RUNS));
}

static void idle(Watcher *watcher, bool blocks) {
    const uint64_t clock = clock_of(watcher);
    watcher->idle_since = clock - watcher->idle_until <= NEAR_INSTRS ? watcher->idle_since : clock;
    watcher->idle_until = clock;
    watcher->blocks += blocks;
    for (size_t i = first_fresh(watcher); i < watcher->tries; i++)
        watcher->fresh[i % FRESH_RUNS]->idle_at = watcher->now.position;
    watcher->tries_before_idle = watcher->tries;
}

/* Stretches */

static void end_stretch(Watcher *watcher, bool ends_section) {
    Summary *summary = &watcher->leg->summary;
    if (watcher->first_use < summary->uses.count) {
        const LineUse *first = &summary->uses.at[watcher->first_use];
        const uint64_t start = first->loaded ? first->load_at : first->store_at;
        const uint64_t time_ns =
            position_time_ns(watcher->thread, (start + watcher->now.position) / 2, &watcher->span);
        watcher->time_ns = MAX(watcher->time_ns, time_ns);
        ARRAY_PUSH(&summary->stretches, (Stretch){watcher->time_ns, watcher->section, watcher->first_use,
                                                  summary->uses.count, watcher->leg->range.thread});
    }
    watcher->first_use = summary->uses.count;
    watcher->stretches++;
    watcher->section = ends_section ? watcher->now.position : watcher->section;
}

static void sum_up(Watcher *watcher, const Record *record, NodeRole role) {
    Summary *summary = &watcher->leg->summary;
    const uint64_t address = record_value(record), line = address >> LINE_BITS << LINE_BITS;
    const uint64_t bytes = (record->size >= 64 ? UINT64_MAX : BIT(record->size) - 1) << (address - line);
    size_t *place = &watcher->uses[(address >> LINE_BITS) % USES_REMEMBERED];
    if (*place <= watcher->first_use || summary->uses.at[*place - 1].line != line) {
        ARRAY_PUSH(&summary->uses, (LineUse){line});
        *place = summary->uses.count;
    }
    LineUse *use = &summary->uses.at[*place - 1];
    if (record->type == RECORD_STORE) {
        use->stored |= bytes;
        use->store_at = watcher->now.position;
        use->store_node = role == NODE_PLAIN ? watcher->stint->node : ROOT_NODE;
    } else if (bytes & ~use->stored) {
        use->load_at = use->loaded ? use->load_at : watcher->now.position;
        use->load_site = use->loaded ? use->load_site : watcher->now.site;
        use->load_node = use->loaded ? use->load_node : watcher->stint->node;
        use->loaded |= bytes & ~use->stored;
    }
}

/* Words */

static void expect_way_out(Watcher *watcher, size_t place, bool is_call) {
    if (watcher->ways_pending - watcher->ways_due < WAYS_PENDING)
        watcher->ways[watcher->ways_pending++ % WAYS_PENDING] =
            (PendingWay){watcher->now.position + ADJACENT_INSTRS, place, is_call};
}

static uint8_t test_flags(const Record *record, const Record *end) {
    uint8_t flags = ACCESS_TESTED | ACCESS_DECIDES;
    for (const Record *next = record + 1; next < end && next <= record + TESTED_WITHIN_RECORDS; next++) {
        if (next->type == RECORD_BRANCH || next->type == RECORD_BRANCH_TAKEN ||
            next->type == RECORD_BRANCH_NOT_TAKEN)
            return flags;
        flags = next->type <= RECORD_STORE ? ACCESS_TESTED : flags;
    }
    return end - record <= TESTED_WITHIN_RECORDS ? flags : 0;
}

static void move_access(WordAccess *access, uint64_t position, bool failed) {
    const uint32_t distance = (uint32_t)(position - access->position);
    access->since_first += distance;
    access->since_failed = failed ? distance : 0;
    access->since_idle += access->since_idle ? distance : 0;
    access->position = position;
    access->flags &= (uint8_t)~ACCESS_GAVE_UP;
}

/* False if the try is no part of the run. */
static bool extend_run(Watcher *watcher, Run *run, WordAccessKind kind) {
    WordAccess *access = &watcher->leg->accesses.at[run->access];
    const Progress *now = &watcher->now;
    const uint64_t clock = clock_of(watcher), turn_sum = now->address_sum - run->at.address_sum;
    const bool same_site = now->site == run->at.site,
               is_near_idle = clock - watcher->idle_until <= NEAR_INSTRS;
    const bool idled = run->idle_at && watcher->idle_since <= run->clock + NEAR_INSTRS && is_near_idle;
    const bool is_tight =
        clock - run->clock <= TIGHT_INSTRS && now->stores == run->at.stores + (kind != WORD_LOAD);
    if (access->kind != kind || (kind != WORD_LOAD && !same_site) ||
        now->position - access_start(access) > LONGEST_RUN)
        return false;
    if (idled || (is_tight && same_site && clock - run->clock <= TURN_INSTRS &&
                  (turn_sum == run->turn_sum || turn_sum == run->address))) {
        move_access(access, now->position, true);
        access->since_idle =
            idled && !access->since_idle ? (uint32_t)(now->position - run->idle_at) : access->since_idle;
        access->flags |= ACCESS_REPEATED | (idled ? ACCESS_IDLED : 0) |
                         (watcher->blocks != run->blocks ? ACCESS_BLOCKED : 0);
        access->flags &= (uint8_t)(++run->tries >= SPINS_FROM_TRIES ? ~ACCESS_BLOCKED : ~0);
    } else if (access->flags & ACCESS_REPEATED) {
        const bool has_left =
            access->flags & ACCESS_BLOCKED && watcher->section != run->section; /* its lock */
        return !has_left && (is_tight || (access->flags & ACCESS_IDLED && is_near_idle &&
                                          watcher->shared_stores == run->shared_stores));
    } else if (is_tight) {
        move_access(access, now->position, false);
    } else if (kind == WORD_LOAD && now->site == access->site && watcher->stretches == run->stretch) {
        access->position = now->position; /* it looks often and does not wait, so one look stands for all */
        access->since_first = 0;
        access->earlier_looks++;
    } else {
        return false;
    }
    return true;
}

/* False if the word has had too many. The more the leg has listed in all, the fewer that is, so that memory
 * stays bounded and the busiest words go first. */
static bool count_access(const Watcher *watcher, uint64_t key) {
    WatchedLeg *leg = watcher->leg;
    const uint64_t most = LEAST_LISTED + (leg->range.to - leg->range.from) / leg->all->instrs_per_access;
    uint64_t *count = map_at(&leg->counts, key);
    const uint64_t halvings = HALVINGS_PER_MOST * (leg->counted - MIN(leg->counted, 2 * most)) / most;
    *count = *count < MAX(most >> MIN(halvings, 63), ALWAYS_LISTED) ? *count + 1 : UINT64_MAX;
    leg->counted += *count != UINT64_MAX;
    return *count != UINT64_MAX;
}

/* False if it is not listed. */
static bool list_access(Watcher *watcher, const Record *record, const Record *end, WordAccessKind kind,
                        uint64_t evidence) {
    WordAccesses *accesses = &watcher->leg->accesses;
    const uint64_t address = record_value(record);
    Run *run = &watcher->runs[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RUN_BITS) & ~UINT64_C(1)];
    run +=
        run[0].address != address && (run[1].address == address || run[1].at.position < run[0].at.position);
    const bool goes_on =
        run->address == address && (kind == WORD_LOAD || kind == WORD_SWAP) && extend_run(watcher, run, kind);
    if (!goes_on) {
        if (!(evidence & WORD_SURE) && !count_access(watcher, word_key(watcher->process, address)))
            return false;
        const uint8_t flags =
            (watcher->shared_stores != watcher->stores_before_access ? ACCESS_AFTER_STORES : 0) |
            (watcher->leg->all->roles[watcher->stint->node] ? ACCESS_IN_ALLOCATOR : 0);
        *run = (Run){address, accesses->count};
        ARRAY_PUSH(accesses, (WordAccess){watcher->now.position,
                                          address,
                                          watcher->now.site,
                                          .node = watcher->stint->node,
                                          {way_before(watcher, record)},
                                          (uint8_t)kind,
                                          flags | test_flags(record, end)});
        watcher->stores_before_access = watcher->shared_stores + (kind != WORD_LOAD);
    }
    if (!goes_on && kind != WORD_LOAD) {
        expect_way_out(watcher, run->access, false);
        end_stretch(watcher, true);
    }
    *run = (Run){address,
                 run->access,
                 watcher->now,
                 clock_of(watcher),
                 goes_on ? watcher->now.address_sum - run->at.address_sum : 0,
                 watcher->shared_stores,
                 watcher->blocks,
                 watcher->stretches,
                 watcher->section,
                 .tries = run->tries};
    watcher->fresh[watcher->tries++ % FRESH_RUNS] = run;
    return true;
}

/* Without machine code, a store to a futex that the same instruction loaded counts as atomic. */
static bool take_word_access(Watcher *watcher, const Record *record, const Record *end) {
    const Survey *survey = watcher->leg->all->survey;
    const uint64_t address = record_value(record), key = word_key(watcher->process, address),
                   evidence = map_get(&survey->words, key) |
                              (map_get(watcher->leg->all->more_words, key) ? WORD_NEARBY : 0);
    if (!evidence)
        return false;
    uint64_t what = map_get(&survey->sites, word_key(watcher->process, watcher->now.site));
    if (record->type == RECORD_LOAD) {
        const bool rewrites =
            record + 1 < end && record[1].type == RECORD_STORE && record_value(record + 1) == address;
        watcher->last_load_at = watcher->now.position;
        watcher->last_load = address;
        return rewrites || (what >= CONCURRENCY_SWAP && record + 1 == end) ||
               list_access(watcher, record, end, WORD_LOAD, evidence);
    }
    if (!survey->sites.count && evidence & WORD_SURE && watcher->last_load_at == watcher->now.position &&
        watcher->last_load == address)
        what = CONCURRENCY_SWAP;
    return list_access(watcher, record, end,
                       what >= CONCURRENCY_SWAP ? (WordAccessKind)(WORD_SWAP + what - CONCURRENCY_SWAP)
                                                : WORD_STORE,
                       evidence);
}

static void take_shared_access(Watcher *watcher, const Record *record, const Record *end) {
    const uint32_t state =
        line_state(watcher->leg->all->survey->lines, watcher->process, record_value(record));
    catch_up(watcher, watcher->now.position);
    const NodeRole role = watcher->leg->all->roles[watcher->stint->node];
    const bool is_listed = (state & LINE_HAS_WORD || watcher->leg->all->more_words->count) &&
                           role != NODE_IN_LOADER && take_word_access(watcher, record, end);
    if (record->type == RECORD_STORE || (!is_listed && role == NODE_PLAIN))
        sum_up(watcher, record, role);
    watcher->shared_stores += record->type == RECORD_STORE && role != NODE_IN_LOADER;
}

/* Landmarks */

static void wait_on_condition(Watcher *watcher) {
    for (size_t i = first_fresh(watcher); i < watcher->tries; i++) {
        const Run *run = watcher->fresh[i % FRESH_RUNS];
        WordAccess *access = &watcher->leg->accesses.at[run->access];
        if (run->section == watcher->section && clock_of(watcher) - run->clock <= NEAR_INSTRS &&
            access->kind == WORD_LOAD)
            access->flags |= ACCESS_GAVE_UP;
    }
    idle(watcher, true);
}

static void pass_landmark(Watcher *watcher, const Landmark *mark) {
    const Operation *operations =
        code_of_thread(watcher->leg->all->code, watcher->leg->range.thread)->operations.at;
    if (mark->kind == LANDMARK_CALL) {
        if (operations[mark->operation].primitive == PRIMITIVE_CONDITION_WAIT)
            wait_on_condition(watcher);
        if (operations[mark->operation].position > watcher->leg->range.from)
            *call_way(watcher, mark->operation) = (CallWay){{way_hash(watcher->call.way)},
                                                            (uint32_t)watcher->call.site,
                                                            (uint32_t)watcher->shared_stores};
        watcher->calls_open++;
        end_stretch(watcher, true);
    } else if (mark->kind == LANDMARK_RETURN) {
        watcher->calls_open--;
        if (operations[mark->operation].position > watcher->leg->range.from)
            expect_way_out(watcher, mark->operation, true);
    } else if (mark->kind != LANDMARK_WAKE) {
        idle(watcher, mark->kind == LANDMARK_BLOCK);
    }
}

static void find_crossing(Watcher *watcher) {
    while (watcher->crossing < watcher->stints_end &&
           (watcher->leg->all->roles[watcher->crossing->node] == NODE_IN_LOADER) == watcher->in_loader)
        watcher->crossing++;
}

/* A call that the loader binds on its way still comes from where it came from. */
static void cross_loader(Watcher *watcher) {
    if (watcher->in_loader)
        watcher->call = watcher->call_before_loader;
    watcher->call_before_loader = watcher->call;
    watcher->in_loader = !watcher->in_loader;
    find_crossing(watcher);
}

static uint64_t next_stop(const Watcher *watcher) {
    const uint64_t crossing = watcher->crossing < watcher->stints_end ? watcher->crossing->from : UINT64_MAX;
    return MIN(MIN(watcher->next_mark->position, crossing),
               watcher->ways_due < watcher->ways_pending ? watcher->ways[watcher->ways_due % WAYS_PENDING].due
                                                         : UINT64_MAX);
}

/* Before an instruction. */
static void take_stop(Watcher *watcher, const Record *instr) {
    const Survey *survey = watcher->leg->all->survey;
    const uint64_t site = record_value(instr);
    const uint32_t way_here = way_before(watcher, instr);
    catch_up(watcher, watcher->now.position);
    while (watcher->crossing < watcher->stints_end && watcher->crossing->from <= watcher->now.position)
        cross_loader(watcher);
    for (; watcher->ways_due < watcher->ways_pending; watcher->ways_due++) {
        const PendingWay *way = &watcher->ways[watcher->ways_due % WAYS_PENDING];
        if (way->due > watcher->now.position)
            break;
        (way->is_call ? &call_way(watcher, way->place)->way : &watcher->leg->accesses.at[way->place].way)
            ->out = way_here;
    }
    for (; watcher->next_mark->position <= watcher->now.position; watcher->next_mark++)
        pass_landmark(watcher, watcher->next_mark);
    if (survey->pauses.may_hold[site % SITE_FILTER_SIZE] && !watcher->calls_open &&
        map_get(&survey->sites, word_key(watcher->process, site)) == CONCURRENCY_PAUSE)
        idle(watcher, false);
}

/* Records */

/* Counts the chosen records, which come next, but for their accesses. */
static void pass_instrs(Watcher *watcher, const RecordGroup *group, uint64_t chosen) {
    const uint64_t instrs = group->instrs & chosen, calls = group->calls & chosen;
    watcher->now.position += bits_in(instrs);
    watcher->now.site = instrs ? record_value(group_last(group, instrs)) : watcher->now.site;
    if (calls) {
        watcher->now.stores -= bits_in(calls);
        watcher->last_call = group_last(group, calls);
    }
}

/* Counts the chosen accesses up to the first that is to be watched, and returns its bit; or all, and 0. */
static uint64_t pass_accesses(Watcher *watcher, const RecordGroup *group, uint64_t chosen) {
    const LineTable lines = watcher->leg->all->survey->lines;
    const uint32_t process = watcher->process, watched = watcher->calls_open ? 0 : LINE_SHARED;
    uint64_t address_sum = 0, stores = 0;
    for (; chosen; chosen &= chosen - 1) {
        const Record *record = group_first(group, chosen);
        address_sum += record_value(record);
        stores += record->type == RECORD_STORE;
        if ((line_state(lines, process, record_value(record)) & watched) == LINE_SHARED)
            break;
    }
    watcher->now.address_sum += address_sum;
    watcher->now.stores += stores;
    return chosen & -chosen;
}

static void watch_group(Watcher *watcher, const Replayed *batch, const RecordGroup *group) {
    const uint64_t pauses = site_filter_pick(&watcher->leg->all->survey->pauses, group);
    for (uint64_t ahead = UINT64_MAX; ahead;) {
        const uint64_t until_stop = MAX(next_stop(watcher), watcher->now.position) - watcher->now.position,
                       stops = (pauses & ahead) | nth_bit(group->instrs & ahead, until_stop),
                       stop = stops & -stops;
        const uint64_t shared = pass_accesses(watcher, group, group->accesses & ahead & (stop - 1)),
                       next = shared ? shared : stop;
        pass_instrs(watcher, group, ahead & (next - 1));
        ahead &= -next << 1;
        if (shared) {
            const Record *record = group_first(group, shared);
            if (record == batch->records || record[-1].type != RECORD_INDIRECT_JUMP) /* as through a stub */
                take_shared_access(watcher, record, batch->records + batch->record_count);
        } else if (stop) {
            take_stop(watcher, group_first(group, stop));
            pass_instrs(watcher, group, stop);
        }
    }
}

static Watcher *watcher_new(WatchedLeg *leg) {
    Watcher *watcher = NEW(Watcher, 1);
    watcher->leg = leg;
    watcher->thread = &leg->all->code->trace->threads.at[leg->range.thread];
    watcher->process = leg->all->processes[leg->range.thread];
    watcher->marks =
        landmarks_of(watcher->thread, code_of_thread(leg->all->code, leg->range.thread), leg->range);
    watcher->next_mark = watcher->marks.at;
    watcher->now.position = watcher->clocked_until = watcher->section = leg->range.from;
    watcher->idle_until = leg->range.from - NEAR_INSTRS - 1;
    return watcher;
}

void watch_records(void *context, const Replayed *batch) {
    WatchedLeg *leg = context;
    Watcher *watcher = leg->watcher = leg->watcher ? leg->watcher : watcher_new(leg);
    watcher->way_end = batch->records;
    watcher->stint = watcher->crossing = batch->stints;
    watcher->stints_end = batch->stints + batch->stint_count;
    find_crossing(watcher);
    ARRAY_EACH (group, batch->groups)
        watch_group(watcher, batch, group);
    way_before(watcher, batch->records + batch->record_count);
    const Progress now = watcher->now;
    catch_up(watcher, now.position);
    if (now.position >=
        span_position(watcher->thread,
                      span_near(watcher->thread, now.position - (now.position > 0), watcher->span) + 1))
        end_stretch(watcher, false);
    if (now.position == leg->range.to)
        watch_finish(leg);
}

void watch_finish(WatchedLeg *leg) {
    if (!leg->watcher)
        return;
    end_stretch(leg->watcher, true);
    ARRAY_SORT_BY_KEY(&leg->accesses);
    ARRAY_FREE(&leg->watcher->marks);
    free(leg->watcher);
    leg->watcher = NULL;
}
