#include "code/names/program.h"

#include "base/checksum.h"
#include "base/files.h"
#include "base/text.h"
#include "binary/modules_log.h"
#include "binary/names.h"
#include "binary/perf_map.h"
#include "trace/raw/process.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A file that was tried as some module's binary. */
typedef struct {
    char *path;
    Binary *binary;
    char *fault; /* why there is none */
} Candidate;

typedef struct {
    atomic_bool chosen;
    Binary *binary;
    char *fault; /* of the first candidate that exists, if none could be used */
} Choice;

struct Program {
    Programs *all;
    Messages log_paths; /* more than one if the process called exec */
    ModulesLog log;
    bool lacks_log;
    char *map_path; /* or NULL */
    SymbolList generated;
    Choice *choices; /* by module */
    Map rejected;
};

struct Programs {
    SearchFolders folders;
    ARRAY(Program *) programs;
    Program **by_thread;
    pthread_mutex_t lock; /* for choosing */
    ARRAY(Candidate) candidates;
    Messages log_faults;
};

/* The logs */

static bool is_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static char *find_log(const char *trace_path) {
    static const char *const PLACES[] = {".", "../raw", "../aux", "../bin", "../../raw", "../../aux"};
    char *folder = path_folder(trace_path), *found = NULL;
    const size_t places = COUNT_OF(PLACES) - (is_window_folder(folder, &(uint32_t){0}) ? 0 : 2);
    for (size_t i = 0; !found && i < places; i++) {
        char *path = memory_format("%s/%s/modules.log", folder, PLACES[i]);
        found = is_file(path) ? realpath(path, NULL) : NULL;
        free(path);
    }
    free(folder);
    return found;
}

/* One in /tmp may be of another process with that pid, unless it was written during the run. */
static char *find_perf_map(const Trace *trace, const Thread *thread) {
    enum { SLACK_US = 60000000 };
    char *home = process_folder(trace->files.at[thread->extents.at->file].stamp.real_path), *found = NULL;
    for (int place = 0; !found && place < 3; place++) {
        char *path = memory_format("%s%s/" PERF_MAP_NAME, place < 2 ? home : "/tmp", place == 1 ? "/.." : "",
                                   thread->history.facts.pid);
        struct stat status;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
            (place < 2 ||
             UNIX_EPOCH_TIMESTAMP_US + (uint64_t)(status.st_mtime + 1) * 1000000 - trace->first_timestamp_us <
                 (uint64_t)trace->duration_us + SLACK_US))
            found = realpath(path, NULL);
        free(path);
    }
    free(home);
    return found;
}

static void read_perf_map(Program *program) {
    Text text = {0};
    Error error;
    if (!file_read_all(program->map_path, &text, &error))
        ARRAY_PUSH(&program->all->log_faults, memory_format("%s: %s; generated code is shown by address",
                                                            program->map_path, error.message));
    program->generated = perf_map_parse(&text);
    program->log.checksum = checksum_crc32(program->log.checksum, text_string(&text), text.count);
    ARRAY_FREE(&text);
}

static void read_log(Program *program, const char *path) {
    Error error;
    const uint64_t bad_rows = program->log.bad_rows;
    if (!modules_log_read(path, &program->log, &error))
        ARRAY_PUSH(&program->all->log_faults,
                   memory_format("%s: %s; functions are shown by address", path, error.message));
    else if (program->log.bad_rows > bad_rows)
        ARRAY_PUSH(&program->all->log_faults,
                   memory_format("%s: %s made no sense; their code is shown by address", path,
                                 format_plural(program->log.bad_rows - bad_rows, "row").text));
}

typedef struct {
    Messages log_paths;
    char *map_path;
    const char *folder_of; /* the latest file whose log was looked for */
    bool is_raw;
} Process;

/* The threads of a process share a program, and so do processes that go by the same logs. */
static Program *program_of_process(Programs *programs, Map *known, const Process *process) {
    uint64_t key = checksum_hash_text(process->is_raw, process->map_path ? process->map_path : "");
    ARRAY_EACH (path, &process->log_paths)
        key = checksum_hash_text(key, *path);
    uint64_t *place = map_at(known, key);
    if (!*place) {
        Program *program = NEW(Program, 1);
        *program = (Program){programs, .lacks_log = !process->log_paths.count && !process->is_raw};
        messages_add_all(&program->log_paths, &process->log_paths);
        ARRAY_EACH (path, &process->log_paths)
            read_log(program, *path);
        if (process->map_path) {
            program->map_path = memory_format("%s", process->map_path);
            read_perf_map(program);
        }
        program->choices = NEW(Choice, program->log.modules.count);
        ARRAY_PUSH(&programs->programs, program); /* NOLINT(bugprone-sizeof-expression): it holds pointers */
        *place = programs->programs.count;
    }
    return programs->programs.at[*place - 1];
}

