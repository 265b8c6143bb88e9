/* Times what a user waits for once a trace is open. Prints on one line: its instructions and timestamps, the
 * seconds that a new schedule takes, and the seconds for a frame of its recorded lanes at the slowest zoom.
 */
#include "view/pictures.h"

#include <err.h>
#include <inttypes.h>
#include <math.h>

enum { SCREEN_COLUMNS = 250, SCREEN_LINES = 70, REPEATS = 3 };

static double seconds_since(int64_t start_ns) {
    return (double)(monotonic_ns() - start_ns) / NS_PER_SECOND;
}

static Timeline *build(const Trace *trace, ScheduleSpec spec) {
    Error error;
    Timeline *timeline = timeline_build(trace, &spec, &(Task){0}, &error);
    if (!timeline)
        errx(EXIT_FAILURE, "%s", error.message);
    return timeline;
}

static double time_schedule(const Trace *trace, ScheduleSpec spec) {
    double best_s = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const int64_t start_ns = monotonic_ns();
        Timeline *timeline = build(trace, spec);
        best_s = fmin(best_s, seconds_since(start_ns));
        timeline_free(timeline);
    }
    return best_s;
}

static double time_frame(Grid *grid, const Display *display) {
    double best_s = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        const int64_t start_ns = monotonic_ns();
        grid_reset(grid, SCREEN_COLUMNS, SCREEN_LINES);
        paint_lanes(grid, display, (Area){0, 0, SCREEN_COLUMNS, SCREEN_LINES});
        best_s = fmin(best_s, seconds_since(start_ns));
    }
    return best_s;
}

static double time_slowest_frame(const Trace *trace) {
    Timeline *timeline = build(trace, spec_of(&RECORDED_SOURCE));
    const Time length = timeline->schedule->length;
    Display display = display_new(timeline, &(Scope){timeline_whole(timeline)});
    display.dense = timeline->schedule->lane_count > SCREEN_LINES - LANES_EXTRA_LINES;
    Grid grid = {.theme.colours = COLOURS_256};
    double slowest_s = 0;
    for (Time span = length; span >= VIEWPORT_LEAST_SPAN; span /= 2) {
        slowest_s = fmax(slowest_s, time_frame(&grid, &display));
        viewport_zoom(&display.viewport, 0.5, length / 2);
    }
    grid_free(&grid);
    display_free(&display);
    timeline_free(timeline);
    return slowest_s;
}

int main(int argc, char **argv) {
    if (argc != 4)
        errx(2, "usage: bench_session TRACE CACHE_FOLDER SCHEDULE");
    text_init();
    Error error;
    ScheduleSpec spec;
    if (!spec_parse(argv[3], &spec, &error))
        errx(2, "%s", error.message);
    Trace *trace = trace_load(&(TraceSource){&(TracePath){argv[1], 0}, 1, argv[2]}, &(Task){0}, &error);
    if (!trace)
        errx(EXIT_FAILURE, "%s", error.message);
    const double schedule_s = time_schedule(trace, spec);
    printf("%" PRIu64 " %" PRIu64 " %.7f %.7f\n", trace->total.instrs, trace->timestamps, schedule_s,
           time_slowest_frame(trace));
    trace_free(trace);
    return 0;
}
