/* The critical path and its bottlenecks. Only the cache has this section. */
#include "store/sections.h"

static void wire_range(Wire *wire, const Trace *trace, InstrRange *range) {
    WIRE(wire, range->thread, trace->threads.count - 1);
    WIRE(wire, range->to, thread_instrs(&trace->threads.at[range->thread]));
    WIRE(wire, range->from, range->to);
}

static void wire_segment(Wire *wire, const Sync *sync, PathSegment *segment) {
    wire_range(wire, sync->trace, &segment->instrs);
    const Gates *gates = &sync->threads[segment->instrs.thread].gates;
    const uint64_t after =
        wire_number(wire, segment->after ? (uint64_t)(segment->after - gates->at) + 1 : 0, gates->count);
    if (wire_reads(wire) && after)
        segment->after = &gates->at[after - 1];
}

static void wire_path(Wire *wire, const Sync *sync, Path *path) {
    WIRE(wire, path->work, UINT64_MAX);
    WIRE(wire, path->spinning, path->work);
    WIRE(wire, path->span, UINT64_MAX);
    WIRE(wire, path->span_at_most, UINT64_MAX);
    WIRE_LIST(wire, &path->doubts);
    ARRAY_EACH (doubt, &path->doubts) {
        WIRE(wire, doubt->doubt, MOST_DOUBTS);
        WIRE(wire, doubt->cost, UINT64_MAX);
        wire_require(wire, doubt->doubt < sync->doubts.count);
    }
    WIRE(wire, path->playout.length, UINT64_MAX);
    WIRE_ID_OR_NONE(wire, path->playout.last_thread, sync->trace->threads.count);
    WIRE(wire, path->playout.dropped_gates, UINT64_MAX);
    WIRE(wire, path->playout.ordered_locks, UINT32_MAX);
    WIRE_LIST(wire, &path->segments);
    ARRAY_EACH (segment, &path->segments)
        wire_segment(wire, sync, segment);
    WIRE_LIST(wire, &path->instrs);
    ARRAY_EACH (range, &path->instrs)
        wire_range(wire, sync->trace, range);
    WIRE_LIST(wire, &path->lone);
    ARRAY_EACH (lone, &path->lone) {
        wire_range(wire, sync->trace, &lone->instrs);
        WIRE(wire, lone->is_uneven, 1);
    }
}

static void wire_words(Wire *wire, Text *text) {
    char *words = text->at;
    wire_text(wire, &words);
    if (wire_reads(wire)) {
        text_append(text, "%s", words);
        free(words);
    }
}

static void wire_causes(Wire *wire, Causes *causes) {
    wire_path(wire, causes->sync, causes->path);
    WIRE_LIST(wire, &causes->bottlenecks);
    ARRAY_EACH (bottleneck, &causes->bottlenecks) {
        WIRE(wire, bottleneck->kind, BOTTLENECK_FALSE_SHARING - 1);
        WIRE(wire, bottleneck->cost, UINT64_MAX);
        wire_range(wire, causes->sync->trace, &bottleneck->place);
        WIRE_ID_OR_NONE(wire, bottleneck->lock, causes->sync->locks.count);
        wire_require(wire, !bottleneck_is_lock(bottleneck) || bottleneck->lock != NO_LOCK);
        WIRE(wire, bottleneck->span_without, UINT64_MAX);
        wire_words(wire, &bottleneck->brief);
        wire_words(wire, &bottleneck->text);
    }
}

bool write_causes(Wire *wire, const SectionRequest *request) {
    wire_causes(wire, request->opened->causes);
    return true;
}

void *read_causes(Wire *wire, const Opened *opened) {
    Causes *causes = NEW(Causes, 1);
    *causes = (Causes){opened->sync, NEW(Path, 1)};
    wire_causes(wire, causes);
    if (!wire->failed)
        causes_complete(causes);
    return causes;
}