static uint64_t process_key(const Thread *thread) {
    return checksum_hash(thread->workload, &thread->history.facts.pid, sizeof thread->history.facts.pid);
}

static void add_logs(Process *process, const Trace *trace, const Thread *thread) {
    if (!process->folder_of && thread->extents.count)
        process->map_path = find_perf_map(trace, thread);
    ARRAY_EACH (extent, &thread->extents) {
        const TraceFile *file = &trace->files.at[extent->file];
        if (process->folder_of && (paths_share_folder(file->path, process->folder_of) ||
                                   (!file->process && extent > thread->extents.at)))
            continue;
        process->folder_of = file->path;
        process->is_raw |= file->process != NULL;
        char *path = !file->process                   ? find_log(file->path)
                     : raw_process_log(file->process) ? realpath(raw_process_log(file->process), NULL)
                                                      : NULL;
        if (path)
            messages_add(&process->log_paths, path);
    }
}

Programs *programs_new(const Trace *trace, SearchFolders folders) {
    Programs *programs = NEW(Programs, 1);
    *programs = (Programs){folders, .by_thread = NEW(Program *, trace->threads.count),
                           .lock = PTHREAD_MUTEX_INITIALIZER};
    Process *processes = NEW(Process, trace->threads.count); /* at the place of each one's first thread */
    Map firsts = {0}, known = {0};
    ARRAY_EACH (thread, &trace->threads) {
        uint64_t *first = map_at(&firsts, process_key(thread));
        *first = *first ? *first : (uint64_t)(thread - trace->threads.at) + 1;
        if (!trace->bundle_of)
            add_logs(&processes[*first - 1], trace, thread);
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        Process *process = &processes[map_get(&firsts, process_key(&trace->threads.at[id])) - 1];
        programs->by_thread[id] = program_of_process(programs, &known, process);
    }
    for (ThreadId id = 0; id < trace->threads.count; id++) {
        messages_free(&processes[id].log_paths);
        free(processes[id].map_path);
    }
    free(processes);
    map_free(&firsts);
    map_free(&known);
    return programs;
}

void programs_free(Programs *programs) {
    if (!programs)
        return;
    ARRAY_EACH (candidate, &programs->candidates) {
        binary_free(candidate->binary);
        free(candidate->path);
        free(candidate->fault);
    }
    ARRAY_EACH (program, &programs->programs) {
        for (size_t i = 0; i < (*program)->log.modules.count; i++)
            free((*program)->choices[i].fault);
        modules_log_free(&(*program)->log);
        symbols_free(&(*program)->generated);
        free((*program)->map_path);
        free((*program)->choices);
        map_free(&(*program)->rejected);
        messages_free(&(*program)->log_paths);
        free(*program);
    }
    ARRAY_FREE(&programs->candidates);
    ARRAY_FREE(&programs->programs);
    messages_free(&programs->log_faults);
    free((void *)programs->by_thread);
    free(programs);
}

Program *program_of(const Programs *programs, ThreadId thread) {
    return programs->by_thread[thread];
}

size_t program_module_count(const Program *program) {
    return program->log.modules.count;
}

uint32_t program_fingerprint(const Program *program) {
    return program->log.checksum;
}

/* Choosing binaries */

/* Takes `path`, which for an image only tells it from others. */
static void try_candidate(const Program *program, char *path, Module *image_of, Choice *choice) {
    Programs *programs = program->all;
    if (choice->binary || (!image_of && !is_file(path))) {
        free(path);
        return;
    }
    size_t place = 0;
    while (place < programs->candidates.count && strcmp(programs->candidates.at[place].path, path) != 0)
        place++;
    if (place == programs->candidates.count) {
        Error error;
        Binary *binary = image_of ? binary_of_image(image_of->image.at, image_of->image.count, &error)
                                  : binary_open(path, programs->folders, &error);
        ARRAY_PUSH(&programs->candidates, (Candidate){memory_format("%s", path), binary,
                                                      binary ? NULL : memory_format("%s", error.message)});
    }
    const Candidate *candidate = &programs->candidates.at[place];
    if (candidate->binary && !map_get(&program->rejected, binary_fingerprint(candidate->binary)))
        choice->binary = candidate->binary;
    else if (!choice->fault)
        choice->fault = memory_format(
            "%s: %s", path,
            candidate->fault
                ? candidate->fault
                : "it differs from the code in the trace, so it was rebuilt or is another program");
    free(path);
}

