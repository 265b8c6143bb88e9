/* The input is what lies within a bundle's compression. Whatever is accepted has to bear every question. */
#include "exercise.h"

#include "model/compare/difference.h"
#include "store/bundle.h"
#include "view/reports/causes.h"
#include "view/reports/difference.h"
#include "view/reports/memory.h"
#include "view/reports/reports.h"

static void exercise_reports(Opened *opened, const ScheduleSpec *spec) {
    Error error;
    Task task = {.workers = 1};
    Timeline *timeline = opened_schedule(opened, spec, &task, &error);
    if (!timeline)
        return;
    Page page = page_new((Theme){0}, 80);
    const Scope scope = {{timeline->schedule->length / 3, timeline->schedule->length}};
    Summary *summary = summary_in_full(timeline, &scope, opened_causes(opened), &task, &error);
    if (summary)
        report_stats(&page, summary, 4);
    report_locks(&page, opened->causes, timeline, &scope, true);
    report_notes(&page, timeline, &scope, &opened->bundled_notes);
    summary_free(summary);
    grid_free(&page);
    timeline_free(timeline);
}

static void exercise_causes(Opened *opened) {
    Error error;
    Task task = {.workers = 1};
    Page page = page_new((Theme){0}, 80);
    ScheduleSpec spec = spec_of(&SYNTHETIC_SOURCE);
    spec.knobs.value[KNOB_CAUSAL].flag = true;
    spec.knobs.value[KNOB_QUANTUM].count =
        MIN(opened->trace->total.instrs / 16 + 1, (uint64_t)KNOBS[KNOB_QUANTUM].bounds.most);
    exercise_reports(opened, &spec);
    spec = spec_of(&RECORDED_SOURCE);
    exercise_reports(opened, &spec);
    const Causes *causes = opened_causes(opened);
    if (opened->wide_run->misses)
        report_memory(&page, opened->wide_run->misses, MEMORY_PART_COUNT);
    Forecast *forecast = forecast_new(causes, &(Changes){0}, &task, &error);
    if (forecast && forecast_name(forecast, &task, &error))
        report_forecast(&page, forecast);
    forecast_free(forecast);
    Difference *difference = difference_new(causes, causes, opened->trace);
    report_difference(&page, difference);
    report_trace(&page, opened->trace);
    difference_free(difference);
    grid_free(&page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Opened opened = {0};
    Error error;
    /* The first byte stands for the version. */
    if (size &&
        bundle_decode(&(Text){(char *)data + 1, size - 1}, 1 + data[0] % BUNDLE_VERSION, &opened, &error)) {
        exercise_trace(opened.trace);
        if (opened_need(&opened, BIT(ANALYSIS_TIMING), &(Task){.workers = 1}, &error))
            exercise_causes(&opened);
    }
    opened_free(&opened);
    return 0;
}
