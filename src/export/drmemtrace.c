/* The drmemtrace format: a raw recording as an ordinary converted one, in a folder of its own. */
#include "base/checksum.h"
#include "base/compress.h"
#include "base/files.h"
#include "binary/modules_log.h"
#include "export/conversion.h"
#include "export/zip_writer.h"
#include "trace/kernel_log.h"
#include "trace/raw/process.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const ExportJob *job;
    char *draft;
    bool has_several; /* processes, so each has a folder */
    ARRAY(Conversion) conversions;
    size_t left_out;
} Export;

static bool cannot_write(const char *path, Error *error) {
    return FAIL(error, "%s: cannot write: %s", path, strerror(errno));
}

/* "/window.N", or nothing. */
static Word window_part(const TraceFile *file) {
    char *folder = path_folder(file->stamp.real_path);
    const Word window =
        is_window_folder(folder, &(uint32_t){0}) ? format_word("/%s", path_name(folder)) : (Word){""};
    free(folder);
    return window;
}

/* Takes both paths. A file that is missing, or that is there already, is no failure. */
static bool carry_over(char *from, char *to, Error *error) {
    const bool ok = access(from, F_OK) != 0 || access(to, F_OK) == 0 || file_copy(from, to, error);
    free(from);
    free(to);
    return ok;
}

/* With these, its functions have their names. */
static bool copy_side_files(const RawProcess *process, const char *home, Error *error) {
    const char *log_path = raw_process_log(process);
    char *folder = path_folder(log_path), *copy_path = memory_format("%s/raw/modules.log", home);
    ModulesLog from = {0}, to = {0};
    bool ok = access(copy_path, F_OK) == 0 ||
              (file_copy(log_path, copy_path, error) && modules_log_read(log_path, &from, error) &&
               modules_log_read(copy_path, &to, error));
    for (size_t i = 0; ok && i < 2 * MIN(from.modules.count, to.modules.count); i++)
        ok = carry_over(module_copy_path(&from.modules.at[i / 2], i % 2),
                        module_copy_path(&to.modules.at[i / 2], i % 2), error);
    ok = ok &&
         carry_over(memory_format("%s/funclist.log", folder), memory_format("%s/raw/funclist.log", home),
                    error) &&
         carry_over(memory_format("%s/encodings.bin", folder), memory_format("%s/raw/encodings.bin", home),
                    error);
    modules_log_free(&from);
    modules_log_free(&to);
    free(copy_path);
    free(folder);
    return ok;
}

/* A file that was converted before is copied. */
static bool plan_file(Export *export, const TraceFile *file) {
    Error *error = export->job->error;
    if (!file->index.histories.count || file->index.facts.unknown_instrs ||
        (file->process && !raw_process_log(file->process))) {
        export->left_out++;
        return true;
    }
    const char *name = path_name(file->path);
    char *source = process_folder(file->stamp.real_path),
         *home = memory_format("%s/%s", export->draft, export->has_several ? path_name(source) : "."),
         *folder = memory_format("%s/trace%s", home, window_part(file).text);
    bool ok = path_make_folders(folder, error);
    if (ok && file->process) {
        const char *ending = name + strlen(name);
        while (!text_starts_with(ending, ".raw"))
            ending--;
        ARRAY_PUSH(&export->conversions, (Conversion){file, memory_format("%s/%.*s.trace.zip", folder,
                                                                          (int)(ending - name), name)});
        ok = copy_side_files(file->process, home, error);
    } else if (ok) {
        ok = carry_over(memory_format("%s", file->path), memory_format("%s/%s", folder, name), error);
    }
    free(source);
    free(home);
    free(folder);
    return ok;
}

/* The two lists of when each thread came to a CPU */

static int by_time(const void *left, const void *right) {
    const ScheduleEntry *a = left, *b = right;
    if (a->timestamp_us != b->timestamp_us)
        return COMPARE(a->timestamp_us, b->timestamp_us);
    if (a->cpu != b->cpu)
        return COMPARE(a->cpu, b->cpu);
    return a->tid != b->tid ? COMPARE(a->tid, b->tid) : COMPARE(a->instrs, b->instrs);
}

static int by_cpu(const void *left, const void *right) {
    const ScheduleEntry *a = left, *b = right;
    return a->cpu != b->cpu ? COMPARE(a->cpu, b->cpu) : by_time(a, b);
}

/* Only the first of a thread's consecutive entries. Returns their bytes, and adds them to the checksum. */
static uint64_t put_entries(const ScheduleEntry *first, const ScheduleEntry *end, FILE *out,
                            Compression compression, uint32_t *crc) {
    FILE *packer = compress_into(out, compression);
    uint64_t bytes = 0;
    for (const ScheduleEntry *entry = first; entry < end; entry++) {
        if (entry > first && entry->tid == entry[-1].tid)
            continue;
        bytes += fwrite(entry, 1, sizeof *entry, packer);
        *crc = checksum_crc32(*crc, entry, sizeof *entry);
    }
    fclose(packer);
    return bytes;
}

