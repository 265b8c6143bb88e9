#include "causal_by_tick.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t position, ticks_on_core;
    size_t next_gate;
    uint32_t last_core; /* plus 1 */
} Progress;

typedef struct {
    uint32_t readers, writers;
} Holders;

typedef struct {
    const Sync *sync;
    uint32_t cores;
    Progress *threads;
    Holders *locks;
    uint32_t *counters;
    ThreadId *on_core;
    ThreadList waiting, let_through, queue; /* each in order of arrival */
} Machine;

static ThreadId take_out(ThreadList *list, size_t place) {
    const ThreadId id = list->at[place];
    memmove(&list->at[place], &list->at[place + 1], (--list->count - place) * sizeof id);
    return id;
}

static const Gate *gate_of(const Machine *machine, ThreadId id) {
    return &machine->sync->threads[id].gates.at[machine->threads[id].next_gate];
}

static uint32_t *holder_count(const Machine *machine, ThreadId id) {
    const Gate *gate = gate_of(machine, id);
    Holders *lock = &machine->locks[gate->lock];
    return machine->sync->threads[id].uses.at[gate->object].shared ? &lock->readers : &lock->writers;
}

/* Of the waiting thread at that place. A lock goes only to the first that asked. */
static bool may_pass(const Machine *machine, size_t place) {
    const ThreadId id = machine->waiting.at[place];
    const Gate *gate = gate_of(machine, id);
    if (gate_kind(gate) == GATE_AWAIT)
        return machine->counters[gate->object] >= gate->count;
    for (size_t earlier = 0; earlier < place; earlier++)
        if (gate_of(machine, machine->waiting.at[earlier])->lock == gate->lock)
            return false;
    const Holders *lock = &machine->locks[gate->lock];
    return !lock->writers && (!lock->readers || holder_count(machine, id) == &lock->readers);
}

static ThreadId pass(Machine *machine, size_t place) {
    const ThreadId id = take_out(&machine->waiting, place);
    if (gate_kind(gate_of(machine, id)) == GATE_ACQUIRE)
        ++*holder_count(machine, id);
    machine->threads[id].next_gate++;
    return id;
}

/* Whether it can run on. */
static bool go_through_gates(Machine *machine, ThreadId id) {
    Progress *thread = &machine->threads[id];
    while (thread->next_gate < machine->sync->threads[id].gates.count &&
           gate_position(gate_of(machine, id)) == thread->position) {
        const Gate *gate = gate_of(machine, id);
        if (gate_kind(gate) == GATE_AWAIT || gate_kind(gate) == GATE_ACQUIRE) {
            ARRAY_PUSH(&machine->waiting, id);
            if (!may_pass(machine, machine->waiting.count - 1))
                return false;
            pass(machine, machine->waiting.count - 1);
            continue;
        }
        if (gate_kind(gate) == GATE_SIGNAL)
            machine->counters[gate->object]++;
        else
            --*holder_count(machine, id);
        thread->next_gate++;
        for (size_t place = 0; place < machine->waiting.count;) {
            if (may_pass(machine, place)) {
                const ThreadId passed = pass(machine, place);
                ARRAY_PUSH(&machine->let_through, passed);
            } else {
                place++;
            }
        }
    }
    return thread->position < thread_instrs(&machine->sync->trace->threads.at[id]);
}

static void queue_those_let_through(Machine *machine) {
    while (machine->let_through.count) {
        const ThreadId id = take_out(&machine->let_through, 0);
        if (go_through_gates(machine, id))
            ARRAY_PUSH(&machine->queue, id);
    }
}

/* The count of cores if all are busy. */
static uint32_t lowest_free_core(const Machine *machine) {
    uint32_t core = 0;
    while (core < machine->cores && machine->on_core[core] != NO_THREAD)
        core++;
    return core;
}

static void fill_free_cores(Machine *machine) {
    while (machine->queue.count && lowest_free_core(machine) < machine->cores) {
        const ThreadId id = take_out(&machine->queue, 0);
        Progress *thread = &machine->threads[id];
        if (!thread->last_core || machine->on_core[thread->last_core - 1] != NO_THREAD)
            thread->last_core = 1 + lowest_free_core(machine);
        machine->on_core[thread->last_core - 1] = id;
        thread->ticks_on_core = 0;
    }
}

static void end_tick(Machine *machine, uint32_t core, uint64_t quantum) {
    const ThreadId id = machine->on_core[core];
    const bool runs_on = go_through_gates(machine, id);
    machine->on_core[core] = runs_on ? id : NO_THREAD;
    queue_those_let_through(machine);
    if (runs_on && machine->threads[id].ticks_on_core % quantum == 0 && machine->queue.count &&
        lowest_free_core(machine) == machine->cores) {
        machine->on_core[core] = NO_THREAD;
        ARRAY_PUSH(&machine->queue, id);
        fill_free_cores(machine);
    }
}

ThreadList causal_by_tick(const Sync *sync, uint32_t cores, uint64_t quantum) {
    Machine machine = {sync,
                       cores,
                       NEW(Progress, sync->trace->threads.count),
                       NEW(Holders, sync->locks.count),
                       NEW(uint32_t, sync->counter_count),
                       NEW(ThreadId, cores)};
    ThreadList ticks = {0};
    for (uint32_t core = 0; core < cores; core++)
        machine.on_core[core] = NO_THREAD;
    for (ThreadId id = 0; id < sync->trace->threads.count; id++)
        ARRAY_PUSH(&machine.let_through, id);
    queue_those_let_through(&machine);
    for (uint64_t left = sync->trace->total.instrs; left > 0;) {
        fill_free_cores(&machine);
        for (uint32_t core = 0; core < cores; core++) {
            const ThreadId id = machine.on_core[core];
            ARRAY_PUSH(&ticks, id);
            if (id == NO_THREAD)
                continue;
            machine.threads[id].position++;
            machine.threads[id].ticks_on_core++;
            left--;
        }
        for (uint32_t core = 0; core < cores; core++)
            if (ticks.at[ticks.count - cores + core] != NO_THREAD)
                end_tick(&machine, core, quantum);
    }
    free(machine.threads);
    free(machine.locks);
    free(machine.counters);
    free(machine.on_core);
    ARRAY_FREE(&machine.waiting);
    ARRAY_FREE(&machine.let_through);
    ARRAY_FREE(&machine.queue);
    return ticks;
}
