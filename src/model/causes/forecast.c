#include "model/causes/forecast.h"

#include "model/caches/timing.h"

#include <stdlib.h>
#include <string.h>

typedef ARRAY(Speedup) Speedups;

static bool add_speedup(const Code *code, const char *text, Speedups *speedups, Error *error) {
    const char *colon = strrchr(text, ':'); /* a C++ name has others */
    double factor;
    if (!colon || !parse_number(colon + 1, &factor) || factor < 1e-3 || factor > 1e9)
        return FAIL_USAGE(error, "--faster takes a function and a factor, as in merge:2, and not '%s'", text);
    char *name = memory_format("%.*s", (int)(colon - text), text);
    FunctionIds functions = code_functions_named(code, name, error);
    bool ok = functions.count > 0;
    ARRAY_EACH (earlier, speedups)
        ok = ok && (earlier->functions.at[0] != functions.at[0] ||
                    FAIL_USAGE(error, "%s is given two factors", name));
    ARRAY_PUSH(speedups,
               (Speedup){functions,
                         functions.count == 1 ? memory_format("%s", code->functions.at[*functions.at].label)
                                              : memory_format("%s", name),
                         factor});
    free(name);
    return ok;
}

static bool apply_changes(WhatIf *what_if, const Causes *causes, const Changes *changes, Task *task,
                          Error *error) {
    const Sync *sync = causes->sync;
    if (sync->no_forecast || !sync->code)
        return FAIL(error, "there is no forecast to change: %s",
                    sync->no_forecast ? sync->no_forecast : why_no_code(sync->trace));
    ARRAY_EACH (name, &changes->without_locks) {
        bool *locks = locks_named(sync, *name, error);
        if (!locks)
            return false;
        what_if_without(what_if, sync, locks, *name);
    }
    if (changes->padded.count && !timing_of(causes))
        return FAIL(error, "there is nothing to pad: %s",
                    why_no_references(sync->trace) ? why_no_references(sync->trace)
                                                   : "the cache misses are not known");
    ARRAY_EACH (name, &changes->padded)
        if (!what_if_pad(what_if, causes->timing, *name, error))
            return false;
    Speedups speedups = {0};
    bool ok = true;
    ARRAY_EACH (text, &changes->faster)
        ok = ok && add_speedup(sync->code, *text, &speedups, error);
    ok = ok && (!speedups.count || what_if_faster(what_if, sync, speedups.at, speedups.count, task, error));
    ARRAY_EACH (speedup, &speedups) {
        ARRAY_FREE(&speedup->functions);
        free(speedup->name);
    }
    ARRAY_FREE(&speedups);
    return ok;
}

Forecast *forecast_new(const Causes *causes, const Changes *changes, Task *task, Error *error) {
    Forecast *forecast = NEW(Forecast, 1);
    *forecast = (Forecast){causes, .path = causes->path};
    if (changes_any(changes) &&
        (!apply_changes(&forecast->what_if, causes, changes, task, error) ||
         !(forecast->path = forecast->changed = path_new(causes->sync, &forecast->what_if, task, error)) ||
         (timing_of(causes) &&
          !(forecast->timed = timed_path(causes->timing, &forecast->what_if, task, error))))) {
        forecast_free(forecast);
        return NULL;
    }
    forecast->locks = path_locks(forecast->path, causes->sync);
    forecast->sweep = (Sweep){causes->sync->trace, causes, forecast->changed ? &forecast->what_if : NULL};
    return forecast;
}

bool forecast_name(Forecast *forecast, Task *task, Error *error) {
    const Sync *sync = forecast->causes->sync;
    if (!sync->code || sync->no_forecast)
        return true;
    forecast->profile =
        profile_exact(sync->code, forecast->path->instrs.at, forecast->path->instrs.count, task, error);
    return forecast->profile != NULL;
}

Forecast *forecast_in_full(const Causes *causes, const Changes *changes, Task *task, Error *error) {
    Forecast *forecast = forecast_new(causes, changes, task, error);
    const Knobs knobs = knobs_standard();
    if (forecast)
        sweep_add_cores(&forecast->sweep, NULL, 0);
    if (forecast && forecast_name(forecast, task, error) && sweep_plan(&forecast->sweep, &knobs, error) &&
        sweep_run(&forecast->sweep, task, error))
        return forecast;
    forecast_free(forecast);
    return NULL;
}

void forecast_free(Forecast *forecast) {
    if (!forecast)
        return;
    sweep_free(&forecast->sweep);
    profile_free(forecast->profile);
    ARRAY_FREE(&forecast->locks);
    path_free(forecast->changed);
    path_free(forecast->timed);
    what_if_free(&forecast->what_if);
    free(forecast);
}

void describe_gain(const Forecast *forecast, Text *text) {
    const Path *before = forecast->causes->path, *after = forecast->path;
    const double useful = path_useful(before), shortest = (double)MAX(after->span, 1),
                 longest = (double)MAX(after->span_at_most, 1);
    const double gains[] = {(double)before->span / shortest, (double)before->span_at_most / longest};
    text_append(
        text,
        "W%s, the critical path goes from %s to %s instructions: with enough cores, %s as fast as now, and %s as fast as on one core.",
        text_string(&forecast->what_if.description) + 1, span_text(before).text, span_text(after).text,
        speedup_range_text(MIN(gains[0], gains[1]), MAX(gains[0], gains[1]), gains[0]).text,
        speedup_range_text(useful / longest, useful / shortest, useful / shortest).text);
    if (forecast->timed) {
        const double was = (double)forecast->causes->timing->path->span,
                     is = (double)MAX(forecast->timed->span, 1);
        text_append(text, " Counting caches, it goes from about %s to %s cycles: %s as fast.",
                    format_compact(was).text, format_compact(is).text, speedup_text(was / is).text);
    }
    if (playout_deadlocked(&after->playout) && !playout_deadlocked(&before->playout))
        text_append(text, " It had to get round a deadlock, so it is less sure.");
}
