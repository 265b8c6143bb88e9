#include "export/perfetto_ids.h"

#include "export/writer.h"

enum {
    PERFETTO_CPUS = 1024,
    SECOND_CPUS_ALIGNMENT = 100,
    KEPT_ID_LIMIT = 500000000, /* leaves room below 2^31 for spare ids and a second schedule */
};

static const char *space_after(const Text *note) {
    return note->count ? " " : "";
}

/* Returns the number after the highest given. Closed up, the chosen CPUs are numbered one by one. */
static uint32_t number_cpus(const Excerpt *excerpt, uint32_t first, bool close_up, uint32_t *numbers) {
    const Schedule *schedule = excerpt->timeline->schedule;
    uint32_t end = first;
    for (uint32_t lane = 0; lane < schedule->lane_count; lane++) {
        if (scope_has_cpu(&excerpt->scope, schedule->lanes[lane].cpu)) {
            numbers[lane] = close_up ? end : first + schedule->lanes[lane].cpu;
            end = numbers[lane] + 1;
        }
    }
    return end;
}

static bool assign_cpus(PerfettoIds *ids, const ExportRequest *request, Text *note, Error *error) {
    uint32_t end = 0;
    for (int attempt = 0; attempt < 2; attempt++) {
        const bool close_up = attempt > 0;
        const uint32_t alignment = close_up ? 1 : SECOND_CPUS_ALIGNMENT;
        end = number_cpus(&request->excerpts[0], 0, close_up, ids->cpus[0]);
        const uint32_t second = (end + alignment - 1) / alignment * alignment;
        if (request->excerpt_count > 1)
            end = number_cpus(&request->excerpts[1], second, close_up, ids->cpus[1]);
        if (end > PERFETTO_CPUS)
            continue;
        if (close_up)
            text_append(note, "The CPUs are renumbered in order, since Perfetto stops at %d.",
                        PERFETTO_CPUS - 1);
        if (request->excerpt_count > 1)
            text_append(note, "%sThe second schedule starts at CPU %u.", space_after(note), second);
        return true;
    }
    return FAIL_USAGE(error, "Perfetto shows at most %d CPUs, and these are %u; choose fewer with --cpus",
                      PERFETTO_CPUS, end);
}

typedef struct {
    Map taken;
    uint32_t highest, replaced;
} IdPool;

static bool can_keep(uint64_t id) {
    return id > 0 && id < KEPT_ID_LIMIT;
}

static uint32_t take_id(IdPool *pool, uint64_t wanted) {
    if (can_keep(wanted) && (*map_at(&pool->taken, wanted))++ == 0)
        return (uint32_t)wanted;
    pool->replaced++;
    return ++pool->highest;
}

static void assign_threads(PerfettoIds *ids, const Trace *trace, Text *note) {
    IdPool pool = {0};
    ARRAY_EACH (thread, &trace->threads) {
        const HistoryFacts *facts = &thread->history.facts;
        pool.highest = MAX(pool.highest, can_keep(facts->pid) ? (uint32_t)facts->pid : 0);
        pool.highest = MAX(pool.highest, can_keep(facts->tid) ? (uint32_t)facts->tid : 0);
    }
    Map pids = {0}, main_threads = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const HistoryFacts *facts = &thread->history.facts;
        uint64_t *pid = map_at(&pids, (uint64_t)thread->workload << 48 ^ facts->pid);
        if (*pid == 0)
            *pid = take_id(&pool, facts->pid);
        const bool is_main = facts->tid == facts->pid && (*map_at(&main_threads, *pid))++ == 0;
        ids->threads[id] = (TaskIds){(uint32_t)*pid, is_main ? (uint32_t)*pid : take_id(&pool, facts->tid)};
    }
    for (ids->id_stride = 1000; ids->id_stride <= pool.highest;)
        ids->id_stride *= 10;
    if (pool.replaced)
        text_append(note, "%s%s had to be replaced for Perfetto; the threads' names have the true tids.",
                    space_after(note), format_plural(pool.replaced, "id").text);
    map_free(&pool.taken);
    map_free(&pids);
    map_free(&main_threads);
}

bool perfetto_ids_assign(PerfettoIds *ids, const ExportRequest *request, Text *note, Error *error) {
    const Trace *trace = request_trace(request);
    *ids = (PerfettoIds){.threads = NEW(TaskIds, trace->threads.count)};
    for (size_t i = 0; i < request->excerpt_count; i++)
        ids->cpus[i] = NEW(uint32_t, request->excerpts[i].timeline->schedule->lane_count);
    if (!assign_cpus(ids, request, note, error)) {
        perfetto_ids_free(ids);
        return false;
    }
    assign_threads(ids, trace, note);
    return true;
}

void perfetto_ids_free(PerfettoIds *ids) {
    free(ids->cpus[0]);
    free(ids->cpus[1]);
    free(ids->threads);
}
