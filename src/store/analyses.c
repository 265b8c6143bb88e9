#include "store/analyses.h"

#include "base/checksum.h"

#include <string.h>

static void *run_code(const Opened *opened, Task *task, Error *error) {
    return code_load(opened->trace,
                     &(CodeSource){opened->source.trace.cache_folder, opened->source.trace.binaries,
                                   analyses_with_inputs(opened->wanted) & BIT(ANALYSIS_SYNC)},
                     task, error);
}

static void release_code(void *code) {
    code_free(code);
}

static void code_caveats(const void *code, Messages *caveats) {
    messages_add_all(caveats, &((const Code *)code)->warnings);
}

static uint64_t fingerprint_code(const void *code) {
    return code_fingerprint(code);
}

static void *run_sync(const Opened *opened, Task *task, Error *error) {
    return sync_new(opened->trace, opened->code, task, error);
}

static void release_sync(void *sync) {
    sync_free(sync);
}

static void sync_caveats(const void *result, Messages *caveats) {
    const Sync *sync = result;
    if (sync->no_forecast)
        messages_add(caveats, memory_format("%s", sync->no_forecast));
    messages_add_all(caveats, &sync->missing);
}

static void *run_causes(const Opened *opened, Task *task, Error *error) {
    return causes_new(opened->sync, task, error);
}

static void release_causes(void *causes) {
    causes_free(causes);
}

static void causes_caveats(const void *causes, Messages *caveats) {
    messages_add_all(caveats, &((const Causes *)causes)->missing);
}

static void *run_caches(const Opened *opened, Task *task, Error *error) {
    return wide_run_new(opened->sync, opened_machine(opened), task, error);
}

static void release_caches(void *run) {
    wide_run_free(run);
}

static void caches_caveats(const void *result, Messages *caveats) {
    const WideRun *run = result;
    if (run->misses)
        misses_caveats(run->misses, caveats);
}

static void *run_timing(const Opened *opened, Task *task, Error *error) {
    return timing_new(opened->causes, opened->wide_run, task, error);
}

static void release_timing(void *timing) {
    timing_free(timing);
}

const Analysis ANALYSES[ANALYSIS_COUNT] = {
    [ANALYSIS_CODE] = {"CODE", "functions and stacks", "Following calls", .version = 2, .layout = 2,
                       .obstacle = why_no_code, run_code, release_code, code_caveats, fingerprint_code,
                       write_code, read_code, .bundled = true},
    [ANALYSIS_SYNC] = {"SYNC", "links and locks", "Finding who waits for whom", .version = 3, .layout = 3,
                       BIT(ANALYSIS_CODE), .run = run_sync, release_sync, sync_caveats, .write = write_sync,
                       read_sync, .cached = true, .bundled = true},
    [ANALYSIS_CAUSES] = {"PATH", "critical path and bottlenecks", "Finding the critical path", .version = 3,
                         .layout = 2, BIT(ANALYSIS_SYNC), .run = run_causes, release_causes, causes_caveats,
                         .write = write_causes, read_causes, .cached = true},
    [ANALYSIS_CACHES] = {"MISS", "cache misses", "Simulating caches", .version = 1, .layout = 1,
                         BIT(ANALYSIS_SYNC), .run = run_caches, release_caches, caches_caveats,
                         .write = write_caches, read_caches, .uses_machine = true, .cached = true,
                         .bundled = true},
    [ANALYSIS_TIMING] = {"TIME", "cycles", "Estimating cycles",
                         .inputs = BIT(ANALYSIS_CAUSES) | BIT(ANALYSIS_CACHES), .run = run_timing,
                         release_timing},
};

AnalysisSet analyses_with_inputs(AnalysisSet set) {
    for (size_t id = ANALYSIS_COUNT; id-- > 0;) {
        assert(ANALYSES[id].inputs < BIT(id));
        set |= set & BIT(id) ? ANALYSES[id].inputs : 0;
    }
    return set;
}

const char *analysis_obstacle(const Trace *trace, AnalysisId id) {
    return ANALYSES[id].obstacle ? ANALYSES[id].obstacle(trace) : NULL;
}

