#include "model/stats/exact_counts.h"

#include "trace/pass.h"

#include <stdlib.h>

static int by_place(const void *left, const void *right) {
    const CountQuery *a = left, *b = right;
    return a->thread != b->thread ? COMPARE(a->thread, b->thread) : COMPARE(a->position, b->position);
}

/* Cut i is the start of range i, which is empty. */
typedef struct {
    CountQuery *cuts;
    const InstrRange *ranges;
} Resolver;

static void resolve(void *context, const PassPlace *place) {
    const Resolver *resolver = context;
    resolver->cuts[place->range - resolver->ranges].counts = place->before;
}

bool count_queries_answer(const Trace *trace, CountQuery *cuts, size_t count, Task *task, Error *error) {
    array_sort(cuts, count, sizeof *cuts, by_place);
    InstrRange *ranges = NEW(InstrRange, count);
    Resolver resolver = {cuts, ranges};
    ARRAY(Route) routes = {0};
    for (size_t i = 0; i < count; i++) {
        const CountQuery *cut = &cuts[i];
        ranges[i] = (InstrRange){cut->thread, cut->position, cut->position};
        if (i == 0 || cut[-1].thread != cut->thread ||
            !positions_share_chunk(trace, cut->thread, cut[-1].position, cut->position))
            ARRAY_PUSH(&routes, (Route){&ranges[i], 0, &resolver});
        ARRAY_LAST(&routes)->count++;
    }
    const bool ok = pass_run(trace, routes.at, routes.count, &(Visitor){.enter = resolve},
                             "Reading the chunks with cuts", task, error);
    ARRAY_FREE(&routes);
    free(ranges);
    return ok;
}