static void choose(Program *program, ModuleId id) {
    Module *module = &program->log.modules.at[id];
    Choice *choice = &program->choices[id];
    if (module->image.count)
        try_candidate(program, memory_format("%s in %s", path_name(module->path), module->home), module,
                      choice);
    Messages places = module_places(module, program->all->folders);
    ARRAY_EACH (place, &places)
        try_candidate(program, *place, NULL, choice);
    ARRAY_FREE(&places);
    choice->chosen = true;
}

bool programs_read_file(const Programs *programs, const char *path) {
    bool found = false;
    ARRAY_EACH (program, &programs->programs) {
        found |= (*program)->map_path && paths_are_same_file((*program)->map_path, path);
        ARRAY_EACH (log_path, &(*program)->log_paths)
            found |= paths_are_same_file(*log_path, path);
        ARRAY_EACH (module, &(*program)->log.modules) {
            Messages places = module_places(module, programs->folders);
            ARRAY_EACH (place, &places)
                found |= paths_are_same_file(*place, path);
            messages_free(&places);
        }
    }
    return found;
}

LoadedModule program_module(Program *program, ModuleId id) {
    const Module *module = &program->log.modules.at[id];
    const Choice *choice = &program->choices[id];
    if (!choice->chosen) {
        pthread_mutex_lock(&program->all->lock);
        if (!choice->chosen)
            choose(program, id);
        pthread_mutex_unlock(&program->all->lock);
    }
    const char *name = path_name(module->path);
    const bool is_loader = text_starts_with(name, "ld-") || text_starts_with(name, "ld.so");
    const bool in_system_folder =
        text_starts_with(module->path, "/usr/lib") || text_starts_with(module->path, "/lib");
    const bool is_runtime = text_starts_with(name, "libc.so") || text_starts_with(name, "libpthread") ||
                            text_starts_with(name, "libstdc++") || text_starts_with(name, "libgomp");
    const uint64_t own_base = module->has_preferred_base && !module->image.count ? module->preferred_base
                              : choice->binary                                   ? binary_base(choice->binary)
                                                                                 : 0;
    return (LoadedModule){
        module->path,
        name,
        module->base,
        is_loader || is_runtime || *name == '[' || (in_system_folder && text_starts_with(name, "lib")),
        is_loader,
        is_runtime,
        choice->binary,
        module->base - own_base,
        choice->binary && !is_loader && !is_runtime ? binary_debug_info(choice->binary) : NULL};
}

void program_reject(Program *program, uint64_t fingerprint) {
    *map_at(&program->rejected, fingerprint) = 1;
    for (size_t i = 0; i < program->log.modules.count; i++) {
        Choice *choice = &program->choices[i];
        if (choice->binary && binary_fingerprint(choice->binary) == fingerprint)
            *choice = (Choice){.fault = choice->fault};
    }
}

const Map *program_rejected(const Program *program) {
    return &program->rejected;
}

/* Addresses */

static bool holds(const ModuleSegment *segment, uint64_t address) {
    return address >= segment->start && address < segment->end;
}

/* Narrows [*low, *high) so that neither edge of another stretch lies within it. */
static void keep_clear(uint64_t address, uint64_t start, uint64_t end, uint64_t *low, uint64_t *high) {
    const uint64_t edges[] = {start, end};
    for (size_t i = 0; i < COUNT_OF(edges); i++) {
        if (edges[i] <= address)
            *low = MAX(*low, edges[i]);
        else
            *high = MIN(*high, edges[i]);
    }
}

CodeSpan program_span(Program *program, uint64_t address, ModuleId preferred) {
    CodeSpan span = {.module = NO_MODULE};
    uint64_t end = UINT64_MAX;
    ARRAY_EACH (segment, &program->log.segments) {
        keep_clear(address, segment->start, segment->end, &span.start, &end);
        if (!holds(segment, address))
            continue;
        span.shared |= span.module != NO_MODULE && span.module != segment->module;
        span.module = span.module == NO_MODULE || segment->module == preferred ? (ModuleId)segment->module
                                                                               : span.module;
    }
    const LoadedModule module =
        span.module == NO_MODULE ? (LoadedModule){0} : program_module(program, span.module);
    const SymbolList *functions = module.binary ? binary_functions(module.binary) : &program->generated;
    const size_t place = symbols_find(functions, address - module.bias);
    for (size_t i = place - (place > 0); i < MIN(place + 1, functions->count); i++)
        keep_clear(address, functions->at[i].start + module.bias, functions->at[i].end + module.bias,
                   &span.start, &end);
    if (place < functions->count && functions->at[place].start <= address - module.bias &&
        (module.binary || span.module == NO_MODULE)) {
        span.function = functions->at[place].function + module.bias;
        span.primitive = (uint8_t)functions->at[place].primitive;
    }
    if (span.function && module.scopes) {
        const ScopeSpan scope = debug_scope_at(module.scopes, address - module.bias);
        span.start = MAX(span.start - module.bias, scope.start) + module.bias;
        end = MIN(end - module.bias, scope.end) + module.bias;
        span.inlined = scope.scope && scope.scope->caller ? scope.scope : NULL;
    }
    span.size = end - span.start;
    return span;
}

