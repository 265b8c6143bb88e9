#include "view/reports/reports.h"

#include "model/tables/tables.h"
#include "trace/containers/stream.h"
#include "view/table.h"

#include <inttypes.h>
#include <time.h>

Word trace_date(const Trace *trace) {
    Word date = {""};
    struct tm parts;
    const time_t seconds = (time_t)((trace->first_timestamp_us - UNIX_EPOCH_TIMESTAMP_US) / 1000000);
    if (trace->first_timestamp_us > UNIX_EPOCH_TIMESTAMP_US && trace->times_real &&
        gmtime_r(&seconds, &parts))
        strftime(date.text, sizeof date.text, "%Y-%m-%d %H:%M:%S UTC", &parts);
    return date;
}

static void report_format(Page *page, const Trace *trace) {
    static const struct {
        uint64_t bits;
        const char *words;
    } TRAITS[] = {{FILE_TYPE_CORE_SHARDED, "core-sharded"},
                  {FILE_TYPE_FILTERED, "filtered"},
                  {FILE_TYPE_NO_DATA, "no loads or stores"},
                  {FILE_TYPE_KERNEL, "with kernel code"},
                  {FILE_TYPE_SYNTHETIC_ISA, "synthetic instruction set"},
                  {FILE_TYPE_WHOLE_SYSTEM, "whole system"}};
    uint64_t bytes = 0, containers[2] = {0, 0}; /* converted and raw */
    ARRAY_EACH (file, &trace->files) {
        bytes += file->stamp.state.bytes;
        containers[file->index.facts.is_raw] |=
            file->index.chunks.count ? BIT(file->index.facts.container) : 0;
    }
    Text text = {0};
    for (size_t raw = 0; raw < COUNT_OF(containers); raw++)
        for (Container container = CONTAINER_NONE; container <= CONTAINER_ZLIB; container++)
            if (containers[raw] & BIT(container))
                text_append(&text, ", %s%s", raw ? "raw " : "", container_name(container));
    page_fact(page, "Files", "%s, %s%s", format_count(trace->files.count).text,
              format_bytes((double)bytes).text, text_string(&text));
    text.count = 0;
    if (architecture_of(trace->type_bits) != ARCH_UNKNOWN)
        text_append(&text, ", %s", trace_architectures(trace).text);
    for (size_t i = 0; i < COUNT_OF(TRAITS); i++)
        if (trace->type_bits & TRAITS[i].bits)
            text_append(&text, ", %s", TRAITS[i].words);
    page_fact(page, "Format", "version %" PRIu32 "%s%s", trace->version, text_string(&text),
              trace_times_estimated(trace) ? "; one timestamp per buffer, so recorded times are estimated"
                                           : "");
    ARRAY_FREE(&text);
}

static void report_cpus(Page *page, const Trace *trace) {
    if (trace->core_sharded) {
        page_fact(page, "CPUs", "%s, a file each", format_plural(trace->files.count, "simulated core").text);
        return;
    }
    if (!trace->cpus_known) {
        page_fact(page, "CPUs", "unknown%s",
                  trace->peak_live_cores
                      ? format_word("; at most %u were in use at once", trace->peak_live_cores).text
                      : "");
        return;
    }
    Text text = {0};
    const CpuPlace *cpus = trace->cpus.at;
    for (size_t first = 0, last; first < trace->cpus.count; first = last + 1) {
        for (last = first; last + 1 < trace->cpus.count && cpus[last + 1].cpu == cpus[last].cpu + 1 &&
                           cpus[last + 1].node == cpus[first].node;)
            last++;
        text_append(&text, "%s%u", first ? ", " : "", cpus[first].cpu);
        if (last > first)
            text_append(&text, "-%u", cpus[last].cpu);
        if (last + 1 == trace->cpus.count || cpus[last + 1].node != cpus[last].node)
            text_append(&text, " on node %u", cpus[first].node);
    }
    page_fact(page, "CPUs", "%zu: %s", trace->cpus.count, text.at);
    ARRAY_FREE(&text);
}

void report_trace(Page *page, const Trace *trace) {
    page_heading(page, trace->name, trace_date(trace).text);
    if (trace->bundle_of)
        page_fact(page, "Bundle of", "%s",
                  trace_is_anonymous(trace) ? "a trace whose names and paths were left out"
                                            : trace->bundle_of);
    report_format(page, trace);
    report_cpus(page, trace);
    page_fact(page, "Threads", "%s%s", format_count(trace->threads.count).text,
              trace->workload_count > 1 ? format_word(" in %u workloads", trace->workload_count).text : "");
    if (trace->times_real)
        page_fact(page, "Duration", "%s, with tracing overhead",
                  format_duration((double)trace->duration_us * NS_PER_US).text);
    page_fact(page, "Instructions", "%s%s", format_count(trace->total.instrs).text,
              trace->kernel_instrs
                  ? format_word(", %s in the kernel", format_count(trace->kernel_instrs).text).text
                  : "");
    if (trace->unfiltered_instrs)
        page_fact(page, "Before filtering", "%s",
                  format_plural(trace->unfiltered_instrs, "instruction").text);
    page_fact(page, "Loads, stores", "%s and %s", format_count(trace->total.loads).text,
              format_count(trace->total.stores).text);
    page_fact(page, "System calls", "%s; %s may block", format_count(trace->syscalls).text,
              format_count(trace->maybe_blocking).text);
    if (trace->timestamps)
        page_fact(page, "Timestamps", "%s, from %" PRIu64 "%s", format_count(trace->timestamps).text,
                  trace->first_timestamp_us,
                  trace->times_real ? "" : "; made up by the scheduler, not measured");
    else
        page_fact(page, "Timestamps", "none");
    page_heading(page, "Threads", "");
    report_table(page, info_table(trace), SIZE_MAX);
}
