#include "code/pass/thread_code.h"

#include <stdlib.h>

/* clang-format off */
#define EACH_ARRAY(X)                                                                           \
    X(functions) X(nodes) X(bottoms) X(blocks) X(level_ends) X(entries) X(restarts)             \
    X(saved_stacks) X(saved_frames) X(sites) X(operations) X(modules) X(contradicted)           \
    X(fibers.spells) X(fibers.left) X(fibers.adoptions) X(fibers.adopted) X(stints)
/* clang-format on */

void thread_code_transfer(Transfer *transfer, ThreadCode *code) {
    transfer_value(transfer, &code->facts, sizeof code->facts);
#define TRANSFER(name) TRANSFER_ARRAY(transfer, &code->name);
    EACH_ARRAY(TRANSFER)
}

void thread_code_free(ThreadCode *code) {
#define RELEASE(name) array_release(code->name.at, code->name.capacity);
    EACH_ARRAY(RELEASE)
    ARRAY_FREE(&code->parts);
    *code = (ThreadCode){0};
}

size_t level_find(Level level, uint64_t position) {
    size_t place;
    BISECT(place, i, 0, level.count, level.at[i].end <= position);
    return place;
}

/* Every node has to lead to the root. Each walk marks its way, and must not come upon its own marks. */
static bool is_tree(const ThreadCode *code) {
    const size_t count = code->nodes.count;
    NodeId *walked_from = NEW(NodeId, count);
    bool sound = count > 0;
    for (NodeId start = 1; sound && start < count; start++) {
        NodeId node = start;
        for (; node != ROOT_NODE && node < count && !walked_from[node]; node = code->nodes.at[node].parent)
            walked_from[node] = start;
        sound = node < count && walked_from[node] != start &&
                code->nodes.at[start].function < code->functions.count;
    }
    free(walked_from);
    return sound;
}

static bool has_sound_blocks(const ThreadCode *code, uint64_t instrs) {
    bool sound = (code->level_ends.count > 0) == (instrs > 0);
    for (size_t i = 0, first = 0; sound && i < code->level_ends.count; first = code->level_ends.at[i++]) {
        if (code->level_ends.at[i] <= first || code->level_ends.at[i] > code->blocks.count)
            return false;
        const Level level = code_level(code, i);
        uint64_t position = 0;
        for (const Block *block = level.at; block < level.at + level.count; position = block++->end)
            sound &= block->start == position && block->end > position &&
                     block->heaviest < code->nodes.count && block->first_entry <= code->entries.count &&
                     block->entry_count <= code->entries.count - block->first_entry;
        sound &= position == instrs;
    }
    ARRAY_EACH (entry, &code->entries)
        sound &= entry->node < code->nodes.count;
    ARRAY_EACH (stint, &code->stints)
        sound &= stint->node < code->nodes.count;
    return sound;
}

static bool is_sound_restart(const ThreadCode *code, const Restart *restart) {
    bool sound = restart->functions <= code->functions.count && restart->nodes > 0 &&
                 restart->nodes <= code->nodes.count && restart->stack_count > 0 &&
                 restart->first_stack <= code->saved_stacks.count &&
                 restart->stack_count <= code->saved_stacks.count - restart->first_stack;
    uint64_t frame = restart->first_frame;
    for (size_t i = 0; sound && i < restart->stack_count; i++) {
        for (uint32_t left = code->saved_stacks.at[restart->first_stack + i].frame_count; sound && left > 0;
             left--, frame++)
            sound =
                frame < code->saved_frames.count &&
                code->saved_frames.at[frame].function < restart->functions &&
                code->saved_frames.at[frame].leaf < restart->nodes &&
                MAX(code->saved_frames.at[frame].node, code->saved_frames.at[frame].parent) < restart->nodes;
    }
    return sound;
}

bool thread_code_is_sound(const ThreadCode *code, const Thread *thread, size_t module_count) {
    bool sound = is_tree(code) && has_sound_blocks(code, thread_instrs(thread)) &&
                 code->sites.count == thread->history.events.count && fibers_are_sound(&code->fibers);
    ARRAY_EACH (place, &code->functions)
        sound &= place->module < module_count || place->module == NO_MODULE;
    ARRAY_EACH (use, &code->modules)
        sound &= use->module < module_count;
    ARRAY_EACH (bottom, &code->bottoms)
        sound &= *bottom < code->nodes.count;
    ARRAY_EACH (restart, &code->restarts)
        sound = sound && is_sound_restart(code, restart);
    ARRAY_EACH (site, &code->sites)
        sound &= site->node < code->nodes.count;
    ARRAY_EACH (operation, &code->operations)
        sound &= operation->node < code->nodes.count && operation->primitive < PRIMITIVE_COUNT &&
                 operation->position < thread_instrs(thread);
    return sound;
}
