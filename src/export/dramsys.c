/* The dramsys format: a text file of loads, stores and timestamps for each thread. */
#include "base/files.h"
#include "export/writer.h"
#include "trace/reader.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define NAME_PREFIX "dramsys.trace."

enum { BUFFER_BYTES = 1 << 18, LINE_MOST_BYTES = 64 };

/* The instructions between two positions. */
typedef struct {
    uint64_t from, to;
} Stretch;

typedef struct {
    ThreadId thread;
    ARRAY(Stretch) stretches;
    uint64_t cost_bytes;
    char *folder, *path, *draft_path;
} Part;

typedef struct {
    const Trace *trace;
    Task *task;
    ARRAY(Part) parts;
    FirstError failure;
} Plan;

typedef struct {
    FILE *out;
    char *buffer, *at;
    uint64_t position, instrs_since_access, timestamp_us;
    bool clock_wraps;
} Printer;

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

static inline char *put_access(char *at, uint64_t instrs_before, const Record *record) {
    at = put_small(at, instrs_before);
    *at++ = ',';
    *at++ = record->type == RECORD_LOAD ? 'r' : 'w';
    *at++ = ',';
    at = put_small(at, record->size);
    *at++ = ',';
    at = put_hex(at, record_value(record));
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
static char *make_room(Printer *printer, char *at) {
    if (at < printer->buffer + BUFFER_BYTES)
        return at;
    fwrite(printer->buffer, 1, (size_t)(at - printer->buffer), printer->out);
    return printer->buffer;
}

static uint64_t next_timestamp(Printer *printer, const Record *marker) {
    const int32_t step_us = (int32_t)(marker->value_low - (uint32_t)printer->timestamp_us);
    printer->timestamp_us =
        printer->clock_wraps ? printer->timestamp_us + (uint64_t)(int64_t)step_us : record_value(marker);
    return printer->timestamp_us;
}

/* False once it meets the instruction after position `to`. */
static bool print_batch(Printer *printer, Batch batch, uint64_t to) {
    char *at = printer->at;
    uint64_t position = printer->position, last_access = position - printer->instrs_since_access;
    for (const Record *record = batch.at; record < batch.at + batch.count && position <= to; record++) {
        position += record_is_instruction(record);
        if (record->type <= RECORD_STORE) {
            const uint64_t instrs = position - last_access;
            at = put_access(make_room(printer, at), instrs - (instrs > 0), record);
            last_access = position;
        } else if (record_is_marker(record, MARKER_TIMESTAMP)) {
            at = put_timestamp(make_room(printer, at), next_timestamp(printer, record));
        }
    }
    printer->at = at;
    printer->position = MIN(position, to);
    printer->instrs_since_access = printer->position - last_access;
    return position <= to;
}

static bool print_stretch(Printer *printer, Reader *reader, const Thread *thread, Stretch stretch,
                          Error *error) {
    const size_t span = stretch.from ? span_at_position(thread, stretch.from) : 0;
    printer->position = stretch.from;
    printer->timestamp_us = column_get(&thread->history.timestamp_us, span);
    if (stretch.from)
        printer->at = put_timestamp(make_room(printer, printer->at), printer->timestamp_us);
    if (!reader_seek(reader, stretch.from, error))
        return false;
    Batch batch;
    do {
        if (!reader_next(reader, &batch, error))
            return false;
    } while (batch.count && print_batch(printer, batch, stretch.to) && !ferror(printer->out));
    return true;
}

static bool print_part(const Plan *plan, const Part *part, FILE *out, Error *error) {
    const Thread *thread = &plan->trace->threads.at[part->thread];
    Printer printer = {.out = out, .buffer = NEW(char, BUFFER_BYTES + LINE_MOST_BYTES)};
    printer.at =
        stpcpy(printer.buffer, "# instruction count,read/write,data size,data address\n# <timestamp>\n");
    printer.clock_wraps =
        thread->extents.count && plan->trace->files.at[thread->extents.at[0].file].index.facts.narrow;
    Reader *reader = reader_new(plan->trace, part->thread, plan->task);
    bool ok = true;
    ARRAY_EACH (stretch, &part->stretches)
        ok = ok && print_stretch(&printer, reader, thread, *stretch, error);
    fwrite(printer.buffer, 1, (size_t)(printer.at - printer.buffer), out);
    reader_free(reader);
    free(printer.buffer);
    return ok;
}

static bool cannot_write(const char *path, Error *error) {
    return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
}

static bool write_draft(const Plan *plan, const Part *part, Error *error) {
    FILE *out = fopen(part->draft_path, "we");
    if (!out)
        return cannot_write(part->path, error);
    const bool printed = print_part(plan, part, out, error), written = !ferror(out);
    return (fclose(out) == 0 && written) ? printed : cannot_write(part->path, error);
}

static void write_part(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Plan *plan = context;
    Error error;
    if (!plan->failure.failed && !write_draft(plan, &plan->parts.at[item], &error))
        first_error_offer(&plan->failure, &error);
}

static Part part_of_thread(const Excerpt *excerpt, ThreadId id) {
    const Trace *trace = excerpt->timeline->schedule->trace;
    Part part = {.thread = id};
    for (SliceIterator each = iterator_begin(&excerpt->timeline->threads[id], &excerpt->scope);
         iterator_next(&each);) {
        if (part.stretches.count && ARRAY_LAST(&part.stretches)->to == each.part.first_instr)
            ARRAY_LAST(&part.stretches)->to = slice_end_instr(&each.part);
        else if (each.part.instrs || thread_instrs(&trace->threads.at[id]) == 0)
            ARRAY_PUSH(&part.stretches, (Stretch){each.part.first_instr, slice_end_instr(&each.part)});
    }
    if (part.stretches.count)
        part.cost_bytes =
            reader_cost_bytes(trace, id, part.stretches.at[0].from, ARRAY_LAST(&part.stretches)->to);
    return part;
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
        Part part = part_of_thread(&request->excerpts[0], id);
        if (part.stretches.count == 0)
            continue;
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

/* The folder itself, or the one in which it will be created. The caller frees it. */
static char *nearest_existing(const char *path) {
    char *folder = memory_format("%s", path);
    while (access(folder, F_OK) != 0 && strcmp(folder, ".") != 0 && strcmp(folder, "/") != 0) {
        char *parent = path_folder(folder);
        free(folder);
        folder = parent;
    }
    return folder;
}

static bool publish(const Plan *plan, Error *error) {
    ARRAY_EACH (part, &plan->parts)
        if (!path_make_folders(part->folder, error))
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
        uint64_t total_bytes = 0;
        ARRAY_EACH (part, &plan->parts) {
            part->draft_path = memory_format("%s/%" PRIu32, drafts, part->thread);
            total_bytes += part->cost_bytes;
        }
        task_begin(plan->task, "Writing memory traces", total_bytes, true);
        task_for_each(plan->task, plan->parts.count, write_part, plan);
        ok = first_error_check(&plan->failure, plan->task, error) && publish(plan, error);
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

bool dramsys_write(const Job *job) {
    const char *path = job->request->path ? job->request->path : ".";
    Plan plan = {.trace = request_trace(job->request), .task = job->task};
    plan_parts(&plan, job->request);
    char *near_folder = nearest_existing(path);
    const bool ok =
        (plan.parts.count ||
         FAIL(job->error, "the chosen threads run no instructions in that range on those CPUs")) &&
        job_may_write_in(job, near_folder, path) && write_parts(&plan, near_folder, job->error);
    if (ok)
        describe(&plan, job->request, job->note);
    ARRAY_EACH (part, &plan.parts) {
        ARRAY_FREE(&part->stretches);
        free(part->folder);
        free(part->path);
        free(part->draft_path);
    }
    ARRAY_FREE(&plan.parts);
    free(near_folder);
    return ok;
}
