#include "trace/raw/process.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/map.h"
#include "base/sort.h"
#include "base/units.h"
#include "binary/code_image.h"
#include "trace/discover.h"
#include "trace/raw/entries.h"

#include <dirent.h>
#include <glob.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

/* A file that was tried as some module's binary. */
typedef struct {
    char *path;
    CodeImage *image; /* or NULL */
} Candidate;

typedef struct {
    const Candidate *candidate; /* the one that fits, or else the first that is there; or NULL */
    bool fits, is_copy;
} Choice;

/* As in encodings.bin, where the bytes follow. */
typedef struct {
    uint64_t bytes, number, address;
} GeneratedBlock;

struct RawProcess {
    RawProcesses *all;
    char *folder, *log_path, *obstacle;
    ModulesLog log;
    RawProcess *lender; /* of the modules: itself, a relative, or NULL */
    Choice *choices;    /* by module of its own log; NULL until they are made */
    uint64_t stamp;
    uint64_t stack; /* near its first thread's; 0 until that is looked for */
    bool exited,
        lacks_generated; /* the second: encodings.bin was never written, or its start is a parent's */
    Text encodings;
    Map generated; /* by number: the block's place in `encodings`, plus 1 */
};

struct RawProcesses {
    atomic_size_t users;
    SearchFolders folders;
    ARRAY(RawProcess *) processes;
    ARRAY(Candidate *) candidates;
    Map process_places, candidate_places; /* plus 1; by a hash of the folder, and by inode */
};

RawProcesses *raw_processes_new(SearchFolders folders) {
    RawProcesses *processes = NEW(RawProcesses, 1);
    *processes = (RawProcesses){1, folders};
    return processes;
}

void raw_processes_release(RawProcesses *processes) {
    if (--processes->users > 0)
        return;
    ARRAY_EACH (each, &processes->processes) {
        RawProcess *process = *each;
        modules_log_free(&process->log);
        ARRAY_FREE(&process->encodings);
        map_free(&process->generated);
        free(process->choices);
        free(process->folder);
        free(process->log_path);
        free(process->obstacle);
        free(process);
    }
    ARRAY_EACH (candidate, &processes->candidates) {
        code_image_free((*candidate)->image);
        free((*candidate)->path);
        free(*candidate);
    }
    ARRAY_FREE(&processes->processes);
    ARRAY_FREE(&processes->candidates);
    map_free(&processes->process_places);
    map_free(&processes->candidate_places);
    free(processes);
}

RawProcess *raw_process_share(RawProcess *process) {
    if (process)
        process->all->users++;
    return process;
}

void raw_process_release(RawProcess *process) {
    if (process)
        raw_processes_release(process->all);
}

/* The logs */

/* A child that was forked after its parent first wrote the file goes on where the parent was, with no header.
 */
static void read_generated(RawProcess *process) {
    enum { NEWEST_VERSION = 1 };
    char *path = memory_format("%s/encodings.bin", process->folder);
    const bool is_there = file_read_all(path, &process->encodings, &(Error){0});
    free(path);
    const Text *file = &process->encodings;
    uint64_t version = UINT64_MAX;
    if (file->count >= sizeof version)
        memcpy(&version, file->at, sizeof version);
    process->lacks_generated = !process->exited || (is_there && version > NEWEST_VERSION);
    GeneratedBlock block;
    for (size_t at = version > NEWEST_VERSION ? 0 : (version + 1) * sizeof version;
         at + sizeof block <= file->count; at += block.bytes) {
        memcpy(&block, file->at + at, sizeof block);
        if (block.bytes < sizeof block || block.bytes > file->count - at)
            break;
        *map_at(&process->generated, block.number) = at + 1;
    }
    process->stamp = checksum_crc32(process->lacks_generated, text_string(file), file->count);
}

