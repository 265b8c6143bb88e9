/* Measures scheduling, frames and opening on generated indexes, far larger than any trace at hand. */
#include "index_generator.h"
#include "sync/path.h"
#include "sync_generator.h"
#include "view/pictures.h"

#include <stdnoreturn.h>
#include <string.h>
#include <sys/resource.h>

#define MILLION UINT64_C(1000000)

enum { SCREEN_COLUMNS = 250, SCREEN_LINES = 70, REPEATS = 5 };

static const IndexShape LARGE = {1, 2000, 64, 10000 * MILLION, 5 * MILLION, MILLION, MILLION / 5};
static const IndexShape WIDE = {2, 5000, 256, 10000 * MILLION, 5 * MILLION, MILLION, MILLION / 5};
static const IndexShape HUGE_SHAPE = {3,          2000, 128, 100000 * MILLION, 50 * MILLION, 10 * MILLION,
                                      2 * MILLION};

static noreturn void stop(const Error *error) {
    fprintf(stderr, "bench_index: %s\n", error->message);
    exit(EXIT_FAILURE);
}

static Trace *generate(IndexShape shape) {
    Error error;
    Trace *trace = generate_trace(&shape, &error);
    if (!trace)
        stop(&error);
    return trace;
}

static void describe(const Trace *trace) {
    printf("\n%s instructions, %s timestamps, %s calls, %s\n",
           format_compact((double)trace->total.instrs).text, format_compact((double)trace->timestamps).text,
           format_compact((double)trace->syscalls).text, format_plural(trace->threads.count, "thread").text);
}

static Timeline *build(const Trace *trace, const char *spec_text) {
    Error error;
    ScheduleSpec spec;
    Timeline *timeline =
        spec_parse(spec_text, &spec, &error) ? timeline_build(trace, &spec, &(Task){0}, &error) : NULL;
    if (!timeline)
        stop(&error);
    return timeline;
}

static void report(const char *what, int64_t ns, const char *remark) {
    printf("  %-62s %9s  %s\n", what, format_duration((double)ns).text, remark);
    fflush(stdout);
}

/* Scheduling */

static int64_t time_schedule(const Trace *trace, const char *spec_text) {
    int64_t best_ns = INT64_MAX;
    Word size = {0};
    for (int i = 0; i < REPEATS; i++) {
        const int64_t start_ns = monotonic_ns();
        Timeline *timeline = build(trace, spec_text);
        const int64_t ns = monotonic_ns() - start_ns;
        best_ns = MIN(best_ns, ns);
        size = format_word("%s slices over %s", format_compact((double)timeline->schedule->slice_count).text,
                           clock_duration(timeline->schedule->clock, timeline->schedule->length).text);
        timeline_free(timeline);
    }
    report(spec_text, best_ns, size.text);
    return best_ns;
}

static void time_schedules(IndexShape shape, const char *const *spec_texts) {
    Trace *trace = generate(shape);
    describe(trace);
    for (; *spec_texts; spec_texts++)
        time_schedule(trace, *spec_texts);
    trace_free(trace);
}

static void time_blocked_threads(void) {
    Trace *trace = generate(LARGE);
    const int64_t spread_ns = time_schedule(trace, "cores=64,block-scale=1K,block-max-us=1G"),
                  crowded_ns = time_schedule(trace, "cores=1,block-scale=1K,block-max-us=1G");
    printf("  blocked threads on one core cost %.2f times as much as on 64 (goal: 2 at most)\n",
           (double)crowded_ns / (double)spread_ns);
    trace_free(trace);
}

static void bench_schedules(void) {
    IndexShape tenth = LARGE;
    tenth.instrs /= 10;
    tenth.timestamps /= 10;
    tenth.calls /= 10;
    tenth.blocking_calls /= 10;
    time_schedules(tenth, (const char *[]){"cores=64", NULL});
    time_schedules(LARGE,
                   (const char *[]){"cores=64", "cores=64,steal-attempt-period=1,rebalance-period-us=0",
                                    "cores=1", "cores=1,block-scale=1K,block-max-us=1G,order-time=0",
                                    "cores=4096", "recorded", NULL});
    time_blocked_threads();
    time_schedules(WIDE, (const char *[]){"cores=256", "recorded", NULL});
}

/* Causes */

typedef struct {
    int64_t links_ns, path_ns, schedule_ns;
    uint64_t events, links, slices;
} CauseTimes;

static int64_t all_three_ns(CauseTimes times) {
    return times.links_ns + times.path_ns + times.schedule_ns;
}

