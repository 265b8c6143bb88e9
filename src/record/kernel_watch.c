#include "record/kernel_watch.h"

#include "base/limits.h"
#include "trace/kernel_log.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* With the page that heads it, this is all that an ordinary user may lock for each CPU. */
enum { RING_BYTES = 512 << 10, LEAST_RING_BYTES = 32 << 10 };

typedef struct {
    int descriptor;
    struct perf_event_mmap_page *head;
    size_t mapped_bytes;
} Ring;

struct KernelWatch {
    ARRAY(Ring) rings; /* an event that children inherit needs one for each CPU */
    char *path;
    FILE *out;
    int stop_descriptor;
    pthread_t thread;
    bool has_thread;
};

/* Each record ends with this. */
typedef struct {
    uint32_t pid, tid;
    uint64_t time_ns;
    uint32_t cpu, unused;
} Sample;

typedef union {
    struct perf_event_header header;
    struct {
        struct perf_event_header header;
        uint32_t pid, parent_pid, tid, parent_tid;
    } task;
    struct {
        struct perf_event_header header;
        uint32_t pid, tid;
        char text[THREAD_NAME_BYTES];
    } name;
    struct {
        struct perf_event_header header;
        uint64_t id, count;
    } lost;
    uint8_t bytes[128];
} PerfRecord;

static void write_record(FILE *out, const PerfRecord *record) {
    Sample sample;
    memcpy(&sample, record->bytes + record->header.size - sizeof sample, sizeof sample);
    KernelEvent events[2] = {{sample.time_ns, sample.tid, (uint16_t)sample.cpu}};
    const uint16_t flags = record->header.misc;
    switch (record->header.type) {
    case PERF_RECORD_SWITCH:
        events[0].kind = !(flags & PERF_RECORD_MISC_SWITCH_OUT)        ? KERNEL_SWITCHED_IN
                         : flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? KERNEL_PREEMPTED
                                                                       : KERNEL_BLOCKED;
        break;
    case PERF_RECORD_EXIT:
    case PERF_RECORD_FORK:
        events[0].kind = record->header.type == PERF_RECORD_FORK ? KERNEL_FORKED : KERNEL_EXITED;
        events[0].tid = record->task.tid;
        events[1].tid = record->task.parent_tid;
        break;
    case PERF_RECORD_COMM:
        events[0].kind = KERNEL_NAMED;
        events[0].tid = record->name.tid;
        memcpy(&events[1], record->name.text, strnlen(record->name.text, THREAD_NAME_BYTES - 1));
        break;
    case PERF_RECORD_LOST:
        events[0].kind = KERNEL_LOST;
        events[0].tid = (uint32_t)MIN(record->lost.count, UINT32_MAX);
        break;
    default: return;
    }
    fwrite(events, sizeof *events, events[0].kind == KERNEL_FORKED || events[0].kind == KERNEL_NAMED ? 2 : 1,
           out);
}

static void drain(const Ring *ring, FILE *out) {
    const uint8_t *data = (const uint8_t *)ring->head + ring->head->data_offset;
    const uint64_t size = ring->head->data_size,
                   end = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE);
    PerfRecord record;
    for (uint64_t at = ring->head->data_tail; at < end; at += record.header.size) {
        /* Records are whole words, so only words wrap. */
        for (size_t done = 0; done == 0 || done < MIN(record.header.size, sizeof record);
             done += sizeof(uint64_t))
            memcpy(record.bytes + done, data + (at + done) % size, sizeof(uint64_t));
        if (record.header.size >= sizeof(Sample) && record.header.size <= sizeof record)
            write_record(out, &record);
    }
    __atomic_store_n(&ring->head->data_tail, end, __ATOMIC_RELEASE);
}

static void *follow(void *context) {
    const KernelWatch *watch = context;
    const size_t count = watch->rings.count;
    struct pollfd *sources = NEW(struct pollfd, count + 1);
    for (size_t i = 0; i <= count; i++)
        sources[i] =
            (struct pollfd){i < count ? watch->rings.at[i].descriptor : watch->stop_descriptor, POLLIN};
    for (bool stops = false; !stops;) {
        enum { PAUSE_MS = 200 };
        poll(sources, count + 1, PAUSE_MS);
        stops = sources[count].revents != 0;
        for (size_t i = 0; i < count; i++) {
            drain(&watch->rings.at[i], watch->out);
            sources[i].fd = sources[i].revents & POLLHUP ? -1 : sources[i].fd;
        }
        fflush(watch->out);
    }
    free(sources);
    return NULL;
}