/* A jump may have been made up by the converter, for the side exit of a restartable sequence. */
static bool could_be(const LoadedModule *module, const Record *instruction, uint64_t address,
                     const Encoding *encoding) {
    const uint8_t *bytes = binary_bytes(module->binary, address - module->bias, encoding->size);
    return bytes && (memcmp(bytes, encoding->bytes, encoding->size) == 0 || instruction->type == RECORD_JUMP);
}

Verdict program_check(Program *program, const Record *instruction, uint64_t address, const Encoding *encoding,
                      ModuleId preferred) {
    enum { DIFFERS = 1, HAS_NO_BINARY = 3, MATCHES = 5 };
    Verdict verdict = {NO_MODULE};
    int best = 0;
    ARRAY_EACH (segment, &program->log.segments) {
        if (!holds(segment, address))
            continue;
        const LoadedModule module = program_module(program, (ModuleId)segment->module);
        const int merit = !module.binary                                      ? HAS_NO_BINARY
                          : could_be(&module, instruction, address, encoding) ? MATCHES
                                                                              : DIFFERS;
        if (merit + (segment->module == preferred) > best) {
            best = merit + (segment->module == preferred);
            verdict = (Verdict){(ModuleId)segment->module, merit == DIFFERS};
        }
    }
    return verdict;
}

/* Without a binary if several modules have had the address. */
static LoadedModule only_module_at(Program *program, uint64_t address) {
    const CodeSpan span = program_span(program, address, NO_MODULE);
    return span.module == NO_MODULE || span.shared ? (LoadedModule){0} : program_module(program, span.module);
}

SourceLine program_line(Program *program, uint64_t address) {
    const LoadedModule module = only_module_at(program, address);
    return module.binary ? debug_own_line_at(binary_debug_info(module.binary), address - module.bias)
                         : (SourceLine){0};
}

const Symbol *program_generated_at(const Program *program, uint64_t address) {
    return symbols_at(&program->generated, address);
}

DataSpan program_data_at(Program *program, uint64_t address) {
    enum { PAGE_BYTES = 4096 };
    const LoadedModule module = only_module_at(program, address);
    const Symbol *symbol =
        module.binary ? symbols_at(binary_data(module.binary), address - module.bias) : NULL;
    return symbol          ? (DataSpan){symbol->start + module.bias, symbol->end - symbol->start, symbol}
           : module.binary ? (DataSpan){address, 1}
                           : (DataSpan){address - address % PAGE_BYTES, PAGE_BYTES};
}

char *program_data_name(Program *program, uint64_t address) {
    const DataSpan span = program_data_at(program, address);
    if (!span.symbol)
        return NULL;
    char *name = demangled(span.symbol->name, false);
    const uint64_t offset = address - span.start;
    char *whole = offset ? memory_format("%s+0x%" PRIx64, name, offset) : memory_format("%s", name);
    free(name);
    return whole;
}

/* Explaining */

void programs_explain(const Programs *programs, Messages *warnings) {
    ARRAY_EACH (fault, &programs->log_faults)
        messages_add(warnings, memory_format("%s", *fault));
    ARRAY_EACH (each, &programs->programs) {
        const Program *program = *each;
        if (program->lacks_log)
            messages_add(
                warnings,
                memory_format(
                    "there is no modules.log beside the trace or in its raw folder, so functions are shown by address"));
        for (size_t i = 0; i < program->log.modules.count; i++) {
            const Choice *choice = &program->choices[i];
            const char *path = program->log.modules.at[i].path;
            if (!choice->chosen || choice->binary || *path == '[')
                continue;
            messages_add(
                warnings,
                choice->fault
                    ? memory_format(
                          "%s. Its functions are shown by address; --binaries names a folder with the right one",
                          choice->fault)
                    : memory_format(
                          "%s is not here, so its functions are shown by address; --binaries names a folder with it",
                          path));
        }
    }
}
