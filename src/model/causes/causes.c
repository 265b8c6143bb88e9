#include "model/causes/causes.h"

#include <stdlib.h>

#include "model/causes/bottlenecks.h"

static void list_missing(Causes *causes) {
    const Playout *playout = &causes->path->playout;
    const bool forecasts = !causes->sync->no_forecast;
    ARRAY_EACH (missing, &causes->sync->missing)
        ARRAY_PUSH(&causes->missing, memory_format("%s", *missing));
    if (forecasts && playout->ordered_locks)
        ARRAY_PUSH(&causes->missing,
                   memory_format("%s kept the recorded order to avoid a deadlock, so " KEPT_ORDER_MEANS,
                                 format_plural(playout->ordered_locks, "lock").text));
    if (forecasts && playout->dropped_gates)
        ARRAY_PUSH(&causes->missing,
                   memory_format("%s had to be dropped", format_plural(playout->dropped_gates, "link").text));
}

void causes_complete(Causes *causes) {
    causes->locks = path_locks(causes->path, causes->sync);
    causes->outside_waits_us = path_outside_waits_us(causes->path, causes->sync);
    for (size_t i = 0; causes->sync->code && i < causes->sync->code->start_up.count; i++)
        causes->start_up += path_overlap(causes->path, causes->sync->code->start_up.at[i]);
    list_missing(causes);
}

double path_percent(const Causes *causes, uint64_t instrs) {
    return MIN(
        percent_of((double)instrs, (double)(causes->path->span - MIN(causes->start_up, causes->path->span))),
        100);
}

Causes *causes_new(const Sync *sync, Task *task, Error *error) {
    Causes *causes = NEW(Causes, 1);
    *causes = (Causes){sync, path_new(sync, NULL, task, error)};
    if (causes->path)
        causes_complete(causes);
    if (causes->path && (sync->no_forecast || find_bottlenecks(causes, task, error)))
        return causes;
    causes_free(causes);
    return NULL;
}

void causes_free(Causes *causes) {
    if (!causes)
        return;
    ARRAY_EACH (bottleneck, &causes->bottlenecks) {
        ARRAY_FREE(&bottleneck->brief);
        ARRAY_FREE(&bottleneck->text);
    }
    ARRAY_FREE(&causes->bottlenecks);
    ARRAY_FREE(&causes->locks);
    messages_free(&causes->missing);
    path_free(causes->path);

    free(causes);
}

Word speedup_text(double speedup) {
    return format_word("%.*f×", speedup < 2 ? 2 : speedup < 100 ? 1 : 0, speedup);
}

enum { MOST_NAMED = 2, START_UP_TOLD_FROM_PART = 50 };

static void describe_limits(const Causes *causes, Text *text) {
    const Bottleneck *hot_lock = NULL;
    for (size_t i = 0; i < MIN(causes->bottlenecks.count, MOST_NAMED); i++) {
        const Bottleneck *bottleneck = &causes->bottlenecks.at[i];
        text_append(text, "%s %s is %s",
                    i                                        ? ", and"
                    : causes->sync->trace->threads.count > 1 ? " Of that chain,"
                                                             : " Of its work,",
                    format_percent(path_percent(causes, bottleneck->cost)).text, bottleneck->brief.at);
        hot_lock = !hot_lock && bottleneck->kind == BOTTLENECK_LOCK ? bottleneck : hot_lock;
    }
    text_append(text, causes->bottlenecks.count
                          ? "."
                          : " No lock, serial phase or uneven share of work stands out on that chain.");
    if (hot_lock)
        text_append(text, " Without the lock, the limit would be %s.",
                    speedup_text((double)causes->path->work / (double)hot_lock->span_without).text);
    if (causes->bottlenecks.count && causes->start_up > causes->path->span / START_UP_TOLD_FROM_PART)
        text_append(text, " The shares leave out %s instructions of start-up in the loader.",
                    format_compact((double)causes->start_up).text);
}

void describe_verdict(const Causes *causes, Text *text) {
    const Sync *sync = causes->sync;
    const Path *path = causes->path;
    text_append(text, "%s ran %s instructions", format_plural(sync->trace->threads.count, "thread").text,
                format_compact((double)path->work).text);
    if (sync->trace->threads.count < 2) {
        text_append(text, ". With one thread, more cores cannot help.");
        if (causes->bottlenecks.count)
            describe_limits(causes, text);
    } else if (sync->no_forecast) {
        text_append(text, ". There is no forecast of how they scale: %s.", sync->no_forecast);
    } else {
        text_append(text, ", and %s of them must run one after another, so more cores give at most %s.",
                    format_compact((double)path->span).text, speedup_text(path_parallelism(path)).text);
        describe_limits(causes, text);
    }
}

void describe_headline(const Causes *causes, Text *text) {
    if (causes->sync->trace->threads.count < 2)
        text_append(text, "With one thread, more cores cannot help");
    else if (causes->sync->no_forecast)
        text_append(text, "This trace cannot give a forecast");
    else
        text_append(text, "More cores give at most %s", speedup_text(path_parallelism(causes->path)).text);
    for (size_t i = 0; i < MIN(causes->bottlenecks.count, MOST_NAMED); i++)
        text_append(text, i ? ", and %s %s" : ": %s of the critical path is %s",
                    format_percent(path_percent(causes, causes->bottlenecks.at[i].cost)).text,
                    causes->bottlenecks.at[i].brief.at);
    text_append(text, ".");
}
