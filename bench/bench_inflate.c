/* The limit for a first open: unpacks and checks the files on every core, and looks at no record.
 * Prints the bytes that they hold. */
#include "base/checksum.h"
#include "base/task.h"
#include "base/text.h"
#include "trace/containers/codec.h"
#include "trace/containers/zip_members.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdalign.h>
#include <unistd.h>

/* A member of a zip, or another file as a whole. */
typedef struct {
    const char *path;
    const Codec *codec;
    ZipMember member;
} Part;

typedef struct {
    ARRAY(Part) parts;
    Task task;
} Job;

static int open_or_exit(const char *path) {
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        err(EXIT_FAILURE, "%s", path);
    return descriptor;
}

static void add_parts(Job *job, const char *path) {
    const int descriptor = open_or_exit(path);
    const uint64_t bytes = (uint64_t)lseek(descriptor, 0, SEEK_END);
    ZipMembers members = zip_members_salvage(descriptor, bytes);
    ARRAY_EACH (member, &members)
        ARRAY_PUSH(&job->parts, (Part){path, &CODEC_DEFLATE, *member});
    const Codec *codec = text_ends_with(path, ".gz")    ? &CODEC_GZIP
                         : text_ends_with(path, ".lz4") ? &CODEC_LZ4
                                                        : NULL;
    if (codec)
        ARRAY_PUSH(&job->parts, (Part){path, codec, {.packed_bytes = bytes}});
    ARRAY_FREE(&members);
    close(descriptor);
}

static void unpack_part(void *context, size_t item, uint32_t worker) {
    (void)worker;
    Job *job = context;
    const Part *part = &job->parts.at[item];
    const int descriptor = open_or_exit(part->path);
    uint8_t input[64 << 10];
    alignas(4096) uint8_t output[256 << 10];
    void *state = part->codec->start();
    uint64_t offset = part->member.location;
    uint32_t crc = 0;
    Bytes in = {0};
    for (CodecStatus status = CODEC_MORE; status != CODEC_BOUNDARY;) {
        if (in.left == 0) {
            const ssize_t got = pread(descriptor, input, sizeof input, (off_t)offset);
            in = (Bytes){input, (size_t)MAX(got, 0)};
            offset += in.left;
        }
        const bool starved = in.left == 0;
        Bytes out = {output, sizeof output};
        status = part->codec->step(state, &in, &out);
        const size_t made = sizeof output - out.left;
        if (status == CODEC_CORRUPT || (status == CODEC_MORE && starved && !made))
            errx(EXIT_FAILURE, "%s is damaged", part->path);
        if (part->member.checkable)
            crc = checksum_crc32(crc, output, made);
        task_advance(&job->task, made);
    }
    if (crc != part->member.crc)
        errx(EXIT_FAILURE, "%s fails its checksum", part->path);
    part->codec->end(state);
    close(descriptor);
}

static int largest_first(const void *a, const void *b) {
    return COMPARE(((const Part *)b)->member.packed_bytes, ((const Part *)a)->member.packed_bytes);
}

int main(int argc, char **argv) {
    Job job = {0};
    for (int i = 1; i < argc; i++)
        add_parts(&job, argv[i]);
    if (job.parts.count == 0)
        errx(2, "usage: bench_inflate FILE...     (.zip, .gz or .lz4 trace files)");
    ARRAY_SORT(&job.parts, largest_first);
    task_for_each(&job.task, job.parts.count, unpack_part, &job);
    printf("%" PRIu64 "\n", (uint64_t)job.task.done);
    ARRAY_FREE(&job.parts);
    return 0;
}
