#include "model/causes/causes.h"

#include <stdlib.h>

#include "model/causes/bottlenecks.h"

static void list_missing(Causes *causes) {
    const Playout *playout = &causes->path->playout;
    const bool forecasts = !causes->sync->no_forecast;
    ARRAY_EACH (missing, &causes->sync->missing)
        ARRAY_PUSH(&causes->missing, memory_format("%s", *missing));
    if (forecasts && playout->ordered_locks)
        ARRAY_PUSH(&causes->missing,
                   memory_format("%s kept the recorded order to avoid a deadlock, so " KEPT_ORDER_MEANS,
                                 format_plural(playout->ordered_locks, "lock").text));
    if (forecasts && playout->dropped_gates)
        ARRAY_PUSH(&causes->missing,
                   memory_format("%s had to be dropped", format_plural(playout->dropped_gates, "link").text));
}

void causes_complete(Causes *causes) {
    causes->locks = path_locks(causes->path, causes->sync);
    causes->outside_waits = path_outside_waits(causes->path, causes->sync);
    for (size_t i = 0; causes->sync->code && i < causes->sync->code->start_up.count; i++)
        causes->start_up += path_overlap(causes->path, causes->sync->code->start_up.at[i]);
    list_missing(causes);
}

double path_percent(const Causes *causes, uint64_t instrs) {
    return MIN(
        percent_of((double)instrs, (double)(causes->path->span - MIN(causes->start_up, causes->path->span))),
        100);
}

Causes *causes_new(const Sync *sync, Task *task, Error *error) {
    Causes *causes = NEW(Causes, 1);
    *causes = (Causes){sync, path_new(sync, NULL, task, error)};
    if (causes->path)
        causes_complete(causes);
    if (causes->path && (sync->no_forecast || find_bottlenecks(causes, task, error)))
        return causes;
    causes_free(causes);
    return NULL;
}

void causes_free(Causes *causes) {
    if (!causes)
        return;
    ARRAY_EACH (bottleneck, &causes->bottlenecks) {
        ARRAY_FREE(&bottleneck->brief);
        ARRAY_FREE(&bottleneck->text);
    }
    ARRAY_FREE(&causes->bottlenecks);
    ARRAY_FREE(&causes->locks);
    messages_free(&causes->missing);
    path_free(causes->path);

    free(causes);
}
