#include "view/arrangement.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "trace/choices.h"

const char *const LANE_ORDER_WORDS[LANE_ORDER_COUNT + 1] = {[LANE_ORDER_NUMBER] = "cpu",
                                                            [LANE_ORDER_NODE] = "node",
                                                            [LANE_ORDER_BUSY] = "running",
                                                            [LANE_ORDER_MIGRATIONS] = "migrations"};

const char *const THREAD_ORDER_WORDS[THREAD_ORDER_COUNT + 1] = {[THREAD_ORDER_PROCESS] = "process",
                                                                [THREAD_ORDER_INSTRS] = "instructions",
                                                                [THREAD_ORDER_CPU_TIME] = "cpu-time",
                                                                [THREAD_ORDER_SWITCHES] = "switches",
                                                                [THREAD_ORDER_MIGRATIONS] = "migrations",
                                                                [THREAD_ORDER_CORES] = "cores",
                                                                [THREAD_ORDER_WAIT] = "wait"};

const char *const COLOURING_WORDS[COLOURING_COUNT + 1] = {"thread", "function", "module", "misses"};

bool choose_pins(const Trace *trace, const char *list, bool *pins[ROWS_KIND_COUNT], Error *error) {
    Text lists[ROWS_KIND_COUNT] = {0};
    for (size_t length; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ", ");
        text_append(&lists[strncasecmp(list, "cpu", strlen("cpu")) == 0 ? ROWS_LANES : ROWS_THREADS],
                    "%.*s%s", (int)length, list, length ? "," : "");
    }
    const bool ok =
        (!lists[ROWS_LANES].count || (pins[ROWS_LANES] = choose_cpus(lists[ROWS_LANES].at, error))) &&
        (!lists[ROWS_THREADS].count ||
         (pins[ROWS_THREADS] = choose_threads(trace, lists[ROWS_THREADS].at, error)));
    ARRAY_FREE(&lists[ROWS_LANES]);
    ARRAY_FREE(&lists[ROWS_THREADS]);
    return ok || error_prefix(error, "--pin");
}

void display_arrange(Display *display, const Arrangement *arrangement, const Stats *stats) {
    const Trace *trace = display_schedule(display)->trace;
    const bool names_threads =
        !display->difference || display->difference->sides[BEFORE]->sync->trace == trace;
    display->pins[ROWS_LANES] = arrangement->pins[ROWS_LANES];
    display->pins[ROWS_THREADS] = names_threads ? arrangement->pins[ROWS_THREADS] : NULL;
    display_order_lanes(display, arrangement->lane_order);
    display_order_threads(display, stats ? arrangement->thread_order : THREAD_ORDER_PROCESS, stats);
    if (arrangement->followed && !names_threads)
        display->followed =
            display->difference->partners[BEFORE][arrangement->followed - display->difference->sides[BEFORE]
                                                                              ->sync->trace->threads.at];
    else if (arrangement->followed)
        display->followed = (ThreadId)(arrangement->followed - display_schedule(display)->trace->threads.at);
    if (arrangement->collapse_gaps)
        viewport_collapse(&display->viewport, &display->timeline->gaps);
    display->colouring = arrangement->colouring;
    display->dense |= arrangement->dense;
}

static double visible_end_ns(const Display *display) {
    return clock_ns(display_schedule(display)->clock, (double)viewport_visible(&display->viewport).end);
}

static Time same_time(const Display *to, const Display *from, Time time) {
    const double ns = clock_ns(display_schedule(from)->clock, (double)time);
    return (Time)MIN(round(clock_from_ns(display_schedule(to)->clock, ns)), 0x1p60);
}

void displays_share_axis(Display *one, Display *other) {
    const Display *later = visible_end_ns(one) >= visible_end_ns(other) ? one : other;
    Display *sooner = later == one ? other : one;
    const Range visible = viewport_visible(&later->viewport);
    const Range range = {same_time(sooner, later, visible.start), same_time(sooner, later, visible.end)};
    sooner->viewport = viewport_whole(MAX(range.end, display_schedule(sooner)->length));
    viewport_show(&sooner->viewport, range);
}
