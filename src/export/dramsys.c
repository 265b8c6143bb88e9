/* The dramsys format: a text file of loads, stores and timestamps for each thread. */
#include "export/hex.h"
#include "export/parts.h"
#include "model/timeline/instr_ranges.h"

#include <dirent.h>
#include <inttypes.h>
#include <string.h>

#define NAME_PREFIX "dramsys.trace."

/* Nearly every count and size has one or two digits. */
static inline char *put_small(char *at, uint64_t value) {
    if (value >= 100)
        return put_decimal(at, value);
    at[0] = (char)('0' + value / 10);
    at += value >= 10;
    at[0] = (char)('0' + value % 10);
    return at + 1;
}

static inline char *put_access(char *at, uint64_t instrs_before, const Record *record,
                               Architecture architecture) {
    at = put_small(at, instrs_before);
    *at++ = ',';
    *at++ = record->type == RECORD_LOAD ? 'r' : 'w';
    *at++ = ',';
    at = put_small(at, record->size);
    *at++ = ',';
    at = put_hex(at, address_untagged(architecture, record_value(record)));
    *at++ = '\n';
    return at;
}

static char *put_timestamp(char *at, uint64_t timestamp_us) {
    *at++ = '<';
    at = put_decimal(at, timestamp_us);
    *at++ = '>';
    *at++ = '\n';
    return at;
}

static void print_heading(Part *part) {
    part->at = stpcpy(part->at, "# instruction count,read/write,data size,data address\n# <timestamp>\n");
}

static void print_range_start(void *context, const PassPlace *place) {
    Part *part = context;
    if (place->range->from && place->thread->has_timestamps)
        part->at = put_timestamp(part_make_room(part, part->at), place->timestamp_us);
}

static bool print_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    const Architecture architecture = place->thread->architecture;
    uint64_t *instrs_since_access = part->state;
    char *at = part->at;
    uint64_t instrs = *instrs_since_access;
    if (record_is_marker(records, MARKER_TIMESTAMP))
        at = put_timestamp(part_make_room(part, at), place->timestamp_us);
    for (const Record *record = records; record < records + count; record++) {
        instrs += record_is_instruction(record);
        if (record->type <= RECORD_STORE) {
            at = put_access(part_make_room(part, at), instrs - (instrs > 0), record, architecture);
            instrs = 0;
        }
    }
    part->at = at;
    *instrs_since_access = instrs;
    return part_goes_on(part);
}

/* A thread whose pid and tid an earlier one has also gets its label, whichever threads are chosen. */
static void plan_parts(Parts *parts, const ExportRequest *request) {
    const Trace *trace = request_trace(request);
    Map process_numbers = {0}, seen = {0};
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        const Thread *thread = &trace->threads.at[id];
        const uint64_t pid = thread->history.facts.pid, tid = thread->history.facts.tid;
        uint64_t *process = map_at(&process_numbers, pid);
        *process = *process ? *process : process_numbers.count;
        const bool recurs = (*map_at(&seen, *process << 48 ^ tid))++ > 0;
        Part part = {0};
        scope_instr_ranges(request->excerpts[0].timeline, &request->excerpts[0].scope, id, &part.ranges);
        if (part.ranges.count == 0)
            continue;

        part.folder = request->path ? memory_format("%s", request->path)
                                    : memory_format(NAME_PREFIX "%" PRIu64 ".dir", pid);
        part.path = memory_format("%s/" NAME_PREFIX "%" PRIu64 ".%" PRIu64 "%s%s.trace", part.folder, pid,
                                  tid, recurs ? "-" : "", recurs ? thread->label : "");
        ARRAY_PUSH(parts, part);
    }
    map_free(&process_numbers);
    map_free(&seen);
}

static size_t count_memory_traces(const char *folder) {
    size_t count = 0;
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        count += text_starts_with(entry->d_name, NAME_PREFIX) && text_ends_with(entry->d_name, ".trace");
    if (listing)
        closedir(listing);
    return count;
}

static void describe(const Parts *parts, const ExportRequest *request, Text *note) {
    bool one_folder = true;
    ARRAY_EACH (part, parts)
        one_folder = one_folder && strcmp(part->folder, parts->at[0].folder) == 0;
    text_append(note, "%s in ", format_plural(parts->count, "memory trace").text);
    text_append_printable(note, one_folder ? parts->at[0].folder : NAME_PREFIX "*.dir");
    const size_t present = one_folder ? count_memory_traces(parts->at[0].folder) : 0;
    if (present > parts->count)
        text_append(note, ", beside %zu from an earlier export", present - parts->count);
    if (request->excerpt_count > 1)
        text_append(note, ", chosen by the first of the two schedules");
}

static bool write_dramsys(const ExportJob *job) {
    static const PartFormat PRINTER = {"Writing memory traces", sizeof(uint64_t), print_heading,
                                       print_range_start, print_records};
    Parts parts = {0};
    plan_parts(&parts, job->request);
    const bool ok =
        (parts.count ||
         FAIL(job->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        parts_write(job, &parts, &PRINTER, job->request->path ? job->request->path : ".");
    if (ok)
        describe(&parts, job->request, job->note);
    parts_free(&parts);
    return ok;
}

const ExportFormat DRAMSYS_FORMAT = {"dramsys",
                                     ".dir",
                                     "memory traces for a research player built on DRAMSys",
                                     .write = write_dramsys,
                                     .takes = TAKES_EXCERPT | TAKES_TWO_SCHEDULES,
                                     .fills_folder = true,
                                     .needs_records = true};
