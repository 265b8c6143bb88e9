#include "base/limits.h"
#include "export/svg/canvas.h"
#include "exporting.h"

#include <math.h>
#include <string.h>

#define ELEMENT(name) "*[local-name()='" name "']"
#define LEVEL_WITH(words) "//" ELEMENT("text") "[@y = //" ELEMENT("text") "[. = '" words "']/@y]"
#define SLICES "//" ELEMENT("rect") "[" ELEMENT("title") "]"

/* Of the last export, which xmllint refuses unless it is well formed. */
static Text query(const Exporting *exporting, const char *xpath) {
    return output_of((const char *[]){"xmllint", "--xpath", xpath, "-", NULL}, exporting->path.at);
}

static double query_number(const Exporting *exporting, const char *xpath) {
    Text answer = query(exporting, xpath);
    const double number = strtod(answer.at, NULL);
    ARRAY_FREE(&answer);
    return number;
}

/* The figure's words, each on a line. It must have no number that a renderer would reject. */
static Text export_words(Exporting *exporting) {
    export_to(exporting, "figure.svg");
    assert_true(query_number(exporting,
                             "count(//@*[contains(., 'nan') or contains(., 'inf')] | //@width[. < 0])") == 0);
    return query(exporting, "//" ELEMENT("text") "/text()");
}