/* The tracer's clock is the real-time one. A CPU that is offline has no ring. */
static bool add_ring(KernelWatch *watch, pid_t child, int cpu, Error *error) {
    struct perf_event_attr wanted = {PERF_TYPE_SOFTWARE,
                                     sizeof wanted,
                                     PERF_COUNT_SW_DUMMY,
                                     .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
                                     .disabled = 1,
                                     .inherit = 1,
                                     .exclude_kernel = 1,
                                     .exclude_hv = 1,
                                     .comm = 1,
                                     .enable_on_exec = 1,
                                     .task = 1,
                                     .watermark = 1,
                                     .sample_id_all = 1,
                                     .use_clockid = 1,
                                     .context_switch = 1,
                                     .wakeup_watermark = LEAST_RING_BYTES / 2,
                                     .clockid = CLOCK_REALTIME};
    Ring ring = {(int)syscall(SYS_perf_event_open, &wanted, child, cpu, -1, PERF_FLAG_FD_CLOEXEC),
                 MAP_FAILED};
    if (ring.descriptor < 0)
        return errno == ENODEV ||
               FAIL(error, "perf_event_open: %s%s", strerror(errno),
                    errno == EACCES ? "; kernel.perf_event_paranoid has to be 2 or less" : "");
    for (size_t bytes = RING_BYTES; ring.head == MAP_FAILED && bytes >= LEAST_RING_BYTES; bytes /= 2) {
        ring.mapped_bytes = bytes + (size_t)sysconf(_SC_PAGESIZE);
        ring.head = mmap(NULL, ring.mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
    }
    if (ring.head == MAP_FAILED) {
        error_set(error, ERROR_FAILED, "there is no room for its buffers: %s", strerror(errno));
        close(ring.descriptor);
        return false;
    }
    ARRAY_PUSH(&watch->rings, ring);
    return true;
}

KernelWatch *kernel_watch_start(pid_t child, const char *path, Error *error) {
    KernelWatch *watch = NEW(KernelWatch, 1);
    *watch = (KernelWatch){.path = memory_format("%s", path), .stop_descriptor = eventfd(0, EFD_CLOEXEC)};
    bool ok = true;
    for (int cpu = 0; ok && cpu < MIN(sysconf(_SC_NPROCESSORS_CONF), LIMIT_CPUS); cpu++)
        ok = add_ring(watch, child, cpu, error);
    ok = ok && ((watch->stop_descriptor >= 0 && (watch->out = fopen(path, "wbxe"))) ||
                FAIL(error, "%s: cannot write: %s", path, strerror(errno)));
    if (ok)
        fprintf(watch->out, KERNEL_LOG_MAGIC "%d\n", KERNEL_LOG_VERSION);
    watch->has_thread = ok && (pthread_create(&watch->thread, NULL, follow, watch) == 0 ||
                               FAIL(error, "no thread could be started for it"));
    if (watch->has_thread)
        return watch;
    if (watch->out)
        unlink(path);
    kernel_watch_stop(watch, &(Error){0});
    return NULL;
}

bool kernel_watch_stop(KernelWatch *watch, Error *error) {
    if (watch->has_thread) {
        eventfd_write(watch->stop_descriptor, 1);
        pthread_join(watch->thread, NULL);
    }
    const bool written = !watch->out || !ferror(watch->out);
    const bool ok = ((!watch->out || fclose(watch->out) == 0) && written) ||
                    FAIL(error, "%s: cannot write all of it", watch->path);
    ARRAY_EACH (ring, &watch->rings) {
        munmap(ring->head, ring->mapped_bytes);
        close(ring->descriptor);
    }
    if (watch->stop_descriptor >= 0)
        close(watch->stop_descriptor);
    ARRAY_FREE(&watch->rings);
    free(watch->path);
    free(watch);
    return ok;
}
