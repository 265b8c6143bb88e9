/* Stands in for DynamoRIO. It writes a raw recording of its own two threads, with their real tids, times and
 * CPUs, so that the kernel's log of it fits. Then it becomes the program. */
#include "support/fake_raw.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum { NANOSLEEP = 35, CLONE = 56 };

static const char *folder;

static void add_sighting(FakeRaw *raw) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    RAW_ADD(raw,
            raw_timestamp(UNIX_EPOCH_TIMESTAMP_US + (uint64_t)now.tv_sec * 1000000 +
                          (uint64_t)now.tv_nsec / 1000),
            raw_marker(MARKER_CPU, (uint64_t)sched_getcpu()));
}

static FakeRaw begin_call(uint64_t number) {
    FakeRaw raw = fake_raw_new((uint64_t)getpid(), (uint64_t)gettid());
    add_sighting(&raw);
    RAW_ADD(&raw, FAKE_BLOCK(&raw, 0x1000, 2, "\x90\x0f\x05"));
    add_sighting(&raw);
    RAW_ADD(&raw, raw_marker(MARKER_SYSCALL, number));
    return raw;
}

static void end_call(FakeRaw *raw) {
    add_sighting(raw);
    RAW_ADD(raw, FAKE_BLOCK(raw, 0x1003, 3, "\x90\x90\x90"));
    add_sighting(raw);
    RAW_ADD(raw, RAW_FOOTER);
}

static void *sleep_a_while(void *raw) {
    prctl(PR_SET_NAME, "sleeper");
    *(FakeRaw *)raw = begin_call(NANOSLEEP);
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
    end_call(raw);
    return NULL;
}

int main(int argc, char **argv) {
    int program = 1;
    for (; program < argc && strcmp(argv[program - 1], "--") != 0; program++) {
        folder = strcmp(argv[program - 1], "-outdir") == 0 ? argv[program] : folder;
        fprintf(stderr, "%s ", argv[program]);
    }
    fputc('\n', stderr);
    pthread_t other;
    FakeRaw raws[2] = {begin_call(CLONE)};
    if (!folder || pthread_create(&other, NULL, sleep_a_while, &raws[1]) != 0)
        return EXIT_FAILURE;
    end_call(&raws[0]);
    pthread_join(other, NULL);
    for (size_t i = 0; i < COUNT_OF(raws); i++) {
        raws[i].module = getenv("STAND_IN_MODULE");
        free(fake_raw_save(&raws[i], folder, CONTAINER_LZ4));
        fake_raw_free(&raws[i]);
    }
    execvp(argv[program], argv + program);
    return EXIT_FAILURE;
}