static void read_log(RawProcess *process) {
    struct stat status;
    Error error;
    process->log_path = memory_format("%s/modules.log", process->folder);
    if (stat(process->log_path, &status) != 0) {
        process->obstacle = memory_format("there is no modules.log beside it to list its binaries");
        return;
    }
    process->exited = status.st_size > 0;
    process->lender = process->exited ? process : NULL;
    if (process->exited && !modules_log_read(process->log_path, &process->log, &error))
        process->obstacle = memory_format("%s: %s", process->log_path, error.message);
    else if (process->log.bad_rows)
        process->obstacle = memory_format("%s: %s made no sense", process->log_path,
                                          format_plural(process->log.bad_rows, "row").text);
}

static RawProcess *process_in(RawProcesses *processes, const char *folder) {
    uint64_t *place = map_at(&processes->process_places, checksum_hash_text(0, folder));
    if (!*place) {
        RawProcess *process = NEW(RawProcess, 1);
        *process = (RawProcess){processes, memory_format("%s", folder)};
        read_log(process);
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): it holds pointers */
        ARRAY_PUSH(&processes->processes, process);
        *place = processes->processes.count;
    }
    return processes->processes.at[*place - 1];
}

/* Relatives */

typedef ARRAY(uint64_t) Addresses;

/* Those in the upper half of memory, where the libraries and stacks lie, in order. */
static Addresses first_addresses(const char *stream_path) {
    Entries entries;
    Addresses addresses = {0};
    entries_open(&entries, stream_path, &(Error){0});
    for (size_t i = 0; i < MIN((size_t)(entries.end - entries.at), ENTRIES_IN_SIGHT); i++)
        if (entries.at[i] >> 46 == 1)
            ARRAY_PUSH(&addresses, entries.at[i]);
    entries_free(&entries);
    ARRAY_SORT_BY_KEY(&addresses);
    return addresses;
}

static uint64_t distance_between(const Addresses *addresses, uint64_t landmark) {
    size_t above;
    BISECT(above, i, 0, addresses->count, addresses->at[i] < landmark);
    return MIN(above < addresses->count ? addresses->at[above] - landmark : BIT(47),
               above ? landmark - addresses->at[above - 1] : BIT(47));
}

/* Where its first thread's stack lies, or 0. */
static uint64_t find_stack(const RawProcess *process) {
    char *home = path_folder(process->folder);
    const char *pid = pid_in_name(home);
    uint64_t stack = 0;
    DIR *listing = pid ? opendir(process->folder) : NULL;
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!tid_in_name(entry->d_name) ||
            strtoull(tid_in_name(entry->d_name), NULL, 10) != strtoull(pid, NULL, 10))
            continue;
        char *path = memory_format("%s/%s", process->folder, entry->d_name);
        Addresses addresses = first_addresses(path);
        stack = addresses.count ? *ARRAY_LAST(&addresses) : 0;
        ARRAY_FREE(&addresses);
        free(path);
    }
    if (listing)
        closedir(listing);
    free(home);
    return stack;
}

/* Stacks are placed within a range that is 64 times as narrow. */
static uint64_t distance_to(RawProcess *other, const Addresses *addresses) {
    other->stack = other->stack ? other->stack : find_stack(other) | 1;
    uint64_t least = 64 * distance_between(addresses, other->stack);
    ARRAY_EACH (module, &other->log.modules)
        least = MIN(least, distance_between(addresses, module->base));
    return least;
}

