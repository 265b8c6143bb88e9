#include "sched/tick_by_tick.h"

#include <math.h>

enum { NOT_QUEUED = -1, REBALANCER = -1 };

typedef struct {
    const FakeFile *file;
    size_t next, read_ahead; /* records */
    uint64_t version, origin_us, timestamp_us, call_start_us, timeout_us, quantum_use, queued_as;
    int64_t wake, left_core;
    int queue;
    ThreadId target;
    bool parked, pardon, starts_blocked, ended, in_kernel, called, may_block;
} PlainThread;

typedef struct {
    ThreadId current;
    uint64_t tries;
    int64_t clock;
    bool empty_after_set_up, stopped, passed_blocked;
} PlainCore;

typedef struct {
    const double *knob;
    const PlainLists *lists;
    PlainThread *threads;
    PlainCore *cores;
    uint32_t thread_count;
    int core_count;
    int64_t now, timer;
    uint64_t queuings;
    Playthrough result;
} Machine;

static int64_t ticks(const Machine *machine, double us) {
    return (int64_t)(us * machine->knob[KNOB_TICKS_PER_US]);
}

static int64_t scaled(const Machine *machine, double us) {
    return ticks(machine,
                 fmin(floor(us * machine->knob[KNOB_BLOCK_SCALE]), machine->knob[KNOB_BLOCK_MAX_US]));
}

static int64_t parking_ticks(const Machine *machine, uint64_t timeout_us) {
    return MAX(1, scaled(machine, timeout_us ? (double)timeout_us : machine->knob[KNOB_BLOCK_MAX_US]));
}

static uint32_t live_threads(const Machine *machine) {
    uint32_t count = 0;
    for (ThreadId id = 0; id < machine->thread_count; id++)
        count += !machine->threads[id].ended;
    return count;
}

/* Queues */

static void enqueue(Machine *machine, ThreadId id, int core) {
    machine->threads[id].queue = core;
    machine->threads[id].queued_as = ++machine->queuings;
}

static uint32_t queue_length(const Machine *machine, int core) {
    uint32_t length = 0;
    for (ThreadId id = 0; id < machine->thread_count; id++)
        length += machine->threads[id].queue == core;
    return length;
}

static bool ranks_before(const Machine *machine, const PlainThread *a, const PlainThread *b) {
    const int64_t a_us = (int64_t)(a->timestamp_us - a->origin_us),
                  b_us = (int64_t)(b->timestamp_us - b->origin_us);
    const int a_priority = machine->lists->priorities[a - machine->threads],
              b_priority = machine->lists->priorities[b - machine->threads];
    if (a_priority != b_priority)
        return a_priority > b_priority;
    return machine->knob[KNOB_ORDER_TIME] && a_us != b_us ? a_us < b_us : a->queued_as < b->queued_as;
}

/* The best of the queue's threads outside the set `passed`. */
static ThreadId next_in_rank(const Machine *machine, int core, uint64_t passed, bool reverse) {
    ThreadId best = NO_THREAD;
    for (ThreadId id = 0; id < machine->thread_count; id++)
        if (machine->threads[id].queue == core && !(passed & BIT(id)) &&
            (best == NO_THREAD ||
             ranks_before(machine, &machine->threads[id], &machine->threads[best]) != reverse))
            best = id;
    return best;
}

static void clear_block(PlainThread *thread) {
    thread->wake = 0;
    thread->parked = thread->starts_blocked = false;
}

static bool is_excluded(const Machine *machine, ThreadId id, int core) {
    return machine->lists->excluded_cores[id] & BIT(core);
}

static bool is_limited(const Machine *machine, const PlainThread *thread) {
    int held = 0;
    for (const PlainCore *core = machine->cores; core < machine->cores + machine->core_count; core++)
        held += core->current != NO_THREAD &&
                machine->threads[core->current].file->workload == thread->file->workload;
    return machine->knob[KNOB_MAX_CORES] && held >= machine->knob[KNOB_MAX_CORES];
}

/* Whether few enough threads are left. Once the clock runs, the core then stops. */
static bool stops(Machine *machine, int core) {
    const bool few =
        machine->knob[KNOB_EXIT_FRACTION] > 0 &&
        live_threads(machine) <= floor(machine->thread_count * machine->knob[KNOB_EXIT_FRACTION]);
    machine->cores[core].stopped = few && machine->now > 0;
    return few;
}