static void a_figure_has_a_title_an_axis_labelled_lanes_and_a_legend(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    const Timeline *timeline = exporting.request.excerpts[0].timeline;
    Text words = export_words(&exporting);
    static const char *const EXPECTED[] = {"pipeline\n", "Recorded time (ms)", "\n700\n",
                                           "node 1\n",   "stalled\n",          "\nmigration ("};
    for (size_t i = 0; i < COUNT_OF(EXPECTED); i++)
        assert_contains(words.at, EXPECTED[i]);
    for (uint32_t lane = 0; lane < timeline->schedule->lane_count; lane++) {
        const LaneUse use = lane_use(timeline, lane, timeline_whole(timeline));
        const Word idle = format_percent(percent_of((double)use.idle, (double)use.span));
        assert_contains(words.at, format_word("\ncpu%u\n%s\n", lane, idle.text).text);
    }
    ARRAY_EACH (thread, &exporting.trace->threads)
        assert_contains(words.at, thread_name(thread).text);
    assert_true(query_number(&exporting, "count(" SLICES ")") == (double)timeline->schedule->slice_count);
    assert_true(query_number(&exporting, "count(//*[@marker-end])") > 10);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void a_slice_lies_under_its_times_on_the_axis(void **state) {
    (void)state;
    FakeTrace fake = {0};
    for (uint64_t i = 0; i < 2; i++) {
        FakeFile *file = fake_thread(&fake, 7 + i);
        fake_sighting(file, 20 * i, i);
        fake_instrs(file, 50000);
        fake_sighting(file, 100 - 50 * i, i);
        fake_exit(file);
    }
    Exporting exporting = exporting_new(fake_trace_build(&fake), "recorded", NULL);
    exporting_narrow(&exporting, 10, 90);
    export_to(&exporting, "figure.svg");
    const double x = query_number(&exporting, "string((" SLICES ")[2]/@x)");
    const double width = query_number(&exporting, "string((" SLICES ")[2]/@width)");
    assert_true(fabs(x - query_number(&exporting, "string(//" ELEMENT("text") "[. = '20']/@x)")) < 1);
    assert_true(fabs(x + width - query_number(&exporting, "string(//" ELEMENT("text") "[. = '50']/@x)")) <
                1.5);
    Text tooltip = query(&exporting, "string((" SLICES ")[2])");
    assert_contains(tooltip.at, "B 8 on cpu1\n20–50 µs, 50,000 instrs\nthread exited");
    ARRAY_FREE(&tooltip);
    assert_true(query_number(&exporting, "count(//" ELEMENT("text") "[contains(., '31% idle, 0% stall')])") ==
                1);
    exporting_free(&exporting);
    fake_trace_free(&fake);
}

static void the_threads_picture_has_a_band_for_each_chosen_thread(void **state) {
    (void)state;
    static const bool THREADS[12] = {[0] = true, [4] = true, [8] = true};
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "cores=4", NULL);
    exporting.request.picture = PICTURE_THREADS;
    exporting.request.excerpts[0].scope.threads = THREADS;
    Text words = export_words(&exporting);
    size_t slices = 0;
    for (ThreadId id = 0; id < COUNT_OF(THREADS); id++) {
        assert_int_equal(count_occurrences(words.at, thread_name(&exporting.trace->threads.at[id]).text),
                         THREADS[id]);
        slices += THREADS[id] ? exporting.request.excerpts[0].timeline->threads[id].count : 0;
    }
    assert_contains(words.at, "runnable\nblocked\n");
    assert_true(query_number(&exporting, "count(" SLICES ")") == (double)slices);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void comparing_gives_each_schedule_its_own_axis(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", "cores=2");
    Text words = export_words(&exporting);
    assert_contains(words.at, "tracing overhead");
    assert_contains(words.at, "Simulated time (ms)");
    assert_int_equal(count_occurrences(words.at, "\ncpu1\n"), 2);
    assert_int_equal(count_occurrences(words.at, "\ncpu2\n"), 1);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static double text_x(const Exporting *exporting, const char *words, int nth) {
    char *xpath = memory_format("string((//" ELEMENT("text") "[. = '%s'])[%d]/@x)", words, nth);
    const double x = query_number(exporting, xpath);
    free(xpath);
    return x;
}

static void a_comparison_has_its_differences_and_may_share_an_axis(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "cores=2", "recorded");
    exporting.request.arrangement.shared_axis = true;
    for (int width = 400; width <= 1200; width += 800) {
        exporting.request.width = width;
        Text words = export_words(&exporting);
        assert_contains(words.at, "\ninvoluntary\n0\n28\n+28\n");
        assert_int_equal(count_occurrences(words.at, "B − A") > 1, width == 400);
        assert_true(text_x(&exporting, "imbalance", 1) <= width);
        assert_true(text_x(&exporting, "500", 1) > 0);
        assert_true(text_x(&exporting, "500", 1) == text_x(&exporting, "500", 2));
        ARRAY_FREE(&words);
    }
    exporting_free(&exporting);
}

/* One thread that runs for 400 µs, 100 of them in a call, then blocks until 50 ms and runs for 400 more. */
static Trace *sleeper_trace(void) {
    FakeTrace fake = {0};
    FakeFile *file = fake_thread(&fake, 7);
    static const uint64_t SIGHTINGS_US[] = {0, 100, 200, 400, 50000, 50400};
    for (size_t i = 0; i < COUNT_OF(SIGHTINGS_US); i++) {
        fake_sighting(file, SIGHTINGS_US[i], 0);
        if (i % 2 == 0)
            fake_instrs(file, 1000);
        else if (i + 1 < COUNT_OF(SIGHTINGS_US))
            fake_marker(file, MARKER_SYSCALL, FAKE_FUTEX);
    }
    fake_exit(file);
    Trace *trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return trace;
}

static void slices_beyond_a_collapsed_gap_still_lie_under_their_times(void **state) {
    (void)state;
    Exporting exporting = exporting_new(sleeper_trace(), "recorded", NULL);
    exporting.request.arrangement.collapse_gaps = true;
    Text words = export_words(&exporting);
    assert_contains(words.at, "long gap, shortened");
    const double x = query_number(&exporting, "string((" SLICES ")[2]/@x)");
    const double width = query_number(&exporting, "string((" SLICES ")[2]/@width)");
    assert_true(width > 400);
    assert_true(fabs(x + width / 2 - text_x(&exporting, "50.2", 1)) < 1);
    assert_true(count_occurrences(words.at, "\n") < 40);
    const double labels = query_number(&exporting, "count(" LEVEL_WITH("50.2") ")");
    const double clear = query_number(
        &exporting, "count(" LEVEL_WITH("50.2") "[@x - preceding-sibling::" ELEMENT("text") "[1]/@x >= 56])");
    assert_true(labels > 2 && clear >= labels - 1);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void a_thread_is_underlined_while_it_is_in_a_call(void **state) {
    (void)state;
    Exporting exporting = exporting_new(sleeper_trace(), "recorded", NULL);
    exporting.request.picture = PICTURE_THREADS;
    exporting.request.excerpts[0].scope.range = (Range){0, 400 * (Time)NS_PER_US};
    Text words = export_words(&exporting);
    assert_contains(words.at, "in a system call");
    Text bar = query(&exporting, "string(//*[@pointer-events]/" ELEMENT("path") "/@d)");
    char *rest;
    const double start = strtod(bar.at + strlen("M"), &rest), length = strtod(rest + strlen(" 0h"), NULL);
    assert_true(fabs(text_x(&exporting, "0", 3) + start - text_x(&exporting, "100", 1)) < 1.5);
    assert_true(fabs(text_x(&exporting, "100", 1) + length - text_x(&exporting, "200", 1)) < 1.5);
    ARRAY_FREE(&bar);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void sorting_and_following_keep_every_band(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    const ThreadId logger = trace_find_thread(exporting.trace, "141", &exporting.error);
    exporting.request.picture = PICTURE_THREADS;
    exporting.request.arrangement = (Arrangement){.thread_order = THREAD_ORDER_MIGRATIONS,
                                                  .followed = &exporting.trace->threads.at[logger]};
    Text words = export_words(&exporting);
    assert_contains(words.at, "migr.\nB 141\n");
    ARRAY_EACH (thread, &exporting.trace->threads)
        assert_contains(words.at, thread_name(thread).text);
    assert_true(query_number(&exporting, "count(" SLICES ")") ==
                (double)exporting.request.excerpts[0].timeline->threads[logger].count);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void figures_follow_the_chosen_cpus_and_threads(void **state) {
    (void)state;
    static const bool FIRST_CPU[LIMIT_CPUS] = {true}, LOGGER[12] = {[1] = true};
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    exporting.request.excerpts[0].scope.threads = LOGGER;
    Text words = export_words(&exporting);
    assert_contains(words.at, "1 of 12 threads");
    assert_contains(words.at, "45 switches · 12 migrations");
    ARRAY_FREE(&words);
    exporting.request.picture = PICTURE_THREADS;
    exporting.request.excerpts[0].scope.cpus = FIRST_CPU;
    words = export_words(&exporting);
    assert_contains(words.at, "%\n2\n");
    assert_contains(words.at, "· 2 migrations");
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void names_stay_text_on_both_backgrounds(void **state) {
    (void)state;
    Exporting exporting =
        exporting_new(fake_random_trace((FakeShape){.threads = 3, .cpus = 2}), "recorded", NULL);
    exporting_rename_trace(&exporting, HOSTILE_NAME);
    for (int light = 0; light < 2; light++) {
        exporting.request.theme.light = light;
        export_to(&exporting, "figure.svg");
        Text title = query(&exporting, "string(//" ELEMENT("text") ")");
        Text paper = query(&exporting, "string(/*/" ELEMENT("rect") "/@fill)");
        assert_string_equal(text_trim(title.at), HOSTILE_NAME_SHOWN);
        assert_int_equal(text_starts_with(paper.at, "#ffffff"), light);
        assert_true(query_number(&exporting, "count(//" ELEMENT("script") ")") == 0);
        ARRAY_FREE(&title);
        ARRAY_FREE(&paper);
    }
    exporting_free(&exporting);
}

static void odd_traces_and_empty_scopes_still_give_a_figure(void **state) {
    (void)state;
    static const bool NONE[LIMIT_CPUS] = {false};
    for (uint64_t seed = 0; seed < 16; seed++) {
        Trace *trace = fake_random_trace(
            (FakeShape){.seed = seed, .threads = 1 + seed % 5, .cpus = 3, .bursts = 2, .oddities = true});
        Exporting exporting = exporting_new(trace,
                                            seed == 0  ? "cores=600"
                                            : seed % 3 ? "recorded"
                                                       : "cores=2",
                                            NULL);
        exporting.request.picture = seed & 1 ? PICTURE_THREADS : PICTURE_LANES;
        exporting.request.width = seed & 2 ? 400 : 0;
        exporting.request.excerpts[0].scope.cpus = seed & 4 ? NONE : NULL;
        exporting.request.arrangement.collapse_gaps = seed % 5 < 2;
        if (seed & 8)
            exporting_narrow(&exporting, 50, 50);
        Text words = export_words(&exporting);
        assert_contains(words.at, " time (");
        ARRAY_FREE(&words);
        exporting_free(&exporting);
    }
}

static void remarks_wrap_in_a_narrow_figure(void **state) {
    (void)state;
    Exporting exporting = exporting_new(load_trace(DEMO_PATH), "recorded", NULL);
    static const char REMARK[] =
        "The chart on top counts running CPUs, with stalled ones faintly above them.";
    Text words = export_words(&exporting);
    assert_contains(words.at, REMARK);
    ARRAY_FREE(&words);
    exporting.request.width = 400;
    words = export_words(&exporting);
    assert_null(strstr(words.at, REMARK));
    for (char *end = strchr(words.at, '\n'); end; end = strchr(end, '\n'))
        *end = ' ';
    assert_contains(words.at, REMARK);
    ARRAY_FREE(&words);
    exporting_free(&exporting);
}

static void a_width_in_columns_is_refused(void **state) {
    (void)state;
    Exporting exporting = exporting_new(fake_random_trace((FakeShape){.threads = 2}), "cores=2", NULL);
    exporting.request.width = 80;
    assert_false(try_export(&exporting, "figure.svg"));
    assert_int_equal(exporting.error.kind, ERROR_USAGE);
    assert_contains(exporting.error.message, "pixels, from 400");
    exporting_free(&exporting);
}

/* Threads that never block, so that every column of every lane is full. */
static Trace *busy_trace(uint32_t threads, uint64_t instrs) {
    FakeTrace fake = {0};
    for (uint32_t i = 0; i < threads; i++) {
        FakeFile *file = fake_thread(&fake, 1000000 + i);
        fake_sighting(file, 0, 0);
        for (uint64_t done = 0; done < instrs; done += 8)
            fake_record(file, RECORD_BUNDLE, 8, 0);
        fake_exit(file);
    }
    Trace *trace = fake_trace_build(&fake);
    fake_trace_free(&fake);
    return trace;
}

static void size_follows_the_pixels_and_not_the_slices(void **state) {
    (void)state;
    static const bool SOME_THREADS[192] = {[3] = true, [70] = true, [100] = true, [150] = true, [191] = true};
    /* The largest files come from slices a little wider than a pixel: they fill the budget of tooltips and
     * the columns too. */
    static const int QUANTA[] = {8, 30, 1000};
    for (size_t i = 0; i < COUNT_OF(QUANTA); i++) {
        const Word schedule = format_word("cores=64,quantum=%d,order_time=0", QUANTA[i]);
        Exporting exporting = exporting_new(busy_trace(192, 8000), schedule.text, NULL);
        Text svg = read_file(export_to(&exporting, "figure.svg"));
        const uint64_t slices = exporting.request.excerpts[0].timeline->schedule->slice_count;
        const size_t tooltips = count_occurrences(svg.at, "</title></rect>");
        assert_true(slices >= exporting.trace->total.instrs / (uint64_t)QUANTA[i]);
        assert_in_range(svg.count, 100000, 2000000);
        assert_int_equal(count_occurrences(svg.at, "summed into columns"), tooltips < slices);
        assert_true(tooltips == slices || count_occurrences(svg.at, " 0v8") > 50000);

        exporting.request.excerpts[0].scope.threads = SOME_THREADS;
        Text words = export_words(&exporting);
        assert_contains(words.at,
                        "\nD 1000003\nBS 1000070\nCW 1000100\nEU 1000150\nGJ 1000191\nidle\nother threads\n");
        ARRAY_FREE(&words);
        ARRAY_FREE(&svg);
        exporting_free(&exporting);
    }
}

typedef struct {
    double at[3];
} Triple;

static Triple transform(const double matrix[3][3], Triple in) {
    Triple out = {{0}};
    for (size_t i = 0; i < 9; i++)
        out.at[i / 3] += matrix[i / 3][i % 3] * in.at[i % 3];
    return out;
}

/* A key's colour in Oklab, as seen through a matrix on linear RGB. */
static Triple seen_colour(uint32_t key, const double eye[3][3]) {
    static const double TO_CONES[3][3] = {
        {.4122, .5363, .0514}, {.2119, .6807, .1074}, {.0883, .2817, .6300}};
    static const double TO_LAB[3][3] = {
        {.2105, .7936, -.0041}, {1.9780, -2.4286, .4506}, {.0259, .7828, -.8087}};
    const unsigned long rgb = strtoul(key_paint(key, false).text + 1, NULL, 16);
    Triple colour;
    for (size_t i = 0; i < 3; i++) {
        const double level = (double)(rgb >> (16 - 8 * i) & 255) / 255;
        colour.at[i] = level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
    }
    colour = transform(eye, colour);
    for (size_t i = 0; i < 3; i++)
        colour.at[i] = CLAMP(colour.at[i], 0, 1);
    colour = transform(TO_CONES, colour);
    return transform(TO_LAB, (Triple){{cbrt(colour.at[0]), cbrt(colour.at[1]), cbrt(colour.at[2])}});
}

static void colours_stay_apart_under_colour_blindness(void **state) {
    (void)state;
    /* Full colour vision, then protanopia, deuteranopia and tritanopia by Machado, Oliveira and Fernandes. */
    static const double EYES[][3][3] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                        {{.152, 1.053, -.205}, {.115, .786, .099}, {-.004, -.048, 1.052}},
                                        {{.367, .861, -.228}, {.280, .673, .047}, {-.012, .043, .969}},
                                        {{1.256, -.077, -.179}, {-.078, .931, .148}, {.005, .691, .304}}};
    const double just_noticeable = 0.02;
    for (size_t eye = 0; eye < COUNT_OF(EYES); eye++) {
        for (uint32_t key = 0; key < KEY_COLOURS; key++) {
            for (uint32_t other = 0; other < key; other++) {
                const Triple a = seen_colour(key, EYES[eye]), b = seen_colour(other, EYES[eye]);
                assert_true(hypot(a.at[0] - b.at[0], hypot(a.at[1] - b.at[1], a.at[2] - b.at[2])) >
                            3 * just_noticeable);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_figure_has_a_title_an_axis_labelled_lanes_and_a_legend),
        cmocka_unit_test(a_slice_lies_under_its_times_on_the_axis),
        cmocka_unit_test(the_threads_picture_has_a_band_for_each_chosen_thread),
        cmocka_unit_test(comparing_gives_each_schedule_its_own_axis),
        cmocka_unit_test(a_comparison_has_its_differences_and_may_share_an_axis),
        cmocka_unit_test(slices_beyond_a_collapsed_gap_still_lie_under_their_times),
        cmocka_unit_test(a_thread_is_underlined_while_it_is_in_a_call),
        cmocka_unit_test(sorting_and_following_keep_every_band),
        cmocka_unit_test(figures_follow_the_chosen_cpus_and_threads),
        cmocka_unit_test(names_stay_text_on_both_backgrounds),
        cmocka_unit_test(odd_traces_and_empty_scopes_still_give_a_figure),
        cmocka_unit_test(remarks_wrap_in_a_narrow_figure),
        cmocka_unit_test(a_width_in_columns_is_refused),
        cmocka_unit_test(size_follows_the_pixels_and_not_the_slices),
        cmocka_unit_test(colours_stay_apart_under_colour_blindness),

    };
    return cmocka_run_group_tests(tests, exporting_set_up, NULL);
}
