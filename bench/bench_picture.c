/* Prints the seconds from the start of a first open to the first lanes painted, of a part of the trace or of
 * all. */
#include "sched/spec.h"
#include "view/pictures.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

static void paint_and_exit(void *context, Trace *trace) {
    Error error;
    const ScheduleSpec spec = spec_of(NULL);
    const Timeline *timeline = trace ? timeline_build(trace, &spec, &(Task){.workers = 1}, &error) : NULL;
    if (!timeline)
        errx(EXIT_FAILURE, "there is nothing to paint");
    Grid grid = {.theme.colours = COLOURS_256};
    const Display display = display_new(timeline, &(Scope){timeline_whole(timeline)});
    grid_reset(&grid, 250, 70);
    paint_lanes(&grid, &display, (Area){0, 0, grid.width, grid.height});
    printf("%.7f\n", (double)(monotonic_ns() - *(const int64_t *)context) / NS_PER_SECOND);
    fflush(stdout);
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "usage: bench_picture TRACE");
    text_init();
    int64_t start_ns = monotonic_ns();
    const TraceSource source = {&(TracePath){argv[1], 0}, 1, .show_partial = paint_and_exit,
                                .context = &start_ns};
    paint_and_exit(&start_ns, trace_load(&source, &(Task){0}, &(Error){0}));
}
