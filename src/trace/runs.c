#include "trace/runs.h"

#include "base/files.h"
#include "trace/syscalls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    START_UP_US = 10000000,   /* the tracer may take this long to start on a new program */
    UNEXPLAINED_US = 1000000, /* a break that is taken on trust where system calls have no numbers */
    MOST_LISTED = 4,
};

typedef struct {
    const Life *lives;
    size_t count;
    uint64_t start_us, end_us;
    int64_t unaccounted; /* threads and programs that it started, less its own threads */
    bool knows_calls;
} Process;

typedef ARRAY(Process) Processes;

static int compare_folders(const Life *a, const Life *b) {
    if (paths_share_folder(a->file->path, b->file->path))
        return 0;
    char *one = process_folder(a->file->path), *other = process_folder(b->file->path);
    const int order = strcmp(one, other);
    free(one);
    free(other);
    return order;
}

static int compare_processes(const Life *a, const Life *b) {
    const uint64_t pid = a->history->facts.pid, other_pid = b->history->facts.pid;
    return pid != other_pid ? COMPARE(pid, other_pid) : compare_folders(a, b);
}

static int by_process_then_tid(const void *left, const void *right) {
    const Life *a = left, *b = right;
    const int order = compare_processes(a, b);
    return order ? order : COMPARE(a->history->facts.tid, b->history->facts.tid);
}

static int by_start(const void *left, const void *right) {
    const Process *a = left, *b = right;
    return a->start_us != b->start_us ? COMPARE(a->start_us, b->start_us) : COMPARE(a->lives, b->lives);
}

/* The tracer loses the end of a process that calls exec, so that lasts until the next with its pid begins. */
static void reach_to_exec(Process *process, const Process *first, const Process *end) {
    const uint64_t pid = process->lives->history->facts.pid;
    bool may_exec = false;
    for (size_t i = 0; i < process->count; i++)
        may_exec |= file_index_may_end_in_exec(&process->lives[i].file->index);
    const Process *other = process;
    while (other > first && other[-1].lives->history->facts.pid == pid)
        other--;
    uint64_t next_us = UINT64_MAX;
    for (; may_exec && other < end && other->lives->history->facts.pid == pid; other++)
        next_us = other->start_us > process->end_us ? MIN(next_us, other->start_us) : next_us;
    process->end_us = next_us == UINT64_MAX ? process->end_us : next_us;
}

static Processes list_processes(Lives *lives) {
    Processes processes = {0};
    ARRAY_SORT(lives, by_process_then_tid);
    ARRAY_EACH (life, lives) {
        if (life == lives->at || compare_processes(life - 1, life) != 0)
            ARRAY_PUSH(&processes, (Process){life, 0, life->start_us, life->end_us, 0, false});
        Process *process = ARRAY_LAST(&processes);
        process->count++;
        process->start_us = MIN(process->start_us, life->start_us);
        process->end_us = MAX(process->end_us, life->end_us);
    }
    ARRAY_EACH (process, &processes)
        reach_to_exec(process, processes.at, processes.at + processes.count);
    ARRAY_SORT(&processes, by_start);
    return processes;
}

static void count_creations(Process *process) {
    for (const Life *life = process->lives; life < process->lives + process->count; life++) {
        const Architecture architecture = architecture_of(life->file->index.facts.type_bits);
        process->unaccounted -=
            life == process->lives || life->history->facts.tid != life[-1].history->facts.tid;
        process->knows_calls |= life->history->facts.syscalls > 0 && architecture != ARCH_UNKNOWN;
        ARRAY_EACH (event, &life->history->events)
            process->unaccounted += event->kind == EVENT_CALL && !(event->flags & CALL_FAILED) &&
                                    syscall_creates(architecture, event->number);
    }
}

/* The tracer puts the folders of one run side by side. */
static bool are_siblings(const Process *a, const Process *b) {
    char *one = process_folder(a->lives->file->stamp.real_path),
         *other = process_folder(b->lives->file->stamp.real_path);
    const bool siblings = paths_share_folder(one, other);
    free(one);
    free(other);
    return siblings;
}

