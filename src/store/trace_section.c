/* Each file's index, from which the threads are assembled as they were from the trace. */
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "base/limits.h"
#include "store/sections.h"
#include "trace/kernel_log.h"

static void wire_counts(Wire *wire, Counts *counts) {
    WIRE(wire, counts->instrs, LIMIT_EXACT_NUMBER);
    WIRE(wire, counts->loads, LIMIT_EXACT_NUMBER);
    WIRE(wire, counts->stores, LIMIT_EXACT_NUMBER);
}

static void wire_column(Wire *wire, Column *column, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++) {
        value = wire_near(wire, wire_reads(wire) ? 0 : column_get(column, i), value);
        if (wire_reads(wire))
            column_push(column, value);
    }
}

/* The kinds and flags are written by their numbers, which therefore never change. */
enum { RAW_PACKING = 128 }; /* added to the container of a raw stream */

_Static_assert(EVENT_EXEC == 12 && CALL_TIMED_OUT == 128 && PLACE_AFTER_UNTRACED == 0x2000,
               "bundles hold these");

static void wire_events(Wire *wire, History *history) {
    Event before = {0};
    WIRE_LIST(wire, &history->events);
    ARRAY_EACH (event, &history->events) {
        WIRE_NEAR(wire, event->instrs, before.instrs);
        WIRE_NEAR(wire, event->sightings, before.sightings);
        WIRE(wire, event->kind, EVENT_SECOND_WORD);
        WIRE(wire, event->number, UINT16_MAX);
        WIRE(wire, event->flags, UINT8_MAX);
        WIRE(wire, event->value, UINT64_MAX);
        before = *event;
    }
}

static void wire_history(Wire *wire, History *history) {
    HistoryFacts *facts = &history->facts;
    WIRE(wire, facts->tid, UINT64_MAX);
    WIRE(wire, facts->pid, UINT64_MAX);
    wire_counts(wire, &facts->total);
    WIRE(wire, facts->unfiltered_instrs, LIMIT_EXACT_NUMBER);
    WIRE(wire, facts->first_window, UINT64_MAX);
    WIRE(wire, facts->last_window, UINT64_MAX);
    WIRE(wire, facts->workload, UINT16_MAX);
    WIRE(wire, facts->has_cpu, 1);
    WIRE(wire, facts->exited, 1);
    WIRE_LIST(wire, &history->place);
    ARRAY_EACH (place, &history->place)
        WIRE(wire, *place, UINT16_MAX);
    Column *const columns[] = {&history->timestamp_us, &history->instrs, &history->loads, &history->stores};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        wire_column(wire, columns[i], history->place.count);
    wire_events(wire, history);
    if (wire_reads(wire))
        history_sum_events(history);
}

static void wire_extent(Wire *wire, FileExtent *extent) {
    WIRE(wire, extent->history, UINT32_MAX);
    wire_counts(wire, &extent->history_before);
    wire_counts(wire, &extent->counts);
    WIRE(wire, extent->tick, LIMIT_EXACT_NUMBER);
    WIRE(wire, extent->waits_before, LIMIT_EXACT_NUMBER);
    uint32_t *const bounds[] = {&extent->first_sighting, &extent->end_sighting, &extent->first_event,
                                &extent->end_event};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        WIRE(wire, *bounds[i], UINT32_MAX);
    WIRE(wire, extent->introduced, 1);
    WIRE(wire, extent->exits, 1);
}

static void wire_index(Wire *wire, FileIndex *index) {
    FileFacts *facts = &index->facts;
    WIRE(wire, facts->version, UINT32_MAX);
    WIRE(wire, facts->type_bits, UINT64_MAX);
    WIRE(wire, facts->ticks, LIMIT_EXACT_NUMBER);
    WIRE(wire, facts->trailing_waits, LIMIT_EXACT_NUMBER);
    WIRE(wire, facts->holes, UINT64_MAX);
    uint8_t packing = (uint8_t)(facts->container + facts->is_raw * RAW_PACKING);
    WIRE(wire, packing, UINT8_MAX);
    wire_store(wire, &facts->container, sizeof facts->container, packing % RAW_PACKING);
    wire_store(wire, &facts->is_raw, sizeof facts->is_raw, packing >= RAW_PACKING);
    WIRE(wire, facts->narrow, 1);
    WIRE(wire, facts->has_footer, 1);
    const bool damaged = wire_number(wire, *facts->damage != '\0', 1),
               was_read = wire_number(wire, index->chunks.count > 0, 1);
    if (wire_reads(wire) && damaged)
        snprintf(facts->damage, sizeof facts->damage, "damaged");
    if (wire_reads(wire) && was_read)
        ARRAY_PUSH(&index->chunks, (Chunk){0});
    WIRE_LIST(wire, &index->cpus);
    ARRAY_EACH (place, &index->cpus) {
        WIRE(wire, place->cpu, LIMIT_CPUS - 1);
        WIRE(wire, place->node, UINT32_MAX);
    }
    WIRE_LIST(wire, &index->histories);
    ARRAY_EACH (history, &index->histories)
        wire_history(wire, history);
    WIRE_LIST(wire, &index->extents);
    ARRAY_EACH (extent, &index->extents)
        wire_extent(wire, extent);
    wire_require(wire, !wire_reads(wire) || wire->failed || file_index_is_sound(index));
}