static CauseTimes time_causes(Pattern pattern, uint64_t events) {
    Error error;
    ScheduleSpec spec;
    Synchronising made;
    if (!generate_synchronising(pattern, LARGE.threads, events, &made, &error) ||
        !spec_parse("cores=64,causal=1", &spec, &error))
        stop(&error);
    const int64_t start_ns = monotonic_ns();
    Sync *sync = sync_of_traffic(made.trace, made.code, &made.traffic, &(Task){0}, &error);
    const int64_t linked_ns = monotonic_ns();
    Path *path = path_new(sync, NULL, &(Task){0}, &error);
    const int64_t found_ns = monotonic_ns();
    spec.sync = sync;
    Timeline *timeline = timeline_build(made.trace, &spec, &(Task){0}, &error);
    if (!timeline)
        stop(&error);
    const CauseTimes times = {linked_ns - start_ns, found_ns - linked_ns, monotonic_ns() - found_ns,
                              made.events,          sync->link_count,     timeline->schedule->slice_count};
    timeline_free(timeline);
    path_free(path);
    sync_free(sync);
    traffic_free(&made.traffic);
    code_free(made.code);
    trace_free(made.trace);
    return times;
}

static CauseTimes best_causes(Pattern pattern, uint64_t events, int64_t *slowest_ns) {
    CauseTimes best = {0};
    *slowest_ns = 0;
    for (int i = 0; i < REPEATS; i++) {
        const CauseTimes times = time_causes(pattern, events);
        best = i == 0 || all_three_ns(times) < all_three_ns(best) ? times : best;
        *slowest_ns = MAX(*slowest_ns, all_three_ns(times));
    }
    return best;
}

static void bench_causes(void) {
    static const char *const NAMES[PATTERN_COUNT] = {[PATTERN_RING] = "a ring of futexes",
                                                     [PATTERN_MUTEXES] = "mutexes",
                                                     [PATTERN_HAND_MADE] = "hand-made mutexes",
                                                     [PATTERN_BARRIER] = "one barrier",
                                                     [PATTERN_QUEUE] = "one semaphore"};
    for (Pattern pattern = 0; pattern < PATTERN_COUNT; pattern++) {
        int64_t slowest_ns;
        const CauseTimes tenth = best_causes(pattern, MILLION / 2, &slowest_ns);
        const CauseTimes whole = best_causes(pattern, 5 * MILLION, &slowest_ns);
        printf("\n%s synchronisation events on %s, %s\n", format_compact((double)whole.events).text,
               NAMES[pattern], format_plural(LARGE.threads, "thread").text);
        report("links and locks", whole.links_ns,
               format_word("%s links", format_compact((double)whole.links).text).text);
        report("critical path", whole.path_ns, "");
        report("cores=64,causal=1", whole.schedule_ns,
               format_word("%s slices", format_compact((double)whole.slices).text).text);
        report("all three (goal: under 2 s)", all_three_ns(whole),
               format_word("slowest of %d: %s; %.1f times a tenth", REPEATS,
                           format_duration((double)slowest_ns).text,
                           (double)all_three_ns(whole) / (double)all_three_ns(tenth))
                   .text);
    }
}

/* Frames */

typedef enum { FRAME_DENSE_LANES, FRAME_LANES, FRAME_THREADS, FRAME_KIND_COUNT } FrameKind;

/* The median of some places, none of them in the processor's cache from the frame before. */
static int64_t time_frame(Grid *grid, Display *display, FrameKind kind, Time width) {
    enum { PLACES = 9 };
    const Area screen = {0, 0, SCREEN_COLUMNS, SCREEN_LINES};
    int64_t times_ns[PLACES];
    display->dense = kind == FRAME_DENSE_LANES;
    for (Time place = 0; place < PLACES; place++) {
        const Time start = (display->viewport.extent - width) * place / PLACES;
        viewport_show(&display->viewport, (Range){start, start + width - place * (width / 1000)});
        const int64_t start_ns = monotonic_ns();
        grid_reset(grid, screen.width, screen.height);
        if (kind == FRAME_THREADS)
            paint_threads(grid, display, NULL, THREAD_ORDER_PROCESS, screen);
        else
            paint_lanes(grid, display, screen);
        const int64_t ns = monotonic_ns() - start_ns;
        Time rank = place;
        for (; rank > 0 && times_ns[rank - 1] > ns; rank--)
            times_ns[rank] = times_ns[rank - 1];
        times_ns[rank] = ns;
    }
    return times_ns[PLACES / 2];
}

