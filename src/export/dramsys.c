/* The dramsys format: a text file of loads, stores and timestamps for each thread. */
#include "base/files.h"
#include "export/writer.h"
#include "model/instr_ranges.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define NAME_PREFIX "dramsys.trace."

enum { BUFFER_BYTES = 1 << 18, LINE_MOST_BYTES = 64 };

typedef struct {
    ThreadId thread;
    InstrRanges ranges;
    uint64_t cost_bytes;
    char *folder, *path, *draft_path;
    FILE *out; /* these while it is being written */
    char *buffer, *at;
    uint64_t instrs_since_access;
} Part;

typedef struct {
    const Trace *trace;
    Task *task;
    ARRAY(Part) parts;
} Plan;

/* Nearly every count and size has one or two digits. */
static inline char *put_small(char *at, uint64_t value) {
    if (value >= 100)
        return put_decimal(at, value);
    at[0] = (char)('0' + value / 10);
    at += value >= 10;
    at[0] = (char)('0' + value % 10);
    return at + 1;
}

/* Spreads the eight nibbles over eight bytes, the highest first in memory, and makes digits of them all. */
static inline uint64_t hex_digits(uint32_t value) {
    uint64_t nibbles = value;
    nibbles = (nibbles | nibbles << 16) & UINT64_C(0x0000ffff0000ffff);
    nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00ff00ff00ff00ff);
    nibbles = (nibbles | nibbles << 4) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    const uint64_t each = UINT64_C(0x0101010101010101), letters = (nibbles + 6 * each) >> 4 & each;
    return __builtin_bswap64(nibbles + '0' * each + letters * ('a' - '9' - 1));
}