AnalysisId analysis_next(const Opened *opened, AnalysisSet wanted) {
    const AnalysisSet needed = analyses_with_inputs(wanted);
    AnalysisId id = 0;
    while (id < ANALYSIS_COUNT &&
           (!(needed & BIT(id)) || opened->results[id] || analysis_obstacle(opened->trace, id)))
        id++;
    return id;
}

/* The cache. A result is kept beside the entry of the trace's first file, with a key for all that it rests
 * on. */

static uint64_t key_of(const Opened *opened, AnalysisId id) {
    Text machine = {0};
    if (ANALYSES[id].uses_machine)
        machine_describe(opened_machine(opened), &machine);
    uint64_t key = checksum_hash_text(0, text_string(&machine));
    ARRAY_FREE(&machine);
    ARRAY_EACH (file, &opened->trace->files) {
        key = checksum_hash_text(key + file->workload, file->stamp.real_path);
        key = checksum_hash(key + file->index.facts.code_stamp, &file->stamp.state, sizeof file->stamp.state);
    }
    ARRAY_EACH (thread, &opened->trace->threads)
        key = checksum_hash(key + thread->kernel.parent_plus_one, &thread->kernel.born_ns,
                            sizeof thread->kernel.born_ns);
    for (AnalysisId input = 0; input <= id; input++) {
        const Analysis *analysis = &ANALYSES[input];
        const void *result = opened->results[input];
        const uint64_t facts[] = {analysis->version, analysis->layout,
                                  result && analysis->fingerprint ? analysis->fingerprint(result) : 0};
        if (analyses_with_inputs(BIT(id)) & BIT(input))
            key = checksum_hash(key, facts, sizeof facts);
    }
    return key;
}

static SectionKind section_kind(const Analysis *analysis) {
    SectionKind kind = {.version = analysis->version, .apart = 1};
    memcpy(kind.tag, analysis->tag, sizeof kind.tag);
    return kind;
}

typedef struct {
    uint64_t key;
    Text bytes;
} Cached;

static void transfer_cached(Transfer *transfer, Cached *cached) {
    transfer_value(transfer, &cached->key, sizeof cached->key);
    TRANSFER_ARRAY(transfer, &cached->bytes);
}

static void write_cached(Transfer *transfer, const void *content) {
    Cached unchanged = *(const Cached *)content;
    transfer_cached(transfer, &unchanged);
}

static void *load_cached(const Opened *opened, const Analysis *analysis, uint64_t key) {
    Section section;
    if (!cache_map_section(opened->source.trace.cache_folder, &opened->trace->files.at[0].stamp,
                           section_kind(analysis), &section))
        return NULL;
    Cached cached = {0};
    transfer_cached(&section.contents, &cached);
    Wire wire = wire_over(&cached.bytes, analysis->layout);
    void *result = cached.key == key && cached.bytes.count ? analysis->read(&wire, opened) : NULL;
    if (result && !wire_is_done(&wire)) {
        analysis->release(result);
        result = NULL;
    }
    cache_unmap_section(&section);
    return result;
}

/* A cache that cannot be written costs only time. */
static void store_cached(Opened opened, AnalysisId id, void *result, uint64_t key, Task *task) {
    Cached cached = {key};
    Error ignored;
    opened.results[id] = result;
    if (section_bytes(ANALYSES[id].write, &(SectionRequest){&opened, .task = task, .error = &ignored},
                      &cached.bytes))
        cache_store_section(opened.source.trace.cache_folder, &opened.trace->files.at[0].stamp,
                            section_kind(&ANALYSES[id]), write_cached, &cached, &ignored);
    ARRAY_FREE(&cached.bytes);
}

void *analysis_result(const Opened *opened, AnalysisId id, Task *task, Error *error) {
    const Analysis *analysis = &ANALYSES[id];
    const Trace *trace = opened->trace;
    assert(analysis_next(opened, analysis->inputs) == ANALYSIS_COUNT);
    const bool caches = analysis->cached && opened->source.trace.cache_folder && !trace->cache_failure &&
                        !trace->bundle_of && !trace->partial;
    const uint64_t key = caches ? key_of(opened, id) : 0;
    task_begin(task, analysis->progress, 0, false);
    void *result = caches ? load_cached(opened, analysis, key) : NULL;
    if (!result && (result = analysis->run(opened, task, error)) && caches)
        store_cached(*opened, id, result, key, task);
    return result;
}