static ThreadId take(Machine *machine, int core, int taker) {
    const bool for_another = taker != core, reverse = taker == REBALANCER;
    const int64_t clock = machine->cores[core].clock;
    const int64_t threshold = ticks(machine, machine->knob[KNOB_MIGRATION_THRESHOLD_US]);
    uint64_t passed = 0, blocked = 0;
    ThreadId id;
    for (; (id = next_in_rank(machine, core, passed, reverse)) != NO_THREAD; passed |= BIT(id)) {
        PlainThread *thread = &machine->threads[id];
        if (!reverse && is_excluded(machine, id, taker))
            continue;
        if (thread->starts_blocked && clock > 0) {
            thread->starts_blocked = false;
            thread->wake = clock + parking_ticks(machine, 0);
        }
        if (thread->starts_blocked || clock < thread->wake) {
            blocked |= BIT(id);
            continue;
        }
        clear_block(thread);
        if (!is_limited(machine, thread) &&
            (!for_another || threshold == 0 || clock == 0 || clock - thread->left_core >= threshold)) {
            thread->queue = NOT_QUEUED;
            break;
        }
    }
    for (ThreadId other = 0; other < machine->thread_count; other++)
        if (blocked & BIT(other))
            enqueue(machine, other, core);
    machine->cores[core].passed_blocked = blocked != 0;
    return id;
}

static void release(Machine *machine, int core) {
    const ThreadId id = machine->cores[core].current;
    machine->cores[core].current = NO_THREAD;
    if (id != NO_THREAD && !machine->threads[id].ended) {
        machine->threads[id].left_core = machine->now;
        enqueue(machine, id, core);
    }
}

static ThreadId try_to_steal(Machine *machine, int core) {
    if (stops(machine, core))
        return machine->cores[core].current;
    const uint64_t period = (uint64_t)machine->knob[KNOB_STEAL_PERIOD], tries = machine->cores[core].tries++;
    ThreadId id = NO_THREAD;
    for (int i = 1; period && tries % period == 0 && i < machine->core_count && id == NO_THREAD; i++)
        id = take(machine, (core + i) % machine->core_count, core);
    machine->result.steals += id != NO_THREAD;
    release(machine, core);
    return id;
}

static void rebalance(Machine *machine) {
    const uint32_t cap = (uint32_t)ceil((double)live_threads(machine) / machine->core_count);
    ThreadId stack[64], id;
    size_t height = 0;
    for (int pass = 0; pass < 3; pass++) {
        for (int core = 0; core < machine->core_count; core++) {
            while (pass == 0 && queue_length(machine, core) > cap &&
                   (id = take(machine, core, REBALANCER)) != NO_THREAD)
                stack[height++] = id;
            ThreadId aside[64];
            size_t set_aside = 0;
            for (; height && (pass == 2 || queue_length(machine, core) < cap);
                 machine->result.rebalanced_threads++) {
                if (is_excluded(machine, stack[--height], core))
                    aside[set_aside++] = stack[height];
                else
                    enqueue(machine, stack[height], core);
            }
            for (size_t i = 0; i < set_aside; i++)
                stack[height++] = aside[i];
        }
    }
}

/* Picks */

static ThreadId choose(Machine *machine, int core, int64_t block_time) {
    const ThreadId id = machine->cores[core].current;
    PlainThread *current = id == NO_THREAD ? NULL : &machine->threads[id];
    if (current && block_time > 0 && current->wake == 0)
        current->wake = machine->now + block_time;
    if (current && current->target != NO_THREAD) {
        const ThreadId target = current->target;
        current->target = NO_THREAD;
        if (machine->threads[target].queue != NOT_QUEUED) {
            machine->threads[target].queue = NOT_QUEUED;
            clear_block(&machine->threads[target]);
            release(machine, core);
            machine->result.hand_offs++;
            return target;
        }
        machine->threads[target].pardon = true;
    }
    if (queue_length(machine, core) == 0 && block_time == 0)
        return current && !current->ended && !current->parked ? id : try_to_steal(machine, core);
    release(machine, core);
    const ThreadId own = take(machine, core, core);
    return own != NO_THREAD || machine->cores[core].passed_blocked ? own : try_to_steal(machine, core);
}

static ThreadId pick(Machine *machine, int core, int64_t block_time) {
    if (!machine->timer) {
        machine->timer = machine->now;
    } else if (machine->now > machine->timer &&
               machine->now - machine->timer >= ticks(machine, machine->knob[KNOB_REBALANCE_PERIOD_US])) {
        rebalance(machine);
        machine->timer = machine->now;
    }
    const bool had_none = machine->cores[core].current == NO_THREAD;
    const ThreadId id = machine->cores[core].current = choose(machine, core, block_time);
    if (had_none && id != NO_THREAD)
        machine->cores[core].tries = 0;
    return id;
}