static void time_frames(const Timeline *timeline) {
    static const char *const NAMES[FRAME_KIND_COUNT] = {"all 128 lanes, dense", "lanes, scrolled", "threads"};
    const Time length = timeline->schedule->length;
    Display display = display_new(timeline, &(Scope){.range = timeline_whole(timeline)});
    Grid grid = {.theme.colours = COLOURS_256};
    for (FrameKind kind = 0; kind < FRAME_KIND_COUNT; kind++) {
        int64_t worst_ns = 0;
        uint64_t worst_zoom = 1;
        for (Time zoom = 1; length / zoom >= VIEWPORT_LEAST_SPAN; zoom *= 2) {
            const int64_t ns = time_frame(&grid, &display, kind, length / zoom);
            worst_zoom = ns > worst_ns ? (uint64_t)zoom : worst_zoom;
            worst_ns = MAX(worst_ns, ns);
        }
        report(format_word("slowest frame at %dx%d: %s", SCREEN_COLUMNS, SCREEN_LINES, NAMES[kind]).text,
               worst_ns, format_word("at 1/%s of the whole", format_count(worst_zoom).text).text);
    }
    grid_free(&grid);
    display_free(&display);
}

static void time_analysis(const Timeline *timeline) {
    for (int in_depth = 0; in_depth < 2; in_depth++) {
        const int64_t start_ns = monotonic_ns();
        summary_free(summary_new(timeline, &(Scope){.range = timeline_whole(timeline)}, in_depth, &(Task){0},
                                 &(Error){0}));
        report(in_depth ? "statistics with occupancy and findings" : "statistics", monotonic_ns() - start_ns,
               "");
    }
}

static void bench_frames(void) {
    Trace *trace = generate(LARGE);
    describe(trace);
    const int64_t start_ns = monotonic_ns();
    Timeline *timeline = build(trace, "cores=128,quantum=1000,order-time=0,block-max-us=1");
    report(timeline->schedule->name, monotonic_ns() - start_ns,
           format_word("%s slices", format_compact((double)timeline->schedule->slice_count).text).text);
    time_frames(timeline);
    time_analysis(timeline);
    timeline_free(timeline);
    trace_free(trace);
}

/* Opening */

static void bench_open(const char *folder) {
    char *trace_folder = memory_format("%s/trace", folder), *cache_folder = memory_format("%s/cache", folder);
    Error error;
    if (!generate_cached_trace(&HUGE_SHAPE, trace_folder, cache_folder, &error))
        stop(&error);
    const int64_t start_ns = monotonic_ns();
    Trace *trace =
        trace_load(&(TraceSource){&(TracePath){trace_folder, 0}, 1, cache_folder}, &(Task){0}, &error);
    if (!trace)
        stop(&error);
    const int64_t loaded_ns = monotonic_ns();
    Timeline *timeline = build(trace, "recorded");
    const int64_t built_ns = monotonic_ns();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const double peak_bytes = 1024.0 * (double)usage.ru_maxrss;

    describe(trace);
    report("from the cache to the index", loaded_ns - start_ns, "");
    report("from the cache to recorded lanes", built_ns - start_ns,
           format_word("%s slices", format_compact((double)timeline->schedule->slice_count).text).text);
    printf("  %-62s %9s  %.1f bytes per timestamp\n", "peak memory, the mapped cache included",
           format_bytes(peak_bytes).text, peak_bytes / (double)trace->timestamps);
    time_frames(timeline);
    time_analysis(timeline);
    timeline_free(timeline);
    time_schedule(trace, "cores=128");
    trace_free(trace);
    printf("\nTo browse it: corelanes %s --cache-dir %s\n", trace_folder, cache_folder);
    free(trace_folder);
    free(cache_folder);
}

int main(int argc, char **argv) {
    text_init();
    if (argc == 2 && strcmp(argv[1], "schedules") == 0) {
        bench_schedules();
    } else if (argc == 2 && strcmp(argv[1], "frames") == 0) {
        bench_frames();
    } else if (argc == 2 && strcmp(argv[1], "causes") == 0) {
        bench_causes();
    } else if (argc == 3 && strcmp(argv[1], "open") == 0) {
        bench_open(argv[2]);
    } else {
        fputs("usage: bench_index schedules      time synthetic and recorded schedules\n"
              "       bench_index frames         time frames of 10 million slices\n"
              "       bench_index causes         time links, the critical path and a causal schedule\n"
              "       bench_index open FOLDER    write a 1.2 GB index there, and time opening it\n",
              stderr);
        return 2;
    }
    return 0;
}
