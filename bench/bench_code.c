/* Times what a user waits for once the code is cached. Prints on one line: the bytes of the inflated trace,
 * and at the slowest zoom the seconds for a profile and for a frame of the longest thread's flame chart. */
#include "model/timeline/code_on_time.h"
#include "model/timeline/instr_ranges.h"
#include "view/pictures.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

enum { SCREEN_COLUMNS = 250, SCREEN_LINES = 70 };

static uint64_t inflated_bytes(const Trace *trace) {
    uint64_t records = 0;
    ARRAY_EACH (file, &trace->files)
        records += ARRAY_LAST(&file->index.extents)->end_record;
    return records * sizeof(Record);
}

static int64_t time_profile(const Display *display) {
    const int64_t start_ns = monotonic_ns();
    const Scope scope = display_scope(display);
    InstrRanges ranges = scope_all_instr_ranges(display->timeline, &scope);
    profile_free(profile_estimate(display->code, ranges.at, ranges.count));
    ARRAY_FREE(&ranges);
    return monotonic_ns() - start_ns;
}

static int64_t time_flame(const Display *display) {
    const int64_t start_ns = monotonic_ns();
    Grid grid = {.theme.colours = COLOURS_256};
    grid_reset(&grid, SCREEN_COLUMNS, SCREEN_LINES);
    const Chart lanes = paint_bare_lanes(&grid, display, (Area){0, 0, SCREEN_COLUMNS, SCREEN_LINES / 4});
    paint_flame(&grid, display, &lanes, (Area){0, SCREEN_LINES / 4, SCREEN_COLUMNS, SCREEN_LINES / 2});
    grid_free(&grid);
    return monotonic_ns() - start_ns;
}

int main(int argc, char **argv) {
    if (argc != 3)
        errx(2, "usage: bench_code TRACE CACHE_FOLDER");
    text_init();
    Error error;
    const ScheduleSpec spec = spec_of(NULL);
    Trace *trace = trace_load(&(TraceSource){&(TracePath){argv[1], 0}, 1, argv[2]}, &(Task){0}, &error);
    Code *code = trace ? code_load(trace, &(CodeSource){argv[2]}, &(Task){0}, &error) : NULL;
    Timeline *timeline = code ? timeline_build(trace, &spec, &(Task){0}, &error) : NULL;
    if (!timeline)
        errx(EXIT_FAILURE, "%s", error.message);
    Display display = display_new(timeline, &(Scope){timeline_whole(timeline)});
    display.code = code;
    int64_t profile_ns = 0, flame_ns = 0;
    for (Time span = timeline->schedule->length; span >= VIEWPORT_LEAST_SPAN; span /= 2) {
        const int64_t took_ns[] = {time_profile(&display), time_flame(&display)};
        profile_ns = MAX(profile_ns, took_ns[0]);
        flame_ns = MAX(flame_ns, took_ns[1]);
        viewport_zoom(&display.viewport, 0.5, timeline->schedule->length / 2);
    }
    printf("%" PRIu64 " %.7f %.7f\n", inflated_bytes(trace), (double)profile_ns / NS_PER_SECOND,
           (double)flame_ns / NS_PER_SECOND);
    display_free(&display);
    timeline_free(timeline);
    code_free(code);
    trace_free(trace);
    return 0;
}
