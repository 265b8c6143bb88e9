#include "model/stats/figures.h"

#include <math.h>

#define FIGURE(id) MEMBER(Figures, at[FIGURE_##id])

const TableColumn FIGURES[FIGURE_COUNT] = {
    [FIGURE_LENGTH] = {"length", "length", COLUMN_TIME, FIGURE(LENGTH),
                       "Of the schedule or the range. Total only", .label = "Length", .total_only = true},
    [FIGURE_TIME_TO_90] =
        {"time_to_90_percent", "to 90%", COLUMN_TIME, FIGURE(TIME_TO_90),
         "Time until 90% of the instructions have run. Far below `length`, it means a long tail. Total only",
         .label = "Time to 90% of instructions", .total_only = true},
    [FIGURE_INSTRS] = {"instructions", "instrs", COLUMN_COUNT, FIGURE(INSTRS), "Instructions run",
                       .label = "Instructions", .estimable = true},
    [FIGURE_USER_INSTRS] = {"user_instructions", "user", COLUMN_COUNT, FIGURE(USER_INSTRS),
                            "Those in user code, if the trace has kernel code", .label = "  in user code",
                            .estimable = true},
    [FIGURE_KERNEL_INSTRS] = {"kernel_instructions", "kernel", COLUMN_COUNT, FIGURE(KERNEL_INSTRS),
                              "Those in kernel code", .label = "  in the kernel", .estimable = true},
    [FIGURE_THREADS] = {"threads", "threads", COLUMN_COUNT, FIGURE(THREADS), "Threads with a slice here",
                        .label = "Threads"},
    [FIGURE_BUSY_PERCENT] =
        {"busy_percent", "busy", COLUMN_PERCENT, FIGURE(BUSY_PERCENT),
         "Run and stall time, as a share of core time. Untraced time is left out of every share",
         .label = "Busy"},
    [FIGURE_RUN_PERCENT] = {"run_percent", "run", COLUMN_PERCENT, FIGURE(RUN_PERCENT),
                            "The running part of it, if the schedule has stalls", .label = "  running"},
    [FIGURE_STALL_PERCENT] = {"stall_percent", "stall", COLUMN_PERCENT, FIGURE(STALL_PERCENT),
                              "The stalled part of it", .label = "  stalled"},
    [FIGURE_IDLE_PERCENT] =
        {"idle_percent", "idle", COLUMN_PERCENT, FIGURE(IDLE_PERCENT),
         "Share with no thread. A core idles until the last thread ends; in a core-sharded trace, until its file does",
         .label = "Idle"},
    [FIGURE_WAIT_PERCENT] =
        {"wait_percent", "wait", COLUMN_PERCENT, FIGURE(WAIT_PERCENT),
         "Share spent waiting for a thread still on another core, in replayed and core-sharded schedules",
         .label = "Waiting for another core"},
    [FIGURE_IDLE_TO_LAST_PERCENT] = {"idle_percent_to_last_instruction", "idle to last", COLUMN_PERCENT,
                                     FIGURE(IDLE_TO_LAST_PERCENT),
                                     "Idle share up to each core's own last instruction",
                                     .label = "Idle up to last instruction"},
    [FIGURE_IDLES] = {"idles", "idle time", COLUMN_TIME, FIGURE(IDLES), "Idle time, summed over cores",
                      .label = "Idle time, all cores"},
    [FIGURE_WAITS] = {"waits", "wait time", COLUMN_TIME, FIGURE(WAITS), "Wait time, summed over cores",
                      .label = "Wait time, all cores"},
    [FIGURE_QUEUE_WAIT] =
        {"queue_wait", "queue wait", COLUMN_TIME, FIGURE(QUEUE_WAIT),
         "Time that threads were runnable but not running, summed. Outside synthetic schedules, only time after a preemption or within a migration is known to be so",
         .label = "Queue wait, summed", .brief = "queued"},
    [FIGURE_SWITCHES] = {"switches", "switches", COLUMN_COUNT, FIGURE(SWITCHES),
                         "Times a thread left a core for another thread or for idle", .label = "Switches"},
    [FIGURE_VOLUNTARY] = {"voluntary_switches", "voluntary", COLUMN_COUNT, FIGURE(VOLUNTARY),
                          "Those at a system call or at the thread's exit", .label = "  voluntary",
                          .brief = "vol"},
    [FIGURE_INVOLUNTARY] = {"involuntary_switches", "involuntary", COLUMN_COUNT, FIGURE(INVOLUNTARY),
                            "The rest, with those whose cause an old trace does not tell",
                            .label = "  involuntary", .brief = "invol"},
    [FIGURE_DIRECT] = {"direct_switches", "direct", COLUMN_COUNT, FIGURE(DIRECT),
                       "Those to the target of a hand-off", .label = "  direct"},
    [FIGURE_MIGRATIONS] = {"migrations", "migrations", COLUMN_COUNT, FIGURE(MIGRATIONS),
                           "Times a thread came to a core other than its last, counted where it arrives",
                           .label = "Migrations", .brief = "migr"},
    [FIGURE_INSTRS_PER_SWITCH] = {"instructions_per_switch", "instrs/switch", COLUMN_RATIO,
                                  FIGURE(INSTRS_PER_SWITCH), "`instructions` / `switches`",
                                  .label = "Instructions per switch", .estimable = true, .brief = "instr/sw"},
    [FIGURE_SWITCHES_PER_KILO] = {"switches_per_1000_instructions", "switches/K", COLUMN_RATIO,
                                  FIGURE(SWITCHES_PER_KILO), "The inverse, per thousand",
                                  .label = "Switches per 1000 instrs", .estimable = true},
    [FIGURE_SYSCALLS] = {"syscalls", "syscalls", COLUMN_COUNT, FIGURE(SYSCALLS),
                         "System calls, counted on the core that ran the instruction before them",
                         .label = "System calls"},
    [FIGURE_MAYBE_BLOCKING] = {"maybe_blocking_syscalls", "may block", COLUMN_COUNT, FIGURE(MAYBE_BLOCKING),
                               "Calls that the tracer marked as able to block", .label = "  maybe blocking"},
    [FIGURE_DIRECT_REQUESTS] = {"direct_switch_requests", "hand-offs", COLUMN_COUNT, FIGURE(DIRECT_REQUESTS),
                                "Calls that asked for a hand-off", .label = "  asking for a direct switch"},
    [FIGURE_IMBALANCE] = {"core_imbalance", "imbalance", COLUMN_RATIO, FIGURE(IMBALANCE),
                          "Instructions of the busiest core over those of the least busy. Total only",
                          .label = "Busiest / least busy core", .total_only = true, .estimable = true,
                          .brief = "imbal"},
    [FIGURE_CORES_PER_THREAD] = {"cores_per_thread", "cores/thread", COLUMN_RATIO, FIGURE(CORES_PER_THREAD),
                                 "Mean number of cores that a thread ran on. Total only",
                                 .label = "Cores per thread", .total_only = true},
};

