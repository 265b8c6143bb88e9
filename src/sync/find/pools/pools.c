/* Threads that run one loop which takes a job from a shared place are interchangeable, and a job is what lies
 * between two takings.
 *
 * Many loops go to a shared place in each turn without that: to add to a sum, or to read a setting. But there
 * a thread goes as often as it works, and in a pool once more, since the place says when to stop. So in a
 * pool the first visit is not come to from a job, and the last does not lead into one. The instructions next
 * to each visit show that, unless the jobs are no longer than those. */
#include "base/partition.h"
#include "sync/find/pools/crews.h"

/* One or more holds, with waits on a condition between them. */
typedef struct {
    uint64_t group; /* a hash of the place and the code */
    uint64_t from, to;
    const Hold *first;
    ThreadId thread;
    Way way;
    uint32_t phase; /* how often its thread has come to a barrier */
    bool writes;
    bool starts_job;
} Visit;

typedef ARRAY(Visit) Visits;

typedef struct {
    Visit *at; /* thread by thread, each in order */
    size_t count;
    uint32_t threads;
    uint64_t jobs, instrs, instrs_outside; /* the last leaves out the visits */
} Group;

static uint64_t length_of(const Visit *visit) {
    return visit->first->released - visit->first->taken;
}

static void gather_visits(const Finder *finder, ThreadId id, Visits *visits) {
    Map latest = {0}; /* by lock: its visit, plus 1 */
    Positions arrivals =
        finder->events[id].holds.count ? gate_positions(finder, id, is_barrier_arrival) : (Positions){0};
    uint32_t phase = 0;
    ARRAY_EACH (hold, &finder->events[id].holds) {
        while (phase < arrivals.count && arrivals.at[phase] < hold->taken)
            phase++;
        if (hold->takes_no_job)
            continue;
        uint64_t *place = map_at(&latest, hold->lock);
        if (!hold->resumes || !*place) {
            const uint64_t code = (uint64_t)(hold->lock == NO_LOCK ? 0 : hold->node) << 32 | hold->site;
            ARRAY_PUSH(visits,
                       (Visit){key_in(finder, id, hold->address) ^ code * UINT64_C(0x9e3779b97f4a7c15),
                               hold->asked,
                               .first = hold,
                               id,
                               {hold->way.in ? hold->way.in ^ hold->node << 1 : 0},
                               phase});
            *place = visits->count;
        }
        Visit *visit = &visits->at[*place - 1];
        visit->to = hold->released;
        visit->way.out = hold->way.out;
        visit->writes |= hold->writes;
    }
    ARRAY_FREE(&arrivals);
    map_free(&latest);
}

static bool is_last(const Group *group, const Visit *visit) {
    return visit + 1 == group->at + group->count || visit[1].thread != visit->thread;
}

/* No job has a barrier in it, so the loop is left there, and entered again. */
static bool ends_phase(const Group *group, const Visit *visit) {
    return !is_last(group, visit) && visit[1].phase != visit->phase;
}

/* Whether the trace has the thread's start, or its own end. */
static bool starts_in_trace(const Finder *finder, ThreadId id) {
    return finder->sync->threads[id].links.count && finder->sync->threads[id].links.at->kind == LINK_SPAWN;
}

static bool ends_in_trace(const Finder *finder, ThreadId id) {
    const Thread *thread = &finder->trace->threads.at[id];
    return thread->history.events.count &&
           call_is(thread, ARRAY_LAST(&thread->history.events), " exit exit_group ");
}

/* The ways that threads first come to the place, with how many do, and those that they last leave it by.
 * False unless they have the first in common, or if all take one long course, as through a loop that was
 * unrolled. */
