/* The tables for choosing what to simulate: sweeps, fits and regions. */
#include "model/tables/tables.h"

#include <math.h>

typedef struct {
    Clock clock;
    uint32_t cores;
    const Thread *last_thread;
    double last_thread_blocked_percent, causal_end, causal_speedup, causal_end_at_most,
        causal_speedup_at_least, memory_end, memory_speedup;
    Figures figures;
    MissCounts misses;
    double numbers[KNOB_COUNT]; /* of the knobs that are varied */
    const char *texts[KNOB_COUNT];
} SweepRow;

enum { PLACE_OF_KNOBS = -2, PLACE_OF_FORECAST };

static const TableColumn SWEEP[] = {
    {"cores", NULL, COLUMN_COUNT, MEMBER(SweepRow, cores), "Of the schedule"},
    {"unit", NULL, COLUMN_UNIT, {0}, "Of the times"},
    {"last_thread", "finishes last", COLUMN_THREAD, MEMBER(SweepRow, last_thread),
     "The tid of the thread that finishes last", .place = 1},
    {"last_thread_blocked_percent", NULL, COLUMN_PERCENT, MEMBER(SweepRow, last_thread_blocked_percent),
     "How much of the schedule's length it is blocked"},
    {.type = COLUMN_GROUP, MEMBER(SweepRow, figures), .group = &FIGURE_TABLE},
    {"causal_end", "forecast", COLUMN_TIME, MEMBER(SweepRow, causal_end),
     "The [forecast](causes.md#the-forecast): the length of the causal schedule, after any what-if",
     .place = PLACE_OF_FORECAST, .tone = TONE_ACCENT},
    {"causal_speedup", "speed-up", COLUMN_SPEEDUP, MEMBER(SweepRow, causal_speedup),
     "That against the unchanged program on one core", .place = PLACE_OF_FORECAST, .tone = TONE_ACCENT},
    {"causal_end_at_most", NULL, COLUMN_TIME, MEMBER(SweepRow, causal_end_at_most),
     "The upper end of the forecast's [range](causes.md#the-range)"},
    {"causal_speedup_at_least", "at least", COLUMN_SPEEDUP, MEMBER(SweepRow, causal_speedup_at_least),
     "The speed-up at that end", .place = PLACE_OF_FORECAST, .tone = TONE_ACCENT},
    {"memory_end", NULL, COLUMN_BRIEF, MEMBER(SweepRow, memory_end),
     "The forecast in [estimated cycles](memory.md#cycles), which count caches"},
    {"memory_speedup", "with caches", COLUMN_SPEEDUP, MEMBER(SweepRow, memory_speedup),
     "That against the unchanged program on one core", .place = PLACE_OF_FORECAST, .tone = TONE_ACCENT},
};
const TableSchema SWEEP_TABLE = SCHEMA(
    SweepRow, SWEEP, "sweep",
    "A row for each schedule; `rows` in JSON. Each knob that is varied adds a column of its name, and `--memory` the main [counts of misses](#memory-counts) of the row's schedule.");

static void add_knob_columns(Table *table, KnobId knob) {
    const Member text = {offsetof(SweepRow, texts) + knob * sizeof(char *)},
                 number = {offsetof(SweepRow, numbers) + knob * sizeof(double), HELD_DOUBLE};
    const bool is_number = KNOBS[knob].type->number != NULL;
    ARRAY_PUSH(&table->columns, (TableColumn){NULL, KNOBS[knob].name, COLUMN_TEXT, text,
                                              .place = PLACE_OF_KNOBS, .tone = TONE_STRONG});
    if (knob != KNOB_CORES)
        ARRAY_PUSH(&table->columns,
                   (TableColumn){KNOBS[knob].name, NULL, is_number ? COLUMN_RATIO : COLUMN_TEXT,
                                 is_number ? number : text});
}

