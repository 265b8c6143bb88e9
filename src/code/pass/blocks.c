#include "code/pass/blocks.h"

enum {
    LEAST_BLOCK_INSTRS = 2048,
    MOST_BLOCKS = 1 << 15,
    INSTRS_PER_ENTRY = 512,
    MOST_KEPT_STINTS = 1 << 20, /* of all threads */
    INSTRS_PER_KEPT_STINT = 64,
};

BlockBuilder blocks_new(ThreadCode *code, const Trace *trace, ThreadId id) {
    return (BlockBuilder){code, MAX(thread_instrs(&trace->threads.at[id]) / MOST_BLOCKS, LEAST_BLOCK_INSTRS),
                          .most_stints = MIN(trace->total.instrs / INSTRS_PER_KEPT_STINT, MOST_KEPT_STINTS) /
                                         trace->threads.count};
}

void blocks_free(BlockBuilder *builder) {
    ARRAY_FREE(&builder->counts);
    ARRAY_FREE(&builder->counted);
}

static NodeCount *count_of(BlockBuilder *builder, NodeId node) {
    while (builder->counts.count <= node)
        ARRAY_PUSH(&builder->counts, (NodeCount){0});
    NodeCount *count = &builder->counts.at[node];
    if (!count->instrs && !count->calls)
        ARRAY_PUSH(&builder->counted, node);
    return count;
}

/* One that does not fit leaves a gap, and a range with a gap is replayed. */
static void keep_stint(BlockBuilder *builder, NodeId node, uint64_t instrs, bool called) {
    ThreadCode *code = builder->code;
    KeptStint *last = code->stints.count > builder->first_stint ? ARRAY_LAST(&code->stints) : NULL;
    if (last && !called && last->node == node && last->from + last->instrs == builder->position &&
        last->instrs + instrs <= UINT32_MAX)
        last->instrs += (uint32_t)instrs;
    else if (code->stints.count < builder->most_stints && instrs <= UINT32_MAX)
        ARRAY_PUSH(&code->stints, (KeptStint){builder->position, (uint32_t)instrs, node & INT32_MAX, called});
}

static void close_block(BlockBuilder *builder) {
    ThreadCode *code = builder->code;
    if (builder->marked < builder->start)
        code->stints.count = builder->first_stint;
    builder->first_stint = code->stints.count;
    const size_t first_entry = code->entries.count;
    Map instrs = {0};
    ARRAY_EACH (node, &builder->counted) {
        NodeCount *count = &builder->counts.at[*node];
        *map_at(&instrs, *node) = count->instrs;
        while (count->instrs || count->calls) {
            const BlockEntry entry = {*node, (uint32_t)MIN(count->instrs, UINT32_MAX),
                                      (uint32_t)MIN(count->calls, UINT32_MAX)};
            ARRAY_PUSH(&code->entries, entry);
            *count = (NodeCount){count->instrs - entry.instrs, count->calls - entry.calls};
        }
    }
    ARRAY_PUSH(&code->blocks, (Block){builder->start, builder->position, first_entry,
                                      (uint32_t)(code->entries.count - first_entry),
                                      heaviest_stack(code->nodes.at, &instrs)});
    map_free(&instrs);
    builder->counted.count = 0;
    builder->start = builder->position;
}

/* What is left of a long stay in one node after the open block is full makes a block of its own. */
void blocks_run(BlockBuilder *builder, NodeId node, uint64_t position) {
    while (builder->position < position) {
        NodeCount *count = count_of(builder, node);
        const uint64_t full =
            builder->start + MAX(builder->least_instrs, INSTRS_PER_ENTRY * builder->counted.count);
        const uint64_t until = builder->counted.count == 1 ? position : MIN(position, full);
        count->instrs += until - builder->position;
        keep_stint(builder, node, until - builder->position, false);
        builder->position = until;
        if (until >= full)
            close_block(builder);
    }
}

void blocks_call(BlockBuilder *builder, NodeId node) {
    count_of(builder, node)->calls++;
    keep_stint(builder, node, 0, true);
}

static void merge_blocks(BlockBuilder *builder, size_t first, size_t end) {
    const ThreadCode *code = builder->code;
    const uint64_t end_entry = code->blocks.at[end - 1].first_entry + code->blocks.at[end - 1].entry_count;
    for (uint64_t i = code->blocks.at[first].first_entry; i < end_entry; i++) {
        NodeCount *count = count_of(builder, code->entries.at[i].node);
        count->instrs += code->entries.at[i].instrs;
        count->calls += code->entries.at[i].calls;
    }
    builder->start = code->blocks.at[first].start;
    builder->position = code->blocks.at[end - 1].end;
    close_block(builder);
}

void blocks_finish(BlockBuilder *builder) {
    ThreadCode *code = builder->code;
    if (builder->position > builder->start)
        close_block(builder);
    for (size_t first = 0, end; (end = code->blocks.count) > first; first = end) {
        ARRAY_PUSH(&code->level_ends, end);
        for (size_t i = first; end - first > 1 && i < end; i += BLOCK_FAN_OUT)
            merge_blocks(builder, i, MIN(i + BLOCK_FAN_OUT, end));
    }
}