static bool write_schedules(ScheduleEntries *entries, const char *folder, Error *error) {
    char *serial_path = memory_format("%s/serial_schedule.bin.gz", folder),
         *cpu_path = memory_format("%s/cpu_schedule.bin.zip", folder);
    const ScheduleEntry *end = entries->at + entries->count;
    NewFile serial;
    ZipWriter zip = {0};
    bool ok = new_file_open(&serial, serial_path, error);
    if (ok) {
        ARRAY_SORT(entries, by_time);
        put_entries(entries->at, end, serial.stream, COMPRESS_GZIP, &(uint32_t){0});
        ok = new_file_close(&serial, true, error) &&
             ((zip.out = fopen(cpu_path, "wbe")) || cannot_write(cpu_path, error));
    }
    ARRAY_SORT(entries, by_cpu);
    for (const ScheduleEntry *first = entries->at, *next = first; ok && first < end; first = next) {
        while (next < end && next->cpu == first->cpu)
            next++;
        uint32_t crc = 0;
        zip_begin_member(&zip, format_word("%" PRIu64, first->cpu));
        const uint64_t bytes = put_entries(first, next, zip.out, COMPRESS_DEFLATE, &crc);
        zip_end_member(&zip, bytes, crc);
    }
    ok = ok && (zip_finish(&zip) || cannot_write(cpu_path, error));
    free(serial_path);
    free(cpu_path);
    return ok;
}

static int by_path(const void *a, const void *b) {
    return strcmp(((const Conversion *)a)->path, ((const Conversion *)b)->path);
}

static bool write_each_schedule(Export *export) {
    ScheduleEntries entries = {0};
    bool ok = true;
    ARRAY_SORT(&export->conversions, by_path);
    ARRAY_EACH (conversion, &export->conversions) {
        ARRAY_EACH (entry, &conversion->sightings)
            ARRAY_PUSH(&entries, *entry);
        if (conversion < ARRAY_LAST(&export->conversions) &&
            paths_share_folder(conversion->path, conversion[1].path))
            continue;
        char *folder = path_folder(conversion->path);
        ok = ok && (!entries.count || write_schedules(&entries, folder, export->job->error));
        entries.count = 0;
        free(folder);
    }
    ARRAY_FREE(&entries);
    return ok;
}

static bool has_several_processes(const Trace *trace) {
    char *first = process_folder(trace->files.at->stamp.real_path);
    bool several = false;
    ARRAY_EACH (file, &trace->files) {
        char *folder = process_folder(file->stamp.real_path);
        several |= strcmp(folder, first) != 0;
        free(folder);
    }
    free(first);
    return several;
}

static bool check(const ExportRequest *request, Error *error) {
    const Trace *trace = request_trace(request);
    bool has_raw = false;
    ARRAY_EACH (file, &trace->files)
        has_raw |= file->process != NULL;
    if (!has_raw)
        return FAIL(error, "%s is converted already", trace->name);
    if (!request->path || trace->workload_count > 1)
        return FAIL_USAGE(error,
                          "a converted trace is a folder, of one workload; name a new one with --output");
    return access(request->path, F_OK) != 0 ||
           FAIL(error, "%s is there already; name a new folder", request->path);
}

static void tell(const Export *export) {
    const ExportJob *job = export->job;
    job_tell(job, "%s in %s%s", format_plural(export->conversions.count, "converted file").text,
             job->request->path, export->has_several ? ", with a folder for each process" : "");
    if (export->left_out)
        job_tell(job, "%s left out, since DynamoRIO's tools need the code of every instruction",
                 format_plural(export->left_out, "stream").text);
}

static bool write_drmemtrace(const ExportJob *job) {
    const Trace *trace = request_trace(job->request);
    const char *path = job->request->path;
    char *near_folder = path_nearest_existing(path),
         *drafts = memory_format("%s/" NEW_FILE_DRAFT_PREFIX "XXXXXX", near_folder);
    const bool has_drafts =
        job_may_write_in(job, near_folder, path) && (mkdtemp(drafts) || cannot_write(path, job->error));
    Export export = {job, memory_format("%s/whole", drafts), has_several_processes(trace)};
    bool ok = has_drafts;
    ARRAY_EACH (file, &trace->files)
        ok = ok && plan_file(&export, file);
    char *kernel_log = ok ? kernel_log_path(trace->files.at) : NULL;
    ok = ok && (!kernel_log ||
                carry_over(kernel_log, memory_format("%s/" KERNEL_LOG_NAME, export.draft), job->error));
    ok = ok &&
         (export.conversions.count ||
          FAIL(job->error, "the tracer saved the code of no stream, and DynamoRIO's tools need it")) &&
         convert_streams(job, export.conversions.at, export.conversions.count) &&
         write_each_schedule(&export) && path_make_folders(path, job->error) &&
         (rename(export.draft, path) == 0 || cannot_write(path, job->error));
    if (ok)
        tell(&export);
    else if (strstr(job->error->message, drafts)) /* which the user has never heard of */
        error_set(job->error, ERROR_FAILED, "%s: cannot write%s", path,
                  format_word("%s", strrchr(job->error->message, ':')).text);
    if (has_drafts)
        path_remove_all(drafts);
    ARRAY_EACH (conversion, &export.conversions) {
        free(conversion->path);
        ARRAY_FREE(&conversion->sightings);
    }
    ARRAY_FREE(&export.conversions);
    free(export.draft);
    free(drafts);
    free(near_folder);
    return ok;
}

const ExportFormat DRMEMTRACE_FORMAT = {"drmemtrace",
                                        ".drmemtrace",
                                        "a raw recording converted, for DynamoRIO's tools",
                                        .check = check,
                                        .write = write_drmemtrace,
                                        .fills_folder = true,
                                        .needs_records = true};
