#include "record/launcher.h"

#include "base/files.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static bool is_program(const char *path) {
    return access(path, X_OK) == 0 && !path_is_folder(path);
}

/* As a shell finds it. The caller frees it. */
static char *find_program(const char *name) {
    if (strchr(name, '/'))
        return is_program(name) ? memory_format("%s", name) : NULL;
    const char *folders = getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin";
    for (const char *at = folders; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
        const int length = (int)strcspn(at, ":");
        char *path = memory_format("%.*s%s/%s", length, at, length ? "" : ".", name);
        if (is_program(path))
            return path;
        free(path);
    }
    return NULL;
}

char *find_drrun(const char *given, Error *error) {
    static const char *const PLACES[] = {"/bin64/drrun", "/drrun", ""};
    const char *variable = getenv("DYNAMORIO_HOME"), *home = given                   ? given
                                                             : variable && *variable ? variable
                                                                                     : NULL;
    char *path = home ? NULL : find_program("drrun");
    for (size_t i = 0; home && !path && i < COUNT_OF(PLACES); i++) {
        char *place = memory_format("%s%s%s", strchr(home, '/') ? "" : "./", home, PLACES[i]);
        path = find_program(place);
        free(place);
    }
    char *real_path = path ? realpath(path, NULL) : NULL;
    free(path);
    if (!real_path && home)
        error_set(error, ERROR_FAILED, "%s, which %s names, has no bin64/drrun", home,
                  given ? "--dynamorio" : "DYNAMORIO_HOME");
    else if (!real_path)
        error_set(
            error, ERROR_FAILED,
            "recording needs DynamoRIO, and drrun is not on the PATH. Unpack a release from https://github.com/DynamoRIO/dynamorio/releases, and name its folder with DYNAMORIO_HOME or --dynamorio");
    return real_path;
}

static void add(Messages *command, const char *word) {
    ARRAY_PUSH(command, memory_format("%s", word));
}

static void add_count(Messages *command, const char *option, uint64_t count) {
    if (count == 0)
        return;
    add(command, option);
    ARRAY_PUSH(command, memory_format("%" PRIu64, count));
}

static void insert(Messages *command, size_t place, const char *word) {
    add(command, word);
    char *added = *ARRAY_LAST(command);
    memmove((void *)(command->at + place + 1), (void *)(command->at + place),
            (command->count - 1 - place) * sizeof added);
    command->at[place] = added;
}

/* drrun starts only ELF files, so this does for a script what the kernel would. It also looks through env,
 * since the tracer cannot say what a program ran before it called exec. */
static bool add_program(Messages *command, const char *name, const char *folder, Error *error) {
    enum { MOST_INTERPRETERS = 4, LINE_BYTES = 256 };
    const size_t first = command->count;
    char wanted[LINE_BYTES] = "";
    for (int depth = 0; depth <= MOST_INTERPRETERS; depth++) {
        const char *program = depth ? wanted : name;
        char *path = find_program(program), line[LINE_BYTES] = "";
        if (!path)
            return FAIL(error, "%s: there is no such program, or it may not be run", program);
        FILE *file = fopen(path, "rbe");
        const bool is_script = file && fgets(line, sizeof line, file) && !text_starts_with(line, "\177ELF");
        if (file)
            fclose(file);
        char *rest = text_starts_with(line, "#!") ? text_trim(line + 2) : strcpy(line, "/bin/sh");
        const char *interpreter = strsep(&rest, " \t"), *argument = rest ? text_trim(rest) : "";
        const bool is_found_by_env = strcmp(path_name(interpreter), "env") == 0 && *argument &&
                                     !strpbrk(argument, " =") && *argument != '-';
        /* drrun looks in the current folder before the PATH. */
        const bool is_hidden = access(program, F_OK) == 0 || strcmp(program, folder) == 0;
        insert(command, first, is_script || is_hidden ? path : program);
        if (is_script && *argument && !is_found_by_env)
            insert(command, first, argument);
        free(path);
        if (!is_script)
            return true;
        snprintf(wanted, sizeof wanted, "%s", is_found_by_env ? argument : interpreter);
    }
    return FAIL(error, "%s: its interpreters are scripts themselves, over and over", name);
}

bool tracer_command(const RecordRequest *request, const char *drrun, const char *folder, Messages *command,
                    Error *error) {
    /* The descriptors of read, write, readv, writev, sendto, recvfrom, sendmsg and recvmsg tell channels
     * apart. */
    static const char CALLS[] = "0|1&1|1&19|1&20|1&44|1&45|1&46|1&47|1";
    /* Heap data is named after where it was allocated. */
    static const char ALLOCATORS[] =
        "malloc|1&calloc|2&realloc|2&aligned_alloc|2&_Znwm|1&_Znam|1&_ZnwmSt11align_val_t|1&_ZnamSt11align_val_t|1";
    const char *const start[] = {drrun,
                                 "-t",
                                 "drmemtrace",
                                 "-offline",
                                 "-outdir",
                                 folder,
                                 "-record_syscall",
                                 CALLS,
                                 "-record_function",
                                 ALLOCATORS,
                                 "-record_dynsym_only"};
    for (size_t i = 0; i < COUNT_OF(start); i++)
        add(command, start[i]);
    add_count(command, "-trace_after_instrs", request->skipped_instrs);
    add_count(command, "-trace_for_instrs", request->traced_instrs);
    add_count(command, "-retrace_every_instrs", request->untraced_instrs);
    ARRAY_EACH (options, &request->tracer_options)
        for (const char *at = *options + strspn(*options, " "); *at;
             at += strcspn(at, " "), at += strspn(at, " "))
            ARRAY_PUSH(command, memory_format("%.*s", (int)strcspn(at, " "), at));
    add(command, "--");
    if (!add_program(command, request->program.at[0], folder, error))
        return false;
    for (size_t i = 1; i < request->program.count; i++)
        add(command, request->program.at[i]);
    ARRAY_PUSH(command, NULL);
    return true;
}
