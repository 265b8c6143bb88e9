#include "model/stats/figures.h"

#include <math.h>

const FigureInfo FIGURES[FIGURE_COUNT] = {
    [FIGURE_LENGTH] = {"length", "Length", "length", FORM_TIME, .total_only = true},
    [FIGURE_TIME_TO_90] = {"time_to_90_percent", "Time to 90% of instructions", "to 90%", FORM_TIME,
                           .total_only = true},
    [FIGURE_INSTRS] = {"instructions", "Instructions", "instrs", FORM_COUNT, .cut_makes_estimate = true},
    [FIGURE_USER_INSTRS] = {"user_instructions", "  in user code", "user", FORM_COUNT,
                            .cut_makes_estimate = true},
    [FIGURE_KERNEL_INSTRS] = {"kernel_instructions", "  in the kernel", "kernel", FORM_COUNT,
                              .cut_makes_estimate = true},
    [FIGURE_THREADS] = {"threads", "Threads", "threads", FORM_COUNT},
    [FIGURE_BUSY_PERCENT] = {"busy_percent", "Busy", "busy", FORM_PERCENT},
    [FIGURE_RUN_PERCENT] = {"run_percent", "  running", "run", FORM_PERCENT},
    [FIGURE_STALL_PERCENT] = {"stall_percent", "  stalled", "stall", FORM_PERCENT},
    [FIGURE_IDLE_PERCENT] = {"idle_percent", "Idle", "idle", FORM_PERCENT},
    [FIGURE_WAIT_PERCENT] = {"wait_percent", "Waiting for another core", "wait", FORM_PERCENT},
    [FIGURE_IDLE_TO_LAST_PERCENT] = {"idle_percent_to_last_instruction", "Idle up to last instruction",
                                     "idle to last", FORM_PERCENT},
    [FIGURE_IDLES] = {"idles", "Idle time, all cores", "idle time", FORM_TIME},
    [FIGURE_WAITS] = {"waits", "Wait time, all cores", "wait time", FORM_TIME},
    [FIGURE_QUEUE_WAIT] = {"queue_wait", "Queue wait, summed", "queue wait", FORM_TIME},
    [FIGURE_SWITCHES] = {"switches", "Switches", "switches", FORM_COUNT},
    [FIGURE_VOLUNTARY] = {"voluntary_switches", "  voluntary", "voluntary", FORM_COUNT},
    [FIGURE_INVOLUNTARY] = {"involuntary_switches", "  involuntary", "involuntary", FORM_COUNT},
    [FIGURE_DIRECT] = {"direct_switches", "  direct", "direct", FORM_COUNT},
    [FIGURE_MIGRATIONS] = {"migrations", "Migrations", "migrations", FORM_COUNT},
    [FIGURE_INSTRS_PER_SWITCH] = {"instructions_per_switch", "Instructions per switch", "instrs/switch",
                                  FORM_RATIO, .cut_makes_estimate = true},
    [FIGURE_SWITCHES_PER_KILO] = {"switches_per_1000_instructions", "Switches per 1000 instrs", "switches/K",
                                  FORM_RATIO, .cut_makes_estimate = true},
    [FIGURE_SYSCALLS] = {"syscalls", "System calls", "syscalls", FORM_COUNT},
    [FIGURE_MAYBE_BLOCKING] = {"maybe_blocking_syscalls", "  maybe blocking", "may block", FORM_COUNT},
    [FIGURE_DIRECT_REQUESTS] = {"direct_switch_requests", "  asking for a direct switch", "hand-offs",
                                FORM_COUNT},
    [FIGURE_IMBALANCE] = {"core_imbalance", "Busiest / least busy core", "imbalance", FORM_RATIO,
                          .total_only = true, .cut_makes_estimate = true},
    [FIGURE_CORES_PER_THREAD] = {"cores_per_thread", "Cores per thread", "cores/thread", FORM_RATIO,
                                 .total_only = true},
};

static double ratio(double numerator, double denominator) {
    return denominator > 0 ? numerator / denominator : NAN;
}

double figure_value(FigureId id, const Usage *usage) {
    switch (id) {
    case FIGURE_LENGTH: return usage->length;
    case FIGURE_TIME_TO_90: return usage->time_to_90_percent;
    case FIGURE_INSTRS: return (double)usage->instrs;
    case FIGURE_USER_INSTRS: return (double)(usage->instrs - usage->kernel_instrs);
    case FIGURE_KERNEL_INSTRS: return (double)usage->kernel_instrs;
    case FIGURE_THREADS: return (double)usage->threads;
    case FIGURE_BUSY_PERCENT: return percent_of(usage->run + usage->stall, usage->span);
    case FIGURE_RUN_PERCENT: return percent_of(usage->run, usage->span);
    case FIGURE_STALL_PERCENT: return percent_of(usage->stall, usage->span);
    case FIGURE_IDLE_PERCENT: return percent_of(usage->idle, usage->span);
    case FIGURE_WAIT_PERCENT: return percent_of(usage->wait, usage->span);
    case FIGURE_IDLE_TO_LAST_PERCENT: return percent_of(usage->idle_to_last, usage->span_to_last);
    case FIGURE_IDLES: return usage->idle;
    case FIGURE_WAITS: return usage->wait;
    case FIGURE_QUEUE_WAIT: return usage->queued;
    case FIGURE_SWITCHES: return (double)usage->switches;
    case FIGURE_VOLUNTARY: return (double)usage->voluntary_switches;
    case FIGURE_INVOLUNTARY: return (double)(usage->switches - usage->voluntary_switches);
    case FIGURE_DIRECT: return (double)usage->direct_switches;
    case FIGURE_MIGRATIONS: return (double)usage->migrations;
    case FIGURE_INSTRS_PER_SWITCH: return ratio((double)usage->instrs, (double)usage->switches);
    case FIGURE_SWITCHES_PER_KILO: return ratio(1000 * (double)usage->switches, (double)usage->instrs);
    case FIGURE_SYSCALLS: return (double)usage->syscalls;
    case FIGURE_MAYBE_BLOCKING: return (double)usage->maybe_blocking;
    case FIGURE_DIRECT_REQUESTS: return (double)usage->direct_requests;
    case FIGURE_IMBALANCE: return usage->imbalance > 0 ? usage->imbalance : NAN;
    case FIGURE_CORES_PER_THREAD: return usage->cores_per_thread;
    case FIGURE_COUNT: break;
    }
    return NAN;
}

bool figure_applies(FigureId id, const Timeline *timeline) {
    if (id == FIGURE_USER_INSTRS || id == FIGURE_KERNEL_INSTRS)
        return timeline->schedule->trace->kernel_instrs > 0;
    if (id == FIGURE_RUN_PERCENT || id == FIGURE_STALL_PERCENT)
        return timeline->has_stalls;
    return (id != FIGURE_WAIT_PERCENT && id != FIGURE_WAITS) || timeline->has_waits;
}

Word figure_text(FigureId id, double value, Clock clock, bool estimated) {
    const char *about = estimated && FIGURES[id].cut_makes_estimate ? "≈" : "";
    if (isnan(value))
        return format_word("–");
    if (FIGURES[id].form == FORM_TIME)
        return format_duration(clock_ns(clock, value));
    if (FIGURES[id].form == FORM_PERCENT)
        return format_word("%.1f%%", value);
    if (FIGURES[id].form == FORM_RATIO && value < 100)
        return format_word("%s%.3g", about, value);
    return format_word("%s%s", about, format_count((uint64_t)round(value)).text);
}
