/* The second pass over a trace, which gives every thread its ThreadCode.
 *
 * Each chunk of each thread is scanned on its own, in parallel, and its moves are then recorded in the
 * thread's order. The result is cached with the thread's first file, and holds while the files, modules.log
 * and the binaries that it used are the same. If the trace contradicts a binary, the threads that used it are
 * read again without. So are those that take over stacks from others: see fibers.h. */
#pragma once

#include "code/pass/survey.h"

typedef struct {
    ThreadCode *threads;  /* by ThreadId */
    ARRAY(void *) copies; /* of cache sections, which threads borrow from */
    size_t files_read;    /* and not found in the cache */
    char *cache_failure;  /* or NULL */
    Survey *survey;       /* NULL unless it was asked for, and all threads were read together */
} PassResult;

/* `cache_folder` may be NULL. `result` is to be freed either way. */
bool code_pass_run(const Trace *trace, Programs *programs, const char *cache_folder, bool surveys,
                   PassResult *result, Task *task, Error *error);
/* Goes by the longest thread alone. */
bool code_pass_seems_cached(const Trace *trace, const char *cache_folder);

void pass_result_free(PassResult *result, const Trace *trace);

/* Appends the instructions between two positions as ranges, each starting where the thread's stack is lost.
 */
void split_at_breaks(const Trace *trace, InstrRange whole, InstrRanges *ranges);