/* Markers */

static ThreadId thread_with_tid(const Machine *machine, const PlainThread *asker, uint64_t tid) {
    for (ThreadId id = 0; id < machine->thread_count; id++)
        if (machine->threads[id].file->tid == tid &&
            machine->threads[id].file->workload == asker->file->workload)
            return id;
    return NO_THREAD;
}

static void read_hand_off(Machine *machine, PlainThread *thread, MarkerKind kind, uint64_t value) {
    const ThreadId named = thread_with_tid(machine, thread, value);
    if (kind == MARKER_TIMEOUT)
        thread->timeout_us = value;
    if (kind == MARKER_HAND_OFF && named != NO_THREAD)
        thread->target = named;
    if ((kind == MARKER_HAND_OFF || kind == MARKER_PARK) && thread->pardon) {
        thread->pardon = false;
    } else if (kind == MARKER_HAND_OFF || kind == MARKER_PARK) {
        thread->parked = true;
        thread->wake = machine->now + parking_ticks(machine, thread->timeout_us);
    }
    if (kind != MARKER_UNPARK || named == NO_THREAD)
        return;
    PlainThread *target = &machine->threads[named];
    machine->result.unparkings += target->parked;
    if (target->parked)
        clear_block(target);
    else if (!target->ended)
        target->pardon = true;
}

/* False if no instruction is left. */
static bool read_markers(Machine *machine, PlainThread *thread) {
    for (; thread->next < thread->file->records.count; thread->next++) {
        const Record *record = &thread->file->records.at[thread->next];
        if (record_is_instruction(record))
            return true;
        if (record->type != RECORD_MARKER)
            continue;
        const MarkerKind kind = record->size;
        if (kind == MARKER_TIMESTAMP && thread->next >= thread->read_ahead)
            thread->timestamp_us = record_value(record);
        if (kind == MARKER_SYSCALL || kind == MARKER_MAYBE_BLOCKING) {
            thread->called = true;
            thread->may_block |= kind == MARKER_MAYBE_BLOCKING;
            thread->call_start_us = thread->timestamp_us;
        }
        if (kind == MARKER_KERNEL_CALL_START || kind == MARKER_KERNEL_CALL_END)
            thread->in_kernel = kind == MARKER_KERNEL_CALL_START;
        if (machine->knob[KNOB_DIRECT_SWITCHES])
            read_hand_off(machine, thread, kind, record_value(record));
    }
    return false;
}

/* Turns */

static bool decide_switch(const Machine *machine, PlainThread *thread, int64_t *block_time) {
    const double latency_us = (double)(thread->timestamp_us - thread->call_start_us);
    bool switches = true;
    if (thread->target != NO_THREAD || thread->parked) {
        *block_time = 0;
    } else if (thread->version < 6) {
        switches = thread->may_block;
        *block_time = (int64_t)machine->knob[KNOB_BLOCKING_SWITCH_US];
    } else {
        switches =
            latency_us >= machine->knob[thread->may_block ? KNOB_BLOCKING_SWITCH_US : KNOB_SYSCALL_SWITCH_US];
        *block_time = scaled(machine, latency_us);
    }
    thread->called = thread->may_block = false;
    thread->timeout_us = 0;
    return switches;
}

/* Steps 2 to 4. False if the thread does not run its instruction. */
static bool keeps_core(Machine *machine, int core, PlainThread *thread) {
    const double quantum_us = machine->knob[KNOB_QUANTUM_US];
    const PlainCore *state = &machine->cores[core];
    const ThreadId id = state->current;
    int64_t block_time = 0;
    const bool switches = thread->called && !thread->in_kernel && decide_switch(machine, thread, &block_time);
    const bool used_up = quantum_us
                             ? (double)thread->quantum_use / machine->knob[KNOB_TICKS_PER_US] >= quantum_us
                             : (double)++thread->quantum_use > machine->knob[KNOB_QUANTUM];
    const bool preempted = used_up && !thread->in_kernel;
    if (preempted)
        thread->quantum_use = 0;
    if ((!switches && !preempted) || (pick(machine, core, block_time) == id && !state->stopped)) {
        thread->quantum_use += quantum_us > 0;
        return true;
    }
    if (state->current != NO_THREAD && !preempted && !quantum_us)
        thread->quantum_use--;
    return false;
}