static bool find_ends(const Finder *finder, Group *group, Map *entries, Map *exits) {
    bool any_starts = false, entry_is_common = false, any_writes = false;
    Map ways = {0}, courses = {0};
    uint64_t course = 0;
    for (const Visit *visit = group->at; visit < group->at + group->count; visit++) {
        any_writes |= visit->writes;
        *map_at(&ways, visit->way.in) = 1;
        course = course * 31 + visit->way.in;
        if (visit == group->at || is_last(group, visit - 1)) {
            group->threads++;
            any_starts |= starts_in_trace(finder, visit->thread);
            entry_is_common |= (*map_at(entries, visit->way.in))++ > 0;
        }
        if (ends_phase(group, visit)) {
            entry_is_common |= (*map_at(entries, visit[1].way.in))++ > 0;
            *map_at(exits, visit->way.out) = visit->way.out != 0;
        }
        if (!is_last(group, visit))
            continue;
        *map_at(&courses, course) = 1;
        course = 0;
        if (visit->way.out && ends_in_trace(finder, visit->thread))
            *map_at(exits, visit->way.out) = 1;
    }
    MAP_EACH (entry, entries)
        entry->value -= entry_is_common;
    const bool is_fixed = courses.count == 1 && ways.count > 2;
    map_free(&ways);
    map_free(&courses);
    return any_starts && any_writes && !is_fixed && group->threads > 1 &&
           (entry_is_common || group->threads == 2);
}

/* A pool's thread leaves when there are no more jobs, unless it has waited for one in vain. */
static bool leaves_jobs_behind(const Finder *finder, const Group *group) {
    enum { LEFT_VISITS = 4 };
    KeyedList busy = {0}; /* by thread: from its first visit, until when it certainly had that many left */
    size_t span = 0;
    for (const Visit *visit = group->at, *first = visit; visit < group->at + group->count; visit++) {
        if (!is_last(group, visit))
            continue;
        if (visit - first >= LEFT_VISITS)
            ARRAY_PUSH(
                &busy,
                (Keyed){
                    (uint64_t)point_bounds(finder, (Point){visit->thread, first->to}, &span).end_us,
                    (uint64_t)point_bounds(finder, (Point){visit->thread, visit[1 - LEFT_VISITS].from}, &span)
                        .start_us});
        first = visit + 1;
    }
    ARRAY_SORT_BY_KEY(&busy);
    for (size_t i = 1; i < busy.count; i++)
        busy.at[i].value = MAX(busy.at[i].value, busy.at[i - 1].value);
    bool leaves = false;
    for (const Visit *visit = group->at; !leaves && visit < group->at + group->count; visit++) {
        if (!is_last(group, visit) || visit->to != visit->first->released ||
            !ends_in_trace(finder, visit->thread))
            continue;
        const uint64_t left_us =
            (uint64_t)point_bounds(finder, (Point){visit->thread, visit->to}, &span).end_us;
        size_t begun;
        BISECT(begun, i, 0, busy.count, busy.at[i].key < left_us);
        leaves = begun && busy.at[begun - 1].value > left_us;
    }
    ARRAY_FREE(&busy);
    return leaves;
}

/* A loop that is entered again, in a later phase, may be left or entered another way. Then each thread does
 * that alike. */
static bool is_pool(const Finder *finder, Group *group) {
    Map entries = {0}, exits = {0};
    bool fits = find_ends(finder, group, &entries, &exits);
    uint64_t odd = 0, odd_each = UINT64_MAX, unseen_exits = 0;
    for (Visit *visit = group->at; fits && visit < group->at + group->count; visit++) {
        if (is_last(group, visit)) {
            fits = odd_each == UINT64_MAX || odd == odd_each;
            odd_each = odd;
            odd = 0;
            continue;
        }
        if (ends_phase(group, visit))
            continue;
        const bool leaves = map_get(&exits, visit->way.out), enters = map_get(&entries, visit[1].way.in);
        odd += leaves != enters && visit->way.out && visit[1].way.in;
        unseen_exits += enters && !visit->way.out;
        visit->starts_job = !leaves && !enters;
        group->jobs += visit->starts_job;
        group->instrs += visit->starts_job ? visit[1].from - visit->from : 0;
        group->instrs_outside += visit->starts_job ? visit[1].from - MIN(visit->to, visit[1].from) : 0;
    }
    map_free(&entries);
    map_free(&exits);
    return fits && group->jobs > odd_each * group->threads && group->jobs > 1 + 2 * unseen_exits &&
           group->instrs_outside / group->jobs >= 2 * (uint64_t)ADJACENT_INSTRS &&
           !leaves_jobs_behind(finder, group);
}

/* A compiler may copy a loop's first taking out of it. The copy is in the same function, is as long or is
 * left the same way, and always leads to the loop's own. */