const TableSchema FIGURE_TABLE = SCHEMA(
    Figures, FIGURES, "Figures",
    "Of one core, or of all. Where DynamoRIO's `schedule_stats` has a figure, it is counted the same way.");

static double ratio(double numerator, double denominator) {
    return denominator > 0 ? numerator / denominator : NAN;
}

Figures figures_of(const Usage *usage) {
    return (Figures){{
        [FIGURE_LENGTH] = usage->length,
        [FIGURE_TIME_TO_90] = usage->time_to_90_percent,
        [FIGURE_INSTRS] = (double)usage->instrs,
        [FIGURE_USER_INSTRS] = (double)(usage->instrs - usage->kernel_instrs),
        [FIGURE_KERNEL_INSTRS] = (double)usage->kernel_instrs,
        [FIGURE_THREADS] = (double)usage->threads,
        [FIGURE_BUSY_PERCENT] = percent_of(usage->run + usage->stall, usage->span),
        [FIGURE_RUN_PERCENT] = percent_of(usage->run, usage->span),
        [FIGURE_STALL_PERCENT] = percent_of(usage->stall, usage->span),
        [FIGURE_IDLE_PERCENT] = percent_of(usage->idle, usage->span),
        [FIGURE_WAIT_PERCENT] = percent_of(usage->wait, usage->span),
        [FIGURE_IDLE_TO_LAST_PERCENT] = percent_of(usage->idle_to_last, usage->span_to_last),
        [FIGURE_IDLES] = usage->idle,
        [FIGURE_WAITS] = usage->wait,
        [FIGURE_QUEUE_WAIT] = usage->queued,
        [FIGURE_SWITCHES] = (double)usage->switches,
        [FIGURE_VOLUNTARY] = (double)usage->voluntary_switches,
        [FIGURE_INVOLUNTARY] = (double)(usage->switches - usage->voluntary_switches),
        [FIGURE_DIRECT] = (double)usage->direct_switches,
        [FIGURE_MIGRATIONS] = (double)usage->migrations,
        [FIGURE_INSTRS_PER_SWITCH] = ratio((double)usage->instrs, (double)usage->switches),
        [FIGURE_SWITCHES_PER_KILO] = ratio(1000 * (double)usage->switches, (double)usage->instrs),
        [FIGURE_SYSCALLS] = (double)usage->syscalls,
        [FIGURE_MAYBE_BLOCKING] = (double)usage->maybe_blocking,
        [FIGURE_DIRECT_REQUESTS] = (double)usage->direct_requests,
        [FIGURE_IMBALANCE] = usage->imbalance > 0 ? usage->imbalance : NAN,
        [FIGURE_CORES_PER_THREAD] = usage->cores_per_thread,
    }};
}

bool figure_applies(FigureId id, const Timeline *timeline) {
    if (id == FIGURE_USER_INSTRS || id == FIGURE_KERNEL_INSTRS)
        return timeline->schedule->trace->kernel_instrs > 0;
    if (id == FIGURE_RUN_PERCENT || id == FIGURE_STALL_PERCENT)
        return timeline->schedule->source->measured;
    return (id != FIGURE_WAIT_PERCENT && id != FIGURE_WAITS) || timeline->has_waits;
}