static ThreadId take_turn(Machine *machine, int core) {
    PlainCore *state = &machine->cores[core];
    if (state->stopped)
        return NO_THREAD;
    state->clock = machine->now;
    if (state->empty_after_set_up && machine->now == 1)
        state->current = try_to_steal(machine, core);
    else if (state->current == NO_THREAD)
        pick(machine, core, 0);

    for (ThreadId id; (id = state->current) != NO_THREAD && !state->stopped;) {
        PlainThread *thread = &machine->threads[id];
        if (!read_markers(machine, thread)) {
            thread->ended = true;
            if (!stops(machine, core))
                pick(machine, core, 0);
        } else if (keeps_core(machine, core, thread)) {
            thread->next++;
            return id;
        }
    }
    return NO_THREAD;
}

/* Set-up */

static uint64_t first_timestamp_us(const FakeTrace *fake, uint32_t workload) {
    uint64_t first_us = UINT64_MAX;
    ARRAY_EACH (file, &fake->files) {
        const Record *record = (*file)->records.at;
        while (!record_is_marker(record, MARKER_TIMESTAMP))
            record++;
        if ((*file)->workload == workload)
            first_us = MIN(first_us, record_value(record));
    }
    return first_us;
}

static void read_ahead(const Machine *machine, PlainThread *thread) {
    int timestamps_left = machine->knob[KNOB_ORDER_TIME] ? 2 : 1;
    while (timestamps_left && thread->read_ahead < thread->file->records.count) {
        const Record *record = &thread->file->records.at[thread->read_ahead++];
        if (record_is_marker(record, MARKER_PARK))
            thread->parked = thread->pardon = thread->starts_blocked =
                machine->knob[KNOB_DIRECT_SWITCHES] != 0;
        if (record_is_marker(record, MARKER_PARK) || record_is_instruction(record))
            return;
        if (record_is_marker(record, MARKER_TIMESTAMP)) {
            thread->timestamp_us = record_value(record);
            timestamps_left--;
        }
    }
}

static void set_up(Machine *machine, const FakeTrace *fake) {
    const int undealt = machine->core_count;
    for (ThreadId id = 0; id < machine->thread_count; id++) {
        const FakeFile *file = fake->files.at[id];
        machine->threads[id] = (PlainThread){.file = file,
                                             .version = record_value(&file->records.at[0]),
                                             .origin_us = first_timestamp_us(fake, file->workload),
                                             .left_core = 1,
                                             .target = NO_THREAD};
        read_ahead(machine, &machine->threads[id]);
        enqueue(machine, id, undealt);
    }
    for (int core = 0; core < machine->core_count; core++)
        machine->cores[core].current = NO_THREAD;
    int turn = 0;
    for (ThreadId id; (id = next_in_rank(machine, undealt, 0, false)) != NO_THREAD;) {
        const uint64_t excluded = machine->lists->excluded_cores[id];
        enqueue(machine, id, excluded ? __builtin_ctzll(~excluded) : turn++ % machine->core_count);
    }
    rebalance(machine);
    for (int core = 0; core < machine->core_count; core++) {
        const ThreadId own = take(machine, core, core);
        machine->cores[core].current = own != NO_THREAD ? own : try_to_steal(machine, core);
        machine->cores[core].empty_after_set_up = machine->cores[core].current == NO_THREAD;
    }
}

Playthrough play_tick_by_tick(const FakeTrace *fake, const Knobs *knobs, const PlainLists *lists) {
    const int cores = (int)knobs->value[KNOB_CORES].count;
    double numbers[KNOB_COUNT];
    for (KnobId id = 0; id < KNOB_COUNT; id++)
        numbers[id] = KNOBS[id].type->number ? KNOBS[id].type->number(knobs->value[id]) : 0;
    Machine machine = {numbers,
                       lists,
                       NEW(PlainThread, fake->files.count),
                       NEW(PlainCore, cores),
                       (uint32_t)fake->files.count,
                       cores};
    set_up(&machine, fake);
    for (int running = cores; live_threads(&machine) && running;) {
        machine.now++;
        running = 0;
        for (int core = 0; core < cores; core++) {
            const ThreadId id = take_turn(&machine, core);
            ARRAY_PUSH(&machine.result.ran, id);
            running += !machine.cores[core].stopped;
        }
    }
    free(machine.threads);
    free(machine.cores);
    return machine.result;
}
