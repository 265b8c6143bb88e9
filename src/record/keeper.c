#include "record/keeper.h"

#include "base/checksum.h"
#include "base/files.h"
#include "binary/modules_log.h"
#include "binary/perf_map.h"
#include "trace/discover.h"

#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void find_processes(Keeper *keeper) {
    DIR *listing = opendir(keeper->folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (pid_in_name(entry->d_name) &&
            (*map_at(&keeper->known, checksum_hash_text(0, entry->d_name)))++ == 0)
            ARRAY_PUSH(&keeper->processes,
                       (WatchedProcess){memory_format("%s/%s", keeper->folder, entry->d_name),
                                        (pid_t)strtol(pid_in_name(entry->d_name), NULL, 10)});
    if (listing)
        closedir(listing);
}

static uint64_t bytes_under(char *folder) {
    uint64_t bytes = 0;
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    for (const FTSENT *entry; walk && (entry = fts_read(walk));)
        bytes += entry->fts_info == FTS_F ? (uint64_t)entry->fts_statp->st_size : 0;
    if (walk)
        fts_close(walk);
    return bytes;
}

static const HeldFile *held_file(const WatchedProcess *process, const char *path) {
    ARRAY_EACH (held, &process->held)
        if (strcmp(held->path, path) == 0)
            return held;
    return NULL;
}

static bool is_tracers(const Keeper *keeper, const char *path) {
    const char *name = path_name(path);
    return text_starts_with(path, keeper->tracer_home) &&
           (text_starts_with(name, "libdr") || text_starts_with(name, "libdynamorio"));
}

/* The system's files stay as they are, and descriptors are scarce. */
static void hold_files(const Keeper *keeper, WatchedProcess *process) {
    enum { MOST_HELD = 16 };
    FILE *maps = fopen(format_word("/proc/%d/maps", (int)process->pid).text, "re");
    char *line = NULL;
    for (size_t room = 0; maps && process->held.count < MOST_HELD && getline(&line, &room, maps) > 0;) {
        const char *path = strchr(text_trim(line), '/');
        char magic[4] = "";
        if (!path || text_starts_with(path, "/usr/") || text_starts_with(path, "/dev/") ||
            is_tracers(keeper, path) || held_file(process, path))
            continue;
        const int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor >= 0 && pread(descriptor, magic, sizeof magic, 0) > 0 &&
            memcmp(magic, "\177ELF", sizeof magic) == 0)
            ARRAY_PUSH(&process->held, (HeldFile){memory_format("%s", path), descriptor});
        else if (descriptor >= 0)
            close(descriptor);
    }
    free(line);
    if (maps)
        fclose(maps);
}

static void release_files(WatchedProcess *process) {
    ARRAY_EACH (held, &process->held) {
        close(held->descriptor);
        free(held->path);
    }
    ARRAY_FREE(&process->held);
}

/* Processes that ran one file share one copy. */
static void keep_file(Keeper *keeper, const char *from, const char *to) {
    struct stat status = {0};
    Error error;
    stat(from, &status);
    const FileState state = file_state_of(&status);
    uint64_t *place = map_at(&keeper->copy_places, checksum_hash(status.st_dev, &state, sizeof state));
    char *folder = path_folder(to);
    const bool is_linked =
        *place && path_make_folders(folder, &error) && link(keeper->copies.at[*place - 1], to) == 0;
    free(folder);
    if (!is_linked && !file_copy(from, to, &error)) {
        messages_add(&keeper->faults, memory_format("%s", error.message));
    } else if (!is_linked) {
        ARRAY_PUSH(&keeper->copies, memory_format("%s", to));
        *place = keeper->copies.count;
    }
}

static void keep_module(Keeper *keeper, const WatchedProcess *process, const Module *module) {
    const HeldFile *held = held_file(process, module->path);
    const Word handle = format_word("/proc/self/fd/%d", held ? held->descriptor : 0);
    char *to = module_copy_path(module, false);
    if (access(to, F_OK) == 0) {
        free(to);
        to = module_copy_path(module, true);
    }
    keep_file(keeper, held ? handle.text : module->path, to);
    char *home = path_folder(module->path), *debug = binary_debug_file_beside(to, home);
    path_ascend(&to);
    char *debug_copy = debug ? memory_format("%s/.debug/%s", to, path_name(debug)) : NULL;
    if (debug && access(debug_copy, F_OK) != 0)
        keep_file(keeper, debug, debug_copy);
    free(debug_copy);
    free(debug);
    free(home);
    free(to);
}

/* The tracer writes the list as the process exits. */
static void keep_binaries(Keeper *keeper, WatchedProcess *process) {
    char *log_path = memory_format("%s/raw/modules.log", process->folder);
    ModulesLog log = {0};
    process->is_kept = modules_log_read(log_path, &log, &(Error){0}) && !log.bad_rows;
    for (size_t i = 0; process->is_kept && i < log.modules.count; i++)
        if (*log.modules.at[i].path == '/' && !is_tracers(keeper, log.modules.at[i].path))
            keep_module(keeper, process, &log.modules.at[i]);
    modules_log_free(&log);
    free(log_path);
}

/* One that is older than the recording is of an earlier process with that pid. */
static void keep_perf_map(Keeper *keeper, const WatchedProcess *process) {
    const Word from = format_word("/tmp/" PERF_MAP_NAME, (uint64_t)process->pid);
    struct stat status;
    if (lstat(from.text, &status) != 0 || !S_ISREG(status.st_mode) || status.st_mtime < keeper->started)
        return;
    char *to = memory_format("%s/%s", process->folder, path_name(from.text));
    keep_file(keeper, from.text, to);
    free(to);
}

/* A process that called exec has a new folder, and its earlier ones never get their list. */
static void leave_behind(Keeper *keeper, const WatchedProcess *ended) {
    ARRAY_EACH (process, &keeper->processes) {
        process->is_over |= process->pid == ended->pid;
        if (process->pid == ended->pid)
            release_files(process);
    }
}

void keeper_look(Keeper *keeper) {
    find_processes(keeper);
    Map ended = {0}; /* places */
    ARRAY_EACH (process, &keeper->processes) {
        if (process->is_over)
            continue;
        const bool runs = kill(process->pid, 0) == 0;
        char *raw = memory_format("%s/raw", process->folder);
        keeper->bytes -= process->bytes;
        keeper->bytes += process->bytes = bytes_under(raw);
        free(raw);
        keep_binaries(keeper, process);
        if (process->is_kept || !runs)
            map_at(&ended, (uint64_t)(process - keeper->processes.at));
        else
            hold_files(keeper, process);
    }
    MAP_EACH (place, &ended) {
        keep_perf_map(keeper, &keeper->processes.at[place->key]);
        leave_behind(keeper, &keeper->processes.at[place->key]);
    }
    map_free(&ended);
}

void keeper_free(Keeper *keeper) {
    ARRAY_EACH (process, &keeper->processes) {
        release_files(process);
        free(process->folder);
    }
    ARRAY_FREE(&keeper->processes);
    map_free(&keeper->known);
    map_free(&keeper->copy_places);
    messages_free(&keeper->copies);
    messages_free(&keeper->faults);
}
