#include "model/causes/verdict.h"

#include "model/caches/timing.h"

#include <inttypes.h>

enum { MOST_NAMED = 2, TOLD_FROM_PART = 50 };

Word speedup_text(double speedup) {
    if (speedup < 0.1)
        return format_word("%.2g×", speedup);
    return format_word("%.*f×", speedup < 2 ? 2 : speedup < 100 ? 1 : 0, speedup);
}

Word speedup_range_text(double low, double high, double best) {
    return range_is_wide(low, high) ? format_word("%s to %s", speedup_text(low).text, speedup_text(high).text)
                                    : speedup_text(best);
}

Word parallelism_text(const Path *path) {
    return speedup_range_text(path_parallelism_at_least(path), path_parallelism(path),
                              path_parallelism(path));
}

Word span_text(const Path *path) {
    const Word span = format_compact((double)path->span);
    return path_is_in_doubt(path)
               ? format_word("%s to %s", span.text, format_compact((double)path->span_at_most).text)
               : span;
}

const char *own_label(const Code *code, NodeId node) {
    return node == ROOT_NODE ? "unknown code" : node_function(code, node_in_own_code(code, node))->label;
}

void describe_doubt(const Sync *sync, const Doubt *doubt, Text *text) {
    char *name = doubt->address ? code_data_name(sync->code, doubt->user, doubt->address) : NULL;
    const char *later = own_label(sync->code, doubt->node),
               *earlier = own_label(sync->code, doubt->from_node);
    if (doubt->kind == DOUBT_CALL)
        text_append(text, "a read or poll in %s ends after a write in %s", later, earlier);
    else if (doubt->kind == DOUBT_SHARE)
        text_append(text, "a scheduler shares out the jobs of %s, perhaps as unevenly as it did here", later);
    else
        text_append(text, "%s %s %s%s %s %s in another thread", later,
                    doubt->kind == DOUBT_LOAD ? "reads" : "waits on", name ? name : "data",
                    name ? ", which" : " that", earlier, doubt->kind == DOUBT_LOAD ? "wrote" : "changes");
    free(name);
}

char *pool_name(const Sync *sync, const Pool *pool) {
    char *name = pool->lock != NO_LOCK ? lock_name(sync, pool->lock)
                                       : code_data_name(sync->code, pool->user, pool->address);
    return name ? name
                : memory_format("%s in %s", pool->is_crew ? "scheduler" : "counter",
                                own_label(sync->code, pool->node));
}

/* The nth that is part of the path, or NULL. */
static const Bottleneck *on_path(const Causes *causes, size_t nth) {
    ARRAY_EACH (bottleneck, &causes->bottlenecks)
        if (bottleneck->kind < BOTTLENECK_CALL_UNDER_LOCK && nth-- == 0)
            return bottleneck;
    return NULL;
}

static void describe_limits(const Causes *causes, Text *text) {
    const Bottleneck *hot_lock = NULL, *bottleneck;
    const char *opening = causes->sync->trace->threads.count < 2 ? " Of its work,"
                          : path_is_in_doubt(causes->path)       ? " Of the shorter chain,"
                                                                 : " Of that chain,";
    for (size_t i = 0; i < MOST_NAMED && (bottleneck = on_path(causes, i)); i++) {
        text_append(text, "%s %s is %s", i ? ", and" : opening,
                    format_percent(path_percent(causes, bottleneck->cost)).text, bottleneck->brief.at);
        hot_lock = !hot_lock && bottleneck->kind == BOTTLENECK_LOCK ? bottleneck : hot_lock;
    }
    text_append(text, on_path(causes, 0)
                          ? "."
                          : " No lock, serial phase or uneven share of work stands out on that chain.");
    if (hot_lock)
        text_append(text, " Without the lock, the limit would be %s%s.",
                    path_is_in_doubt(causes->path) ? "at most " : "",
                    speedup_text(path_useful(causes->path) / (double)MAX(hot_lock->span_without, 1)).text);
    ARRAY_EACH (other, &causes->bottlenecks) {
        if (other->kind == BOTTLENECK_CALL_UNDER_LOCK) {
            text_append(text, " Threads also queue behind %s, which the chain leaves out.", other->brief.at);
            break;
        }
    }
    if (on_path(causes, 0) && causes->start_up > causes->path->span / TOLD_FROM_PART)
        text_append(text, " The shares leave out %s instructions of start-up in the loader.",
                    format_compact((double)causes->start_up).text);
}