static void join_peeled(Visits *visits) {
    Map successors = {0}, traits = {0},
        latest = {0}; /* by group; by that and a length or way; by thread and place */
    ARRAY_EACH (visit, visits) {
        uint64_t *place = map_at(&latest, word_key(visit->thread, visit->first->address));
        const Visit *before = *place ? &visits->at[*place - 1] : NULL;
        *place = (uint64_t)(visit - visits->at) + 1;
        *map_at(&traits, visit->group + length_of(visit)) = 1;
        *map_at(&traits, ~visit->group + visit->way.out) = visit->way.out;
        if (!before || before->first->node != visit->first->node || before->thread != visit->thread)
            continue;
        uint64_t *successor = map_at(&successors, before->group);
        if (!*successor || before->group == visit->group)
            *successor = visit->group;
        else if (*successor != visit->group && *successor != before->group)
            *successor = UINT64_MAX;
    }
    Map joined = {0};
    ARRAY_EACH (visit, visits) {
        const uint64_t loop = map_get(&successors, visit->group);
        if (loop && map_get(&successors, loop) == loop &&
            (map_get(&traits, loop + length_of(visit)) || map_get(&traits, ~loop + visit->way.out)))
            *map_at(&joined, visit->group) = loop;
    }
    ARRAY_EACH (visit, visits)
        visit->group = map_get(&joined, visit->group) ? map_get(&joined, visit->group) : visit->group;
    map_free(&joined);
    map_free(&successors);
    map_free(&traits);
    map_free(&latest);
}

typedef ARRAY(Group) Groups;

static int longest_jobs_first(const void *left, const void *right) {
    const Group *a = left, *b = right;
    const uint64_t a_mean = a->instrs / a->jobs, b_mean = b->instrs / b->jobs;
    return a_mean != b_mean ? COMPARE(b_mean, a_mean) : COMPARE(a->at, b->at);
}

static Groups find_groups(const Finder *finder, Visits *visits) {
    Groups groups = {0};
    join_peeled(visits);
    ARRAY_SORT_BY_KEY(visits);
    for (size_t first = 0, end = 0; first < visits->count; first = end) {
        while (end < visits->count && visits->at[end].group == visits->at[first].group)
            end++;
        Group group = {&visits->at[first], end - first};
        if (is_pool(finder, &group))
            ARRAY_PUSH(&groups, group);
    }
    ARRAY_SORT(&groups, longest_jobs_first);
    return groups;
}

/* Pools */

typedef struct {
    Finder *finder;
    KeyedList *jobs;    /* by thread: from and to, of those that are accepted, in order */
    Partition *threads; /* those that share a pool */
    Map *replaced;      /* by the leader of those: 1 if a crew stands for their pool */
} Pooler;

/* Takings within another's jobs belong to those jobs. Groups that share a thread are the phases of one pool.
 */
static bool accept(const Pooler *pooler, const Group *group) {
    for (const Visit *visit = group->at; visit < group->at + group->count; visit++) {
        const KeyedList *jobs = &pooler->jobs[visit->thread];
        size_t next;
        BISECT(next, i, 0, jobs->count, jobs->at[i].value <= visit->from);
        if (next < jobs->count && jobs->at[next].key < (visit->starts_job ? visit[1].from : visit->from))
            return false;
    }
    for (const Visit *visit = group->at; visit < group->at + group->count; visit++) {
        if (visit->starts_job)
            ARRAY_PUSH(&pooler->jobs[visit->thread], (Keyed){visit->from, visit[1].from});
        if (!is_last(group, visit))
            continue;
        ARRAY_SORT_BY_KEY(&pooler->jobs[visit->thread]);
        partition_join(pooler->threads, visit->thread, group->at->thread);
    }
    return true;
}

/* Which thread a wake went to is chance, where a gate says what the job needs. */
static void free_wakes(const Finder *finder, const Visit *visit) {
    ThreadSync *own = &finder->sync->threads[visit->thread];
    const Gates *gates = &finder->events[visit->thread].gates;
    size_t gate;
    BISECT(gate, i, 0, gates->count, gate_position(&gates->at[i]) < visit->from);
    while (gate < gates->count && gate_position(&gates->at[gate]) <= visit->to &&
           !(gate_blocks(&gates->at[gate]) && gates->at[gate].cause == CAUSE_COUNT))
        gate++;
    const bool is_gated = gate < gates->count && gate_position(&gates->at[gate]) <= visit->to;
    for (size_t i = first_link_from(own, visit->from);
         is_gated && i < own->links.count && own->links.at[i].to_position <= visit->to; i++)
        own->links.at[i].hands_over |= own->links.at[i].kind == LINK_WAKE;
}