/* For the raw folders of the same program's other processes; NULL if the names do not tell. */
static char *pattern_of_namesakes(const char *stream_path) {
    char *folder = process_folder(stream_path);
    const char *pid = pid_in_name(folder);
    Text pattern = {0};
    for (const char *at = folder; pid && at < pid; at++)
        text_append(&pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    if (pid)
        text_append(&pattern, "[0-9]*.[0-9]*.dir/raw");
    free(folder);
    return pattern.at;
}

/* A fork keeps every address, while each exec lays the libraries somewhere new within a terabyte. So a
 * relative is a run of the same program whose libraries or stack lie near the data that this process touches.
 */
static void find_relative(RawProcess *process, const char *stream_path) {
    uint64_t nearest = UINT64_C(64) << 20;
    char *pattern = pattern_of_namesakes(stream_path);
    Addresses addresses = first_addresses(stream_path);
    glob_t folders = {0};
    if (addresses.count && pattern)
        glob(pattern, 0, NULL, &folders); /* NOLINT(concurrency-mt-unsafe): only for patterns with a tilde */
    for (size_t i = 0; i < folders.gl_pathc; i++) {
        RawProcess *other = process_in(process->all, folders.gl_pathv[i]);
        const uint64_t distance =
            other->obstacle || !other->exited ? UINT64_MAX : distance_to(other, &addresses);
        process->lender = distance < nearest ? other : process->lender;
        nearest = MIN(nearest, distance);
    }
    globfree(&folders);
    ARRAY_FREE(&addresses);
    free(pattern);
}

/* Binaries */

static const Candidate *candidate_at(RawProcesses *processes, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    uint64_t *place = map_at(&processes->candidate_places,
                             checksum_hash(status.st_ino, &status.st_dev, sizeof status.st_dev));
    if (!*place) {
        Candidate *candidate = NEW(Candidate, 1);
        *candidate = (Candidate){memory_format("%s", path), code_image_open(path, &(Error){0})};
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): it holds pointers */
        ARRAY_PUSH(&processes->candidates, candidate);
        *place = processes->candidates.count;
    }
    return processes->candidates.at[*place - 1];
}

static Choice choose(RawProcesses *processes, const Module *module) {
    Choice choice = {0};
    Messages places = module_places(module, processes->folders);
    ARRAY_EACH (place, &places) {
        const Candidate *candidate = choice.fits ? NULL : candidate_at(processes, *place);
        const bool fits = candidate && candidate->image && code_image_fits(candidate->image, module);
        if (fits || !choice.candidate)
            choice = (Choice){candidate, fits, strcmp(*place, module->path) != 0};
    }
    messages_free(&places);
    return choice;
}

static void prepare(RawProcess *process) {
    if (process->choices)
        return;
    read_generated(process);
    process->stamp = checksum_hash(process->stamp, &process->log.checksum, sizeof process->log.checksum);
    process->choices = NEW(Choice, process->log.modules.count + 1);
    for (size_t i = 0; i < process->log.modules.count; i++) {
        const Choice choice = process->choices[i] = choose(process->all, &process->log.modules.at[i]);
        const uint64_t stamp =
            choice.fits ? code_image_stamp(choice.candidate->image) : choice.candidate != NULL;
        process->stamp = checksum_hash(process->stamp, &stamp, sizeof stamp);
    }
}

RawProcess *raw_process_of(RawProcesses *processes, const char *stream_path) {
    char *folder = path_folder(stream_path);
    if (is_window_folder(folder, &(uint32_t){0}))
        path_ascend(&folder);
    RawProcess *process = process_in(processes, folder);
    free(folder);
    if (!process->lender && !process->obstacle)
        find_relative(process, stream_path);
    prepare(process);
    if (process->lender)
        prepare(process->lender);
    return raw_process_share(process);
}

const char *raw_process_obstacle(const RawProcess *process) {
    return process->obstacle;
}

bool raw_process_exited(const RawProcess *process) {
    return process->exited;
}

const char *raw_process_log(const RawProcess *process) {
    return process->lender ? process->lender->log_path : NULL;
}

uint64_t raw_process_stamp(const RawProcess *process) {
    return process->stamp + (process->lender ? 2 * process->lender->stamp : 0);
}

void raw_process_list_newer(const RawProcess *process, uint64_t timestamp_us, Messages *paths) {
    for (const Choice *choice = process->choices; choice < process->choices + process->log.modules.count;
         choice++)
        if (choice->fits && !choice->is_copy &&
            UNIX_EPOCH_TIMESTAMP_US + code_image_modified_us(choice->candidate->image) > timestamp_us)
            messages_add(paths, memory_format("%s", choice->candidate->path));
}

