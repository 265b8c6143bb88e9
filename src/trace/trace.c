#include "trace/trace.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "trace/assemble.h"
#include "trace/index/indexer.h"
#include "trace/sidecars.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

void trace_warn(Trace *trace, bool damage, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message;
    const int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(&trace->warnings, (Warning){memory_require(length < 0 ? NULL : message), damage});
    trace->damaged |= damage;
}

/* A quirk that thousands of files may share gets one warning. */
typedef struct {
    const TraceFile *first;
    uint64_t files;
} Quirk;

static void note_quirk(Quirk *quirk, const TraceFile *file, bool present) {
    if (present && quirk->files++ == 0)
        quirk->first = file;
}

static void warn_of_quirk(Trace *trace, const Quirk *quirk, const char *what, const char *consequence) {
    if (quirk->files)
        trace_warn(trace, false, "%s%s: %s; %s", quirk->first->path,
                   quirk->files > 1
                       ? format_word(" and %s", format_plural(quirk->files - 1, "other file").text).text
                       : "",
                   what, consequence);
}

static void warn_of_files(Trace *trace) {
    Quirk no_footer = {0}, steps_back = {0}, too_new = {0};
    uint64_t longest_step_us = 0;
    ARRAY_EACH (file, &trace->files) {
        const FileFacts *facts = &file->index.facts;
        if (*facts->damage) {
            trace_warn(trace, true, "%s: %s", file->path, facts->damage);
            continue;
        }
        const bool sharded = file_index_core_sharded(&file->index);
        note_quirk(&no_footer, file, !facts->has_footer && !sharded);
        note_quirk(&steps_back, file, facts->steps_back && !sharded);
        note_quirk(&too_new, file, facts->version > VERSION_NEWEST_KNOWN);
        longest_step_us = MAX(longest_step_us, facts->longest_step_back_us);
    }
    warn_of_quirk(trace, &no_footer, "no footer", "tracing may have been cut off");
    warn_of_quirk(
        trace, &steps_back,
        format_word("time steps back, by up to %s", format_duration((double)longest_step_us * NS_PER_US).text)
            .text,
        "the recorded lanes put it in order");
    warn_of_quirk(trace, &too_new, "a trace version above 7", "it is read as version 7");
}

static void list_cpus(Trace *trace) {
    uint64_t *node_plus_one = NEW(uint64_t, LIMIT_CPUS);
    ARRAY_EACH (file, &trace->files)
        ARRAY_EACH (place, &file->index.cpus)
            if (!node_plus_one[place->cpu] || !*file->index.facts.damage)
                node_plus_one[place->cpu] = (uint64_t)place->node + 1;
    for (uint32_t cpu = 0; cpu < LIMIT_CPUS; cpu++)
        if (node_plus_one[cpu])
            ARRAY_PUSH(&trace->cpus, (CpuPlace){cpu, (uint32_t)(node_plus_one[cpu] - 1)});
    free(node_plus_one);
}

static void sum_threads(Trace *trace) {
    trace->cpus_known = trace->cpus.count > 0;
    trace->version = UINT32_MAX;
    ARRAY_EACH (thread, &trace->threads) {
        const HistoryFacts *facts = &thread->history.facts;
        trace->total = counts_add(trace->total, facts->total);
        trace->syscalls += facts->syscalls;
        trace->maybe_blocking += facts->maybe_blocking;
        trace->kernel_instrs += facts->kernel_instrs;
        trace->timestamps += thread_sightings(thread);
        trace->cpus_known &= facts->has_cpu || facts->total.instrs == 0;
        trace->version = MIN(trace->version, thread->version);
        trace->workload_count = MAX(trace->workload_count, thread->workload + 1);
        trace->duration_us = MAX(trace->duration_us, thread_time_us(thread, thread_sightings(thread) - 1));
    }
}

/* The program in drmemtrace.<program>.<tid>.<n>.trace, or else the folder's name. */
static char *name_of(const TraceFile *file) {
    const char *name = path_name(file->path);
    if (text_starts_with(name, "drmemtrace.") && !file_index_core_sharded(&file->index)) {
        const char *program = name + strlen("drmemtrace.");
        for (const char *dot = strchr(program, '.'); dot; dot = strchr(dot + 1, '.')) {
            int matched = 0;
            sscanf(dot, ".%*[0-9].%*[0-9].trace%n", &matched);
            if (matched)
                return memory_format("%.*s", (int)(dot - program), program);
        }
    }
    char *folder = path_folder(file->stamp.real_path);
    if (text_ends_with(folder, "/trace") && strlen(folder) > strlen("/trace"))
        *strrchr(folder, '/') = '\0';
    char *folder_name = memory_format("%s", path_name(folder));
    free(folder);
    return folder_name;
}