/* Always stores 16 bytes. */
static inline char *put_hex(char *at, uint64_t value) {
    const int zeros = __builtin_clzll(value | 1) / 4;
    value <<= 4 * zeros;
    const uint64_t digits[2] = {hex_digits((uint32_t)(value >> 32)), hex_digits((uint32_t)value)};
    memcpy(at, digits, sizeof digits);
    return at + sizeof digits - zeros;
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

/* Leaves room for a line. */
static char *make_room(const Part *part, char *at) {
    if (at < part->buffer + BUFFER_BYTES)
        return at;
    fwrite(part->buffer, 1, (size_t)(at - part->buffer), part->out);
    return part->buffer;
}

static bool cannot_write(const char *path, Error *error) {
    return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
}

static bool open_draft(void *context, Error *error) {
    Part *part = context;
    part->out = fopen(part->draft_path, "we");
    if (!part->out)
        return cannot_write(part->path, error);
    part->buffer = NEW(char, BUFFER_BYTES + LINE_MOST_BYTES);
    part->at = stpcpy(part->buffer, "# instruction count,read/write,data size,data address\n# <timestamp>\n");
    return true;
}

static void print_range_start(void *context, const PassPlace *place) {
    Part *part = context;
    if (place->range->from && place->thread->has_timestamps)
        part->at = put_timestamp(make_room(part, part->at), place->timestamp_us);
}

static bool print_records(void *context, const PassPlace *place, const Record *records, size_t count) {
    Part *part = context;
    const Architecture architecture = place->thread->architecture;
    char *at = part->at;
    uint64_t instrs = part->instrs_since_access;
    if (record_is_marker(records, MARKER_TIMESTAMP))
        at = put_timestamp(make_room(part, at), place->timestamp_us);
    for (const Record *record = records; record < records + count; record++) {
        instrs += record_is_instruction(record);
        if (record->type <= RECORD_STORE) {
            at = put_access(make_room(part, at), instrs - (instrs > 0), record, architecture);
            instrs = 0;
        }
    }
    part->at = at;
    part->instrs_since_access = instrs;
    return !ferror_unlocked(part->out);
}

static bool close_draft(void *context, Error *error) {
    Part *part = context;
    fwrite(part->buffer, 1, (size_t)(part->at - part->buffer), part->out);
    free(part->buffer);
    const bool written = !ferror(part->out);
    return (fclose(part->out) == 0 && written) || cannot_write(part->path, error);
}

static Route route_of(Part *part) {
    return (Route){part->ranges.at, part->ranges.count, part};
}

static int costliest_first(const void *a, const void *b) {
    return COMPARE(((const Part *)b)->cost_bytes, ((const Part *)a)->cost_bytes);
}

/* A thread whose pid and tid an earlier one has also gets its label, whichever threads are chosen. */
static void plan_parts(Plan *plan, const ExportRequest *request) {
    Map process_numbers = {0}, seen = {0};
    for (ThreadId id = 0; id < plan->trace->threads.count; id++) {
        const Thread *thread = &plan->trace->threads.at[id];
        const uint64_t pid = thread->history.facts.pid, tid = thread->history.facts.tid;
        uint64_t *process = map_at(&process_numbers, pid);
        *process = *process ? *process : process_numbers.count;
        const bool recurs = (*map_at(&seen, *process << 48 ^ tid))++ > 0;
        Part part = {.thread = id};
        scope_instr_ranges(request->excerpts[0].timeline, &request->excerpts[0].scope, id, &part.ranges);
        if (part.ranges.count == 0)
            continue;
        const Route route = route_of(&part);
        part.cost_bytes = route_cost_bytes(plan->trace, &route);
        part.folder = request->path ? memory_format("%s", request->path)
                                    : memory_format(NAME_PREFIX "%" PRIu64 ".dir", pid);
        part.path = memory_format("%s/" NAME_PREFIX "%" PRIu64 ".%" PRIu64 "%s%s.trace", part.folder, pid,
                                  tid, recurs ? "-" : "", recurs ? thread->label : "");
        ARRAY_PUSH(&plan->parts, part);
    }
    map_free(&process_numbers);
    map_free(&seen);
    ARRAY_SORT(&plan->parts, costliest_first);
}

static bool publish(const Plan *plan, Error *error) {
    ARRAY_EACH (part, &plan->parts)
        if (!path_may_replace(part->path, error) || !path_make_folders(part->folder, error))
            return false;
    ARRAY_EACH (part, &plan->parts)
        if (rename(part->draft_path, part->path) != 0)
            return cannot_write(part->path, error);
    return true;
}

/* The files wait in a hidden folder until the last is complete, so a failure leaves none of them. */
static bool write_parts(Plan *plan, const char *near_folder, Error *error) {
    char *drafts = memory_format("%s/" NEW_FILE_DRAFT_PREFIX "XXXXXX", near_folder);
    bool ok = mkdtemp(drafts) || cannot_write(plan->parts.at[0].folder, error);
    if (ok) {
        static const Visitor PRINTER = {open_draft, print_range_start, print_records, close_draft};
        ARRAY(Route) routes = {0};
        ARRAY_EACH (part, &plan->parts) {
            part->draft_path = memory_format("%s/%" PRIu32, drafts, part->thread);
            ARRAY_PUSH(&routes, route_of(part));
        }
        ok = pass_run(plan->trace, routes.at, routes.count, &PRINTER, "Writing memory traces", plan->task,
                      error) &&
             publish(plan, error);
        ARRAY_FREE(&routes);
        ARRAY_EACH (part, &plan->parts)
            unlink(part->draft_path);
        rmdir(drafts);
    }
    free(drafts);
    return ok;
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

static void describe(const Plan *plan, const ExportRequest *request, Text *note) {
    bool one_folder = true;
    ARRAY_EACH (part, &plan->parts)
        one_folder = one_folder && strcmp(part->folder, plan->parts.at[0].folder) == 0;
    text_append(note, "%s in ", format_plural(plan->parts.count, "memory trace").text);
    text_append_printable(note, one_folder ? plan->parts.at[0].folder : NAME_PREFIX "*.dir");
    const size_t present = one_folder ? count_memory_traces(plan->parts.at[0].folder) : 0;
    if (present > plan->parts.count)
        text_append(note, ", beside %zu from an earlier export", present - plan->parts.count);
    if (request->excerpt_count > 1)
        text_append(note, ", chosen by the first of the two schedules");
}

static bool write_dramsys(const ExportJob *job) {
    const char *path = job->request->path ? job->request->path : ".";
    Plan plan = {.trace = request_trace(job->request), .task = job->task};
    plan_parts(&plan, job->request);
    char *near_folder = path_nearest_existing(path);
    const bool ok =
        (plan.parts.count ||
         FAIL(job->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        job_may_write_in(job, near_folder, path) && write_parts(&plan, near_folder, job->error);
    if (ok)
        describe(&plan, job->request, job->note);
    ARRAY_EACH (part, &plan.parts) {
        ARRAY_FREE(&part->ranges);
        free(part->folder);
        free(part->path);
        free(part->draft_path);
    }
    ARRAY_FREE(&plan.parts);
    free(near_folder);
    return ok;
}

const ExportFormat DRAMSYS_FORMAT = {"dramsys", ".dir",
                                     "a folder of memory traces for DRAMSys, one per thread",
                                     .write = write_dramsys, .fills_folder = true};
