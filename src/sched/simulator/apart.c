/* Cores affect each other only by stealing, rebalancing, hand-offs and limits. Without the last two, a core
 * steals no sooner than all its threads can have ended, and a rebalance has its time. Until then each core
 * can be played on its own, with its few threads in the processor's cache, and all cores in parallel. */
#include <stdlib.h>

#include "sched/simulator/sim.h"

enum { GROUPS_PER_WORKER = 4, PARALLEL_FROM_TURNS = 4000 };

typedef struct {
    uint64_t slices, instrs;
    uint32_t ended_threads;
} Tally;

typedef struct {
    const Sim *sim;
    Tick end;
    Tick *next_turns; /* by core */
    Tally *tallies;   /* by group of cores */
    size_t group_count;
} Stretch;

static Tick first_contact(const Sim *sim, const Tick *next_turns) {
    uint64_t *instrs_left = NEW(uint64_t, sim->core_count);
    for (const SimThread *thread = sim->threads; thread < sim->threads + sim->schedule->trace->threads.count;
         thread++)
        if (!thread->ended && thread->queued_on != NO_CORE)
            instrs_left[thread->queued_on] += thread_instrs(thread->source) - thread->position;
    Tick contact = sim->rebalanced + sim->settings.rebalance_period;
    for (uint32_t core = 0; core < sim->core_count; core++) {
        const SimThread *current =
            sim->cores[core].current == NO_THREAD ? NULL : &sim->threads[sim->cores[core].current];
        if (next_turns[core] < contact)
            contact =
                MIN(contact, next_turns[core] +
                                 (Tick)(instrs_left[core] +
                                        (current ? thread_instrs(current->source) - current->position : 0)));
    }
    free(instrs_left);
    return contact;
}

static void play_group(void *context, size_t group, uint32_t worker) {
    (void)worker;
    const Stretch *stretch = context;
    Sim sim = *stretch->sim;
    Schedule schedule = *sim.schedule;
    sim.apart = true;
    sim.schedule = &schedule;
    sim.passed = (Heap){0};
    schedule.slice_count = schedule.instrs = 0;
    for (sim.turn = (uint32_t)(sim.core_count * group / stretch->group_count);
         sim.turn < sim.core_count * (group + 1) / stretch->group_count; sim.turn++) {
        for (sim.now = stretch->next_turns[sim.turn]; sim.now < stretch->end;) {
            const uint64_t running_ticks = sim_take_turn(&sim);
            sim.now = running_ticks ? sim.now + (Tick)running_ticks
                                    : MAX(sim.cores[sim.turn].own_opening, sim.now + 1);
        }
        stretch->next_turns[sim.turn] = sim.now;
    }
    stretch->tallies[group] =
        (Tally){schedule.slice_count, schedule.instrs, stretch->sim->live_threads - sim.live_threads};
    ARRAY_FREE(&sim.passed);
}

static void rejoin(Sim *sim, const Stretch *stretch) {
    for (const Tally *tally = stretch->tallies; tally < stretch->tallies + stretch->group_count; tally++) {
        sim->schedule->slice_count += tally->slices;
        sim->schedule->instrs += tally->instrs;
        sim->live_threads -= tally->ended_threads;
    }
    for (uint32_t core = 0; core < sim->core_count; core++) {
        sim->idle_cores[core / 64] &= ~BIT(core % 64);
        sim->idle_cores[core / 64] |= sim->cores[core].current == NO_THREAD ? BIT(core % 64) : 0;
        tournament_set(&sim->turns, core, stretch->next_turns[core]);
        tournament_set(&sim->openings, core, queue_length(&sim->cores[core].queue) ? 0 : NEVER);
    }
}

void sim_play_apart(Sim *sim, Tick least_end, Tick limit, Task *task) {
    if (sim->has_hand_offs || sim->placement.allowed || sim->placement.max_cores ||
        sim->settings.stop_at_threads || sim->triers.count || !sim->rebalanced || sim->now < 2 ||
        sim->rebalanced + sim->settings.rebalance_period < least_end)
        return;
    Stretch stretch = {sim, .next_turns = NEW(Tick, sim->core_count),
                       .group_count =
                           MIN(sim->core_count, (size_t)GROUPS_PER_WORKER * task_worker_count(task))};
    for (uint32_t core = 0; core < sim->core_count; core++)
        stretch.next_turns[core] = tournament_key(&sim->turns, core);
    stretch.end = MIN(first_contact(sim, stretch.next_turns), limit);
    const bool pays = stretch.end >= least_end && stretch.end > tournament_winner(&sim->turns).key;
    if (pays) {
        stretch.tallies = NEW(Tally, stretch.group_count);
        /* Starting workers costs more than a few thousand turns. */
        const bool is_long = (double)sim->schedule->trace->threads.count * (double)(stretch.end - sim->now) >=
                             PARALLEL_FROM_TURNS * (double)(least_end - sim->now);
        task_for_each(&(Task){.workers = is_long ? task->workers : 1, .parent = task}, stretch.group_count,
                      play_group, &stretch);
        rejoin(sim, &stretch);
    }
    free(stretch.next_turns);
    free(stretch.tallies);
}
