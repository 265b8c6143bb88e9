#include "trace/processes.h"

#include "base/map.h"

uint32_t *number_processes(const Trace *trace) {
    uint32_t *processes = NEW(uint32_t, trace->threads.count);
    Map numbers = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        uint64_t *number = map_at(&numbers, word_key(thread->workload, thread->history.facts.pid));
        *number = *number ? *number : numbers.count;
        processes[id] = (uint32_t)(*number - 1);
    }
    map_free(&numbers);
    return processes;
}
