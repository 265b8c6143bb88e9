#include "sync/traffic/traffic.h"

#include "base/sort.h"
#include "sync/traffic/watcher.h"

#include <string.h>

enum {
    MOST_ACCESSES_PER_WORD = 1 << 23, /* in the whole trace, unless it is sure */
    BATCH_INSTRS_PER_WORKER = 1 << 26,
};

static uint64_t start_ns(const Trace *trace, InstrRange leg) {
    return position_time_ns(&trace->threads.at[leg.thread], leg.from + 1, &(size_t){0});
}

/* The legs of the survey, in order of time. */
static InstrRanges plan_legs(const Code *code, const Survey *survey) {
    const Trace *trace = code->trace;
    InstrRanges legs = survey_legs(survey, code->pass.threads);
    ARRAY(struct {
        uint64_t time_ns;
        InstrRange range;
    }) timed = {0};
    ARRAY_EACH (leg, &legs) {
        const uint64_t earlier_ns = leg->from ? ARRAY_LAST(&timed)->time_ns : 0;
        ARRAY_PUSH(&timed, (__typeof__(*timed.at)){MAX(earlier_ns, start_ns(trace, *leg)), *leg});
    }
    ARRAY_SORT_BY_KEY(&timed);
    legs.count = 0;
    ARRAY_EACH (leg, &timed)
        ARRAY_PUSH(&legs, leg->range);
    ARRAY_FREE(&timed);
    return legs;
}

static bool is_allocator(const Function *function) {
    static const char *const ENDS[] = {"malloc",        "calloc",   "realloc",
                                       "free",          "cfree",    "memalign",
                                       "aligned_alloc", "mallocgc", "deallocate_stack"};
    const size_t length = strlen(function->name);
    for (size_t i = 0; i < COUNT_OF(ENDS); i++) {
        const size_t before = length - strlen(ENDS[i]);
        if (text_ends_with(function->name, ENDS[i]) &&
            (before == 0 || (!function->is_own && strchr("_.", function->name[before - 1]))))
            return true;
    }
    return text_starts_with(function->name, "operator new") ||
           text_starts_with(function->name, "operator delete");
}

static uint8_t *node_roles(const Code *code) {
    uint8_t *roles = NEW(uint8_t, code->nodes.count);
    bool *allocates = NEW(bool, code->functions.count);
    for (size_t i = 0; i < code->functions.count; i++)
        allocates[i] = is_allocator(&code->functions.at[i]);
    for (NodeId node = ROOT_NODE + 1; node < code->nodes.count; node++)
        roles[node] = allocates[code->nodes.at[node].function] ||
                              roles[code->nodes.at[node].parent] == NODE_IN_ALLOCATOR
                          ? NODE_IN_ALLOCATOR
                      : node_function(code, node)->in_loader ? NODE_IN_LOADER
                                                             : NODE_PLAIN;
    free(allocates);
    return roles;
}

/* A run of tries may go on from one leg into the next. */
static bool join_run(WordAccesses *earlier, size_t count, const WordAccess *later, uint64_t edge) {
    for (size_t i = count; later->kind == WORD_LOAD && access_start(later) < edge + NEAR_INSTRS && i-- > 0 &&
                           earlier->at[i].position + NEAR_INSTRS > edge;) {
        WordAccess *first = &earlier->at[i];
        if (first->address != later->address)
            continue;
        const uint64_t distance = later->position - first->position;
        if (first->kind != WORD_LOAD ||
            !((first->flags | later->flags) & (ACCESS_REPEATED | ACCESS_GAVE_UP)) ||
            distance + first->since_first > UINT32_MAX)
            return false;
        first->since_idle = first->since_idle ? first->since_idle + (uint32_t)distance : later->since_idle;
        first->since_first += (uint32_t)distance;
        first->since_failed = later->since_failed ? later->since_failed : (uint32_t)distance;
        first->flags = (uint8_t)(((first->flags | later->flags) & ~ACCESS_GAVE_UP) | ACCESS_REPEATED |
                                 (first->flags & ACCESS_GAVE_UP ? ACCESS_IDLED | ACCESS_BLOCKED : 0));
        first->position = later->position;
        return true;
    }
    return false;
}

