#include "record/record.h"

#include "base/files.h"
#include "base/task.h"
#include "base/units.h"
#include "record/keeper.h"
#include "record/kernel_watch.h"
#include "trace/kernel_log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TICK_NS = 25000000, PAUSE_PER_COST = 20, STATUS_OF_SIGNAL = 128, CANNOT_RUN = 126 };

typedef struct {
    const RecordRequest *request;
    RecordListener listener;
    Recording *recording;
    char *drrun, *tracer_home, *folder;
    Keeper keeper;
    sigset_t usual_mask;
    pid_t child; /* 0 once it has ended */
    int64_t interrupted_ns;

    uint64_t least_free_bytes;
    enum { RECORDING, DETACHING, ENDING } stage;
    int64_t detached_ns;
    uint64_t detached_bytes;
    Map detached; /* pids */
} Run;

static PRINTF_LIKE(2) void tell(const Run *run, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = memory_format_list(format, arguments);
    va_end(arguments);
    run->listener.tell(run->listener.context, message);
    free(message);
}

/* The folder */

static bool make_folder(const RecordRequest *request, Recording *recording, Error *error) {
    if (request->folder) {
        recording->folder = memory_format("%s", request->folder);
        DIR *listing = opendir(request->folder);
        size_t entries = 0;
        while (listing && readdir(listing))
            entries++;
        if (listing)
            closedir(listing);
        return (entries <= 2 ||
                FAIL(error, "%s is not empty, and a recording is never written over; name a new folder",
                     request->folder)) &&
               path_make_folders(request->folder, error);
    }
    for (uint32_t number = 1;; number++) {
        recording->folder = memory_format("%s.run%u", path_name(request->program.at[0]), number);
        if (mkdir(recording->folder, 0777) == 0)
            return true;
        if (errno != EEXIST)
            return FAIL(error, "%s: cannot write: %s; name another folder with --output", recording->folder,
                        strerror(errno));
        free(recording->folder);
    }
}

