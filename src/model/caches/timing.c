#include "model/caches/timing.h"

#include <math.h>
#include <string.h>

Path *timed_path(const Timing *timing, const WhatIf *what_if, Task *task, Error *error) {
    WhatIf timed = timed_what_if(timing, what_if, UINT32_MAX);
    Path *path = path_new(timing->causes.sync, &timed, task, error);
    what_if_free(&timed);
    return path;
}

Timing *timing_new(const Causes *causes, const WideRun *run, Task *task, Error *error) {
    const Sync *sync = causes->sync;
    Timing *timing = NEW(Timing, 1);
    *timing = (Timing){*causes, run->misses, run->stalls};
    timing->causes.timing = timing;
    ARRAY_OWN(&timing->causes.bottlenecks);
    if (!run->misses)
        return timing;
    timing->one_core = (uint64_t)round(path_useful(causes->path) / run->misses->machine.ipc);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        const StallCycles *stalls = &run->stalls[id][sync->threads[id].gates.count];
        timing->one_core += stalls->all - stalls->shared;
    }
    if (!(timing->path = timed_path(timing, NULL, task, error))) {
        timing_free(timing);
        return NULL;
    }
    find_memory_bottlenecks(timing);
    return timing;
}

void timing_free(Timing *timing) {
    if (!timing)
        return;
    ARRAY_EACH (bottleneck, &timing->causes.bottlenecks) {
        if (bottleneck_is_memory(bottleneck)) {
            ARRAY_FREE(&bottleneck->brief);
            ARRAY_FREE(&bottleneck->text);
        }
    }
    ARRAY_FREE(&timing->causes.bottlenecks);
    path_free(timing->path);
    free(timing);
}

double timing_instr_cycles(const Timing *timing) {
    return MIN((double)timing->causes.path->span / timing->misses->machine.ipc, (double)timing->path->span);
}

/* Fewer cores have fewer threads at a line at once, and one has no transfers. */
WhatIf timed_what_if(const Timing *timing, const WhatIf *what_if, uint32_t cores) {
    const Sync *sync = timing->causes.sync;
    const size_t threads = sync->trace->threads.count;
    const double contention = cores == 1 ? 0 : MIN(cores / ceil(path_parallelism(timing->causes.path)), 1);
    WhatIf timed = {
        what_if && what_if->ignored ? array_copied(what_if->ignored, sync->locks.count, sizeof(bool)) : NULL,
        NEW(uint64_t *, threads), .thread_count = threads};
    for (ThreadId id = 0; id < threads; id++) {
        const size_t gates = sync->threads[id].gates.count;
        const StallCycles *stalls = timing->stalls[id];
        const double padded = what_if && what_if->padded_cycles
                                  ? (double)what_if->padded_cycles[id] / (double)MAX(stalls[gates].shared, 1)
                                  : 0;
        uint64_t *pace = timed.paces[id] = NEW(uint64_t, gates + 1);
        for (size_t i = 0; i <= gates; i++) {
            const uint64_t instrs =
                what_if && what_if->paces ? what_if->paces[id][i] : position_of_gate(sync, id, i);
            pace[i] = (uint64_t)round((double)instrs / timing->misses->machine.ipc +
                                      (double)(stalls[i].all - stalls[i].shared) +
                                      contention * MAX(1 - padded, 0) * (double)stalls[i].shared);
            pace[i] = MAX(pace[i], pace[i - (i > 0)]);
        }
    }
    return timed;
}

bool what_if_pad(WhatIf *what_if, const Timing *timing, const char *name, Error *error) {
    enum { MOST_NAMED = 5 };
    Text others = {0};
    size_t named = 0;
    bool found = false;
    if (!what_if->padded_cycles)
        what_if->padded_cycles = NEW(uint64_t, timing->misses->trace->threads.count);
    ARRAY_EACH (row, &timing->misses->lists[BY_VARIABLE]) {
        if (row->false_stalls.count && names_include(name, row->name)) {
            found = true;
            ARRAY_EACH (stall, &row->false_stalls)
                what_if->padded_cycles[stall->key] += stall->value;
        } else if (row->false_stalls.count && named++ < MOST_NAMED) {
            text_append(&others, "%s'%s'", named > 1 ? ", " : "; it costs most in ", row->name);
        }
    }
    /* Both sides of a transfer may be padded, and it goes only once. */
    ARRAY_EACH (thread, &timing->misses->lists[BY_THREAD])
        what_if->padded_cycles[thread->id] =
            MIN(what_if->padded_cycles[thread->id], thread->counts.false_cycles);
    if (found) {
        what_if_describe(what_if, "with ", name);
        text_append(&what_if->description, " padded");
    } else {
        error_set(error, ERROR_USAGE, "no variable called '%s' has a part in false sharing%s", name,
                  text_string(&others));
    }
    ARRAY_FREE(&others);
    return found;
}