/* Of a process that starts `break_us` after all before it have ended. Each of their threads, but for the
 * very first, took one creation. */
static RunVerdict judge_break(const Process *earlier, const Process *later, uint64_t break_us) {
    int64_t unaccounted = 1;
    bool knows_calls = false;
    for (const Process *process = earlier; process < later; process++) {
        unaccounted += process->unaccounted;
        knows_calls |= process->knows_calls;
    }
    if (unaccounted > 0)
        return break_us <= START_UP_US ? RUNS_ONE : RUNS_IN_DOUBT;
    if (break_us > START_UP_US || (knows_calls && !are_siblings(earlier, later)))
        return RUNS_SEPARATE;
    return knows_calls || break_us > UNEXPLAINED_US || !are_siblings(earlier, later) ? RUNS_IN_DOUBT
                                                                                     : RUNS_ONE;
}

/* One machine cannot have two live processes with one pid, unless they are in containers. */
static RunVerdict judge_overlap(const Process *earlier, const Process *later) {
    const uint64_t pid = later->lives->history->facts.pid;
    for (const Process *process = earlier; pid && process < later; process++)
        if (process->lives->history->facts.pid == pid && later->start_us < process->end_us &&
            process->lives->history->facts.tid == later->lives->history->facts.tid)
            return are_siblings(process, later) ? RUNS_IN_DOUBT : RUNS_SEPARATE;
    return RUNS_ONE;
}

static void explain(const Process *const *firsts, size_t count, RunVerdict verdict, Text *message) {
    assert(count >= 2);
    char *folders[MOST_LISTED];
    const size_t listed = MIN(count, MOST_LISTED);
    text_append(message,
                verdict == RUNS_SEPARATE ? "these are %zu separate recordings:"
                                         : "these may be %zu separate recordings, shown as one:",
                count);
    for (size_t i = 0; i < listed; i++) {
        folders[i] = process_folder(firsts[i]->lives->file->path);
        text_append(message, "%s %s (pid %" PRIu64, i ? "," : "", folders[i],
                    firsts[i]->lives->history->facts.pid);
        if (i > 0)
            text_append(
                message, ", %s later",
                format_duration((double)(firsts[i]->start_us - firsts[0]->start_us) * NS_PER_US).text);
        text_append(message, ")");
    }
    text_append(message, "%s. Name just one, or schedule them together with", count > listed ? ", ..." : "");
    if (strcmp(folders[0], folders[1]) == 0) {
        text_append(message, " --workload, after moving each into a folder of its own");
    } else {
        text_append_argument(message, folders[0]);
        text_append(message, " --workload");
        text_append_argument(message, folders[1]);
    }
    for (size_t i = 0; i < listed; i++)
        free(folders[i]);
}

RunVerdict runs_judge(Lives *lives, Text *message) {
    Processes processes = list_processes(lives);
    const Process **firsts = NEW(const Process *, processes.count + 1); /* of each run */
    size_t run_count = 1;
    firsts[0] = processes.at;
    RunVerdict worst = RUNS_ONE;
    uint64_t end_us = 0;
    for (size_t i = 0; processes.count > 1 && i < processes.count; i++) {
        Process *process = &processes.at[i];
        const Process *first = firsts[run_count - 1];
        count_creations(process);
        const RunVerdict verdict = i == 0 ? RUNS_ONE
                                   : process->start_us > end_us
                                       ? judge_break(first, process, process->start_us - end_us)
                                       : judge_overlap(first, process);
        if (verdict != RUNS_ONE)
            firsts[run_count++] = process;
        worst = MAX(worst, verdict);
        end_us = MAX(end_us, process->end_us);
    }
    if (run_count > 1)
        explain(firsts, run_count, worst, message);
    free(firsts);
    ARRAY_FREE(&processes);
    return worst;
}