/* Keeps what the threads are assembled by: which files share a folder, its window, and a core's number. */
static char *anonymous_path(const TraceFiles *files, const TraceFile *file, size_t *folders) {
    char *folder = path_folder(file->path);
    uint32_t window;
    *folders += file > files->at && !paths_share_folder(file->path, file[-1].path);
    const Word within =
        is_window_folder(folder, &window) ? format_word("window.%04u", window) : format_word("%zu", *folders);
    free(folder);
    return core_in_name(file->path) == NO_CORE
               ? memory_format("trace/%s/%06zu.trace", within.text, (size_t)(file - files->at))
               : memory_format("trace/%s/drmemtrace.core.%06u.trace", within.text, core_in_name(file->path));
}

static void wire_files(Wire *wire, TraceFiles *files, bool anonymous) {
    size_t folders = 0;
    WIRE_LIST(wire, files);
    wire_require(wire, files->count <= LIMIT_FILES);
    ARRAY_EACH (file, files) {
        char *hidden = anonymous ? anonymous_path(files, file, &folders) : NULL;
        wire_text(wire, hidden ? &hidden : &file->path);
        free(hidden);
        if (wire_reads(wire))
            file->stamp.real_path = memory_format("%s", file->path);
        WIRE(wire, file->stamp.state.bytes, LIMIT_EXACT_NUMBER);
        WIRE(wire, file->workload, LIMIT_WORKLOADS - 1);
        wire_require(wire, file == files->at || file->workload >= file[-1].workload);
        wire_index(wire, &file->index);
    }
}

static void wire_warnings(Wire *wire, Trace *trace, bool anonymous) {
    WIRE_LIST(wire, &trace->warnings);
    ARRAY_EACH (warning, &trace->warnings) {
        char *hidden = warning->damage ? "part of a file was unreadable"
                                       : "the words of this warning were left out with the paths";
        wire_text(wire, anonymous ? &hidden : &warning->message);
        WIRE(wire, warning->damage, 1);
    }
}

/* The folder that has all its files, as nearly as two of them tell. */
static char *origin_of(const Trace *trace, bool anonymous) {
    if (anonymous || trace->bundle_of)
        return memory_format("%s", anonymous ? UNNAMED_ORIGIN : trace->bundle_of);
    char *origin = path_folder(trace->files.at[0].stamp.real_path);
    while (strlen(origin) > 1 && !text_starts_with(ARRAY_LAST(&trace->files)->stamp.real_path, origin))
        path_ascend(&origin);
    return origin;
}

bool write_trace(Wire *wire, const SectionRequest *request) {
    Trace *trace = request->opened->trace;
    const bool anonymous = request->anonymous;
    char *origin = origin_of(trace, anonymous), *name = anonymous ? "anonymous" : trace->name;
    wire_files(wire, &trace->files, anonymous);
    wire_text(wire, &name);
    wire_text(wire, &origin);
    WIRE(wire, trace->peak_live_cores, LIMIT_CPUS);
    wire_warnings(wire, trace, anonymous);
    free(origin);
    return true;
}

/* What assembling says of the files gives way to what was said when they were read. */
void *read_trace(Wire *wire, const Opened *opened) {
    (void)opened;
    Discovery found = {0};
    wire_files(wire, &found.files, false);
    Trace *trace = wire->failed ? NULL : trace_from_files(&found, &(Error){0});
    discovery_free(&found);
    wire_require(wire, trace != NULL);
    if (!trace)
        return NULL;
    free(trace->name);
    ARRAY_EACH (warning, &trace->warnings)
        free(warning->message);
    ARRAY_FREE(&trace->warnings);
    wire_text(wire, &trace->name);
    wire_text(wire, &trace->bundle_of);
    WIRE(wire, trace->peak_live_cores, LIMIT_CPUS);
    wire_warnings(wire, trace, false);
    ARRAY_EACH (warning, &trace->warnings)
        trace->damaged |= warning->damage;
    return trace;
}

static void wire_kernel_facts(Wire *wire, KernelFacts *facts, size_t thread_count, bool anonymous) {
    char *name = wire_reads(wire) ? NULL : anonymous ? "" : facts->name;
    wire_text(wire, &name);
    if (wire_reads(wire)) {
        snprintf(facts->name, sizeof facts->name, "%s", name);
        free(name);
    }
    WIRE(wire, facts->parent_plus_one, thread_count);
    WIRE(wire, facts->born_ns, LIMIT_EXACT_NUMBER);
    WIRE_LIST(wire, &facts->stays);
    int64_t before_ns = 0;
    ARRAY_EACH (stay, &facts->stays) {
        WIRE_NEAR(wire, stay->start_ns, before_ns);
        WIRE_NEAR(wire, stay->end_ns, stay->start_ns);
        WIRE(wire, stay->cpu, LIMIT_CPUS - 1);
        WIRE(wire, stay->is_preempted, 1);
        before_ns = stay->end_ns;
        wire_require(wire, (uint64_t)before_ns < LIMIT_EXACT_NUMBER);
    }
}

bool write_kernel_facts(Wire *wire, const SectionRequest *request) {
    const Trace *trace = request->opened->trace;
    ARRAY_EACH (thread, &trace->threads)
        wire_kernel_facts(wire, &thread->kernel, trace->threads.count, request->anonymous);
    return true;
}

void read_kernel_facts(Wire *wire, Opened *opened) {
    ARRAY_EACH (thread, &opened->trace->threads)
        wire_kernel_facts(wire, &thread->kernel, opened->trace->threads.count, false);
    wire_require(wire, kernel_facts_settle(opened->trace));
}
