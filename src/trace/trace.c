#include "trace/trace.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text.h"
#include "trace/advice.h"
#include "trace/assemble.h"
#include "trace/copies.h"
#include "trace/index/indexer.h"
#include "trace/kernel_log.h"
#include "trace/raw/process.h"
#include "trace/sidecars.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

void trace_warn(Trace *trace, bool damage, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    ARRAY_PUSH(&trace->warnings, (Warning){memory_format_list(format, arguments), damage});
    va_end(arguments);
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

static void warn_of_holes(Trace *trace, const Quirk *holes) {
    if (!holes->files)
        return;
    const FileIndex *index = &holes->first->index;
    const FileFacts *facts = &index->facts;
    char *what =
        memory_format("%s in the chunk numbers, leaving out %s from chunk %" PRIu64,
                      format_plural(facts->holes, "hole").text,
                      format_plural(facts->missing_chunks, "chunk").text, facts->first_missing_chunk);
    warn_of_quirk(trace, holes, what,
                  file_index_core_sharded(index) || index->histories.count > 1
                      ? "the other chunks are read, but may be given to the wrong thread after a hole"
                  : facts->first_missing_chunk == 0
                      ? "the other chunks are read as version 7, with the tid from the file's name"
                      : "the other chunks are read, and instructions are numbered without the missing ones");
    free(what);
}

static void warn_of_files(Trace *trace) {
    Quirk holes = {0}, execs = {0}, no_footer = {0}, steps_back = {0}, too_new = {0};
    uint64_t longest_step_us = 0;
    Map before_exec = {0}; /* the files that their threads go on from */
    ARRAY_EACH (thread, &trace->threads)
        for (size_t i = 0; i + 1 < thread->extents.count; i++) {
            const TraceFile *file = &trace->files.at[thread->extents.at[i].file];
            *map_at(&before_exec, thread->extents.at[i].file) = file->index.facts.is_raw;
        }
    ARRAY_EACH (file, &trace->files) {
        const FileFacts *facts = &file->index.facts;
        note_quirk(&holes, file, facts->holes);
        if (*facts->damage) {
            trace_warn(trace, true, "%s: %s", file->path, facts->damage);
            continue;
        }
        const bool sharded = file_index_core_sharded(&file->index);
        note_quirk(&no_footer, file,
                   !facts->has_footer && !sharded && !facts->holes &&
                       !map_get(&before_exec, (uint64_t)(file - trace->files.at)));
        note_quirk(&execs, file,
                   !facts->has_footer && map_get(&before_exec, (uint64_t)(file - trace->files.at)));
        note_quirk(&steps_back, file, facts->steps_back && !sharded);
        note_quirk(&too_new, file, facts->version > VERSION_NEWEST_KNOWN);
        longest_step_us = MAX(longest_step_us, facts->longest_step_back_us);
    }
    map_free(&before_exec);
    warn_of_holes(trace, &holes);
    warn_of_quirk(trace, &execs, "its thread calls exec",
                  "the tracer loses the last instructions before that, up to about 100,000");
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
    bool all_say_unfiltered = true;
    ARRAY_EACH (thread, &trace->threads) {
        const HistoryFacts *facts = &thread->history.facts;
        trace->total = counts_add(trace->total, facts->total);
        trace->syscalls += facts->syscalls;
        trace->maybe_blocking += facts->maybe_blocking;
        trace->kernel_instrs += facts->kernel_instrs;
        trace->timestamps += thread->has_timestamps ? thread_sightings(thread) : 0;
        trace->times_real |= thread->times_real;
        trace->unfiltered_instrs += facts->unfiltered_instrs;
        all_say_unfiltered &= facts->unfiltered_instrs > 0 || facts->total.instrs == 0;
        trace->cpus_known &= facts->has_cpu || facts->total.instrs == 0;
        trace->version = MIN(trace->version, thread->version);
        trace->workload_count = MAX(trace->workload_count, thread->workload + 1);
        trace->duration_us = MAX(trace->duration_us, thread_time_us(thread, thread_sightings(thread) - 1));
    }
    trace->unfiltered_instrs = all_say_unfiltered ? trace->unfiltered_instrs : 0;
}

/* Palettes have 6, 12 or 24 colours, and each workload gets every second, third or sixth of them. */
static void choose_colours(Trace *trace) {
    uint32_t stride = trace->workload_count;
    if (stride > 3)
        stride = stride <= 6 ? 6 : stride <= 12 ? 12 : 24;
    uint32_t *counts = NEW(uint32_t, trace->workload_count);
    ARRAY_EACH (thread, &trace->threads)
        thread->colour = counts[thread->workload]++ * stride + thread->workload;
    free(counts);
}

/* The program in drmemtrace.<program>.<tid>.<n>.trace, or else the folder's name. */
static char *name_of(const TraceFile *file) {
    const char *name = path_name(file->path);
    const char *program = name + strlen("drmemtrace."), *tid = tid_in_name(name);
    if (text_starts_with(name, "drmemtrace.") && !file_index_core_sharded(&file->index) && tid &&
        tid > program)
        return memory_format("%.*s", (int)(tid - 1 - program), program);
    char *folder = path_folder(file->stamp.real_path);
    if (text_ends_with(folder, "/trace") && strlen(folder) > strlen("/trace"))
        *strrchr(folder, '/') = '\0';
    char *folder_name = memory_format("%s", path_name(folder));
    free(folder);
    return folder_name;
}

/* The program of the workload's first thread. Where processes start others, that is the one that was seen
 * first. */
static const TraceFile *naming_file(const Trace *trace, const Thread *first) {
    const Thread *eldest = first;
    for (const Thread *thread = first;
         thread < trace->threads.at + trace->threads.count && thread->workload == first->workload; thread++)
        eldest =
            thread->times_real && thread_time_us(thread, 0) < thread_time_us(eldest, 0) ? thread : eldest;
    return &trace->files.at[eldest->extents.count ? ARRAY_LAST(&eldest->extents)->file : 0];
}

/* After each workload, and each name once. */
static char *title_of(const Trace *trace) {
    enum { MOST_NAMES = 4 };
    char *names[MOST_NAMES + 1];
    size_t count = 0;
    uint32_t named_workloads = 0;
    ARRAY_EACH (thread, &trace->threads) {
        const TraceFile *file = &trace->files.at[thread->extents.count ? thread->extents.at[0].file : 0];
        if (count > MOST_NAMES || (count > 0 && file->workload < named_workloads))
            continue;
        named_workloads = file->workload + 1;
        names[count] = name_of(file_index_core_sharded(&file->index) ? file : naming_file(trace, thread));
        size_t same = 0;
        while (strcmp(names[same], names[count]) != 0)
            same++;
        if (same < count)
            free(names[count]);
        else
            count++;
    }
    Text title = {0};
    for (size_t i = 0; i < count; i++) {
        text_append(&title, "%s%s", i ? " + " : "", i < MOST_NAMES ? names[i] : "others");
        free(names[i]);
    }
    return title.at;
}

Word trace_architectures(const Trace *trace) {
    uint64_t listed = 0;
    Word names = {""};
    ARRAY_EACH (thread, &trace->threads) {
        if (!(listed & BIT(thread->architecture)))
            names = format_word("%s%s%s", names.text, listed ? ", " : "",
                                architecture_name(thread->architecture));
        listed |= BIT(thread->architecture);
    }
    return names;
}

static bool check_layout(Trace *trace, Error *error) {
    const TraceFile *kinds[2] = {NULL, NULL};
    ARRAY_EACH (file, &trace->files) {
        trace->type_bits |= file->index.facts.type_bits;
        if (file->index.extents.count)
            kinds[file_index_core_sharded(&file->index)] = file;
    }
    trace->core_sharded = kinds[true] != NULL;

    if (kinds[false] && kinds[true] && kinds[false]->workload == kinds[true]->workload)
        return FAIL(error, "%s is core-sharded and %s is not; open them one at a time", kinds[true]->path,
                    kinds[false]->path);
    return true;
}

/* All but those that hold something else, and second copies. */
static void take_files(Trace *trace, Discovery *found) {
    const TraceFile **originals = copies_find(&found->files);
    Quirk copies = {0};
    for (size_t i = 0; i < found->files.count; i++)
        note_quirk(&copies, &found->files.at[i], originals[i] != NULL);
    if (copies.files) {
        char *what = memory_format("a second copy, whole or in part, of %s%s",
                                   originals[copies.first - found->files.at]->path,
                                   copies.files > 1 ? " and others" : "");
        warn_of_quirk(trace, &copies, what, "each thread is counted once");
        free(what);
    }
    for (size_t i = 0; i < found->files.count; i++) {
        if (found->files.at[i].foreign || originals[i])
            trace_file_free(&found->files.at[i]);
        else
            ARRAY_PUSH(&trace->files, found->files.at[i]);
    }
    found->files.count = 0;
    free(originals);
}

Trace *trace_from_files(Discovery *found, Error *error) {
    Trace *trace = NEW(Trace, 1);
    advice_warn_of_raw_streams(trace, &found->files);
    take_files(trace, found);
    ARRAY_EACH (message, &found->unreadable)
        trace_warn(trace, true, "%s", *message);
    bool ok = check_layout(trace, error) && assemble_threads(trace, error);
    warn_of_files(trace);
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
    choose_colours(trace);
    trace->name = title_of(trace);
    return trace;
}

static bool discover_workloads(const TraceSource *source, Discovery *found, Task *task, Error *error) {
    task_begin(task, "Looking for trace files", 0, false);
    for (size_t first = 0, end = 0; first < source->path_count; first = end) {
        while (end < source->path_count && source->paths[end].workload == source->paths[first].workload)
            end++;
        if (!discover(found, source->paths + first, end - first, task, error))
            return false;
    }
    RawProcesses *processes = raw_processes_new(source->binaries);
    ARRAY_EACH (file, &found->files)
        if (is_named_like_raw(file->path) && !task_cancelled(task))
            file->process = raw_process_of(processes, file->stamp.real_path);
    raw_processes_release(processes);
    return task_check(task, error);
}

static void show_partial(void *context, TraceFiles *files) {
    const TraceSource *source = context;
    Discovery found = {*files};
    Trace *trace = trace_from_files(&found, &(Error){0});
    discovery_free(&found);
    if (trace) {
        trace->partial = true;
        source->show_partial(source->context, trace);
    }
}

bool trace_is_anonymous(const Trace *trace) {
    return trace->bundle_of && strcmp(trace->bundle_of, UNNAMED_ORIGIN) == 0;
}

bool trace_has_records(const Trace *trace, Error *error) {
    return !trace->bundle_of ||
           FAIL(error, "this needs the trace's records, which a bundle does not hold; open %s",
                trace->bundle_of);
}

Trace *trace_load(const TraceSource *source, Task *task, Error *error) {
    Discovery found = {0};
    bool ok = discover_workloads(source, &found, task, error);
    FirstError cache = {0};
    const char *cache_folder = source->cache_folder;
    if (cache_folder && lies_in_trace_folder(cache_folder)) {
        cache.failed = true;
        error_set(&cache.error, ERROR_FAILED,
                  "%s: it is in a trace folder, where other files break DynamoRIO's tools", cache_folder);
        cache_folder = NULL;
    }
    ok = ok &&
         index_files(&found.files, cache_folder, &cache,
                     (PartialSink){source->show_partial ? show_partial : NULL, (void *)source}, task, error);
    for (const TracePath *each = source->paths; ok && each < source->paths + source->path_count; each++)
        ok = (each > source->paths && each->workload == each[-1].workload) ||
             advice_require_trace(&found.files, each->workload, each->path, error);
    Trace *trace = ok ? trace_from_files(&found, error) : NULL;
    if (trace && trace->separate_runs && !source->any_runs) {
        error_set(error, ERROR_USAGE, "%s", trace->separate_runs);
        trace_free(trace);
        trace = NULL;
    }
    if (trace) {
        kernel_log_attach(trace);
        trace->peak_live_cores = sidecar_peak_live_cores(trace);

        if (cache.failed) {
            trace->cache_failure = memory_format("%s", cache.error.message);
            trace_warn(trace, false, "the index is not cached, so the next open will be as slow: %s",
                       cache.error.message);
        }
    }

    discovery_free(&found);
    return trace;
}

void trace_free(Trace *trace) {
    if (!trace)
        return;
    ARRAY_EACH (thread, &trace->threads) {
        history_free(&thread->history);
        ARRAY_FREE(&thread->extents);
        ARRAY_FREE(&thread->kernel.stays);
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
    free(trace->separate_runs);
    free(trace->bundle_of);
    free(trace->name);
    free(trace);
}

bool thread_matches(const Thread *thread, const char *text) {
    const uint64_t tid = thread->history.facts.tid;
    const Word full = format_word("W%" PRIu32 ".T%" PRIu64, thread->workload, tid);
    uint64_t number;
    if (text[strspn(text, "0123456789")] == '\0' && parse_count(text, &number))
        return number == tid && thread->workload == 0;
    return strcasecmp(text, thread->label) == 0 || strcasecmp(text, thread_name(thread).text) == 0 ||
           strcasecmp(text, full.text) == 0 || (*text && strcmp(text, thread->kernel.name) == 0) ||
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
        owned |= !trace->bundle_of && real && path_name(path) == path + length + 1 &&
                 strncmp(path, real, length) == 0;
    }
    free(real);
    return owned;
}