static uint64_t free_bytes(const Run *run) {
    struct statvfs disk;
    return statvfs(run->folder, &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize
                                                             : UINT64_MAX;
}

/* Stopping */

static bool any_traced(const Keeper *keeper) {
    ARRAY_EACH (process, &keeper->processes)
        if (!process->is_over)
            return true;
    return false;
}

static void signal_all(const Run *run, int number) {
    if (run->child)
        kill(run->child, number);
    ARRAY_EACH (process, &run->keeper.processes)
        if (process->pid > 0 && process->pid != run->child && !process->is_over)
            kill(process->pid, number);
}

/* DynamoRIO then finishes its files and leaves, and the process goes on at full speed. */
static void detach(const Run *run, pid_t pid) {
    char *folder = path_folder(run->drrun), *tool = memory_format("%s/drconfig", folder);
    Word number = format_word("%d", (int)pid);
    pid_t helper;
    posix_spawn_file_actions_t quietly;
    posix_spawn_file_actions_init(&quietly);
    posix_spawn_file_actions_addopen(&quietly, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&quietly, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn(&helper, tool, &quietly, NULL, (char *[]){tool, "-detach", number.text, NULL}, environ);
    posix_spawn_file_actions_destroy(&quietly);
    free(tool);
    free(folder);
}

/* If the tracer will not leave, the program has to end. */
static void mind_the_room(Run *run) {
    enum { PATIENCE_NS = 2 * (int64_t)NS_PER_SECOND };
    const uint64_t room = free_bytes(run), bytes = run->keeper.bytes;
    const bool is_large = run->request->most_bytes && bytes >= run->request->most_bytes;
    if (run->stage == RECORDING && (is_large || room < run->least_free_bytes)) {
        tell(run, "recording stops at %s, %s; the program goes on", format_bytes((double)bytes).text,
             is_large ? "as --max-size asks"
                      : format_word("since the disk has only %s left", format_bytes((double)room).text).text);
        run->stage = DETACHING;
        run->detached_ns = monotonic_ns();
    }
    if (run->stage != DETACHING)
        return;
    ARRAY_EACH (process, &run->keeper.processes)
        if (!process->is_over && (*map_at(&run->detached, (uint64_t)process->pid))++ == 0)
            detach(run, process->pid);
    const bool is_late = monotonic_ns() - run->detached_ns > PATIENCE_NS;
    if (any_traced(&run->keeper) &&
        ((is_late && bytes > run->detached_bytes) || room < run->least_free_bytes / 2)) {
        tell(run, "DynamoRIO did not leave the program, so it is ended");
        run->stage = ENDING;
        signal_all(run, SIGTERM);
    }
    run->detached_bytes = is_late ? run->detached_bytes : bytes;
}

/* The terminal has sent its signals to the program too. Two in quick succession end it for sure, and one ends
 * whatever it left behind. */
static void pass_on(Run *run, const siginfo_t *sent) {
    const bool is_typed = sent->si_code == SI_KERNEL && sent->si_signo != SIGHUP;
    const bool is_again = monotonic_ns() - run->interrupted_ns < (int64_t)NS_PER_SECOND;
    run->interrupted_ns = monotonic_ns();
    if (!run->child || is_again)
        signal_all(run, SIGTERM);
    else if (!is_typed)
        kill(run->child, sent->si_signo);
}

/* Running */

/* False once there is nobody to wait for. Orphans are our children too. */
static bool reap(Run *run) {
    int status;
    pid_t ended;
    while ((ended = waitpid(-1, &status, WNOHANG)) > 0) {
        if (ended != run->child)
            continue;
        run->child = 0;
        run->recording->status =
            WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_OF_SIGNAL + WTERMSIG(status);
    }
    return ended == 0;
}

static void wait_for_all(Run *run, const sigset_t *signals) {
    const int64_t start_ns = monotonic_ns();
    int64_t look_ns = 0, alone_ns = 0;
    while (reap(run)) {
        const int64_t now_ns = monotonic_ns();
        if (now_ns >= look_ns) {
            keeper_look(&run->keeper);
            look_ns = now_ns + MIN(PAUSE_PER_COST * (monotonic_ns() - now_ns), (int64_t)NS_PER_SECOND);
            run->listener.show(run->listener.context, run->keeper.bytes,
                               (double)(now_ns - start_ns) / NS_PER_SECOND);
        }
        mind_the_room(run);
        alone_ns = run->child ? now_ns : alone_ns;
        if (now_ns - alone_ns > (int64_t)NS_PER_SECOND && !any_traced(&run->keeper))
            break;
        if (now_ns - alone_ns > (int64_t)NS_PER_SECOND && alone_ns) {
            tell(run, "the program has ended, and what it started is still being recorded; Ctrl-C ends that");
            alone_ns = 0;
        }
        siginfo_t sent;
        if (sigtimedwait(signals, &sent, &(struct timespec){.tv_nsec = TICK_NS}) > 0 &&
            sent.si_signo != SIGCHLD)
            pass_on(run, &sent);
    }
    keeper_look(&run->keeper);
}

/* The child waits until the kernel is watching it. */
static bool start(Run *run, char *const *command, KernelWatch **watch, Error *error) {
    int gate[2];
    if (pipe2(gate, O_CLOEXEC) != 0 || (run->child = fork()) < 0)
        return FAIL(error, "cannot start a process: %s", strerror(errno));
    if (run->child == 0) {
        close(gate[1]);
        (void)!read(gate[0], &(char){0}, 1);
        signal(SIGXFSZ, SIG_DFL);
        pthread_sigmask(SIG_SETMASK, &run->usual_mask, NULL);
        execv(command[0], command);
        _exit(CANNOT_RUN);
    }
    Error cause;
    char *log_path = memory_format("%s/" KERNEL_LOG_NAME, run->folder);
    *watch = kernel_watch_start(run->child, log_path, &cause);
    free(log_path);
    if (!*watch)
        tell(run,
             "the kernel gives no log of its switches, so the lanes will be inferred from timestamps (%s)",
             cause.message);
    close(gate[0]);
    close(gate[1]);
    return true;
}

static bool run_command(Run *run, char *const *command, Error *error) {
    static const int SIGNALS[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGCHLD};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(&signals, SIGNALS[i]);
    pthread_sigmask(SIG_BLOCK, &signals, &run->usual_mask);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    KernelWatch *watch = NULL;
    const bool started = start(run, command, &watch, error);
    if (started)
        wait_for_all(run, &signals);
    Error cause;
    if (watch && !kernel_watch_stop(watch, &cause))
        tell(run, "%s", cause.message);
    while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, &run->usual_mask, NULL);
    ARRAY_EACH (fault, &run->keeper.faults)
        tell(run, "%s", *fault);
    return started && (run->keeper.bytes > 0 ||
                       FAIL(error, "DynamoRIO recorded nothing; the status was %d", run->recording->status));
}

/* The reserve lasts some seconds of the fastest recording, unless the disk is small. */
static bool prepare(Run *run, Error *error) {
    const uint64_t usual_reserve_bytes = (uint64_t)(1 + sysconf(_SC_NPROCESSORS_ONLN) / 4) << 30,
                   least_bytes = 16 << 20;
    run->folder = memory_require(realpath(run->recording->folder, NULL));
    run->tracer_home = path_folder(run->drrun);
    path_ascend(&run->tracer_home);
    run->keeper = (Keeper){run->folder, run->tracer_home, time(NULL) - 1};
    const uint64_t room = free_bytes(run);
    run->least_free_bytes = MIN(usual_reserve_bytes, room / 2);
    return room >= least_bytes ||
           FAIL(error, "%s: the disk has only %s left; name another folder with --output",
                run->recording->folder, format_bytes((double)room).text);
}

bool record_program(const RecordRequest *request, RecordListener listener, Recording *recording,
                    Error *error) {
    Run run = {request, listener, recording, find_drrun(request->dynamorio, error)};
    Messages command = {0};
    const bool existed = request->folder && path_is_folder(request->folder),
               has_folder = run.drrun && make_folder(request, recording, error);
    const bool ok = has_folder && prepare(&run, error) &&
                    tracer_command(request, run.drrun, run.folder, &command, error) &&
                    run_command(&run, command.at, error);
    recording->bytes = run.keeper.bytes;
    if (!ok && has_folder) {
        char *log_path = memory_format("%s/" KERNEL_LOG_NAME, run.folder);
        unlink(log_path);
        free(log_path);
        ARRAY_EACH (process, &run.keeper.processes)
            path_remove_all(process->folder);
        if (!existed)
            rmdir(run.folder);
    }
    keeper_free(&run.keeper);
    map_free(&run.detached);
    messages_free(&command);
    free(run.drrun);
    free(run.tracer_home);
    free(run.folder);
    return ok;
}