static void describe_range(const Causes *causes, Text *text) {
    if (!path_is_in_doubt(causes->path))
        return;
    const Doubt *costliest =
        causes->path->doubts.count ? &causes->sync->doubts.at[causes->path->doubts.at->doubt] : NULL;
    if (costliest && costliest->kind == DOUBT_SHARE) {
        text_append(
            text,
            " A scheduler shares out the jobs of %s: the shorter chain deals them afresh, and the longer keeps the recorded shares.",
            own_label(causes->sync->code, costliest->node));
        return;
    }
    text_append(text, " The trace does not show whether some exchanges must keep their order");
    if (costliest) {
        text_append(text, ": above all, ");
        describe_doubt(causes->sync, costliest, text);
    }
    text_append(text, ".");
}

static void describe_pools(const Sync *sync, Text *text) {
    const Pool *largest = sync->pools.at;
    ARRAY_EACH (pool, &sync->pools)
        largest = pool->instrs > largest->instrs ? pool : largest;
    if (largest && !largest->is_crew && largest->instrs > sync->trace->total.instrs / TOLD_FROM_PART)
        text_append(text, " A pool of %" PRIu32 " threads ran %s, which the forecast deals afresh.",
                    largest->threads, format_plural(largest->jobs, "job").text);
}

static const Bottleneck *worst_in_memory(const Causes *causes) {
    ARRAY_EACH (bottleneck, &causes->bottlenecks)
        if (bottleneck_is_memory(bottleneck))
            return bottleneck;
    return NULL;
}

static Word share_of_time(const Timing *timing, const Bottleneck *bottleneck) {
    return format_percent(
        percent_of((double)bottleneck->cost / timing->misses->machine.ipc, (double)timing->path->span));
}

static Word timed_speedup_text(const Timing *timing) {
    const double best = (double)timing->one_core / (double)MAX(timing->path->span, 1);
    return speedup_range_text((double)timing->one_core / (double)MAX(timing->path->span_at_most, 1), best,
                              best);
}

static void describe_memory(const Causes *causes, Text *text) {
    const Timing *timing = timing_of(causes);
    const Bottleneck *worst = worst_in_memory(causes);
    if (!worst)
        return;
    text_append(text, " Counting caches, about %s of the time goes to %s", share_of_time(timing, worst).text,
                worst->brief.at);
    if (causes->sync->trace->threads.count > 1)
        text_append(text, ", and more cores give %s", timed_speedup_text(timing).text);
    text_append(text, ".");
}

const char *forecast_leaves_out(const Causes *causes) {
    return timing_of(causes)
               ? "The forecast counts a tick for each instruction that is not spinning, and its cycles add an estimate of what caches cost. Both leave out memory bandwidth, sleeps, input and output."
               : "The forecast counts a tick for each instruction that is not spinning. It leaves out caches, memory bandwidth, sleeps, input and output.";
}

void describe_verdict(const Causes *causes, Text *text) {
    const Sync *sync = causes->sync;
    const Path *path = causes->path;
    const bool spins = path->spinning > path->work / TOLD_FROM_PART;
    text_append(text, "%s ran %s instructions", format_plural(sync->trace->threads.count, "thread").text,
                format_compact(spins ? path_useful(path) : (double)path->work).text);
    if (spins)
        text_append(text, ", not counting %s of spinning", format_compact((double)path->spinning).text);
    if (sync->trace->threads.count < 2) {
        text_append(text, ". With one thread, more cores cannot help.");
        if (on_path(causes, 0))
            describe_limits(causes, text);
    } else if (sync->no_forecast) {
        text_append(text, ". There is no forecast of how they scale: %s.", sync->no_forecast);
    } else {
        text_append(text, ", and %s of them must run one after another, so more cores give at most %s.",
                    span_text(path).text, parallelism_text(path).text);
        describe_range(causes, text);
        describe_limits(causes, text);
        describe_pools(sync, text);
    }
    describe_memory(causes, text);
}

void describe_headline(const Causes *causes, Text *text) {
    const Bottleneck *bottleneck = worst_in_memory(causes);
    if (bottleneck && bottleneck == causes->bottlenecks.at) {
        text_append(text, "About %s of the time goes to %s", share_of_time(causes->timing, bottleneck).text,
                    bottleneck->brief.at);
        text_append(text, causes->sync->trace->threads.count > 1 ? ", and more cores give %s." : ".",
                    timed_speedup_text(causes->timing).text);
        return;
    }
    if (causes->sync->trace->threads.count < 2)
        text_append(text, "With one thread, more cores cannot help");
    else if (causes->sync->no_forecast)
        text_append(text, "This trace cannot give a forecast");
    else
        text_append(text, "More cores give at most %s%s", parallelism_text(causes->path).text,
                    path_is_in_doubt(causes->path) ? ", as some order is in doubt" : "");
    for (size_t i = 0; i < MOST_NAMED && (bottleneck = on_path(causes, i)); i++)
        text_append(text, i ? ", and %s %s" : ": %s of the critical path is %s",
                    format_percent(path_percent(causes, bottleneck->cost)).text, bottleneck->brief.at);
    text_append(text, ".");
}