static bool check_layout(Trace *trace, Error *error) {
    const TraceFile *kinds[2] = {NULL, NULL};
    ARRAY_EACH (file, &trace->files) {
        trace->type_bits |= file->index.facts.type_bits;
        if (file->index.extents.count)
            kinds[file_index_core_sharded(&file->index)] = file;
    }
    trace->core_sharded = kinds[true] != NULL;
    trace->architecture = architecture_of(trace->type_bits);
    if (kinds[false] && kinds[true] && kinds[false]->workload == kinds[true]->workload)
        return FAIL(error, "%s is core-sharded and %s is not; open them one at a time", kinds[true]->path,
                    kinds[false]->path);
    return true;
}

Trace *trace_from_files(Discovery *found, Error *error) {
    Trace *trace = NEW(Trace, 1);
    ARRAY_EACH (file, &found->files) {
        if (file->foreign)
            trace_file_free(file);
        else
            ARRAY_PUSH(&trace->files, *file);
    }
    found->files.count = 0;
    ARRAY_EACH (message, &found->unreadable)
        trace_warn(trace, true, "%s", *message);
    warn_of_files(trace);

    bool ok = check_layout(trace, error) && assemble_threads(trace, error);
    if (ok && trace->threads.count == 0)
        ok = trace->warnings.count ? FAIL(error, "%s", trace->warnings.at[0].message)
                                   : FAIL(error, "%s: it holds no threads",
                                          trace->files.count ? trace->files.at[0].path : "the trace");
    if (!ok) {
        trace_free(trace);
        return NULL;
    }
    list_cpus(trace);
    sum_threads(trace);
    trace->name = name_of(&trace->files.at[0]);
    return trace;
}

/* What one named path led to: where its entries in the discovery end. */
typedef struct {
    size_t end_file, end_recording;
} PathYield;

/* Given a recording with windows, drraw2trace converts only the first. */
static char *conversion_advice(const Recording *recording) {
    const bool windows = recording->windows > 1;
    Text advice = {0};
    text_append(&advice, "convert them first with: %s", windows ? "for window in" : "drraw2trace -indir");
    text_append_argument(&advice, recording->folder);
    text_append(&advice, "%s", windows ? "/raw/window.*; do drraw2trace -indir \"$window\"; done" : "");
    return advice.at;
}

static bool explain_no_traces(const char *path, const Discovery *found, PathYield first, PathYield end,
                              Error *error) {
    if (first.end_recording < end.end_recording) {
        char *advice = conversion_advice(&found->recordings.at[first.end_recording]);
        error_set(error, ERROR_FAILED, "%s: only raw files here; %s", path, advice);
        free(advice);
        return false;
    }
    const TraceFile *file = first.end_file < end.end_file ? &found->files.at[first.end_file] : NULL;
    if (file && strcmp(file->path, path) == 0)
        return FAIL(error, "%s: not a drmemtrace trace: %s", path, file->index.facts.damage);
    return FAIL(error, "%s: no drmemtrace trace files here", path);
}

/* A shell pattern may name strays too, but a workload without a trace is a mistake. */
static bool check_yields(const TraceSource *source, const PathYield *yields, const Discovery *found,
                         Error *error) {
    size_t file = 0;
    for (size_t first = 0, end = 0; first < source->path_count; first = end) {
        while (end < source->path_count && source->paths[end].workload == source->paths[first].workload)
            end++;
        bool has_trace = false;
        for (; file < yields[end].end_file; file++)
            has_trace |= !found->files.at[file].foreign;
        if (!has_trace)
            return explain_no_traces(source->paths[first].path, found, yields[first], yields[first + 1],
                                     error);
    }
    return true;
}

/* Up to the number of its windows. */
static uint32_t count_converted_folders(const Trace *trace, const Recording *recording) {
    uint32_t folders = 0;
    const char *counted = "";
    for (size_t i = 0; i < trace->files.count && folders < recording->windows; i++) {
        const char *path = trace->files.at[i].path;
        if (text_starts_with(path, recording->folder) && !paths_share_folder(path, counted)) {
            counted = path;
            folders++;
        }
    }
    return folders;
}

