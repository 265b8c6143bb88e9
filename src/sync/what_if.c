#include "sync/what_if.h"

#include "code/pass/replay.h"

#include <math.h>
#include <stdlib.h>

void what_if_describe(WhatIf *what_if, const char *words, const char *name) {
    text_append(&what_if->description, "%s%s%s", what_if->description.count ? ", " : "", words, name);
}

void what_if_without(WhatIf *what_if, const Sync *sync, bool *locks, const char *name) {
    for (size_t i = 0; what_if->ignored && i < sync->locks.count; i++)
        locks[i] |= what_if->ignored[i];
    free(what_if->ignored);
    what_if->ignored = locks;
    what_if_describe(what_if, "without ", name);
}

typedef struct {
    const Sync *sync;
    double *saving; /* by node: the share of each instruction's tick that is saved */
    double **saved; /* by thread: before each gate and after the one before it; and then up to the end */
} Saver;

static void save_in_stints(void *context, const Replayed *batch) {
    const Saver *saver = context;
    const ThreadId id = batch->place->range->thread;
    const ThreadSync *own = &saver->sync->threads[id];
    size_t gate = first_gate_from(own, batch->stints->from + 1);
    for (const Stint *stint = batch->stints; stint < batch->stints + batch->stint_count; stint++) {
        for (uint64_t from = stint->from; from < stint->to;) {
            while (gate < own->gates.count && gate_position(&own->gates.at[gate]) <= from)
                gate++;
            const uint64_t to =
                gate < own->gates.count ? MIN(stint->to, gate_position(&own->gates.at[gate])) : stint->to;
            saver->saved[id][gate] += saver->saving[stint->node] * (double)(to - from);
            from = to;
        }
    }
}

static double saved_in_block(const Saver *saver, ThreadId id, const Block *block) {
    const Code *code = saver->sync->code;
    const BlockEntry *entries = code_of_thread(code, id)->entries.at + block->first_entry;
    double saved = 0;
    for (const BlockEntry *entry = entries; entry < entries + block->entry_count; entry++)
        saved += saver->saving[code->threads[id].nodes[entry->node]] * entry->instrs;
    return saved;
}

/* A block between two gates is summed from its entries. One with a gate inside is left to be replayed. */
static void save_in_block(const Saver *saver, ThreadId id, const Block *block, InstrRanges *to_replay) {
    const ThreadSync *own = &saver->sync->threads[id];
    const size_t gate = first_gate_from(own, block->start + 1);
    const double saved = saved_in_block(saver, id, block);
    if (saved != 0 && gate < own->gates.count && gate_position(&own->gates.at[gate]) < block->end)
        ARRAY_PUSH(to_replay, (InstrRange){id, block->start, block->end});
    else
        saver->saved[id][gate] += saved;
}

static void save_in_blocks(const Saver *saver, ThreadId id, InstrRanges *to_replay) {
    const ThreadCode *counts = code_of_thread(saver->sync->code, id);
    const Level finest = code_level(counts, 0);
    for (size_t i = 0, part = 0; i < finest.count; i++) {
        const size_t first_part = part;
        while (part < counts->parts.count && counts->parts.at[part].start < finest.at[i].end)
            save_in_block(saver, id, &counts->parts.at[part++], to_replay);
        if (part == first_part)
            save_in_block(saver, id, &finest.at[i], to_replay);
    }
}

static uint64_t *pace_of(const Saver *saver, ThreadId id) {
    const ThreadSync *own = &saver->sync->threads[id];
    uint64_t *pace = NEW(uint64_t, own->gates.count + 1), ticks = 0;
    double saved = 0;
    for (size_t i = 0; i <= own->gates.count; i++) {
        const uint64_t position = position_of_gate(saver->sync, id, i);
        saved += saver->saved[id][i];
        pace[i] = ticks = (uint64_t)MAX(round((double)position - saved), (double)ticks);
    }
    return pace;
}

bool what_if_faster(WhatIf *what_if, const Sync *sync, const Speedup *speedups, size_t count, Task *task,
                    Error *error) {
    const Code *code = sync->code;
    const size_t threads = what_if->thread_count = sync->trace->threads.count;
    Saver saver = {sync, NEW(double, code->nodes.count), NEW(double *, threads)};
    for (const Speedup *speedup = speedups; speedup < speedups + count; speedup++) {
        bool *is_chosen = NEW(bool, code->functions.count), *is_under = NEW(bool, code->nodes.count);
        ARRAY_EACH (function, &speedup->functions)
            is_chosen[*function] = true;
        for (NodeId node = 1; node < code->nodes.count; node++) {
            is_under[node] =
                is_under[code->nodes.at[node].parent] || is_chosen[code->nodes.at[node].function];
            saver.saving[node] = 1 - (1 - saver.saving[node]) / (is_under[node] ? speedup->factor : 1);
        }
        free(is_chosen);
        free(is_under);
    }
    InstrRanges to_replay = {0};
    for (ThreadId id = 0; id < threads; id++) {
        saver.saved[id] = NEW(double, sync->threads[id].gates.count + 1);
        save_in_blocks(&saver, id, &to_replay);
    }
    const bool ok =
        code_replay_stints(code, to_replay.at, to_replay.count, save_in_stints, &saver, task, error);
    what_if->paces = NEW(uint64_t *, threads);
    for (ThreadId id = 0; id < threads; id++) {
        what_if->paces[id] = pace_of(&saver, id);
        what_if->saved +=
            thread_instrs(&sync->trace->threads.at[id]) - what_if->paces[id][sync->threads[id].gates.count];
        const Gates *gates = &sync->threads[id].gates;
        for (size_t i = 0; i + 1 < gates->count; i++)
            if (gate_kind(&gates->at[i]) == GATE_SPIN)
                what_if->saved_spinning += gate_position(&gates->at[i + 1]) - gate_position(&gates->at[i]) -
                                           (what_if->paces[id][i + 1] - what_if->paces[id][i]);
        free(saver.saved[id]);
    }
    for (const Speedup *speedup = speedups; speedup < speedups + count; speedup++) {
        what_if_describe(what_if, "with ", speedup->name);
        text_append(&what_if->description, " %g× as fast", speedup->factor);
    }
    ARRAY_FREE(&to_replay);
    free((void *)saver.saved);
    free(saver.saving);
    return ok;
}

void what_if_free(WhatIf *what_if) {
    for (size_t i = 0; what_if->paces && i < what_if->thread_count; i++)
        free(what_if->paces[i]);
    free((void *)what_if->paces);
    free(what_if->ignored);
    free(what_if->padded_cycles);
    ARRAY_FREE(&what_if->description);
    *what_if = (WhatIf){0};
}

PlayRules rules_for(uint32_t cores, uint64_t quantum, const WhatIf *what_if) {
    return (PlayRules){cores, quantum, what_if ? what_if->ignored : NULL, what_if ? what_if->paces : NULL,
                       .deals_jobs = true};
}
