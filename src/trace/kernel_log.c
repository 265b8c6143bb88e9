#include "trace/kernel_log.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/sort.h"

#include <string.h>
#include <unistd.h>

_Static_assert(sizeof(KernelEvent) == THREAD_NAME_BYTES, "a name is as long as an entry");

/* One thread, from its fork to its exit. Its events follow each other in the log's order. */
typedef struct {
    uint32_t tid, parent_tid; /* the second is 0 for the first thread */
    size_t first, end;
    int64_t start_ns, end_ns; /* from the workload's first timestamp */
    char name[THREAD_NAME_BYTES];
    ThreadId thread;
} Life;

typedef struct {
    const char *path;
    int64_t origin_ns;
    ARRAY(KernelEvent) entries;
    KeyedList order;   /* the places of events, by tid and then by time */
    ARRAY(Life) lives; /* in the same order */
    uint64_t lost;
} Log;

char *kernel_log_path(const TraceFile *file) {
    char *folder = process_folder(file->stamp.real_path);
    if (pid_in_name(folder))
        path_ascend(&folder);
    char *path = memory_format("%s/" KERNEL_LOG_NAME, folder);
    free(folder);
    if (access(path, F_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* A recorder that was killed leaves part of an entry, which is passed over. */
static bool read_entries(Log *log, Error *error) {
    Text file = {0};
    char *end = NULL;
    bool ok = file_read_all(log->path, &file, error);
    const unsigned long version = ok && text_starts_with(text_string(&file), KERNEL_LOG_MAGIC)
                                      ? strtoul(file.at + strlen(KERNEL_LOG_MAGIC), &end, 10)
                                      : 0;
    ok =
        ok &&
        ((version && *end == '\n') || FAIL(error, "it is no log of the kernel's, or its start is damaged")) &&
        (version <= KERNEL_LOG_VERSION ||
         FAIL(error, "it is of version %lu, from a newer corelanes", version));
    if (ok) {
        log->entries.count = (size_t)(file.at + file.count - end - 1) / sizeof(KernelEvent);
        log->entries.at = array_copied(end + 1, log->entries.count, sizeof(KernelEvent));
        log->entries.capacity = log->entries.count;
    }
    ARRAY_FREE(&file);
    return ok;
}

static int64_t time_of(const Log *log, const KernelEvent *event) {
    return (int64_t)(event->time_ns - (uint64_t)log->origin_ns);
}

static const KernelEvent *event_at(const Log *log, size_t place) {
    return &log->entries.at[log->order.at[place].value];
}

static bool sort_events(Log *log, Error *error) {
    const int64_t farthest_ns = 2 * (int64_t)LIMIT_TIMESTAMP_DISTANCE_US * NS_PER_US;
    for (size_t i = 0; i < log->entries.count; i++) {
        const KernelEvent *event = &log->entries.at[i];
        const bool has_more = event->kind == KERNEL_FORKED || event->kind == KERNEL_NAMED;
        if (event->kind > KERNEL_LOST || event->cpu >= LIMIT_CPUS || time_of(log, event) > farthest_ns ||
            time_of(log, event) < -farthest_ns)
            return FAIL(error, "it is damaged, or of another recording");
        if (event->kind == KERNEL_LOST)
            log->lost += event->tid;
        else if (i + has_more < log->entries.count)
            ARRAY_PUSH(&log->order, (Keyed){event->time_ns, i});
        i += has_more;
    }
    ARRAY_SORT_BY_KEY(&log->order);
    ARRAY_EACH (entry, &log->order)
        entry->key = log->entries.at[entry->value].tid;
    ARRAY_SORT_BY_KEY(&log->order);
    return true;
}

/* The life that had the tid at that time, or NULL. */
static Life *life_at(const Log *log, uint64_t tid, int64_t time_ns) {
    size_t after;
    BISECT(after, i, 0, log->lives.count,
           log->lives.at[i].tid < tid ||
               (log->lives.at[i].tid == tid && log->lives.at[i].start_ns <= time_ns));
    return after > 0 && log->lives.at[after - 1].tid == tid ? &log->lives.at[after - 1] : NULL;
}

static void list_lives(Log *log) {
    for (size_t place = 0; place < log->order.count; place++) {
        const KernelEvent *event = event_at(log, place);
        if (event->kind == KERNEL_FORKED)
            ARRAY_PUSH(&log->lives, (Life){event->tid, event[1].tid, place, .start_ns = time_of(log, event),
                                           .thread = NO_THREAD});
        else if (!log->lives.count || ARRAY_LAST(&log->lives)->tid != event->tid)
            ARRAY_PUSH(&log->lives, (Life){event->tid, 0, place, .start_ns = INT64_MIN, .thread = NO_THREAD});
        Life *life = ARRAY_LAST(&log->lives);
        life->end = place + 1;
        life->end_ns = time_of(log, event);
        if (event->kind == KERNEL_NAMED)
            memcpy(life->name, event + 1, THREAD_NAME_BYTES - 1);
    }
}

/* A thread that was never named has the name that its parent had when it was born. */
static void find_name(const Log *log, const Life *life, char *name) {
    int64_t by_ns = INT64_MAX;
    for (; life && !*name && life->start_ns < by_ns; life = life_at(log, life->parent_tid, by_ns)) {
        for (size_t place = life->first;
             *life->name && place < life->end && time_of(log, event_at(log, place)) <= by_ns; place++)
            if (event_at(log, place)->kind == KERNEL_NAMED)
                memcpy(name, event_at(log, place) + 1, THREAD_NAME_BYTES - 1);
        by_ns = life->start_ns;
    }
}

/* The first thread is running when the log starts, and any may be when it stops. */
static void list_stays(const Log *log, const Life *life, KernelFacts *facts) {
    CpuStay stay = {0};
    bool runs = !life->parent_tid;
    for (size_t place = life->first; place < life->end; place++) {
        const KernelEvent *event = event_at(log, place);
        const int64_t time_ns = MAX(time_of(log, event), 0);
        if (event->kind == KERNEL_SWITCHED_IN)
            stay = (CpuStay){time_ns};
        else if (event->kind > KERNEL_EXITED)
            continue;
        else if (runs)
            ARRAY_PUSH(&facts->stays,
                       (CpuStay){stay.start_ns, time_ns, event->cpu, event->kind == KERNEL_PREEMPTED});
        runs = event->kind == KERNEL_SWITCHED_IN;
    }
    if (runs && life->parent_tid)
        ARRAY_PUSH(&facts->stays, (CpuStay){stay.start_ns, MAX(stay.start_ns, life->end_ns),
                                            event_at(log, life->end - 1)->cpu});
}

/* Whenever the tracer read the clock, the thread was running. This holds some of its timestamps, the last
 * among them, against the log. A few may miss, since the clock can be set meanwhile. */
static bool agrees(const Thread *thread) {
    enum { SAMPLES = 64, SLACK_NS = 20 * NS_PER_US };
    const KernelFacts *facts = &thread->kernel;
    const size_t last = thread_sightings(thread) - 1;
    size_t misses = 0;
    for (size_t sample = 0; sample <= SAMPLES; sample++) {
        const int64_t time_ns = thread_seen_us(thread, last * sample / SAMPLES) * NS_PER_US;
        size_t stay;
        BISECT(stay, i, 0, facts->stays.count, facts->stays.at[i].end_ns + SLACK_NS < time_ns);
        if (stay == facts->stays.count)
            return false;
        misses += facts->stays.at[stay].start_ns > time_ns + SLACK_NS;
    }
    return misses <= SAMPLES / 8 || thread->history.facts.last_window;
}

/* Returns a thread that the log does not agree with, or NULL. */
static const Thread *attach_lives(const Log *log, Trace *trace, ThreadId first, ThreadId end) {
    const Thread *odd = NULL;
    Life **lives = NEW(Life *, end - first);
    for (ThreadId id = first; id < end; id++) {
        Thread *thread = &trace->threads.at[id];
        Life *life = life_at(log, thread->history.facts.tid, (thread_seen_us(thread, 0) + 1) * NS_PER_US);
        lives[id - first] = life = life && life->thread == NO_THREAD ? life : NULL;
        if (life) {
            life->thread = id;
            find_name(log, life, thread->kernel.name);
            list_stays(log, life, &thread->kernel);
        }
        odd = !odd && !agrees(thread) ? thread : odd;
    }
    for (ThreadId id = first; id < end; id++) {
        const Life *life = lives[id - first],
                   *parent = life ? life_at(log, life->parent_tid, life->start_ns) : NULL;
        if (parent && parent != life && parent->thread != NO_THREAD) {
            trace->threads.at[id].kernel.parent_plus_one = parent->thread + 1;
            trace->threads.at[id].kernel.born_ns = MAX(life->start_ns, 0);
        }
    }
    free((void *)lives);
    return odd;
}

static void attach_workload(Trace *trace, const char *path, ThreadId first, ThreadId end) {
    Log log = {path, (int64_t)((trace->threads.at[first].origin_us - UNIX_EPOCH_TIMESTAMP_US) * NS_PER_US)};
    Error error;
    bool ok = read_entries(&log, &error) && sort_events(&log, &error);
    if (ok) {
        list_lives(&log);
        const Thread *odd = attach_lives(&log, trace, first, end);
        ok = (!log.lost || FAIL(&error, "the kernel lost %s", format_plural(log.lost, "event").text)) &&
             (!odd || FAIL(&error, "it does not have all of thread %s", thread_name(odd).text));
    }
    for (ThreadId id = first; !ok && id < end; id++)
        ARRAY_FREE(&trace->threads.at[id].kernel.stays);
    if (!ok)
        trace_warn(trace, false, "%s: %s, so the recorded lanes are inferred from timestamps", path,
                   error.message);
    ARRAY_FREE(&log.entries);
    ARRAY_FREE(&log.order);
    ARRAY_FREE(&log.lives);
}

void kernel_log_attach(Trace *trace) {
    for (ThreadId first = 0, end = 0; first < trace->threads.count; first = end) {
        const Thread *thread = &trace->threads.at[first];
        while (end < trace->threads.count && trace->threads.at[end].workload == thread->workload)
            end++;
        char *path = thread->extents.count && thread->times_real && !thread->narrow
                         ? kernel_log_path(&trace->files.at[thread->extents.at[0].file])
                         : NULL;
        if (path)
            attach_workload(trace, path, first, end);
        free(path);
    }
    const bool is_sound = kernel_facts_settle(trace);
    assert(is_sound);
}

bool kernel_facts_settle(Trace *trace) {
    bool sound = true, has_all = true;
    uint64_t cpus[LIMIT_CPUS / 64] = {0};
    ARRAY_EACH (thread, &trace->threads) {
        int64_t before_ns = 0;
        has_all &= thread->kernel.stays.count > 0;
        trace->has_kernel_log |=
            *thread->kernel.name || thread->kernel.stays.count || thread->kernel.parent_plus_one;
        trace->has_names |= strcmp(thread->kernel.name, trace->threads.at[0].kernel.name) != 0;
        sound &= thread->kernel.parent_plus_one <= trace->threads.count &&
                 thread->kernel.parent_plus_one != thread - trace->threads.at + 1;
        ARRAY_EACH (stay, &thread->kernel.stays) {
            sound &= before_ns <= stay->start_ns && stay->start_ns <= stay->end_ns && stay->cpu < LIMIT_CPUS;
            before_ns = stay->end_ns;
            cpus[stay->cpu % LIMIT_CPUS / 64] |= BIT(stay->cpu % 64);
        }
    }
    trace->has_stays = sound && has_all;
    size_t place = 0;
    for (uint32_t cpu = 0; trace->has_stays && cpu < LIMIT_CPUS; cpu++) {
        const bool is_listed = place < trace->cpus.count && trace->cpus.at[place].cpu == cpu;
        if (!is_listed && cpus[cpu / 64] & BIT(cpu % 64)) {
            ARRAY_PUSH(&trace->cpus, (CpuPlace){0});
            memmove(trace->cpus.at + place + 1, trace->cpus.at + place,
                    (trace->cpus.count - 1 - place) * sizeof(CpuPlace));
            trace->cpus.at[place] = (CpuPlace){cpu, trace->cpus.at[place - (place > 0)].node};
        }
        place += place < trace->cpus.count && trace->cpus.at[place].cpu == cpu;
    }
    return sound;
}