/* Each process of a recording, and each window, is converted by itself, so one is easily forgotten. */
static void warn_of_unconverted(Trace *trace, const Discovery *found) {
    ARRAY_EACH (recording, &found->recordings) {
        const uint32_t converted = count_converted_folders(trace, recording);
        if (!text_ends_with(recording->folder, ".dir") || converted >= recording->windows)
            continue;
        const Word loss = converted ? format_word("%u of its %u windows left out, as they have",
                                                  recording->windows - converted, recording->windows)
                                    : format_word("left out, as it has");
        char *advice = conversion_advice(recording);
        trace_warn(trace, false, "%s: %s only raw files; %s", recording->folder, loss.text, advice);
        free(advice);
    }
}

/* The nearest folder that exists decides, since the cache's folder is made inside it. */
static bool lies_in_trace_folder(const char *path) {
    char *nearest = memory_format("%s", path);
    while (access(nearest, F_OK) != 0 && strcmp(nearest, ".") != 0 && strcmp(nearest, "/") != 0)
        path_ascend(&nearest);
    const bool inside = is_trace_folder(nearest);
    free(nearest);
    return inside;
}

Trace *trace_load(const TraceSource *source, Task *task, Error *error) {
    Discovery found = {0};
    PathYield *yields = NEW(PathYield, source->path_count + 1); /* path i has from i to i + 1 */
    bool ok = true;
    task_begin(task, "Looking for trace files", 0, false);
    for (size_t i = 0; ok && i < source->path_count; i++) {
        ok = discover(&found, source->paths[i].path, source->paths[i].workload, task, error);
        yields[i + 1] = (PathYield){found.files.count, found.recordings.count};
    }

    FirstError cache = {0};
    const char *cache_folder = source->cache_folder;
    if (cache_folder && lies_in_trace_folder(cache_folder)) {
        cache.failed = true;
        error_set(&cache.error, ERROR_FAILED,
                  "%s: it is in a trace folder, where other files break DynamoRIO's tools", cache_folder);
        cache_folder = NULL;
    }
    ok = ok && index_files(&found.files, cache_folder, &cache, task, error) &&
         check_yields(source, yields, &found, error);
    Trace *trace = ok ? trace_from_files(&found, error) : NULL;
    if (trace) {
        trace->peak_live_cores = sidecar_peak_live_cores(trace);
        warn_of_unconverted(trace, &found);
        if (cache.failed) {
            trace->cache_failure = memory_format("%s", cache.error.message);
            trace_warn(trace, false, "the index is not cached, so the next open will be as slow: %s",
                       cache.error.message);
        }
    }
    free(yields);
    discovery_free(&found);
    return trace;
}

void trace_free(Trace *trace) {
    if (!trace)
        return;
    ARRAY_EACH (thread, &trace->threads) {
        history_free(&thread->history);
        ARRAY_FREE(&thread->extents);
    }
    ARRAY_EACH (file, &trace->files)
        trace_file_free(file);
    ARRAY_EACH (warning, &trace->warnings)
        free(warning->message);
    ARRAY_FREE(&trace->threads);
    ARRAY_FREE(&trace->files);
    ARRAY_FREE(&trace->warnings);
    ARRAY_FREE(&trace->cpus);
    free(trace->cache_failure);
    free(trace->name);
    free(trace);
}

bool thread_matches(const Thread *thread, const char *text) {
    const uint64_t tid = thread->history.facts.tid;
    const Word full = format_word("W%" PRIu32 ".T%" PRIu64, thread->workload, tid);
    uint64_t number;
    if (text[strspn(text, "0123456789")] == '\0' && parse_count(text, &number))
        return number == tid && thread->workload == 0;
    return strcasecmp(text, thread->label) == 0 || strcasecmp(text, full.text) == 0 ||
           (thread->workload == 0 && strcasecmp(text, strchr(full.text, 'T')) == 0);
}

ThreadId trace_find_thread(const Trace *trace, const char *text, Error *error) {
    const Thread *example = &trace->threads.at[0];
    uint64_t tid;
    const bool numeric = parse_count(text, &tid);
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        if (thread_matches(thread, text))
            return id;
        example = numeric && thread->history.facts.tid == tid ? thread : example; /* in a further workload */
    }
    error_set(error, ERROR_USAGE, "no thread '%s' in this trace; give a tid such as %s or a label such as %s",
              text, thread_tid_text(example).text, example->label);
    return NO_THREAD;
}

bool trace_owns_folder(const Trace *trace, const char *folder) {
    char *real = realpath(folder, NULL);
    const size_t length = real ? strlen(real) : 0;
    bool owned = lies_in_trace_folder(folder);
    ARRAY_EACH (file, &trace->files) {
        const char *path = file->stamp.real_path;
        owned |= real && path_name(path) == path + length + 1 && strncmp(path, real, length) == 0;
    }
    free(real);
    return owned;
}