static void add_group(const Pooler *pooler, const Group *group, Map *pools, Gates *cuts) {
    Sync *sync = pooler->finder->sync;
    const uint64_t leader = partition_leader(pooler->threads, group->at->thread);
    if (map_get(pooler->replaced, leader))
        return;
    uint64_t *number = map_at(pools, leader);
    if (!*number) {
        ARRAY_PUSH(&sync->pools, (Pool){0});
        *number = sync->pools.count;
    }
    Pool *pool = &sync->pools.at[*number - 1];
    if (group->jobs > pool->jobs) {
        const Hold *hold = group->at->first;
        *pool = (Pool){hold->address, hold->lock, group->at->thread, hold->node,
                       pool->threads, pool->jobs, pool->instrs,      pool->taking_instrs};
    }
    pool->jobs += group->jobs;
    pool->instrs += group->instrs;
    for (const Visit *visit = group->at; visit < group->at + group->count; visit++) {
        pool->threads += !cuts[visit->thread].count;
        pool->taking_instrs += visit->starts_job ? length_of(visit) : 0;
        free_wakes(pooler->finder, visit);
        const uint32_t to_taking =
            visit->starts_job ? (uint32_t)MIN(visit->to - visit->from, UINT32_MAX - 1) : UINT32_MAX;
        ARRAY_PUSH(&cuts[visit->thread], (Gate){gate_order(visit->from, GATE_JOB), (uint32_t)(*number - 1),
                                                to_taking, NO_LOCK, CAUSE_NONE});
    }
}

/* A crew is less sure than a pool, so it counts only where it explains clearly more. */
static void add_crews(const Pooler *pooler, Crews crews) {
    size_t kept = 0;
    ARRAY_EACH (crew, &crews.all) {
        uint64_t pooled = 0;
        ARRAY_EACH (member, &crew->members)
            ARRAY_EACH (job, &pooler->jobs[member->thread])
                pooled += job->value - job->key;
        if (!is_clearly_more(crew, pooled)) {
            crew_free(crew);
            continue;
        }
        crews.all.at[kept++] = *crew;
        ARRAY_EACH (member, &crew->members)
            *map_at(pooler->replaced, partition_leader(pooler->threads, member->thread)) = 1;
    }
    crews.all.count = kept;
    gate_crews(pooler->finder, &crews);
    crews_free(&crews);
}

typedef struct {
    const Finder *finder;
    Visits visits;
    Groups groups;
    Crews crews;
} Search;

static void search(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Search *both = context;
    if (item == 0) {
        both->crews = find_crews(both->finder);
        return;
    }
    for (ThreadId id = 0; id < both->finder->trace->threads.count; id++)
        gather_visits(both->finder, id, &both->visits);
    both->groups = find_groups(both->finder, &both->visits);
}

void find_pools(Finder *finder, Task *task) {
    const size_t threads = finder->trace->threads.count;
    Search both = {finder};
    task_for_each(task, 2, search, &both);
    Groups groups = both.groups;
    const Pooler pooler = {finder, NEW(KeyedList, threads), &(Partition){0}, &(Map){0}};
    Gates *cuts = NEW(Gates, threads);
    Map pools = {0};
    ARRAY_EACH (group, &groups)
        group->count = accept(&pooler, group) ? group->count : 0;
    add_crews(&pooler, both.crews);
    for (ThreadId id = 0; groups.count && id < threads; id++)
        ARRAY_SORT_BY_KEY(&finder->events[id].gates);
    ARRAY_EACH (group, &groups)
        if (group->count)
            add_group(&pooler, group, &pools, cuts);
    for (ThreadId id = 0; id < threads; id++) {
        ARRAY_EACH (cut, &cuts[id])
            ARRAY_PUSH(&finder->events[id].gates, *cut);
        ARRAY_FREE(&cuts[id]);
        ARRAY_FREE(&pooler.jobs[id]);
    }
    free(cuts);
    free(pooler.jobs);
    partition_free(pooler.threads);
    map_free(pooler.replaced);
    map_free(&pools);
    ARRAY_FREE(&groups);
    ARRAY_FREE(&both.visits);
}