Table sweep_table(const Sweep *sweep) {
    static const bool SHOWN[FIGURE_COUNT] = {
        [FIGURE_LENGTH] = true,   [FIGURE_TIME_TO_90] = true, [FIGURE_IDLE_PERCENT] = true,
        [FIGURE_SWITCHES] = true, [FIGURE_MIGRATIONS] = true, [FIGURE_QUEUE_WAIT] = true};
    Table table = table_new(&SWEEP_TABLE, (Clock){0});
    table.clock_in_row = true;
    table.more_keys = sweep->axes.count - 1;
    for (FigureId id = 0; id < FIGURE_COUNT; id++)
        if (!SHOWN[id])
            table_hide(&table, FIGURES[id].name);
    if (!sweep->causes || sweep->skips_forecast || sweep->causes->sync->no_forecast) {
        table_hide(&table, "causal_end");
        table_hide(&table, "causal_speedup");
    }
    ARRAY_EACH (axis, &sweep->axes)
        add_knob_columns(&table, axis->knob);

    if (sweep->machine)
        table_add_miss_columns(&table, offsetof(SweepRow, misses));
    if (!timing_of(sweep->causes))
        table_hide(&table, "memory_speedup");
    if (!sweep_is_in_doubt(sweep))
        table_hide(&table, "causal_speedup_at_least");
    ARRAY_EACH (point, &sweep->points) {
        SweepRow row = {
            point->clock,
            point_cores(point),
            point->last_thread == NO_THREAD ? NULL : &sweep->trace->threads.at[point->last_thread],
            point->last_thread_blocked_percent,
            point->causal_end,
            point->causal_end > 0 ? sweep_speedup(sweep, point->causal_end) : NAN,
            point->causal_end_at_most,
            point->causal_end > 0 ? sweep_speedup(sweep, point->causal_end_at_most) : NAN,
            point->memory_end,
            point->memory_end > 0 ? (double)sweep->causes->timing->one_core / point->memory_end : NAN,
            figures_of(&point->total),
            point->misses};
        ARRAY_EACH (axis, &sweep->axes) {
            const KnobType *type = KNOBS[axis->knob].type;
            row.numbers[axis->knob] = type->number ? type->number(point->knobs.value[axis->knob]) : NAN;
            row.texts[axis->knob] =
                table_keep(&table, memory_format("%s", knob_text(&point->knobs, axis->knob).text));
        }
        table_add(&table, &row);
    }
    return table;
}

enum { AS_RECORDED, AT_START, AS_FITTED, FIT_STAGES };

typedef struct {
    const char *name, *label, *schedule;
    double values[FIT_STAGES];
    Label texts[FIT_STAGES], verdict;
    bool matched;
} FitRow;

static const TableColumn FIT[] = {
    {"figure", NULL, COLUMN_TEXT, MEMBER(FitRow, name), "One of the [figures](#figures)"},
    {NULL, "", COLUMN_TEXT, MEMBER(FitRow, label), .tone = TONE_SOFT},
    {"recorded", NULL, COLUMN_RATIO, MEMBER(FitRow, values[AS_RECORDED]),
     "Its value in the recorded schedule"},
    {NULL, "recorded", COLUMN_LABEL, MEMBER(FitRow, texts[AS_RECORDED])},
    {"start", NULL, COLUMN_RATIO, MEMBER(FitRow, values[AT_START]), "Before any knob was turned"},
    {NULL, "at the start", COLUMN_LABEL, MEMBER(FitRow, texts[AT_START])},
    {"fitted", NULL, COLUMN_RATIO, MEMBER(FitRow, values[AS_FITTED]), "With the best knobs found"},
    {NULL, "fitted", COLUMN_LABEL, MEMBER(FitRow, texts[AS_FITTED])},
    {"matched", NULL, COLUMN_FLAG, MEMBER(FitRow, matched),
     "That is within 15%, or for a share within 5 points"},
    {NULL, "", COLUMN_LABEL, MEMBER(FitRow, verdict)},
    {"schedule", NULL, COLUMN_TEXT, MEMBER(FitRow, schedule), "Those knobs, as `--schedule` takes them"},
};
const TableSchema FIT_TABLE =
    SCHEMA(FitRow, FIT, "sweep --fit", "A row for each figure that is fitted; `figures` in JSON.");

Table fit_table(const Fit *fit, const char *schedule) {
    const Usage *const usages[FIT_STAGES] = {&fit->recorded, &fit->start.total, &fit->best.total};
    Table table = table_new(&FIT_TABLE, fit->best.clock);
    for (const FigureId *id = FIT_FIGURES; id < FIT_FIGURES + FIT_FIGURE_COUNT; id++) {
        FitRow row = {FIGURES[*id].name, FIGURES[*id].label, schedule, .matched = fit_matches(fit, *id)};
        for (size_t stage = 0; stage < FIT_STAGES; stage++) {
            row.values[stage] = figure_value(*id, usages[stage]);
            row.texts[stage].word = figure_text(*id, row.values[stage], table.clock, false);
        }
        row.verdict = row.matched                                       ? (Label){{"close"}, TONE_SOFT}
                      : row.values[AS_FITTED] > row.values[AS_RECORDED] ? (Label){{"too high"}, TONE_WARNING}
                                                                        : (Label){{"too low"}, TONE_WARNING};
        table_add(&table, &row);
    }
    return table;
}

typedef struct {
    Region region;
    const char *function;
    double weight_percent;
} RegionRow;

