/* Prints the seconds of the slowest of some seeks into the longest thread, each by a new reader. The index is
 * cached. */
#include "trace/reader.h"

#include <err.h>

int main(int argc, char **argv) {
    enum { SEEKS = 40 };
    if (argc != 3)
        errx(2, "usage: bench_seek TRACE CACHE");
    Error error;
    Task task = {0};
    Trace *trace = trace_load(&(TraceSource){&(TracePath){argv[1], 0}, 1, argv[2]}, &task, &error);
    if (!trace)
        errx(EXIT_FAILURE, "%s", error.message);
    const Thread *longest = trace->threads.at;
    ARRAY_EACH (thread, &trace->threads)
        longest = thread_instrs(thread) > thread_instrs(longest) ? thread : longest;
    int64_t slowest_ns = 0;
    for (uint64_t seek = 0; seek < SEEKS; seek++) {
        const int64_t start_ns = monotonic_ns();
        Reader *reader = reader_new(trace, (ThreadId)(longest - trace->threads.at), &task);
        if (!reader_seek(reader, scale_by(thread_instrs(longest), SEEKS - seek, SEEKS + 1), &error))
            errx(EXIT_FAILURE, "%s", error.message);
        reader_free(reader);
        slowest_ns = MAX(slowest_ns, monotonic_ns() - start_ns);
    }
    printf("%.6f\n", (double)slowest_ns / NS_PER_SECOND);
    trace_free(trace);
    return 0;
}
