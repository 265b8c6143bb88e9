/* A lock is called after its symbol, or else after the function that takes it most. Those of one array or
 * structure, or of one such function, are a family. */
#include "base/checksum.h"
#include "sync/sync.h"

#include <inttypes.h>
#include <string.h>

/* By a majority vote, which takes one pass and no memory to speak of. */
static void find_takers(Sync *sync) {
    const Code *code = sync->code;
    uint64_t *leads = NEW(uint64_t, sync->locks.count);
    NodeId *own_nodes = NEW(NodeId, code->nodes.count);
    for (ThreadId id = 0; id < sync->trace->threads.count; id++) {
        ARRAY_EACH (use, &sync->threads[id].uses) {
            if (use->node == ROOT_NODE)
                continue;
            own_nodes[use->node] =
                own_nodes[use->node] ? own_nodes[use->node] : node_in_own_code(code, use->node);
            const FunctionId function = code->nodes.at[own_nodes[use->node]].function;
            Lock *lock = &sync->locks.at[use->lock];
            lock->taker = leads[use->lock] ? lock->taker : function;
            leads[use->lock] += lock->taker == function ? 1 : UINT64_MAX;
        }
    }
    free(own_nodes);
    free(leads);
}

char *lock_family_name(const Sync *sync, LockId id) {
    const Lock *lock = &sync->locks.at[id];
    char *name = code_data_name(sync->code, lock->user, lock->address),
         *offset = name ? strstr(name, "+0x") : NULL;
    if (offset)
        *offset = '\0';
    const Function *taker = lock->taker == NO_FUNCTION ? NULL : &sync->code->functions.at[lock->taker];
    return name                       ? name
           : taker && taker->has_name ? memory_format("%s in %s", lock_kind_name(lock->kind), taker->label)
                                      : memory_format("0x%" PRIx64, lock->address);
}

void name_locks(Sync *sync) {
    Map firsts = {0};
    ARRAY_EACH (lock, &sync->locks)
        lock->taker = NO_FUNCTION;
    if (sync->code)
        find_takers(sync);
    for (LockId id = 0; id < sync->locks.count; id++) {
        Lock *lock = &sync->locks.at[id];
        char *name = lock_family_name(sync, id);
        uint64_t *first = map_at(&firsts, checksum_hash_text(lock->kind, name));
        *first = *first ? *first : id + 1U;
        lock->family = (LockId)(*first - 1);
        lock->nth = ++sync->locks.at[lock->family].family_size;
        free(name);
    }
    map_free(&firsts);
}

char *lock_name(const Sync *sync, LockId id) {
    const Lock *lock = &sync->locks.at[id];
    char *name = code_data_name(sync->code, lock->user, lock->address),
         *family = name ? NULL : lock_family_name(sync, id);
    if (name || sync->locks.at[lock->family].family_size == 1 || text_starts_with(family, "0x"))
        return name ? name : family;
    name = memory_format("%s #%" PRIu32, family, lock->nth);
    free(family);
    return name;
}

bool *locks_named(const Sync *sync, const char *wanted, Error *error) {
    bool *chosen = NEW(bool, sync->locks.count), any = false;
    for (LockId id = 0; id < sync->locks.count; id++) {
        char *name = lock_name(sync, id), *family = lock_family_name(sync, id);
        chosen[id] = strcmp(name, wanted) == 0 || strcmp(family, wanted) == 0 ||
                     strcasecmp(wanted, format_word("0x%" PRIx64, sync->locks.at[id].address).text) == 0;
        any |= chosen[id];
        free(name);
        free(family);
    }
    if (any)
        return chosen;
    free(chosen);
    error_set(error, ERROR_USAGE, "no lock is called '%s'; corelanes locks lists them", wanted);
    return NULL;
}