static const TableColumn REGIONS[] = {
    {"interval", "region", COLUMN_ID, MEMBER(RegionRow, region.number), "Its number, as `--region` takes it",
     .tone = TONE_STRONG},
    {"weight", NULL, COLUMN_RATIO, MEMBER(RegionRow, region.weight),
     "The share of all instructions that it stands for"},
    {NULL, "weight", COLUMN_PERCENT, MEMBER(RegionRow, weight_percent), .tone = TONE_STRONG},
    {NULL, "time", COLUMN_RANGE, MEMBER(RegionRow, region.time), .optional = true},
    {NULL, "threads", COLUMN_COUNT, MEMBER(RegionRow, region.ranges.count)},
    {"start", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.extent.start),
     "Instructions before it, over all threads"},
    {"end", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.extent.end), "Instructions before its end"},
    {"instructions", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.mix.instrs), "In it"},
    {"loads", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.mix.counts[RATE_LOADS]), "In it"},
    {"stores", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.mix.counts[RATE_STORES]), "In it"},
    {"taken_branches", NULL, COLUMN_COUNT, MEMBER(RegionRow, region.mix.counts[RATE_TAKEN_BRANCHES]),
     "Conditional branches taken in it"},
    {"start_time", NULL, COLUMN_TIME, MEMBER(RegionRow, region.time.start), "On the schedule"},
    {"end_time", NULL, COLUMN_TIME, MEMBER(RegionRow, region.time.end), "On the schedule"},
    {"time_unit", NULL, COLUMN_UNIT, {0}, "Of those two"},
    {"function", "mostly in", COLUMN_TEXT, MEMBER(RegionRow, function),
     "The one with the most instructions of its own", .place = 1, .stretches = true},
    {"warmup", "warm-up", COLUMN_BRIEF, MEMBER(RegionRow, region.warmup_instrs),
     "Instructions to run before it, as `--warmup` takes them"},
    {"l1d_misses", "L1D misses", COLUMN_BRIEF, MEMBER(RegionRow, region.mix.counts[RATE_L1D_MISSES]),
     "In it, after that warm-up"},
    {"ll_misses", "LL", COLUMN_BRIEF, MEMBER(RegionRow, region.mix.counts[RATE_LL_MISSES]),
     "The same for the last level"},
};
const TableSchema REGION_TABLE = SCHEMA(
    RegionRow, REGIONS, "regions",
    "A row for each region, in the order of the run; `regions` in JSON, where each also has its `instruction_ranges`.");

Table region_table(const Regions *regions) {
    Table table = table_new(&REGION_TABLE, regions->request.timeline->schedule->clock);
    ARRAY_EACH (region, &regions->regions)
        table_add(&table, &(RegionRow){*region,
                                       region->function == NO_FUNCTION
                                           ? ""
                                           : regions->request.code->functions.at[region->function].name,
                                       100 * region->weight});
    return table;
}

typedef struct {
    const char *label, *remark;
    RateCheck check;
    Label error;
    double per_thousand[2];
} RateRow;

static const TableColumn RATES[] = {
    {NULL, "", COLUMN_TEXT, MEMBER(RateRow, label), .tone = TONE_SOFT},
    {NULL, "true", COLUMN_RATIO, MEMBER(RateRow, per_thousand[0])},
    {NULL, "weighted", COLUMN_RATIO, MEMBER(RateRow, per_thousand[1])},
    {"true", NULL, COLUMN_RATIO, MEMBER(RateRow, check.truth), "The whole run's rate per instruction"},
    {"estimate", NULL, COLUMN_RATIO, MEMBER(RateRow, check.estimate), "The regions' weighted rate"},
    {"error_percent", NULL, COLUMN_PERCENT, MEMBER(RateRow, check.error_percent), "How far that is off"},
    {NULL, "error", COLUMN_LABEL, MEMBER(RateRow, error)},
    {"clustered_by", NULL, COLUMN_BOOLEAN, MEMBER(RateRow, check.clustered_by),
     "The rate was used to choose the regions"},
    {NULL, "", COLUMN_TEXT, MEMBER(RateRow, remark), .tone = TONE_SOFT},
};
const TableSchema RATE_TABLE = SCHEMA(
    RateRow, RATES, "regions: errors",
    "An object each for `loads`, `stores`, `taken_branches`, `l1i_misses`, `l1d_misses`, `l2_misses` and `ll_misses`.");

Table rate_table(const Regions *regions) {
    static const char *const LABELS[RATE_COUNT] = {
        "loads",      "stores",    "conditional branches taken", "L1I misses",
        "L1D misses", "L2 misses", "last-level misses"};
    Table table = table_new(&RATE_TABLE, (Clock){0});
    for (Rate rate = 0; rate < RATE_COUNT; rate++) {
        const RateCheck check = regions_rate(regions, rate);
        const Word error =
            isnan(check.error_percent) ? format_word("–") : format_word("%+.1f%%", check.error_percent);
        table_add(&table, &(RateRow){LABELS[rate],
                                     check.clustered_by ? "" : "not used to choose them",
                                     check,
                                     {error, TONE_STRONG},
                                     {1000 * check.truth, 1000 * check.estimate}});
    }
    return table;
}