static void take_leg(Traffic *traffic, WatchedLeg *leg, Exchanger *exchanger) {
    WordAccesses *accesses = &traffic->threads[leg->range.thread].accesses;
    const size_t earlier = accesses->count;
    watch_finish(leg);
    ARRAY_EACH (access, &leg->accesses)
        if (!join_run(accesses, earlier, access, leg->range.from))
            ARRAY_PUSH(accesses, *access);
    MAP_EACH (count, &leg->counts)
        if (count->value == UINT64_MAX)
            *map_at(&traffic->busy_words, count->key) = 1;
    exchanger_add(exchanger, leg->summary);
    ARRAY_FREE(&leg->accesses);
    map_free(&leg->counts);
}

/* A batch of legs at a time, so that only the summaries of one stretch of time are in memory. */
static bool watch(Traffic *traffic, const Watching *all, const InstrRanges *legs, Task *task, Error *error) {
    const Trace *trace = all->code->trace;
    Exchanger *exchanger = exchanger_new(traffic, all->processes);
    WatchedLeg *watched = NEW(WatchedLeg, legs->count);
    void **contexts = NEW(void *, legs->count);
    bool ok = true;
    task_begin(task, "Following shared memory", legs->count, false);
    for (size_t first = 0, end = 0; ok && first < legs->count; first = end) {
        for (uint64_t instrs = 0;
             end < legs->count && instrs < (uint64_t)BATCH_INSTRS_PER_WORKER * task_worker_count(task);
             end++) {
            watched[end] = (WatchedLeg){all, legs->at[end]};
            contexts[end] = &watched[end];
            instrs += legs->at[end].to - legs->at[end].from;
        }
        ok = code_replay_apart(all->code, legs->at + first, contexts + first, end - first, watch_records,
                               &(Task){task->workers, task}, error);
        for (size_t i = first; i < end; i++)
            take_leg(traffic, &watched[i], exchanger);
        exchanger_play(exchanger, end < legs->count ? start_ns(trace, legs->at[end]) : UINT64_MAX);
        task_advance(task, end - first);
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        ARRAY_SORT_BY_KEY(&traffic->threads[id].accesses);
        ARRAY_SORT_BY_KEY(&traffic->threads[id].exchanges);
    }
    exchanger_free(exchanger);
    free(watched);
    free((void *)contexts);
    return ok;
}

bool traffic_read(Traffic *traffic, const Trace *trace, const Code *code, const Map *more_words, Task *task,
                  Error *error) {
    *traffic = (Traffic){NEW(ThreadTraffic, trace->threads.count), trace->threads.count};
    if (!code || !has_all_accesses(trace->type_bits))
        return true;
    Survey *own = code->pass.survey ? NULL : survey_new(trace);
    const Survey *survey = own ? own : code->pass.survey;
    bool ok = !own || survey_read(own, code->pass.threads, task, error);
    if (ok && survey->has_sharing) {
        InstrRanges legs = plan_legs(code, survey);
        uint8_t *roles = node_roles(code);
        for (ThreadId id = 0; id < trace->threads.count; id++)
            traffic->threads[id].calls = NEW(CallWay, code_of_thread(code, id)->operations.count);
        ok = watch(traffic,
                   &(Watching){code, survey, more_words, survey->processes, roles, traffic->threads,
                               1 + trace->total.instrs / MOST_ACCESSES_PER_WORD},
                   &legs, task, error);
        free(roles);
        ARRAY_FREE(&legs);
    }
    survey_free(own);
    return ok;
}

void traffic_free(Traffic *traffic) {
    for (ThreadTraffic *own = traffic->threads; own < traffic->threads + traffic->thread_count; own++) {
        ARRAY_FREE(&own->accesses);
        ARRAY_FREE(&own->exchanges);
        free(own->calls);
    }
    free(traffic->threads);
    map_free(&traffic->busy_words);
}