/* BasicBlocks */

/* NULL for generated code, and for a module that the log lacks. */
static const ModuleSegment *segment_of(const RawProcess *process, Entry block) {
    const uint16_t row = entry_block_segment(block);
    return process->lender && row != GENERATED_CODE && row < process->lender->log.segments.count
               ? &process->lender->log.segments.at[row]
               : NULL;
}

bool raw_process_misfit(const RawProcess *process, Entry block, const char *why, Error *error) {
    const ModuleSegment *segment = segment_of(process, block);
    if (!segment)
        return FAIL(error, "block %" PRIu64 " of %s/encodings.bin %s", entry_block_offset(block),
                    process->folder, why);
    return FAIL(
        error,
        "the block at 0x%" PRIx64
        " of %s %s; if that was rebuilt, give the traced one with --binaries, or else try drraw2trace",
        entry_block_offset(block), process->lender->choices[segment->module].candidate->path, why);
}

/* Zeroed if it is not there. Sets `*bytes` to those that follow it. */
static GeneratedBlock generated_block(const RawProcess *process, Entry entry, const uint8_t **bytes) {
    const uint64_t place = map_get(&process->generated, entry_block_offset(entry));
    GeneratedBlock block = {0};
    if (place)
        memcpy(&block, process->encodings.at + place - 1, sizeof block);
    *bytes = place ? (const uint8_t *)process->encodings.at + place - 1 + sizeof block : NULL;
    return block;
}

uint64_t raw_process_address(const RawProcess *process, Entry block) {
    const ModuleSegment *segment = segment_of(process, block);
    const uint8_t *bytes;
    return segment ? process->lender->log.modules.at[segment->module].base + entry_block_offset(block)
           : entry_block_segment(block) == GENERATED_CODE ? generated_block(process, block, &bytes).address
                                                          : 0;
}

static bool decode_generated(const RawProcess *process, Entry entry, BlockCode *code, DecodedInstr *instrs,
                             Error *error) {
    const GeneratedBlock block = generated_block(process, entry, &code->bytes);
    if (!code->bytes)
        return process->lacks_generated || raw_process_misfit(process, entry, "is missing", error);
    size_t done = 0;
    for (DecodedInstr *instr = instrs; instr < instrs + entry_block_instrs(entry); done += instr++->length)
        if (!decode_accesses(code->bytes + done, block.bytes - sizeof block - done, instr))
            return raw_process_misfit(process, entry, "has an instruction that we do not know", error);
    return true;
}

bool raw_process_decode(RawProcess *process, Entry block, BlockCode *code, DecodedInstr *instrs,
                        Error *error) {
    *code = (BlockCode){raw_process_address(process, block)};
    if (entry_block_segment(block) == GENERATED_CODE)
        return decode_generated(process, block, code, instrs, error);
    const ModuleSegment *segment = segment_of(process, block);
    if (!segment)
        return !process->exited || FAIL(error, "a block lies in row %u of %s, which has no such row",
                                        entry_block_segment(block), process->log_path);
    const Module *module = &process->lender->log.modules.at[segment->module];
    const Choice *choice = &process->lender->choices[segment->module];
    const uint64_t offset = entry_block_offset(block);
    if (!choice->fits)
        return FAIL(error,
                    "the block at 0x%" PRIx64
                    " of %s cannot be read, since %s; give the traced one with --binaries",
                    offset, choice->candidate ? choice->candidate->path : module->path,
                    choice->candidate ? "that was rebuilt or is another program" : "that file is missing");
    Error cause;
    code->bytes =
        code_image_decode(choice->candidate->image, offset, instrs, entry_block_instrs(block), &cause);
    if (code->bytes)
        return true;
    char *why = memory_format("cannot be read: the file %s", cause.message);
    raw_process_misfit(process, block, why, error);
    free(why);
    return false;
}
