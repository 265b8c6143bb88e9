#include "code/blocks.h"

enum { LEAST_BLOCK_INSTRS = 2048, MOST_BLOCKS = 1 << 15, INSTRS_PER_ENTRY = 512 };

BlockCutter cutter_new(ThreadCode *code, uint64_t thread_instrs) {
    return (BlockCutter){code, MAX(thread_instrs / MOST_BLOCKS, LEAST_BLOCK_INSTRS)};
}

void cutter_free(BlockCutter *cutter) {
    ARRAY_FREE(&cutter->counts);
    ARRAY_FREE(&cutter->counted);
}

static NodeCount *count_of(BlockCutter *cutter, NodeId node) {
    while (cutter->counts.count <= node)
        ARRAY_PUSH(&cutter->counts, (NodeCount){0});
    NodeCount *count = &cutter->counts.at[node];
    if (!count->instrs && !count->calls)
        ARRAY_PUSH(&cutter->counted, node);
    return count;
}

static void close_block(BlockCutter *cutter) {
    ThreadCode *code = cutter->code;
    const size_t first_entry = code->entries.count;
    Map instrs = {0};
    ARRAY_EACH (node, &cutter->counted) {
        NodeCount *count = &cutter->counts.at[*node];
        *map_at(&instrs, *node) = count->instrs;
        while (count->instrs || count->calls) {
            const BlockEntry entry = {*node, (uint32_t)MIN(count->instrs, UINT32_MAX),
                                      (uint32_t)MIN(count->calls, UINT32_MAX)};
            ARRAY_PUSH(&code->entries, entry);
            *count = (NodeCount){count->instrs - entry.instrs, count->calls - entry.calls};
        }
    }
    ARRAY_PUSH(&code->blocks, (Block){cutter->start, cutter->position, first_entry,
                                      (uint32_t)(code->entries.count - first_entry),
                                      heaviest_stack(code->nodes.at, &instrs)});
    map_free(&instrs);
    cutter->counted.count = 0;
    cutter->start = cutter->position;
}

/* What is left of a long stay in one node after the open block is full makes a block of its own. */
void cutter_run(BlockCutter *cutter, NodeId node, uint64_t position) {
    while (cutter->position < position) {
        NodeCount *count = count_of(cutter, node);
        const uint64_t full =
            cutter->start + MAX(cutter->least_instrs, INSTRS_PER_ENTRY * cutter->counted.count);
        const uint64_t until = cutter->counted.count == 1 ? position : MIN(position, full);
        count->instrs += until - cutter->position;
        cutter->position = until;
        if (until >= full)
            close_block(cutter);
    }
}

void cutter_call(BlockCutter *cutter, NodeId node) {
    count_of(cutter, node)->calls++;
}

static void merge_blocks(BlockCutter *cutter, size_t first, size_t end) {
    const ThreadCode *code = cutter->code;
    const uint64_t end_entry = code->blocks.at[end - 1].first_entry + code->blocks.at[end - 1].entry_count;
    for (uint64_t i = code->blocks.at[first].first_entry; i < end_entry; i++) {
        NodeCount *count = count_of(cutter, code->entries.at[i].node);
        count->instrs += code->entries.at[i].instrs;
        count->calls += code->entries.at[i].calls;
    }
    cutter->start = code->blocks.at[first].start;
    cutter->position = code->blocks.at[end - 1].end;
    close_block(cutter);
}

void cutter_finish(BlockCutter *cutter) {
    ThreadCode *code = cutter->code;
    if (cutter->position > cutter->start)
        close_block(cutter);
    for (size_t first = 0, end; (end = code->blocks.count) > first; first = end) {
        ARRAY_PUSH(&code->level_ends, end);
        for (size_t i = first; end - first > 1 && i < end; i += BLOCK_FAN_OUT)
            merge_blocks(cutter, i, MIN(i + BLOCK_FAN_OUT, end));
    }
}
